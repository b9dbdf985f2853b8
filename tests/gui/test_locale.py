"""The window on a German system, and on an American one."""

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QApplication


@pytest.fixture
def locale():
    usual = QLocale()
    yield lambda name: QLocale.setDefault(QLocale(name))
    QLocale.setDefault(usual)


@pytest.mark.parametrize(
    ("name", "typed", "shown"),
    [
        ("de_DE", "2,5e-3", "0.0025"),
        ("de_DE", "2.5", "2.5"),
        ("de_DE", "1,500", "1.5"),
        ("de_DE", "1.234,5", "1234.5"),
        ("en_US", "2,5", "2.5"),
        ("en_US", "1,500", "1500"),
    ],
)
def test_a_field_and_a_cell_read_a_number_alike(locale, user, name, typed, shown):
    locale(name)
    user.example("Straight line")
    row, cells = next(iter(user.rows.values())), user.window.data_panel.grid.cells
    user.type(row.field, typed)
    cells.setData(cells.index(0, 1), typed)
    assert row.field.text() == cells.data(cells.index(0, 1)) == shown


def test_formulas_take_a_decimal_comma(locale, user, tmp_path):
    locale("de_DE")
    user.drop_table(tmp_path, x=[1, 2, 3, 4], y=[3.5, 6.5, 9.5, 12.5])
    user.formula("1,5 a x + b")
    assert user.result.values == pytest.approx({"a": 2, "b": 0.5})
    user.formula("a x + b")
    user.click(user.rows["b"].more)
    user.type(user.rows["b"].details.tie.field, "0,25 a")
    assert user.result.values["b"] == pytest.approx(user.result.values["a"] / 4)
    user.menu("Analysis", "Derived Quantities")
    derived = user.window.analyses.tabs["Derived"]
    user.type(derived.formula, "half = 0,5 a")
    assert derived.view.report.rows[-1][1].startswith("1.4")
    user.menu("Data", "Add Computed Column…")
    user.type(user.window.table.columns.dialog.formula, "x/0,5")
    assert user.dataset.table.columns[-1].values.tolist() == [2, 4, 6, 8]


def test_a_matrix_is_copied_as_the_spreadsheet_expects_it(locale, user):
    locale("de_DE")
    user.example("Straight line")
    user.click(user.tab(user.window.correlation_view).copy_button)
    cells = QApplication.clipboard().text().splitlines()[1].split("\t")
    assert float(cells[2].replace(",", ".")) == pytest.approx(user.result.correlation[0, 1])
    assert "." not in cells[2]
