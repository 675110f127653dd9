"""Searching from the graph with nothing hidden and from factors, and keeping the better whole model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.structure import Structure
from unobserved.methods.search import settings
from unobserved.methods.search.audit import LOOP, Audit
from unobserved.methods.search.comparison import Verdict, look_alike
from unobserved.methods.search.factor_end import FactorModel, search_factors
from unobserved.methods.search.factor_evidence import weigh_factors
from unobserved.methods.search.factors import put_levels_first
from unobserved.methods.search.findings import Describer
from unobserved.methods.search.graph_end import GraphEnd
from unobserved.methods.search.levels import read_levels
from unobserved.methods.search.measurement import Measurement
from unobserved.methods.search.model import Model
from unobserved.methods.search.orientation import Orienter
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.residuals import Residuals
from unobserved.methods.search.whole_models import WholeModels

_DECISIVE = 25.0  # nats
_RESIDUAL = "What two indicators share beyond their factors may as well be their wording."


@dataclass(frozen=True)
class Outcome:
    structure: Structure
    model: Model
    residuals: Residuals
    measurement: Measurement
    orienter: Orienter
    unoriented: Mapping[frozenset[int], str]  # the edges that may be no arrow at all, and why
    crowded: int = 0  # columns that are too densely linked to be searched for a hidden cause


class _Claim(NamedTuple):
    factors: FactorModel
    outcome: Outcome


def search(problem: Problem) -> Outcome:
    raw = whole = WholeModels(problem, problem.correlations.matrix)
    measurement, wide = read_levels(raw), len(raw.recorded) > settings.NARROW
    if wide and (claim := _from_factors(raw, measurement, raw.bare(measurement).model, problem.table.values)):
        return claim.outcome
    graph = GraphEnd(problem, measurement, raw.bare(measurement).graph())
    if graph.straightener.recorded is not raw.recorded:
        whole = WholeModels(problem, graph.straightener.recorded)
    claim = None if wide else _from_factors(whole, measurement, graph.model, graph.straightener.values)
    if claim and graph.model.columns > settings.SMALL and _is_clear_outline(claim, problem):
        return claim.outcome

    noisy = whole.likeliest_error(measurement, whole.score(graph.model, measurement)) if whole.measurable else None
    ends = [graph, GraphEnd(problem, noisy, raw.bare(noisy).graph())] if noisy else [graph]
    for end in ends:
        end.add_hidden()
    if claim or noisy:
        fits = {end: whole.score(end.model, end.measurement) for end in ends}
        scores = [fit + end.shape_evidence() for end, fit in fits.items()]
        # Error in the columns is a rival too, which the hidden causes that it would replace must beat clearly.
        spared = len(ends[0].model.hidden) > len(ends[-1].model.hidden)
        graph = (
            ends[0] if scores[0] - scores[-1] > spared * settings.OVER_ERROR * graph.model.scoring.nats else ends[-1]
        )
        if claim:
            # The graph's end says more about a few hidden causes, and the factors' end about many columns.
            detailed = graph.model.columns <= settings.SMALL and len(graph.model.hidden) >= len(
                claim.factors.model.hidden
            )
            tie = (settings.TIE if detailed else -settings.TIE) * graph.model.scoring.nats
            best = max(fit + end.shape_evidence(claim.factors.model) for end, fit in fits.items())
            if not graph.model.hidden or claim.factors.score > best + tie:
                return claim.outcome
    structure, unoriented = graph.findings()
    return Outcome(
        structure, graph.model, graph.residuals, graph.measurement, graph.orienter, unoriented, graph.crowded
    )


def _is_clear_outline(claim: _Claim, problem: Problem) -> bool:
    """Whether the factors win by far, explain nearly all, and fit best with a loose tolerance."""
    clear = max(latent.evidence.strength for latent in claim.outcome.structure.hidden) > _DECISIVE
    return clear and not claim.factors.linked and claim.factors.model.scoring.tolerance > problem.tolerance


def _from_factors(whole: WholeModels, measurement: Measurement, bare: Model, values: Floats) -> _Claim | None:
    """The factors of `values`, if together they beat `bare` and every other graph with nothing hidden."""
    score = cache(lambda: whole.score(bare, measurement))  # which most networks never need
    found = search_factors(whole, bare, score)
    if not found:
        return None
    if (margin := _margin(whole, measurement, found, score())) <= settings.FIRST_MARGIN * bare.scoring.nats:
        return None
    model, verdicts = weigh_factors(found.model, margin, whole.problem.possibly_lost, whole.problem.controls)
    return _Claim(found, _describe(whole, model, verdicts, values)) if verdicts else None


def _margin(whole: WholeModels, measurement: Measurement, found: FactorModel, bare: float) -> float:
    """The nats by which the factors beat a graph with nothing hidden, under every reading of the columns."""
    if found.score <= bare:
        return 0.0
    # A factor that one column follows far better than the rest is what error in that column would leave.
    unlike = float(np.mean([look_alike(found.model, node) is None for node in found.model.hidden]))
    charge = settings.EQUAL_ERRORS * found.model.columns * unlike
    noisy = [graph.measurement for graph in whole.noisy_graphs(measurement)]
    readings = [(one, charge) for one in noisy if one.counting is None][:1]
    faint = settings.FAINT_LINKS * min(np.sqrt(settings.FEW_ROWS / whole.rows), 1)
    readings += [(one, -faint * one.counting.sum()) for one in noisy if one.counting is not None][:1]
    readings += [(measurement, 0.0)]
    readings += [(whole.as_recorded, 0.0)] if measurement.lost.any() else []
    tolerances = [one for one in whole.tolerances() if one <= found.model.scoring.tolerance]
    for reading, charge in readings:
        if found.score > bare:
            bare = max(bare, whole.best_bare(reading, tolerances).score(found.score + charge) - charge)
    return found.score - bare


def _describe(whole: WholeModels, model: Model, verdicts: dict[int, Verdict], values: Floats) -> Outcome:
    problem = whole.problem
    put_levels_first(model, problem.table.few_levels)
    residuals = Residuals(problem.table, problem.scoring(whole.as_recorded, problem.tolerance))
    describer = Describer(model, residuals, problem.sample, values)
    hidden, audit, orienter = describer.latents(verdicts), Audit(model, residuals), Orienter(model, residuals)
    indicators = {child for node in model.hidden for child in model.children(node)}
    residual = {frozenset(edge) for edge in model.edges() if indicators.issuperset(edge)}
    unoriented = dict.fromkeys(audit.loops, LOOP) | dict.fromkeys(residual, _RESIDUAL)
    links = describer.links(orienter.arrows(audit, problem.controls), unoriented)[0]
    structure = Structure(tuple(links), tuple(hidden), tuple(describer.factor_links()))
    return Outcome(structure, model, residuals, whole.as_recorded, orienter, unoriented)
