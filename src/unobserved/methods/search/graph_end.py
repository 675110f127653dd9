"""The search from the graph with nothing hidden: turn its arrows, take out its curves, then try hidden causes."""

from unobserved.core.structure import Structure
from unobserved.methods.search import candidates, curves, settings, tidying
from unobserved.methods.search.audit import LOOP
from unobserved.methods.search.comparison import ModelComparison
from unobserved.methods.search.findings import Describer
from unobserved.methods.search.hidden import HiddenSearch
from unobserved.methods.search.measurement import Measurement
from unobserved.methods.search.model import Model
from unobserved.methods.search.orientation import Orienter
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.residuals import Residuals
from unobserved.methods.search.shape import MEASUREMENT_ERROR

NOISY = "The counts are so small that a missing link, on which its direction would rest, means little."


class GraphEnd:
    """`model` has nothing hidden until `add_hidden` is called."""

    def __init__(self, problem: Problem, measurement: Measurement, model: Model) -> None:
        self.problem, self.measurement, self.model, controls = problem, measurement, model, problem.controls
        self.residuals = Residuals(problem.table, model.scoring, blurred=measurement.error > MEASUREMENT_ERROR)
        self.orienter = Orienter(model, self.residuals)
        self.orienter.climb(controls)
        if curves.add_u_shapes(model, self.residuals):
            self.orienter.climb(controls)
        self.straightener = curves.Straightener(model, self.residuals, measurement, problem.correlations.matrix)
        self.straightener.update()
        self.comparison = ModelComparison(model, self.residuals, controls, problem.possibly_lost, measurement.lost)

    def add_hidden(self) -> None:
        search = HiddenSearch(self.comparison)
        self.audit, self.crowded = search.run(self.straightener), len(search.crowded)

    def shape_evidence(self, rival: Model | None = None) -> float:
        """What the cumulants add to the hidden variables' support, in nats.

        They show a common source, so they say nothing against a `rival` that gives the same children one too.
        """
        families = [set(rival.children(node)) for node in rival.hidden] if rival else []
        model, verdicts = self.model, self.comparison.verdicts
        own = (
            node for node in model.hidden if not any(map(set(model.measured(model.children(node))).issubset, families))
        )
        return sum(verdicts[node].shape for node in own) * model.scoring.nats

    def findings(self) -> tuple[Structure, dict[frozenset[int], str]]:
        """With the edges that may be no arrow at all, and why."""
        model, comparison = self.model, self.comparison
        describer = Describer(model, self.residuals, self.problem.sample, self.straightener.values)
        tidying.merge_curves_of_one_cause(comparison)
        unoriented = dict.fromkeys(self.audit.loops, LOOP) | candidates.links_of_rough_proxies(comparison)
        suspects = candidates.set_aside_proxies(comparison, describer)
        tidying.widen_broad_causes(model)
        self.orienter.climb(self.problem.controls)
        model.drop_barren()
        hidden = describer.latents({node: comparison.verdicts[node] for node in model.hidden})
        links, hidden_links = describer.links(self.orienter.arrows(self.audit, self.problem.controls), self.audit.loops)
        suspects += candidates.find_candidates(comparison, describer)
        if self.measurement.error > settings.ERRORS[-1]:
            unoriented |= dict.fromkeys(map(frozenset, model.edges()), NOISY)
        return Structure(tuple(links), tuple(hidden), tuple(hidden_links), tuple(suspects)), unoriented
