import numpy as np
import pandas as pd
import pytest

from unobserved.cli import main


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    """Four independent columns, with few enough digits to survive any file format."""
    return pd.DataFrame(rng.normal(size=(120, 4)).round(3), columns=list("abcd"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command, in this process and in an empty folder: its exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return command
