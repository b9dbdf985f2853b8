"""The plot, with its tools and its readout."""

from PySide6.QtWidgets import QWidget


class PlotPanel(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMinimumSize(360, 240)
