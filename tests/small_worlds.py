"""Worlds small enough to work out on paper, and checks that hold in every world."""

import numpy as np

from ecosim import Ecosystem, Scenario
from ecosim.engine import Simulation

UP, RIGHT, DOWN, LEFT, STAY = range(5)
STILL_FOOD = {"growth": "none", "initial_cover": 1}


def simulate(scenario, steps=0, seed=0):
    """A simulation of a Scenario or of nested tables, after so many steps."""
    if isinstance(scenario, dict):
        scenario = Scenario.from_dict(scenario)
    sim = Simulation(scenario, seed)
    sim.run(steps, past_extinction=True)
    return sim


def field(steps, width=100, height=100, seed=0, torus=False, **food):
    """Grass with no animals."""
    world = {"width": width, "height": height, "torus": torus}
    return simulate({"world": world, "food": {"grass": food}}, steps, seed)


def staged(text, species, food=None, **world):
    """A model on a map. Each species starts on its initial, and each food covers its own."""
    data = {
        "world": {"map": text, **world},
        "food": {k: {**STILL_FOOD, "grows_on": k[0], **v} for k, v in (food or {}).items()},
        "species": {
            k: {"founders": text.count(k[0]), "starts_on": k[0], **v} for k, v in species.items()
        },
        "record": {"pedigree": True},
    }
    return Ecosystem(Scenario.from_dict(data), rng=0)


def the(model, species):
    (animal,) = [animal for animal in model.agents if animal.species == species]
    return animal


def holds(sim, name):
    """A [y, x] mask of the cells in which something is seen."""
    return sim.raster() == sim.legend.code(name)


def symbols(scenario):
    """The map as a [y, x] array, with y pointing up."""
    world = scenario.world
    rows = world.map.split() if world.map else ["." * world.width] * world.height
    return np.array([list(row) for row in reversed(rows)])


def assert_ledger_balances(sim):
    """In every row, each species' energy and numbers changed by what the flows say."""
    table = sim.timeseries()
    for prefix in ("", *(f"{name}." for name in sim.legend.species)):
        rows = table[[c for c in table if c.startswith(prefix)]].rename(
            columns=lambda name, p=prefix: name.removeprefix(p)
        )
        energy = (rows.energy_in - rows.energy_spent - rows.energy_lost).cumsum()
        np.testing.assert_allclose(rows.energy_stored, energy, rtol=1e-9, atol=1e-6)
        animals = (rows.births + rows.arrivals - rows.deaths).cumsum()
        np.testing.assert_array_equal(rows.population, animals)
