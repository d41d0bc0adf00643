import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sweep_helpers import GRID, assert_same, follow

import ecosim
from ecosim import InputError, Scenario
from ecosim.experiments import sweep

RATE, EPSILON = "food.grass.rate", "species.grazer.learning.epsilon"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def quick(source="meadow", **entries):
    return sweep(source, **{"workers": 1, "steps": 5, "seed": 1, **entries})


def test_arms_are_every_combination_and_share_their_seeds():
    arms = {"learners": {}, "walkers": {"species.grazer.policy": "random"}}
    runs = quick(arms=arms, vary={RATE: np.array([1, 2]), EPSILON: (0, 0.5)}, replicates=3).runs
    assert len(runs) == 24
    assert runs.groupby(["group", RATE, EPSILON]).size().tolist() == [3] * 8
    assert runs["arm"][1] == "learners, rate=1, epsilon=0.5"
    assert set(runs["species.grazer.policy"][runs["group"] == "learners"]) == {"learned"}
    assert runs.groupby("replicate")["seed"].nunique().tolist() == [1, 1, 1]
    assert runs["seed"].nunique() == 3
    assert set(runs["seed"]).isdisjoint(quick(seed=2, replicates=3).runs["seed"])


def test_a_learning_setting_changes_neither_the_start_nor_the_rain():
    result = quick(vary={EPSILON: [0, 1]}, set={"species.grazer.founders": 0}, steps=200)
    pd.testing.assert_series_equal(result.timeseries(0).food, result.timeseries(1).food)
    assert result.timeseries(0).food.nunique() > 100


def test_a_hypercube_has_one_point_in_each_slice():
    ranges = {RATE: [2, 12], EPSILON: [0.001, 1, "log"], "species.grazer.founders": [1, 10]}
    runs = quick(sample=ranges, samples=10).runs
    assert sorted(np.floor(runs[RATE] - 2)) == list(range(10))
    assert sorted(np.floor((np.log10(runs[EPSILON]) + 3) / 0.3)) == list(range(10))
    assert sorted(runs["species.grazer.founders"]) == list(range(1, 11))
    assert runs["arrivals"].equals(runs["species.grazer.founders"])


def test_a_file_typed_loosely_gives_the_same_sweep(tmp_path):
    text = (
        'Scenario = "MEADOW"\n\nSTEPS = 300\nReplicates = 3\nseed = 7\n'
        "[Vary]\nFood.Grass.RATE = [3.0, 6]\n"
    )
    (tmp_path / "e.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert_same(sweep("e.toml", workers=1), quick(**GRID))


def test_paths_in_a_file_start_from_its_folder(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/pen.txt").write_text("....\n....\n")
    (tmp_path / "study/own.toml").write_text('extends = "classic"')
    (tmp_path / "study/e.toml").write_text(
        'scenario = "own.toml"\n[arms.pen]\nworld.map_file = "pen.txt"\n'
        '[arms.other]\nscenario = "meadow"\n"species.goat" = {founders = 2}'
    )
    result = quick("study/e.toml")
    assert result.scenario(0).world.width == 4
    assert result.runs["scenario"].tolist() == ["own", "meadow"]
    assert result.runs["goat.arrivals"].fillna(0).tolist() == [0, 2]
    assert ecosim.load(result.path).scenario(1) == result.scenario(1)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"vary": {RATE: [1, -2]}}, "arm 'rate=-2'.*food.grass.rate"),
        ({"vary": {"food.gras.rate": [1]}}, "Did you mean 'grass'"),
        ({"set": {"food": {"gras": {"rate": 1}}}}, "Did you mean 'grass'"),
        ({"vary": {RATE: []}}, "one or more values"),
        ({"vary": {RATE: 3}}, "should be a list"),
        ({"vary": {RATE: [1, 1.0]}}, "occurs twice"),
        ({"vary": {RATE: [1]}, "set": {RATE.upper(): 2}}, "given twice"),
        ({"vary": {RATE: [1]}, "arms": {"a": {RATE: 2}}}, "given twice"),
        ({"vary": {"steps": [1, 2]}}, "given twice"),
        ({"sample": {RATE: [1, 2]}}, "needs both"),
        ({"sample": {RATE: [2, 1]}, "samples": 2}, "a higher one"),
        ({"sample": {RATE: [0, 1, "log"]}, "samples": 2}, "above 0"),
        ({"replicate": 3}, "Did you mean 'replicates'"),
        ({"replicates": 0}, "replicates"),
        ({"series": "most"}, "basic"),
        ({"workers": 0}, "1 or more"),
        ({"workers": 2, "scheduler": "127.0.0.1:1"}, "not both"),
        ({"vary": {RATE: range(1000), "world.width": range(1000)}}, "limit of 100,000"),
        ({"vary": {RATE: [1, 2]}, "replicates": 10**6}, "limit of 1,000,000"),
        ({"arms": {"a": {"species.grazer.minds": "no.npz"}}}, "arm 'a'.*no.npz"),
    ],
)
def test_a_bad_design_is_refused_before_anything_is_written(entries, message, tmp_path):
    with pytest.raises(InputError, match=message):
        quick(**entries)
    assert not list(tmp_path.iterdir())


_VALUES = st.recursive(
    st.one_of(st.integers(-1, 3), st.floats(), st.booleans(), st.text(max_size=3), st.none()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([RATE, "a", "", "scenario", "world"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.sampled_from(["vary", "set", "arms", "sample", "scenario", "series", "name"]), _VALUES)
def test_any_entry_runs_or_gets_a_message(tmp_path_factory, key, value):
    try:
        result = quick(**{key: value}, out=tmp_path_factory.mktemp("any"))
    except InputError as error:
        assert str(error)
    else:
        assert len(ecosim.load(result.path).results) == len(result.design)


@pytest.mark.parametrize(
    "entries",
    [
        {"vary": {"species.grazer.learning.step_size": [0.1, "average"]}, "series": "all"},
        {"sample": {RATE: [1, 9, "log"]}, "samples": 3, "set": {"name": "it's $HOME `x`"}},
        {"source": Scenario.load("classic", {"world.torus": True}), "seed": None},
        {"source": Scenario.load("meadow", {"name": "mine"}), "replicates": 2},
        {"arms": {"=1+1": {"scenario": "classic"}, 'a"b': {"species.grazer.body.max_age": 3}}},
    ],
)
def test_the_recipes_make_the_sweep_and_its_runs_again(entries, tmp_path):
    result = quick(**entries | {"steps": 60})
    follow(result.recipe(), tmp_path, "--workers", 1)
    assert_same(ecosim.load("again"), result)
    last = len(result.runs) - 1
    follow(result.recipe(last), tmp_path, "--out", "one", "--json")
    stored = result.timeseries(last)
    pd.testing.assert_frame_equal(ecosim.load("one").timeseries[stored.columns], stored)
