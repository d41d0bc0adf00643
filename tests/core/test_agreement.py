"""The engine against the plain Mesa model, which shares no code with it.

Each test passes only if the difference is shown to lie within a stated tolerance.
"""

from types import SimpleNamespace

import numpy as np
import pytest
from agreement import agrees
from invariants import table

import ecosim
from benchmarks import plain_mesa

LEARNING = "species.grazer.learning."
SEEDS = range(20)


def summary(overrides, seed, steps):
    model = ecosim.Ecosystem("meadow", seed, **overrides)
    model.run(steps)
    frame = table(model)
    late = frame[frame.step > steps // 2]
    return late.population.mean(), late.food.mean(), frame.births.sum()


# Mean and standard deviation of population, food and births over 12 seeds of the plain model.
AS_SHIPPED = [(45.30, 0.20), (186.4, 5.6), (4884, 81)]
TOLERANCES = (0.01, 0.05, 0.02)  # as shares of those means


def meadow_agrees(overrides, expected):
    ours = np.array([summary(overrides, seed, 20_000) for seed in range(24)])
    return [
        agrees(values, (mean, sd, 12), share * mean)
        for values, (mean, sd), share in zip(ours.T, expected, TOLERANCES, strict=True)
    ]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, AS_SHIPPED),
        ({"species.grazer.inheritance.mode": "none"}, [(41.00, 0.28), (396.5, 7.5), (3477, 28)]),
        ({LEARNING + "rule": "none"}, [(37.77, 0.28), (550.1, 7.9), (2624, 25)]),
    ],
)
def test_meadow_matches_the_known_values(overrides, expected):
    assert all(meadow_agrees(overrides, expected))


def test_a_slightly_different_meadow_does_not():
    assert not all(meadow_agrees({"food.grass.rate": 5.1}, AS_SHIPPED))


# Under the classic rule, on seeds 1,000 to 1,099 of the plain model: the mean, deviation and number
# of whether it died out within 20,000 steps, and of the logarithm of the steps that it ran.
DIED_OUT, LOG_STEPS = (0.98, 0.141, 100), (8.378, 0.629, 100)


def test_the_classic_rule_kills_the_meadow_as_often_and_as_soon():
    settings = {LEARNING + "step_size": "average", LEARNING + "discount": 0.9}
    models = [ecosim.Ecosystem("meadow", seed, **settings) for seed in range(200)]
    for model in models:
        model.run(20_000)
    assert agrees([not model.running for model in models], DIED_OUT, 0.1)
    assert agrees(np.log([model.steps for model in models]), LOG_STEPS, np.log(1.3))
    assert not agrees([True] * 43 + [False] * 17, DIED_OUT, 0.1)


@pytest.mark.parametrize(
    "case",
    [
        {"width": 8, "height": 6, "food_rate": 3.0, "radius": 1, "alpha": 0.5, "gamma": 0.8},
        {"width": 20, "height": 12, "food_rate": 2.0, "radius": 3, "epsilon": 0.3, "alpha": 0},
    ],
)
def test_other_settings_match_the_plain_model(case):
    steps, shares = 800, (0.05, 0.1, 0.1)  # tolerances for population, food and births
    usual = {"founders": 10, "initial_food": 0.2, "epsilon": 0.1, "gamma": 0.5, "step_reward": -0.1}
    p = SimpleNamespace(**usual | case, learn=True, inherit=True)
    overrides = {
        "world": {"width": p.width, "height": p.height},
        "food.grass": {"rate": p.food_rate, "initial_cover": p.initial_food},
        "species.grazer": {
            "founders": p.founders,
            "senses": {"radius": p.radius},
            "rewards": {"step": p.step_reward},
            "learning": {
                "step_size": p.alpha or "average",
                "discount": p.gamma,
                "epsilon": p.epsilon,
            },
        },
    }
    theirs = []
    for p.seed in SEEDS:
        world = plain_mesa.World(p)
        for _ in range(steps):
            world.step()
        late = world.datacollector.get_model_vars_dataframe().iloc[steps // 2 :]
        theirs.append((late.population.mean(), late.food.mean(), world.births))
    ours = [summary(overrides, seed, steps) for seed in range(100)]
    for mine, plain, share in zip(np.transpose(ours), np.transpose(theirs), shares, strict=True):
        assert agrees(mine, plain, share * plain.mean())


def test_classic_rescues_its_last_animal_and_counts_it():
    model = ecosim.Ecosystem("classic", 1, **{"food.grass": {"rate": 0, "initial_cover": 0}})
    model.run(125)
    frame = table(model)
    assert frame.step[frame.rescues > 0].tolist() == [50, 100]
    assert model.agents.get("energy") == [25]
