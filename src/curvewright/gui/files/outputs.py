"""The commands that export reports, results, data and scripts."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from curvewright.gui.files.exporting import Saver, caveat_of, left_out
from curvewright.gui.files.file_prompts import ask_where_to_export
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.gui.widgets.notice import Offer
from curvewright.project.fit_list import named_fits
from curvewright.reports.document.topics import fit_topics
from curvewright.reports.saving import OF_PROJECT, OUTPUTS

if TYPE_CHECKING:
    from curvewright.gui.report.controller import ReportController

_OUTPUTS = {
    "report": ("&Report…", "Your fits and figures with the methods, as PDF, Word or a web page"),
    "results": (
        "Re&sults…",
        "The fitted values and the verdict, for Excel, as text, LaTeX or JSON",
    ),
    "data": ("&Data with the Fit…", "The table with the curve, the residuals and the band"),
    "script": ("&Python Script…", "A short program that repeats this fit and prints its results"),
    "project-results": ("Results of E&very Fit…", "One file with the values of every fit"),
    "project-data": ("Data with &Every Fit…", "One workbook, with a sheet for each fit"),
}
_STEMS = {"report": "report", "results": "results", "data": "fitted", "script": "fit"}
_STEMS |= {"project-results": "all-results", "project-data": "all-fitted"}
_SAVERS = OUTPUTS | OF_PROJECT


class OutputsController(QObject):
    def __init__(self, store: Store, fit: FitController, saver: Saver, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._fit, self._saver, self._window = store, fit, saver, window
        self.actions = {
            kind: command(self, text, partial(self._start, kind), tip=tip)
            for kind, (text, tip) in _OUTPUTS.items()
        }
        self.report: ReportController | None = None
        self.menu = menu_of(window, "Export &More", self.actions.values())
        saver.engine.busy_changed.connect(self._enable_actions)
        fit.changed.connect(self._enable_actions)
        self._enable_actions()

    def save(self, kind: str, path: Path) -> None:
        dataset = self._store.dataset
        work = partial(_SAVERS[kind].save, dataset, path, self._store.protected)
        if kind == "report":
            caveat = left_out(
                {it.title: fit for it, fit in fit_topics(dataset).items() if it.is_ticked}
            )
        else:
            whole = kind in OF_PROJECT
            caveat = left_out(named_fits(dataset)) if whole else caveat_of(dataset, self._fit)
        again = Offer("Save As…", partial(self._start, kind))
        self._saver.save(kind, path, work, caveat, offers=[again])

    def _enable_actions(self) -> None:
        project, is_free = self._store.dataset.project, not self._saver.engine.busy
        has_more = len(project.fits) > 1
        for kind, action in self.actions.items():
            is_of_all = kind in OF_PROJECT or kind == "report"
            has_subject = self._fit.result is not None or (is_of_all and has_more)
            action.setEnabled(
                is_free and (has_subject or (kind == "report" and bool(project.named_figures)))
            )
            action.setVisible(kind in OUTPUTS or has_more)

    def _start(self, kind: str) -> None:
        if kind != "report":
            self._ask_where(kind)
            return
        from curvewright.gui.report.controller import ReportController

        save = partial(self.save, kind)
        self.report = self.report or ReportController(self._store, self._saver, save, self._window)
        self.report.open()

    def _ask_where(self, kind: str) -> None:
        formats, title = _SAVERS[kind].formats, _OUTPUTS[kind][0].replace("&", "").removesuffix("…")
        path = self._saver.suggestion(kind, _STEMS[kind], formats)
        ask_where_to_export(
            self._window, f"Save the {title}", path, formats, partial(self.save, kind)
        )
