"""Results that the first release saved still open whole, and still answer follow-up questions."""

import json
from pathlib import Path

import pytest

import unobserved

SAVED = Path(__file__).parent / "format_1"
TABLE = SAVED / "table.csv"
PLAIN = {"exclude": ["probe", "day"]}
GRAPHS = {"auto": PLAIN, "rlci": PLAIN, "pc": PLAIN, "auto_time": {"exclude": "probe", "time": "day", "group": "site"}}


def contains(now, then):
    """Keys may have been added since, at any depth."""
    if isinstance(then, dict):
        return all(key in now and contains(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(contains, now, then, strict=True))
    return now == then


@pytest.mark.parametrize("name", [*GRAPHS, "pair"])
def test_nothing_is_lost(name):
    path = SAVED / f"{name}.json"
    result = unobserved.load(path)
    assert contains(result.to_dict(), json.loads(path.read_text()))
    assert result.summary()


@pytest.mark.parametrize("name", GRAPHS)
def test_diagnostics_accept_the_original_table(name):
    assert unobserved.diagnose(unobserved.load(SAVED / f"{name}.json"), TABLE, **GRAPHS[name]).sentences


@pytest.mark.parametrize("name", ["auto", "auto_time"])
def test_the_hidden_cause_is_still_identified(name):
    answer = unobserved.identify(unobserved.load(SAVED / f"{name}.json"), TABLE, **GRAPHS[name])
    assert answer.table.query("hidden == 'H1'").column.iloc[0] == "probe"


def test_the_other_follow_up_calls_answer(tmp_path):
    result = unobserved.load(SAVED / "auto.json")
    assert unobserved.self_check(result, TABLE, **PLAIN).sentences
    assert unobserved.adjustment_set(result, "dose", "growth").verdict
    for extension in ("html", "graphml", "dagitty", "csv"):
        result.save(tmp_path / f"again.{extension}")
        assert "growth" in (tmp_path / f"again.{extension}").read_text()
