"""A graph with hidden nodes, and its one score.

Hidden variables are imputed as extra rows of the covariance matrix, one at a time given all the others. The score is
the penalized log-likelihood of that completed matrix plus the entropy of the imputation: a lower bound on the
penalized log-likelihood of the data, which is tight once the imputation has settled (structural EM; Friedman 1998).
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.methods.search import network as kernels
from unobserved.methods.search.network import MOST_PARENTS, Network
from unobserved.methods.search.penalties import REQUIRED, Scoring

_LENIENCY = 0.45  # a pair stays under consideration if it is worth this share of an edge's penalty
_SURCHARGE = 1.03  # on the edges of hidden variables, so that ties go to measured ones
_SWEEPS = 8  # for hidden variables that meet to settle
_CONVERGED = 0.04  # the rise in twice the log-likelihood at which EM stops, for every 20 columns
_MOVES = 400  # between two looks at the clock


@dataclass
class Checkpoint:
    score: float
    parents: Ints
    rank: Ints
    cost: Floats
    hidden: list[int]
    higher: dict[int, list[int]]
    posterior_covariance: Floats
    rows: Floats  # of the covariance matrix, for the hidden nodes
    near: Flags  # likewise


class Model:
    """Nodes below `columns` are measured; `hidden` lists the other nodes that are in use."""

    def __init__(self, correlations: Floats, scoring: Scoring, seed: int) -> None:
        self.columns = columns = len(correlations)
        self.seed, self.random = seed, np.random.default_rng(seed)
        self.hidden: list[int] = []
        self.higher: dict[int, list[int]] = {}  # each factor of factors, with its facets
        self.posterior_covariance = np.empty((0, 0))  # the covariance of the hidden variables given the data
        size = -(-(columns + 2 + min(columns // 2, 20 + columns // 6)) // 8) * 8
        self.network = Network(
            covariance=np.eye(size),
            penalty=np.empty((size, size), np.float32),
            near=np.zeros((size, size), bool),
            parents=np.full((size, MOST_PARENTS + 1), -1),
            rank=np.arange(size),
            cost=np.zeros(size),
            tier=np.zeros(size, np.int64),
            work=np.empty((MOST_PARENTS + 2, size + MOST_PARENTS)),
        )
        self.network.covariance[:columns, :columns] = correlations
        self.reset_penalties(scoring)

    def reset_penalties(self, scoring: Scoring) -> None:
        columns, self.scoring, self.link_discount = self.columns, scoring, 1.0
        self.network.penalty[columns:, columns:] = scoring.penalty
        self.network.penalty[:columns, :columns] = scoring.penalties
        self.network.penalty[:columns, columns:] = _SURCHARGE * scoring.loading_penalties[:, None]
        self.network.penalty[list(scoring.randomized), columns:] = np.inf
        # Through a hidden variable, a column could reach those that knowledge forbids it to affect.
        restricted = np.isinf(scoring.penalties).any(axis=0)
        self.network.penalty[columns:, :columns] = np.where(restricted, np.inf, _SURCHARGE * scoring.loading_penalties)

    def price_links(self, discount: float) -> None:
        """Charge this share of the usual penalty for each link between columns. Costs must then be scored anew."""
        links, self.link_discount = self.network.penalty[: self.columns, : self.columns], discount
        np.multiply(self.scoring.penalties, discount, out=links, where=links > 0)

    @property
    def nodes(self) -> list[int]:
        return [*range(self.columns), *self.hidden]

    @property
    def first_order(self) -> list[int]:
        """The hidden nodes that have measured children."""
        return [node for node in self.hidden if node not in self.higher]

    @property
    def has_room(self) -> bool:
        return self.columns + len(self.hidden) < len(self.network.rank)

    @property
    def is_full(self) -> Flags:
        """For each node, whether it has as many parents as it can hold."""
        return self.network.parents[:, MOST_PARENTS - 1] >= 0

    def score(self) -> float:
        """In units of the penalty of one edge."""
        entropy = np.linalg.slogdet(self.posterior_covariance)[1] if self.hidden else 0.0
        return float(entropy - self.network.cost.sum()) / self.scoring.penalty

    def parents(self, node: int) -> list[int]:
        row = self.network.parents[node].tolist()
        return row[: row.index(-1)]

    def children(self, node: int) -> list[int]:
        return kernels.children(self.network, node).tolist()

    def adjacent(self, first: int, second: int) -> bool:
        return first in self.parents(second) or second in self.parents(first)

    def measured(self, nodes: Iterable[int]) -> list[int]:
        return [node for node in nodes if node < self.columns]

    def related(self, hidden: int) -> list[int]:
        """The columns that are clearly correlated with a hidden variable."""
        return np.flatnonzero(self.network.covariance[hidden, : self.columns] ** 2 > 2 * self.scoring.penalty).tolist()

    def ends(self) -> tuple[Ints, Ints]:
        """The tail and the head of each edge, in the order of `edges`."""
        heads, places = np.nonzero(self.network.parents >= 0)
        tails = self.network.parents[heads, places]
        order = np.argsort(tails, kind="stable")
        return tails[order], heads[order]

    def edges(self) -> list[tuple[int, int]]:
        tails, heads = self.ends()
        return list(zip(tails.tolist(), heads.tolist(), strict=True))

    def regression(self, node: int, parents: Sequence[int] | None = None) -> Floats:
        """See `network.sweep`."""
        row = self.network.parents[node] if parents is None else np.array([*parents, -1])
        return kernels.sweep(self.network.covariance, node, row)

    def slopes(self, node: int) -> dict[int, float]:
        return dict(zip(self.parents(node), self.regression(node)[-1, :-1].tolist(), strict=True))

    def worth(self, node: int) -> dict[int, float]:
        """For each parent, the rise in the node's log residual variance without it."""
        table = self.regression(node)
        rises = np.log1p(-(table[-1, :-1] ** 2) / (table.diagonal()[:-1] * table[-1, -1]))
        return dict(zip(self.parents(node), rises.tolist(), strict=True))

    def alive(self, nodes: Iterable[int]) -> list[int]:
        return [node for node in nodes if node < self.columns or node in self.hidden]

    def checkpoint(self) -> Checkpoint:
        net = self.network
        state = net.parents.copy(), net.rank.copy(), net.cost.copy()
        rows = net.covariance[self.hidden], net.near[self.hidden]
        return Checkpoint(
            self.score(), *state, self.hidden.copy(), self.higher.copy(), self.posterior_covariance.copy(), *rows
        )

    def copy(self) -> Model:
        twin = copy(self)
        twin.network = Network._make(np.array(part) for part in self.network)
        twin.hidden, twin.higher, twin.random = self.hidden.copy(), self.higher.copy(), deepcopy(self.random)
        twin.posterior_covariance = self.posterior_covariance.copy()
        return twin

    def restore(self, saved: Checkpoint) -> None:
        net = self.network
        net.parents[:], net.rank[:], net.cost[:] = saved.parents, saved.rank, saved.cost
        for node in set(self.hidden) - set(saved.hidden):
            self._forget(node)
        altered = net.covariance[saved.hidden, : self.columns] != saved.rows[:, : self.columns]
        for k in np.flatnonzero(altered.any(axis=1)):
            net.covariance[saved.hidden[k]] = net.covariance[:, saved.hidden[k]] = saved.rows[k]
        self.hidden, self.posterior_covariance = saved.hidden.copy(), saved.posterior_covariance.copy()
        self.higher = saved.higher.copy()
        net.near[saved.hidden], net.near[:, saved.hidden] = saved.near, saved.near.T

    def acquaint(self, some: Sequence[int], others: Sequence[int]) -> None:
        """Let the search consider links between two sets of nodes."""
        near, others_array = self.network.near, _numbers(others)
        for node in some:
            near[node][others_array] = near[:, node][others_array] = True
            near[node, node] = False

    def widen(self, nodes: Iterable[int], earlier_only: bool = False) -> list[int]:
        """Look through the whole table for further plausible neighbours. Returns the nodes that gained some."""
        chosen = _numbers(nodes)
        return chosen[kernels.widen(self.network, chosen, _numbers(self.nodes), earlier_only, _LENIENCY)].tolist()

    def rewire(self, parents: Mapping[int, Sequence[int]]) -> bool:
        """Give nodes new parents. False if the graph is then not allowed, and must be restored."""
        net = self.network
        for node, chosen in parents.items():
            if len(chosen) > MOST_PARENTS or np.isinf(net.penalty[node, list(chosen)]).any():
                return False
            net.parents[node] = -1
            net.parents[node, : len(chosen)] = chosen
            self.acquaint([node], list(chosen))
        if not kernels.reorder(net):
            return False
        self.rescore(parents)
        return True

    def try_rewire(self, parents: Mapping[int, Sequence[int]]) -> bool:
        """The same, but the graph stays as it was if the change is not allowed."""
        before = {node: self.parents(node) for node in parents}
        if self.rewire(parents):
            return True
        self.rewire(before)
        return False

    def descends(self, node: int, ancestor: int, besides: bool = False) -> bool:
        """Whether a directed path leads from `ancestor` to `node`; with `besides`, other than their own edge."""
        rank = self.network.rank
        waiting = [parent for parent in self.parents(node) if not (besides and parent == ancestor)]
        visited = set(waiting)
        while waiting:
            current = waiting.pop()
            if rank[current] > rank[ancestor]:
                fresh = set(self.parents(current)) - visited
                visited |= fresh
                waiting += fresh
        return ancestor in visited

    def replace_covariance(self, covariance: Floats) -> None:
        """Carry on from the same graph, with other numbers."""
        matrix, self.posterior_covariance = self.network.covariance, np.eye(len(self.hidden))
        matrix[:] = np.eye(len(matrix))
        matrix[: self.columns, : self.columns] = covariance
        for node in self.hidden:
            self.refit(node, self.measured(self.children(node))[0])
        coupled = [node for node in self.hidden if len(self.hidden_nearby(node)) > 1]
        for node in coupled * _SWEEPS:
            self.refit(node)
        self.choose_parents(self.nodes)
        self.settle(self.nodes, 1)

    def move_to(self, covariance: Floats) -> None:
        """Fit the same graph to another covariance matrix."""
        own = self.network.covariance[: self.columns, : self.columns]
        if not np.array_equal(own, covariance):
            posterior = kernels.conditional(self.network, self.columns, _numbers(self.hidden))[:2]
            own[:] = covariance
            self.complete(*posterior)
            self.rescore(self.nodes)
            self.fit_hidden()

    def implied_covariance(self) -> Floats:
        """That of the columns, under the fitted equations."""
        return kernels.implied(self.network)[: self.columns, : self.columns]

    def insist(self, tail: int, head: int) -> None:
        """Keep an arrow whatever the covariance says of it."""
        self.network.penalty[head, tail] = REQUIRED
        self.rescore([head])

    def rescore(self, nodes: Iterable[int]) -> None:
        kernels.rescore(self.network, _numbers(nodes))

    def choose_parents(self, nodes: Iterable[int]) -> None:
        kernels.choose_parents(self.network, _numbers(nodes))

    def add_hidden(self) -> int:
        node = next(node for node in range(self.columns, len(self.network.rank)) if node not in self.hidden)
        self._forget(node)
        self.hidden.append(node)
        posterior_covariance = np.eye(len(self.hidden))
        posterior_covariance[:-1, :-1] = self.posterior_covariance
        self.posterior_covariance = posterior_covariance
        return node

    def add_parent_of(self, facets: list[int]) -> int:
        """A factor of factors, imputed as their first principal component plus noise. It has no edges yet."""
        covariance, node = self.network.covariance, self.add_hidden()
        levels, vectors = np.linalg.eigh(covariance[np.ix_(facets, facets)])
        covariance[node] = covariance[:, node] = 0.9 * vectors[:, -1] @ covariance[facets] / np.sqrt(levels[-1])
        covariance[node, node] = 1
        self.higher[node] = facets
        return node

    def rank_first(self, nodes: Sequence[int]) -> None:
        """Put these nodes, which must have no parents but each other, before the rest."""
        rank = self.network.rank
        rank[np.lexsort((rank, ~np.isin(np.arange(len(rank)), nodes)))] = np.arange(len(rank))

    def remove_hidden(self, node: int) -> None:
        self.higher = {top: [one for one in under if one != node] for top, under in self.higher.items() if top != node}
        orphans = self.children(node)
        for child in orphans:
            kernels.drop(self.network.parents[child], node)
        self.rescore(orphans)
        self.network.parents[node], self.network.cost[node] = -1, 0
        self._forget(node)
        kept = [k for k, other in enumerate(self.hidden) if other != node]
        self.hidden.remove(node)
        self.posterior_covariance = self.posterior_covariance[kept][:, kept]

    def drop_barren(self) -> None:
        """Remove the hidden variables that are left with fewer than two measured children."""
        if self.hidden:
            offspring = kernels.count_children(self.network, self.columns)
            for node in [node for node in self.hidden if offspring[node] < 2 and node not in self.higher]:
                self.remove_hidden(node)

    def _forget(self, node: int) -> None:
        self.network.near[node] = self.network.near[:, node] = False

    def refit(self, node: int, anchor: int = -1, cap: float = 1.0) -> None:
        """Fit one hidden variable's equations and impute it afresh. See `network.posterior` for `anchor` and `cap`."""
        members, weights, uncertainty = kernels.posterior(self.network, node, anchor, cap, 2e-4 * self.scoring.penalty)
        kernels.impute(self.network, node, members, weights)
        own, unmeasured = self.hidden.index(node), members >= self.columns
        self.posterior_covariance[own] = self.posterior_covariance[:, own] = 0
        if unmeasured.any():
            others = [self.hidden.index(member) for member in members[unmeasured]]
            row = weights[unmeasured] @ self.posterior_covariance[others]
            self.posterior_covariance[own] = self.posterior_covariance[:, own] = row
            uncertainty += float(row[others] @ weights[unmeasured])
        self.posterior_covariance[own, own] = uncertainty

    def complete(self, weights: Floats, noise: Floats) -> None:
        """Impute all hidden variables as `weights` times the columns, plus noise of this covariance."""
        self.posterior_covariance = kernels.complete(self.network, _numbers(self.hidden), weights, noise)

    def fit_hidden(self) -> None:
        """Fit all the equations by EM, imputing the hidden variables together."""
        if self.hidden:
            hidden, precision = (
                _numbers(self.hidden),
                _CONVERGED * max(self.columns / 20, 1) / self.scoring.trusted_rows,
            )
            self.posterior_covariance = kernels.fit_jointly(self.network, self.columns, hidden, precision)

    def improve(self, nodes: Sequence[int]) -> bool:
        """Search over orders, starting at `nodes`. True if the graph changed."""
        pending = np.zeros(len(self.network.rank), bool)
        pending[nodes] = True
        return kernels.improve(self.network, pending, max(_MOVES, 4 * len(nodes)))

    def shake(self, nodes: Sequence[int], tries: int) -> None:
        """Leave a local optimum around `nodes`, if a random disturbance finds a way."""
        kernels.shake(self.network, np.array(nodes), self.random.random((tries, 6)))

    def around(self, nodes: Sequence[int]) -> list[int]:
        """The nodes with their parents and children."""
        return kernels.around(self.network, _numbers(nodes)).nonzero()[0].tolist()

    def within_two_steps(self, node: int) -> list[int]:
        return self.around(self.around([node]))

    def hidden_nearby(self, hidden: int) -> list[int]:
        """A hidden variable and those that meet it or its relatives."""
        return [node for node in self.within_two_steps(hidden) if node >= self.columns]

    def settle(self, nodes: Sequence[int], rounds: int = 4) -> None:
        """Alternate between searching around `nodes` and refitting the hidden variables there."""
        for attempt in range(rounds):
            region = self.alive(nodes)
            changed = self.improve(region)
            self.drop_barren()
            touched = [node for node in self.around(region) if node in self.hidden] if self.hidden else []
            if changed or len(touched) > 1:
                for node in touched:
                    self.refit(node)
            if not changed and (attempt or len(touched) < 2):
                return


def _numbers(nodes: Iterable[int]) -> Ints:
    return np.fromiter(nodes, np.int64)
