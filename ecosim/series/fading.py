"""Tells the last trace of a slow transient from a drift that will go on."""

from typing import NamedTuple

import numpy as np

from ecosim.series.longrun import Stretch, block_edges, block_means
from ecosim.series.settling import AMPLE_INDEPENDENT, EARLY_SHARE, is_drifting

_BLOCKS = 200
_TIME_CONSTANTS = np.geomspace(0.02, 0.5, 400)  # as shares of the series' length
# In standard deviations of the noise: a transient starts plain to see, and ends lost in it.
_LEAST_START, _MOST_REMAINDER = 1.0, 0.1
_TREND_F = 6.8  # the 1% point of F, for adding a line to the fit
_DOUBT = 0.4  # the share of the fitted remainder that may be wrong


class Settled(NamedTuple):
    """The observations to average, and a margin for any correction that was made to them."""

    values: np.ndarray
    doubt: float = 0.0


def without_fading_transient(values: np.ndarray) -> Settled | None:
    """The last quarter less an exponential transient, if that explains all of the drift."""
    size, early = len(values), int(EARLY_SHARE * len(values))
    if size // 4 < AMPLE_INDEPENDENT or (transient := _exponential(values[early:], size)) is None:
        return None
    rest = values[early:] - transient
    last = rest[-(size // 4) :]
    noise, remainder = last.std(), abs(transient[-len(last) :].mean())
    explained = (
        abs(transient[0]) > _LEAST_START * noise
        and remainder < _MOST_REMAINDER * noise
        and Stretch(last).effective_size() >= AMPLE_INDEPENDENT
        and not is_drifting(rest)
    )
    return Settled(last, _DOUBT * remainder) if explained else None


def _exponential(values: np.ndarray, size: int) -> np.ndarray | None:
    """The term b exp(-t / τ) of a fit of a + b exp(-t / τ), unless adding c t fits better."""
    edges, means = block_edges(len(values), _BLOCKS), block_means(values, _BLOCKS)
    middles = (edges[:-1] + edges[1:] - 1) / 2
    curves = np.exp(-middles / (size * _TIME_CONSTANTS[:, None]))
    best, height, misfit = _best_curve(curves, means, np.vander(middles / size, 1))
    misfit_with_line = _best_curve(curves, means, np.vander(middles / size, 2))[2]
    if (misfit - misfit_with_line) * len(means) > _TREND_F * misfit_with_line:
        return None
    return height * np.exp(-np.arange(len(values)) / (size * _TIME_CONSTANTS[best]))


def _best_curve(
    curves: np.ndarray, means: np.ndarray, others: np.ndarray
) -> tuple[int, float, float]:
    """The curve that fits best beside some other terms, its coefficient and the sum of squares."""
    basis = np.linalg.qr(others)[0]
    curves, means = (x - x @ basis @ basis.T for x in (curves, means))
    overlaps, powers = curves @ means, np.square(curves).sum(axis=1)
    best = int(np.argmax(overlaps**2 / powers))
    height = overlaps[best] / powers[best]
    return best, height, np.square(means - height * curves[best]).sum()
