"""The search from the other end: start from factors, then add cross-loadings and links while the score rises.

This is structural EM (Friedman 1998, UAI): impute all the hidden variables at once, choose every node's parents on the
completed covariance matrix, and repeat. It assumes straight effects, and gives no factor a measured parent. Imputation
favours the structure that it came from, so the broad shape of the start survives, and what that leaves unexplained
becomes cross-loadings and residual links.
"""

from collections.abc import Sequence

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.core.controls import Controls
from unobserved.methods.search.model import Model
from unobserved.methods.search.order import search_order, shake_order
from unobserved.methods.search.penalties import REQUIRED, Scoring
from unobserved.methods.search.score import count_paths, whole_score
from unobserved.methods.search.settings import NARROW
from unobserved.methods.search.starts import near_copies

_ROUNDS = 4
_MANY = 40  # factors
_TEMPERING = (0.5, 2.0, 0.5, 2.0)  # times the penalties


def lay_factors(matrix: Floats, scoring: Scoring, members: Flags, seed: int) -> Model:
    """A fitted model of correlated factors, with `members[column, factor]` and the cross-loadings that pay."""
    model = Model(matrix, scoring, seed)
    net, columns = model.network, model.columns
    net.penalty[columns:, :columns], net.tier[:columns] = np.inf, 1
    members = members & np.isfinite(net.penalty[:columns, columns, None])
    members = members[:, members.any(axis=0)][:, : len(net.rank) - columns]
    factors = [model.add_hidden() for _ in members.T]
    weights = np.zeros((len(factors), columns))
    for row, own in zip(weights, members.T, strict=True):
        row[own] = np.linalg.eigh(matrix[np.ix_(own, own)])[1][:, -1]
    weights /= np.sqrt(np.einsum("ij,ij->i", weights @ matrix, weights))[:, None]
    model.complete(weights, 0.2 * np.eye(len(factors)))
    model.rank_first(factors)
    model.rewire({column: [factors[k] for k in np.flatnonzero(members[column])] for column in range(columns)})
    model.acquaint(factors, model.nodes)
    for copy, original in near_copies(matrix).items():
        model.try_rewire({copy: [original]})
    reprice(model)
    model.choose_parents(factors)
    for _ in range(2):
        model.fit_hidden()
        reprice(model)
        model.choose_parents(model.nodes)
        model.drop_barren()
    model.fit_hidden()
    return model


def add_links(model: Model, controls: Controls) -> None:
    """Let links explain what the factors leave."""
    columns = range(model.columns)
    model.rewire({column: [node for node in model.parents(column) if node not in columns] for column in columns})
    reprice(model)
    search_order(model, controls)
    if model.columns <= NARROW:
        shake_order(model, controls)
    climb(model, controls)


def climb(model: Model, controls: Controls, nodes: Sequence[int] | None = None) -> None:
    """Alternate between fitting and choosing the parents of `nodes`, by default all, until the graph stands still."""
    for _ in range(_ROUNDS):
        before = model.edges()
        _step(model, nodes)
        if model.edges() == before or controls.out_of_time():
            break


def temper(model: Model, controls: Controls) -> None:
    """Imputation understates what a new path is worth and overstates an old one, so try more paths, then fewer."""
    for heat in _TEMPERING:
        if controls.out_of_time():
            return
        saved, before = model.checkpoint(), whole_score(model)
        _step(model, None, heat)
        climb(model, controls)
        if whole_score(model) <= before:
            model.restore(saved)
            reprice(model)


def _step(model: Model, nodes: Sequence[int] | None, heat: float = 1.0) -> None:
    nodes = model.nodes if nodes is None else model.alive(nodes)
    reprice(model, heat)
    model.widen(model.measured(nodes), earlier_only=True)
    model.choose_parents(nodes)
    model.improve(nodes)
    model.drop_barren()
    refit_near(model, nodes)


def refit_near(model: Model, nodes: Sequence[int]) -> None:
    """Fit the hidden variables; among many, only those around `nodes`, so that a local change takes a local time."""
    if len(model.hidden) > _MANY and len(nodes) < model.columns / 4:
        for node in [one for one in model.around(model.measured(nodes)) if one in model.hidden] * 2:
            model.refit(node)
    else:
        model.fit_hidden()


def reprice(model: Model, heat: float = 1.0) -> None:
    """Set each kind of path's penalty from how many of that kind the graph has now. Knowledge stays as it is."""
    net, scoring, columns, counts = model.network, model.scoring, model.columns, count_paths(model)
    loadings, factors = scoring.loading_penalties, model.first_order
    model.price_links(heat * scoring.discount(counts.links.odds))
    hidden = net.penalty[:, columns:]
    barred = np.isinf(hidden)
    hidden[columns:] = heat * scoring.penalty * scoring.discount(counts.hidden_links.odds)
    hidden[:columns] = heat * scoring.discount(counts.cross_loadings.odds) * loadings[:, None]
    first = loadings * scoring.discount(counts.indicators.odds * len(factors))
    if factors:  # each column's closest factor, among its own if it has any, makes it an indicator
        tails, heads = model.ends()
        closeness = np.full(net.covariance[:columns].shape, -1.0)
        closeness[:, factors] = np.abs(net.covariance[:columns, factors])
        loads = (tails >= columns) & (heads < columns)
        closeness[heads[loads], tails[loads]] += 2
        net.penalty[np.arange(columns), closeness.argmax(axis=1)] = first
    hidden[barred] = np.inf
    for parent, facets in model.higher.items():
        net.penalty[:columns, parent] = net.penalty[parent, facets] = np.inf
        net.penalty[facets, parent] = REQUIRED
    model.rescore(model.nodes)


def put_levels_first(model: Model, few_levels: Flags) -> None:
    """Make a factor's only child with few levels its parent, where the two graphs are Markov equivalent.

    In measured tables such a column among continuous ones, as sex among body sizes, is mostly the cause.
    """
    for node in model.first_order:
        children = model.measured(model.children(node))
        coarse = [child for child in children if few_levels[child]]
        if len(coarse) != 1 or len(children) < 4 or model.parents(node) or model.parents(coarse[0]) != [node]:
            continue
        reached = [column for column in range(model.columns) if column != coarse[0] and model.descends(column, node)]
        if np.isfinite(model.scoring.penalties[reached, coarse[0]]).all():  # knowledge allows it
            model.network.penalty[node, coarse[0]] = model.scoring.penalty
            model.rewire({coarse[0]: [], node: coarse})
