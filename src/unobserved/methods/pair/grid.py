"""A pair as a table of counts. After this one pass, nothing depends on the number of rows."""

from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.methods.pair.chain_kernels import TERMS
from unobserved.methods.pair.splines import Spline, spread_points

BINS = 40
_NOWHERE = 1e9  # the edges of unused bins


class Axis(NamedTuple):
    """A variable's bins, the unused ones last, and the splines of it."""

    edges: Floats  # (BINS - 1,)
    centres: Floats  # (BINS,)
    shares: Floats  # (BINS,)
    basis: Floats  # (BINS, TERMS): orthonormal under `shares`, from a constant and a line up to the roughest
    roughness: Floats  # (TERMS,): of each basis function; infinite where there are too few bins to need it

    def project(self, values: Floats) -> Floats:
        """The coefficients of the spline nearest to one value a bin."""
        return (self.shares * values) @ self.basis

    def halved(self) -> tuple[Axis, Floats]:
        """The same splines on half as many bins, and the matrix that merges the bins."""
        half = BINS // 2
        step = 1 if np.count_nonzero(self.shares) <= half else 2
        merge = (np.arange(BINS) // step == np.arange(half)[:, None]).astype(float)
        shares = merge @ self.shares
        average = merge * self.shares / np.maximum(shares, 1e-300)[:, None]
        edges = self.edges[step - 1 :: step][: half - 1]
        return Axis(edges, average @ self.centres, shares, average @ self.basis, self.roughness), merge


def make_axis(edges: Floats, centres: Floats, shares: Floats) -> Axis:
    used = len(centres)
    terms = min(used, TERMS)
    roughness = np.full(TERMS, np.inf)
    basis = np.zeros((BINS, TERMS))
    standard = centres - shares @ centres
    basis[:used, 0] = 1
    roughness[: min(terms, 2)] = 0
    if terms > 1:
        basis[:used, 1] = standard / np.sqrt(shares @ standard**2)
    if terms > 2:
        knots = np.interp(np.linspace(0, used - 1, terms), np.arange(used), centres)
        # A little even spacing keeps the roughness finite where values crowd together.
        spline = Spline(0.999 * knots + 0.001 * np.linspace(knots[0], knots[-1], terms))
        raw = spline.basis(centres)
        whiten = np.linalg.inv(np.linalg.cholesky((raw.T * shares) @ raw + 1e-12 * np.eye(terms)))
        bends, rotation = np.linalg.eigh(whiten @ spline.roughness @ whiten.T)
        basis[:used, 2:terms] = (raw @ whiten.T @ rotation)[:, 2:]
        roughness[2:terms] = np.maximum(bends[2:], 1e-6)
    return Axis(
        _padded(edges, BINS - 1, _NOWHERE), _padded(centres, BINS, 0), _padded(shares, BINS, 0), basis, roughness
    )


def bin_values(values: Floats) -> tuple[Axis, Ints]:
    """The axis of a variable and the bin of each row. Edges lie midway between values, so no bin is empty."""
    ordered = np.sort(values)
    starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if len(starts) >= BINS:
        wanted = np.searchsorted(ordered, spread_points(ordered, BINS + 1)[1:-1])
        starts = np.unique(starts[np.minimum(np.searchsorted(starts, wanted), len(starts) - 1)])
    edges = (ordered[starts - 1] + ordered[starts]) / 2
    bounds = np.concatenate([[0], starts, [len(values)]])
    medians = (ordered[(bounds[:-1] + bounds[1:] - 1) // 2] + ordered[(bounds[:-1] + bounds[1:]) // 2]) / 2
    return make_axis(edges, medians, np.diff(bounds) / len(values)), np.searchsorted(edges, values)


class Table(NamedTuple):
    cause: Axis
    effect: Axis
    hidden: Axis  # of every mediator
    counts: Floats  # (BINS, BINS)

    def reversed(self) -> Table:
        return Table(self.effect, self.cause, self.hidden, np.ascontiguousarray(self.counts.T))

    def halved(self) -> Table:
        """A rougher table, on which the same parameters mean the same and cost a third as much to try."""
        (cause, rows), (effect, columns) = self.cause.halved(), self.effect.halved()
        return Table(cause, effect, self.hidden.halved()[0], rows @ self.counts @ columns.T)


class Binned(NamedTuple):
    table: Table
    cause_bins: Ints
    effect_bins: Ints

    def reversed(self) -> Binned:
        return Binned(self.table.reversed(), self.effect_bins, self.cause_bins)


def bin_pair(cause: Floats, effect: Floats) -> Binned:
    (cause_axis, cause_bins), (effect_axis, effect_bins) = bin_values(cause), bin_values(effect)
    return Binned(
        Table(cause_axis, effect_axis, _HIDDEN, count_cells(cause_bins, effect_bins)), cause_bins, effect_bins
    )


def count_cells(cause_bins: Ints, effect_bins: Ints) -> Floats:
    return np.bincount(cause_bins * BINS + effect_bins, minlength=BINS * BINS).reshape(BINS, BINS).astype(float)


def _padded(values: Floats, size: int, filler: float) -> Floats:
    return np.concatenate([values, np.full(size - len(values), float(filler))])


def _hidden_axis() -> Axis:
    borders = np.linspace(-3.6, 3.6, BINS + 1)
    centres = (borders[1:] + borders[:-1]) / 2
    shares = np.exp(-(centres**2) / 3)
    return make_axis(borders[1:-1], centres, shares / shares.sum())


_HIDDEN = _hidden_axis()
