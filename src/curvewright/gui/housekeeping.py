"""Sets the interpreter up for a window that has work going on behind it, and tidies its memory."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

from curvewright.gui.engine import Engine

_SWITCH_INTERVAL = 0.001
"""At Python's 5 ms, a busy fit keeps the window waiting for a tenth of a second at a time."""
_ROUND_MS = 1000
_ROUNDS_TO_A_RELEASE = 10


def release_free_memory() -> None:
    """glibc keeps what each thread has freed for that thread, so the process would stay as large
    as all of its jobs together have ever been.
    """
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Housekeeping(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Left to itself, the cycle collector may free a widget on a fit's thread, which crashes.
        gc.disable()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self._rounds = 0
        self._releaser = Engine(self)
        timer = QTimer(self, interval=_ROUND_MS)
        timer.timeout.connect(self._tidy)
        timer.start()

    def _tidy(self) -> None:
        counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
        if due := [age for age, (count, threshold) in enumerate(counts) if count > threshold]:
            gc.collect(max(due))
            self._rounds += 1
        elif self._rounds:  # The window has come to rest.
            self._rounds = _ROUNDS_TO_A_RELEASE
        if self._rounds == _ROUNDS_TO_A_RELEASE:
            self._rounds = 0
            self._releaser.submit(lambda _: release_free_memory(), lambda _: None)
