"""The Ricker state-space model, which gives K and r of a short, noisy series.

The true population follows log N' = log N + r - b N + process noise, so K = r / b, and a count is
N with a log-normal counting error. For a given b and a given share of the variance that is process
noise, an extended Kalman filter gives the likelihood, and r by regression. The filter runs on a
lattice of such pairs at once.

A few dozen counts seldom tell a population that returns quickly from one that returns slowly and
is counted badly. So an interval is the union of those of all the pairs that fit about as well as
the best. The limits below were set by simulation; benchmarks/interval_coverage.py measures them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ecosim.series.intervals import t_quantile
from ecosim.series.longrun import LongRunVariance
from ecosim.series.observations import Observations, zero_offset
from ecosim.series.verdict import CONFIDENCE

# How far the log-likelihood of a pair may lie below the best, for it to count.
K_SUPPORT = 4.25
R_SUPPORT = 3.5
# No series shows a return much slower than itself, so K supposes that r × its length is this much.
SLOWEST_RETURN = 2.0
# K needs a random walk to fit worse than the best pair, by this much.
AGAINST_RANDOM_WALK = 1.25
RANDOM_WALK_SHARE = 0.3
# Where the counts have a trend (t is this, say), K needs a trend without end to fit far worse.
TREND_T, AGAINST_TREND = 3.0, 6.0
WIDEST_K_RATIO = 30.0

# Two Fibonacci numbers give a lattice that covers the unit square evenly.
_POINTS, _STRIDE = 610, 377
_LATTICE = (np.array([np.arange(_POINTS), np.arange(_POINTS) * _STRIDE % _POINTS]) + 0.5) / _POINTS
_STRONGEST = 4.0  # b × the mean count; the Ricker map is chaotic well before this
_LAST_STABLE_RATE = 2.0
_MOST_ZOOMS, _ZOOM_SUPPORT, _ZOOM_PADDING = 12, 12.0, 0.05
_MOST_STEPS_IN_GAP = 30
_STEEPEST = 20.0
_TINY = 1e-24


class Interval(NamedTuple):
    """An estimate and the ends of its interval."""

    estimate: float
    low: float
    high: float


UNKNOWN = Interval(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class StateSpaceFit:
    """K, which is UNKNOWN unless the counts level off, and r per unit of time."""

    capacity: Interval
    rate: Interval


class _Pairs(NamedTuple):
    """What the filter finds for each pair, with time in usual intervals and counts of mean 1."""

    strength: np.ndarray  # b
    process_share: np.ndarray
    rate: np.ndarray
    rate_error: np.ndarray
    counting_variance: np.ndarray
    likelihood: np.ndarray  # its logarithm, at the best r
    restricted: np.ndarray  # the same with r integrated out (REML)


def fit_state_space(counts: Observations, substeps: int = 1) -> StateSpaceFit:
    """Fit five or more counts. With several `substeps` to an interval, growth is logistic."""
    offset = zero_offset(counts.values)
    unit = counts.values.mean() + offset
    logs, gaps = np.log((counts.values + offset) / unit), np.diff(counts.times)
    if not np.ptp(logs):
        return StateSpaceFit(UNKNOWN, UNKNOWN)
    interval = float(np.median(gaps[gaps > 0]))
    gaps, freedom = gaps / interval, len(logs) - 2
    pairs = _search(logs, gaps, substeps)
    reach = _reach(pairs.likelihood, R_SUPPORT, freedom) * pairs.rate_error
    rate = _union(pairs.rate, pairs.rate - reach, pairs.rate + reach, pairs.restricted)
    constant = -(math.log(len(logs)) + freedom * math.log(len(logs) * logs.var() / freedom)) / 2
    if substeps == 1 and constant > pairs.likelihood.max() - R_SUPPORT:
        # The population may have stood still, which it can at any r that has a stable K.
        rate = rate._replace(high=max(rate.high, _LAST_STABLE_RATE))
    rate = Interval(*(value / interval for value in rate))
    log_k = _log_capacity(pairs, gaps.sum() + 1, freedom)
    if log_k.high - log_k.low < math.log(WIDEST_K_RATIO) and _levels_off(pairs, logs, gaps):
        capacity = Interval(*(max(unit * math.exp(value) - offset, 0.0) for value in log_k))
        return StateSpaceFit(capacity, Interval(*(max(value, 0.0) for value in rate)))
    return StateSpaceFit(UNKNOWN, rate)


def _log_capacity(pairs: _Pairs, length: float, freedom: int) -> Interval:
    returning = np.maximum(pairs.rate, pairs.strength) > SLOWEST_RETURN / length
    if not returning.any():
        return UNKNOWN
    pairs = _Pairs(*(column[returning] for column in pairs))
    rate = np.maximum(pairs.rate, _TINY)
    errors = _reach(pairs.restricted, K_SUPPORT, freedom)
    reach = np.minimum(errors, t_quantile(freedom)) * pairs.rate_error / rate
    logs = np.log(rate / pairs.strength)
    # Counts that are right on average lie below the truth on the log scale, by half the variance.
    highs = logs + reach + pairs.counting_variance / 2
    return _union(logs, logs - reach, highs, pairs.restricted)


def _levels_off(pairs: _Pairs, logs: np.ndarray, gaps: np.ndarray) -> bool:
    """Whether a level fits better than a random walk, and than any trend that the counts have."""
    shortfall = pairs.restricted.max() - pairs.restricted
    returns = pairs.strength * (gaps.sum() + 1)
    wanders = (returns < SLOWEST_RETURN) & (pairs.process_share > RANDOM_WALK_SHARE)
    if (shortfall[wanders] < AGAINST_RANDOM_WALK).any():
        return False
    return not (_has_trend(logs, gaps) and (shortfall[returns < 1] < AGAINST_TREND).any())


def _has_trend(logs: np.ndarray, gaps: np.ndarray) -> bool:
    """Whether a line fits plainly, or does so even after allowing for memory."""
    times = np.append(0, gaps.cumsum())
    explained = np.corrcoef(times, logs)[0, 1] ** 2
    plain = explained * (len(logs) - 2) > TREND_T**2 * (1 - explained)
    return plain or LongRunVariance(logs, times).change().p_value < 1 - CONFIDENCE


def _reach(likelihood: np.ndarray, support: float, freedom: int) -> np.ndarray:
    """How many standard errors r may move before each pair loses its support. NaN if it has."""
    spare = support - (likelihood.max() - likelihood)
    return np.sqrt(freedom * np.expm1(2 * np.where(spare > 0, spare, np.nan) / freedom))


def _union(
    values: np.ndarray, lows: np.ndarray, highs: np.ndarray, likelihood: np.ndarray
) -> Interval:
    """The likelihood-weighted median of the supported pairs, and the span of their intervals."""
    kept = ~np.isnan(lows)
    weights = np.exp(likelihood[kept] - likelihood[kept].max())
    median = np.quantile(values[kept], 0.5, weights=weights, method="inverted_cdf")
    return Interval(float(median), float(lows[kept].min()), float(highs[kept].max()))


def _search(logs: np.ndarray, gaps: np.ndarray, substeps: int) -> _Pairs:
    """Filter on the lattice, and shrink it onto the pairs that fit for as long as that gains."""
    low, high = np.zeros((2, 1)), np.ones((2, 1))
    for _ in range(_MOST_ZOOMS):
        points = low + (high - low) * _LATTICE
        # The lattice is densest at slow returns, and where one source of noise is nearly absent.
        strength, share = _STRONGEST * points[0] ** 2, np.sin(np.pi / 2 * points[1]) ** 2
        # The filter is linearised about a guess at r, so its own first answer is the next guess.
        rate = (strength * (np.exp(logs[:-1]) @ gaps) + logs[-1] - logs[0]) / gaps.sum()
        for _ in range(2):
            pairs = _filter(logs, gaps, substeps, strength, share, rate)
            rate = pairs.rate
        fitting = points[:, pairs.likelihood > pairs.likelihood.max() - _ZOOM_SUPPORT]
        sides = high - low
        low = np.maximum(fitting.min(axis=1, keepdims=True) - _ZOOM_PADDING * sides, low)
        high = np.minimum(fitting.max(axis=1, keepdims=True) + _ZOOM_PADDING * sides, high)
        if np.prod((high - low) / sides) > 0.5:
            break
    return pairs


def _filter(
    logs: np.ndarray,
    gaps: np.ndarray,
    substeps: int,
    strength: np.ndarray,
    share: np.ndarray,
    guess: np.ndarray,
) -> _Pairs:
    """The extended Kalman filter, which also tracks how its state depends on r."""
    steps = np.clip(np.rint(gaps * substeps), 1, _MOST_STEPS_IN_GAP).astype(int)
    counting, ceiling = 1 - share, logs.max() + 1
    state, variance, by_rate = np.full(_POINTS, logs[0]), counting, np.zeros(_POINTS)
    squares, products, information, log_variances = np.zeros((4, _POINTS))
    for observed, gap, count in zip(logs[1:], gaps, steps, strict=True):
        span = gap / count
        for _ in range(count):
            crowding = np.minimum(span * strength * np.exp(np.minimum(state, ceiling)), _STEEPEST)
            state, slope = state + span * guess - crowding, 1 - crowding
            by_rate, variance = slope * by_rate + span, slope * slope * variance + span * share
        surprise, total = observed - state, variance + counting
        weighted, kept = surprise / total, counting / total
        squares += surprise * weighted
        products += by_rate * weighted
        information += by_rate * by_rate / total
        log_variances += np.log(total)
        state, by_rate, variance = state + variance * weighted, by_rate * kept, variance * kept
    freedom = len(logs) - 2
    scale = np.maximum((squares - products**2 / information) / freedom, _TINY)
    likelihood = -(log_variances + freedom * np.log(scale)) / 2
    return _Pairs(
        strength,
        share,
        rate=guess + products / information,
        rate_error=np.sqrt(scale / information),
        counting_variance=scale * counting,
        likelihood=likelihood,
        restricted=likelihood - np.log(information) / 2,
    )
