"""What every solver must do."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

import curvewright
from curvewright.fitting.observations import observe
from curvewright.fitting.request import FitRequest
from curvewright.fitting.run import run_fit
from curvewright.fitting.solvers import SOLVERS
from curvewright.models.model import parse_model
from tests.helpers import by_python, codes

X = np.linspace(0, 6, 40)
NOISE = np.random.default_rng(3).normal(0, 0.05, len(X))


@pytest.fixture(params=SOLVERS)
def solver(request):
    return request.param


@pytest.fixture
def formula(solver):
    return "A*exp(-x) + k*sin(x)" if solver == "linear" else "A*exp(-k*x)"


@pytest.fixture
def y(formula):
    return by_python(formula, {"x": X, "A": 3.0, "k": 0.8}) + NOISE


START = {"A": 2.0, "k": 1.1}


def test_it_finds_the_minimum_and_errors_that_scipy_does(solver, formula, y):
    expected, covariance = curve_fit(
        lambda x, a, k: by_python(formula, {"x": x, "A": a, "k": k}),
        *(X, y, [3, 0.8], np.full(len(X), 0.05), True),
    )
    result = curvewright.fit(formula, X, y, 0.05, start=START, solver=solver)
    errors = np.sqrt(np.diag(covariance))
    assert result.status == "converged"
    assert (np.abs(list(result.values.values()) - expected) < 0.01 * errors).all()
    np.testing.assert_allclose(result.covariance, covariance, rtol=2e-3)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_it_is_blind_to_units(solver, formula, y, scale):
    plain = curvewright.fit(formula, X, y, start=START, solver=solver)
    start = {"A": 2 * scale, "k": 1.1}
    scaled = curvewright.fit(formula, X, y * scale, start=start, solver=solver)
    assert scaled.status == "converged"
    assert scaled.chi2 / scale**2 == pytest.approx(plain.chi2, rel=1e-4)


def test_it_honours_limits_all_the_way(solver, formula, y):
    limits = {"A": (1, 2.5), "k": (0, None)}
    result = curvewright.fit(formula, X, y, 0.05, start=START, limits=limits, solver=solver)
    held = curvewright.fit(formula, X, y, 0.05, fixed={"A": 2.5})
    assert result.status == "converged"
    assert result.values == pytest.approx(held.values, rel=1e-3)
    assert "at-limit" in codes(result)
    assert result.errors["A"] > 0.01
    assert result.trace.values[:, 0].max() <= 2.5


def test_it_leaves_a_fixed_parameter_alone(solver, formula, y):
    result = curvewright.fit(formula, X, y, start={"k": 1.1}, fixed={"A": 3.1}, solver=solver)
    assert (result.status, result.dof) == ("converged", len(X) - 1)
    assert (result.values["A"], result.errors["A"]) == (3.1, 0)


def request_for(formula, y, solver):
    return FitRequest(parse_model(formula), observe([X], y), START, solver=solver)


def test_it_streams_its_path(solver, formula, y):
    reports = []
    result = run_fit(request_for(formula, y, solver), reports.append)
    assert len(reports[0].trace.chi2) >= 1
    assert result.trace.chi2[-1] == pytest.approx(result.chi2)
    if solver != "linear":
        assert result.trace.values[0].tolist() == list(START.values())


def test_it_stops_at_once_with_the_best_so_far(solver, formula, y):
    reports, asked_after_stop = [], []

    def cancelled():
        asked_after_stop.extend(reports[:1])
        return bool(reports)

    result = run_fit(request_for(formula, y, solver), reports.append, cancelled)
    if solver == "linear" and not asked_after_stop:
        assert result.status == "converged"
        return
    assert result.status == "cancelled"
    assert len(asked_after_stop) == 1
    assert result.chi2 == result.trace.chi2.min()
    assert np.isnan(result.errors["A"])


def test_it_never_calls_a_redundant_model_converged(solver, y):
    formula = "a + b + c*x" if solver == "linear" else "a*b*exp(-x)"
    start = dict.fromkeys(parse_model(formula).parameters, 1.5)
    assert curvewright.fit(formula, X, y, start=start, solver=solver).status == "undetermined"


def test_too_large_a_learning_rate_is_shown_diverging():
    options = {"start": {"a": 1, "b": 1}, "solver": "gradient-descent", "learning_rate": 2.5}
    result = curvewright.fit("a*x + b", X, 2 * X + NOISE, **options)
    assert result.status == "diverged"
    assert result.trace.chi2[-1] > 1e6 * result.trace.chi2[0]
    assert result.remedy.action == "lower-learning-rate"


@pytest.mark.parametrize("name", ["random-search", "grid-search"])
def test_trial_and_error_keeps_candidates_to_draw(name):
    y = 3 * np.exp(-0.8 * X) + NOISE
    candidates = curvewright.fit("A*exp(-k*x)", X, y, start=START, solver=name).candidates
    assert 30 < len(candidates.chi2) <= 120
    a, k = candidates.values[5]
    assert candidates.chi2[5] == pytest.approx(np.sum((y - a * np.exp(-k * X)) ** 2))
