"""Has a series settled, and when? Detectors of burn-in, drift, cycles and extinction."""

import numpy as np
from scipy import fft

from ecosim.series.longrun import Stretch, block_edges, block_means
from ecosim.series.observations import LONG_INTERVAL

BURN_IN_BLOCKS = 40
# A transient that has sunk into the noise still biases the mean, so more than it is dropped.
BURN_IN_MARGIN = 2
AMPLE_INDEPENDENT = 100
OUTLYING_SDS = 3.0

DRIFT_P = 0.001
LONGER_DRIFT_P = 0.004
CONTINUING_P = 0.2
CONTINUING_PACE = 0.5
EARLY_SHARE = 0.2
STEADY_CLIMB_BLOCKS = 10
# A series has come to rest when its second half moves by this share of its level and its range.
AT_REST = 1e-3

CYCLE_CORRELATION = 0.4
CYCLE_STANDARD_ERRORS = 3.0
# Overcompensation makes a stable population zigzag, but the echo fades within this many lags.
ECHO_LAGS = 20
MOST_SLOTS_PER_OBSERVATION = 4


def burn_in_length(values: np.ndarray) -> int:
    """How many leading observations to drop: half at most, or 3/4 after a slow transient.

    The marginal standard error rule (MSER) finds the cut that leaves the most precise mean.
    """
    size, means = len(values), block_means(values, BURN_IN_BLOCKS)
    backwards = means[::-1] - means[-1]
    kept = np.arange(1, len(means) + 1)
    squares = np.cumsum(backwards**2) - np.cumsum(backwards) ** 2 / kept
    cut = np.argmin((squares / kept**2)[::-1][: len(means) // 2 + 1])
    length = BURN_IN_MARGIN * int(block_edges(size, BURN_IN_BLOCKS)[cut])
    if length <= size // 2:
        return length
    last_quarter = values[size - size // 4 :]
    can_spare_more = (
        len(last_quarter) >= AMPLE_INDEPENDENT
        and _stands_out(means, len(means) // 4)
        and Stretch(last_quarter).effective_size() >= AMPLE_INDEPENDENT
    )
    return min(length, size - size // 4) if can_spare_more else size // 2


def is_drifting(values: np.ndarray) -> bool:
    """Whether the second half has a trend: plain by itself, or carrying on a longer one."""
    second_half = values[len(values) // 2 :]
    late = Stretch(second_half).change()
    if late.p_value < DRIFT_P or _moves_one_way(second_half):
        return True
    if late.p_value > CONTINUING_P:
        return False
    most = values[_start_of_trend(values) :]
    longer = Stretch(most).change()
    expected = longer.value * len(second_half) / len(most)
    return longer.p_value < LONGER_DRIFT_P and late.value / expected > CONTINUING_PACE


def cycle_period(values: np.ndarray, times: np.ndarray) -> float | None:
    """The period, if the autocorrelation turns negative and then comes back strongly."""
    anomalies, spacing = _on_even_grid(values - values.mean(), times)
    size = fft.next_fast_len(len(anomalies) * 3 // 2, real=True)
    power = np.abs(fft.rfft(anomalies, size)) ** 2
    covariance = fft.irfft(power, size)[: len(anomalies) // 2]
    if not (covariance < 0).any():
        return None
    correlation = covariance / covariance[0]
    first_negative = int(np.argmax(correlation < 0))
    rebound = correlation[max(first_negative, min(ECHO_LAGS, len(correlation) // 2)) :].max()
    # Bartlett's standard error, were there no correlation beyond the first decay.
    error = np.sqrt((2 * np.square(correlation[:first_negative]).sum() - 1) / len(values))
    if rebound < max(CYCLE_CORRELATION, CYCLE_STANDARD_ERRORS * error):
        return None
    return spacing * size / (1 + int(np.argmax(power[1:])))


def extinction_position(values: np.ndarray) -> int | None:
    """Where the closing run of zeros starts, unless the counts came back from one as long."""
    if not len(values) or values[-1] != 0 or values.min() < 0:
        return None
    present = np.flatnonzero(values)
    if not len(present):
        return 0
    longest_gap = np.diff(present).max(initial=1)
    return int(present[-1]) + 1 if len(values) - present[-1] > longest_gap else None


def _start_of_trend(values: np.ndarray) -> int:
    """Where to start looking for a long trend, so that a transient's tail is not taken for one."""
    early, size = int(EARLY_SHARE * len(values)), len(values)
    slope = Stretch(values[early:]).change().value / (size - early)
    residuals = values - slope * np.arange(size)
    means = block_means(residuals, BURN_IN_BLOCKS)
    if not _stands_out(means, int(EARLY_SHARE * len(means) / 2)):
        return early
    return min(max(early, burn_in_length(residuals)), size // 2)


def _stands_out(means: np.ndarray, block: int) -> bool:
    """Whether a block lies well outside the scatter of the second half's blocks."""
    late = means[len(means) // 2 :]
    return bool(abs(means[block] - late.mean()) > OUTLYING_SDS * late.std())


def _moves_one_way(values: np.ndarray) -> bool:
    """Catches growth that is too curved for a straight line to fit."""
    steps = np.diff(block_means(values, STEADY_CLIMB_BLOCKS))
    return bool((steps > 0).all() or (steps < 0).all())


def _on_even_grid(anomalies: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, float]:
    """The anomalies at even spacing with zeros in the gaps, which keeps a cycle in phase."""
    span = float(times[-1] - times[0])
    gaps = np.diff(times)
    if gaps.max() < LONG_INTERVAL * gaps.min():
        return anomalies, span / len(gaps)
    spacing = max(float(np.median(gaps)), span / (MOST_SLOTS_PER_OBSERVATION * len(times)))
    return np.bincount(np.rint((times - times[0]) / spacing).astype(int), anomalies), spacing
