"""Columns that others determine: duplicates, and totals beside their parts.

They would make the correlation matrix singular. Which column goes depends on the values, never on their order:
of a sum and its parts the sum, and of two duplicates the one with more gaps or the longer name. Sums are looked for in
up to 5,000 columns, if there are more complete rows than columns. Past 250, a coarsely rounded one can be missed.
"""

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.wording import listing
from unobserved.prepare.variables import Variables, take_columns

_SPARE_ROWS = 8  # beyond one for each column; with fewer, a linear relation can hold by chance
_MOST_COLUMNS = 5000  # for the search for sums, whose cost is cubic
_NARROW = 250
_NEARLY = 1e-3  # unexplained variance below which a relation is examined
_EXACTLY = 1e-9


def find_redundant(
    standard: Floats, names: list[str], gaps: Ints, dof_used: int = 0
) -> tuple[dict[int, str], list[set[str]]]:
    """The position of each column to leave out, with the reason; and the sets of names that have a fixed total."""
    rows, columns = standard.shape
    spare = _SPARE_ROWS + dof_used
    if columns < 2 or (not gaps.any() and columns <= min(rows - spare, _MOST_COLUMNS) and _clearly_regular(standard)):
        return {}, []
    probe = np.random.default_rng(0).normal(size=rows) / np.sqrt(rows)
    prints = np.abs(probe @ (np.nan_to_num(standard) if gaps.any() else standard))
    preference = [(gap, len(name), name) for gap, name in zip(gaps.tolist(), names, strict=True)]
    reasons = _duplicates(standard, prints, preference)
    shares: list[set[str]] = []

    order = [column for column in np.lexsort((prints, gaps)) if column not in reasons]
    complete = np.ones(rows, bool)
    for count, column in enumerate(order):
        if gaps[column]:
            remaining = complete & ~np.isnan(standard[:, column])
            if remaining.sum() <= count + spare:  # the columns with most gaps cannot be examined
                order = order[:count]
                break
            complete = remaining
    if 1 < len(order) <= min(complete.sum() - spare, _MOST_COLUMNS):
        block = take_columns(standard, np.array(order))[complete]
        for total, parts, summed, closed in _relations(block, [preference[column] for column in order]):
            others = listing(sorted(names[order[part]] for part in parts), 5)
            how = "duplicate of" if len(parts) == 1 else "sum of" if summed else "determined by"
            reasons[order[total]] = f"{how} {others}"
            if closed and len(parts) > 1:
                shares.append({names[order[member]] for member in (total, *parts)})
    return reasons, shares


def are_shares(variables: Variables, rest: Floats | None = None) -> bool:
    """Whether the rows add up to a fixed total, such as 1 or 100, even where rounding or width hides the sum.

    The `rest` of each row's total may lie in other columns, provided that it is the smaller part.
    """
    if len(variables.names) < 3 or not (variables.lowest >= 0).all():
        return False
    step = max(1, len(variables.values) // 50)
    few = variables.values[::step]
    with np.errstate(all="ignore"):
        totals = few.sum(axis=1) + (0 if rest is None else rest[::step])
        few, totals = few[~np.isnan(totals)], totals[~np.isnan(totals)]
        if len(few) < _SPARE_ROWS or few.sum() < totals.sum() / 2:
            return False
        whole = 10 ** np.round(np.log10(totals.mean()))
        steadiness = 0.02 if (np.abs(totals / whole - 1) < 0.05).all() else 1e-6
        return bool(totals.var() < steadiness * few.var(axis=0).sum())


def _clearly_regular(standard: Floats) -> bool:
    """A quick look at the first rows: a relation would leave a pivot near 0."""
    from scipy.linalg.lapack import dpstrf, sgetrf

    columns = standard.shape[1]
    if columns <= _NARROW:
        few = standard[: 2 * columns + 50]
        return dpstrf(few.T @ few / len(few), tol=5 * _NEARLY)[2] == columns
    # A quarter of the work, for a look that may pass over a sum whose parts were coarsely rounded.
    few = np.array(standard[: columns + 32], np.float32, order="F")
    pivots = np.abs(sgetrf(few, overwrite_a=True)[0].diagonal())
    return bool((pivots > 0.05 * np.sqrt(np.arange(columns) / 4 + 1)).all())


def _duplicates(standard: Floats, prints: Floats, preference: list[tuple]) -> dict[int, str]:
    """Equal up to units and sign. Such columns have the same projection on a random vector."""
    reasons = {}
    order = np.argsort(prints)
    edges = np.flatnonzero(np.diff(np.diff(prints[order]) < 1e-7, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        run = order[start : stop + 1]
        kept, *rest = sorted(run.tolist(), key=preference.__getitem__)
        for other in rest:
            if any(np.allclose(standard[:, kept], sign * standard[:, other], 0, 1e-5, True) for sign in (1, -1)):
                reasons[other] = f"duplicate of {preference[kept][-1]}"
    return reasons


def _relations(block: Floats, preference: list[tuple]) -> list[tuple[int, Ints, bool, bool]]:
    """Each column to leave out, the columns that determine it, whether they add up to it, or with it to a constant."""
    from scipy.linalg.lapack import dpstrf

    block = block - block.mean(axis=0)
    spreads = block.std(axis=0)
    block /= np.where(spreads > 1e-9, spreads, np.inf)
    gram = block.T @ block / len(block)
    np.fill_diagonal(gram, 1)
    _, pivots, rank, _ = dpstrf(gram, tol=_NEARLY)
    base, dependent = pivots[:rank] - 1, pivots[rank:] - 1
    if not len(dependent) or rank + _SPARE_ROWS > len(np.unique(block[:, base].sum(axis=1).round(9))):
        return []  # none, or the rows repeat each other
    inverse = np.linalg.inv(gram[np.ix_(base, base)])

    vectors = []
    for column in dependent:
        vector = np.zeros(len(gram))
        vector[base], vector[column] = -inverse @ gram[base, column], 1
        unexplained = np.mean((block @ vector) ** 2)
        errors = np.sqrt(unexplained * inverse.diagonal() / (len(block) - rank))
        vector[base] *= np.abs(vector[base]) > 6 * errors + 1e-7
        rounding = sum((vector[part] * _step(block[:, part])) ** 2 / 12 for part in np.flatnonzero(vector))
        if unexplained <= 3 * rounding + _EXACTLY and np.count_nonzero(vector) > 1:
            vectors.append(vector)

    found = []
    while vectors:
        vector = vectors.pop(int(np.argmin([np.count_nonzero(vector) for vector in vectors])))
        members = np.flatnonzero(vector)
        if len(members) < 2:
            continue
        alone = [side[0] for side in (np.flatnonzero(vector > 0), np.flatnonzero(vector < 0)) if len(side) == 1]
        if len(members) == 2:
            total = max(members, key=preference.__getitem__)
        else:
            total = (
                alone[0] if alone else max(members, key=lambda part: (np.round(abs(vector[part]), 6), preference[part]))
            )
        closed = len(set(np.sign(vector[members]))) == 1
        found.append((int(total), members[members != total], bool(alone), closed))
        vectors = [other - vector * other[total] / vector[total] for other in vectors]
        vectors = [
            other * (np.abs(other) > 1e-3 * np.abs(other).max()) if other[members].any() else other for other in vectors
        ]
    return found


def _step(values: Floats) -> float:
    """The unit that the values were rounded to, or something smaller. A few distinct values are taken as exact."""
    steps = np.diff(np.unique(values))
    return float(steps.min()) if len(steps) >= 20 else 0.0
