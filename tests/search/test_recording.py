"""Columns as they are recorded: rounded, capped, blurred or multiplied."""

import numpy as np
import pandas as pd
import pytest

import unobserved
from unobserved.stats.polychoric import hermite_coefficients, latent_correlations, recorded_correlations


def hub(seed=0, rows=3000):
    """a drives b, c, d and e; e drives f, which drives g and h."""
    values = np.random.default_rng(seed).normal(size=(8, rows))
    for child, parent in enumerate([0, 0, 0, 0, 4, 5, 5], 1):
        values[child] = (values[child] + values[parent]) / np.sqrt(2)
    return pd.DataFrame(values.T, columns=list("abcdefgh"))


def links(result):
    return {"".join(sorted(edge.source + edge.target)) for edge in result.edges}


RECORDINGS = {
    "yes/no": lambda table: (table > 0.3).astype(int),
    "three levels": lambda table: table.round().clip(-1, 1) + 2,
    "a ceiling": lambda table: table.clip(upper=0.8),
    "error": lambda table: table + np.random.default_rng(9).normal(0, 0.6, table.shape),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_hub_stays_a_hub(name):
    results = [unobserved.discover(RECORDINGS[name](hub(seed))) for seed in range(4)]
    assert not any(result.hidden for result in results)
    assert sum(links(result) == {"ab", "ac", "ad", "ae", "ef", "fg", "fh"} for result in results) >= 3


@pytest.mark.parametrize("rows", [300, 1000])
def test_the_quantity_behind_a_yes_or_no_hub_is_not_hidden(rows):
    for seed in range(4):
        table = hub(seed, rows)
        assert not unobserved.discover(table.assign(a=table.a > 0, f=table.f > 0)).hidden


@pytest.mark.parametrize("shift", [0.0, 0.3])
def test_yes_or_no_columns_stay_so_within_groups(shift):
    site = np.random.default_rng(1).integers(8, size=3000)
    for seed in range(3):
        table = hub(seed) + np.random.default_rng(seed).normal(0, shift, (8, 8))[site]
        table[["a", "f"]] = (table[["a", "f"]] > 0).astype(int)
        result = unobserved.discover(table, group=site)
        assert not result.hidden
        assert len(links(result) ^ {"ab", "ac", "ad", "ae", "ef", "fg", "fh"}) <= 1


def test_a_ceiling_is_found_after_a_slight_adjustment():
    site = np.random.default_rng(1).integers(8, size=3000)
    result = unobserved.discover(RECORDINGS["a ceiling"](hub()), group=site)
    assert any("ceiling were taken to lie beyond it: 8" in note for note in result.notes)


def test_floors_that_a_covariate_fills_link_nothing():
    rng = np.random.default_rng(0)
    age = rng.normal(size=1000)
    result = unobserved.discover(np.maximum(1.5 * age[:, None] + rng.normal(size=(1000, 6)), -1.2), adjust=age)
    assert (result.hidden, result.edges) == ((), ())


def test_the_rates_behind_small_counts_are_seldom_hidden():
    rng, claims = np.random.default_rng(0), 0
    for seed in range(30):
        logs = unobserved.simulate.network(seed, variables=12, rows=2000, hidden=0).data
        rates = np.exp(1.5 + 0.5 * ((logs - logs.mean()) / logs.std()).clip(-5, 5))
        claims += bool(unobserved.discover(rng.poisson(rates)).hidden)
    assert claims <= 5  # half of each column is Poisson noise


def test_counts_in_few_rows_or_in_pairs_seldom_give_a_claim():
    rng, results = np.random.default_rng(0), []
    for seed in range(8):
        rates = np.exp(1.5 + 0.5 * hub(seed) * [1, 1, -1, 1, -1, 1, -1, 1])
        results.append(unobserved.discover(rng.poisson(rates[:300])))
        results.append(paired := unobserved.discover(rng.poisson(rates), group=np.arange(3000) // 2))
        assert paired.edges and not any(edge.directed for edge in paired.edges)
    assert sum(bool(result.hidden) for result in results) <= 1


def test_an_experiment_directs_links_among_small_counts():
    logs, perturbed = hub(rows=4000), np.arange(4000) % 4 == 0
    logs.loc[perturbed, list("efgh")] -= [2, 1.4, 1, 1]
    counts = np.random.default_rng(0).poisson(np.exp(1.5 + 0.5 * logs * [1, 1, -1, 1, -1, 1, -1, 1]))
    table = pd.DataFrame(counts, columns=logs.columns).assign(target=np.where(perturbed, "e", None))
    result = unobserved.discover(table, interventions="target")
    assert {edge.source + edge.target for edge in result.edges if edge.directed} == {"ae", "ef"}


def test_a_yes_or_no_hub_of_many_columns_is_not_hidden():
    rng = np.random.default_rng(0)
    hub = rng.normal(size=(1000, 1))
    assert not unobserved.discover(np.hstack([hub > 0, 0.7 * (hub + rng.normal(size=(1000, 14)))])).hidden


def test_a_flag_that_may_only_record_a_hidden_cause_is_given_no_arrows():
    rng = np.random.default_rng(0)
    cause, own, noise, further = rng.normal(size=(2000, 1)), *rng.normal(size=(3, 2000, 5))
    effects = 0.8 * cause + 0.6 * own + noise
    table = pd.DataFrame(np.hstack([own, effects, 0.7 * effects + further])).add_prefix("v")
    result = unobserved.discover(table.assign(flag=cause[:, 0] + 0.7 * rng.normal(size=2000) > 1.55))
    assert result.hidden or result.candidates
    assert not any(edge.directed and edge.source == "flag" for edge in result.edges)


def test_a_treatment_acts_through_its_own_levels():
    rng = np.random.default_rng(0)
    treated = rng.integers(0, 2, 2000)
    table = pd.DataFrame({name: 1.5 * treated + rng.normal(size=2000) for name in "bcd"}).assign(a=treated)
    result = unobserved.discover(table)
    assert (result.hidden, links(result)) == ((), {"ab", "ac", "ad"})


def test_a_product_of_two_columns_is_not_hidden():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 1, (2, 1500))
    result = unobserved.discover(
        pd.DataFrame({name: a * b + rng.normal(size=1500) for name in "cdef"}).assign(a=a, b=b)
    )
    assert (result.hidden, links(result)) == ((), {cause + effect for cause in "ab" for effect in "cdef"})


@pytest.mark.parametrize("rho", [-0.8, 0.0, 0.3, 0.9])
def test_the_tetrachoric_correlation_of_even_splits(rho):
    coefficients = np.tile(hermite_coefficients(np.array([0.0, 1]), np.array([1.0, 1])), (2, 1))
    phi = 2 * np.arcsin(rho) / np.pi  # Sheppard's formula
    assert latent_correlations(np.array([[1, phi], [phi, 1]]), coefficients)[0, 1] == pytest.approx(rho, abs=0.005)
    assert recorded_correlations(np.array([[1, rho], [rho, 1]]), coefficients)[0, 1] == pytest.approx(phi, abs=0.005)


def test_amounts_that_multiply_are_logged_and_those_that_add_are_not():
    table = hub()
    assert "Took logarithms" in unobserved.inspect(np.exp(0.4 * table)).summary()
    noise = np.random.default_rng(0).gamma(2, size=(3000, 7))
    assert "Took logarithms" not in unobserved.inspect(noise[:, 1:] + noise[:, :1]).summary()


def test_a_scale_in_shuffled_pairs_is_no_row_counter():
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 3)), columns=list("abc"))
    table.iloc[:2] = [[1, 1, 1], [2, 2, 2]]
    table["pair"] = np.r_[0, 0, 1:100, 1:100]  # only the first two stand together
    assert not unobserved.inspect(table, group="pair").left_out
