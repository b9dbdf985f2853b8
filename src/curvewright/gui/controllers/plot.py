"""Keeps the plot in step with the document, and turns its gestures into edits."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from curvewright.fitting.result import Progress
from curvewright.gui.store import Store
from curvewright.gui.views.plot_panel import PlotPanel


class PlotController(QObject):
    def __init__(self, store: Store, panel: PlotPanel, parent: QObject) -> None:
        super().__init__(parent)
        self.view_actions: list[QAction] = []
        self.data_actions: list[QAction] = []

    def show_progress(self, progress: Progress | None) -> None:
        """None when the fit has ended."""

    def refresh_theme(self) -> None:
        """Call when the palette has changed."""

    def shut_down(self) -> None:
        """Call before the window goes."""
