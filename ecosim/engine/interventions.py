"""Carries out an event."""

from typing import TYPE_CHECKING

import numpy as np

from ecosim.engine import founding, terrain
from ecosim.engine.configure import configure
from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import NO_VIEW
from ecosim.scenario import Event, Scenario

if TYPE_CHECKING:
    from ecosim.engine.simulation import Simulation

_REMEMBERED = 32
_outcomes: dict[str, Scenario] = {}


def carry_out(sim: "Simulation", event: Event) -> None:
    """Its randomness depends only on the seed and on how many events came before."""
    s, purpose = sim.state, f"event {sim.events_done}"
    if event.action == "cull":
        _cull(sim, event, terrain.generator(sim.seed, purpose))
    elif event.action == "introduce":
        rng = terrain.generator(sim.seed, purpose)
        founding.introduce(sim, str(event.species), event.count or 0, rng)
    elif event.action == "paint":
        x, y = np.array(event.cells, np.int32).reshape(-1, 2).T
        cells = np.array(terrain.cell_index(s, x, y), np.int32)
        calls.paint(s, cells, sim.legend.code(str(event.paint)))
    else:
        sim.settings = _after(sim.settings, event)
        configure(s, sim.settings, sim.legend)
        calls.book_settings(s)
        s.animals["plan_view"] = NO_VIEW  # those actions were drawn under the old settings
    sim.events_done += 1


def _after(settings: Scenario, event: Event) -> Scenario:
    """`settings.after(event)`, remembered, as repeating events return to the same settings."""
    key = settings.model_dump_json() + event.model_dump_json()
    outcome = _outcomes.get(key) or settings.after(event)
    if len(_outcomes) >= _REMEMBERED:
        _outcomes.clear()
    return _outcomes.setdefault(key, outcome)


def _cull(sim: "Simulation", event: Event, rng: np.random.Generator) -> None:
    species = None if event.species is None else sim.legend.species_index(event.species)
    slots = living_slots(sim.state, species)
    victims = rng.choice(slots, round((event.fraction or 0) * len(slots)), replace=False)
    sim.recorder.make_room(graves=len(victims))
    for slot in victims.tolist():
        calls.remove(sim.state, slot)
