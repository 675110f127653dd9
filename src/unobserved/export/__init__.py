"""Writing results to files, in the format that the extension names."""

from collections.abc import Callable, Iterable
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unobserved.core.errors import InputError
from unobserved.export.files import check_replaceable, check_writable, write_whole

if TYPE_CHECKING:
    from unobserved.results.answer import Answer
    from unobserved.results.base import Result

__all__ = ["FORMATS", "check_target", "save"]

# Each extension's renderer, imported on use. An extension stands before any that it ends with.
_DRAWN = {
    ".html": "report.report.report_html",
    ".png": "export.pictures.png",
    ".svg": "export.pictures.svg",
    ".pdf": "export.pictures.pdf",
}
_TABLE = {".csv": "export.tables.answer_csv"}
_COMMON = {
    ".json": "export.text.json_text",
    **_DRAWN,
    ".txt": "export.text.summary_text",
    ".values.csv": "export.tables.values_csv",
}
FORMATS = {
    "table": _TABLE,
    "effect": _TABLE | _DRAWN,
    "pair": _COMMON,
    "graph": _COMMON
    | {
        ".matrix.csv": "export.tables.matrix_csv",
        ".csv": "export.tables.edge_csv",
        ".graphml": "export.networks.graphml",
        ".gml": "export.networks.gml",
        ".sif": "export.text.sif",
        ".dot": "export.text.dot",
        ".dagitty": "export.text.dagitty",
        ".lav": "export.lavaan.lavaan",
    },
}


def check_target(path: str | PathLike[str], kind: str = "graph", inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, a path where a result of this kind (a key of FORMATS) cannot be saved."""
    _extension(path, kind)
    check_writable(path, inputs)
    if kind not in ("table", "effect"):  # whose heading is known only once it is made
        check_replaceable(path)


def save(result: Result | Answer, path: str | PathLike[str], **options: Any) -> None:
    """Write a result. If that fails or is interrupted, an earlier file at `path` stays whole.

    A .csv or .txt file that holds something other than a result, such as the table itself, is never replaced.

    Parameters
    ----------
    result : GraphResult or PairResult
    path : path
        Its extension picks the format: .json, .html, .png, .svg, .pdf, .txt or .values.csv, and for a graph also
        .csv, .matrix.csv, .graphml, .gml, .sif, .dot, .dagitty or .lav.
    **options
        For the picture of a graph, `around`, `steps` and `show` as in `GraphResult.plot`.
    """
    kind = kind_of(result)
    module, _, function = FORMATS[kind][_extension(path, kind)].rpartition(".")
    if options and not (kind == "graph" and is_picture(path)):
        raise InputError(f"Only the picture of a graph takes options such as {next(iter(options))!r}, not {path}.")
    check_writable(path)
    render: Callable[..., str | bytes] = getattr(import_module(f"unobserved.{module}"), function)
    write_whole(path, render(result, **options))


def kind_of(result: object) -> str:
    marks = {"edges": "graph", "contrast": "effect", "verdict": "pair"}
    return next((kind for attribute, kind in marks.items() if hasattr(result, attribute)), "table")


def is_picture(path: str | PathLike[str]) -> bool:
    return "pictures" in FORMATS["graph"][_extension(path, "graph")]


def _extension(path: str | PathLike[str], kind: str) -> str:
    if not isinstance(path, str | PathLike):
        raise InputError(f"A result is saved to a path, not to {path!r:.60}.")
    name = Path(path).name.lower()
    for extension in FORMATS[kind]:
        if name.endswith(extension):
            return extension
    raise InputError(f"Cannot save this {kind} as {path}. End the name with one of: {', '.join(FORMATS[kind])}.")
