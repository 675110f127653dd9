"""The PC algorithm: the stable skeleton, colliders by the best separating set, then Meek's rules."""

import numpy as np

from unobserved.arrays import Flags, Ints
from unobserved.methods.controls import Controls
from unobserved.methods.edges import both_ways, ends, known_ways, make_links, stage, unexplained_note, without_cycles
from unobserved.methods.meek import apply_rules
from unobserved.methods.separation import propose_colliders
from unobserved.methods.skeleton import ALPHA, MAX_DEPTH, Skeleton, find_skeleton, in_short_calls
from unobserved.methods.structure import Structure
from unobserved.stats.correlation import Correlations, correlate
from unobserved.stats.sample import Sample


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
    correlations = correlate(sample, definite=False)
    return orient(correlations, find_skeleton(correlations, controls, alpha, max_depth, max_tests), controls)


def orient(correlations: Correlations, skeleton: Skeleton, controls: Controls) -> Structure:
    """Draw the arrows that knowledge, colliders and Meek's rules give. Contested edges stay undirected."""
    first, second, columns = skeleton.first, skeleton.second, len(correlations.matrix)
    known, required, ruled_out = known_ways(controls.constraints, first, second)
    heads, shields, late = _arrowheads(skeleton, known, controls)
    forward, backward = heads[first, second], heads[second, first]
    ways = np.where(known != 0, known, forward.astype(np.int64) - backward) * ~ruled_out
    support = np.abs(correlations.matrix[first, second])

    if not late:
        ways = without_cycles(first, second, ways, support, known, required)
        # The rules must neither turn these edges nor take their ends for separable.
        frozen = ruled_out | ((ways == 0) & (forward | backward | (known != 0)))
        arrows, lines = np.zeros((2, columns, columns), bool)
        arrows[ends(first[ways != 0], second[ways != 0], ways[ways != 0])] = True
        lines[both_ways(first[(ways == 0) & ~frozen], second[(ways == 0) & ~frozen])] = True
        shields[both_ways(first[frozen], second[frozen])] = True
        arrows, _ = apply_rules(arrows, lines, shields)
        ways = arrows[first, second].astype(np.int64) - arrows[second, first]
    ways = without_cycles(first, second, ways, support, known, required)

    notes = ["PC assumes that nothing is hidden: a hidden cause appears as edges among its children.", *skeleton.notes]
    if late:
        notes.append("Time ran out before the edges were oriented.")
    notes += unexplained_note(int(ruled_out.sum()))
    kept = ~ruled_out
    return Structure(
        make_links(correlations, first[kept], second[kept], ways[kept], skeleton.disputed[kept]),
        stages={"skeleton": stage(first, second)},
        settings=skeleton.settings,
        notes=tuple(notes),
        partial=late,
    )


def _arrowheads(skeleton: Skeleton, known: Ints, controls: Controls) -> tuple[Flags, Flags, bool]:
    """[i, j] for each collider's arrow i -> j; the unlinked pairs that cannot be judged; whether time ran out.

    Separating sets are sought afresh in the final skeleton, so that no order of removal or forbidden link shapes them.
    """
    columns = len(skeleton.tests.matrix)
    heads, shields, barred = (np.zeros((columns, columns), bool) for _ in range(3))
    if skeleton.partial:
        return heads, shields, True
    nodes, others = both_ways(skeleton.first, skeleton.second)
    degrees = np.bincount(nodes, minlength=columns)
    offsets, adjacent = np.concatenate([[0], np.cumsum(degrees)]), others[np.argsort(nodes)]
    scores = np.zeros((columns, columns), np.float32)
    depth = int(skeleton.settings["max_depth"])
    paths = np.bincount(nodes, degrees[others], columns)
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
    better_side = (scores[near, far] <= scores[far, near]) | (scores[far, near] == 0)
    undecided = better_side & (middle < 0)
    shields[both_ways(near[undecided], far[undecided])] = True
    against = known != 0
    barred[ends(skeleton.first[against], skeleton.second[against], -known[against])] = True
    colliders = better_side & (middle >= 0) & ~barred[near, middle] & ~barred[far, middle]
    heads[near[colliders], middle[colliders]] = heads[far[colliders], middle[colliders]] = True
    return heads, shields, False
