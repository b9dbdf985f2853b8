"""Makes a command act on what the user sees, though a field has not been left yet."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QToolButton

from curvewright.gui.views.data_panel import DataPanel
from curvewright.gui.views.model_panel import ModelPanel


class UnfinishedTyping(QObject):
    """A shortcut, a menu or a toolbar button leaves the focus, and so the text, in its field."""

    def __init__(self, panel: ModelPanel, data_panel: DataPanel) -> None:
        super().__init__(panel)
        self._panel = panel
        self._grid = data_panel.grid
        panel.fit_button.pressed.connect(self.finish)

    def finish_before(self, actions: Iterable[QAction]) -> None:
        for action in actions:
            action.installEventFilter(self)
            for place in action.associatedObjects():
                if isinstance(place, QToolButton):
                    place.pressed.connect(self.finish)
                elif isinstance(place, QMenu):
                    place.aboutToShow.connect(self.finish)

    def finish(self) -> None:
        self._grid.finish_typing()
        self._panel.formula.finish()
        field = QApplication.focusWidget()
        if isinstance(field, QLineEdit) and self._panel.isAncestorOf(field):
            field.editingFinished.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Shortcut:
            self.finish()
        return False
