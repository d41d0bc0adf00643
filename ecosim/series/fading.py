"""Tells the last trace of a slow transient from a drift that will go on."""

import numpy as np

from ecosim.series.longrun import Stretch, block_edges, block_means
from ecosim.series.settling import AMPLE_INDEPENDENT, EARLY_SHARE, is_drifting

_BLOCKS = 200
_TIME_CONSTANTS = np.geomspace(0.02, 0.5, 200)  # as shares of the series' length
# In standard deviations of the noise: a transient starts plain to see, and ends lost in it.
_LEAST_START, _MOST_REMAINDER = 1.0, 0.1


def without_fading_transient(values: np.ndarray) -> np.ndarray | None:
    """The last quarter less an exponential transient, if that explains all of the drift."""
    size, early = len(values), int(EARLY_SHARE * len(values))
    if size // 4 < AMPLE_INDEPENDENT:
        return None
    transient = _fit_exponential(values[early:], size)
    rest = values[early:] - transient
    last = rest[-(size // 4) :]
    noise, remainder = last.std(), abs(transient[-len(last) :].mean())
    explained = (
        abs(transient[0]) > _LEAST_START * noise
        and remainder < _MOST_REMAINDER * noise
        and Stretch(last).effective_size() >= AMPLE_INDEPENDENT
        and not is_drifting(rest)
    )
    return last if explained else None


def _fit_exponential(values: np.ndarray, size: int) -> np.ndarray:
    """The term b exp(-t / τ) of the least-squares fit of a + b exp(-t / τ)."""
    edges, means = block_edges(len(values), _BLOCKS), block_means(values, _BLOCKS)
    middles = (edges[:-1] + edges[1:] - 1) / 2
    curves = np.exp(-middles / (size * _TIME_CONSTANTS[:, None]))
    curves -= curves.mean(axis=1, keepdims=True)
    overlaps, powers = curves @ (means - means.mean()), np.square(curves).sum(axis=1)
    best = np.argmax(overlaps**2 / powers)
    decay = np.exp(-np.arange(len(values)) / (size * _TIME_CONSTANTS[best]))
    return overlaps[best] / powers[best] * decay
