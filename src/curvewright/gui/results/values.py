"""The Results and Correlations tabs."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from curvewright.fitting.result import ErrorSource, FitResult
from curvewright.fitting.verdict.wording import p_text
from curvewright.gui.clipboard import copy_text
from curvewright.gui.model.fit import FitController
from curvewright.gui.model.formula import entry_of
from curvewright.gui.results.correlation_view import CorrelationView
from curvewright.gui.results.results_view import ResultRow, ResultsView
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.plotting.fit_charts import correlations_of
from curvewright.project.dataset import Dataset
from curvewright.reports.results import FORMATS, entry_line
from curvewright.wording.finished import Finished, finished_fits, parameters_of
from curvewright.wording.rounding import error_text
from curvewright.wording.summary import goodness_text, held_out_text, source_text
from curvewright.wording.text import counted, safe_lines

_OUT_OF_DATE = "Out of date: fit again to see the present"


def _rows(dataset: Dataset, result: FitResult, current: bool) -> list[ResultRow]:
    fit = Finished("", dataset, result)
    entry = entry_of(dataset) if current else None
    rows, others = [], _other_errors(result)
    for each in fit.parameters if current else parameters_of(result, {}):
        notes = [each.note.replace("fixed", "locked") if each.name in result.fixed else each.note]
        notes += [entry.meanings.get(each.name, "")] if entry else []
        note = "; ".join(filter(None, notes))
        rows.append(ResultRow(each.name, each.quantity, note, others.get(each.name, "")))
    derived = fit.derived if current else []
    return rows + [ResultRow(e.name, e.quantity, e.note, derived=True) for e in derived]


def _other_errors(result: FitResult) -> dict[str, str]:
    """What each error would be on the other usual assumption."""
    errors, label = result.errors_rescaled, "if scaled to the scatter"
    if result.error_source == ErrorSource.RESCALED:
        errors, label = result.errors_as_given or {}, "as given"
    elif result.has_sandwich:
        label = "if the noise were even"
    elif result.error_source != ErrorSource.GIVEN:
        return {}
    return {name: f"± {error_text(e)} {label}" for name, e in errors.items() if 0 < e < math.inf}


def _goodness(result: FitResult) -> str:
    points = counted(result.points)
    points += f", {result.skipped:,} skipped" if result.skipped else ""
    points += f" in {result.joint.datasets:,} data sets" if result.joint else ""
    chance = [] if result.p_value is None else [p_text(result.p_value)]
    lack = f"lack of fit: {p_text(test.p_value)}" if (test := result.lack_of_fit) else ""
    tested = filter(None, [lack, held_out_text(result)])
    return "  ·  ".join([goodness_text(result), *chance, points, *tested])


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
        self.copy_action = command(self, "&Copy the Results", partial(self._copy, ()))
        self.copy_actions = [
            command(self, f"Copy as {each.title}", partial(self._copy, (), suffix))
            for suffix, each in FORMATS.items()
            if suffix != "txt"
        ]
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
        self._results.show_result(rows, goodness, source_text(result), current=is_current)
        self._show_correlations(current)

    def _show_correlations(self, result: FitResult | None) -> None:
        if result is None:
            self._correlations.show_nothing(f"{_OUT_OF_DATE} correlations.")
            return
        names, correlation = correlations_of(result)
        if len(names) < 2:
            self._correlations.show_nothing("Correlations need two parameters that have errors.")
            return
        kept = np.ix_(*[np.isin(result.model.parameters, names)] * 2)
        with np.errstate(over="ignore"):
            self._correlations.show_matrix(names, correlation, result.covariance[kept])

    def _copy(self, names: Sequence[str], suffix: str = "txt") -> None:
        """The whole result, unless some rows are named."""
        if (result := self._fit.result) is None:
            return
        if names:
            fit = Finished("", self._store.dataset, result)
            lines = [entry_line(e) for e in (*fit.parameters, *fit.derived) if e.name in names]
            text = safe_lines(lines + ([result.message] if result.failed else []))
        else:
            text = FORMATS[suffix].write(finished_fits(self._store.dataset))
        copy_text(text)
