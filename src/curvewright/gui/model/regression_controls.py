"""The model panel's controls for regression. Each shows only with a model that can use it."""

import math

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from curvewright.gui.model.value_slider import ValueSlider
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.layouts import hbox
from curvewright.gui.widgets.number_field import NumberField, positive
from curvewright.gui.widgets.spinner import Spinner

PENALTIES = {
    "": ("None", "Ordinary least squares"),
    "ridge": ("Ridge", "Shrinks every coefficient, so that many terms do not follow the noise"),
    "lasso": ("Lasso", "Shrinks the coefficients, and sets those that matter least to zero"),
}


class DegreeSpinner(Spinner):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()

    def show_number(self, noun: str, number: int, lowest: int, highest: int) -> None:
        self.setAccessibleName(noun)
        self.setToolTip(f"{noun}: the fit follows as you change it")
        self.blockSignals(True)
        self.setRange(lowest, highest)
        if number != self.value():
            self.setValue(number)
        self.blockSignals(False)


class PenaltyChooser(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.kind = Chooser(self, "Penalty", {name: each[0] for name, each in PENALTIES.items()})
        self.automatic = QCheckBox("Best α", self)
        self.automatic.setToolTip("Let cross-validation choose the penalty's strength")
        self.setLayout(hbox(self.kind, self.automatic, grow=[0], margins=0))

    def show_penalty(self, penalty: str | None, automatic: bool, obstacle: str | None) -> None:
        """With an ``obstacle``, a penalty can be taken off but not put on."""
        self.kind.show_choice(penalty or "")
        self.kind.setEnabled(penalty is not None or obstacle is None)
        tip = (
            PENALTIES[penalty][1] if penalty in PENALTIES else "Ridge or lasso, against overfitting"
        )
        self.setToolTip(obstacle or tip)
        self.automatic.setVisible(penalty is not None)
        self.automatic.setChecked(automatic)


class AlphaControl(QWidget):
    """A logarithmic slider, and the number."""

    moved = Signal(float, object)
    """α, and a token that stays the same throughout one drag."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.slider, self.field = (
            ValueSlider(self),
            NumberField(self, "α", check=positive, digits=3),
        )
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000000") + 14)
        self.slider.setAccessibleName("Strength of the penalty")
        self.setToolTip("The strength of the penalty. The fit follows the slider.")
        self.slider.slid.connect(
            lambda power, drag: self.moved.emit(float(f"{10**power:.3g}"), drag)
        )
        self.field.committed.connect(lambda alpha: self.moved.emit(alpha, None))
        self.setLayout(hbox(self.slider, self.field, grow=[0], margins=0, spacing=2))

    def show_alpha(self, alpha: float | None, span: tuple[float, float] | None) -> None:
        self.field.set_value(alpha)
        if span is not None:
            self.slider.offer_span(math.log10(span[0]), math.log10(span[1]), insist=True)
        if alpha and not self.slider.isSliderDown():
            self.slider.set_number(math.log10(alpha))
