"""Where to look for a hidden cause."""

from itertools import combinations

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.search import moves, settings
from unobserved.methods.search import network as kernels
from unobserved.methods.search.audit import Audit
from unobserved.methods.search.model import Model

type Link = tuple[int, int]
type Start = tuple[list[int], list[int], list[Link]]  # its children, its parents, and the edges that stay

_TRIPLES = 3
_FEW_CHILDREN = 6
# In penalties of an edge.
_FAINT = 0.35
_SUSPICIOUS = 0.3


def cliques(model: Model) -> list[list[int]]:
    """A hidden cause leaves its children all linked: a large clique around each edge, largest and strongest first."""
    beside: dict[int, set[int]] = {node: set() for node in model.nodes}
    edges = model.edges()
    for tail, head in edges + _faint_links(model):
        beside[tail].add(head)
        beside[head].add(tail)
    covariance = model.network.covariance
    found: dict[frozenset[int], float] = {}
    covered: set[tuple[int, int]] = set()
    for tail, head in edges:
        clique, common = [tail, head], beside[tail] & beside[head]
        if not common or (min(tail, head), max(tail, head)) in covered:
            continue
        while common:
            ranks = {node: (len(beside[node] & common), abs(covariance[node, head])) for node in sorted(common)}
            clique.append(max(ranks, key=ranks.__getitem__))
            common = common & beside[clique[-1]]
        pairs = list(combinations(sorted(clique), 2))
        if len(clique) > 5:
            covered.update(pairs)
        measured, weakest = model.measured(clique), min(abs(covariance[pair]) for pair in pairs)
        if len(measured) > 1:
            found[frozenset(clique)] = weakest
        if len(measured) > 2:  # a second cause beside one that they share already
            found[frozenset(measured)] = weakest
        if len(measured) > 4:  # related causes leave one large clique, which no single cause explains
            found |= _tightest_triples(covariance, measured)
    return [sorted(clique) for clique in sorted(found, key=lambda clique: (-len(clique), -found[clique]))]


def _tightest_triples(covariance: Floats, clique: list[int]) -> dict[frozenset[int], float]:
    """A few disjoint sets of three, each a closest pair and the member closest to both, with its weakest link."""
    strength = np.abs(covariance[np.ix_(clique, clique)])
    np.fill_diagonal(strength, 0)
    triples = {}
    for _ in range(min(len(clique) // 3, _TRIPLES)):
        first, second = np.unravel_index(strength.argmax(), strength.shape)
        closeness = np.minimum(strength[first], strength[second])
        places = [int(first), int(second), int(closeness.argmax())]
        if closeness.max() > 0:
            triples[frozenset(clique[place] for place in places)] = float(closeness.max())
        strength[places] = strength[:, places] = 0
    return triples


def _faint_links(model: Model) -> list[tuple[int, int]]:
    """Correlated pairs that fall a little short of an edge. In few rows, most links among siblings are such."""
    net, columns, penalty = model.network, model.columns, model.scoring.penalty
    rank = net.rank[:columns]
    correlated = (net.covariance[:columns, :columns] ** 2 > 0.7 * penalty) & (rank < rank[:, None])
    links = []
    for head in np.flatnonzero(correlated.sum(axis=1) > 1).tolist():
        tails = np.flatnonzero(correlated[head])
        gains = kernels.gains(net, head, tails)
        links += [(tail, head) for tail in tails[gains > _FAINT * penalty].tolist()]
    return links


def shielded_pairs(model: Model) -> list[list[int]]:
    """Edges into both ends of which another points: a hidden cause of two may save such extra edges."""
    pairs = []
    for head in range(model.columns):
        parents = model.parents(head)
        for tail in model.measured(parents):
            if len(parents) > 2 and not set(parents).isdisjoint(model.parents(tail)):
                pairs.append([tail, head])
    return pairs


def barred_pairs(model: Model) -> list[list[int]]:
    """Correlated pairs that knowledge forbids to be linked either way."""
    columns, penalties = model.columns, model.scoring.penalties
    correlated = model.network.covariance[:columns, :columns] ** 2 > 4 * model.scoring.penalty
    correlated[list(model.scoring.randomized)] = correlated[:, list(model.scoring.randomized)] = False
    return np.argwhere(np.triu(np.isinf(penalties) & np.isinf(penalties.T) & correlated, 1)).tolist()


def odd_families(model: Model, audit: Audit) -> list[list[int]]:
    """The edges whose cumulants speak of a hidden source, after the cliques that hold one."""
    order = np.argsort(-audit.suspicion, kind="stable")
    edges = [audit.edges[k] for k in order if audit.suspicion[k] > _SUSPICIOUS * model.scoring.nats]
    odd = {tuple(sorted(edge)) for edge in edges}
    larger = [clique for clique in cliques(model) if not odd.isdisjoint(combinations(clique, 2))] if odd else []
    return larger + [list(edge) for edge in edges]


def starts(model: Model, family: list[int]) -> list[Start]:
    """Ways to lay a hidden cause over a family."""
    first, *rest = sorted(family, key=model.network.rank.__getitem__)
    ways: list[Start] = [(family, [], [])]
    if len(model.measured(rest)) > 1 and model.parents(first):
        ways.append((sorted(rest), [first], []))
    if len(family) > 3 and (links := _links_among(model, family)):
        # Two children that are also linked would draw the cause onto themselves.
        ways.append((family, [], [max(links, key=lambda link: abs(model.network.covariance[link]))]))
    return ways


def starts_with_links(model: Model, family: list[int]) -> list[Start]:
    """One that keeps several links. It is a last resort, since links can also stand in for a second cause."""
    kept = _worth_keeping(model, family) if 3 < len(family) <= _FEW_CHILDREN else []
    return [(family, [], kept)] if kept else []


def _links_among(model: Model, family: list[int]) -> list[Link]:
    return [(tail, head) for head in family for tail in model.parents(head) if tail in family]


def _worth_keeping(model: Model, family: list[int]) -> list[Link]:
    """By forward selection, the links that a hidden cause of the family needs beside it."""
    saved, links = model.checkpoint(), _links_among(model, family)

    def score(spared: list[Link]) -> float:
        fitted = moves.introduce(model, family, spared=spared, search=False) is not None
        found = round(model.score(), 6) if fitted else -np.inf
        model.restore(saved)
        return found

    kept: list[Link] = []
    best = score(kept)
    while scores := {link: score([*kept, link]) for link in links if link not in kept}:
        if scores[chosen := max(scores, key=scores.__getitem__)] <= best:
            break
        best, kept = scores[chosen], [*kept, chosen]
    return kept


def is_crowded(model: Model, family: list[int]) -> bool:
    """Whether the nodes around it have so many other parents that a hidden cause would win by mending their order."""
    parents = model.network.parents[model.around(family)]
    return int(np.count_nonzero((parents >= 0) & ~np.isin(parents, family))) > settings.CROWDED * len(parents)


def unexplained(model: Model, family: list[int]) -> bool:
    """Whether no hidden variable found since has taken the place of a link within the family."""
    if model.alive(family) != family:
        return False
    shared: dict[int, list[int]] = {}
    for node in family:
        for parent in model.parents(node):
            if parent >= model.columns and parent not in family:
                shared.setdefault(parent, []).append(node)
    return all(model.adjacent(*pair) for nodes in shared.values() for pair in combinations(nodes, 2))
