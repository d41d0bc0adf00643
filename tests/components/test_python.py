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


@pytest.mark.parametrize("debug", ["0", "1"])
def test_whole_layers_and_the_genes_of_others(tmp_path, monkeypatch, debug):
    monkeypatch.setenv("ECOSIM_DEBUG_RULES", debug)
    body = """
    gift: float = ecosim.setting(1.0, "A gift.")
    ash = ecosim.layer(float)
    gifts = ecosim.world_field(float)

    def setup(self, world):
        self.ash.assign(2)
        self.ash[3, 1] = 10

    def end_of_step(self, world):
        self.ash.assign(0.5 * self.ash.array()[::-1])
        self.gifts = sum([animal.idea_gift for animal in world.animals()])
    """
    gene = {"species.grazer.genes.idea_gift": {"founder_sd": 1}}
    run = lab.simulate(lab.scenario(tmp_path, body, gene), 1)
    expected = np.ones((20, 15))
    expected[16, 1] = 5
    assert np.array_equal(run.components.idea.ash, expected)
    assert run.components.idea.gifts == pytest.approx(run.census()["idea_gift"].sum())


def test_a_control_arm_is_free_of_the_component_whatever_else_is_varied(tmp_path):
    body = """
    fee: float = ecosim.setting(1.0, "A fee.")
    tip: float = ecosim.setting(0.0, "A tip.")
    paid = ecosim.flow("Fees paid.")

    def after_move(self, world, animal):
        world.spend(animal, self.fee)
        self.paid += self.fee
    """
    event = {"step": 5, "action": "set", "key": "components.idea.fee", "value": 2}
    traces = {"species.grazer.genes.idea_tip": {}, "events": [event], "steps": 60}
    world = lab.scenario(tmp_path, body, traces)
    arms = {"on": {}, "control": {"components.idea": False}}
    options = {"vary": {"components.idea.fee": [1, 3]}, "replicates": 1, "seed": 1, "workers": 1}
    swept = ecosim.experiments.sweep(world, arms=arms, out=tmp_path / "sweep", **options)
    plain = lab.simulate(ecosim.Scenario.load("meadow", lab.SMALL), 60, swept.runs.seed[0])
    same = [swept.replay(k).timeseries().equals(plain.timeseries()) for k in range(4)]
    assert same == [False, False, True, True]
    page = ecosim.analysis.write_report(ecosim.runs.run(world, 1, tmp_path / "run"))
    assert "The column paid over time. Fees paid." in page.read_text(encoding="utf-8")
