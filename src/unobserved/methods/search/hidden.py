"""Proposing hidden causes, and keeping those that beat the best graph without them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from unobserved.methods.controls import Controls
from unobserved.methods.search import evidence, moves
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residuals

MARGIN = 0.6  # in prices of an edge: what a hidden cause must win by
_PROMISING = -1.6
_ROUNDS = 3
DEBUG = False


@dataclass(frozen=True)
class Verdict:
    """How a hidden variable fares against its best rival, in prices of an edge."""

    covariance: float
    shape: float
    rival_links: tuple[tuple[int, int], ...]
    proxy: int | None = None  # the column that it may merely be the true value of

    @property
    def support(self) -> float:
        return self.covariance + self.shape


class HiddenSearch:
    def __init__(self, model: Model, residuals: Residuals, controls: Controls) -> None:
        self.model, self.residuals, self.controls = model, residuals, controls
        self.tried: set[frozenset[int]] = set()
        self.verdicts: dict[int, Verdict] = {}

    def run(self) -> None:
        model = self.model
        for attempt in range(_ROUNDS):
            proposals = self._cliques() + (self._odd_edges() if attempt < 2 else [])
            found = [self._consider(family) for family in proposals]
            if not any(found):
                break
            for hidden in list(model.hidden):
                if hidden in model.hidden:
                    model.refit(hidden)
                    moves.refine(model, hidden)
        self._weigh_all()

    def _cliques(self) -> list[list[int]]:
        model = self.model
        beside: dict[int, set[int]] = {node: set() for node in model.nodes}
        edges = model.edges()
        for tail, head in edges:
            beside[tail].add(head)
            beside[head].add(tail)
        strength = np.abs(model.network.covariance)
        cliques, pairs = {}, []
        for tail, head in edges:
            clique, common = [tail, head], beside[tail] & beside[head]
            if common and max(tail, head) < model.columns:
                pairs.append([tail, head])
            while common:
                best = max(sorted(common), key=lambda node: (len(beside[node] & common), strength[node, clique].min()))
                clique.append(best)
                common = common & beside[best]
            if len(clique) > 2 and len(model.measured(clique)) > 1:
                cliques[frozenset(clique)] = sorted(clique)
        ranked = sorted(cliques.values(), key=lambda c: (-len(c), -min(strength[pair] for pair in combinations(c, 2))))
        return ranked + pairs

    def _odd_edges(self) -> list[list[int]]:
        model, coarse = self.model, self.residuals.coarse
        edges = [edge for edge in model.edges() if max(edge) < model.columns and not coarse[list(edge)].any()]
        if not edges:
            return []
        direct, common = evidence.source_evidence(evidence.edge_cumulants(model, self.residuals, edges))
        odd = (direct - common) / 2 / model.pricing.nats
        return [list(edges[k]) for k in np.argsort(-odd, kind="stable") if odd[k] > MARGIN]

    def _consider(self, family: list[int]) -> bool:
        model = self.model
        if any(node >= model.columns and node not in model.hidden for node in family):
            return False
        links = sum(model.adjacent(*pair) for pair in combinations(family, 2))
        key = frozenset(family), frozenset(model.around(family))
        if key in self.tried or links < len(family) * (len(family) - 1) / 2:
            return False
        self.tried.add(key)
        saved = model.checkpoint()
        first = min(family, key=model.network.rank.__getitem__)
        rest = [node for node in family if node != first]
        starts = [(family, [])]
        if len(model.measured(rest)) > 1 and (model.parents(first) or len(family) == 3):
            starts.append((rest, [first]))
        for children, parents in starts:
            hidden = moves.introduce(model, children, parents)
            if hidden is not None and model.score() - saved.score > _PROMISING:
                gain = model.score() - saved.score
                shape = self._shape(hidden) if gain < 3 else 0
                if gain + shape > _PROMISING and len(family) > 2 or gain + shape > MARGIN:
                    moves.refine(model, hidden)
                    if model.score() - saved.score != gain:
                        gain = model.score() - saved.score
                        shape = self._shape(hidden) if gain < 3 else 0
                if DEBUG:
                    print("try", children, parents, "->", model.children(hidden), model.parents(hidden), gain, shape)
                if gain + shape > MARGIN:
                    return True
            model.restore(saved)
        return False

    def _shape(self, hidden: int) -> float:
        nats = evidence.shape_evidence(self.model, self.residuals, hidden)
        return max(nats / self.model.pricing.nats, -1.5)

    def _weigh_all(self) -> None:
        model = self.model
        waiting = list(model.hidden)
        while waiting:
            hidden = waiting.pop()
            if hidden not in model.hidden:
                continue
            related = [node for node in model.around(model.around([hidden])) if node >= model.columns]
            if not self._weigh(hidden):
                waiting += [node for node in related if node not in waiting]
        for hidden, verdict in self.verdicts.items():
            if hidden in model.hidden and verdict.proxy is not None:
                if not moves.collapse(model, hidden, verdict.proxy):
                    moves.dissolve(model, hidden, 4)

    def _weigh(self, hidden: int) -> bool:
        model = self.model
        model.refit(hidden)
        children, shape, saved = model.children(hidden), self._shape(hidden), model.checkpoint()
        proxy = self._proxy(hidden)
        moves.dissolve(model, hidden, 3)
        if saved.score - model.score() + shape < MARGIN + 2.5:
            region = [node for node in children if node < model.columns or node in model.hidden]
            model.shake(model.around(region), 20)
        family = set(model.measured(children))
        links = tuple((tail, head) for head in sorted(family) for tail in model.parents(head) if tail in family)
        verdict = Verdict(saved.score - model.score(), shape, links, proxy)
        if DEBUG:
            print("weigh", hidden, children, verdict)
        if verdict.support <= MARGIN:
            return False
        self.verdicts[hidden] = verdict
        model.restore(saved)
        return True

    def _proxy(self, hidden: int) -> int | None:
        model = self.model
        children = model.measured(model.children(hidden))
        unexplained = 1 - model.network.covariance[hidden, children] ** 2
        ranked = np.argsort(unexplained)
        saved = model.checkpoint()
        cap = min(evidence.MEASUREMENT_ERROR, unexplained[ranked[1]] / 2)
        if len(children) + len(model.parents(hidden)) < 3:
            return None
        child = children[ranked[0]]
        fits = moves.as_proxy(model, hidden, child, cap) and model.score() > saved.score - 0.4
        model.restore(saved)
        return child if fits else None
