"""The verdict above the plot: one sentence, and under it anything else worth knowing."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from curvewright.fitting.result import FitResult, Status
from curvewright.gui.widgets.actions import icon_button
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import vbox
from curvewright.gui.widgets.notice import Notice, Offer, Tone, paint_card

_UNFOLDED = 3


class Message(NamedTuple):
    text: str
    tone: Tone
    offers: tuple[Offer, ...] = ()


def tone_of(result: FitResult) -> Tone:
    if result.status == Status.CANCELLED:
        return Tone.WAITING
    if result.failed:
        return Tone.BAD
    return Tone.WARNING if result.findings else Tone.GOOD


class VerdictBanner(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Verdict")
        self.lines: Sequence[Message] = ()
        self.notices: list[Notice] = []
        self._column = vbox(margins=0, spacing=0)
        self.setLayout(self._column)
        self.more_button = QToolButton(self, autoRaise=True)
        self.more_button.setCheckable(True)
        self.more_button.toggled.connect(self._redraw)
        self._column.addWidget(self.more_button, alignment=Qt.AlignmentFlag.AlignHCenter)
        tip = "What each verdict means, and what to do about it"
        self.help_button = icon_button(self, icon("help", "muted"), "Explain the verdict", tip)
        self.help_button.hide()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def show_lines(self, lines: Sequence[Message], *, in_doubt: bool = False) -> None:
        """The first line is the verdict, and gives the banner its colour."""
        self.lines = lines
        self._redraw()
        self.help_button.setVisible(in_doubt)

    def set_waiting(self, waiting: bool) -> None:
        for notice in self.notices:
            notice.inert = waiting

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.lines:
            paint_card(self, self.lines[0].tone)

    def _redraw(self) -> None:
        folded = len(self.lines) - _UNFOLDED if len(self.lines) > _UNFOLDED + 1 else 0
        unfold = self.more_button.isChecked()
        shown = self.lines[:_UNFOLDED] if folded and not unfold else self.lines
        while len(self.notices) < len(shown):
            self._add_notice()
        for notice, line in zip(self.notices, shown, strict=False):
            notice.show_message(*line)
        for notice in self.notices[len(shown) :]:
            notice.clear()
        self.more_button.setText("Show less" if unfold else f"Show {folded} more")
        self.more_button.setVisible(folded > 0)
        self.update()

    def _add_notice(self) -> None:
        notice = Notice(self, framed=False)
        if self.notices:
            notice.set_padding(0, 5)
        else:
            font = notice.label.font()
            font.setWeight(QFont.Weight.DemiBold)
            notice.label.setFont(font)
            # Room for two lines, so that the plot stays put from one verdict to the next.
            notice.label.setMinimumHeight(2 * notice.label.fontMetrics().lineSpacing())
            notice.set_padding(4, 4)
            if (row := notice.layout()) is not None:
                row.addWidget(self.help_button)
        self._column.insertWidget(len(self.notices), notice)
        self.notices.append(notice)
