"""Says which logarithm ``log`` is, and offers the other."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from curvewright.gui.widgets.notice import Notice, Offer, Tone
from curvewright.models.language.rewriting import spliced
from curvewright.models.language.tokens import Token


class LogarithmNotice(Notice):
    chosen = Signal(str)
    """With the formula, in which each ``log`` has become ``log10``."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, framed=False)
        self.set_padding(0, 0)

    def show_for(self, formula: str, logarithms: Sequence[Token]) -> None:
        if not logarithms:
            self.clear()
            return
        decimal = spliced(formula, [(token, "log10") for token in logarithms])
        offer = Offer("Use log10", partial(self.chosen.emit, decimal), "The logarithm to base 10")
        self.show_message("log is read as ln.", Tone.INFO, [offer])
        self.buttons[0].setAutoDefault(False)
