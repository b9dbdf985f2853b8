"""Certified and published answers, with no starting values unless a test says so."""

import numpy as np
import pytest

import curvewright
from tests.helpers import codes, example, reference_cases

TOSS = "y0 - log(cosh((t-t0)/tf))/mu"


def digits(found, certified):
    """Like terms may come in another order."""
    a, b = (np.sort(np.abs([each[name] for name in certified])) for each in (found, certified))
    return -np.log10(np.max(np.abs(a - b) / b) + 1e-16)


@pytest.mark.parametrize("start", [None, 0, 1])
def test_nist_nonlinear_to_nine_digits(shared, start):
    for case, arguments in reference_cases(shared / "cases/nist-nls"):
        result = curvewright.fit(*arguments, start=None if start is None else case["starts"][start])
        assert result.status == "converged", case["name"]
        assert digits(result.values, case["params"]) >= 9, case["name"]
        if case["chi2"] > 1e-20:
            assert digits(result.errors_rescaled, case["errors"]) >= 6, case["name"]


def test_nist_linear(shared):
    for case, arguments in reference_cases(shared / "cases/nist-lls"):
        result = curvewright.fit(*arguments)
        needed = {"Filip": 7, "Wampler4": 7.5, "Wampler5": 5.5}.get(case["name"], 9)
        assert result.status == "converged", case["name"]
        assert digits(result.values, case["params"]) >= needed, case["name"]


@pytest.mark.parametrize("folder", ["textbook", "real"])
def test_measured_data(shared, folder):
    for case, arguments in reference_cases(shared / "cases" / folder):
        result = curvewright.fit(*arguments)
        assert result.status == "converged", case["name"]
        assert result.chi2 == pytest.approx(case["chi2"], rel=1e-6, abs=1e-24), case["name"]
        assert result.dof == case["dof"]


def toss(start, solver):
    table = example("toss")
    guess = dict(zip(("y0", "t0", "mu", "tf"), start, strict=True))
    return curvewright.fit(TOSS, table["t"], table["y"], table["sigma"], start=guess, solver=solver)


@pytest.mark.parametrize("solver", ["auto", "lm", "migrad"])
def test_the_toss_from_a_rough_guess(solver):
    result = toss((100, 0, 1, 5), solver)
    assert result.message == "Converged. The model describes the data (p = 0.80)."
    assert result.chi2 == pytest.approx(37.881128)
    assert result.errors["tf"] == pytest.approx(0.143107, rel=1e-3)


def test_the_toss_from_a_wild_guess_fails_openly_and_is_rescued():
    astray = toss((100, 100, 100, 100), "migrad")
    assert astray.failed
    assert astray.remedy.action == "use-automatic"
    assert toss((100, 100, 100, 100), "auto").chi2 == pytest.approx(37.881128)


def test_the_toss_without_drag_is_a_poor_fit():
    table = example("toss")
    result = curvewright.fit("toss", table["t"], table["y"], table["sigma"])
    assert (result.status, result.dof) == ("converged", 47)
    assert result.chi2 == pytest.approx(380.6055)
    assert codes(result) == ["poor-fit", "residual-pattern"]
    assert "the scatter is 2.8× your σ" in result.message
