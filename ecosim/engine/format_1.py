"""Migrates a checkpoint of format 1, which had other names and told columns apart by position."""

from typing import Any

import numpy as np

from ecosim.archive import Archive
from ecosim.engine.legend import Legend
from ecosim.engine.rules.state import Request
from ecosim.engine.stored import label

_RENAMED = {
    "enrolled": "slots_used",
    "made_up_states": "custom_states",
    "stock": "founder_tables",
    "stock_genes": "founder_genes",
    "sheet": "accumulator",
    "graves": "death_records",
    "grave_genes": "death_genes",
    "recalled": "cached_state",
    "recalled_leaf": "cached_leaf",
    "sighted": "seen_view",
    "sighted_key": "view_key",
    "plan": "next_action",
    "plan_view": "next_action_view",
    "plan_explores": "next_explores",
    "future": "bootstrap",
}
_STREAMS = ("order", "choice", "learning", "lesson", "life", "mind")
_GENES = ("epsilon", "step_size", "discount", "restraint", "reward_danger")
_SPECIES_SUMS = (
    *("population", "energy", "age", "generation", "known", "births", "arrivals", "rescues"),
    *("reward", "from_food", "from_prey", "added", "spent", "lost"),
    *(label("deaths", cause) for cause in range(4)),
    *("moves", "explored", "blocked", "reversed"),
    *("saw_food", "approached", "next_to_food", "took_food"),
)
_FOOD_SUMS = ("standing", "grown", "eaten")
_TRAIT_SUMS = (
    *("total", "squares", "survival", "fertility"),
    *("reward", "culture", "transmission", "arrival"),
)


def migrated(archive: Archive, legend: Legend, traits: list[tuple[str, str]]) -> Archive:
    """The same world in today's names. `traits` has each trait's species and name."""
    header = {_RENAMED.get(key, key): value for key, value in archive.header.items()}
    header |= {"phase": 0, "columns": _columns(legend, [label(*trait) for trait in traits])}
    arrays = {_RENAMED.get(name, name): _renamed(x) for name, x in archive.arrays.items()}
    arrays |= {
        "species": archive.array("species", np.int64, 3, None).T,
        "views_met": np.zeros(0, np.int32),
        "values": np.zeros(0),
        "requests": np.zeros(0, Request.dtype),
    }
    return Archive(header, arrays)


def _renamed(array: np.ndarray) -> np.ndarray:
    if not (fields := array.dtype.fields):
        return array
    layout: Any = {
        "names": [_RENAMED.get(name, name) for name in fields],
        "formats": [field[0] for field in fields.values()],
        "offsets": [field[1] for field in fields.values()],
        "itemsize": array.itemsize,
    }
    return array.view(np.dtype(layout))


def _columns(legend: Legend, traits: list[str]) -> dict[str, list[str]]:
    genes = [*_GENES, *(label("reward", code) for code in range(16))]
    parts = {"species": (legend.species, _SPECIES_SUMS), "foods": (legend.foods, _FOOD_SUMS)}
    sums = ["step"] + [
        label(part, owner, field)
        for part, (owners, fields) in {**parts, "traits": (traits, _TRAIT_SUMS)}.items()
        for owner in owners
        for field in fields
    ]
    return {
        "streams": [*_STREAMS, *(f"{food} growth" for food in legend.foods)],
        **dict.fromkeys(("genes", "founder_genes", "death_genes"), genes),
        **dict.fromkeys(("accumulator", "rows"), sums),
        "species": ["first_founder_table", "end_founder_table", "founded"],
        "traits": traits,
        "values": [],
    }
