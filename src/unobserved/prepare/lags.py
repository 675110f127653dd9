"""From times to steps: how long a lag of 1 is, and how many steps lie between two rows."""

from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.sample import Adjustment, Timing
from unobserved.prepare.covariates import Covariates
from unobserved.prepare.ledger import Ledger
from unobserved.prepare.options import Options
from unobserved.prepare.regression import Design
from unobserved.prepare.seasons import YEAR

_UNITS = (("day", 1.0), ("hour", 1 / 24), ("minute", 1 / 1440), ("second", 1 / 86400))
_STRAY_REPEATS = 0.02  # of the rows, as when clocks go back; more are samples that were taken side by side
_REGULAR_SHARE = 0.25
_OFF_THE_BEAT = 0.2  # of a step


def timing_of(covariates: Covariates, rows: Ints, options: Options, ledger: Ledger, drawn: bool) -> Timing | None:
    """None where no lags are to be looked for. If the rows were `drawn` at random, none has its past."""
    longest = None if options.lags == "auto" else int(options.lags)
    if longest == 0 or covariates.times is None:
        return None
    if drawn:
        cause = "rows drawn from a streamed table do not follow each other. Give a stretch of it as a data frame."
        if longest:
            raise InputError(f"Cannot look for lags: {cause}")
        ledger.steps.append(f"No lags were looked for: {cause}")
        return None
    if options.rows == "independent" or options.observations:
        if longest:
            raise InputError("Lags need rows in order: not independent ones, nor a matrix of correlations.")
        return None
    if covariates.time is None:
        return Timing(np.asarray(covariates.times).astype(np.int64), longest, "row")
    name = next(name for name, role in ledger.roles.items() if role == "time")
    times, dated = covariates.time.values, covariates.time.kind == "date"
    together = np.ones(len(rows) - 1, bool) if covariates.groups is None else np.diff(covariates.groups) == 0
    intervals = np.diff(times)[together]
    if repeats := np.count_nonzero(intervals == 0):
        first = times[1:][together][intervals == 0][0]
        when = np.datetime64(round(first * 86400), "s").astype(str).removesuffix("T00:00:00") if dated else f"{first:g}"
        cause = (
            f"{repeats:,} row(s) repeat a time in one group, first at {name} = {when}. "
            "Name each row's run, site or subject with --group, or average the repeats."
        )
        if longest:
            raise InputError(f"Lags need one row for each time, but {cause}")
        stray = repeats <= _STRAY_REPEATS * len(rows)
        ledger.steps.append(f"{'No lag reaches across a repeat' if stray else 'No lags were looked for'}: {cause}")
        if not stray:
            return None
    if not intervals.any():
        return Timing(np.zeros(len(rows), np.int64), longest, name)
    size, unit, length = _step(intervals[intervals > 0], dated)
    if (size, unit) == (1, "day") and (weekdays := _weekdays(times)) is not None:
        times, unit = weekdays.astype(float), "weekday"
    spans = np.diff(times) / length
    strides = np.where(together & (spans > 0), np.clip(np.rint(spans), 1, len(rows)), 0).astype(np.int64)
    if (uneven := np.mean(np.abs(spans - strides)[together] > _OFF_THE_BEAT)) > 0.05:
        ledger.steps.append(
            f"The times are uneven: {uneven:.0%} of the intervals were rounded to whole steps of {size:g} "
            f"{f'{unit}(s)' if unit else f'in {name}'}, so lags are approximate."
        )
    # Each group starts at its own date, so that rows of one date have one step.
    steps, starts = np.cumsum(np.append(0, strides), dtype=np.int64), np.append(True, ~together)
    offsets = np.rint((times[starts] - times.min()) / length).astype(np.int64) - steps[starts]
    return Timing(steps + offsets[np.cumsum(starts) - 1], longest, name, size, unit)


def with_adjustment(timing: Timing, design: Design, weights: Floats | None) -> Timing:
    rows = len(timing.steps)
    terms = np.hstack([np.empty((rows, 0)), *design.curves])
    return replace(timing, adjustment=Adjustment(terms, np.ones(rows) if weights is None else weights))


def _step(intervals: Floats, dated: bool) -> tuple[float, str | None, float]:
    """The usual interval: its size, the unit of that, and its length in the column's own numbers."""
    usual = np.quantile(intervals, 0.5, method="lower")
    length = float(intervals[np.abs(intervals / usual - 1) < 0.45].mean())
    if np.mean(np.isclose(intervals, usual, rtol=1e-3)) > 0.6:
        length = float(usual)
    shortest = intervals.min()
    beats = intervals / shortest
    if np.mean(beats < 1.01) > _REGULAR_SHARE and np.allclose(beats, np.rint(beats), rtol=0, atol=0.01):
        length = float(shortest)  # an even series with many rows absent
    if not dated:
        return float(f"{length:.4g}"), None, length
    months = 12 * length / YEAR
    if round(months) and abs(months / round(months) - 1) < 0.04:
        whole = round(months)
        return (whole / 12, "year", length) if whole % 12 == 0 else (float(whole), "month", length)
    unit, days = next((entry for entry in _UNITS if length > 0.999 * entry[1]), _UNITS[-1])
    return float(f"{length / days:.4g}"), unit, length


def _weekdays(days: Floats) -> Ints | None:
    """The count of weekdays, for a daily series that has no weekends: there, Monday follows Friday."""
    dates = np.floor(days).astype("datetime64[D]")
    return np.busday_count(dates.min(), dates) if np.is_busday(dates).all() and np.ptp(days) > 14 else None
