"""Random worlds under a component that meddles at every point. CI adds bounds checks."""

import copy
import json
from pathlib import Path

import pytest
from dutiful import Dutiful
from invariants import assert_ledger_balances, assert_price_terms_sum_to_change

import ecosim
from ecosim.engine import Simulation

PLUGIN = """
import ecosim


class Meddler(ecosim.Component):
    mark = ecosim.animal_field(float, 1, inherited=True, trait=True)
    marks = ecosim.sum_of(mark)

    def meddle(self, world, animal):
        luck = world.randint(0, 90)
        x, y = world.randint(0, world.width - 1), world.randint(0, world.height - 1)
        animal.mark += world.random()
        if luck == 0:
            world.paint(x, y, "wall" if world.chance(0.2) else "empty")
        elif luck == 1:
            world.remove(animal, "starved")
        elif luck == 2:
            for other in world.animals_near(x, y, 1):
                world.remove(other)
        elif animal.alive and luck < 6 and world.population < 150:
            world.reproduce(animal)
        elif animal.alive and luck < 12 and world.is_free(x, y):
            world.move(animal, x, y)
        elif animal.alive and luck < 20:
            for other in world.neighbours(animal, 2):
                other.energy += 0.5

    @ecosim.sense(levels=2)
    def crowded(self, world, animal):
        return len(world.neighbours(animal)) > 1

    def choose(self, world, animal, action):
        self.meddle(world, animal)

    def eat(self, world, animal, meal, energy):
        self.meddle(world, animal)
        return energy + 1

    def after_move(self, world, animal):
        self.meddle(world, animal)

    def reward(self, world, animal, reward):
        self.meddle(world, animal)

    def born(self, world, animal, parent):
        self.meddle(world, parent)

    def died(self, world, animal, cause):
        self.meddle(world, animal)
        if world.population < 10:
            world.introduce(animal.species, animal.x, animal.y)
"""
RECORDED = json.loads((Path(__file__).parents[1] / "fixtures/trajectories-0.1.0.json").read_text())
WORLDS = [x for x, *_ in RECORDED["cases"] if isinstance(x, dict) and x.get("species")]


@pytest.mark.parametrize("seed", (0, 4, 8, 13, 20, 27, 40, 44))
def test_every_route_gives_one_run_whose_books_balance(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("ECOSIM_DEBUG_RULES", "1")  # the same accessors, with nothing to compile
    (tmp_path / "meddler.py").write_text(PLUGIN)
    ecosim.load_plugin(tmp_path / "meddler.py")
    scenario = ecosim.Scenario.from_dict(WORLDS[seed] | {"components": {"meddler": {}}})
    whole, broken = Simulation(scenario, seed), Simulation(scenario, seed)
    whole.run(40, past_extinction=True)
    for _ in range(4):
        broken = copy.deepcopy(broken)
        broken.run(10, past_extinction=True)
    series = whole.timeseries()
    assert broken.timeseries().equals(series)
    in_parts = ecosim.Ecosystem(
        scenario, seed, animal_types=dict.fromkeys(scenario.species, Dutiful)
    )
    in_parts.run(40)
    own = in_parts.simulation.timeseries()[:-1]  # it stops at extinction
    assert own.equals(series[: len(own)])
    assert_ledger_balances(series, scenario.species)
    assert_price_terms_sum_to_change(series)
