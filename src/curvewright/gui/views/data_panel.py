"""The table, with its name above it."""

from PySide6.QtWidgets import QWidget


class DataPanel(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
