"""Makes menu commands."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

Keys = QKeySequence.StandardKey | str


def command(
    parent: QObject, text: str, run: Callable[[], object], keys: Keys = "", tip: str = ""
) -> QAction:
    action = QAction(text, parent)
    action.setShortcut(QKeySequence(keys))
    action.setToolTip(tip)
    action.setStatusTip(tip)
    action.triggered.connect(lambda: run())
    return action


def separator(parent: QObject) -> QAction:
    action = QAction(parent)
    action.setSeparator(True)
    return action
