"""What a reader should know about how the search treated the table."""

from collections.abc import Iterator

import numpy as np

from unobserved.core.wording import CAUTION
from unobserved.methods.search.both_ends import Outcome
from unobserved.methods.search.network import MOST_PARENTS
from unobserved.methods.search.problem import Problem

_FEW_ROWS, _AMPLE = 30, 500


def write_notes(problem: Problem, outcome: Outcome, within_classes: bool) -> Iterator[str]:
    sample, table, model, measurement = problem.sample, problem.table, outcome.model, outcome.measurement
    if within_classes:
        yield "Links and the other hidden variables are those within the hidden classes."
    scoring, used = model.scoring, table.values.shape[1]
    share = -np.expm1(-scoring.penalty * model.link_discount)
    yield f"A link is drawn if it explains about {share:.1%} or more of what a column's other causes leave."
    if used < len(sample.values):
        yield f"The search read {used:,} of the {len(sample.values):,} rows, drawn at random."
    if scoring.rows < 0.8 * used - 3:
        worth = scoring.rows + 3
        note = f"After autocorrelation, gaps, coarse scales and adjustments, the rows are worth about {worth:,.0f}."
        yield f"{CAUTION}{note} Weak links and hidden causes can go unseen." if worth < min(used / 2, _AMPLE) else note
        if scoring.rows < _FEW_ROWS and np.median(scoring.independence) < 0.2:
            yield "The columns drift with row order. If the rows are a series or come in batches, give time or group."
    if model.scoring.tolerance > problem.tolerance:
        yield f"The factors fit best as an outline, which leaves correlations off by about {model.scoring.tolerance}."
    if rounded := np.count_nonzero(measurement.rounded):
        yield f"Columns with few levels that were taken as rounded quantities (polychoric correlations): {rounded:,}."
    if measurement.error:
        yield (
            f"The table fits best if about {measurement.error:.0%} of a column's variance is measurement error. "
            "Links are those among the true values."
        )
    if outcome.crowded:
        yield (
            f"{CAUTION}{outcome.crowded:,} columns are so densely linked that a hidden cause of a few of them cannot "
            "be told from links."
        )
    if full := np.count_nonzero(model.is_full[: model.columns]):
        yield (
            f"{CAUTION}{full:,} column(s) reached the limit of {MOST_PARENTS} direct causes. Further causes are lost, "
            "or pass for effects or hidden causes."
        )
    if table.censored:
        yield f"Columns whose values at a floor or a ceiling were taken to lie beyond it: {table.censored:,}."
    if table.repaired:
        yield f"Extreme values that related columns do not bear out were left out of the search: {table.repaired:,}."
    for hidden in model.hidden:
        children = np.array([child for child in model.children(hidden) if child < model.columns], int)
        barred = np.isinf(model.network.penalty[np.ix_(children, children)])
        if (barred & barred.T).any():
            yield "Prior knowledge forbids a link between children of a hidden cause, so that rival was not tried."
            return
