"""The commands that open Suggestions, Compare and Peaks. Each is built when it is first wanted."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from curvewright.gui.model.fit import FitController
from curvewright.gui.plot.gestures import PlotController
from curvewright.gui.plot.pane_view import Tool
from curvewright.gui.shell.workspace import Workspace
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command

if TYPE_CHECKING:
    from curvewright.gui.analyses.comparison import ComparisonController
    from curvewright.gui.analyses.peaks import PeaksController
    from curvewright.gui.analyses.suggestions import SuggestionsController

_TAB_PERCENT = 33
"""Of the height. These tabs serve the main plot, which must stay the larger."""
_SUGGEST = "Fit the whole catalogue to the data, and rank the models"
_COMPARE = "Pinned fits side by side: χ², AICc, BIC, and a test where one model contains another"
_PEAKS = "Build a model of peaks on a baseline, and read off their centres, widths and areas"


class ModelTools(QObject):
    def __init__(
        self,
        store: Store,
        fit: FitController,
        plot: PlotController,
        workspace: Workspace,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._store, self._fit, self._plot, self._workspace = store, fit, plot, workspace
        self.suggest_action = command(self, "S&uggest a Model", self._suggest, "Ctrl+G", _SUGGEST)
        self.pin_action = command(
            self, "P&in This Fit", self._pin, tip="Keep it on the plot, to compare others with it"
        )
        self.compare_action = command(self, "C&ompare Fits", self._compare, tip=_COMPARE)
        self.peaks_action = command(
            self, "Pea&ks", plot.tool_actions[Tool.PEAKS].trigger, tip=_PEAKS
        )
        self.find_action = command(
            self, "Fi&nd the Peaks", self._find, tip="With their number, shape and baseline"
        )
        self.choosing = [self.suggest_action, self.pin_action, self.compare_action]
        self.building = [self.peaks_action, self.find_action]
        plot.tool_actions[Tool.PEAKS].triggered.connect(self._open_peaks)
        workspace.model_panel.suggest_button.clicked.connect(self._suggest)
        workspace.model_panel.suggest_button.setToolTip(f"{_SUGGEST} (Ctrl+G)")
        fit.changed.connect(self._offer)
        self._offer()

    @cached_property
    def suggestions(self) -> "SuggestionsController":
        from curvewright.gui.analyses.suggestions import SuggestionsController
        from curvewright.gui.analyses.suggestions_view import SuggestionsView

        controller = SuggestionsController(self._store, SuggestionsView(self._workspace), self)
        controller.comparison_wanted.connect(self._compare)
        return controller

    @cached_property
    def comparison(self) -> "ComparisonController":
        from curvewright.gui.analyses.comparison import ComparisonController
        from curvewright.gui.analyses.comparison_view import ComparisonView

        return ComparisonController(self._store, self._fit, ComparisonView(self._workspace), self)

    @cached_property
    def peaks(self) -> "PeaksController":
        from curvewright.gui.analyses.peaks import PeaksController, peaks_view

        plot = self._workspace.plot_panel, self._plot.painter
        peaks = PeaksController(self._store, self._fit, peaks_view(self._workspace), plot, self)
        peaks.went_on.connect(self._plot.tool_actions[Tool.PAN].trigger)
        peaks.went_on.connect(lambda: self._workspace.show_tab(0))
        peaks.view.table.itemSelectionChanged.connect(self._open_chosen_peak)
        return peaks

    def _open_chosen_peak(self) -> None:
        if (place := self.peaks.view.selected) is not None:
            self._workspace.model_panel.parameters.open_peak(place + 1)

    def _open(
        self, view: QWidget, title: str, tip: str, closed: Callable[[], None] = lambda: None
    ) -> None:
        self._workspace.add_closable_tab(view, title, tip, closed, _TAB_PERCENT)
        self._workspace.show_tab(self._workspace.tabs.indexOf(view))

    def _offer(self) -> None:
        self.pin_action.setEnabled(self._fit.result is not None)

    def _suggest(self) -> None:
        self._open(self.suggestions.view, "Suggestions", _SUGGEST)
        self.suggestions.view.strip.setFocus()

    def _compare(self) -> None:
        self._open(self.comparison.view, "Compare", _COMPARE)

    def _pin(self) -> None:
        self._compare()
        self.comparison.pin_shown()

    def _open_peaks(self) -> None:
        self._open(self.peaks.view, "Peaks", _PEAKS, self._plot.tool_actions[Tool.PAN].trigger)

    def _find(self) -> None:
        self._open_peaks()
        self.peaks.search()
