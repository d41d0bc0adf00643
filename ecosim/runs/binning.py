"""Reduces the rows of a time series to bins, a piece at a time, so that memory stays flat."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Bins(NamedTuple):
    """Runs of neighbouring rows. Each array is indexed [column, bin], and column 0 is the step."""

    total: np.ndarray
    counted: np.ndarray  # values that are not NaN
    low: np.ndarray
    high: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Bins":
        """A bin for each row."""
        known = ~np.isnan(values)
        return cls(np.where(known, values, 0), known, values, values, values)

    @classmethod
    def joined(cls, *pieces: "Bins") -> "Bins":
        return cls(*map(np.hstack, zip(*pieces, strict=True)))

    def merged(self, width: float) -> "Bins":
        """Bins that each cover `width` steps. Step 0 stays alone."""
        return self.grouped(np.ceil(self.last[0] / width))

    def grouped(self, numbers: np.ndarray) -> "Bins":
        """One bin for each run of neighbours that have the same number, from 0 up."""
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        return Bins(
            np.add.reduceat(self.total, starts, axis=1),
            np.add.reduceat(self.counted, starts, axis=1, dtype=float),
            np.fmin.reduceat(self.low, starts, axis=1),
            np.fmax.reduceat(self.high, starts, axis=1),
            self.last[:, np.append(starts[1:], len(numbers)) - 1],
        )


class Series:
    """Bins with their columns' names."""

    def __init__(self, names: Sequence[str], bins: Bins) -> None:
        self._row_of, self._bins = {name: k for k, name in enumerate(names)}, bins
        self.steps = bins.last[0]
        """The last step in each bin."""

    def mean(self, name: str) -> np.ndarray:
        counted = self._bins.counted[self._row_of[name]]
        return self.total(name) / np.where(counted, counted, np.nan)

    def total(self, name: str) -> np.ndarray:
        return self._bins.total[self._row_of[name]]

    def last(self, name: str) -> np.ndarray:
        return self._bins.last[self._row_of[name]]

    def extremes(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._bins.low[self._row_of[name]], self._bins.high[self._row_of[name]]
