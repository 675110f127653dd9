"""Lists of edges: what prior knowledge says about them, and how they become links.

The `ways` of a list are 1 for first -> second, -1 for the reverse and 0 for undirected.
"""

from dataclasses import dataclass

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.controls import Constraints
from unobserved.core.structure import Entries, Link
from unobserved.methods.meek import cycle_breakers
from unobserved.stats.correlation import Correlations
from unobserved.stats.regression import regress


@dataclass(frozen=True)
class Edges:
    """The edges (first[k], second[k]), each once."""

    first: Ints
    second: Ints
    known: Ints  # the only way that knowledge leaves, or 0
    required: Flags
    ruled_out: Flags  # by knowledge, which does not rule out confounding
    disputed: Flags  # required, though the data do not support it

    @classmethod
    def under(cls, constraints: Constraints | None, first: Ints, second: Ints, disputed: Flags) -> Edges:
        """The edges with what knowledge says about each."""
        if constraints is None:
            nowhere = np.zeros(len(first), bool)
            return cls(first, second, nowhere.astype(np.int64), nowhere, nowhere, disputed)
        forward, backward = constraints.required[first, second], constraints.required[second, first]
        not_forward = constraints.forbidden[first, second] | backward
        not_backward = constraints.forbidden[second, first] | forward
        ruled_out = constraints.unlinked[first, second] | (not_forward & not_backward)
        known = np.where(ruled_out, 0, not_backward.astype(np.int64) - not_forward)
        return cls(first, second, known, forward | backward, ruled_out, disputed)

    def __getitem__(self, chosen: Flags) -> Edges:
        return Edges(**{name: field[chosen] for name, field in vars(self).items()})

    def both_ways(self) -> tuple[Ints, Ints]:
        """Every edge forward, then every edge backward."""
        return np.concatenate([self.first, self.second]), np.concatenate([self.second, self.first])

    def arrows(self, ways: Ints) -> tuple[Ints, Ints]:
        """The tails and heads of the directed edges."""
        tails, heads = np.where(ways < 0, [self.second, self.first], [self.first, self.second])
        return tails[ways != 0], heads[ways != 0]

    def settle(self, ways: Ints, support: Floats) -> Ints:
        """The ways overruled by knowledge, and with the least supported arrow of each cycle undirected."""
        ways = np.where(self.known != 0, self.known, ways * ~self.ruled_out)
        weights = np.round(support / (1 + support), 12) + (self.known != 0) + self.required
        directed = np.flatnonzero(ways)
        ways[directed[cycle_breakers(*self.arrows(ways), weights[directed])]] = 0
        return ways

    def links(self, correlations: Correlations, ways: Ints) -> tuple[Link, ...]:
        """The edges that are not ruled out. A strength is the regression coefficient beside the other parents.

        An undirected edge gets the mean of the strengths that it would have either way.
        """
        edges, ways = self[~self.ruled_out], ways[~self.ruled_out]
        directed = ways != 0
        tails, heads = edges.arrows(ways)
        strengths = np.empty(len(ways))
        strengths[directed] = regress(correlations, tails, heads)[0]
        either_way = _beside_parents(correlations, *edges[~directed].both_ways(), tails, heads)
        strengths[~directed] = either_way.reshape(2, -1).mean(axis=0)
        fields = (*edges.arrows(ways + ~directed), directed, strengths, edges.disputed)
        return tuple(map(Link, *(field.tolist() for field in fields), strict=True))

    def stage(self, forward: Floats | float = 1.0, backward: Floats | float = 1.0) -> Entries:
        """A matrix with `forward` at [first, second] and `backward` at [second, first]; by default, the adjacencies."""
        values = [np.broadcast_to(side, self.first.shape) for side in (forward, backward)]
        return Entries(*self.both_ways(), np.concatenate(values))

    def notes(self) -> list[str]:
        """What to say of the edges that only knowledge removes."""
        count = self.ruled_out.sum()
        return [f"Forbidden links whose ends stay dependent, and so may be confounded: {count}."] if count else []


def _beside_parents(correlations: Correlations, sources: Ints, targets: Ints, tails: Ints, heads: Ints) -> Floats:
    """The coefficient of each source in a fit of its own, with the tails of the arrows into its target."""
    order = np.argsort(heads)
    starts = np.searchsorted(heads[order], targets)
    counts = np.searchsorted(heads[order], targets, side="right") - starts
    parents = tails[order][np.repeat(starts + counts - np.cumsum(counts), counts) + np.arange(counts.sum())]
    trials = np.arange(len(targets))
    fits = np.concatenate([trials, np.repeat(trials, counts)])
    return regress(correlations, np.concatenate([sources, parents]), targets[fits], fits)[0][trials]
