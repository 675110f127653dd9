"""A page's tables, as data for the script that sorts, filters and saves them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from unobserved.core.wording import printable
from unobserved.report.links import Link
from unobserved.results.diagram import node_kinds
from unobserved.results.graph_json import plain
from unobserved.results.pair_reasons import QUESTIONS, lines_of_evidence

if TYPE_CHECKING:
    from unobserved.results.effect import Effect
    from unobserved.results.graph import GraphResult
    from unobserved.results.pair import PairResult

Table = dict[str, Any]


def table(columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> Table:
    """`columns` gives each title its format, as tables.js names them. A column with nothing in it is left out."""
    cells = [[printable(cell) if isinstance(cell, str) else plain(cell) for cell in row] for row in rows]
    used = [k for k in range(len(columns)) if any(row[k] not in (None, "") for row in cells)]
    heads = [{"title": printable(title), "format": kind} for title, kind in columns.items()]
    return {"columns": [heads[k] for k in used], "rows": [[row[k] for k in used] for row in cells]}


def link_table(links: list[Link]) -> Table:
    columns = {"From": "text", "Link": "text", "To": "text", "Delay": "text", "Strength": "size"}
    columns |= {"95% low": "signed", "95% high": "signed", "Chance of From → To": "share"}
    columns |= {"Stability": "share", "Stability of direction": "share", "Note": "text"}

    def row(link: Link) -> list[Any]:
        arc = link.arc
        ends = [arc.source, "→" if arc.directed else "—", arc.target]
        sizes = [size and round(size, 4) for size in (arc.strength, *(link.interval or (None, None)))]
        # Rounded here, so that a half goes the same way as in the summary.
        shares = [share and round(share, 2) for share in (arc.confidence, arc.stability, arc.direction_stability)]
        return [*ends, link.delay, *sizes, *shares, link.note]

    return table(columns, map(row, links))


def variable_table(result: GraphResult, links: list[Link]) -> Table:
    """A candidate's links count for the candidate alone, and a variable's effect on itself not at all."""
    kinds, counts = node_kinds(result), Counter[tuple[str, str]]()
    for source, target, kind, directed in {link.arc[:4] for link in links if link.arc.source != link.arc.target}:
        for name, end in ((source, "out"), (target, "in")):
            counts[name, end if directed else "open"] += kind != "candidate" or kinds[name] == "candidate"
    roles, gaps = (result.preparation.roles, result.preparation.gaps) if result.preparation else ({}, {})
    columns = {"Name": "text", "Kind": "text", "Type": "text", "Missing": "count"}
    columns |= {"Arrows in": "count", "Arrows out": "count", "Undirected links": "count"}
    rows = (
        [name, kind.replace("observed", "measured"), roles.get(name), gaps.get(name)]
        + [counts[name, end] for end in ("in", "out", "open")]
        for name, kind in kinds.items()
    )
    return table(columns, rows)


def parameter_table(result: GraphResult) -> Table:
    columns = {"Left": "text", "Operator": "text", "Right": "text", "Estimate": "number", "SE": "number"}
    columns |= {"Robust SE": "number", "p": "p", "Standardized": "size", "Note": "text"}
    rows = (
        [*row[:3], *row[4:9], "fixed" if not row.free else "cannot tell" * (plain(row.standard_error) is None)]
        for row in result.parameters
    )
    return table(columns, rows)


def evidence_table(result: PairResult) -> Table:
    columns = {"Line of evidence": "text", f"For {result.x} → {result.y}": "size", "What it asks": "text"}
    return table(columns, ([name, value, QUESTIONS.get(name)] for name, value in lines_of_evidence(result)))


def estimate_table(effect: Effect) -> Table:
    titles = {"low": "95% low", "high": "95% high"}
    columns = {
        titles.get(name, name.capitalize()): "text" if name in ("arm", "quantity") else "number"
        for name in effect.table
    }
    return table(columns, effect.table.itertuples(index=False, name=None))
