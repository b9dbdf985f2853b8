"""Asks for the true values, the points and the noise of a simulated experiment."""

from collections.abc import Mapping
from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QGroupBox,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from curvewright.analysis.simulation import MOST_POINTS, NoiseSetup
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.dialogs import DialogButtons
from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.notice import Notice
from curvewright.gui.widgets.number_field import NumberField
from curvewright.gui.widgets.plain import plain_label

LARGEST_SEED = 999_999


@dataclass(frozen=True)
class Plan:
    values: Mapping[str, float]
    noise: NoiseSetup
    count: int
    ends: tuple[float, float]
    own_x: bool
    """Whether the points are at the table's x, in place of ``count`` steps between ``ends``."""
    log: bool = False


class SimulationDialog(QDialog):
    wanted = Signal()

    def __init__(self, parent: QWidget, plan: Plan, *, has_x: bool, one_x: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Simulate Data")
        self.values = {name: self._number(name, value) for name, value in plan.values.items()}
        places = {"even": "Even steps", "log": "Logarithmic steps"} if one_x else {}
        places |= {"own": "At the x of this table"} if has_x else {}
        self.places = Chooser(self, "Points", places)
        if one_x:
            self.places.show_choice("own" if plan.own_x else "log" if plan.log else "even")
        self.count = QSpinBox(self, minimum=2, maximum=MOST_POINTS)
        self.count.setValue(plan.count)
        self.start, self.end = self._number("From", plan.ends[0]), self._number("To", plan.ends[1])
        self.constant = self._number("σ", plan.noise.constant)
        self.percent = self._number("Percent of the curve", plan.noise.percent)
        self.counts = QCheckBox("Poisson &counts", self)
        self.counts.setChecked(plan.noise.counts)
        self.seed = QSpinBox(self, maximum=LARGEST_SEED)
        self.seed.setValue(plan.noise.seed)
        self.seed.setToolTip("The same seed gives the same data")
        self.notice = Notice(self)
        buttons = DialogButtons(self, "Simulate", instead=self._ask)
        self.ok_button = buttons.ok_button
        self._lay_out(buttons)
        self.places.currentIndexChanged.connect(self._enable)
        self.counts.toggled.connect(self._enable)
        self._enable()

    @property
    def plan(self) -> Plan:
        def read(field: NumberField) -> float:
            return field.value or 0.0

        counts, places = self.counts.isChecked(), self.places.currentData()
        return Plan(
            {name: read(field) for name, field in self.values.items()},
            NoiseSetup(read(self.constant), read(self.percent), counts, self.seed.value()),
            self.count.value(),
            (read(self.start), read(self.end)),
            own_x=places == "own",
            log=places == "log",
        )

    @property
    def complaint(self) -> str:
        fields = self.findChildren(NumberField)
        return next((each.complaint for each in fields if each.complaint and each.isEnabled()), "")

    def _ask(self) -> None:
        """On some systems a button takes no focus, so a field may still be waiting for it."""
        for field in self.findChildren(NumberField):
            field.editingFinished.emit()
        self.wanted.emit()

    def _number(self, name: str, value: float) -> NumberField:
        field = NumberField(self, name)
        field.set_value(value)
        return field

    def _enable(self) -> None:
        for widget in (self.count, self.start, self.end):
            widget.setEnabled(self.places.currentData() != "own")
        for widget in (self.constant, self.percent):
            widget.setEnabled(not self.counts.isChecked())

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        listed = QWidget(self)
        rows = QFormLayout(listed)
        for name, field in self.values.items():
            rows.addRow(plain_label(name, listed), field)
        scroller = QScrollArea(self, widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setWidget(listed)
        scroller.setMinimumWidth(listed.sizeHint().width() + 24)
        truth, experiment = QGroupBox("True values", self), QGroupBox("Experiment", self)
        QVBoxLayout(truth).addWidget(scroller)
        rows = QFormLayout(experiment)
        rows.addRow("&Points", self.places)
        rows.addRow("&Number", self.count)
        rows.addRow("From", hbox(self.start, "to", self.end))
        rows.addRow("Noise σ", hbox(self.constant, "+", self.percent, "%"))
        rows.addRow("", self.counts)
        rows.addRow("&Seed", self.seed)
        self.setLayout(vbox(hbox(truth, experiment), self.notice, buttons, grow=[0]))
