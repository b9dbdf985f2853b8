"""A spin box for a whole number of the project's."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from curvewright.gui.widgets.number_field import is_undo_shortcut


class Spinner(QSpinBox):
    """Half a typed number is no edit, and Undo is the whole project's."""

    def __init__(self, parent: QWidget, name: str = "", lowest: int = 0, highest: int = 99) -> None:
        super().__init__(parent, minimum=lowest, maximum=highest)
        self.setKeyboardTracking(False)
        self.setAccessibleName(name)

    def event(self, event: QEvent) -> bool:
        return not is_undo_shortcut(event) and super().event(event)
