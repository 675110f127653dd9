"""Trying hidden causes where the graph hints at one."""

from collections.abc import Callable

import numpy as np

from unobserved.methods.search import moves, proposals, refining
from unobserved.methods.search.audit import Audit
from unobserved.methods.search.comparison import CERTAIN, MARGIN, NEAR_MISS, TIE, ModelComparison
from unobserved.methods.search.curves import Straightener
from unobserved.methods.search.family import Family
from unobserved.methods.search.model import Model

type Starts = Callable[[Model, list[int]], list[proposals.Start]]

_PROMISING = -1.6  # penalties; a first fit that loses less is worth refining
_PATIENCE = 2.0  # penalties, times about the family's links: a greater loss is not even searched around
_ROUNDS = 3
_FEW_FAMILIES, _WORTH_REPEATING = 200, 0.05  # among more, a round must succeed in this share to earn another
_PARENT_EVIDENCE = 5.0  # chi-square


class HiddenSearch:
    """Adds to the comparison's model the hidden variables that improve on the graph and then beat their rivals."""

    def __init__(self, comparison: ModelComparison) -> None:
        self.comparison, self.model, self.residuals, self.controls = (
            comparison,
            comparison.model,
            comparison.residuals,
            comparison.controls,
        )
        self.crowded: set[int] = set()  # the columns among which some hidden cause was not tried
        self._tried: set[tuple[frozenset[int], frozenset[int], Starts, bool]] = set()
        self._refined: set[tuple[int, frozenset[int]]] = set()

    def run(self, straightener: Straightener) -> Audit:
        model = self.model
        for _ in range(_ROUNDS):
            families = proposals.cliques(model) + proposals.shielded_pairs(model) + proposals.barred_pairs(model)
            if self._round(families) <= _WORTH_REPEATING * max(len(families) - _FEW_FAMILIES, 0):
                break
        if self._round(proposals.cliques(model), proposals.starts_with_links):
            self._round(proposals.cliques(model))
        if model.hidden:  # a skewed hidden cause made the edges among its children look curved
            straightener.update()
        # Shape comes second: it reads residuals, which mean little until the large families are in place.
        self.comparison.audit = audit = Audit(model, self.residuals)
        if self._round(proposals.odd_families(model, audit), by_shape=True):
            self._round(proposals.cliques(model))
        self.comparison.weigh_all()
        # Roles can be settled only now that the losers are gone, and one change may free another.
        for hidden in model.hidden * 2:
            if hidden in model.hidden and not self.controls.out_of_time():
                self._cast(hidden)
        self.comparison.weigh_all()
        self.comparison.drop_doubtful()
        return audit

    def _round(self, families: list[list[int]], starts: Starts = proposals.starts, by_shape: bool = False) -> int:
        """Returns how many hidden causes it added."""
        model, found = self.model, 0
        for done, family in enumerate(families):
            if self.controls.out_of_time():
                return 0
            self.controls.progress("Trying hidden causes", done, len(families))
            found += self._consider(family, starts, by_shape)
        for hidden in list(model.hidden) if found else []:
            if hidden in model.hidden and not self.controls.out_of_time():
                model.refit(hidden)
                self._polish(hidden)
        return found

    def _polish(self, hidden: int) -> None:
        model = self.model
        if self._setting(hidden) not in self._refined:
            refining.refine(model, hidden)
            if refining.entangled(model, hidden):
                hidden = refining.restart(model, hidden)
            self._cast(hidden)
            self._refined.add(self._setting(hidden))

    def _setting(self, hidden: int) -> tuple[int, frozenset[int]]:
        return hidden, frozenset(self.model.within_two_steps(hidden))

    def _consider(self, family: list[int], starts: Starts, by_shape: bool) -> bool:
        model = self.model
        if not proposals.unexplained(model, family):
            return False
        if proposals.is_crowded(model, family):
            self.crowded.update(model.measured(family))
            return False
        key = frozenset(family), frozenset(model.around(family)), starts, by_shape
        if key in self._tried:
            return False
        self._tried.add(key)
        saved = model.checkpoint()
        for start in starts(model, family):
            hidden = moves.introduce(model, *start, floor=saved.score - _PATIENCE * (len(family) - 1) ** 2)
            if hidden is not None and self._wins(hidden, family, saved.score):
                return True
            model.restore(saved)
        return False

    def _wins(self, hidden: int, family: list[int], before: float) -> bool:
        model, comparison = self.model, self.comparison
        if model.score() - before + min(comparison.family_terms(hidden), 0) / 2 <= _PROMISING:
            return False
        if len(family) > 2:
            refining.refine(model, hidden)
            self._cast(hidden)
        support = model.score() - before + comparison.family_terms(hidden)
        support += comparison.shape(hidden) if support < CERTAIN else 0
        if support > MARGIN:
            return True
        if len(family) > 2 and model.score() - before > -NEAR_MISS and max(family) < model.columns:
            comparison.near_misses.add(tuple(family))
        if support > 0:
            comparison.near_misses.add(tuple(model.measured(model.children(hidden))))
        return False

    def _cast(self, hidden: int) -> None:
        """Where covariance cannot tell a parent from a child, let the cumulants. If they are silent, it is a child."""
        model = self.model

        def covered(node: int) -> bool:
            return {node, *model.parents(node)} - {hidden} == {node, *model.parents(hidden)}

        for parent in model.measured(model.parents(hidden)):
            if parent in model.parents(hidden) and covered(parent):
                others = [node for node in model.parents(hidden) if node != parent]
                self._if_no_worse(hidden, [*model.children(hidden), parent], others)
        children = model.measured(model.children(hidden))
        free = [k for k, child in enumerate(children) if covered(child)]
        if free and len(children) > 2 and not self.residuals.coarse[children].any():
            margins = np.subtract(*Family(model, self.residuals, hidden).misfits(free))
            if margins.min() < -_PARENT_EVIDENCE - 2 * np.log(len(free)):
                source = children[free[margins.argmin()]]
                others = [node for node in model.children(hidden) if node != source]
                self._if_no_worse(hidden, others, [*model.parents(hidden), source])

    def _if_no_worse(self, hidden: int, children: list[int], parents: list[int]) -> None:
        model, saved = self.model, self.model.checkpoint()
        plan = moves.regrouping(model, hidden, children, parents, [])
        if not moves.apply(model, hidden, plan, floor=saved.score - 1) or model.score() < saved.score - TIE:
            model.restore(saved)
