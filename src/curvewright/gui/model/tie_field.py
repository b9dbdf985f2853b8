"""The formula by which a parameter follows others."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.notice import Notice, Tone
from curvewright.gui.widgets.plain import mute, plain_label


class TieField(QWidget):
    committed = Signal(str)
    """Empty for no tie."""

    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._shown = ""
        self.field = QLineEdit(self, placeholderText="a formula of other parameters")
        self.field.setAccessibleName(f"Tie of {name}")
        self.field.setToolTip("Such as w1, or x1 + 2.5. It then follows them, and is not fitted.")
        self.field.editingFinished.connect(self._commit)
        self.mistake = Notice(self, narrow=True)
        line = hbox(mute(plain_label("Tied to", self)), self.field, grow=[1], spacing=4)
        self.setLayout(vbox(line, self.mistake, margins=0, spacing=2))

    def show_tie(self, formula: str) -> None:
        """Leaves alone one that is half typed."""
        if formula != self._shown:
            self._shown = formula
            self.field.setText(formula)
            self.mistake.clear()

    def complain(self, text: str) -> None:
        self.mistake.show_message(text, Tone.BAD)

    def _commit(self) -> None:
        if self.field.isModified():
            self.field.setModified(False)
            self.mistake.clear()
            self.committed.emit(self.field.text())
