"""Makes a command act on what the user sees, though a field has not been left yet."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QLineEdit, QMenu, QToolButton

from curvewright.gui.events import on_event
from curvewright.gui.shell.workspace import Workspace


class UnfinishedTyping(QObject):
    """A shortcut, a menu or a toolbar button leaves the focus, and so the text, in its field."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        workspace.model_panel.fit_button.pressed.connect(self.finish)

    def finish_before(self, actions: Iterable[QAction]) -> None:
        for action in actions:
            on_event(action, self.finish, QEvent.Type.Shortcut)
            for place in action.associatedObjects():
                if isinstance(place, QToolButton):
                    place.pressed.connect(self.finish)
                elif isinstance(place, QMenu):
                    place.aboutToShow.connect(self.finish)

    def finish(self) -> None:
        self._workspace.data_panel.grid.finish_typing()
        self._workspace.model_panel.formula.finish()
        # A panel that floats is a window with a focus of its own.
        for part in (self._workspace, *filter(QDockWidget.isFloating, self._workspace.docks)):
            if isinstance(field := part.focusWidget(), QLineEdit):
                field.editingFinished.emit()
