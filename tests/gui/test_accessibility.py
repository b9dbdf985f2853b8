"""The window as a screen reader and a keyboard meet it."""

from collections import Counter

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QDialog,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QMenuBar,
    QScrollBar,
    QWidget,
)

_CONTROLS = (QAbstractButton, QAbstractSlider, QAbstractItemView, QComboBox, QLineEdit)


def is_part_of_a_control(widget):
    """Qt makes and names the insides of a combo box, a field or a table."""
    if isinstance(widget, QScrollBar | QHeaderView | QMenu) or widget.objectName().startswith(
        "qt_"
    ):
        return True
    while widget := widget.parentWidget():
        if isinstance(widget, (QAbstractSpinBox, *_CONTROLS)):
            return True
        if widget.isWindow() and not isinstance(widget.parentWidget(), QComboBox):
            break
    return False


def name_of(widget):
    """A combo box gives its present choice as its name, which does not say what it is for."""
    if not isinstance(widget, QComboBox):
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    captions = [each for each in widget.window().findChildren(QLabel) if each.buddy() is widget]
    return widget.accessibleName() or "".join(each.text() for each in captions)


def described(widget):
    return f"{type(widget).__name__} in {type(widget.parent()).__name__}: {widget.toolTip()}"


def open_everything(user):
    window = user.window
    user.drop_textbook("toss")
    user.pick("parabola")
    user.click(next(iter(user.rows.values())).more)
    for action in (*window.analyses.actions, *window.tools.choosing, window.tools.building[0]):
        action.trigger()
    user.click(user.panel.errors.more)
    user.panel.errors.options.close()
    return [fault for dialog in user.dialogs() for fault in faults_in(dialog)]


def faults_in(top):
    faults = [
        f"No name: {described(each)}"
        for each in top.findChildren(QWidget)
        if (isinstance(each, _CONTROLS) or each.focusPolicy() & Qt.FocusPolicy.TabFocus)
        and each.focusProxy() is None
        and not is_part_of_a_control(each)
        and not name_of(each).strip()
    ]
    for menu in top.findChildren(QMenu) + top.findChildren(QMenuBar):
        if isinstance(menu, QMenu):
            menu.aboutToShow.emit()
        texts = [each.text() for each in menu.actions()]
        for key in repeated(map(QKeySequence.mnemonic, texts)):
            faults.append(f"{key}: {[t for t in texts if QKeySequence.mnemonic(t) == key]}")
    # A modal dialog has the keys to itself, and is checked while it is open.
    modal = [each for each in top.findChildren(QDialog) if each.actions()]
    actions = set(top.findChildren(QAction)).difference(*(each.actions() for each in modal))
    wide = [each for each in actions if each.shortcutContext() != Qt.ShortcutContext.WidgetShortcut]
    keys = [key for action in wide for key in action.shortcuts()]
    return faults + [f"Two commands have {key}" for key in repeated(keys)]


def repeated(keys):
    return [key for key, count in Counter(k.toString() for k in keys).items() if key and count > 1]


def test_every_control_has_a_name_and_no_two_commands_share_a_key(user):
    faults = open_everything(user)
    user.window.data_panel.grid.selectColumn(0)
    assert not (faults := sorted({*faults, *faults_in(user.window)})), "\n".join(faults)


@pytest.mark.parametrize("key", [Qt.Key.Key_Tab, Qt.Key.Key_Backtab])
@pytest.mark.parametrize("tab", ["", "Predict and Calibrate", "Derived Quantities"])
def test_tab_goes_round_the_whole_window(user, key, tab):
    window, space = user.window, user.window.workspace
    user.example("Straight line")
    if tab:
        user.menu("Analysis", tab)
    user.panel.formula.setFocus()
    user.wait_until(window.isActiveWindow)
    visited = []
    while window.focusWidget() not in visited:
        visited.append(window.focusWidget())
        if visited[-1] is space.data_panel.grid:
            QTest.keyClick(visited[-1], Qt.Key.Key_Escape)
        QTest.keyClick(visited[-1], key)
    assert window.focusWidget() is visited[0], [described(each) for each in visited]
    parts = (space.data_panel, space.centralWidget(), space.model_panel, space.tabs)
    homes = [part for each in visited for part in parts if part.isAncestorOf(each)]
    assert set(homes) == set(parts)
    assert sum(a is not b for a, b in zip(homes, homes[1:] + homes[:1], strict=True)) == len(parts)


def test_tab_follows_the_layout_of_an_analysis(user):
    user.example("Straight line")
    user.menu("Analysis", "Predict and Calibrate")
    tab = user.window.analyses.tabs["Calibration"]
    first_row = tab.error, tab.view.export_button
    for expected in (*first_row, tab.column, tab.errors, tab.add_button):
        user.press(Qt.Key.Key_Tab, Qt.KeyboardModifier.NoModifier)
        assert user.window.focusWidget() is expected
