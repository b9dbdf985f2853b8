"""Qt's application, with the way in which macOS asks for a file to be opened."""

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

_GATHERING_MS = 50
"""Files that are opened together arrive one by one."""


class Application(QApplication):
    files_opened = Signal(object)
    """Carries the paths of a double click in the Finder, or of a drop on the Dock's icon."""

    def __init__(self) -> None:
        super().__init__(["curvewright"])
        self._paths: list[str] = []

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QFileOpenEvent) and event.file()):
            return super().event(event)
        if not self._paths:
            QTimer.singleShot(_GATHERING_MS, self, self._hand_over)
        self._paths.append(event.file())
        return True

    def _hand_over(self) -> None:
        paths, self._paths = self._paths, []
        self.files_opened.emit(paths)
