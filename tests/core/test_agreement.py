"""The engine against the plain Mesa model, which shares no code with it."""

from types import SimpleNamespace

import numpy as np
import pytest
from invariants import table
from scipy import stats

import ecosim
from benchmarks import plain_mesa

LEARNING = "species.grazer.learning."
SEEDS = range(12)


def summary(overrides, seed, steps):
    model = ecosim.Ecosystem("meadow", seed, **overrides)
    model.run(steps)
    frame = table(model)
    late = frame[frame.step > steps // 2]
    return late.population.mean(), late.food.mean(), frame.births.sum()


# Mean and standard deviation of population, food and births over 12 seeds of the plain model.
@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, [(45.30, 0.20), (186.4, 5.6), (4884, 81)]),
        ({"species.grazer.inheritance.mode": "none"}, [(41.00, 0.28), (396.5, 7.5), (3477, 28)]),
        ({LEARNING + "rule": "none"}, [(37.77, 0.28), (550.1, 7.9), (2624, 25)]),
    ],
)
def test_meadow_matches_the_known_values(overrides, expected):
    ours = np.array([summary(overrides, seed, 20_000) for seed in SEEDS])
    for values, (mean, sd) in zip(ours.T, expected, strict=True):
        test = stats.ttest_ind_from_stats(values.mean(), values.std(ddof=1), 12, mean, sd, 12)
        assert test.pvalue > 0.001, (values.mean(), mean)


def test_the_classic_rule_kills_the_meadow():
    """The plain model died out on 12 seeds of 12, at a median step of 4,100."""
    settings = {LEARNING + "step_size": "average", LEARNING + "discount": 0.9}
    models = [ecosim.Ecosystem("meadow", seed, **settings) for seed in range(60)]
    for model in models:
        model.run(20_000)
    extinct = sum(not model.running for model in models)
    assert stats.fisher_exact([[extinct, 60 - extinct], [12, 0]]).pvalue > 0.05
    assert stats.quantile_test([model.steps for model in models], q=4100).pvalue > 0.001


@pytest.mark.parametrize(
    "case",
    [
        {"width": 8, "height": 6, "food_rate": 3.0, "radius": 1, "alpha": 0.5, "gamma": 0.8},
        {"width": 20, "height": 12, "food_rate": 2.0, "radius": 3, "epsilon": 0.3, "alpha": 0},
    ],
)
def test_other_settings_match_the_plain_model(case):
    steps = 800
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
    assert stats.ttest_ind(ours, theirs).pvalue.min() > 0.001


def test_classic_rescues_its_last_animal_and_counts_it():
    model = ecosim.Ecosystem("classic", 1, **{"food.grass": {"rate": 0, "initial_cover": 0}})
    model.run(125)
    frame = table(model)
    assert frame.step[frame.rescues > 0].tolist() == [50, 100]
    assert model.agents.get("energy") == [25]
