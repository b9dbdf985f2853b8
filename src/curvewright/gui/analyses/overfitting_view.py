"""Training and test errors side by side, and the error against polynomial degree."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QLabel,
    QPushButton,
    QStackedWidget,
    QWidget,
)

from curvewright.gui.widgets.actions import action_button
from curvewright.gui.widgets.chart_view import ChartView
from curvewright.gui.widgets.layouts import as_a_panel, hbox, holding, vbox
from curvewright.gui.widgets.plain import ElidedLabel, mute, plain_label
from curvewright.gui.widgets.readout import placeholder
from curvewright.gui.widgets.spinner import Spinner
from curvewright.plotting.chart import Chart
from curvewright.project.state import HoldOut

_USUAL_PERCENT = 25
_MOST_FOLDS = 100


class OverfittingView(QWidget):
    set_up = Signal(object)
    """Carries a ``HoldOut``."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._shown = HoldOut()
        self.hold_out = QCheckBox("Hold out", self)
        self.hold_out.setToolTip("Keep some points from the fit, and see how well it predicts them")
        self.percent = Spinner(self, "Share to hold out", 1, 90)
        self.percent.setSuffix("%")
        self.percent.setSingleStep(5)
        self.percent.setValue(_USUAL_PERCENT)
        self.folds = Spinner(self, "Number of folds", 2, _MOST_FOLDS)
        self.folds.setSuffix(" folds")
        self.folds.setToolTip("Each fold of the fitted points is predicted by a fit to the others")
        self.seed = Spinner(self, "Seed", 0, 9999)
        self.seed.setPrefix("Seed ")
        self.seed.setToolTip("Another seed draws other points, and other folds")
        self.held_errors, self.fold_errors = self._cells("Held out"), self._cells("Folds")
        self.note = mute(ElidedLabel(self, takes_rest=True))
        self.stop_button = QPushButton("Stop", self)
        self.use_button = QPushButton(self)
        self.chart_view, self.placeholder = (
            ChartView(self, "Error against degree"),
            placeholder(self),
        )
        self._pages = QStackedWidget(self)
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.chart_view)
        self._lay_out()
        self.hold_out.clicked.connect(self._report)
        for spinner in (self.percent, self.folds, self.seed):
            spinner.valueChanged.connect(self._report)

    def show_setup(self, setup: HoldOut) -> None:
        self._shown = setup
        self.blockSignals(True)
        self.hold_out.setChecked(setup.share > 0)
        self.percent.setEnabled(setup.share > 0)
        wanted = {self.folds: setup.folds, self.seed: setup.seed}
        wanted |= {self.percent: round(100 * setup.share)} if setup.share else {}
        for spinner, value in wanted.items():
            if value != spinner.value():
                spinner.setValue(value)
        self.blockSignals(False)

    def show_errors(self, cells: Sequence[QLabel], training: str = "–", test: str = "–") -> None:
        for cell, text in zip(cells, (training, test), strict=True):
            cell.setText(text)

    def show_scan(self, chart: Chart | None, absence: str = "") -> None:
        self.chart_view.show_chart(chart)
        self.placeholder.setText(absence)
        self._pages.setCurrentIndex(chart is not None)

    def _cells(self, name: str) -> list[QLabel]:
        cells = [plain_label("–", self), plain_label("–", self)]
        for cell, kind in zip(cells, ("training", "test"), strict=True):
            cell.setAccessibleName(f"{name}: {kind} error")
            cell.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return cells

    def _report(self) -> None:
        percent = self.percent.value()
        share = self._shown.share if round(100 * self._shown.share) == percent else percent / 100
        self.set_up.emit(
            HoldOut(share * self.hold_out.isChecked(), self.seed.value(), self.folds.value())
        )

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(8)
        grid.addWidget(mute(plain_label("Mean squared error", self)), 0, 0, 1, 2)
        rows: list[list[QWidget]] = [
            [mute(plain_label(title, self)) for title in ("Training", "Test")],
            [self.hold_out, self.percent, *self.held_errors],
            [plain_label("Validate in", self), self.folds, *self.fold_errors],
        ]
        for row, widgets in enumerate(rows):
            for column, widget in enumerate(widgets, 4 - len(widgets)):
                grid.addWidget(widget, row, column)
        grid.setColumnMinimumWidth(3, self.fontMetrics().horizontalAdvance("0.000 ± 0.000"))
        export = action_button(self, self.chart_view.export_action)
        buttons = hbox(self.seed, None, self.stop_button, self.use_button, export)
        left = vbox(grid, self.note, None, buttons, margins=(6, 4, 6, 4))
        panel = as_a_panel(holding(self, left))
        self.setLayout(hbox(panel, self._pages, grow=[1], margins=0, spacing=0))
