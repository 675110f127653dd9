"""Loops over the paths of a model, which stay quick where it is large and sparse."""

import numpy as np

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.compiled import kernel, reducing_kernel


@kernel
def causal_order(nodes: int, sources: Ints, targets: Ints) -> Ints:
    """The paths, each after all those into its source. Any on or after a cycle is left out. `sources` is sorted."""
    waiting, starts = np.zeros(nodes, np.int64), np.zeros(nodes + 1, np.int64)
    for path in range(len(sources)):
        waiting[targets[path]] += 1
        starts[sources[path] + 1] += 1
    for node in range(nodes):
        starts[node + 1] += starts[node]
    ready, order, placed = [node for node in range(nodes) if not waiting[node]], np.empty(len(sources), np.int64), 0
    while ready:
        node = ready.pop()
        for path in range(starts[node], starts[node + 1]):
            order[placed], placed = path, placed + 1
            waiting[targets[path]] -= 1
            if not waiting[targets[path]]:
                ready.append(targets[path])
    return order[:placed]


@kernel
def add_rows(sums: Floats, targets: Ints, terms: Floats, sources: Ints, weights: Floats) -> None:
    """sums[targets[k]] += weights[k] * terms[sources[k]], one k after another."""
    for k in range(len(sources)):
        target, source, weight = sums[targets[k]], terms[sources[k]], weights[k]
        for column in range(len(source)):
            target[column] += weight * source[column]


@reducing_kernel
def standardized_variances(
    model: tuple[Ints, Ints, Flags, Floats, Floats],
    effects: Floats,
    covariance: Floats,
    positions: Ints,
    roots: Floats,
) -> Floats:
    """The sampling variance of every standardized value, by the delta method.

    `model` holds each parameter's first and second node, whether it is a path, its value, and what standardizes it.
    The estimates at `positions[k]` have the covariance roots[k] roots[k]'. They move only the nodes downstream.
    `effects` are the total effects, as [cause, effect].
    """
    first, second, is_path, values, standardizers = model
    nodes, directions, variances = len(effects), roots.shape[2], np.zeros(len(first))
    rises, reached = np.zeros((nodes, directions)), np.zeros(nodes, np.bool_)  # of each log standard deviation
    place, change = np.full(len(first), -1), np.empty(directions)
    # Each parameter is chained to its second node. A path's first node moves that one too; a covariance's need not.
    latest, earlier = np.full(nodes + 1, -1), np.empty(len(first), np.int64)
    for own in range(len(first)):
        node = second[own] if is_path[own] or first[own] == second[own] else nodes
        latest[node], earlier[own] = own, latest[node]
    for block in range(len(positions)):
        root = roots[block]
        for k, moved in enumerate(positions[block]):
            place[moved], one, other = k, first[moved], second[moved]
            for node in range(nodes):
                if effects[other, node] != 0:
                    slope = covariance[one, node] if is_path[moved] else effects[one, node] / (1 + (one == other))
                    slope *= effects[other, node] / max(covariance[node, node], 1e-300)
                    reached[node] = True
                    for direction in range(directions):
                        rises[node, direction] += slope * root[k, direction]
        for node in range(nodes + 1):
            own = latest[node] if node == nodes or reached[node] else -1
            while own >= 0:
                one, other = first[own], second[own]
                for direction in range(directions):
                    if is_path[own] or one == other:
                        rise = (1 if is_path[own] else -1) * rises[one, direction] - rises[other, direction]
                    else:  # a correlation of errors, whose variances are the parameters of the same numbers
                        rise = -root[place[one], direction] / (2 * values[one]) if place[one] >= 0 else 0.0
                        rise -= root[place[other], direction] / (2 * values[other]) if place[other] >= 0 else 0.0
                    change[direction] = values[own] * rise + (root[place[own], direction] if place[own] >= 0 else 0.0)
                for direction in range(directions):
                    variances[own] += (standardizers[own] * change[direction]) ** 2
                own = earlier[own]
        for moved in positions[block]:
            place[moved] = -1
        for node in range(nodes):
            if reached[node]:
                reached[node] = False
                for direction in range(directions):
                    rises[node, direction] = 0
    return variances
