"""How well a fitted model reproduces the covariance matrix: the chi-square test and the usual fit indices.

CFI and TLI compare the model with one of independent variables. RMSEA is the misfit for each degree of freedom and
row, and SRMR the typical residual correlation.

Reference: Hu and Bentler (1999), Cutoff criteria for fit indexes in covariance structure analysis.
"""

import math
from typing import Any

import numpy as np

from unobserved.core.arrays import Floats
from unobserved.sem.fitting import Fit


def fit_indices(fitted: Fit) -> dict[str, float]:
    """chi2, df, cfi, tli, rmsea, srmr, bic, log_likelihood and rows. Where the matrix is singular, most are NaN."""
    observed, size = fitted.observed, fitted.model.measured
    rows, variances = observed.effective_rows, observed.covariance.diagonal()
    saturated = observed.saturated_deviance if math.isfinite(observed.saturated_deviance) else math.nan
    chi2 = float(np.maximum(rows * (fitted.deviance - saturated), 0))
    baseline = rows * (np.log(variances).sum() + size - saturated)
    moments = size * (size + 1) // 2
    return {
        **comparative_indices(chi2, moments - fitted.rank, baseline, moments - size, rows),
        "srmr": srmr(observed.covariance, fitted.model.implied_covariance),
        "bic": float(fitted.rank * math.log(rows) - 2 * fitted.log_likelihood),
        "log_likelihood": float(fitted.log_likelihood),
        "rows": rows,
    }


def srmr(observed: Floats, implied: Floats) -> float:
    squares, weights = observed - implied, 1 / observed.diagonal()
    squares *= squares
    total = weights @ squares @ weights + squares.diagonal() @ weights**2
    return math.sqrt(total / (len(squares) * (len(squares) + 1)))


def comparative_indices(chi2: float, df: int, baseline: float, baseline_df: int, rows: float) -> dict[str, float]:
    """chi2, df, cfi, tli and rmsea, from the chi-squares of a model and of its baseline."""
    if math.isnan(chi2):
        return {"chi2": chi2, "df": df, "cfi": math.nan, "tli": math.nan, "rmsea": math.nan}
    excess = max(chi2 - df, 0) if df else 0.0
    baseline_ratio = baseline / max(baseline_df, 1)
    return {
        "chi2": chi2,
        "df": df,
        "cfi": float(1 - excess / max(baseline - baseline_df, excess)) if excess else 1.0,
        "tli": float((baseline_ratio - chi2 / df) / (baseline_ratio - 1)) if df and baseline_ratio > 1 else 1.0,
        "rmsea": math.sqrt(excess / (df * rows)) if df else 0.0,
    }


def with_test(indices: dict[str, float], rows: float) -> dict[str, Any]:
    """The same, with the chi-square's `p_value` and the 90% `rmsea_interval`."""
    from scipy.special import chdtrc, chndtr, chndtrinc

    chi2, df = indices["chi2"], indices["df"]
    if not df:
        return indices | {"p_value": None, "rmsea_interval": (0.0, 0.0)}
    bounds = [chndtrinc(chi2, df, share) if chndtr(chi2, df, 0) > share else 0.0 for share in (0.95, 0.05)]
    interval = tuple(math.sqrt(bound / (df * rows)) for bound in bounds)
    return indices | {"p_value": float(chdtrc(df, chi2)), "rmsea_interval": interval}
