"""The commands that open the analyses. Each is imported and built when it is first asked for."""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject

from curvewright.gui.model.fit import FitController
from curvewright.gui.shell.workspace import Workspace
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command

if TYPE_CHECKING:
    from curvewright.gui.analyses.analysis_tab import AnalysisTab


class _Entry(NamedTuple):
    command: str
    home: str
    tip: str
    percent: int = 44
    """Of the window's height, which the dock grows to. The main plot must stay the larger."""


_TABS = {
    "Intervals": _Entry(
        "Asymmetric &Intervals (MINOS)",
        "interval_tabs.MinosTab",
        "Each parameter's own interval and profile, for when ± is not enough",
    ),
    "Contours": _Entry(
        "C&ontours", "interval_tabs.ContourTab", "Where two parameters may lie together"
    ),
    "Landscape": _Entry(
        "χ² &Landscape",
        "interval_tabs.LandscapeTab",
        "The cost over two parameters, with the solver's path. A click sets the guess.",
    ),
    "Bootstrap": _Entry(
        "&Bootstrap",
        "interval_tabs.BootstrapTab",
        "Intervals from refitting many simulated repeats",
    ),
    "Pulls": _Entry(
        "P&ulls",
        "interval_tabs.PullsTab",
        "Whether the residuals look like the noise they should be",
    ),
    "Calibration": _Entry(
        "Predict and C&alibrate",
        "quantity_tabs.CalibrationTab",
        "The curve at any x, or x for any reading, with its error: one value or a whole column",
    ),
    "Derived": _Entry(
        "&Derived Quantities",
        "quantity_tabs.DerivedTab",
        "Formulas of the parameters, such as a half-life, with their errors",
        33,
    ),
    "Overfitting": _Entry(
        "Over&fitting",
        "overfitting.OverfittingTab",
        "The error on points that the fit has not seen, and the best polynomial degree",
        38,
    ),
    "Coefficients": _Entry(
        "Ran&ked Coefficients",
        "regression_tabs.CoefficientsTab",
        "Which terms of a linear model matter most, and how a penalty shrinks them",
    ),
    "Outputs": _Entry(
        "Several &Y Columns",
        "regression_tabs.OutputsTab",
        "The coefficient matrix and the intercepts, when several columns are fitted",
        33,
    ),
}


class AnalysesController(QObject):
    def __init__(
        self, store: Store, fit: FitController, workspace: Workspace, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._store, self._fit, self._workspace = store, fit, workspace
        self.tabs: dict[str, AnalysisTab] = {}
        self.actions = [
            command(self, entry.command, partial(self.open_tab, title), tip=entry.tip)
            for title, entry in _TABS.items()
        ]

    def open_tab(self, title: str) -> None:
        if title not in self.tabs:
            module, name = _TABS[title].home.split(".")
            kind = getattr(import_module(f"curvewright.gui.analyses.{module}"), name)
            self.tabs[title] = kind(self._store, self._fit, self._workspace, title)
        tab, entry = self.tabs[title], _TABS[title]
        if self._workspace.tabs.indexOf(tab.view) < 0:
            tab.prepare()
        self._workspace.open_tab(tab.view, title, entry.tip, tab.put_away, entry.percent)
        tab.first_field.setFocus()
