"""Lagged links and hidden drivers in simulated series."""

import numpy as np
import pandas as pd
import pytest

import unobserved
from unobserved import InputError, discover
from unobserved.methods.search.lags.smoothing import smooth
from unobserved.simulate import series

LOOP = {
    ("prey", "prey", 1): 0.6,
    ("prey", "predator", 2): 0.4,
    ("predator", "prey", 1): -0.3,
    ("predator", "predator", 1): 0.4,
    ("prey", "waste", 0): 0.5,
    ("waste", "waste", 1): 0.5,
}
DRIVEN = {("H", "H", 1): 0.7, ("H", "a", 0): 0.7, ("H", "b", 1): 0.7, ("H", "c", 2): -0.7, ("H", "d", 0): 0.6}
DRIVEN |= {(name, name, 1): 0.4 for name in "abcde"} | {("d", "e", 1): 0.4}


def arrows(result):
    return {edge[:3] for edge in result.lagged_edges} | {(*edge[:2], 0) for edge in result.edges if edge.directed}


def table_of(links, **options):
    return series(links, **options).table.drop(columns="run")


@pytest.fixture(scope="module")
def loop():
    return table_of(LOOP, steps=800)


def test_feedback_is_two_arrows_and_no_driver(loop):
    result = discover(loop, time="step")
    assert arrows(result) == set(LOOP)
    assert not result.hidden
    assert result.edges[0].interval[0] < 0.5 * loop.prey.std() / loop.waste.std() < result.edges[0].interval[1]
    edge = next(edge for edge in result.lagged_edges if edge[:3] == ("prey", "predator", 2))
    assert edge.interval[0] < 0.4 * loop.prey.std() / loop.predator.std() < edge.interval[1]


def test_a_driver_with_its_delays_and_course():
    table, truth = series(DRIVEN, ["H"], steps=800)
    result = discover(table.drop(columns="run"), time="step")
    (driver,) = result.hidden
    assert dict(zip(driver.children, driver.child_lags, strict=True)) == {"a": 0, "b": 1, "c": 2, "d": 0}
    assert driver.memory == pytest.approx(0.7, abs=0.1)
    low, high = driver.intervals[0]
    assert low < 0.7 * truth.H.std() / table.a.std() < high < low + 0.3
    assert result.hidden_values().H1.corr(truth.H) > 0.85
    assert {link for link in arrows(result) if link[0] != link[1]} == {("d", "e", 1)}


@pytest.mark.parametrize("yes_or_no", [False, True])
def test_a_roughly_recorded_cause_is_no_driver(yes_or_no):
    links = {("a", "a", 1): 0.8} | {("a", name, 1): 0.5 for name in "bcd"} | {(name, name, 1): 0.3 for name in "bcd"}
    table = table_of(links, steps=1000)
    table["a"] = table.a > 0 if yes_or_no else table.a + 0.5 * np.random.default_rng(1).normal(size=1000)
    assert not discover(table, time="step").hidden


@pytest.mark.parametrize("lag", [0, 2])
def test_a_u_shape(lag):
    links = {("a", "a", 1): 0.6, ("a", "b", lag): lambda a: 0.4 * a**2, ("b", "b", 1): 0.3}
    result = discover(table_of(links), time="step", scale="raw")
    assert arrows(result) == set(links)


def test_the_longest_lag_comes_from_the_data():
    table = table_of({("a", "a", 1): 0.5, ("a", "b", 9): 0.6})
    assert ("a", "b", 9) in arrows(discover(table, time="step"))
    assert "may have cut off" in " ".join(discover(table, time="step", lags=2).notes)


def test_order_of_rows_and_columns_and_units_do_not_matter(loop):
    gappy = loop.mask((np.random.default_rng(0).random(loop.shape) < 0.1) & (loop.columns != "step"))
    gappy = gappy.drop(index=range(0, 800, 17))
    one = discover(gappy, time="step")
    other = discover(gappy.sample(frac=1, random_state=0).iloc[:, ::-1].assign(prey=lambda t: t.prey * 50), time="step")
    assert arrows(one) == set(LOOP)
    assert [edge.strength for edge in one.lagged_edges] == pytest.approx([e.strength for e in other.lagged_edges])


def test_no_lag_crosses_from_one_run_to_the_next():
    table = series({("a", "a", 1): 0.5, ("b", "b", 1): 0.5}, steps=10, runs=80).table
    table.loc[table.step == 0, "b"] = 3 * np.roll(table.a[table.step == 9], 1)
    assert ("a", "b", 1) not in arrows(discover(table, time="step", group="run"))


@pytest.mark.parametrize(
    ("frequency", "step"), [("7D", (7, "day")), ("MS", (1, "month")), ("B", (1, "weekday")), ("15min", (15, "minute"))]
)
def test_lags_in_the_units_of_dates(loop, frequency, step):
    result = discover(loop.assign(step=pd.date_range("1950-01-02", periods=800, freq=frequency)), time="step")
    assert result.time_step == ("step", *step)
    assert next(edge.delay for edge in result.lagged_edges if edge.lag == 2) == 2 * step[0]


@pytest.mark.parametrize("time", [None, "date"])
def test_a_panel_of_random_walks_has_no_links(time):
    table = series({(name, name, 1): 1.0 for name in "abcdef"}, steps=80, runs=10).table
    table["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.pop("step"), "D")
    table["store"] = "s" + table.pop("run").astype(str)
    result = discover(table.sample(frac=1, random_state=0), time=time)
    assert result.preparation.roles["store"] == "group"
    assert not result.edges and not result.hidden
    assert all(edge.source == edge.target for edge in result.lagged_edges)


def test_shocks_that_a_panel_shares_are_no_links():
    table = series({(name, name, 1): 0.5 for name in "abcdef"}, steps=40, runs=60).table
    table[list("abcdef")] += np.random.default_rng(0).normal(size=(40, 6))[table.step]
    result = discover(table, time="step", group="run")
    assert not result.hidden and all(cause == effect for cause, effect, _ in arrows(result))


def test_without_lags(loop):
    assert not discover(loop, time="step", lags=0).lagged_edges
    untimed = discover(loop.drop(columns="step"))
    assert not untimed.lagged_edges and "--lags" in str(untimed.preparation)
    assert arrows(discover(loop.drop(columns="step"), lags=3)) == set(LOOP)
    shuffled = loop.assign(step=np.random.default_rng(0).permutation(800))
    assert discover(shuffled, time="step").edges == discover(shuffled, time="step", lags=0).edges


def test_knowledge_holds_at_every_lag(loop):
    known = unobserved.Knowledge(forbidden=[("predator", "prey")], required=[("waste", "predator")])
    pairs = {link[:2] for link in arrows(discover(loop, time="step", knowledge=known))}
    assert ("predator", "prey") not in pairs and ("waste", "predator") in pairs


def test_contradicted_knowledge_is_flagged(loop):
    known = unobserved.Knowledge(forbidden=[("predator", "prey")], required=[("waste", "predator")])
    result = discover(loop, time="step", knowledge=known)
    assert [edge[:2] for edge in result.edges + result.lagged_edges if edge.disputed] == [("waste", "predator")]
    assert "1 effect(s) that your prior knowledge forbids" in " ".join(result.notes)
    sound = discover(loop, time="step", knowledge=unobserved.Knowledge(forbidden=[("waste", "prey")]))
    assert "forbids" not in " ".join(sound.notes)


def test_a_driver_that_stands_in_for_a_forbidden_link_is_no_claim():
    links = {("a", "b", 1): 0.5, ("a", "c", 2): 0.5, ("b", "c", 1): 0.5} | {(name, name, 1): 0.4 for name in "abc"}
    known = unobserved.Knowledge(forbidden=[("b", "c")])
    result = discover(table_of(links, steps=800), time="step", knowledge=known)
    assert not result.hidden and "forbids" in result.candidates[0].evidence.rival
    assert discover(table_of(DRIVEN, hidden=["H"], steps=800), time="step", knowledge=known).hidden


def test_bad_input_names_its_cause(loop):
    twice = loop.assign(step=loop.step // 2)
    for table, options, cause in [
        (twice, {"lags": 2}, "repeat a time in one group, first at step = 0"),
        (loop.assign(run=loop.step // 8), {"lags": 8, "group": "run"}, "needs longer runs: the longest has 8"),
        (loop[:21], {"lags": 3}, "Too few steps"),
        (loop, {"lags": -1}, "the longest lag in steps"),
        (loop, {"lags": 2, "method": "pc"}, "knows no lags"),
    ]:
        with pytest.raises(InputError, match=cause):
            discover(table, time="step", **options)
    assert "No lags were looked for: 400 row(s) repeat" in str(discover(twice, time="step").preparation)


def test_the_smoother_against_a_dense_inverse():
    precision, pull = np.random.default_rng(0).random((2, 40))
    follows, steps = np.arange(40) % 25 > 0, np.arange(40)
    prior = 0.7 ** np.abs(steps - steps[:, None]) * (steps // 25 == steps[:, None] // 25)
    covariance = np.linalg.inv(np.linalg.inv(prior) + np.diag(precision))
    mean, variance, shared, log_determinant = smooth(precision, pull, 0.7, follows)
    assert mean == pytest.approx(covariance @ pull)
    assert variance == pytest.approx(covariance.diagonal())
    assert shared[1:] == pytest.approx(covariance.diagonal(1))
    assert log_determinant == pytest.approx(-np.linalg.slogdet(covariance)[1])


def test_a_report_of_series_that_only_follow_their_own_past(tmp_path):
    result = discover(table_of({("a", "a", 1): 0.6, ("b", "b", 1): 0.6}, steps=200), time="step")
    result.save(tmp_path / "report.html")
    assert "own future" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_ctrl_c_in_a_kernel_is_an_interrupt():
    def as_numba_does(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        discover(table_of(DRIVEN, hidden=["H"], steps=200), time="step", progress=as_numba_does)
