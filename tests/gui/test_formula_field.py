import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.project.tables import values

X = np.linspace(1, 10, 30)
WOBBLE = 1e-4 * np.sin(40 * X)


def paste(user, field, text):
    QGuiApplication.clipboard().setText(text)
    field.setFocus()
    field.selectAll()
    user.press(Qt.Key.Key_V)


@pytest.fixture
def decay(user, tmp_path):
    user.drop_table(tmp_path, t=X, U=5 * np.exp(-X / 2) + 1 + WOBBLE)
    return user


def test_pasted_lines_stay_lines_and_each_is_typeset(decay):
    text = "def f(t, a, b, c):\r\n    u = t/b  # scaled\r\n    return a*np.exp(-u) + c\r\n"
    paste(decay, decay.panel.formula, text)
    decay.press(Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
    assert decay.dataset.model.formula.count("\n") == 2
    assert decay.result.values == pytest.approx({"a": 5, "b": 2, "c": 1}, rel=1e-3)
    assert len(decay.panel.typeset.lines) == 2


@pytest.mark.parametrize("by_mouse", [False, True])
def test_a_second_line_can_be_typed(decay, by_mouse):
    field = decay.panel.formula
    decay.formula("k = 1/p[1]", enter=False, wait=False)
    if by_mouse:
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(9, 9), QPoint(9, 9))
        QApplication.sendEvent(field.viewport(), event)
        menu = QApplication.activePopupWidget()
        place = menu.actionGeometry(menu.actions()[-1]).center()
        QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=place)
    else:
        QTest.keyClick(field, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClicks(field, "p[0] exp(-k t) + p[2]\r")
    decay.wait()
    assert decay.result.values == pytest.approx({"p_0": 5, "p_1": 2, "p_2": 1}, rel=1e-3)


def test_a_mistake_is_marked_in_its_line_and_mended(decay):
    paste(decay, decay.panel.formula, "u = t/b\na*epx(-u) + c")
    decay.press(Qt.Key.Key_Return, Qt.KeyboardModifier.NoModifier)
    assert decay.panel.formula.extraSelections()[0].cursor.selectedText() == "epx"
    decay.accept("Change to", decay.panel.mistake)
    assert decay.result.values["b"] == pytest.approx(2, rel=1e-3)


def test_one_click_makes_log_decimal(user, tmp_path):
    user.drop_table(tmp_path, x=X, y=3 * np.log10(X) + 1 + WOBBLE)
    user.formula("a*ln(x) + b")
    assert not user.panel.logarithm.isVisible()
    user.formula("a*log(x) + b")
    assert user.result.values["a"] == pytest.approx(3 / np.log(10), rel=1e-3)
    user.accept("Use log10", user.panel.logarithm)
    assert user.panel.formula.toPlainText() == "a*log10(x) + b"
    assert user.result.values["a"] == pytest.approx(3, rel=1e-3)
    assert not user.panel.logarithm.isVisible()
    user.undo()
    assert user.panel.logarithm.isVisible()


def test_a_computed_column_takes_lines_cells_and_the_same_click(user, tmp_path):
    level = np.arange(1.0, 2501)
    user.drop_table(tmp_path, t=level, A1=level**2)
    user.menu("Data", "Add Computed Column…")
    dialog = user.window.table.columns.dialog
    QGuiApplication.clipboard().setText("r = A1/A1[2500]\ndB = 10 log(r)")
    dialog.formula.paste()
    user.accept("Use log10", dialog.logarithm)
    user.click(dialog.ok_button)
    assert values(user.dataset, "dB") == pytest.approx(20 * np.log10(level / 2500))
