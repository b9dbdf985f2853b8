"""An outside measurement of a parameter, as a value and its error."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from curvewright.gui.widgets.layouts import hbox
from curvewright.gui.widgets.number_field import NumberField, positive
from curvewright.gui.widgets.plain import mute, plain_label

_PURPOSE = (
    "A value from elsewhere, such as g = 9.81 ± 0.02. It counts in the fit as one more point, "
    "once both numbers are there."
)


class MeasurementFields(QWidget):
    committed = Signal(object)
    """Carries the value and its error, or None while either is missing."""

    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._shown: tuple[float, float] | None = None
        self.value = NumberField(self, f"Outside value of {name}", optional=True, digits=12)
        self.error = NumberField(self, f"Outside error of {name}", optional=True, check=positive)
        for field, what in ((self.value, "value"), (self.error, "error")):
            field.setPlaceholderText(what)
            field.committed.connect(self._commit)
        caption, sign = (mute(plain_label(text, self)) for text in ("Known to be", "±"))
        parts = caption, self.value, sign, self.error
        self.setLayout(hbox(*parts, grow=(1, 3), margins=0, spacing=4))

    def show_measurement(self, measured: tuple[float, float] | None, *, locked: bool) -> None:
        """Leaves alone one that is half typed."""
        if measured != self._shown:
            self._shown = measured
            self.value.set_value(measured[0] if measured else None)
            self.error.set_value(measured[1] if measured else None)
        self.setEnabled(not locked)
        self.setToolTip("A locked parameter is exact. Unlock it first." if locked else _PURPOSE)

    def _commit(self) -> None:
        value, error = self.value.value, self.error.value
        self._shown = None if value is None or error is None else (value, error)
        self.committed.emit(self._shown)
