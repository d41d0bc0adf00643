"""Cycles: finding a period, taking the cycle out of a series, and windows of whole cycles."""

import math

import numpy as np
from scipy import fft

from ecosim.series.longrun import block_means
from ecosim.series.observations import LONG_INTERVAL

# The autocorrelation must come back to this value, and to this many standard errors.
CYCLE_CORRELATION = 0.35
CYCLE_STANDARD_ERRORS = 3.0
# Overcompensation makes a stable population zigzag, but the echo fades within this many lags.
ECHO_LAGS = 20
# Half of a series may be burn-in, and the other half must still show the cycle twice.
FEWEST_CYCLES = 4
_MOST_SLOTS_PER_OBSERVATION = 4
_MOST_PHASES = 200
_PEAK_BLOCKS = 200


def cycle_period(values: np.ndarray, times: np.ndarray) -> float | None:
    """The period, if the autocorrelation about a line turns negative and comes back strongly."""
    anomalies, spacing = _on_even_grid(_detrended(values, times), times)
    size = fft.next_fast_len(len(anomalies) * 3 // 2, real=True)
    spectrum = fft.rfft(anomalies, size)
    power = spectrum.real**2 + spectrum.imag**2
    covariance = fft.irfft(power, size)[: len(anomalies) // 2]
    if not (covariance < 0).any():
        return None
    correlation = covariance / covariance[0]
    first_negative = int(np.argmax(correlation < 0))
    zigzags = first_negative <= 2
    first_lag = max(first_negative, min(ECHO_LAGS, len(correlation) // 2) if zigzags else 0)
    rebound = first_lag + int(np.argmax(correlation[first_lag:]))
    # Bartlett's standard error, were there no correlation beyond the first decay.
    error = np.sqrt((2 * np.square(correlation[:first_negative]).sum() - 1) / len(values))
    if correlation[rebound] < max(CYCLE_CORRELATION, CYCLE_STANDARD_ERRORS * error):
        return None
    # The rebound is a whole number of periods away, so anything much slower is a wandering level.
    slowest = max(1, round(size / (1.5 * rebound)))
    peak = slowest + int(np.argmax(power[slowest:]))
    return spacing / _peak_frequency(anomalies, peak / size, 1 / size)


def count_cycles(times: np.ndarray, period: float) -> int:
    """How many whole cycles the observations cover, each standing for the interval before it."""
    spacing = (times[-1] - times[0]) / (len(times) - 1)
    return int((times[-1] - times[0] + 1.5 * spacing) / period)


def start_of_cycles(times: np.ndarray, period: float, cycles: int) -> int:
    """The position at which the last so many cycles start."""
    spacing = (times[-1] - times[0]) / (len(times) - 1)
    return int(np.searchsorted(times, times[-1] - cycles * period + min(spacing, period) / 2))


def seasonally_adjusted(values: np.ndarray, times: np.ndarray, period: float) -> np.ndarray:
    """The values less the cycle's mean shape, as the second half shows it.

    The shape is fitted beside a line, so that a trend stays in the series, and averages zero
    over the phases, so that the level stays too.
    """
    late = start_of_cycles(times, period, max(count_cycles(times, period) // 2, 2))
    phases = round(min(max(period * (len(times) - 1) / (times[-1] - times[0]), 1), _MOST_PHASES))
    phase = np.rint((times - times[-1]) * (phases / period)).astype(int) % phases
    sizes = np.bincount(phase[late:], minlength=phases)
    mean_value, mean_time = (
        np.bincount(phase[late:], column[late:], phases) / np.maximum(sizes, 1)
        for column in (values, times)
    )
    within = times[late:] - mean_time[phase[late:]]
    slope = within @ values[late:] / (within @ within) if within.any() else 0.0
    shape = mean_value - slope * mean_time
    return values - np.where(sizes, shape - shape[sizes > 0].mean(), 0)[phase]


def _detrended(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    anomalies, elapsed = values - values.mean(), times - times.mean()
    residuals = anomalies - elapsed * (elapsed @ anomalies / (elapsed @ elapsed))
    # What is left of a straight line is rounding error, which has cycles of its own.
    return residuals if residuals @ residuals > 1e-18 * (values @ values) else 0 * residuals


def _on_even_grid(anomalies: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, float]:
    """The anomalies at even spacing with zeros in the gaps, which keeps a cycle in phase."""
    span = float(times[-1] - times[0])
    gaps = np.diff(times)
    if gaps.max() < LONG_INTERVAL * gaps.min():
        return anomalies, span / len(gaps)
    spacing = max(float(np.median(gaps)), span / (_MOST_SLOTS_PER_OBSERVATION * len(times)))
    return np.bincount(np.rint((times - times[0]) / spacing).astype(int), anomalies), spacing


def _peak_frequency(anomalies: np.ndarray, near: float, step: float) -> float:
    """The top of the periodogram within a step of a frequency, in cycles an observation.

    A window of whole cycles needs the period to a small part of the Fourier transform's step.
    """
    places = np.arange(len(anomalies), dtype=float)
    blocks = max(_PEAK_BLOCKS, math.ceil(8 * near * len(anomalies)))
    anomalies, places = block_means(anomalies, blocks), block_means(places, blocks)
    waves = anomalies * np.hanning(len(places)) * np.exp(-2j * np.pi * near * places)
    # Shifted to the peak, the series is slow, and a few blocks hold all that is needed of it.
    waves, places = block_means(waves, 50), block_means(places, 50)
    shifts = np.linspace(-step, step, 101)
    best = np.argmax(np.abs(np.exp(-2j * np.pi * np.outer(shifts, places)) @ waves))
    return min(near + shifts[best], 0.5)
