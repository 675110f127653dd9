"""A fitted model in plain language."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from unobserved.core.wording import listing, printable
from unobserved.results.findings import Misfit, Parameter
from unobserved.results.paragraphs import wrap
from unobserved.results.sureness import cautions, fit_verdict, other_notes

if TYPE_CHECKING:
    from unobserved.results.graph import GraphResult

_SHOWN = 120  # parameters of one kind
_MISFITS_SHOWN = 5  # of one kind


def fit_sentence(result: GraphResult) -> str:
    """The fit indices as a paper quotes them; empty if there are none."""
    fit = result.fit
    if not fit or fit.get("srmr") is None:
        return ""
    if fit["chi2"] is None:
        return f"Fit: SRMR {fit['srmr']:.3f}. There are too few rows for a chi-square test."
    if fit["df"] == 0:
        return "Fit: the model is saturated, so the covariances cannot test it."
    scale = "in the columns' own units" if result.parameters else "for standardized columns, unlike the BIC of fit"
    return f"Fit: {_indices(fit)}, SRMR {fit['srmr']:.3f}, BIC {fit['bic']:,.1f} ({scale})."


def _indices(fit: Mapping[str, Any]) -> str:
    test = "" if fit.get("p_value") is None else f" ({_p(fit['p_value'])})"
    bounds = " (90% interval {:.3f} to {:.3f})".format(*fit["rmsea_interval"]) if fit.get("rmsea_interval") else ""
    return (
        f"chi-square {fit['chi2']:,.2f} on {fit['df']:,} degrees of freedom{test}, "
        f"CFI {fit['cfi']:.3f}, TLI {fit['tli']:.3f}, RMSEA {fit['rmsea']:.3f}{bounds}"
    )


def fit_sentences(result: GraphResult) -> list[str]:
    robust = (result.fit or {}).get("robust")
    sentences = [
        fit_sentence(result),
        *([f"Without assuming Gaussian columns: {_indices(robust)}."] if robust else []),
    ]
    return sentences + ([result.discovered["verdict"]] if result.discovered else [])


def summarize_model(result: GraphResult) -> str:
    head = [f"The model {fit_verdict(result.fit or {})}.", *cautions(result), *fit_sentences(result)]
    if omegas := [f"{node.name} {node.omega:.2f}" for node in result.hidden if node.omega is not None]:
        head.append(f"Reliability (omega): {listing(omegas, 30)}.")
    sections = [
        _wrap(head),
        list(_estimates(result.parameters)),
        ["What the data reject", *_wrap(list(rejections(result.misfits)), "  ")] if result.misfits else [],
        _wrap(other_notes(result)),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _estimates(parameters: tuple[Parameter, ...]) -> Iterator[str]:
    terms = {row: printable(f"{row.left} {row.operator} {row.right}") for row in parameters}
    width = min(max(18, *map(len, terms.values())), 50)
    kinds = {"Loadings": "=~", "Regressions": "~", "Covariances": "~~", "Variances": "variance"}
    yield f"{'':<{width + 2}}{'Estimate':>11}{'SE':>11}{'Robust SE':>11}{'p':>8}{'Standardized':>14}"
    for title, kind in kinds.items():
        rows = [row for row in parameters if kind == ("variance" if row.left == row.right else row.operator)]
        yield from [title] * bool(rows)
        for row in rows[:_SHOWN]:
            errors = f"{_figure(row.standard_error):>11}{_figure(row.robust_error):>11}"
            p_value = "" if math.isnan(row.p_value) else "<0.001" if row.p_value < 0.001 else f"{row.p_value:.3f}"
            if not row.free or math.isnan(row.standard_error):
                errors = f"{'cannot tell' if row.free else 'fixed':>11}{'':>11}"
            yield f"  {terms[row]:<{width}}{_figure(row.estimate):>11}{errors}{p_value:>8}{row.standardized:>14.3f}"
        if len(rows) > _SHOWN:
            yield f"  and {len(rows) - _SHOWN:,} more, which the JSON output lists"


def rejections(misfits: tuple[Misfit, ...]) -> Iterator[str]:
    for kind in dict.fromkeys(misfit.kind for misfit in misfits):
        alike = [misfit for misfit in misfits if misfit.kind == kind]
        for _, names, given, size, chi2, p_value in alike[:_MISFITS_SHOWN]:
            if kind == "failed independence":
                condition = f" given {listing(given)}" if given else ""
                yield f"{names[0]} and {names[1]} are not independent{condition}: r = {size:+.2f}, {_p(p_value)}."
            elif kind == "missing hidden cause":
                yield f"A hidden cause of {listing(names)} would lower chi-square by {chi2:.1f}."
            else:
                term = f"The path {' -> '.join(names)}" if kind == "missing path" else " ~~ ".join(names)
                yield f"{term}, of about {size:+.2f}, would lower chi-square by about {chi2:.1f}."


def _p(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _figure(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.3f}" if 0.01 <= abs(value) < 1e5 else f"{value:.3g}"


def _wrap(sentences: list[str], lead: str = "") -> list[str]:
    return [line for sentence in sentences for line in wrap(sentence, lead, hanging=2)]
