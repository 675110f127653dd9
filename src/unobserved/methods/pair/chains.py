"""Fitting chains to a table of counts: additive noise, location-scale noise, and cascades of any depth.

A chain is the cascade additive-noise model of Cai et al. 2019 on a grid, where its likelihood is exact. Each stage is a
spline of its input plus independent noise. Parameters are found by maximum a posteriori, under roughness priors.
"""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.pair.chain_kernels import LOCATION, SCALE, SHAPE, TERMS, Chain, maximize, transition
from unobserved.methods.pair.grid import Axis, Table

# Prior precisions: per unit of roughness for the splines, and per bump for the noise's log density.
_LOCATION_PRECISION, _SCALE_PRECISION, _SHAPE_PRECISION = 0.1, 1.0, 0.4
_OUTLIER_LOG_ODDS = -6.0
# What each part must gain in log likelihood to earn its place: about its effective number of parameters.
_STAGE_PENALTY, _SHAPE_PENALTY, _SCALE_PENALTY = 8.0, 4.0, 4.0
_TRIAL_STEPS, _STEPS = 50, 80
_DEEPEST = 2  # a deeper cascade can mimic nearly anything, the reverse direction included


@dataclass(frozen=True)
class Model:
    table: Table
    terms: Floats  # (stages, 3, TERMS)
    outlier_log_odds: float = _OUTLIER_LOG_ODDS
    flexible: bool = False  # noise of any shape, not only Gaussian
    location_scale: bool = False  # noise whose size follows the cause
    log_posterior: float = -np.inf  # log likelihood plus log prior

    @property
    def depth(self) -> int:
        return len(self.terms) - 1

    @property
    def axes(self) -> list[Axis]:
        return [self.table.cause, *[self.table.hidden] * self.depth, self.table.effect]

    @property
    def gain(self) -> float:
        """The gain over independence in nats a row, less a penalty for the model's size."""
        totals = self.table.counts.sum(0)
        independent = totals @ np.log(np.maximum(totals, 1) / totals.sum())
        penalty = (
            self.depth * _STAGE_PENALTY
            + len(self.terms) * self.flexible * _SHAPE_PENALTY
            + self.location_scale * _SCALE_PENALTY
        )
        # The effect's own bins are free parameters of the reverse model, as the cause's are of this one.
        return float((self.log_posterior - penalty - independent + np.count_nonzero(totals) / 2) / totals.sum())

    def matrices(self) -> list[Floats]:
        axes = self.axes
        return [transition(terms, axes[k].basis, axes[k + 1].edges)[0] for k, terms in enumerate(self.terms)]

    def probabilities(self) -> Floats:
        """The probability of each effect bin given each cause bin."""
        return self._with_outliers(reduce(np.matmul, self.matrices()))

    def mediator_units(self) -> list[tuple[float, float]]:
        """For each mediator, the offset and factor that take its grid to mean 0 and variance 1."""
        centres, units = self.table.hidden.centres, []
        for reached in accumulate(self.matrices()[:-1], np.matmul):
            shares = self.table.cause.shares @ reached
            mean = float(shares @ centres)
            spread = float(np.sqrt(shares @ (centres - mean) ** 2 + 1e-12))
            units.append((-mean / spread, 1 / spread))
        return units

    def mediators(self) -> Floats:
        """By forward-backward, each mediator's posterior mean: shape (cause bins, effect bins, depth)."""
        matrices, means = self.matrices(), []
        for k, (offset, factor) in enumerate(self.mediator_units(), 1):
            before = np.maximum(reduce(np.matmul, matrices[:k]), 0)
            after = self._with_outliers(reduce(np.matmul, matrices[k:]))
            weighted = before * (offset + factor * self.table.hidden.centres)
            means.append(weighted @ after / np.maximum(before @ after, 1e-300))
        return np.stack(means, axis=-1)

    def _with_outliers(self, probabilities: Floats) -> Floats:
        share = 1 / (1 + np.exp(-np.clip(self.outlier_log_odds, -20, 20)))
        return (1 - share) * np.maximum(probabilities, 0) + share * self.table.effect.shares

    def optimized(self, steps: int = _STEPS, **flags: bool) -> Model:
        model = replace(self, **flags)  # type: ignore[arg-type]
        chain, preconditioner = model.problem()
        tolerance = 0.05 + 2e-5 * self.table.counts.sum()
        point, value = maximize(np.append(self.terms, self.outlier_log_odds), chain, preconditioner, steps, tolerance)
        return replace(model, terms=point[:-1].reshape(-1, 3, TERMS), outlier_log_odds=point[-1], log_posterior=value)

    def problem(self) -> tuple[Chain, Floats]:
        """What the optimizer needs: the chain, and each parameter's inverse curvature (0 where it is held)."""
        axes, rows = self.axes, self.table.counts.sum()
        roughness = np.array([axis.roughness for axis in axes[:-1]])
        unused = np.isinf(roughness)
        roughness[unused] = 0
        precision, curvature = np.empty((2, *self.terms.shape))
        precision[:, LOCATION] = _LOCATION_PRECISION * roughness
        precision[:, SCALE] = _SCALE_PRECISION * roughness + 0.1
        precision[:, SHAPE] = _SHAPE_PRECISION
        variances = np.exp(2 * np.clip(self.terms[:, SCALE, 0], -4, 1))
        curvature[:, LOCATION] = rows / variances.sum()
        curvature[:, SCALE] = 2 * rows * (variances / variances.sum())[:, None]
        curvature[:, SHAPE] = rows * 0.15 * np.exp(-(np.linspace(-3.75, 3.75, TERMS) ** 2) / 4) / len(variances) ** 2
        preconditioner = 1 / (curvature + precision)
        preconditioner[:, LOCATION][unused] = preconditioner[:, SCALE][unused] = 0
        preconditioner[:, SCALE, 1:] *= self.location_scale
        preconditioner[:, SHAPE] *= self.flexible
        chain = Chain(
            bases=np.array([axis.basis for axis in axes[:-1]]),
            edges=np.array([axis.edges for axis in axes[1:]]),
            outlier_shares=self.table.effect.shares,
            counts=self.table.counts,
            prior_mean=np.append(np.zeros(self.terms.size), _OUTLIER_LOG_ODDS),
            prior_precision=np.append(precision, 0.3),
        )
        return chain, np.append(preconditioner, 1 / (1 + 0.01 * rows))


class Models(NamedTuple):
    cascades: list[Model]  # by depth, with Gaussian noise
    flexible: list[Model]  # by depth, with noise of any shape
    location_scale: Model  # with noise of any shape

    @property
    def by_depth(self) -> list[Model]:
        return [best(list(pair)) for pair in zip(self.cascades, self.flexible, strict=True)]


def fit_models(table: Table) -> Models:
    cascades = fit_cascades(fit_additive(table), _DEEPEST)
    flexible, location_scale = fit_flexible(cascades[0])
    return Models(cascades, [flexible, *(model.optimized(60, flexible=True) for model in cascades[1:])], location_scale)


def best(models: list[Model]) -> Model:
    return max(models, key=lambda model: model.gain)


def fit_additive(table: Table) -> Model:
    """The effect as a function of the cause plus Gaussian noise."""
    return Model(table, np.array([_stage(table.cause, table.effect.centres, table.counts)])).optimized()


def fit_flexible(additive: Model) -> tuple[Model, Model]:
    """Additive and location-scale noise, each of any shape."""
    flexible = additive.optimized(flexible=True)
    starts = flexible, additive.optimized(20, location_scale=True)
    return flexible, best([start.optimized(flexible=True, location_scale=True) for start in starts])


def fit_cascades(additive: Model, deepest: int) -> list[Model]:
    """Cascades with Gaussian noise, of depth 0 to `deepest`.

    The likelihood has many peaks. Many starts are tried on a rough table, and the best two go on to the full one.
    """
    table, rough = additive.table, additive.table.halved()
    models = [additive]
    for depth in range(1, deepest + 1):
        starts = [_lengthened(models[-1], place) for place in range(depth + 1)]
        if depth == 1:
            starts += _through_canonical_functions(table)
        trials = [replace(start, table=rough).optimized(_TRIAL_STEPS) for start in starts]
        trials.sort(key=lambda trial: -trial.log_posterior)
        finalists = [replace(trial, table=table) for trial in trials[: 2 if depth == 1 else 1]]
        models.append(best([finalist.optimized() for finalist in finalists]))
    return models


def refit(model: Model, table: Table) -> Model:
    """The same kind of model for other counts. It starts from the broad outline alone, so no detail carries over."""
    terms = model.terms.copy()
    terms[:, LOCATION, 6:] = terms[:, SCALE, 3:] = terms[:, SHAPE] = 0
    terms[:, SCALE, 0] += 0.2
    outline = replace(model, terms=terms, table=table.halved(), outlier_log_odds=_OUTLIER_LOG_ODDS)
    return replace(outline.optimized(_TRIAL_STEPS), table=table).optimized()


def _stage(source: Axis, outputs: Floats, counts: Floats, noise_share: float = 1.0) -> Floats:
    """Starting terms: the regression of `outputs` on the source, given their joint counts."""
    totals = counts.sum(1)
    penalty = np.minimum(0.03 * source.roughness, 1e12) + 1e-6
    terms = np.zeros((3, TERMS))
    gram = (source.basis.T * totals) @ source.basis + np.diag(penalty)
    terms[LOCATION] = np.linalg.solve(gram, source.basis.T @ (counts @ outputs))
    residuals = np.abs(outputs - (source.basis @ terms[LOCATION])[:, None])
    terms[SCALE, 0] = np.log(1.25 * noise_share * (counts * residuals).sum() / totals.sum() + 0.02)
    return terms


def _passing(source: Axis, values: Floats, noise: float) -> Floats:
    """Starting terms of a stage that outputs one of `values` for each input bin."""
    terms = np.zeros((3, TERMS))
    terms[LOCATION], terms[SCALE, 0] = source.project(values), np.log(noise)
    return terms


def _lengthened(model: Model, place: int) -> Model:
    """With one more stage, which only adds noise, put in at `place`."""
    terms, cause, hidden = model.terms.copy(), model.table.cause, model.table.hidden
    if place == 0:
        # The cause is copied to the grid, and its function moves there with it.
        used = cause.shares > 0
        moved = np.interp(hidden.centres, cause.centres[used], (cause.basis @ terms[0, LOCATION])[used])
        terms[0] = _passing(hidden, moved, 0.8 * np.exp(terms[0, SCALE, 0]))
        return replace(model, terms=np.insert(terms, 0, _passing(cause, cause.centres, 0.25), axis=0))
    terms[place - 1, SCALE, 0] -= np.log(2) / 2
    copy = _passing(hidden, hidden.centres, np.exp(terms[place - 1, SCALE, 0]))
    return replace(model, terms=np.insert(terms, place, copy, axis=0))


def _through_canonical_functions(table: Table) -> list[Model]:
    """Starts whose mediator follows the functions of the cause that say most about the effect.

    Causes with the same mediator have the same distribution of effects, so these functions factor through the
    mediator's, even when the mean effect hides it. A few plain shapes are tried as well.
    """
    cause, effect, hidden, counts = table
    one, two, three = np.linalg.svd(cause.basis[:, 1:10].T @ counts @ effect.basis[:, 1:10])[0].T[:3]
    line, bow, wave = np.eye(9)[:3]
    blends = [one + two, one - two, line + bow, line - bow, line + wave, line - wave]
    starts = []
    for function in [one, two, three, bow, *(blend / np.sqrt(2) for blend in blends)]:
        first = _passing(cause, np.clip(cause.basis[:, 1:10] @ function, -3, 3), 0.35)
        spread = transition(first, cause.basis, hidden.edges)[0]
        starts.append(Model(table, np.array([first, _stage(hidden, effect.centres, spread.T @ counts, 0.8)])))
    return starts
