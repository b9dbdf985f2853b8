"""Weights by name, and the size of those that are found from the scatter."""

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright
from curvewright.fitting.result import FitError

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100, 200], 2)
BINDING = "B*x/(K + x) + c"
SIGMAS = {
    "1/y²": lambda x, curve: curve,
    "1/y": lambda x, curve: np.sqrt(curve),
    "1/x": lambda x, curve: np.sqrt(x),
    "1/x²": lambda x, curve: x,
}


def binding(x, B, K, c):
    return B * x / (K + x) + c


def measured(seed=0, x=X, share=0.06):
    curve = binding(x, 3, 60, 0.05)
    return np.random.default_rng(seed).normal(curve, share * curve)


def reweighted(function, x, y, values, name):
    for _ in range(40):
        sigma = SIGMAS[name](x, function(x, *values))
        values, covariance = optimize.curve_fit(function, x, y, values, sigma, xtol=1e-13)
    return values, np.sqrt(covariance.diagonal()), np.sum(((y - function(x, *values)) / sigma) ** 2)


@pytest.mark.parametrize("name", SIGMAS)
@pytest.mark.parametrize("how", [{}, {"solver": "lm", "start": {"B": 1, "K": 10, "c": 1}}])
def test_named_weights_agree_with_scipy(name, how):
    result = curvewright.fit(BINDING, X, measured(), weights=name, **how)
    values, errors, squares = reweighted(binding, X, measured(), (3, 60, 0.05), name)
    assert [*result.values.values()] == pytest.approx(values, rel=1e-4)
    assert [*result.errors.values()] == pytest.approx(errors, rel=1e-3)
    assert result.chi2 == pytest.approx(squares, rel=1e-4)
    assert result.status == "converged"


@pytest.mark.parametrize("name", SIGMAS)
def test_a_weighted_line_has_students_interval_and_a_band_that_follows_the_weights(name):
    y = np.random.default_rng(1).normal(2 * X + 1, 0.1 * X)
    result = curvewright.fit("a*x + b", X, y, weights=name)
    (a, b), errors, squares = reweighted(lambda x, a, b: a * x + b, X, y, (2, 1), name)
    wanted = a + np.array([-1, 1]) * stats.t.ppf(0.975, 14) * errors[0]
    assert result.interval("a")[:2] == pytest.approx(wanted, rel=1e-4)
    _, curve, new = result.bands(X)
    own = np.sqrt(squares / 14) * SIGMAS[name](X, a * X + b)
    assert np.sqrt(new**2 - curve**2) == pytest.approx(own, rel=1e-3)


def test_a_global_fit_takes_named_weights():
    runs = [(X, measured(0)), (X, 5 * measured(1))]
    found = curvewright.fit_global(BINDING, runs, ["K"], weights="1/y^2")

    def both(x, K, B1, c1, B2, c2):
        return np.r_[binding(X, B1, K, c1), binding(X, B2, K, c2)]

    y = np.r_[runs[0][1], runs[1][1]]
    values, errors, _ = reweighted(both, np.r_[X, X], y, (60, 3, 0.05, 15, 0.25), "1/y²")
    assert (found.values["K"], found.errors["K"]) == pytest.approx((values[0], errors[0]), rel=1e-3)


def test_weights_of_the_curve_do_not_bias_the_fit():
    y = np.random.default_rng(2).normal(10, 2, 2000)
    result = curvewright.fit("c", np.arange(2000), y, weights="1/Y**2")
    assert result.values["c"] == pytest.approx(y.mean())
    assert np.average(y, weights=y**-2) < 0.93 * y.mean()


def test_the_search_sees_the_weak_part_of_the_curve():
    x = np.linspace(0, 40, 25)
    curve = 1000 * np.exp(-x) + 0.5 * np.exp(-x / 10)
    y = np.random.default_rng(3).normal(curve, 0.05 * curve)
    result = curvewright.fit("A*exp(-x/t1) + B*exp(-x/t2)", x, y, weights="1/y2")
    assert sorted([result.values["t1"], result.values["t2"]]) == pytest.approx([1, 10], rel=0.05)


@pytest.mark.parametrize(
    ("name", "formula"), [("1/x", BINDING), ("1/x²", BINDING), ("1/y²", "B*x/(K + x)")]
)
@pytest.mark.parametrize("blank", [0.0, 0.05])
def test_a_blank_that_has_no_weight_is_named_with_a_remedy(name, formula, blank):
    with pytest.raises(FitError, match=r"in rows 1 and 2\. Leave that out") as caught:
        curvewright.fit(formula, np.r_[0, 0, X], np.r_[blank, blank, measured()], weights=name)
    assert caught.value.remedy.rows == (0, 1)


def test_a_measured_zero_has_the_weight_of_the_curve():
    y = np.random.default_rng(4).poisson(30 * np.exp(-np.arange(30) / 6))
    fits = ({"weights": "1/y"}, {"noise": "poisson"})
    weighted, counted = (curvewright.fit("A*exp(-x/tau)", range(30), y, **how) for how in fits)
    assert 0 in y
    assert weighted.values == pytest.approx(counted.values, rel=1e-4)


def test_other_names_and_given_errors_are_refused():
    with pytest.raises(FitError, match=r"There are no weights “1/z”\. Use 1/y², 1/y, 1/x"):
        curvewright.fit(BINDING, X, measured(), weights="1/z")
    with pytest.raises(FitError, match="no curve that goes through zero"):
        curvewright.fit(BINDING, X, measured() - 1, weights="1/y")
    with pytest.raises(FitError, match="errors weigh them already"):
        curvewright.fit(BINDING, X, measured(), 0.1, weights="1/y")


@pytest.mark.parametrize("seed", range(6))
def test_fitted_weights_give_one_sum_of_squares_from_any_start(seed):
    x = np.linspace(0, 10, 60)
    curve = 5 * np.exp(-x / 2)
    y = np.random.default_rng(seed).normal(curve, 0.05 * curve + 0.01 * (seed % 2))
    ways = [("auto", {}), ("lm", {"A": 5, "tau": 2}), ("lm", {"A": 4, "tau": 2.3})]
    first, *others = (
        curvewright.fit("A*exp(-x/tau)", x, y, weights="fitted", solver=solver, start=start)
        for solver, start in (*ways, ("simplex", {"A": 1, "tau": 1}))
    )
    assert [each.chi2 for each in others] == pytest.approx([first.chi2] * 3, rel=1e-4)
    sigma = first.uneven.law.sigma(x, first.predict(x).value)
    assert stats.gmean(sigma) == pytest.approx(1, rel=1e-4)
