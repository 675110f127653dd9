"""The default search: a scored search over graphs in which hidden causes are nodes. See docs/methods.md."""

from dataclasses import replace
from numbers import Real
from typing import NamedTuple

from unobserved.core.controls import Controls
from unobserved.core.errors import InputError
from unobserved.core.sample import Sample
from unobserved.core.structure import Structure
from unobserved.methods.search.both_ends import Outcome, search
from unobserved.methods.search.classes import Classes, find_classes
from unobserved.methods.search.confidence import with_confidence, without_arrows
from unobserved.methods.search.contradictions import mark_contradictions, unexplained_pairs
from unobserved.methods.search.lags import search_series
from unobserved.methods.search.notes import write_notes
from unobserved.methods.search.probability import with_probabilities
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.settings import TOLERANCE


class Exploration(NamedTuple):
    problem: Problem  # within the classes, if there are any
    outcome: Outcome
    classes: Classes | None


def explore(sample: Sample, controls: Controls, tolerance: float = TOLERANCE) -> Exploration:
    """The best model, before its arrows are weighed."""
    problem = Problem.of(sample, tolerance, controls)
    classes = find_classes(problem)
    if classes and classes.within:
        problem = Problem.of(classes.within, tolerance, controls)
    return Exploration(problem, search(problem), classes)


def fit(sample: Sample, controls: Controls, *, mediators: bool = False, tolerance: float = TOLERANCE) -> Structure:
    """Find the graph and its hidden variables.

    Parameters
    ----------
    mediators : bool
        Also examine each edge for hidden mediators.
    tolerance : float
        How far any correlation may be off because the model is only roughly right. It keeps a long table from
        turning every small flaw into a finding, and sets the weakest edge that is ever drawn, at about 3.5 times it.
    """
    if not (isinstance(tolerance, Real) and 0 <= tolerance <= 0.2):
        raise InputError(f"tolerance is a number from 0 to 0.2, not {tolerance!r}.")
    remarks: tuple[str, ...] = ()
    if sample.timing:
        found = search_series(sample, sample.timing, tolerance, controls)
        if isinstance(found, Structure):
            used = {"tolerance": tolerance, "mediators": False, **found.settings}
            return replace(with_probabilities(found), settings=used, partial=controls.out_of_time())
        remarks = (found,)
    problem, outcome, classes = explore(sample, controls, tolerance)
    structure = outcome.structure
    within_classes = bool(classes and classes.within)
    if classes and within_classes:
        structure = replace(structure, hidden=(*structure.hidden, classes.latent))
    elif classes:
        structure = replace(structure, candidates=(*structure.candidates, classes.latent))
    structure = with_probabilities(structure)
    if controls.constraints:
        structure = mark_contradictions(problem, replace(outcome, structure=structure))
        remarks += tuple(unexplained_pairs(outcome.model))
    if mediators:
        from unobserved.methods.search.mediation import add_mediators

        structure = add_mediators(outcome.model, outcome.residuals, problem.sample, structure, controls)
    outcome, late = replace(outcome, structure=structure), controls.out_of_time()
    return replace(
        without_arrows(outcome, problem.table.source) if late else with_confidence(outcome, sample.recorded),
        settings={"tolerance": tolerance, "mediators": mediators},
        notes=remarks + tuple(write_notes(problem, outcome, within_classes)),
        partial=late,
    )
