"""What a population would do on the probe views."""

import numpy as np
import pandas as pd

from ecosim.analysis.evolution.sources import Source, simulation_of
from ecosim.engine.recorder import living_slots
from ecosim.engine.rules import calls
from ecosim.engine.rules.constants import ACTION_COUNT, ACTIONS
from ecosim.engine.simulation import Simulation
from ecosim.features.traits.probes import probe_sets

MOST_ASKED = 200
_COLUMNS = ["trait", "view", "sees", "dx", "dy", "hunger", "good", "bad", "p_good", "p_bad"]


def probe_policy(source: Source, species: str | None = None) -> pd.DataFrame:
    """A row for each probe view, with the living animals' mean chance of each action.

    The view shows `sees` at the offset `dx`, `dy`. The columns up, right, down, left (and stay)
    hold π, exploration included. `good` and `bad` name the actions that the trait scores 1 and 0,
    and `p_good` and `p_bad` are their chances. Of a large population an even sample by age is
    asked. The table is empty if none is alive. Asking does not change the run.
    """
    sim = simulation_of(source)
    index = sim.legend.species_index(species)
    words, slots = sim.encoders[index], living_slots(sim.state, index)
    actions = ACTIONS[: words.action_count]
    asked = slots[np.linspace(0, len(slots) - 1, min(len(slots), MOST_ASKED), dtype=int)].tolist()
    sets = probe_sets(sim.settings, sim.legend.species[index]) if asked else {}
    rows = []
    for trait, probes in sets.items():
        for probe in probes:
            sim.ensure_capacity()
            view = words.view(probe.contents, probe.hunger)
            chances = _mean_policy(sim, asked, words.number(view))
            offset, seen = next(iter(probe.contents.items()))
            scored = [[k for k in range(len(actions)) if k in x] for x in (probe.good, probe.bad)]
            row = [trait, view.label(), seen, *offset, probe.hunger]
            row += [tuple(actions[k] for k in group) for group in scored]
            row += [chances[group].sum() for group in scored]
            rows.append([*row, *chances[: len(actions)]])
    return pd.DataFrame(rows, columns=[*_COLUMNS, *actions])


def _mean_policy(sim: Simulation, slots: list[int], view: int) -> np.ndarray:
    answers = np.empty((len(slots), 3, ACTION_COUNT))  # Q, N and π
    for slot, answer in zip(slots, answers, strict=True):
        calls.look_up.direct(sim.state, slot, view, answer)
    return answers[:, -1].mean(axis=0)
