"""A named model's maximum likelihood estimates from rows, with its fit indices and whatever is wrong with the fit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.core.errors import InputError
from unobserved.core.wording import listing
from unobserved.results.findings import Parameter
from unobserved.results.specification import Specification
from unobserved.sem.fitting import Fit
from unobserved.sem.indices import comparative_indices, srmr, with_test
from unobserved.sem.model import Model
from unobserved.sem.robust import Uncertainty, uncertainty
from unobserved.sem.rows import Rows

MOST_PARAMETERS = 4000


@dataclass(frozen=True)
class Estimation:
    specification: Specification
    rows: Rows
    effective_share: float  # the effective sample size over the number of rows
    fitted: Fit
    moments: Floats
    log_likelihood: float

    @classmethod
    def of(cls, specification: Specification, rows: Rows, effective_share: float) -> Estimation:
        model = specification.model()
        if model.free.sum() > MOST_PARAMETERS:
            raise InputError(f"The model has {model.free.sum():,} free parameters; fit takes {MOST_PARAMETERS:,}.")
        try:
            fitted, moments, log_likelihood = rows.fit(model)
        except np.linalg.LinAlgError:
            raise InputError(
                "The model's fixed values allow no proper covariance matrix. "
                "Look for variances fixed at 0, and for covariances that are too large for their variances."
            ) from None
        return cls(specification, rows, effective_share, fitted, moments, effective_share * log_likelihood)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return uncertainty(self.fitted.model, self.rows, self.moments)

    @property
    def count(self) -> float:
        return self.rows.count * self.effective_share

    @cached_property
    def chi2(self) -> float:
        return max(2 * (self.effective_share * self.rows.expectation(self.rows.moments)[1] - self.log_likelihood), 0.0)

    @property
    def df(self) -> int:
        return self.rows.size * (self.rows.size + 1) // 2 - self.uncertainty.rank

    @property
    def bic(self) -> float:
        return self.uncertainty.rank * math.log(self.count) - 2 * self.log_likelihood

    def indices(self, robust: bool) -> dict[str, Any]:
        """As in lavaan, the baseline leaves the covariances of measured predictors free."""
        specification = self.specification
        independent = Specification(specification.measured, (), {}, exogenous=specification.exogenous)
        baseline = Estimation.of(independent, self.rows, self.effective_share)
        indices = with_test(comparative_indices(self.chi2, self.df, baseline.chi2, baseline.df, self.count), self.count)
        indices |= {
            "srmr": srmr(self.rows.covariance, self.fitted.model.implied_covariance),
            "bic": self.bic,
            "log_likelihood": self.log_likelihood,
            "rows": self.count,
            "robust": None,
            "converged": self.fitted.converged,
            "identified": not self.uncertainty.unidentified.any(),
            "problems": tuple(self._problems()),
        }
        if robust and self.df:
            # The population misfit is chi2 - scaling * df (Brosseau-Liard and Savalei 2014).
            scaling = self.uncertainty.scaling
            excess = (baseline.chi2 - baseline.uncertainty.scaling * baseline.df) / scaling
            count = self.count / scaling
            scaled = comparative_indices(self.chi2 / scaling, self.df, baseline.df + excess, baseline.df, count)
            indices["robust"] = with_test(scaled, count) | {"scaling": scaling}
        return indices

    def parameters(self, robust: bool) -> tuple[Parameter, ...]:
        """Loadings, regressions, covariances and variances; but not those of the measured predictors."""
        model, specification, spread = self.fitted.model, self.specification, self.uncertainty
        gaussian, sandwich = np.full((2, len(model.values)), np.nan)
        gaussian[model.free], sandwich[model.free] = (
            np.where(spread.unidentified, np.nan, np.sqrt(abs(covariance.diagonal()) / self.effective_share))
            for covariance in (spread.gaussian, spread.robust)
        )
        standardized = model.standardized()
        free = np.flatnonzero(model.free)
        errors = np.sqrt(model.standardized_variances(free[None], spread.root[None]) / self.effective_share)
        if len(lost := free[spread.unidentified]):  # and so is every standardized value that they move
            errors[lost] = np.nan
            errors[model.standardized_variances(lost[:, None], np.ones((len(lost), 1, 1))) > 1e-18] = np.nan
        parameters = [
            Parameter(
                *self._term(k),
                bool(model.free[k]),
                float(model.values[k]),
                float(gaussian[k]),
                float(sandwich[k]) if robust else math.nan,
                math.erfc(abs(model.values[k] / gaussian[k]) / math.sqrt(2)),
                float(standardized[k]),
                float(errors[k]),
            )
            for k in range(len(model.values))
            if model.is_path[k] or specification.names[model.first[k]] not in specification.exogenous
        ]
        written = {frozenset(pair): number for number, pair in enumerate(specification.paths)}

        def place(row: Parameter) -> tuple[int, bool, int]:
            number = 0 if row.operator == "~~" else written[frozenset((row.left, row.right))]
            return ("=~", "~", "~~").index(row.operator), row.left == row.right, number

        return tuple(sorted(parameters, key=place))

    def _term(self, position: int) -> tuple[str, str, str]:
        model, names = self.fitted.model, self.specification.names
        first, second = names[model.first[position]], names[model.second[position]]
        if not model.is_path[position]:
            return first, "~~", second
        return (first, "=~", second) if self.specification.is_loading((first, second)) else (second, "~", first)

    def _problems(self) -> Iterator[str]:
        model, names = self.fitted.model, self.specification.names
        if not self.fitted.converged:
            yield "The fit did not converge, so none of these figures can be trusted."
        if lost := [" ".join(self._term(k)) for k in np.flatnonzero(model.free)[self.uncertainty.unidentified]]:
            yield (
                f"The model is not identified: other values of {listing(lost)} fit just as well. "
                "Fix a value, drop a path, or add an indicator."
            )
        if negative := [names[node] for node in np.flatnonzero(model.values[: model.nodes] < 0)]:
            yield (
                f"A variance is negative (a Heywood case): {listing(negative)}. "
                "The model is probably wrong there, or the rows are too few."
            )
        elif model.hidden and np.linalg.eigvalsh(model.with_values(_correlations(model)).error_covariance())[0] < -1e-6:
            yield "The covariances of the factors or errors are impossible together, as with a correlation above 1."
        seen = self.rows.seen[:, :-1].astype(np.float32)
        if self.rows.gapped and len(apart := np.argwhere(np.triu(seen.T @ seen == 0))):
            pairs = [f"{names[one]} and {names[other]}" for one, other in apart]
            yield f"No row has both {listing(pairs, 3)}, so the chi-square has fewer degrees of freedom than it counts."


def _correlations(model: Model) -> Floats:
    return np.where(model.is_variance, 1.0, np.nan_to_num(model.standardized()))
