import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from curvewright.gui.widgets.notice import Tone
from curvewright.project.edits import plot_edits
from tests.plot_cases import export_to, line


@pytest.fixture
def export(window):
    assert not window.export.export_action.isEnabled()
    window.fit.refit_action.setChecked(False)
    window.store.reset(line())
    return window.export


def outcome(export, qtbot):
    notice = export.notice
    qtbot.waitUntil(lambda: notice.isVisible() and notice.tone != Tone.WAITING, timeout=20_000)
    return notice.tone


def test_a_failure_appears_in_the_window(export, qtbot, tmp_path):
    export_to(export, tmp_path / "gone" / "a.png")
    assert outcome(export, qtbot) == Tone.BAD
    assert "could not be written" in export.notice.text
    assert QApplication.activeModalWidget() is None
    assert export.export_action.isEnabled()


def test_the_user_learns_that_an_old_fit_was_left_out(window, export, qtbot, tmp_path):
    window.store.edit("Exclude", lambda each: plot_edits.set_excluded(each, np.array([1]), True))
    export_to(export, tmp_path / "a.svg")
    assert outcome(export, qtbot) == Tone.WARNING
    assert "out of date" in export.notice.text
    assert "χ²" not in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_a_shortcut_copies_the_figure(window, export, qtbot):
    QApplication.clipboard().clear()
    qtbot.waitUntil(window.isActiveWindow)
    keys = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    qtbot.keyClick(window, Qt.Key.Key_C, keys)
    assert outcome(export, qtbot) == Tone.GOOD
    assert QApplication.clipboard().image().width() > 1500
    QApplication.clipboard().clear()


def test_closing_lets_the_file_reach_the_disk(window, export, tmp_path):
    export_to(export, tmp_path / "a.pdf")
    window.shut_down()
    assert (tmp_path / "a.pdf").read_bytes().rstrip().endswith(b"%%EOF")
