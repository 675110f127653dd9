"""From the user's own model and a table to estimates, and a verdict on the model."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from unobserved.api.finishing import source_of
from unobserved.core.arguments import check_callback, check_flag, seconds_allowed
from unobserved.core.controls import Progress
from unobserved.core.errors import InputError
from unobserved.core.threads import one_blas_thread
from unobserved.core.wording import listing
from unobserved.inference.confirmatory.drawing import draw
from unobserved.inference.confirmatory.estimation import Estimation
from unobserved.inference.confirmatory.misfit import misfits
from unobserved.inference.confirmatory.reading import model_reader, open_model
from unobserved.inference.confirmatory.table import Data, read_for_model, read_for_result
from unobserved.inference.linear_fit import before_and_after
from unobserved.inference.source import caveats
from unobserved.results.covariates import within_categories
from unobserved.results.findings import Criticism
from unobserved.results.graph import GraphResult
from unobserved.results.specification import Specification, groupings, specification_of, was_searched
from unobserved.results.summary import counted
from unobserved.sem.rows import Rows

_MOST_WITH_GAPS = 200  # variables


@one_blas_thread()
def fit(
    model: Any,
    table: Any,
    *,
    compare: bool = True,
    time_limit: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> GraphResult:
    """Fit a linear structural equation model by maximum likelihood, and say what the data hold against it.

    Parameters
    ----------
    model : str, networkx.DiGraph, GraphResult or path
        Text in lavaan's syntax (`=~`, `~`, `~~`, fixed values) or dagitty's, a graph, a result, or a file with one.
    table : data frame, array or path
        Rows with gaps count with the values that they have. With `observations`, a correlation or covariance matrix.
    compare : bool
        Also run `discover` on the model's variables, and compare the two by BIC.
    time_limit : float, optional
        Seconds after which that search is given up. It runs when the comparison is first read.
    progress : callable, optional
        As for `discover`, during that search.
    **options
        The keywords of `inspect`. A written model gets its columns as they are, unless `group`, `time`, `adjust`,
        `scale` or `rows` is given. For a result of `discover`, the table is prepared as `discover` does.

    Returns
    -------
    GraphResult
        With `fit`, `parameters`, `misfits` and `discovered`. `fit["problems"]` names a model that is not
        identified, a negative variance, or a fit that did not converge.

    Raises
    ------
    InputError
        If the model or the table cannot be used. The message gives the model's line.
    """
    check_flag("compare", compare)
    check_callback("progress", progress)
    search = {"time_limit": seconds_allowed(time_limit), "progress": progress}
    model = open_model(model)
    searched = isinstance(model, GraphResult) and was_searched(model)
    if searched:
        model = within_categories(model)
        specification, data = specification_of(model), read_for_result(model, table, options)
    else:
        specification, data = read_for_model(model_reader(model), table, options)
    from_rows = options.get("observations") is None
    estimation = Estimation.of(specification, _rows(specification, data), data.effective_share)
    indices, notes = estimation.indices(robust=from_rows), list(data.notes)
    notes += [f"The model was fitted within the classes of {node.name}." for node in data.classes]
    notes += caveats(model) if isinstance(model, GraphResult) else ()
    how = f"Fitted by maximum likelihood to {len(data.values):,} rows"
    gapped = int((~estimation.rows.seen.all(axis=1)).sum())
    notes.append(f"{how}, using what there is of the {gapped:,} that have gaps." if gapped else f"{how}.")
    drawn = draw(estimation, estimation.parameters(robust=from_rows), with_values=from_rows)
    return replace(
        drawn,
        hidden=(*(node for node in data.classes if not node.tracks), *drawn.hidden),
        candidates=tuple(node for node in data.classes if node.tracks),
        source=source_of(table),
        correlations=before_and_after(drawn, specification, estimation.fitted),
        fit=indices,
        criticism=cache(
            lambda: Criticism(misfits(estimation), _compared(estimation, data, search) if compare else None)
        ),
        notes=tuple(notes),
        settings={"searched": searched},
        partial=isinstance(model, GraphResult) and model.partial,
        index=data.index if from_rows else None,
        preparation=data.preparation,
        knowledge=model.knowledge if isinstance(model, GraphResult) else None,
    )


def _rows(specification: Specification, data: Data) -> Rows:
    rows = Rows(data.values)
    if rows.count <= rows.size:
        raise InputError(f"A model of {rows.size:,} variables needs more rows than that, not {rows.count:,}.")
    if rows.gapped and rows.size > _MOST_WITH_GAPS:
        raise InputError(f"With gaps, fit takes at most {_MOST_WITH_GAPS} variables, not {rows.size:,}.")
    try:
        scales = np.sqrt(rows.covariance.diagonal())
    except np.linalg.LinAlgError:
        raise InputError("Some of the model's columns determine each other. Leave one of them out.") from None
    levels, vectors = np.linalg.eigh(rows.covariance / np.outer(scales, scales))
    if levels[0] < 1e-8:
        names = [name for name, weight in zip(specification.measured, vectors[:, 0], strict=True) if abs(weight) > 1e-3]
        raise InputError(f"These columns determine each other: {listing(names)}. Leave one of them out of the model.")
    return rows


def _compared(estimation: Estimation, data: Data, search: dict[str, Any]) -> dict[str, Any]:
    """The discovered model of the same columns, fitted in the same way."""
    from unobserved.api.discovery import discover

    names = list(estimation.specification.measured)
    try:
        table = pd.DataFrame(data.values, columns=names)
        found = discover(table, numeric=names, scale="raw", rows="independent", **search)
        if found.partial:
            return {"verdict": "The time limit stopped discover, so there is no discovered model to compare with."}
        specification = specification_of(found)
        if groupings(found):
            return {
                "verdict": "discover finds hidden classes in these rows, which no linear model can be compared with."
            }
        rival = Estimation.of(
            replace(specification, measured=tuple(names)), estimation.rows, estimation.effective_share
        )
    except InputError as error:
        return {"verdict": f"There is no discovered model to compare with. {error}"}
    if len(found.variables) < len(names) or not rival.fitted.converged:
        return {
            "verdict": "There is no discovered model to compare with, since it could not be fitted to the same columns."
        }
    lead = estimation.bic - rival.bic
    verdict = "about the same as" if abs(lead) < 2 else f"{abs(lead):,.1f} {'better' if lead > 0 else 'worse'} than"
    sentence = (
        f"Among the same columns, discover finds {counted(len(specification.hidden), 'hidden variable')} and "
        f"{counted(len(found.edges), 'link')}: chi-square {rival.chi2:,.2f} on {rival.df:,} degrees of freedom, and a "
        f"BIC {verdict} this model's. A model that was chosen on these rows has a head start."
    )
    text = replace(found, preparation=None).to_lavaan()
    return {"chi2": rival.chi2, "df": rival.df, "bic": rival.bic, "model": text, "verdict": sentence}
