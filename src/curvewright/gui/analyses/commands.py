"""Opens the analyses' tabs, and keeps with each fit which ones were opened for it."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject

from curvewright.analysis.settings import Analysis
from curvewright.gui.events import delay
from curvewright.gui.model.fit import FitController
from curvewright.gui.shell.workspace import Workspace
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.widgets.actions import command
from curvewright.project.edits.analysis_edits import asked_of, with_asked

if TYPE_CHECKING:
    from curvewright.gui.analyses.tabs import Tab


class _Entry(NamedTuple):
    command: str
    tip: str
    percent: int = 44
    """Of the window's height, which the dock grows to. The main plot must stay the larger."""


_ENTRIES = {
    Analysis.DIFFERS: _Entry(
        "Do&es This Differ?",
        "Whether a parameter, or the whole curve, differs between the data sets of this fit",
        36,
    ),
    Analysis.INTERVALS: _Entry(
        "Asymmetric &Intervals (MINOS)",
        "Each parameter's own interval and profile, for when ± is not enough",
    ),
    Analysis.CONTOURS: _Entry("C&ontours", "Where two parameters may lie together"),
    Analysis.LANDSCAPE: _Entry(
        "χ² &Landscape",
        "The cost over two parameters, with the solver's path. A click sets the guess.",
    ),
    Analysis.BOOTSTRAP: _Entry(
        "&Bootstrap",
        "Intervals from refitting many simulated repeats",
    ),
    Analysis.PULLS: _Entry(
        "P&ulls",
        "Whether the residuals look like the noise they should be",
    ),
    Analysis.CALIBRATION: _Entry(
        "Predict and C&alibrate",
        "The curve at any x, or x for any reading, with its error: one value or a whole column",
    ),
    Analysis.DERIVED: _Entry(
        "&Derived Quantities",
        "Formulas of the parameters, such as a half-life, with their errors",
        33,
    ),
    Analysis.OVERFITTING: _Entry(
        "Over&fitting",
        "The error on points that the fit has not seen, and the best polynomial degree",
        38,
    ),
    Analysis.COEFFICIENTS: _Entry(
        "Ran&ked Coefficients",
        "Which terms of a linear model matter most, and how a penalty shrinks them",
    ),
}


class AnalysesController(QObject):
    def __init__(
        self, store: Store, fit: FitController, workspace: Workspace, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._store, self._fit, self._workspace = store, fit, workspace
        self.tabs: dict[str, Tab] = {}
        self.actions = [
            command(self, entry.command, partial(self.open_tab, kind), tip=entry.tip)
            for kind, entry in _ENTRIES.items()
        ]
        # Deferred, since nothing may change the project while a change is being announced.
        self._kept: list[Analysis] | None = None
        self._later = delay(self, 0, self._catch_up)
        self._offered = ""
        """The id of the last fit whose several members brought up a tab by themselves."""
        store.changed.connect(self._follow)
        fit.changed.connect(self._offer_comparison)
        workspace.tab_dismissed.connect(self._forget)

    def open_tab(self, title: str) -> None:
        tab = self._tab(Analysis(title))
        if not self._is_open(tab):
            tab.prepare()
        self._add(Analysis(title))
        self._workspace.show_tab(self._workspace.tabs.indexOf(tab.view))
        tab.first_field.setFocus()

    def _tab(self, kind: Analysis) -> "Tab":
        from curvewright.gui.analyses.tabs import TABS

        if kind not in self.tabs:
            self.tabs[kind] = TABS[kind](self._store, self._fit, self._workspace, kind)
            self.tabs[kind].reported.connect(partial(self._keep, kind))
        return self.tabs[kind]

    def _is_open(self, tab: "Tab") -> bool:
        return self._workspace.tabs.indexOf(tab.view) >= 0

    def _add(self, kind: Analysis) -> None:
        tab, entry = self._tab(kind), _ENTRIES[kind]
        self._workspace.add_closable_tab(tab.view, kind, entry.tip, tab.put_away, entry.percent)

    def _offer_comparison(self) -> None:
        """The tab waits behind the others, and costs nothing until it is shown."""
        fit = self._store.dataset.fit
        if self._fit.result and len(fit.setup.members) > 1 and fit.id != self._offered:
            self._offered = fit.id
            self._add(Analysis.DIFFERS)

    def _keep(self, kind: Analysis) -> None:
        if kind not in (asked := asked_of(self._store.dataset)):
            self._store.amend(partial(with_asked, kinds=[*asked, kind]))

    def _forget(self, title: str) -> None:
        asked = [kind for kind in asked_of(self._store.dataset) if kind != title]
        self._store.amend(partial(with_asked, kinds=asked))

    def _follow(self, change: Change) -> None:
        """Opening a tab is no undo step, so Undo and Redo leave the list as it was."""
        if change.cause == Cause.RESET:
            self._offered = ""
        is_same = change.before.key == change.after.key
        if change.cause == Cause.RESET or not is_same:
            self._kept = None
        elif change.cause != Cause.HISTORY:
            return
        elif self._kept is None:
            self._kept = asked_of(change.before)
        self._later.start()

    def _catch_up(self) -> None:
        if (kept := self._kept) is not None:
            self._kept = None
            self._store.amend(partial(with_asked, kinds=kept))
        for kind in filter(_ENTRIES.__contains__, asked_of(self._store.dataset)):
            self._add(kind)
