"""The carrying capacity of one population, or the reason why it has none."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ecosim.errors import InputError
from ecosim.series.fading import Settled, without_fading_transient
from ecosim.series.longrun import Stretch
from ecosim.series.observations import Observations, SeriesLike, observe, observe_counts
from ecosim.series.settling import (
    AT_REST,
    burn_in_length,
    cycle_period,
    extinction_position,
    is_drifting,
)
from ecosim.series.verdict import Verdict, roughly, with_interval

FEWEST_OBSERVATIONS = 20
FEWEST_INDEPENDENT = 8


@dataclass(frozen=True)
class Capacity:
    """A verdict on a series. `estimate`, `low` and `high` are NaN unless it supports them."""

    verdict: Verdict
    sentence: str = ""
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    burn_in: Any = None  # the index label of the first observation kept
    mean: float = math.nan  # of the observations kept, whatever the verdict
    drift: float = math.nan  # the rise of a line across the second half
    effective_size: float = math.nan
    period: float = math.nan  # of the cycle, in the unit of the index

    @property
    def stationary(self) -> bool:
        """Whether the population has settled around one level."""
        return self.verdict is Verdict.STATIONARY

    def __str__(self) -> str:
        return self.sentence


def carrying_capacity(series: SeriesLike, rescues: SeriesLike | None = None) -> Capacity:
    """The level at which a population settles, with a 95% interval that allows for memory.

    `series` is indexed by time and may have gaps. `rescues` counts, on the same index, the times
    that the population was saved from extinction.
    """
    seen = observe(series)
    end = extinction_position(seen.values)
    if end is not None:
        return Capacity(Verdict.EXTINCT, f"No carrying capacity: extinct at {_when(seen, end)}.")
    unaided_from = _after_last_rescue(seen, series, rescues)
    if unaided_from > len(seen) // 2:
        return Capacity(
            Verdict.RESCUED,
            "No carrying capacity: the population is propped up by rescues, "
            f"as late as {_when(seen, unaided_from - 1)}.",
            mean=float(seen.values[len(seen) // 2 :].mean()),
        )
    if len(seen) < FEWEST_OBSERVATIONS:
        return Capacity(
            Verdict.TOO_SHORT,
            f"Too short to tell: {FEWEST_OBSERVATIONS} observations are needed, "
            f"and the series has {len(seen)}.",
            mean=float(seen.values[len(seen) // 2 :].mean()) if len(seen) else math.nan,
        )
    start = max(unaided_from, burn_in_length(seen.values))
    settled, drifting = Settled(seen.values[start:]), is_drifting(seen.values)
    if drifting and (faded := without_fading_transient(seen.values)):
        start, settled, drifting = len(seen) - len(faded.values), faded, False
    capacity = _measure(seen, settled, drifting)
    return replace(capacity, sentence=_describe(capacity, seen, start))


def _measure(seen: Observations, settled: Settled, drifting: bool) -> Capacity:
    values = settled.values
    second_half, start = seen.values[len(seen) // 2 :], len(seen) - len(values)
    kept = Stretch(values)
    mean = kept.mean()
    estimate, margin, period = mean.value, math.hypot(mean.margin, settled.doubt), None
    if drifting:
        verdict = Verdict.DRIFTING
    elif period := cycle_period(values, seen.times[start:]):
        verdict = Verdict.CYCLING
    elif kept.effective_size() < FEWEST_INDEPENDENT:
        verdict = Verdict.TOO_SHORT
    else:
        verdict = Verdict.STATIONARY
    # Without noise, the last trace of a transient would count as drift for ever.
    spread, last = float(np.ptp(second_half)), float(second_half[-1])
    at_rest = spread <= AT_REST * min(abs(last), np.ptp(seen.values))
    if spread == 0 or (at_rest and not verdict.has_estimate):
        verdict, estimate, margin, period = Verdict.STATIONARY, last, spread, None
    if not verdict.has_estimate:
        estimate = math.nan
    return Capacity(
        verdict,
        estimate=estimate,
        low=estimate - margin,
        high=estimate + margin,
        burn_in=seen.label(start),
        mean=mean.value,
        drift=Stretch(second_half).change().value if spread else 0.0,
        effective_size=kept.effective_size(),
        period=period or math.nan,
    )


def _after_last_rescue(seen: Observations, series: SeriesLike, rescues: SeriesLike | None) -> int:
    """The position of the first observation that follows every rescue."""
    if rescues is None:
        return 0
    if not isinstance(rescues, pd.Series):
        if np.shape(rescues) != np.shape(series):
            raise InputError(
                f"rescues has the shape {np.shape(rescues)}; it needs one count for each "
                f"of the {np.size(series)} values, or an index of its own."
            )
        rescues = pd.Series(rescues, index=pd.Series(series).index)
    counts = observe_counts(rescues)
    rescued = np.flatnonzero(counts.values)
    if not len(rescued):
        return 0
    try:
        return int((seen.index <= counts.label(rescued[-1])).sum())
    except TypeError:
        raise InputError(
            f"rescues is indexed by {counts.index.dtype} and the series by {seen.index.dtype}; "
            "give both the same index."
        ) from None


def _describe(capacity: Capacity, seen: Observations, start: int) -> str:
    if capacity.verdict is Verdict.DRIFTING:
        return (
            "No carrying capacity yet: the population is still "
            f"{'rising' if capacity.drift > 0 else 'falling'}, by about "
            f"{roughly(abs(capacity.drift))} over the second half of the series."
        )
    if capacity.verdict is Verdict.TOO_SHORT:
        return (
            "Too short to tell: the population stays high or low for so long that the series "
            f"is worth fewer than {FEWEST_INDEPENDENT} independent observations."
        )
    level = with_interval(capacity.estimate, capacity.low, capacity.high)
    if capacity.verdict is Verdict.CYCLING:
        unit = "" if pd.api.types.is_numeric_dtype(seen.index) else " days"
        return (
            "No steady level: the population cycles with a period of about "
            f"{roughly(capacity.period)}{unit}. Its mean over the cycles is {level}."
        )
    since = _when(seen, start)
    return f"The carrying capacity is {level}, measured from {since} on, given survival."


def _when(seen: Observations, position: int) -> str:
    if pd.api.types.is_numeric_dtype(seen.index):
        return f"{'step' if seen.index.name == 'step' else 'time'} {seen.label(position):.10g}"
    return str(seen.label(position)).removesuffix(" 00:00:00")
