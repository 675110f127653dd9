"""Correlations between columns, and how many independent rows each one is worth."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.controls import UNSTEERED, Controls
from unobserved.core.sample import Census, Sample
from unobserved.core.threads import map_threads
from unobserved.stats.autocorrelation import autocorrelation_of

_TILE = 1024  # columns at a time, which bounds the temporary arrays
_WORTH_HALVING = 200  # columns, from which two threads beat one
_MOST_IMPLIED = 2048  # columns
_CHUNK_CELLS = 4_000_000  # cells at a time, so that Ctrl-C never waits long for a product
_MOST_THREADS = 8  # each holds a chunk
_FEW_SHARED = 20  # rows, below which a pair's own correlation says less than the other columns do
_GO_BETWEENS = 12
_AT_ONCE = 25  # columns


@dataclass(frozen=True)
class Moments:
    """Sums over the rows that a left and a right column share. The moments of chunks of rows add up.

    Every field broadcasts to (left columns, right columns); without gaps only `products` is that large.
    """

    counts: Floats
    products: Floats
    left_sums: Floats
    right_sums: Floats
    left_squares: Floats
    right_squares: Floats

    def __add__(self, other: Moments) -> Moments:
        return Moments(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def correlations(self) -> Floats:
        """Pairwise-complete correlations; 0 where the shared rows are too few or do not vary."""
        counts = np.maximum(self.counts, 1)
        matrix = (self.left_sums / counts) * self.right_sums
        np.subtract(self.products, matrix, out=matrix)
        for sums, squares in ((self.left_sums, self.left_squares), (self.right_sums, self.right_squares)):
            spread = squares - sums**2 / counts
            usable = (spread > 1e-12 * squares) & (counts > 2)
            matrix *= usable / np.sqrt(np.where(usable, spread, 1))
        return np.clip(matrix, -1, 1, out=matrix)


def moments(left: Floats, right: Floats | None = None) -> Moments:
    """The moments of a chunk of rows, with NaN for gaps. Columns should be roughly centred, or digits are lost."""
    right = left if right is None else right
    left_sums = np.einsum("ij->j", left)
    right_sums = left_sums if right is left else np.einsum("ij->j", right)
    if not (np.isnan(left_sums).any() or np.isnan(right_sums).any()):
        counts, products = np.full((1, 1), float(len(left))), left.T @ right
        first, second = (
            products.diagonal() if right is left else np.einsum("ij,ij->j", side, side) for side in (left, right)
        )
        return Moments(counts, products, left_sums[:, None], right_sums[None], first[:, None], second[None])
    left_seen, left_filled = 1.0 - np.isnan(left), np.nan_to_num(left)
    if right is left:
        sums, squares = left_filled.T @ left_seen, (left_filled**2).T @ left_seen
        return Moments(left_seen.T @ left_seen, left_filled.T @ left_filled, sums, sums.T, squares, squares.T)
    right_seen, right_filled = 1.0 - np.isnan(right), np.nan_to_num(right)
    return Moments(
        left_seen.T @ right_seen,
        left_filled.T @ right_filled,
        left_filled.T @ right_seen,
        left_seen.T @ right_filled,
        (left_filled**2).T @ right_seen,
        left_seen.T @ right_filled**2,
    )


@dataclass(frozen=True)
class Correlations:
    """A correlation matrix with the weight of evidence behind each entry.

    Attributes
    ----------
    matrix : array of shape (columns, columns)
    rows : int
        The rows of the sample, gaps or not.
    counts : array of shape (columns, columns), or None without gaps
        The rows in which both columns have a value.
    autocorrelation : array of shape (columns, lags)
        See `stats.autocorrelation`. It has no lags where the rows look independent.
    dof_used : int
        Degrees of freedom used up before the correlations were taken.
    """

    matrix: Floats
    rows: int
    counts: NDArray[np.int32] | None
    autocorrelation: Floats
    dof_used: int = 0

    @property
    def autocorrelated(self) -> bool:
        return self.autocorrelation.size > 0

    @property
    def plain(self) -> bool:
        """Whether every pair is worth the same `rows - dof_used` rows."""
        return self.counts is None and not self.autocorrelated

    def census(self) -> Census | None:
        """The same in the form that needs no further reading of the rows, if there is one."""
        return Census(self.matrix, self.rows - self.dof_used, None) if self.plain else None

    def untestable(self, first: Ints, second: Ints) -> Flags:
        """Whether each pair shares too few rows to be called independent."""
        return np.zeros(len(first), bool) if self.counts is None else _barely_meet(self.counts, first, second)

    def pair_rows(self, first: Ints, second: Ints) -> Floats:
        """The number of independent rows that each pair (first[k], second[k]) is worth."""
        overlap = np.zeros(len(first))
        for lag in self.autocorrelation.T:
            overlap += lag[first] * lag[second]
        return self._discount(self.rows if self.counts is None else self.counts[first, second], overlap)

    def effective_rows(self, block: slice = slice(None)) -> Floats:
        """The same for the columns in `block` against all, by default a (columns, columns) matrix."""
        overlap = self.autocorrelation[block] @ self.autocorrelation.T
        return self._discount(self.rows if self.counts is None else self.counts[block], overlap)

    def _discount(self, counts: int | NDArray[np.int32], overlap: Floats) -> Floats:
        # Centring shows in the memory too, so the larger of the two discounts applies, not their product.
        kept = np.minimum((self.rows - self.dof_used) / self.rows, 1 / (1 + np.maximum(overlap, 0)))
        return np.round(counts * kept, 6)


def correlate(sample: Sample, controls: Controls = UNSTEERED, *, definite: bool = True) -> Correlations:
    """Correlate every pair of columns over the rows that it has.

    Parameters
    ----------
    sample : Sample
    controls : Controls
        For its workers and its progress.
    definite : bool
        With gaps, entries rest on different rows and can contradict each other. If true, the matrix is then made
        positive definite, at a cost that is cubic in the columns. Callers that use small blocks can do without.
    """
    values = sample.values
    rows, columns = values.shape
    if census := sample.census:
        return _from_census(census, definite)
    counts = np.empty((columns, columns), np.int32) if np.isnan(np.einsum("ij->", values)) else None
    matrix = np.empty((columns, columns))
    size = min(_TILE, columns if columns < _WORTH_HALVING else -(-columns // 2))
    tiles = [slice(start, start + size) for start in range(0, columns, size)]

    def fill(block: tuple[slice, slice]) -> None:
        left, right = block
        total = _tile_moments(values, left, right)
        matrix[left, right] = own = total.correlations()
        if left != right:
            matrix[right, left] = own.T
        if counts is not None:
            counts[left, right], counts[right, left] = total.counts, total.counts.T

    # A tile with itself is half the work, so those come last.
    blocks, wave = [*combinations(tiles, 2), *zip(tiles, tiles, strict=True)], 4 * controls.workers
    for start in range(0, len(blocks), wave):
        map_threads(fill, blocks[start : start + wave], min(controls.workers, len(blocks), _MOST_THREADS))
        controls.progress("Correlating", min(start + wave, len(blocks)), len(blocks))
    np.fill_diagonal(matrix, 1)
    if counts is not None:
        matrix = _reconcile(matrix, counts, definite)
    return Correlations(matrix, rows, counts, autocorrelation_of(sample), sample.dof_used)


def _from_census(census: Census, definite: bool) -> Correlations:
    matrix = (census.matrix + census.matrix.T) / 2
    np.fill_diagonal(matrix, 1)
    independent = np.zeros((len(matrix), 0))
    if census.counts is None:
        return Correlations(matrix, census.rows, None, independent)
    counts = np.minimum(census.counts, np.iinfo(np.int32).max).astype(np.int32, order="C")
    return Correlations(_reconcile(matrix, counts, definite), census.rows, counts, independent)


def _reconcile(matrix: Floats, counts: NDArray[np.int32], definite: bool) -> Floats:
    if (definite or len(matrix) <= _MOST_IMPLIED) and counts.min() < _FEW_SHARED:
        _imply_unseen(matrix, counts)
    # The least eigenvalue sums the errors of all the columns, of which a regression holds few at once.
    return make_definite(matrix, min(_AT_ONCE / len(matrix), 1)) if definite else matrix


def _barely_meet(counts: NDArray[np.int32], first: Ints, second: Ints) -> Flags:
    shorter = np.minimum(counts[first, first], counts[second, second])
    return counts[first, second] < np.clip(shorter / 4, 4, _FEW_SHARED)


def _imply_unseen(matrix: Floats, counts: NDArray[np.int32]) -> None:
    """Give each pair that barely meets no partial correlation, given the columns that best join the two.

    A plain 0 would say that the two are independent, and make a collider of every column between them.
    """
    columns = np.arange(len(matrix))
    unseen = _barely_meet(counts, columns[:, None], columns)
    known = np.where(unseen, 0, matrix)
    np.fill_diagonal(known, 0)
    pairs, size = np.argwhere(np.triu(unseen, 1)), min(_GO_BETWEENS, len(matrix))
    step = _CHUNK_CELLS // (len(matrix) + 4 * size**2)
    for start in range(0, len(pairs), step):
        first, second = pairs[start : start + step].T
        between = np.argpartition(np.abs(known[first] * known[second]), -size)[:, -size:]
        left, right = known[first[:, None], between], known[second[:, None], between]
        joins = left * right != 0
        blocks = known[between[:, :, None], between[:, None]] * joins[:, :, None] * joins[:, None] + np.eye(size)
        slopes = np.linalg.solve(make_definite(blocks) + 1e-3 * np.eye(size), (right * joins)[..., None])[..., 0]
        implied, own = np.clip([(left * slopes).sum(axis=1), matrix[first, second]], -0.999, 0.999)
        refuted = np.abs(np.arctanh(own) - np.arctanh(implied)) * np.sqrt(np.maximum(counts[first, second] - 3, 0)) > 3
        matrix[first, second] = matrix[second, first] = np.where(refuted, own, implied)


def _tile_moments(values: Floats, left: slice, right: slice) -> Moments:
    step = _CHUNK_CELLS // min(values.shape[1], _TILE)
    chunks = (values[start : start + step] for start in range(0, len(values), step))
    parts = (moments(chunk[:, left], None if left == right else chunk[:, right]) for chunk in chunks)
    return sum(parts, next(parts))


def make_definite(matrices: Floats, share: float = 1.0) -> Floats:
    """Positive definite correlation matrices close to the given one, or stack. Those that are so already stay.

    A negative eigenvalue shows how large the errors are, so none is left closer to 0 than a `share` of that.
    """
    levels, vectors = np.linalg.eigh(matrices)
    floor = np.maximum(-levels[..., :1] * share, 1e-8)
    if (levels >= floor).all():
        return matrices
    roots = vectors * np.sqrt(np.maximum(levels, floor))[..., None, :]
    roots /= np.linalg.norm(roots, axis=-1, keepdims=True)
    return roots @ roots.swapaxes(-1, -2)
