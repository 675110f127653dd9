"""Holding each factor of a whole model against its rivals: links among its columns, and one column in its place."""

from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.controls import Controls
from unobserved.methods.search import factors, hierarchy, moves, settings
from unobserved.methods.search.comparison import CERTAIN, Verdict, look_alike
from unobserved.methods.search.model import Model
from unobserved.methods.search.score import log_likelihood, whole_score
from unobserved.methods.search.shape import MEASUREMENT_ERROR

_REFUTED = -1.0  # penalties
_HUB, _VERY_NOISY = 12, 0.5  # children, and the share that they lose
_SAME_THING = 1.0  # nats of log-likelihood, within which a factor is its closest column


def weigh_factors(model: Model, margin: float, lost: Floats, controls: Controls) -> tuple[Model, dict[int, Verdict]]:
    """Drop each factor that is refuted, add factors of factors, and give each one's evidence.

    The factors have won together, by `margin` nats. If one that is not just a column with a small error also wins
    alone, those that merely tie stay. Otherwise there are no verdicts. `lost` is what rounding or counting takes from
    each column.
    """
    nats, verdicts = model.scoring.nats, dict[int, Verdict]()
    while waiting := [node for node in model.hidden if node not in verdicts]:
        if controls.out_of_time():
            return model, {}
        controls.progress("Weighing the evidence", len(verdicts), len(model.hidden))
        node = min(waiting, key=lambda one: len(model.measured(model.children(one))))
        rival = _without(model, node, controls)
        distinct = min(_beyond_one_column(model, node), _beyond_one_quantity(model, node, lost))
        verdict = _verdict(model, rival, node)
        if verdict.covariance < _REFUTED or distinct < _SAME_THING:
            rival.network.penalty[:] = model.network.penalty
            factors.climb(rival, controls)
            model, verdicts = rival, {node: one for node, one in verdicts.items() if one.covariance > CERTAIN}
        else:
            over_a_column = (distinct - model.scoring.threshold(1.0) / 2) / nats
            verdicts[node] = replace(
                verdict, covariance=min(verdict.covariance, over_a_column, margin / nats), joint=margin / nats
            )
    own = [node for node in model.hidden if look_alike(model, node, 2 * MEASUREMENT_ERROR) is None]
    if max((verdicts[node].covariance for node in own), default=0) < settings.FIRST_MARGIN:
        return model, {}
    least = settings.FIRST_MARGIN * nats
    for group in hierarchy.facet_groups(model):
        higher, parent = hierarchy.with_parent(model, group, controls)
        if higher.first_order == model.first_order and whole_score(model) - whole_score(higher) < margin - least:
            verdict = _verdict(higher, _without(higher, parent, controls), parent)
            if verdict.covariance > settings.FIRST_MARGIN and not controls.out_of_time():
                margin += whole_score(higher) - whole_score(model)
                model, verdicts[parent] = higher, replace(verdict, covariance=min(verdict.covariance, margin / nats))
    return model, {node: verdicts[node] for node in model.hidden}


def _without(model: Model, node: int, controls: Controls) -> Model:
    """The best model nearby in which links among the columns do the work of this factor."""
    rival = model.copy()
    children = rival.children(node)
    region = [one for one in rival.around([*children, node]) if one != node]
    rival.remove_hidden(node)
    for child in rival.measured(children):  # another hidden cause in its place would be no rival
        rival.network.penalty[child, list(set(rival.hidden) - set(rival.parents(child)))] = np.inf
    if len(children) <= 2 * moves.SMALL_FAMILY:
        rival.acquaint(children, children)
    factors.climb(rival, controls, region)
    return rival


def _beyond_one_column(model: Model, node: int) -> float:
    """The log-likelihood that is lost if the factor's closest child takes its place."""
    rival, children = model.copy(), model.measured(model.children(node))
    closest = children[int(np.abs(model.network.covariance[node, children]).argmax())]
    rival.network.penalty[model.columns :, closest] = model.scoring.penalty
    rival.rewire({closest: [parent for parent in model.parents(closest) if parent >= model.columns]})
    if not moves.collapse(rival, node, closest):
        return np.inf
    factors.refit_near(rival, children)
    return log_likelihood(model) - log_likelihood(rival)


def _beyond_one_quantity(model: Model, node: int, lost: Floats) -> float:
    """The same if the factor is no more than the quantity behind one rounded or counted child."""
    closest = look_alike(model, node, lost=lost)
    if closest is None or not lost[closest]:
        return np.inf
    children = model.measured(model.children(node))
    if len(children) > _HUB and np.median(lost[children]) > _VERY_NOISY:  # among those, one always could be
        return np.inf
    free, tied = model.copy(), model.copy()
    free.refit(node)
    tied.refit(node, closest, lost[closest])
    return log_likelihood(free) - log_likelihood(tied)


def _verdict(model: Model, rival: Model, node: int) -> Verdict:
    family, before = set(model.measured(model.children(node))), set(map(frozenset, model.edges()))
    links = tuple(edge for edge in rival.edges() if family.issuperset(edge) and frozenset(edge) not in before)
    return Verdict((whole_score(model) - whole_score(rival)) / model.scoring.nats, 0.0, links)
