"""What every analysis's tab does: it runs on an engine while it shows, and follows the fit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from curvewright.analysis.uncertainty.study import Study
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.gui.analyses.analysis_view import AnalysisView
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import delay, on_event
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import with_analyses
from curvewright.reports.analysis_reports import Report, study_of

Analyser = Callable[[Dataset, Study], Any]

_PATIENCE_MS = 200
"""Until then the last report stays, so that a quick analysis does not flicker."""


def run_analysis(analysis: Analyser, dataset: Dataset, result: FitResult, channel: Channel) -> Any:
    return analysis(dataset, study_of(dataset, result, channel.report, channel.cancelled))


def _marked(work: Callable[[Channel], Report], result: FitResult, channel: Channel) -> Report:
    """An exported plot has no verdict above it, so it carries its own."""
    report = work(channel)
    if result.failed and report.chart is not None:
        return replace(report, chart=replace(report.chart, alarm=result.message))
    return report


class AnalysisTab(QObject):
    reported = Signal()
    controls_aside = False

    def __init__(self, store: Store, fit: FitController, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self._store, self._fit = store, fit
        self.view = view = AnalysisView(parent, title, aside=self.controls_aside)
        self.first_field: QWidget = view
        """Takes the keys when the tab opens. As a focus proxy, it would send Tab in circles."""
        self._engine = Engine(self)
        self._asked: object = None
        self._slow = delay(self, _PATIENCE_MS, partial(view.show_nothing, ""))
        self._engine.busy_changed.connect(self._on_busy_changed)
        view.task_bar.cancel_requested.connect(self._stop)
        view.again_button.clicked.connect(self._start_over)
        on_event(view, self.refresh, QEvent.Type.Show)
        fit.changed.connect(self.refresh)
        self.make_controls()

    def make_controls(self) -> None:
        """Called once."""

    def prepare(self) -> None:
        """Called whenever the tab is about to open."""

    def show_settings(self, dataset: Dataset, result: FitResult) -> None:
        """Brings the controls up to date."""

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        """Whatever the report depends on, other than the fit."""
        return None

    def analysis(self) -> Analyser:
        """It runs on the engine's thread, and returns a ``Report``."""
        raise NotImplementedError

    def work(self, dataset: Dataset, result: FitResult) -> Callable[[Channel], Report]:
        """For a tab that needs no ``Study``, this takes the place of ``analysis``."""
        return partial(run_analysis, self.analysis(), dataset, result)

    def show_report(self, report: Report) -> None:
        self.view.show_report(report)

    def set(self, label: str, **changes: Any) -> None:
        self._store.edit(label, partial(with_analyses, **changes))

    def put_away(self) -> None:
        self._engine.drop()
        self._asked = None

    def refresh(self) -> None:
        dataset, result, view = self._store.dataset, self._fit.result, self.view
        if result is None:
            self.put_away()
            if self._fit.running and not self._fit.slow:
                view.withhold()
            elif dataset.record is None:
                view.show_nothing("This will appear after a fit.")
            else:
                view.show_nothing("Out of date: fit again to see it.")
            return
        if not view.isVisible():
            return
        self.show_settings(dataset, result)
        titles = [column.title for column in dataset.table.columns]
        asked = (
            result,
            inputs.units_of(dataset, result.model),
            titles,
            dataset.project.level,
            self.settings(dataset, result),
        )
        if asked != self._asked:
            self._asked = asked
            view.withhold()
            work = partial(_marked, self.work(dataset, result), result)
            view.task_bar.run(self._engine, "Working…", work, self._deliver, self._refuse)

    def _deliver(self, report: Report) -> None:
        self.show_report(report)
        self.reported.emit()

    def _on_busy_changed(self, busy: bool) -> None:
        if busy:
            self._slow.start()
        else:
            self._slow.stop()

    def _stop(self) -> None:
        if self._engine.busy:
            self._engine.drop()
            self.view.show_nothing("Stopped.")
            self.view.again_button.show()

    def _start_over(self) -> None:
        self._asked = None
        self.refresh()

    def _refuse(self, error: InputError) -> None:
        self.view.show_nothing(str(error))
