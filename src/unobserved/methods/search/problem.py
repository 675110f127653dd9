"""What every model of one table starts from."""

from dataclasses import dataclass

from unobserved.core.arrays import Floats
from unobserved.core.controls import Constraints, Controls
from unobserved.core.sample import Sample
from unobserved.methods.search.columns import Columns, read_columns
from unobserved.methods.search.measurement import Measurement
from unobserved.methods.search.model import Model
from unobserved.methods.search.order import search_order
from unobserved.methods.search.penalties import Scoring, set_penalties
from unobserved.methods.search.score import count_paths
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
