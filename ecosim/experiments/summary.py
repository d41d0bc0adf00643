"""A run's time series, reduced as it goes by to one row of statistics."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ecosim.engine.allocation import trait_names
from ecosim.engine.columns import Columns
from ecosim.engine.rules.constants import CAUSES
from ecosim.engine.rules.state import PRICE_TERMS
from ecosim.scenario import Scenario
from ecosim.series.boom import overshoot
from ecosim.series.capacity import carrying_capacity

_FLOWS = {
    *("births", "deaths", "arrivals", "rescues", "moves", "food_grown", "food_eaten"),
    *(f"energy_{kind}" for kind in ("in", "from_food", "from_prey", "added", "spent", "lost")),
    *(f"deaths_{cause}" for cause in CAUSES),
    *PRICE_TERMS,
}


def population_columns(scenario: Scenario) -> list[str]:
    """The columns that `judge_populations` reads."""
    own = (f"{name}.{column}" for name in scenario.species for column in ("population", "rescues"))
    return ["step", "population", "rescues", "food", *own]


def judge_populations(columns: Mapping[str, np.ndarray], scenario: Scenario) -> dict[str, Any]:
    """The capacity, overshoot and extinction of all animals together, and of each species."""
    row = total = _judge(columns, "")
    for name in scenario.species:
        own = _judge(columns, f"{name}.") if len(scenario.species) > 1 else total
        row = row | {f"{name}.{key}": value for key, value in own.items()}
    return row


def _judge(columns: Mapping[str, np.ndarray], prefix: str) -> dict[str, Any]:
    steps, counts, rescues = (
        columns[k] for k in ("step", f"{prefix}population", f"{prefix}rescues")
    )
    series = pd.Series(counts, steps, copy=False)
    capacity = carrying_capacity(series, pd.Series(rescues, steps) if rescues.any() else None)
    boom = overshoot(series, capacity.estimate)
    settled = steps >= capacity.burn_in if capacity.verdict.has_estimate else None
    gone = math.nan if counts[-1] else float(steps[np.flatnonzero(counts).max(initial=-1) + 1])
    return {
        "final_population": int(counts[-1]),
        "extinction_step": gone,
        "verdict": str(capacity.verdict),
        "capacity": capacity.estimate,
        "capacity_low": capacity.low,
        "capacity_high": capacity.high,
        "burn_in": math.nan if capacity.burn_in is None else float(capacity.burn_in),
        "level": capacity.mean,
        "drift": capacity.drift,
        "period": capacity.period,
        "standing_food": math.nan if settled is None else float(columns["food"][settled].mean()),
        "peak": boom.peak,
        "overshoot": boom.overshoot,
        "crash_depth": boom.crash_depth,
    }


class Summary:
    """Totals of the flows, and means of everything else over the second half of the run.

    A trait also has TRAIT.start and TRAIT.end, and its Price terms add up to their difference.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.traits = [f"{species}.{trait}" for species, trait in trait_names(scenario)]
        self._sums: dict[str, Any] = {}
        self._late_rows: Counter[str] = Counter()
        self._ends: dict[str, float] = {}
        self._last_step = 0

    def add(self, columns: Columns) -> None:
        """Take in the next rows."""
        steps = columns["step"]
        late = int(np.searchsorted(steps, self._scenario.steps / 2))
        for name, values in columns.items():
            if not _is_flow(name):
                values = values[late:]
                values = values[~np.isnan(values)] if values.dtype.kind == "f" else values
                self._late_rows[name] += len(values)
            elif name.rpartition(".")[2] in PRICE_TERMS and not steps[0]:
                values = values[1:]  # the founders' arrival is the start, and not a change
            self._sums[name] = self._sums.get(name, 0) + values.sum().item()
        for trait in self.traits:
            self._ends.setdefault(f"{trait}.start", float(columns[trait][0]))
            self._ends[f"{trait}.end"] = float(columns[trait][-1])
        self._last_step = int(steps[-1])

    def row(self) -> dict[str, Any]:
        sums = self._sums.items()
        row = {k: x if _is_flow(k) else self._late_mean(k) for k, x in sums if k != "step"}
        return row | self._ends

    def _late_mean(self, name: str) -> float:
        """After extinction the population is 0, and nothing else is known."""
        rows, steps, every = (
            self._late_rows[name],
            self._scenario.steps,
            self._scenario.record.every,
        )
        if self._last_step < steps:
            if name.rpartition(".")[2] != "population":
                return math.nan
            rows = len(range(-(-steps // (2 * every)) * every, steps, every)) + 1
        return self._sums[name] / rows if rows else math.nan


def _is_flow(name: str) -> bool:
    return name.rpartition(".")[2] in _FLOWS
