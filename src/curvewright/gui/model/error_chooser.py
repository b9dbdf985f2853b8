"""What is known about the errors."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QPushButton,
    QToolButton,
    QWidget,
)

from curvewright.fitting.combinations import Option
from curvewright.gui.model.error_options import ErrorOptions
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.gui.widgets.notice import Notice
from curvewright.gui.widgets.number_field import NumberField, positive, whole
from curvewright.gui.widgets.plain import ElidedLabel, mute, plain_label
from curvewright.project.state import FROM_COLUMN, FROM_SCATTER, ErrorKind, ErrorSetup

_KINDS = {
    ErrorKind.NONE: ("Unknown", "Errors come from the scatter, which may be uneven."),
    ErrorKind.COLUMN: ("From the ±Y column", "The column holds standard deviations."),
    ErrorKind.TOLERANCES: (
        "±Y column as tolerances",
        "The column only weighs the points. Errors come from the scatter, with no p-value.",
    ),
    ErrorKind.REPLICATES: (
        "SD or SEM of replicates",
        "The ±Y column is drawn. The means are fitted by their n, with one pooled scatter.",
    ),
    ErrorKind.OF_CURVE: (
        "±Y column, for the curve",
        "The column was worked out from each y, as 5% of it is. The curve is used instead.",
    ),
    ErrorKind.CONSTANT: ("Constant", "The same standard deviation for every point."),
    ErrorKind.PERCENT: ("Percentage of y", "A standard deviation in proportion to the curve."),
    ErrorKind.CONSTANT_PLUS_PERCENT: (
        "Constant + percentage",
        "The two are added, as in a meter's data sheet.",
    ),
    ErrorKind.COVARIANCE: (
        "Covariance matrix",
        "Errors that are correlated between the points, from a file or the clipboard.",
    ),
    ErrorKind.POISSON: (
        "Counts (Poisson)",
        "Y holds raw counts. The fit is by maximum likelihood, and empty bins count too.",
    ),
    ErrorKind.BINOMIAL: (
        "Successes (binomial)",
        "Y holds the successes among some trials, or 0 and 1. The model is their chance.",
    ),
}
_RESCALING = "Multiply the parameters' errors by √(χ²/dof), if you trust the model more than your σ"
_SUGGESTED = "This is only the scatter of the points. Type your own σ to use it and get a p-value."
_NO_COLUMN = "First give a column the role ±Y, above the table."


class ErrorDisplay(NamedTuple):
    setup: ErrorSetup
    """As it is in effect."""
    has_column: bool
    unit: str
    obstacles: Mapping[Option, str]
    options: Sequence[str]
    """Those in use, in words."""
    matrix: str
    trials_columns: Sequence[str]
    trials_column: str
    replicates_column: str
    has_x_column: bool
    """Whether one has the role ±X."""
    is_complex: bool


class ErrorChooser(QWidget):
    trials_column_chosen = Signal(str)
    chosen = Signal(str, object)
    """A field of ``ErrorSetup``, and its new value."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._display: ErrorDisplay | None = None
        self.options: ErrorOptions | None = None
        kinds = {kind.value: title for kind, (title, _) in _KINDS.items()}
        self.kind = Chooser(self, "Errors of y", kinds, narrow=True)
        self.more = QToolButton(self)
        self.more.setText("More")
        self.more.setAccessibleName("More about the errors")
        self.more.setToolTip("Errors in x, shared errors, stray points and weights")
        self._sizes, self._matrix = self._size_row(), self._matrix_row()
        self._trials, self._replicates = self._trials_row(), self._replicates_row()
        self.suggested = mute(plain_label(_SUGGESTED, self, wrap=True))
        self.summary = mute(ElidedLabel(self))
        self.rescale = QCheckBox("Scale to the scatter", self)
        self.complaint = Notice(self, closable=True, narrow=True)
        parts = hbox(self.kind, self.more, grow=[0]), self._sizes, self.suggested
        rarer = (
            self._matrix,
            self._trials,
            self._replicates,
            self.summary,
            self.rescale,
            self.complaint,
        )
        self.setLayout(vbox(*parts, *rarer, margins=0, spacing=4))
        self.controls = [
            *(self.kind, self.more, self.constant, self.percent, self.load, self.paste),
            *(self.trials, self.trials_column, self.replicates, self.rescale),
        ]

        self.kind.chosen.connect(self._on_kind)
        self.more.clicked.connect(self._open_options)
        self.trials_column.chosen.connect(self.trials_column_chosen.emit)
        for name in ("constant", "percent", "trials", "replicates"):
            getattr(self, name).committed.connect(partial(self.chosen.emit, name))
        self.rescale.clicked.connect(lambda checked: self.chosen.emit("rescale", checked))

    def _size_row(self) -> QWidget:
        self.constant = NumberField(self, "Constant error", check=positive)
        self.percent = NumberField(self, "Percentage error", check=positive)
        for field in (self.constant, self.percent):
            field.setMaximumWidth(field.sizeHint().width())
        self._unit = ElidedLabel(self)
        self._plus, self._sign = plain_label("+", self), plain_label("%", self)
        parts = "σ =", self.constant, self._unit, self._plus, self.percent, self._sign
        return holding(self, hbox(*parts, None, margins=0))

    def _matrix_row(self) -> QWidget:
        self.load, self.paste = QPushButton("Load…", self), QPushButton("Paste", self)
        for button, place in ((self.load, "a file"), (self.paste, "the clipboard")):
            button.setToolTip(f"Take the matrix from {place}: a row and a column for each point")
        return holding(self, hbox(self.load, self.paste, margins=0, spacing=4))

    def _trials_row(self) -> QWidget:
        self.trials = NumberField(self, "Trials", check=partial(whole, 1, math.inf), digits=12)
        self.trials.setToolTip("The number of trials in every row: 1 for outcomes of 0 and 1")
        self.trials.setMaximumWidth(self.trials.sizeHint().width() * 2 // 3)
        self.trials_column = Chooser(self, "Column of the trials", narrow=True)
        parts = "out of", self.trials, self.trials_column
        return holding(self, hbox(*parts, grow=[2], margins=0, spacing=4))

    def _replicates_row(self) -> QWidget:
        check = partial(whole, 1, math.inf)
        self.replicates = NumberField(self, "Replicates", optional=True, check=check, digits=12)
        self.replicates.setToolTip(
            "How many replicates each mean has. Their spread then counts too."
        )
        self.replicates.setPlaceholderText("?")
        self.replicates.setMaximumWidth(self.replicates.sizeHint().width() * 2 // 3)
        return holding(self, hbox("n =", self.replicates, None, margins=0, spacing=4))

    def _open_options(self) -> None:
        if self.options is None:
            self.options = ErrorOptions(self)
            self.options.chosen.connect(self.chosen)
        if self._display is not None:
            self.show_errors(self._display)
        self.options.open_by(self.more)

    def _show_rarer_parts(self, display: ErrorDisplay) -> None:
        setup, self._display = display.setup, display
        if self.options is not None:
            self.options.show_options(
                setup, display.obstacles, display.unit, display.has_x_column, display.is_complex
            )
        is_matrix = setup.kind == ErrorKind.COVARIANCE
        summary = "; ".join(filter(None, [display.matrix if is_matrix else "", *display.options]))
        self.summary.show_with_tip(summary)
        self.summary.setVisible(bool(summary))
        self._matrix.setVisible(is_matrix)
        if not is_matrix:
            self.complaint.clear()
        has_replicates = setup.kind == ErrorKind.REPLICATES
        self._replicates.setVisible(has_replicates and not display.replicates_column)
        self.replicates.set_value(setup.replicates)
        self._trials.setVisible(setup.kind == ErrorKind.BINOMIAL)
        if setup.kind == ErrorKind.BINOMIAL:
            columns = {name: f"the column {name}" for name in display.trials_columns}
            self.trials_column.offer({"": "trials in each row"} | columns)
            self.trials_column.show_choice(display.trials_column)
            self.trials.set_value(setup.trials)
            self.trials.setVisible(not display.trials_column)
        self.rescale.setEnabled(not display.obstacles[Option.RESCALE])
        self.rescale.setToolTip(display.obstacles[Option.RESCALE] or _RESCALING)

    def show_errors(self, display: ErrorDisplay) -> None:
        setup, has_column, unit = display.setup, display.has_column, display.unit
        kind = setup.kind
        self._show_rarer_parts(display)
        items = self.kind.model()
        assert isinstance(items, QStandardItemModel)
        for index, (each, (_, tip)) in enumerate(_KINDS.items()):
            possible = has_column or each not in FROM_COLUMN
            items.item(index).setEnabled(possible)
            self.kind.setItemData(
                index, tip if possible else _NO_COLUMN, Qt.ItemDataRole.ToolTipRole
            )
        self.kind.show_choice(kind.value)
        self.kind.setToolTip(_KINDS[kind][1])
        both = kind == ErrorKind.CONSTANT_PLUS_PERCENT
        constant, percent = both or kind == ErrorKind.CONSTANT, both or kind == ErrorKind.PERCENT
        self.constant.set_value(setup.constant)
        self.percent.set_value(setup.percent)
        self._unit.setText(unit)
        self.rescale.setChecked(setup.rescale)
        is_given = not (kind in FROM_SCATTER or setup.awaits_constant)
        for widget, shown in (
            (self._sizes, constant or percent),
            (self.constant, constant),
            (self._unit, constant and bool(unit)),
            (self.suggested, setup.awaits_constant),
            (self._plus, both),
            (self.percent, percent),
            (self._sign, percent),
            (self.rescale, is_given),
        ):
            widget.setVisible(shown)

    def _on_kind(self, kind: str) -> None:
        self.chosen.emit("kind", ErrorKind(kind))
        if field := next(
            (each for each in (self.constant, self.percent) if each.isVisible()), None
        ):
            field.setFocus()
            field.selectAll()
