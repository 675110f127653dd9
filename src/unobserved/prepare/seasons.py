"""The cycles that columns share.

A season is a line in the spectrum: a sinusoid that keeps its phase. Peaks of the pooled periodogram propose periods,
and each must then improve a vector autoregression, since feedback and shared noise make peaks of their own.
"""

from collections.abc import Callable

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.prepare.regression import Design, regress_out

YEAR = 365.2425
_HARMONICS = 3
_MOST_FOUND = 4
_FALSE_ALARMS = 0.002  # the share of tables without a season in which one is found
_GRID_CELLS = 1 << 19
_PADDING = 4
_NEIGHBOURS = 10 * _PADDING  # frequencies on each side that give the background of a peak
_PEAKS = 5  # that are tested
_ORDER, _MOST_COMPONENTS, _ROWS_A_TERM = 3, 20, 5  # of the autoregression
_DRIFT, _AS_GOOD = 0.1, 6.6  # cycles over the whole span, and chi-square, that rounding a period may cost


def harmonics(times: Floats, period: float) -> Floats:
    orders = np.arange(1, np.clip(len(times) // 20, 1, _HARMONICS) + 1)
    angles = np.outer((times - times.min()) * (2 * np.pi / period), orders)
    return np.hstack([np.sin(angles), np.cos(angles)])


def calendar_periods(days: Floats) -> list[float]:
    """The year and the day, where the dates cover them and are close enough together to show them."""
    steps = np.diff(np.unique(days))
    return [period for period in (YEAR, 1.0) if np.ptp(days) > 0.75 * period and np.median(steps) < 0.4 * period]


def find_periods(values: Floats, times: Floats, design: Design) -> list[float]:
    """The periods of the sharp peaks that remain in the columns' pooled spectrum once `design` is taken out."""
    periods: list[float] = []
    while len(periods) < min(_MOST_FOUND, len(times) // 30) and len(np.unique(times)) >= 12:
        residuals = np.nan_to_num(regress_out(values, design)[0])
        residuals /= np.maximum(residuals.std(axis=0), 1e-9)
        if not (peaks := _sharp_peaks(_whitened(residuals, times), times)):
            break
        evidence = _line_test(residuals, times, design)
        if (peak := next((peak for peak in peaks if evidence(peak) > 0), None)) is None:
            break
        frequency, step = _refined(peak, residuals, times, design), _usual_step(times)
        whole = 1 / (step * max(round(1 / (frequency * step)), 2))
        close = abs(whole - frequency) * np.ptp(times) < _DRIFT and evidence(whole) > evidence(frequency) - _AS_GOOD
        periods.append(1 / (whole if close else frequency))
        design = design.plus([harmonics(times, periods[-1])])
    return periods


def _whitened(residuals: Floats, times: Floats) -> Floats:
    """Less what each row repeats of the one before, since a detrended random walk looks like a slow cycle."""
    follows = np.append(False, np.diff(times) > 0)[:, None]
    before = np.roll(residuals, 1, axis=0) * follows
    memory = (residuals * before).sum(axis=0) / np.maximum((before**2).sum(axis=0), 1e-9)
    fresh = (residuals - memory.clip(0, 1) * before) * (follows if follows.mean() > 0.8 else 1)
    return fresh / np.maximum(fresh.std(axis=0), 1e-9)


def _usual_step(times: Floats) -> float:
    return float(np.median(np.diff(np.unique(times))))


def _sharp_peaks(residuals: Floats, times: Floats) -> list[float]:
    """Their frequencies, highest peak first."""
    from scipy.ndimage import median_filter

    span = np.ptp(times)
    step = max(_usual_step(times), span / _GRID_CELLS)
    cells = np.rint((times - times.min()) / step).astype(np.int64)
    size = _PADDING * (cells.max() + 1)
    frequencies = np.fft.rfftfreq(size, step)
    power = np.zeros(len(frequencies))
    for column in residuals.T:
        power += np.abs(np.fft.rfft(np.bincount(cells, column), int(size))) ** 2
    # Drifting series have a sloping spectrum, so a peak has to stand above the higher of its two sides.
    sides = [median_filter(power, _NEIGHBOURS + 1, origin=shift * _NEIGHBOURS // 2, mode="mirror") for shift in (-1, 1)]
    heights = np.cbrt(power / np.maximum(np.maximum(*sides), 1e-300))  # cube roots of such sums are close to normal
    centre = np.median(heights)
    scatter = max(1.4826 * np.median(np.abs(heights - centre)), 1 / np.sqrt(9 * residuals.shape[1]))
    clear = heights > centre + scatter * np.sqrt(2 * np.log(len(power) / _FALSE_ALARMS))
    clear &= frequencies * span > 1.3  # anything slower is trend
    clear &= (power >= np.roll(power, 1)) & (power >= np.roll(power, -1))
    return frequencies[clear][np.argsort(-power[clear])[:_PEAKS]].tolist()


def _line_test(residuals: Floats, times: Floats, design: Design) -> Callable[[float], float]:
    """For a frequency: Bartlett's chi-square for its sinusoid in the principal components, less what it needs."""
    from scipy.special import chdtri

    rows, follows = len(times), np.append(False, np.diff(times) > 0)
    order = _ORDER if follows.mean() > 0.8 else 0
    count = int(np.clip(min(rows // (_ROWS_A_TERM * (order + 1)), _GRID_CELLS // rows), 1, _MOST_COMPONENTS))
    vectors, levels, _ = np.linalg.svd(residuals, full_matrices=False)
    now = vectors[:, levels > 1e-6 * levels[0]][:, :count] * np.sqrt(rows)
    past = [now]
    for _ in range(order):
        past.append(np.roll(past[-1], 1, axis=0) * follows[:, None])
    before, used = regress_out(np.hstack(past), design)
    before = before[:, now.shape[1] :]
    inverse, used = np.linalg.pinv(before.T @ before, 1e-12, hermitian=True), used + before.shape[1]
    left = now - before @ (inverse @ (before.T @ now))
    precision = np.linalg.pinv(left.T @ left, 1e-12, hermitian=True)
    needed = chdtri(2 * now.shape[1], _FALSE_ALARMS / len(np.unique(times)))

    def evidence(frequency: float) -> float:
        angles = 2 * np.pi * frequency * (times - times.min())
        waves = regress_out(np.column_stack([np.sin(angles), np.cos(angles)]), design)[0]
        waves -= before @ (inverse @ (before.T @ waves))
        overlap = waves.T @ left
        kept = np.linalg.det(np.eye(2) - np.linalg.pinv(waves.T @ waves, 1e-8) @ overlap @ precision @ overlap.T)
        return float(-(rows - used - now.shape[1] / 2 - 2) * np.log(max(kept, 1e-300)) - needed)

    return evidence


def _refined(frequency: float, residuals: Floats, times: Floats, design: Design) -> float:
    """The frequency near the given one that explains most, by ever finer grids."""
    reach = 0.6 / np.ptp(times)
    for _ in range(5):
        trials = frequency + reach * np.linspace(-1, 1, 7)
        angles = np.outer(2 * np.pi * (times - times.min()), trials)
        waves = regress_out(np.hstack([np.sin(angles), np.cos(angles)]), design)[0]
        gains = []
        for pair in (waves[:, trial :: len(trials)] for trial in range(len(trials))):
            overlap = pair.T @ residuals
            gains.append(np.sum(overlap * (np.linalg.pinv(pair.T @ pair, 1e-8) @ overlap)))
        frequency, reach = trials[np.argmax(gains)], reach / 3
    return frequency
