"""Changes to hidden variables. Each one refits, since the imputed covariance always favours the graph it came from."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from unobserved.methods.search.model import Model

_SMALL_FAMILY = 8  # above this a hidden variable is imputed well enough for the plain search to edit it
_INFLATION = 4.0  # how far imputation may overstate or understate an edge's worth
_GAIN = 0.02  # prices; less is the slack of EM
_ROUNDS = 6

Move = Callable[[], bool]


def introduce(model: Model, children: Sequence[int], parents: Sequence[int] = (), search: bool = True) -> int | None:
    """Put a new hidden cause in place of the edges among its `children` and `parents`. None if it does not last."""
    if not model.has_room:
        return None
    hidden = model.add_hidden()
    if not search:
        if not model.rewire({child: [*_without(model, child, set(children)), hidden] for child in children}):
            return None
        model.refit(hidden, children[0])
        return hidden
    return hidden if regroup(model, hidden, children, parents, fresh=[*children, *parents]) else None


def regroup(model: Model, hidden: int, children: Sequence[int], parents: Sequence[int], fresh: Sequence[int]) -> bool:
    """Give a hidden variable these relatives, cut the edges between the `fresh` ones and the rest, and search on."""
    family, newcomers, price = {*children, *parents}, set(fresh), model.network.price

    def kept(node: int) -> list[int]:
        cut = family if node in newcomers else newcomers
        spared = set(parents) if node in parents else set()
        return [
            parent
            for parent in model.parents(node)
            if parent != hidden and (parent not in cut or parent in spared or price[node, parent] < 0)
        ]

    anchor = -1 if model.children(hidden) else model.measured(children)[0]
    plan = {child: [*kept(child), hidden] for child in children} | {parent: kept(parent) for parent in parents}
    return _apply(model, hidden, plan | {hidden: list(parents)}, anchor)


def _apply(model: Model, hidden: int, plan: dict[int, list[int]], anchor: int = -1) -> bool:
    if not model.rewire(plan):
        return False
    model.refit(hidden, anchor)
    related = np.flatnonzero(model.network.covariance[hidden, : model.columns] ** 2 > 2 * model.pricing.price)
    model.acquaint([hidden], [*related.tolist(), *(node for node in model.around(list(plan)) if node in model.hidden)])
    model.settle([hidden, *plan])
    return hidden in model.hidden


def _attach(model: Model, hidden: int, node: int) -> bool:
    """Put a node before the family, as a parent of each child, and let the fit say which arrows it needs."""
    children = [child for child in model.children(hidden) if child != node]
    plan = {child: sorted({*model.parents(child), node}) for child in children}
    downstream = {parent for parent in model.parents(node) if model.descends(parent, hidden)}
    plan[node] = _without(model, node, {hidden, *downstream})
    plan[hidden] = _without(model, hidden, {node})
    plan |= {parent: [*model.parents(parent), node] for parent in downstream if parent not in plan}
    return _apply(model, hidden, plan, model.measured(children)[0])


def _without(model: Model, node: int, cut: set[int]) -> list[int]:
    return [parent for parent in model.parents(node) if parent not in cut or model.network.price[node, parent] < 0]


def refine(model: Model, hidden: int) -> None:
    """Edit a hidden variable's edges while the score rises."""
    tried: set[tuple] = set()
    for _ in range(_ROUNDS * 4):
        saved = model.checkpoint()
        for name, move in _edits(model, hidden):
            if name not in tried:
                tried.add(name)
                if move() and model.score() > saved.score + _GAIN:
                    break
                model.restore(saved)
        else:
            return


def entangled(model: Model, hidden: int) -> list[int]:
    """The nodes outside a hidden variable's family that are linked to several of its members, most linked first."""
    family = {hidden, *model.children(hidden), *model.parents(hidden)}
    ties = Counter(other for node in family for other in model.around([node]) if other not in family)
    return [node for node, count in ties.most_common() if count > 1]


def restart(model: Model, hidden: int) -> int | None:
    """Try a hidden variable afresh on its relatives and the nodes entangled with them, less one. Returns its node."""
    members = model.measured([*model.children(hidden), *model.parents(hidden), *entangled(model, hidden)[:2]])
    if not 3 <= len(members) <= _SMALL_FAMILY:
        return hidden
    best, kept = model.checkpoint(), hidden
    dissolve(model, hidden, 0)
    bare, starts = model.checkpoint(), []
    for left_out in [None, *members]:
        fresh = introduce(model, [node for node in members if node != left_out])
        if fresh is not None and abs(model.score() - best.score) > _GAIN:
            starts.append((model.checkpoint(), fresh))
        model.restore(bare)
    for start, fresh in sorted(starts, key=lambda entry: -entry[0].score)[:2]:
        model.restore(start)
        refine(model, fresh)
        if model.score() > best.score + _GAIN:
            best, kept = model.checkpoint(), fresh
    model.restore(best)
    return kept


def _edits(model: Model, hidden: int) -> Iterator[tuple[tuple, Move]]:
    children, parents = model.children(hidden), model.parents(hidden)
    family = {*children, *parents}
    outsiders = entangled(model, hidden)
    change = partial(partial, regroup, model, hidden)
    size = len(family)
    if len(model.measured(outsiders)) > 1:
        many = model.measured(outsiders)
        yield ("adopt all", size), change([*children, *many], parents, many)
    for node in outsiders[:_SMALL_FAMILY]:
        yield ("adopt", node, size), change([*children, node], parents, [node])
        yield ("lift", node, size), change(children, [*parents, node], [node])
        yield ("attach", node, size), partial(_attach, model, hidden, node)
    if size > _SMALL_FAMILY:
        return
    if outsiders or parents:
        for node in children:
            if len(model.measured(children)) > 2:
                yield ("attach", node, size), partial(_attach, model, hidden, node)
    for node in children:
        others = [child for child in children if child != node]
        if len(model.measured(others)) > 1 and any(node in model.around([other]) for other in outsiders):
            yield ("promote", node, size), change(others, [*parents, node], [node])
    if len(parents) > 1:
        yield ("demote all", size), change([*children, *parents], [], parents)
    for node in parents:
        others = [parent for parent in parents if parent != node]
        if others or model.parents(node):
            yield ("demote", node, size), change([*children, node], others, [node])
        yield ("attach", node, size), partial(_attach, model, hidden, node)
    for node in [*children, hidden]:
        for parent, worth in model.worth(node).items():
            spare = parent != hidden or len(model.measured(children)) > 2
            if spare and worth < _INFLATION * model.network.price[node, parent]:
                plan = {node: _without(model, node, {parent})}
                yield ("cut", parent, node, size), partial(_apply, model, hidden, plan)
    for pair in combinations(children, 2):
        tail, head = sorted(pair, key=model.network.rank.__getitem__)
        own = model.parents(head)
        if tail not in own:
            worth = np.log(model.regression(head)[-1, -1] / model.regression(head, [*own, tail])[-1, -1])
            if worth * _INFLATION > model.network.price[head, tail]:
                yield ("join", tail, head, size), partial(_apply, model, hidden, {head: [*own, tail]})
                yield ("join", head, tail, size), partial(_apply, model, hidden, {tail: [*model.parents(tail), head]})


def dissolve(model: Model, hidden: int, effort: int) -> None:
    """Take a hidden variable out, and find the best graph without it in `effort` random restarts."""
    children = model.children(hidden)
    family = [*model.parents(hidden), *children]
    region = [node for node in model.around(children) if node != hidden]
    model.remove_hidden(hidden)
    if len(family) <= 2 * _SMALL_FAMILY:
        model.acquaint(family, sorted({*family, *region}))
    else:
        model.widen(family, earlier_only=True)
    model.choose_parents(children)
    model.settle(family)
    family = model.alive(family)
    search_harder(model, family, effort)


def search_harder(model: Model, family: Sequence[int], effort: int) -> None:
    if effort and 0 < len(family) <= 2 * _SMALL_FAMILY:
        model.shake(family, effort)
        model.shake(model.around(family), effort)
        model.settle(family)


def as_proxy(model: Model, hidden: int, child: int, cap: float) -> bool:
    """Recast a hidden variable as the true value of `child`, which is measured with an error of at most `cap`."""
    inherited = [parent for parent in model.parents(child) if parent != hidden]
    plan = {hidden: sorted({*model.parents(hidden), *inherited}), child: [hidden]}
    for other in model.children(child):
        plan[other] = sorted({hidden, *model.parents(other)} - {child})
    if (model.network.price[child, inherited] < 0).any() or not model.rewire(plan):
        return False
    model.refit(hidden, child, cap)
    return True


def collapse(model: Model, hidden: int, child: int) -> bool:
    """Let a column stand for the hidden variable that it measures."""
    plan = {node: sorted({child, *model.parents(node)} - {hidden}) for node in model.children(hidden)}
    plan[child] = sorted({*model.parents(child), *model.parents(hidden)} - {hidden})
    if not model.try_rewire(plan):
        return False
    model.remove_hidden(hidden)
    return True
