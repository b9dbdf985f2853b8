import pickle

import numpy as np
import pytest

import curvewright
from curvewright.data.scales import unit_meant
from curvewright.data.units import split_title
from curvewright.models.language.typeset import model_to_text
from curvewright.models.model import parse_model
from curvewright.models.units.conversions import Units
from curvewright.models.units.inference import known_units
from tests.helpers import by_python

X = np.linspace(7, 71, 9)
VALUES = {"a": 1.3, "b": 0.7, "n": 1.5, "p": 21.0, "A": 40.0, "T0": 300.0}


def model_in(formula, x_unit, y_unit="V"):
    return parse_model(formula, units=Units((x_unit,), y_unit))


def check(formula, meant, x_unit, y_unit="V"):
    """In what is meant, d is one degree in radians, and K is x in kelvin."""
    model = model_in(formula, x_unit, y_unit)
    kelvin = X + 273.15 if x_unit == "°C" else (X + 459.67) / 1.8
    names = VALUES | {"x": X, "d": np.pi / 180, "K": kelvin}
    wanted = by_python((meant or formula).replace("^", "**"), names)
    assert model.evaluate([X], VALUES) == pytest.approx(wanted, rel=1e-9)
    assert bool(model.conversion.note.partition("x is used in")[0]) == bool(meant)
    assert model.parameters == parse_model(formula).parameters
    assert pickle.loads(pickle.dumps(model)).tree is model.tree


@pytest.mark.parametrize(
    ("formula", "meant"),
    [
        ("sin(x)/n", "sin(x*d)/n"),
        ("a*cos(x - p)^2", "a*cos((x - p)*d)^2"),
        ("sin(2*x + p)", "sin((2*x + p)*d)"),
        ("sin(a*x)", "sin(a*x*d)"),
        ("cos(57*x)", "cos(57*x*d)"),
        ("tan(x/2)", "tan(x*d/2)"),
        ("sin(360*x/p)", "sin(2*pi*x/p)"),
        ("sin(x - 1.57)", "sin((x - 1.57)*d)"),
        ("sin(x + pi/2 + p)", "cos((x + p)*d)"),
        ("sin(pi*a*sin(x)/b)", "sin(pi*a*sin(x*d)/b)"),
        ("cos(a*sin(x) + p)*cos(p)", "cos(a*sin(x*d) + p)*cos(p)"),
        ("cos(x)*cos(p) + sin(x)*sin(30)", "cos(x*d)*cos(p*d) + sin(x*d)/2"),
        ("(sin(a*x)/(a*x))^2", "(sin(a*x*d)/(a*x*d))^2"),
        ("a*(x - sin(x))", "a*(x*d - sin(x*d))"),
        ("a*x + b*sin(x)", "a*x + b*sin(x*d)"),
        ("tan(x - arcsin(sin(x)/n))", "tan(x*d - arcsin(sin(x*d)/n))"),
        ("a*arcsin(sin(x)/n)", "a*arcsin(sin(x*d)/n)"),
        ("sin(2*pi*x/p + a)", None),
        ("sin(6.28*x/p)", None),
        ("sin(x*pi/180 + p)*cos(a)", None),
        ("sin((x - p)/180*3.14)", None),
        ("sin(x*22/7/180)", None),
        ("sin(x/57.3)", None),
        ("sin(0.01745*x)", None),
        ("sin(0.0349*x)", None),
        ("sin(pi*x/360)", None),
        ("a*x + b*arctan(x/p)", None),
    ],
)
def test_trigonometry_of_degrees(formula, meant):
    check(formula, meant, "°")
    check(formula, None, "rad")
    check(formula, None, "")


@pytest.mark.parametrize(
    ("formula", "meant", "x_unit", "y_unit"),
    [
        ("arcsin(sin(x)/n) + p", "arcsin(sin(x*d)/n)/d + p", "°", "°"),
        ("arcsin(sin(x)/n)", "arcsin(sin(x*d)/n)/d", "°", ""),
        ("arcsin(sin(x)/n)", "arcsin(sin(x*d)/n)", "°", "rad"),
        ("a*arcsin(sin(x)/n)", "a*arcsin(sin(x*d)/n)", "°", ""),
        ("180/pi*arcsin(sin(x)/n)", "arcsin(sin(x*d)/n)/d", "°", "°"),
        ("57.3*(x - arcsin(sin(x)/n))", "57.3*(x*d - arcsin(sin(x*d)/n))", "°", "°"),
        ("arcsin(sin(x*pi/180)/n)*180/pi", None, "°", "°"),
        (
            "x + arcsin(a*sin(A - arcsin(sin(x)/a))) - A",
            "x + arcsin(a*sin(A*d - arcsin(sin(x*d)/a)))/d - A",
            "°",
            "°",
        ),
        ("x - sin(x)", "x - sin(x*d)", "°", "°"),
        ("90 - arctan(x/p)", "90 - arctan(x/p)/d", "Hz", "°"),
        ("pi/2 - arctan(x/p)", "90 - arctan(x/p)/d", "Hz", "°"),
        ("2*arcsin((a + b/x)*sin(A/2)) - A", "2*arcsin((a + b/x)*sin(A*d/2))/d - A", "nm", "°"),
        ("a*(1/2 + arctan(x/p)/pi)", None, "Hz", "°"),
        ("a*sin(b*x + p)", None, "s", "°"),
        ("sin(x)", "sin(x/1000)", "mrad", "V"),
        ("sin(x - p)", "sin((x - p)*d/60)", "arcmin", "V"),
        ("sin(x/1000)", None, "mrad", "V"),
    ],
)
def test_angles_as_results_and_in_other_units(formula, meant, x_unit, y_unit):
    check(formula, meant, x_unit, y_unit)


@pytest.mark.parametrize(
    ("formula", "meant"),
    [
        ("a*exp(-p/(8.314*x))", "a*exp(-p/(8.314*K))"),
        ("a + b/x + n*x", "a + b/K + n*K"),
        ("a*x^-1", "a/K"),
        ("a*x^4 + b", "a*K^4 + b"),
        ("a*x*x", "a*K^2"),
        ("a*log(x)", "a*log(K)"),
        ("a*sqrt(x)", "a*sqrt(K)"),
        ("a*(x/300)^n", "a*(K/300)^n"),
        ("a - b*x^2/(x + p)", "a - b*K^2/(K + p)"),
        ("exp(p*(1/x - 1/T0))", "exp(p*(1/K - 1/T0))"),
        ("exp(p*(1/x - 1/298.15))", "exp(p*(1/K - 1/298.15))"),
        ("a*(x - T0) + b*(x^4 - T0^4)", "a*(K - T0) + b*(K^4 - T0^4)"),
        ("(1 + a*(x - 25))/x", None),
        ("a*(1 + b*x)", ""),
        ("a*(1 + b*x + n*x^2 + p*(x - 100)*x^3)", ""),
        ("a*x + b*x^2", ""),
        ("a*(x - p)^2", ""),
        ("a*(x - 0)^n", ""),
        ("exp(-x/p)", ""),
        ("a - b/(p + x)", ""),
        ("exp(17.62*x/(243.12 + x))", ""),
        ("331.3*sqrt(1 + x/273.15)", ""),
        ("exp(-p/(x + 273))", ""),
        ("sqrt(x)/(273.15 + x)", ""),
        ("a/((x - 32)*5/9 + 273.15)", ""),
        ("exp(-log(x/p)^2)", ""),
    ],
)
@pytest.mark.parametrize("scale", ["°C", "°F"])
def test_temperatures(formula, meant, scale):
    if meant is None:  # The 25 is on the column's scale, and the difference is in kelvin.
        meant = f"(1 + a*(x - 25)/{1 if scale == '°C' else 1.8})/K"
    check(formula, meant, scale)
    check(formula, None, "K")


def test_a_reference_temperature_is_on_the_columns_scale():
    check("exp(p*(1/25 - 1/x))", "exp(p*(1/298.15 - 1/K))", "°C")
    check("a*(x^4 - 68^4)", "a*(K^4 - 293.15^4)", "°F")


def test_all_the_temperatures_of_a_law_are_converted_together():
    units, cold, hot = Units(("°C", "°C")), np.array([20.0]), np.array([120.0])
    for formula, wanted in {
        "1 - Tc/Th": 1 - 293.15 / 393.15,
        "2/(Tc + Th)": 1 / 343.15,
        "1/(Th - Tc)^2": 1e-4,
    }.items():
        model = parse_model(formula, ("Tc", "Th"), units=units)
        assert model.evaluate([cold, hot], []) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("formula", "x", "units"),
    [
        ("I*cos(x - x0)^2", "deg", {"I": "V", "x0": "deg"}),
        ("A*sin(k*x + phi)", "°", {"A": "V", "k": "", "phi": "°"}),
        ("A*sin(2*pi*x/P + phi)", "°", {"A": "V", "P": "°", "phi": ""}),
        ("R*exp(B*(1/x - 1/T0))", "degF", {"R": "V", "B": "K", "T0": "K"}),
        ("R*(1 + a*x)", "°C", {"R": "V", "a": "1/°C"}),
    ],
)
def test_the_parameters_have_the_units_that_were_worked_in(formula, x, units):
    assert known_units(model_in(formula, unit_meant("x", x)), [x], "V") == units


TITLES = {
    "°C": "temp_C|T/°C|T (degC)|T (oC)|T [℃]|T (ºC)|T (˚C)|T (Â°C)|T (° C)|Temperature (Celsius)"
    "|T (C)|T[C]|T_C|T1_C|tempC|TEMP_C|Temp.C|T °C|T in °C|Temp (deg. C)|celsius|T_degC|temp_deg_c"
    "|Temperatur / Grad C|T (degrees Celsius)|SampleTemp_C|Temperature (deg)|ϑ (C)|T (*C)",
    "°F": "temp_f|TempF|T (°F)|T (degF)|T (F)|Temperature (Fahrenheit)|T [℉]",
    "°": "angle_deg|theta [degrees]|a (º)|a/°|Winkel (Grad)|winkel_grad|angleDeg|alpha°|2theta"
    "|2θ (°)|Angle in degrees|angle (deg.)|ángulo (grados)|lat (°N)|Latitude",
    "K": "T (K)|temp_K|T (°K)|dT (°C)|ΔT (°C)|delta_T_C|T_err (°C)|Temperature rise (°C)",
    "rad": "theta_rad|a (radians)",
    "C": "Q (C)|charge (C)|x (C)",
    "F": "C (F)",
    "°C/min": "rate (°C/min)",
    "": "charge_C|T_c|Tc|V_oc|Vitamin C|1/temp_C|radians(angle_deg)|slope_per_degC|B_grad|time_c",
}


@pytest.mark.parametrize("unit", TITLES)
def test_spellings(unit):
    for title in TITLES[unit].split("|"):
        assert unit_meant(*split_title(title)) == unit, title


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("formula", "meant", "unit", "ends", "truth"),
    [
        ("a*cos(x - p)^2 + b", "a*cos((x - p)*d)^2 + b", "deg", (0, 360), (2, -35, 0.3)),
        ("a*sin(p*x + b)", "a*sin((p*x + b)*d)", "deg", (0, 360), (2, 4, 130)),
        ("a*exp(-p/(8.314*x))", "a*exp(-p/(8.314*K))", "°C", (-20, 60), (1e8, 5e4)),
        ("a*(x^4 - p^4)", "a*(K^4 - p^4)", "°C", (30, 400), (5.7e-8, 295)),
        ("a*x^p", "a*K^p", "°C", (-30, 400), (5.7e-8, 4)),
        ("a*exp(p/x)/(1 + exp((x - b)/2))", None, "°C", (10, 80), (1e6, -4000, 325)),
    ],
)
def test_converted_formulas_need_no_guess(formula, meant, unit, ends, truth, seed):
    x, truth = np.linspace(*ends, 60), dict(zip("apb", truth, strict=False))
    meant = (meant or formula.replace("/x", "/K").replace("(x", "(K")).replace("^", "**")
    y = by_python(meant, truth | {"x": x, "d": np.pi / 180, "K": x + 273.15})
    sigma = 0.003 * np.ptp(y)
    y = np.random.default_rng(seed).normal(y, sigma)
    result = curvewright.fit(formula, x, y, sigma, x_unit=unit)
    for name, true in truth.items():
        assert abs(result.values[name] - true) < 4.5 * result.errors[name]


def test_a_reference_locked_in_celsius_asks_for_kelvin():
    x = np.linspace(0, 80, 9)
    y = 1e4 * np.exp(3950 * (1 / (x + 273.15) - 1 / 298.15))
    law = "R0*exp(B*(1/T - 1/T0))", {"T (°C)": x}, y
    with pytest.raises(curvewright.InputError, match=r"kelvin.*298\.15 K"):
        curvewright.fit(*law, fixed={"T0": 25})
    assert curvewright.fit(*law, fixed={"T0": 298.15}).values["R0"] == pytest.approx(1e4)


def test_a_quantity_takes_the_sine_of_a_parameter_in_degrees():
    x = np.linspace(36, 40, 60)
    result = curvewright.fit("gaussian", {"2theta": x}, np.exp(-((x - 38.2) ** 2) / 0.1))
    bragg = result.derive("1.5406/(2*sin(x0/2))").value
    assert bragg == pytest.approx(1.5406 / (2 * np.sin(np.radians(19.1))))
    assert result.derive("1.5406/(2*sin(x0*pi/360))").value == pytest.approx(bragg)


def test_each_y_column_has_its_own_unit():
    x = np.linspace(1, 9, 9)
    y = {"phase_deg": np.degrees(np.arctan(x)), "phase_rad": np.arctan(x)}
    assert curvewright.fit("a*arctan(x)", x, y).matrix == pytest.approx(np.ones((2, 1)))


@pytest.mark.parametrize("unit", [5, {"z": "°"}])
def test_a_wrong_unit_argument_is_refused(unit):
    with pytest.raises(curvewright.InputError, match="unit"):
        curvewright.fit("a*x", [1, 2], [1, 2], x_unit=unit)


def random_formula(generator, depth):
    if not depth:
        return str(generator.choice(["x", "x", "x", "a", "b", "2", "0", "pi", "57.3", "1e300"]))
    a, b = (random_formula(generator, generator.integers(depth)) for _ in range(2))
    calls = [f"{name}({a})" for name in ("sin", "cos", "asin", "atan", "ln", "abs", "-")]
    pairs = [f"({a}){sign}({b})" for sign in "+-*/^"] + [f"max({a}, {b})", f"if({a} < 5, {b}, a)"]
    return str(generator.choice(calls + pairs))


@pytest.mark.parametrize("units", [Units(("°",), "°"), Units(("°",), "V"), Units(("°C",), "")])
def test_a_formula_with_its_conversions_written_out_is_not_converted_again(units):
    generator = np.random.default_rng(0)
    for _ in range(400):
        model = parse_model(random_formula(generator, 4), units=units)
        assert set(model.tree.parameters) == set(model.parameters)
        again = parse_model(model_to_text(model), units=units)
        assert again.evaluate([X], VALUES) == pytest.approx(
            model.evaluate([X], VALUES), rel=1e-6, abs=1e-6, nan_ok=True
        ), model.text


@pytest.mark.parametrize(
    ("title", "unit"),
    [
        *((title, "°C") for title in ("T (°С)", "T, °С", "T (0C)", "Tbath (C)", "Температура (С)")),
        *((title, "°") for title in ("theta (o)", "angle [o]", "2theta/o")),
        *((title, "") for title in ("R (0C)", "V_o", "f(o)")),
        ("Total (C)", "C"),
    ],
)
def test_degrees_typed_with_what_the_keyboard_has(title, unit):
    assert unit_meant(*split_title(title)) == unit
