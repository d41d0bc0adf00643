"""The logistic curve, fitted to counts by least squares."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from ecosim.analysis.growth import GrowthFit, growth_fit, parameter_estimates, require_enough
from ecosim.series.longrun import Estimate
from ecosim.series.observations import SeriesLike, observe_counts
from ecosim.series.settling import extinction_position

# K is stated only if the fitted curve ends within this factor of it; beyond, K is extrapolation.
NEAR_PLATEAU = 1.25
# r is stated only if the fitted curve moves by more than this share of its level.
FLAT = 1e-6
_GUESS_POINTS = 500
_LOG_BOUND = 40.0


def logistic_curve(elapsed: np.ndarray, capacity: float, rate: float, initial: float) -> np.ndarray:
    """The solution of dN/dt = r N (1 - N / K)."""
    return 1 / (np.exp(-rate * elapsed) / initial - np.expm1(-rate * elapsed) / capacity)


def fit_logistic(counts: SeriesLike) -> GrowthFit:
    """Fit K, r and the initial population to counts indexed by time.

    Counts may be missing, and a time may recur for replicate cultures. K is NaN, and the
    sentence says why, when the counts do not level off.
    """
    seen = observe_counts(counts, repeats=True)
    require_enough(seen)
    last_counts = seen.values[seen.times == seen.times[-1]]
    if extinction_position(seen.values) is not None and not last_counts.any():
        return growth_fit("Logistic", None, None, math.nan, "the population died out")
    # Time runs from 0 to 1 and counts peak at 1, so that the fit does not depend on their units.
    span, peak = seen.times[-1] - seen.times[0], seen.values.max()
    elapsed, sizes = (seen.times - seen.times[0]) / span, seen.values / peak
    solution = least_squares(
        lambda logs: logistic_curve(elapsed, *np.exp(logs)) - sizes,
        _first_guess(elapsed, sizes),
        lambda logs: _jacobian(elapsed, *np.exp(logs)),
        bounds=(-_LOG_BOUND, _LOG_BOUND),
    )
    log_k, log_r, log_initial = parameter_estimates(solution.x, solution.jac, solution.fun)
    curve = solution.fun + sizes
    levels_off = abs(math.log(curve[-1]) - log_k.value) < math.log(NEAR_PLATEAU)
    return growth_fit(
        "Logistic",
        _scaled(log_k, peak) if levels_off else None,
        _scaled(log_r, 1 / span) if np.ptp(curve) > FLAT else None,
        float(peak * math.exp(log_initial.value)),
        "the counts do not level off clearly",
    )


def _scaled(log: Estimate, factor: float) -> Estimate:
    return replace(log, value=log.value + math.log(factor))


def _jacobian(elapsed: np.ndarray, capacity: float, rate: float, initial: float) -> np.ndarray:
    """The curve's derivatives by the logarithm of each parameter."""
    squared = logistic_curve(elapsed, capacity, rate, initial) ** 2
    fading = np.exp(-rate * elapsed)
    by_rate = rate * elapsed * fading * (1 / initial - 1 / capacity)
    return squared[:, None] * np.column_stack([(1 - fading) / capacity, by_rate, fading / initial])


def _first_guess(elapsed: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The best of a grid of rates and starting sizes, which keeps the fit out of local minima."""
    plateau = np.mean(sizes[sizes > 0][len(sizes[sizes > 0]) // 2 :])
    starts = (sizes[sizes > 0][0], 1e-2 * plateau, 1e-5 * plateau)
    guesses = [
        (plateau, rate, start) for rate in np.geomspace(1, len(sizes), 12) for start in starts
    ]
    rows = slice(None, None, max(1, len(sizes) // _GUESS_POINTS))
    misfits = [np.square(logistic_curve(elapsed[rows], *g) - sizes[rows]).sum() for g in guesses]
    return np.clip(np.log(guesses[np.argmin(misfits)]), -_LOG_BOUND, _LOG_BOUND)
