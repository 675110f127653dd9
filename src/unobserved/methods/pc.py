"""The PC algorithm: the stable skeleton, colliders by the best separating set, then Meek's rules."""

from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Flags
from unobserved.core.controls import Controls
from unobserved.core.sample import Sample
from unobserved.core.structure import Structure
from unobserved.methods.meek import apply_rules
from unobserved.methods.separation import propose_colliders
from unobserved.methods.skeleton import ALPHA, MAX_DEPTH, Skeleton, find_skeleton, in_short_calls
from unobserved.stats.correlation import Correlations, correlate
from unobserved.stats.wild_rows import without_wild_rows


def fit(
    sample: Sample,
    controls: Controls,
    *,
    alpha: float = ALPHA,
    max_depth: int = MAX_DEPTH,
    max_tests: int | None = None,
) -> Structure:
    """Estimate the equivalence class of the graph, assuming that nothing is hidden.

    Parameters
    ----------
    sample : Sample
    controls : Controls
    alpha : float
        The level of each test of independence.
    max_depth : int
        The largest conditioning set.
    max_tests : int, optional
        The tests allowed for one column and one size of set. By default a million, and fewer past 1000 columns.
    """
    sample, wild = without_wild_rows(sample)
    correlations = correlate(sample, controls, definite=False)
    skeleton = find_skeleton(correlations, controls, alpha, max_depth, max_tests)
    return orient(correlations, replace(skeleton, notes=skeleton.notes + wild), controls)


def orient(correlations: Correlations, skeleton: Skeleton, controls: Controls) -> Structure:
    """Draw the arrows that knowledge, colliders and Meek's rules give. Contested edges stay undirected."""
    edges = skeleton.edges
    heads, shields, late = _arrowheads(correlations, skeleton, controls)
    forward, backward = heads[edges.first, edges.second], heads[edges.second, edges.first]
    support = np.abs(correlations.matrix[edges.first, edges.second])
    ways = edges.settle(forward.astype(np.int64) - backward, support)
    notes = ["PC assumes that nothing is hidden: a hidden cause appears as edges among its children.", *skeleton.notes]
    if late:
        notes.append("Time ran out before the edges were oriented.")
    else:
        # The rules must neither turn these edges nor take their ends for separable.
        frozen = (ways == 0) & (forward | backward | (edges.known != 0) | edges.ruled_out)
        shields[edges[frozen].both_ways()] = True
        arrows, lines = np.zeros((2, *heads.shape), bool)
        arrows[edges.arrows(ways)] = lines[edges[(ways == 0) & ~frozen].both_ways()] = True
        arrows, _ = apply_rules(arrows, lines, shields)
        forward, backward = arrows[edges.first, edges.second], arrows[edges.second, edges.first]
        ways = edges.settle(forward.astype(np.int64) - backward, support)
    return Structure(
        edges.links(correlations, ways),
        stages={"skeleton": edges.stage()},
        settings=skeleton.settings,
        notes=(*notes, *edges.notes()),
        partial=late,
        census=correlations.census(),
    )


def _arrowheads(correlations: Correlations, skeleton: Skeleton, controls: Controls) -> tuple[Flags, Flags, bool]:
    """[i, j] for each collider's arrow i -> j; the unlinked pairs that cannot be judged; whether time ran out.

    Separating sets are sought afresh in the final skeleton, so that no order of removal or forbidden link shapes them.
    """
    columns = len(skeleton.tests.matrix)
    heads, shields, barred = (np.zeros((columns, columns), bool) for _ in range(3))
    if skeleton.partial:
        return heads, shields, True
    nodes, others = skeleton.edges.both_ways()
    degrees = np.bincount(nodes, minlength=columns)
    offsets, adjacent = np.concatenate([[0], np.cumsum(degrees)]), others[np.argsort(nodes)]
    scores = np.zeros((columns, columns), np.float32)
    depth = int(skeleton.settings["max_depth"])
    paths = np.bincount(nodes, degrees[others], columns).astype(float)
    work = np.minimum(2.0 ** np.minimum(degrees, 30) * paths, depth * skeleton.tests.budget) + 20 * paths
    found, late = in_short_calls(
        lambda start, stop: propose_colliders(skeleton.tests, offsets, adjacent, scores, start, stop, depth),
        work,
        "Finding colliders",
        controls,
    )
    if late:
        return heads, shields, True
    near, middle, far = np.concatenate(found).reshape(-1, 3).T
    middle[correlations.untestable(near, far)] = -1
    better_side = (scores[near, far] <= scores[far, near]) | (scores[far, near] == 0)
    undecided = better_side & (middle < 0)
    shields[near[undecided], far[undecided]] = shields[far[undecided], near[undecided]] = True
    barred[skeleton.edges.arrows(-skeleton.edges.known)] = True
    colliders = better_side & (middle >= 0) & ~barred[near, middle] & ~barred[far, middle]
    heads[near[colliders], middle[colliders]] = heads[far[colliders], middle[colliders]] = True
    return heads, shields, False
