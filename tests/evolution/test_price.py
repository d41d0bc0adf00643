from itertools import product

import numpy as np
import pandas as pd
import pytest
from evolution_worlds import FOX, NO_RAIN, simulate, small
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import ecosim
from ecosim.analysis import mean_interval, price, probe_policy, tracked_traits

TERMS = ["selection", "learning", "transmission", "arrival"]
PARTS = ["survival", "fertility", "reward", "culture"]
MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
SIGHT = [(x, y) for x, y in product(range(-2, 3), repeat=2) if 0 < x * x + y * y <= 4]
GENE = {"genes.epsilon": {"founder_sd": 0.05, "mutation_sd": 0.02}}
MUTATION = {"inheritance.mutations": 2}
# With its own kind in its diet, food seeking has views in which there is someone to imitate.
COMPANY = {"diet": ["grass", "grazer"], "hunting.success": 0}
EVERY_TRAIT = {"traits": ["food_seeking", "wall_avoidance", "predator_avoidance"]}
EVENTS = [
    {"step": 70, "every": 100, "action": "cull", "fraction": 0.3},
    {"step": 100, "every": 90, "action": "introduce", "species": "grazer", "count": 6},
]
WORLDS = {
    "plain": ({}, {}),
    "symmetry": ({"senses.symmetry": True, "culture.rate": 0.2} | COMPANY | MUTATION, {}),
    "culture": ({"culture.rate": 0.3} | COMPANY, {}),
    "dyna": ({"learning.rule": "dyna_q"}, {}),
    "sarsa, part inherited": ({"learning.rule": "sarsa", "inheritance.fraction": 0.5}, {}),
    "mutation": ({"inheritance.mode": "innate"} | MUTATION, {}),
    "blank children": ({"inheritance.mode": "none"}, {}),
    "predation": ({}, {"species": FOX}),
    "culls and introductions": ({}, {"events": EVENTS}),
    "neutral": ({"inheritance.neutral": True} | MUTATION, {"events": EVENTS, "species": FOX}),
}


def greedy_share(animal, contents, good):
    """The share of an animal's best actions that are good, read from its Q table."""
    q = animal.learner.q(animal.learner.view(contents))
    return good[q == q.max()].mean()


def measure(animal, trait):
    if trait == "food_seeking":
        views = product(SIGHT, animal.model.scenario.diet("grazer"))
        return np.mean([greedy_share(animal, {at: food}, MOVES @ at > 0) for at, food in views])
    if trait == "predator_avoidance":
        return np.mean([greedy_share(animal, {at: "fox"}, MOVES @ at <= 0) for at in SIGHT])
    walls = [({at: "wall" for at in SIGHT if side @ at > 0}, MOVES @ side < 1) for side in MOVES]
    return np.mean([greedy_share(animal, *wall) for wall in walls])


def own_census(model, trait):
    if trait == "epsilon":
        pedigree = model.pedigree()
        return pedigree.epsilon[pedigree.cause == "alive"].mean()
    return np.mean([measure(a, trait) for a in model.agents if a.species == "grazer"])


@pytest.mark.parametrize("world", WORLDS)
def test_terms_sum_to_the_change_read_from_the_animals_tables(world):
    grazer, tables = WORLDS[world]
    record = EVERY_TRAIT | {"every": 80, "pedigree": True}
    model = ecosim.Ecosystem(small(GENE | grazer, record=record, **tables), rng=1)
    traits = [trait for species, trait in tracked_traits(model) if species == "grazer"]
    means = [[own_census(model, trait) for trait in traits]]
    for _ in range(4):
        model.run(80)
        means.append([own_census(model, trait) for trait in traits])
    assert len(traits) >= 3
    for trait, observed in zip(traits, np.diff(means, axis=0).T, strict=True):
        table = price(model, trait, "grazer")
        assert observed.any()
        np.testing.assert_allclose(table[TERMS].sum(axis=1), observed, rtol=0, atol=1e-9)
        np.testing.assert_allclose(table.change, observed, rtol=0, atol=1e-9)
    table = price(model, species="grazer")
    assert table.culture.any() == ("culture.rate" in grazer)
    assert table.arrival.any() == ("events" in tables)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.sampled_from(list(WORLDS)), st.integers(2, 700), st.integers(0, 1000), st.booleans())
def test_every_interval_adds_up_and_totals_ignore_the_interval(world, every, seed, starve):
    grazer, tables = WORLDS[world]
    tables = tables | ({"food": NO_RAIN} if starve else {})
    runs = [
        simulate(small(GENE | grazer, record={"every": k}, **tables), seed, 600) for k in (1, every)
    ]
    for trait in ("food_seeking", "epsilon"):
        fine, coarse = (price(run, trait, "grazer") for run in runs)
        for table in (fine, coarse):
            gaps = (table.change - table[TERMS].sum(axis=1))[table.population > 0]
            assert (gaps.abs() < 1e-9).all()
        np.testing.assert_allclose(fine[TERMS + PARTS].sum(), coarse[TERMS + PARTS].sum(), 0, 1e-9)


def test_imitation_among_plain_grazers_shows_in_some_trait():
    traits = ["food_seeking", "food_seeking_in_company", "wall_avoidance"]
    run = simulate(small({"culture.rate": 0.5}, record={"traits": traits}), 1, 1500)
    assert any(price(run, trait).culture.any() for _, trait in tracked_traits(run))


def test_a_long_run_adds_up():
    table = price(simulate(ecosim.Scenario.load("meadow"), 1, 20_000))
    assert len(table) == 20_000
    assert (table.change - table[TERMS].sum(axis=1)).abs().max() < 1e-9


@pytest.mark.parametrize("off", [{"learning.rule": "none"}, {"learning.frozen": True}])
def test_without_learning_its_term_is_exactly_zero(off):
    table = price(simulate(small(off | MUTATION), 1, 1500))
    assert not table.learning.any()
    assert table.selection.any() and table.transmission.any()


@pytest.mark.parametrize("neutral", [False, True])
def test_exact_copying_transmits_exactly_zero(neutral):
    grazer = {"genes.epsilon": {"founder_sd": 0.05, "mutation_sd": 0}}
    run = simulate(small(grazer | {"inheritance.neutral": neutral}), 1, 1500)
    for trait in ("food_seeking", "epsilon"):
        assert not price(run, trait).transmission.any()
        assert price(run, trait).fertility.any()


def planted(neutral, seeds):
    """Restraint from eating is a heritable handicap."""
    grazer = {"restraint": 0.3, "genes.restraint": {"founder_sd": 0.2, "mutation_sd": 0}}
    scenario = small(grazer | {"inheritance.neutral": neutral}, record={"every": 400})
    return pd.DataFrame([price(simulate(scenario, k, 400), "restraint").sum() for k in seeds])


def test_a_planted_handicap_is_selected_against_except_in_the_neutral_control():
    selected, neutral = planted(False, range(40)), planted(True, range(150))
    for term in ("selection", "survival", "fertility"):
        assert stats.ttest_1samp(selected[term], 0, alternative="less").pvalue < 1e-4
        _, low, high = mean_interval(neutral[term])
        assert max(-low, high) < abs(selected[term].mean()) / 4
    assert neutral.selection.std() > 0.01  # drift


def test_selection_on_a_learned_trait_averages_zero_in_the_neutral_control():
    scenario = small({"inheritance.neutral": True}, record={"every": 400})
    totals = [price(simulate(scenario, seed, 400)).selection.sum() for seed in range(100)]
    _, low, high = mean_interval(totals)
    assert max(-low, high) < 0.02  # under selection the term is about 0.07


@pytest.mark.parametrize(("event", "term"), [(EVENTS[0], "survival"), (EVENTS[1], "arrival")])
def test_an_event_goes_to_its_own_term(event, term):
    events = [event | {"step": 1, "every": None}]
    row = price(simulate(small(GENE, events=events), 1, 3), "epsilon").iloc[0]
    assert row.change != 0
    assert row[term] == pytest.approx(row.change, abs=1e-12)


def test_extinction_keeps_the_terms_and_has_no_observed_change():
    run = simulate(small(GENE, food=NO_RAIN, record={"pedigree": True}), 1, 2000)
    table, lives = price(run, "epsilon"), run.pedigree()
    assert run.extinct
    assert table.change.isna().tolist() == [False] * (len(table) - 1) + [True]
    end = lives.epsilon[lives.parent == 0].mean() + table[TERMS].sum().sum()
    assert np.isclose(lives.epsilon[lives.died == lives.died.max()], end).any()
    assert probe_policy(run).empty


def test_an_interval_spans_the_time_without_animals():
    events = [
        {"step": 60, "action": "cull", "fraction": 1},
        {"step": 220, "action": "introduce", "species": "grazer", "count": 20},
    ]
    table = price(simulate(small(events=events), 1, 300))
    assert table[["start", "step"]].to_numpy().tolist() == [[0, 50], [50, 250], [250, 300]]
    np.testing.assert_allclose(table.change, table[TERMS].sum(axis=1), 0, 1e-9)


@pytest.mark.parametrize(("founders", "steps"), [(0, 100), (25, 0)])
def test_nothing_to_decompose_gives_an_empty_table(founders, steps):
    table = price(simulate(small({"founders": founders}), 1, steps))
    assert table.empty and set(TERMS) <= set(table)


def test_every_kind_of_source_gives_the_same_table(tmp_path):
    scenario = small(steps=330)
    model = ecosim.Ecosystem(scenario, rng=4)
    model.run(330)
    ecosim.runs.run(scenario, 4, tmp_path / "out")
    frame = model.datacollector.get_model_vars_dataframe()
    for source in (ecosim.load(tmp_path / "out"), model.simulation, frame, frame.set_index("step")):
        pd.testing.assert_frame_equal(price(source, "Food_Seeking"), price(model))


def test_bad_requests_name_the_choices():
    run = simulate(small(species=FOX), 1, 300)
    with pytest.raises(ecosim.InputError, match="grazer, fox"):
        price(run)
    with pytest.raises(ecosim.InputError, match=r"'food_seking'.*Did you mean 'food_seeking'"):
        price(run, "food_seking", "grazer")
    with pytest.raises(ecosim.InputError, match="missing before step 100"):
        price(run.timeseries()[::2], species="grazer")
    with pytest.raises(ecosim.InputError, match="not str"):
        price("meadow")
    with pytest.raises(ecosim.InputError, match=r"record\.traits"):
        price(simulate(small(record={"traits": []}), 1, 1))
