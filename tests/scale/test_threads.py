"""The cores belong to our own threads during a call, and to BLAS again after it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import unobserved
from unobserved.core.controls import Controls
from unobserved.core.threads import one_blas_thread
from unobserved.stats.correlation import correlate


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def before():
    with one_blas_thread():  # loads the libraries
        pass
    with threadpool_limits(2):
        yield blas_threads()


def test_a_call_that_fails_gives_the_threads_back(before):
    with pytest.raises(unobserved.InputError):
        unobserved.discover(np.ones((50, 3)))
    assert blas_threads() == before


def test_calls_that_overlap_give_them_back(before):
    first, second = one_blas_thread(), one_blas_thread()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before


def test_correlations_do_not_depend_on_the_workers(as_sample):
    values = np.random.default_rng(0).normal(size=(60, 301))
    alone, shared = (correlate(as_sample(values), Controls(workers=workers)).matrix for workers in (1, 3))
    np.testing.assert_array_equal(alone, shared)
    np.testing.assert_allclose(alone, np.corrcoef(values.T), atol=1e-12)
