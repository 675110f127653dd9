"""Sparse tables of cells by genes: AnnData, and the MatrixMarket files of 10x Genomics."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unobserved.core.errors import InputError
from unobserved.core.wording import listing
from unobserved.io.limits import check_cells
from unobserved.io.table import Format, Table, named, numbered, plain_name

MATRIX_MARKET = re.compile(r"(.*?)(?:matrix)?\.mtx(?:\.gz|\.bz2)?", re.IGNORECASE)


def read_h5ad(path: Path, form: Format, keep: Collection[str] | None) -> Table:
    try:
        import anndata
    except ImportError:
        raise InputError('h5ad files need an extra. Install it with: pip install "unobserved[h5ad]"') from None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")
        return from_anndata(anndata.read_h5ad(path), form.sheet, keep)


def from_anndata(cells: Any, sheet: str | None, keep: Collection[str] | None) -> Table:
    """`X`, a layer or `raw`, of an object in memory or backed by its file."""
    layers, raw = getattr(cells, "layers", {}), getattr(cells, "raw", None)
    choices = ["X"] * (cells.X is not None) + [name for name in layers if name] + ["raw"] * (raw is not None)
    if (chosen := sheet or "X") not in choices:
        raise InputError(f"Choose the matrix with --sheet. There are: {listing(choices, 30) or 'none'}.")
    holder: Any = raw if chosen == "raw" and chosen not in layers else cells
    matrix: Any = holder.X if chosen not in layers else layers.get(chosen)
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    sheets = getattr(cells, "obs", pd.DataFrame(index=cells.obs_names))
    table = _dense(matrix, list(map(plain_name, holder.var_names)), cells.obs_names, keep)
    others = [name for name in choices if name != chosen]
    table = replace(table, annotations=sheets)
    return table.noting(f"Read the matrix {chosen!r}, and not: {listing(others)}.") if others else table


def read_matrix_market(path: Path, form: Format, keep: Collection[str] | None) -> Table:
    """Genes are in rows, as Cell Ranger writes them, unless `transpose` is False or the lists beside it say not."""
    from scipy.io import mmread

    matrix = mmread(path, spmatrix=False)
    features, barcodes = _list_beside(path, "features", "genes"), _list_beside(path, "barcodes")
    lengths = tuple(None if names is None else len(names) for names in (features, barcodes))

    def fits(shape: Sequence[int]) -> bool:
        return all(length in (None, size) for length, size in zip(lengths, shape, strict=True))

    genes_in_rows = fits(matrix.shape) if form.transpose is None else form.transpose
    if not fits(matrix.shape if genes_in_rows else matrix.shape[::-1]):
        raise InputError(f"its shape, {matrix.shape}, does not fit the lists of features and barcodes beside it.")
    matrix = matrix.T if genes_in_rows else matrix
    genes = numbered(matrix.shape[1]) if features is None else _gene_names(features, keep or ())
    index = None if barcodes is None else pd.Index(barcodes[0]).rename(None)
    table = _dense(matrix.tocsr() if hasattr(matrix, "tocsr") else matrix, genes, index, keep)
    note = f"Read {matrix.shape[0]:,} cells by {matrix.shape[1]:,} genes"
    note += ", taking the file's rows for genes (--no-transpose does not)." if genes_in_rows else "."
    return replace(table, oriented=True).noting(note)


def _list_beside(path: Path, *kinds: str) -> pd.DataFrame | None:
    match = MATRIX_MARKET.fullmatch(path.name)
    names = (f"{match[1] if match else ''}{kind}.tsv{ending}" for kind in kinds for ending in ("", ".gz"))
    found = next((path.with_name(name) for name in names if path.with_name(name).is_file()), None)
    return None if found is None else pd.read_csv(found, sep="\t", header=None, dtype=str, keep_default_na=False)


def _gene_names(features: pd.DataFrame, keep: Collection[str]) -> list[str]:
    """The symbols, unless the list to keep holds IDs."""
    columns = features.columns[1::-1] if features.shape[1] > 1 else features.columns
    return list(map(plain_name, features[max(columns, key=lambda column: features[column].isin(keep).sum())]))


def _dense(matrix: Any, genes: list[str], index: pd.Index | None, keep: Collection[str] | None) -> Table:
    """Only the genes in `keep` are made dense; all of them count towards each cell's depth."""
    chosen = [position for position, gene in enumerate(genes) if keep is None or gene in keep]
    if not chosen:
        raise InputError(f"None of the genes to keep is there. Their names look like {genes[0]!r}.")
    check_cells(matrix.shape[0], len(chosen))
    matrix = matrix if hasattr(matrix, "toarray") else np.asarray(matrix)
    part = matrix[:, chosen]
    table = Table(pd.DataFrame(part.toarray() if hasattr(part, "toarray") else part, index=index, copy=False))
    if len(chosen) < len(genes):
        totals = np.asarray(matrix.sum(axis=1), dtype=float).ravel() if len(genes) >= 2 * len(chosen) else None
        table = replace(table, totals=totals).noting(f"Read {len(chosen):,} of the {len(genes):,} genes.")
    return named(table, [genes[position] for position in chosen])
