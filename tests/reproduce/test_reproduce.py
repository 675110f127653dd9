import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.reproduce.experiments import GraphRun, PairRun
from benchmarks.reproduce.graph_cases import GraphCase, graph_cases
from benchmarks.reproduce.graph_methods import GRAPH_METHODS, from_heads, from_links
from benchmarks.reproduce.graph_scores import score, score_runs
from benchmarks.reproduce.method import Method
from benchmarks.reproduce.pair_cases import Point, draw, true_sign
from benchmarks.reproduce.pair_methods import PAIR_METHODS
from benchmarks.reproduce.pair_scores import credits_by_method, lead
from benchmarks.reproduce.plan import FULL, QUICK, ROOT
from benchmarks.reproduce.store import Store

METHODS = {method.name: method for method in GRAPH_METHODS + PAIR_METHODS}
CASE = GraphCase(
    "fork",
    [pd.DataFrame(columns=list("HABCD"))],
    ("H",),
    pd.DataFrame([("H", "A"), ("H", "B"), ("B", "C"), ("C", "D")], columns=["cause", "effect"]),
)


def tables(*values):
    return [pd.DataFrame({"x": [value]}) for value in values]


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A method that logs its fits, and spins, overreaches or fails for the values 1, 2 and 3."""
    (tmp_path / "toy_method.py").write_text(
        "from pathlib import Path\n"
        "def fit(table):\n"
        "    value = int(table.x[0])\n"
        "    with Path(__file__).with_name('log').open('a') as log:\n"
        "        log.write(str(value))\n"
        "    while value == 1: pass\n"
        "    if value == 2: bytes(8 << 30)\n"
        "    assert value != 3\n"
        "    return {'score': value}\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "toy_method", raising=False)
    monkeypatch.setattr("benchmarks.reproduce.worker._ONE_THREAD", ())  # it would outlast the test
    return Method("toy", "Toy", "toy_method", __import__("toy_method").fit)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_a_cap_stops_one_fit_and_the_next_still_runs(toy, tmp_path):
    with closing(Store(tmp_path / "cache")) as store:
        answers = store.answers(toy, tables(1, 2, 5), cap=0.2)
    assert [answer.get("stopped") for answer in answers] == ["over the time cap", "over the memory cap", None]
    assert answers[2]["score"] == 5


def test_a_broken_run_resumes_and_a_forgotten_method_is_fitted_anew(toy, tmp_path):
    with closing(Store(tmp_path / "cache")) as store, pytest.raises(ChildProcessError, match="Toy"):
        store.answers(toy, tables(4, 3, 5), cap=60)
    with closing(Store(tmp_path / "cache")) as store:
        assert [answer["score"] for answer in store.answers(toy, tables(4, 5), cap=60)] == [4, 5]
        store.forget(["toy"])
        store.answers(toy, tables(4), cap=60)
    assert (tmp_path / "log").read_text() == "4354"


def test_a_quick_run_keeps_away_from_the_docs_and_the_full_cache():
    assert QUICK.page.is_relative_to(ROOT / "build")
    assert QUICK.cache != FULL.cache


def test_two_headed_links_become_hidden_causes_by_clique():
    links = [(a, b, True, True) for a, b in ("AB", "BC", "AC", "CD")]
    answer = from_links([*links, ("D", "E", True, False), ("E", "F", False, False)])
    assert answer == {"edges": [("E", "D", True), ("E", "F", False)], "hidden": [["A", "B", "C"], ["C", "D"]]}


def test_a_lingam_matrix_has_effects_in_its_rows():
    heads = np.array([[0, 0, 0], [0.7, 0, np.nan], [0, np.nan, 0]]) != 0
    assert from_heads(pd.Index(list("ABC")), heads, heads) == {"edges": [("A", "B", True)], "hidden": [["B", "C"]]}


def test_the_pc_baseline_points_into_a_collider():
    pytest.importorskip("causallearn")
    a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    answer = METHODS["pc"].fit(pd.DataFrame({"A": a, "C": a + b + noise, "B": b}))
    assert sorted(answer["edges"]) == [("A", "C", True), ("B", "C", True)]


def test_a_claim_needs_two_true_children_and_an_empty_graph_is_not_precise():
    right = score({"edges": [("B", "C", True), ("C", "D", False)], "hidden": [["A", "B"]]}, CASE)
    assert right == {"precision": 0.75, "recall": 0.75, "f1": 0.75, "found": 1, "false": 0}
    assert score({"edges": [], "hidden": [["A", "D"]]}, CASE).items() >= {"found": 0, "false": 1}.items()
    assert score({"edges": [], "hidden": []}, CASE)["precision"] == 0


def test_a_stopped_fit_is_left_out_and_marked():
    stopped, claim = {"stopped": "over the time cap"}, {"edges": [], "hidden": [["A", "B"]]}
    row = score_runs([GraphRun(CASE, METHODS["rcd"], [stopped, claim], [stopped, stopped])]).loc["RCD", "fork"]
    assert (row.found, row.partial, row.stopped, row.stopped_whole) == (1, True, "", "over the time cap")


def test_no_answer_earns_half_and_leads_use_common_pairs():
    point = Point("fair")
    default = [{"score": score} for score in (1, -1, -1, 1)]  # right, right, wrong, wrong
    rival = [{"score": 1, "verdict": "undecided"}, {"score": -1, "verdict": "y->x"}]
    scored = credits_by_method(
        [PairRun(METHODS["auto"], {point: default}, {}), PairRun(METHODS["gp-anm"], {point: rival}, {})]
    )
    assert scored["Default"][point].tolist() == [1, 1, 0, 0]
    assert lead(scored["GP ANM, by significance"], scored["Default"], point)[:2] == (0.75, 1)


def test_the_published_generator_leaks_whichever_way_a_pair_is_stored():
    point, plan = Point("published", rows=1000), replace(QUICK, pairs=20)
    right = [METHODS["leak"].fit(draw(plan, point, number))["score"] * true_sign(number) > 0 for number in range(20)]
    assert sum(right[::2]) >= 8
    assert sum(right[1::2]) >= 8


def test_a_missing_data_set_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="netsim_sim1"):
        graph_cases(tmp_path, 1)
