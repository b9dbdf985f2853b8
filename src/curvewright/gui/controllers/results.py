"""The Results and Correlations tabs."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QGuiApplication

from curvewright.document import inputs, outputs
from curvewright.document.analysis_edits import derived_of
from curvewright.document.state import Dataset
from curvewright.export.rounding import (
    error_source_text,
    error_text,
    goodness_text,
    held_out_text,
    quantity,
)
from curvewright.export.summary import matrix_of
from curvewright.fitting.result import ErrorSource, FitResult, Status
from curvewright.fitting.verdict.wording import p_text
from curvewright.gui.controllers.fit import FitController
from curvewright.gui.controllers.formula import entry_of
from curvewright.gui.store import Store
from curvewright.gui.views.correlation_view import CorrelationView
from curvewright.gui.views.results_view import ResultRow, ResultsView

_OUT_OF_DATE = "Out of date: fit again to see the present"


def _has_errors(result: FitResult) -> bool:
    return result.status in (Status.CONVERGED, Status.UNDETERMINED)


def _rows(dataset: Dataset, result: FitResult, current: bool) -> list[ResultRow]:
    units = inputs.units_of(dataset, result.model) if current else {}
    entry = entry_of(dataset) if current else None
    rows, others = [], _other_errors(result)
    for name, value in result.values.items():
        error, notes = result.errors[name], [entry.meanings.get(name, "") if entry else ""]
        if name in result.fixed:
            notes.insert(0, "locked")
        elif name in result.ties:
            notes.insert(0, f"tied to {result.ties[name]}")
        elif result.status == Status.UNDETERMINED and math.isnan(error):
            notes.insert(0, "not determined")
        if result.joint and name in result.joint.shared:
            notes.insert(0, "shared")
        elif result.penalty == "lasso" and value == 0:
            notes.insert(0, "dropped by the lasso")
        text = quantity(value, error, units.get(name, ""))
        rows.append(ResultRow(name, text, "; ".join(filter(None, notes)), others.get(name, "")))
    for name, each in derived_of(dataset, result).items() if current and not result.failed else ():
        if not each.mistake:
            text = quantity(each.value, each.error, each.unit)
            rows.append(
                ResultRow(name, text, f"= {each.formula}" * (name != each.formula), derived=True)
            )
    return rows


def _other_errors(result: FitResult) -> dict[str, str]:
    """What each error would be if "Scale to the scatter" were the other way."""
    errors, label = result.errors_rescaled, "if scaled to the scatter"
    if result.error_source == ErrorSource.RESCALED:
        errors, label = result.errors_as_given or {}, "as given"
    elif result.error_source != ErrorSource.GIVEN:
        return {}
    return {name: f"± {error_text(e)} {label}" for name, e in errors.items() if 0 < e < math.inf}


def _goodness(result: FitResult) -> str:
    points = f"{result.points:,} point{'s' * (result.points != 1)}"
    points += f", {result.skipped:,} skipped" * bool(result.skipped)
    points += f" in {result.joint.datasets:,} data sets" if result.joint else ""
    chance = [] if result.p_value is None else [p_text(result.p_value)]
    tested = filter(None, [held_out_text(result)])
    return "  ·  ".join([goodness_text(result), *chance, points, *tested])


def _source(result: FitResult) -> str:
    if _has_errors(result):
        return error_source_text(result)
    return f"Not a result ({result.status}): these values are only where the solver ended."


class ResultsController(QObject):
    def __init__(
        self,
        store: Store,
        fit: FitController,
        results: ResultsView,
        correlations: CorrelationView,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._store, self._fit = store, fit
        self._results, self._correlations = results, correlations
        self._shown: object = ()
        self.copy_action = QAction("&Copy the Results", self)
        self.copy_action.triggered.connect(lambda: self._copy(()))
        results.copy_wanted.connect(self._copy)
        fit.changed.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        dataset, current = self._store.dataset, self._fit.result
        self.copy_action.setEnabled(current is not None)
        if self._fit.running and not self._fit.slow:
            return
        units = {name: each.unit for name, each in dataset.model.parameters.items()}
        shown = (
            dataset.record,
            current,
            dataset.table,
            dataset.model.entry,
            dataset.analyses.derived,
            units,
        )
        if shown == self._shown:
            return
        self._shown = shown
        if dataset.record is None:
            self._results.show_nothing("The fitted values will appear here.")
            self._correlations.show_nothing("The correlations will appear here after a fit.")
            return
        result, is_current = dataset.record.result, current is not None
        goodness = _goodness(result) if is_current else f"{_OUT_OF_DATE} values."
        rows = _rows(dataset, result, is_current)
        self._results.show_result(rows, goodness, _source(result), current=is_current)
        self._show_correlations(current)

    def _show_correlations(self, result: FitResult | None) -> None:
        if result is None:
            self._correlations.show_nothing(f"{_OUT_OF_DATE} correlations.")
            return
        names = [name for name in result.model.parameters if 0 < result.errors[name] < math.inf]
        if len(names) < 2:
            self._correlations.show_nothing("Correlations need two parameters that have errors.")
            return
        kept = np.ix_(*[np.isin(result.model.parameters, names)] * 2)
        with np.errstate(over="ignore"):
            self._correlations.show_matrix(names, result.correlation[kept], result.covariance[kept])

    def _copy(self, names: Sequence[str]) -> None:
        """No line starts with the user's text or holds a tab, so a spreadsheet sees no formula."""
        if (result := self._fit.result) is None:
            return
        rows = _rows(self._store.dataset, result, current=True)
        lines = [
            f"{'Derived: ' * row.derived}{row.name} = {row.quantity}"
            for row in rows
            if not names or row.name in names
        ]
        if not names:
            findings = [each.message for each in result.findings[0 if result.failed else 1 :]]
            lines = [f"Model: {result.model.text}", *lines, _goodness(result), _source(result)]
            lines += [f"Verdict: {result.message}", *findings]
            if len(each_y := outputs.results_of(self._store.dataset)) > 1:
                lines += [f"| {' | '.join(row)} |" for row in matrix_of(each_y)]
                lines += [f"Verdict on {y}: {each.message}" for y, each in each_y.items()]
        elif result.failed:
            lines.append(f"Verdict: {result.message}")
        QGuiApplication.clipboard().setText("\n".join(" ".join(line.split()) for line in lines))
