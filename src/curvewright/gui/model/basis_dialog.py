"""Asks for a list of fixed functions, and makes their sum into a formula."""

from collections.abc import Sequence

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from curvewright.gui.widgets.dialogs import DialogButtons
from curvewright.gui.widgets.layouts import vbox
from curvewright.gui.widgets.notice import Notice, Tone
from curvewright.gui.widgets.plain import plain_label
from curvewright.models import catalogue
from curvewright.models.language.tokens import FormulaError, identifier
from curvewright.wording.text import shortened


class BasisDialog(QDialog):
    def __init__(self, parent: QWidget, columns: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Your Own Basis")
        self.setMinimumWidth(480)
        self._columns = columns
        self.formula = ""
        names = [identifier(column) for column in columns[:2]]
        example = (
            f"{', '.join(names)}, {'*'.join(names)}" if len(names) > 1 else "x, sin(x), exp(-x)"
        )
        self.functions = QLineEdit(f"1, {example}", self)
        self.functions.setAccessibleName("Functions")
        self.functions.selectAll()
        self.preview = Notice(self)
        buttons = DialogButtons(self)
        self.ok_button = buttons.ok_button
        advice = "List the functions, with commas between them. Each gets a coefficient to fit."
        parts = plain_label(advice, self, wrap=True), self.functions, self.preview
        self.setLayout(vbox(*parts, None, buttons))
        self.functions.textChanged.connect(self._check)
        self._check()

    def _check(self) -> None:
        text = self.functions.text().strip().removesuffix(",")
        try:
            self.formula = catalogue.resolve(f"basis({text})", self._columns).text
        except FormulaError as error:
            self.formula = ""
            self.preview.show_error(error)
        else:
            self.preview.show_message(shortened(self.formula, 300), Tone.GOOD)
        self.ok_button.setEnabled(bool(self.formula))
