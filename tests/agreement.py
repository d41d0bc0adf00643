"""Tests of agreement. Failing to find a difference is not one, so each states a tolerance."""

import numpy as np
from scipy import stats


def difference_bounds(ours, theirs):
    """Welch's 90% interval for a difference of means, from samples or from (mean, sd, size)."""
    (a, sd_a, n_a), (b, sd_b, n_b) = (
        x if isinstance(x, tuple) else (np.mean(x), np.std(x, ddof=1), len(x))
        for x in (ours, theirs)
    )
    u, v = sd_a**2 / n_a, sd_b**2 / n_b
    freedom = (u + v) ** 2 / (u**2 / (n_a - 1) + v**2 / (n_b - 1))
    margin = stats.t.ppf(0.95, freedom) * np.sqrt(u + v)
    return a - b - margin, a - b + margin


def agrees(ours, theirs, tolerance):
    """Whether two one-sided tests at 5% put the difference of means within the tolerance."""
    low, high = difference_bounds(ours, theirs)
    return -tolerance < low and high < tolerance


def is_near(values, expected, tolerance):
    """The same against a known value."""
    return agrees(values, (expected, 0.0, 2), tolerance)


def largest_gap(values, cdf):
    """The greatest distance between a sample's distribution function and the expected one."""
    return stats.kstest(values, cdf).statistic
