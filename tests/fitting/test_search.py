import itertools

import numpy as np
import pytest

import curvewright
from curvewright.fitting.monitor import Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import observe
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.search.edges import hop
from curvewright.models.model import parse_model
from tests.helpers import chi2_near_truth, families, simulate

FAMILIES = families("families.toml", "more_families.toml")
X = np.linspace(0, 10, 120)


def noise(sigma, count=120, seed=0):
    return np.random.default_rng(seed).normal(0, sigma, count)


def bump(x, centre, width):
    return np.exp(-((x - centre) ** 2) / (2 * width**2))


@pytest.mark.parametrize("name", FAMILIES)
def test_it_finds_the_minimum_next_to_the_truth(name):
    family = FAMILIES[name]
    x, y, sigma, truth = simulate(family, np.random.default_rng(list(name.encode())))
    result = curvewright.fit(family["formula"], x, y, sigma)
    assert result.chi2 <= chi2_near_truth(family["formula"], x, y, sigma, truth) * (1 + 1e-6)


@pytest.mark.parametrize("name", ["toss", "ring-down", "three-peaks", "enzyme", "cavity-dip"])
@pytest.mark.parametrize(("kx", "ky"), [(1e12, 1), (1e-12, 1), (1, 1e12), (1e12, 1e-12)])
def test_rescaling_changes_only_the_units(name, kx, ky):
    formula = FAMILIES[name]["formula"]
    x, y, sigma, _ = simulate(FAMILIES[name], np.random.default_rng(4))
    plain = curvewright.fit(formula, x, y, sigma)
    scaled = curvewright.fit(formula, kx * x, ky * y, ky * sigma)
    assert (scaled.message, scaled.chi2) == (plain.message, pytest.approx(plain.chi2))
    for key, value in plain.values.items():
        assert scaled.values[key] / scaled.errors[key] == pytest.approx(
            value / plain.errors[key], rel=1e-4
        )


def test_it_gives_the_same_answer_every_time():
    x, y, sigma, _ = simulate(FAMILIES["three-tones"], np.random.default_rng(1))
    first, second = (curvewright.fit(FAMILIES["three-tones"]["formula"], x, y, sigma) for _ in "ab")
    assert first.values == second.values


@pytest.mark.parametrize(
    ("formula", "start", "expected"),
    [
        ("A*sin(w*x + p)", {"A": -1, "w": -2, "p": 9}, {"A": 1, "w": 2, "p": -2.5}),
        ("A*sin(w*x + p)", {"A": 1, "w": 2 + 23.8 * np.pi, "p": -2.5}, {"A": 1, "w": 2, "p": -2.5}),
        ("sin(w*x + p)", {"w": -2, "p": 2.5 + 5 * np.pi}, {"w": 2, "p": -2.5}),
        ("A*sin(w*(x - x0))", None, {"A": 1, "w": 2, "x0": 1.25}),
    ],
)
def test_an_oscillation_comes_out_in_its_natural_form(formula, start, expected):
    result = curvewright.fit(formula, X, np.sin(2 * X - 2.5) + noise(0.01), start=start)
    assert result.values == pytest.approx(expected, abs=0.01)
    assert result.alternatives == ()


def test_like_terms_come_in_order_with_positive_widths():
    y = bump(X, 7, 0.5) + 0.4 * bump(X, 2, 0.8) + noise(0.005)
    start = {"A1": 1, "x1": 7, "sigma1": -0.5, "A2": 0.4, "x2": 2, "sigma2": -0.8, "c": 0}
    expected = {"A1": 0.4, "x1": 2, "sigma1": 0.8, "A2": 1, "x2": 7, "sigma2": 0.5, "c": 0}
    for guess in (None, start):
        result = curvewright.fit("two-gaussians", X, y, start=guess)
        assert result.values == pytest.approx(expected, abs=0.02)


def test_a_guess_that_leads_elsewhere_is_offered_too():
    y = bump(X, 7, 0.5) + 0.5 * bump(X, 2, 0.4) + noise(0.01)
    result = curvewright.fit("gaussian", X, y, start={"A": 0.5, "x0": 2, "sigma": 0.4, "c": 0})
    (other,) = result.alternatives
    assert (round(result.values["x0"]), round(other.values["x0"])) == (7, 2)
    assert other.from_guess


def test_limits_and_fixed_values_steer_the_search():
    y = bump(X, 7, 0.5) - 1.5 * bump(X, 4.5, 0.5) + 0.5 * bump(X, 2, 0.4) + noise(0.01)

    def centre(**options):
        return curvewright.fit("gaussian", X, y, fixed={"c": 0}, **options).values["x0"]

    assert centre() == pytest.approx(4.5, abs=0.1)
    assert centre(limits={"A": (0, None)}) == pytest.approx(7, abs=0.1)
    assert centre(limits={"A": (0, None), "x0": (0, 5)}) == pytest.approx(2, abs=0.1)


def test_a_step_is_placed_between_the_right_two_points():
    x = np.linspace(0, 10, 3001)
    result = curvewright.fit("A*step(x - x0) + c", x, 2.0 * (x > 3.301) + noise(0.1, len(x)))
    assert 3.3 < result.values["x0"] < 3.30334
    assert result.message.endswith("no pattern. The break x0 lies between 3.3 and 3.303.")


LARGE = np.linspace(0, 10, 200_000)


@pytest.mark.parametrize(
    ("model", "curve", "sigma", "name", "true"),
    [
        ("gaussian", bump(LARGE, 6.123, 2e-4), 0.05, "x0", 6.123),
        ("damped-sine", np.exp(-LARGE / 4) * np.cos(2 * np.pi * 3011 * LARGE), 0.1, "f", 3011),
        ("sine", 0.03 * np.sin(2 * np.pi * 49.5 * LARGE), 1.0, "f", 49.5),
    ],
    ids=["narrow peak", "fast oscillation", "buried in noise"],
)
def test_thinning_large_data_loses_nothing(model, curve, sigma, name, true):
    order = np.random.default_rng(2).permutation(len(LARGE))
    result = curvewright.fit(model, LARGE[order], curve[order] + noise(sigma, len(LARGE)), sigma)
    assert abs(result.values[name] - true) < 4 * result.errors[name] < 1e-3 * true


def test_hopping_down_a_long_slope_comes_to_an_end():
    steps = itertools.count()
    request = FitRequest(parse_model("floor(x + a)"), observe([X], X + 1e6))
    problem = Problem.of(request, Monitor(cancelled=lambda: next(steps) > 5000))
    # A tolerance far below the cost makes every hop count as a gain.
    problem.cost.unit = lambda value, dof: 1.0
    with fitting_numerics():
        (end,) = hop(problem, np.array([0.0]), [0], np.array([10.0]))
    assert 0 < end < 100
