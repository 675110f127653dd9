"""Why a pair's score leans the way that it does."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unobserved.results.pair import PairResult

_SLIGHT = 0.1  # of all the evidence, for or against
_LEVEL = 0.5  # log odds
QUESTIONS = {
    "linear non-Gaussian": "which way a straight line leaves noise that is unrelated to its input",
    "additive noise": "which variable is better described as a curve of the other, plus unrelated noise",
    "location-scale noise": "which way a curve fits better, if the size of its noise may vary",
    "distorted scales": "which way a curve plus noise fits better, if either scale may be stretched",
    "cascade": "which way a chain of noisy steps fits better",
    "mechanism and cause": "which variable's histogram is less tied to the shape of the link",
    "regression error": "how the errors of predicting each variable from the other differ",
    "ties": "how repeated values fall in the two variables",
    "levels": "which variable comes in few or even levels, as a set or sampled cause does",
    "histograms": "which variable has the flatter histogram and shorter tails, as causes tend to",
}


def lines_of_evidence(result: PairResult) -> list[tuple[str, float]]:
    """Largest first. A verdict from the past of two series has none to weigh."""
    return [] if rests_on_the_past(result) else sorted(result.evidence.items(), key=lambda line: -abs(line[1]))


def rests_on_the_past(result: PairResult) -> bool:
    return "past" in result.evidence


def reasons(result: PairResult) -> list[str]:
    """The lines of evidence that count most for the direction that the score leans to, and against it."""
    if result.verdict in ("independent", "confounded"):
        return []
    if rests_on_the_past(result):
        if "->" not in result.verdict:
            return ["Each one helps to predict the other's next values, as with feedback or a shared driver."]
        cause, effect = result.leaning
        return [
            f"The past of {cause} helps to predict {effect} beyond its own past, most at a lag of "
            f"{abs(result.evidence['lag']):.0f} step(s). The reverse holds far less, if at all."
        ]
    if result.method == "auto" and abs(result.score) < _LEVEL:
        return ["Taken together, the lines of evidence hardly favour either direction."]
    side = 1 if result.score >= 0 else -1
    lines = sorted((-side * value, name) for name, value in result.evidence.items() if name in QUESTIONS)
    least = _SLIGHT * sum(abs(value) for value, _ in lines)
    arrow = " -> ".join(result.leaning)
    sentences = []
    if leading := [QUESTIONS[name] for value, name in lines[:2] if -value > least]:
        lead = f"The evidence for {arrow}" if "->" in result.verdict else f"The lean to {arrow}"
        sentences.append(f"{lead} comes mostly from asking {'; and '.join(leading)}.")
    if lines and lines[-1][0] > least:
        sentences.append(f"One question points the other way: {QUESTIONS[lines[-1][1]]}.")
    return sentences
