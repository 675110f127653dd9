"""Small systems with a known answer, through the public call."""

import numpy as np
import pandas as pd
import pytest

import unobserved


def system(effects, rows=4000, seed=0, skewed=True):
    """Columns from {name: {cause: weight}}, in causal order. Names that start with "u" are the hidden ones."""
    rng, columns = np.random.default_rng(seed), {}
    for name, causes in effects.items():
        noise = rng.gamma(2, size=rows) / 2**0.5 if skewed else rng.normal(size=rows)
        columns[name] = noise + sum(weight * columns[cause] for cause, weight in causes.items())
    table = pd.DataFrame(columns)
    return table.loc[:, ~table.columns.str.startswith("u")], table


def children_of(*names, cause="u", weight=0.9):
    return {name: {cause: weight} for name in names}


def families(nodes):
    return {"".join(sorted(node.children)) for node in nodes}


def arrows(result):
    return {edge.source + edge.target for edge in result.edges if edge.directed}


def leanings(result):
    return {(edge.source + edge.target)[:: 1 if edge.confidence > 0.5 else -1] for edge in result.edges}


def lines(result):
    return {"".join(sorted(edge.source + edge.target)) for edge in result.edges if not edge.directed}


def test_a_factor_comes_with_loadings_values_and_a_rival():
    data, whole = system({"u": {}, **children_of(*"abcd"), "e": {"u": -0.9}}, skewed=False)
    result = unobserved.discover(data)
    (cause,) = result.hidden
    loadings = dict(zip(cause.children, cause.loadings, strict=True))
    assert loadings == pytest.approx(dict.fromkeys("abcd", 0.67) | {"e": -0.67}, abs=0.04)
    assert np.corrcoef(cause.values, whole.u)[0, 1] ** 2 == pytest.approx(cause.reliability, abs=0.03)
    assert len(cause.rival_links) > 5 and cause.evidence.strength > 10 and not result.edges


def test_skew_tells_a_hidden_cause_of_two_from_an_edge():
    confounded = unobserved.discover(system({"u": {}, **children_of(*"ab")}, rows=20_000)[0])
    direct = unobserved.discover(system({"a": {}, "b": {"a": 0.5}}, rows=20_000)[0])
    assert (families(confounded.hidden), confounded.edges) == ({"ab"}, ())
    assert (direct.hidden, arrows(direct)) == ((), {"ab"})


def test_three_gaussian_children_are_only_a_candidate():
    result = unobserved.discover(system({"u": {}, **children_of(*"abc")}, skewed=False)[0])
    assert (result.hidden, families(result.candidates), lines(result)) == ((), {"abc"}, {"ab", "ac", "bc"})
    assert len(result.candidates[0].replaces) == 3


def test_gaussian_data_settle_only_colliders_and_what_follows():
    effects = {"a": {}, "b": {}, "c": {"a": 0.7, "b": 0.7}, "d": {"c": 0.7}, "e": {}, "f": {"e": 0.7}}
    result = unobserved.discover(system(effects, skewed=False)[0])
    assert (arrows(result), lines(result)) == ({"ac", "bc", "cd"}, {"ef"})


def test_a_hidden_cause_with_a_parent():
    (cause,) = unobserved.discover(system({"p": {}, "u": {"p": 0.8}, **children_of(*"abc")})[0]).hidden
    assert (families([cause]), cause.parents) == ({"abc"}, ("p",))


@pytest.mark.parametrize("seed", [0, 3, 4, 5])
def test_related_hidden_causes_with_a_shared_child(seed):
    effects = {"u": {}, "u2": {"u": 0.6}, **children_of(*"abc"), **children_of(*"def", cause="u2")}
    result = unobserved.discover(system(effects | {"g": {"u": 0.8, "u2": -0.8}}, seed=seed)[0])
    assert (families(result.hidden), len(result.hidden_links), result.edges) == ({"abcg", "defg"}, 1, ())


def test_a_pair_both_confounded_and_linked():
    effects = {"u": {}, "p": {}, "a": {"u": 0.9, "p": 0.7}, "b": {"u": 0.9, "a": 0.5}, **children_of(*"cde")}
    results = [unobserved.discover(system(effects, seed=seed)[0]) for seed in range(6)]
    assert [(families(one.hidden), leanings(one)) for one in results].count(({"abcde"}, {"pa", "ab"})) >= 5


def test_a_batch_effect_over_a_network():
    made = unobserved.simulate.network(0, variables=25, hidden=0, degree=1.0)
    # In its own small unit a column would be the batch itself, and the finding a candidate.
    batch = np.random.default_rng(0).normal(size=(len(made.data), 1))
    result = unobserved.discover(made.data / made.data.std() + batch)
    assert len(result.hidden) == 1 and len(result.hidden[0].children) >= 20
    assert unobserved.evaluate.compare(result, made).adjacencies.f1 > 0.85


def test_more_columns_than_rows():
    made = unobserved.simulate.network(1, variables=200, rows=150, hidden=3, children=(8, 10), degree=1.0)
    assert unobserved.evaluate.compare(unobserved.discover(made.data), made).confounded_pairs.f1 > 0.7


def test_curves_of_a_measured_cause_are_not_a_hidden_one():
    data = system({name: {} for name in "abcd"}, skewed=False)[0]
    result = unobserved.discover(data.assign(**{name: data[name] + data.a**2 for name in "bcd"}))
    assert (result.hidden, arrows(result), lines(result)) == ((), {"ab", "ac", "ad"}, set())


def test_a_noisy_reading_of_a_hub_is_not_a_claim():
    data, whole = system({"u": {}, **children_of(*"abcd")})
    result = unobserved.discover(data.assign(x=whole.u + np.random.default_rng(1).normal(0, 0.3, len(data))))
    assert (result.hidden, families(result.candidates), leanings(result)) == ((), {"abcdx"}, {"xa", "xb", "xc", "xd"})


def test_a_loop_is_an_undirected_edge():
    noise = system({"a": {}, "b": {}}, rows=20_000)[0]
    result = unobserved.discover(pd.DataFrame({"a": noise.a + 0.4 * noise.b, "b": noise.b + 0.5 * noise.a}))
    assert (result.hidden, lines(result)) == ((), {"ab"})


def test_a_cascade_is_a_mediator_and_no_common_cause():
    x, y = unobserved.simulate.cascade(1, depth=1)[:2]
    other = np.random.default_rng(0).normal(size=len(x))
    data = pd.DataFrame({"x": x, "y": y + 0.3 * other, "z": other})
    assert unobserved.discover(data).hidden == ()
    result = unobserved.discover(data, mediators=True)
    assert [(node.role, node.parents, node.children) for node in result.hidden] == [("mediator", ("x",), ("y",))]
    assert [set(edge[:2]) for edge in result.edges] == [{"z", "y"}]


def test_straight_edges_have_no_mediator():
    assert unobserved.discover(system({"a": {}, "b": {"a": 0.8}, "c": {"b": 0.8}})[0], mediators=True).hidden == ()


def test_knowledge_is_obeyed_against_the_data():
    data = system({"a": {}, "b": {"a": 0.8}, "c": {}})[0]
    result = unobserved.discover(data, knowledge={"tiers": [["b"], ["a"]], "required": [("c", "a")]})
    assert {(edge.source + edge.target, edge.disputed) for edge in result.edges} == {("ba", False), ("ca", True)}
    assert arrows(result) == {"ba", "ca"}


def test_every_row_of_a_long_table_gets_a_value():
    data, whole = system({"u": {}, **children_of(*"abcd")}, rows=100_000)
    result = unobserved.discover(data)
    assert np.corrcoef(result.hidden[0].values, whole.u)[0, 1] > 0.85
    assert any("drawn at random" in note for note in result.notes)


def test_a_time_limit_gives_a_partial_result():
    assert unobserved.discover(unobserved.simulate.network(0).data, time_limit=1e-9).partial


@pytest.mark.parametrize("seed", range(3))
def test_many_weak_links_are_no_hidden_cause(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(1000, 20))
    for column in range(1, 20):
        effect = values[:, :column] @ (rng.choice([-1, 0, 0, 1], column) * rng.uniform(0.3, 1, column))
        values[:, column] += 2 * effect / max(effect.std(), 1)
        values[:, column] /= values[:, column].std()
    assert not unobserved.discover(values).hidden


def test_a_cause_whose_children_form_a_chain():
    effects = {name: {} for name in "upqrst"} | {
        "a": {"u": 1, "p": 0.7, "t": 0.7},
        "b": {"u": 1, "a": -0.7, "q": 0.7},
        "c": {"u": 1, "b": 0.5, "r": 0.7},
        "d": {"u": -1, "c": -0.7, "s": 0.7},
    }
    tables = (system(effects, seed=seed, skewed=False)[0] for seed in range(4))
    assert sum(families(unobserved.discover(table).hidden) == {"abcd"} for table in tables) >= 3


def test_the_error_of_a_sensor_is_no_hidden_cause_in_an_experiment(shared_data):
    folder = shared_data / "real" / "interventions" / "light_tunnel_interventions"
    table = pd.read_csv(next(folder.glob("data.csv*"))).assign(target=pd.read_csv(folder / "targets.csv").iloc[:, 0])
    assert not unobserved.discover(table, interventions="target").hidden
