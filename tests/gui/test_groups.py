"""Replicates, groups and constants, by mouse."""

import numpy as np
import pytest
from PySide6.QtTest import QTest

from curvewright.gui.plot.pane_view import Tool
from curvewright.project import runs
from tests.gui.seen import is_struck
from tests.gui.test_plot import Plot
from tests.gui.test_table import click
from tests.gui.user import LEFT
from tests.lab import DOSES, by_scipy, inhibited, logistic, pooled, subjects, triplicates


def press(menu, start):
    action = next(each for each in menu.actions() if each.text().replace("&", "").startswith(start))
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


def give_role(user, column, start):
    grid = user.window.data_panel.grid
    grid.reveal_column(column)
    QTest.mouseClick(grid.header.viewport(), LEFT, pos=grid.header.chip_rect(column).center())
    press(user.window.table.columns.chip_menu, start)
    user.window.activateWindow()
    user.wait()


def plot_of(user):
    plot = Plot(user.window, user.qtbot)
    user.window.fit.refit_action.setChecked(True)
    plot.settle()
    return plot


def points(user):
    return {name: each.points for name, each in runs.results_of(user.dataset).items()}


def test_a_click_excludes_one_replicate_of_any_curve(user, tmp_path):
    columns = triplicates()
    columns["B2"][7] = 60.0
    user.drop_table(tmp_path, **columns)
    user.pick("IC50")
    assert list(user.window.plot_panel.overlay_key.entries) == ["A", "B"]
    plot = plot_of(user)
    plot.use(Tool.EXCLUDE)
    plot.click(plot.at(DOSES[7], 60))
    user.wait()
    assert points(user) == {"A": 27, "B": 26}
    columns["B2"][7] = np.nan
    expected = by_scipy(logistic, *pooled(columns, ["B1", "B2", "B3"]), [5, 100, 90, 1])[2]
    assert user.result.values["IC50"] == pytest.approx(expected, rel=1e-6)
    struck = [is_struck(user.window.data_panel.grid, 7, at) for at in range(7)]
    assert struck == [at == 5 for at in range(7)]


def test_a_cell_or_a_row_is_excluded_in_the_table(user, tmp_path):
    user.drop_table(tmp_path, **triplicates())
    user.pick("IC50")
    for column, command, left in ((2, "Exclude Cells", (26, 27)), (0, "Exclude Rows", (24, 24))):
        click(user.window.data_panel.grid, 3, column)
        (menu := user.window.table.cell_menu).popup(user.window.pos())
        press(menu, command)
        user.wait()
        assert tuple(points(user).values()) == left


def test_means_are_shown_and_stand_for_their_replicates(user, tmp_path):
    columns = triplicates(names="A")
    user.drop_table(tmp_path, **columns)
    user.pick("IC50")
    result, menu = user.result, user.window.plot.replicates_menu
    assert user.window.plot_panel.toolbar.widgetForAction(menu.menuAction()).isVisible()
    menu.popup(user.window.pos())
    press(menu, "Mean ± SEM")
    user.wait()
    plot = plot_of(user)
    content = plot.controller.painter.content
    assert (len(content.points), content.y_title, user.result) == (9, "A, mean ± SEM", result)
    plot.use(Tool.EXCLUDE)
    plot.click(plot.at(DOSES[7], content.points.y[7]))
    user.wait()
    assert user.result.points == 24


def test_a_single_curve_offers_no_replicates(user):
    user.drop_textbook("voltmeter")
    assert not user.window.plot.replicates_menu.menuAction().isVisible()


def test_columns_become_replicates_by_their_chips(user, tmp_path):
    names = ["dose", "Monday", "Tuesday", "Friday"]
    user.drop_table(tmp_path, **dict(zip(names, triplicates(names="A").values(), strict=True)))
    user.pick("IC50")
    for column in (2, 3):
        give_role(user, column, "Replicate")
    assert user.result.points == 27
    user.undo()
    assert user.result.points == 18


def test_the_group_role_splits_a_table_and_chooses_the_axes(user, tmp_path):
    columns = subjects()
    user.drop_table(tmp_path, Wt=columns.pop("Wt"), Pig=columns.pop("Subject"), **columns)
    give_role(user, 1, "Group")
    user.formula("Dose/V*exp(-k*x)")
    assert points(user) == {f"Pig {number}": 7 for number in (1, 2, 3, 4)}
    assert user.rows["Dose"].outcome.text() == "locked at 150"
    user.click(user.rows["V"].shared)
    assert (user.result.joint.shared, user.result.values["V"]) == (
        ("V",),
        pytest.approx(10, rel=0.02),
    )
    give_role(user, 1, "Unused")
    assert points(user) == {"conc": 28}


def test_a_constant_is_chosen_for_a_parameter_of_another_name(user, tmp_path):
    user.drop_table(tmp_path, **subjects())
    user.formula("D/10*exp(-k*x)")
    user.click(user.rows["D"].more)
    user.choose(user.rows["D"].details.constant, "Dose")
    assert [it.values["D"] for it in runs.results_of(user.dataset).values()] == [150, 200, 250, 300]
    user.click(user.rows["D"].lock)
    assert user.result.errors["D"] > 0


def test_a_bad_group_says_why_while_the_others_are_fitted(user, tmp_path):
    columns = subjects()
    columns["conc"][1:7] = np.nan
    user.drop_table(tmp_path, **columns)
    user.formula("Dose/V*exp(-k*x)")
    assert list(points(user)) == ["Subject 2", "Subject 3", "Subject 4"]
    assert "1 point cannot fix 2 parameters" in user.verdict
    user.window.store.switch(1)
    user.wait()
    assert not user.result.failed
    assert "Subject 1" in user.verdict


def test_one_ki_with_nothing_typed_but_the_models_name(user, shared):
    user.drop(shared / "lab" / "inhibition.csv")
    user.pick("competitive")
    s, *rates = (each.values for each in user.dataset.table.columns)
    x, y = (np.tile(s, 4), np.repeat([0, 5, 15, 50], 8)), np.concatenate(rates)
    ki = by_scipy(lambda x, v, km, ki: v * x[0] / (km * (1 + x[1] / ki) + x[0]), x, y, [99, 20, 8])[
        2
    ]
    assert user.result.values["Ki"] == pytest.approx(ki, rel=1e-6)
    assert user.rows["Ki"].outcome.text().endswith("µM")


def test_a_single_curve_asks_for_its_constant(user, tmp_path):
    columns = inhibited()
    user.drop_table(tmp_path, S=columns["[S] (uM)"], v=columns["I = 0 uM"])
    user.pick("kcat")
    assert "Give E" in user.verdict
    user.type(user.rows["E"].field, 0.5)
    assert user.result.values["kcat"] == pytest.approx(200, rel=0.03)
