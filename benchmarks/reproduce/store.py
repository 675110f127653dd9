"""Every answer is saved as it arrives, so that an interrupted run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from .method import Answer, Method
from .worker import Worker


class Store:
    """Answers by method and by the content of the table, so that changed data never meet an old answer."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(path, isolation_level=None)
        self.database.execute("CREATE TABLE IF NOT EXISTS answers (method, data, answer, PRIMARY KEY (method, data))")

    def close(self) -> None:
        self.database.close()

    def forget(self, names: Iterable[str]) -> None:
        self.database.executemany("DELETE FROM answers WHERE method = ?", [(name,) for name in names])

    def answers(self, method: Method, tables: Iterable[pd.DataFrame], cap: float) -> list[Answer]:
        """The method's answer to each table, fitted only where none is saved."""
        with closing(Worker(method, cap)) as worker:
            return [self._answer(worker, table) for table in tables]

    def _answer(self, worker: Worker, table: pd.DataFrame) -> Answer:
        key = worker.method.name, _digest(table)
        saved = self.database.execute("SELECT answer FROM answers WHERE method = ? AND data = ?", key).fetchone()
        if saved:
            return json.loads(saved[0])
        text = json.dumps(worker.fit(table))
        self.database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", (*key, text))
        return json.loads(text)


def _digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(repr(list(table)).encode() + table.to_numpy(np.float32).tobytes()).hexdigest()
