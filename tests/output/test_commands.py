import json

import pandas as pd
import pytest

from unobserved import simulate
from unobserved.cli import main


@pytest.fixture
def run(truth_of, tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds pond.csv, weather.csv and the true graph as pond.json."""
    system = simulate.demo_system(rows=600)
    monkeypatch.chdir(tmp_path)
    system.data.to_csv("pond.csv", index=False)
    system.hidden_values.rename(columns={"temperature": "=warmth"}).to_csv("weather.csv", index=False)
    truth_of(system).save("pond.json")

    def command(line):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        return stopped.value.code, *capsys.readouterr()

    return command


def test_report_renders_a_saved_result(run, tmp_path):
    assert run("report pond.json") == (0, "", "Wrote pond.html\n")
    assert run("report pond.json --out near.svg --out pond.sif --around rainfall")[0] == 0
    assert "nutrients" in (tmp_path / "near.svg").read_text()
    assert "oxygen" not in (tmp_path / "near.svg").read_text()
    assert "temperature\thidden_causes\toxygen" in (tmp_path / "pond.sif").read_text()


def test_identify_prints_and_saves_the_ranking(run):
    code, out, _ = run("identify pond.json pond.csv --among weather.csv --out ranks.csv")
    assert code == 0
    assert "could be =warmth" in out
    assert pd.read_csv("ranks.csv").column.tolist() == ["'=warmth"]


def test_json_answers(run):
    assert json.loads(run("adjust pond.json algae oxygen --json")[1])["obstacles"] == ["temperature"]
    assert "explains every" in json.loads(run("diagnose pond.json pond.csv --json")[1])["sentences"][0]
    assert json.loads(run("check pond.json pond.csv --json")[1])["table"] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report missing.json", "No such file"),
        ("report pond.csv", "not a saved result"),
        ("report pond.json --out pond.json", "overwrite an input"),
        ("report pond.json --out a.sif --out a.png --around algea", "Did you mean 'algae'"),
        ("report pond.json --around algae", "applies to pictures"),
        ("identify pond.json pond.csv --among weather.csv --out weather.csv", "overwrite an input"),
        ("diagnose pond.json pond.csv --samples weather.csv --out weather.csv", "overwrite an input"),
        ("diagnose pond.json pond.csv --out fit.png", ".csv"),
        ("diagnose pond.json pond.csv --exclude algae", "same options"),
        ("adjust pond.json temperature algae", "no measured variable"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(run, tmp_path, line, message):
    code, out, err = run(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert len(list(tmp_path.iterdir())) == 3
