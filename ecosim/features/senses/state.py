"""What the engine keeps of senses, and of all that has been seen."""

from typing import Annotated, Any

import numpy as np

from ecosim.engine.legend import Legend
from ecosim.engine.native import LINE, Array, Int8, Int16, Int32, Record
from ecosim.engine.rules.constants import ACTION_COUNT, CODE_BITS, KEY_WORDS, SIGHT, WORD_CELLS
from ecosim.engine.rules.parts import SpeciesFields
from ecosim.scenario import Scenario, components


class ViewRecord(Record, pad_to=LINE):
    """Something that a species has seen, and all that follows from the sight alone.

    Masks have a bit for each action.
    """

    key: Annotated[np.ndarray, (np.int64, KEY_WORDS)]
    state: Int32  # the view that stands for it in tables: itself, unless symmetry folds it
    column: Annotated[np.ndarray, (np.uint8, ACTION_COUNT)]  # of each action in Values
    toward: Int8  # moves toward the nearest visible food
    adjacent: Int8  # moves onto food
    unblocked: Int8
    danger: Int8  # steps to the nearest visible predator, or 0
    probes: Int8  # if it is a probe view, how many of them share its state; else 0
    trait: Int16  # of a probe view: its trait, and the moves that score 1 and 0
    good: Int8
    bad: Int8
    used: bool
    met: Int32  # of a state: how often it is in State.met


class SensesFields(SpeciesFields):
    long_keys: bool  # whether its views need more than one word
    symmetry: bool
    sight: int  # cells in view
    sight_masks: Annotated[np.ndarray, (np.int64, KEY_WORDS)]
    hunger_levels: int

    @staticmethod
    def values(scenario: Scenario, name: str, legend: Legend) -> dict[str, Any]:
        senses = scenario.species[name].senses
        cells = sight(senses.radius)
        per_word = np.clip(cells - WORD_CELLS * np.arange(KEY_WORDS), 0, WORD_CELLS)
        return {
            **senses.model_dump(include={"hunger_levels", "symmetry"}),
            "sight": cells,
            "long_keys": bool(components.senses(scenario, name)) or cells > WORD_CELLS,
            "sight_masks": (1 << per_word * CODE_BITS) - 1,
        }


class SensesState:
    views: Array[ViewRecord]
    view_index: Array[Int32]  # a hash table from keys to views, a power of two long
    spare_views: Array[Int32]
    spare_view_count: int


def sight(radius: int) -> int:
    """How many cells are in view."""
    return int(((SIGHT**2).sum(axis=1) <= radius**2).sum())
