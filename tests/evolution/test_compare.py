import json

import numpy as np
import pandas as pd
import pytest
from evolution_worlds import FOX, simulate, small
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import ecosim
from benchmarks.false_alarms import comparison_alarms
from ecosim.analysis import Comparison, compare, comparison_arms, paired_effects, price
from ecosim.analysis.evolution.arms import CONTRASTS
from ecosim.analysis.evolution.wording import stronger
from ecosim.analysis.report.evolution import sweep_sections
from ecosim.cli import build_app

A_MINUS_B = {"a - b": {"a": 1, "b": -1}}


def table_of(outcome="x", **arms):
    rows = [(arm, k, x) for arm, values in arms.items() for k, x in enumerate(values)]
    return pd.DataFrame(rows, columns=["arm", "replicate", outcome])


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    out = tmp_path_factory.mktemp("comparison") / "out"
    return compare(small(steps=1500), replicates=8, seed=1, out=out, workers=1)


def test_the_factorial_arms_differ_in_their_factors_alone():
    scenario = small({"culture.rate": 0.1}, species=FOX)
    arms = {k: scenario.changed(v) for k, v in comparison_arms(scenario).items()}
    without_selection = {"species.grazer.inheritance.neutral": True}
    without_learning = {"species.grazer": {"learning": {"rule": "none"}, "culture": {"rate": 0}}}
    both = arms["both innate"]
    assert both.species["grazer"].inheritance.mutations > 0
    assert arms["learning only"] == both.changed(without_selection)
    assert arms["selection only"] == both.changed(without_learning)
    assert arms["neither"] == both.changed(without_selection).changed(without_learning)
    assert arms["both learned"] == both.changed({"species.grazer.inheritance.mode": "learned"})
    assert arms["learning passed on"] == arms["both learned"].changed(without_selection)
    assert all(arm.species["fox"] == scenario.species["fox"] for arm in arms.values())


def test_learning_is_found_and_the_yardsticks_bracket_it(comparison):
    effects = comparison.effects.set_index(["outcome", "contrast"]).finding
    assert effects["food_seeking", "learning"] == "higher"
    assert effects["standing food", "both learned minus random walker"] == "lower"
    assert effects["standing food", "both learned minus forager"] == "higher"
    assert comparison.stronger["food_seeking"] == "learning"
    assert "learning changes it more than selection does" in comparison.verdict
    assert (comparison.runs.groupby("replicate").seed.nunique() == 1).all()


def test_a_run_of_the_comparison_is_what_a_replay_gives(comparison):
    row = comparison.runs.query("arm == 'both innate'").iloc[2]
    replay = simulate(comparison.sweep.scenario(row.run), row.seed, 1500)
    late = replay.timeseries().query("step >= 750")
    assert row.food_seeking == pytest.approx(late["grazer.food_seeking"].mean())
    assert row["standing food"] == pytest.approx(late.food.mean())
    totals = comparison.price("food_seeking").set_index("run").loc[row.run]
    for term in ("selection", "learning", "transmission", "arrival"):
        assert totals[term] == pytest.approx(price(replay)[term].sum(), abs=1e-9)


def test_the_report_shows_a_comparison_and_ignores_other_sweeps(comparison, tmp_path):
    sections = sweep_sections(ecosim.load(comparison.sweep.path))
    assert comparison.paragraphs[0] in sections[0].paragraphs
    assert [len(section.figures) for section in sections] == [2, 1]
    other = ecosim.experiments.sweep(small(steps=10), out=tmp_path / "out", workers=1)
    assert sweep_sections(other) == []
    with pytest.raises(ecosim.InputError, match="not a sweep that"):
        Comparison(other)


def test_extinct_runs_are_named_and_their_traits_still_count(tmp_path):
    scenario = small(steps=1200, food={"grass": {"rate": 0.6}})
    result = compare(scenario, replicates=3, seed=1, out=tmp_path / "out", workers=1)
    dead = result.runs[~result.runs.survival]
    assert len(dead) and dead.population.isna().all()
    assert f"of 3 in '{dead.arm.iloc[0]}'" in result.verdict
    series = result.sweep.replay(dead.run.iloc[-1]).timeseries().query("population > 0")
    late = series[series.step >= series.step.max() / 2]
    assert dead.food_seeking.iloc[-1] == pytest.approx(late["grazer.food_seeking"].mean())
    assert sweep_sections(result.sweep)


def test_intervals_are_paired_t_intervals_shared_out_over_the_table():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    runs = table_of(a=a, b=b).assign(y=0.0)
    row = paired_effects(runs.sample(frac=1, random_state=0), A_MINUS_B, ["x", "y"]).iloc[0]
    assert (row.low, row.high) == pytest.approx(stats.ttest_rel(a, b).confidence_interval(0.975))
    assert row.d == pytest.approx((a - b).mean() / np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2))


def test_losing_an_arms_worst_runs_does_not_make_it_look_better():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    survivors = np.where(a > 0, a, np.nan)
    assert stats.ttest_rel(survivors, b, nan_policy="omit").pvalue < 1e-6
    row = paired_effects(table_of(a=survivors, b=b), A_MINUS_B, ["x"]).iloc[0]
    assert (row.finding, row.lost) == ("cannot tell", (a <= 0).sum())


def test_rounding_error_is_no_difference():
    runs = table_of(a=[0.1 + 0.2] * 5, b=[0.3] * 5)
    assert paired_effects(runs, A_MINUS_B, ["x"]).finding[0] == "cannot tell"


@pytest.mark.parametrize(("seeds", "finding"), [(3, "cannot tell"), (10, "higher")])
def test_all_against_none_surviving_needs_enough_seeds(seeds, finding):
    runs = table_of("survival", a=[True] * seeds, b=[False] * seeds)
    assert paired_effects(runs, A_MINUS_B, ["survival"]).finding[0] == finding


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(-3, 3), st.integers(-3, 3), st.integers(-2, 2))
def test_planted_effects_are_recovered_and_the_larger_is_named(selection, learning, interaction):
    signs = {"neither": (-1, -1), "selection only": (1, -1), "learning only": (-1, 1)}
    signs |= {"both innate": (1, 1)}
    noise = np.random.default_rng(0).normal(0, 0.01, (4, 10))
    arms = {
        arm: (s * selection + k * learning) / 2 + s * k * interaction / 4 + own - own.mean()
        for (arm, (s, k)), own in zip(signs.items(), noise, strict=True)
    }
    contrasts = {name: x for name, x in CONTRASTS.items() if x.keys() <= arms.keys()}
    effects = paired_effects(table_of(**arms), contrasts, ["x"])
    assert effects.estimate[:3].tolist() == pytest.approx([selection, learning, interaction])
    lead = np.sign(abs(learning) - abs(selection))
    assert stronger(effects) == ["cannot tell with this many seeds", "learning", "selection"][lead]


def test_identical_arms_are_seldom_called_different():
    scenario = small(steps=300, food={"grass": {"rate": 1}})
    alarms = comparison_alarms(scenario, "both innate", pool=300, sizes=[6], draws=200, workers=1)
    assert stats.binomtest(alarms[6], 200, 0.05, alternative="greater").pvalue > 0.05


def ecosim_compare(*arguments):
    return CliRunner().invoke(build_app(), ["compare", *map(str, arguments), "--workers", "1"])


def test_the_command_resumes_and_prints_json(tmp_path):
    common = ["meadow", "--steps", 40, "--out", tmp_path / "out"]
    first = ecosim_compare(*common, "--replicates", 2, "--seed", 3)
    assert first.exit_code == 0, first.output
    assert "cannot tell with this many seeds" in first.stdout
    again = json.loads(ecosim_compare(*common, "--json").stdout)
    assert (again["seed"], again["replicates"]) == (3, 2)
    assert again["verdict"] == Comparison(ecosim.load(tmp_path / "out")).verdict
    more = json.loads(ecosim_compare(*common, "--json", "--replicates", 3).stdout)
    assert {row["seeds"] for row in more["effects"]} == {3}


def test_the_command_saves_invasibility_for_the_report(tmp_path):
    small_world = ["--set", "food.grass.rate=1.5", "--set", "world.height=12", "--steps", 20]
    options = ["--replicates", 2, "--seed", 1, "--out", tmp_path / "out"]
    result = ecosim_compare("meadow", *small_world, *options, "--invade", "Restraint=0,0.6")
    assert result.exit_code == 0, result.output
    section = sweep_sections(ecosim.load(tmp_path / "out"))[-1]
    assert section.title == "Invasibility of restraint in grazer"
    assert section.paragraphs[0] in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--species", "grazr"], "Did you mean 'grazer'"),
        (["--set", "species.grazer.policy=random"], "no species in meadow learns"),
        (["--invade", "epsilom=0,1"], "Did you mean 'epsilon'"),
        (["--invade", "epsilon=0,x"], "different numbers"),
        (["--invade", "epsilon=0,7"], "epsilon"),
        (["--mutations", "1000"], "mutations"),
        (["--steps", "0"], "steps should be 1 or more"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(arguments, message, tmp_path):
    result = ecosim_compare("meadow", "--out", tmp_path / "out", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
