"""Trying hidden causes, and keeping those that beat the best graph without them."""

from dataclasses import dataclass

import numpy as np

from unobserved.methods.controls import Controls
from unobserved.methods.search import moves, proposals, refining
from unobserved.methods.search.audit import Audit
from unobserved.methods.search.family import Family
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residuals
from unobserved.methods.search.shape import MEASUREMENT_ERROR

# All in prices of an edge.
FIRST_MARGIN = 0.6  # what the best hidden cause of a table must win by
MARGIN = 0.25  # and any other, once it is plain that the table leaves things out
TIE = 0.3  # what it may lose by and still fit as well
_PROMISING = -1.6  # worth refining
_CLOSE = 3.0  # below this, the rival gets a longer search
_DECISIVE_SHAPE = 0.6
_PAIR_CREDIT = 0.45  # two loadings are paid for, though covariance can only use their product
_FREE_RIDE = 0.8  # that spare loading lets a parent reach both children for the price of one edge
_VETO = 1.5  # the most that shape can take away, since curved effects of the hidden cause distort it

_ROUNDS = 3
_TOGETHER = 6
_SHAPE_FAMILY = 5  # with more children the covariance decides alone
_PARENT_EVIDENCE = 3.0  # chi-square
LOG = None


@dataclass(frozen=True)
class Verdict:
    """How a hidden variable fares against its best rival, in prices of an edge."""

    covariance: float
    shape: float
    rival_links: tuple[tuple[int, int], ...] = ()
    proxy: int | None = None  # the column that it may merely be the true value of

    @property
    def support(self) -> float:
        return self.covariance + self.shape


class HiddenSearch:
    """After `run`, `verdicts` has an entry for each hidden node, and `near_misses` the families that fell short."""

    def __init__(self, model: Model, residuals: Residuals, controls: Controls) -> None:
        self.model, self.residuals, self.controls = model, residuals, controls
        self.verdicts: dict[int, Verdict] = {}
        self.near_misses: list[list[int]] = []
        self.audit: Audit | None = None
        self._tried: set[tuple[frozenset[int], frozenset[int]]] = set()
        self._hopefuls: list[list[int]] = []
        self._refined: set[tuple[int, frozenset[int]]] = set()

    def run(self) -> None:
        model = self.model
        for _ in range(_ROUNDS):
            if not self._round(proposals.cliques(model) + proposals.shielded_pairs(model) + proposals.barred_pairs(model)):
                break
        self._try_together()
        # Shape comes second: it reads residuals, which mean little until the large families are in place.
        self.audit = Audit(model, self.residuals)
        self._tried.clear()
        self._round(proposals.odd_families(model, self.audit))
        self._weigh_all()

    def shape(self, hidden: int) -> float:
        """What the cumulants add to a hidden variable's support."""
        children = self.model.measured(self.model.children(hidden))
        if self.audit is None or len(children) > _SHAPE_FAMILY or self.residuals.coarse[children].any():
            return 0.0
        nats = Family(self.model, self.residuals, hidden).evidence() / self.audit.inflation(children)
        return max(nats / self.model.pricing.nats, -_VETO)

    def allowance(self, hidden: int) -> float:
        """What counting edges gets wrong about the freedom of a hidden cause of two."""
        if len(self.model.children(hidden)) > 2:
            return 0.0
        return -_FREE_RIDE if self.model.parents(hidden) else _PAIR_CREDIT

    def _round(self, families: list[list[int]]) -> bool:
        model, found = self.model, False
        for done, family in enumerate(families):
            if self.controls.out_of_time():
                return False
            self.controls.progress("Trying hidden causes", done, len(families))
            found |= self._consider(family)
        for hidden in list(model.hidden) if found else []:
            if hidden in model.hidden and not self.controls.out_of_time():
                model.refit(hidden)
                self._polish(hidden)
        return found

    def _try_together(self) -> None:
        """Related hidden causes may pay only as a set, since one link between them then replaces many edges."""
        model, groups = self.model, []
        for family in self._hopefuls:
            if proposals.intact(model, family) and all(len(set(family) & set(other)) < 2 for other in groups):
                groups.append(family)
        near = [set(model.around(family)) for family in groups]
        groups = [one for one in groups if sum(not reach.isdisjoint(one) for reach in near) > 1]
        if not 1 < len(groups) <= _TOGETHER or self.controls.out_of_time():
            return
        saved, added = model.checkpoint(), []
        for family in groups:
            step = model.checkpoint()
            hidden = moves.introduce(model, family) if model.alive(family) == family else None
            if hidden is None:
                model.restore(step)
            else:
                added.append(hidden)
        for hidden in added * 2:
            if hidden in model.hidden:
                refining.refine(model, hidden)
        if model.score() < saved.score + MARGIN:
            model.restore(saved)

    def _polish(self, hidden: int) -> None:
        model = self.model
        if self._setting(hidden) not in self._refined:
            refining.refine(model, hidden)
            if refining.entangled(model, hidden):
                hidden = refining.restart(model, hidden)
            self._cast(hidden)
            self._refined.add(self._setting(hidden))

    def _setting(self, hidden: int) -> tuple[int, frozenset[int]]:
        return hidden, frozenset(self.model.around(self.model.around([hidden])))

    def _consider(self, family: list[int]) -> bool:
        model = self.model
        if not proposals.intact(model, family):
            return False
        key = frozenset(family), frozenset(model.around(family))
        if key in self._tried:
            return False
        self._tried.add(key)
        saved = model.checkpoint()
        first = min(family, key=model.network.rank.__getitem__)
        rest = [node for node in family if node != first]
        starts: list[tuple[list[int], list[int]]] = [(family, [])]
        if len(model.measured(rest)) > 1 and model.parents(first):
            starts.append((rest, [first]))
        for children, parents in starts:
            hidden = moves.introduce(model, children, parents)
            if hidden is not None and model.score() - saved.score > _PROMISING:
                if len(family) > 2:
                    refining.refine(model, hidden)
                    self._cast(hidden)
                support = model.score() - saved.score + self.shape(hidden) + self.allowance(hidden)
                if support > MARGIN:
                    return True
                if len(family) > 2:
                    self._hopefuls.append(family)
                if support > -TIE:
                    self.near_misses.append(model.measured(model.children(hidden)))
            model.restore(saved)
        return False

    def _cast(self, hidden: int) -> None:
        """Where covariance cannot tell a parent from a child, let the cumulants. If they are silent, it is a child."""
        model = self.model
        if len(parents := model.parents(hidden)) == 1 and parents[0] < model.columns:
            self._if_no_worse(hidden, [*model.children(hidden), *parents], [])
        children = model.measured(model.children(hidden))
        free = [k for k, child in enumerate(children) if model.parents(child) == [hidden]]
        if free and len(children) > 2 and not model.parents(hidden) and not self.residuals.coarse[children].any():
            margins = np.subtract(*Family(model, self.residuals, hidden).misfits(free))
            if margins.min() < -_PARENT_EVIDENCE:
                source = children[free[margins.argmin()]]
                self._if_no_worse(hidden, [node for node in model.children(hidden) if node != source], [source])

    def _if_no_worse(self, hidden: int, children: list[int], parents: list[int]) -> None:
        model, saved = self.model, self.model.checkpoint()
        plan = moves.regrouping(model, hidden, children, parents, [])
        if not moves.apply(model, hidden, plan, floor=saved.score - 1) or model.score() < saved.score - TIE:
            model.restore(saved)

    def _weigh_all(self) -> None:
        model = self.model
        waiting, total = list(model.hidden), len(model.hidden)
        while waiting:
            hidden = waiting.pop()
            if hidden in model.hidden:
                self.controls.progress("Weighing the evidence", max(total - len(waiting) - 1, 0), total)
                related = [node for node in self._setting(hidden)[1] if node >= model.columns]
                if not self._weigh(hidden):
                    waiting += [node for node in sorted(related) if node not in waiting]
        claims = [node for node in model.hidden if self.verdicts[node].proxy is None]
        if all(self.verdicts[node].support < FIRST_MARGIN for node in claims):
            for hidden in claims:
                if hidden in model.hidden:
                    self.near_misses.append(model.measured(model.children(hidden)))
                    moves.dissolve(model, hidden, 4)

    def _weigh(self, hidden: int) -> bool:
        """Keep a hidden variable, or leave its rival in its place."""
        model = self.model
        model.refit(hidden)
        children, shape, saved = model.children(hidden), self.shape(hidden), model.checkpoint()
        level = saved.score + self.allowance(hidden)
        proxy = self._proxy(hidden) if shape < _DECISIVE_SHAPE else None
        moves.dissolve(model, hidden, 2)
        if level - model.score() + shape < _CLOSE:
            moves.search_harder(model, model.alive(children), 20)
        family = set(model.measured(children))
        links = tuple((tail, head) for head in sorted(family) for tail in model.parents(head) if tail in family)
        verdict = Verdict(level - model.score(), shape, links, proxy)
        if LOG is not None:
            LOG.append((sorted(self.residuals.table.source[sorted(family)].tolist()), verdict))
        if verdict.support <= MARGIN:
            if verdict.support > -TIE:
                self.near_misses.append(sorted(family))
            return False
        self.verdicts[hidden] = verdict
        model.restore(saved)
        return True

    def _proxy(self, hidden: int) -> int | None:
        """The relative, if any, that could be the hidden variable itself, measured with a small error."""
        model, rounding = self.model, self.residuals.table.rounding
        relatives = model.measured([*model.children(hidden), *model.parents(hidden)])
        covariance = model.network.covariance
        unexplained = 1 - covariance[hidden, relatives] ** 2 / covariance[relatives, relatives]
        ranked, saved = np.argsort(unexplained), model.checkpoint()
        # Few relatives leave it open which is closest. Among many, one that is no closer than the next is one reading
        # of several, and not the thing itself.
        for place in ranked[: 3 if len(relatives) <= _SHAPE_FAMILY else 1]:
            node = relatives[place]
            cap = min(1.2 * MEASUREMENT_ERROR, np.delete(unexplained, place).min() / 2) + rounding[node]
            fits = moves.as_proxy(model, hidden, node, max(cap, 0.01)) and model.score() > saved.score - TIE
            model.restore(saved)
            if fits:
                return node
        return None
