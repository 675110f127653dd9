"""The parts of a model that can be fitted apart, and the likelihood of one part with its derivatives.

Hidden parents and correlated errors join nodes into districts. Without cycles the likelihood is a product of one factor
for each district, given its measured parents. A district of one node is a plain regression.

Each derivative of the implied covariance is u v' + v u', where u is a column of the total effects and v is another, or
a column of the covariance. So the Gram matrix of those columns gives the Fisher information of all parameters at once.

Reference: Drton, Eichler and Richardson (2009), Computing maximum likelihood estimates in recursive linear models with
correlated errors.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.sem.model import Model

_MOST_AT_ONCE = 800  # free parameters in one information matrix
_PART = 100
_SMALL = 30  # nodes, up to which a step takes little longer than for two


def partition(model: Model) -> tuple[list[int], list[list[int]]]:
    """The nodes that are plain regressions, and those of the other districts, small ones together."""
    if not model.is_acyclic:
        return [], [list(range(model.nodes))]
    leader = list(range(model.nodes))

    def find(node: int) -> int:
        while leader[node] != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    joins = np.where(model.is_path, model.first >= model.measured, ~model.is_variance)
    for one, other in zip(model.first[joins].tolist(), model.second[joins].tolist(), strict=True):
        leader[find(one)] = find(other)
    districts = defaultdict(list)
    for node in range(model.nodes):
        districts[find(node)].append(node)
    constrained = set(model.second[~model.free].tolist()) | set(range(model.measured, model.nodes))
    plain = {nodes[0] for nodes in districts.values() if len(nodes) == 1 and nodes[0] not in constrained}
    blocks: list[list[int]] = []
    for nodes in (nodes for nodes in districts.values() if nodes[0] not in plain):
        if blocks and len(blocks[-1]) + len(nodes) <= _SMALL:
            nodes += blocks.pop()
        blocks.append(sorted(nodes))
    return sorted(plain), blocks


@dataclass(frozen=True)
class Derivatives:
    """The derivatives of the covariance, as positions in a Gram matrix of total effects, then covariances."""

    left: Ints
    right: Ints
    weight: Floats  # a half for a variance, whose two terms are the same

    @classmethod
    def of(cls, first: Ints, second: Ints, is_path: Flags, nodes: int) -> Derivatives:
        return cls(second, first + nodes * is_path, np.where(~is_path & (first == second), 0.5, 1.0))

    def take(self, chosen: Ints) -> Derivatives:
        return Derivatives(self.left[chosen], self.right[chosen], self.weight[chosen])

    def information(self, gram: Floats, other: Derivatives | None = None) -> Floats:
        """The Fisher information of one row, between these parameters and the others."""
        other = other or self
        left, right = gram[self.left] * self.weight[:, None], gram[self.right]
        products = left.take(other.left, 1) * right.take(other.right, 1)
        products += left.take(other.right, 1) * right.take(other.left, 1)
        products *= other.weight
        return products

    def own_information(self, gram: Floats) -> Floats:
        """The diagonal of `information`."""
        squares = gram[self.left, self.left] * gram[self.right, self.right] + gram[self.left, self.right] ** 2
        return squares * self.weight**2


class Block:
    """A district with its measured parents, in its own numbers: its measured nodes, its hidden ones, those parents."""

    def __init__(self, model: Model, district: list[int], covariance: Floats) -> None:
        inside = np.zeros(model.nodes, bool)
        inside[district] = True
        self.parameters = np.flatnonzero(inside[model.second])  # positions in the whole model
        first, second = model.first[self.parameters], model.second[self.parameters]
        given = np.unique(first[~inside[first]])
        self.nodes = np.concatenate([district, given]).astype(np.int64)
        self.own, self.inner = int(inside[: model.measured].sum()), len(district)
        self.columns = np.concatenate([self.nodes[: self.own], given])
        self.covariance = covariance[np.ix_(self.columns, self.columns)]
        local = np.empty(model.nodes, np.int64)
        local[self.nodes] = np.arange(len(self.nodes))
        self.first, self.second = local[first], local[second]
        self.is_path, self.free = model.is_path[self.parameters], model.free[self.parameters]
        self.sources = np.unique(self.first[self.is_path])
        self.derivatives = Derivatives.of(
            self.first[self.free], self.second[self.free], self.is_path[self.free], len(self.nodes)
        )

    @cached_property
    def parts(self) -> list[Ints]:
        """Sets of free parameters, between which the information is neglected. There is one unless the block is large.

        A part holds all the equations of a hidden node's children, which are nearly orthogonal to the other nodes'.
        """
        if self.free.sum() <= _MOST_AT_ONCE:
            return [np.arange(self.free.sum())]
        family = np.arange(len(self.nodes)) + len(self.nodes)
        loadings = self.is_path & (self.first >= self.own) & (self.first < self.inner) & (self.second < self.own)
        family[self.second[loadings]] = self.first[loadings]
        if (self.free & (self.second >= self.own)).sum() <= 2 * _MOST_AT_ONCE:
            family[self.own :] = 0  # what lies between the hidden nodes is far from orthogonal
        keys = family[self.second[self.free]]
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return np.split(order, starts[np.flatnonzero(np.diff(starts // _PART)) + 1])


class Point:
    """A block at some values of its parameters. Raises LinAlgError where they imply no proper covariance."""

    def __init__(self, block: Block, values: Floats) -> None:
        self.block, self.values = block, values
        size, own, sources, is_path = len(block.nodes), block.own, block.sources, block.is_path
        paths, errors = np.zeros((size, len(sources))), np.zeros((size, size))
        paths[block.second[is_path], np.searchsorted(sources, block.first[is_path])] = values[is_path]
        first, second = block.first[~is_path], block.second[~is_path]
        errors[first, second] = errors[second, first] = values[~is_path]
        # Only nodes with children have effects, and in a factor model those are few.
        self.onward = paths @ np.linalg.inv(np.eye(len(sources)) - paths[sources])
        self.spread = errors  # becomes the nodes' covariance, given the parents
        self.spread += self.onward @ errors[sources]
        self.spread += self.spread[:, sources] @ self.onward.T

        self.slopes = self.onward[:, sources >= block.inner] + np.eye(size, size - block.inner, -block.inner)
        self.residual = block.covariance[:own, :own]
        self.leftover = block.covariance[:own, own:] - self.slopes[:own] @ block.covariance[own:, own:]
        if self.slopes.size:
            self.residual = self.residual - self.slopes[:own] @ block.covariance[own:, :own]
            self.residual -= self.leftover @ self.slopes[:own].T
        self.precision, log_determinant = _invert(self.spread[:own, :own])
        magnitudes = np.maximum(
            self.spread.diagonal()[:own], self.slopes[:own] ** 2 @ block.covariance.diagonal()[own:]
        )
        if not (self.precision.diagonal() * magnitudes < 1e9).all():
            raise np.linalg.LinAlgError("Rounding errors would decide the likelihood.")
        self.deviance = float(log_determinant + np.vdot(self.precision, self.residual))

    def _through(self, matrix: Floats) -> Floats:
        """The transposed total effects on the measured nodes, times a matrix with a row for each of those."""
        product = np.zeros((len(self.block.nodes), matrix.shape[1]))
        product[: len(matrix)] = matrix
        product[self.block.sources] += self.onward[: len(matrix)].T @ matrix
        return product

    @cached_property
    def _error_weights(self) -> Floats:
        """[node, measured]: from the residuals to the node's expected error, divided by its variance."""
        return self._through(self.precision)

    @cached_property
    def _node_weights(self) -> Floats:
        """[node, measured]: from the residuals to the node's expected value."""
        own = self.block.own
        return np.vstack([np.eye(own), self.spread[own:, :own] @ self.precision])

    def scores(self) -> Floats:
        """The gradient of one row's log-likelihood, for every parameter there could be, as [left, right]."""
        own = self.block.own
        misfit = self._error_weights @ (self.residual - self.spread[:own, :own])
        paths = np.hstack([misfit, misfit @ self._node_weights[own:].T])
        paths += self._error_weights @ self.leftover @ self.slopes.T
        return np.hstack([misfit @ self._error_weights.T, paths])

    def gradient(self) -> Floats:
        """The free parameters' entries of `scores`, without the products that only the others need."""
        block, own, derivatives = self.block, self.block.own, self.block.derivatives
        first, second, is_path = block.first[block.free], block.second[block.free], block.is_path[block.free]
        sources, misfit = block.sources, self._error_weights @ (self.residual - self.spread[:own, :own])
        paths = misfit @ self._node_weights[sources].T + self._error_weights @ self.leftover @ self.slopes[sources].T
        gradient = np.empty(len(first))
        gradient[is_path] = paths[second[is_path], np.searchsorted(sources, first[is_path])]
        gradient[~is_path] = np.einsum("ij,ij->i", misfit[second[~is_path]], self._error_weights[first[~is_path]])
        return gradient * derivatives.weight

    def score_forms(self) -> tuple[Floats, Floats]:
        """Two (free parameters, columns) matrices a and b: but for a constant, a row z has the scores (a z)(b z)."""
        own, derivatives = self.block.own, self.block.derivatives
        forms = np.vstack([self._error_weights, self._node_weights]) @ np.hstack([np.eye(own), -self.slopes[:own]])
        forms[len(self.block.nodes) :, own:] += self.slopes
        return forms[derivatives.left] * derivatives.weight[:, None], forms[derivatives.right]

    def gram(self, whole: Model | None = None) -> Floats:
        """Without the fitted `whole`, the parents count as independent of the block's errors: enough to steer by."""
        block, own = self.block, self.block.own
        crossed, nodes = self._through(self._node_weights.T), self.spread.copy()
        nodes[own:, own:] = self._node_weights[own:] @ self.spread[:own, own:]
        if whole is None:
            nodes += self.slopes @ block.covariance[own:, own:] @ self.slopes.T
        elif self.slopes.size:
            # What the measured nodes leave unknown about the hidden ones is the same in the block as in the whole.
            cells = np.ix_(block.nodes, block.nodes)
            nodes += whole.node_covariance[cells] - self.spread
            detours = whole.total_effects[cells] - np.eye(len(nodes))
            detours[:, block.sources] -= self.onward
            crossed[: block.inner] += detours.T[: block.inner]
        top = np.hstack([self._through(self._error_weights.T), crossed])
        return np.vstack([top, np.hstack([crossed.T, nodes])])


def _invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse and the log determinant of a positive definite matrix."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    if not len(matrix):
        return matrix, 0.0
    root, failed = dpotrf(matrix)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    inverse = dtrtri(root)[0]
    return inverse @ inverse.T, float(2 * np.log(root.diagonal()).sum())
