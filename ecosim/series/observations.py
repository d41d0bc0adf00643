"""Turn whatever series a user has into clean arrays in order of time."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ecosim.errors import InputError

SeriesLike: TypeAlias = pd.Series | ArrayLike
DAY = pd.Timedelta(days=1)
# An interval this many times the usual one spans a gap; months of unequal length do not.
LONG_INTERVAL = 1.5


@dataclass(frozen=True)
class Observations:
    """Finite values in order of time."""

    values: np.ndarray
    times: np.ndarray  # numbers in the unit of the index; dates and durations in days
    index: pd.Index

    def __len__(self) -> int:
        return len(self.values)

    def label(self, position: int) -> Any:
        """The index label of an observation, as a plain number where it is one."""
        label = self.index[position]
        return label.item() if isinstance(label, np.generic) else label


def observe(series: SeriesLike, *, repeats: bool = False) -> Observations:
    """The observations of a series, less the missing ones. `repeats` lets a time recur."""
    if isinstance(series, pd.DataFrame):
        columns = ", ".join(map(repr, series.columns))
        raise InputError(f"Expected one series, not a table. Choose a column from: {columns}.")
    values = numbers(series, "The series")
    index = series.index if isinstance(series, pd.Series) else pd.RangeIndex(len(values))
    times = _times(index)
    missing = np.isnan(values)
    if missing.any():
        values, times, index = values[~missing], times[~missing], index[~missing]
    if (times[1:] > times[:-1]).all():
        return Observations(values, times, index)
    if index.has_duplicates and not repeats:
        raise InputError(
            f"The time {index[index.duplicated()][0]} occurs more than once. "
            "Give one population at a time, with one value for each time."
        )
    order = np.argsort(times, kind="stable")
    return Observations(values[order], times[order], index[order])


def observe_counts(series: SeriesLike, *, repeats: bool = False) -> Observations:
    """As `observe`, for methods that have no meaning below zero."""
    counts = observe(series, repeats=repeats)
    if (counts.values < 0).any():
        raise InputError(f"The series holds {counts.values.min():g}; counts must be 0 or more.")
    return counts


def numbers(column: SeriesLike, name: str) -> np.ndarray:
    """A column as floats, with NaN for what is missing."""
    if np.ndim(column) != 1:
        raise InputError(f"{name} must be one column, not {np.ndim(column)}-dimensional.")
    try:
        values = pd.to_numeric(pd.Series(column, copy=False)).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from None
    if np.isinf(values).any():
        raise InputError(f"{name} holds an infinite value; use NaN for a missing one.")
    return values


def _times(index: pd.Index) -> np.ndarray:
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    elif index.inferred_type in ("date", "datetime"):
        index = pd.to_datetime(index)
    if isinstance(index, pd.DatetimeIndex):
        index = index - index.min()
    if isinstance(index, pd.TimedeltaIndex):
        index = index / DAY
    if len(index) and not pd.api.types.is_numeric_dtype(index):
        raise InputError(
            f"The index must hold times, as numbers or dates, but it starts with {index[0]!r}. "
            "Convert it with pandas.to_datetime or pandas.to_numeric."
        )
    times = index.to_numpy(float)
    if not np.isfinite(times).all():
        raise InputError("The index has a missing time; every value needs a number or a date.")
    return times
