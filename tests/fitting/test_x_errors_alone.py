"""Errors in x, with none given for y."""

import numpy as np
import pytest

import curvewright

X = np.linspace(0.5, 6, 15)


def test_a_line_with_exact_y_is_the_inverse_of_the_weighted_line_of_x():
    sigma = np.linspace(0.02, 0.2, 15)
    x = X + 0.5 * sigma * np.random.default_rng(1).standard_normal(15)
    result = curvewright.fit("a + b*x", x, 3 + 2 * X, sigma_x=sigma)
    (slope, _), covariance = np.polyfit(3 + 2 * X, x, 1, w=1 / sigma, cov=True)
    assert (result.status, result.findings) == ("converged", ())
    assert result.values["b"] == pytest.approx(1 / slope, rel=1e-4)
    assert result.errors["b"] == pytest.approx(covariance[0, 0] ** 0.5 / slope**2, rel=0.01)
    low, high = result.interval("b")
    assert (high - low) / 2 == pytest.approx(2.16 * result.errors["b"], rel=0.01)


@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
def test_the_errors_hold_whether_or_not_y_has_noise_of_its_own(noise):
    generator, hits = np.random.default_rng(0), []
    for _ in range(150):
        x, y = generator.normal(X, 0.05), generator.normal(4 * np.exp(-0.7 * X), noise)
        start = {"A": 4, "k": 0.7}
        result = curvewright.fit("A*exp(-k*x)", x, y, sigma_x=0.05, start=start, solver="lm")
        hits.append(abs(result.values["k"] - 0.7) < result.errors["k"])
    assert 0.57 < np.mean(hits) < 0.78


def test_a_global_fit_has_one_scatter_in_y():
    generator = np.random.default_rng(2)
    runs = [
        (generator.normal(X, 0.05), generator.normal(a * np.exp(-0.7 * X), 0.03)) for a in (2, 6)
    ]
    found = curvewright.fit_global("A*exp(-k*x)", runs, "k", sigma_x=0.05)
    assert found.values["k"] == pytest.approx(0.7, abs=3 * found.errors["k"])
    assert found.first.uneven.absolute.floor == pytest.approx(0.03, rel=0.4)


def test_a_point_at_an_infinite_x_is_fitted_too():
    m = np.array([-np.inf, 0, 1, 2, 3, 4, 5, 6])
    distance = [0.39, 0.72, 1.0, 1.52, 2.77, 5.2, 9.54, 19.2]
    result = curvewright.fit("A + B*2^m", {"m": m}, distance, sigma_x=0.02)
    assert result.values == pytest.approx({"A": 0.4, "B": 0.294}, rel=0.03)
