"""The page's tables for the RLCI paper."""

from collections.abc import Callable

import pandas as pd

from .graph_cases import GraphCase
from .graph_scores import WITH_CANDIDATES
from .markdown import table

# Every figure that the paper's text states for a named method. Its supplement holds the rest.
PUBLISHED: dict[tuple[str, str], dict[str, float]] = {
    ("RLCI", "sim1"): {"precision": 0.8, "recall": 0.8, "found": 1},
    ("RLCI", "sim1, 1000 rows"): {"precision": 0.8, "found": 1},
    ("RLCI", "sim6"): {"precision": 0.818, "recall": 0.818, "found": 2},
    ("RLCI", "sim6, 1000 rows"): {"f1": 0.727, "found": 2},
    ("RLCI", "DREAM4"): {"precision": 0.5, "recall": 0.333, "f1": 0.4, "found": 1},
    ("RLCI", "VSC"): {"precision": 0.667, "found": 1},
    ("RLCI", "Plankton"): {"found": 1},
    ("RLCI", "Colorectal"): {"found": 1},
    ("CAM-UV", "sim1, 1000 rows"): {"precision": 0.75},
    ("LiNGAM", "sim6"): {"recall": 0.636},
    ("DirectLiNGAM", "sim6"): {"recall": 0.636},
    ("DirectLiNGAM", "DREAM4"): {"recall": 0.333},
    ("FCI", "sim6"): {"found": 1},
    ("FCI", "DREAM4"): {"f1": 0.385},
    ("GFCI", "sim6"): {"precision": 0.455, "found": 1},
    ("RFCI", "sim6, 1000 rows"): {"found": 1},
}
NEVER_CLAIM = ("PC", "LiNGAM", "DirectLiNGAM")
_NAMES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "found": "hidden found",
    "false": "other claims",
    "alarms": "claims with nothing hidden",
}


def graph_tables(scores: pd.DataFrame, cases: list[GraphCase]) -> dict[str, str]:
    known = [case for case in cases if case.truth is not None]
    names = [case.name for case in known]
    claimers = scores.drop(index=list(NEVER_CLAIM), level="method")
    return {
        "arrows": _grid(scores, names, names, _arrows),
        "hidden": _grid(claimers, names, [f"{case.name} (of {len(case.hide)})" for case in known], _hidden),
        "alarms": _grid(claimers, names, names, _alarms),
        "stories": _stories(claimers, [case for case in cases if case.truth is None]),
        "published": _published(scores),
        "losses": losses(scores, names),
    }


def _grid(scores: pd.DataFrame, cases: list[str], titles: list[str], cell: Callable[[pd.Series], str]) -> str:
    def marked(row: pd.Series) -> str:
        return cell(row) + ("†" if row.partial else "")

    methods = scores.index.unique("method")
    return table(["Method", *titles], ([name, *(marked(scores.loc[name, case]) for case in cases)] for name in methods))


def _arrows(row: pd.Series) -> str:
    return row.stopped or f"{row.precision:.2f} / {row.recall:.2f} / **{row.f1:.2f}**"


def _hidden(row: pd.Series) -> str:
    return row.stopped or f"{row.found:.2g}" + (f" + {row.false:.2g} false" if row.false else "")


def _alarms(row: pd.Series) -> str:
    return row.stopped_whole or f"{row.alarms:.2g}"


def _stories(scores: pd.DataFrame, cases: list[GraphCase]) -> str:
    header, rows = ["Method"], {method: [method] for method in scores.index.unique("method")}
    for case in cases:
        header += [f"{case.name}: the paper's claim", "All claims", f"Claims with {case.hide[0]} measured"]
        for method, cells in rows.items():
            row = scores.loc[method, case.name]
            cells += [row.stopped] * 2 if row.stopped else ["yes" if row.found else "no", int(row.found + row.false)]
            cells.append(_alarms(row))
    return table(header, rows.values())


def _published(scores: pd.DataFrame) -> str:
    rows = []
    for (method, case), figures in PUBLISHED.items():
        ours = scores.loc[method, case]
        rows.append(
            [
                method,
                case,
                " / ".join(_NAMES[measure] for measure in figures),
                " / ".join(_number(measure, value) for measure, value in figures.items()),
                ours.stopped or " / ".join(_number(measure, ours[measure]) for measure in figures),
            ]
        )
    return table(["Method", "Data", "Measure", "Published", "Here"], rows)


def losses(scores: pd.DataFrame, cases: list[str]) -> str:
    """Every case and measure on which another method does better than the default."""
    rows = []
    for case in cases:
        everyone = scores.xs(case, level="case").drop(index=WITH_CANDIDATES)
        for measure, sign in (("f1", 1), ("found", 1), ("false", -1), ("alarms", -1)):
            values = everyone[measure].astype(float).round(2)
            if measure != "f1":
                values = values.drop(index=list(NEVER_CLAIM))
            better = values[sign * values > sign * values["Default"]].sort_values(ascending=sign < 0, kind="stable")
            if len(better):
                winners = ", ".join(f"{method} {_number(measure, value)}" for method, value in better.items())
                rows.append([case, _NAMES[measure], _number(measure, values["Default"]), winners])
    return table(["Data", "Measure", "Default", "Better"], rows)


def _number(measure: str, value: float) -> str:
    return f"{value:.2f}" if measure in ("precision", "recall", "f1") else f"{value:.2g}"
