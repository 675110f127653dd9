"""Writes the tables that are timed. It runs as a process of its own, whose memory is not counted."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

import unobserved
from unobserved.simulate import cascade, network

from .cases import LONG_ROWS, SEED


def _network(path: Path, variables: int, rows: int, hidden: int, **settings: object) -> pd.DataFrame:
    system = network(SEED, variables=variables, rows=rows, hidden=hidden, **settings)
    path.with_suffix(".truth").write_text(json.dumps(system.arrows))
    return system.data


def _factors(rows: int, loadings: np.ndarray, rng: np.random.Generator, shown: bool = False) -> pd.DataFrame:
    """Columns driven by factors, which are among them if `shown`."""
    factors = rng.laplace(size=(rows, len(loadings)))
    values = factors @ loadings + rng.laplace(size=(rows, loadings.shape[1]))
    return pd.DataFrame(np.hstack([factors, values]) if shown else values).add_prefix("v")


def _table(path: Path) -> pd.DataFrame:
    """Names such as net-100x2000 give the kind, the variables and the rows."""
    kind, _, size = path.name.partition(".")[0].partition("-")
    variables, rows = map(int, size.split("x"))
    rng = np.random.default_rng(SEED)
    match kind:
        case "net":
            return _network(path, variables, rows, max(variables // 20, 2))
        case "gaussian":
            return _network(path, variables, rows, 0, degree=4, noise="gaussian")
        case "dense":
            return _network(path, variables, rows, 0, degree=variables / 4)
        case "gaps":
            return _network(path, variables, rows, variables // 20, missing=0.1)
        case "panel":
            table = network(SEED, variables=variables, rows=rows, hidden=variables // 20).data
            return table.assign(subject=np.arange(rows) % 50, day=np.arange(rows) // 50, age=rng.normal(size=rows))
        case "hubs":
            hubs = variables // 101
            return _factors(rows, np.eye(hubs).repeat(100, axis=1) * rng.uniform(0.5, 1, 100 * hubs), rng, shown=True)
        case "factor":
            return _factors(rows, rng.uniform(0.5, 1, (1, variables)), rng)
        case "genes":  # modules of 50 genes, as counts at uneven depth
            modules = rng.normal(size=(rows, variables // 50)).repeat(50, axis=1) * rng.uniform(0, 0.6, variables)
            levels = rng.normal(4, 1.2, variables) + rng.normal(0, 0.3, (rows, 1))
            rates = np.exp(levels + modules + rng.normal(0, 0.3, (rows, variables)))
            return pd.DataFrame(rng.poisson(rates)).add_prefix("gene")
        case "pair":
            x, y = cascade(SEED, depth=2, rows=rows)[:2]
            return pd.DataFrame({"x": x, "y": y})
    raise ValueError(path.name)


def _write_long(path: Path) -> None:
    """Linear, so that each block of rows can be drawn afresh from the same model."""
    rng, block = np.random.default_rng(SEED), 1_000_000
    arrows = network(SEED, variables=50, rows=100, hidden=4).arrows
    path.with_suffix(".truth").write_text(json.dumps(arrows))
    observed = [f"X{number + 1}" for number in range(50)]
    names = [*observed, *sorted({cause for cause, _ in arrows} - {*observed})]
    effects = np.zeros((len(names), len(names)))
    for cause, effect in arrows:
        effects[names.index(effect), names.index(cause)] = rng.uniform(0.5, 0.9) * rng.choice([-1, 1])
    mixing = np.linalg.inv(np.eye(len(names)) - effects)[:50]
    with parquet.ParquetWriter(path, pa.schema(dict.fromkeys(observed, pa.float64()))) as writer:
        for _ in range(LONG_ROWS // block):
            values = mixing @ rng.standard_exponential((len(names), block))
            writer.write_table(pa.table(dict(zip(observed, values, strict=True))))


def write(path: Path) -> None:
    suffix = "".join(path.suffixes)
    if path.name == "long.parquet":
        return _write_long(path)
    table = _table(path)
    match suffix:
        case ".parquet":
            table.to_parquet(path)
        case ".csv" | ".csv.gz":
            table.to_csv(path, index=False, float_format="%.5g")
        case ".feather":
            table.to_feather(path)
        case ".xlsx":
            table.to_excel(path, index=False)
        case ".npy":
            np.save(path, table.to_numpy())
        case ".mat":
            from scipy.io import savemat

            savemat(path, {"table": table.to_numpy()})
        case ".h5ad":
            from anndata import AnnData

            cells = AnnData(table.to_numpy())
            for axis in (cells.obs, cells.var):
                axis.index = axis.index.astype(object)  # anndata cannot write Arrow strings
            cells.write_h5ad(path)
        case ".json":
            unobserved.discover(table).save(path)
        case ".toml":
            names = table.columns.tolist()
            path.write_text(f"tiers = {json.dumps([names[: len(names) // 2], names[len(names) // 2 :]])}\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        write(Path(name))
