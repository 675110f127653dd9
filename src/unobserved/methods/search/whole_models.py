"""Comparing whole models that differ in how the columns were recorded, and in how far off they may be.

Each is scored against the same matrix, that of the columns as recorded. A model with tolerance t takes the true
correlations to stray from its own by about t, and pays for that freedom in every one of them (adventitious error; Wu
and Browne 2015, Psychometrika 80:571). So a model that is exactly right beats one that is roughly right, and a simple
one that is a little off everywhere beats one that chases each flaw with a path.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.methods.search import settings
from unobserved.methods.search.measurement import Measurement
from unobserved.methods.search.model import Model
from unobserved.methods.search.order import shake_order
from unobserved.methods.search.penalties import threshold
from unobserved.methods.search.problem import Problem
from unobserved.methods.search.score import complexity, log_likelihood

_EM_STEPS = 5
_MOST_COLUMNS = 300  # for a model of the recording, whose likelihood takes cubic time
_ROWS_A_COLUMN = 3  # with fewer, the misfit of a model cannot be told from chance
# The most that a longer search for the order adds, as a rule: in penalties, and in nats for each edge.
_SLACK, _SLACK_AN_EDGE = 15.0, 0.25


class BareGraph:
    """A graph with nothing hidden. The search for its order is finished only where that could matter."""

    def __init__(self, whole: WholeModels, measurement: Measurement, tolerance: float) -> None:
        self._whole, self.measurement, self._shaken = whole, measurement, False
        self.model = whole.problem.bare_graph(whole.recorded, measurement, tolerance)
        self._score: float | None = None

    def score(self, goal: float = np.inf) -> float:
        """In nats. It is that of the finished search, unless that would fall short of `goal` too."""
        if self._score is None:
            self._score = self._whole.score(self.model, self.measurement)
        if not self._shaken and self._score + self.slack > goal:
            self._finish()
            return self.score()
        return self._score

    @property
    def slack(self) -> float:
        return _SLACK * self.model.scoring.nats + _SLACK_AN_EDGE * len(self.model.ends()[0])

    def graph(self) -> Model:
        """A copy of the finished graph."""
        self._finish()
        return self.model.copy()

    def _finish(self) -> None:
        if not self._shaken:
            shake_order(self.model, self._whole.problem.controls)
            self._shaken, self._score = True, None


class WholeModels:
    def __init__(self, problem: Problem, recorded: Floats) -> None:
        self.problem, self.recorded, columns = problem, recorded, len(recorded)
        self.as_recorded = Measurement.exact(columns)
        self.rows = problem.scoring(self.as_recorded, problem.tolerance).rows
        self.pairs = columns * (columns - 1) / 2
        self.measurable = self.rows > _ROWS_A_COLUMN * columns and columns <= _MOST_COLUMNS and self.levels[-1] > 1e-6
        self.saturated = 0.0  # the best gain a row that any model could have, less Bartlett's correction
        if self.measurable:
            bias = -np.log1p(-np.arange(columns) / self.rows).sum() - self.pairs / self.rows
            self.saturated = float(-np.log(self.levels).sum() - bias) / 2
        self._bare: dict[tuple[bytes, float, float], BareGraph] = {}

    @cached_property
    def levels(self) -> Floats:
        """The eigenvalues, largest first."""
        return np.maximum(np.linalg.eigvalsh(self.recorded)[::-1], 1e-9)

    def tolerances(self) -> list[float]:
        least = self.problem.tolerance
        return [least, *(one for one in settings.LOOSER if self.measurable and one > 1.3 * least)]

    def trusted_rows(self, tolerance: float) -> float:
        """What the rows are worth to a model whose correlations are off by this much."""
        return 1 / (1 / self.rows + tolerance**2)

    def score(self, model: Model, measurement: Measurement) -> float:
        """The penalized log-likelihood in nats. `model` is of the quantities behind the columns."""
        rows = self.trusted_rows(model.scoring.tolerance)
        misfit = rows * (self.saturated - self._gain(model, measurement))
        each = threshold(rows, 1.0) / 2  # BIC, by the rows that all the models share
        charge = complexity(model, each) + bool(measurement.error) * each
        return float(self.pairs / 2 * np.log(rows) - misfit - charge)

    def _gain(self, model: Model, measurement: Measurement) -> float:
        """The log-likelihood a row, over independent columns. The quantities behind them are missing data to EM."""
        twin, recorded = model.copy(), self.recorded
        if not measurement.lost.any():
            twin.move_to(recorded)
            return log_likelihood(twin) / twin.scoring.trusted_rows
        twin.move_to(measurement.correct(recorded))
        best = -np.inf
        for _ in range(_EM_STEPS):
            behind = twin.implied_covariance()
            expected = measurement.record(behind)
            precision = np.linalg.inv(expected)
            best = max(best, (len(recorded) - np.linalg.slogdet(expected)[1] - np.vdot(precision, recorded)) / 2)
            weights = behind * np.sqrt(1 - measurement.lost) @ precision
            twin.move_to(behind + weights @ (recorded - expected) @ weights.T)
        return float(best)

    def bare(self, measurement: Measurement, tolerance: float | None = None) -> BareGraph:
        tolerance = self.problem.tolerance if tolerance is None else tolerance
        key = measurement.coefficients.tobytes(), measurement.error, tolerance
        if key not in self._bare:
            self._bare[key] = BareGraph(self, measurement, tolerance)
        return self._bare[key]

    def best_bare(self, measurement: Measurement, tolerances: list[float]) -> BareGraph:
        """At the tolerance that suits it."""
        best = self.bare(measurement, tolerances[0])
        for tolerance in tolerances[1:]:
            if (
                self.problem.controls.out_of_time()
                or (looser := self.bare(measurement, tolerance)).score() < best.score()
            ):
                break
            best = looser
        return best

    def noisy_graphs(self, measurement: Measurement) -> list[BareGraph]:
        """Under the same measurement with an error in every column, for each share worth trying. The best is first."""
        graphs: list[BareGraph] = []
        for noisy in self._with_errors(measurement):
            graphs.append(graph := self.bare(noisy))
            if graph.score() + graph.slack < max(one.score() for one in graphs):
                break
        graphs += map(self.bare, self._as_counted(measurement))
        return sorted(graphs, key=lambda graph: -graph.score())

    def likeliest_error(self, measurement: Measurement, bare: float) -> Measurement | None:
        """The same measurement with an error in every column, if a graph then scores above `bare`."""
        found = None
        for graph in self.noisy_graphs(measurement):
            if (score := graph.score(bare)) > bare:
                found, bare = graph.measurement, score
        return found

    def _with_errors(self, measurement: Measurement) -> Iterator[Measurement]:
        # Error lifts every eigenvalue by its share, and sampling spreads the least one down by this much.
        spread = (1 - np.sqrt(len(self.levels) / self.rows)) ** 2
        for error in settings.ERRORS if self.measurable and len(self.levels) > 3 else ():
            noisy = Measurement(measurement.coefficients, error)
            if self.levels[-1] > spread * noisy.lost.min() and not self.problem.controls.out_of_time():
                yield noisy

    def _as_counted(self, measurement: Measurement) -> Iterator[Measurement]:
        """With the error that sampling gives counts, which may be larger than any other and differs by column."""
        shares = self.problem.table.counting_error
        exact = np.where(shares[:, None] > 0, self.as_recorded.coefficients, measurement.coefficients)
        for scale in settings.COUNTING if self.measurable and shares.mean() > settings.ERRORS[0] else ():
            if not self.problem.controls.out_of_time():
                own = np.minimum(scale * shares, settings.MOST_ERROR)
                yield Measurement(exact, float(own.mean()), own)
