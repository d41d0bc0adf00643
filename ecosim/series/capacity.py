"""The carrying capacity of one population, or the reason why it has none."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ecosim.errors import InputError
from ecosim.series.cycles import (
    FEWEST_CYCLES,
    count_cycles,
    cycle_period,
    seasonally_adjusted,
    start_of_cycles,
)
from ecosim.series.longrun import FEWEST_VALUES, LongRunVariance
from ecosim.series.observations import Observations, SeriesLike, observe, observe_counts
from ecosim.series.settling import (
    AT_REST,
    Settled,
    burn_in_length,
    cycle_means_drift,
    extinction_position,
    is_drifting,
    without_fading_transient,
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
    until: Any = None  # the index label of the last observation kept
    cycles: int = 0  # how many whole cycles were kept
    trend: float = math.nan  # of the whole series, in log units per unit of the index
    trend_low: float = math.nan
    trend_high: float = math.nan

    @property
    def window(self) -> tuple[Any, Any]:
        """The index labels of the first and the last observation that were averaged."""
        return self.burn_in, self.until

    @property
    def stationary(self) -> bool:
        """Whether the population has settled around one level."""
        return self.verdict is Verdict.STATIONARY

    def __str__(self) -> str:
        return self.sentence


def carrying_capacity(
    series: SeriesLike, rescues: SeriesLike | None = None, period: float | None = None
) -> Capacity:
    """The level at which a population settles, with a 95% interval that allows for memory.

    `series` is indexed by time and may have gaps. `rescues` counts, on the same index, the times
    that the population was saved from extinction. `period` is that of a cycle which is known to
    drive the population, such as the seasons; without it, one is looked for.
    """
    if period is not None and not (isinstance(period, Real) and 0 < period < math.inf):
        raise InputError(f"period is {period!r}; it must be a number above 0 (days, for dates).")
    seen = observe(series)
    end = extinction_position(seen.values)
    if end is not None:
        return Capacity(
            Verdict.EXTINCT, f"No carrying capacity: extinct at {_when(seen, seen.label(end))}."
        )
    unaided_from = _after_last_rescue(seen, series, rescues)
    if unaided_from > len(seen) // 2:
        return Capacity(
            Verdict.RESCUED,
            "No carrying capacity: the population is propped up by rescues, "
            f"as late as {_when(seen, seen.label(unaided_from - 1))}.",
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
    period = period or cycle_period(seen.values[start:], seen.times[start:])
    if period and count_cycles(seen.times, period) < FEWEST_CYCLES:
        return Capacity(
            Verdict.TOO_SHORT,
            f"Too short to tell: {FEWEST_CYCLES} cycles of {_duration(seen, period)} are needed, "
            f"and the series covers {count_cycles(seen.times, period)}.",
            mean=float(seen.values[len(seen) // 2 :].mean()),
            period=period,
        )
    levels = seen.values
    if period:
        levels = seasonally_adjusted(seen.values, seen.times, period)
        start = max(unaided_from, burn_in_length(levels))
    capacity = _long_run_mean(seen, levels, start, period)
    return replace(capacity, sentence=_describe(capacity, seen))


def _long_run_mean(
    seen: Observations, levels: np.ndarray, start: int, period: float | None
) -> Capacity:
    """The verdict on a long series. `levels` are its values less any cycle."""
    settled, drifting = Settled(levels[start:]), is_drifting(levels)
    if drifting and (faded := without_fading_transient(levels)):
        start, settled, drifting = len(seen) - len(faded.values), faded, False
    cycles = count_cycles(seen.times[start:], period) if period else 0
    if period and cycles:
        start = max(
            start, min(start_of_cycles(seen.times, period, cycles), len(seen) - FEWEST_VALUES)
        )
        drifting = drifting or cycle_means_drift(seen.values[start:], cycles)
    kept = LongRunVariance(settled.values[start - len(seen) :])
    mean = kept.mean()
    # Fitting the cycle's shape takes up one cycle's worth of the noise.
    margin = mean.margin * math.sqrt(cycles / (cycles - 1)) if cycles > 1 else mean.margin
    margin = math.hypot(margin, settled.bias_margin)
    estimate = level = mean.value + float((seen.values[start:] - levels[start:]).mean())
    steady = Verdict.CYCLING if period else Verdict.STATIONARY
    if drifting:
        verdict = Verdict.DRIFTING
    elif kept.effective_size() < FEWEST_INDEPENDENT or (period and cycles < 2):
        verdict = Verdict.TOO_SHORT
    else:
        verdict = steady
    # Without noise, the last trace of a transient would count as drift for ever.
    second_half = levels[len(seen) // 2 :]
    spread, last = float(np.ptp(second_half)), float(second_half[-1])
    at_rest = spread <= AT_REST * min(abs(last), np.ptp(seen.values))
    if spread == 0 or (at_rest and not verdict.has_estimate):
        verdict, estimate, margin = steady, last, spread
    if not verdict.has_estimate:
        estimate = math.nan
    return Capacity(
        verdict,
        estimate=estimate,
        low=float(np.maximum(estimate - margin, 0)),
        high=estimate + margin,
        burn_in=seen.label(start),
        until=seen.label(-1),
        cycles=cycles,
        mean=level,
        drift=LongRunVariance(second_half).change().value if spread else 0.0,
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


def _describe(capacity: Capacity, seen: Observations) -> str:
    cycles = ""
    if not math.isnan(capacity.period):
        cycles = f"cycles with a period of about {_duration(seen, capacity.period)}"
    if capacity.verdict is Verdict.DRIFTING:
        return (
            "No carrying capacity yet: the population "
            f"{f'{cycles}, on a level that ' if cycles else ''}is still "
            f"{'rising' if capacity.drift > 0 else 'falling'}, by about "
            f"{roughly(abs(capacity.drift))} over the second half of the series."
        )
    if capacity.verdict is Verdict.TOO_SHORT:
        return (
            f"Too short to tell: the population {f'{cycles}, and ' if cycles else ''}"
            "stays high or low for so long that the series holds too few independent observations."
        )
    level = with_interval(capacity.estimate, capacity.low, capacity.high)
    since = _when(seen, capacity.burn_in)
    if cycles:
        return (
            f"No steady level: the population {cycles}. Its mean is {level}, "
            f"over {capacity.cycles:,} whole cycles from {since} on."
        )
    return f"The carrying capacity is {level}, measured from {since} on, given survival."


def _duration(seen: Observations, length: float) -> str:
    return roughly(length) + ("" if pd.api.types.is_numeric_dtype(seen.index) else " days")


def _when(seen: Observations, label: Any) -> str:
    if pd.api.types.is_numeric_dtype(seen.index):
        return f"{'step' if seen.index.name == 'step' else 'time'} {label:.10g}"
    return str(label).removesuffix(" 00:00:00")
