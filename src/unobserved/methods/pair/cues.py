"""Cheap signs of which of two measured variables is the cause, as plain functions of two arrays.

Measured pairs seldom follow a model closely enough for a test of its residuals to settle the direction. They do tend to
differ in kind: a cause is often set or sampled on a fixed set of levels, and an effect has the longer tails. None of
this is a theorem, so each cue means only what `calibration` has measured on pairs of known order.

Every cue takes two standardized, complete columns, lies between -1 and 1, is positive for x -> y and changes sign when
they swap. None depends on the order of the rows. `measure_cues` takes raw columns and gives them all.

The location-scale model is that of Immer et al. 2023 (LOCI), with the mean absolute residual for a scale as in Strobl
and Lasko 2023 (GRCI).
"""

import math
from collections.abc import Callable

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.pair.regression import Regressor
from unobserved.methods.pair.row_evidence import location_scale_gain, spread_ties
from unobserved.methods.pair.rows import standardize

_GOLDEN = (math.sqrt(5) - 1) / 2
_FITTED_ROWS = 2000
_MOST_BINS = 12


def even_levels(x: Floats, y: Floats) -> float:
    """Doses, hours and months come in three or more levels with about as many rows each. Effects hardly ever do."""

    def evenness(values: Floats) -> float:
        counts = _counts(values)
        return _evenness(counts) if len(counts) < len(values) / 4 else 0.0

    return evenness(x) - evenness(y)


def flat_histogram(x: Floats, y: Floats) -> float:
    """A setting that was swept or drawn at random fills its range evenly, however many values it takes."""
    return traits(x)[0] - traits(y)[0]


def repeated_levels(x: Floats, y: Floats) -> float:
    """A cause tends to keep to levels that recur. An effect scatters into values that are seen once."""
    return traits(x)[1] - traits(y)[1]


def traits(values: Floats) -> tuple[float, float, float]:
    """One column's terms of `flat_histogram`, `repeated_levels` and `two_values`."""
    ordered, bins = np.sort(values), int(np.clip(math.sqrt(len(values)) / 2, 4, _MOST_BINS))
    counts = heights = np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])).astype(float)
    if len(counts) > _MOST_BINS:
        inner = ordered[0] + (ordered[-1] - ordered[0]) / bins * np.arange(1, bins)
        heights = np.diff(np.r_[0.0, ordered.searchsorted(inner), len(ordered)])
    repeated = -math.log(np.count_nonzero(counts == 1) / len(counts) + 0.05) / math.log(21)
    return _evenness(heights), repeated, -float(len(counts) == 2)


def two_values(x: Floats, y: Floats) -> float:
    """Yes-or-no columns are outcomes as often as causes, so this takes back what `repeated_levels` grants them."""
    return traits(x)[2] - traits(y)[2]


def short_tails(x: Floats, y: Floats) -> float:
    """At equal variance, a cause tends to have the larger mean absolute deviation. RECI and SLOPE gain from this."""
    first, second = (np.abs(values - np.median(values)).mean() for values in (x, y))
    return math.tanh(3 * (math.log(first) - math.log(second)))


def location_scale(x: Floats, y: Floats) -> float:
    """From the log likelihood ratio a row, with a curve and noise of any shape whose size follows the cause."""
    # Sorted rows, evenly thinned and with evenly spread ties, stand in for random draws: row order cannot matter.
    kept = np.linspace(0, len(x) - 1, min(len(x), _FITTED_ROWS)).round().astype(int)
    rows = np.lexsort((x * y, x + y))[kept]
    x, y = x[rows], y[rows]
    if not (np.ptp(x) and np.ptp(y)):
        return 0.0
    return math.tanh(5 * (_location_scale_gain(x, y) - _location_scale_gain(y, x)))


CUES: dict[str, Callable[[Floats, Floats], float]] = {
    cue.__name__: cue for cue in (even_levels, flat_histogram, repeated_levels, two_values, short_tails, location_scale)
}


def measure_cues(x: Floats, y: Floats) -> dict[str, float]:
    """Every cue, for two complete columns in any units. The calibration knows 20 to 4000 rows."""
    if not (np.ptp(x) and np.ptp(y)):
        return dict.fromkeys(CUES, 0.0)
    x, y = standardize(x).values, standardize(y).values
    return {name: cue(x, y) for name, cue in CUES.items()}


def _counts(values: Floats) -> Floats:
    return np.unique(values, return_counts=True)[1].astype(float)


def _evenness(counts: Floats) -> float:
    """1 for three or more equal counts, and 1 / e for those that are 0.05 nats from equal."""
    shares = counts[counts > 0] / counts.sum()
    return math.exp(-20 * (math.log(len(counts)) + shares @ np.log(shares))) if len(counts) > 2 else 0.0


def _location_scale_gain(cause: Floats, effect: Floats) -> float:
    rows = np.lexsort((effect, cause))
    regressor, untied = Regressor(cause[rows]), spread_ties(effect[rows], np.arange(len(rows)) * _GOLDEN % 1 - 0.5)
    return location_scale_gain(untied, regressor.location_scale(untied, regressor.additive(untied)))
