"""Saves and copies the figure."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from curvewright.gui.store import Store


class ExportController(QObject):
    def __init__(self, store: Store, window: QMainWindow) -> None:
        super().__init__(window)
        self.export_action = QAction("&Export Figure…", self)
        self.actions = [self.export_action]

    def shut_down(self) -> None:
        """Call before the window goes."""
