"""The steps that graphs and pairs share: choosing rows, refusing bad values, and regressing out."""

import numpy as np
import pandas as pd

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.errors import InputError
from unobserved.io.limits import MIN_ROWS
from unobserved.prepare.cells import place
from unobserved.prepare.covariates import Covariates
from unobserved.prepare.regression import Design, regress_out
from unobserved.prepare.variables import Variables, standardize, take_rows
from unobserved.stats.fence import fenced

_UNEVEN = 0.1  # variance of the log variance; chance correlations vary by about this share more
_OUTLYING = 4.0  # standard deviations
_EXPLAINED = 1e-6  # of a standard deviation: a residual this small is rounding error


def arrange(variables: Variables, covariates: Covariates, usable: Flags) -> tuple[Variables, Covariates, Ints]:
    """Keep the usable rows, in the order that the covariates ask for."""
    rows = covariates.arrange(usable)
    if len(rows) < MIN_ROWS:
        dropped = f" Of the table's {len(usable):,}, the others have gaps." if len(rows) < len(usable) else ""
        raise InputError(f"Too few rows: {len(rows)}, where at least {MIN_ROWS} are needed.{dropped}")
    if len(rows) < len(usable) or (np.diff(rows) < 0).any():
        variables = Variables.of(variables.names, take_rows(variables.values, rows))
    return variables, covariates.take(rows), rows


def refuse_infinite(variables: Variables, suspects: Flags, index: pd.Index, rows: Ints) -> None:
    for column in np.flatnonzero(suspects):
        infinite = rows[np.isinf(variables.values[:, column])]
        if len(infinite):
            raise InputError(
                f"{place(variables.names[column], index, int(infinite.min()))} is infinite. "
                "Correct it, or treat such values as gaps with --missing=inf --missing=-inf."
            )


def even_weights(standard: Floats, design: Design) -> Floats | None:
    """Row weights that even out a spread which all columns share, if it clearly differs between groups or seasons.

    Columns that are wild in the same rows look correlated too often. One weight for a whole row changes no slope.
    """
    squares = np.nansum(standard**2, axis=1) / np.maximum((~np.isnan(standard)).sum(axis=1), 1)
    rows = np.flatnonzero(squares > 1e-9)  # a row that is alone in its category is fitted exactly
    sizes = np.log(squares[rows] + 0.02)
    unexplained, dof_used = regress_out(sizes[:, None], design.take(rows))
    fitted = sizes - sizes.mean() - unexplained[:, 0]
    by_chance = unexplained.var() * dof_used / max(len(rows) - dof_used, 1)
    real = fitted.var() - by_chance
    if not dof_used or real < max(_UNEVEN, 5 * by_chance * np.sqrt(2 / dof_used)):
        return None
    weights = np.ones(len(standard))
    weights[rows] = np.exp(-np.clip(fitted * real / fitted.var(), -3, 3) / 2)
    return weights


def residuals(standard: Floats, gaps: Ints, design: Design) -> tuple[Floats, int, Floats]:
    """The standardized residuals, the degrees of freedom used, and their spreads: 0 where nothing is left."""
    # Least squares would spread a gross outlier over every row, so it is fitted at a fence and keeps its excess.
    tame = standard.copy(order="F")
    for column in np.flatnonzero((np.abs(standard) > _OUTLYING).any(axis=0)):
        tame[:, column] = fenced(standard[:, column])
    remainder, dof_used = regress_out(tame, design)
    remainder += standard - tame
    if len(standard) - dof_used < MIN_ROWS:
        raise InputError(
            f"The groups, time and adjustments take {dof_used:,} terms, too many for {len(standard):,} rows. "
            "Is one of them an ID of the rows?"
        )
    standard, spreads = standardize(remainder, gaps)
    return standard, dof_used, np.where(spreads > _EXPLAINED, spreads, 0)
