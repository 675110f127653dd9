"""Logarithms for counts, heavily skewed abundances, and amounts whose effects multiply.

Everything else keeps its shape, because the methods read directions from skew and tails.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.errors import InputError
from unobserved.prepare.cells import Style
from unobserved.prepare.totals import FEWEST_PARTS, count_slopes, share_a_depth
from unobserved.prepare.variables import Variables, distinct, standardize, take_columns

_CLEAR_SKEW, _HEAVY_SKEW = 1.5, 2.5  # an exponential distribution has 2
_MILD_SKEW, _MOST_COLUMNS, _FEW_LEVELS = 0.5, 0.8, 20
_CLEARLY = 0.22  # of the unevenness; logarithms also lessen what a skewed common cause leaves, but not so far
_EXTREME_SKEW = 4  # for a column among ordinary ones, whose links to them a logarithm would bend
_FEWEST_COUNTS = 5
_TOP_RATING = 10  # scores of pain and the like stop here, and what they share is no depth
_PANEL = 20  # so many skewed whole numbers are one assay, not a patient's record
_PROBED_ROWS, _PROBED_COLUMNS = 5000, 50


@dataclass(frozen=True)
class Scale:
    logged: Flags
    counts: Flags  # those of the logged that are counts, which share a unit


def choose_scale(variables: Variables, standard: Floats, scale: str, style: Style, genome: bool) -> Scale:
    """`genome` says that the variables were picked from many more columns of counts."""
    nothing = np.zeros(len(variables.names), bool)
    if scale != "auto":
        refuse_negative(variables, ~nothing & (scale == "log"))
        return Scale(~nothing & (scale == "log"), nothing)
    if not style.schema:
        return _infer_scale(variables, standard, ~nothing, ~nothing, genome)
    declared = list(map(style.declared, variables.names))
    counts = np.array([own.type == "count" and own.scale != "raw" for own in declared])
    logged = counts | [own.scale == "log" for own in declared]
    refuse_negative(variables, logged)
    undecided = np.array([own.scale is None and own.type in (None, "continuous") for own in declared])
    found = _infer_scale(variables, standard, undecided, undecided & [own.type is None for own in declared], genome)
    return Scale(logged | (found.logged & undecided), counts | found.counts)


def _infer_scale(variables: Variables, standard: Floats, undecided: Flags, untyped: Flags, genome: bool) -> Scale:
    positive, nothing = variables.lowest >= 0, np.zeros(len(undecided), bool)
    if not (positive & undecided).any():
        return Scale(nothing, nothing)
    skews = _skews(standard, variables.gaps, positive)
    counts = _counts(variables, skews, genome) & untyped
    if counts.any():
        return Scale(counts, counts)
    amounts = _amounts(variables.values, skews)
    return Scale(amounts if amounts.all() else amounts | _multiplying(variables, skews), nothing)


def _skews(standard: Floats, gaps: Ints, wanted: Flags) -> Floats:
    skews = np.zeros(len(wanted))
    for column in np.flatnonzero(wanted):
        z = np.nan_to_num(standard[:, column]) if gaps[column] else standard[:, column]
        skews[column] = (z * z) @ z / max(len(z) - gaps[column], 1)
    return skews


def _amounts(values: Floats, skews: Floats) -> Flags:
    heavy = skews > _CLEAR_SKEW
    heavy[heavy] = [_spans_magnitudes(values[:, column], skews[column]) for column in np.flatnonzero(heavy)]
    abundances = heavy.mean() >= 0.5
    heavy &= abundances | (skews > _EXTREME_SKEW)
    if not heavy.any() or _adds_up(values, heavy, skews):
        return np.zeros_like(heavy)
    if abundances:  # they stay on one scale
        heavy[skews > 0.5] = [len(distinct(values[:, column])) > 2 for column in np.flatnonzero(skews > 0.5)]
    return heavy


def _multiplying(variables: Variables, skews: Floats) -> Flags:
    """The positive columns of a mildly skewed table, if their effects on each other clearly multiply."""
    amounts = variables.lowest > 0
    if amounts.mean() >= _MOST_COLUMNS and np.median(skews[amounts]) > _MILD_SKEW:
        amounts[amounts] = [len(distinct(column)) > _FEW_LEVELS for column in variables.values.T[amounts]]
        if amounts.mean() >= _MOST_COLUMNS and amounts.sum() >= _FEWEST_COUNTS:
            raw, log = _unevenness_by_scale(variables.values, amounts, skews + amounts * 100)
            return amounts & (log < _CLEARLY * raw)
    return np.zeros_like(amounts)


def refuse_negative(variables: Variables, logged: Flags) -> None:
    for column in np.flatnonzero((variables.lowest < 0) & logged):
        name = variables.names[column]
        raise InputError(f"The log scale needs values of 0 or more, but column {name!r} has negative ones.")


def holds_counts(frame: pd.DataFrame) -> bool:
    """Whether the columns that were not kept are, by a few hundred of them, a table of counts."""
    probed = frame.iloc[:_PROBED_ROWS, :: max(1, frame.shape[1] // 300)].select_dtypes("number")
    variables = Variables.of(probed.columns.tolist(), np.asfortranarray(probed.to_numpy(float, na_value=np.nan)))
    standard, spreads = standardize(variables.values, variables.gaps)
    skews = _skews(standard, variables.gaps, spreads > 0)[spreads > 0]
    variables = Variables.of(probed.columns[spreads > 0].tolist(), take_columns(variables.values, spreads > 0))
    return len(skews) >= _FEWEST_COUNTS and bool(_counts(variables, skews, genome=False).mean() >= 0.8)


def _counts(variables: Variables, skews: Floats, genome: bool) -> Flags:
    """The columns of counts: whole numbers from 0 up that, unlike ratings, are unbounded and scatter as Poisson's do.

    Ages and blood pressures are such numbers too. So in a narrow table the columns must also rise in proportion, or
    each reach from near zero into a long tail.
    """
    whole, nothing = (variables.lowest >= 0) & variables.whole, np.zeros(len(skews), bool)
    if whole.sum() < (2 if genome else FEWEST_PARTS):
        return nothing
    values = take_columns(variables.values, whole)
    means, highest = np.nanmean(values, axis=0), np.nanmax(values, axis=0)
    dispersions = np.nanvar(values, axis=0) / means
    scattered, tailed = nothing.copy(), nothing.copy()
    scattered[whole] = dispersions > 0.5
    if genome:
        return scattered
    if (np.mean(highest > _TOP_RATING) <= 0.1 and len(distinct(highest)) <= 5) or np.median(dispersions) < 0.9:
        return nothing
    most = whole.sum() >= max(_FEWEST_COUNTS, 0.8 * len(whole))
    if most and _in_proportion(values, means):
        return scattered
    if most and np.median(skews[whole]) > 0.5 and len(means) >= _PANEL:
        alike = np.mean((dispersions > 0.8) & (highest > 1)) >= 0.8
        if len(means) > _PROBED_COLUMNS or (alike and not _adds_up(variables.values, whole, skews)):
            return scattered
    tailed[whole] = (dispersions > 0.8) & (highest > 1) & (variables.lowest[whole] <= means / 3) & (skews[whole] > 0.5)
    if tailed.sum() >= (FEWEST_PARTS if tailed.mean() >= 0.5 else _FEWEST_COUNTS):
        counts = take_columns(variables.values, tailed)
        if np.nanmax(counts) > _TOP_RATING and share_a_depth(np.log1p(counts) / count_slopes(counts)):
            return tailed
    tailed[whole] &= np.nanquantile(values, 0.05, axis=0) <= means / 3
    enough = most and tailed.mean() >= 0.7 and not _adds_up(variables.values, whole, skews)
    return scattered & (tailed | (variables.lowest == 0) | (skews > 0.5)) if enough else nothing


def _in_proportion(counts: Floats, means: Floats) -> bool:
    """Whether one factor multiplies small and large columns alike, as depth does even where it leaves no skew."""
    large = np.argsort(-means)[: min((means > 5).sum(), 10 * _PROBED_COLUMNS)]
    if len(large) < _FEWEST_COUNTS:
        return False
    logs = np.log1p(take_columns(counts, large))
    logs = np.nan_to_num(logs - np.nanmean(logs, axis=0))
    level = logs.mean(axis=1)
    slopes = level @ logs / max(float(level @ level), 1e-12)
    explained = np.median(slopes**2 * level.var() / logs.var(axis=0)) - 1 / len(large)
    varied = np.quantile(means, 0.9) > 2 * np.quantile(means, 0.1)
    alike = np.mean(np.abs(slopes - 1) < 0.3) >= 0.8
    return bool(alike and (explained > 0.1 if varied else explained > 0.6 and level.std() > 0.2))


def _spans_magnitudes(values: Floats, skew: float) -> bool:
    """Whether the skew is in the bulk of the values, and not the work of outliers or of an on-off switch."""
    positive = values[values > 0]
    if len(distinct(positive)) < 8:
        return False
    median, high, higher = np.quantile(positive, [0.5, 0.95, 0.99])
    logs = np.log(positive / median)
    evened = abs(np.mean((logs - logs.mean()) ** 3)) < 0.6 * logs.std() ** 3
    open_ended = higher > 1.35 * high or len(positive) < 200  # too few to show where the tail ends
    return bool(high > 2.5 * median and open_ended and (evened or skew > _HEAVY_SKEW))


def log_shifts(values: Floats) -> Floats:
    """What to add to amounts that have zeros: a small quantile, which is in the column's own unit."""
    return np.array(
        [
            np.quantile(column[column > 0], 0.05) if (column == 0).any() and (column > 0).any() else 0.0
            for column in values.T
        ]
    )


def _adds_up(values: Floats, columns: Flags, skews: Floats) -> bool:
    """Whether effects add on the measured scale: related columns then scatter more evenly than their logarithms do."""
    raw, log = _unevenness_by_scale(values, columns, skews)
    return raw < log


def _unevenness_by_scale(values: Floats, columns: Flags, skews: Floats) -> tuple[float, float]:
    """Summed over the closest pairs of these columns: as measured, and of their logarithms."""
    chosen = np.argsort(-(skews + 1e6 * columns))[: min(_PROBED_COLUMNS, (skews > 0).sum())]
    probed = take_columns(values[:: max(1, len(values) // _PROBED_ROWS)], chosen)
    ranks = _ranks(probed)
    strengths = np.abs(ranks.T @ ranks / len(ranks) - np.eye(len(chosen)))
    pairs = [
        [first, second]
        for first, second in enumerate(strengths.argmax(axis=1))
        if columns[chosen[first]] and strengths[first, second] > 4 / np.sqrt(len(ranks))
    ]
    logs = np.log(probed + log_shifts(probed))
    firsts, seconds = np.array(pairs, int).reshape(-1, 2).T
    raw, log = (
        float(
            np.minimum(
                _unevenness(scale[:, firsts], scale[:, seconds]), _unevenness(scale[:, seconds], scale[:, firsts])
            ).sum()
        )
        for scale in (probed, logs)
    )
    return raw, log


def _unevenness(x: Floats, y: Floats) -> Floats:
    """For each column of y, how much the size of its residuals follows the same column of x."""
    seen = ~np.isnan(x + y)
    x, y = (own - np.nanmean(own, axis=0) for own in (np.where(seen, x, np.nan), np.where(seen, y, np.nan)))
    residuals = y - x * np.nansum(x * y, axis=0) / np.maximum(np.nansum(x * x, axis=0), 1e-300)
    ranks, sizes = _ranks(x), np.abs(residuals - np.nanmedian(residuals, axis=0))
    return np.abs([(ranks * _ranks(own)).sum(axis=0) for own in (residuals, sizes)]).sum(axis=0) / len(x)


def _ranks(values: Floats) -> Floats:
    ranks = pd.DataFrame(values).rank().to_numpy()
    ranks = np.nan_to_num(ranks - np.nanmean(ranks, axis=0))
    return ranks / np.maximum(ranks.std(axis=0), 1e-12)
