"""The Overfitting tab: held-out points, k-fold cross-validation, and the best degree."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget

from curvewright.analysis.regression import validation
from curvewright.analysis.regression.validation import DegreeScan
from curvewright.errors import InputError
from curvewright.fitting.result import CrossValidation
from curvewright.gui.analyses.overfitting_view import OverfittingView
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import on_event
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.models.catalogue import families
from curvewright.plotting.regression_charts import degree_chart
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import regression_edits
from curvewright.project.edits.project_edits import alone
from curvewright.project.state import HoldOut
from curvewright.wording.rounding import quantity, rounded


def _short(error: float) -> str:
    return str(rounded(error, digits=3))


def _degree(dataset: Dataset) -> int | None:
    try:
        return families.degree_of(inputs.model_of(dataset))
    except InputError:
        return None


def _scanned(dataset: Dataset, highest: int, channel: Channel) -> DegreeScan:
    inputs.require_one_output(dataset, "A polynomial is one curve")
    request, setup = inputs.request_of(dataset), dataset.hold_out
    return validation.degree_scan(
        request, highest, setup.folds, setup.seed, channel.cancelled, channel.report
    )


def _validated(dataset: Dataset, channel: Channel) -> CrossValidation:
    request, setup = inputs.request_of(dataset), dataset.hold_out
    return validation.cross_validation(request, setup.folds, setup.seed, channel.cancelled)


class OverfittingTab(QObject):
    reported = Signal()

    def __init__(self, store: Store, fit: FitController, parent: QWidget, _title: str) -> None:
        super().__init__(parent)
        self._store, self._fit = store, fit
        self.view = view = OverfittingView(parent)
        self.first_field = view
        self.scan: DegreeScan | None = None
        self._validator, self._scanner = Engine(self), Engine(self)
        self._validation_key: object = None
        self._scan_key: object = None
        self._marked: int | None = None
        self._stopped = False
        view.set_up.connect(self._set_up)
        view.stop_button.clicked.connect(self._stop_or_resume)
        view.use_button.clicked.connect(lambda: self.scan and self._use_degree(self.scan.best))
        view.chart_view.clicked.connect(lambda _, x, __: self._use_degree(round(x)))
        on_event(view, self._refresh, QEvent.Type.Show)
        for engine in (self._validator, self._scanner):
            engine.busy_changed.connect(self._show_buttons)
        fit.changed.connect(self._refresh)

    def _set_up(self, setup: HoldOut) -> None:
        edit = partial(regression_edits.with_hold_out, hold_out=setup)
        self._store.edit("Set the held-out points", edit)

    def _use_degree(self, degree: int) -> None:
        if self.scan is not None and 0 <= degree < len(self.scan.test):
            edit = partial(regression_edits.with_member, family="poly", number=degree)
            self._store.edit(f"Use degree {degree}", edit)

    def _stop_or_resume(self) -> None:
        self._stopped = not self._stopped
        self.put_away()
        self._refresh()

    def prepare(self) -> None:
        """It needs nothing before it opens."""

    def put_away(self) -> None:
        if self._validator.busy:
            self._validation_key = None
            self.view.show_errors(self.view.fold_errors)
        if self._scanner.busy:
            self._scan_key = None
            self.view.show_scan(None, "Stopped.")
        self._validator.drop()
        self._scanner.drop()

    def _refresh(self) -> None:
        view, dataset, result = self.view, self._store.dataset, self._fit.result
        if not view.isVisible():
            return
        view.show_setup(dataset.hold_out)
        if result is not None and result.held_out is not None:
            errors = result.held_out
            view.show_errors(view.held_errors, _short(errors.training), _short(errors.test))
        elif not self._fit.running or self._fit.slow:
            view.show_errors(view.held_errors)
        self._validate(dataset)
        self._scan(dataset)
        self._show_buttons()

    def _validate(self, dataset: Dataset) -> None:
        view, key = self.view, (self._fit.result, dataset.hold_out)
        if key == self._validation_key:
            return
        self._validator.drop()
        self._validation_key = None if self._stopped else key
        view.show_errors(view.fold_errors)
        view.note.show_with_tip("")
        if self._fit.result is not None and not self._stopped:
            view.show_errors(view.fold_errors, "…", "…")
            work = partial(_validated, dataset)
            self._validator.submit(work, self._show_validation, refused=self._refuse_validation)

    def _show_validation(self, found: CrossValidation) -> None:
        self.reported.emit()
        # An error that one fold dominates is known to no better than its size.
        is_sharp = found.test_error < found.test / 2
        test = quantity(found.test, found.test_error) if is_sharp else f"about {_short(found.test)}"
        self.view.show_errors(self.view.fold_errors, _short(found.training), test)
        if found.failed_folds:
            self.view.note.show_with_tip(f"The fit failed in {found.failed_folds} of the folds.")

    def _refuse_validation(self, error: InputError) -> None:
        self.view.show_errors(self.view.fold_errors)
        self.view.note.show_with_tip(str(error))

    def _scan(self, dataset: Dataset) -> None:
        """It depends on the points and the penalty, but not on the model in use."""
        degree, setup = _degree(dataset), dataset.model
        highest = min(max(validation.DEFAULT_DEGREE, degree or 0), families.MOST_OF["poly"])
        flat = alone(dataset).with_model(replace(setup, formula="c0", parameters={}, solver="auto"))
        key = fingerprints.fingerprint(flat), dataset.hold_out, highest
        if key != self._scan_key:
            self._scanner.drop()
            self.scan, self._scan_key = None, None if self._stopped else key
            self.view.show_scan(None, "Stopped." * self._stopped)
            if not self._stopped:
                self._scanner.submit(
                    partial(_scanned, flat, highest),
                    self._show_scan,
                    progress=lambda share: self.view.show_scan(
                        None, f"Trying each degree… {share:.0%}"
                    ),
                    refused=lambda error: self.view.show_scan(None, str(error)),
                )
        elif self.scan is not None and degree != self._marked:
            self._show_scan(self.scan)

    def _show_scan(self, scan: DegreeScan) -> None:
        self.scan, self._marked = scan, _degree(self._store.dataset)
        self.view.show_scan(degree_chart(scan, self._marked))
        self._show_buttons()

    def _show_buttons(self) -> None:
        view, busy = self.view, self._validator.busy or self._scanner.busy
        view.stop_button.setVisible(self._stopped or busy)
        view.stop_button.setText("Resume" if self._stopped else "Stop")
        is_offered = self.scan is not None and self.scan.best != self._marked
        view.use_button.setVisible(is_offered and not (self._stopped or busy))
        view.use_button.setText(f"Use degree {self.scan.best}" if self.scan else "")
