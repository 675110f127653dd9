"""The course of a hidden driver, and the fit of its equations by EM.

A driver is a stationary first-order autoregression with variance 1. Each child reads it at one delay, so that given
the children its precision matrix is tridiagonal, and one pass each way gives its mean, variance and entropy. This
is the Kalman smoother in its information form (Rue and Held 2005, Gaussian Markov Random Fields, chapter 2).
"""

from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.compiled import reducing_kernel

_LONGEST_MEMORY = 0.998
_LEAST_NOISE = 0.002  # of what a child's other parents leave


class Children(NamedTuple):
    """What a driver's children look like once their other parents are regressed out.

    They are laid out on the steps of the grid, with 0 at those not in use, so that every loop runs straight through.
    """

    used: Floats  # (steps,): 1 or 0
    left: Floats  # (children, steps): the residuals
    squares: Floats  # (children,): their sums of squares, with the uncertainty of other drivers
    bases: Floats  # (parents of all children, steps): orthonormal within each child
    bounds: Ints  # (children + 1,): where each child's part of `bases` starts
    starts: Ints  # (children,): the step of the driver that a child's first step reads


@reducing_kernel
def smooth(precision: Floats, pull: Floats, memory: float, follows: Flags) -> tuple[Floats, Floats, Floats, float]:
    """The posterior mean, variance, covariance with the step before, and log determinant of the precision.

    The data add `precision` to each step's own, and `pull` to its precision times its mean.
    """
    size, fresh = len(pull), 1 / (1 - memory**2)
    pivots, mean, variance, shared = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    log_determinant, product, inverse, last = 0.0, 1.0, 0.0, 0.0
    for step in range(size):
        bond = memory * fresh if follows[step] else 0.0
        own = precision[step] + (fresh if follows[step] else 1.0)
        if step + 1 < size and follows[step + 1]:
            own += fresh - 1
        last = mean[step] = pull[step] + bond * inverse * last
        pivot = own - bond * bond * inverse
        inverse = pivots[step] = 1 / pivot
        product *= pivot
        if step % 16 == 15 or step == size - 1:
            log_determinant, product = log_determinant + np.log(product), 1.0
    bond = last = spread = shared[0] = 0.0
    for step in range(size - 1, -1, -1):
        carried = bond * pivots[step]
        if step + 1 < size:
            shared[step + 1] = carried * spread
        last = mean[step] = mean[step] * pivots[step] + carried * last
        spread = variance[step] = pivots[step] + carried * carried * spread
        bond = memory * fresh if follows[step] else 0.0
    return mean, variance, shared, log_determinant


@reducing_kernel
def _update_prior(mean: Floats, variance: Floats, shared: Floats, follows: Flags) -> tuple[float, float, float]:
    """The memory and the variance that suit these moments, and the log determinant of that prior's covariance."""
    total = before = cross = first = starts = 0.0
    for step in range(len(mean)):
        square = mean[step] ** 2 + variance[step]
        total, first, starts = total + square, first + square * (not follows[step]), starts + (not follows[step])
    later, continues = mean[1:], follows[1:]
    for step in range(len(later)):
        before += continues[step] * (mean[step] ** 2 + variance[step])
        cross += continues[step] * mean[step] * later[step] + shared[step + 1]
    now = total - first
    memory = min(max(2 * cross / (now + before), -_LONGEST_MEMORY), _LONGEST_MEMORY)
    spread = (first + (now - 2 * memory * cross + memory**2 * before) / (1 - memory**2)) / len(mean)
    return memory, spread, len(mean) * np.log(spread) + (len(mean) - starts) * np.log(1 - memory**2)


@reducing_kernel
def fit_driver(
    children: Children, follows: Flags, mean: Floats, variance: Floats, memory: float, steps: int, tolerance: float
) -> tuple[Floats, Floats, float, float]:
    """From a first course: its mean and variance, its memory, and twice its divergence from its prior."""
    used, left, squares, bases, bounds, starts = children
    rows, span, best, divergence = used.sum(), len(used), np.inf, np.inf
    own, precision, pull = np.empty(span), np.empty(len(mean)), np.empty(len(mean))
    for _ in range(steps):
        precision[:], pull[:], deviance = 0, 0, divergence
        for child, start in enumerate(starts):
            course, unknown, residual = mean[start:], variance[start:], left[child]
            spread = along = 0.0
            for step in range(span):
                spread += used[step] * (course[step] ** 2 + unknown[step])
                along += course[step] * residual[step]
                own[step] = 0
            for parent in range(bounds[child], bounds[child + 1]):
                basis, overlap = bases[parent], 0.0
                for step in range(span):
                    overlap += basis[step] * course[step]
                spread -= overlap**2
                for step in range(span):
                    own[step] += overlap * basis[step]
            loading = along / max(spread, 1e-9)
            noise = max(squares[child] - loading * along, _LEAST_NOISE * squares[child]) / rows
            deviance += rows * np.log(noise)
            precisions, pulls, weight = precision[start:], pull[start:], loading / noise
            for step in range(span):
                precisions[step] += used[step] * loading * weight
                pulls[step] += weight * (residual[step] + loading * own[step])
        if best - deviance < tolerance:
            break
        best = deviance
        mean, variance, shared, log_precision = smooth(precision, pull, memory, follows)
        memory, spread, log_prior = _update_prior(mean, variance, shared, follows)
        divergence = log_prior + log_precision
        # Fitting its scale too, and then dividing that out, speeds EM up (Liu, Rubin and Wu 1998).
        mean *= spread**-0.5
        variance *= 1 / spread
    return mean, variance, memory, divergence
