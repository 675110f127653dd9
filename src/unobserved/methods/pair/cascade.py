"""The cascade of additive-noise steps, by its exact likelihood."""

import numpy as np

from unobserved.arrays import Floats
from unobserved.methods.pair.chains import Model, best
from unobserved.methods.pair.dependence import Dependence
from unobserved.methods.pair.finding import Curve, Finding, Fit, arrow
from unobserved.methods.pair.grid import Axis, Binned, bin_pair
from unobserved.methods.pair.grid_evidence import fit_models
from unobserved.methods.pair.mediators import Support, weigh_mediators

_CHANCE = 6.0  # nats: what separates two equally right models by luck
_SMALLEST_GAP = 0.002  # nats a row: what the grid's own error can add


def fit(x: Floats, y: Floats, dependence: Dependence, seed: int) -> Finding:
    """The score is the difference in log likelihood a row between the best cascades of the two directions."""
    binned = bin_pair(x, y)
    sides = [(side, fit_models(side.table)) for side in (binned, binned.reversed())]
    forward, backward = (describe_model(best(models.by_depth), side, models.by_depth) for side, models in sides)
    score = forward.score - backward.score
    verdict = arrow(score, _SMALLEST_GAP + _CHANCE / dependence.effective_rows)
    support = Support()
    if verdict != "undecided":
        support = weigh_mediators(*sides[score < 0], dependence.effective_rows, seed)
    return Finding(verdict, score, forward, backward, support.mediators, support.strength)


def describe_model(model: Model, binned: Binned, by_depth: list[Model]) -> Fit:
    """A fitted chain's curves, and its mediators in each row."""
    axes, matrices = model.axes, model.matrices()
    shares = axes[0].shares
    curve = _curve(axes[0], axes[-1], model.chances(), shares)
    selection = tuple(candidate.merit for candidate in by_depth)
    if not model.depth:
        return Fit(model.merit, 0, selection, curve)
    units, stages = [(0.0, 1.0), *model.mediator_units(), (0.0, 1.0)], []
    for k, matrix in enumerate(matrices):
        stages.append(_curve(axes[k], axes[k + 1], matrix, shares).reading(*units[k]).writing(*units[k + 1]))
        shares = shares @ matrix
    latent = model.mediators()[binned.cause_bins, binned.effect_bins]
    return Fit(model.merit, model.depth, selection, curve, tuple(stages), latent)


def _curve(source: Axis, target: Axis, matrix: Floats, source_shares: Floats) -> Curve:
    seen, used = source_shares > 1e-3, np.count_nonzero(target.shares)
    chances, centres = np.maximum(matrix[seen, :used], 0), target.centres[:used]
    borders = np.concatenate([centres[:1], target.edges[: used - 1], centres[-1:]])
    low, high = np.transpose([np.interp([0.1, 0.9], np.append(0, np.cumsum(row)), borders) for row in chances])
    return Curve(source.centres[seen], chances @ centres, low, high)
