"""Whether runs with different seeds wander over the same values."""

import math

import numpy as np
from scipy import stats

_FEWEST_DRAWS = 4


def split_rhat(chains: np.ndarray) -> float:
    """The rank-normalised split R-hat of an array indexed [run, draw]. Near 1, the runs agree.

    It is the larger of the values for the draws and for their distances from the median, so it
    also sees runs that differ in spread (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).
    It is NaN with one run, or if nothing varies.
    """
    if len(chains) < 2 or chains.shape[1] < _FEWEST_DRAWS:
        return math.nan
    half = chains.shape[1] // 2
    halves = np.concatenate([chains[:, :half], chains[:, -half:]])
    return float(np.fmax(_of_ranks(halves), _of_ranks(np.abs(halves - np.median(halves)))))


def _of_ranks(chains: np.ndarray) -> float:
    if not np.ptp(chains, axis=1).any():
        return math.inf if np.ptp(chains) else math.nan
    ranks = stats.rankdata(chains).reshape(chains.shape)
    scores = stats.norm.ppf((ranks - 3 / 8) / (chains.size + 1 / 4))
    within, between = scores.var(axis=1, ddof=1).mean(), scores.mean(axis=1).var(ddof=1)
    return math.sqrt(1 - 1 / chains.shape[1] + between / within)
