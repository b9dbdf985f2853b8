"""Saves and copies figures, off the GUI thread."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QGuiApplication, QImage
from PySide6.QtWidgets import QMainWindow

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.gui.engine import Engine
from curvewright.gui.figure.subject import Subject
from curvewright.gui.files.exporting import Saver, caveat_of, confirm
from curvewright.gui.files.outputs import OutputsController
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.chart_requests import ChartRequests
from curvewright.gui.widgets.notice import Notice
from curvewright.plotting.chart import Chart
from curvewright.plotting.figure import Drawing, fit_drawing
from curvewright.plotting.scene.overlay import Overlays
from curvewright.project.pages import MAIN, page_for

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
        self.main_plot = Subject(MAIN, "Data and fit", self._main_work, self._caveat)
        tip = "Save the plot and its results as PDF, PNG or SVG"
        self.export_action = command(self, "&Export Figure…", self._open_dialog, "Ctrl+E", tip)
        tip = "Copy the plot and its results, to paste into a document"
        copy = partial(self.copy, self.main_plot)
        self.copy_action = command(self, "Copy Fi&gure", copy, "Ctrl+Shift+C", tip)
        self.outputs = OutputsController(store, fit, self._saver, window)
        self.menu = self.outputs.menu
        self.actions: list[QAction] = [self.export_action, self.copy_action]
        requests = ChartRequests(window)
        requests.export_wanted.connect(self._open_dialog)
        requests.copy_wanted.connect(lambda view: self.copy(_shown_in(view)))
        requests.chart_changed.connect(lambda: self.figures and self.figures.refresh())
        fit.changed.connect(self._enable_actions)
        self._enable_actions()

    def save_figure(
        self, subject: Subject, path: Path, notice: Notice, done: Callable[[], object] = str
    ) -> None:
        work, sources = subject.work(), self._store.protected
        setup = page_for(self._store.dataset.pages, subject.name)
        self._saver.save(
            "figure",
            path,
            lambda: work().save(path, setup, sources),
            subject.caveat(),
            notice,
            done,
        )

    def copy(self, subject: Subject, notice: Notice | None = None) -> None:
        work, caveat, told = subject.work(), subject.caveat(), notice or self.notice
        setup = page_for(self._store.dataset.pages, subject.name)

        def deliver(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            confirm(told, "Copied the figure.", caveat)

        self._copier.submit(
            lambda _: work().render("png", setup),
            deliver,
            refused=told.show_error,
        )

    def suggestion(self, kind: str, detail: str, formats: Collection[str]) -> Path:
        return self._saver.suggestion(kind, detail, formats)

    def _enable_actions(self) -> None:
        dataset, is_free = self._store.dataset, not self._saver.engine.busy
        drawable = dataset.table.row_count > 0 and {Role.X, Role.Y} <= set(dataset.roles)
        self.export_action.setEnabled(drawable and is_free)
        self.copy_action.setEnabled(drawable)

    def _open_dialog(self, view: "ChartView | None" = None) -> None:
        from curvewright.gui.figure.figure_export import FigureExport
        from curvewright.plotting.fit_charts import correlation_chart, trace_chart

        subjects = [_shown_in(view)] if view else []
        subjects += [self.main_plot] if self.copy_action.isEnabled() else []
        if self._fit.result is not None:
            subjects.append(self._of_result("Correlations", correlation_chart))
            subjects.append(self._of_result("Progress", trace_chart))
        self.figures = self.figures or FigureExport(self._store, self, self._window)
        self.figures.open(subjects)

    def _main_work(self) -> Callable[[], Drawing]:
        dataset = self._store.dataset
        return lambda: fit_drawing(dataset, Overlays(live=False).of(dataset))

    def _of_result(self, name: str, chart_of: Callable[[FitResult], Chart]) -> Subject:
        def work() -> Callable[[], Drawing]:
            result = self._fit.result
            return lambda: _drawn(chart_of(result) if result else None)

        return Subject(name, name, work)

    def _caveat(self) -> str:
        return caveat_of(self._store.dataset, self._fit)


def _drawn(chart: Chart | None) -> Drawing:
    if chart is None or not chart.panels:
        raise InputError("This plot is out of date.")
    return Drawing(chart)


def _shown_in(view: "ChartView") -> Subject:
    """A view is disabled while its chart waits to be replaced."""
    return Subject(
        view.name, view.name, lambda: partial(_drawn, view.chart if view.isEnabled() else None)
    )
