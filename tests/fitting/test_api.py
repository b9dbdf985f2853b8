import subprocess
import sys

import numpy as np
import pytest

import curvewright
from curvewright.fitting.observations import observe
from curvewright.fitting.ranges import slider_ranges
from curvewright.models.model import parse_model
from tests.helpers import example

X = np.linspace(1, 5, 9)
Y = 2 * X + 1 + np.random.default_rng(0).normal(0, 0.1, 9)


def test_errors_say_where_they_come_from():
    _, unscaled = np.polyfit(X, Y, 1, w=np.full(9, 1 / 0.3), cov="unscaled")
    _, scaled = np.polyfit(X, Y, 1, cov=True)
    for options, source, covariance in [
        ({"sigma": 0.3}, "given", unscaled),
        ({"sigma": 0.3, "rescale_errors": True}, "rescaled", scaled),
        ({"sigma": 0.3, "tolerances": True}, "scatter", scaled),
        ({}, "scatter", scaled),
    ]:
        result = curvewright.fit("a*x + b", X, Y, **options)
        assert result.error_source == source
        assert (result.p_value is None) == (source == "scatter")
        np.testing.assert_allclose(result.covariance, covariance)


def test_a_prediction_carries_the_correlations():
    result = curvewright.fit("line", X, Y, 0.1)
    centre = result.predict(X.mean())
    assert (centre.value, centre.error) == pytest.approx((Y.mean(), 0.1 / 3))
    assert result.predict({"x": [[1, 2]]}).error.shape == (1, 2)


def test_bodes_law_keeps_mercury_at_minus_infinity():
    table = example("bode")
    result = curvewright.fit("A + B*2^m", {"m": table["m"]}, table["distance"], table["sigma"])
    assert result.points == 10
    assert result.values == pytest.approx({"A": 0.39682618, "B": 0.29498183})
    free_base = curvewright.fit("A + B*c^m", {"m": table["m"]}, table["distance"], table["sigma"])
    assert (free_base.status, round(free_base.values["c"], 1)) == ("converged", 2)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("poly3", X[:3], Y[:3]), {}, "3 points cannot fix 4 parameters"),
        (("line", X, Y[:5]), {}, "x has 9 values, but y has 5"),
        (("line", X, Y, [1, 0, 1, -1, 1, 1, 1, 1, 1]), {}, "zero or negative in rows 2 and 4"),
        (("line", X, np.where(X == 2, np.inf, Y)), {}, "y is infinite in row 3"),
        (("line", X, np.full(9, np.nan)), {}, "every row has an empty cell"),
        (("line", [], []), {}, "no data"),
        (("line", list("abcdefghi"), Y), {}, "x must hold numbers"),
        (("line", X, Y * 1j), {}, "complex"),
        (("a*ln(x - 1.7)", X, Y), {}, "not finite in rows 1 and 2"),
        (("a*ln(x - 1.7)*exp(k*x)", X, Y), {}, "not finite in rows 1 and 2"),
        (("sqrt(x - a)", X, Y), {"start": {"a": 1.2}, "solver": "lm"}, "starting values.*row 1"),
        (("exp(k*x)", X, Y), {"solver": "linear"}, "not linear in k"),
        (("line", X, Y), {"solver": "newton"}, "no solver “newton”"),
        (("a*exp(-x/tau)", X, Y), {"start": {"tua": 1}}, "Did you mean tau"),
        (("line", X, Y), {"limits": {"a": (2, 1)}}, "lower limit of a"),
        (("line", X, Y), {"fixed": {"a": 5}, "limits": {"a": (0, 1)}}, "outside its limits"),
    ],
)
def test_bad_input_names_its_cause_and_place(arguments, options, message):
    with pytest.raises(curvewright.InputError, match=message):
        curvewright.fit(*arguments, **options)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_slider_ranges_follow_the_data_and_the_value(scale):
    model = parse_model("A*exp(-(x - x0)^2/w^2)*cos(k*x + p) + c")
    values = {"A": scale, "x0": 3 * scale, "w": scale, "k": 2 / scale, "p": 0.0, "c": 0.0}
    data = observe([X * scale], model.evaluate([X * scale], values))
    ranges = slider_ranges(model, data, values)
    assert ranges["x0"] == pytest.approx((0.6 * scale, 5.4 * scale), rel=1e-9, abs=0)
    assert ranges["w"] == pytest.approx((0, 3 * scale), rel=1e-9, abs=0)
    assert ranges["p"] == pytest.approx((-np.pi, np.pi))
    assert 0.5 < ranges["c"][1] / scale < 5


def test_fitting_needs_no_qt():
    program = (
        "import sys, curvewright; curvewright.fit('a*exp(k*x)', [1, 2, 3], [1, 2, 4.1]);"
        "sys.exit(any(name.startswith(('PySide6', 'matplotlib')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(
    ("formula", "options"),
    [("2", {"shared_scale": 0.1}), ("a*(0/x + 2)^b", {}), ("a*x^b*if(x < 9, 2, 0)", {})],
)
def test_a_formula_with_parts_that_vanish_still_gets_a_verdict(formula, options):
    assert curvewright.fit(formula, X, Y, 0.1, **options).message
