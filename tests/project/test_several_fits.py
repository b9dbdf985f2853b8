import numpy as np
import pytest
from scipy.optimize import curve_fit, least_squares

from curvewright.analysis.settings import Definition
from curvewright.data.table import Column, Role, Table
from curvewright.plotting.chart import Curve
from curvewright.plotting.figure import fit_drawing
from curvewright.project import runs
from curvewright.project.edits import fit_edits, plot_edits, project_edits, sharing_edits
from curvewright.project.edits.analysis_edits import with_analyses
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import shared_of
from curvewright.project.storage import project_file
from tests.building import refitted, table_of, together
from tests.plot_cases import measured
from tests.project.by_hand import Case

T = np.linspace(0, 10, 101)
CHARGING, DISCHARGING = "U0*(1 - exp(-t/tau))", "U1*exp(-(t - 5)/tau)"
NOISE = np.random.default_rng(0).normal(0, 0.02, (8, len(T)))
U = np.where(T < 5, 3 * (1 - np.exp(-T / 0.8)), 3 * np.exp(-abs(T - 5) / 0.8)) + NOISE[0]


def set_up(dataset, formula, fit_range=None):
    return plot_edits.set_fit_range(fit_edits.with_formula(dataset, formula), fit_range)


def decay(seed, formula="A*exp(-t/tau) + c"):
    return set_up(measured(T, 2 * np.exp(-T / 2) + 0.3 + NOISE[seed], 0.02), formula)


def both_halves():
    first = refitted(set_up(measured(T, U, 0.02), CHARGING, (0, 4.95)))
    return refitted(set_up(project_edits.with_another_fit(first), DISCHARGING, (5, 10)))


def test_two_fits_of_one_table_have_their_own_ranges_and_are_drawn_together():
    second = both_halves()
    first, late = second.at(0), T >= 5
    (_, tau), _ = curve_fit(lambda t, a, tau: a * np.exp(-(t - 5) / tau), T[late], U[late])
    assert current_result(second).values["tau"] == pytest.approx(tau, rel=1e-6)
    assert (current_result(first).points, len(second.project.sheets)) == (50, 1)
    other, _ = (it for it in fit_drawing(second).chart.panels[0].layers if isinstance(it, Curve))
    assert (other.model.text, other.x_range) == (CHARGING, (0, 4.95))


def test_members_with_different_formulas_share_a_parameter():
    whole = refitted(sharing_edits.with_shared(both_halves(), "tau", True))

    def residuals(p):
        return U - np.where(T < 5, p[0] * (1 - np.exp(-T / p[2])), p[1] * np.exp(-(T - 5) / p[2]))

    expected = least_squares(residuals, [3, 3, 1], xtol=1e-14).x
    first, second = (current_result(each) for each in whole.members)
    assert [each.model.formula for each in whole.members] == [CHARGING, DISCHARGING]
    assert (first.values["U0"], *second.values.values()) == pytest.approx(expected, rel=1e-6)
    parted = sharing_edits.with_shared(whole, "tau", False)
    assert [each.model.formula for each in parted.datasets] == [CHARGING, DISCHARGING]


def test_sharing_changes_no_formula_and_no_lock():
    locked = fit_edits.with_lock(fit_edits.with_values(decay(2), {"c": 0.25}), "c", True)
    project = together(decay(1), locked, decay(3, "a + b*t"))
    whole = refitted(sharing_edits.with_shared(project, "tau", True))
    assert [current_result(each).fixed for each in whole.members] == [(), ("c",)]
    assert current_result(whole.members[1]).values["c"] == 0.25
    assert whole.datasets[2].model.formula == "a + b*t"
    assert sharing_edits.with_model_for_blanks(whole).datasets[2].model.formula == "a + b*t"


def test_a_member_keeps_the_reading_that_was_typed_for_it():
    typed = [with_analyses(decay(seed), value=float(seed)) for seed in (1, 2)]
    whole = sharing_edits.with_shared(together(*typed), "tau", True)
    whole = with_analyses(whole.members[1], value=5.0, derived=(Definition("half", "tau/2"),))
    for project in (whole, sharing_edits.with_shared(whole, "tau", False)):
        settings = [each.analyses for each in project.datasets]
        assert [(each.value, len(each.derived)) for each in settings] == [(1, 1), (5, 1)]


def test_the_figure_gives_each_member_its_own_formula_and_units():
    project = together(decay(1), decay(2, "A*t + B*exp(-t/tau) + c"))
    whole = refitted(sharing_edits.with_shared(project, "tau", True))
    summary = fit_drawing(whole, whole_fit=True).chart.summary
    (partner,) = summary.partners
    assert partner.model.text == whole.members[1].model.formula
    assert summary.parameters[0].unit == "mV" != partner.parameters[0].unit


def test_a_project_holds_any_number_of_global_fits():
    project = together(decay(1), decay(2), *(decay(n, "B*exp(-k*t) + d") for n in (3, 4)))
    project = refitted(sharing_edits.with_shared(project, "tau", True))
    project = refitted(sharing_edits.with_shared(project.datasets[2], "k", True))
    assert [shared_of(each) for each in project.datasets] == [("tau",)] * 2 + [("k",)] * 2
    assert [current_result(each).joint.datasets for each in project.datasets] == [2] * 4


def test_several_y_columns_of_several_tables_make_one_global_fit(tmp_path):
    whole = Case("several y", "global").fitted(tmp_path)
    for index in (2, 3):
        whole = sharing_edits.with_membership(whole, whole.datasets[index], True)
    results = [current_result(each) for each in refitted(whole).members]
    assert [each.joint.datasets for each in results] == [4] * 4
    assert len({each.values["k"] for each in results}) == 1


def test_past_fits_give_way_so_that_a_project_can_always_be_saved(tmp_path, monkeypatch):
    columns = [Column(f"U{n}", n + T + NOISE[n % 8]) for n in range(60)]
    roles = (Role.X, Role.Y, *[Role.FURTHER_Y] * 59)
    dataset = set_up(table_of("plate", Table((Column("t", T), *columns)), roles), "a + b*t")
    run = runs.fitted(dataset)
    for _ in range(runs.MOST_RUNS):
        dataset = runs.with_run(dataset, run)
    assert 1 < len(dataset.fit.runs) < runs.MOST_RUNS
    dataset = refitted(dataset)
    monkeypatch.setattr(project_file, "MAX_MANIFEST_BYTES", 300_000)
    project_file.save_project(tmp_path / "plate.cwproj", dataset)
    opened = project_file.open_project(tmp_path / "plate.cwproj")
    assert len(runs.results_of(opened)) == 60
