"""Tables for the page."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    body = [_row(row) for row in rows]
    return "\n".join([_row(header), "|" + "---|" * len(header), *body]) if body else "None."


def _row(cells: Sequence[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"
