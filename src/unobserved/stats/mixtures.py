"""Mixtures of Student and of Gaussian distributions, fitted by EM (McLachlan and Peel 2000, Finite Mixture Models)."""

from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.compiled import kernel

_STEPS = 8
_TAILS = 6  # degrees of freedom
_BINS, _MOST_HUMPS, _DENSITY_STEPS = 160, 4, 40
_SETTLED = 0.01  # nats that a step of EM gains


@dataclass(frozen=True)
class Mixture:
    """Heavy-tailed classes with their own means and covariances. Covariates shift all classes alike."""

    shares: Floats  # (classes,)
    means: Floats  # (classes, dimensions)
    covariances: Floats  # (classes, dimensions, dimensions)
    slopes: Floats  # (covariates, dimensions)

    @classmethod
    def fit(cls, values: Floats, covariates: Floats, labels: Ints) -> Mixture:
        """Starting from a class for each row."""
        weights = np.eye(labels.max() + 1)[labels]
        trust = np.ones_like(weights)
        for _ in range(_STEPS):
            mixture = cls._estimate(values, covariates, weights, trust)
            weights, trust = mixture._expect(values, covariates)
        return mixture

    @classmethod
    def _estimate(cls, values: Floats, covariates: Floats, weights: Floats, trust: Floats) -> Mixture:
        sizes, dimensions = weights.sum(axis=0) + 1e-9, values.shape[1]
        slopes = np.linalg.lstsq(np.hstack([covariates, weights]), values)[0][: covariates.shape[1]].astype(float)
        left = values - covariates @ slopes
        pulls = weights * trust
        means = pulls.T @ left / (pulls.sum(axis=0) + 1e-9)[:, None]
        scatter = np.array([((left - mean).T * own) @ (left - mean) for mean, own in zip(means, pulls.T, strict=True)])
        # A small class borrows its shape from the others.
        borrowed = 2 * dimensions
        pooled = scatter.sum(axis=0) / len(values) + 1e-6 * np.eye(dimensions)
        return cls(
            sizes / sizes.sum(), means, (scatter + borrowed * pooled) / (sizes + borrowed)[:, None, None], slopes
        )

    def posterior(self, values: Floats, covariates: Floats) -> Floats:
        """(rows, classes): the probability of each class."""
        return self._expect(values, covariates)[0]

    def _expect(self, values: Floats, covariates: Floats) -> tuple[Floats, Floats]:
        """Those probabilities, and the weight of each row in each class, which is low for an outlier."""
        left, roots = values - covariates @ self.slopes, np.linalg.cholesky(self.covariances)
        whitened = ((left - mean) @ np.linalg.inv(root).T for mean, root in zip(self.means, roots, strict=True))
        trust = (_TAILS + left.shape[1]) / (_TAILS + np.column_stack([(own**2).sum(axis=1) for own in whitened]))
        logs = (_TAILS + left.shape[1]) / 2 * np.log(trust) + np.log(self.shares)
        logs -= np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), trust


def shape_gain(values: Floats, rows: float, narrowest: float) -> float:
    """The nats by which a mixture, chosen by BIC, beats one Gaussian on standardized values worth so many rows."""
    counts, edges = np.histogram(values.clip(-8, 8), _BINS)
    places, shares = (edges[1:] + edges[:-1])[counts > 0] / 2, counts[counts > 0] / len(values)
    least, single = max(narrowest, edges[1] - edges[0]) ** 2, -(shares @ places**2) / 2
    best, charge = 0.0, 1.5 * np.log(rows)
    for humps in range(2, _MOST_HUMPS + 1):
        ladder = (np.arange(humps) + 0.5) / humps
        apart = places[np.searchsorted(shares.cumsum(), ladder)], np.full(humps, 0.5 / humps)
        nested = 0 * ladder, 6 * ladder**3
        fits = (_fit_humps(places, shares, *start, least, _SETTLED / rows) for start in [apart, nested])
        gain = rows * (max(fits) - single) - (humps - 1) * charge
        if gain < best - charge * 0.75:  # a hump that gained so little leaves none for the next to find
            break
        best = max(best, gain)
    return float(best)


@kernel
def _fit_humps(
    places: Floats, shares: Floats, means: Floats, variances: Floats, least: float, precision: float
) -> float:
    """The mean log density, but for a constant, that EM reaches on a histogram from this start."""
    humps, fit = len(means), -np.inf
    weights, parts, sums = np.full(humps, 1 / humps), np.empty(humps), np.empty((3, humps))
    for _ in range(_DENSITY_STEPS):
        before, fit, heights = fit, 0.0, weights / np.sqrt(variances)
        sums[:] = 0
        for place, share in zip(places, shares):  # noqa: B905 (Numba knows no `strict`)
            density = 1e-300
            for k in range(humps):
                parts[k] = heights[k] * np.exp(-((place - means[k]) ** 2) / (2 * variances[k]))
                density += parts[k]
            fit += share * np.log(density)
            for k in range(humps):
                part = parts[k] * share / density
                sums[0, k] += part
                sums[1, k] += part * place
                sums[2, k] += part * place**2
        if 0 <= fit - before < precision:
            break
        for k in range(humps):
            weights[k] = sums[0, k] + 1e-12
            means[k] = sums[1, k] / weights[k]
            variances[k] = max(sums[2, k] / weights[k] - means[k] ** 2, least)
    return fit
