import csv
import os
import re
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from unobserved import GraphResult, InputError, adjustment_set
from unobserved.export import FORMATS, check_target
from unobserved.results.diagram import arcs, node_kinds
from unobserved.results.findings import Edge


@pytest.fixture
def saved(awkward, tmp_path):
    def save(extension):
        awkward.save(tmp_path / f"graph{extension}")
        return tmp_path / f"graph{extension}"

    return save


def relations(result):
    return {(arc.source, arc.target): arc.relation for arc in arcs(result)}


def both_ways(result):
    return relations(result) | {(arc.target, arc.source): arc.relation for arc in arcs(result) if not arc.directed}


def test_every_kind_of_link_has_its_own_relation(awkward):
    found = relations(awkward)
    assert len(found) == 15
    assert found["HLA-A", "a, b"] == "causes"
    assert found["<i>x</i>", "=1+1"] == "undirected"
    assert found["HLA-A", "H2"] == found["H1", "größe"] == "hidden_causes"
    assert found["H1", "H2"] == "hidden_undirected"
    assert found["C1", "</script>&amp;"] == "candidate_causes"


def test_graphml_by_a_plain_xml_parser(awkward, saved):
    root = ElementTree.parse(saved(".graphml")).getroot()
    keys = {key.get("id"): key.get("attr.name") for key in root.iterfind("{*}key")}

    def attribute(element, name):
        return next(data.text for data in element if keys[data.get("key")] == name)

    assert {node.get("id"): attribute(node, "kind") for node in root.iterfind(".//{*}node")} == node_kinds(awkward)
    edges = {
        (edge.get("source"), edge.get("target")): attribute(edge, "interaction") for edge in root.iterfind(".//{*}edge")
    }
    assert edges == both_ways(awkward)


@pytest.mark.parametrize(("extension", "read"), [(".graphml", nx.read_graphml), (".gml", nx.read_gml)])
def test_networkx_reads_its_formats_back(awkward, saved, extension, read):
    graph = read(saved(extension))
    assert dict(graph.nodes(data="kind")) == node_kinds(awkward)
    assert nx.get_edge_attributes(graph, "relation") == both_ways(awkward)
    assert graph.edges["H1", "=1+1"]["strength"] == -0.5


@pytest.mark.filterwarnings("ignore:One or more unknown entities")  # igraph does not decode numeric ones
def test_gml_by_igraph(awkward, saved):
    graph = pytest.importorskip("igraph").Graph.Read_GML(str(saved(".gml")))
    assert graph.vs["kind"] == list(node_kinds(awkward).values())
    assert sorted(graph.es["relation"]) == sorted(both_ways(awkward).values())


def unquoted(text):
    return re.sub(r"\\(.)", r"\1", text[1:-1])


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_dot_by_pydot(awkward, saved):
    (graph,) = pytest.importorskip("pydot").graph_from_dot_file(saved(".dot"), encoding="utf-8")
    assert {unquoted(node.get_name()): node.get("kind") for node in graph.get_nodes()} == node_kinds(awkward)
    edges = {(unquoted(edge.get_source()), unquoted(edge.get_destination())): edge for edge in graph.get_edges()}
    assert {ends: edge.get("relation") for ends, edge in edges.items()} == relations(awkward)
    assert edges["<i>x</i>", "=1+1"].get("dir") == "none"


def test_sif(awkward, saved):
    rows = [line.split("\t") for line in saved(".sif").read_text(encoding="utf-8").splitlines()]
    assert {(row[0], row[2]): row[1] for row in rows[:-1]} == relations(awkward)
    assert rows[-1] == ["alone here", ""]


def test_dagitty_marks_latents_candidates_and_undirected_edges(saved):
    lines = saved(".dagitty").read_text(encoding="utf-8").splitlines()
    expected = {'"H1" [latent]', '"C1 (candidate)" [latent]', '"<i>x</i>" -- "=1+1"', '"H1" -> "größe"', '"alone here"'}
    assert r'"say \"hi\"\ "' in lines
    assert lines[0] == "pdag {"
    assert expected <= set(lines)


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_edge_csv_holds_every_link_and_no_formula(awkward, saved):
    _, *rows = cells(saved(".csv"))
    assert {(row[0].removeprefix("'"), row[1].removeprefix("'")): row[2] for row in rows} == relations(awkward)
    assert rows[1][:6] == ["<i>x</i>", "'=1+1", "undirected", "observed", "False", "-0.25"]


def test_the_matrix_has_causes_in_rows(awkward, saved):
    matrix = pd.read_csv(saved(".matrix.csv"), index_col=0)
    assert matrix.index.name == "cause \\ effect"
    assert (matrix.loc["HLA-A", "a, b"], matrix.loc["a, b", "HLA-A"]) == (0.5, 0)
    assert matrix.loc["'=1+1", "<i>x</i>"] == matrix.loc["<i>x</i>", "'=1+1"] == -0.25
    assert matrix.loc["C1 (candidate)", "</script>&amp;"] == 0.5
    assert (awkward.matrix().index.name, awkward.matrix().columns.name) == ("cause", "effect")


def test_hidden_values_are_saved_under_their_row_labels(awkward, saved):
    assert cells(saved(".values.csv"))[:3:2] == [["row", "H1"], ["'=r2", str(awkward.hidden[0].values[1])]]


@pytest.mark.parametrize("extension", FORMATS["graph"])
def test_every_format_takes_control_characters_and_an_empty_graph(extension, tmp_path):
    names = ("a\x00\x1b", "b\tc\nd")
    for edges in ((), (Edge(*names, True, 0.0),)):
        path = tmp_path / f"graph{extension.upper()}"
        GraphResult(names, edges).save(path)
        if extension in (".svg", ".graphml"):
            assert r"a\x00\x1b" in "".join(ElementTree.parse(path).getroot().itertext())
        elif extension == ".sif":
            assert path.read_text().count("\t") == 2
        else:
            assert path.stat().st_size > 0


@pytest.mark.parametrize(
    ("failure", "raised"), [(OSError(28, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_write_leaves_the_earlier_file_whole(awkward, tmp_path, monkeypatch, failure, raised):
    def fail(_):
        raise failure

    path = tmp_path / "result.json"
    GraphResult(("a", "b")).save(path)
    earlier = path.read_text()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        awkward.save(path)
    assert path.read_text() == earlier
    assert list(tmp_path.iterdir()) == [path]


def test_saving_keeps_a_link_and_its_file_mode(awkward, tmp_path):
    target, link = tmp_path / "target.txt", tmp_path / "link.txt"
    target.touch(0o600)
    link.symlink_to(target)
    awkward.save(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert "H1" in target.read_text(encoding="utf-8")


def test_bad_targets_are_refused(tmp_path):
    (tmp_path / "folder.json").mkdir()
    for name, kind, message in [
        ("a.xyz", "graph", "graphml"),
        ("a.graphml", "pair", "this pair"),
        ("missing/a.json", "graph", "does not exist"),
        ("folder.json", "graph", "a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            check_target(tmp_path / name, kind)


def test_dowhy_gets_nothing_that_the_user_did_not_settle(graph):
    result = graph("A--B B--C X->Y", candidates={"C1": "XY"})
    with pytest.raises(InputError, match="C1"):
        result.to_dowhy(orient_rest=True)
    with pytest.raises(InputError, match="B -- C"):
        result.to_dowhy(candidates="reject", arrows=[("B", "A")])
    with pytest.raises(InputError, match="settles nothing"):
        result.to_dowhy(candidates="reject", arrows=[("Y", "X")])
    with pytest.raises(InputError, match="cycle"):
        graph("A->B B->C A--C").to_dowhy(arrows=[("C", "A")])
    settled = {
        choice: set(result.to_dowhy(candidates=choice, arrows=[("C", "B")], orient_rest=True).edges)
        for choice in ("accept", "reject", "both")
    }
    assert settled["reject"] == {("C", "B"), ("B", "A"), ("X", "Y")}
    assert settled["accept"] == {("C", "B"), ("B", "A"), ("C1", "X"), ("C1", "Y")}
    assert settled["both"] == settled["accept"] | settled["reject"]


@pytest.mark.filterwarnings("ignore")
def test_dowhy_sees_the_confounding(graph, monkeypatch):
    dowhy = pytest.importorskip("dowhy")
    if not hasattr(nx.algorithms, "d_separated"):  # DoWhy 0.8, the last to accept Python 3.14, calls it so
        monkeypatch.setattr(nx.algorithms, "d_separated", nx.is_d_separator, raising=False)
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("XYZ"))
    confounded = graph("X->Y Z->Y", {"H1": "XY"}, variables="XYZ")
    blockable = graph("X->Y Z->Y", {"H1": "XZ"}, variables="XYZ")

    def back_door(result):
        model = dowhy.CausalModel(data, "X", "Y", graph="".join(nx.generate_gml(result.to_dowhy())))
        estimand = model.identify_effect(proceed_when_unidentifiable=True)
        return estimand.estimands["backdoor"] and estimand.get_backdoor_variables()

    assert back_door(confounded) is None
    assert back_door(blockable) == ["Z"]
    assert back_door(replace(confounded, hidden=())) is not None


def test_a_common_cause_that_tracks_a_column_still_confounds(graph):
    result = graph("X->Y", candidates={"C1": "XY"})
    result = replace(result, candidates=(replace(result.candidates[0], replaces=(), tracks="the column batch"),))
    assert set(result.to_dowhy(candidates="reject").successors("C1")) == {"X", "Y"}
    assert "C1 tracks the column batch: adjust for that" in adjustment_set(result, "X", "Y").summary()
