"""A row for each parameter: its result, a slider, an exact entry, a lock, limits and a unit."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from curvewright.document.state import Parameter
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.measurement_fields import MeasurementFields
from curvewright.gui.widgets.number_field import NumberField
from curvewright.gui.widgets.plain import ElidedLabel, mute, plain_label, plain_tip
from curvewright.gui.widgets.tie_field import TieField
from curvewright.gui.widgets.value_slider import ValueSlider

_ROWS_AT_A_TIME = 12
"""More than the panel can show. The rest are made between the window's other work."""


class ParameterDisplay(NamedTuple):
    name: str
    parameter: Parameter
    unit: str
    meaning: str
    outcome: str
    """Such as ``59.88 ± 0.30 m``."""
    digits: int
    """How many the exact entry needs to show."""


class _Details(QWidget):
    """The limits and the unit, which few fits need."""

    def __init__(self, row: "ParameterRow") -> None:
        super().__init__(row)
        self.low = NumberField(self, optional=True, check=row.check_low)
        self.high = NumberField(self, optional=True, check=row.check_high)
        self.unit = QLineEdit(self, maxLength=40)
        self.measured = MeasurementFields(row.name, self)
        self.tie = TieField(row.name, self)
        lines, line = QVBoxLayout(self), QHBoxLayout()
        lines.setContentsMargins(0, 2, 0, 4)
        lines.setSpacing(2)
        lines.addLayout(line)
        lines.addWidget(self.measured)
        lines.addWidget(self.tie)
        line.setSpacing(4)
        for caption, field, name, tip in (
            ("From", self.low, "Lower limit", "Leave it empty for no limit"),
            ("to", self.high, "Upper limit", "Leave it empty for no limit"),
            ("Unit", self.unit, "Unit", "Only a label. Leave it empty for the inferred unit"),
        ):
            field.setAccessibleName(f"{name} of {row.name}")
            field.setToolTip(tip)
            line.addWidget(mute(plain_label(caption, self)))
            line.addWidget(field, 1)
        self.low.setPlaceholderText("−∞")
        self.high.setPlaceholderText("∞")


class ParameterRow(QWidget):
    def __init__(self, name: str, owner: "ParameterList") -> None:
        super().__init__(owner.widget())
        self.name, self._owner = name, owner
        self._display = ParameterDisplay(name, Parameter(), "", "", "", 0)
        self._limits_changed = False
        self.details: _Details | None = None
        self.shared: QCheckBox | None = None
        self.outcome, self.meaning, title = ElidedLabel(self), ElidedLabel(self), ElidedLabel(self)
        title.setText(name)
        font = title.font()
        font.setBold(True)
        title.setFont(font)
        self.slider = ValueSlider(self)
        self.slider.setAccessibleName(f"Slider of {name}")
        self.field = NumberField(self, check=self._check_value)
        self.field.setAccessibleName(f"Value of {name}")
        self.lock = self._button(f"Lock {name}", f"Hold {name} at this value during the fit")
        self.more = self._button(
            f"Limits and unit of {name}", f"Limits, unit, tie and outside measurement of {name}"
        )

        heading, controls = QHBoxLayout(), QHBoxLayout()
        heading.setSpacing(8)
        heading.addWidget(title)
        heading.addWidget(mute(self.meaning), 1)
        heading.addWidget(self.outcome)
        self.meaning.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        controls.setSpacing(2)
        controls.addWidget(self.slider, 1)
        controls.addSpacing(4)
        for widget in (self.field, self.lock, self.more):
            controls.addWidget(widget)
        self._line = controls
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 2, 0)
        self._column.setSpacing(0)
        self._column.addLayout(heading)
        self._column.addLayout(controls)

        self.slider.slid.connect(self._on_slid)
        self.slider.sliderReleased.connect(owner.released)
        self.field.committed.connect(self._on_typed)
        self.lock.clicked.connect(self._on_lock)
        self.more.toggled.connect(self._unfold)

    @property
    def controls(self) -> list[QWidget]:
        extra = [self.details.low, self.details.high, self.details.unit] if self.details else []
        extra += self.details.measured.controls if self.details else []
        extra += [self.details.tie.field] if self.details else []
        ticks = [self.shared] if self.shared else []
        return [self.slider, self.field, self.lock, self.more, *ticks, *extra]

    def show_parameter(self, display: ParameterDisplay) -> None:
        if display == self._display:
            return
        earlier, each = self._display.parameter, display.parameter
        self._limits_changed |= (earlier.low, earlier.high) != (each.low, each.high)
        self._display = display
        self.meaning.setText(f"= {each.tie}" if each.tie else display.meaning)
        self.meaning.setToolTip(plain_tip(display.meaning))
        self.outcome.setText(display.outcome)
        self.field.set_digits(display.digits)
        self.field.set_value(each.value)
        if each.value is not None:
            self.slider.set_number(each.value)
        self.slider.setEnabled(each.value is not None and not (each.fixed or each.tie))
        self.field.setEnabled(not each.tie)
        self.lock.setEnabled(not each.tie)
        self.lock.setChecked(each.fixed)
        self.lock.setIcon(icon("locked", "fit") if each.fixed else icon("unlocked", "muted"))
        limited = math.isfinite(each.low) or math.isfinite(each.high)
        limited |= each.measured is not None
        self.more.setIcon(icon("limits", "fit" if limited or each.tie else "muted"))
        if limited and self.details is None:
            self.more.setChecked(True)
        self._show_details()

    def show_shared(self, shared: bool | None) -> None:
        """None while there is no other data set to share it with."""
        if self.shared is None and shared is not None:
            self.shared = QCheckBox("Shared", self)
            self.shared.setAccessibleName(f"Share {self.name}")
            self.shared.setToolTip(plain_tip(f"Fit the data sets together, with one {self.name}"))
            self.shared.clicked.connect(self._on_shared)
            self._line.addWidget(self.shared)
            QWidget.setTabOrder(self.more, self.shared)
        if self.shared is not None:
            self.shared.setVisible(shared is not None)
            self.shared.setChecked(bool(shared))

    def offer_span(self, low: float, high: float) -> None:
        self.slider.offer_span(low, high, insist=self._limits_changed)
        self._limits_changed = False
        low, high = self.slider.span
        self.slider.setToolTip(
            f"Try values from {low:.4g} to {high:.4g}. Let go at an end for more."
        )

    def check_low(self, low: float) -> str:
        return "" if low < self._display.parameter.high else "It must be below the upper limit."

    def check_high(self, high: float) -> str:
        return "" if high > self._display.parameter.low else "It must be above the lower limit."

    def _check_value(self, value: float) -> str:
        each = self._display.parameter
        if each.low <= value <= each.high:
            return ""
        return f"{self.name} is limited to the range from {each.low:g} to {each.high:g}."

    def _button(self, name: str, tip: str) -> QToolButton:
        button = QToolButton(self, autoRaise=True)
        button.setCheckable(True)
        button.setAccessibleName(name)
        button.setToolTip(plain_tip(tip))
        return button

    def _unfold(self, shown: bool) -> None:
        if self.details is None:
            self.details = _Details(self)
            self._column.addWidget(self.details)
            self.details.low.committed.connect(self._on_limits)
            self.details.high.committed.connect(self._on_limits)
            self.details.unit.editingFinished.connect(self._on_unit)
            self.details.tie.committed.connect(self._on_tie)
            self.details.measured.committed.connect(self._on_measured)
            self._show_details()
            self._owner.order_tabs()
        self.details.setVisible(shown)

    def _show_details(self) -> None:
        if (details := self.details) is not None:
            each = self._display.parameter
            details.low.set_value(each.low if math.isfinite(each.low) else None)
            details.high.set_value(each.high if math.isfinite(each.high) else None)
            details.measured.show_measurement(each.measured, locked=each.fixed or bool(each.tie))
            details.tie.show_tie(each.tie)
            details.low.setEnabled(not each.tie)
            details.high.setEnabled(not each.tie)
            details.unit.setPlaceholderText(self._display.unit)
            if not details.unit.isModified():
                details.unit.setText(each.unit or "")

    def _on_slid(self, value: float, gesture: object) -> None:
        self._owner.value_set.emit(self.name, value, gesture)

    def _on_typed(self, value: float) -> None:
        self._owner.value_set.emit(self.name, value, None)

    def _on_lock(self, locked: bool) -> None:
        self._owner.lock_set.emit(self.name, locked)

    def _on_shared(self, shared: bool) -> None:
        self._owner.shared_set.emit(self.name, shared)

    def _on_limits(self) -> None:
        assert self.details is not None
        low, high = self.details.low.value, self.details.high.value
        limits = (-math.inf if low is None else low, math.inf if high is None else high)
        self._owner.limits_set.emit(self.name, *limits)

    def _on_measured(self, measured: tuple[float, float] | None) -> None:
        self._owner.measurement_set.emit(self.name, measured)

    def _on_tie(self, formula: str) -> None:
        self._owner.tie_set.emit(self.name, formula)

    def _on_unit(self) -> None:
        assert self.details is not None
        if self.details.unit.isModified():
            self.details.unit.setModified(False)
            self._owner.unit_set.emit(self.name, " ".join(self.details.unit.text().split()) or None)


class ParameterList(QScrollArea):
    value_set = Signal(str, float, object)
    """The name, the value, and the drag that it belongs to or None."""
    released = Signal()
    lock_set = Signal(str, bool)
    shared_set = Signal(str, bool)
    limits_set = Signal(str, float, float)
    unit_set = Signal(str, object)
    measurement_set = Signal(str, object)
    tie_set = Signal(str, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: dict[str, ParameterRow] = {}
        self._displays: dict[str, ParameterDisplay] = {}
        self._waiting_spans: dict[str, tuple[float, float]] = {}
        self._shared: Collection[str] | None = None
        self._go_on = QTimer(self, singleShot=True, interval=1)
        self._go_on.timeout.connect(self._arrange)
        self.setAccessibleName("Parameters")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        content = QWidget(self)
        self.setWidget(content)
        self._column = QVBoxLayout(content)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(6)
        self._column.addStretch()
        self.follows: QWidget | None = None
        """The control that comes before the first row in the tab order."""

    @property
    def is_complete(self) -> bool:
        return len(self.rows) == len(self._displays)

    def show_parameters(self, displays: Sequence[ParameterDisplay]) -> None:
        self._displays = {display.name: display for display in displays}
        if list(self._displays) != list(self.rows):
            self._arrange()
        for name, row in self.rows.items():
            row.show_parameter(self._displays[name])

    def offer_spans(self, spans: Mapping[str, tuple[float, float]]) -> None:
        for name, span in spans.items():
            if name in self.rows:
                self.rows[name].offer_span(*span)
            else:
                self._waiting_spans[name] = span

    def show_shared(self, names: Collection[str] | None) -> None:
        """None while there is no other data set to share them with."""
        self._shared = names
        for name, row in self.rows.items():
            row.show_shared(None if names is None else name in names)

    def order_tabs(self) -> None:
        controls = [control for row in self.rows.values() for control in row.controls]
        for first, second in pairwise([self.follows or self, *controls]):
            QWidget.setTabOrder(first, second)

    def _arrange(self) -> None:
        rows = self.rows
        for name in rows.keys() - self._displays.keys():
            rows[name].hide()
            rows[name].deleteLater()
        missing = [name for name in self._displays if name not in rows]
        rows = rows | {name: self._new_row(name) for name in missing[:_ROWS_AT_A_TIME]}
        self.rows = {name: rows[name] for name in self._displays if name in rows}
        for index, row in enumerate(self.rows.values()):
            if self._column.indexOf(row) != index:
                self._column.insertWidget(index, row)
        self.show_shared(self._shared)
        self.order_tabs()
        if self.is_complete:
            self._waiting_spans.clear()
            self._go_on.stop()
        else:
            self._go_on.start()

    def _new_row(self, name: str) -> ParameterRow:
        row = ParameterRow(name, self)
        row.show_parameter(self._displays[name])
        if span := self._waiting_spans.pop(name, None):
            row.offer_span(*span)
        return row
