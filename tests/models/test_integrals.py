"""Integrals are accurate at any scale, or else have no value."""

import tracemalloc

import numpy as np
import pytest
from numpy import exp, pi, sqrt
from scipy import special

from curvewright.errors import Cancelled
from curvewright.models.language.tokens import FormulaError
from curvewright.models.model import parse_model
from curvewright.pacing import stoppable

WIDE = 10.0 ** np.array([-30, -21, -9, -3, -0.5, 0, 1, 4, 12, 30])
SOME = np.array([0.2, 0.7, 1.0, 2.5, 9.0])

CASES = [
    ("integral(exp(-u/x), u, 0, inf)", WIDE, lambda x: x),
    ("integral(u^3/(exp(u/x) - 1), u, 0, inf)", WIDE, lambda x: x**4 * pi**4 / 15),
    ("integral(exp(-(u/x)^2), u, -inf, inf)", WIDE, lambda x: x * sqrt(pi)),
    ("integral(1/(u^2 + x^2), u, inf, -inf)", WIDE, lambda x: -pi / x),
    ("integral(exp(-((u - x)/(1e-5*x))^2), u, 0, inf)", WIDE, lambda x: 1e-5 * x * sqrt(pi)),
    ("integral(exp(-(u - 37)^2/x^2), u, -1e6, 1e9)", SOME * 1e-3, lambda x: x * sqrt(pi)),
    ("integral(exp(-(ln(u/x)/0.01)^2)/u, u, 0, inf)", WIDE, lambda x: 0.01 * sqrt(pi) + 0 * x),
    ("integral(exp(-u/x - x/u)/u, u, 0, inf)", WIDE, lambda x: 2 * special.k0(2) + 0 * x),
    ("integral(u*exp(-u) + 1e-9, u, 0, x)", SOME * 1e7, lambda x: 1 + 1e-9 * x),
    ("integral(u^4*exp(u)/(exp(u) - 1)^2, u, 0, x)", SOME * 1e4, lambda x: 4 * pi**4 / 15 + 0 * x),
    (
        "integral(exp(-((u^3 + u - 10)/x)^2), u, -np.inf, np.inf)",
        SOME * 1e-5,
        lambda x: x * sqrt(pi) / 13,
    ),
    ("integral((u^3 + u > 10)*(u < 2 + x), u, 0, 1e4)", SOME * 1e-3, lambda x: x),
    ("integral(u^-0.99, u, 0, x)", WIDE, lambda x: 100 * x**0.01),
    ("integral(u^-1.05, u, x, inf)", WIDE, lambda x: 20 * x**-0.05),
    ("integral((x - u)^-0.8, u, 0, x)", WIDE, lambda x: 5 * x**0.2),
    ("integral(ln(u), u, 0, x)", SOME, lambda x: x * np.log(x) - x),
    ("integral(1/sqrt(abs(u - x)), u, 0, 10)", SOME, lambda x: 2 * (sqrt(x) + sqrt(10 - x))),
    ("integral(1/sqrt(x^2 - u^2), u, -x, x)", WIDE, lambda x: pi + 0 * x),
    (
        "integral(1/sqrt(cos(u) - cos(x)), u, 0, x)",
        SOME[:4],
        lambda x: sqrt(2) * special.ellipk(np.sin(x / 2) ** 2),
    ),
    ("integral(1/(1 + exp((u - x)/1e-4)), u, 0, inf)", SOME, lambda x: x),
    ("integral(u*step(x - u), u, 0, 10)", SOME, lambda x: x**2 / 2),
    ("integral(abs(sin(u)), u, 0, pi*x)", np.array([1.0, 3, 8]), lambda x: 2 * x),
    ("integral(floor(u), u, 0, x)", np.array([2.5, 4.25]), lambda x: np.array([2, 7])),
    (
        "integral(cos(u^2), u, 0, x)",
        SOME * 5,
        lambda x: sqrt(pi / 2) * special.fresnel(x * sqrt(2 / pi))[1],
    ),
    ("integral(exp(-u)*cos(x*u), u, 0, inf)", SOME, lambda x: 1 / (1 + x**2)),
    ("abs(integral(exp(1j*x*u), u, 0, 1))", SOME, lambda x: np.abs(np.sinc(x / 2 / pi))),
    (
        "integral(integral(exp(-u*v), v, 0, u)*u, u, 0, x)",
        SOME,
        lambda x: x - sqrt(pi) / 2 * special.erf(x),
    ),
    ("root(integral(exp(-u), u, 0, v) - x/10, v, 0, inf)", SOME, lambda x: -np.log1p(-x / 10)),
    ("integral(root(v^3 - u, v, 0, inf), u, 0, x)", SOME, lambda x: 0.75 * x ** (4 / 3)),
    ("integral(exp(u), u, x, x)", SOME, lambda x: 0 * x),
]


@pytest.mark.parametrize(("text", "x", "exact"), CASES, ids=[each[0] for each in CASES])
def test_values(text, x, exact):
    assert parse_model(text).evaluate([x], []) == pytest.approx(exact(x), rel=1e-7, abs=0)


@pytest.mark.parametrize(
    "text",
    [
        "integral(x/u, u, 0, 1)",
        "integral(1/u, u, x, inf)",
        "integral(1/(u - x), u, 0, 10)",
        "integral(sin(x*u)/u, u, 0, inf)",
        "integral(sin(1e6*x*u), u, 0, 1)",
        "integral(sqrt(x - u), u, 0, 10)",
        "integral(exp(u)/(1 + exp(u)), u, 0, 1e4*x)",
        "integral(exp(x*u), u, 0, inf)",
        "integral(exp(x*u), u, 0, 1e5)",
        "integral(u, u, 0, sqrt(-x))",
    ],
)
def test_what_cannot_be_trusted_has_no_value(text):
    assert not np.isfinite(parse_model(text).evaluate([SOME], [])).any()


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("integral(exp(-(u - a)^2), u, -inf, x)", lambda x, a: -exp(-((x - a) ** 2))),
        ("integral(u^(a - 1), u, 0, x)", lambda x, a: x**a * (np.log(x) - 1 / a) / a),
        ("integral(u*step(u - a), u, 0, x)", lambda x, a: -a * (x > a)),
        ("integral(if(u < a*x, 1, u), u, 20, 0)", lambda x, a: x * (a * x - 1)),
        ("integral(u/sqrt((a*x)^2 - u^2), u, 0, a*x)", lambda x, a: x),
    ],
)
def test_derivatives(text, exact):
    found = parse_model(text).jacobian([SOME], [0.8])[0]
    assert found == pytest.approx(exact(SOME, 0.8), rel=1e-4, abs=1e-9)


def test_random_peaks_in_long_ranges():
    rng, model = np.random.default_rng(2), parse_model("integral(exp(-((u - m)/s)^2), u, a, x)")
    for _ in range(40):
        s = 10 ** rng.uniform(-20, 20)
        m = s * rng.normal() * 10 ** rng.uniform(0, 6)
        a, *x = m + s * rng.normal(size=9) * 10 ** rng.uniform(-1, 7, 9)
        exact = s * sqrt(pi) / 2 * (special.erf((np.array(x) - m) / s) - special.erf((a - m) / s))
        found = model.evaluate([np.array(x)], {"m": m, "s": s, "a": a})
        assert found == pytest.approx(exact, abs=1e-8 * s)


def test_memory_is_bounded_and_stop_is_heard():
    model, x = parse_model("integral(exp(-u^2), u, 0, x)"), np.linspace(0, 2, 100_000)
    tracemalloc.start()
    found = model.curve([x], np.empty(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
    np.testing.assert_allclose(found, sqrt(pi) / 2 * special.erf(x), atol=1e-12)
    with stoppable(lambda: True), pytest.raises(Cancelled):
        model.evaluate([x], [])


def test_the_variable_of_integration_is_no_column():
    model = parse_model("a*integral(x^2, x, 0, T)", ("temperature",))
    assert model.parameters == ("a",)


def test_three_nested_integrals_are_refused():
    with pytest.raises(FormulaError, match="2 deep"):
        parse_model("integral(integral(integral(exp(u*v*w), w, 0, 1), v, 0, 1), u, 0, x)")
