"""The folder of public data sets."""

from pathlib import Path

import pandas as pd


def read(folder: Path, name: str, file: str = "data") -> pd.DataFrame:
    """`folder/name/file.csv`, which may be compressed."""
    for path in (folder / name / f"{file}.csv", folder / name / f"{file}.csv.gz"):
        if path.is_file():
            return pd.read_csv(path)
    raise FileNotFoundError(f"{folder / name / file}.csv is missing. docs/reproduction.md says where to get it.")
