"""A notice that floats beside the menus and tools, for news that has no panel of its own."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from curvewright.gui.events import delay, on_event
from curvewright.gui.widgets.notice import Notice, Offer, Tone

_GOOD_NEWS_MS = 5000
_WIDEST = 560
_MARGIN = 6


class Toast(Notice):
    """Good news goes away by itself. Anything else stays until it is dismissed."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window, closable=True)
        self.setAutoFillBackground(True)
        self._expiry = delay(self, _GOOD_NEWS_MS, self.clear)
        on_event(window, self._place, QEvent.Type.Resize)

    def show_message(self, text: str, tone: Tone = Tone.INFO, offers: Sequence[Offer] = ()) -> None:
        super().show_message(text, tone, offers)
        self._expiry.stop()
        if tone == Tone.GOOD:
            self._expiry.start()
        self._place()
        self.raise_()

    def _place(self) -> None:
        window = self.window()
        width = min(_WIDEST, window.width() - 20)
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        self.setGeometry(window.width() - width - _MARGIN, _MARGIN, width, height)
