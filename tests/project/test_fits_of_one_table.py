"""An edit that is made with one fit on show, as the other fits find it."""

import numpy as np
import pytest

from curvewright.analysis.settings import Analysis, Definition
from curvewright.cli.main import main
from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.models import catalogue
from curvewright.plotting.figure import fit_drawing
from curvewright.project import runs
from curvewright.project.edits import (
    cell_edits,
    column_edits,
    fit_edits,
    pin_edits,
    plot_edits,
    project_edits,
    role_edits,
    sharing_edits,
)
from curvewright.project.edits.analysis_edits import asked_of, with_analyses, with_asked
from curvewright.project.fingerprints import current_result
from curvewright.project.fit_list import named_fits
from curvewright.project.inputs import shared_of
from curvewright.project.state import ErrorKind
from curvewright.project.storage.project_file import open_project, save_project
from curvewright.project.table.reloading import reloaded
from curvewright.reports.document.blocks import TextTable
from curvewright.reports.document.contents import contents_of
from tests.building import refitted, table_of, together
from tests.project.test_several_fits import (
    CHARGING,
    DISCHARGING,
    NOISE,
    T,
    both_halves,
    decay,
    set_up,
)

LINE = "a + b*t"


def wide(*roles, names="uvw"):
    """The columns t, u, v, w and the errors of u. The roles are those of v and the next ones."""
    columns = [Column(name, 1 + n + 2 * T + NOISE[n]) for n, name in enumerate(names)]
    table = Table((Column("t", T), *columns, Column(f"{names[0]}_err", 0.02 + 0 * T)))
    rest = [*roles, *[Role.NONE] * (3 - len(roles))]
    return refitted(set_up(table_of("wide", table, (Role.X, Role.Y, *rest)), LINE))


def another(dataset):
    return set_up(project_edits.with_another_fit(dataset), LINE)


def titles(dataset):
    return [each.title for each in dataset.datasets]


def test_a_project_opens_after_a_member_of_a_global_fit_was_removed(tmp_path):
    whole = refitted(sharing_edits.with_shared(together(*map(decay, (1, 2, 3))), "tau", True))
    left = project_edits.without_members(whole, [whole.members[1]])
    save_project(tmp_path / "left.cwproj", refitted(left))
    opened = open_project(tmp_path / "left.cwproj")
    assert [each.joint.datasets for each in runs.past_results(opened).values()] == [3, 2]


def test_a_past_fit_from_before_the_sharing_leaves_the_other_members_alone():
    first = both_halves().at(0)
    first = fit_edits.with_lock(fit_edits.with_values(first, {"U0": 3.01}), "U0", True)
    second = refitted(sharing_edits.with_shared(first, "tau", True)).members[1]
    restored = runs.with_run_restored(second, min(runs.past_results(second)))
    assert [each.model.formula for each in restored.members] == [CHARGING, DISCHARGING]
    assert current_result(refitted(restored).members[0]).values["U0"] == 3.01


def test_a_past_fit_of_two_y_columns_does_not_part_a_global_fit_with_another_table():
    whole = sharing_edits.with_shared(together(wide(Role.FURTHER_Y), wide()), "b", True)
    whole = refitted(sharing_edits.with_membership(whole, whole.datasets[2], True))
    restored = runs.with_run_restored(whole, min(runs.past_results(whole)))
    assert shared_of(restored) == ("b",)


def test_y_columns_that_are_fitted_apart_keep_the_same_rows():
    cut = plot_edits.set_fit_range(wide(), (0, 5))
    both = role_edits.set_role(cut, 2, Role.FURTHER_Y)
    assert [each.fit_range for each in runs.with_run_restored(both, 0).members] == [None, None]
    both = refitted(both)
    pin = pin_edits.with_pin(both, both.model, current_result(both)).at(1)
    pin = fit_edits.with_errors(plot_edits.set_fit_range(pin, (1, 4)), kind=ErrorKind.PERCENT)
    found = {(each.fit_range, each.errors.kind) for each in pin.datasets}
    assert found == {((1, 4), ErrorKind.PERCENT)}


def test_fits_of_different_y_columns_can_be_told_apart_and_joined():
    whole = sharing_edits.with_shared(wide(Role.FURTHER_Y), "b", True)
    parted = sharing_edits.with_membership(whole, whole.members[1], False)
    assert titles(parted) == list(named_fits(parted)) == ["wide: u", "wide: v"]
    second = role_edits.set_role(another(wide(Role.FURTHER_Y)), 2, Role.FURTHER_Y)
    assert titles(second) == [f"wide: {y}: Fit {n}" for n in (1, 2) for y in "uv"]
    renamed = project_edits.with_fit_name(second, "Late")
    assert [each.member.name for each in renamed.members] == ["Late", "Late"]


def test_the_only_y_stays_y():
    dataset = wide()
    assert role_edits.set_role(dataset, 1, Role.FURTHER_Y) is dataset


def test_a_deleted_y_leaves_every_fit_and_takes_its_errors_along():
    second = role_edits.set_role(another(wide(Role.FURTHER_Y)), 3, Role.Y)
    first = column_edits.delete_columns(second, [2]).at(0)
    assert len(runs.results_of(refitted(first))) == 1
    second = role_edits.set_role(another(wide(Role.NONE, Role.NONE, Role.SIGMA_Y)), 3, Role.Y)
    first = column_edits.delete_columns(second, [1]).at(0)
    assert role_edits.set_role(first, 1, Role.Y).column(Role.SIGMA_Y) is None


def test_another_x_clears_the_range_of_every_y_that_takes_it():
    whole = sharing_edits.with_shared(
        plot_edits.set_fit_range(wide(Role.FURTHER_Y), (0, 5)), "b", True
    )
    assert [it.fit_range for it in role_edits.set_role(whole, 3, Role.X).members] == [None] * 2


def test_propagated_errors_do_not_depend_on_the_y_on_show():
    both = wide(Role.FURTHER_Y, Role.NONE, Role.SIGMA_Y)
    other = column_edits.add_computed(both, "2*u", "twice").members[1]
    edited = cell_edits.type_cell(other, 0, 1, "1.5")
    assert edited.table.columns[-1].values == pytest.approx(0.04)


def test_a_new_unit_suits_the_catalogue_model_of_every_fit():
    first = fit_edits.with_entry(wide(), catalogue.find("low-pass"))
    direct = column_edits.rename_column(first, 1, "u", "dB")
    aside = column_edits.rename_column(another(first), 1, "u", "dB")
    assert aside.at(0).model.formula == direct.model.formula != first.model.formula


def test_reloading_speaks_for_every_fit():
    first = plot_edits.set_excluded(wide(Role.FURTHER_Y), np.array([3]), True)
    second = plot_edits.include_all(another(first))
    _, note = reloaded(second, cell_edits.type_cell(wide(), 3, 1, "9"))
    assert "1 changed or went" in note
    other, _ = reloaded(second, wide(names="klm"))
    assert [each.series.named(Role.Y) for each in other.datasets] == [["k"], ["k"]]


def test_no_point_counts_twice_in_a_global_fit():
    whole = sharing_edits.with_shared(another(wide()), "b", True)
    with pytest.raises(InputError, match="101 points in common"):
        runs.fitted(whole)
    first = plot_edits.set_fit_range(whole.members[0], (0, 5))
    meeting = plot_edits.set_fit_range(first.members[1], (5, 10))
    assert current_result(refitted(meeting)).joint.datasets == 2


@pytest.mark.parametrize(("index", "formula"), [(0, DISCHARGING), (1, CHARGING)])
def test_either_of_two_formulas_is_its_members_own_and_can_give_way(index, formula):
    member = sharing_edits.with_shared(both_halves(), "tau", True).members[index]
    assert sharing_edits.has_own_formula(member)
    alike = sharing_edits.with_own_formula(member, False).members
    assert [each.model.formula for each in alike] == [formula] * 2
    assert not any(map(sharing_edits.has_own_formula, alike))


def test_export_writes_the_fits_that_can_be_run_and_names_the_others(tmp_path, capsys):
    whole = sharing_edits.with_shared(together(decay(1), decay(2)), "tau", True)
    blank = fit_edits.with_formula(sharing_edits.with_own_formula(whole, True), "")
    save_project(path := tmp_path / "p.cwproj", set_up(another(blank), LINE))
    assert main(["export", str(path), f"--plot={tmp_path / 'f.svg'}"]) == 1
    assert "Fit 1 cannot be fitted" in capsys.readouterr().err
    assert [each.name for each in tmp_path.glob("*.svg")] == ["f-2-run-Fit-2.svg"]


def test_leaving_a_global_fit_moves_no_row():
    whole = sharing_edits.with_shared(together(*map(decay, (1, 2, 3))), "tau", True)
    assert titles(sharing_edits.with_membership(whole, whole.members[1], False)) == titles(whole)


def test_a_fit_brings_its_quantities_and_analyses_into_a_global_one():
    half_life = Definition("half-life", "tau*ln(2)")
    second = together(decay(1), with_analyses(decay(2), derived=(half_life,)), shown=1)
    first = with_asked(second, [Analysis.BOOTSTRAP]).at(0)
    second = sharing_edits.with_shared(first, "tau", True).members[1]
    assert (second.analyses.derived, asked_of(second)) == ((half_life,), [Analysis.BOOTSTRAP])


def test_outputs_give_each_member_its_own_formula_and_rows():
    second = sharing_edits.with_shared(wide(Role.FURTHER_Y), "b", True).members[1]
    second = refitted(set_up(sharing_edits.with_own_formula(second, True), "p + q*t", (0, 5)))
    (partner,) = fit_drawing(second).chart.summary.partners
    assert (partner.name, partner.model.text) == ("v", "p + q*t")
    grids = [each.rows for each in contents_of(second).blocks if isinstance(each, TextTable)]
    assert sum(row[0] == "Fit range" for rows in grids for row in rows) == 1
