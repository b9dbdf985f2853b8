"""Whatever keeps, compares or prints a formula's text, given one of several lines."""

import subprocess
import sys

import numpy as np
import pytest

from curvewright.analysis.derived import derive, split_definition
from curvewright.models import catalogue
from curvewright.models.model import parse_model
from curvewright.project.edits import fit_edits, peak_edits
from curvewright.project.edits.column_edits import rename_column
from curvewright.project.fingerprints import current_result, fingerprint
from curvewright.project.inputs import model_of
from curvewright.project.state import ModelSetup
from curvewright.project.storage import project_file
from curvewright.reports.results import FORMATS
from curvewright.reports.script import script_of
from curvewright.wording.finished import finished_fits
from tests.building import changed
from tests.project.make_fixtures import FOLDER
from tests.project.tables import arrhenius, fitted, values

LINES = "# Arrhenius\nu = p[1]/T  # reduced\nI = p[0]*np.exp(-u)"


def with_lines(text=LINES):
    return changed(arrhenius(), model=ModelSetup(text))


def test_a_column_may_take_the_name_of_a_helper():
    dataset = rename_column(with_lines(), 0, "u", "K")
    assert dataset.model.formula == "# Arrhenius\nu_1 = p[1]/u  # reduced\nI = p[0]*np.exp(-u_1)"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (LINES, "u = p[1] / T; I = p[0] * exp(-u)", True),
        ("a*T + b", "a * T+b  # a line", True),
        ("a*T #\n + b*T^2 + b", "a*T + b # \t + b*T^2", False),
        ("a*T/2 s", "a*T/2s", False),
        ("=a*LOG(T)", "a*log(T)", False),
    ],
)
def test_a_fit_is_out_of_date_when_the_meaning_changes(one, other, is_same):
    assert (fingerprint(with_lines(one)) == fingerprint(with_lines(other))) == is_same


def test_every_output_has_all_the_lines(tmp_path):
    dataset = fitted(with_lines())
    fits = finished_fits(dataset)
    for kind in ("txt", "csv"):
        assert "u = p[1]/T; I = p[0]*np.exp(-u)" in FORMATS[kind].write(fits)
    latex = FORMATS["tex"].write(fits)
    assert r"u = \frac{p_{1}}{T} \\" in latex
    assert r"I = p_{0}\,\mathrm{e}^{-u}" in latex
    assert [each.unit for each in fits[0].parameters] == ["mA", "K"]
    path = tmp_path / "again.py"
    path.write_text(script_of(fits, dataset.record, path).text, encoding="utf-8")
    printed = subprocess.run([sys.executable, path], capture_output=True, check=True).stdout
    assert f"p_1 = {fits[0].result.values['p_1']:.7g}"[:-1].encode() in printed


def test_a_derived_quantity_takes_indices_and_helpers():
    result = current_result(fitted(with_lines()))
    definition = split_definition("k = 8.6e-5; energy = k*p[1]")
    quantity = derive(result, {definition.name: definition.formula})["energy"]
    assert quantity.value == pytest.approx(8.6e-5 * result.values["p_1"])


def test_a_term_is_added_and_taken_away_again():
    start = with_lines("lambda T, A, E: A*np.exp(-E/T)  # thermal")
    longer = peak_edits.with_piece(start, catalogue.find("gaussian"))
    assert longer.model.formula.startswith("lambda T, A, E: A*np.exp(-E/T) + A1*")
    assert longer.model.formula.endswith("# thermal")
    shorter = peak_edits.without_terms(longer, [1, 2])
    assert model_of(shorter).tree is model_of(start).tree


def test_a_saved_model_works_with_other_columns():
    model = parse_model("x = t/tau\nA*exp(-x)", ("t",))
    catalogue.save("Two lines", model, {}, (0, 1))
    dataset = fit_edits.with_entry(arrhenius(), catalogue.find("Two lines"))
    curve = model_of(dataset).evaluate([np.array([2.0])], {"A": 3, "tau": 4})
    assert curve == pytest.approx(3 * np.exp(-0.5))


def test_fits_that_version_0_2_read_another_way_open_out_of_date():
    unchanged, *changed, columns = project_file.open_project(
        FOLDER / "older-formulas.cwproj"
    ).datasets
    assert current_result(unchanged)
    assert len(changed) == 9
    for dataset in (*changed, columns):
        assert dataset.record
        assert current_result(dataset) is None, dataset.name
    old, x = changed[0].record.result, values(columns, "x")
    assert old.model.evaluate([x], old.values) == pytest.approx(old.values["p"] * x)
    current = values(columns, "I")
    assert values(columns, "r") == pytest.approx(current / current[1])
    assert values(columns, "l") == pytest.approx(np.log(current))
