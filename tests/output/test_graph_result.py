import copy
import json
import pickle
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unobserved
from unobserved import GraphResult, InputError
from unobserved.core.structure import Evidence, Latent, Link, Structure
from unobserved.results.labelling import fresh_names, label

EVIDENCE = Evidence("pattern", 3.0, "points", "Linearity.", "Edges.")


def test_names_are_carried_through(awkward):
    assert awkward.edges[0][:4] == ("HLA-A", "a, b", True, 0.5)
    first = awkward.hidden[0]
    assert dict(zip(first.children, first.loadings, strict=True)) == {"a, b": 0.75, "=1+1": -0.5, "größe": 0.5}
    assert awkward.hidden_links[0][:2] == ("H1", "H2")
    assert awkward.candidates[0].replaces == (("</script>&amp;", 'say "hi"\\'),)


def test_hidden_names_do_not_depend_on_column_order():
    latents = tuple(Latent("confounder", children, (0.5, 0.5), EVIDENCE) for children in ((0, 1), (2, 3)))
    forward, backward = (label(Structure((), latents), names) for names in ("ABCD", "DCBA"))
    assert forward.hidden == backward.hidden


@given(st.sets(st.sampled_from(["H1", "h3", "H4", "hidden2", "Hidden_1", "HIDDEN__3"])))
def test_hidden_names_never_collide_with_columns(taken):
    names = fresh_names(3, taken, "H", "Hidden")
    assert len(set(names)) == 3
    assert not {name.lower() for name in names} & {name.lower() for name in taken}


def test_a_result_is_immutable(awkward):
    with pytest.raises(FrozenInstanceError):
        awkward.edges = ()
    with pytest.raises(TypeError):
        awkward.settings["alpha"] = 1
    with pytest.raises(ValueError, match="read-only"):
        awkward.hidden[0].values[0] = 1
    before = json.dumps(awkward.to_dict())
    awkward.to_dict()["hidden"][0]["evidence"].clear()
    values = awkward.hidden_values()
    values.iloc[0, 0] = 99
    assert json.dumps(awkward.to_dict()) == before


def test_tables_are_labelled(awkward):
    assert awkward.edge_table().iloc[1, :5].tolist() == ["<i>x</i>", "=1+1", False, -0.25, False]
    assert awkward.stage("score").loc["HLA-A", "a, b"] == 0.5
    assert awkward.hidden_values().loc["=r2", "H1"] == awkward.hidden[0].values[1]
    with pytest.raises(InputError, match="score"):
        awkward.stage("skeleton")


def test_the_summary_keeps_claims_candidates_and_tracked_variables_apart(awkward):
    tracked = replace(
        awkward, hidden=(), hidden_links=(), candidates=(replace(awkward.candidates[0], tracks="row order"),)
    )
    assert "Found 3 hidden variables" in awkward.summary()
    assert "C1 could be" in awkward.summary()
    assert "<i>x</i> -- =1+1" in awkward.summary()
    assert "No hidden variable found. C1 merely tracks row order." in tracked.summary()


def test_the_summary_shows_control_characters_escaped():
    latent = Latent("confounder", (0, 1), (0.5, 0.5), EVIDENCE)
    summary = label(Structure((Link(0, 1, True, 0.5),), (latent,)), ["a\x1b[2J", "b\rc"]).summary()
    assert summary.replace("\n", "").isprintable()
    assert r"a\x1b[2J -> b\rc" in summary


def test_saving_loses_nothing(awkward, tmp_path):
    awkward.save(tmp_path / "result.json")
    loaded = unobserved.load(tmp_path / "result.json")
    assert json.loads((tmp_path / "result.json").read_text()) == awkward.to_dict()
    for field in (
        "variables",
        "edges",
        "hidden",
        "hidden_links",
        "candidates",
        "settings",
        "preparation",
        "notes",
        "seed",
    ):
        assert getattr(loaded, field) == getattr(awkward, field)
    pd.testing.assert_frame_equal(loaded.hidden_values(), awkward.hidden_values())
    pd.testing.assert_frame_equal(loaded.stage("score"), awkward.stage("score"))
    assert loaded == awkward == copy.deepcopy(awkward) == pickle.loads(pickle.dumps(awkward))


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(2, 10, 2),
        pd.Index([3, 1, 4, 1], name="plot"),
        pd.Index([0.5, 1e300, 2.0, 3.0]),
        pd.Index(["a", 1, 2.5, "b"]),
        pd.date_range("2024-03-30", periods=4),
        pd.date_range("2024-03-30", periods=4, tz="Europe/Berlin"),
        pd.date_range("2024-03-30T00:00+05:30", periods=4),
        pd.period_range("2024-01", periods=4, freq="M"),
        pd.to_timedelta([0, 1.5, 2, 3], unit="s"),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]], names=["subject", "visit"]),
    ],
)
def test_loaded_values_align_with_the_input(awkward, index, tmp_path):
    replace(awkward, index=index).save(tmp_path / "result.json")
    loaded = unobserved.load(tmp_path / "result.json").hidden_values().index
    assert loaded.tolist() == index.tolist()
    assert loaded.names == index.names


def contains(whole, part):
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part, strict=True))
    return whole == part


@pytest.mark.parametrize("name", ["rlci", "auto"])
def test_format_1_opens_whole(name, tmp_path):
    """Never regenerate these files: they stand for those that users have saved."""
    path = Path(__file__).with_name(f"format_1_{name}.json")
    result = unobserved.load(path)
    assert contains(result.to_dict(), json.loads(path.read_text()))
    assert result.hidden_values().shape == (result.preparation.shape[0], len(result.hidden))
    assert result.hidden and result.resampling and (result.stages or result.candidates)
    result.save(tmp_path / "report.html")


def test_the_minimal_document_and_unknown_keys_open():
    hidden = {"name": "H1", "role": "confounder", "parents": [], "children": ["A", "B"], "later": 1}
    result = GraphResult.from_dict({"format": 1, "variables": ["A", "B"], "edges": [], "hidden": [hidden], "later": 1})
    assert "H1 is a hidden common cause of A and B" in result.summary()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "vari', "not valid JSON"),
        ("[1]", "not a saved result"),
        ('{"format": 2}', "newer version"),
        ('{"format": 1, "variables": []}', "'edges' is missing"),
        ('{"format": 1, "variables": ["A", "A"], "edges": [], "hidden": []}', "distinct"),
        (
            '{"format": 1, "variables": ["A"], "hidden": [], "edges": [{"source":"A","target":"B","directed":true}]}',
            "'B'",
        ),
        ('{"format": 1, "variables": ["A"], "hidden": [], "edges": [3]}', "damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message, tmp_path):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=message):
        unobserved.load(tmp_path / "bad.json")


def test_hidden_values_return_to_the_order_of_the_input():
    system = unobserved.simulate.network(hidden=1, rows=400)
    result = unobserved.discover(system.data, "pc", group=[row % 4 for row in range(400)])
    latent = Latent("confounder", (0, 1), (0.5, 0.5), EVIDENCE, values=result.index.to_numpy(float))
    result = label(Structure((), (latent,)), result.variables, index=result.index, preparation=result.preparation)
    assert result.hidden_values().H1.tolist() == list(range(400))


def test_unordered_pairs_do_not_show_the_column_order():
    candidate = Latent("confounder", (0, 1), (0.5, 0.5), EVIDENCE, rival_links=((0, 1),), replaces=((0, 1),))
    forward, backward = (
        label(Structure((Link(0, 1, False, 0.5),), candidates=(candidate,)), names) for names in ("AB", "BA")
    )
    assert (forward.edges, forward.candidates) == (backward.edges, backward.candidates)


def test_evidence_of_no_strength_has_no_number():
    candidate = Latent("confounder", (0, 1), (0.5, 0.5), replace(EVIDENCE, strength=0.0))
    assert "points" not in label(Structure((), candidates=(candidate,)), "AB").summary()


@pytest.mark.parametrize("call", ["adjustment_set", "diagnose", "identify", "self_check"])
def test_follow_up_calls_refuse_what_is_no_graph(call):
    with pytest.raises(InputError, match="result of discover"):
        getattr(unobserved, call)("result.json", *(["A", "B"] if call == "adjustment_set" else ["data.csv"]))
