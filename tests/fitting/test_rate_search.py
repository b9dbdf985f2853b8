"""Fits of rate equations with no starting values."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import curvewright
from curvewright.fitting.result import FitError
from tests.fitting.rate_problems import EXPERIMENTS

T = np.linspace(0, 20, 41)
CHAIN = "A -> B, k1; B -> C, k2"


def intermediate(t, k1, k2):
    return k1 / (k2 - k1) * (np.exp(-k1 * t) - np.exp(-k2 * t))


def noisy(curve, sigma, seed=0):
    return np.random.default_rng(seed).normal(curve, sigma)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_search_does_as_well_as_a_descent_from_the_truth(name):
    experiment = EXPERIMENTS[name]
    values, y, sigma = experiment.simulated(seed=0)
    found = experiment.fit(y, sigma)
    assert found.status == "converged"
    assert found.chi2 < experiment.fit(y, sigma, solver="lm", start=values).chi2 + 0.05


def test_values_errors_and_intervals_are_those_of_the_closed_formula():
    y = noisy(3 * intermediate(T, 0.9, 0.2) - 1, 0.05)
    closed = "a*k1/(k2 - k1)*(exp(-k1*x) - exp(-k2*x)) + c"
    wanted = curvewright.fit(closed, T, y, 0.05, solver="lm", start={"k1": 1, "k2": 0.2, "a": 3})
    # The second cannot be solved exactly, since its rate has x in it.
    for scheme in (CHAIN, "A -> B, k1; B -> C, k2*(x < 99)"):
        found = curvewright.fit(f"{scheme}; A(0) = 1; y = a*B + c", T, y, 0.05)
        assert (found.status, found.findings) == ("converged", ())
        assert dict(found.values) == pytest.approx(dict(wanted.values), rel=1e-4)
        assert dict(found.errors) == pytest.approx(dict(wanted.errors), rel=1e-3)
        assert found.interval("k1") == pytest.approx(wanted.interval("k1"), rel=1e-4)


def test_errors_cover_the_truth_two_times_in_three():
    experiment, pulls = EXPERIMENTS["progress curve"], []
    for seed in range(100):
        values, y, sigma = experiment.simulated(seed)
        found = experiment.fit(y, sigma, solver="lm", start=values)
        pulls += [(found.values[name] - values[name]) / found.errors[name] for name in values]
    assert np.mean(np.abs(pulls) < 1) == pytest.approx(0.68, abs=0.08)


@pytest.mark.parametrize("solver", ["auto", "lm", "migrad", "bfgs", "simplex"])
@pytest.mark.parametrize("sigma", [0, 1e-7, 1e-2])
def test_the_solver_s_own_error_is_no_fault_of_the_fit(solver, sigma):
    y, start = noisy(5 / (1 + 1.5 * T), sigma), {"k": 0.25, "y0": 4}
    found = curvewright.fit("y' = -k*y^2", T, y, solver=solver, start=start)
    assert (found.status, found.findings) == ("converged", ())
    assert dict(found.values) == pytest.approx({"k": 0.3, "y0": 5}, rel=1e-7 + 2 * sigma)


@pytest.mark.parametrize(
    ("model", "open_part"),
    [
        (f"{CHAIN}; y = a*B", "only a·A0 is determined"),
        ("A' = -p*q*A^1.1; A(0) = 1", "only p·q is determined"),
        ("A -> B, p; A -> C, q; A(0) = 1; y = A", "only p + q is determined"),
        ("2 A -> B, k; y = a*A", "Undetermined"),
    ],
)
def test_what_the_data_cannot_fix_is_named(model, open_part):
    curve = intermediate(T, 0.9, 0.2) if "*B" in model else np.exp(-0.3 * T)
    found = curvewright.fit(model, T, noisy(curve, 0.01))
    assert found.status == "undetermined"
    assert open_part in found.message


def test_a_rate_constant_is_not_negative_unless_a_limit_says_so():
    model, y = "A <-> B, p, q; A(0) = 1; y = A", noisy(1.1 * np.exp(-0.1 * T) - 0.1, 0.002)
    found = curvewright.fit(model, T, y)
    assert found.values["q"] == 0
    assert "no sign of that reaction" in " ".join(each.message for each in found.findings)
    released = curvewright.fit(model, T, y, limits={"q": (-1, None)})
    assert released.values["q"] == pytest.approx(-0.01, rel=0.1)


def test_the_catalogue_s_rates_stay_positive_under_a_wrong_model():
    found = curvewright.fit("sir", T, noisy(5 * np.exp(-0.1 * T), 0.04))
    assert min(found.values[name] for name in ("beta", "gamma", "N")) >= 0


def test_locks_ties_and_limits():
    model, y = f"{CHAIN}; y = B", noisy(4e-6 * intermediate(T, 0.2, 0.6), 1e-8)
    for settings in (
        {"fixed": {"A0": 4e-6}},
        {"ties": {"k2": "3*k1"}},
        {"limits": {"k1": (None, 0.3)}},
        {"constraints": {"k2": (0.6, 0.02)}},
    ):
        found = curvewright.fit(model, T, y, 1e-8, **settings)
        assert dict(found.values) == pytest.approx({"k1": 0.2, "k2": 0.6, "A0": 4e-6}, rel=0.05)


def test_counts_of_a_decay_chain():
    counts = np.random.default_rng(0).poisson(300 * intermediate(T, 1.2, 0.4) + 0.5)
    found = curvewright.fit(f"{CHAIN}; y = B + b", T, counts, noise="poisson")
    assert found.status == "converged"
    for name, value in {"k1": 1.2, "k2": 0.4, "A0": 300, "b": 0.5}.items():
        assert abs(found.values[name] - value) < 3 * found.errors[name]


def test_outputs_with_gaps():
    y = {"A": noisy(np.exp(-0.2 * T), 0.01), "B": noisy(intermediate(T, 0.2, 0.6), 0.003, 1)}
    y["A"][::2], y["B"][1::2] = np.nan, np.nan
    found = curvewright.fit(CHAIN, T, y)
    assert dict(found.values) == pytest.approx({"k1": 0.2, "k2": 0.6, "A0": 1}, rel=0.03)


def test_a_toss_agrees_with_its_closed_formula():
    t = np.linspace(0, 9, 50)
    y = noisy(60 - np.log(np.cosh(t * (9.8 * 0.02) ** 0.5)) / 0.02, 0.3)
    wanted = curvewright.fit("y0 - ln(cosh(x*sqrt(g*mu)))/mu", t, y, 0.3)
    found = curvewright.fit("y'' = -g - mu*y'*abs(y'); y'(0) = 0", t, y, 0.3)
    assert dict(found.values) == pytest.approx(dict(wanted.values), rel=1e-4)


def test_a_temperature_in_celsius_is_converted_inside_a_rate():
    celsius = np.linspace(100, 500, 80)
    finely = np.linspace(373.15, 773.15, 79 * 100 + 1)
    burnt = cumulative_trapezoid(1e9 * np.exp(-1.2e5 / 8.314 / finely), finely, initial=0)[::100]
    model = "a' = A*exp(-E/(8.314*x))*(1 - a); a(100) = 0"
    found = curvewright.fit(model, celsius, noisy(-np.expm1(-burnt), 1e-3), x_unit="°C")
    assert found.values["E"] == pytest.approx(1.2e5, rel=0.01)


@pytest.mark.parametrize("y", [np.zeros(len(T)), np.ones(len(T)), noisy(0 * T, 1, seed=4)])
def test_points_with_no_signal_are_not_trusted(y):
    found = curvewright.fit("y' = r*y*(1 - y/K)", T, y)
    assert found.status != "converged" or found.findings


def test_members_that_cannot_fix_the_parameters_alone():
    """A pseudo-first-order trace tells only kon·L + koff, and one of two points even less."""
    doses, binding = [1e-9, 4e-9, 2e-8, 1e-7], "R' = kon*L*(top - R) - koff*R; R(0) = 0"
    for t in (np.linspace(1, 600, 20), np.array([30.0, 500])):
        rates = 3e5 * np.array(doses)[:, None] + 2e-3
        curves = noisy(80 * (1 - 2e-3 / rates) * -np.expm1(-rates * t), 0.1)
        sets = [{"x": t, "y": y, "fixed": {"L": it}} for y, it in zip(curves, doses, strict=True)]
        found = curvewright.fit_global(binding, sets, ["kon", "koff", "top"])
        assert found.status == "converged"
        wanted = {"kon": 3e5, "koff": 2e-3, "top": 80}
        assert {name: found.values[name] for name in wanted} == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("shared", ["k1", "k2"])
def test_a_global_fit_tells_which_of_two_rates_is_shared(shared):
    own = "k2" if shared == "k1" else "k1"
    rates = [{shared: 0.5, own: each} for each in (0.1, 0.25, 1.2, 2.5)]
    sets = [(T, noisy(intermediate(T, **it), 0.003, seed)) for seed, it in enumerate(rates)]
    found = curvewright.fit_global(f"{CHAIN}; y = B", sets, [shared])
    assert found.values[shared] == pytest.approx(0.5, rel=0.03)


def test_equations_that_cannot_be_solved_are_refused():
    with pytest.raises(FitError, match="rate equations"):
        curvewright.fit("y' = ln(-1 - (k*y)^2)", T, np.exp(-T))
