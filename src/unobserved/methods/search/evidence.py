"""What the shape of the noise says for or against a hidden cause."""

from collections.abc import Sequence

import numpy as np

from unobserved.methods.search import shape
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residual, Residuals
from unobserved.methods.search.shape import Cumulants

MEASUREMENT_ERROR = 0.15  # of a column's variance; a hidden variable closer than this to a column is that column
_LARGEST_FAMILY = 5  # beyond which the covariance pattern decides alone
_STEPS = np.linspace(0, 1, 9)
_CLEARLY_HIDDEN = 0.75  # the largest share of either variable that a source can make up and still be a third thing


def source_evidence(pair: Cumulants, share: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Chi-squares of "the first variable is the shared source" and of a hidden source that is `share` of it.

    With no `share`, the hidden source may be any, and either variable may be the source.
    """
    squared = pair.correlation[..., None] ** 2
    direct = np.maximum(1 - MEASUREMENT_ERROR * _STEPS[::4], squared)
    if share is None:
        direct = np.concatenate([direct, squared / direct], axis=-1)
        high = np.maximum(_CLEARLY_HIDDEN, pair.correlation[..., None])
        hidden = high * (squared / high**2) ** np.linspace(0, 1, 17)
    else:
        hidden = share * np.array([0.9, 0.95, 1, 1.05, 1.1])
    misfit = shape.source_misfit(pair, np.concatenate([direct, hidden], axis=-1))
    return misfit[..., : direct.shape[-1]].min(axis=-1), misfit[..., direct.shape[-1] :].min(axis=-1)


def cumulants(residuals: Residuals, first: Residual, second: np.ndarray, seen: np.ndarray, columns: Sequence[int]):
    seen = seen * first.seen
    return shape.measure(first.values, second, seen, residuals.trusted_rows(seen, columns))


def edge_cumulants(model: Model, residuals: Residuals, edges: Sequence[tuple[int, int]]) -> Cumulants:
    """For each edge, of the tail's own noise and of what it and the head's noise add to the head."""
    noises = {node: residuals.of(model, node) for node in {node for edge in edges for node in edge}}
    pairs = []
    for tail, head in edges:
        cause, effect, table = noises[tail], noises[head], model.regression(head)
        place = effect.parents.tolist().index(tail)
        weights = effect.coefficients[place].astype(np.float32)
        passed = np.float32(weights[0] * cause.spread) * cause.values
        if effect.curved[place]:
            passed += weights[1:] @ residuals.basis[tail, 1:]
        pairs.append(cumulants(residuals, cause, np.float32(effect.spread) * effect.values + passed, effect.seen, [tail, head]))
    return shape.stack(pairs)


def shape_evidence(model: Model, residuals: Residuals, hidden: int) -> float:
    """Nats in favour of a hidden cause over the best of its rivals; negative if they fit the cumulants better.

    The rivals are that one child is the source of the others, straight or curved, and for two children a loop.
    """
    children = model.measured(model.children(hidden))
    if len(children) > _LARGEST_FAMILY or residuals.coarse[children].any():
        return 0.0
    parts, loadings = zip(*(_beyond_parents(model, residuals, hidden, child) for child in children), strict=True)
    loading = np.clip(loadings, -0.99, 0.99)
    weights = (loading / (1 - loading**2)).astype(np.float32)
    seen = np.prod([part.seen for part in parts], axis=0)
    total = weights @ np.array([part.values for part in parts])
    pairs = [cumulants(residuals, part, total - w * part.values, seen, children) for part, w in zip(parts, weights, strict=True)]
    if len(children) == 2:
        misfits = [source_evidence(pairs[0])]
    else:
        misfits = [source_evidence(pair, share) for pair, share in zip(pairs, loading**2, strict=True)]
    margin = min(float(direct - common) for direct, common in misfits)
    if margin <= 0:
        return margin / 2
    own = min(float(common) for _, common in misfits)
    rivals = [_curve_misfit(residuals, children, parts, weights, k) for k in range(len(children))]
    if len(children) == 2:
        rivals.append(shape.feedback_misfit(pairs[0]) - 2)
    return max(min(margin, min(rivals) - own), 0) / 2


def _beyond_parents(model: Model, residuals: Residuals, hidden: int, child: int) -> tuple[Residual, float]:
    """A child less all that measured variables do to it, and its correlation with the hidden variable's own part."""
    parents, table, upstream = model.parents(child), model.regression(child), model.regression(hidden)
    slopes = dict(zip(parents, table[-1, :-1], strict=True))
    loading = slopes[hidden]
    for parent, slope in zip(model.parents(hidden), upstream[-1, :-1], strict=True):
        slopes[parent] = slopes.get(parent, 0) + loading * slope
    measured = model.measured(slopes)
    residual = residuals.given(child, np.array(measured, np.int64), np.array([slopes[p] for p in measured], float))
    own = upstream[-1, -1] if len(model.measured(model.parents(hidden))) else 1.0
    return residual, loading * np.sqrt(own) / max(residual.spread, 1e-6)


def _curve_misfit(residuals: Residuals, children, parts, weights, source: int) -> float:
    """Chi-square if the other children are curved functions of the one at `source`, plus independent noise."""
    cause, total, seen = children[source], 0, parts[source].seen
    for child, part, weight in zip(children, parts, weights, strict=True):
        if child != cause:
            parents = np.array(sorted({cause, *part.parents.tolist(), *parts[source].parents.tolist()} - {child}))
            left = residuals.given(child, parents, np.zeros(len(parents)), [cause, *part.parents[part.curved].tolist()])
            total, seen = total + weight * left.values, seen * left.seen
    return shape.dependence(cumulants(residuals, parts[source], total, seen, children))
