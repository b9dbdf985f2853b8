"""A row for each parameter: its result, a slider, an exact entry, a lock, limits and a unit."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QFrame,
    QLineEdit,
    QScrollArea,
    QToolButton,
    QWidget,
)

from curvewright.gui.events import delay
from curvewright.gui.model.peak_heading import PeakHeading
from curvewright.gui.model.tie_field import TieField
from curvewright.gui.model.value_slider import ValueSlider
from curvewright.gui.widgets.actions import icon_button
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.formula_constants import ConstantOffer
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.gui.widgets.measurement_fields import MeasurementFields
from curvewright.gui.widgets.number_field import NumberField, ends_in, show_ends
from curvewright.gui.widgets.plain import ElidedLabel, bold, mute, plain_label, plain_tip
from curvewright.gui.widgets.tab_order import set_tab_order
from curvewright.project.constants import Constants
from curvewright.project.state import Parameter
from curvewright.wording.rounding import quantity
from curvewright.wording.units import simplified

_ROWS_AT_ONCE, _ROWS_AT_A_TIME = 12, 3
"""More than the panel can show, and then the rest, between the window's other work."""


class ParameterDisplay(NamedTuple):
    name: str
    parameter: Parameter
    unit: str
    meaning: str
    outcome: str
    """Such as ``59.88 ± 0.30 m``."""
    digits: int
    """How many the exact entry needs to show."""
    constants: Constants
    """Those of the member, any of which it could be locked at."""
    physical_unit: str = ""
    """If it has the name of a physical constant, the unit to offer that in."""


class PeakDisplay(NamedTuple):
    number: int
    shape: str
    place: str
    """Such as ``at 661.7 keV``."""
    names: tuple[str, ...]
    """Of its own parameters. Never empty."""


class _Details(QWidget):
    """The limits and the unit, which few fits need."""

    def __init__(self, row: "ParameterRow") -> None:
        super().__init__(row)
        name = row.name
        self.low = NumberField(self, f"Lower limit of {name}", optional=True, check=row.check_low)
        self.high = NumberField(self, f"Upper limit of {name}", optional=True, check=row.check_high)
        for field, no_limit in ((self.low, "−∞"), (self.high, "∞")):
            field.setPlaceholderText(no_limit)
        self.unit = QLineEdit(self, maxLength=40)
        self.unit.setAccessibleName(f"Unit of {name}")
        self.unit.setToolTip("Only a label. Leave it empty for the inferred unit")
        self.measured, self.tie = MeasurementFields(name, self), TieField(name, self)
        start, to, unit = (mute(plain_label(text, self)) for text in ("From", "to", "Unit"))
        line = hbox(start, self.low, to, self.high, unit, self.unit, grow=(1, 3, 5), spacing=4)
        self.constant = Chooser(self, f"Where {name} comes from", narrow=True)
        self.constant.setToolTip("Lock it in each curve at that curve's own value")
        self.physical = ConstantOffer(self)
        parts = line, self.measured, self.tie, self.constant, self.physical
        self.setLayout(vbox(*parts, margins=(0, 2, 0, 4), spacing=2))
        known = self.measured.value, self.measured.error
        self.controls = [self.low, self.high, self.unit, *known, self.tie.field, self.constant]
        self.controls.append(self.physical.button)


class ParameterRow(QWidget):
    def __init__(self, name: str, owner: "ParameterList") -> None:
        super().__init__(owner.widget())
        self.name, self._owner = name, owner
        self._display = ParameterDisplay(name, Parameter(), "", "", "", 0, {})
        self._limits_changed = False
        self.details: _Details | None = None
        self.shared: QCheckBox | None = None
        title, self.outcome = ElidedLabel(self, name), ElidedLabel(self)
        title.setFont(bold(title.font()))
        self.meaning = mute(ElidedLabel(self, takes_rest=True))
        self.slider = ValueSlider(self)
        self.slider.setAccessibleName(f"Slider of {name}")
        self.field = NumberField(self, f"Value of {name}", check=self._check_value)
        self.lock = self._button(f"Lock {name}", f"Hold {name} at this value during the fit")
        self.more = self._button(
            f"Limits and unit of {name}", f"Limits, unit, tie and outside measurement of {name}"
        )

        self._line = hbox(self.slider, self.field, self.lock, self.more, grow=[0], spacing=2)
        self._line.insertSpacing(1, 4)
        heading = hbox(title, self.meaning, self.outcome, grow=[1], spacing=8)
        self._column = vbox(heading, self._line, margins=(0, 0, 2, 0), spacing=0)
        self.setLayout(self._column)

        self.slider.slid.connect(partial(owner.value_set.emit, name))
        self.slider.sliderReleased.connect(owner.released)
        self.field.committed.connect(lambda value: owner.value_set.emit(name, value, None))
        self.lock.clicked.connect(lambda locked: owner.lock_set.emit(name, locked))
        self.more.toggled.connect(self._unfold)

    @property
    def controls(self) -> list[QWidget]:
        extra = self.details.controls if self.details else []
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
        self.outcome.show_with_tip(display.outcome)
        self.field.setToolTip(plain_tip(self._unit_tip))
        self.field.set_digits(display.digits)
        self.field.set_value(each.value)
        if each.value is not None:
            self.slider.set_number(each.value)
        self.slider.setEnabled(each.value is not None and not (each.fixed or each.tie))
        self.field.setEnabled(not (each.tie or each.constant))
        self.lock.setEnabled(not each.tie)
        self.lock.setChecked(each.fixed)
        if self.shared is not None:
            self.shared.setEnabled(not each.constant)
        self.lock.setIcon(icon("locked", "fit") if each.fixed else icon("unlocked", "muted"))
        limited = math.isfinite(each.low) or math.isfinite(each.high)
        limited |= each.measured is not None
        self.more.setIcon(icon("limits", "fit" if limited or each.tie else "muted"))
        if limited and self.details is None:
            self.more.setChecked(True)
        self._show_details()

    @property
    def _unit_tip(self) -> str:
        """The result beside a field may have a prefix, which what is typed never has."""
        return self._display.unit and f"In {simplified(self._display.unit)}"

    def show_shared(self, shared: bool | None) -> None:
        """None while there is no other data set to share it with."""
        if self.shared is None and shared is not None:
            self.shared = QCheckBox("Shared", self)
            self.shared.setAccessibleName(f"Share {self.name}")
            self.shared.setToolTip(plain_tip(f"Fit the data sets together, with one {self.name}"))
            self.shared.clicked.connect(lambda on: self._owner.shared_set.emit(self.name, on))
            self._line.addWidget(self.shared)
            QWidget.setTabOrder(self.more, self.shared)
        if self.shared is not None:
            self.shared.setVisible(shared is not None)
            self.shared.setChecked(bool(shared))
            self.shared.setEnabled(not self._display.parameter.constant)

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
        button = icon_button(self, QIcon(), name, plain_tip(tip))
        button.setCheckable(True)
        return button

    def _unfold(self, shown: bool) -> None:
        if self.details is None:
            self.details = _Details(self)
            self._column.addWidget(self.details)
            self.details.low.committed.connect(self._on_limits)
            self.details.high.committed.connect(self._on_limits)
            self.details.unit.editingFinished.connect(self._on_unit)
            self.details.tie.committed.connect(partial(self._owner.tie_set.emit, self.name))
            self.details.measured.committed.connect(
                partial(self._owner.measurement_set.emit, self.name)
            )
            self.details.constant.chosen.connect(partial(self._owner.constant_set.emit, self.name))
            self.details.physical.chosen.connect(self._owner.physical_constant_set)
            self._show_details()
            self._owner.order_tabs()
        self.details.setVisible(shown)

    def _show_details(self) -> None:
        if (details := self.details) is not None:
            each = self._display.parameter
            show_ends(details.low, details.high, (each.low, each.high))
            for limit in (details.low, details.high):
                limit.setToolTip(
                    plain_tip(f"{self._unit_tip}\nLeave it empty for no limit".strip())
                )
            details.measured.show_measurement(each.measured, locked=each.fixed or bool(each.tie))
            details.tie.show_tie(each.tie)
            details.low.setEnabled(not (each.tie or each.constant))
            details.high.setEnabled(details.low.isEnabled())
            details.unit.setEnabled(not each.constant)
            sources = {
                name: f"From {it.source}: {quantity(it.value, unit=it.unit)}"
                for name, it in self._display.constants.items()
            }
            details.constant.offer({"": "Not from a header, a column or a file's name", **sources})
            details.constant.show_choice(each.constant or "")
            details.constant.setVisible(bool(sources))
            usual = self._display.physical_unit
            details.physical.offer(self.name if usual else "", usual)
            details.unit.setPlaceholderText(self._display.unit)
            if not details.unit.isModified():
                details.unit.setText(each.unit or "")

    def _on_limits(self) -> None:
        assert self.details is not None
        self._owner.limits_set.emit(self.name, *ends_in(self.details.low, self.details.high))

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
    constant_set = Signal(str, str)
    physical_constant_set = Signal(str, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: dict[str, ParameterRow] = {}
        self.headings: dict[tuple[str, ...], PeakHeading] = {}
        """Of the peaks, by the names of their parameters."""
        self._displays: dict[str, ParameterDisplay] = {}
        self._order: list[str | tuple[str, ...]] = []
        """Of the rows and the headings."""
        self._waiting_spans: dict[str, tuple[float, float]] = {}
        self._shared: Collection[str] | None = None
        self._go_on = delay(self, 1, partial(self._arrange, _ROWS_AT_A_TIME))
        self.setAccessibleName("Parameters")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._column = vbox(None, margins=0, spacing=6)
        self.setWidget(holding(self, self._column))
        self.follows: QWidget | None = None
        """The control that comes before the first row in the tab order."""

    @property
    def is_complete(self) -> bool:
        return len(self.rows) == len(self._displays)

    def show_parameters(
        self, displays: Sequence[ParameterDisplay], peaks: Sequence[PeakDisplay] = ()
    ) -> None:
        """Each peak takes one line until it is opened. The other parameters follow the peaks."""
        self._displays = {display.name: display for display in displays}
        order: list[str | tuple[str, ...]] = []
        for peak in peaks:
            order += [peak.names, *peak.names]
        self._show_headings(peaks)
        if (order := [*dict.fromkeys([*order, *self._displays])]) != self._order:
            self._order = order
            self._arrange(_ROWS_AT_ONCE)
        for name, row in self.rows.items():
            row.show_parameter(self._displays[name])

    def open_peak(self, number: int) -> None:
        """Closes the others, and brings it into view."""
        for heading in self.headings.values():
            heading.setChecked(heading.number == number)
            if heading.isChecked():
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
                self.verticalScrollBar().setValue(heading.y())

    def _show_headings(self, peaks: Sequence[PeakDisplay]) -> None:
        for names in self.headings.keys() - {peak.names for peak in peaks}:
            (heading := self.headings.pop(names)).hide()
            heading.deleteLater()
        for number, shape, place, names in peaks:
            if names not in self.headings:
                self.headings[names] = PeakHeading(self.widget() or self)
                self.headings[names].toggled.connect(self._fold)
            self.headings[names].show_peak(number, shape, place)

    def _fold(self) -> None:
        closed = {n for names, it in self.headings.items() if not it.isChecked() for n in names}
        for name, row in self.rows.items():
            row.setVisible(name not in closed)

    @property
    def _lines(self) -> list[ParameterRow | PeakHeading]:
        found = (
            self.rows.get(it) if isinstance(it, str) else self.headings[it] for it in self._order
        )
        return [each for each in found if each is not None]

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
        lines = (it.controls if isinstance(it, ParameterRow) else [it] for it in self._lines)
        set_tab_order([self.follows or self, *(control for line in lines for control in line)])

    def _arrange(self, most_new: int) -> None:
        rows = self.rows
        for name in rows.keys() - self._displays.keys():
            rows[name].hide()
            rows[name].deleteLater()
        missing = [name for name in self._displays if name not in rows]
        missing.sort(key={name for names in self.headings for name in names}.__contains__)
        rows = rows | {name: self._new_row(name) for name in missing[:most_new]}
        self.rows = {name: rows[name] for name in self._displays if name in rows}
        for index, line in enumerate(self._lines):
            if self._column.indexOf(line) != index:
                self._column.insertWidget(index, line)
        self._fold()
        if self.is_complete:
            self.order_tabs()
            self._waiting_spans.clear()
            self._go_on.stop()
        else:
            self._go_on.start()

    def _new_row(self, name: str) -> ParameterRow:
        row = ParameterRow(name, self)
        row.show_parameter(self._displays[name])
        row.show_shared(None if self._shared is None else name in self._shared)
        if span := self._waiting_spans.pop(name, None):
            row.offer_span(*span)
        return row
