"""A run is split at the lasting changes that really happened."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim import Scenario
from ecosim.engine import Simulation
from ecosim.regimes import happenings, regime_levels, split_run
from ecosim.regimes.wording import by_regime
from ecosim.runs.levels import run_happenings

pytestmark = pytest.mark.filterwarnings("error")
RATE = "food.grass.rate"
FOX = {"species.fox": {"founders": 0, "diet": ["grazer"]}}
WALL = {"action": "paint", "paint": "wall", "cells": [[1, 1]]}
CULL = {"action": "cull", "fraction": 0.5}
FOXES = {"action": "introduce", "species": "fox", "count": 5}


def rain(step, value, **timing):
    return {"step": step, "action": "set", "key": RATE, "value": value, **timing}


def at(step, event, **timing):
    return {"step": step, **event, **timing}


def meadow(events, **changes):
    return Scenario.load("meadow", {"events": events, **changes})


def levels_of(scenario, seed=1, species=None):
    sim = Simulation(scenario, seed)
    sim.run(scenario.steps)
    return regime_levels(sim.timeseries(), scenario, species, extinct=sim.extinct)


@pytest.mark.parametrize(
    ("events", "starts", "periods"),
    [
        ([rain(5000, 3)], [0, 5000], [None, None]),
        ([rain(0, 3)], [0], [None]),
        ([rain(20_000, 3), rain(30_000, 4)], [0], [None]),
        ([rain(5000, 5.0)], [0], [None]),
        ([rain(5000, 3), rain(5000, 5)], [0], [None]),
        ([rain(5000, 3, every=100)], [0, 5000], [None, None]),
        ([rain(5000, 3, every=1000), rain(8500, 5)], [0, 5000, 8500, 9000], [None] * 4),
        ([at(5000, {"action": "thaw"}), at(9000, {"action": "freeze"})], [0, 9000], [None] * 2),
        ([at(5000, WALL), at(7000, WALL), at(9000, WALL, paint="empty")], [0, 5000, 9000], None),
        ([at(5000, WALL, paint="grass"), at(7000, CULL)], [0], [None]),
        ([at(5000, FOXES), at(7000, FOXES)], [0, 5000], [None, None]),
        ([at(0, FOXES), at(7000, CULL, species="fox", fraction=1)], [0, 7000], [None, None]),
        ([at(100, CULL, every=100)], [0], [100]),
        ([at(5000, CULL, every=100, until=9000)], [0, 5000, 9000], [None, 100, None]),
        ([rain(5000, 3, every=1000), rain(5500, 5, every=1000)], [0, 5000], [None, 1000]),
        ([rain(4000, 3, every=8000), rain(8000, 5, every=8000)], [*range(0, 20_000, 4000)], None),
    ],
)
def test_where_a_run_is_split(events, starts, periods):
    regimes = split_run(meadow(events, **FOX), 20_000)
    assert [regime.start for regime in regimes] == starts
    assert [regime.period for regime in regimes] == (periods or [None] * len(starts))


def test_forced_cycles_are_averaged_whole():
    (reversal,) = split_run(Scenario.load("reversal"), 20_000)
    assert (reversal.period, reversal.window) == (4000, (12_001, 20_000))
    (seasons,) = split_run(Scenario.load("seasons"), 19_500)
    assert (seasons.period, seasons.window) == (2000, (11_501, 19_500))


def test_a_cycle_that_has_not_come_round_enough_is_separate_regimes():
    regimes = split_run(Scenario.load("reversal"), 7000)
    assert [(x.start, x.period) for x in regimes] == [(n, None) for n in (0, 2000, 4000, 6000)]


def test_what_happened_is_not_the_schedule():
    events = [rain(100, 3, every=100), at(150, CULL, every=200), rain(900, 9)]
    found = [(x.first, x.last, x.times, x.effect) for x in happenings(meadow(events), 600)]
    assert found == [
        (100, 100, 1, "lasting change"),
        (150, 550, 3, "cycle"),
        (200, 500, 4, "no change"),
    ]


ACTIONS = st.one_of(
    st.sampled_from([2, 5, 8]).map(lambda value: rain(0, value)),
    st.sampled_from([WALL, WALL | {"paint": "empty"}, {"action": "freeze"}, {"action": "thaw"}]),
    st.sampled_from([CULL, CULL | {"fraction": 1}, FOXES]),
)
EVENTS = st.lists(
    st.builds(
        lambda action, step, every: action | {"step": step} | ({"every": every} if every else {}),
        ACTIONS,
        st.integers(0, 40).map(lambda n: 100 * n),
        st.sampled_from([0, 0, 200, 700]),
    ),
    max_size=5,
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(EVENTS, st.integers(0, 3500))
def test_regimes_tile_the_run_and_follow_the_engine(events, steps):
    scenario = meadow(events, steps=steps, **FOX)
    sim = Simulation(scenario, 1)
    sim.run(steps)
    table = sim.timeseries()
    levels = regime_levels(table, scenario, extinct=sim.extinct)
    last = levels[-1].regime
    assert sum(x.times for x in happenings(scenario, last.end)) == sim.events_done
    assert sim.settings.model_copy(update={"events": ()}) in last.settings
    assert np.concatenate([x.counts for x in levels])[: len(table)].tolist() == [*table.population]
    assert (levels[-1].capacity.verdict == "extinct") == (not sim.population)
    for level in (x for x in levels if x.window):
        assert level.regime.steps[0] <= level.window[0] <= level.window[1] <= level.regime.end
        mean = table.population[table.step.between(*level.window)].mean()
        assert level.capacity.mean == pytest.approx(mean, rel=0.01)


def test_a_shock_is_left_out_of_the_level():
    calm = levels_of(meadow([], steps=9000))[0]
    (level,) = levels_of(meadow([at(9000, CULL, fraction=0.9)], steps=9500))
    assert (level.window, level.capacity.mean) == (calm.window, calm.capacity.mean)


def test_the_ceiling_is_that_of_the_event_that_was_reached():
    before, after = levels_of(meadow([rain(1500, 0), rain(4000, 10)], steps=6000))
    assert (before.ceiling.population, after.ceiling.population) == (50, 0)
    assert after.capacity.verdict == "extinct" and after.regime.end < 4000


def test_a_cull_that_ends_the_run_is_an_extinction():
    before, after = levels_of(meadow([at(8000, CULL, fraction=1)]))
    assert before.capacity.estimate == pytest.approx(45, abs=1.5)
    assert (after.capacity.verdict, after.extinction_step) == ("extinct", 8001)


@pytest.mark.parametrize(
    "changes",
    [
        {"species.grazer.founders": 2400, "steps": 40},
        {"species.grazer.founders": 2300, "steps": 45},
        {"species.grazer.body": {"start_energy": 5000, "split_above": 1e5}, RATE: 1, "steps": 3000},
    ],
)
def test_a_herd_that_lives_on_its_reserves_has_no_capacity(changes):
    (level,) = levels_of(meadow([], **changes))
    assert level.capacity.mean > level.ceiling.population
    assert math.isnan(level.capacity.estimate)


def test_rows_at_one_season_of_the_year_give_no_capacity():
    changes = {"record.every": 200, "food.grass.season_length": 200, "steps": 10_000}
    (level,) = levels_of(Scenario.load("seasons", changes))
    assert math.isnan(level.capacity.estimate) and "record.every" in level.capacity.sentence


def test_thousands_of_events_make_few_lines():
    ramp = [rain(step, 4 + step % 3) for step in range(1000, 11_000, 10)]
    slow = [rain(step, 4 + step % 3) for step in range(11_000, 1_011_000, 1000)]
    regimes = split_run(meadow(ramp + slow), 1_011_000)
    assert [x.changing for x in regimes] == [False, True] + [False] * 1000
    assert regimes[1].title == "Steps 1,010 to 11,000, with 999 changes"
    lines = by_regime([(regime, "") for regime in regimes])
    assert len(lines) == 9 and "1,002 regimes" in lines[-1]


def test_an_event_at_the_last_step_happened_only_if_it_was_an_intervention(tmp_path):
    cull = {"step": 100, "action": "cull", "fraction": 0.5}
    model = ecosim.Ecosystem("meadow", 1, steps=100, events=[cull])
    model.run()
    ecosim.runs.save(model, tmp_path / "before")
    model.intervene("freeze")
    ecosim.runs.save(model, tmp_path / "after")
    assert [len(run_happenings(ecosim.load(tmp_path / x))) for x in ("before", "after")] == [0, 2]
