"""How to fit: the solver, and the button that starts and stops."""

from functools import partial

from PySide6.QtCore import QObject

from curvewright.gui.model.errors import ErrorsController
from curvewright.gui.model.fit import FitController
from curvewright.gui.model.model_panel import ModelPanel
from curvewright.gui.store import Store
from curvewright.project.edits import fit_edits


class MethodController(QObject):
    def __init__(
        self, store: Store, fit: FitController, panel: ModelPanel, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._store, self._fit, self._panel = store, fit, panel
        self.errors = ErrorsController(store, panel.errors, self)
        panel.solver.chosen.connect(self._set_solver)
        panel.learning_rate.committed.connect(self._set_learning_rate)
        panel.fit_button.clicked.connect(self._fit_or_stop)
        fit.changed.connect(self._redraw)
        self._redraw()

    def _set_solver(self, solver: str) -> None:
        self._store.edit("Choose the solver", partial(fit_edits.with_solver, solver=solver))

    def _set_learning_rate(self, rate: float) -> None:
        self._store.edit("Set the learning rate", partial(fit_edits.with_learning_rate, rate=rate))

    def _fit_or_stop(self) -> None:
        (self._fit.stop_action if self._fit.slow else self._fit.fit_action).trigger()

    def _redraw(self) -> None:
        dataset, panel, fit = self._store.dataset, self._panel, self._fit
        panel.show_solver(dataset.model.solver, dataset.model.learning_rate)
        panel.show_running(fit.slow)
        action = fit.stop_action if fit.slow else fit.fit_action
        panel.fit_button.setEnabled(action.isEnabled())
        panel.fit_button.setToolTip(action.toolTip())
