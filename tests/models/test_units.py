import pytest

from curvewright.models.model import parse_model
from curvewright.models.units.inference import parameter_units


@pytest.mark.parametrize(
    ("formula", "x", "y", "units"),
    [
        ("A*exp(-x/tau)*cos(w*x + p)", "ms", "V", {"A": "V", "tau": "ms", "w": "1/ms", "p": ""}),
        ("y0 - log(cosh((x-t0)/tf))/mu", "s", "m", {"y0": "m", "t0": "s", "tf": "s", "mu": "1/m"}),
        ("a*x + b", "s", "m/s", {"a": "m/s²", "b": "m/s"}),
        ("a*x", "m/s", "m/s", {"a": ""}),
        ("2*pi*sqrt(x/g)", "m", "s", {"g": "m/s²"}),
        ("A/(1 + k*x)", "mol/L", "W", {"A": "W", "k": "L/mol"}),
        ("V*x^n/(K^n + x^n)", "µM", "1/s", {"V": "1/s", "n": "", "K": "µM"}),
        ("A*exp(-(x/tau)^beta)", "s", "", {"A": "", "tau": "s", "beta": ""}),
        ("a*(x + 273.15)", "°C", "Pa", {"a": "Pa/K"}),
        ("A*exp(-T0/(x + 273.15))", "°C", "Pa", {"A": "Pa", "T0": "K"}),
        ("A*exp(-((x - 273)/w)^2)", "nm", "V", {"A": "V", "w": "nm"}),
        ("A*10^(-x/L)", "cm", "W", {"A": "W", "L": "cm"}),
        # The formula cannot tell these, and a wrong unit is worse than none.
        ("A*x^n", "kg", "g", {"A": "", "n": ""}),
        ("A*exp(-Ea/(8.314*x))", "K", "1/s", {"A": "1/s", "Ea": ""}),
        ("2*pi*sqrt(x/100/g)", "cm", "s", {"g": ""}),
        ("a*b*x", "s", "m", {"a": "", "b": ""}),
    ],
)
def test_units_follow_from_the_formula(formula, x, y, units):
    assert parameter_units(parse_model(formula), [x], y) == units
