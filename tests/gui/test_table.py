"""The table editor, driven by keys and mouse in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from curvewright.data.table import Role
from curvewright.gui.widgets.cells import number_text
from curvewright.project.inputs import sigma_of
from tests.gui.seen import is_struck
from tests.project.tables import arrhenius, roles, values

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def grid(window, qtbot):
    window.files.open_dataset(arrhenius())
    qtbot.waitUntil(window.data_panel.grid.isVisible)
    return window.data_panel.grid


def click(grid, row, column, modifier=Qt.KeyboardModifier.NoModifier):
    index = grid.model().index(row, column)
    grid.scrollTo(index)
    grid.setFocus()
    QTest.mouseClick(grid.viewport(), LEFT, modifier, grid.visualRect(index).center())


def type_keys(text):
    for key in text:
        special = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}
        QTest.keyClick(QApplication.focusWidget(), special.get(key, key))


def choose(menu, text):
    action = next(each for each in menu.actions() if each.text().replace("&", "").startswith(text))
    assert action.isEnabled()
    action.trigger()
    menu.close()


def test_a_table_is_typed_from_nothing(window, qtbot):
    window.table.start_empty_table()
    qtbot.waitUntil(window.data_panel.grid.hasFocus)
    type_keys("1\t2.5\n2\t4,5\n3\t6e0\t0.1\n")
    dataset = window.store.dataset
    assert values(dataset, "x").tolist() == [1, 2, 3]
    assert values(dataset, "y").tolist() == [2.5, 4.5, 6]
    assert roles(dataset)["σ"] == Role.SIGMA_Y
    assert window.isWindowModified()


def test_a_mistyped_cell_is_explained_and_changes_nothing(window, grid):
    before = window.store.dataset.table
    click(grid, 1, 2)
    type_keys("O.5\n")
    notice = window.data_panel.task_bar.notice
    assert window.store.dataset.table is before
    assert "“O.5” is not a number" in notice.text
    notice.buttons[0].click()
    assert not window.store.dataset.table.columns[2].is_numeric


def test_opening_a_cell_and_leaving_it_keeps_every_digit(window, grid):
    before = window.store.dataset.table
    click(grid, 1, 1)
    QTest.keyClick(grid, Qt.Key.Key_F2)
    assert float(QApplication.focusWidget().text()) == before.columns[1].values[1]
    type_keys("\n")
    assert window.store.dataset.table is before


def test_a_role_is_changed_in_the_header(window, grid):
    QTest.mouseClick(grid.header.viewport(), LEFT, pos=grid.header.chip_rect(2).center())
    assert window.table.columns.chip_menu.isVisible()
    choose(window.table.columns.chip_menu, "Y:")
    assert roles(window.store.dataset) == {"T": "x", "dI": "y", "run": "label"}
    assert grid.model().headerData(2, Qt.Orientation.Horizontal) == "dI (mA), Y"


def test_a_block_is_cut_and_pasted_by_its_keys(window, grid):
    before = window.store.dataset
    click(grid, 0, 0)
    click(grid, 1, 1, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClick(grid, Qt.Key.Key_X, CONTROL)
    assert QGuiApplication.clipboard().text().startswith("250\t")
    click(grid, 8, 0)
    QTest.keyClick(grid, Qt.Key.Key_V, CONTROL)
    current = values(window.store.dataset, "I")
    assert current[8:].tolist() == values(before, "I")[:2].tolist()
    assert np.isnan(current[:2]).all()


def test_a_german_spreadsheet_gets_decimal_commas(grid):
    click(grid, 1, 0)
    QLocale.setDefault(QLocale("de_DE"))
    try:
        QTest.keyClick(grid, Qt.Key.Key_C, CONTROL)
    finally:
        QLocale.setDefault(QLocale.system())
    assert QGuiApplication.clipboard().text().startswith("271,428")


@pytest.mark.parametrize("start_typing", [False, True])
def test_a_whole_table_is_pasted_into_an_empty_window(window, start_typing):
    if start_typing:
        window.table.start_empty_table()
    QGuiApplication.clipboard().setText("t (s)\tU (V)\tdU (V)\r\n0\t5,1\t0,1\r\n1\t3,2\t0,1\r\n")
    window.table.paste_action.trigger()
    assert roles(window.store.dataset) == {"t": "x", "U": "y", "dU": "sigma-y"}
    assert values(window.store.dataset, "U").tolist() == [5.1, 3.2]
    assert window.isWindowModified()


def test_rows_are_excluded_sorted_inserted_and_deleted_from_the_menus(window, grid):
    click(grid, 0, 0)
    choose(window.table.cell_menu, "Exclude")
    assert window.data_panel.summary.text() == "8 rows, 1 excluded"
    choose(window.table.column_menu, "Sort Descending")
    assert is_struck(grid, 7, 0)
    click(grid, 2, 0)
    choose(window.table.cell_menu, "Insert Rows")
    assert np.isnan(values(window.store.dataset, "T")[2])
    click(grid, 8, 0)
    choose(window.table.cell_menu, "Delete Rows")
    assert window.data_panel.summary.text() == "8 rows"


def test_columns_are_added_and_deleted_to_the_last(window, grid):
    window.table.columns.add.trigger()
    type_keys("7\n")
    assert values(window.store.dataset, "Column 5")[0] == 7
    grid.selectAll()
    choose(window.table.column_menu, "Delete Columns")
    assert not grid.isVisible()
    window.store.undo()
    assert grid.model().columnCount() == 5


def test_the_selection_is_shared_both_ways(window, grid):
    click(grid, 1, 0)
    click(grid, 4, 1, CONTROL)
    assert window.store.selection.tolist() == [1, 4]
    window.store.select(np.array([2, 3, 6]))
    assert [index.row() for index in grid.selectionModel().selectedRows()] == [2, 3, 6]


def test_a_computed_column_is_added_in_its_dialog(window, grid):
    window.table.columns.compute.trigger()
    dialog = window.table.columns.dialog
    QTest.keyClicks(dialog.formula, "ln(J)")
    assert "no column “J”" in dialog.preview.text
    assert not dialog.ok_button.isEnabled()
    dialog.formula.setText("ln(I)")
    assert "± 0.019" in dialog.preview.text
    dialog.use.setCurrentIndex(2)
    dialog.ok_button.click()
    dataset = window.store.dataset
    assert sigma_of(dataset) == pytest.approx(values(dataset, "dI") / values(dataset, "I"))


def test_a_double_click_on_the_header_renames(window, grid):
    place = grid.header.chip_rect(0).center()
    place.setY(6)
    QTest.mouseDClick(grid.header.viewport(), LEFT, pos=place)
    dialog = window.table.columns.dialog
    QTest.keyClicks(dialog.name, "oven")
    dialog.unit.setText("°C")
    dialog.ok_button.click()
    assert window.store.dataset.table.columns[0].title == "oven (°C)"
    assert window.store.dataset.model.formula == "A*exp(-E/oven)"


def test_a_large_table_is_edited_in_the_background(window, qtbot):
    window.files.open_dataset(arrhenius(20_000))
    store, grid = window.store, window.data_panel.grid
    scattered = np.arange(0, 20_000, 3)
    store.select(scattered)
    assert grid.selected_rows() is scattered
    choose(window.table.cell_menu, "Delete Rows")
    assert store.engine.busy
    store.amend(lambda dataset: dataset.with_sheet(name="meanwhile"))
    qtbot.waitUntil(lambda: not store.engine.busy)
    assert np.array_equal(store.selection, grid.selected_rows())
    assert len(store.selection) <= 1
    assert (store.dataset.table.row_count, store.dataset.name) == (13_333, "meanwhile")
    grid.selectAll()
    choose(window.table.cell_menu, "Copy")
    qtbot.waitUntil(lambda: not store.engine.busy)
    assert QGuiApplication.clipboard().text().count("\n") == 13_333


def test_a_slow_edit_never_lands_on_other_columns(window, qtbot):
    window.files.open_dataset(arrhenius(20_000))
    window.data_panel.grid.selectColumn(2)
    choose(window.table.column_menu, "Delete Columns")
    choose(window.table.column_menu, "Insert Column")
    qtbot.waitUntil(lambda: not window.store.engine.busy)
    assert len(window.store.dataset.table.columns) == 5
    assert "was dropped" in window.data_panel.task_bar.notice.text


@pytest.mark.parametrize(
    ("value", "text"), [(1.23456789e-12, "1.23e−12"), (0.1 + 0.2, "0.3"), (-1234.56789, "−1234.57")]
)
def test_a_narrow_cell_rounds_and_never_cuts(value, text):
    assert number_text(value, 15, lambda shown: len(shown) <= 8) == text


def test_a_column_dialog_leaves_alone_a_table_that_came_meanwhile(user, tmp_path):
    user.drop_textbook("toss")
    user.window.table.columns.edit_column(1)
    user.drop_table(tmp_path, t=[1, 2, 3], U=[2, 4, 7])
    user.type(user.window.table.columns.dialog.name, "height")
    assert [each.name for each in user.dataset.table.columns] == ["t", "U"]
    assert "changed meanwhile" in user.window.data_panel.task_bar.notice.text
