"""A column of unordered labels as one node of the graph.

Its levels get the scores that the related columns predict best: the first canonical variate. If those scores carry
all of the relation, as for an outcome, the category is searched like any column with few levels. If its
levels differ in several ways or lie in separate humps, as regions and species do, it is regressed out, and linked
afterwards to the columns that it shifts, unless it looks like their common effect.

Reference: Hotelling 1936, Biometrika 28:321 (canonical correlation). Its rank is tested by Bartlett's chi-square.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.prepare.cells import Column
from unobserved.prepare.knowledge import Knowledge
from unobserved.prepare.regression import Design, codes_of, regress_out
from unobserved.prepare.units import Unit
from unobserved.prepare.variables import Variables, z_scores
from unobserved.prepare.workbench import Workbench
from unobserved.stats.contrasts import contrasts_of, equivalent_chi_square

MOST_LEVELS = 30  # a longer list is one of subjects or plates, which is only regressed out
_MOST_RELATED = 30
_NESTED = 0.05  # of a category's variance: with less left, the groups and adjustments all but fix it
_CLEAR, _ABSENT = 12.0, 4.0  # chi-squares
_TRUSTED_ROWS = 4000


@dataclass(frozen=True)
class Profile:
    """How the columns differ between the levels of a category."""

    scores: Floats  # of each row's level; NaN for gaps
    related: Flags  # for each column
    searchable: bool  # by its scores


@dataclass(frozen=True)
class Removed:
    """A category that was regressed out, with what is needed to link it."""

    scores: Floats
    shifts: Floats  # (contrasts, variables), in the standard deviations that are left
    recorded: Floats  # (rows, variables), before it was regressed out


def profiles(categories: Mapping[str, Column], standard: Floats, design: Design) -> dict[str, Profile]:
    """`design` is what else will be regressed out of the `standard` columns."""
    values = z_scores(regress_out(standard, design)[0], np.isnan(standard).sum(axis=0))[0] if design else standard
    values, codes = (
        np.nan_to_num(values, posinf=0, neginf=0),
        {name: codes_of(own.values) for name, own in categories.items()},
    )
    return {
        name: _profile(column, values, design + Design(factors=[codes[other] for other in codes if other != name]))
        for name, column in categories.items()
    }


def _profile(column: Column, filled: Floats, design: Design) -> Profile:
    codes = codes_of(column.values)
    plain = contrasts_of(codes)
    left = regress_out(plain, design)[0] if design and plain.size else plain
    scores = np.where(np.isnan(column.values), np.nan, codes)
    if not plain.size or (left**2).mean() < _NESTED:
        return Profile(scores, np.zeros(filled.shape[1], bool), False)
    rows, terms = min(len(filled), _TRUSTED_ROWS), plain.shape[1]
    shifts = plain.T @ filled / len(filled)
    sizes = equivalent_chi_square(rows * (shifts**2).sum(axis=0), terms)
    related = sizes > _CLEAR + 2 * np.log(max(len(sizes) / 10, 1))
    chosen = np.argsort(-sizes.round(6), kind="stable")[: max(min(related.sum(), _MOST_RELATED, rows // 10), 1)]
    total, shifts = filled[:, chosen].T @ filled[:, chosen] / len(filled), shifts[:, chosen]
    squares, vectors = np.linalg.eigh(shifts @ np.linalg.lstsq(total, shifts.T, rcond=1e-9)[0])
    variate = plain @ vectors[:, -1]
    variate *= np.sign(variate[codes == 0][0].round(9)) or 1
    # Levels that score alike must stay apart.
    scores = variate + 1e-6 * scores
    further = -rows * np.log1p(-np.clip(squares[:-1], 0, 1 - 1e-9)).sum()
    one_way = equivalent_chi_square(further, max((terms - 1) * (len(chosen) - 1), 1)) < _ABSENT * 2
    predicted = filled[:, chosen] @ np.linalg.lstsq(total, shifts.T @ vectors[:, -1], rcond=1e-9)[0]
    one_hump = rows * _gain_of_humps(predicted, codes) < _CLEAR / 2
    searchable = one_hump and (one_way or _joins_columns(total, total - shifts.T @ shifts, rows))
    return Profile(scores, related, bool(related.any() and searchable and squares[-1] < 1 - _NESTED / 10))


def _gain_of_humps(values: Floats, codes: Ints) -> float:
    """The nats a row by which a hump for each level fits better than one. A cause makes humps; an effect only cuts."""
    counts = np.bincount(codes)
    means = np.bincount(codes, values) / counts
    within, total = (values - means[codes]).var() + 1e-12, values.var() + 1e-12
    density = np.exp(-((values[:, None] - means) ** 2) / within / 2) @ counts / len(codes) / np.sqrt(within)
    return float(np.log(density + 1e-300).mean() + (np.log(total) + 1) / 2)


def _joins_columns(total: Floats, within: Floats, rows: int) -> bool:
    """Holding a common effect fixed relates its independent causes, in more pairs than paths cancel by chance."""
    free, held = (
        rows * own**2 / np.maximum(np.outer(own.diagonal(), own.diagonal()), 1e-12) for own in (total, within)
    )
    return bool(((free < _ABSENT) & (held > _CLEAR)).sum() > len(total) * (len(total) - 2) / 4)


def can_come_first(name: str, found: Profile, names: Sequence[str], knowledge: Knowledge | None) -> bool:
    """Whether the knowledge lets a category cause every column that it is related to."""
    if knowledge is None:
        return True
    known = knowledge.constraints([*names, name], None)
    return not ((known.forbidden[-1, :-1] & found.related).any() or known.required[:, -1].any())


def add_scores(work: Workbench, scores: Mapping[str, Floats]) -> None:
    """Make these categories variables."""
    variables, added = work.variables, Variables.of(list(scores), np.array(list(scores.values())).T)
    standard, means, spreads = z_scores(added.values, added.gaps)
    variables.names = variables.names + added.names
    variables.values = np.asfortranarray(np.hstack([variables.values, added.values]))
    for part in ("lowest", "gaps", "whole"):
        setattr(variables, part, np.append(getattr(variables, part), getattr(added, part)))
    work.standard = np.asfortranarray(np.hstack([work.standard, standard]))
    work.units |= dict(zip(scores, map(Unit, means.tolist(), spreads.tolist(), strict=True), strict=True))


def record_shifts(column: Column, scores: Floats, recorded: Floats, design: Design) -> Removed:
    """`design` is all that was regressed out of the `recorded` variables, the category included."""
    codes = codes_of(column.values)
    rest = Design(design.curves, [factor for factor in design.factors if not np.array_equal(factor, codes)])
    contrasts, values = contrasts_of(codes), recorded
    if rest and contrasts.size:
        values = regress_out(recorded, rest)[0]
        directions, sizes, _ = np.linalg.svd(regress_out(contrasts, rest)[0], full_matrices=False)
        contrasts = directions[:, sizes**2 > 1e-6 * len(codes)] * np.sqrt(len(codes))
    seen = np.maximum((values == values).sum(axis=0), 1)
    shifts = contrasts.T @ np.nan_to_num(values) / seen
    within = np.nansum(values**2, axis=0) / seen - (shifts**2).sum(axis=0)
    return Removed(scores, shifts / np.sqrt(np.maximum(within, 1e-6)), recorded)
