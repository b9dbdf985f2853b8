"""The rarer things that can be known about the errors, in a panel that drops from the chooser."""

from collections.abc import Mapping

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLabel, QWidget

from curvewright.fitting.combinations import Option
from curvewright.fitting.complex_points import EQUAL, MODULUS
from curvewright.fitting.noise.weights import FITTED, NAMED
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.number_field import NumberField, not_negative
from curvewright.gui.widgets.plain import mute, plain_label
from curvewright.project.state import ErrorSetup

_LOSSES = {
    "": "Count in full",
    "huber": "Limit their pull (Huber)",
    "cauchy": "Discount them (Cauchy)",
}
_ABOUT_X = "Each point may then slide along x, by about its error."
_ABOUT_SHARED = "Errors that move all the points together, such as a meter's zero and its gain."
_ABOUT_LOSS = "A robust loss keeps a few bad points from dragging the curve. They are marked."
_WEIGHTS = {"": "Equal", FITTED: "From the scatter", **{name: name for name in NAMED}}
_ABOUT_WEIGHTS = (
    "Where the scatter grows with y or x, quiet points can count for more. 1/y² suits a constant "
    "percentage. The y is that of the curve."
)
_COMPLEX_WEIGHTS = {EQUAL: "Equal", MODULUS: "By modulus"}
_ABOUT_MODULUS = (
    "By modulus, the noise of both parts is taken to be one percentage of |Z|, as that of an "
    "impedance is. Small and large values then count alike."
)


def _percentage(value: float) -> str:
    return "" if 0 <= value < 100 else "It must be from 0 up to 100."


class ErrorOptions(QFrame):
    chosen = Signal(str, object)
    """A field of ``ErrorSetup``, and its new value."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAccessibleName("More about the errors")
        self.use_x = QCheckBox("Use the ±X column", self)
        self.sigma_x = NumberField(self, "Error of every x", optional=True, check=not_negative)
        self.offset = NumberField(self, "Shared offset", optional=True, check=not_negative)
        self.scale = NumberField(self, "Shared scale", optional=True, check=_percentage)
        self.loss = Chooser(self, "Stray points", _LOSSES)
        self.weights = Chooser(self, "Weights", _WEIGHTS)
        self.x_note, shared_note, self.loss_note, self.weights_note = (
            self._note() for _ in range(4)
        )
        shared_note.setText(_ABOUT_SHARED)
        self._unit = plain_label("", self)
        self._grid = grid = QGridLayout(self)
        grid.setVerticalSpacing(4)
        for row, caption, control, after in (
            (0, "Errors in x ±", self.use_x, None),
            (2, "Shared offset ±", self.offset, self._unit),
            (3, "Shared scale ±", self.scale, plain_label("%", self)),
            (5, "Stray points", self.loss, None),
            (7, "Weights", self.weights, None),
        ):
            grid.addWidget(plain_label(caption, self), row, 0)
            grid.addWidget(control, row, 1, 1, 1 if after else 2)
            if after:
                grid.addWidget(after, row, 2)
        grid.addWidget(self.sigma_x, 0, 1)
        for row, note in (
            (1, self.x_note),
            (4, shared_note),
            (6, self.loss_note),
            (8, self.weights_note),
        ):
            grid.addWidget(note, row, 0, 1, 3)
        grid.setColumnStretch(2, 1)
        numbers = {
            "sigma_x": self.sigma_x,
            "shared_offset": self.offset,
            "shared_percent": self.scale,
        }
        for name, field in numbers.items():
            field.setPlaceholderText("none")
            field.committed.connect(lambda value, name=name: self.chosen.emit(name, value or 0.0))
        self.use_x.clicked.connect(lambda checked: self.chosen.emit("use_x", checked))
        self.loss.chosen.connect(lambda loss: self.chosen.emit("loss", loss or None))
        self.weights.chosen.connect(lambda name: self.chosen.emit("weights", name or None))

    def show_options(
        self,
        setup: ErrorSetup,
        obstacles: Mapping[Option, str],
        unit: str,
        has_column: bool,
        is_complex: bool,
    ) -> None:
        """``has_column`` tells whether a column has the role ±X."""
        self.use_x.setVisible(has_column)
        self.sigma_x.setVisible(not has_column)
        self.sigma_x.set_value(setup.sigma_x or None)
        self.use_x.setChecked(setup.use_x)
        self.offset.set_value(setup.shared_offset or None)
        self.scale.set_value(setup.shared_percent or None)
        self.loss.show_choice(setup.loss or "")
        self.weights.offer(_COMPLEX_WEIGHTS if is_complex else _WEIGHTS)
        self.weights.show_choice(setup.weights or (EQUAL if is_complex else ""))
        about_weights = _ABOUT_MODULUS if is_complex else _ABOUT_WEIGHTS
        self._unit.setText(unit[:20])
        for control, note, obstacle, about in (
            (self.use_x, self.x_note, obstacles[Option.X_ERRORS], _ABOUT_X),
            (self.loss, self.loss_note, obstacles[Option.ROBUST], _ABOUT_LOSS),
            (self.weights, self.weights_note, obstacles[Option.FITTED_WEIGHTS], about_weights),
        ):
            control.setEnabled(not obstacle)
            note.setText(obstacle or about)

    def open_by(self, button: QWidget) -> None:
        """Above the button, which leaves the fit's outcome below it in view."""
        width = 52 * self.fontMetrics().averageCharWidth()
        self.resize(width, self._grid.totalHeightForWidth(width))
        corner = button.mapToGlobal(QPoint(button.width() - width, -self.height() - 2))
        screen = button.screen().availableGeometry()
        self.move(max(corner.x(), screen.left()), max(corner.y(), screen.top()))
        self.show()

    def _note(self) -> QLabel:
        note = mute(plain_label("", self, wrap=True))
        note.setContentsMargins(0, 0, 0, 8)
        return note
