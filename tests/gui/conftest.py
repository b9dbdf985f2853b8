import gc

import pytest
from PySide6.QtCore import QEvent, QThread
from PySide6.QtWidgets import QApplication


def _delete_pending():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture(autouse=True)
def no_leaks(qapp):
    """Fails a test that leaves a thread running or a window open.

    As in the application, cycles are collected on the GUI thread alone.
    """
    gc.disable()
    yield
    windows = qapp.topLevelWidgets()
    running = [each for top in windows for each in top.findChildren(QThread) if each.isRunning()]
    for thread in running:
        thread.wait()
    _delete_pending()
    shown = [top for top in qapp.topLevelWidgets() if top.isVisible() and top.parent() is None]
    shown = [top for top in shown if not top.inherits("QTipLabel")]
    for top in shown:
        top.hide()
    gc.collect(1)
    gc.enable()
    assert not running, "a thread outlived its test"
    assert not shown, "a window outlived its test"


@pytest.fixture
def window(qtbot):
    """The real window at 1280×720. It is closed without a prompt for unsaved work."""
    from curvewright.gui.main_window import MainWindow

    window = MainWindow()
    window.showNormal()
    window.resize(1280, 720)
    window.activateWindow()
    qtbot.waitExposed(window)
    yield window
    window.shut_down()
    running = [thread for thread in window.findChildren(QThread) if thread.isRunning()]
    for thread in running:
        thread.wait()
    window.hide()
    window.deleteLater()
    _delete_pending()
    assert not running, "a thread outlived the window"


@pytest.fixture
def user(window, qtbot):
    from tests.gui.user import User

    return User(window, qtbot)
