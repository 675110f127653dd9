"""The confidence of an edge, knowledge that is quick to give, and experiments."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import unobserved
from unobserved import InputError


def arrows(result):
    return {edge.source + edge.target for edge in result.edges if edge.directed}


def chance(result, cause, effect):
    (edge,) = (edge for edge in result.edges if {cause, effect} == set(edge[:2]))
    return edge.confidence if edge.source == cause else 1 - edge.confidence


def chain(rng, rows=2000, target=None):
    """a -> b -> c -> d, Gaussian. In the rows where `target` names it, a variable is set."""
    columns, last = {}, 0
    for name in "abcd":
        last = 0.7 * last + rng.normal(size=rows)
        last = columns[name] = np.where(target == name, rng.normal(2, 0.5, rows), last)
    return pd.DataFrame(columns)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def experiment(rng):
    target = rng.choice(["", "", "b", "d"], 2000)
    return chain(rng, target=target).assign(target=pd.Series(target).replace("", None))


def test_confidence_is_calibrated_where_the_model_holds():
    stated, right = [], []
    for seed in range(20):
        system = unobserved.simulate.network(900 + seed, variables=10, hidden=0, rows=500, noise="gaussian")
        result = unobserved.discover(system.data)
        assert nx.is_directed_acyclic_graph(nx.DiGraph([edge[:2] for edge in result.edges if edge.directed]))
        for edge in result.edges:
            assert edge.directed == (edge.confidence >= 0.8) == edge.reason.startswith("Rests on")
            if edge.directed and (edge[:2] in system.edges or edge[1::-1] in system.edges):
                stated.append(edge.confidence)
                right.append(edge[:2] in system.edges)
    assert len(stated) > 100
    assert np.mean(right) == pytest.approx(np.mean(stated), abs=0.06)


def test_a_gaussian_chain_has_no_direction_and_the_summary_asks(rng):
    result = unobserved.discover(chain(rng))
    assert [edge.confidence for edge in result.edges] == pytest.approx([0.5] * 3, abs=0.2)
    assert "One answer about b would settle 2 links" in result.summary()


def test_an_undrawn_collider_does_not_spoil_the_fit(rng):
    a, b = rng.normal(size=(2, 300))
    table = pd.DataFrame({"a": a, "z": b, "m": pd.qcut(a + b + 0.5 * rng.normal(size=300), 5, labels=False)})
    result = unobserved.discover(table)
    fitted = {edge[:2] if edge.directed or edge.fitted_forwards else edge[1::-1] for edge in result.edges}
    assert (fitted, result.fit["cfi"] > 0.98) == ({("a", "m"), ("z", "m")}, True)
    assert unobserved.GraphResult.from_dict(result.to_dict()).edges == result.edges


def test_confidence_ignores_names_order_and_units(rng):
    table = chain(rng).assign(e=lambda own: own.a + rng.exponential(size=len(own)))
    names = dict(zip("abcde", "zyxwv", strict=True))
    one, other = unobserved.discover(table), unobserved.discover(7 * table.iloc[::-1, ::-1].rename(columns=names))
    for edge in one.edges:
        assert chance(other, names[edge.source], names[edge.target]) == pytest.approx(edge.confidence, abs=0.002)


def test_paths_that_nearly_cancel_reverse_no_arrow():
    for seed in range(8):
        a, b, c, d = np.random.default_rng(seed).exponential(size=(4, 1000))
        b, c = b + 0.6 * a, c + 0.6 * a
        result = unobserved.discover(pd.DataFrame({"a": a, "b": b, "c": c, "d": d + 0.6 * (b + c)}))
        assert arrows(result).isdisjoint({"ba", "ca", "db", "dc"})


@pytest.mark.parametrize("keyword", ["exogenous", "randomized"])
def test_a_column_that_nothing_causes_settles_a_chain(rng, keyword):
    table = chain(rng)
    result = unobserved.discover(table, **{keyword: "a"})
    assert (arrows(result), chance(result, "a", "b")) == ({"ab", "bc", "cd"}, 1)
    assert unobserved.GraphResult.from_dict(result.to_dict()).knowledge[keyword] == ("a",)
    assert unobserved.effect(result, table, "a", "c").estimate == pytest.approx(0.49, abs=0.08)


def test_exogenous_columns_may_be_correlated(rng):
    result = unobserved.discover(chain(rng), exogenous="a,b")
    assert (arrows(result), chance(result, "a", "b"), result.hidden) == ({"bc", "cd"}, 0.5, ())


def test_outcomes_cause_only_each_other(rng):
    result = unobserved.discover(chain(rng), outcomes="c,d")
    assert arrows(result) == {"bc", "cd"}
    assert unobserved.adjustment_set(result, "c", "a").verdict == "no effect"
    with pytest.raises(InputError, match="calls 'a' an outcome"):
        unobserved.discover(chain(rng), outcomes="a", exogenous="a")


def test_a_randomized_column_has_no_hidden_parent(rng):
    table = pd.DataFrame(rng.normal(size=(2000, 6)) + rng.normal(size=(2000, 1)), columns=list("abcdef"))
    assert "a" in unobserved.discover(table, exogenous="a").hidden[0].children
    assert not any("a" in node.children for node in unobserved.discover(table, randomized="a").hidden)


def test_contradicted_knowledge_is_named_beside_its_hidden_cause(rng):
    assert "1 pair(s) that may have no link are" in unobserved.discover(chain(rng), randomized="a,b").notes[0]
    system = unobserved.simulate.network(3, variables=12, hidden=0)
    order = list(nx.topological_sort(nx.DiGraph(system.arrows)))
    claims = unobserved.discover(system.data, knowledge={"tiers": [order[8:], order[4:8], order[:4]]}).hidden
    assert any("knowledge is wrong" in claim.evidence.rival and claim.rival_links for claim in claims)
    table = pd.DataFrame(rng.normal(size=(2000, 5)) + rng.normal(size=(2000, 1)), columns=list("abcde"))
    assert "knowledge" not in unobserved.discover(table, knowledge={"tiers": ["a", "b"]}).hidden[0].evidence.rival


@pytest.mark.parametrize("method", ["auto", "pc"])
def test_an_experiment_orients_a_gaussian_chain(experiment, method):
    result = unobserved.discover(experiment, method, interventions="target", bootstrap=2)
    assert (result.variables, arrows(result), result.hidden) == (tuple("abcd"), {"ab", "bc", "cd"}, ())
    assert all(edge.stability == 1 for edge in result.edges)


def test_follow_up_calls_read_the_control_rows(experiment):
    result = unobserved.discover(experiment, interventions="target")
    slope = next(edge.strength for edge in result.edges if edge.target == "b") * experiment.b.std() / experiment.a.std()
    assert (slope, unobserved.effect(result, experiment, "a", "b").estimate) == pytest.approx((0.7, 0.7), abs=0.08)
    assert unobserved.fit(result, experiment).fit["rmsea"] < 0.05
    assert unobserved.diagnose(result, experiment).summary()


def test_interventions_must_name_variables_and_leave_controls(experiment):
    with pytest.raises(InputError, match="No value of 'target' is the name of a variable"):
        unobserved.discover(experiment.assign(target=experiment.target + "1"), interventions="target")
    with pytest.raises(InputError, match="0 control row"):
        unobserved.discover(experiment.fillna("a"), interventions="target")


def test_hidden_classes_are_no_parent_of_a_condition(rng):
    kind = rng.random(900) < 0.5
    table = pd.DataFrame(rng.normal(size=(900, 4)) + np.outer(kind, [6, -5, 7, 5]), columns=list("abcd"))
    table["target"] = np.where(rng.random(900) < np.where(kind, 0.4, 0.1), "a", None)
    (node,) = unobserved.discover(table, interventions="target").hidden
    assert (node.classes, node.children) == (2, tuple("abcd"))


def test_a_search_that_runs_out_of_time_draws_only_the_arrows_that_it_was_told(rng, monkeypatch):
    stages = []
    monkeypatch.setattr("unobserved.core.controls.Controls.out_of_time", lambda _: "Turning arrows" in stages)
    result = unobserved.discover(chain(rng), exogenous="a", progress=lambda stage, *_: stages.append(stage))
    assert result.partial and len(result.edges) == 3 and arrows(result) == {"ab"}
    assert "Time ran out" in result.summary() or "time limit" in result.summary()


def test_causes_beyond_the_limit_on_parents_are_not_drawn_as_effects():
    rng = np.random.default_rng(0)
    causes = pd.DataFrame(rng.normal(size=(3000, 28))).add_prefix("x")
    result = unobserved.discover(causes.assign(y=causes.sum(axis=1) + 4 * rng.normal(size=3000)))
    assert len(result.edges) == 28
    assert {edge.target for edge in result.edges if edge.directed} == {"y"}
    assert "1 column(s) reached the limit of 24 direct causes" in result.summary()
