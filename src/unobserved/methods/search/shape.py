"""Telling a common source from a direct effect by third and fourth cumulants.

If two variables share one non-Gaussian source, with loadings a and b, each of their cross-cumulants is b / a times
the one before it. With their correlation a b this gives a, the share of the first variable that is the source: 1 if
it is the cause, less if the source is hidden. Noise of the variables' own, however shaped, does not enter.
"""

from typing import NamedTuple

import numpy as np

from unobserved.arrays import Floats
from unobserved.methods.search import rows as kernels
from unobserved.methods.search.rows import Singles

# The power of the first and of the second variable in each cumulant. The first five are the cross-cumulants.
_POWERS = np.array([(2, 1), (1, 2), (3, 1), (2, 2), (1, 3), (3, 0), (0, 3), (4, 0), (0, 4)])
_ORDERS = np.array([_POWERS.sum(axis=1) == order for order in (3, 4)])
_CROSS = 5


class Cumulants(NamedTuple):
    """Of one pair, or with a leading axis of many."""

    correlation: Floats
    values: Floats
    covariance: Floats  # of one row
    rows: Floats


def measure(first: Singles, second: Singles, seen: Singles, rows: float) -> Cumulants:
    correlation, values, covariance = kernels.joint_cumulants(first, second, seen)
    return Cumulants(np.array(min(max(correlation, 1e-3), 0.999)), values, covariance, np.array(rows))


def stack(pairs: list[Cumulants]) -> Cumulants:
    return Cumulants(*map(np.array, zip(*pairs, strict=True)))


def source_misfit(pair: Cumulants, shares: Floats) -> Floats:
    """Chi-square, along the last axis of `shares`, if one shared source makes up that share of the first variable."""
    ratios = pair.correlation[..., None] / shares
    design = _ORDERS[:, :_CROSS] * ratios[..., None, None] ** _POWERS[:_CROSS, 1]
    return _misfit(pair, design)


def feedback_misfit(pair: Cumulants) -> float:
    """The least chi-square if the two variables are mixtures of two sources and nothing else, as in a loop."""
    gap = np.arccos(pair.correlation)
    angles = np.linspace(0, np.pi / 2, 120, endpoint=False)[:, None] + [0, np.pi / 2]
    loadings = np.stack([np.cos(angles), np.cos(angles - gap)], axis=-1)
    patterns = (loadings[:, :, None, :] ** _POWERS).prod(axis=-1)
    return float(_misfit(pair, (patterns[:, :, None, :] * _ORDERS).reshape(len(angles), 4, -1)).min())


def dependence(pair: Cumulants) -> float:
    """Chi-square of the cross-cumulants, for two variables that should be independent."""
    values = pair.values[:_CROSS]
    return float(pair.rows * values @ np.linalg.solve(pair.covariance[:_CROSS, :_CROSS], values))


def _misfit(pair: Cumulants, design: Floats) -> Floats:
    """Generalized least squares of the leading cumulants on each (terms, cumulants) matrix in `design`."""
    size = design.shape[-1]
    whiten = np.linalg.inv(np.linalg.cholesky(pair.covariance[..., :size, :size])).swapaxes(-1, -2)[..., None, :, :]
    left = (pair.values[..., None, None, :size] @ whiten)[..., 0, :]
    vectors = list(np.moveaxis(design @ whiten, -2, 0))
    while vectors:
        first = vectors.pop()
        unit = first / np.sqrt((first**2).sum(axis=-1, keepdims=True) + 1e-300)
        left, *vectors = (vector - unit * (unit * vector).sum(axis=-1, keepdims=True) for vector in (left, *vectors))
    return pair.rows[..., None] * (left**2).sum(axis=-1)
