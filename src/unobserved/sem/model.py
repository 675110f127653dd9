"""A linear structural equation model in RAM notation, in column numbers.

Every node, measured or hidden, is a weighted sum of its parents plus an error: x = A x + e, with cov(e) = Psi. So the
nodes have the covariance B Psi B', where B = (I - A)^-1 holds the total effects. Means are not modelled.

Reference: McArdle and McDonald (1984), Some algebraic properties of the Reticular Action Model for moment structures.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints

Pair = tuple[int, int]
Pairs = Mapping[Pair, float] | Iterable[Pair]


@dataclass(frozen=True, eq=False)
class Model:
    """The measured nodes are numbered first, then the hidden ones. Each array has one entry a parameter.

    The first parameters are the error variances, in the order of the nodes.

    Attributes
    ----------
    measured, hidden : int
    first, second : arrays of int
        A path runs from `first` to `second`. A covariance of errors has first <= second; equal for a variance.
    is_path, free : arrays of bool
    values : array of float
        Of a free parameter, its estimate or its start; NaN leaves the start to the fit.
    """

    measured: int
    hidden: int
    first: Ints
    second: Ints
    is_path: Flags
    free: Flags
    values: Floats

    @classmethod
    def build(
        cls,
        measured: int,
        hidden: int = 0,
        paths: Pairs = (),
        covariances: Pairs = (),
        fixed_paths: Mapping[Pair, float] | None = None,
        fixed_covariances: Mapping[Pair, float] | None = None,
    ) -> Model:
        """A model from pairs of nodes, or from mappings of those pairs to starting values.

        Unless it is listed as the pair (node, node), a measured node's error variance is free, and a hidden node's
        is fixed at 1, which sets its scale.
        """
        entries = {(False, node, node): (True, np.nan) for node in range(measured)}
        entries |= {(False, node, node): (False, 1.0) for node in range(measured, measured + hidden)}
        for is_path, free, pairs in [
            (True, True, paths),
            (False, True, covariances),
            (True, False, fixed_paths or {}),
            (False, False, fixed_covariances or {}),
        ]:
            for (one, other), value in (pairs if isinstance(pairs, Mapping) else dict.fromkeys(pairs, np.nan)).items():
                entries[(is_path, one, other) if is_path or one < other else (False, other, one)] = free, value
        kinds, first, second = np.array(list(entries), np.int64).T.copy()
        frees, values = np.array(list(entries.values()), float).T.copy()
        return cls(measured, hidden, first, second, kinds > 0, frees > 0, values)

    @property
    def nodes(self) -> int:
        return self.measured + self.hidden

    @cached_property
    def is_variance(self) -> Flags:
        return ~self.is_path & (self.first == self.second)

    def with_values(self, values: Floats) -> Model:
        return replace(self, values=values)

    def paths(self, values: Floats | None = None) -> dict[Pair, float]:
        """The value of each path by (source, target); or else its entry in `values`, such as standard errors."""
        return self._by_pair(self.is_path, values)

    def covariances(self, values: Floats | None = None) -> dict[Pair, float]:
        """The same for the errors' variances and covariances."""
        return self._by_pair(~self.is_path, values)

    def _by_pair(self, chosen: Flags, values: Floats | None) -> dict[Pair, float]:
        pairs = zip(self.first[chosen].tolist(), self.second[chosen].tolist(), strict=True)
        return dict(zip(pairs, (self.values if values is None else values)[chosen].tolist(), strict=True))

    def path_matrix(self) -> Floats:
        """A, as [target, source]."""
        matrix = np.zeros((self.nodes, self.nodes))
        matrix[self.second[self.is_path], self.first[self.is_path]] = self.values[self.is_path]
        return matrix

    def error_covariance(self) -> Floats:
        """Psi."""
        matrix, chosen = np.zeros((self.nodes, self.nodes)), ~self.is_path
        first, second = self.first[chosen], self.second[chosen]
        matrix[first, second] = matrix[second, first] = self.values[chosen]
        return matrix

    @cached_property
    def incoming(self) -> list[list[int]]:
        """For each node, the positions of the paths into it."""
        positions: list[list[int]] = [[] for _ in range(self.nodes)]
        for position, target in zip(np.flatnonzero(self.is_path).tolist(), self.second[self.is_path], strict=True):
            positions[target].append(position)
        return positions

    @cached_property
    def _ordered_paths(self) -> Ints:
        from unobserved.sem import kernels

        paths = np.flatnonzero(self.is_path)
        paths = paths[np.argsort(self.first[paths], kind="stable")]
        return paths[kernels.causal_order(self.nodes, self.first[paths], self.second[paths])]

    @property
    def is_acyclic(self) -> bool:
        return len(self._ordered_paths) == np.count_nonzero(self.is_path)

    @cached_property
    def total_effects(self) -> Floats:
        """B, as [effect, cause], with each node's effect on itself. A cause's effects are contiguous."""
        from unobserved.sem import kernels

        if not self.is_acyclic:
            return np.asfortranarray(np.linalg.inv(np.eye(self.nodes) - self.path_matrix()), float)
        effects, paths = np.eye(self.nodes), self._ordered_paths[::-1]
        kernels.add_rows(effects, self.first[paths], effects, self.second[paths], self.values[paths])
        return effects.T

    @cached_property
    def node_covariance(self) -> Floats:
        """The covariance of all nodes, the hidden ones too."""
        from unobserved.sem import kernels

        if not self.is_acyclic:
            return self.total_effects @ self.error_covariance() @ self.total_effects.T
        effects, pairs, paths = self.total_effects.T, ~self.is_path & ~self.is_variance, self._ordered_paths
        rows = self.values[: self.nodes, None] * effects  # Psi B', until the paths multiply it by B
        for one, other in (self.first[pairs], self.second[pairs]), (self.second[pairs], self.first[pairs]):
            kernels.add_rows(rows, one, effects, other, self.values[pairs])
        kernels.add_rows(rows, self.second[paths], rows, self.first[paths], self.values[paths])
        return rows

    @property
    def implied_covariance(self) -> Floats:
        """The covariance of the measured nodes."""
        return self.node_covariance[: self.measured, : self.measured]

    def standardized(self) -> Floats:
        """The values if every node had variance 1. A covariance of errors becomes their correlation."""
        return self.values * self._standardizers

    @cached_property
    def _standardizers(self) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            scales, errors = np.sqrt(self.node_covariance.diagonal()), np.sqrt(abs(self.values[: self.nodes]))
            factors = np.select(
                [self.is_path, self.is_variance],
                [scales[self.first] / scales[self.second], scales[self.first] ** -2.0],
                1 / (errors[self.first] * errors[self.second]),
            )
        return np.where(np.isfinite(factors), factors, np.nan)

    def standardized_variances(self, positions: Ints, roots: Floats) -> Floats:
        """The sampling variance of each standardized value, by the delta method.

        The estimates at `positions[k]` have the covariance roots[k] roots[k]', and are independent of the others.
        """
        from unobserved.sem import kernels

        parameters = self.first, self.second, self.is_path, self.values, self._standardizers
        own = np.ascontiguousarray(positions), np.ascontiguousarray(roots)
        return kernels.standardized_variances(parameters, self.total_effects.T, self.node_covariance, *own)

    def score_weights(self) -> Floats:
        """The (hidden, measured) weights of the best linear estimate of each hidden node from a row."""
        cross = self.node_covariance[: self.measured, self.measured :]
        return np.linalg.solve(self.implied_covariance, cross).T.astype(float, copy=False)
