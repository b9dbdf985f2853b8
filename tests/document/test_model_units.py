import numpy as np
import pytest

from curvewright.data.roles import guess_roles
from curvewright.data.table import Column, Table
from curvewright.document import analysis_edits, column_edits, edits, inputs
from curvewright.document.state import Dataset
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue

CELSIUS = np.linspace(10, 90, 9)
RATE = 1e8 * np.exp(-5e4 / 8.314462618 / (CELSIUS + 273.15))


def rates(unit):
    table = Table((Column("T", CELSIUS, unit), Column("k", RATE, "1/s")))
    return Dataset(table=table, roles=guess_roles(table))


def test_arrhenius_follows_the_unit_of_x_however_it_is_chosen():
    entry = catalogue.find("arrhenius")
    chosen, named = edits.with_entry(rates("°C"), entry), edits.with_formula(rates("C"), entry.name)
    unit_added = column_edits.rename_column(edits.with_entry(rates(""), entry), 0, "T", "°C")
    for dataset in (chosen, named, unit_added):
        assert run_fit(inputs.request_of(dataset)).values["Ea"] == pytest.approx(5e4)
    assert column_edits.rename_column(chosen, 0, "T", "K").model.formula == entry.formula


def test_a_unit_in_a_quantitys_name_is_its_unit():
    dataset = edits.with_formula(rates("°C"), "arrhenius")
    result = run_fit(inputs.request_of(dataset))
    dataset = analysis_edits.with_derived(dataset, result, "E (kJ/mol) = Ea/1000")
    found = analysis_edits.derived_of(dataset, result)["E"]
    assert (found.value, found.unit) == (pytest.approx(50), "kJ/mol")
