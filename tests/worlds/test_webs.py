"""Diets, rewards and hunting."""

import math

import pytest
from small_worlds import DOWN, LEFT, RIGHT, UP, staged, the

FOODS = {"grass": {"energy": 4}, "nut": {"energy": -6}}


def hunt(text="fr", fox=None, rabbit=None, **world):
    model = staged(
        text, {"fox": {"diet": ["rabbit"], **(fox or {})}, "rabbit": rabbit or {}}, **world
    )
    return model, the(model, "fox")


def test_each_food_has_its_energy_and_each_species_its_reward():
    species = {
        "ant": {"rewards": {"eat": {"nut": 3}, "step": -0.2}},
        "bee": {"rewards": {"food": 0.5, "eat": {"grass": -2}, "blocked": -9}},
    }
    model = staged("agn.\nbgn#", species, FOODS)
    for name, rewards in {"ant": [1, 3, -0.2], "bee": [-2, 0.5, -9]}.items():
        animal = the(model, name)
        turns = [(animal.reward(animal.act(RIGHT)), animal.energy) for _ in rewards]
        assert turns == list(zip(rewards, [53, 46, 45], strict=True))


def test_food_outside_the_diet_is_walked_over_and_left():
    model = staged("agn", {"ant": {"diet": ["nut"]}}, FOODS)
    ant = the(model, "ant")
    ant.act(RIGHT)
    assert (ant.pos, ant.energy) == ((1, 0), 49)
    assert ant.act(RIGHT) == "nut"
    assert [model.grid.ground((x, 0)) for x in range(3)] == ["empty", "grass", "empty"]


@pytest.mark.parametrize("shared", [False, True])
def test_a_catch_kills_the_prey_and_feeds_the_hunter(shared):
    fox = {"hunting": {"share": 0.4, "energy": 3}, "rewards": {"eat": {"rabbit": 5}}}
    model, fox = hunt(fox=fox, shared_cells=shared)
    assert fox.reward(fox.act(RIGHT)) == 5
    assert (fox.pos, fox.energy) == ((1, 0), 50 + 0.4 * 50 + 3 - 1)
    assert list(model.agents) == [fox]
    assert model.pedigree().set_index("species").cause["rabbit"] == "eaten"


def test_a_miss_is_a_blocked_move():
    model, fox = hunt(fox={"hunting": {"success": 0}, "body": {"blocked_cost": 2}})
    assert fox.act(RIGHT) == "blocked"
    assert (fox.pos, fox.energy, len(model.agents)) == ((0, 0), 47, 2)


def test_attacks_succeed_at_the_given_rate():
    prey = 300
    _, fox = hunt("f" + "r" * prey, {"hunting": {"success": 0.25}})
    attacks = 0
    while fox.pos != (prey, 0):
        fox.act(RIGHT)
        attacks += 1
    assert attacks == pytest.approx(prey / 0.25, abs=4 * math.sqrt(prey * 0.75) / 0.25)


def test_prey_cannot_eat_its_predator():
    model, _ = hunt()
    assert the(model, "rabbit").act(LEFT) == "blocked"


def test_a_cannibal_eats_others_but_never_itself():
    model = staged("aa", {"ant": {"diet": ["ant"]}}, torus=True)
    ant = model.agents[0]
    assert ant.act(UP) == "blocked"  # on a torus one cell high, up leads to its own cell
    assert ant.act(RIGHT) == "ant"
    assert list(model.agents) == [ant]


@pytest.mark.parametrize(("action", "penalty"), [(LEFT, -6), (UP, 0), (DOWN, -3), (RIGHT, 0)])
def test_the_danger_reward_falls_with_distance_and_ends_with_sight(action, penalty):
    model, _ = hunt("....\nf.r.", rabbit={"rewards": {"danger": -6, "step": 0}})
    rabbit = the(model, "rabbit")
    assert rabbit.reward(rabbit.act(action)) == penalty


def test_a_lookalike_of_a_predator_is_feared_too():
    species = {
        "fox": {"diet": ["rabbit"]},
        "mimic": {"looks_like": "fox"},
        "rabbit": {"rewards": {"danger": -6, "step": 0}},
    }
    rabbit = the(staged("f....m.r", species), "rabbit")
    assert rabbit.reward(rabbit.act(LEFT)) == -6
