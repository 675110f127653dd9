"""What speaks for the direction of each edge, and whether the model behind that evidence holds in this table.

Colliders assume that a weak dependence is no dependence, and the shape of the noise assumes that nothing else ties
two residuals. Measured tables often break both. So the table is checked first, and each edge also gets evidence that
needs neither: how its two columns were recorded.

References: Meek 1995 (colliders); Shimizu et al. 2006 and Hoyer et al. 2009 (shape); Reisach et al. 2023 (explained
variance grows along the causal order).
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.structure import Link
from unobserved.methods.meek import equivalence_class
from unobserved.methods.pair import cues
from unobserved.methods.search import network as kernels
from unobserved.methods.search.both_ends import Outcome
from unobserved.methods.search.columns import Columns
from unobserved.methods.search.model import Model
from unobserved.methods.search.network import MOST_PARENTS
from unobserved.methods.search.orientation import known_arrows
from unobserved.methods.search.wavering import wavering

MODEL_LINES = ("settled", "compelled", "collider", "acyclic", "shape", "u_shape", "frail", "wavering")
LINES = (*MODEL_LINES, "tested_shape", "explained", "flat_histogram", "repeated_levels", "two_values")
CHECKS = ("dependence", "misfit", "weak_links", "mixed_kinds", "tests")

_MOST_EDGES = 200  # whose rows are read, besides those that the covariance leaves open
_MOST_ROWS = 2000
_SURE, _STRONG, _WEAK = 30.0, 8.0, 2.5  # penalties
_WANDER = 0.7  # of the nats that settle an arrow: Gaussian noise shows this much by chance
_OTHER_PATHS = 16.0  # the chi-square beyond which a shift of the wrong size is put down to them
_ONE_EXPERIMENT = 3.0  # nats: it may have hit more than its target
Pair = tuple[int, int]


class ArrowEvidence(NamedTuple):
    edges: list[Pair]  # the model's nodes for each link
    lines: Floats  # (links, LINES), positive for the model's direction
    checks: Floats  # (CHECKS,)


def gather(outcome: Outcome, recorded: Floats) -> ArrowEvidence:
    """`recorded` is the table before anything was regressed out."""
    model, table, links = outcome.model, outcome.residuals.table, outcome.structure.links
    node = np.argsort(table.source).tolist()
    edges = [(node[link.source], node[link.target]) for link in links]
    own = [k for k, (tail, _) in enumerate(edges) if tail not in model.scoring.randomized]
    beside: dict[int, set[int]] = {end: set() for edge in edges for end in edge}
    for tail, head in (edges[k] for k in own):
        beside[tail].add(head)
        beside[head].add(tail)
    by_head = {head: model.worth(head) for head in {head for _, head in edges}}
    worth = {edges[k]: by_head[edges[k][1]][edges[k][0]] / model.scoring.penalty for k in own}
    lines = _model_lines(outcome, links, edges)
    # Doubts about the covariance do not touch an arrow that the shape of the noise confirms.
    exposed = lines[:, LINES.index("settled")] * (lines[:, LINES.index("shape")] <= 0)
    lines = np.column_stack([lines, -exposed * _frailty(edges, worth), -exposed * wavering(model, edges)])
    traits = {end: _traits(model, table, recorded, end, others) for end, others in beside.items()}
    contrasts = np.array([traits[tail] - traits[head] for tail, head in edges])
    dependence = _dependence(outcome, [edges[k] for k in own[:: len(own) // _MOST_EDGES + 1]])
    passed = np.exp([-dependence.get(edge, np.inf) / 3 for edge in edges])
    tested = np.maximum(lines[:, LINES.index("shape")], 0) * passed
    checks = _checks(outcome, worth, list(dependence.values()))
    return ArrowEvidence(edges, np.column_stack([lines, tested, contrasts]), checks)


def experimental_log_odds(model: Model, edges: list[Pair]) -> Floats:
    """For each edge: perturbing a cause moves its effect, and perturbing an effect leaves its cause."""
    covariance, randomized, levers = model.network.covariance, list(model.scoring.randomized), defaultdict(list)
    inverse = np.linalg.pinv(covariance[np.ix_(randomized, randomized)])
    shifts = inverse @ covariance[randomized] * np.sqrt(model.scoring.trusted_rows / inverse.diagonal())[:, None]
    for lever, own in zip(randomized, shifts, strict=True):  # z scores, against the controls
        required = np.flatnonzero(model.scoring.penalties[:, lever] < 0).tolist()
        if len(targets := required or model.children(lever)) == 1:
            levers[targets[0]].append((lever, own))

    def follows(moved: int, other: int, slope: float) -> float:
        # A perturbation that also reaches the other end directly shows nothing.
        clean = [own for lever, own in levers[moved] if not model.adjacent(lever, other)]
        return sum(own[other] ** 2 - min((own[other] - slope * own[moved]) ** 2, _OTHER_PATHS) for own in clean) / 2

    slopes = [model.slopes(head)[tail] for tail, head in edges]
    nats = [follows(*edge, slope) - follows(*edge[::-1], slope) for edge, slope in zip(edges, slopes, strict=True)]
    return np.clip(np.array(nats) / 2, -_ONE_EXPERIMENT, _ONE_EXPERIMENT)


def _model_lines(outcome: Outcome, links: tuple[Link, ...], edges: list[Pair]) -> Floats:
    model, orienter, scoring = outcome.model, outcome.orienter, outcome.model.scoring
    compelled = equivalence_class(*known_arrows(model))[0]
    losses = [kernels.reversal(model.network, *edge)[1] / scoring.penalty if compelled[edge] else 0 for edge in edges]
    closest = set(np.argsort(np.round(losses, 6), kind="stable")[:_MOST_EDGES].tolist())
    lines = []
    for k, (link, (tail, head), loss) in enumerate(zip(links, edges, losses, strict=True)):
        firmness = np.log1p(np.clip(loss, 0, _SURE))
        collider = any(other != tail and not model.adjacent(other, tail) for other in model.parents(head))
        legible = not compelled[tail, head] or (k in closest and not _has_hidden_parent(model, head))
        nats = orienter.preference(tail, head) if legible else 0.0
        shape = np.sign(nats) * np.arcsinh(max(abs(nats) / orienter.settled - _WANDER, 0))
        u_shape = model.network.penalty[head, tail] < 0
        lines.append((link.directed, firmness, collider * firmness, model.descends(head, tail, True), shape, u_shape))
    return np.array(lines, float)


def _frailty(edges: list[Pair], worth: dict[Pair, float]) -> Floats:
    """A wrong order pays with extra edges, which are weak: from 0 to 1, how weak the weakest at either end is."""
    least: dict[int, float] = defaultdict(lambda: _STRONG)
    for edge, own in worth.items():
        least.update({end: min(least[end], max(own, 1)) for end in edge})
    return 1 - np.log([min(least[tail], least[head]) for tail, head in edges]) / np.log(_STRONG)


def _has_hidden_parent(model: Model, node: int) -> bool:
    """It stays in the node's noise, whose shape then says little."""
    return max(model.parents(node), default=0) >= model.columns


def _traits(model: Model, table: Columns, recorded: Floats, node: int, neighbours: set[int]) -> Floats:
    """How much a column looks like a cause. These cues are differences, so each column is measured once."""
    values = recorded[table.rows[:: -(-len(table.rows) // _MOST_ROWS)], table.source[node]]
    values = values[values == values].round(9)
    unexplained = model.regression(node, sorted(neighbours)[:MOST_PARENTS])[-1, -1]
    share = unexplained / model.network.covariance[node, node]
    return np.array([share, *cues.traits(values if len(values) > 2 else np.arange(3.0))])


def _checks(outcome: Outcome, worth: dict[Pair, float], dependence: list[float]) -> Floats:
    """Each is drawn towards a usual value by a few imagined edges, since a small table cannot pass a test."""
    model, ties = outcome.model, outcome.residuals.table.ties
    linked = sorted({end for edge in worth for end in edge})
    if not linked:
        return np.zeros(len(CHECKS))
    weak = sum(own < _WEAK for own in worth.values())
    misfit, tests = _misfit(
        model,
        sorted({*linked, *(child for node in model.first_order for child in model.measured(model.children(node)))}),
    )
    return np.array(
        [
            (np.log1p(dependence).sum() + 1) / (len(dependence) + 1),
            misfit,
            (weak + 0.5) / (len(worth) + 2),
            min(np.log(ties[linked] + 1e-3).std(), 1.5),
            min(np.log1p(tests), 4),
        ]
    )


def _dependence(outcome: Outcome, edges: list[Pair]) -> dict[Pair, float]:
    """The mean chi-square by which the size of one end's noise goes with the other end's noise, or its size."""
    model, residuals = outcome.model, outcome.residuals
    confounded = {end for edge in edges for end in edge if _has_hidden_parent(model, end)}
    edges = [edge for edge in edges if not (residuals.coarse[list(edge)].any() or confounded.issuperset(edge))]
    terms = {}
    for node in {end for edge in edges for end in edge}:
        noise = residuals.noise(model, node, model.parents(node))
        own = np.array([np.exp(-(noise.values**2) / 2), np.tanh(noise.values)])
        own = (own - (own @ noise.seen / max(noise.seen.sum(), 1))[:, None]) * noise.seen
        terms[node] = own / np.sqrt((own**2).sum(axis=1, keepdims=True) + 1e-12)
    chance = 1 / residuals.basis.shape[-1] + model.scoring.tolerance**2
    return {edge: ((terms[edge[0]] @ terms[edge[1]].T).ravel()[:3] ** 2).mean().item() / chance for edge in edges}


def _misfit(model: Model, linked: list[int]) -> tuple[float, int]:
    """The log chi-square of a correlation that the graph leaves unexplained, and the number of such tests."""
    left = (model.network.covariance[: model.columns, : model.columns] - model.implied_covariance())[linked][:, linked]
    squares = np.minimum(np.triu(left, 1) ** 2 * model.scoring.trusted_rows, 9)
    members = {*linked, *model.hidden}
    tests = max(len(linked) * (len(linked) - 1) // 2 - sum(members.issuperset(edge) for edge in model.edges()), 0)
    return float(np.log((squares.sum() + 1.8) / (tests + 3))), tests
