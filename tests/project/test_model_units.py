from pathlib import Path

import numpy as np
import pytest

from curvewright.analysis.discovery.suggestions import suggest
from curvewright.data.roles import guess_roles
from curvewright.data.table import Column, Role, Table
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue
from curvewright.project import fingerprints, inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import (
    analysis_edits,
    column_edits,
    fit_edits,
    pin_edits,
    sharing_edits,
)
from curvewright.project.storage import older_verdicts, project_file
from curvewright.project.table import computed
from tests.building import refitted, table_of, together
from tests.export.test_script import repeated
from tests.project.test_batch import batch, opened

CELSIUS = np.linspace(10, 90, 9)
RATE = 1e8 * np.exp(-5e4 / 8.314462618 / (CELSIUS + 273.15))


def rates(unit):
    table = Table((Column("T", CELSIUS, unit), Column("k", RATE, "1/s")))
    return table_of(table=table, roles=guess_roles(table))


def test_arrhenius_follows_the_unit_of_x_however_it_is_chosen():
    entry = catalogue.find("arrhenius")
    chosen, named = (
        fit_edits.with_entry(rates("°C"), entry),
        fit_edits.with_formula(rates("C"), entry.name),
    )
    unit_added = column_edits.rename_column(fit_edits.with_entry(rates(""), entry), 0, "T", "°C")
    for dataset in (chosen, named, unit_added):
        assert run_fit(inputs.request_of(dataset)).values["Ea"] == pytest.approx(5e4)
    assert column_edits.rename_column(chosen, 0, "T", "K").model.formula == entry.formula


def test_a_unit_in_a_quantitys_name_is_its_unit():
    dataset = fit_edits.with_formula(rates("°C"), "arrhenius")
    result = run_fit(inputs.request_of(dataset))
    dataset = analysis_edits.with_derived(dataset, result, "E (kJ/mol) = Ea/1000")
    found = analysis_edits.derived_of(dataset, result)["E"]
    assert (found.value, found.unit) == (pytest.approx(50), "kJ/mol")


ANGLES = np.arange(5, 85, 5.0)
SINES = np.sin(np.radians(ANGLES)) / 1.5
REFRACTED = np.degrees(np.arcsin(SINES))


def measured(formula, x, *ys):
    """Each column is a name, its values and a unit."""
    generator = np.random.default_rng(0)
    noisy = [Column(name, generator.normal(y, 1e-4 * np.abs(y)), unit) for name, y, unit in ys]
    roles = (Role.X, Role.Y, *[Role.FURTHER_Y] * (len(ys) - 1))
    return fit_edits.with_formula(table_of(x[0], Table((Column(*x), *noisy)), roles), formula)


def refraction():
    ys = ("beta", REFRACTED, "°"), ("gamma", np.radians(REFRACTED), "rad")
    return measured("asin(sin(x)/n)", ("alpha", ANGLES, "°"), *ys)


def bode():
    gain = 1 / np.hypot(1, ANGLES / 20)
    ys = ("level", 20 * np.log10(gain), "dB"), ("gain", gain, "")
    dataset = measured("", ("omega", ANGLES, "rad/s"), *ys)
    return fit_edits.with_entry(dataset, catalogue.find("low-pass"))


LAW = "A*exp(-Ea/(8.314462618*x))"
CASES = {
    "two angles": (refraction, "n", 1.5),
    "in the name": (lambda: measured(LAW, ("temp_C", CELSIUS, ""), ("k", RATE, "")), "Ea", 5e4),
    "against the name": (
        lambda: measured(LAW, ("temp_C", CELSIUS + 273.15, "K"), ("k", RATE, "")),
        "Ea",
        5e4,
    ),
    "decibels": (bode, "fc", 20),
}


@pytest.mark.parametrize(("make", "name", "true"), CASES.values(), ids=CASES)
def test_the_script_and_the_saved_project_agree_with_the_fit(make, name, true, tmp_path, capsys):
    dataset = refitted(make())
    dataset = analysis_edits.with_derived(dataset, dataset.record.result, f"twice = 2*{name}")
    for result in runs.results_of(dataset).values():
        assert result.values[name] == pytest.approx(true, rel=2e-3)
    repeated(dataset, tmp_path, capsys)
    project_file.save_project(tmp_path / "saved.cwproj", dataset)
    again = fingerprints.current_result(project_file.open_project(tmp_path / "saved.cwproj"))
    assert again.model.tree is dataset.record.result.model.tree


def test_a_new_unit_outdates_a_fit_only_if_it_changes_the_meaning():
    dataset = refitted(refraction())
    for index, name, unit, is_current in [
        (0, "alpha", "deg", True),
        (0, "alpha", "rad", False),
        (0, "alpha", "", False),
        (0, "alpha_deg", "", True),
        (1, "beta", "rad", False),
        (2, "gamma", "°", False),
    ]:
        renamed = column_edits.rename_column(dataset, index, name, unit)
        assert all(map(fingerprints.current_result, renamed.members)) == is_current, (name, unit)


def test_a_time_constant_follows_the_unit_without_a_new_fit():
    gain = 1 / np.hypot(1, ANGLES / 20)
    dataset = refitted(measured("low-pass", ("x", ANGLES, "Hz"), ("gain", gain, "")))
    dataset = column_edits.rename_column(dataset, 0, "x", "rad/s")
    found = analysis_edits.derived_of(dataset, fingerprints.current_result(dataset))[
        "time constant"
    ]
    assert (found.value, found.unit) == (pytest.approx(0.05, rel=1e-3), "s")


def test_a_filter_follows_y_into_decibels_and_back():
    entry = catalogue.find("low-pass")
    dataset = fit_edits.with_entry(rates("Hz"), entry)
    in_decibels = column_edits.rename_column(dataset, 1, "k", "dB")
    assert in_decibels.model.formula == f"20*log10({entry.formula})"
    assert column_edits.rename_column(in_decibels, 1, "k", "").model.formula == entry.formula


def test_a_global_fit_takes_each_member_in_its_own_unit(tmp_path, capsys):
    members = [
        fit_edits.with_entry(measured("", x, ("k", RATE, "")), catalogue.find("arrhenius"))
        for x in [("T1", CELSIUS, "°C"), ("T2", CELSIUS + 273.15, "K")]
    ]
    project = sharing_edits.with_shared(together(*members), "Ea", True)
    project = refitted(project)
    assert project.record.result.values["Ea"] == pytest.approx(5e4, rel=2e-3)
    repeated(project, tmp_path, capsys)


def test_a_batch_converts_in_its_workers_too(tmp_path):
    for run, title in enumerate(["T (°C)", "T"]):
        rows = np.column_stack([CELSIUS, RATE])
        np.savetxt(tmp_path / f"{run}.csv", rows, "%g", ",", "\n", f"{title},k", "", "", "utf-8")
    rows = batch(opened(tmp_path / "0.csv", LAW), [tmp_path], workers=2)
    assert [row.values["Ea"] for row in rows] == pytest.approx([5e4] * 2, rel=1e-4)


def test_a_suggestion_is_what_choosing_it_gives():
    dataset = measured("", ("temp_C", CELSIUS, ""), ("P", 2e-8 * (CELSIUS + 273.15) ** 4, "W"))
    *_, ranking = suggest(pin_edits.basis_of(dataset))
    assert ranking.suggestions[0].result.values["n"] == pytest.approx(4, rel=1e-3)
    for each in ranking.suggestions:
        chosen = pin_edits.with_suggestion(dataset, each.entry, each.result.values)
        assert inputs.model_of(chosen).tree is each.result.model.tree


@pytest.mark.parametrize(
    ("formula", "name", "unit", "wanted"),
    [
        ("sin(alpha)", "", "", 1.5 * SINES),
        ("sin(radians(alpha))", "", "", 1.5 * SINES),
        ("asin(sin(alpha)/1.5)", "", "°", REFRACTED),
        ("asin(sin(alpha)/1.5)", "beta_rad", "", np.arcsin(SINES)),
        ("asin(s)", "", "", np.arcsin(SINES)),
        ("asin(s)", "beta_deg", "", REFRACTED),
        ("alpha/2", "", "°", ANGLES / 2),
        ("90 - alpha", "", "°", 90 - ANGLES),
        ("alpha*pi/180", "", "", np.radians(ANGLES)),
        ("60*alpha", "", "", 60 * ANGLES),
        ("1/T", "", "1/K", 1 / (ANGLES + 273.15)),
        ("1000/temp_C", "", "", 1000 / (2 * ANGLES + 273.15)),
        ("T/T[1]", "", "", (ANGLES + 273.15) / 278.15),
        ("temp_C - T", "", "K", ANGLES),
        ("(temp_C + T)/2", "", "°C", 1.5 * ANGLES),
        ("T + 273.15", "", "", ANGLES + 273.15),
        ("1.8*T + 32", "", "", 1.8 * ANGLES + 32),
    ],
)
def test_computed_columns(formula, name, unit, wanted):
    columns = [("alpha", ANGLES, "°"), ("s", SINES), ("T", ANGLES, "°C"), ("temp_C", 2 * ANGLES)]
    dataset = Dataset.of("", Table(tuple(Column(*each) for each in columns)), (Role.NONE,) * 4)
    assert computed.implied_unit(dataset, formula, name) == unit
    added = column_edits.add_computed(dataset, formula, name, unit)
    assert added.table.columns[-1].values == pytest.approx(wanted)


def test_a_computed_column_and_its_errors_follow_the_unit():
    columns = Column("alpha", ANGLES), Column("da", np.full(len(ANGLES), 0.5))
    dataset = Dataset.of("", Table(columns), (Role.X, Role.SIGMA_X))
    dataset = column_edits.add_computed(dataset, "sin(alpha)")
    *_, sine, error = column_edits.rename_column(dataset, 0, "alpha", "°").table.columns
    assert sine.values == pytest.approx(1.5 * SINES)
    assert error.values == pytest.approx(np.cos(np.radians(ANGLES)) * np.radians(0.5))


def test_a_project_saved_before_conversions_reopens_out_of_date(monkeypatch):
    """Version 0.2.0 saved these, each with a clean fit. Only the units are to count here."""
    monkeypatch.setattr(older_verdicts, "with_changed_results_outdated", lambda dataset: dataset)
    project = project_file.open_project(Path(__file__).parent / "fixtures" / "unconverted.cwproj")
    assert all(each.record.result.status == "converged" for each in project.datasets)
    current = [each.name for each in project.datasets if fingerprints.current_result(each)]
    assert current == ["by hand"]
    assert project.datasets[-1].table.columns[-1].values == pytest.approx(1.5 * SINES)
