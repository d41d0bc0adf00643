"""In a world that it sees whole, an animal's Q converges to what value iteration gives."""

from itertools import combinations

import numpy as np
import pytest
from minds_lab import STEPS, scenario

from ecosim import Ecosystem

ROWS = ("*...", ".#.*", "..*.")
CELLS = {(x, y): mark for y, row in enumerate(reversed(ROWS)) for x, mark in enumerate(row)}
OPEN = [cell for cell, mark in CELLS.items() if mark != "#"]
FERTILE = [cell for cell, mark in CELLS.items() if mark == "*"]
STATES = [
    (cell, frozenset(food))
    for cell in OPEN
    for count in range(len(FERTILE) + 1)
    for food in combinations(FERTILE, count)
    if cell not in food
]
DISCOUNT, MEAL, STEP, BUMP = 0.9, 1.0, -0.01, -0.2


def transition(state, step):
    """The reward and s', which is seen before any more food falls."""
    (x, y), food = state
    reached = (x + step[0], y + step[1])
    if reached not in OPEN:
        return BUMP, state
    return MEAL if reached in food else STEP, (reached, food - {reached})


def value_iteration(epsilon):
    """The values of the best policy that explores so much."""
    moves = [[transition(state, step) for step in STEPS] for state in STATES]
    rewards = np.array([[reward for reward, _ in row] for row in moves])
    reached = np.array([[STATES.index(after) for _, after in row] for row in moves])
    q = np.zeros_like(rewards)
    for _ in range(400):
        q = rewards + DISCOUNT * ((1 - epsilon) * q.max(axis=1) + epsilon * q.mean(axis=1))[reached]
    return q


def view_of(learner, state):
    (x, y), food = state
    seen = {(dx, dy): (x + dx, y + dy) for dx, dy in learner.view().offsets}
    names = dict.fromkeys(OPEN, "empty") | dict.fromkeys(food, "grass")
    return learner.view({offset: names.get(cell, "wall") for offset, cell in seen.items()})


def learned_values(steps=500_000, symmetry=False, **learning):
    world = {"world": {"map": "\n".join(ROWS), "width": 4, "height": 3}, "record.every": steps}
    world |= {"food.grass.rate": 0.3, "food.grass.energy": 0}
    settings = scenario(
        world=world,
        founders=1,
        body={"living_cost": 0},
        senses={"radius": 4, "symmetry": symmetry},
        rewards={"food": MEAL, "step": STEP, "blocked": BUMP},
        learning={"discount": DISCOUNT, "step_size": 0.5, "epsilon": 0.8, **learning},
    )
    model = Ecosystem(settings, rng=1)
    model.run(steps)
    learner = next(iter(model.agents)).learner
    assert len(learner) < len(STATES) if symmetry else len(learner) == len(STATES)
    return np.array([learner.q(view_of(learner, state)) for state in STATES])


@pytest.mark.parametrize(
    "learning",
    [
        {"rule": "q"},
        {"rule": "q", "symmetry": True},
        {"rule": "q", "initial_value": 5},
        {"rule": "q", "exploration": "softmax", "temperature": 1, "steps": 2_000_000},
        {"rule": "dyna_q"},
    ],
)
def test_off_policy_rules_find_the_optimal_values(learning):
    assert np.abs(learned_values(**learning) - value_iteration(0)).max() < 1e-9


def test_expected_sarsa_finds_the_values_of_its_own_exploring():
    found = learned_values(rule="expected_sarsa")
    assert np.abs(found - value_iteration(0.8)).max() < 1e-9


def test_sarsa_nears_the_same_values_as_its_step_size_falls():
    found = learned_values(2_000_000, rule="sarsa", step_size=1, step_size_halves_after=10)
    assert np.abs(found - value_iteration(0.8)).max() < 0.05
    assert np.abs(value_iteration(0) - value_iteration(0.8)).max() > 1
