"""Estimates of one effect from a covariance matrix: least squares, two-stage least squares, and a model's total effect.

Each comes with its gradient with respect to that matrix, from which the rows give a standard error that assumes neither
Gaussian nor even noise. All assume that effects are linear.

Reference: Angrist and Pischke (2009), Mostly Harmless Econometrics, chapters 3 and 4.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from unobserved.core.arrays import Floats
from unobserved.inference.effects.study import Moments
from unobserved.results.effect import Quantity
from unobserved.sem import Model, Observed, fit
from unobserved.sem.blocks import Block, Point
from unobserved.sem.fitting import inverse_root


@dataclass(frozen=True)
class Estimate:
    value: float
    gradient: Floats
    terms: int  # the coefficients that were fitted beside it, and itself

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.gradient - other.gradient, max(self.terms, other.terms))

    def quantity(self, moments: Moments) -> Quantity:
        error = math.sqrt(moments.sampling_covariance([self.gradient], self.terms)[0, 0])
        margin = critical_value(moments, self.terms) * error
        return Quantity(self.value, (self.value - margin, self.value + margin), error)


def critical_value(moments: Moments, terms: int) -> float:
    return float(stdtrit(moments.dof(terms), 0.975))


def residual_weights(covariance: Floats, column: int, given: Sequence[int]) -> Floats:
    """The weights on all columns that make one column's residual on the given ones."""
    weights, among = np.eye(1, len(covariance), column)[0], list(given)
    scales = np.sqrt(covariance.diagonal()[among])
    correlations = covariance[np.ix_(among, among)] / np.outer(scales, scales)
    weights[among] -= np.linalg.lstsq(correlations, covariance[among, column] / scales, rcond=1e-11)[0] / scales
    return weights


def partial_correlation(covariance: Floats, one: int, other: int, given: Sequence[int]) -> float:
    first, second = (residual_weights(covariance, column, given) for column in (one, other))
    variances = (first @ covariance @ first) * (second @ covariance @ second)
    return float(np.clip(first @ covariance @ second / math.sqrt(variances), -1, 1)) if variances > 0 else 0.0


def least_squares(covariance: Floats, cause: int, outcome: int, covariates: Sequence[int]) -> Estimate | None:
    """None if the covariates leave the cause no variance."""
    own = residual_weights(covariance, cause, covariates)
    if (variance := own @ covariance @ own) < 1e-9 * covariance[cause, cause]:
        return None
    rest = residual_weights(covariance, outcome, [cause, *covariates])
    return Estimate(float(own @ covariance[outcome] / variance), np.outer(own, rest) / variance, len(covariates) + 1)


def slope(moments: Moments, covariates: Sequence[str]) -> Quantity | None:
    """Of the outcome on the cause, by least squares."""
    estimate = least_squares(moments.covariance, 0, 1, moments.columns(covariates))
    return estimate.quantity(moments) if estimate else None


def two_stage(moments: Moments, covariates: list[int], instruments: list[int]) -> tuple[Quantity | None, float]:
    """The estimate, and the first stage's robust F statistic.

    The interval holds every value that the instruments do not reject (Fieller; for one instrument, Anderson and Rubin),
    so a weak one widens it. There is no estimate if that set is unbounded.
    """
    covariance, terms = moments.covariance, len(covariates) + len(instruments)
    cause, outcome = (residual_weights(covariance, column, covariates) for column in (0, 1))
    predicted = cause - residual_weights(covariance, 0, covariates + instruments)
    first = [least_squares(covariance, z, 0, [*covariates, *set(instruments) - {z}]) for z in instruments]
    if not all(first):
        return None, 0.0
    slopes = np.array([stage.value for stage in first if stage])
    among = moments.sampling_covariance([stage.gradient for stage in first if stage], terms)
    strength = float(slopes @ np.linalg.pinv(among) @ slopes / len(slopes))

    reach, change = predicted @ covariance @ cause, predicted @ covariance @ outcome
    spread = moments.sampling_covariance([np.outer(predicted, outcome), np.outer(predicted, cause)], terms)
    bar = critical_value(moments, terms) ** 2
    a, b, c = reach**2 - bar * spread[1, 1], reach * change - bar * spread[0, 1], change**2 - bar * spread[0, 0]
    if a <= 0:
        return None, strength
    estimate, margin = change / reach, math.sqrt(max(b * b - a * c, 0)) / a
    error = math.sqrt(np.array([1, -estimate]) @ spread @ [1, -estimate]) / reach
    return Quantity(float(estimate), (float(b / a - margin), float(b / a + margin)), float(error)), strength


class Equations:
    """A model of some columns, fitted given its first `given` ones, about whose own covariance it says nothing."""

    def __init__(
        self, model: Model, moments: Moments, columns: list[int], given: int = 0, tolerance: float = 1e-6
    ) -> None:
        self.columns, self.size = columns, len(moments.names)
        covariance = moments.covariance[np.ix_(columns, columns)]
        fitted = fit(model, Observed(covariance, moments.count()), tolerance=tolerance, warn=False)
        self.model, self.converged = fitted.model, fitted.converged
        self.block = Block(self.model, list(range(given, model.nodes)), covariance)
        self.point = Point(self.block, self.model.values[self.block.parameters])
        self.information = self.block.derivatives.information(self.point.gram())
        self.root, self.unidentified = inverse_root(self.information)

    def effects(self, cause: int, outcome: int) -> tuple[Estimate, Estimate] | None:
        """The total effect of one node on another and the direct one, if the first is identified."""
        free = self.block.parameters[self.block.free]
        first, second, is_path = self.model.first[free], self.model.second[free], self.model.is_path[free]
        effects = self.model.total_effects
        slopes = is_path * effects[outcome, second] * effects[first, cause]
        weights = self.root @ (self.root.T @ slopes)
        scales = np.sqrt(abs(self.information.diagonal())) + 1e-12
        lost = np.linalg.norm((self.information @ weights - slopes) / scales) > 1e-3 * np.linalg.norm(slopes / scales)
        if lost or not self.converged:
            return None
        own = self.root @ (self.root.T @ (is_path & (first == cause) & (second == outcome)))
        direct = self.model.paths().get((cause, outcome), 0.0)
        return self._estimate(effects[outcome, cause], weights, outcome), self._estimate(direct, own, outcome)

    def _estimate(self, value: float, weights: Floats, outcome: int) -> Estimate:
        left, right = self.point.score_forms()
        gradient, columns = np.zeros((self.size, self.size)), np.array(self.columns)[self.block.columns]
        gradient[np.ix_(columns, columns)] = (left.T * weights) @ right
        return Estimate(float(value), gradient, len(self.model.incoming[outcome]))

    def misfit(self) -> tuple[float, int]:
        """The chi-square of one row, and its degrees of freedom."""
        own, covariance = self.block.own, self.block.covariance
        saturated = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(covariance[own:, own:])[1] + own
        moments = own * (own + 1) // 2 + own * (len(covariance) - own)
        return float(self.point.deviance - saturated), moments - self.root.shape[1]

    def node_covariance(self) -> Floats:
        """Of all the model's nodes, in its own numbers."""
        own, slopes = self.block.own, self.point.slopes
        order = np.argsort(self.block.nodes)
        return (self.point.spread + slopes @ self.block.covariance[own:, own:] @ slopes.T)[np.ix_(order, order)]
