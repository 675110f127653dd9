"""The page's tables for the CANM paper."""

import numpy as np

from .experiments import PairRun
from .markdown import table
from .method import Answer
from .pair_cases import GENERATORS, Point, curves, points
from .pair_scores import Credits, credits_by_method, lead, signs
from .plan import Plan

LEAK = "Less Gaussian is the cause"
# As the paper's text states them: CANM's two scores, the size of its mediator's correlation, and ANM's two p-values.
PUBLISHED = {
    "electricity": ("-2.62, -2.67", "0.35", "0, 0"),
    "stock": ("-2.49, -2.51", "0.54", "0.006, 0.29"),
}


def pair_tables(runs: list[PairRun], plan: Plan) -> dict[str, str]:
    scored, by_name = credits_by_method(runs), {run.method.name: run for run in runs}
    tables = {
        "leak": _leak(scored[LEAK], by_name["auto"], plan),
        "verdicts": _verdicts(runs, plan),
        "real": _real(runs),
        "published": _published(scored, by_name, plan),
        "losses": losses(scored, plan),
    }
    for generator in GENERATORS:
        own = curves(plan, generator)
        header = [f"depth {depth}" for depth in plan.depths] + [f"{rows} rows" for rows in plan.rows]
        tables[f"{generator}_accuracy"] = _accuracies(scored, header, own["depth"] + own["rows"])
    fixed = [point for point in points(plan) if point.fixed]
    tables["fixed"] = _accuracies(scored, [f"{point.generator}, {point.rows}" for point in fixed], fixed)
    return tables


def dependent_share(answers: list[Answer]) -> float:
    return float(np.mean([answer.get("verdict") != "independent" for answer in answers]))


def _accuracies(scored: dict[str, Credits], header: list[str], shown: list[Point]) -> str:
    return table(
        ["Method", *header], ([name, *(f"{own[p].mean():.2f}" for p in shown)] for name, own in scored.items())
    )


def _leak(leak: Credits, default: PairRun, plan: Plan) -> str:
    rows = []
    for generator in GENERATORS:
        by_depth = curves(plan, generator)["depth"]
        dependent = (f"{dependent_share(default.simulated[point]):.2f}" for point in by_depth)
        rows.append([generator, "Share of pairs found dependent", *dependent])
        rows.append([generator, "Accuracy of the rule", *(f"{leak[point].mean():.2f}" for point in by_depth)])
    return table(["Generator", "Measure", *(f"depth {depth}" for depth in plan.depths)], rows)


def _verdicts(runs: list[PairRun], plan: Plan) -> str:
    rows = []
    for run in runs:
        if run.method.ours:
            rows.append([run.method.label])
            for generator in GENERATORS:
                given = np.concatenate([signs(run.simulated[p], True) for p in curves(plan, generator)["depth"]])
                rows[-1].append(" / ".join(f"{np.mean(given == sign):.2f}" for sign in (1, -1, 0)))
    return table(["Method", *(f"{generator}: right / wrong / no arrow" for generator in GENERATORS)], rows)


def _real(runs: list[PairRun]) -> str:
    def cell(answer: Answer) -> str:
        if "stopped" in answer:
            return answer["stopped"]
        leaning = {1: "right", -1: "wrong", 0: "neither"}[int(np.sign(answer["score"]))]
        return leaning + (f" (`{answer['verdict']}`)" if "verdict" in answer else "")

    return table(["Method", *PUBLISHED], ([run.method.label, *(cell(run.real[n]) for n in PUBLISHED)] for run in runs))


def _published(scored: dict[str, Credits], runs: dict[str, PairRun], plan: Plan) -> str:
    def mean(method: str, depths: list[int]) -> str:
        return f"{np.mean([scored[method][Point('published', depth)] for depth in depths]):.2f}"

    deep = [depth for depth in plan.depths if depth]
    at_zero = ["CANM", "GP ANM, by statistic", "CAM score"]
    rows = [
        ["CANM, GP ANM and CAM at depth 0", "high", ", ".join(mean(method, [0]) for method in at_zero)],
        ["CANM at greater depths", "about 0.90", mean("CANM", deep)],
        ["GP ANM by significance at greater depths", "near chance", mean("GP ANM, by significance", deep)],
    ]
    for name, (scores, correlation, p_values) in PUBLISHED.items():
        canm, anm = runs["canm"].real[name], runs["gp-anm"].real[name]
        ours = canm.get("stopped") or f"{canm['forward']:.2f}, {canm['backward']:.2f}"
        found = f"{canm['correlation']:.2f}" if "correlation" in canm else "none inferred"
        tests = anm.get("stopped") or ", ".join(f"{p_value:.2g}" for p_value in anm["p_values"])
        rows += [
            [f"{name}: CANM's score, forward and backward", scores, ours],
            [f"{name}: CANM's mediator against the real one, absolute correlation", correlation, found],
            [f"{name}: GP ANM's p-value, forward and backward", p_values, tests],
        ]
    return table(["Figure", "Published", "Here"], rows)


def losses(scored: dict[str, Credits], plan: Plan) -> str:
    """Every point at which another method is right more often than the default, on the pairs that both were given."""
    rows = []
    for name, own in scored.items():
        cells = []
        for generator in GENERATORS:
            leads = {p: lead(own, scored["Default"], p) for p in points(plan) if p.generator == generator}
            ahead = [
                f"{_name(point)} +{result.rival - result.default:.2f}" + ("\\*" if result.p_value < 0.05 else "")
                for point, result in leads.items()
                if result.rival > result.default
            ]
            gap = np.mean([result.rival - result.default for result in leads.values()])
            cells += [f"{gap:+.2f}", "; ".join(ahead) or "nowhere"]
        if name not in ("Default", LEAK):
            rows.append([name, *cells])
    return table(["Method", *(f"{g}: {title}" for g in GENERATORS for title in ("mean lead", "ahead at"))], rows)


def _name(point: Point) -> str:
    if point.fixed:
        return f"fixed {point.rows}"
    return f"depth {point.depth}" if point.rows == Point(point.generator).rows else f"{point.rows} rows"
