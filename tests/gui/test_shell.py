import os
import subprocess
import sys
from collections import Counter

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QTextEdit,
    QWidget,
)

from curvewright.document.examples import EXAMPLES
from curvewright.gui import theme
from curvewright.gui.main_window import MainWindow
from curvewright.resources import resource


def test_the_empty_window_offers_examples(user):
    assert user.window.windowTitle().endswith("Curvewright")
    user.click(user.window.welcome.cards[0])
    assert not user.window.welcome.isVisible()
    assert user.verdict.startswith("Converged")


def test_the_empty_window_invites_typing(user):
    user.click(user.window.welcome.type_button)
    assert user.window.data_panel.isVisible()
    assert user.verdict.startswith("Type or paste")


def test_the_empty_window_takes_a_paste_and_says_when_there_is_none(user):
    QGuiApplication.clipboard().setText(" ")
    user.click(user.window.welcome.paste_button)
    assert user.window.notice.isVisible()
    assert "clipboard" in user.window.notice.text
    QGuiApplication.clipboard().setText("t\tU\n1\t2.5\n2\t4.5\n3\t6.5\n")
    user.press(Qt.Key.Key_V)
    assert user.dataset.table.row_count == 3
    assert not user.window.notice.isVisible()


def test_the_plot_is_largest_and_nothing_is_clipped_at_1280_by_720(user):
    window = user.window
    user.example("Toss without drag")
    user.solver("gradient-descent")
    user.choose(user.panel.errors.kind, "constant-plus-percent")
    assert window.size().toTuple() == (1280, 720)
    plot = window.plot_panel
    assert plot.height() > 2 * window.workspace.tabs_dock.height()
    for dock in window.workspace.docks:
        assert dock.width() * dock.height() < plot.width() * plot.height()
    for widget in window.findChildren(QAbstractButton) + window.findChildren(QComboBox):
        if widget.isVisible() and not user.panel.parameters.isAncestorOf(widget):
            assert window.rect().contains(QRect(widget.mapTo(window, QPoint()), widget.size()))


def test_no_two_commands_share_a_shortcut(window):
    actions = window.findChildren(QAction)
    wide = [each for each in actions if each.shortcutContext() != Qt.ShortcutContext.WidgetShortcut]
    keys = Counter(key.toString() for action in wide for key in action.shortcuts())
    assert [key for key, count in keys.items() if key and count > 1] == []


def test_every_control_of_the_model_panel_has_a_name(user):
    user.example("Toss with drag")
    user.click(user.rows["mu"].more)
    kinds = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QTextEdit)
    controls = [each for each in user.panel.findChildren(QWidget) if isinstance(each, kinds)]
    for control in controls:
        if control.isVisible() and not isinstance(control, QScrollBar):
            is_button = isinstance(control, QAbstractButton)
            assert control.accessibleName() or (is_button and control.text()), control


def test_tab_runs_down_the_model_panel(user):
    user.example("Straight line")
    panel = user.panel
    panel.picker_button.setFocus()
    rows = [control for row in user.rows.values() for control in row.controls]
    for expected in [
        panel.suggest_button,
        panel.formula,
        *rows,
        panel.errors.kind,
        panel.errors.more,
        panel.solver,
        panel.fit_button,
    ]:
        user.press(Qt.Key.Key_Tab, Qt.KeyboardModifier.NoModifier)
        assert user.window.focusWidget() is expected


def test_layout_and_settings_are_remembered(user, monkeypatch):
    window, area = user.window, Qt.DockWidgetArea.LeftDockWidgetArea
    user.example("Straight line")
    window.workspace.addDockWidget(area, window.workspace.model_dock)
    user.menu("View", "Data")
    user.menu("Model", "Refit Automatically")
    window.appearance.actions["dark"].trigger()
    monkeypatch.setattr(window.files.saving, "may_discard", lambda: True)
    window.close()

    again = MainWindow()
    try:
        again.show()
        again.open_example(EXAMPLES[0])
        space = again.workspace
        assert theme.current().dark
        assert not again.fit.refit_action.isChecked()
        assert space.dockWidgetArea(space.model_dock) == area
        assert space.data_dock.isHidden()
        space.reset_arrangement()
        assert space.dockWidgetArea(space.model_dock) == Qt.DockWidgetArea.RightDockWidgetArea
        assert not space.data_dock.isHidden()
    finally:
        again.appearance.actions["system"].trigger()
        again.shut_down()
        again.deleteLater()


def test_a_floating_panel_comes_and_goes_with_the_table(user):
    space = user.window.workspace
    user.example("Straight line")
    space.model_dock.setFloating(True)
    user.menu("File", "New")
    assert not space.model_dock.isVisible()
    user.example("Cubic")
    assert space.model_dock.isVisible()
    assert space.model_dock.isFloating()


@pytest.mark.parametrize("choice", ["dark", "light"])
def test_the_whole_window_follows_the_appearance(user, choice):
    user.example("Toss with drag")
    user.window.appearance.actions["light" if choice == "dark" else "dark"].trigger()
    user.wait()
    user.window.appearance.actions[choice].trigger()
    user.wait()
    for panel in (user.window.plot_panel, user.panel, user.window.data_panel):
        mean = panel.grab().toImage().scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation)
        assert (mean.pixelColor(0, 0).lightness() < 128) == (choice == "dark")
    user.window.appearance.actions["system"].trigger()


_APPLICATION = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from curvewright.gui import app

application = QApplication([])
def steps():
    window = next(w for w in application.topLevelWidgets() if isinstance(w, app.MainWindow))
    print("heavy", sorted({"matplotlib", "scipy", "iminuit", "sklearn"} & set(sys.modules)))
    while not window.store.dataset.table.row_count:
        yield
    QTimer.singleShot(0, lambda: 1 / 0)
    while not window.notice.isVisible():
        yield
    print(window.windowTitle(), window.store.dataset.table.row_count, window.notice.text)
    window.close()

script, timer = steps(), QTimer(interval=0)
timer.timeout.connect(lambda: next(script, None))
timer.start()
sys.exit(app.main(sys.argv[1:]))
"""


def test_the_application_opens_its_argument_and_survives_a_fault(user_folder):
    command = [sys.executable, "-c", _APPLICATION, str(resource("examples", "toss.csv"))]
    environment = os.environ | {"PYTHONUTF8": "1"}
    done = subprocess.run(command, capture_output=True, timeout=120, env=environment, check=True)
    printed = done.stdout.decode()
    assert "heavy []" in printed
    assert "Curvewright 50 " in printed
    assert "ZeroDivisionError" in printed
    assert "Traceback" in (user_folder / "curvewright.log").read_text(encoding="utf-8")
