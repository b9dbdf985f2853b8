import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import special

from curvewright.models.functions import FUNCTIONS, SPELLINGS
from curvewright.models.model import parse_model
from tests.helpers import by_python

X = np.array([0.31, 0.57, 0.83])


def differences(model, x, values):
    steps = 1e-6 * np.eye(len(values))
    return [
        (model.evaluate([x], values + h) - model.evaluate([x], values - h)) / 2e-6 for h in steps
    ]


@pytest.mark.parametrize("function", sorted(set(SPELLINGS.values()) - {"if"}))
def test_every_function_has_the_right_derivatives(function):
    first = "a*x + 1" if function == "arcosh" else "a*x"
    arguments = [first, "b", "c"][: FUNCTIONS[function].arity]
    model = parse_model(f"{function}({', '.join(arguments)})")
    values = np.array([0.9, 0.4, 0.6])[: len(arguments)]
    np.testing.assert_allclose(
        model.jacobian([X], values), differences(model, X, values), atol=1e-7
    )
    by_x = (model.evaluate([X + 1e-6], values) - model.evaluate([X - 1e-6], values)) / 2e-6
    np.testing.assert_allclose(model.slope([X], values), by_x, atol=1e-7)


FORMULAS = st.recursive(
    st.sampled_from(["x", "x", "a", "b", "2", "0.5"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("({})**{}".format, inner, st.sampled_from(["2", "3", "-1", "-2"]))
        | st.builds("(1 + ({})**2)**{}".format, inner, st.sampled_from(["a", "x", "0.5"]))
        | st.builds("{}({})".format, st.sampled_from(["sin", "tanh", "arctan", "-"]), inner)
    ),
    max_leaves=8,
)


@given(FORMULAS)
def test_values_and_derivatives_match_complex_arithmetic(formula):
    model = parse_model(f"a + b*x + {formula}")
    values = {"a": np.float64(0.77), "b": np.float64(1.31)}
    expected = by_python(model.text, values | {"x": X}) if "/ (" not in formula else None
    assume(expected is not None and np.all(np.abs(expected) < 1e4))
    np.testing.assert_allclose(model.evaluate([X], values), expected, atol=1e-9)
    for row, name in zip(model.jacobian([X], values), values, strict=True):
        stepped = by_python(model.text, values | {"x": X, name: values[name] + 1e-30j})
        np.testing.assert_allclose(row, stepped.imag * 1e30, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    ("formula", "x", "values", "value", "slopes"),
    [
        ("a*x^b", 0.0, [2, 0.5], 0, [0, 0]),
        ("1/(1 + (x/e)^b)", 0.0, [2, 0.5], 1, [0, 0]),
        ("A + B*c^x", -np.inf, [1, 3, 2], 1, [1, 0, 0]),
        ("log(cosh(a*x))", 1e4, [1], 1e4 - np.log(2), [1e4]),
        ("log(1 + exp(a*x))", 1e4, [1], 1e4, [1e4]),
        ("a/(1 + exp(k*x))", 1e4, [1, 1], 0, [0, 0]),
        ("a*sin(k*x)/(k*x)", 0.0, [3, 2], 3, [1, 0]),
        ("a*x/(exp(x/T) - 1)", 0.0, [3, 2], 6, [2, 3]),
    ],
)
def test_a_finite_limit_is_not_lost_to_overflow_or_zero(formula, x, values, value, slopes):
    model, points = parse_model(formula), [np.array([x, 0.5, 1.0])]
    assert model.evaluate(points, values)[0] == pytest.approx(value, abs=1e-6)
    assert model.jacobian(points, values)[:, 0] == pytest.approx(slopes, abs=1e-6)


def test_a_formula_stays_undefined_outside_its_domain():
    assert np.isnan(parse_model("a*sqrt(x)").evaluate([np.array([-1.0, 0.0, 1.0])], [1])[0])


def test_voigt_matches_scipy():
    curve = parse_model("voigt(x - m, s, g)").evaluate([X], [0.5, 0.2, 0.1])
    np.testing.assert_allclose(curve, special.voigt_profile(X - 0.5, 0.2, 0.1))
