"""Physical constants: their values, when they are offered, and the units that follow."""

from contextlib import suppress

import pytest

from curvewright.fitting.verdict.known_constants import constants_remedy
from curvewright.models import catalogue
from curvewright.models.language.tokens import FormulaError
from curvewright.models.model import parse_model
from curvewright.models.units.conversions import Units
from curvewright.models.units.inference import known_units
from curvewright.models.units.likely_constants import likely_constants
from curvewright.models.units.physical_constants import (
    BY_NAME,
    CONSTANTS,
    line_for,
    unit_of,
    values_of,
)


def model_of(text, x="x", unit="", y=""):
    return parse_model(text, (x,), units=Units.of([(x, unit)], ("y", y)))


@pytest.mark.parametrize(
    ("name", "unit", "value"),
    [
        ("kB", "J/K", 1.380649e-23),
        ("kB", "eV/K", 8.617333262e-5),
        ("kB", "meV/K", 8.617333262e-2),
        ("kB", "1/(cm·K)", 0.6950348),
        ("R", "kJ/(mol·K)", 8.314462618e-3),
        ("R", "kcal/(mol·K)", 1.987204e-3),
        ("R", "L·atm/(mol·K)", 0.08205737),
        ("R", "L·bar/(mol·K)", 0.08314463),
        ("h", "eV·s", 4.135667696e-15),
        ("hbar", "J·s", 1.054571817e-34),
        ("c", "nm/s", 2.99792458e17),
        ("eps0", "F/cm", 8.854188e-14),
        ("muB", "meV/T", 5.788382e-2),
        ("g", "cm/s²", 980.665),
    ],
)
def test_values(name, unit, value):
    assert values_of(BY_NAME[name])[unit] == pytest.approx(value, rel=1e-6, abs=0)


def test_each_line_reads_back_as_its_unit():
    for constant in CONSTANTS:
        for name in (*constant.names, *constant.letters):
            for unit in constant.units:
                number = parse_model(f"{line_for(name, unit)}\n{name}*x").tree.args[0]
                assert unit_of(number.name, number.value) == unit


@pytest.mark.parametrize(
    ("text", "x", "likely"),
    [
        ("A*exp(-Ea/(kB*x))", "x", "kB"),
        ("A*exp(-Ea/(R*T)) + c", "T", "R"),
        ("A*exp(-Ea/R*(1/x - 1/T0))", "temp", "R"),
        ("I0*(exp(e*V/(n*k*T)) - 1)", "V", "e k"),
        ("E0 + R*T/(n*F)*ln(x)", "x", "R F"),
        ("A/(x^5*(exp(h*c/(x*kB*T)) - 1))", "x", "h c kB"),
        ("2*pi*sqrt(L/g)", "L", "g"),
        ("a' = A*exp(-E/(R*T))*(1 - a)", "T", "R"),
        ("tanh(g*muB*x/(kB*T))", "x", "muB kB"),
        ("a*x^4 + b*x^3 + c*x^2 + d*x + e", "x", ""),
        ("h*exp(-t/(R*C)) + c", "t", ""),
        ("R*(1 + a*T) + k*T", "T", ""),
        ("A*sin(2*pi*t/T)/k", "t", ""),
        ("0.61*x/NA + F*g", "x", ""),
        ("mu0*x/(K + x) + eps0", "x", ""),
        ("A*e^(-e*x/kB)", "x", "kB"),
    ],
)
def test_only_likely_names_are_offered_unasked(text, x, likely):
    assert likely_constants(model_of(text, x)) == likely.split()


def test_the_catalogue_has_no_parameter_that_is_mistaken_for_one():
    for entry in catalogue.entries():
        with suppress(FormulaError):  # It needs its data.
            assert likely_constants(parse_model(entry.formula)) == []


@pytest.mark.parametrize(
    ("lines", "text", "x", "y", "expected"),
    [
        ({"kB": "eV/K"}, "A*exp(-Ea/(kB*x))", "K", "1/s", {"A": "1/s", "Ea": "eV"}),
        ({"R": "kJ/(mol·K)"}, "A*exp(-Ea/(R*x))", "°C", "1/s", {"A": "1/s", "Ea": "kJ/mol"}),
        ({"h": "J·s", "e": "C"}, "h*x/e - W/e", "Hz", "V", {"W": "J"}),
        ({"e": "C", "kB": "J/K"}, "I0*exp(e*x/(kB*T))", "V", "A", {"I0": "A", "T": "K"}),
        ({"g": "m/s²"}, "m*g*x", "m", "J", {"m": "kg"}),
        (
            {"R": "J/(mol·K)"},
            "a' = -A*exp(-E/(R*x))*a; a(0) = 1",
            "K",
            "g",
            {"A": "1/K", "E": "J/mol"},
        ),
    ],
)
def test_the_other_units_follow(lines, text, x, y, expected):
    formula = "\n".join([*(line_for(*each) for each in lines.items()), text])
    assert known_units(model_of(formula, "x", x, y), [x], y) == expected


def test_the_remedy_is_in_the_unit_of_the_data():
    remedy = constants_remedy(model_of("1/(exp((x - mu)/(kB*T)) + 1)", unit="eV"), ["kB", "T"])
    assert remedy.label == "Set kB to 8.617e-05 eV/K"
    assert constants_remedy(model_of("exp(-x/(R*C))"), ["R", "C"]) is None
