"""Starts the application."""

import gc
import importlib
import signal
import sys
from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from curvewright.gui.engine import Channel, Engine
from curvewright.gui.main_window import MainWindow
from curvewright.gui.shell.application import Application
from curvewright.gui.shell.housekeeping import Housekeeping
from curvewright.plotting.mathtext import render_formula
from curvewright.version import __version__

_WARM_UP_MS = 200


def warm_up(channel: Channel) -> None:
    """Loads what the first fit and the first formula will need."""
    for name in (
        "curvewright.data.finding.sources",
        "curvewright.fitting.search.multistart",
        "scipy.special",
    ):
        importlib.import_module(name)
    if not channel.cancelled():
        render_formula("x", 12)


def main(arguments: Sequence[str]) -> int:
    """``arguments`` are files to open."""
    # Ctrl+C in the terminal ends the program, and is no fault to report.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication.instance() or Application()
    QApplication.setApplicationName("Curvewright")
    QApplication.setApplicationVersion(__version__)
    window = MainWindow()
    QApplication.setWindowIcon(window.windowIcon())
    sys.excepthook = window.faults.report
    Housekeeping(window)
    if isinstance(application, Application):
        application.files_opened.connect(window.files.open_paths)
    window.show()

    def settle_in() -> None:
        # What exists by now lives to the end, so no later collection need walk through it.
        Engine(window).submit(warm_up, lambda _: gc.freeze())

    QTimer.singleShot(_WARM_UP_MS, window, settle_in)
    QTimer.singleShot(0, window, window.files.saving.offer_recovery)
    if arguments:
        QTimer.singleShot(0, window, lambda: window.files.open_paths(arguments))
    try:
        return application.exec()
    finally:
        window.shut_down()
        sys.excepthook = sys.__excepthook__
