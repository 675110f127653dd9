"""Lists of edges: what prior knowledge says about them, and how they become links.

An edge list is two arrays of ends. Its `ways` are 1 for first -> second, -1 for the reverse and 0 for undirected.
"""

import numpy as np

from unobserved.arrays import Flags, Floats, Ints
from unobserved.methods.controls import Constraints
from unobserved.methods.meek import cycle_breakers
from unobserved.methods.structure import Entries, Link
from unobserved.stats.correlation import Correlations
from unobserved.stats.regression import regress


def known_ways(constraints: Constraints | None, first: Ints, second: Ints) -> tuple[Ints, Flags, Flags]:
    """The way that knowledge leaves each edge, which edges it requires, and which it rules out."""
    if constraints is None:
        return np.zeros(len(first), np.int64), np.zeros(len(first), bool), np.zeros(len(first), bool)
    forbidden, required = constraints.forbidden, constraints.required
    not_forward = forbidden[first, second] | required[second, first]
    not_backward = forbidden[second, first] | required[first, second]
    ruled_out = constraints.unlinked[first, second] | (not_forward & not_backward)
    ways = np.where(ruled_out, 0, not_backward.astype(np.int64) - not_forward)
    return ways, required[first, second] | required[second, first], ruled_out


def unexplained_note(count: int) -> list[str]:
    """What to say of the edges that only knowledge removed."""
    return [f"Forbidden links whose ends stay dependent, and so may be confounded: {count}."] if count else []


def ends(first: Ints, second: Ints, ways: Ints) -> tuple[Ints, Ints]:
    """The tail and the head of each edge."""
    return np.where(ways < 0, second, first), np.where(ways < 0, first, second)


def without_cycles(first: Ints, second: Ints, ways: Ints, support: Floats, known: Ints, required: Flags) -> Ints:
    """The ways with the least supported arrow of each cycle undirected. Knowledge outranks any support."""
    arrows = ways != 0
    tails, heads = ends(first[arrows], second[arrows], ways[arrows])
    weights = np.round(support / (1 + support), 12) + (known != 0) + required
    ways = ways.copy()
    ways[np.flatnonzero(arrows)[cycle_breakers(tails, heads, weights[arrows])]] = 0
    return ways


def make_links(correlations: Correlations, first: Ints, second: Ints, ways: Ints, disputed: Flags) -> tuple[Link, ...]:
    """The edges as links. A strength is the regression coefficient beside the head's other parents.

    An undirected edge gets the mean of the strengths that it would have either way.
    """
    tails, heads = ends(first, second, ways)
    arrows = ways != 0
    strengths = np.empty(len(ways))
    strengths[arrows] = regress(correlations, tails[arrows], heads[arrows])[0]

    order = np.argsort(heads[arrows])
    parents, children = tails[arrows][order], heads[arrows][order]
    sources, targets = both_ways(tails[~arrows], heads[~arrows])
    starts = np.searchsorted(children, targets)
    counts = np.searchsorted(children, targets, side="right") - starts
    trials = np.arange(len(targets))
    fits = np.concatenate([trials, np.repeat(trials, counts)])
    others = parents[np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())]
    coefficients = regress(correlations, np.concatenate([sources, others]), targets[fits], fits)[0]
    strengths[~arrows] = coefficients[trials].reshape(2, -1).mean(axis=0)
    return tuple(map(Link, *(field.tolist() for field in (tails, heads, arrows, strengths, disputed))))


def both_ways(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Every edge forward, then every edge backward."""
    return np.concatenate([first, second]), np.concatenate([second, first])


def stage(first: Ints, second: Ints, forward: Floats | float = 1.0, backward: Floats | float = 1.0) -> Entries:
    """A matrix with `forward` at [first, second] and `backward` at [second, first]; by default, the adjacencies."""
    values = [np.broadcast_to(side, first.shape) for side in (forward, backward)]
    return Entries(*both_ways(first, second), np.concatenate(values))
