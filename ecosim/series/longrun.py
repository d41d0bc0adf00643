"""Standard errors of the mean and the trend of an autocorrelated series.

The slowest cosine components of a stationary series are close to independent and normal, each
with the variance of the series' mean. Their mean square thus gives a t statistic with one degree
of freedom a component: the equal-weighted cosine estimator of the long-run variance. Memory
weakens the faster of these components, so each is first scaled up as an AR(1) fit suggests.
"""

import math

import numpy as np

from ecosim.series.intervals import Estimate

FEWEST_VALUES = 10  # to judge the memory of a series
MOST_COSINES = 20
FEWEST_FOR_MEAN = 4
FEWEST_FOR_TREND = 8
# A component is used while the spectrum has fallen by no more than this factor.
LARGEST_FALL = 1.5
# The AR(1) fit is to block means, in which counting error does not mask a slow memory.
_FEWEST_BLOCKS, _MOST_BLOCKS, _BLOCK_LENGTH = 30, 400, 8


class LongRunVariance:
    """The mean and the trend of a series, with errors that allow for memory.

    The trend is against `times`, if given, and otherwise against the order of the values.
    """

    def __init__(self, values: np.ndarray, times: np.ndarray | None = None) -> None:
        size = len(values)
        self._mean = float(values.mean())
        anomalies = values - self._mean
        self._variance = float(np.square(anomalies).mean())
        blocks = min(max(size // _BLOCK_LENGTH, _FEWEST_BLOCKS), _MOST_BLOCKS)
        edges = block_edges(size, blocks)
        middles = (edges[:-1] + edges[1:]) / (2 * size)
        orders = np.arange(1, min(MOST_COSINES, size - 1) + 1)
        basis = np.cos(np.pi * np.outer(orders, middles)) * (math.sqrt(2) / size)
        sums = np.add.reduceat(anomalies, edges[:-1])
        self._blocks, self._line = sums / np.diff(edges), middles - 0.5
        if times is not None:
            self._line = block_means(times - times.mean(), blocks) / (times[-1] - times[0])
        self._cosines = basis @ sums
        self._ramp = basis @ (self._line * np.diff(edges))

    def mean(self) -> Estimate:
        """The mean."""
        gains = _gains(self._blocks, FEWEST_FOR_MEAN)
        cosines = self._cosines[: len(gains)] * gains
        return Estimate(self._mean, math.sqrt(np.square(cosines).mean()), len(gains))

    def effective_size(self) -> float:
        """How many independent observations would give the mean as precisely."""
        error = self.mean().error
        return self._variance / error**2 if error else math.inf

    def change(self) -> Estimate:
        """The rise of a straight line from one end of the stretch to the other."""
        rough_rise = self._cosines @ self._ramp / (self._ramp @ self._ramp)
        gains = _gains(self._blocks - rough_rise * self._line, FEWEST_FOR_TREND)
        cosines, ramp = self._cosines[: len(gains)] * gains, self._ramp[: len(gains)] * gains
        rise = cosines @ ramp / (ramp @ ramp)
        freedom = len(gains) - 1
        noise = np.square(cosines - rise * ramp).sum() / freedom
        return Estimate(float(rise), math.sqrt(noise / (ramp @ ramp)), freedom)


def block_edges(size: int, blocks: int) -> np.ndarray:
    """The bounds of at most `blocks` blocks of nearly equal length, none empty."""
    blocks = min(blocks, size)
    return np.arange(blocks + 1) * size // blocks


def block_means(values: np.ndarray, blocks: int) -> np.ndarray:
    """The mean of each block of `block_edges`."""
    edges = block_edges(len(values), blocks)
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)


def _gains(blocks: np.ndarray, fewest: int) -> np.ndarray:
    """For each usable component, the factor that undoes the fall of an AR(1) spectrum."""
    count, power = len(blocks), blocks @ blocks
    rho = blocks[1:] @ blocks[:-1] / power if power else 0.0
    rho = np.clip(rho + (1 + 3 * rho) / count, 0, 1 - 1 / count)  # less its small-sample bias
    angles = np.pi * np.arange(1, min(MOST_COSINES, count - 1) + 1) / count
    falls = 1 + 4 * rho * (np.sin(angles / 2) / (1 - rho)) ** 2
    return np.sqrt(falls[: max(fewest, int((falls <= LARGEST_FALL).sum()))])
