from itertools import chain, combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unobserved import InputError, adjustment_set


@pytest.mark.parametrize(
    ("edges", "hidden", "candidates", "verdict", "names"),
    [
        ("Z->X Z->Y X->Y", {}, {}, "adjust", ("Z",)),
        ("X->M M->Y Z->X", {}, {}, "adjust", ()),
        ("X->Y", {"H1": "XZ", "H2": "ZY"}, {}, "adjust", ()),  # M-bias: Z must stay out
        ("X->Y A->X B->A B->Y", {}, {}, "adjust", ("B",)),
        ("X->Y Z->Y A--B", {"H1": "XZ"}, {"C1": "AB"}, "adjust", ("Z",)),
        ("X->Y", {"H1": "XY", "H2": "XZ"}, {}, "not identifiable", ("H1",)),
        ("X->M M->Y", {"H1": "XY"}, {}, "not identifiable", ("H1",)),  # the front door is no adjustment
        ("X->Y Z->X Z->Y", {"H1": "XZ", "H2": "ZY"}, {}, "not identifiable", ("H1", "H2")),
        ("X--Y", {}, {}, "cannot tell", ("X -- Y",)),
        ("X--Z Z->Y X->Y A--B", {}, {}, "cannot tell", ("X -- Z",)),
        ("X->Y", {}, {"C1": "XY"}, "cannot tell", ("C1",)),
        ("Y->X", {}, {}, "no effect", ()),
    ],
)
def test_textbook_graphs(graph, edges, hidden, candidates, verdict, names):
    answer = adjustment_set(graph(edges, hidden, candidates), "X", "Y")
    assert answer.verdict == verdict
    assert (answer.variables if verdict == "adjust" else answer.obstacles) == names
    assert all(name in answer.summary() for name in names)


def test_bad_names(graph):
    with pytest.raises(InputError, match="Did you mean 'X'"):
        adjustment_set(graph(), "x", "Y")
    with pytest.raises(InputError, match="both"):
        adjustment_set(graph(), "X", "X")


def unbiased(arrows, adjusted):
    """Whether regression gives the total effect of X on Y, in a linear model with arbitrary weights."""
    names = [*"ABCXY", "H1", "H2"]
    weights, rng = np.zeros((7, 7)), np.random.default_rng(0)
    for cause, effect in arrows:
        weights[names.index(effect), names.index(cause)] = rng.uniform(0.5, 1.5)
    total = np.linalg.inv(np.eye(7) - weights)
    covariance, regressors = total @ total.T, [names.index(name) for name in ("X", *adjusted)]
    slope = np.linalg.solve(covariance[np.ix_(regressors, regressors)], covariance[regressors, 4])[0]
    return abs(slope - total[4, 3]) < 1e-9


@settings(max_examples=300)
@given(
    st.permutations("ABCXY"),
    st.lists(st.sampled_from(["", "", "", "->", "->", "->", "--"]), min_size=10, max_size=10),
    st.dictionaries(st.sampled_from(["H1", "H2"]), st.sampled_from(list(map("".join, combinations("ABCXY", 2))))),
)
def test_against_regression_in_every_orientation(graph, order, marks, hidden):
    edges = [f"{a}{mark}{b}" for (a, b), mark in zip(combinations(order, 2), marks, strict=True) if mark]
    answer = adjustment_set(graph(" ".join(edges), hidden, variables="ABCXY"), "X", "Y")
    ways = [[(edge[0], edge[3]), (edge[3], edge[0])][: 1 + ("--" in edge)] for edge in edges]
    confounding = [(name, child) for name, children in hidden.items() for child in children]
    dags = [[*arrows, *confounding] for arrows in product(*ways) if nx.is_directed_acyclic_graph(nx.DiGraph(arrows))]
    if answer.verdict == "adjust":
        assert all(unbiased(dag, answer.variables) for dag in dags)
    elif answer.verdict == "not identifiable":
        subsets = list(chain.from_iterable(combinations("ABC", size) for size in range(4)))
        assert answer.obstacles
        assert not any(unbiased(dag, subset) for dag in dags for subset in subsets)
    elif answer.verdict == "no effect":
        assert all(nx.has_path(nx.DiGraph(dag), "Y", "X") for dag in dags)
    else:
        assert "--" in marks
        assert answer.obstacles
