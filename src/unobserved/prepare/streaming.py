"""One pass over every row of a long table: the checks of its values, the count of its gaps, and its moments."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd
import pyarrow as pa

from unobserved.core.arrays import Flags, Floats, Ints
from unobserved.core.errors import InputError
from unobserved.core.sample import Census
from unobserved.io.partitions import Chunks, LongTable
from unobserved.io.tokens import GAPS, fold
from unobserved.prepare.cells import DATA_ROW, Style, interpret, place
from unobserved.prepare.cleaning import refuse_infinite
from unobserved.prepare.gap_codes import refuse_codes
from unobserved.prepare.prepared import Prepared
from unobserved.prepare.record import SCREENED
from unobserved.prepare.scale import refuse_negative
from unobserved.prepare.variables import Variables, standardize
from unobserved.stats.autocorrelation import SCREENING_LAGS, LagMoments, lag_moments
from unobserved.stats.correlation import Moments, moments

_MOST_VARIABLES = 2000  # for moments, of which every reader holds six matrices


@dataclass(frozen=True)
class _Recipe:
    """How the drawn rows became numbers."""

    names: list[str]
    style: Style
    codes: dict[str, dict[str, float]]  # for a variable that is a label, the value of each folded cell
    positive: Flags  # the variables that are logged
    means: Floats | None = None  # and `spreads`, if moments are wanted
    spreads: Floats | None = None


@dataclass(frozen=True)
class _Tally:
    gaps: Ints
    moments: Moments | None = None
    lags: LagMoments | None = None

    def __add__(self, other: _Tally) -> _Tally:
        if not (self.moments and other.moments and self.lags and other.lags):
            return _Tally(self.gaps + other.gaps)
        return _Tally(self.gaps + other.gaps, self.moments + other.moments, self.lags + other.lags)


def stream(
    long: LongTable,
    prepared: Prepared,
    frame: pd.DataFrame,
    measured: Variables,
    style: Style,
    correlating: bool,
) -> Prepared:
    """Add what all rows say to what the drawn rows, `frame`, said. With `correlating`, their correlations too."""
    names = [name for name in prepared.names if prepared.preparation.roles[name] != "nominal"]
    forced = prepared.preparation.settings["scale"] == "log"
    positive = np.array([forced or style.declared(name).scale == "log" for name in names])
    recipe = _Recipe(names, style, _codes(frame, names, style), positive)
    obstacle = _obstacle(prepared) if correlating else None
    if correlating and not obstacle:
        spreads = standardize(measured.values, measured.gaps)[1]
        recipe = replace(recipe, means=np.nanmean(measured.values, axis=0), spreads=spreads)
    tally = reduce(add, long.visit("Checking every row", partial(_tally_part, recipe)))

    sample = prepared.sample
    steps = [f"Checked the variables, and counted their gaps, in all {long.rows:,} rows."]
    if tally.moments and tally.lags:
        if _centred(tally.lags, tally.moments).significant(1).any():
            obstacle = "neighbouring rows resemble each other"
        else:
            counts = np.broadcast_to(tally.moments.counts, (len(names),) * 2) if tally.gaps.any() else None
            sample = replace(sample, census=Census(tally.moments.correlations(), long.rows, counts))
            steps.append("Correlations, and so the tests of independence, come from all rows.")
    if obstacle:
        steps.append(f"Correlations come from the drawn rows alone, because {obstacle}.")
    steps.append("Hidden values and resamples are of the drawn rows only.")

    before = prepared.preparation
    preparation = replace(
        before,
        input_shape=(long.rows, before.input_shape[1]),
        left_out={
            name: f"{why} in the drawn rows" if why.startswith(SCREENED) and not why.endswith("drawn rows") else why
            for name, why in before.left_out.items()
        },
        gaps={name: int(count) for name, count in zip(names, tally.gaps, strict=True) if count},
        steps=(*before.steps, *steps),
    )
    return replace(prepared, sample=sample, preparation=preparation)


def _obstacle(prepared: Prepared) -> str | None:
    """Why the correlations of the columns as they are stored would not be those of the variables."""
    if prepared.design:
        return "groups, time or adjustments were taken out"
    if prepared.logged:
        return "logarithms were taken"
    return f"there are over {_MOST_VARIABLES:,} variables" if len(prepared.names) > _MOST_VARIABLES else None


def _centred(lags: LagMoments, whole: Moments) -> LagMoments:
    """About the means of all rows. Those of the drawn rows are off by enough to pass for a faint memory."""
    shape = whole.products.shape
    means = np.broadcast_to(whole.left_sums, shape).diagonal() / lags.counts
    return replace(lags, products=lags.products - lags.pairs * means**2, squares=lags.squares - lags.counts * means**2)


def _codes(frame: pd.DataFrame, names: list[str], style: Style) -> dict[str, dict[str, float]]:
    codes = {}
    for name in names:
        if frame[name].dtype.kind not in "fiub" or style.declared(name).levels:
            column = interpret(name, frame[name], style)
            if column.levels:
                firsts = ~frame[name].duplicated().to_numpy()
                codes[name] = {fold(level): float(code) for code, level in enumerate(column.levels)}
                codes[name] |= dict(zip(map(fold, frame[name][firsts]), column.values[firsts].tolist(), strict=True))
    return codes


def _tally_part(recipe: _Recipe, chunks: Chunks) -> _Tally:
    return reduce(add, (_tally_chunk(recipe, start, table) for start, table in chunks))


def _tally_chunk(recipe: _Recipe, start: int, table: pa.Table) -> _Tally:
    index = pd.RangeIndex(start, start + len(table), name=DATA_ROW)
    values = np.empty((len(table), len(recipe.names)), order="F")
    for position, name in enumerate(recipe.names):
        values[:, position] = _numbers(name, table[name], index, recipe)
    values = recipe.style.with_gaps(recipe.names, values)
    variables = Variables.of(recipe.names, values)
    refuse_infinite(variables, np.asarray(np.isinf(values).any(axis=0)), index, np.arange(len(table)))
    refuse_codes(variables, index, recipe.style, part=True)
    refuse_negative(variables, recipe.positive)
    if recipe.means is None or recipe.spreads is None:
        return _Tally(variables.gaps)
    values -= recipe.means
    values /= recipe.spreads
    return _Tally(variables.gaps, moments(values), lag_moments(values, None, SCREENING_LAGS))


def _numbers(name: str, cells: pa.ChunkedArray, index: pd.Index, recipe: _Recipe) -> Floats:
    if (pa.types.is_boolean(cells.type) and not recipe.style.declared(name).levels) or pa.types.is_decimal(cells.type):
        return cells.cast(pa.float64()).to_numpy()
    if name not in recipe.codes and (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)):
        return cells.to_numpy()
    series = cells.to_pandas(date_as_object=False).set_axis(index)
    known = recipe.codes.get(name, {})
    if not known:
        plain = series.astype(object) if isinstance(series.dtype, pd.CategoricalDtype) else series
        column = interpret(name, plain, recipe.style)
        if not column.levels:
            return column.values
    rows, distinct = pd.factorize(series)
    lookup = dict.fromkeys(GAPS | recipe.style.marks(name), np.nan) | known
    for code, cell in enumerate(distinct):
        if fold(cell) not in lookup:
            raise InputError(
                f"{place(name, index, int(np.argmax(rows == code)))} holds {str(cell)[:60]!r}, unlike the rest of it. "
                "Correct it, mark it as a gap with --missing, or name the column in --categorical or --exclude."
            )
    return np.array([*(lookup[fold(cell)] for cell in distinct), np.nan])[rows]
