"""Asks for the accepted value of a parameter or a derived quantity."""

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from curvewright.analysis.measurements import read_measured
from curvewright.errors import InputError
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.dialogs import DialogButtons
from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.notice import Notice
from curvewright.gui.widgets.plain import mute, plain_label
from curvewright.wording.finished import Quoted
from curvewright.wording.units import simplified

_ADVICE = "The results will say how many σ the two are apart. Leave it empty for no comparison."


class AcceptedDialog(QDialog):
    def __init__(
        self, parent: QWidget, entries: Sequence[Quoted], texts: Mapping[str, str], first: str
    ) -> None:
        """``texts`` has the accepted values that there are already."""
        super().__init__(parent)
        self.setWindowTitle("Compare with an Accepted Value")
        self.setMinimumWidth(460)
        self._units, self._texts = {each.name: each.unit for each in entries}, texts
        titles = {each.name: f"{each.name} = {each.quantity}" for each in entries}
        self.quantity = Chooser(self, "Quantity to compare", titles, narrow=True)
        self.value = QLineEdit(self, placeholderText="9.81, or 9.81 ± 0.02 (type +- for ±)")
        self.value.setAccessibleName("Accepted value")
        self._unit, self.notice = plain_label("", self), Notice(self)
        buttons = DialogButtons(self, instead=self._accept_if_readable)
        self.ok_button = buttons.ok_button
        self.setLayout(
            vbox(
                hbox("Compare", self.quantity, grow=[1]),
                hbox("with the accepted value", self.value, self._unit, grow=[1]),
                mute(plain_label(_ADVICE, self, wrap=True)),
                self.notice,
                None,
                buttons,
            )
        )
        self.quantity.chosen.connect(self._show)
        self.value.textEdited.connect(self.notice.clear)
        self.quantity.show_choice(first)
        self._show(first)

    def _show(self, name: str) -> None:
        self._unit.setText(simplified(self._units[name]))
        self.value.setText(self._texts.get(name, ""))
        self.value.selectAll()
        self.value.setFocus()

    def _accept_if_readable(self) -> None:
        try:
            if text := self.value.text().strip():
                read_measured(text)
        except InputError as error:
            self.notice.show_error(error)
        else:
            self.accept()
