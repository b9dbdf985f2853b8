"""Rate equations, roots, integrals, convolutions and complex values, against closed forms."""

import numpy as np
import pytest
from scipy.special import erf, lambertw

from curvewright.models.language.tokens import FormulaError
from curvewright.models.measured import Measured, Part, Response
from curvewright.models.model import parse_model

X = np.linspace(0.1, 4, 14)
GRID = np.linspace(0, 5, 501)
PULSE = Measured(responses=(Response.of("irf", GRID, np.exp(-(((GRID - 1) / 0.2) ** 2))),))


def named(*names, parts=()):
    return Measured(names, parts)


def second_of_a_chain(x, A0, k1, k2):
    return A0 * k1 / (k2 - k1) * (np.exp(-k1 * x) - np.exp(-k2 * x))


def blurred(x, a, tau, s):
    lag, sigma = x - 1 - s, 0.2 / 2**0.5
    edge = 1 + erf((lag - sigma**2 / tau) / sigma / 2**0.5)
    return a / 2 * np.exp(sigma**2 / 2 / tau**2 - lag / tau) * edge


CASES = [
    ("A' = -k*A", named(), lambda x, k, A0: A0 * np.exp(-k * x)),
    ("dN/dt = -k*N(t)\nN(2) = c", named(), lambda x, k, c: c * np.exp(-k * (x - 2))),
    ("y(t0) = 3; y' = -k*y", named(), lambda x, k, t0: 3 * np.exp(-k * (x - t0))),
    ("x'' = -w^2*x; x(0) = 0; x'(0) = v", named(), lambda x, w, v: v / w * np.sin(w * x)),
    ("d^2u/dt^2 = -g; u(0) = 1", named(), lambda x, g, du0: 1 + du0 * x - g * x**2 / 2),
    ("A -> B, k1; B -> C, k2", named("B"), second_of_a_chain),
    ("B -> C, k2; A -> B, k1; y = B", named("signal"), second_of_a_chain),
    ("A -> B -> C", named("B"), second_of_a_chain),
    ("2 A -> D, k; A(0) = 1", named("A"), lambda x, k: 1 / (1 + 2 * k * x)),
    ("A <-> B, p, q; A(0) = 1", named("B"), lambda x, p, q: p / (p + q) * -np.expm1(-(p + q) * x)),
    ("A' = -k*A; A(0) = 1; rate = -A'", named(), lambda x, k: k * np.exp(-k * x)),
    ("u = a*x*exp(-u)", named(), lambda x, a: lambertw(a * x).real),
    ("d = a*x - u; u = b*d^3 + d; d", named(), None),
    (
        "a*integral(exp(-b*u^2), u, 0, x)",
        named(),
        lambda x, a, b: a * (np.pi / b) ** 0.5 / 2 * erf(b**0.5 * x),
    ),
    ("integral(exp(-k*u), u, a*x, inf)", named(), lambda x, k, a: np.exp(-k * a * x) / k),
    ("abs(R/(1 + 1j*x*tau))", named(), lambda x, R, tau: R / np.hypot(1, x * tau)),
    ("arg(a + 2j*x)", named(), lambda x, a: np.arctan2(2 * x, a)),
    ("convolve(a*exp(-x/tau), irf, s)", PULSE, blurred),
]


@pytest.mark.parametrize(("text", "measured", "exact"), CASES, ids=[each[0] for each in CASES])
def test_values_and_derivatives(text, measured, exact):
    model = parse_model(text, ("t",) if "x'" in text else ("x",), measured=measured)
    values = dict(zip(model.parameters, [0.713, 1.327, 0.411], strict=False))
    if exact:
        tolerance = 2e-3 if measured is PULSE else 1e-7
        assert model.evaluate([X], values) == pytest.approx(exact(X, **values), abs=tolerance)
    for name, row in zip(model.parameters, model.jacobian([X], values), strict=True):
        ahead, behind = (
            model.evaluate([X], values | {name: values[name] + h}) for h in (1e-4, -1e-4)
        )
        assert row == pytest.approx((ahead - behind) / 2e-4, rel=1e-4, abs=1e-5)


def test_outputs_stand_end_to_end():
    x = [np.tile(X, 2), np.repeat([0.0, 1.0], len(X))]
    model = parse_model("A -> B, k; A(0) = 1", measured=named("B", "A"))
    assert model.evaluate(x, [2]) == pytest.approx(
        np.r_[-np.expm1(-2 * X), np.exp(-2 * X)], abs=1e-8
    )
    assert model.output(1).evaluate([X], [2]) == pytest.approx(np.exp(-2 * X), abs=1e-8)
    model = parse_model(
        "R/(1 + j*x)", measured=named("a", "b", parts=(Part.REAL, Part.MINUS_IMAGINARY))
    )
    assert model.evaluate(x, [2]) == pytest.approx(np.r_[2 / (1 + X**2), 2 * X / (1 + X**2)])


@pytest.mark.parametrize(
    ("text", "at", "cause"),
    [
        ("A' = -k*A; A' = 2", "A'", "already"),
        ("A' = -k*A; A(0) = 1; A(0) = 2", "A", "already"),
        ("A' = B; B' = -A; A(0) = 1; B(1) = 0", "1", "same x"),
        ("A' = -k*A; A = 3", "A", "cannot be set"),
        ("A' = -k*A'", "A'", "both sides"),
        ("y = a*B'", "B'", "no rate equation"),
        ("A -> B, k1, k2", "k1, k2", "one rate constant"),
        ("A*B -> C, k", "A*B", "sum of names"),
        ("integral(u, 0, 1)", "integral", "Write integral"),
        ("convolve(exp(-x), irf, 0)", "irf", "role Response"),
        ("abs(floor(1j*x))", "abs", "real number"),
    ],
)
def test_a_mistake_is_shown_at_its_place(text, at, cause):
    with pytest.raises(FormulaError, match=cause) as error:
        parse_model(text)
    assert text[error.value.start : error.value.end] == at
