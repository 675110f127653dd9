"""Getting back to the numbers behind a result, which does not store them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.errors import InputError
from unobserved.core.preparation import Preparation
from unobserved.core.sample import Sample, Timing
from unobserved.core.schema import COVARIATE_ROLES
from unobserved.core.wording import listing
from unobserved.prepare import Prepared
from unobserved.prepare.options import Options
from unobserved.prepare.pipeline import prepare_with
from unobserved.prepare.record import REPEATED, as_recorded
from unobserved.prepare.variables import take_columns
from unobserved.results.graph import GraphResult

_ADVICE = "Give the table that the result came from, with the same options (such as group, time, adjust and exclude)."
_LEAST_SHARE = 0.05
_TOLERANCE = 0.02  # of a fingerprint: enough for a copy that was saved with fewer digits


def prepare_again(result: GraphResult, table: Any, options: Mapping[str, Any]) -> Prepared:
    """The table as the method saw it, with its columns in the order of `result.variables`.

    The roles are those that the result recorded. Another table, or options that contradict them, are refused.
    """
    then = result.preparation
    prepared = prepare_with(table, as_recorded(then, options) if then else Options.from_keywords(options))
    if odd := sorted(set(result.variables) ^ set(prepared.names)):
        raise InputError(f"The table's variables differ from the result's in {listing(odd)}. {_ADVICE}")
    if then and (difference := _difference(then, prepared.preparation)):
        raise InputError(f"{difference}. {_ADVICE}")
    if then and (independent := then.settings.get("independent")) is not None:
        if not independent and not _agree(then, prepared.preparation, "order"):
            raise InputError(f"The search took the rows as a series, and these are in another order. {_ADVICE}")
        prepared = replace(prepared, sample=replace(prepared.sample, independent=independent))
    prepared = prepared.observed()
    return prepared if prepared.names == result.variables else with_columns(prepared, result.variables)


def _difference(then: Preparation, now: Preparation) -> str | None:
    # Results of the first release called every logged whole number a count.
    parts = [
        {(name, role if role in COVARIATE_ROLES else "") for name, role in one.roles.items()} for one in (then, now)
    ]
    if odd := sorted({name for name, _ in parts[0] ^ parts[1]}):
        return f"The search treated {listing(odd)} differently"
    if then.shape != now.shape:
        return f"The search used {then.shape[0]:,} rows, and this table has {now.shape[0]:,}"
    if odd := [name for name in REPEATED if name in then.settings and then.settings[name] != now.settings[name]]:
        return f"The search had another {odd[0]}"
    if then.settings and (odd := [name for name in then.roles if _treatment(then, name) != _treatment(now, name)]):
        return f"The search had another scale or type for {listing(odd)}"
    if not then.settings and len({any(step.startswith("Took log") for step in one.steps) for one in (then, now)}) > 1:
        return "The search had another scale"
    if then.gaps != now.gaps or not _agree(then, now, "values"):
        return "The values are not those that the search had"
    return None if _agree(then, now, "covariates") else "The groups, times or adjustments are not those of the search"


def _treatment(preparation: Preparation, name: str) -> tuple[Any, ...]:
    details = preparation.details.get(name, {})
    return preparation.roles[name] == "count", details.get("scale"), details.get("total")


def _agree(then: Preparation, now: Preparation, part: str) -> bool:
    if part not in then.fingerprint:
        return True
    before, after = then.fingerprint[part], now.fingerprint[part]
    return len(before) == len(after) and np.allclose(before, after, rtol=0, atol=_TOLERANCE)


def check_same_rows(result: GraphResult, prepared: Prepared) -> None:
    """Refuse a table whose rows do not line up with the hidden values, as one that was sorted since.

    Row labels prove nothing, since a file has none of its own. Without a fingerprint, the estimates show it: each is
    made from the children in its row, so it follows them closely there, and in no other order.
    """
    refusal = InputError(f"The rows are not those that the search had, or they are in another order. {_ADVICE}")
    if result.preparation and result.preparation.fingerprint:
        if not _agree(result.preparation, prepared.preparation, "order"):
            raise refusal
        return
    position = {name: column for column, name in enumerate(prepared.names)}
    for node in result.hidden + result.candidates:
        if node.values is None or node.role == "mediator" or not node.children:
            continue
        children = np.nan_to_num(prepared.sample.values[:, [position[name] for name in node.children]])
        values = np.nan_to_num(node.values)
        if len(values) != len(children) or _share_explained(values, children) < _LEAST_SHARE:
            raise refusal


def _share_explained(values: Floats, columns: Floats) -> float:
    """R squared, less what so many columns explain by chance."""
    fitted = columns @ np.linalg.lstsq(columns, values)[0]
    return float(fitted.var() / values.var() - columns.shape[1] / len(values))


def with_columns(prepared: Prepared, names: Sequence[str]) -> Prepared:
    position = {name: column for column, name in enumerate(prepared.names)}
    columns = np.array([position[name] for name in names])
    constraints = prepared.constraints and prepared.constraints.among(columns)
    own = prepared.sample
    unadjusted = None if own.unadjusted is None else take_columns(own.unadjusted, columns)
    errors = {place: share for place, column in enumerate(columns) if (share := own.counting_error.get(column))}
    sample = replace(own, values=take_columns(own.values, columns), unadjusted=unadjusted, counting_error=errors)
    return replace(prepared, sample=sample, names=tuple(names), constraints=constraints)


def as_searched(sample: Sample, result: GraphResult) -> Sample:
    """With the lags that the result's search settled on, and no others."""
    if not (lags := result.settings.get("lags")):
        return replace(sample, timing=None)
    return replace(
        sample, timing=replace(sample.timing or Timing(np.arange(len(sample.values)), lags, "row"), longest=lags)
    )


def caveats(result: GraphResult) -> tuple[str, ...]:
    """The sentences that every answer about this result opens with."""
    return ("The time limit stopped the search, so this answer is about a partial result.",) * result.partial
