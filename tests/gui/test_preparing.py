"""Data ▸ Prepare, by mouse."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from curvewright.data.table import Role
from tests.gui.user import LEFT, place_in

T = np.arange(200) / 20
PEAK = 5 * np.exp(-((T - 5) ** 2) / 0.5)
U = PEAK + 2 + T / 5 + np.random.default_rng(4).normal(0, 0.05, 200)


@pytest.fixture
def prepare(user, tmp_path):
    user.drop_table(tmp_path, **{"t (s)": T, "U (V)": U})

    def open_dialog(text):
        user.window.table.prepare.popup(user.window.pos())
        action = next(it for it in user.window.table.prepare.actions() if text in it.iconText())
        menu = user.window.table.prepare
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        user.wait()
        return menu.controller.dialog

    return open_dialog


def y_of(user):
    return user.dataset.column(Role.Y)


def click_cell(user, grid, row, column, keys=Qt.KeyboardModifier.NoModifier):
    place = grid.visualRect(grid.cells.index(row, column)).center()
    QTest.mouseClick(grid.viewport(), LEFT, keys, place)
    user.wait()


def drag(user, chart, low, high):
    viewport, start, end = chart.canvas.viewport(), *(place_in(chart, 0, x, 4) for x in (low, high))
    QTest.mousePress(viewport, LEFT, pos=start)
    for place in ((start + end) / 2, end):
        QTest.qWait(15)
        QTest.mouseMove(viewport, place)
    QTest.mouseRelease(viewport, LEFT, pos=end)
    user.wait()


def test_a_smoothed_curve_is_plotted_and_its_readings_are_fitted(user, prepare):
    user.formula("A*exp(-(t - c)^2/(2*s^2)) + a + b*t")
    plain = user.result
    dialog = prepare("Smooth")
    assert int(dialog.number.placeholderText()) % 2
    user.type(dialog.number, 41)
    user.click(dialog.ok_button)
    assert y_of(user).title == "smoothed U (V)"
    assert user.result is not plain
    assert user.result.errors == pytest.approx(plain.errors, rel=1e-3)
    assert "used the readings behind Y" in user.verdict
    user.window.activateWindow()
    user.undo()
    assert len(user.dataset.table.columns) == 2


def test_a_blank_is_clicked(user, prepare):
    dialog = prepare("Subtract a Blank")
    assert not dialog.ok_button.isEnabled()
    click_cell(user, dialog.grid, 0, 1)
    click_cell(user, dialog.grid, 2, 1, Qt.KeyboardModifier.ShiftModifier)
    user.click(dialog.ok_button)
    assert y_of(user).values == pytest.approx(U - U[:3].mean())


def test_a_control_that_is_selected_in_the_table_is_taken(user, prepare):
    click_cell(user, user.window.data_panel.grid, 4, 1)
    user.click(prepare("Normalise").ok_button)
    assert y_of(user).title == "relative U (%)"
    assert y_of(user).values == pytest.approx(100 * U / U[4])


def test_an_area_is_dragged(user, prepare):
    dialog = prepare("Area")
    drag(user, dialog.before, 3, 7)
    ((low, high),) = dialog.step.ranges
    assert (low, high) == pytest.approx((3, 7), abs=0.05)
    assert "V·s" in dialog.notice.text
    user.click(dialog.ok_button)
    fine = np.linspace(low, high, 40001)
    area = np.trapezoid(np.interp(fine, T, U), fine)
    assert user.dataset.table.columns[-1].values == pytest.approx([area] * 200)
    assert y_of(user).name == "U"


@pytest.mark.parametrize("how", ["by itself", "dragged", "drawn"])
def test_a_baseline_is_taken_off(user, prepare, how):
    dialog = prepare("Drawn Baseline" if how == "drawn" else "Fitted Baseline")
    for low, high in ((0.1, 2), (8, 9.9)) if how != "by itself" else ():
        if how == "dragged":
            drag(user, dialog.before, low, high)
        else:
            place = place_in(dialog.before, 0, high, 2 + high / 5)
            QTest.mouseClick(dialog.before.canvas.viewport(), LEFT, pos=place)
            user.wait()
    assert len(dialog.step.ranges + dialog.step.points) == (0 if how == "by itself" else 2)
    user.click(dialog.ok_button)
    assert np.sqrt(np.mean((y_of(user).values - PEAK) ** 2)) < 0.06


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Derivative", "dU/dt (V/s)"),
        ("Integral", "integral of U (V·s)"),
        ("Bin the", "U (V)"),
        ("Spectrum", "amplitude of U (V)"),
    ],
)
def test_the_result_is_fitted_and_follows_an_edit(user, prepare, text, title):
    user.click(prepare(text).ok_button)
    before, key = y_of(user), user.dataset.key
    assert before.title == title
    user.formula("a + b*x")
    old = user.result
    user.window.store.switch(0)
    user.wait()
    grid = user.window.data_panel.grid
    grid.cells.setData(grid.cells.index(1, 1), "3")
    user.wait()
    user.window.store.show(user.dataset.find(key))
    user.wait()
    assert not np.array_equal(y_of(user).values, before.values)
    assert user.result.chi2 != old.chi2


def test_a_mean_and_its_sem_across_columns(user, prepare, tmp_path):
    runs = np.random.default_rng(2).normal(5, 1, (3, 6))
    user.drop_table(tmp_path, t=T[:6], left=runs[0], middle=runs[1], right=runs[2])
    for statistic, wanted in (("mean", runs.mean(0)), ("sem", runs.std(0, ddof=1) / np.sqrt(3))):
        dialog = prepare("Across Each Row")
        user.choose(dialog.statistic, statistic)
        click_cell(user, dialog.grid, 0, 1)
        click_cell(user, dialog.grid, 0, 3, Qt.KeyboardModifier.ShiftModifier)
        user.click(dialog.ok_button)
        assert user.dataset.table.columns[-1].values == pytest.approx(wanted)
    assert y_of(user).name == "mean of left, middle, right"


def test_another_table_is_needed_and_then_subtracted(user, prepare, tmp_path):
    dialog = prepare("Another Table")
    assert "no other table" in dialog.notice.text
    dialog.reject()
    (tmp_path / "dark.csv").write_text("t (s),U (V)\n0,2\n5,3\n10,4\n")
    user.window.datasets.adding.add_paths([tmp_path / "dark.csv"])
    user.wait()
    user.window.store.switch(0)
    user.click(prepare("Another Table").ok_button)
    assert y_of(user).values == pytest.approx(U - 2 - T / 5)
