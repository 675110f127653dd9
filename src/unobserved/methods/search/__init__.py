import numpy as np
from unobserved.methods.search import curves, outliers
from unobserved.methods.search.hidden import HiddenSearch
from unobserved.methods.search.model import Model
from unobserved.methods.search.order import polish, search_order
from unobserved.methods.search.orientation import Orienter
from unobserved.methods.search.pricing import set_prices
from unobserved.methods.search.residuals import Residuals
from unobserved.methods.structure import *
from unobserved.stats.correlation import correlate
from unobserved.stats.sample import Sample


def fit(sample, controls, mediators=False, tolerance=0.015):
    values = np.ascontiguousarray(sample.values.T).copy()
    coarse = np.zeros(len(values), bool)
    if outliers.repair(values, coarse):
        values -= np.nanmean(values, axis=1, keepdims=True)
        values /= np.nanstd(values, axis=1, keepdims=True)
    correlations = correlate(Sample(values.T, sample.groups, sample.spent))
    pricing = set_prices(correlations, tolerance, controls.constraints)
    model = Model(correlations.matrix, pricing, controls.seed)
    search_order(model, controls)
    residuals = Residuals(values, pricing, coarse)
    Orienter(model, residuals).climb(controls)
    curves.add_u_shapes(model, residuals)
    shifts = curves.curvature(model, residuals)
    if shifts:
        straight = values.copy()
        for node, shift in shifts.items():
            straight[node] -= shift
        scale = np.nanstd(straight, axis=1)
        model.network.covariance[: model.columns, : model.columns] = correlate(Sample(straight.T)).matrix * np.outer(scale, scale)
        model.rescore(model.nodes)
        model.choose_parents(model.nodes)
        model.improve(model.nodes)
    search = HiddenSearch(model, residuals, controls)
    search.run()
    orienter = Orienter(model, residuals)
    orienter.climb(controls)
    arrows = orienter.arrows()
    links = tuple(Link(t, h, bool(arrows[t, h]), 0.0) for t, h in model.edges() if max(t, h) < model.columns)
    hidden = tuple(
        Latent("confounder", tuple(c := model.measured(model.children(h))), (0.0,) * len(c), Evidence("", search.verdicts[h].covariance, "", "", ""), tuple(model.measured(model.parents(h))))
        for h in model.hidden
    )
    return Structure(links, hidden)
