"""Each learning rule and step size, against numbers worked out on paper."""

from itertools import combinations

import numpy as np
import pytest
from minds_lab import (
    DOWN,
    LEFT,
    RIGHT,
    RULES,
    STAY,
    UP,
    alone,
    assert_drawn_from,
    scenario,
    table,
    teach,
)
from pytest import approx

from ecosim import Animal, Ecosystem

AHEAD = [1.0, 4.0, 2.0, -3.0]


def value_after_one_update(ahead=AHEAD, body=None, **learning):
    """From Q = 2 with α = 0.5, R = 1 and γ = 0.5, which gives 1.5 + future / 4."""
    animal = alone(learning={"step_size": 0.5, "discount": 0.5, **learning}, body=body or {})
    teach(animal, "next", ahead)
    animal.learner.set_q("here", UP, 2.0)
    animal.learn("here", UP, 1.0, "next")
    return animal.learner.q("here")[UP]


def test_expected_sarsa_averages_over_epsilon_greedy():
    future = 0.8 * 4 + 0.2 * 1
    assert value_after_one_update(rule="expected_sarsa", epsilon=0.2) == approx(1.5 + future / 4)


def test_expected_sarsa_without_exploration_is_q_learning():
    assert value_after_one_update(rule="expected_sarsa", epsilon=0) == approx(2.5)


def test_expected_sarsa_averages_over_softmax():
    weights = np.exp(np.array(AHEAD) / 2)
    found = value_after_one_update(rule="expected_sarsa", exploration="softmax", temperature=2)
    assert found == approx(1.5 + weights @ AHEAD / weights.sum() / 4)


@pytest.mark.parametrize(("rule", "future"), [("q", 6), ("expected_sarsa", 0.5 * 6 + 0.5 * 2)])
def test_staying_counts_among_the_next_actions(rule, future):
    found = value_after_one_update([*AHEAD, 6.0], {"can_stay": True}, rule=rule, epsilon=0.5)
    assert found == approx(1.5 + future / 4)


@pytest.mark.parametrize("rule", ["q", "sarsa", "expected_sarsa"])
def test_an_action_that_the_body_lacks_is_never_the_best(rule):
    assert value_after_one_update([-4.0] * 4, rule=rule) == approx(0.5)


def test_expected_sarsa_allows_for_restraint():
    learning = {"rule": "expected_sarsa", "epsilon": 0, "step_size": 1, "discount": 1}
    animal = alone(restraint=0.3, learning=learning)
    fed = animal.learner.view({(1, 0): "grass"})
    teach(animal, fed, [1, 4, 2, 3])
    animal.learn("here", UP, 0.0, fed)
    assert animal.learner.q("here")[UP] == approx(0.7 * 4 + 0.1 * (1 + 2 + 3))


def test_sarsa_learns_from_the_action_that_it_then_takes():
    animal = alone(learning={"rule": "sarsa", "step_size": 1, "discount": 0.5, "epsilon": 0.6})
    teach(animal, "next", AHEAD)
    taken = []
    for _ in range(2000):
        animal.learn("here", UP, 1.0, "next")
        taken.append(animal.choose("next"))
        assert animal.learner.q("here")[UP] == approx(1 + 0.5 * AHEAD[taken[-1]])
    assert_drawn_from(taken, [0.15, 0.55, 0.15, 0.15])


def test_dyna_replays_without_counting_visits():
    animal = alone(learning={"rule": "dyna_q", "step_size": 0.5, "planning_steps": 3})
    animal.learn("here", LEFT, 1.0, "end")
    assert animal.learner.q("here").tolist() == [0, 0, 0, 1 - 0.5**4]
    assert animal.learner.n("here").tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("memory", "expected"), [(1, [0, 0, 1]), (2, [0, 0.5, 1]), (3, [0.25, 0.5, 1])]
)
def test_dyna_carries_reward_back_as_far_as_it_remembers(memory, expected):
    learning = {"rule": "dyna_q", "step_size": 1, "planning_steps": 200, "memory": memory}
    animal = alone(learning=learning)
    for filler in range(10, 21):  # so that the memory has wrapped around several times
        animal.learn(filler, UP, 0.0, filler)
    for state in range(3):
        animal.learn(state, RIGHT, float(state == 2), state + 1)
    assert [animal.learner.q(state)[RIGHT] for state in range(3)] == expected


def test_dyna_without_planning_is_q_learning():
    models = [
        Ecosystem(scenario(learning=learning), rng=3)
        for learning in ({"rule": "q"}, {"rule": "dyna_q", "planning_steps": 0})
    ]
    for model in models:
        model.run(500)
    assert models[0].simulation.timeseries().equals(models[1].simulation.timeseries())


@pytest.mark.parametrize(
    ("learning", "sizes"),
    [
        ({"step_size": 0.3}, [0.3] * 5),
        ({"step_size": 0.3, "step_size_floor": 0.6}, [0.3] * 5),
        ({"step_size": "average"}, [1, 1 / 2, 1 / 3, 1 / 4, 1 / 5]),
        ({"step_size": "average", "step_size_floor": 0.3}, [1, 1 / 2, 1 / 3, 0.3, 0.3]),
        ({"step_size": 0.6, "step_size_halves_after": 2}, [0.6, 0.4, 0.3, 0.24, 0.2]),
        (
            {"step_size": 0.6, "step_size_halves_after": 2, "step_size_floor": 0.25},
            [0.6, 0.4, 0.3, 0.25, 0.25],
        ),
        ({"step_size": 0.2, "step_size_halves_after": 2, "step_size_floor": 0.5}, [0.2] * 5),
    ],
)
def test_step_sizes_follow_the_visits_to_one_action(learning, sizes):
    animal, value = alone(learning={**learning, "discount": 0}), 0.0
    for reward, size in zip([3.0, -1.0, 4.0, 1.0, 5.0], sizes, strict=True):
        animal.learn("here", DOWN, 9.0, "next")
        animal.learn("here", UP, reward, "next")
        value += size * (reward - value)
        assert animal.learner.q("here")[UP] == approx(value)
        assert animal.learner.last_turn.update.step_size == approx(size)


def test_untried_actions_have_the_initial_value():
    animal = alone(learning={"initial_value": 5, "step_size": 0.5}, body={"can_stay": True})
    animal.learn("here", STAY, 1.0, "next")
    assert animal.learner.q("here").tolist() == [5, 5, 5, 5, 5 + 0.5 * (1 + 0.5 * 5 - 5)]
    assert animal.learner.q("never seen").tolist() == [5] * 5


@pytest.mark.parametrize("rule", ["q", "expected_sarsa", "dyna_q"])
def test_optimism_makes_a_greedy_animal_try_each_action_in_turn(rule):
    animal, tried = alone(learning={"rule": rule, "initial_value": 5, "epsilon": 0}), []
    for _ in range(4):
        tried.append(animal.choose("here"))
        animal.learn("here", tried[-1], 1.0, "here")
    assert sorted(tried) == [UP, RIGHT, DOWN, LEFT]


@pytest.mark.parametrize("rule", RULES)
def test_freezing_stops_every_change_and_thawing_resumes(rule):
    immortal = {"living_cost": 0, "split_above": 1e6}
    settings = scenario(learning={"rule": rule}, culture={"rate": 0.5}, body=immortal, founders=12)
    model = Ecosystem(settings, rng=1)
    model.run(40)
    model.intervene("freeze")
    frozen = [table(animal) for animal in model.agents]
    model.run(40)
    assert all(frozen)
    assert [table(animal) for animal in model.agents] == frozen
    model.intervene("thaw")
    model.run(1)
    assert all(table(animal) != old for animal, old in zip(model.agents, frozen, strict=True))


def test_scheduled_freezing_lasts_exactly_its_steps():
    events = [{"step": 10, "action": "freeze"}, {"step": 25, "action": "thaw"}]
    animal = alone(world={"events": events})
    animal.model.run(30)
    assert animal.learner.to_frame().filter(like="n_").to_numpy().sum() == 15


@pytest.mark.parametrize(
    "grazer", [{"learning": {"rule": "none"}}, {"policy": "random"}, {"policy": "forager"}]
)
def test_those_that_do_not_learn_keep_no_table(grazer):
    model = Ecosystem(scenario(**grazer), rng=1)
    model.run(300)
    assert {len(animal.learner) for animal in model.agents} == {0}


class Watched(Animal):
    """Overrides a method without changing it, so that it takes its turns in Python."""

    def step(self):
        super().step()


@pytest.mark.parametrize(
    "grazer",
    [
        {"learning": {"rule": "sarsa", "epsilon_halves_after": 5}, "restraint": 0.2},
        {"learning": {"rule": "expected_sarsa", "exploration": "softmax"}},
        {"learning": {"rule": "dyna_q", "memory": 7}, "senses": {"radius": 3, "symmetry": True}},
        {"culture": {"rate": 0.5, "only_better": True}, "senses": {"hunger_levels": 3}},
        {"inheritance": {"fraction": 0.5, "mutations": 3}, "genes": {"epsilon": {}}},
        {"policy": "forager", "genes": {"restraint": {"founder_sd": 0.2}}},
    ],
)
def test_each_option_runs_alike_compiled_and_in_python(grazer):
    world = {"world.width": 20, "world.height": 15, "food.grass.rate": 5}
    settings = scenario(world=world, founders=20, **grazer)
    fast, slow = Ecosystem(settings, 2), Ecosystem(settings, 2, animal_types={"grazer": Watched})
    fast.run(150)
    slow.run(150)
    assert fast.simulation.timeseries().births.sum() > 10
    assert fast.simulation.census()["energy"].tolist() == [a.energy for a in by_id(slow)]
    assert list(map(table, by_id(fast))) == list(map(table, by_id(slow)))


@pytest.mark.parametrize(("one", "other"), list(combinations(RULES, 2)))
def test_two_species_with_different_rules_run_alike_compiled_and_in_python(one, other):
    world = {"species.vole": {"founders": 15, "learning": {"rule": other}}}
    settings = scenario(world=world, founders=15, learning={"rule": one})
    watched = {"grazer": Watched, "vole": Watched}
    fast, slow = Ecosystem(settings, 2), Ecosystem(settings, 2, animal_types=watched)
    fast.run(30)
    slow.run(30)
    assert [a.pos for a in by_id(fast)] == [a.pos for a in by_id(slow)]


def by_id(model):
    return sorted(model.agents, key=lambda animal: animal.unique_id)
