"""A run's time series, reduced as it goes by to one row of statistics."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ecosim.engine import CAUSES, Columns
from ecosim.features.traits.state import PRICE_TERMS
from ecosim.features.traits.tracking import trait_names
from ecosim.regimes import Level, level_columns, regime_levels
from ecosim.regimes.levels import rows_in
from ecosim.runs import plugins
from ecosim.scenario import Scenario
from ecosim.series.boom import overshoot
from ecosim.series.verdict import Verdict

_FLOWS = {
    *("births", "deaths", "arrivals", "rescues", "moves", "food_grown", "food_eaten"),
    *(f"energy_{kind}" for kind in ("in", "from_food", "from_prey", "added", "spent", "lost")),
    *(f"deaths_{cause}" for cause in CAUSES),
}


def population_columns(scenario: Scenario) -> list[str]:
    """The columns that `judge_populations` reads."""
    return ["step", "food", *(x for name in (None, *scenario.species) for x in level_columns(name))]


def judge_populations(
    columns: Mapping[str, np.ndarray], scenario: Scenario, extinct: bool = False
) -> dict[str, Any]:
    """The level, overshoot and extinction of all animals together, and of each species.

    They describe the last regime. Earlier ones have prefixes such as `regime_1.`.
    """

    def judge(species: str | None) -> dict[str, Any]:
        *earlier, last = regime_levels(columns, scenario, species, extinct=extinct)
        final = 0 if extinct else int(columns[level_columns(species)[0]][-1])
        row: dict[str, Any] = {"final_population": final, "regime_start": last.regime.start}
        row |= {"capacity_low": math.nan, "capacity_high": math.nan} | level_row(last, columns)
        for number, level in enumerate(earlier, 1):
            row |= {f"regime_{number}.{k}": x for k, x in level_row(level, columns).items()}
        return row

    row = total = judge(None)
    for name in scenario.species:
        own = judge(name) if len(scenario.species) > 1 else total
        row = row | {f"{name}.{key}": value for key, value in own.items()}
    return row


def level_row(level: Level, columns: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The statistics of one population in one regime."""
    capacity, counts, food = level.capacity, level.counts, math.nan
    if level.window and capacity.verdict.has_estimate:
        food = float(columns["food"][rows_in(columns["step"], level.window)].mean())
    before_later_shocks = counts.loc[: level.regime.calm[1]] if level.window else counts
    boom = overshoot(before_later_shocks, capacity.estimate) if len(counts) else None
    shared = counts.iloc[rows_in(counts.index, level.regime.window)]
    return {
        "extinction_step": float(level.extinction_step),
        "verdict": str(capacity.verdict),
        "capacity": capacity.estimate,
        "burn_in": math.nan if capacity.burn_in is None else float(capacity.burn_in),
        "level": capacity.mean,
        "window_mean": math.nan if capacity.verdict is Verdict.EXTINCT else float(shared.mean()),
        "drift": capacity.drift,
        "period": capacity.period,
        "standing_food": food,
        **{name: getattr(boom, name, math.nan) for name in ("peak", "overshoot", "crash_depth")},
    }


class Summary:
    """Totals of the flows, and means of everything else over the second half of the run.

    A trait also has TRAIT.start and TRAIT.end, and its Price terms add up to their difference.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.traits = [f"{species}.{trait}" for species, trait in trait_names(scenario)]
        self._declared = plugins.columns(scenario)
        self._sums: dict[str, Any] = {}
        self._late_rows: Counter[str] = Counter()
        self._ends: dict[str, float] = {}
        self._last_step = 0

    def add(self, columns: Columns) -> None:
        """Take in the next rows."""
        steps = columns["step"]
        late = int(np.searchsorted(steps, self._scenario.steps / 2))
        for name, values in columns.items():
            if not self._is_flow(name):
                values = values[late:]
                values = values[~np.isnan(values)] if values.dtype.kind == "f" else values
                self._late_rows[name] += len(values)
            elif _is_price_term(name) and not steps[0]:
                values = values[1:]  # the founders' arrival is the start, and not a change
            self._sums[name] = self._sums.get(name, 0) + values.sum().item()
        for trait in self.traits:
            self._ends.setdefault(f"{trait}.start", float(columns[trait][0]))
            self._ends[f"{trait}.end"] = float(columns[trait][-1])
        self._last_step = int(steps[-1])

    def row(self) -> dict[str, Any]:
        sums = self._sums.items()
        row = {k: x if self._is_flow(k) else self._late_mean(k) for k, x in sums if k != "step"}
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

    def _is_flow(self, name: str) -> bool:
        if _is_price_term(name):
            return True
        word = name.rpartition(".")[2]
        return self._declared[word].kind == "flow" if word in self._declared else word in _FLOWS


def _is_price_term(name: str) -> bool:
    """Such as grazer.epsilon.selection."""
    return name.count(".") == 2 and name.rpartition(".")[2] in PRICE_TERMS
