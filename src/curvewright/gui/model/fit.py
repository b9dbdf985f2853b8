"""Runs fits on the engine: when asked, and by itself after an edit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence

from curvewright.errors import InputError
from curvewright.fitting.result import Action, FitResult, Progress, Remedy, Status
from curvewright.fitting.run import better_minimum, estimate_start
from curvewright.fitting.solvers import AUTOMATIC, GLOBAL_SOLVERS
from curvewright.fitting.verdict.findings import has_misfit
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import delay
from curvewright.gui.model.other_fits import OtherFits
from curvewright.gui.store import Cause, Change, Edit, Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.icons import icon
from curvewright.project import fingerprints, following, inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits, pin_edits
from curvewright.project.edits.remedies import with_remedy
from curvewright.project.state import FitRecord, Run

if TYPE_CHECKING:
    from curvewright.analysis.discovery.missing_term import MissingTerm

_NOTICEABLE_MS = 150
"""A fit that is over sooner is never announced, so that the window does not flicker."""


def _lacks_values(dataset: Dataset) -> bool:
    try:
        names = inputs.model_of(dataset).parameters
    except InputError:
        return False
    return any(dataset.model.parameter(name).value is None for name in names)


def _starting_values(dataset: Dataset, channel: Channel) -> dict[str, float]:
    """Raises what would stop a fit, so that the user hears of it before pressing Fit."""
    if not dataset.model.formula.strip():
        inputs.observations_of(dataset)
        return {}
    request = inputs.request_of(dataset)
    return estimate_start(request, channel.cancelled) if _lacks_values(dataset) else {}


class FitController(QObject):
    changed = Signal()
    """After every change of the project, and whenever one of the attributes changes."""
    progressed = Signal(object)
    """Carries a ``Progress``, and then None when the fit has ended."""

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._engine, self._background_search = Engine(self), Engine(self)
        self._fingerprint = self._state = ""
        """Of the member on show, and of all the members of its fit."""
        self._applying = self._streamed = False
        self._better: tuple[FitRecord, FitResult] | None = None
        self._missing: tuple[FitRecord, MissingTerm] | None = None
        self.refusal: InputError | None = None
        """Why the set-up cannot be fitted."""
        self.running = False
        """Whether a fit, or the estimate of its starting values, is under way."""
        self.slow = False
        """Whether it has run for long enough to be worth a mention."""
        self._slow_timer = delay(self, _NOTICEABLE_MS, self._become_slow)
        self._announce_soon = delay(self, 0, self.changed.emit)
        self.others = OtherFits(store, self)
        self.others.caught_up.connect(self.fit)
        self._make_actions()
        self._engine.busy_changed.connect(self._on_busy_changed)
        store.changed.connect(self._follow)

    def _make_actions(self) -> None:
        tip = "Fit the model to the data (Ctrl+Return)"
        self.fit_action = command(self, "&Fit", self.fit, tip=tip)
        self.fit_action.setShortcuts([QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")])
        tip = "Stop the fit, and keep its best values on offer (Esc)"
        self.stop_action = command(self, "&Stop", self._engine.stop, "Esc", tip)
        for action, name in ((self.fit_action, "fit"), (self.stop_action, "stop")):
            action.setIcon(icon(name))
            action.setEnabled(False)
        tip = "Fit again whenever the model or the data change"
        self.refit_action = command(
            self, "Refit &Automatically", self._catch_up, tip=tip, checked=True
        )

    @property
    def result(self) -> FitResult | None:
        """``fingerprints.current_result``, without another pass over the rows."""
        record = self._store.dataset.record
        return record.result if record and record.fingerprint == self._fingerprint else None

    @property
    def better(self) -> FitResult | None:
        """A clearly better fit than the one on show, if the background search has found one."""
        if self._better and self._better[0] is self._store.dataset.record and self.result:
            return self._better[1]
        return None

    @property
    def missing(self) -> "MissingTerm | None":
        """The term that would remove a pattern, if the background search has found one."""
        if self._missing and self._missing[0] is self._store.dataset.record and self.result:
            return self._missing[1]
        return None

    def add_missing(self) -> None:
        if (term := self.missing) is not None:

            def edit(dataset: Dataset) -> Dataset:
                longer = fit_edits.with_formula(dataset, term.formula)
                return fit_edits.with_values(longer, term.result.values)

            self.edit_and_polish(term.label, edit)

    def fit(self) -> None:
        """A fit that the user has asked for is an undo step of its own."""
        self.others.fit_sources()
        self._start(own_step=True)

    def apply(self, remedy: Remedy) -> None:
        """The remedy and the fit that follows it are one undo step."""
        before = self._store.dataset
        with self._without_refit():
            self._store.edit(remedy.label, lambda dataset: with_remedy(dataset, remedy))
        solver = "lm" if remedy.action == Action.USE_VALUES else None
        self._start(own_step=self._store.dataset is before, solver=solver)

    def edit_and_polish(self, label: str, edit: Edit) -> None:
        """An edit that sets a guess worth keeping to: its refit goes to the nearest minimum."""
        with self._without_refit():
            self._store.edit(label, edit)
        if self.refit_action.isChecked() and self._fingerprint:
            self._start(own_step=False, solver="lm")
        else:
            self._background_search.drop()
            self._prepare(lambda: None)

    def accept_better(self) -> None:
        if (better := self.better) is not None:
            with self._without_refit():
                self._store.edit(
                    "Use the better fit", lambda it: runs.with_run(it, runs.run_of(it, better))
                )

    @contextmanager
    def _without_refit(self) -> Iterator[None]:
        """For edits of our own."""
        self._applying = True
        try:
            yield
        finally:
            self._applying = False

    def _follow(self, change: Change) -> None:
        dataset, cause = change.after, change.cause
        earlier, self._fingerprint = self._state, fingerprints.fingerprint(dataset)
        self._state = fingerprints.fingerprint_of_all(dataset) if self._fingerprint else ""
        moved = self._state != earlier or not earlier or cause in (Cause.RESET, Cause.HISTORY)
        restored = dataset.record is not change.before.record
        if not self._applying and (moved or cause == Cause.EDIT):
            unset = _lacks_values(dataset) and not (self.running and _lacks_values(change.before))
            unset = unset and not fingerprints.refusal(dataset)
            if moved or restored:
                self._engine.drop()
                self._background_search.drop()
            if self._may_refit(change) and (
                unset or (moved and not fingerprints.is_current(dataset))
            ):
                self._start(own_step=False)
            elif not self.running and (moved or unset or self.refusal):
                self._prepare(lambda: None)
        self.others.follow(change, self.refit_action.isChecked())
        self.fit_action.setEnabled(bool(dataset.model.formula.strip()))
        self.changed.emit()

    def _may_refit(self, change: Change) -> bool:
        """Undo and redo bring back exactly what was there, and so does opening a project."""
        is_opened = change.cause == Cause.RESET and not change.switched
        if change.cause == Cause.HISTORY or (is_opened and change.after.fit.runs):
            return False
        return self.refit_action.isChecked() and bool(self._fingerprint)

    def _catch_up(self) -> None:
        if self.refit_action.isChecked():
            self.others.fit_all()
            if self._fingerprint and not fingerprints.is_current(self._store.dataset):
                self.fit()

    def _start(self, *, own_step: bool, solver: str | None = None) -> None:
        chosen = solver or self._store.dataset.model.solver
        launch = partial(self._launch, chosen, own_step)
        if chosen != AUTOMATIC and _lacks_values(self._store.dataset):
            self._prepare(launch)
        else:
            launch()

    def _prepare(self, then: Callable[[], None]) -> None:
        """Checks the set-up and sets the sliders that have no value yet."""

        def done(values: dict[str, float]) -> None:
            reason = fingerprints.refusal(self._store.dataset)
            self.refusal = InputError(reason) if reason else None
            with self._without_refit():
                self._store.amend(lambda now: fit_edits.with_missing_values(now, values))
            then()
            self.changed.emit()

        dataset = self._store.dataset
        self._engine.submit(partial(_starting_values, dataset), done, refused=self._refuse)
        if _lacks_values(dataset):
            self._begin()

    def _launch(self, solver: str, own_step: bool) -> None:
        self._background_search.drop()
        dataset = self._store.dataset
        self._engine.submit(
            lambda job: following.prepared(
                dataset, runs.fitted(dataset, solver, job.report, job.cancelled)
            ),
            partial(self._finish, own_step),
            progress=partial(self._stream, own_step),
            refused=self._refuse,
        )
        self._begin()

    def _begin(self) -> None:
        self.refusal, self.running = None, True
        self.stop_action.setEnabled(True)
        if not self._slow_timer.isActive():
            self._slow_timer.start()
        self.changed.emit()

    def _become_slow(self) -> None:
        self.slow = True
        self.changed.emit()

    def _stream(self, asked_for: bool, progress: Progress) -> None:
        if asked_for or self.slow:
            self._streamed = True
            self.progressed.emit(progress)

    def _on_busy_changed(self, busy: bool) -> None:
        if busy:
            return
        self._slow_timer.stop()
        self.running = self.slow = False
        self.stop_action.setEnabled(False)
        if self._streamed:
            self._streamed = False
            self.progressed.emit(None)
        # The outcome, if there is one, is delivered first, so no view sees the moment in between.
        self._announce_soon.start()

    def _refuse(self, error: InputError) -> None:
        self.refusal = error
        self.changed.emit()

    def _finish(self, own_step: bool, run: Run) -> None:
        apply = partial(self._store.edit, "Fit") if own_step else self._store.amend
        with self._without_refit():
            apply(lambda dataset: pin_edits.with_run(dataset, run))
        dataset = self._store.dataset
        if fingerprints.refusal(dataset):
            self._prepare(lambda: None)  # The refusal itself has a remedy, which the run does not.
        if (record := dataset.record) is None or (result := record.result).joint:
            return
        is_local = result.solver not in GLOBAL_SOLVERS and result.status != Status.CANCELLED
        is_misfit = has_misfit(result.findings)

        def search(channel: Channel) -> "tuple[FitResult | None, MissingTerm | None]":
            request = inputs.request_of(dataset)
            better = better_minimum(request, result, channel.cancelled) if is_local else None
            if better or not is_misfit:
                return better, None
            from curvewright.analysis.discovery.missing_term import missing_term  # Slow to load.

            return None, missing_term(request, result, channel.cancelled)

        def found(news: "tuple[FitResult | None, MissingTerm | None]") -> None:
            better, missing = news
            self._better = (record, better) if better else None
            self._missing = (record, missing) if missing else None
            self.changed.emit()

        if is_local or is_misfit:
            self._background_search.submit(search, found)
