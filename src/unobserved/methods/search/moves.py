"""Changes to hidden variables. Each one refits, since the imputed covariance always favours the graph it came from.

A move that returns False or None may leave the model in any state; the caller restores a checkpoint.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from unobserved.methods.search.model import Model

SMALL_FAMILY = 8  # above this a hidden variable is imputed well enough for the plain search to edit it
_ROOMY = 24  # nodes

Plan = Mapping[int, list[int]]  # the new parents of some nodes


def apply(model: Model, hidden: int, plan: Plan, afresh: bool = False, floor: float = -np.inf) -> bool:
    """Rewire, refit the hidden variable, and search on unless the score has fallen under `floor`."""
    if not model.rewire(plan) or len(children := model.measured(model.children(hidden))) < 2:
        return False
    model.refit(hidden, children[0] if afresh else -1)
    if floor > -np.inf and model.score() < floor:
        return False
    model.acquaint(
        [hidden], [*model.related(hidden), *(node for node in model.around(list(plan)) if node >= model.columns)]
    )
    model.settle([hidden, *plan])
    return hidden in model.hidden


def without(model: Model, node: int, cut: set[int]) -> list[int]:
    """The parents of a node, less those in `cut` that are not required."""
    return [parent for parent in model.parents(node) if parent not in cut or model.network.penalty[node, parent] < 0]


def regrouping(model: Model, hidden: int, children: Sequence[int], parents: Sequence[int], new: Sequence[int]) -> Plan:
    """These relatives for a hidden variable, with no direct edges between the `new` ones and the children."""
    family, newcomers = {hidden, *children, *parents}, {hidden, *new}
    plan = {child: [*without(model, child, family if child in new else newcomers), hidden] for child in children}
    for parent in parents:
        plan[parent] = without(model, parent, (family if parent in new else newcomers) - set(parents))
    return plan | {hidden: list(parents)}


def introduce(
    model: Model,
    children: Sequence[int],
    parents: Sequence[int] = (),
    spared: Sequence[tuple[int, int]] = (),
    floor: float = -np.inf,
    search: bool = True,
) -> int | None:
    """Put a new hidden cause in place of the edges among its relatives, but for those `spared`. Returns its node."""
    if not model.has_room:
        return None
    hidden = model.add_hidden()
    plan = regrouping(model, hidden, children, parents, [*children, *parents])
    for tail, head in spared:
        plan[head].extend({tail}.difference(plan[head]))
    if search:
        return hidden if apply(model, hidden, plan, True, floor) else None
    if not model.rewire(plan):
        return None
    model.refit(hidden, children[0])
    return hidden


def dissolve(model: Model, hidden: int, effort: int) -> None:
    """Take a hidden variable out, and find the best graph without it in `effort` random restarts."""
    children = model.children(hidden)
    family = [*model.parents(hidden), *children]
    region = [node for node in model.around(children) if node != hidden]
    model.remove_hidden(hidden)
    if len(family) <= 2 * SMALL_FAMILY:
        model.acquaint(family, sorted({*family, *region}))
    else:
        model.widen(family, earlier_only=True)
    model.choose_parents(children)
    model.settle(family)
    search_harder(model, model.alive(family), effort)


def search_harder(model: Model, family: Sequence[int], effort: int) -> None:
    if effort and 0 < len(family) <= 2 * SMALL_FAMILY:
        region = model.around(family)
        # A try costs about the square of the region's size, so a crowded one gets fewer.
        effort = max(round(effort * min(_ROOMY / len(region), 1) ** 2), 1)
        model.shake(family, effort)
        model.shake(region, effort // 2)
        model.settle(family)


def as_proxy(model: Model, hidden: int, column: int, cap: float) -> bool:
    """Recast a hidden variable as the true value of a column that is measured with an error of at most `cap`."""
    inherited = [parent for parent in model.parents(column) if parent != hidden]
    plan = {other: sorted({hidden, *model.parents(other)} - {column}) for other in model.children(column)}
    plan |= {hidden: sorted({*model.parents(hidden), *inherited} - {column}), column: [hidden]}
    # Standing for the column, it takes over what knowledge allows or requires of that.
    penalty, own = model.network.penalty, model.network.penalty[hidden].copy()
    theirs = penalty[column, inherited]
    penalty[hidden, inherited] = np.where((theirs < 0) | np.isinf(own[inherited]), theirs, own[inherited])
    if allowed := model.rewire(plan):
        model.refit(hidden, column, cap)
        # The error may be all that some edges nearby were for.
        model.choose_parents([node for node in plan if node != column])
        model.refit(hidden, column, cap)
    penalty[hidden] = own
    return allowed


def collapse(model: Model, hidden: int, column: int) -> bool:
    """Let a column stand for the hidden variable that it measures. Changes nothing if that is not allowed."""
    plan = {node: sorted({column, *model.parents(node)} - {hidden}) for node in model.children(hidden)}
    plan[column] = sorted({*model.parents(column), *model.parents(hidden)} - {hidden, column})
    if not model.try_rewire(plan):
        return False
    model.remove_hidden(hidden)
    return True
