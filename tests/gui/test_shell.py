import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
)

from curvewright.gui import theme
from curvewright.gui.main_window import MainWindow
from curvewright.project.examples import EXAMPLES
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


def test_the_plot_stays_the_largest_beside_any_analysis(user):
    space, canvas = user.window.workspace, user.window.plot_panel.canvas
    user.example("Toss with drag")
    usual = space.tabs_dock.height()
    for action in user.window.analyses.actions:
        action.trigger()
        user.wait()
        assert space.plot_panel.height() > space.tabs_dock.height() > usual
        assert canvas.views[0].height() > 2 * canvas.views[1].height() > 80
        assert canvas.views[1].isVisible() != ("residuals are hidden" in space.plot_panel.notes)
    user.menu("Analysis", "Results")
    assert space.tabs_dock.height() == usual
    assert canvas.views[1].isVisible()
    title = canvas.plots[1].getAxis("bottom").label
    assert canvas.sceneRect().contains(title.sceneBoundingRect().center())


def test_no_dialog_has_qts_stock_icons(user):
    def pictured(dialog):
        buttons = [each for box in dialog.findChildren(QDialogButtonBox) for each in box.buttons()]
        return [each.text() for each in buttons if not each.icon().isNull()]

    user.drop_textbook("toss")
    user.pick("parabola")
    assert not any(map(pictured, user.dialogs()))
    user.menu("File", "Open…")
    dialog = user.window.findChild(QFileDialog)
    assert not pictured(dialog)
    dialog.reject()


def test_the_window_follows_the_system_until_the_user_chooses(user, monkeypatch):
    hints, actions = QGuiApplication.styleHints(), user.window.appearance.actions

    def system_turns(scheme):
        monkeypatch.setattr(hints, "colorScheme", lambda: scheme)
        hints.colorSchemeChanged.emit(scheme)
        user.wait()
        return user.window.plot_panel.canvas.backgroundBrush().color().lightness() < 128

    user.example("Straight line")
    assert system_turns(Qt.ColorScheme.Dark)
    assert not system_turns(Qt.ColorScheme.Light)
    actions["light"].trigger()
    assert not system_turns(Qt.ColorScheme.Dark)
    actions["system"].trigger()
    assert theme.current().dark
    assert not system_turns(Qt.ColorScheme.Unknown)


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
    print("heavy", sorted({"matplotlib", "scipy", "iminuit"} & set(sys.modules)))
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
