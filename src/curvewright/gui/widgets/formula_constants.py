"""Offers the value of a physical constant for a name in the formula."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from curvewright.gui.widgets.layouts import hbox
from curvewright.gui.widgets.plain import mute, plain_label
from curvewright.models.units.physical_constants import BY_NAME, values_of


class ConstantOffer(QWidget):
    """A click takes the usual unit, and the arrow has the others. Hidden until it has a name."""

    chosen = Signal(str, str)
    """The name, and the unit."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._shown = "", "", False
        self.label = mute(plain_label("", self, wrap=True))
        self.button = QToolButton(self)
        self.button.setAccessibleName("Value of the physical constant")
        self.units = QMenu(self.button)
        self.button.clicked.connect(self._accept)
        self.setLayout(hbox(self.label, self.button, grow=[0], margins=0, spacing=6))
        self.hide()

    def offer(self, name: str, unit: str, *, is_taken: bool = False) -> None:
        """With no name it hides. ``is_taken`` if the formula has the value, in this unit."""
        self.setVisible(bool(name))
        if not name or self._shown == (name, unit, is_taken):
            return
        self._shown, constant = (name, unit, is_taken), BY_NAME[name]
        values = {each: f"{value:.4g} {each}" for each, value in values_of(constant).items()}
        self.label.setText(
            f"{name} is {constant.title}." if is_taken else f"Is {name} {constant.title}?"
        )
        self.button.setText(values[unit] if is_taken else f"Use {values[unit]}")
        self.button.setAccessibleName(f"Value of {constant.title}")
        self.button.setToolTip("Its CODATA value, as a line of the formula")
        self.units.clear()
        for each, text in values.items():
            self.units.addAction(text, partial(self.chosen.emit, name, each))
        self.button.setMenu(self.units if len(values) > 1 else None)  # type: ignore[arg-type]
        modes = QToolButton.ToolButtonPopupMode
        is_split = len(values) > 1 and not is_taken
        self.button.setPopupMode(modes.MenuButtonPopup if is_split else modes.InstantPopup)

    def _accept(self) -> None:
        name, unit, is_taken = self._shown
        if not is_taken:
            self.chosen.emit(name, unit)
