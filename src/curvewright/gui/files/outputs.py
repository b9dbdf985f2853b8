"""The commands that export reports, results, data and scripts."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from curvewright.gui.files.exporting import Saver, caveat_of, left_out
from curvewright.gui.files.file_prompts import ask_where_to_export
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.gui.widgets.notice import Offer
from curvewright.project.fit_list import named_fits
from curvewright.reports.saving import OF_PROJECT, OUTPUTS

_OUTPUTS = {
    "report": ("&Report…", "The figure, the results, the verdict and the method, as PDF or HTML"),
    "results": ("Re&sults…", "The fitted values and the verdict, as CSV, text, LaTeX or JSON"),
    "data": ("&Data with the Fit…", "The table with the curve, the residuals and the band, as CSV"),
    "script": ("&Python Script…", "A short program that repeats this fit and prints its results"),
    "project-report": ("Report of &Every Fit…", "One report for all the tables of the project"),
    "project-results": ("Results of E&very Fit…", "One file with the values of every fit"),
}
_STEMS = {"report": "report", "results": "results", "data": "fitted", "script": "fit"}
_STEMS |= {"project-report": "all-report", "project-results": "all-results"}
_SAVERS = OUTPUTS | OF_PROJECT


class OutputsController(QObject):
    def __init__(self, store: Store, fit: FitController, saver: Saver, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._fit, self._saver, self._window = store, fit, saver, window
        self.actions = {
            kind: command(self, text, partial(self._ask_where, kind), tip=tip)
            for kind, (text, tip) in _OUTPUTS.items()
        }
        self.menu = menu_of(window, "Export &More", self.actions.values())
        saver.engine.busy_changed.connect(self._enable_actions)
        fit.changed.connect(self._enable_actions)
        self._enable_actions()

    def save(self, kind: str, path: Path) -> None:
        dataset = self._store.dataset
        work = partial(_SAVERS[kind].save, dataset, path, self._store.protected)
        whole = kind in OF_PROJECT
        caveat = left_out(named_fits(dataset)) if whole else caveat_of(dataset, self._fit)
        again = Offer("Save As…", partial(self._ask_where, kind))
        self._saver.save(kind, path, work, caveat, offers=[again])

    def _enable_actions(self) -> None:
        is_free = not self._saver.engine.busy
        for kind, action in self.actions.items():
            action.setEnabled((self._fit.result is not None or kind in OF_PROJECT) and is_free)
            action.setVisible(kind in OUTPUTS or len(self._store.dataset.project.fits) > 1)

    def _ask_where(self, kind: str) -> None:
        formats, title = _SAVERS[kind].formats, _OUTPUTS[kind][0].replace("&", "").removesuffix("…")
        path = self._saver.suggestion(kind, _STEMS[kind], formats)
        ask_where_to_export(
            self._window, f"Save the {title}", path, formats, partial(self.save, kind)
        )
