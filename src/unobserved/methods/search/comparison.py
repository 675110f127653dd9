"""Holding each hidden cause against the best explanations without it."""

from dataclasses import dataclass, replace

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.controls import Controls
from unobserved.methods.search import moves, settings
from unobserved.methods.search.audit import Audit
from unobserved.methods.search.family import Family
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residuals
from unobserved.methods.search.score import count_paths
from unobserved.methods.search.settings import FIRST_MARGIN, MARGIN, TIE
from unobserved.methods.search.shape import MEASUREMENT_ERROR

# In penalties of an edge.
NEAR_MISS = 0.9  # what one with three or more children may lose by and still be listed
_CLOSE = 2.5  # a smaller win is checked by a longer search for a rival, and is not enough in a noisy table
CERTAIN = 4.0  # a greater win needs no second opinion
_VETO = 1.5  # the most that shape can take away, since curved effects of the hidden cause distort it

_DENSE = 0.87  # of the usual penalty of a link
_USUAL_PARENTS = 2
_FEW_CHILDREN = 5  # with more, the covariance decides alone
_LARGE_ERROR = 0.35  # of a column's variance


@dataclass(frozen=True)
class Verdict:
    """How a hidden variable fares against its best rival, in penalties of an edge."""

    covariance: float
    shape: float
    rival_links: tuple[tuple[int, int], ...] = ()
    proxy: int | None = None  # the column that it may merely be the true value of
    joint: float | None = None  # the margin of the factors that it was found with, together

    @property
    def support(self) -> float:
        return self.covariance + self.shape


class ModelComparison:
    """After `weigh_all`, `verdicts` covers each hidden node, and `near_misses` has the families that fell short."""

    def __init__(
        self, model: Model, residuals: Residuals, controls: Controls, rounding: Floats, corrected: Floats
    ) -> None:
        self.rounding = rounding  # the share of each column's variance that is lost to few levels, or to counting
        self._uncorrected = np.maximum(rounding - corrected, 0)  # what the covariance does not allow for
        self.model, self.residuals, self.controls = model, residuals, controls
        self.verdicts: dict[int, Verdict] = {}
        self.near_misses: set[tuple[int, ...]] = set()
        self.audit: Audit | None = None  # until there is one, shape does not count
        self._weighed: dict[int, tuple[list[int], list[int]]] = {}

    def shape(self, hidden: int) -> float:
        """What the cumulants add to a hidden variable's support."""
        model = self.model
        children = model.measured(model.children(hidden))
        if self.audit is None or len(children) > _FEW_CHILDREN or self.residuals.coarse[children].any():
            return 0.0
        # A broad hidden cause cannot be subtracted, and ties these residuals to everything else.
        others = {parent for child in children for parent in model.parents(child) if parent >= model.columns}
        if any(len(model.children(other)) > moves.SMALL_FAMILY for other in others):
            return 0.0
        nats = Family(model, self.residuals, hidden).evidence() / self.audit.inflation(children)
        return float(max(nats / model.scoring.nats, -_VETO))

    def family_terms(self, hidden: int) -> float:
        """The terms of the score that depend on a hidden variable's whole family. See `settings`."""
        model = self.model
        children = model.children(hidden)
        crowding = sum(len(model.measured(model.parents(child))) - _USUAL_PARENTS for child in children)
        family_terms = -min(settings.COINCIDENCE * max(crowding, 0), _CLOSE)
        lost = float(self.rounding[model.measured(children)].max(initial=0))
        family_terms -= settings.ROUNDING * lost * max(settings.EVEN_SPLIT / (1 - lost), 1) ** 2
        if len(children) == 2:
            family_terms += -settings.FREE_RIDE if model.parents(hidden) else settings.SPARE_LOADING
        return family_terms

    def weigh_all(self) -> None:
        """Leave in the model only the hidden variables that beat their rivals, and those marked as proxies."""
        self._weigh_waiting()
        # Where links are common, one more is cheap. At the usual price a hidden cause wins by replacing weak ones.
        while self.model.hidden and self._cheapen_links():
            self._weighed.clear()
            self._weigh_waiting()

    def _cheapen_links(self) -> bool:
        """Lower the penalty of a link to what the prior asks at the graph's density, if that is clearly less."""
        model = self.model
        discount = model.scoring.discount(count_paths(model).links.odds)
        if discount > min(_DENSE, model.link_discount - 0.03):
            return False
        model.price_links(discount)
        model.widen(range(model.columns))
        model.choose_parents(model.nodes)
        model.settle(model.nodes)
        return True

    def _weigh_waiting(self) -> None:
        model = self.model
        waiting = [node for node in model.hidden if self._weighed.get(node) != self._relatives(node)]
        total = len(waiting)
        while waiting:
            hidden = waiting.pop()
            if hidden in model.hidden:
                self.controls.progress("Weighing the evidence", max(total - len(waiting) - 1, 0), total)
                related = model.hidden_nearby(hidden)
                if not self._weigh(hidden):
                    waiting += [node for node in related if node not in waiting]

    def drop_doubtful(self) -> None:
        """Apply what the table as a whole says: that it is noisy, or that nothing in it is surely hidden."""
        model = self.model
        noisy = self._mark_noisy_table()
        claims = {node: self.verdicts[node].support for node in model.hidden if self.verdicts[node].proxy is None}
        first = max(FIRST_MARGIN, settings.LEAST_EVIDENCE / model.scoring.nats)
        least = _CLOSE if noisy else MARGIN if max(claims.values(), default=0) >= first else first
        for hidden, support in claims.items():
            if support < least and hidden in model.hidden:
                self.near_misses.add(tuple(model.measured(model.children(hidden))))
                moves.dissolve(model, hidden, 4)

    def _weigh(self, hidden: int) -> bool:
        """Keep a hidden variable, or leave its rival in its place. False if that calls its neighbours into question."""
        model = self.model
        if self.controls.out_of_time():  # what has not faced its rival cannot be claimed
            moves.dissolve(model, hidden, 0)
            return True
        model.refit(hidden)
        children, saved = model.children(hidden), model.checkpoint()
        family, level = model.measured(children), saved.score + self.family_terms(hidden)
        moves.dissolve(model, hidden, 0)
        rival, shape = model.checkpoint(), 0.0
        model.restore(saved)
        if level - rival.score < CERTAIN:
            shape = self.shape(hidden)
        proxy = look_alike(self.model, hidden, 2 * MEASUREMENT_ERROR) if len(children) > 2 else None
        if proxy is None and shape < FIRST_MARGIN:
            proxy = self._proxy(hidden)
        model.restore(rival)
        if level - model.score() + shape < CERTAIN:
            moves.search_harder(model, model.alive(children), 4)
        if level - model.score() + shape < _CLOSE:
            moves.search_harder(model, model.alive(children), 12)
        links = tuple((tail, head) for head in family for tail in model.parents(head) if tail in family)
        verdict = Verdict(level - model.score(), shape, links, proxy)
        if verdict.support <= MARGIN:
            if verdict.support > -TIE:
                self.near_misses.add(tuple(family))
            return False
        model.restore(saved)
        self.verdicts[hidden], self._weighed[hidden] = verdict, self._relatives(hidden)
        return True

    def _relatives(self, hidden: int) -> tuple[list[int], list[int]]:
        return self.model.children(hidden), sorted(self.model.parents(hidden))

    def _proxy(self, hidden: int) -> int | None:
        """The relative, if any, that could be the hidden variable itself, measured with a small error."""
        model, saved = self.model, self.model.checkpoint()
        relatives, unexplained = _distances(model, hidden)
        # Few relatives leave it open which is closest. One that is no closer than the next is one reading of
        # several, and not the thing itself.
        for place, node in enumerate(relatives[: 3 if len(relatives) <= _FEW_CHILDREN else 1]):
            cap = min(1.2 * MEASUREMENT_ERROR, np.delete(unexplained, place).min() / 2)
            cap = max(cap + (self.rounding[node] + 2 * self._uncorrected[node]) / 3, 0.01)
            fits = moves.as_proxy(model, hidden, node, cap) and model.score() > saved.score - TIE
            model.restore(saved)
            if fits:
                return node
        return None

    def _mark_noisy_table(self) -> bool:
        """If most hidden variables each lie close to one column, the columns are noisy and those are true values."""
        close = {hidden: node for hidden in self.model.hidden if (node := look_alike(self.model, hidden)) is not None}
        if len(close) < max(2, len(self.model.hidden) / 2):
            return False
        self.verdicts |= {hidden: replace(self.verdicts[hidden], proxy=node) for hidden, node in close.items()}
        return True


def _distances(model: Model, hidden: int, lost: Floats | None = None) -> tuple[list[int], Floats]:
    """Its measured relatives, closest first, and the share of each that it leaves unexplained, but for the `lost`."""
    covariance = model.network.covariance
    relatives = np.array(model.measured([*model.children(hidden), *model.parents(hidden)]))
    unexplained = 1 - covariance[hidden, relatives] ** 2 / covariance[relatives, relatives]
    if lost is not None:  # the correction is rough, and can overshoot for several relatives at once
        unexplained = np.maximum((unexplained - lost[relatives]) / (1 - lost[relatives]), MEASUREMENT_ERROR)
    order = np.argsort(unexplained)
    return relatives[order].tolist(), unexplained[order]


def look_alike(model: Model, hidden: int, error: float = _LARGE_ERROR, lost: Floats | None = None) -> int | None:
    """The relative, if any, that is far closer to the hidden variable than the rest, and may be it plus error."""
    relatives, unexplained = _distances(model, hidden, lost)
    return relatives[0] if unexplained[0] < min(error, unexplained[1] / 2) else None
