"""What Mesa users do out of habit works, and leaves Mesa and the engine in agreement."""

import gc
import inspect
import subprocess
import sys
import weakref

import mesa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invariants import (
    assert_ledger_balances,
    assert_mesa_agrees_with_engine,
    assert_price_terms_sum_to_change,
    table,
)

import ecosim

SMALL = {"world": {"width": 9, "height": 7}, "food.grass.rate": 2, "species.grazer.founders": 8}


@pytest.fixture
def model():
    model = ecosim.Ecosystem("meadow", rng=1)
    model.run(100)
    return model


def test_these_are_mesa_objects(model):
    assert isinstance(model, mesa.Model)
    assert isinstance(model.grid, mesa.space.MultiGrid)
    assert isinstance(model.datacollector, mesa.DataCollector)
    assert all(isinstance(animal, mesa.Agent) for animal in model.agents)
    assert model.agent_types == [ecosim.Animal]
    assert (model.steps, model.grid.width, model.grid.height) == (100, 60, 40)


def test_agent_sets(model):
    last = table(model).iloc[-1]
    assert len(model.agents) == last.population
    assert model.agents.agg("energy", np.mean) == pytest.approx(last.mean_energy)
    assert model.agents.agg("age", np.mean) == pytest.approx(last.mean_age)
    rich = model.agents.select(lambda animal: animal.energy > 50)
    assert 0 < len(rich) == sum(energy > 50 for energy in model.agents.get("energy"))
    model.agents.select(at_most=2, inplace=True)
    assert_mesa_agrees_with_engine(model)


def test_neighbours(model):
    for animal in model.agents:
        (x, y), others = animal.pos, [a for a in model.agents if a is not animal]
        near = {a for a in others if max(abs(a.pos[0] - x), abs(a.pos[1] - y)) <= 3}
        assert set(model.grid.get_neighbors((x, y), moore=True, radius=3)) == near
        assert model.grid[x, y] == model.grid[x][y] == model.grid.get_cell_list_contents([(x, y)])


def test_a_held_set_stays_current_and_the_dead_stay_dead(model):
    agents, before = model.agents, {animal: animal.unique_id for animal in model.agents}
    model.run(3000)
    assert len(agents) == table(model).population.iloc[-1]
    dead = [animal for animal in before if animal not in agents]
    assert dead and all(animal.unique_id == id_ for animal, id_ in before.items())
    for animal in dead:
        assert (animal.alive, animal.pos, animal.energy, animal.age) == (False, None, 0, None)
        animal.step()
        animal.remove()
        for misuse in (animal.observe, animal.learner.to_frame, lambda a=animal: a.act(0)):
            with pytest.raises(ecosim.EcosimError, match="is dead"):
                misuse()
    assert_mesa_agrees_with_engine(model)


def test_a_move_that_breaks_the_rules_changes_nothing(model):
    first, second = model.agents[:2]
    home = first.pos
    for target, cause in [
        (second.pos, "another animal"),
        ((60, 0), "outside"),
        ((0.5, 1), "whole"),
    ]:
        with pytest.raises(ecosim.InputError, match=cause):
            model.grid.move_agent(first, target)
    with pytest.raises(ecosim.InputError, match="energy"):
        first.energy = float("nan")
    with pytest.raises(ecosim.InputError, match="another animal"):
        ecosim.Animal(model, pos=home)
    assert first.pos == home
    assert_mesa_agrees_with_engine(model)


def _add(model, _):
    if model.grid.exists_empty_cells():
        model.grid.place_agent(ecosim.Animal(model, "grazer", energy=80), min(model.grid.empties))


HABITS = {
    "step": lambda model, _: model.step(),
    "run": lambda model, _: model.run(40),
    "shuffle_do": lambda model, _: model.agents.shuffle_do("step"),
    "remove": lambda _, animal: animal.remove(),
    "deregister": lambda model, animal: model.deregister_agent(animal),
    "lift": lambda model, animal: model.grid.remove_agent(animal),
    "move": lambda model, animal: model.grid.move_to_empty(animal),
    "feed": lambda _, animal: setattr(animal, "energy", 150),
    "starve": lambda model, _: model.agents.select(at_most=2).set("energy", 0),
    "swap": lambda m, a: a.pos and m.agents[0].pos and m.grid.swap_pos(a, m.agents[0]),
    "add": _add,
    "create": lambda model, _: ecosim.Animal.create_agents(model, 2, energy=[5, 6]),
}


@settings(max_examples=40)
@given(st.lists(st.sampled_from(sorted(HABITS)), min_size=5, max_size=25), st.booleans())
def test_any_mix_of_habits_keeps_the_books(habits, shared):
    model = ecosim.Ecosystem("meadow", 1, **SMALL, **{"world.shared_cells": shared})
    for habit in habits:
        if not model.agents:
            _add(model, None)
        HABITS[habit](model, model.random.choice(list(model.agents)))
        assert_mesa_agrees_with_engine(model)
    model.step()
    assert_ledger_balances(table(model))
    assert_price_terms_sum_to_change(table(model))


def test_other_agents_may_share_the_grid(model):
    marker = mesa.Agent(model)
    model.grid.place_agent(marker, (3, 3))
    model.run(200)
    assert marker in model.grid[3, 3]
    assert len(set(model.agents.get("unique_id"))) == len(model.agents)
    assert_mesa_agrees_with_engine(model)
    marker.remove()
    assert marker not in model.grid[3, 3]


@pytest.mark.parametrize(
    "drive", [lambda m: (m.run(7), m.run(18)), lambda m: [m.step() for _ in range(25)]]
)
def test_reporters_are_called_for_each_row(drive):
    seen = []
    model = ecosim.Ecosystem(
        "meadow",
        rng=1,
        model_reporters={"count": lambda m: len(m.agents), "mutable": lambda _: seen},
        agent_reporters={"energy": "energy"},
        **{"record.every": 10},
    )
    drive(model)
    frame = table(model)
    seen.append("later")
    assert frame.step.tolist() == [0, 10, 20, 25]
    assert frame["count"].tolist() == frame.population.tolist()
    assert table(model).mutable.tolist() == [[]] * 4
    energy = model.datacollector.get_agent_vars_dataframe().energy.groupby("Step").sum()
    assert energy.tolist() == pytest.approx(frame.energy_stored.tolist())


def test_a_model_subclass_with_its_own_step_and_collector():
    class Taxed(ecosim.Ecosystem):
        def __init__(self):
            super().__init__("meadow", rng=1)
            self.datacollector = mesa.DataCollector({"animals": lambda m: len(m.agents)})

        def step(self):
            super().step()
            self.datacollector.collect(self)
            self.running = self.steps < 12

    model = Taxed()
    model.run(30)
    assert table(model).animals.tolist() == model.simulation.timeseries().population[1:].tolist()
    assert model.steps == 12


def test_batch_run_varies_settings():
    parameters = {"scenario": ecosim.Scenario.load("meadow"), "food.grass.rate": [0, 20]}
    seeds = {"rng": [3]} if "rng" in inspect.signature(mesa.batch_run).parameters else {}
    parameters |= {} if seeds else {"rng": 3}
    rows = mesa.batch_run(
        ecosim.Ecosystem, parameters, max_steps=30, display_progress=False, **seeds
    )
    assert len(rows) == 2
    for row in rows:
        model = ecosim.Ecosystem("meadow", 3, **{"food.grass.rate": row["food.grass.rate"]})
        model.run(30)
        assert (row["step"], row["food"]) == (30, table(model).food.iloc[-1])


@pytest.mark.skipif(not hasattr(mesa.Model, "schedule_event"), reason="Mesa 3.5 and later")
def test_scheduled_calls_fire_on_time(model):
    calls = []

    def note():
        calls.append(model.steps)

    model.schedule_event(note, at=130)
    model.schedule_event(note, at=140.5)
    model.run_for(100)
    assert (calls, model.time, model.steps) == ([130, 140], 200, 200)


def test_extinction_ends_a_run_and_a_newcomer_revives_it():
    model = ecosim.Ecosystem("meadow", 1, **{"food.grass": {"rate": 0, "initial_cover": 0}})
    model.run(1000)
    last = table(model).iloc[-1]
    assert (model.steps, model.running, last.step, last.population) == (50, False, 50, 0)
    assert np.isnan(last.mean_energy)
    ecosim.Animal(model, pos=(1, 1), energy=5)
    model.run(1000)
    assert model.steps == 55


def test_a_finished_model_is_freed():
    model = ecosim.Ecosystem("meadow", 1, agent_reporters={"energy": "energy"})
    model.run(20)
    references = weakref.ref(model), weakref.ref(model.simulation)
    del model
    gc.collect()
    assert [reference() for reference in references] == [None, None]


PILE = """
import gc, weakref, ecosim
gc.disable()
alive = weakref.WeakSet()
for seed in range(40):
    alive.add(ecosim.Ecosystem("meadow", seed).agents[0].model.simulation)
    assert len(alive) <= 10
"""


def test_finished_models_do_not_pile_up():
    """In a process of its own, since the room that they get grows with the models in use."""
    subprocess.run([sys.executable, "-c", PILE], check=True)
    gc.disable()
    try:
        unwatched = ecosim.Ecosystem("meadow", 1)
        unwatched.run(10)
        collector, reference = unwatched.datacollector, weakref.ref(unwatched)
        del unwatched
        assert reference() is None and len(collector.get_model_vars_dataframe()) == 11
    finally:
        gc.enable()
