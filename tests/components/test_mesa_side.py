"""Components as Mesa's objects see them, and their rules beside turns taken in Python."""

import copy

import numpy as np
import pandas as pd
import pytest
from invariants import (
    assert_ledger_balances,
    assert_mesa_agrees_with_engine,
    assert_price_terms_sum_to_change,
    table,
)
from plugin_lab import SMALL, scenario, simulate

import ecosim

BODY = """
    risk: float = ecosim.setting(0.01, "Chance of a mishap at each point of a turn.", ge=0, le=1)
    size = ecosim.animal_field(float, 1.0, inherited=True, trait=True)
    marked = ecosim.animal_field(bool)
    marks = ecosim.count_of(marked)
    trail = ecosim.layer(int)
    trodden = ecosim.sum_of(trail)
    losses = ecosim.world_field(int)
    gifts = ecosim.flow()

    def mishap(self, world, animal):
        if world.chance(self.risk):
            world.remove(animal)

    def choose(self, world, animal, action):
        self.mishap(world, animal)

    def after_move(self, world, animal):
        self.trail[animal.x, animal.y] += 1
        if world.chance(4 * self.risk):
            world.reproduce(animal)
        self.mishap(world, animal)

    def reward(self, world, animal, reward):
        self.mishap(world, animal)
        return 2 * reward

    def arrived(self, world, animal):
        animal.marked = animal.x >= 0
        self.gifts += 1 / (animal.energy - 13)

    def born(self, world, animal, parent):
        animal.size += 0.5

    def died(self, world, animal, cause):
        self.losses += 1
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return scenario(tmp_path_factory.mktemp("plugin"), BODY, {"food.grass.rate": 6})


class Chooser(ecosim.Animal):
    def choose(self, state):
        return super().choose(state)


class Walker(ecosim.Animal):
    def act(self, action):
        outcome = super().act(action)
        assert self.pos is not None
        return outcome


class Stepper(ecosim.Animal):
    def step(self):
        state = self.observe()
        action = self.choose(state)
        reward = self.reward(self.act(action))
        self.learn(state, action, reward, self.observe())
        self.live()


@pytest.mark.parametrize("kind", [Chooser, Walker, Stepper])
def test_turns_in_python_meet_the_same_rules(world, kind):
    expected = simulate(world, 60).timeseries()
    assert expected.deaths_removed.sum() > 10 and expected.births.sum() > 10
    model = ecosim.Ecosystem(world, rng=1, animal_types={"grazer": kind})
    model.run(60)
    pd.testing.assert_frame_equal(table(model), expected, check_exact=True)
    assert model.components.idea.losses == expected.deaths.sum()
    assert_mesa_agrees_with_engine(model)


def test_fields_are_attributes_and_a_change_is_booked(world):
    model = ecosim.Ecosystem(world, rng=1, agent_reporters={"size": "size"})
    model.run(20)
    census = model.simulation.census()
    assert model.agents.get("size") == census["size"].tolist()
    assert model.agents.get("marked") == (census["generation"] == 0).tolist()
    assert model.datacollector.get_agent_vars_dataframe()["size"].max() > 1

    animal, count = model.agents[0], len(model.agents)
    animal.size += 3
    assert "size" not in vars(animal) and not model.simulation.provenance.replayable
    assert copy.deepcopy(model).agents[0].size == animal.size
    model.step()
    assert table(model)["grazer.size.culture"].iloc[-1] == pytest.approx(3 / count)
    assert_price_terms_sum_to_change(table(model))
    for name, value in (("size", np.nan), ("size", "big"), ("marked", 2)):
        with pytest.raises(ecosim.InputError, match=f"{name} should be"):
            setattr(model.agents[0], name, value)
    animal.remove()
    assert animal.size is None and not hasattr(animal, "sise")


def test_layers_are_arrays_and_world_fields_are_numbers(world):
    reporters = {"trail": lambda model: model.components.idea.trail}
    model = ecosim.Ecosystem(world, rng=1, model_reporters=reporters)
    model.step()
    idea = model.components.idea
    assert (idea.risk, idea.trail.shape, type(idea.losses)) == (0.01, (20, 15), int)
    assert all(idea.trail[a.pos] for a in model.agents if not a.generation)
    model.run(5)
    assert [x.sum() for x in table(model).trail] == table(model).trodden.tolist()
    before = np.array(idea.trail)
    idea.trail *= 2
    idea.trail[19, 0] += 1
    assert (idea.trail - 2 * before).nonzero() == ([19], [0])
    with pytest.raises(ValueError, match="read-only"):
        idea.trail[0][0] = 1
    with pytest.raises(AttributeError, match="intervene"):
        idea.risk = 0
    with pytest.raises(AttributeError, match="Did you mean 'losses'"):
        idea.loses = 0


def test_rules_follow_what_python_adds_removes_and_breeds(world):
    model = ecosim.Ecosystem(world, rng=1)
    newcomers = [ecosim.Animal(model), ecosim.Animal(model)]
    for newcomer in newcomers:
        assert not newcomer.marked
        model.grid.move_to_empty(newcomer)
    assert all(newcomer.marked for newcomer in newcomers)
    child = model.agents[0].reproduce()
    assert (child.parent_id, child.size, child.marked) == (1, 1.5, False)
    child.remove()
    assert model.components.idea.losses == 1
    for _ in range(30):
        model.agents.shuffle_do("step")
    assert_mesa_agrees_with_engine(model)
    model.step()
    assert model.components.idea.losses == table(model).deaths.sum() > 5
    assert_ledger_balances(table(model))
    assert_price_terms_sum_to_change(table(model))
    with pytest.raises(ecosim.RuleError, match=r"idea.py, line \d+: ZeroDivisionError"):
        ecosim.Animal(model, energy=13, pos=min(model.grid.empties))


def test_an_animal_reproduces_on_request_if_it_can():
    model = ecosim.Ecosystem("meadow", rng=1, **SMALL, **{"species.grazer.body.birth_cost": 4})
    parent = model.agents[0]
    parent.energy = 24
    child = parent.reproduce()
    assert (child.energy, parent.energy, parent.offspring) == (10, 10, 1)
    assert child in model.grid.get_neighbors(parent.pos, moore=False)
    parent.energy = 4
    assert parent.reproduce() is None and len(model.agents) == 16
    model.step()
    assert_ledger_balances(table(model))


def test_a_class_cannot_hide_a_field(world):
    class Big(ecosim.Animal):
        size = 2

    with pytest.raises(ecosim.InputError, match="Big has a size"):
        ecosim.Ecosystem(world, animal_types={"grazer": Big})
