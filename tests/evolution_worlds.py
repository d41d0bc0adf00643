"""Small worlds for the tests of selection and learning."""

from ecosim import Scenario
from ecosim.engine import Simulation

SMALL = {"world.width": 30, "world.height": 20, "food.grass.rate": 3, "record.every": 50}


def small(grazer=None, **tables):
    """A quarter of the meadow, with some 25 grazers."""
    own = {f"species.grazer.{key}": x for key, x in {"founders": 25, **(grazer or {})}.items()}
    return Scenario.load("meadow", SMALL | own | tables)


def simulate(scenario, seed, steps):
    simulation = Simulation(scenario, seed)
    simulation.run(steps)
    return simulation


FOX = {"fox": {"founders": 3, "diet": ["grazer"], "hunting": {"success": 0.3}}}
NO_RAIN = {"grass": {"rate": 0}}
