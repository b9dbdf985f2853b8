"""A column without a unit leaves unknown every unit that depends on it."""

import numpy as np
import pytest

from curvewright.project import inputs
from curvewright.project.edits import fit_edits
from curvewright.project.edits.analysis_edits import derived_of, with_derived
from curvewright.project.state import ErrorKind
from tests.plot_cases import fitted, guessed, measured

X = np.linspace(0.2, 2, 10)


@pytest.mark.parametrize(
    ("units", "expected"),
    [(("m", "s"), "m/s²"), (("m", ""), ""), (("", "s"), ""), (("m", "1"), "m")],
)
def test_a_parameter_has_a_unit_only_if_its_columns_do(units, expected):
    dataset = guessed(measured(X, X, units=units), "2 pi sqrt(x/g)")
    assert inputs.units_of(dataset, inputs.model_of(dataset)) == {"g": expected}


def test_a_count_is_a_pure_number():
    dataset = guessed(measured(X, np.arange(10), units=("s", "")), "r*x")
    counted = fit_edits.with_errors(dataset, kind=ErrorKind.POISSON)
    found = [inputs.units_of(each, inputs.model_of(each))["r"] for each in (dataset, counted)]
    assert found == ["", "1/s"]


def test_a_derived_quantity_inherits_the_gap():
    y = 3 * np.exp(-X) + np.random.default_rng(0).normal(0, 0.01, 10)
    dataset = fitted(measured(X, y, units=("s", "")), "A*exp(-x/T)", A=2, T=2)
    result = dataset.record.result
    for text in ("area = A*T", "half = T*ln(2)"):
        dataset = with_derived(dataset, result, text)
    found = derived_of(dataset, result)
    assert (found["area"].unit, found["half"].unit) == ("", "s")
