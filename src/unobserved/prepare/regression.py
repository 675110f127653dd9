"""Least squares on categories and curves, each column over the rows that it has."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.errors import InputError

MOST_TERMS = 2000  # besides the levels of the largest factor, which cost next to nothing


@dataclass
class Design:
    """What to regress out. An intercept is implied."""

    curves: list[Floats] = field(default_factory=list)  # each of shape (rows, terms)
    factors: list[Ints] = field(default_factory=list)  # each a code for every row, from 0

    def __bool__(self) -> bool:
        return bool(self.curves or self.factors)

    def __add__(self, other: Design) -> Design:
        return Design(self.curves + other.curves, self.factors + other.factors)

    def take(self, rows: Ints) -> Design:
        return Design([terms[rows] for terms in self.curves], [codes_of(codes[rows]) for codes in self.factors])

    def plus(self, curves: Sequence[Floats]) -> Design:
        return Design([*self.curves, *curves], self.factors)


def codes_of(values: Floats | Ints) -> Ints:
    """Codes from 0 without holes. Gaps make a level of their own."""
    return np.unique(values, return_inverse=True)[1]


def curve(values: Floats, terms: int) -> Floats:
    """A natural cubic spline with knots at quantiles. One term is a straight line."""
    scaled = (values - values.mean()) / (values.std() or 1)
    knots = np.unique(np.quantile(scaled, np.linspace(0.03, 0.97, terms + 1)))
    cubes = np.maximum(scaled[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    basis = np.column_stack([scaled, slopes[:, :-1] - slopes[:, -1:]])
    basis -= basis.mean(axis=0)
    return basis / np.maximum(basis.std(axis=0), 1e-12)


def curve_terms(rows: int, curves: int = 1) -> int:
    """How many terms each curve gets: up to 5, while all together use a tenth of the rows at most."""
    return int(np.clip(rows // (10 * curves), 1, 5))


def regress_out(values: Floats, design: Design) -> tuple[Floats, int]:
    """The residuals, with NaN where `values` has it, and the degrees of freedom used besides the overall mean."""
    from scipy import sparse

    rows = len(values)

    def indicators(codes: Ints) -> sparse.csr_array:
        return sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)), shape=(rows, codes.max() + 1))

    # The largest factor is taken out by centring, so that thousands of subjects need no matrix of their own.
    largest, *others = sorted(design.factors, key=lambda codes: -codes.max()) or [np.zeros(rows, np.int64)]
    members = indicators(largest)
    blocks = [*map(sparse.csr_array, design.curves), *map(indicators, others)]
    terms = sparse.hstack(blocks, format="csr") if blocks else sparse.csr_array((rows, 0))
    if terms.shape[1] > MOST_TERMS:
        raise InputError(f"The adjustments need {terms.shape[1]:,} terms; the limit is {MOST_TERMS:,}.")

    def sums(chosen: slice | Ints) -> tuple[Floats, Floats, Floats]:
        part, levels = terms[chosen], members[chosen]
        return (part.T @ part).toarray(), (levels.T @ part).toarray(), levels.sum(axis=0)

    gaps = np.isnan(values)
    filled = np.where(gaps, 0, values)
    means = members.T @ filled / np.maximum(members.T @ ~gaps, 1)
    if not terms.shape[1]:
        return np.subtract(values, means[largest], order="F"), int(largest.max())
    products = terms.T @ filled

    def fit(columns: slice | list[int], gram: Floats, crossed: Floats, sizes: Floats) -> tuple[Floats, Floats, int]:
        """The slopes, the intercept of each level, and the rank."""
        term_means = crossed / np.maximum(sizes, 1)[:, None]
        levels, vectors = np.linalg.eigh(gram - crossed.T @ term_means)
        usable = levels > 1e-10 * rows
        vectors = vectors[:, usable]
        slopes = (vectors / levels[usable]) @ (vectors.T @ (products[:, columns] - crossed.T @ means[:, columns]))
        return slopes, means[:, columns] - term_means @ slopes, int(usable.sum())

    everything = sums(slice(None))
    slopes, intercepts, rank = fit(slice(None), *everything)
    for column in np.flatnonzero(gaps.any(axis=0)).tolist():
        absent = sums(np.flatnonzero(gaps[:, column]))
        present = (whole - part for whole, part in zip(everything, absent, strict=True))
        slopes[:, [column]], intercepts[:, [column]], _ = fit([column], *present)
    return np.subtract(values, terms @ slopes + intercepts[largest], order="F"), rank + int(largest.max())
