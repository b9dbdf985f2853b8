"""Work that is done in pieces, so that it can be stopped, gives what it would in one go."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from curvewright.arrays import stable_order
from curvewright.errors import Cancelled
from curvewright.fitting.covariance import cholesky_factor
from curvewright.fitting.numerics import fitting_numerics, promptly_stoppable
from curvewright.fitting.observations import observe
from curvewright.fitting.result import FitError


def matrix_of(count):
    random = np.random.default_rng(count)
    x, sigma = random.uniform(0, 10, count), 10 ** random.uniform(-6, 6, count)
    return (np.exp(-abs(x - x[:, None])) + 0.1 * np.eye(count)) * sigma * sigma[:, None]


def test_blas_is_on_one_thread_whichever_thread_fits():
    def fit():
        with fitting_numerics():
            pools = [each for each in threadpool_info() if "numpy" in each["filepath"]]
            counts.update(each["num_threads"] for each in pools)

    counts = set()
    fit()
    thread = threading.Thread(target=fit)
    thread.start()
    thread.join()
    fit()
    assert counts <= {1}


@pytest.mark.parametrize("count", [0, 1, 2, 50, 5000])
def test_the_quick_order_is_the_stable_one(count):
    random = np.random.default_rng(count)
    tied = random.choice([np.nan, -np.inf, np.inf, 0.0, -0.0, 1, 2], count)
    for keys in (tied, random.normal(size=count)):
        assert np.array_equal(stable_order(keys), np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("count", [1, 64, 65, 300])
def test_the_factor_is_numpys(count):
    matrix = matrix_of(count)
    difference = cholesky_factor(matrix, range(count)) - np.linalg.cholesky(matrix)
    assert (abs(difference) < 1e-12 * np.sqrt(matrix.diagonal())[:, None]).all()


@pytest.mark.parametrize(
    ("above", "below", "complaint"),
    [
        (np.nan, np.nan, "no number for rows 101 and 201"),
        (0.5, 0.1, "two values for rows 101 and 201"),
        (1.5, 1.5, "rows 101 and 201 would have a correlation of 1.5"),
        (1 - 1e-15, 1 - 1e-15, "before row 201 leave it no variance"),
    ],
)
def test_a_fault_far_down_the_matrix_is_named(above, below, complaint):
    matrix = np.eye(300)
    matrix[100, 200], matrix[200, 100] = above, below
    with pytest.raises(FitError, match=complaint):
        cholesky_factor(matrix, range(300))


def test_factoring_can_be_stopped_and_is_done_once_for_each_matrix():
    def stop():
        raise Cancelled

    x = np.arange(100.0)
    data = observe([x], x, covariance=matrix_of(100))
    with pytest.raises(Cancelled):
        data.covariance_root(stop)
    root = data.covariance_root()
    assert data.subset(np.arange(10)).covariance_root().shape == (10, 10)
    assert replace(data, y=-x).covariance_root(stop) is root
    assert replace(data, covariance=4 * data.covariance).covariance_root() == pytest.approx(
        2 * root
    )


def test_stop_does_not_wait_for_a_step_that_cannot_be_cut_short():
    step_ends = threading.Event()
    with pytest.raises(Cancelled):
        promptly_stoppable(step_ends.wait, lambda: True)
    step_ends.set()
    assert promptly_stoppable(lambda: np.float64(1) / 0, lambda: False) == np.inf
    with pytest.raises(FitError, match="not positive"):
        promptly_stoppable(lambda: cholesky_factor(-np.eye(2), range(2)), lambda: False)
