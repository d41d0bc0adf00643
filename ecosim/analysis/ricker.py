"""Per-capita growth against density, and the Ricker model that is a line through it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import linregress

from ecosim.analysis.growth import (
    FEWEST_COUNTS,
    GrowthFit,
    growth_fit,
    parameter_estimates,
    require_enough,
)
from ecosim.errors import InputError
from ecosim.series.observations import LONG_INTERVAL, Observations, SeriesLike, observe_counts
from ecosim.series.settling import extinction_position

# A random walk seems density dependent too, so the slope's t must pass Dickey and Fuller's
# 5% point for a short series rather than Student's.
DICKEY_FULLER_T = 3.0
_ROUNDING_ERROR = 1e-9


def per_capita_growth(counts: SeriesLike, every: int = 1) -> pd.DataFrame:
    """A row per interval between counts: `density` at its start, `growth` and `interval`.

    Growth is log(N' / N) per unit of time. Intervals that start or end at zero are left out.
    `every` keeps each so-many-th count, for series recorded faster than the population changes.
    """
    return _growth_table(observe_counts(counts), every)


def fit_ricker(counts: SeriesLike, every: int = 1) -> GrowthFit:
    """Fit log(N' / N) = r (1 - N / K) by least squares, leaving out intervals that span a gap."""
    seen = observe_counts(counts)
    require_enough(seen)
    table = _growth_table(seen, every)
    table = table[table.interval <= LONG_INTERVAL * table.interval.median()]
    if len(table) < FEWEST_COUNTS - 1:
        raise InputError(
            f"A Ricker fit needs {FEWEST_COUNTS - 1} or more intervals between counts above "
            f"zero; with every={every} the series has {len(table)}."
        )
    initial = float(seen.values[0])
    if extinction_position(seen.values) is not None:
        return growth_fit("Ricker", None, None, initial, "the population died out")
    density, growth = table.density.to_numpy(), table.growth.to_numpy()
    doubt = "growth does not clearly fall through zero as density rises"
    line = linregress(density, growth) if np.ptp(density) else None
    if line is None or line.intercept <= 0 or not _is_density_dependent(line, growth):
        return growth_fit("Ricker", None, None, initial, doubt)
    expected = line.intercept + line.slope * density
    log_k, log_r = parameter_estimates(
        np.log([-line.intercept / line.slope, line.intercept]),
        np.column_stack([-line.slope * density, expected]),
        growth - expected,
    )
    return growth_fit("Ricker", log_k, log_r, initial, doubt)


def _is_density_dependent(line: Any, growth: np.ndarray) -> bool:
    varies = np.ptp(growth) > _ROUNDING_ERROR * np.abs(growth).max()
    return bool(varies and line.slope < -DICKEY_FULLER_T * line.stderr)


def _growth_table(seen: Observations, every: int) -> pd.DataFrame:
    if not isinstance(every, int | np.integer) or every < 1:
        raise InputError(f"every is {every!r}; it must be a whole number, 1 or more.")
    sizes, intervals = seen.values[::every], np.diff(seen.times[::every])
    alive = (sizes[:-1] > 0) & (sizes[1:] > 0)
    before, after, intervals = sizes[:-1][alive], sizes[1:][alive], intervals[alive]
    return pd.DataFrame(
        {"density": before, "growth": np.log(after / before) / intervals, "interval": intervals},
        index=seen.index[::every][:-1][alive],
    )
