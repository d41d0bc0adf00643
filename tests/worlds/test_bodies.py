"""Costs, limits, births and carcasses, on numbers that can be checked on paper."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_worlds import LEFT, RIGHT, STAY, assert_ledger_balances, simulate, staged, the

from ecosim.errors import InputError

COSTS = {"living_cost": 1, "move_cost": 2, "blocked_cost": 4, "can_stay": True}
CARRION = {"carrion": {"grows_on": "a", "initial_cover": 0, "energy": 7}}


@pytest.mark.parametrize(
    ("action", "energy", "pos"), [(RIGHT, 47, (1, 0)), (LEFT, 45, (0, 0)), (STAY, 49, (0, 0))]
)
def test_each_cost_is_paid_for_its_own_outcome(action, energy, pos):
    ant = the(staged("a.", {"ant": {"body": COSTS}}), "ant")
    ant.act(action)
    assert (ant.energy, ant.pos) == (energy, pos)


def test_staying_is_refused_unless_it_is_allowed():
    with pytest.raises(InputError):
        the(staged("a.", {"ant": {}}), "ant").act(STAY)


def test_energy_beyond_the_maximum_is_lost_and_booked():
    model = staged("ag", {"ant": {"body": {"max_energy": 55}}}, {"grass": {}})
    the(model, "ant").act(RIGHT)
    assert the(model, "ant").energy == 55
    model.step()
    assert model.simulation.timeseries().energy_lost.sum() == 50 + 10 - 1 - 55


@pytest.mark.parametrize(
    ("body", "step", "cause", "lost"),
    [
        ({"max_age": 12}, 12, "aged", 38),
        ({}, 50, "starved", 0),
        ({"living_cost": 7}, 8, "starved", 0),
    ],
)
def test_death_comes_on_time_and_leaves_a_carcass(body, step, cause, lost):
    model = staged("a", {"ant": {"body": {**body, "carcass": "carrion"}}}, CARRION)
    model.run(100)
    life, table = model.pedigree().iloc[0], model.simulation.timeseries()
    assert (life.died, life.cause, table.energy_lost.sum()) == (step, cause, lost)
    assert table.energy_spent.sum() == 50 - lost
    assert model.grid.ground((0, 0)) == "carrion"


def test_a_carcass_can_be_eaten():
    ant = {"body": {"carcass": "carrion"}}
    model = staged("va", {"ant": ant, "vulture": {"diet": ["carrion"]}}, CARRION)
    the(model, "ant").energy = 0
    the(model, "ant").live()
    assert the(model, "vulture").act(RIGHT) == "carrion"
    assert the(model, "vulture").energy == 50 + 7 - 1


def test_a_carcass_decays():
    food = {"carrion": {**CARRION["carrion"], "decay": 1}}
    model = staged("a", {"ant": {"body": {"carcass": "carrion", "max_age": 2}}}, food)
    model.simulation.run(4, past_extinction=True)
    assert model.simulation.timeseries().food.tolist() == [0, 0, 1, 0, 0]


def test_a_birth_costs_and_the_rest_is_shared():
    body = {"start_energy": 120, "birth_cost": 20, "child_share": 0.25}
    model = staged("a.", {"ant": {"body": body}})
    the(model, "ant").live()
    assert {a.pos: a.energy for a in model.agents} == {(0, 0): 75, (1, 0): 25}


@pytest.mark.parametrize(("text", "energy"), [("a.g", 100), ("ag.", 120), ("a#g", 120)])
def test_a_birth_needs_more_than_the_threshold_and_a_free_cell(text, energy):
    model = staged(text, {"ant": {"body": {"start_energy": energy}}}, {"grass": {}})
    the(model, "ant").live()
    assert the(model, "ant").energy == energy


amounts = st.floats(0, 5)
bodies = st.fixed_dictionaries(
    {
        **dict.fromkeys(["living_cost", "move_cost", "blocked_cost", "birth_cost"], amounts),
        **dict.fromkeys(["can_stay", "rescue"], st.booleans()),
        "start_energy": st.floats(1, 20),
        "split_above": st.floats(10, 30),
        "child_share": st.floats(0.05, 0.95),
        "max_energy": st.none() | st.floats(20, 40),
        "max_age": st.none() | st.integers(1, 30),
        "carcass": st.sampled_from([None, "carrion"]),
    }
)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(bodies, bodies, st.booleans(), st.booleans(), st.floats(-5, 20), amounts)
def test_no_setting_makes_energy_that_the_ledger_hides(ant, bird, torus, shared, energy, bonus):
    hunting = {"success": 0.5, "share": 0.7, "energy": bonus}
    scenario = {
        "world": {"width": 7, "height": 5, "torus": torus, "shared_cells": shared},
        "food": {"grass": {"energy": energy}, "carrion": {"growth": "none", "decay": 0.1}},
        "species": {
            "ant": {"founders": 12, "body": ant},
            "bird": {"founders": 4, "body": bird, "diet": ["ant", "carrion"], "hunting": hunting},
        },
    }
    sim = simulate(scenario, 40)
    assert_ledger_balances(sim)
    total = sim.timeseries().sum()
    meals = energy * total["grass.food_eaten"] + 10 * total["carrion.food_eaten"]
    assert total.energy_from_food == pytest.approx(meals)
    assert total.energy_from_prey <= total["ant.energy_lost"] + bonus * total.deaths_eaten + 1e-9
