"""Units in print: their symbols, their prefixes, and that neither changes a quantity."""

import math
import re
import unicodedata

import numpy as np
import pytest

from curvewright.analysis.uncertainty.intervals import NO_INTERVAL
from curvewright.wording.finished import Quoted
from curvewright.wording.intervals import interval_text
from curvewright.wording.markup import Markup
from curvewright.wording.rounding import column, lopsided, quantity
from curvewright.wording.text import with_powers
from curvewright.wording.units import simplified, unit_symbol


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        *[("second", "s"), ("Volt", "V"), ("kOhm", "kΩ"), ("Mohm", "MΩ"), ("mohm", "mΩ")],
        *[("uM", "µM"), ("ug/ml", "µg/ml"), ("degC", "°C"), ("deg C", "°C"), ("hours", "h")],
        *[("milliseconds", "ms"), ("counts per second", "counts/s"), ("degC/min", "°C/min")],
        *[("s^2", "s²"), ("m^2/s", "m²/s"), ("m/s**2", "m/s²"), ("cm-1", "cm⁻¹"), ("N*m", "N·m")],
        *[("1/s", "s⁻¹"), ("1/(M·s)", "M⁻¹·s⁻¹"), ("1/s²", "s⁻²"), ("Ω·Hz^(1/2)", "Ω·√Hz")],
        ("widgets^2", "widgets²"),
    ],
)
def test_a_unit_gets_its_symbol(typed, printed):
    assert unit_symbol(typed) == printed == unit_symbol(printed)


@pytest.mark.parametrize(
    "unit",
    [
        *("second harmonic", "a.u.", "MSEC", "camp", "u", "s^1/2", "s^1.5", "mol/mol"),
        *("°N", "°2Theta", "deg", "1/%", ""),
    ],
)
def test_what_is_not_understood_stays(unit):
    assert unit_symbol(unit) == unit


def test_a_quotient_gets_its_own_name():
    found = map(simplified, ["V/mA", "Volt/Amp", "kΩ·µF", "mA·Ω", "mA/V", "M·s"])
    assert list(found) == ["kΩ", "Ω", "ms", "mV", "mA/V", "M·s"]


def test_a_title_has_symbols_unless_it_was_typed():
    assert with_powers("T^2 (second^2)") == "T² (s²)"
    assert with_powers("σ(T^2)") == "σ(T²)"
    assert [with_powers(each) for each in ("Volt", "m2")] == ["Volt", "m2"]
    assert with_powers(typed := Markup("$T^2$ (second)")) is typed


@pytest.mark.parametrize(
    ("value", "error", "unit", "text"),
    [
        (4.695e-4, 1.6e-6, "second", "469.5 ± 1.6 µs"),
        (50_300, 1200, "J/mol", "50.3 ± 1.2 kJ/mol"),
        (3.5e-5, 2e-6, "mM", "35.0 ± 2.0 nM"),
        (0.0047, 0.0001, "mm", "4.70 ± 0.10 µm"),
        (4.7e-4, 1e-5, "F", "470 ± 10 µF"),
        (0.0003, 0.0012, "V", "0.3 ± 1.2 mV"),
        (2.5e6, math.nan, "Hz", "2.5 MHz"),
        (30, 0.2, "degrees", "30.00 ± 0.20°"),
        (3000, 12, "Hz", "3000 ± 12 Hz"),
        (0.047, 0.002, "s", "0.0470 ± 0.0020 s"),
        (0, math.nan, "mV", "0 mV"),
        (0.004, 0.001, "F", "0.0040 ± 0.0010 F"),
        (2.998e8, 2e5, "m/s", "(2.9980 ± 0.0020) × 10⁸ m/s"),
        (1.6e-19, 1e-21, "C", "(1.600 ± 0.010) × 10⁻¹⁹ C"),
        (8.9e-4, 1e-5, "Pa·s", "890 ± 10 µPa·s"),
        (4.1e-15, 1e-16, "eV·s", "(4.10 ± 0.10) × 10⁻¹⁵ eV·s"),
        (2e5, 1e4, "s", "(2.00 ± 0.10) × 10⁵ s"),
    ],
)
def test_a_prefix_is_used_only_where_it_helps(value, error, unit, text):
    assert quantity(value, error, unit) == text


@pytest.mark.parametrize(
    "unit",
    [
        *("min", "h", "°C", "%", "ppm", "counts", "px", "dB", "kg", "m²", "s⁻¹", "a.u.", "pH"),
        *("m/z", "kg·m", "V·apples", "cd", "mph", "Mm", "AU", "kT", "furlong"),
    ],
)
def test_these_take_no_prefix(unit):
    for size in (-13, -7, -4, 7):
        assert quantity(4.7 * 10.0**size, 10.0 ** (size - 1), unit).endswith(f" {unit}")


def test_an_interval_and_a_column_keep_one_prefix():
    entry = Quoted("tau", 9.9e-4, 2e-5, "s", "")
    interval = NO_INTERVAL._replace(low=9.5e-4, high=1.09e-3)
    assert entry.quantity == "990 ± 20 µs"
    assert interval_text(interval, entry.error, entry.shown_unit) == "950 to 1090 µs"
    assert interval_text(interval, entry.error, entry.shown_unit.unsaid) == "950 to 1090"
    assert lopsided(9.9e-4, 2e-5, 3e-5, "s") == "990 +30 −20 µs"
    unit, cells = column("M", [(3.5e-8, 2e-9), (math.nan, 0), (6e-7, 3e-8), (1.2e-6, 5e-8)])
    assert (unit.symbol, cells) == ("nM", ["35.0 ± 2.0", "", "600 ± 30", "1200 ± 50"])


SI = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3, "c": 1e-2, "": 1.0}
SI |= {"k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
UNITS = [
    *[("second", 1, "s"), ("ms", 1e-3, "s"), ("mm", 1e-3, "m"), ("cm", 1e-2, "m"), ("m", 1, "m")],
    *[("M", 1, "M"), ("mM", 1e-3, "M"), ("uM", 1e-6, "M"), ("MHz", 1e6, "Hz"), ("Pa", 1, "Pa")],
    *[("kOhm", 1e3, "Ω"), ("V/mA", 1e3, "Ω"), ("kΩ·µF", 1e-3, "s"), ("mT", 1e-3, "T")],
    *[("kg", 1e3, "g"), ("mg/L", 1e-3, "g/L"), ("kJ/mol", 1e3, "J/mol"), ("mmol", 1e-3, "mol")],
    *[("mV/ms", 1e-3, "V/ms"), ("min", 1, "min"), ("keV", 1e3, "eV"), ("nF", 1e-9, "F")],
]


@pytest.mark.parametrize(("unit", "factor", "base"), UNITS)
def test_what_is_shown_reads_back_as_the_same_quantity(unit, factor, base):
    generator = np.random.default_rng(17)
    shape = rf"\(?(\S+) ± ([\d.]+)\)?(?: × 10(\S+))? (\w?){re.escape(base)}"
    for _ in range(150):
        value = generator.normal() * 10 ** generator.uniform(-18, 15)
        error = abs(value) * 10 ** generator.uniform(-6, 1)
        found = re.fullmatch(shape, quantity(value, error, unit))
        numbers = (unicodedata.normalize("NFKC", each or "0") for each in found.groups()[:3])
        centre, spread, power = (float(each.replace("−", "-")) for each in numbers)
        scale = 10**power * SI[found[4]] / factor
        assert abs(centre * scale - value) <= 0.051 * error
        assert abs(spread * scale - error) <= 0.051 * error
