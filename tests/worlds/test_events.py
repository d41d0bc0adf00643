"""Scheduled events, and the same changes made from Python."""

import copy

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from small_worlds import assert_ledger_balances, holds, simulate

from ecosim import Ecosystem, Scenario
from ecosim.errors import InputError

BASE = Scenario.load(
    "meadow",
    {
        "world": {"width": 30, "height": 20},
        "food.moss": {"energy": 2, "rate": 1, "initial_cover": 0.1},
        "species.fox": {"founders": 0, "diet": ["grazer"]},
    },
)
EVENTS = {
    "set": {"key": "food.grass.rate", "value": 0},
    "cull": {"fraction": 0.25},
    "introduce": {"species": "fox", "count": 6},
    "freeze": {},
    "swap": {"foods": ["grass", "moss"]},
    "paint": {"paint": "wall", "cells": [[10, y] for y in range(20)]},
}


def event(action, step=100, **details):
    return {"step": step, "action": action, **EVENTS.get(action, {}), **details}


def run_with(*events, steps=200):
    return simulate(BASE.changed({"events": list(events)}), steps)


@pytest.mark.parametrize("action", EVENTS)
def test_arms_that_share_a_seed_are_identical_until_the_intervention(action):
    control, treated = run_with().timeseries(), run_with(event(action))
    assert_frame_equal(treated.timeseries()[:101], control[:101], check_exact=True)
    assert not treated.timeseries()[101:111].equals(control[101:111])
    assert_ledger_balances(treated)


def test_set_takes_effect_in_the_next_step():
    grown = run_with(event("set")).timeseries()["grass.food_grown"]
    assert grown[90:101].sum() > 0
    assert grown[101:].sum() == 0


def test_cull_removes_its_share_of_one_species():
    foxes = event("introduce", 99, count=20)
    table = run_with(foxes, event("cull", species="grazer")).timeseries()
    assert table["grazer.deaths_removed"][101] == round(table["grazer.population"][100] / 4) > 0
    assert table.deaths_removed.sum() == table["grazer.deaths_removed"][101]


def test_introduce_brings_founders_and_their_energy():
    row = run_with(event("introduce")).timeseries().iloc[101]
    assert (row["fox.population"], row["fox.arrivals"], row["fox.energy_added"]) == (6, 6, 300)


def test_a_run_waits_through_extinction_for_an_introduction():
    events = [event("cull", 10, fraction=1), event("introduce", 50)]
    model = Ecosystem(BASE.changed({"events": events}), rng=0)
    model.run(1000)
    assert model.steps == 100  # the foxes starve 50 steps after they come


def test_freeze_stops_learning_until_the_thaw():
    table = run_with(event("freeze", 50), event("thaw", 150), steps=300).timeseries()
    learned = table["grazer.food_seeking.reward"].abs()
    assert learned[51:151].sum() == 0
    assert min(learned[:51].sum(), learned[151:].sum()) > 0


def test_swap_trades_energies_each_time_that_it_repeats():
    table = run_with(event("swap", 50, every=30, until=120)).timeseries()[1:]
    swapped = table.step.between(51, 80) | (table.step > 110)
    grass, moss = np.where(swapped, 2, 10), np.where(swapped, 10, 2)
    meals = grass * table["grass.food_eaten"] + moss * table["moss.food_eaten"]
    np.testing.assert_array_equal(table.energy_from_food, meals)


@pytest.mark.parametrize("paint", ["wall", "moss", "empty"])
def test_paint_covers_every_cell_but_those_with_animals(paint):
    sim = run_with(steps=20)
    animals = holds(sim, "grazer")
    sim.intervene("paint", paint=paint, cells=list(np.ndindex(30, 20)))
    np.testing.assert_array_equal(holds(sim, "grazer"), animals)
    np.testing.assert_array_equal(holds(sim, paint), ~animals)


def test_interventions_from_python_replay_from_a_file(tmp_path):
    model = Ecosystem(BASE.changed({"events": [event("cull", 40, every=40)]}), rng=3)
    for action, details in EVENTS.items():
        model.intervene(action, **details)
        model.intervene("cull", fraction=0.05)
        model.run(20)
    (tmp_path / "replay.toml").write_text(model.scenario.to_toml())
    replay = simulate(Scenario.load(tmp_path / "replay.toml"), model.steps, model.seed)
    assert_frame_equal(replay.timeseries(), model.simulation.timeseries(), check_exact=True)
    np.testing.assert_array_equal(replay.raster(), model.simulation.raster())


@pytest.mark.parametrize("pause", [99, 100, 101])
@pytest.mark.parametrize("action", EVENTS)
def test_an_event_happens_once_wherever_the_run_is_saved(action, pause):
    resumed = copy.deepcopy(run_with(event(action), steps=pause))
    resumed.run(120 - pause)
    unbroken = run_with(event(action), steps=120)
    assert_frame_equal(resumed.timeseries(), unbroken.timeseries(), check_exact=True)


def test_a_refused_intervention_changes_nothing():
    sim = run_with(steps=10)
    with pytest.raises(InputError, match="wolf"):
        sim.intervene("cull", species="wolf", fraction=1)
    sim.run(10)
    assert sim.scenario == BASE
    assert_frame_equal(sim.timeseries(), run_with(steps=20).timeseries(), check_exact=True)
