import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.data.cells import parse_number
from curvewright.data.scanning.kinds import NUMBER, read_cells
from curvewright.data.units import split_title


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (" 1.5 ", 1.5), ("1,5", 1.5), ("−2", -2), ("1D-3", 1e-3), ("+.5", 0.5), ("5.", 5),
        ("1,234", 1.234), ("1.234,5", 1234.5), ("1,234.5", 1234.5), ("1,234,567", 1234567),
        ("1\u00a0234,5", 1234.5), ("1'234.5", 1234.5), ("1.2×10⁻³", 1.2e-3), ("3*10^8", 3e8),
        ("１２.５", 12.5), ("-inf", -math.inf), ("∞", math.inf), ("1,5E+3", 1500),
    ],
)  # fmt: skip
def test_spellings_of_a_number(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    "text", ["", "-", ".", "e5", "1e", "1_000", "1,2,3", "1.2.3", "12 34", "1 m", "2²", "10⁻³x"]
)
def test_not_numbers(text):
    assert parse_number(text) is None


def test_a_power_of_ten_on_its_own():
    assert parse_number("10⁻³") == parse_number("10^-3") == 1e-3
    assert parse_number("10³") == 1000


def test_a_known_decimal_mark_makes_the_other_one_group_thousands():
    assert parse_number("1,234", ".") == parse_number("1.234", ",") == 1234
    assert parse_number("0,234", ".") == 0.234
    assert parse_number("1,23", ".") == 1.23


@given(st.floats(allow_nan=False))
def test_any_number_reads_back_exactly(number):
    assert parse_number(repr(number)) == number
    assert parse_number(repr(number).replace(".", ",").replace("-", "−")) == number


CELLS = ["1", "1,234", "1.234", "0,123", "0.123", "12345,678", "1.234,5", "1,234.5", "1 234", "−1"]
CELLS += [
    "1D3",
    "1d3",
    "2,5",
    "2.5",
    "",
    "n/a",
    "text",
    "1_0",
    "1,234,567",
    "2×10^3",
    "inf",
    ",123",
]


@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), st.sampled_from([".", ",", None]))
def test_a_column_converts_as_its_cells_do_one_by_one(cells, decimal):
    kinds, numbers = read_cells(cells, decimal)
    expected = [parse_number(cell, decimal) for cell in cells]
    assert list(kinds == NUMBER) == [number is not None for number in expected]
    if numbers is not None:
        np.testing.assert_array_equal(numbers, np.array(expected, float))


@pytest.mark.parametrize(
    ("title", "name", "unit"),
    [
        ("t (ms)", "t", "ms"), ("t(s)", "t", "s"), ("U/V", "U", "V"), ("v / m/s", "v", "m/s"),
        ("x in cm", "x", "cm"), ("Time, s", "Time", "s"), ("N [widgets]", "N", "widgets"),
        ("Re(Z)/Ohm", "Re(Z)", "Ohm"), ("Time (s) Run 2", "Time Run 2", "s"),
        ("c (J/(kg K))", "c", "J/(kg K)"), ("k (cm⁻¹)", "k", "cm⁻¹"), ("1/T (1/K)", "1/T", "1/K"),
        ("t（s）", "t", "s"), ("u(T) [K]", "u(T)", "K"), ("I (a.u.)", "I", "a.u."),
        ("Flow ml/min", "Flow", "ml/min"), ("Global (GHI) W/m2", "Global (GHI)", "W/m2"),
        ("Mass m/g", "Mass m", "g"), ("v in km/h", "v", "km/h"), ("c, mg/L", "c", "mg/L"),
        ("DNA ng/µL", "DNA", "ng/µL"), ("DNA, ng/µL", "DNA", "ng/µL"), ("c/ng/µL", "c", "ng/µL"),
        ("U,mV", "U", "mV"), ("$U$, мВ", "$U$", "мВ"), ("ρ, кг/м3", "ρ", "кг/м3"),
        ("Temp, °C (S/N: 1, 2)", "Temp (S/N: 1, 2)", "°C"), ("Depth um", "Depth", "um"),
        ("N (cells/mL)", "N", "cells/mL"), ("Time(Sec)", "Time", "Sec"), ("dT/K", "dT", "K"),
    ],
)  # fmt: skip
def test_units_in_names(title, name, unit):
    assert split_title(title) == (name, unit)


@pytest.mark.parametrize(
    "title", ["Re(Z)", "1/T", "ln(A)", "u(T)", "V(n003)", "m/z", "dV/dt", "I/I0", "a[0]", "f(x)",
              "ng/µL", "counts/s", "km/h", "Drug 5 mM", "I = 5 uM", "10 ng/mL", "Buffer pH"]
)  # fmt: skip
def test_names_without_units(title):
    assert split_title(title) == (title, "")
