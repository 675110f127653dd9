"""Whether a hidden variable merely follows something that was there to see: a column, row order, or a total."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Flags, Floats
from unobserved.inference.determination import determining_functions
from unobserved.prepare import Prepared
from unobserved.prepare.covariates import column_design
from unobserved.prepare.regression import Design, curve, curve_terms, regress_out
from unobserved.prepare.seasons import calendar_periods, harmonics
from unobserved.prepare.variables import take_columns
from unobserved.results.findings import Hidden
from unobserved.results.graph import GraphResult
from unobserved.results.labelling import fresh_names

_MOST_OF_IT = 0.75  # the share of a hidden variable that a column must explain
_NEARLY_ALL = 0.9  # the same for order alone, since a slowly wandering cause is largely smooth too
_MOST_COLUMNS = 0.8  # depth raises every count, where a regulator moves some
_FIRST_ROWS = 30  # which rule out most columns as the key of a sort
_ROW_ORDER = "row order"
_FIXED_TOTAL = "the fixed total of the shares"


def set_aside_trackers(result: GraphResult, prepared: Prepared) -> GraphResult:
    """Move each hidden cause that only tracks something known to the candidates, saying what it tracks."""
    if any({edge.source, edge.target} <= prepared.shares for edge in result.edges):
        result = replace(result, notes=("Links among shares may come from their fixed total alone.", *result.notes))
    suspects = [node for node in result.hidden + result.candidates if node.role == "confounder" and node.children]
    if not suspects:
        return result
    tracked = _explanations(suspects, prepared)
    if result.method == "auto":
        tracked = determining_functions(suspects, prepared.names, prepared.sample.values) | tracked
    # Sorting independent rows by a hidden cause makes it no less hidden.
    sorted_by = [node.name for node in result.hidden if tracked.get(node.name) == _ROW_ORDER]
    if prepared.sample.independent:
        tracked = {name: what for name, what in tracked.items() if what != _ROW_ORDER}
        if sorted_by:
            note = "A hidden variable follows the order of the rows, so it may be a batch, time, or the sort's key."
            result = replace(result, notes=(note, *result.notes))
    if not tracked:
        return result
    # Facets that track one and the same thing count once.
    arrows = {(link.source, tracked.get(link.target, link.target)) for link in result.hidden_links if link.directed}
    facets = Counter(source for source, _ in arrows)
    claims = [node for node in result.hidden if node.name not in tracked and (node.children or facets[node.name] > 1)]
    doubts = [*result.candidates, *(node for node in result.hidden if node.name in tracked)]
    fresh = fresh_names(len(claims), result.variables, "H", "Hidden")
    fresh += fresh_names(len(doubts), result.variables, "C", "Candidate")
    name_of = dict(zip((node.name for node in claims + doubts), fresh, strict=True))
    nodes = tuple(replace(node, name=name_of[node.name], tracks=tracked.get(node.name)) for node in claims + doubts)
    links = tuple(
        link._replace(source=name_of[link.source], target=name_of[link.target])
        for link in result.hidden_links
        if {link.source, link.target} <= name_of.keys()  # a tracker is still a cause, and as related as it was
    )
    notes = tuple(
        f"{node.name} is explained by {node.tracks}, so it is not claimed as hidden. "
        + ("Use amounts or raw counts." if node.tracks == _FIXED_TOTAL else "Adjust for that and run again.")
        for node in nodes
        if node.tracks
    )
    hidden, candidates = nodes[: len(claims)], nodes[len(claims) :]
    return replace(result, hidden=hidden, candidates=candidates, hidden_links=links, notes=notes + result.notes)


def _explanations(nodes: list[Hidden], prepared: Prepared) -> dict[str, str]:
    position = {name: column for column, name in enumerate(prepared.names)}
    values = prepared.sample.values
    families = [take_columns(values, np.array([position[child] for child in node.children])) for node in nodes]
    estimates, reliabilities = zip(*map(_estimate, nodes, families, strict=True), strict=True)
    hidden, reliability = np.column_stack(estimates), np.array(reliabilities)
    if prepared.row_weights is not None:
        hidden /= prepared.row_weights[:, None]

    order_counts = not _sorted_by_a_variable(values)
    groupings = np.array([bool(node.classes) for node in nodes])
    best: dict[str, tuple[float, str]] = {}
    for what, rows, design, bar in _rivals(prepared, order_counts):
        explained = _explained(hidden[rows], design, prepared.design.take(np.flatnonzero(rows)))
        # A column that explains more than the children can know is made from them, as a total score is.
        fits = (explained >= bar * reliability) & (groupings | (1 - explained > 0.25 * (1 - reliability)))
        for number in np.flatnonzero(fits).tolist():
            best[nodes[number].name] = max(best.get(nodes[number].name, (0, "")), (explained[number], what))
    found = {name: what for name, (_, what) in best.items()}

    for number, node in enumerate(nodes):
        if node.name not in found and _is_depth(hidden[:, number], reliability[number], prepared):
            found[node.name] = "row totals (sequencing depth)"
    if order_counts:
        in_order = np.flatnonzero(_order_share(hidden, prepared) >= _NEARLY_ALL * reliability)
        found = {nodes[number].name: _ROW_ORDER for number in in_order} | found
    closed = [node for node in nodes if 2 * len(prepared.shares.intersection(node.children)) > len(node.children)]
    return {node.name: _FIXED_TOTAL for node in closed} | found


def _estimate(node: Hidden, children: Floats) -> tuple[Floats, float]:
    """Its value in each row and the reliability of that, from the children alone if the method gives none."""
    if node.values is not None and node.reliability is not None:
        return np.nan_to_num(node.values), max(node.reliability, 0.2)
    children = np.nan_to_num(children)
    signed = children * np.where(children.T @ children[:, 0] < 0, -1, 1)
    total, count = signed.sum(axis=1), children.shape[1]
    alpha = count / max(count - 1, 1) * (1 - signed.var(axis=0).sum() / total.var())  # Cronbach's
    return total, max(float(alpha), 0.2)


def _rivals(prepared: Prepared, order_counts: bool) -> Iterator[tuple[str, Flags, Design, float]]:
    for name, column in prepared.ignored():
        rows = np.isfinite(column.values)
        known = column.take(np.flatnonzero(rows))
        if rows.mean() < 0.5 or len(known.levels) > rows.sum() / 3 or not np.ptp(known.values):
            continue
        design = column_design(name, known, curve_terms(len(known.values)))
        steps = np.diff(known.values)
        ordered = known.kind != "label" and ((steps >= 0).all() or (steps <= 0).all()) and not design.factors
        if ordered and not order_counts:
            continue
        yield f"the column {name}", rows, design, _NEARLY_ALL if ordered or known.kind == "date" else _MOST_OF_IT
        if known.kind == "date" and (periods := calendar_periods(known.values)):
            seasons = design.plus([harmonics(known.values, period) for period in periods])
            repeats = np.ptp(known.values) > 2 * periods[0]
            yield f"the season in the column {name}", rows, seasons, _MOST_OF_IT if repeats else _NEARLY_ALL


def _explained(hidden: Floats, design: Design, removed: Design) -> Floats:
    """The share of each column that the design explains beyond chance, and beyond what is `removed` already."""
    before, after = (
        residuals.var(axis=0) / max(len(hidden) - 1 - dof_used, 1)
        for residuals, dof_used in (regress_out(hidden, terms) for terms in (removed, removed + design))
    )
    return 1 - after / np.maximum(before, 1e-24)


def _order_share(hidden: Floats, prepared: Prepared) -> Floats:
    """What a smooth trend explains, within groups if there are any, or a single step."""
    rows, groups = len(hidden), prepared.sample.groups
    places = np.arange(rows) - (0 if groups is None else np.searchsorted(groups, groups))
    trend = _explained(hidden, Design([curve(places.astype(float), curve_terms(rows))]), prepared.design)
    centred, before = hidden - hidden.mean(axis=0), np.arange(1, rows)[:, None]
    gains = np.cumsum(centred, axis=0)[:-1] ** 2 / (before * (rows - before))
    step = gains[rows // 20 : rows - rows // 20].max(axis=0) / np.maximum(centred.var(axis=0), 1e-12)
    return np.maximum(trend, step - 2 * np.log(rows) / rows)


def _sorted_by_a_variable(values: Floats) -> bool:
    """Row order then follows from the data, and explains nothing."""
    for rows in (_FIRST_ROWS, len(values)):
        steps = np.diff(values[:rows], axis=0)
        values = values[:, ~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0)]
    return bool(values.size)


def _is_depth(hidden: Floats, reliability: float, prepared: Prepared) -> bool:
    """Only counts share a unit, so only their totals mean anything."""
    if prepared.log_depth is None:
        return False
    match = np.corrcoef(hidden, prepared.log_depth)[0, 1]
    pulls = np.sign(match) * (hidden - hidden.mean()) / hidden.std() @ np.nan_to_num(prepared.sample.values)
    raised = pulls > 2 * np.sqrt(len(hidden))
    return bool(match**2 >= _MOST_OF_IT * reliability and raised.mean() >= _MOST_COLUMNS)
