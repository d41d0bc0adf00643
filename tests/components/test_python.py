"""Ordinary Python means the same in a compiled rule, and a rule sees what the manual says."""

import copy
import math
import sys
from types import ModuleType

import numpy as np
import plugin_lab as lab
import pytest

import ecosim

SEARCH = """
pairs = ecosim.flow()
alone = ecosim.flow()

def end_of_step(self, world):
    best = None
    for animal in world.animals():
        if not best or animal.id > best.id:
            best = animal
        for other in world.animals():
            self.pairs += other is not animal
        if not world.neighbours(animal, 0):
            self.alone += 1
    if best is not None:
        world.remove(best)
"""
ELDEST = """
@ecosim.stock
def eldest(self, world):
    return max([animal.age for animal in world.animals()]) / (world.step != 4)
"""


@pytest.mark.parametrize("debug", ["0", "1"])
def test_none_identity_and_empty_lists(tmp_path, monkeypatch, debug):
    monkeypatch.setenv("ECOSIM_DEBUG_RULES", debug)
    run = lab.simulate(lab.scenario(tmp_path, SEARCH), 1)
    row = run.timeseries().iloc[-1]
    assert (row.pairs, row.alone) == (15 * 14, 15)
    assert sorted(run.census()["id"]) == list(range(1, 15))


def test_looking_at_a_stock_between_two_rows_changes_nothing(tmp_path):
    run = lab.simulate(lab.scenario(tmp_path, ELDEST, {"record.every": 10}), 3)
    twin = copy.deepcopy(run)
    assert twin.timeseries().eldest.tolist() == [0, 3]
    twin.run(1)
    assert math.isnan(twin.timeseries().eldest.iloc[-1])
    twin.run(6)
    assert twin.timeseries().eldest.tolist() == [0, 10]


def test_queued_rules_run_before_the_next_point_of_a_step(tmp_path):
    body = """
    tag = ecosim.animal_field(int, inherited=True)
    arrivals = ecosim.world_field(int)
    mourned = ecosim.world_field(int)

    def arrived(self, world, animal):
        animal.tag = animal.id
        self.arrivals += 1

    def setup(self, world):
        assert self.arrivals == 15

    def start_of_step(self, world):
        animal = world.animals()[0]
        animal.tag = animal.id
        world.remove(animal)

    def died(self, world, animal, cause):
        self.mourned += animal.tag == animal.id

    def grow(self, world):
        assert self.mourned == world.step
    """
    neutral = lab.scenario(tmp_path, body, {"species.grazer.inheritance.neutral": True})
    assert lab.simulate(neutral, 5).components.idea.mourned == 5


def test_the_digest_follows_the_values_that_a_rule_reads_and_no_others(monkeypatch):
    prices = ModuleType("prices")
    prices.fee = np.int64(1)
    monkeypatch.setattr(sys.modules[__name__], "fee", 1, raising=False)

    class Priced(ecosim.Component):
        def after_move(self, world, animal):
            world.spend(animal, prices.fee)

    def look():
        scenario = ecosim.Scenario.load("meadow", lab.SMALL | {"components.priced": {}})
        spent = lab.simulate(scenario, 1).timeseries().energy_spent.sum()
        return scenario.declared["priced"].digest, spent

    first = look()
    monkeypatch.setattr(sys.modules[__name__], "fee", 2)
    assert look() == first
    prices.fee = np.int64(3)
    digest, spent = look()
    assert digest != first[0] and spent == first[1] + 2 * 15
