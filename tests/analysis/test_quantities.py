"""Calibration, derived quantities and histograms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curvewright
from curvewright import InputError
from curvewright.analysis.derived import derive, split_definition, usual_formulas
from curvewright.analysis.settings import Definition
from curvewright.models import catalogue
from curvewright.wording.rounding import lopsided
from tests.helpers import by_python, example

X = np.linspace(0.5, 10, 60)
NOISE = np.random.default_rng(1).normal(0, 0.01, 60)


def held(formula, x=X, **values):
    """A fit whose curve is known exactly."""
    return curvewright.fit(formula, x, by_python(formula, {"x": x} | values), 0.01, fixed=values)


def test_the_voltmeter_is_read_both_ways():
    table = example("voltmeter")
    data = table["readout"], table["voltage"], table["tolerance"]
    result = curvewright.fit("a*x + b*x^2", *data, tolerances=True)
    assert result.convert(10).value == pytest.approx([9.50186], abs=5e-6)
    assert result.invert(10).x == pytest.approx([10.5528], abs=5e-5)
    assert len(result.invert(10, within=(0, 300)).x) == 2


def test_the_inverse_of_a_line_has_the_textbook_error():
    y = 2 * X + 1 + 30 * NOISE
    (slope, intercept), (squares,), *_ = np.polyfit(X, y, 1, full=True)
    scatter, spread = math.sqrt(squares / 58), np.sum((X - X.mean()) ** 2)
    curve = 1 / 60 + (18 - y.mean()) ** 2 / slope**2 / spread
    result = curvewright.fit("line", X, y)
    assert result.invert(18).x == pytest.approx([(18 - intercept) / slope])
    assert result.invert(18).error == pytest.approx([scatter / slope * math.sqrt(1 + curve)])
    assert result.invert(18, 0).error == pytest.approx([scatter / slope * math.sqrt(curve)])
    wanted = math.hypot(result.predict(3).error, slope * 0.2)
    assert result.convert(3, 0.2).error == pytest.approx([wanted])


@pytest.mark.parametrize(
    ("formula", "values", "reading", "roots"),
    [
        ("a*sin(x)", {"a": 1}, 0, [math.pi, 2 * math.pi, 3 * math.pi]),
        ("a*sin(900*x)", {"a": 1}, 0, np.arange(144, 2865) * math.pi / 900),
        ("(x - a)**2", {"a": 3.00007}, 1e-10, [3.00006, 3.00008]),
        ("1/(x - a)", {"a": 3.3}, 1e5, [3.30001]),
        ("tan(a*x)", {"a": 1}, 1, [math.pi / 4, 5 * math.pi / 4, 9 * math.pi / 4]),
        ("exp(-((x - a)/1e-5)**2)", {"a": 4.1}, 1 / math.e, [4.09999, 4.10001]),
        ("a*x", {"a": 2}, 20, [10]),
        ("a*x", {"a": 2}, 90, [45]),
        ("a*log(x)", {"a": 1}, -20, [math.exp(-20)]),
        ("a*sqrt(x)", {"a": 1}, 0.01, [1e-4]),
        ("a*exp(-x)", {"a": 1}, -1, []),
        ("a*x + 50*(x > 5)", {"a": 1}, 30, []),
    ],
)
def test_every_root_is_found_and_none_is_made_up(formula, values, reading, roots):
    found = held(formula, **values).invert(reading)
    assert found.x == pytest.approx(roots, rel=1e-9, abs=0)
    assert found.extrapolated.tolist() == [not 0.5 <= x <= 10 for x in roots]


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_column_keeps_its_order_and_its_gaps(scale):
    result = held("(x/s - 4)**2", X * scale, s=scale)
    readings = np.r_[np.random.default_rng(0).uniform(0, 36, 5000), np.nan, -1]
    roots = result.invert(readings)
    assert roots.counts.tolist() == [*(1 + (readings[:-2] < 3.5**2)), 0, 0]
    assert (roots.nth(0).value[:-2] / scale - 4) ** 2 == pytest.approx(readings[:-2])
    assert not (roots.nth(1).value <= roots.nth(0).value).any()


def test_a_derived_error_is_that_of_fitting_for_the_quantity_itself():
    toss = example("toss")
    data = toss["t"], toss["y"], toss["sigma"]
    result = curvewright.fit("toss-with-drag", *data)
    direct = curvewright.fit("y0 - g*tf^2*ln(cosh((x - t0)/tf))", *data)
    for found in (result.derive("1/(mu*tf^2)"), result.derived["acceleration"]):
        assert (found.value, found.error) == pytest.approx((direct.values["g"], direct.errors["g"]))
    assert result.derive("2 acceleration").value == pytest.approx(2 * direct.values["g"])
    with pytest.raises(InputError, match="no parameter “tau”"):
        result.derive("tau*ln(2)")
    formulas = {"g": "1/(mu*tf^2)", "v": "g*tf", "ratio": "t0/tf", "number": "2*pi"}
    found = derive(result, formulas, {"mu": "1/m", "tf": "s", "t0": "s"})
    assert [each.unit for each in found.values()] == ["m/s²", "m/s", "", ""]
    assert math.isnan(curvewright.fit("a*b*x", X, X + NOISE).derive("2*a").error)


@pytest.mark.parametrize("column", ["x", "A", "tau"])
def test_every_catalogue_model_brings_its_quantities(column):
    for entry in catalogue.curves():
        model = catalogue.resolve(entry.name, [column], X)
        assert set(usual_formulas(model)) >= set(entry.derived), entry.name


@given(
    st.integers(0, 99),
    st.sampled_from([1.0, 0.1, 5.0, 0.25e-9]),
    st.sampled_from([2, 30, 400]),
    st.sampled_from([None, 1, 2.6]),
)
def test_values_on_a_lattice_get_bins_with_equally_many_of_its_points(seed, step, spread, width):
    values = np.rint(np.random.default_rng(seed).normal(0, spread, 5000)) * step
    bins = curvewright.histogram(values, width and width * step)
    assert bins.edges / step % 1 == pytest.approx(0.5, abs=1e-4)
    assert bins.counts.tolist() == np.histogram(values, bins.edges)[0].tolist()
    assert bins.counts.sum() == 5000


def test_a_fitted_histogram_gives_the_moments_of_the_sample():
    values = np.r_[np.random.default_rng(4).normal(5e-7, 2e-8, 20_000), np.nan]
    bins = curvewright.histogram(values)
    result = curvewright.fit("A*exp(-(x-m)^2/(2 s^2))", bins.centres, bins.counts, noise="poisson")
    assert result.values["m"] == pytest.approx(np.nanmean(values), rel=1e-4)
    assert result.values["s"] == pytest.approx(np.nanstd(values), rel=2e-3)


def test_a_histogram_keeps_to_its_range_and_refuses_nonsense():
    bins = curvewright.histogram([0.1, 0.25, 0.9, 1.7, 7.3], 0.5, (0, 2))
    assert (bins.counts.tolist(), bins.outside) == ([2, 1, 0, 1], 1)
    assert curvewright.histogram([1, 2, 2, 9], within=(0, 3)).counts.tolist() == [0, 1, 2, 0]
    assert curvewright.histogram([3.7] * 4).counts.tolist() == [4]
    for arguments in ([[np.nan]], [X, 0], [X + NOISE, 1e-9], [X, 1, (3, 2)]):
        with pytest.raises(InputError):
            curvewright.histogram(*arguments)


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1.6034, 0.104, 0.123), "1.60 +0.12 −0.10 s"),
        ((2.5e-9, 1e-10, math.inf), "2.50 +∞ −0.10 ns"),
        ((2.0, 0.0, 0.31), "2.00 +0.31 −0.00 s"),
    ],
)
def test_a_lopsided_interval_is_written_to_one_place(numbers, text):
    assert lopsided(*numbers, "s") == text


@pytest.mark.parametrize(
    ("formula", "unit"),
    [
        *((f"a{factor}", "") for factor in ("/100", "*0.01", "*10", "/60", "/24", "/10^2")),
        ("a*180/pi", ""),
        ("b*9/5 + 32", ""),
        ("b + 273.15", "K"),
        ("(273 + b)/a", "K·s/cm"),
        ("b - 20", "°C"),
        *((f"a{factor}", "cm/s") for factor in ("*2", "/(2*pi)", "*ln(2)", "*ln(10)", "/sqrt(12)")),
    ],
)
def test_a_conversion_does_not_keep_the_old_unit(formula, unit):
    result = curvewright.fit("line", X, X + NOISE)
    assert derive(result, {"q": formula}, {"a": "cm/s", "b": "°C"})["q"].unit == unit


@pytest.mark.parametrize(
    ("typed", "name", "unit"),
    [("g2 (m/s²)", "g2", "m/s²"), ("g2[m/s^2]", "g2", "m/s^2")]
    + [(name, name, "") for name in ("e/m", "f(m)", "area (left)")],
)
def test_a_quantitys_name_may_state_its_unit(typed, name, unit):
    assert split_definition(f"{typed} = g/100") == Definition(name, "g/100", unit)
