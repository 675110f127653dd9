"""The numbers that every method starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from unobserved.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Census:
    """The correlations over all the rows of a long table, which look independent of each other."""

    matrix: Floats
    rows: int
    counts: Floats | None  # the rows that each pair shares; None without gaps


@dataclass(frozen=True)
class Adjustment:
    """How series were freed of trend, season and covariates."""

    terms: Floats  # (rows, terms): the curves that were regressed out
    weights: Floats  # what each row was multiplied by after that


@dataclass(frozen=True)
class Timing:
    """Where the rows of series lie in time."""

    steps: Ints  # of each row. A row follows the one before it in its group by their difference.
    longest: int | None  # the longest lag to try; None leaves that to the data
    column: str
    size: float = 1.0  # of a step, in `unit`
    unit: str | None = None  # None for the column's own numbers
    adjustment: Adjustment | None = None

    def of_rows(self, rows: Ints, steps: Ints) -> Timing:
        made = self.adjustment
        return replace(self, steps=steps, adjustment=made and Adjustment(*(part[rows] for part in vars(made).values())))


@dataclass(frozen=True)
class Sample:
    """A validated table without its names.

    Attributes
    ----------
    values : array of shape (rows, columns)
        Each column has mean 0 and variance 1. NaN marks a gap. Rows keep their order in time, where they have one.
    groups : array of shape (rows,) or None
        The group of each row, counted from 0. The rows of a group are consecutive.
    dof_used : int
        Degrees of freedom used up by centring within groups and by adjustments.
    census : Census, optional
        Where `values` are rows drawn from a longer table.
    independent : bool
        The order of the rows means nothing, so neighbours that resemble each other were merely sorted.
    timing : Timing, optional
        Where lags are to be looked for.
    unadjusted : array of the shape of `values`, optional
        The columns before anything was regressed out. That hides their levels, floors and ceilings, and bends curves.
    counting_error : mapping
        For each column of counts, the share of its variance that Poisson sampling accounts for.
    """

    values: Floats
    groups: Ints | None = None
    dof_used: int = 0
    census: Census | None = None
    independent: bool = False
    timing: Timing | None = None
    unadjusted: Floats | None = None
    counting_error: Mapping[int, float] = field(default_factory=dict)

    @property
    def recorded(self) -> Floats:
        return self.values if self.unadjusted is None else self.unadjusted
