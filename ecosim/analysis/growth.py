"""What the logistic and Ricker fits share: their result, and intervals for K and r."""

import math
from dataclasses import dataclass

import numpy as np

from ecosim.errors import InputError
from ecosim.series.longrun import Estimate, LongRunVariance
from ecosim.series.observations import Observations
from ecosim.series.verdict import with_interval

FEWEST_COUNTS = 5
FEWEST_TO_JUDGE_MEMORY = 10
# A parameter is stated if its interval reaches no further than these factors from it.
WIDEST_K_FACTOR = 2.0
WIDEST_R_FACTOR = 10.0
_UNKNOWN = (math.nan, math.nan, math.nan)
_TINY = 1e-12


@dataclass(frozen=True)
class GrowthFit:
    """A growth model's K and r with 95% intervals; NaN where the data do not determine them."""

    model: str
    K: float
    K_low: float
    K_high: float
    r: float  # per unit of the index, or per day for dates
    r_low: float
    r_high: float
    initial: float  # the population at the first time
    sentence: str

    @property
    def identified(self) -> bool:
        """Whether the data determine K."""
        return not math.isnan(self.K)

    def __str__(self) -> str:
        return self.sentence


def require_enough(counts: Observations) -> None:
    """Refuse a series with too few counts to fit."""
    present = len(np.unique(counts.times[counts.values > 0]))
    if present < FEWEST_COUNTS:
        raise InputError(
            f"A growth model needs counts above zero at {FEWEST_COUNTS} or more times; "
            f"the series has {present}."
        )


def parameter_estimates(
    values: np.ndarray, jacobian: np.ndarray, residuals: np.ndarray
) -> list[Estimate]:
    """Least-squares parameters with errors that allow for uneven and correlated residuals.

    Each variance is the larger of the classical and the sandwich (HC2) one, multiplied by the
    factor by which the residuals' memory inflates the variance of their mean.
    """
    size, freedom = len(residuals), len(residuals) - len(values)
    scales = np.maximum(np.linalg.norm(jacobian, axis=0), _TINY)
    left, singular, right = np.linalg.svd(jacobian / scales, full_matrices=False)
    influence = (left / np.maximum(singular, _TINY)) @ right / scales
    leverage = np.square(left).sum(axis=1)
    classical = np.square(influence).sum(axis=0) * (residuals @ residuals) / freedom
    sandwich = (residuals**2 / np.maximum(1 - leverage, _TINY)) @ np.square(influence)
    variances = np.maximum(classical, sandwich)
    if size >= FEWEST_TO_JUDGE_MEMORY:
        stretch = LongRunVariance(residuals)
        inflation = size / stretch.effective_size()
        if inflation > 1:
            variances, freedom = variances * inflation, min(freedom, stretch.mean().freedom)
    return [
        Estimate(float(value), math.sqrt(variance), freedom)
        for value, variance in zip(values, variances, strict=True)
    ]


def growth_fit(
    model: str, log_k: Estimate | None, log_r: Estimate | None, initial: float, doubt: str
) -> GrowthFit:
    """The result of a fit. `doubt` is the reason to give if K is not determined."""
    capacity, rate = _bounds(log_k, WIDEST_K_FACTOR), _bounds(log_r, WIDEST_R_FACTOR)
    of_k = f"K is {with_interval(*capacity)}" if capacity else f"K is not identified, as {doubt}"
    of_r = f"r is {with_interval(*rate)}" if rate else "r is not identified"
    sentence = f"{model} fit: {of_k}; {of_r}."
    return GrowthFit(model, *(capacity or _UNKNOWN), *(rate or _UNKNOWN), initial, sentence)


def _bounds(log: Estimate | None, widest: float) -> tuple[float, float, float] | None:
    if log is None or not log.margin < math.log(widest):
        return None
    return math.exp(log.value), math.exp(log.value - log.margin), math.exp(log.value + log.margin)
