"""Data that are infinite, or near the ends of what a float holds: a right answer or the cause."""

import numpy as np
import pytest

import curvewright
from curvewright.errors import InputError

X = np.linspace(1, 10, 20)
NOISE = np.random.default_rng(0).normal(0, 0.05, len(X))
Y = 3 * np.exp(-X / 3) + 1 + NOISE
DECAY = "A*exp(-x/tau) + c"
CAUSE = "is too (large|small) to square"


@pytest.mark.parametrize("model", ["a*x + c", DECAY])
@pytest.mark.parametrize("size", [1e300, 1e200, 1e-200, 1e-300])
@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("has_sigma", [False, True])
def test_a_fit_is_right_or_names_the_magnitude(model, size, axis, has_sigma):
    across, up = (size, 1) if axis == "x" else (1, size)
    usual = curvewright.fit(model, X, Y, 0.05 if has_sigma else None)
    try:
        found = curvewright.fit(model, X * across, Y * up, 0.05 * up if has_sigma else None)
    except InputError as error:
        found = str(error)
    if isinstance(found, str):
        assert found.startswith(f"{axis} is too {'large' if size > 1 else 'small'} to square")
    else:
        assert found.status == "converged"
        assert found.values["c"] / up == pytest.approx(usual.values["c"], rel=1e-3)
        assert found.errors["c"] / up == pytest.approx(usual.errors["c"], rel=1e-3)


@pytest.mark.parametrize("size", [1e300, 1e-300])
def test_squared_errors_that_no_float_holds_are_refused(size):
    data = X, Y * size, 0.05 * size
    with pytest.raises(InputError, match=CAUSE):
        curvewright.error_by_degree(*data)
    for options in ({"folds": 4}, {"hold_out": 0.25}, {"penalty": "ridge"}, {"penalty": "lasso"}):
        with pytest.raises(InputError, match=CAUSE):
            curvewright.fit("line", *data, **options)


@pytest.mark.parametrize(("across", "up"), [(1, 1e149), (1, 1e-149), (1e300, 1), (1e-300, 1)])
def test_short_of_that_the_best_degree_is_the_same_in_any_unit(across, up):
    usual = curvewright.error_by_degree(X, Y, highest=6)
    found = curvewright.error_by_degree(X * across, Y * up, highest=6)
    assert found.best == usual.best
    assert found.test_error / up**2 == pytest.approx(usual.test_error)


def test_one_huge_reading_is_named():
    with pytest.raises(InputError, match=f"y {CAUSE} .* in row 4\\."):
        curvewright.fit("line", X, np.where(np.arange(20) == 3, 1e300, Y))


ENDLESS = np.where(np.arange(20) == 4, np.inf, X)


@pytest.mark.parametrize("model", ["line", "poly3", "a*sin(w*x)", "a*x/(b + x)", "A*exp(x/t)"])
@pytest.mark.parametrize("solver", ["auto", "lm"])
def test_an_infinite_x_is_named_and_its_row_offered(model, solver):
    with pytest.raises(InputError, match=r"^x is infinite in row 5\.") as refusal:
        curvewright.fit(model, ENDLESS, np.exp(X / 4) + NOISE, solver=solver)
    assert refusal.value.remedy.rows == (4,)


def test_an_infinite_x_is_named_whether_it_is_fitted_or_held_out():
    for seed in range(6):
        with pytest.raises(InputError, match="x is infinite in row 5"):
            curvewright.fit("line", ENDLESS, Y, hold_out=0.5, seed=seed)
    with pytest.raises(InputError, match="x is infinite in row 5"):
        curvewright.error_by_degree(ENDLESS, Y)


def test_a_reading_at_infinity_still_fixes_a_plateau():
    result = curvewright.fit(DECAY, ENDLESS, 3 * np.exp(-ENDLESS / 3) + 1 + NOISE, 0.01)
    assert (result.status, result.points, bool(result.findings)) == ("converged", 20, True)
    assert result.values["c"] == pytest.approx(1, abs=0.05)
