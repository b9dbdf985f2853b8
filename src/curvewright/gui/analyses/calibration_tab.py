"""The tab that reads values off a fitted curve."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton

from curvewright.data.table import Column, Role
from curvewright.fitting.result import FitResult
from curvewright.gui.analyses.analysis_tab import Analyser, AnalysisTab, run_analysis
from curvewright.gui.engine import Engine
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.layouts import hbox, holding
from curvewright.gui.widgets.notice import Tone
from curvewright.gui.widgets.number_field import (
    OPEN_ENDS,
    NumberField,
    ends_in,
    not_negative,
    show_ends,
)
from curvewright.project.dataset import Dataset
from curvewright.project.edits import analysis_edits
from curvewright.reports import calibration_reports as reports
from curvewright.wording.text import shortened

_LONGEST_NAME = 14
_SNAPSHOT = "They are a snapshot: after another fit, add them again to renew them."


def _short(name: str) -> str:
    return shortened(name, _LONGEST_NAME)


class CalibrationTab(AnalysisTab):
    def make_controls(self) -> None:
        view = self.view
        self._adder = Engine(self)
        self._converting = ""
        view.task_bar.cancel_requested.connect(self._adder.drop)
        self.direction = Chooser(view, "Direction")
        self.column = Chooser(view, "Column to convert")
        self.errors = Chooser(view, "Errors of that column")
        self.value, self.low, self.high = map(self._field, ("Value", "Lowest x", "Highest x"))
        self.error = self._field("Error of the value", check=not_negative)
        self.others: list[NumberField] = []
        self._others_row = hbox(margins=0)
        others = holding(view, self._others_row)
        for field, text in ((self.low, "x from"), (self.high, "to")):
            field.setPlaceholderText(text)
            field.setToolTip("Where to look for x. By default, among the fitted points first.")
        self.add_button = QPushButton("Add to the Table", view)
        self.add_button.setToolTip(
            "Convert every row with the present fit, into columns of values and errors"
        )
        self.add_button.clicked.connect(self._add_columns)
        self.direction.activated.connect(self._turn)
        view.add_controls(self.direction, self.value, others, "±", self.error, self.low, self.high)
        self._column_row = view.add_controls(
            "Or the whole column", self.column, "±", self.errors, self.add_button
        )
        self.first_field = self.value

    def prepare(self) -> None:
        dataset = self._store.dataset
        if dataset.analyses.value is None and len(analysis_edits.unknown_rows(dataset)):
            self._store.amend(partial(analysis_edits.with_analyses, inverse=True))

    def refresh(self) -> None:
        """The controls follow the table even while there is no fit."""
        super().refresh()
        dataset = self._store.dataset
        if self._fit.result is None and self.view.isVisible():
            if dataset.column(Role.X) and dataset.column(Role.Y):
                self._show_controls(dataset)
            else:
                self.direction.offer({})
                self._column_row.hide()

    def show_settings(self, dataset: Dataset, result: FitResult) -> None:
        self._show_controls(dataset)

    def _show_controls(self, dataset: Dataset) -> None:
        setup, xs, y = dataset.analyses, dataset.columns(Role.X), dataset.columns(Role.Y)[0]
        x_name, y_name = _short(", ".join(each.name for each in xs)), _short(y.name)
        ways = {"forward": f"{x_name} → {y_name}"}
        self.direction.offer(ways | {"inverse": f"{y_name} → {x_name}"} if len(xs) == 1 else ways)
        inverse = setup.inverse and len(xs) == 1
        self.direction.setCurrentIndex(int(inverse))
        has_unknowns = inverse and len(analysis_edits.unknown_rows(dataset)) > 0
        self.value.setPlaceholderText("unknowns" if has_unknowns else "value")
        self.value.set_value(setup.value)
        self.error.set_value(setup.value_error)
        self.error.setEnabled(len(xs) == 1)
        self.error.setPlaceholderText("as the data" if inverse else "exact")
        self.error.setToolTip(
            "The reading's own error. If empty, it is as noisy as the fitted points near it."
            if inverse
            else "The value's own error"
        )
        show_ends(self.low, self.high, setup.root_range)
        for field in (self.low, self.high):
            field.setVisible(inverse)
        while len(self.others) < len(xs) - 1:
            self.others.append(self._field("Value of a further variable"))
            self._others_row.addWidget(self.others[-1])
        for index, field in enumerate(self.others):
            field.setVisible(index < len(xs) - 1)
            field.setPlaceholderText(xs[index + 1].name if index < len(xs) - 1 else "")
            field.set_value(setup.other_values[index] if index < len(setup.other_values) else None)
        names = {c.name: _short(c.name) for c in dataset.table.columns if c.is_numeric}
        self.column.offer(names)
        # A column with no role is the likeliest to hold new readings.
        spare = [
            each for each in dataset.columns(Role.NONE) if each.is_numeric and not has_unknowns
        ]
        if (axis := (y if inverse else xs[0]).name) != self._converting:
            self._converting = axis
            self.column.show_choice(spare[0].name if spare else axis)
        self.errors.offer({"": "as above"} | names)
        self._column_row.setVisible(len(xs) == 1)

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        setup = dataset.analyses
        typed = setup.value, setup.other_values, setup.value_error, setup.root_range
        # The unknowns are no part of the fit, so the result may outlast a change to them.
        return setup.inverse, typed, dataset.table, id(dataset.excluded)

    def analysis(self) -> Analyser:
        return reports.calibration_report

    def _field(self, name: str, **how: Any) -> NumberField:
        field = NumberField(self.view, name, optional=True, digits=12, **how)
        field.setMaximumWidth(field.sizeHint().width())
        field.committed.connect(self._commit)
        return field

    def _turn(self) -> None:
        self.set("Turn the calibration round", inverse=self.direction.currentData() == "inverse")

    def _commit(self) -> None:
        ends = ends_in(self.low, self.high)
        self.set(
            "Set the calibration",
            value=self.value.value,
            other_values=tuple(field.value for field in self.others),
            value_error=self.error.value,
            root_range=None if ends == OPEN_ENDS else ends,
        )

    def _add_columns(self) -> None:
        dataset, result, notice = self._store.dataset, self._fit.result, self.view.task_bar.notice
        if result is None:
            notice.show_message("A calibration needs a fit that is up to date.", Tone.WARNING)
            return
        columns = {column.name: column for column in dataset.table.columns}
        convert = partial(
            analysis_edits.calibrated_columns,
            source=columns[self.column.currentData()],
            errors=columns.get(self.errors.currentData()),
        )

        def done(outcome: tuple[list[Column], str]) -> None:
            added, caveat = outcome
            if self._store.dataset.table is not dataset.table:
                notice.show_message("The table changed meanwhile. Try again.", Tone.WARNING)
                return
            edit = partial(analysis_edits.with_calibrated, columns=added)
            self._store.edit("Add the calibrated columns", edit)
            is_new = len(self._store.dataset.table.columns) > len(columns)
            news = "Added {} columns at the end of the table." if is_new else "Renewed {} columns."
            news = f"{news.format(len(added))} {_SNAPSHOT} {caveat}".strip()
            notice.show_message(news, Tone.WARNING if caveat else Tone.GOOD)

        work = partial(run_analysis, convert, dataset, result)
        self.view.task_bar.run(self._adder, "Converting…", work, done)
