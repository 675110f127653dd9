"""Maximum likelihood for one block, by Fisher scoring.

Scoring alone converges slowly where a model fits badly, since the expected curvature is then not the actual one. So the
last few steps correct it, as in limited-memory BFGS (Nocedal and Wright 2006, Numerical Optimization, section 7.2).
"""

import time
from collections import deque
from collections.abc import Callable

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.sem.blocks import Block, Point

_MOST_STEPS = 300
_REMEMBERED = 6
_RIDGE = 1e-7  # keeps steps finite along directions that are not identified
_DAMPED, _SHORT = 1e-2, 0.1  # the ridge at first, and after a step that had to be cut to this share
_CHEAP = 250  # parameters, up to which the information is renewed at every step


def maximize(block: Block, start: Floats, lowest: Floats, tolerance: float, deadline: float) -> tuple[Point, bool]:
    """The best point with no value below `lowest`, and whether a step would gain less deviance than `tolerance`."""
    point, free = _proper_start(block, np.where(block.free, np.maximum(start, lowest), start)), block.free
    gradient, lowest = point.gradient(), lowest[free]
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED)
    moving, stale, ridge = np.ones(len(gradient), bool), True, _DAMPED
    for count in range(_MOST_STEPS):
        before, moving = moving, (point.values[free] > lowest) | (gradient > 0)
        if changed := (before != moving).any():
            history.clear()
        if stale or changed or len(gradient) <= _CHEAP or count % 8 == 4:
            solve = _solver(point, moving, ridge)
        if gradient @ solve(gradient) < tolerance:
            return point, True
        if time.monotonic() > deadline:
            break
        step = _corrected_step(solve, gradient, history)
        better, length = _line_search(point, step, lowest)
        # A direction that is barely identified spoils the whole step, unless it is damped (Levenberg and Marquardt).
        stale = better is None or (length < _SHORT and ridge < _DAMPED)
        ridge = _DAMPED if length < _SHORT else max(ridge / 3, _RIDGE) if length == 1 else ridge
        if better is None:
            if history:
                history.clear()
                continue
            # A bound, or a direction that is barely identified, spoils the full step: go straight uphill.
            curvatures = block.derivatives.own_information(point.gram())
            step = moving * gradient / np.where(curvatures > 0, curvatures, np.inf)
            better = _line_search(point, step, lowest)[0]
        if better is None:
            return point, bool(step @ gradient < max(tolerance, 1e-10))
        new_gradient = better.gradient()
        moved, bent = (better.values - point.values)[free] * moving, (gradient - new_gradient) * moving
        if moved @ bent > 0 and count:
            history.append((moved, bent))
        point, gradient = better, new_gradient
    return point, False


def _proper_start(block: Block, values: Floats) -> Point:
    is_variance = ~block.is_path & (block.first == block.second)
    for _ in range(30):
        try:
            return Point(block, values)
        except np.linalg.LinAlgError:
            values = values * np.where(block.free, np.where(is_variance, np.copysign(1.5, values), 0.5), 1)
    raise np.linalg.LinAlgError("The fixed values imply no positive definite covariance.")


def _solver(point: Point, moving: Flags, ridge: float) -> Callable[[Floats], Floats]:
    """From a gradient to the scoring step of the parameters that are not held at a bound."""
    gram, parts = point.gram(), [part[moving[part]] for part in point.block.parts if moving[part].any()]
    solvers = [_factorized(point.block.derivatives.take(part).information(gram), ridge) for part in parts]

    def solve(gradient: Floats) -> Floats:
        step = np.zeros(len(gradient))
        for part, solver in zip(parts, solvers, strict=True):
            step[part] = solver(gradient[part])
        return step

    return solve


def _factorized(information: Floats, ridge: float) -> Callable[[Floats], Floats]:
    from scipy.linalg.lapack import dgetrf, dgetrs

    scales = np.sqrt(np.maximum(information.diagonal(), 0))
    scales[scales == 0] = 1
    scaled = information / scales / scales[:, None]
    scaled.flat[:: len(scales) + 1] += ridge
    factors, pivots, _ = dgetrf(scaled.T, overwrite_a=True)
    return lambda gradient: dgetrs(factors, pivots, gradient / scales)[0] / scales


def _corrected_step(
    solve: Callable[[Floats], Floats], gradient: Floats, history: deque[tuple[Floats, Floats]]
) -> Floats:
    shares = []
    for moved, bent in reversed(history):
        shares.append(moved @ gradient / (moved @ bent))
        gradient = gradient - shares[-1] * bent
    step = solve(gradient)
    for (moved, bent), share in zip(history, reversed(shares), strict=True):
        step += moved * (share - bent @ step / (moved @ bent))
    return step


def _line_search(point: Point, step: Floats, lowest: Floats) -> tuple[Point | None, float]:
    """The first better point, and the share of the step that leads there."""
    free = point.block.free
    for length in 0.4 ** np.arange(12):
        values = point.values.copy()
        values[free] = np.maximum(values[free] + length * step, lowest)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                trial = Point(point.block, values)
        except np.linalg.LinAlgError:
            continue
        if trial.deviance < point.deviance:
            return trial, length
    return None, 0.0
