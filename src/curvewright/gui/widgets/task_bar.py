"""The progress of a slow job, and then what there is to say about it."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from curvewright.gui.widgets.notice import Notice
from curvewright.gui.widgets.plain import plain_label

_PATIENCE_MS = 200
"""A job that ends sooner shows no progress, which would only flicker."""


class TaskBar(QWidget):
    """Takes no room while it has nothing to show."""

    cancel_requested = Signal()

    def __init__(self, parent: QWidget, *, narrow: bool = False) -> None:
        super().__init__(parent)
        self.notice = Notice(self, closable=True, narrow=narrow)
        self.progress_row = QWidget(self)
        self.progress_row.hide()
        self._label = plain_label("", self.progress_row, wrap=True)
        self._bar = QProgressBar(self.progress_row)
        self._bar.setAccessibleName("Progress")
        self.cancel_button = QPushButton("Cancel", self.progress_row)
        self.cancel_button.clicked.connect(self.cancel_requested)
        row = QHBoxLayout(self.progress_row)
        row.setContentsMargins(6, 4, 0, 4)
        row.addWidget(self._label, 1)
        row.addWidget(self._bar, 1)
        row.addWidget(self.cancel_button)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._column.addWidget(self.notice)
        self._column.addWidget(self.progress_row)
        self._delay = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._delay.timeout.connect(self.progress_row.show)

    def add_notice(self) -> Notice:
        """One more, for a message that the others must not replace."""
        notice = Notice(self, closable=True)
        self._column.insertWidget(0, notice)
        return notice

    def begin(self, text: str) -> None:
        self.notice.clear()
        self._label.setText(text)
        self._bar.setValue(0)
        self._delay.start()

    def set_progress(self, fraction: float) -> None:
        self._bar.setValue(round(100 * fraction))

    def end(self) -> None:
        self._delay.stop()
        self.progress_row.hide()
