"""Maps of errors, against the matrices written out in full."""

import numpy as np
import pytest
from scipy import sparse

from curvewright.fitting.linear_map import LinearMap
from curvewright.fitting.stencils import derivative_weights, interval_weights

COUNT = 23


def random_map(random, steps):
    """With the same as a full matrix."""
    found, full = LinearMap.identity(COUNT), np.eye(COUNT)
    for kind in random.integers(6, size=steps):
        if kind == 0:
            factors = random.normal(size=COUNT)
            found, full = found.scaled(factors), factors[:, None] * full
        elif kind == 1:
            band = np.triu(np.tril(random.normal(size=(COUNT, COUNT)), 2), -1)
            found, full = found.then(sparse.csr_array(band)), band @ full
        elif kind == 2:
            restarts = random.random(COUNT) < 0.1
            runs = np.cumsum(restarts)
            found, full = found.summed(restarts), np.tril(runs[:, None] == runs) @ full
        elif kind == 3:
            take, spread = random.normal(size=(2, COUNT)), random.normal(size=(COUNT, 2))
            found, full = found + found.common(take, spread), full + spread @ take @ full
        elif kind == 4:
            order = random.permutation(COUNT)
            found, full = found.subset(order), full[order]
        else:
            found, full = found + found.summed(), full + np.cumsum(full, axis=0)
    return found, full


@pytest.mark.parametrize("seed", range(40))
def test_any_chain_of_steps_agrees_with_its_matrix(seed):
    random = np.random.default_rng(seed)
    found, full = random_map(random, 4)
    sigma = random.uniform(0.1, 3, COUNT) * 10.0 ** random.integers(-30, 30)
    np.testing.assert_allclose(found.apply(sigma), full @ sigma, rtol=1e-8)
    np.testing.assert_allclose(found.variances(sigma), full**2 @ sigma**2, rtol=1e-8)


def test_an_unknown_error_reaches_only_the_rows_that_rest_on_it():
    variances = LinearMap.identity(4).summed().variances(np.array([1, 2, np.nan, 1]))
    np.testing.assert_allclose(variances, [1, 5, np.nan, np.nan])


def test_stencils_are_exact_for_a_cubic_at_any_spacing():
    x = 100 + np.sort(np.random.default_rng(1).uniform(0, 3, 15))
    curve = np.polynomial.Polynomial([1, -2, 0.5, 3])
    y, area = curve(x - 100), curve.integ()(x - 100)
    np.testing.assert_allclose(derivative_weights(x) @ y, curve.deriv()(x - 100), atol=1e-8)
    np.testing.assert_allclose(np.cumsum(interval_weights(x) @ y), area - area[0], atol=1e-9)
