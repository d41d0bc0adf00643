"""Carries out events."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ecosim.engine import allocation, founding, terrain
from ecosim.engine.configure import configure
from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import NO_VIEW
from ecosim.scenario import Event, Scenario

if TYPE_CHECKING:
    from ecosim.engine.simulation import Simulation

Batch = Sequence[tuple[Event, Scenario]]
"""Events in order, each with the settings in force once it has happened."""
_CHANGE_SETTINGS = ("set", "swap", "freeze", "thaw")


def settings_after(settings: Scenario, event: Event) -> Scenario:
    return settings.after(event) if event.action in _CHANGE_SETTINGS else settings


def carry_out(sim: "Simulation", batch: Batch) -> None:
    """All of them or none: the settings are known to be valid, and memory is claimed first."""
    s, events = sim.state, [event for event, _ in batch]
    most = np.inf if s.shared_cells else s.width * s.height
    arrivals = sum(int(min(event.count or 0, most)) for event in events)
    if any(event.fraction for event in events):
        sim.recorder.ensure_capacity(deaths=sim.population + arrivals)
    if arrivals:
        sim.ensure_capacity(slots=arrivals)
    for event, settings in batch:
        _carry_out(sim, event, settings)
        sim.events_done += 1
        sim.serve_requests()


def _carry_out(sim: "Simulation", event: Event, settings: Scenario) -> None:
    s = sim.state
    if event.action == "cull":
        _cull(sim, event, _generator(sim))
    elif event.action == "introduce":
        founding.introduce(sim, str(event.species), event.count or 0, _generator(sim))
    elif event.action == "paint":
        x, y = np.array(event.cells, np.int32).reshape(-1, 2).T
        cells = np.array(terrain.cell_index(s, x, y), np.int32)
        calls.paint(s, cells, sim.legend.code(str(event.paint)))
    elif event.seed is not None:
        sim.stream_seed, s.streams[:] = event.seed, allocation.streams(settings, event.seed)
        sim.random.seed(event.seed)
        sim.rng.bit_generator.state = np.random.default_rng(event.seed).bit_generator.state
        s.animals["next_action_view"] = NO_VIEW  # those actions were drawn from the old streams
    else:
        sim.settings = settings
        configure(s, settings, sim.legend)
        sim.layout.configure(s, settings)
        calls.book_settings(s)
        s.animals["next_action_view"] = NO_VIEW  # those actions were drawn under the old settings


def _generator(sim: "Simulation") -> np.random.Generator:
    """An event's randomness depends only on the seed and on how many events came before."""
    return terrain.generator(sim.stream_seed, f"event {sim.events_done}")


def _cull(sim: "Simulation", event: Event, rng: np.random.Generator) -> None:
    species = None if event.species is None else sim.legend.species_index(event.species)
    slots = living_slots(sim.state, species)
    victims = rng.choice(slots, round((event.fraction or 0) * len(slots)), replace=False)
    for slot in victims.tolist():
        calls.remove(sim.state, slot)
