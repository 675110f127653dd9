"""A pair result in plain language."""

import math
from typing import TYPE_CHECKING

from unobserved.core.wording import UNTIMED_SERIES
from unobserved.methods.pair.finding import SURE
from unobserved.results.pair_reasons import reasons, rests_on_the_past
from unobserved.results.paragraphs import wrap
from unobserved.results.sureness import percent

if TYPE_CHECKING:
    from unobserved.results.pair import PairResult

_UNITS = {
    "auto": "log odds",
    "canm": "nats a row",
    "cascade": "nats a row",
    "anm": "log ratio of residual dependence",
    "igci": "nats",
}
_ASSUMPTIONS = {
    "auto": "The probabilities are calibrated on measured and simulated pairs. About one arrow in ten was wrong on the "
    "measured ones: feedback, selection and large measurement errors all mislead.",
    "canm": "This method assumes a chain of steps with additive Gaussian noise, and no common cause.",
    "cascade": "This method assumes a chain of additive-noise steps, and no common cause.",
    "anm": "This method assumes that the effect is a function of the cause plus independent noise.",
    "igci": "This method assumes a nearly noise-free, invertible link, and reads only the shapes of the two variables.",
}
_OBJECTIONS = {
    "scales": "on rescaled axes the pair cannot be told from a straight line with Gaussian noise, which looks the same "
    "from both sides. The lean may come from the scales alone, as with log-normal amounts, a detection limit or "
    "a value cut into classes.",
    "few rows": "neighbouring rows are so alike that they count for fewer than 20. If they are a time series, give "
    "the time, so that the trend is removed.",
    "misfit": "even that direction's cascade does not fit the data.",
    "shape": "it owes its lead to the odd histogram of one variable, as with heaped values, and not to the link.",
    "uneven noise": "the reverse direction fits better once the size of its noise may vary.",
}


def headline(result: PairResult) -> str:
    """The verdict in one sentence."""
    cause, effect = result.leaning
    if _only_doubt_is_a_common_cause(result):
        return f"If either is the cause it is {cause} -> {effect}, but the data cannot tell it from a common cause."
    return {
        "independent": f"No dependence found between {result.x} and {result.y}.",
        "undecided": f"{result.x} and {result.y} are dependent, but the data cannot tell which is the cause.",
        "confounded": f"A hidden common cause explains {result.x} and {result.y} better than an arrow either way.",
    }.get(result.verdict, f"The data point to {cause} -> {effect}.")


def _only_doubt_is_a_common_cause(result: PairResult) -> bool:
    weighed = result.verdict == "undecided" and result.confounding is not None
    return weighed and abs(result.score) >= math.log(SURE / (1 - SURE))


def summarize(result: PairResult) -> str:
    numbers = [f"  {label:<13} {text}" for label, text in figures(result).items()]
    lines = [headline(result), *sureness(result), "", *numbers, "", *remarks(result)]
    return "\n".join("\n".join(wrap(line)) for line in lines).rstrip()


def sureness(result: PairResult) -> list[str]:
    """The chance of each explanation, where the method gives them."""
    if result.confidence is None or result.verdict == "independent":
        return []
    if result.confounding is None:
        return [f"Its confidence is {percent(result.confidence)}."]
    common = f"{percent(result.confounding)} for a hidden common cause"
    if result.verdict == "confounded":
        return [f"The chance is {common}."]
    cause, effect = result.leaning
    reverse = percent(1 - result.confidence - result.confounding)
    text = (
        f"The chance is {percent(result.confidence)} for {cause} -> {effect}, {reverse} for the reverse, and {common}."
    )
    return [text + f" A verdict needs {SURE:.0%}." * (result.verdict == "undecided")]


def remarks(result: PairResult) -> list[str]:
    if result.verdict == "independent":
        untimed = result.preparation is not None and UNTIMED_SERIES in result.preparation.steps
        return ["A link too weak for this many rows would look the same.", *[UNTIMED_SERIES] * untimed]
    changed, other = result.leaning if "->" in result.verdict else ("each in turn", "the other")
    deciding = f"To be sure, change {changed} on purpose, and see whether {other} follows."
    return [*reasons(result), *_objection(result), *_mediators(result), *_assumption(result), deciding]


def figures(result: PairResult) -> dict[str, str]:
    dropped = f" ({result.dropped:,} incomplete dropped)" if result.dropped else ""
    unit = _UNITS.get(result.method, "units")
    found = {"Score": f"{result.score:+.3g} ({unit}; positive favours {result.x} -> {result.y})"}
    if result.p_value is not None:
        found["Independence"] = "p < 1e-12" if result.p_value < 1e-12 else f"p = {result.p_value:.2g}"
    found["Rows"] = f"{result.rows:,}{dropped}"
    found["Method"] = f"{result.method}, seed {result.seed}"
    return found


def _objection(result: PairResult) -> list[str]:
    reason = None if rests_on_the_past(result) else result.favoured.objection
    return (
        [f"The score leans to {' -> '.join(result.leaning)}, but {_OBJECTIONS.get(reason, reason)}"] if reason else []
    )


def _mediators(result: PairResult) -> list[str]:
    if result.mediators:
        count = "a hidden mediator" if result.mediators == 1 else f"{result.mediators} hidden mediators"
        return [
            f"A chain through {count} predicts held-out rows better than additive or location-scale noise, by "
            f"{result.mediator_strength:.1f} standard errors. Other mechanisms can look the same: a distorted "
            "measuring scale, a second cause that interacts with the first, or a mixture of groups."
        ]
    if result.favoured.depth:
        count = "a latent variable" if result.favoured.depth == 1 else f"{result.favoured.depth} latent variables"
        return [f"The fit has {count}, which is no evidence that a mediator exists."]
    return []


def _assumption(result: PairResult) -> list[str]:
    if rests_on_the_past(result):
        return ["This assumes that no third series drives both, with different delays."]
    no_probabilities = result.method == "auto" and result.confidence is None
    return [] if no_probabilities else [_ASSUMPTIONS.get(result.method, "")]
