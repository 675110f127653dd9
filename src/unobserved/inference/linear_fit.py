"""A result's graph refitted as a linear model, whichever method drew it: its intervals, fit indices and residuals."""

import math
from contextlib import suppress
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.controls import UNSTEERED, Controls
from unobserved.core.sample import Census, Sample
from unobserved.prepare.regression import Design, codes_of, regress_out
from unobserved.prepare.variables import standardize
from unobserved.results.diagram import established
from unobserved.results.excerpts import CorrelationExcerpt, correlation_excerpt
from unobserved.results.findings import Edge, Hidden, Interval, NamePair
from unobserved.results.graph import GraphResult
from unobserved.results.specification import Specification, groupings, specification_of
from unobserved.results.specification import parent_lists as parent_lists
from unobserved.sem import Fit, Model, Observed, fit, fit_indices
from unobserved.stats.correlation import correlate

Z95 = NormalDist().inv_cdf(0.975)
_MOST_VARIABLES = 2000


def class_design(result: GraphResult) -> Design:
    """A mean for each hidden class."""
    return Design(factors=[codes_of(node.values) for node in groupings(result) if node.values is not None])


def within_classes(result: GraphResult, sample: Sample) -> Sample:
    """The sample in which the graph's edges hold."""
    if not (design := class_design(result)):
        return sample
    residuals, dof_used = regress_out(sample.values, design)
    values = standardize(residuals, np.isnan(residuals).sum(axis=0))[0]
    return replace(sample, values=values, dof_used=sample.dof_used + dof_used, census=None)


def refit(result: GraphResult, observed: Observed, deadline: float = math.inf) -> tuple[Specification, Fit]:
    specification = specification_of(result)
    if result.parameters:  # its fixed values are in the table's units, which correlations do not have
        specification = replace(
            specification,
            paths={pair: None for pair, fixed in specification.paths.items() if fixed != 0},
            covariances={(a, b): None for (a, b), fixed in specification.covariances.items() if fixed != 0 and a != b},
        )
    start = _start(result)
    # A facet that its parent all but determines would run off to infinity if its own error set its scale.
    for facet in {link.target for link in result.hidden_links if link.directed}:
        if own := [pair for pair in start if pair[0] == facet and pair[1] in result.variables]:
            marker = max(own, key=lambda pair: abs(start[pair]))
            specification = replace(
                specification,
                paths={**specification.paths, marker: start[marker]},
                covariances={**specification.covariances, (facet, facet): None},
            )
    return specification, fit(specification.model(start), observed, tolerance=0.01, deadline=deadline, warn=False)


def _start(result: GraphResult) -> dict[NamePair, float]:
    """The loadings, and the links and error variances of the hidden causes, all standardized."""
    start = {
        (node.name, child): loading
        for node in established(result)
        for child, loading in zip(node.children, node.loadings, strict=True)
        if node.role != "mediator" and abs(loading) > 0.01
    }
    errors = {node.name: 1.0 for node in (*result.hidden, *result.candidates)}
    for link in result.hidden_links:
        errors[link.target] = max(errors[link.target] - link.directed * link.strength**2, 0.05)
    for source, target, directed, strength, *_ in result.hidden_links:
        start[source, target] = strength * (1 if directed else math.sqrt(errors[source] * errors[target]))
    return start | {(name, name): error for name, error in errors.items()}


def with_estimates(
    result: GraphResult, sample: Sample, controls: Controls = UNSTEERED, census: Census | None = None
) -> GraphResult:
    """The result with its fit indices, an interval around each strength and loading, and each factor's omega.

    A `census` of the sample saves correlating it again.
    """
    if result.partial or controls.out_of_time() or len(result.variables) > _MOST_VARIABLES:
        return result
    if census:
        observed = Observed(census.matrix, census.rows)
    else:
        observed = Observed.from_correlations(correlate(within_classes(result, sample), controls))
    with suppress(np.linalg.LinAlgError):  # columns that determine each other must not cost the user the graph
        specification, fitted = refit(result, observed, controls.deadline)
        if fitted.converged:
            return _annotated(result, specification, fitted)
    note = "The fit of the graph as one linear model did not converge, so there are no intervals or fit indices."
    return replace(result, notes=(*result.notes, note))


def _annotated(result: GraphResult, specification: Specification, fitted: Fit) -> GraphResult:
    model, names = fitted.model, specification.names
    chosen = np.flatnonzero(~model.is_variance)
    ends = zip(model.first[chosen].tolist(), model.second[chosen].tolist(), strict=True)
    pairs = (frozenset((names[a], names[b])) for a, b in ends)
    errors = dict(zip(pairs, fitted.standardized_errors(chosen).tolist(), strict=True))

    def around(value: float, *pair: str) -> Interval | None:
        return interval(value, errors.get(frozenset(pair), math.nan))

    def edges(links: tuple[Edge, ...]) -> tuple[Edge, ...]:
        return tuple(edge._replace(interval=around(edge.strength, *edge[:2])) for edge in links)

    def factor(node: Hidden) -> Hidden:
        if node.name not in specification.position:
            return node
        intervals = tuple(
            around(loading, node.name, child) for child, loading in zip(node.children, node.loadings, strict=True)
        )
        determined = node.children and all(intervals)
        return replace(node, intervals=intervals, omega=omega(specification, model, node) if determined else None)

    return replace(
        result,
        edges=edges(result.edges),
        hidden=tuple(map(factor, result.hidden)),
        hidden_links=edges(result.hidden_links),
        fit={name: value if math.isfinite(value) else None for name, value in fit_indices(fitted).items()},
        correlations=before_and_after(result, specification, fitted),
    )


def before_and_after(result: GraphResult, specification: Specification, fitted: Fit) -> CorrelationExcerpt:
    observed, implied = fitted.observed.covariance, fitted.model.implied_covariance
    return correlation_excerpt(result, specification.measured, observed, implied)


def interval(value: float, error: float) -> Interval | None:
    return (value - Z95 * error, value + Z95 * error) if math.isfinite(value + error) else None


def omega(specification: Specification, model: Model, node: Hidden) -> float | None:
    """McDonald's omega: the share of the children's sum that the factor explains, by its loadings.

    The children are standardized, and reversed where they load negatively.
    """
    factor = specification.position[node.name]
    paths = np.flatnonzero(model.is_path & (model.first == factor) & (model.second < model.measured))
    paths = paths[[specification.is_loading((node.name, specification.names[child])) for child in model.second[paths]]]
    children, loadings = model.second[paths], model.standardized()[paths]
    among = model.node_covariance[np.ix_(children, children)]
    weights = np.sign(loadings) / np.sqrt(among.diagonal())
    share = abs(loadings).sum() ** 2 / (weights @ among @ weights) if len(paths) > 1 else math.nan
    return float(min(share, 1)) if math.isfinite(share) else None


def residual_correlations(fitted: Fit) -> tuple[Floats, Floats]:
    """The correlations of the measured nodes' errors, which are 0 if the graph explains everything.

    Also, how much each error magnifies a mistake in the correlations that it is made from.
    """
    from scipy.sparse import csr_array

    model, covariance, measured = fitted.model, fitted.observed.covariance, fitted.model.measured
    if model.hidden:  # their expected moments, given the data
        weights = model.score_weights()
        cross = weights @ covariance
        among = (
            model.node_covariance[measured:, measured:]
            + (cross - model.node_covariance[measured:, :measured]) @ weights.T
        )
        covariance = np.block([[covariance, cross.T], [cross, among]])
    to_errors = csr_array(np.eye(measured, model.nodes) - model.path_matrix()[:measured])
    residual = to_errors @ (to_errors @ covariance).T - model.error_covariance()[:measured, :measured]
    scales = np.sqrt(np.maximum(residual.diagonal() + model.values[:measured], 1e-12))
    residual /= scales
    residual /= scales[:, None]
    return residual, to_errors.power(2).sum(axis=1) / scales**2
