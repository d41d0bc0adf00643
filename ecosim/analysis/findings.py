"""Carrying capacity in a run or a sweep, with all that should be stated beside it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ecosim.analysis.energy import Ceiling, energy_ceiling
from ecosim.analysis.extinction import survival_curve
from ecosim.analysis.replicates import PooledCapacity, pooled_capacity
from ecosim.errors import InputError
from ecosim.experiments import Sweep
from ecosim.experiments.summary import judge_populations, population_columns
from ecosim.runs import Run
from ecosim.scenario import Scenario
from ecosim.series.capacity import Capacity, carrying_capacity
from ecosim.series.verdict import Verdict, roughly

ALL_ANIMALS = "all animals"


@dataclass(frozen=True)
class Finding:
    """One population in one arm. The food and the overshoot are means over runs that settled."""

    arm: str
    species: str
    settings: dict[str, Any]
    capacity: PooledCapacity
    ceiling: Ceiling
    standing_food: float
    overshoot: float
    crash_depth: float
    lasted: np.ndarray
    """For each run, the step at which the population died out or the run ended."""
    extinct: np.ndarray
    detail: str = ""
    """For a single run, its own verdict in words."""

    @property
    def share_of_ceiling(self) -> float:
        most = self.ceiling.population
        return self.capacity.estimate / most if most else math.nan

    @property
    def survival(self) -> pd.DataFrame:
        """The Kaplan-Meier curve."""
        return survival_curve(self.lasted, self.extinct)

    @cached_property
    def median_extinction_step(self) -> float:
        """When the Kaplan-Meier curve reaches a half. NaN if it never does."""
        if not self.extinct.any():
            return math.nan
        if len(self.lasted) == 1:
            return float(self.lasted[0])
        return float(self.survival.query("survival <= 0.5 + 1e-12").index.min())

    def sentences(self) -> list[str]:
        pool = self.capacity
        said = [f"{self.detail} {pool.extinction}" if self.detail else pool.sentence]
        if not math.isnan(median := self.median_extinction_step) and len(self.lasted) > 1:
            said.append(f"Half of the runs had died out by step {median:,.0f} (Kaplan-Meier).")
        said.append(self.ceiling.sentence)
        if not math.isnan(self.share_of_ceiling):
            said[-1] += f" The population reaches {self.share_of_ceiling:.1%} of that."
        if pool.verdict.has_estimate:
            said.append(
                f"Standing food at equilibrium is {roughly(self.standing_food)} items. "
                f"The highest count is {self.overshoot:.0%} above the level, "
                f"and the fall after it takes {self.crash_depth:.0%} of the animals."
            )
        return said

    def row(self) -> dict[str, Any]:
        pool, risk = self.capacity, self.capacity.extinction
        return {
            "arm": self.arm,
            "species": self.species,
            **self.settings,
            "runs": risk.runs,
            "verdict": str(pool.verdict),
            "capacity": pool.estimate,
            "capacity_low": pool.low,
            "capacity_high": pool.high,
            "level": pool.mean,
            "ceiling": self.ceiling.population,
            "share_of_ceiling": self.share_of_ceiling,
            "standing_food": self.standing_food,
            "overshoot": self.overshoot,
            "crash_depth": self.crash_depth,
            "extinct": risk.extinct,
            "extinction_probability": risk.probability,
            "extinction_low": risk.low,
            "extinction_high": risk.high,
            "median_extinction_step": self.median_extinction_step,
        }


def capacity_findings(source: Run | Sweep) -> list[Finding]:
    """A finding for each arm and species, and for all animals together where there are several."""
    if isinstance(source, Run):
        return list(_of_run(source))
    if not isinstance(source, Sweep):
        raise InputError(f"expected a run or a sweep from ecosim.load, not {source!r:.60}")
    if source.results.empty:
        raise InputError(str(source.shortfall))
    return list(_of_sweep(source))


def capacity_table(source: Run | Sweep | list[Finding]) -> pd.DataFrame:
    """`capacity_findings` as a table."""
    findings = source if isinstance(source, list) else capacity_findings(source)
    return pd.DataFrame([finding.row() for finding in findings])


def run_capacity(table: pd.DataFrame, species: str | None) -> tuple[pd.Series, Capacity]:
    """A population's counts by step in a run's time series, and the verdict on them."""
    prefix = f"{species}." if species else ""
    counts, rescues = (
        table[prefix + name].set_axis(table["step"]) for name in ("population", "rescues")
    )
    return counts, carrying_capacity(counts, rescues)


def _populations(scenario: Scenario) -> list[str | None]:
    return [*scenario.species] if len(scenario.species) == 1 else [None, *scenario.species]


def _of_sweep(sweep: Sweep) -> Iterator[Finding]:
    places = sweep.results.groupby("arm").indices
    columns = {name: values.to_numpy() for name, values in sweep.results.items()}
    for arm in (arm for arm in sweep.design.arms if arm.name in places):
        runs = {name: values[places[arm.name]] for name, values in columns.items()}
        scenario = sweep.design.scenario(arm)
        settings = ({"group": arm.group} if arm.group else {}) | arm.settings
        for species in _populations(scenario):
            yield _finding(arm.name, settings, runs, scenario, species)


def _of_run(run: Run) -> Iterator[Finding]:
    table = run.read(population_columns(run.scenario))
    row = judge_populations({name: table[name].to_numpy() for name in table}, run.scenario)
    runs = {k: np.array([x]) for k, x in (row | {"last_step": table["step"].iloc[-1]}).items()}
    for species in _populations(run.scenario):
        detail = run_capacity(table, species)[1].sentence
        yield _finding(run.scenario.name, {}, runs, run.scenario, species, detail)


def _finding(
    arm: str,
    settings: dict[str, Any],
    runs: dict[str, np.ndarray],
    scenario: Scenario,
    species: str | None,
    detail: str = "",
) -> Finding:
    def column(name: str) -> np.ndarray:
        return runs[f"{species}.{name}" if species else name]

    parts = map(column, ("verdict", "capacity_low", "capacity_high", "level", "drift"))
    pool = pooled_capacity(
        Capacity(Verdict(verdict), low=low, high=high, mean=level, drift=drift)
        for verdict, low, high, level, drift in zip(*parts, strict=True)
    )
    settled = ~np.isnan(column("capacity")) & pool.verdict.has_estimate
    food, boom, crash = (
        float(column(name)[settled].mean()) if settled.any() else math.nan
        for name in ("standing_food", "overshoot", "crash_depth")
    )
    gone = column("extinction_step")
    lasted, extinct = np.fmin(gone, runs["last_step"]), ~np.isnan(gone)
    name, ceiling = species or ALL_ANIMALS, energy_ceiling(scenario, species)
    return Finding(arm, name, settings, pool, ceiling, food, boom, crash, lasted, extinct, detail)
