"""What every model of one table starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.controls import Constraints, Controls
from unobserved.core.sample import Sample
from unobserved.methods.search.columns import Columns, read_columns
from unobserved.methods.search.measurement import Measurement, as_rounded
from unobserved.methods.search.model import Model
from unobserved.methods.search.order import search_order
from unobserved.methods.search.penalties import Scoring, set_penalties
from unobserved.methods.search.score import count_paths
from unobserved.methods.search.settings import MOST_ERROR
from unobserved.stats.correlation import Correlations, correlate


@dataclass(frozen=True)
class Problem:
    sample: Sample
    table: Columns
    correlations: Correlations
    constraints: Constraints | None  # in the order of `table`
    tolerance: float
    controls: Controls

    @classmethod
    def of(cls, sample: Sample, tolerance: float, controls: Controls, repair: bool = True) -> Problem:
        table = read_columns(sample, tolerance, controls.seed, repair)
        correlations = correlate(table.sample, controls)
        constraints = controls.constraints and controls.constraints.among(table.source)
        return cls(sample, table, correlations, constraints, tolerance, controls)

    @cached_property
    def rounded(self) -> Measurement:
        return as_rounded(self.sample, self.table, self.constraints)

    @property
    def possibly_lost(self) -> Floats:
        """The share of each column that rounding or counting may have taken, even where it fits better as it stands."""
        return np.maximum(self.rounded.lost, np.minimum(self.table.counting_error, MOST_ERROR))

    def scoring(self, measurement: Measurement, tolerance: float, odds: float = 0.0) -> Scoring:
        efficiency = measurement.efficiency(self.correlations.matrix)
        return set_penalties(self.correlations, efficiency, tolerance, self.constraints, odds)

    def bare_graph(self, recorded: Floats, measurement: Measurement, tolerance: float) -> Model:
        """A graph with nothing hidden among the quantities behind the columns, which `shake_order` may improve."""
        model = Model(measurement.correct(recorded), self.scoring(measurement, tolerance), self.controls.seed)
        search_order(model, self.controls)
        odds = count_paths(model).links.odds
        if model.scoring.discount(odds) > 1.05:  # sparser than the correlations suggested
            model.reset_penalties(self.scoring(measurement, tolerance, odds))
            model.choose_parents(model.nodes)
            model.settle(model.nodes, 1)
        return model
