"""The Results and Correlations tabs."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from curvewright.analysis.peaks.peak_parameters import listed_peaks
from curvewright.fitting.result import ErrorSource, FitResult
from curvewright.fitting.verdict.wording import p_text
from curvewright.gui.clipboard import copy_text
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.model.fit import FitController
from curvewright.gui.model.formula import entry_of
from curvewright.gui.results.correlation_view import CorrelationView
from curvewright.gui.results.results_view import ResultsView, ValueRow
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.dialogs import open_once
from curvewright.plotting.fit_charts import correlations_of
from curvewright.project.edits.confidence_edits import with_accepted, with_level
from curvewright.reports.results import FORMATS, entry_lines
from curvewright.wording.finished import Finished, Quoted, finished_fits, parameters_of
from curvewright.wording.intervals import (
    agreement_sentence,
    agreement_text,
    level_text,
    r_squared_text,
)
from curvewright.wording.rounding import error_text
from curvewright.wording.summary import goodness_text, held_out_text, source_text
from curvewright.wording.text import counted, safe_lines

_OUT_OF_DATE = "Out of date: fit again to see the present"


def _rows(fit: Finished, current: bool) -> list[ValueRow]:
    result, entry = fit.result, entry_of(fit.dataset) if current else None
    entries = fit.parameters if current else parameters_of(result, {})
    rows, others = [], _other_errors(result, entries)
    of_peaks = {
        name: ", ".join(filter(None, [f"peak {peak.number}", meaning]))
        for peak in listed_peaks(result.model, result.values)
        for name, meaning in peak.meanings.items()
    }
    for each in entries:
        notes = [each.note.replace("fixed", "locked") if each.name in result.fixed else each.note]
        notes += [of_peaks.get(each.name, ""), others.get(each.name, "")]
        notes += [entry.meanings.get(each.name, "")] if entry else []
        note = "; ".join(filter(None, notes))
        rows.append(ValueRow(each.name, each.quantity, note))
    derived = fit.derived if current else []
    return rows + [ValueRow(e.name, e.quantity, e.note, derived=True) for e in derived]


def _with_intervals(rows: Sequence[ValueRow], fit: Finished) -> Iterator[ValueRow]:
    level = level_text(fit.dataset.project.level)
    for row, entry in zip(rows, (*fit.parameters, *fit.derived), strict=True):
        unit = entry.shown_unit
        ends, found = fit.interval_text(entry, unit.unsaid), fit.agreements.get(entry.name)
        yield row._replace(
            interval=ends and f"{level}: {ends}",
            agreement=agreement_text(found, unit.unsaid) if found else "",
            agreement_tip=agreement_sentence(entry.name, found, unit) if found else "",
        )


def _other_errors(result: FitResult, entries: Sequence[Quoted]) -> dict[str, str]:
    """What each error would be on the other usual assumption."""
    errors, label = result.errors_rescaled, "if scaled to the scatter"
    if result.error_source == ErrorSource.RESCALED:
        errors, label = result.errors_as_given or {}, "as given"
    elif result.has_sandwich:
        label = "if the noise were even"
    elif result.error_source != ErrorSource.GIVEN:
        return {}
    sizes = {it.name: it.shown_unit.of(errors.get(it.name, math.nan)) for it in entries}
    return {name: f"± {error_text(e)} {label}" for name, e in sizes.items() if 0 < e < math.inf}


def _goodness(result: FitResult, r_squared: float) -> str:
    points = counted(result.points)
    points += f", {result.skipped:,} skipped" if result.skipped else ""
    points += f" in {result.joint.datasets:,} data sets" if result.joint else ""
    chance = [] if result.p_value is None else [p_text(result.p_value)]
    lack = f"lack of fit: {p_text(test.p_value)}" if (test := result.lack_of_fit) else ""
    tested = filter(None, [lack.replace(" ", "\N{NO-BREAK SPACE}"), held_out_text(result)])
    return "  ·  ".join(
        [
            goodness_text(result),
            *chance,
            *filter(None, [r_squared_text(r_squared)]),
            points,
            *tested,
        ]
    )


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
        self.accepted_action = command(
            self,
            "Compare &with an Accepted Value…",
            self._ask_for_accepted,
            tip="How many σ a parameter or a derived quantity is from a known value",
        )
        self._engine, self._copier = Engine(self), Engine(self)
        results.table.addAction(self.accepted_action)
        results.table.itemDoubleClicked.connect(self.accepted_action.trigger)
        results.level.chosen.connect(self._set_level)
        results.copy_wanted.connect(self._copy)
        fit.changed.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        dataset, current = self._store.dataset, self._fit.result
        self.copy_action.setEnabled(current is not None)
        self.accepted_action.setEnabled(current is not None and bool(current.values))
        self._results.show_level(dataset.project.level)
        if self._fit.running and not self._fit.slow:
            return
        units = {name: each.unit for name, each in dataset.model.parameters.items()}
        shown = (
            dataset.record,
            current,
            dataset.table,
            dataset.model.entry,
            dataset.analyses.derived,
            dataset.fit.analyses.accepted,
            dataset.project.level,
            units,
        )
        if shown == self._shown:
            return
        self._shown = shown
        self._engine.drop()
        if dataset.record is None:
            self._results.show_nothing("The fitted values will appear here.")
            self._correlations.show_nothing("The correlations will appear here after a fit.")
            return
        fit = Finished("", dataset, dataset.record.result)
        self._show_values(fit, current is not None)
        if current is not None and not fit.is_worked_out:
            _once_worked_out(self._engine, [fit], partial(self._show_values, fit, True))
        self._show_correlations(current)

    def _show_values(self, fit: Finished, current: bool) -> None:
        result, rows = fit.result, _rows(fit, current)
        if whole := current and fit.is_worked_out:
            rows = list(_with_intervals(rows, fit))
        goodness = _goodness(result, fit.r_squared if whole else math.nan)
        goodness = goodness if current else f"{_OUT_OF_DATE} values."
        self._results.show_result(rows, goodness, source_text(result), current=current, whole=whole)

    def _set_level(self, level: float) -> None:
        self._store.edit("Set the level of confidence", partial(with_level, level=level))

    def _ask_for_accepted(self) -> None:
        from curvewright.gui.results.accepted_dialog import AcceptedDialog

        if (result := self._fit.result) is None:
            return
        fit = Finished("", self._store.dataset, result)
        entries, accepted = [*fit.parameters, *fit.derived], fit.dataset.fit.analyses.accepted
        texts = {
            each.name: f"{each.value:.15g}" + (f" ± {each.error:.15g}" if each.error else "")
            for each in accepted
        }
        names = [each.name for each in entries]
        first = next(name for name in (*self._results.selected_names, *names) if name in names)
        dialog = AcceptedDialog(self._results, entries, texts, first)

        def apply() -> None:
            name, text = dialog.quantity.currentData(), dialog.value.text()
            self._store.edit("Set an accepted value", partial(with_accepted, name=name, text=text))

        dialog.accepted.connect(apply)
        open_once(dialog)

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
        dataset = self._store.dataset
        fits = [Finished("", dataset, result)] if names else finished_fits(dataset)
        write = (
            partial(_named_lines, fits[0], names) if names else partial(FORMATS[suffix].write, fits)
        )
        _once_worked_out(self._copier, fits, lambda: copy_text(write()))


def _named_lines(fit: Finished, names: Sequence[str]) -> str:
    entries = [each for each in (*fit.parameters, *fit.derived) if each.name in names]
    verdict = [fit.result.message] if fit.result.failed else []
    return safe_lines([*entry_lines(fit, entries), *verdict])


def _once_worked_out(engine: Engine, fits: Sequence[Finished], then: Callable[[], None]) -> None:
    """Intervals take refits, which must not hold up the window."""

    def work(channel: Channel) -> None:
        for each in fits:
            channel.checkpoint()
            each.work_out(channel.cancelled)

    if all(each.is_worked_out for each in fits):
        engine.drop()
        then()
    else:
        engine.submit(work, lambda _: then())
