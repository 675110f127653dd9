"""A question about an effect, and what is found out about it before that is put into words and units."""

from dataclasses import dataclass, replace

from unobserved.inference.effects.back_door import Precedence
from unobserved.inference.effects.study import INTERNAL, Study
from unobserved.results.effect import EffectDetails, Quantity
from unobserved.results.graph import GraphResult


@dataclass(frozen=True)
class Question:
    result: GraphResult
    study: Study
    cause: str
    outcome: str
    precedence: Precedence
    before: tuple[str, ...]  # the numeric columns that are known to come before the cause, and any other arms
    own_covariates: bool  # the user has named all that is to be adjusted for
    instruments: tuple[str, ...]
    through: tuple[str, ...] | None
    drawn_later: frozenset[str]  # for a category that `result` lacks: its descendants in the graph as it was shown

    @property
    def other_arms(self) -> list[str]:
        return [name for name in self.before if name.startswith(INTERNAL)]

    @property
    def in_graph(self) -> bool:
        """Whether the cause is a node. A category that the search regressed out is not."""
        return self.cause in self.result.variables


@dataclass(frozen=True)
class Finding(EffectDetails):
    """An effect on the scale of the analysis."""

    total: Quantity | None = None
    reason: str = ""  # why there is no total, and what to do about it
    remarks: tuple[str, ...] = ()

    def remarking(self, *remarks: str) -> Finding:
        return replace(self, remarks=(*self.remarks, *remarks))

    def covering(self, *values: float | None) -> Finding:
        """With the total's interval widened to hold these values too."""
        assert self.total is not None
        ends = [end for end in (*self.total.interval, *values) if end is not None]
        return replace(self, total=self.total._replace(interval=(min(ends), max(ends))))
