"""Fill in the page."""

import math
from importlib.metadata import version
from pathlib import Path

import jinja2

from . import figures
from .experiments import GraphRun, PairRun
from .graph_cases import GraphCase
from .graph_scores import score_runs
from .graph_tables import graph_tables
from .pair_cases import FIRST_SEED
from .pair_methods import GP_ROWS
from .pair_scores import credits_by_method
from .pair_tables import pair_tables
from .plan import QUICK, Plan
from .worker import MEMORY_GIB, OUR_CAP

PACKAGES = ("andrey-core", "antecedent", "causal-learn", "lingam", "pygam")


def write_page(plan: Plan, cases: list[GraphCase], graph_runs: list[GraphRun], pair_runs: list[PairRun]) -> None:
    scores = score_runs(graph_runs)
    seconds = [answer["seconds"] for run in graph_runs for answer in run.masked + run.whole]
    seconds += [answer["seconds"] for run in pair_runs for answer in run.real.values()]
    seconds += [answer["seconds"] for run in pair_runs for answers in run.simulated.values() for answer in answers]
    template = (Path(__file__).parent / "page.md.jinja").read_text(encoding="utf-8")
    text = jinja2.Template(template, undefined=jinja2.StrictUndefined, keep_trailing_newline=True).render(
        plan=plan,
        quick=plan == QUICK,
        graphs=graph_tables(scores, cases),
        pairs=pair_tables(pair_runs, plan),
        versions={package: version(package) for package in PACKAGES},
        minutes=math.ceil(sum(seconds) / 60),
        error=lambda pairs: f"{0.5 / math.sqrt(pairs):.2f}",
        first_seed=FIRST_SEED,
        gp_rows=GP_ROWS,
        memory=MEMORY_GIB,
        genes=next(sorted(case.tables[0]) for case in cases if case.name == "Colorectal"),
        our_cap=OUR_CAP,
    )
    folder, known = plan.page.parent / "figures", [case.name for case in cases if case.truth is not None]
    figures.save(figures.draw_graph_scores(scores, known), folder / "reproduction-graphs.svg")
    figures.save(figures.draw_pair_curves(credits_by_method(pair_runs), plan), folder / "reproduction-pairs.svg")
    plan.page.write_text(text, encoding="utf-8")
