"""Units pass through rate equations, roots, integrals, convolutions and several outputs."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.special import ellipk

from curvewright.models.measured import Measured, Part, Response
from curvewright.models.model import parse_model
from curvewright.models.units.conversions import Units
from curvewright.models.units.inference import Y, dimensions, known_units

GRID = np.linspace(0, 5, 101)
PULSE = (Response.of("irf", GRID, np.exp(-(((GRID - 1) / 0.3) ** 2))),)


def model_of(text, x, outputs, parts=()):
    measured = Measured(tuple(outputs), parts, PULSE if "irf" in text else ())
    units = Units.of([("x", x)], *outputs.items())
    return parse_model(text, ("x",), True, units, measured)


@pytest.mark.parametrize(
    ("text", "x", "outputs", "expected"),
    [
        ("A -> B -> C", "min", {"B": "mM"}, {"k1": "1/min", "k2": "1/min", "A0": "mM"}),
        (
            "E + S <-> ES -> E + P, kon, koff, kcat",
            "min",
            {"P": "mM"},
            {"kon": "1/(mM·min)", "koff": "1/min", "kcat": "1/min", "E0": "mM", "S0": "mM"},
        ),
        ("2 A -> D, k; A(t0) = 3", "s", {"A": "M"}, {"k": "1/(M·s)", "t0": "s"}),
        (
            "y'' = -g - mu*y'*abs(y')",
            "s",
            {"y": "m"},
            {"g": "m/s²", "mu": "1/m", "y0": "m", "dy0": "m/s"},
        ),
        ("S' = -V*S/(K + S)", "h", {"S": "µM"}, {"V": "µM/h", "K": "µM", "S0": "µM"}),
        ("A' = -k*A; A(0) = 4.02; c = A/V", "h", {"c": "mg/L"}, {"k": "1/h"}),
        ("A' = -2*A; B' = 2*A - k*B", "s", {"B": "M"}, {"k": "1/s", "B0": "M"}),
        (
            "N' = mu*N; S' = -mu*N/Yield",
            "h",
            {"N": "cells", "S": "g"},
            {"mu": "1/h", "Yield": "cells/g", "N0": "cells", "S0": "g"},
        ),
        ("U = a*x; I = U/R", "s", {"U": "V", "I": "A"}, {"a": "V/s", "R": "V/A"}),
        ("I = Is*(exp((x - I*R)/u) - 1)", "V", {"I": "mA"}, {"Is": "mA", "R": "V/mA", "u": "V"}),
        ("a*integral(exp(-u/b), u, c, x)", "s", {"q": "C"}, {"a": "C/s", "b": "s", "c": "s"}),
        ("a*x^3*integral(u^3/(exp(u) - 1), u, 0, b/x)", "K", {"q": "J"}, {"a": "J/K³", "b": "K"}),
        ("convolve(a*exp(-x/b), irf, s)", "ns", {"n": "V"}, {"a": "V", "b": "ns", "s": "ns"}),
    ],
)
def test_parameters_get_their_units(text, x, outputs, expected):
    assert known_units(model_of(text, x, outputs), [x], next(iter(outputs.values()))) == expected


@pytest.mark.parametrize(
    ("outputs", "parts", "gain"),
    [
        ({"re": "Ω", "im": "Ω"}, (Part.REAL, Part.MINUS_IMAGINARY), "Ω"),
        ({"size": "Ω", "phase": "°"}, (Part.MAGNITUDE, Part.DEGREES), "Ω"),
        ({"size": "dB", "phase": "°"}, (Part.DECIBELS, Part.DEGREES), ""),
        ({"size": "dB", "phase": "rad"}, (Part.DECIBELS, Part.RADIANS), ""),
    ],
)
def test_complex_data(outputs, parts, gain):
    model = model_of("A/(1 + j*x/f0)", "Hz", outputs, parts)
    assert model.tree is model.written
    assert known_units(model, ["Hz"], next(iter(outputs.values()))) == {"A": gain, "f0": "Hz"}


def test_the_search_gets_one_scale_for_all_outputs():
    model = model_of("H' = a*H - b*H*L; L' = c*H*L - L/d", "", {"H": "", "L": ""})
    found = dimensions(model)
    assert found["b"] == found["c"] == {0: -1, Y: -1}
    assert (found["d"], found["L0"]) == ({0: 1}, {Y: 1})


X = np.linspace(20, 80, 13)


def solved(rates, start, x, first=0.0):
    return solve_ivp(rates, (first, x[-1]), start, t_eval=x, rtol=1e-11, atol=1e-12).y


def kepler(x):
    return brentq(lambda u: u - x - 9 * np.sin(np.radians(u)), 0, 180)


def heated(T):
    return brentq(lambda u: u - T - 50 * np.exp(-300 / (u + 273.15)), -100, 500)


def cooled(x, ambient, start):
    return solved(lambda t, T: -1e-10 * (T**4 - ambient**4), [start], x)[0]


def swung(x, rest=0.0):
    def rates(t, u):
        return [u[1], -0.02 * np.sin(u[0] - rest) - 0.1 * u[1] * abs(u[1])]

    return np.degrees(solved(rates, np.radians([100, 2]), x))


@pytest.mark.parametrize(
    ("text", "x", "outputs", "exact"),
    [
        (
            "a' = 5*exp(-2000/T)*(1 - a); a(20) = 0",
            "°C",
            {"a": ""},
            lambda x: solved(lambda T, a: 5 * np.exp(-2000 / T) * (1 - a), [0], x + 273.15, 293.15),
        ),
        (
            "u' = -1e-10*(u^4 - 20^4); u(0) = 500",
            "s",
            {"u": "°C"},
            lambda x: cooled(x, 293.15, 773.15) - 273.15,
        ),
        (
            "u' = -1e-10*(u^4 - 68^4); u(0) = 932",
            "s",
            {"u": "°F"},
            lambda x: cooled(x, 293.15, 773.15) * 1.8 - 459.67,
        ),
        ("u' = -(u - 20)/30; u(0) = 90", "s", {"u": "°C"}, lambda x: 20 + 70 * np.exp(-x / 30)),
        (
            "u'' = -0.02*sin(u) - 0.1*u'*abs(u'); u(0) = 100; u'(0) = 2",
            "s",
            {"u": "°"},
            lambda x: swung(x)[0],
        ),
        (
            "u'' = -0.02*sin(u - 30) - 0.1*u'*abs(u'); u(0) = 100; u'(0) = 2; h = cos(u); w = u'",
            "s",
            {"u": "°", "h": "m"},
            lambda x: np.r_[swung(x, np.pi / 6)[0], np.cos(np.radians(swung(x, np.pi / 6)[0]))],
        ),
        ("u' = cos(T); u(0) = 0", "°", {"u": "m"}, lambda x: np.degrees(np.sin(np.radians(x)))),
        ("u = T + 9*sin(u)", "°", {"E": "°"}, lambda x: [*map(kepler, x)]),
        (
            "u = T + 9*sin(u); cos(u)",
            "°",
            {"r": "m"},
            lambda x: np.cos(np.radians([*map(kepler, x)])),
        ),
        ("u = T + 50*exp(-300/u)", "°C", {"Tj": "°C"}, lambda x: [*map(heated, x)]),
        ("integral(sin(u), u, 0, T)", "°", {"y": ""}, lambda x: 1 - np.cos(np.radians(x))),
        (
            "integral(1/sqrt(1 - sin(T/2)^2*sin(u)^2), u, 0, pi/2)",
            "°",
            {"y": ""},
            lambda x: ellipk(np.sin(np.radians(x / 2)) ** 2),
        ),
        ("integral(1/u, u, 10, T)", "°C", {"y": ""}, lambda x: np.log((x + 273.15) / 283.15)),
        ("integral(exp(-u/T), u, 0, inf)", "°C", {"y": ""}, lambda x: x + 273.15),
        ("arg(1 + 1j*T/50)", "Hz", {"phase": "°"}, lambda x: np.degrees(np.arctan(x / 50))),
        ("abs(1 + exp(1j*T))", "°", {"y": ""}, lambda x: 2 * np.cos(np.radians(x / 2))),
        (
            "A = 1/sqrt(1 + T^2); B = -atan(T/9)",
            "Hz",
            {"A": "V", "B": "°"},
            lambda x: np.r_[1 / np.hypot(1, x), -np.degrees(np.arctan(x / 9))],
        ),
    ],
)
def test_degrees_and_celsius_are_converted_inside(text, x, outputs, exact):
    units = Units.of([("T", x)], *outputs.items())
    model = parse_model(text, ("T",), True, units, Measured(tuple(outputs)))
    at = [np.tile(X, 2), np.repeat([0.0, 1.0], len(X))] if model.outputs else [X]
    assert model.evaluate(at, []) == pytest.approx(np.ravel(exact(X)), rel=1e-6, abs=1e-6)
    assert model.conversion.note


def test_a_pendulum_in_degrees_keeps_its_constants_in_radians():
    model = model_of("u'' = -w2*sin(u - rest) - b*u'", "s", {"u": "°"})
    expected = {"w2": "1/s²", "rest": "°", "b": "1/s", "u0": "°", "du0": "°/s"}
    assert known_units(model, ["s"], "°") == expected


@pytest.mark.parametrize(
    ("text", "made"),
    [
        ("A -> B, k", 1000),
        ("A -> 2 B, k; B(0) = B0", 2000),
        ("A' = -k*A; B' = k*A", 1000),
        ("A' = -k*A; B' = 1000*k*A", 1000),
        ("A' = -k*A; B' = f*k*A", 0.5),
    ],
)
def test_species_that_turn_into_each_other_are_solved_in_one_unit(text, made):
    model = model_of(text, "s", {"A": "mM", "B": "µM"})
    values = {"k": 0.02, "A0": 3, "B0": 7, "f": 0.5}
    start = 7 if "B0" in model.parameters else 0
    curve = model.evaluate([np.tile(X, 2), np.repeat([0.0, 1.0], len(X))], values)
    left = 3 * np.exp(-0.02 * X)
    assert curve == pytest.approx(np.r_[left, start + made * (3 - left)])
    units = known_units(model, ["s"], "mM")
    assert (units["k"], units["A0"], units.get("B0", "µM")) == ("1/s", "mM", "µM")
