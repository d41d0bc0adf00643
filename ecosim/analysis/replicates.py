"""The carrying capacity between seeds, stated beside the risk of extinction."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecosim.analysis.extinction import ExtinctionRisk, extinction_probability
from ecosim.errors import InputError
from ecosim.series.capacity import Capacity, carrying_capacity
from ecosim.series.longrun import Estimate
from ecosim.series.observations import SeriesLike
from ecosim.series.settling import AT_REST, DRIFT_P
from ecosim.series.verdict import Verdict, with_interval

_REASONS = {
    Verdict.DRIFTING: "No carrying capacity yet: the surviving populations are still drifting.",
    Verdict.TOO_SHORT: "The surviving runs are too short to tell.",
    Verdict.RESCUED: "No carrying capacity: runs are propped up by rescues.",
    Verdict.EXTINCT: "No carrying capacity.",
}


@dataclass(frozen=True)
class PooledCapacity:
    """A verdict on replicates. The figures are conditional on survival."""

    verdict: Verdict
    estimate: float
    low: float
    high: float
    mean: float  # of the survivors' means, whatever the verdict
    survivors: int
    extinction: ExtinctionRisk

    @property
    def stationary(self) -> bool:
        """Whether the surviving populations have settled."""
        return self.verdict is Verdict.STATIONARY

    @property
    def sentence(self) -> str:
        """The finding in words."""
        if not self.verdict.has_estimate:
            return f"{_REASONS[self.verdict]} {self.extinction}"
        name = "carrying capacity" if self.stationary else "populations cycle, and their mean"
        level = with_interval(self.estimate, self.low, self.high)
        return f"Given survival, the {name} is {level}. {self.extinction}"

    def __str__(self) -> str:
        return self.sentence


def pooled_capacity(runs: Iterable[Capacity | SeriesLike] | pd.DataFrame) -> PooledCapacity:
    """The mean level of the surviving replicates, with a t interval between them.

    `runs` holds a series or its `Capacity` for each replicate, or is a table with a column for
    each. Of a `Capacity` only `verdict`, `mean` and `drift` are read, and `low` and `high` when
    one run alone survives.
    """
    if isinstance(runs, pd.DataFrame):
        runs = [column for _, column in runs.items()]
    results = [run if isinstance(run, Capacity) else carrying_capacity(run) for run in runs]
    if not results:
        raise InputError("There are no runs; a pooled capacity needs at least one.")
    risk = extinction_probability([run.verdict == Verdict.EXTINCT for run in results])
    survivors = [run for run in results if run.verdict != Verdict.EXTINCT]
    verdict = _joint_verdict(survivors)
    level = between_runs([run.mean for run in survivors])
    if not verdict.has_estimate:
        bounds = (math.nan, math.nan, math.nan)
    elif len(survivors) == 1:
        bounds = (level.value, survivors[0].low, survivors[0].high)
    else:
        bounds = (level.value, *level.bounds)
    return PooledCapacity(verdict, *bounds, level.value, len(survivors), risk)


def _joint_verdict(survivors: list[Capacity]) -> Verdict:
    verdicts = [Verdict(run.verdict) for run in survivors]
    if not verdicts:
        return Verdict.EXTINCT
    if Verdict.RESCUED in verdicts:
        return Verdict.RESCUED
    unsettled = [verdict for verdict in verdicts if not verdict.has_estimate]
    settled = [verdict for verdict in verdicts if verdict.has_estimate]
    majority = unsettled if len(unsettled) >= len(settled) else settled
    verdict = max(majority, key=majority.count)
    # Runs of equal length end at the same phase of a cycle, which would look like shared drift.
    if verdict is not Verdict.CYCLING and _drift_together(survivors):
        return Verdict.DRIFTING
    return verdict


def _drift_together(survivors: list[Capacity]) -> bool:
    """A drift too slight to see in any one run shows when all of them share it."""
    drift, level = (
        between_runs([run.drift for run in survivors]),
        between_runs([r.mean for r in survivors]),
    )
    return drift.p_value < DRIFT_P and abs(drift.value) > AT_REST * abs(level.value)


def between_runs(values: list[float]) -> Estimate:
    """The mean of the values that are known, with its standard error."""
    known = np.array([value for value in values if not math.isnan(value)])
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else math.nan, math.nan, 0)
    error = known.std(ddof=1) / math.sqrt(len(known))
    return Estimate(float(known.mean()), float(error), len(known) - 1)
