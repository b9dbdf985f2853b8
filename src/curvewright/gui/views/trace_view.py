"""χ² along a solver's path."""

from PySide6.QtWidgets import QWidget

from curvewright.fitting.result import Status, Trials


class TraceView(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMinimumSize(120, 56)

    def show_trace(self, trials: Trials, status: Status | None) -> None:
        """``status`` is None while the fit runs. Empty trials clear the view."""

    def refresh_theme(self) -> None:
        self.update()
