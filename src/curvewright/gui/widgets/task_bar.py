"""The progress of a slow job, and then what there is to say about it."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from curvewright.errors import InputError
from curvewright.gui.engine import Channel, Engine, Outcome
from curvewright.gui.events import delay
from curvewright.gui.widgets.layouts import hbox, vbox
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
        row = hbox(self._label, self._bar, self.cancel_button, grow=(0, 1), margins=(6, 4, 0, 4))
        self.progress_row.setLayout(row)
        self._column = vbox(self.notice, self.progress_row, margins=0, spacing=4)
        self.setLayout(self._column)
        self._delay = delay(self, _PATIENCE_MS, self.progress_row.show)
        self._engines: list[Engine] = []

    def add_notice(self) -> Notice:
        """One more, for a message that the others must not replace."""
        notice = Notice(self, closable=True)
        self._column.insertWidget(0, notice)
        return notice

    def run(
        self,
        engine: Engine,
        text: str,
        work: Callable[[Channel], Outcome],
        done: Callable[[Outcome], None],
        refused: Callable[[InputError], None] | None = None,
    ) -> None:
        """The work reports the fraction that is done. By default, a refusal goes in the notice."""
        if engine not in self._engines:
            self._engines.append(engine)
            engine.busy_changed.connect(self._end_if_idle)
        self.notice.clear()
        self._label.setText(text)
        self._bar.setValue(0)
        self._delay.start()
        engine.submit(
            work,
            done,
            progress=lambda fraction: self._bar.setValue(round(100 * fraction)),
            refused=refused or self.notice.show_error,
        )

    def _end_if_idle(self) -> None:
        if not any(engine.busy for engine in self._engines):
            self._delay.stop()
            self.progress_row.hide()
