"""What rules can do, each checked against what the rest of the model says happened."""

import copy

import numpy as np
import plugin_lab as lab
import pytest
from invariants import (
    assert_ledger_balances,
    assert_mesa_agrees_with_engine,
    assert_price_terms_sum_to_change,
)

import ecosim
from ecosim.analysis import price

EVERYTHING = '''
"""A rule at every point, which between them use all that a rule can reach."""

from typing import Literal

mood: Literal["calm", "wild"] = ecosim.setting("wild", "A word.")
prey: str = ecosim.setting("grazer", "A name.")
toll: float = ecosim.setting(0.1, "A number.", ge=0, le=1)
reach: int = ecosim.setting(2, "A whole number.", ge=0, le=4)
on: bool = ecosim.setting(True, "A switch.")
LIMIT = 40

size = ecosim.animal_field(float, 1.0, inherited=True, trait=True)
meals = ecosim.animal_field(int)
scent = ecosim.layer(float, 0.5)
clock = ecosim.world_field(int)
fed, bulk = ecosim.count_of(meals), ecosim.mean_of(size)
smell, ticks = ecosim.sum_of(scent), ecosim.sum_of(clock)
seen_born, seen_arrived, seen_died, seen_eaten, digs = (ecosim.flow() for _ in range(5))

@ecosim.stock
def eldest(self, world):
    age = 0
    for animal in world.animals():
        age = max(age, animal.age)
    return age

@ecosim.sense(levels=3)
def crowding(self, world, animal):
    return min(len(world.neighbours(animal, self.reach, self.prey)), 2)

@ecosim.action
def dig(self, world, animal):
    self.digs += 1
    if world.chance(0.02):
        world.reproduce(animal)

def setup(self, world):
    world.paint(0, 0, "wall")

def start_of_step(self, world):
    self.clock += 1
    if world.population < self.LIMIT and world.poisson(0.1):
        world.introduce("grazer", world.randint(0, world.width - 1), 3)

def grow(self, world):
    x, y = world.randint(0, world.width - 1), world.randint(0, world.height - 1)
    if world.ground(x, y) == "empty" and len(world.animals_near(x, y, radius=1)) == 0:
        world.paint(x, y, "grass")

def choose(self, world, animal, action):
    if world.chance(0.001):
        world.remove(animal)
    if self.mood == "wild" and animal.action == "up" and world.random() < 0.1:
        return "left" if animal.id % 2 else "right"

def eat(self, world, animal, meal, energy):
    animal.meals += 1
    self.seen_eaten += meal == "grass"
    return energy * squash(animal.size)

def after_move(self, world, animal):
    self.scent[animal.x, animal.y] += 1
    world.spend(animal, self.toll * self.on)
    animal.size += 0.001
    for other in world.neighbours(animal):
        if other != animal and world.distance(animal, other) <= 1 and world.chance(0.02):
            world.feed(animal, 1)
            world.remove(other, cause="eaten")
    self.hop(world, animal)

def hop(self, world, animal):
    if world.is_free(animal.x + 2, animal.y) and world.chance(0.05):
        world.move(animal, animal.x + 2, animal.y)

def reward(self, world, animal, reward):
    return reward - 0.001 * self.scent[animal.x, animal.y] * (animal.outcome == "blocked")

def arrived(self, world, animal):
    self.seen_arrived += 1
    animal.energy = 30 + world.randint(0, 20)

def born(self, world, animal, parent):
    self.seen_born += animal.parent_id == parent.id and animal.meals == 0
    animal.size = abs(animal.size + world.normal(sd=0.1))

def died(self, world, animal, cause):
    self.seen_died += 1
    if cause == "starved":
        world.paint(animal.x, animal.y, "grass")

def end_of_step(self, world):
    if world.step % 50 == 0:
        for animal in world.animals():
            if animal.energy > 60:
                world.reproduce(animal)
            elif animal.energy < 5:
                world.remove(animal)
'''
HELPER = "\ndef squash(x):\n    return 1 + math.tanh(x) / 10\n"
EVENTS = [
    {"step": 40, "action": "cull", "fraction": 0.3},
    {"step": 60, "action": "introduce", "species": "grazer", "count": 5},
    {"step": 90, "action": "set", "key": "components.idea.mood", "value": "calm"},
]
WORLDS = {
    "plain": {},
    "crowded torus": {"world.torus": True, "world.shared_cells": True, "food.grass.rate": 30},
    "genes": {
        "species.grazer.genes": {
            "idea_toll": {"founder_sd": 0.05},
            "idea_reach": {"mutation_sd": 1},
        },
        "species.grazer.inheritance": {"neutral": True, "mutations": 1},
        "species.grazer.senses": {"symmetry": True, "radius": 3},
    },
}


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    file, _ = lab.write(tmp_path_factory.mktemp("plugin"), EVERYTHING, HELPER)

    def load(settings):
        ecosim.load_plugin(file)
        shared = {"components.idea": {}, "record.pedigree": True, "events": EVENTS}
        return ecosim.Scenario.load("meadow", lab.SMALL | shared | settings)

    return load


@pytest.mark.xdist_group("everything")
@pytest.mark.parametrize("world", WORLDS)
def test_every_route_gives_one_trajectory_and_the_ledgers_balance(everything, world, monkeypatch):
    scenario = everything(WORLDS[world])
    whole = lab.simulate(scenario, 200)
    table, lives = whole.timeseries(), whole.pedigree()
    assert_ledger_balances(table, ["grazer"])
    assert_price_terms_sum_to_change(table)
    totals = table.sum()
    assert (totals.seen_born, totals.seen_arrived) == (totals.births, totals.arrivals)
    assert (totals.seen_died, totals.seen_eaten) == (totals.deaths, totals.food_eaten)
    assert min(totals.births, totals.deaths_eaten, totals.deaths_removed, totals.digs) > 0
    assert (lives.cause != "alive").sum() == totals.deaths
    living, last = lives[lives.cause == "alive"], table.iloc[-1]
    assert (last.fed, last.ticks) == ((living.meals > 0).sum(), 200)
    assert last.bulk == pytest.approx(living["size"].mean()) == last["grazer.size"]
    assert last.eldest == 200 - living.born.min()
    assert price(whole, "size")[["culture", "transmission"]].any().all()

    model = ecosim.Ecosystem(scenario, 1)
    assert len(model.agents) == 15
    for _ in range(120):
        model.step()
    assert_mesa_agrees_with_engine(model)
    monkeypatch.setenv("ECOSIM_DEBUG_RULES", "1")
    in_python = copy.deepcopy(model.simulation)
    in_python.run(80)
    assert in_python.timeseries().equals(table)
    assert lab.simulate(scenario, 30).timeseries().equals(table[:31])


@pytest.mark.xdist_group("everything")
def test_the_trajectory_does_not_depend_on_what_is_recorded(everything):
    fine, coarse = (lab.simulate(everything({"record.every": k}), 140) for k in (1, 7))
    assert fine.pedigree().equals(coarse.pedigree())
    assert fine.timeseries().digs.sum() == coarse.timeseries().digs.sum()


def test_a_component_that_only_draws_leaves_the_world_as_it_was(tmp_path):
    body = """
    noise = ecosim.animal_field(float)

    def after_move(self, world, animal):
        animal.noise = world.random()

    def reward(self, world, animal, reward):
        return reward
    """
    big = {"world.width": 100, "world.height": 100, "species.grazer.founders": 400}
    table = lab.simulate(lab.scenario(tmp_path, body, big), 300).timeseries()
    plain = lab.simulate(ecosim.Scenario.load("meadow", lab.SMALL | big), 300).timeseries()
    assert table.equals(plain)


def test_animals_learn_what_a_sense_tells_them_and_when_to_take_an_action(tmp_path):
    body = """
    rewarded, wasted = ecosim.flow(), ecosim.flow()

    @ecosim.sense(levels=2)
    def night(self, world, animal):
        return world.step // 20 % 2 == 1

    @ecosim.action
    def sleep(self, world, animal):
        pass

    def reward(self, world, animal, reward):
        if animal.action == "sleep":
            is_night = world.step // 20 % 2 == 1
            self.rewarded += is_night
            self.wasted += not is_night
            return 2.0 if is_night else -2.0
    """
    settings = {"species.grazer.senses": {"radius": 1}, "species.grazer.learning.discount": 0}
    run = lab.simulate(lab.scenario(tmp_path, body, settings), 2000)
    late = run.timeseries()[1000:].sum()
    assert late.rewarded > 0.7 * late.moves / 2 and late.wasted < 0.05 * late.moves / 2
    assert ecosim.Ecosystem(run).agents[0].observe().sensed == (0,)
    founded = ecosim.Ecosystem(run.scenario, 2, minds={"grazer": run.minds()})
    founded.run(39)
    assert founded.simulation.timeseries().rewarded.sum() > 0.7 * 20 * 15
    with pytest.raises(ecosim.InputError, match="do not fit"):
        ecosim.Ecosystem("meadow", minds={"grazer": run.minds()})


def test_a_heritable_setting_is_each_animals_own_and_is_selected(tmp_path):
    body = """
    toll: float = ecosim.setting(0.5, "Energy lost in a step.", ge=0, le=1)

    def after_move(self, world, animal):
        world.spend(animal, self.toll)
    """
    gene = {"species.grazer.genes.idea_toll": {"founder_sd": 0.2}, "food.grass.rate": 5}
    scenario = lab.scenario(tmp_path, body, gene)
    run = lab.simulate(scenario, 1)
    first = run.timeseries().iloc[1]
    assert first.energy_spent == pytest.approx(15 + run.census()["idea_toll"].sum())
    run.run(3000)
    assert price(run, "idea_toll").selection.sum() < -0.2
    with pytest.raises(ecosim.InputError, match="heritable"):
        run.intervene("set", key="components.idea.toll", value=0.1)


def test_a_component_acts_only_on_its_species_and_can_refill_an_empty_world(tmp_path):
    body = """
    turns = ecosim.flow()

    def after_move(self, world, animal):
        self.turns += 1
        world.remove(animal)

    def start_of_step(self, world):
        if world.step == 5:
            world.introduce("fox", 1, 1)
    """
    fox = {"species.fox": {"founders": 0, "diet": []}, "components.idea.species": "Grazer"}
    table = lab.simulate(lab.scenario(tmp_path, body, fox), 10).timeseries()
    assert table.population.tolist() == [15, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1]
    assert table.turns.sum() == 15


@pytest.mark.parametrize("torus", [False, True])
def test_neighbours_are_those_within_the_radius(tmp_path, torus, monkeypatch):
    monkeypatch.setenv("ECOSIM_DEBUG_RULES", "1")
    body = """
    radius: float = ecosim.setting(1.0, "How far.")
    near = ecosim.animal_field(int)

    def end_of_step(self, world):
        for animal in world.animals():
            animal.near = sum(other.id for other in world.neighbours(animal, self.radius))
    """
    world = {"width": 6, "height": 5, "torus": torus, "shared_cells": True}
    for radius in (0, 1, 1.5, 3, 100):
        settings = {"world": world, "components.idea.radius": radius, "species.grazer.founders": 60}
        census = lab.simulate(lab.scenario(tmp_path, body, settings), 3).census()
        gaps = [np.abs(census[x][:, None] - census[x]) for x in "xy"]
        dx, dy = (
            np.minimum(gap, n - gap) if torus else gap for gap, n in zip(gaps, (6, 5), strict=True)
        )
        assert (census["near"] == (dx**2 + dy**2 <= radius**2) @ census["id"] - census["id"]).all()
