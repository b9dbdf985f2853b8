"""Calls that follow a pause, or an event that has no signal."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer


def delay(parent: QObject, milliseconds: int, then: Callable[[], object]) -> QTimer:
    """``start`` sets it off, or begins the wait again."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(then)
    return timer


class _Watcher(QObject):
    def __init__(
        self, watched: QObject, then: Callable[[], object], kinds: tuple[QEvent.Type, ...]
    ) -> None:
        super().__init__(watched)
        self._then, self._kinds = then, kinds

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in self._kinds:
            self._then()
        return False


def on_event(watched: QObject, then: Callable[[], object], *kinds: QEvent.Type) -> None:
    """``then`` runs before the object itself has the event."""
    watched.installEventFilter(_Watcher(watched, then, kinds))
