"""Evidence for one direction from the exact likelihood of chains. A `gain` is in nats a row."""

import math
from typing import NamedTuple

import numpy as np

from unobserved.methods.pair.chain_kernels import LOCATION, SCALE
from unobserved.methods.pair.chains import Model, best, fit_additive, fit_cascades, fit_rivals
from unobserved.methods.pair.grid import Table

_DEEPEST = 2  # a deeper cascade can mimic nearly anything, the reverse direction included


class Models(NamedTuple):
    cascades: list[Model]  # by depth, with Gaussian noise
    flexible: list[Model]  # by depth, with noise of any shape
    uneven: Model  # location-scale noise of any shape

    @property
    def by_depth(self) -> list[Model]:
        return [best(list(pair)) for pair in zip(self.cascades, self.flexible, strict=True)]


def fit_models(table: Table) -> Models:
    cascades = fit_cascades(fit_additive(table), _DEEPEST)
    flexible, uneven = fit_rivals(cascades[0])
    return Models(cascades, [flexible, *(model.improved(60, flexible=True) for model in cascades[1:])], uneven)


def measure_grid(models: Models) -> dict[str, float]:
    table = models.uneven.table
    top = best([*models.by_depth, models.uneven])
    measures = {"uneven.grid_gain": models.uneven.merit, "cascade.best_gain": top.merit}
    measures |= {
        "additive.grid_gaussian_gain": models.cascades[0].merit,
        "additive.grid_gain": models.flexible[0].merit,
    }
    for model, flexible in zip(models.cascades[1:], models.flexible[1:], strict=True):
        name = f"cascade.{model.depth}"
        roughness = [np.minimum(axis.roughness, 1e9) for axis in model.axes[:-1]] * model.terms[:, LOCATION] ** 2
        measures |= {
            f"{name}_gaussian_gain": model.merit,
            f"{name}_gain": flexible.merit,
            f"{name}_excess": math.asinh((model.merit - models.cascades[model.depth - 1].merit) * 100),
            # To mimic the reverse direction, a cascade needs sharp functions and little noise.
            f"{name}_first_roughness": math.log(1 + roughness[0].sum()),
            f"{name}_later_roughness": math.log(1 + roughness[1:].sum()),
            f"{name}_first_noise": float(np.clip(model.terms[0, SCALE, 0], -4, 1)),
            f"{name}_last_noise": float(np.clip(model.terms[-1, SCALE, 0], -4, 1)),
        }
    expected = table.counts.sum(1, keepdims=True) * top.chances()
    # Freeman-Tukey residuals have a known spread even in sparse cells.
    misfit = (np.sqrt(table.counts) + np.sqrt(table.counts + 1) - np.sqrt(4 * expected + 1)) ** 2
    measures["cascade.misfit"] = math.log((misfit.sum() + 1) / (np.minimum(expected, 1).sum() + 1))
    measures["cascade.outliers"] = float(np.clip(top.outlier_log_odds, -9, 0))
    return measures
