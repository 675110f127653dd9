"""The default search: a scored search over graphs in which hidden causes are nodes. See docs/search.md."""

from numbers import Real

from unobserved.errors import InputError
from unobserved.methods.controls import Controls
from unobserved.methods.search import candidates, curves
from unobserved.methods.search.columns import Columns, read_columns
from unobserved.methods.search.findings import Describer
from unobserved.methods.search.hidden import HiddenSearch
from unobserved.methods.search.model import Model
from unobserved.methods.search.order import search_order
from unobserved.methods.search.orientation import Orienter
from unobserved.methods.search.pricing import set_prices
from unobserved.methods.search.residuals import Residuals
from unobserved.methods.search.skew import skew_odds
from unobserved.methods.search.weighing import Judge
from unobserved.methods.structure import Structure
from unobserved.stats.correlation import correlate
from unobserved.stats.sample import Sample

TOLERANCE = 0.015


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
    table = read_columns(sample, tolerance, controls.seed)
    correlations = correlate(table.sample, progress=controls.progress)
    pricing = set_prices(correlations, tolerance, table.arrange(controls.constraints))
    model, residuals = Model(correlations.matrix, pricing, controls.seed), Residuals(table, pricing)

    search_order(model, controls)
    odds = skew_odds(model, residuals)
    Orienter(model, residuals, odds).climb(controls)
    if curves.add_u_shapes(model, residuals):
        Orienter(model, residuals, odds).climb(controls)
    describer = Describer(model, residuals, sample, curves.straighten(model, residuals))

    judge = Judge(model, residuals, controls)
    HiddenSearch(judge).run()
    judge.weigh_all()
    suspects = candidates.set_aside_proxies(judge, describer)
    orienter = Orienter(model, residuals, odds)
    orienter.climb(controls)
    hidden = describer.latents({node: judge.verdicts[node] for node in model.hidden})
    links, hidden_links = describer.links(orienter.arrows(), judge.audit.loops if judge.audit else ())
    suspects += candidates.find_candidates(judge, describer)
    if mediators:
        from unobserved.methods.search.mediation import add_mediators

        links, between = add_mediators(model, residuals, sample, links, controls)
        mediated = {(*found.parents, *found.children) for found in between}
        suspects = [suspect for suspect in suspects if mediated.isdisjoint(suspect.replaces)]
        hidden += between

    return Structure(
        tuple(links),
        tuple(hidden),
        tuple(hidden_links),
        tuple(suspects),
        settings={"tolerance": tolerance, "mediators": mediators},
        notes=tuple(_notes(sample, table, model, by_skew=odds is not None)),
        partial=controls.out_of_time(),
    )


def _notes(sample: Sample, table: Columns, model: Model, by_skew: bool) -> list[str]:
    pricing, used = model.pricing, table.values.shape[1]
    notes = [f"Links with a partial correlation under about {pricing.weakest:.2f} are not drawn."]
    if used < len(sample.values):
        notes.append(f"The search read {used:,} of the {len(sample.values):,} rows, drawn at random.")
    if pricing.rows < 0.8 * used:
        notes.append(f"After autocorrelation, gaps and adjustments, the rows are worth about {pricing.rows:,.0f}.")
    if table.repaired:
        notes.append(f"Extreme cells that no related column reflects were set aside: {table.repaired:,}.")
    if by_skew:
        notes.append("The columns are nearly Gaussian, so directions assume that all their noise is skewed one way.")
    return notes
