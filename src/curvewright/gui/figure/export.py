"""Saves and copies figures, results, data, reports and scripts, off the GUI thread."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QGuiApplication, QImage
from PySide6.QtWidgets import QMainWindow

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.fitting.result import FitResult
from curvewright.fitting.verdict.wording import listed
from curvewright.gui.engine import Engine
from curvewright.gui.figure.subject import Subject
from curvewright.gui.files.file_prompts import ask_where_to_export
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.gui.widgets.chart_requests import ChartRequests
from curvewright.gui.widgets.notice import Notice, Offer, Tone
from curvewright.gui.widgets.toast import Toast
from curvewright.plotting.chart import Chart
from curvewright.plotting.figure import Drawing, fit_drawing
from curvewright.plotting.scene.overlay import Overlays
from curvewright.project import fingerprints, runs
from curvewright.project.dataset import Dataset
from curvewright.project.fit_list import fits_of_table, named_fits
from curvewright.project.pages import MAIN, page_for
from curvewright.reports.saving import OF_PROJECT, OUTPUTS

if TYPE_CHECKING:
    from curvewright.gui.figure.figure_export import FigureExport
    from curvewright.gui.widgets.chart_view import ChartView

_OUTPUTS = {
    "report": ("&Report…", "The figure, the results, the verdict and the method, as PDF or HTML"),
    "results": ("Re&sults…", "The fitted values and the verdict, as CSV, text, LaTeX or JSON"),
    "data": ("&Data with the Fit…", "The table with the curve, the residuals and the band, as CSV"),
    "script": ("&Python Script…", "A short program that repeats this fit and prints its results"),
    "project-report": ("Report of &Every Fit…", "One report for all the tables of the project"),
    "project-results": ("Results of E&very Fit…", "One file with the values of every fit"),
}
_STEMS = {"figure": "", "report": "report", "results": "results", "data": "fitted", "script": "fit"}
_STEMS |= {"project-report": "all-report", "project-results": "all-results"}
_SAVERS = OUTPUTS | OF_PROJECT


class ExportController(QObject):
    def __init__(self, store: Store, fit: FitController, window: QMainWindow) -> None:
        super().__init__(window)
        self._store, self._fit, self._window = store, fit, window
        self.notice = Toast(window)
        self._saver, self._copier = Engine(self, at_once=True), Engine(self)
        self._saver.busy_changed.connect(self._enable_actions)
        self._folder: Path | None = None
        self._suffixes: dict[str, str] = {}
        self.figures: FigureExport | None = None
        self.main_plot = Subject(MAIN, "Data and fit", self._main_work, self._caveat)
        tip = "Save the plot and its results as PDF, PNG or SVG"
        self.export_action = command(self, "&Export Figure…", self._open_dialog, "Ctrl+E", tip)
        tip = "Copy the plot and its results, to paste into a document"
        copy = partial(self.copy, self.main_plot)
        self.copy_action = command(self, "Copy Fi&gure", copy, "Ctrl+Shift+C", tip)
        self.output_actions = {
            kind: command(self, text, partial(self._ask_where, kind), tip=tip)
            for kind, (text, tip) in _OUTPUTS.items()
        }
        self.menu = menu_of(window, "Export &More", self.output_actions.values())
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
        self._save(
            "figure",
            path,
            lambda: work().save(path, setup, sources),
            subject.caveat(),
            notice,
            done,
        )

    def save_output(self, kind: str, path: Path) -> None:
        work = partial(_SAVERS[kind].save, self._store.dataset, path, self._store.protected)
        whole = kind in OF_PROJECT
        caveat = _left_out(named_fits(self._store.dataset)) if whole else self._caveat()
        self._save(kind, path, work, caveat, self.notice)

    def copy(self, subject: Subject, notice: Notice | None = None) -> None:
        work, caveat, told = subject.work(), subject.caveat(), notice or self.notice
        setup = page_for(self._store.dataset.pages, subject.name)

        def deliver(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            _confirm(told, "Copied the figure.", caveat)

        self._copier.submit(
            lambda _: work().render("png", setup),
            deliver,
            refused=told.show_error,
        )

    def suggestion(self, kind: str, detail: str, formats: Collection[str]) -> Path:
        """Beside the data, in the format that was used last."""
        dataset = self._store.dataset
        source = Path(dataset.source.path) if dataset.source.path else None
        folders = [self._folder, source and source.parent]
        folder = next((each for each in folders if each and os.access(each, os.W_OK)), Path.home())
        words = [readable(source.stem) if source else dataset.name, _STEMS[kind] or detail.lower()]
        stem = re.sub(r'[\\/:*?"<>|\s]+', " ", "-".join(filter(None, words))).strip()[:120]
        return folder / f"{stem or kind}.{self._suffixes.get(kind, next(iter(formats)))}"

    def _enable_actions(self) -> None:
        dataset, is_free = self._store.dataset, not self._saver.busy
        drawable = dataset.table.row_count > 0 and {Role.X, Role.Y} <= set(dataset.roles)
        self.export_action.setEnabled(drawable and is_free)
        self.copy_action.setEnabled(drawable)
        for kind, action in self.output_actions.items():
            action.setEnabled((self._fit.result is not None or kind in OF_PROJECT) and is_free)
            action.setVisible(kind in OUTPUTS or len(dataset.project.fits) > 1)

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
        dataset = self._store.dataset
        if self._fit.result is None:
            if self._fit.running:
                return "The figure shows only the data, because the fit is still running."
            if dataset.record is not None:
                return "The figure shows only the data, because the fit is out of date."
            return ""
        has_failed = any(each.failed for each in runs.results_of(dataset).values())
        return "The fit is marked as failed." if has_failed else _left_out(fits_of_table(dataset))

    def _ask_where(self, kind: str) -> None:
        formats, title = _SAVERS[kind].formats, _OUTPUTS[kind][0].replace("&", "").removesuffix("…")
        path = self.suggestion(kind, "", formats)
        ask_where_to_export(
            self._window, f"Save the {title}", path, formats, partial(self.save_output, kind)
        )

    def _save(
        self,
        kind: str,
        path: Path,
        work: Callable[[], None],
        caveat: str,
        notice: Notice,
        done: Callable[[], object] = str,
    ) -> None:
        def confirm(_: None) -> None:
            self._folder, self._suffixes[kind] = path.parent, path.suffix.lower().removeprefix(".")
            done()
            _confirm(self.notice, f"Saved {path}.", caveat)

        def refuse(error: InputError) -> None:
            offers = [Offer("Save As…", partial(self._ask_where, kind))] if kind in _SAVERS else []
            (notice if notice.isVisible() else self.notice).show_error(error, offers)

        if self._saver.busy:
            notice.show_message("Wait until the last file has been saved.", Tone.WARNING)
            return
        notice.show_message(f"Saving {path.name}…", Tone.WAITING)
        self._saver.submit(lambda _: work(), confirm, refused=refuse)


def _left_out(fits: Mapping[str, Dataset]) -> str:
    stale = [name for name, each in fits.items() if not fingerprints.is_current(each)]
    return f"Left out, as not up to date: {listed(stale)}." if stale else ""


def _confirm(notice: Notice, news: str, caveat: str) -> None:
    notice.show_message(f"{news} {caveat}".strip(), Tone.WARNING if caveat else Tone.GOOD)


def _drawn(chart: Chart | None) -> Drawing:
    if chart is None or not chart.panels:
        raise InputError("This plot is out of date.")
    return Drawing(chart)


def _shown_in(view: "ChartView") -> Subject:
    """A view is disabled while its chart waits to be replaced."""
    return Subject(
        view.name, view.name, lambda: partial(_drawn, view.chart if view.isEnabled() else None)
    )
