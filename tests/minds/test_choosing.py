"""What `learner.policy` says is right on paper, and is what `choose` does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from minds_lab import STEPS, UP, alone, assert_drawn_from, scenario, second_halves, teach
from pytest import approx

from ecosim import Animal, Ecosystem

DRAWS = 4000
STAYS = {"can_stay": True}
THIRD = 1 / 3


def assert_policy(animal, state, chances):
    assert animal.learner.policy(state) == approx(chances)
    assert_drawn_from([animal.choose(state) for _ in range(DRAWS)], chances)


def softmax(temperature):
    return {"exploration": "softmax", "temperature": temperature}


@pytest.mark.parametrize(
    ("grazer", "values", "chances"),
    [
        ({"learning": {"epsilon": 0.2}}, [0, 1, 0, 0], [0.05, 0.85, 0.05, 0.05]),
        ({"learning": {"epsilon": 0.2}}, [1, 0, 0, 1], [0.45, 0.05, 0.05, 0.45]),
        ({"learning": {"epsilon": 0}}, [-1, -1, -2, -1], [THIRD, THIRD, 0, THIRD]),
        ({"learning": {"epsilon": 1}}, [0, 9, 0, 0], [0.25] * 4),
        ({"learning": {"epsilon": 0.5}, "body": STAYS}, [0, 0, 0, 0, 1], [0.1] * 4 + [0.6]),
        ({"learning": softmax(1)}, np.log([1, 2, 3, 4]), [0.1, 0.2, 0.3, 0.4]),
        ({"learning": softmax(0.5)}, np.log([1, 2, 2, 1]), [0.1, 0.4, 0.4, 0.1]),
        (
            {"learning": softmax(1), "body": STAYS},
            np.log([1, 1, 2, 2, 4]),
            [0.1, 0.1, 0.2, 0.2, 0.4],
        ),
        ({"learning": softmax(1e-9)}, [1e6, 0, 1e6, -1e6], [0.5, 0, 0.5, 0]),
        ({"learning": {"epsilon": 0}, "restraint": 0.3}, [1, 0, 0, 0], [0.7, 0.1, 0.1, 0.1]),
        ({"learning": {"epsilon": 0}, "restraint": 0.9}, [0, 1, 0, 0], [0, 1, 0, 0]),
        (
            {"learning": {"epsilon": 0}, "restraint": 1, "body": STAYS},
            [1, 0, 0, 0, 0],
            [0, 0.25, 0.25, 0.25, 0.25],
        ),
        (
            {"learning": softmax(1), "restraint": 0.75},
            np.log([4, 3, 2, 1]),
            [0.1, 0.4, 0.3, 0.2],
        ),
    ],
)
def test_a_learner_with_food_just_above(grazer, values, chances):
    animal = alone(**grazer)
    view = animal.learner.view({(0, 1): "grass"})
    teach(animal, view, values)
    assert_policy(animal, view, chances)


@pytest.mark.parametrize(
    ("floor", "epsilons"), [(0, [0.8, 0.8 * 2 / 3, 0.4, 0.32]), (0.5, [0.8, 0.8 * 2 / 3, 0.5, 0.5])]
)
def test_epsilon_decays_with_the_visits_to_a_state(floor, epsilons):
    animal = alone(learning={"epsilon": 0.8, "epsilon_halves_after": 2, "epsilon_floor": floor})
    teach(animal, "here", [9, 0, 0, 0])
    teach(animal, "elsewhere", [9, 0, 0, 0])
    for action, epsilon in enumerate(epsilons):
        assert_policy(animal, "here", [1 - 0.75 * epsilon] + [epsilon / 4] * 3)
        animal.learn("here", action, 0.0, "next")
    assert animal.learner.policy("elsewhere") == approx([0.4, 0.2, 0.2, 0.2])


@pytest.mark.parametrize(
    ("contents", "chances"),
    [
        ({}, [0.25] * 4),
        ({(2, 0): "grass"}, [0, 1, 0, 0]),
        ({(-1, -1): "grass"}, [0, 0, 0.5, 0.5]),
        ({(0, 1): "grass", (2, 0): "grass", (-1, -1): "grass"}, [1, 0, 0, 0]),
        ({(0, 2): "grass", (0, -2): "grass"}, [0.5, 0, 0.5, 0]),
        ({(1, 1): "grass", (0, 1): "wall"}, [0, 1, 0, 0]),
        ({(0, 2): "grass", (0, 1): "grazer"}, [0, THIRD, THIRD, THIRD]),
        ({(1, 0): "wall", (0, -1): "grazer"}, [0.5, 0, 0, 0.5]),
        (dict.fromkeys(STEPS, "wall"), [0.25] * 4),
    ],
)
@pytest.mark.parametrize("epsilon", [0, 0.2])
def test_the_forager_walks_to_the_nearest_food(contents, chances, epsilon):
    animal = alone(policy="forager", learning={"epsilon": epsilon})
    assert_policy(
        animal, animal.learner.view(contents), (1 - epsilon) * np.array(chances) + epsilon / 4
    )


def test_a_restrained_forager_passes_food_by_unless_it_is_surrounded():
    animal = alone(policy="forager", restraint=0.6, learning={"epsilon": 0})
    view = animal.learner.view
    assert_policy(animal, view({(0, 1): "grass", (1, 0): "grass"}), [0.2, 0.2, 0.3, 0.3])
    assert_policy(animal, view({(0, 2): "grass"}), [1, 0, 0, 0])
    assert_policy(animal, view(dict.fromkeys(STEPS, "grass")), [0.25] * 4)


@pytest.mark.parametrize("actions", [4, 5])
def test_the_random_walk_heeds_neither_food_nor_values(actions):
    animal = alone(policy="random", body={"can_stay": actions == 5}, learning=softmax(0.1))
    view = animal.learner.view({(0, 1): "grass", (1, 0): "wall"})
    animal.learner.set_q(view, UP, 5)
    assert_policy(animal, view, [1 / actions] * actions)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    values=st.lists(st.sampled_from([-0.2, 0.0, 0.1, 0.3]), min_size=5, max_size=5),
    beside=st.lists(st.sampled_from(["empty", "grass", "wall"]), min_size=4, max_size=4),
    exploration=st.sampled_from(["epsilon", "softmax"]),
    restraint=st.sampled_from([0, 0.4, 1]),
    stays=st.booleans(),
    symmetry=st.booleans(),
)
def test_choices_follow_the_stated_policy(values, beside, exploration, restraint, stays, symmetry):
    animal = alone(
        learning={"exploration": exploration, "epsilon": 0.3, "temperature": 0.3},
        restraint=restraint,
        body={"can_stay": stays},
        senses={"symmetry": symmetry},
    )
    view = animal.learner.view(dict(zip(STEPS, beside, strict=True)))
    teach(animal, view, values[: 4 + stays])
    chances = animal.learner.policy(view)
    assert chances.sum() == approx(1)
    assert_policy(animal, view, chances)


@pytest.mark.parametrize("rule", ["q", "expected_sarsa", "dyna_q"])
def test_a_greedy_animal_always_acts_on_its_present_values(rule):
    regrets = []

    class Audited(Animal):
        def choose(self, state):
            values, action = self.learner.q(state), super().choose(state)
            regrets.append(values.max() - values[action])
            return action

    world = {"world.width": 16, "world.height": 12, "food.grass.rate": 2}
    grazer = {"learning": {"rule": rule, "epsilon": 0}, "inheritance": {"mutations": 2}}
    crowded = scenario(world=world, founders=15, culture={"rate": 0.3}, **grazer)
    Ecosystem(crowded, rng=1, animal_types={"grazer": Audited}).run(200)
    assert len(regrets) > 2000
    assert not any(regrets)


def test_the_forager_holds_the_expected_animals_and_food():
    means = second_halves(scenario(policy="forager"), range(1, 7)).mean()
    assert means.population == approx(46.8, abs=0.4)
    assert means.food == approx(107, abs=2)
