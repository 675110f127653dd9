"""Directions in nearly Gaussian systems that are driven by one-sided bursts, as brain signals are.

A sensor that saturates adds the same amount to mean(x x y) and mean(x y y). That misleads a likelihood, but leaves
their difference, skew * r * (1 - r) along x -> y, intact. The difference gives a direction only if the sign of the
skew is known, so the rule applies only where the table as a whole speaks for it, and its use is reported.
"""

import numpy as np

from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residuals

Odds = dict[tuple[int, int], float]

_NEARLY_GAUSSIAN = 0.3  # the largest skew of nine columns in ten
_POSITIVE = 0.8  # the share of links that must be positive, for "up" to mean the same in every column
_ODDS = 2.5  # by which bursts must explain the asymmetries better than Gaussian noise does
_SKEWS = np.array([0.2, 0.3, 0.45, 0.6])  # of the bursts, equally likely at the outset


def skew_odds(model: Model, residuals: Residuals) -> Odds | None:
    """The log odds of each arrow and of its reverse, or None if the table does not look like such a system."""
    edges = [edge for edge in model.edges() if not residuals.coarse[list(edge)].any()]
    if len(edges) < 2:
        return None
    tails, heads = np.array(edges).T
    correlations = model.network.covariance[tails, heads]
    if np.mean(correlations > 0) < _POSITIVE:
        return None
    values = residuals.basis[:, 0]
    skews = np.einsum("ij,ij,ij->i", values, values, values)[np.union1d(tails, heads)] / values.shape[1]
    if np.quantile(np.abs(skews), 0.9) > _NEARLY_GAUSSIAN:
        return None
    scores, unit = np.empty((2, len(edges)))
    for k, (tail, head) in enumerate(edges):
        seen = residuals.seen[tail % len(residuals.seen)] * residuals.seen[head % len(residuals.seen)]
        x, y, r = values[tail, seen > 0], values[head, seen > 0], correlations[k]
        terms = (x - y) * (x * y + 1 - 2 * r)  # the last two terms have mean 0, and cancel the error of centring
        precision = np.sqrt(residuals.trusted_rows(seen, [tail, head]) / (terms.var() + 1e-9)) if len(x) else 0
        scores[k], unit[k] = precision * terms.sum() / max(len(x), 1), precision * r * (1 - abs(r))
    expected = _SKEWS[:, None] * unit
    fits = (np.logaddexp(expected * scores, -expected * scores) - np.log(2) - expected**2 / 2).sum(axis=1)
    if np.logaddexp.reduce(fits) < np.log(_ODDS * len(_SKEWS)):
        return None
    skew = np.average(_SKEWS, weights=np.exp(fits - fits.max()))
    side = -1 if skews.mean() < -skew / 2 else 1
    odds = (2 * side * skew * unit * scores).tolist()
    return dict(zip(edges, odds, strict=True)) | {edge[::-1]: -value for edge, value in zip(edges, odds, strict=True)}
