"""Data ▸ Simulate Data: proposes an experiment like the present one, and adds its outcome."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from curvewright.analysis.simulation import NoiseSetup, spaced
from curvewright.arrays import Floats
from curvewright.data.table import Column, Role
from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.model.formula import entry_of
from curvewright.gui.store import Store
from curvewright.gui.table.simulation_dialog import LARGEST_SEED, Plan, SimulationDialog
from curvewright.gui.widgets.dialogs import open_once
from curvewright.gui.widgets.notice import Tone
from curvewright.models.catalogue import Entry
from curvewright.models.model import Model
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import error_kind
from curvewright.project.simulating import simulated_dataset
from curvewright.project.state import ErrorKind

_POINTS = 50


def _finite_x(dataset: Dataset) -> Floats:
    x = inputs.first_x(dataset)
    return np.empty(0) if x is None else x[np.isfinite(x)]


def _proposal(dataset: Dataset, model: Model) -> Plan:
    """After a simulation, the same experiment again with the next seed."""
    entry, x, truth = entry_of(dataset), _finite_x(dataset), dataset.truth
    has_range = len(x) > 1 and x.min() < x.max()
    ends = (float(x.min()), float(x.max())) if has_range else (entry or Entry).x_range
    if truth is not None and truth.model.text == model.text:
        values, noise = (
            truth.values,
            replace(truth.noise, seed=(truth.noise.seed + 1) % LARGEST_SEED),
        )
    else:
        typical, guess = entry.example if entry else {}, dataset.model.guess(model.parameters)
        values = {name: guess.get(name, typical.get(name, 1.0)) for name in model.parameters}
        noise = _noise_like(dataset, model, model.vector(values), ends)
    count = len(x) if has_range else _POINTS
    return Plan(values, noise, count, ends, own_x=has_range, log=dataset.figure.log_x)


def _noise_like(
    dataset: Dataset, model: Model, values: Floats, ends: tuple[float, float]
) -> NoiseSetup:
    """The present errors, or else the scatter, or else a twentieth of the curve's height."""
    kind, errors = error_kind(dataset), dataset.errors
    if kind == ErrorKind.POISSON:
        return NoiseSetup(counts=True, seed=1)
    if kind in (ErrorKind.PERCENT, ErrorKind.CONSTANT_PLUS_PERCENT):
        return NoiseSetup(errors.constant * (kind != ErrorKind.PERCENT), errors.percent, seed=1)
    sigma, result = inputs.sigma_of(dataset), fingerprints.current_result(dataset)
    size = 1.0
    if sigma is not None and (sigma > 0).any():
        size = float(np.median(sigma[sigma > 0]))
    else:
        curve = model.evaluate([np.linspace(*ends, _POINTS)] * len(model.variables), values)
        height = float(np.ptp(curve[np.isfinite(curve)])) if np.isfinite(curve).any() else 0.0
        has_scatter = result is not None and result.scatter > 1e-9 * height
        size = result.scatter if result and has_scatter else height / 20 or size
    return NoiseSetup(float(f"{size:.2g}"), seed=1)


def _carried_out(dataset: Dataset, plan: Plan) -> Dataset:
    x = dataset.columns(Role.X)
    if not plan.own_x:
        places = spaced(*plan.ends, plan.count, log=plan.log)
        x = (replace(x[0], values=places) if x else Column("x", places),)
    return simulated_dataset(dataset, plan.values, x, plan.noise)


class SimulationController(QObject):
    def __init__(self, store: Store, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._window = store, window
        self._engine = Engine(self)
        self.dialog: SimulationDialog | None = None

    def open(self) -> None:
        """Raises ``InputError``."""
        dataset = self._store.dataset
        inputs.require_one_output(dataset, "A simulation draws one column")
        try:
            model = inputs.model_of(dataset)
            plan = _proposal(dataset, model)
        except InputError as error:
            raise InputError(f"Nothing can be simulated yet. {error}") from error
        one_x = len(model.variables) == 1
        dialog = SimulationDialog(self._window, plan, has_x=plan.own_x or not one_x, one_x=one_x)
        dialog.wanted.connect(partial(self._simulate, dialog, dataset))
        dialog.rejected.connect(self._engine.drop)
        self.dialog = dialog
        open_once(dialog)

    def _simulate(self, dialog: SimulationDialog, dataset: Dataset) -> None:
        if dialog.complaint:
            dialog.notice.show_message(dialog.complaint, Tone.BAD)
            return
        plan = dialog.plan

        def done(simulated: Dataset) -> None:
            dialog.accept()
            self._store.add(simulated, label="Simulate data")

        self._engine.submit(
            lambda _: _carried_out(dataset, plan),
            done,
            refused=dialog.notice.show_error,
        )
