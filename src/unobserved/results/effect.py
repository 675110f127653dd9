"""The answer of `effect`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from unobserved.results.answer import Answer
from unobserved.results.findings import Interval
from unobserved.results.graph_json import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Quantity(NamedTuple):
    estimate: float
    interval: Interval  # at 95%
    standard_error: float

    def times(self, factor: float) -> Quantity:
        """For a positive factor."""
        low, high = self.interval
        return Quantity(self.estimate * factor, (low * factor, high * factor), self.standard_error * factor)


class Sensitivity(NamedTuple):
    """Shares of the variance that is left in both the cause and the outcome (Cinelli and Hazlett 2020)."""

    robustness_value: float  # what a further hidden cause would have to explain to bring the estimate to 0
    to_insignificance: float  # the same, to bring the interval to 0
    strongest: str | None  # the adjusted variable that comes closest
    of_cause: float | None  # the shares that it explains
    of_outcome: float | None


class CurvePoint(NamedTuple):
    at: float  # a value of the cause
    change: float  # in the outcome, from where the cause is at its median
    interval: Interval


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EffectDetails:
    """How an effect was identified, its parts, and how firm it is.

    Attributes
    ----------
    method : {"adjustment", "proxies", "instrument", "front door", "whole graph"} or None
    adjusted_for, instruments, through : tuple of str
    proxies : mapping
        The measured children that stand in for each hidden variable in `adjusted_for`.
    direct, indirect : Quantity or None
        The part that does not run `through` the mediators, and the part that does.
    unadjusted, adjusted : Quantity or None
        The plain slope, and the one beside the measured covariates alone.
    bounds : (low, high) or None
        The range of the estimate over the orders of the variables that the data allow; or what can still be said of an
        effect that is not identified. An open end is None.
    undecided : tuple of str
        The variables that may come before the cause or after it, where that matters.
    first_stage_f : float or None
    sensitivity : Sensitivity or None
    curve : tuple of CurvePoint
        Empty unless the effect is clearly curved.
    """

    method: str | None = None
    adjusted_for: tuple[str, ...] = ()
    proxies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    instruments: tuple[str, ...] = ()
    through: tuple[str, ...] = ()
    direct: Quantity | None = None
    indirect: Quantity | None = None
    unadjusted: Quantity | None = None
    adjusted: Quantity | None = None
    bounds: tuple[float | None, float | None] | None = None
    undecided: tuple[str, ...] = ()
    first_stage_f: float | None = None
    sensitivity: Sensitivity | None = None
    curve: tuple[CurvePoint, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Effect(EffectDetails, Answer):
    """The total effect of one column on another, in the table's own units. It has the `EffectDetails` too.

    Attributes
    ----------
    cause, outcome : str
    contrast : str
        What the effect is of, such as "one unit more of dose" or "arm = b against a".
    identified : bool
    estimate, interval, standard_error
        None unless it is identified. The 95% interval covers every order of the variables that the data allow;
        the standard error is for the one order behind the estimate.
    percent : Quantity or None
        For a logged outcome, its change in percent: for a doubling of the cause, if that is logged too.
    arms : mapping of str to Effect
        With several arms, the effect of each against the reference. The other fields are then the first arm's.
    data : str
        The table that the graph came from, in words.
    """

    cause: str
    outcome: str
    contrast: str
    identified: bool
    estimate: float | None = None
    interval: Interval | None = None
    standard_error: float | None = None
    percent: Quantity | None = None
    arms: Mapping[str, Effect] = field(default_factory=dict)
    data: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The answer in plain Python types, with None for a missing number."""
        names = [*Effect.__annotations__, *EffectDetails.__annotations__]
        own = {name: plain(getattr(self, name)) for name in names}
        return own | {"arms": {level: arm.to_dict() for level, arm in self.arms.items()}} | super().to_dict()

    def plot(self) -> Figure:
        """A figure of the estimates, their sensitivity to a further hidden cause, and any curve."""
        from unobserved.report.figures import effect_figure

        return effect_figure(self)

    def _repr_html_(self) -> str:
        from unobserved.report.notebook import notebook_html

        return notebook_html(self)
