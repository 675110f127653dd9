"""The likelihood of rows, and not just of their covariance, under a graph with or without known classes.

Effects may curve and interact. Noise may grow with a parent, differ between classes, and have several humps.
"""

from dataclasses import replace

import numpy as np

from unobserved.core.arrays import Floats, Ints
from unobserved.core.controls import Constraints, silent
from unobserved.core.sample import Sample
from unobserved.methods.search.columns import standardize
from unobserved.methods.search.graph_end import GraphEnd
from unobserved.methods.search.measurement import Measurement
from unobserved.methods.search.model import Model
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.score import Count, complexity, log_likelihood
from unobserved.methods.search.whole_models import WholeModels
from unobserved.stats.mixtures import shape_gain

_FINEST = 0.05  # of a residual's standard deviation: the narrowest hump


class FlexibleGraph:
    """The best graph of `values`, shape (columns, rows). Each class of `labels` is a further node that nothing affects.

    A row is `worth` that many independent ones.
    """

    def __init__(self, problem: Problem, values: Floats, labels: Ints | None, worth: float) -> None:
        self.columns, self.worth = len(values), worth
        labels = np.unique(np.zeros(values.shape[1]) if labels is None else labels, return_inverse=True)[1]
        classes = np.arange(labels.max() + 1)
        values = np.vstack([values, labels == classes[int(len(classes) < 3) :, None]])
        standardize(values)
        size = len(values)
        forbidden, nothing = np.tile(np.arange(size) >= self.columns, (size, 1)), np.zeros((size, size), bool)
        controls = replace(problem.controls, constraints=Constraints(forbidden, nothing, nothing), progress=silent)
        own = Problem.of(Sample(values.T, independent=problem.sample.independent), problem.tolerance, controls, False)
        exact = Measurement.exact(size)
        graph = GraphEnd(own, exact, WholeModels(own, own.correlations.matrix).bare(exact).graph())
        self.table, self.labels = own.table, labels[own.table.rows]
        self.model, self.residuals = graph.model, graph.residuals
        self.model.move_to(own.correlations.matrix)
        self.causes = np.flatnonzero(self.table.source >= self.columns).tolist()
        if self.causes:  # a class is as likely to affect a column as not
            model = self.model
            model.network.penalty[:, self.causes] *= model.scoring.discount(1.0)
            model.acquaint(self.causes, model.nodes)
            model.rank_first(self.causes)
            model.rescore(model.nodes)
            model.choose_parents(model.nodes)
            model.improve(model.nodes)

    def score(self, like: FlexibleGraph | None = None) -> float:
        """In nats over independent Gaussian columns; given `like`, with its directions among the columns."""
        model = self.model if like is None else self._directed_like(like)
        rows, sizes = len(self.labels) * self.worth, np.bincount(self.labels)
        score = rows * log_likelihood(model) / model.scoring.trusted_rows - self._complexity(model)
        score += self.worth * sizes @ np.log(sizes.clip(1) / sizes.sum()) - (len(sizes) - 1) / 2 * np.log(rows)
        return float(score + sum(self._noise_gain(model, node) for node in np.flatnonzero(~self.table.coarse).tolist()))

    def _directed_like(self, other: FlexibleGraph) -> Model:
        model, node_of, source = self.model.copy(), np.argsort(self.table.source).tolist(), other.table.source
        model.rewire(
            {
                node_of[source[node]]: [node_of[one] for one in source[other.model.parents(node)] if one < self.columns]
                for node in other.model.nodes
                if node not in other.causes
            }
        )
        model.choose_parents(model.nodes)
        return model

    def _complexity(self, model: Model) -> float:
        among = model.copy()
        among.rewire({node: [one for one in model.parents(node) if one not in self.causes] for node in model.nodes})
        effects = Count(len(model.edges()) - len(among.edges()), len(self.causes) * self.columns)
        return complexity(among) + effects.present * model.scoring.threshold(1.0) / 2 - effects.log_prior

    def _noise_gain(self, model: Model, node: int) -> float:
        noise = self.residuals.noise(model, node, model.parents(node))
        values, labels = noise.values[noise.seen > 0].astype(float), self.labels[noise.seen > 0]
        rows = len(values) * self.worth
        if rows < 10 or not values.any():
            return 0.0
        sizes, finest = np.bincount(labels), max(noise.finest, _FINEST)
        gain = shape_gain(values, rows, finest)
        if len(sizes) > 1:
            spreads = np.sqrt((np.bincount(labels, values**2) + 1) / (sizes + 1)).clip(finest)
            evened = values / spreads[labels]
            saved = -self.worth * sizes @ np.log(spreads * evened.std()) - (len(sizes) - 1) / 2 * np.log(rows)
            gain = max(gain, saved + shape_gain(evened / evened.std(), rows, finest / spreads.min()))
        return rows * noise.nats + gain
