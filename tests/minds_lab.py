"""Small worlds in which one animal's mind can be set up and examined by hand."""

import numpy as np
import pandas as pd

from ecosim import Ecosystem, Scenario
from ecosim.engine import Simulation

UP, RIGHT, DOWN, LEFT, STAY = range(5)
STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]
RULES = ["q", "sarsa", "expected_sarsa", "dyna_q"]
BARE = {"world.width": 11, "world.height": 11, "food.grass.rate": 0, "food.grass.initial_cover": 0}


def scenario(base="meadow", world=None, **grazer):
    """A scenario with tables of the grazer's settings merged in."""
    return Scenario.load(base, {**(world or {}), "species.grazer": grazer})


def alone(seed=1, world=None, **grazer):
    """The one animal of a bare world, standing in its middle."""
    model = Ecosystem(scenario(world=BARE | (world or {}), founders=1, **grazer), rng=seed)
    (animal,) = model.agents
    animal.pos = (5, 5)
    return animal


def teach(animal, state, values):
    for action, value in enumerate(values):
        animal.learner.set_q(state, action, value)


def give_birth(parent):
    before = parent.offspring
    parent.energy = 150
    parent.live()
    assert parent.offspring == before + 1
    return max(parent.model.agents, key=lambda animal: animal.unique_id)


def children(parent, count, read):
    """What `read` says of each of many children, which are then removed."""
    found = []
    for _ in range(count):
        child = give_birth(parent)
        found.append(read(child))
        child.remove()
    return found


def table(animal):
    """Its values and counts, by state."""
    learner = animal.learner
    return {s: (*learner.q(s).tolist(), *learner.n(s).tolist()) for s in learner.states()}


def assert_drawn_from(draws, chances):
    counts, chances = np.bincount(draws, minlength=len(chances)), np.asarray(chances, float)
    assert not counts[chances == 0].any()
    assert len(draws) >= 1000  # so that the tolerance, four standard errors, is 0.06 at most
    tolerance = 4 * np.sqrt(chances * (1 - chances) / len(draws)) + 1e-12
    assert (np.abs(counts / len(draws) - chances) <= tolerance).all()


def second_halves(settings, seeds, steps=20_000):
    """Each seed's mean of every column over the second half of a run that must survive."""
    means = []
    for seed in seeds:
        sim = Simulation(settings, seed)
        sim.run(steps)
        assert not sim.extinct
        means.append(sim.timeseries().query(f"step >= {steps // 2}").mean())
    return pd.DataFrame(means)
