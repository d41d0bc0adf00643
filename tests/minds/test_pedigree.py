"""The pedigree agrees with the time series, with the animals, and with itself."""

import numpy as np
import pandas as pd
import pytest
from minds_lab import scenario
from pytest import approx

from ecosim import Ecosystem, InputError
from ecosim.engine import Simulation

STEPS = 1500
EVENTFUL = scenario(
    world={
        "record.pedigree": True,
        "species.wolf": {"founders": 4, "diet": ["grazer"], "policy": "forager"},
        "events": [
            {"step": 300, "action": "cull", "fraction": 0.3},
            {"step": 500, "action": "introduce", "species": "grazer", "count": 10},
        ],
    },
    body={"max_age": 250},
    genes={"epsilon": {"founder_sd": 0.02}, "discount": {"founder_sd": 0.1, "mutation_sd": 0}},
)


@pytest.fixture(scope="module")
def model():
    model = Ecosystem(EVENTFUL, rng=1)
    model.run(STEPS)
    assert model.steps == STEPS
    return model


@pytest.fixture(scope="module")
def lives(model):
    return model.pedigree().set_index("id")


@pytest.fixture(scope="module")
def series(model):
    return model.simulation.timeseries()


def by_step(steps):
    return np.bincount(steps.astype(int), minlength=STEPS + 1).tolist()


def test_each_animal_has_one_row(lives, series):
    assert lives.index.tolist() == list(range(1, len(lives) + 1))
    assert by_step(lives.born[lives.parent > 0]) == series.births.tolist()
    assert (lives.parent == 0).sum() == series.arrivals.sum() == 50 + 4 + 10


@pytest.mark.parametrize("cause", ["starved", "eaten", "aged", "removed"])
def test_deaths_match_the_time_series(lives, series, cause):
    died = lives.died[lives.cause == cause]
    after_the_row = cause == "removed"  # an event follows its step, so it shows in the next row
    assert len(died) > 0
    assert by_step(died + after_the_row) == series[f"deaths_{cause}"].tolist()


def test_a_past_population_and_its_genes_can_be_rebuilt(lives, series):
    grazers = lives[lives.species == "grazer"]
    for step in (0, 150, 700, STEPS):
        alive = grazers[(grazers.born <= step) & (grazers.died.fillna(STEPS + 1) > step)]
        assert len(alive) == series["grazer.population"][step]
        assert alive.epsilon.mean() == approx(series["grazer.epsilon"][step])


def test_lifetime_rewards_add_up_to_the_time_series(lives, series):
    assert lives.lifetime_reward.sum() == approx((series.reward_per_step * series.moves).sum())


def test_children_agree_with_their_parents(lives):
    young = lives[lives.parent > 0]
    parents = lives.loc[young.parent].set_axis(young.index)
    for column in ("species", "lineage", "discount"):
        assert young[column].equals(parents[column])
    assert (young.generation == parents.generation + 1).all()
    assert ((parents.born < young.born) & (young.born <= parents.died.fillna(STEPS))).all()
    assert lives.offspring.to_dict() == dict.fromkeys(lives.index, 0) | dict(
        young.parent.value_counts()
    )


def test_founders_begin_their_own_lines(lives):
    founders = lives[lives.parent == 0]
    assert (founders.lineage == founders.index).all()
    assert set(founders.generation) == {0}
    assert founders[founders.species == "wolf"].epsilon.isna().all()


def test_the_living_are_the_models_animals(model, lives):
    living = lives[lives.cause == "alive"]
    assert living.died.isna().all()
    assert set(living.index) == {animal.unique_id for animal in model.agents}
    for animal in model.agents:
        row = living.loc[animal.unique_id]
        facts = (animal.parent_id, animal.born, animal.offspring, animal.lifetime_reward)
        assert (row.parent, row.born, row.offspring, row.lifetime_reward) == facts


def test_lives_taken_along_the_way_make_the_same_pedigree(model):
    sim, parts = Simulation(EVENTFUL, 1), []
    while sim.step < STEPS:
        sim.run(100)
        parts.append(sim.recorder.take_dead())
    whole = pd.concat([*parts, sim.pedigree()]).sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(whole, model.pedigree())


def test_it_is_opt_in_and_changes_nothing(series):
    sim = Simulation(EVENTFUL.changed({"record.pedigree": False}), 1)
    sim.run(STEPS)
    assert sim.timeseries().equals(series)
    with pytest.raises(InputError, match=r"record\.pedigree"):
        sim.pedigree()
