"""Units pass through rate equations, roots, integrals, convolutions and several outputs."""

import numpy as np
import pytest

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
