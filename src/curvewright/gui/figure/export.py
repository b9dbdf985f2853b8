"""Saves and copies figures, off the GUI thread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.gui.clipboard import copy_figure
from curvewright.gui.engine import Engine
from curvewright.gui.figure.subject import Subject
from curvewright.gui.files.exporting import Saver, caveat_of, confirm
from curvewright.gui.files.file_prompts import ask_where_to_export
from curvewright.gui.files.outputs import OutputsController
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.chart_requests import ChartRequests
from curvewright.gui.widgets.notice import Notice
from curvewright.plotting.chart import Chart
from curvewright.project.figures import Address, address_of
from curvewright.project.pages import FIGURE_FORMATS
from curvewright.reports.saving import OUTPUTS

if TYPE_CHECKING:
    from curvewright.gui.figure.figure_export import FigureExport
    from curvewright.gui.widgets.chart_view import ChartView


class ExportController(QObject):
    def __init__(self, store: Store, fit: FitController, window: QMainWindow) -> None:
        super().__init__(window)
        self._store, self._fit, self._window = store, fit, window
        self._saver, self._copier = Saver(store, window), Engine(self)
        self.notice = self._saver.notice
        self._saver.engine.busy_changed.connect(self._enable_actions)
        self.figures: FigureExport | None = None
        tip = "Save the plot and its results as a figure, and change how it looks"
        self.export_action = command(self, "&Export Figure…", self.open_figure, "Ctrl+E", tip)
        tip = "Copy the plot and its results, to paste into a document"
        self.copy_action = command(
            self, "Copy Fi&gure", lambda: self.copy(self.main_plot), "Ctrl+Shift+C", tip
        )
        self.outputs = OutputsController(store, fit, self._saver, window)
        self.menu = self.outputs.menu
        self.actions: list[QAction] = [self.export_action, self.copy_action]
        requests = ChartRequests(window)
        requests.export_wanted.connect(lambda view: self._open_dialog(self._shown_in(view)))
        requests.copy_wanted.connect(lambda view: self.copy(self._shown_in(view)))
        requests.chart_changed.connect(lambda: self.figures and self.figures.refresh())
        fit.changed.connect(self._enable_actions)
        self._enable_actions()

    @property
    def main_plot(self) -> Subject:
        return Subject("Data and fit", address_of(self._store.dataset), caveat=self._caveat)

    def open_figure(self, named: Address | None = None) -> None:
        self._open_dialog(first=named)

    def save_figure(
        self, subject: Subject, path: Path, notice: Notice, done: Callable[[], object] = str
    ) -> None:
        work, sources = subject.work(self._store.dataset.project), self._store.protected
        caveat = subject.caveat()
        self._saver.save(
            "figure", path, lambda: work().save(path, sources=sources), caveat, notice, done
        )

    def save_script(self, subject: Subject, notice: Notice) -> None:
        from curvewright.reports.script import scripted

        output, project = OUTPUTS["script"], self._store.dataset.project

        def save(path: Path) -> None:
            sources = self._store.protected
            self._saver.save(
                "script",
                path,
                lambda: output.save(scripted(project, subject.address), path, sources),
                subject.caveat(),
                notice,
                lambda: confirm(notice, f"Saved {path}."),
            )

        suggestion = self.suggestion(subject).with_suffix(".py")
        ask_where_to_export(notice.window(), "Save the Script", suggestion, output.formats, save)

    def copy(self, subject: Subject, notice: Notice | None = None) -> None:
        work, caveat = subject.work(self._store.dataset.project), subject.caveat()
        told = notice or self.notice

        def deliver(written: tuple[bytes, list[str]]) -> None:
            copy_figure(written[0])
            confirm(told, "Copied the figure.", caveat, *written[1])

        self._copier.submit(lambda _: work().written("png"), deliver, refused=told.show_error)

    def suggestion(self, subject: Subject) -> Path:
        detail = subject.title if subject.address.named else subject.address.plot
        return self._saver.suggestion("figure", detail, FIGURE_FORMATS)

    def _enable_actions(self) -> None:
        dataset, is_free = self._store.dataset, not self._saver.engine.busy
        drawable = dataset.table.row_count > 0 and {Role.X, Role.Y} <= set(dataset.roles)
        self.export_action.setEnabled(drawable and is_free)
        self.copy_action.setEnabled(drawable)

    def _open_dialog(self, analysis: Subject | None = None, first: Address | None = None) -> None:
        from curvewright.gui.figure.figure_export import FigureExport
        from curvewright.plotting.fit_charts import correlation_chart, trace_chart

        subjects = [analysis] if analysis else []
        subjects += [self.main_plot] if self.copy_action.isEnabled() else []
        if self._fit.result is not None:
            subjects.append(self._of_result("Correlations", correlation_chart))
            subjects.append(self._of_result("Progress", trace_chart))
        if not (subjects or first):
            return
        self.figures = self.figures or FigureExport(self._store, self, self._window)
        self.figures.open(subjects, first or subjects[0].address)

    def _of_result(self, name: str, chart_of: Callable[[FitResult], Chart]) -> Subject:
        def chart() -> Callable[[], Chart]:
            result = self._fit.result
            return lambda: _current(chart_of(result) if result else None)

        return Subject(name, address_of(self._store.dataset, name), chart)

    def _shown_in(self, view: "ChartView") -> Subject:
        """A view is disabled while its chart waits to be replaced."""
        return Subject(
            view.name,
            address_of(self._store.dataset, view.name),
            lambda: partial(_current, view.chart if view.isEnabled() else None),
        )

    def _caveat(self) -> str:
        return caveat_of(self._store.dataset, self._fit)


def _current(chart: Chart | None) -> Chart:
    if chart is None or not chart.panels:
        raise InputError("This plot is out of date.")
    return chart
