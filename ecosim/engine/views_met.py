"""The views on which the trait `approach` is scored: a sample of those that animals really meet.

The Price equation needs a trait whose yardstick stays put. So the sample is taken beforehand, in a
pilot run of the same world with a fixed seed, and every seed of a scenario shares it.
"""

import json
from collections.abc import Hashable
from functools import lru_cache
from typing import TYPE_CHECKING, cast

import numpy as np

from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules import constants as c
from ecosim.engine.rules.state import State
from ecosim.features.traits.probes import probe_sets
from ecosim.features.traits.state import CERTAIN
from ecosim.scenario import Scenario

if TYPE_CHECKING:
    from ecosim.engine.simulation import Simulation

SAMPLE = 1000  # views of each species; times CERTAIN, it must fit an animal's 31-bit score
_CENSUSES, _MOST_STEPS, _MOST_TURNS = 64, 200, 8000  # the last two lie between two censuses
_STEPS_AT_ONCE = 4  # so that a herd which doubles in each cannot run far past the limit


def sample(sim: "Simulation") -> None:
    """Give a new world its views met, for each species that records `approach`."""
    s, numbers = sim.state, []
    for index in np.flatnonzero(s.species["approach"] >= 0).tolist():
        keys = _pilot(cast(Hashable, type(sim)), _essentials(sim.settings))[index]
        probes = probe_sets(sim.settings, sim.legend.species[index])["food_seeking"][:SAMPLE]
        sim.ensure_capacity(views=2 * SAMPLE * len(s.species))
        encoder = sim.encoders[index]
        numbers += [calls.intern_key(s, *key) for key in keys] or [
            encoder.number(encoder.view(probe.contents, probe.hunger)) for probe in probes
        ]
    mark(s, s.views["state"][numbers])


def mark(s: State, states: np.ndarray) -> None:
    """Score `approach` on these states from now on. One that is listed twice counts twice."""
    s.met = np.array(states, np.int32)
    s.distinct_met, counts = np.unique(s.met, return_counts=True)
    s.views["met"][s.distinct_met] = counts
    owners = s.views["key"][s.met, 0] >> c.SPECIES_SHIFT & c.CODE_MASK
    for index, kind in enumerate(s.species):
        if kind["approach"] >= 0:
            s.traits["full_score"][kind["approach"]] = CERTAIN * np.sum(owners == index)


def _essentials(scenario: Scenario) -> str:
    """The pilot's scenario: blank founders and no events, so that a replay has the same one."""
    plain = {"name": "pilot", "description": "", "steps": 0, "events": []}
    plain |= {"record.traits": [], "record.pedigree": False, "record.every": 10**9}
    plain |= {f"species.{name}.minds": "none" for name in scenario.species}
    return json.dumps(scenario.changed(plain).to_dict())


@lru_cache(maxsize=64)
def _pilot(simulation: "type[Simulation]", scenario: str) -> list[list[list[int]]]:
    """For each species, the keys of an even sample of the views with food in sight."""
    sim = simulation(Scenario.from_dict(json.loads(scenario)), 0)
    s = sim.state
    found: list[list[np.ndarray]] = [[] for _ in s.species]
    crowd = 2 * sim.population + _MOST_TURNS  # a world that teems is not followed any further
    for _ in range(_CENSUSES):
        until = sim.step + min(max(_MOST_TURNS // max(sim.population, 1), 1), _MOST_STEPS)
        while sim.step < until and 0 < sim.population <= crowd:
            sim.run(min(until - sim.step, _STEPS_AT_ONCE))
        for index, keys in enumerate(found):
            views = s.views[s.animals["last_view"][living_slots(s, index)]]
            keys.append(_thinned(views["key"][views["toward"] != 0]))
        if not 0 < sim.population <= crowd:
            break
    return [_thinned(np.concatenate(keys)).tolist() for keys in found]


def _thinned(keys: np.ndarray) -> np.ndarray:
    return keys[np.linspace(0, len(keys) - 1, min(len(keys), SAMPLE), dtype=int)]
