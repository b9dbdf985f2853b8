"""Each entry's parameters and quantities mean what it says, with each sign and in each unit."""

import itertools
import zlib

import numpy as np
import pytest

import curvewright
from curvewright.models import catalogue
from curvewright.models.model import parse_model
from curvewright.models.structure import is_linear
from tests.models.lab_problems import held

ENTRIES = pytest.mark.parametrize("entry", catalogue.curves(), ids=lambda entry: entry.name)
UNITS = ("", "s", "Hz", "kHz", "rad/s", "deg", "rad", "°C", "°F", "K", "nm", "µm", "dB")
SIGNED = {
    "fano": "q",
    "chirp": "k phi",
    "sine": "phi",
    "damped-sine": "phi",
    "malus": "theta0",
    "resonance-phase": "gamma",
    "tailed-gaussian": "tau",
    "power-law": "n",
    "hill": "n",
    "logistic": "k",
    "gompertz": "k",
    "exponential-growth": "k",
    "logistic-probability": "w",
    "toss-with-drag": "mu",
    "diode": "U",
}
"""Beside the coefficients, which may all have either sign."""
POSITIVE = {
    *("sine A", "damped-sine A", "beats A1", "beats A2", "sine-with-drift A", "chirp A"),
    *("malus I0", "fano A"),
}
"""The coefficients whose sign another parameter takes over."""
NEED_KELVIN = {
    *("power-law", "power-law-offset", "square-root", "logarithm", "stretched-exponential"),
    *("weibull", "driven-oscillator", "resonance-phase", "band-pass", "low-pass", "high-pass"),
    *("arrhenius", "hill", "dose-response", "planck", "pendulum"),
    *("ic50", "five-parameter-logistic"),
}
GAINS = ("driven-oscillator", "band-pass", "low-pass", "high-pass")


def column(entry, x, unit):
    """The x of the law, as a file in this unit would have it."""
    if entry.name in NEED_KELVIN and unit in ("°C", "°F"):
        return x - 273.15 if unit == "°C" else x * 1.8 - 459.67
    if entry.x_unit == "°C" and unit in ("K", "°F"):
        return x + 273.15 if unit == "K" else x * 1.8 + 32
    return {("malus", "rad"): np.radians(x), ("planck", "µm"): x / 1000}.get((entry.name, unit), x)


def check(entry, truth, generator, x_unit="", y_unit=""):
    x = np.linspace(*entry.x_range, 200)[1:]
    y = parse_model(entry.formula).evaluate([x], truth)
    if y_unit == "dB" and entry.name in GAINS:
        y = 20 * np.log10(y)
    if y_unit == "deg" and entry.name == "resonance-phase":
        y = np.degrees(y)
    sigma = 0.002 * (np.ptp(y) or 1)
    x, y = column(entry, x, x_unit), generator.normal(y, sigma)
    result = curvewright.fit(
        entry.name, x, y, sigma, x_unit=x_unit, y_unit=y_unit, fixed=held(entry, truth)
    )
    assert result.status == "converged", (truth, x_unit, y_unit)
    for name, true in truth.items():
        assert abs(result.values[name] - true) <= 5 * result.errors[name], (name, truth, x_unit)
    assert set(result.derived) == set(entry.derived)
    return result


def each_sign(entry):
    model = parse_model(entry.formula)
    signed = SIGNED.get(entry.name, "").split() + [
        name
        for name in model.parameters
        if is_linear(model.expression, [name])
        and f"{entry.name} {name}" not in POSITIVE
        and name not in entry.constants
    ]
    for signs in itertools.product((1, -1), repeat=len(signed)):
        yield entry.example | {n: s * entry.example[n] for n, s in zip(signed, signs, strict=True)}


def generator_for(entry):
    return np.random.default_rng(zlib.crc32(entry.name.encode()))


@ENTRIES
def test_the_values_come_back_with_each_sign(entry):
    generator = generator_for(entry)
    for truth in each_sign(entry):
        result = check(entry, truth, generator)
        check_quantities(entry, truth, result)


@ENTRIES
def test_the_values_come_back_in_each_unit(entry):
    generator = generator_for(entry)
    for unit in UNITS[1:]:
        y_unit = str(generator.choice(["", "V", "dB", "deg"]))
        check(entry, entry.example, generator, unit, y_unit)


def check_quantities(entry, truth, result):
    """Against the true curve itself, on a fine grid."""
    model, found = parse_model(entry.formula), {k: q.value for k, q in result.derived.items()}
    measured = {}
    if entry.group == "Peaks" and "x0" in truth:
        x = truth["x0"] + np.sinh(np.linspace(-9, 9, 40_001))
        x = x[x > 0] if entry.name == "log-normal" else x
        x = x[np.abs(x) < 30] if entry.name == "tailed-gaussian" else x
        y = model.evaluate([x], truth | dict.fromkeys(truth.keys() & {"a", "b", "c"}, 0))
        y = np.nan_to_num(y)
        height, area = y[np.argmax(np.abs(y))], np.trapezoid(y, x)
        measured = {"FWHM": np.ptp(x[y / height > 0.5]), "height": height, "area": area}
        measured["mean"] = np.trapezoid(x * y, x) / area
        if "S" in truth:
            assert result.values["S"] == pytest.approx(area, rel=0.03)
    elif entry.group == "Steps" and "c" in truth:
        x = np.linspace(-20, 30, 50_001)
        share = (model.evaluate([x], truth) - truth["c"]) / truth["A"]
        measured = {"10–90% width": np.ptp(x[np.abs(share - 0.5) < 0.4])}
    elif entry.group in ("Decays", "Growth") and "tau" in truth:
        x = np.linspace(0, 200, 200_001)
        y = model.evaluate([x], truth)
        left = (y - y[-1]) / (y[0] - y[-1])
        half = x[np.argmax(left < 0.5)]
        measured = {"half-life": half, "half-time": half, "final value": y[-1]}
        measured["mean time"] = np.trapezoid(left, x)
    elif entry.name == "rise-and-decay":
        x = np.linspace(0, 10, 10_001)
        measured = {"time of the peak": x[np.argmax(abs(model.evaluate([x], truth) - truth["c"]))]}
    for name in measured.keys() & found.keys():
        assert found[name] == pytest.approx(measured[name], rel=0.03), name
    assert found.get("Q", 1) > 0


@pytest.mark.parametrize("name", ["low-pass", "high-pass"])
@pytest.mark.parametrize("y_unit", ["", "dB"])
@pytest.mark.parametrize(
    ("title", "per_hertz", "time", "unit"),
    [
        ("f (Hz)", 1, 1e-3, "s"),
        ("f (kHz)", 1e-3, 1, "ms"),
        ("omega (rad/s)", 2 * np.pi, 1e-3, "s"),
        ("x (krad/s)", 2e-3 * np.pi, 1, "ms"),
        ("ω (1/s)", 2 * np.pi, 1e-3, "s"),
        ("freq_rad_s", 2 * np.pi, 1e-3, ""),
        ("omega", 2 * np.pi, 1e-3, ""),
        ("omega (Hz)", 1, 1e-3, "s"),
    ],
)
def test_a_filters_time_constant_is_its_rc(name, y_unit, title, per_hertz, time, unit):
    hertz = np.geomspace(2, 2e4, 40)
    s = 2j * np.pi * hertz * 1e-3
    gain = np.abs((1 if name == "low-pass" else s) / (1 + s))
    y = 20 * np.log10(gain) if y_unit else gain
    result = curvewright.fit(name, {title: hertz * per_hertz}, y, y_unit=y_unit)
    found = result.derived["time constant"]
    assert (found.value, found.unit) == (pytest.approx(time), unit)


def test_the_form_meant_is_found_under_other_names_and_among_other_terms():
    t = np.linspace(0, 10, 80)
    y = 1 + 0.1 * t - 4 * (np.exp(-t / 3) - np.exp(-t / 0.6))
    result = curvewright.fit("b + m*t + V*(exp(-t/fall) - exp(-t/rise))", t, y)
    assert result.values == pytest.approx({"b": 1, "m": 0.1, "V": -4, "fall": 3, "rise": 0.6})


@pytest.mark.parametrize("held", [{"fixed": {"c": 6}}, {"limits": {"q": (0, None)}}])
def test_a_lock_or_a_limit_goes_before_the_form_meant(held):
    x = np.linspace(-5, 5, 80)
    result = curvewright.fit("fano", x, (x - 1) ** 2 / (0.25 + x**2) + 1, **held)
    assert (result.values["q"], result.values["A"]) == pytest.approx((0.5, -4))


@pytest.mark.parametrize(
    ("name", "shared", "changed"),
    [("fano", "q", {"q": -2}), ("rise-and-decay", "tau1", {"A": -4}), ("fano", "gamma", {"q": -2})],
)
def test_a_global_fit_gives_the_form_meant(name, shared, changed):
    entry, x = catalogue.find(name), np.linspace(0, 10, 80)
    truths = [entry.example | changed | {"c": c} for c in (0.2, 1, 3)]
    runs = [(x, curvewright.simulate(name, x, e, 0.005, seed=i).y) for i, e in enumerate(truths)]
    results = curvewright.fit_global(name, runs, shared).results.values()
    for result, truth in zip(results, truths, strict=True):
        assert result.values == pytest.approx(truth, rel=0.05)
