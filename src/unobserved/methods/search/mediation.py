"""Examining each arrow for a hidden mediator, with the cascade model."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.controls import Controls
from unobserved.core.sample import Sample
from unobserved.core.structure import Latent, Structure
from unobserved.core.threads import map_threads
from unobserved.methods.pair.mediators import find_mediator
from unobserved.methods.search.model import Model
from unobserved.methods.search.residuals import Residuals

_FALSE_ALARMS = 0.05  # for the table as a whole


def add_mediators(
    model: Model, residuals: Residuals, sample: Sample, found: Structure, controls: Controls
) -> Structure:
    """With mediators in the place of some arrows, and of the candidates that would replace those."""
    links = found.links
    nodes = np.argsort(residuals.table.source).tolist()
    arrows = [link for link in links if link.directed and _examinable(model, nodes[link.source], nodes[link.target])]
    least = -NormalDist().inv_cdf(_FALSE_ALARMS / max(len(arrows), 1))

    def examine(step: int) -> Latent | None:
        link = arrows[step]
        if controls.out_of_time():
            return None
        controls.progress("Looking for mediators", step, len(arrows))
        tail, head = nodes[link.source], nodes[link.target]
        mediator = find_mediator(residuals.table.values[tail], _adjusted(model, residuals, tail, head), controls.seed)
        if mediator is None or mediator.evidence.strength < least:
            return None
        values = np.full(len(sample.values), np.nan)
        values[residuals.table.rows] = mediator.values
        return mediator._replace(values=values).between(link.source, link.target)

    mediators = [one for one in map_threads(examine, range(len(arrows)), controls.workers) if one]
    replaced = {(*one.parents, *one.children) for one in mediators}
    return replace(
        found,
        links=tuple(link for link in links if (link.source, link.target) not in replaced),
        hidden=(*found.hidden, *mediators),
        candidates=tuple(suspect for suspect in found.candidates if replaced.isdisjoint(suspect.replaces)),
    )


def _examinable(model: Model, tail: int, head: int) -> bool:
    """Not a required edge, nor a confounded one, whose dependence is a mixture that a cascade would imitate."""
    net = model.network
    hidden = [parent for parent in model.parents(head) if parent >= model.columns]
    return (
        model.scoring.penalties[head, tail] > 0
        and not (net.covariance[tail, hidden] ** 2 > model.scoring.penalty).any()
    )


def _adjusted(model: Model, residuals: Residuals, tail: int, head: int) -> Floats:
    """The head less what its other parents do to it."""
    fit = residuals.of(model, head, bent=[tail])
    own = fit.coefficients[fit.parents.tolist().index(tail)] @ residuals.basis[tail]
    return np.where(fit.seen > 0, fit.spread * fit.values + own, np.nan)
