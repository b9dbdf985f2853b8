"""Fits, one after another, whatever an edit has put out of date besides the fit on show."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from curvewright.errors import InputError
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.store import Cause, Change, Store
from curvewright.project import following, runs
from curvewright.project.scheduler import Scheduler, with_run_of
from curvewright.project.state import Run


class OtherFits(QObject):
    refused = Signal()
    caught_up = Signal()

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._engine = store, Engine(self)
        self._origin = store.history.origin
        self.scheduler = Scheduler()
        self._is_awaited = False

    @property
    def busy(self) -> bool:
        return self._engine.busy

    def follow(self, change: Change, is_automatic: bool) -> None:
        """Undo and redo bring back exactly what was there, and so does opening a project."""
        before, after = change.before.project, change.after.project
        is_opened = self._store.history.origin is not self._origin
        if is_opened or change.cause == Cause.HISTORY:
            self._origin = self._store.history.origin
            self.scheduler.clear()
            self._engine.drop()
        self._is_awaited &= change.cause == Cause.AMENDMENT
        is_saved = is_opened and any(fit.runs for fit in after.fits)
        if is_automatic and change.cause != Cause.HISTORY and not is_saved:
            self.scheduler.follow(before, after)
            if change.switched:  # Its fit may have been under way.
                self.scheduler.want([change.before.fit])
                self.scheduler.want_sources(change.after)
            self._go_on()

    def fit_all(self) -> None:
        self.scheduler.want(self._store.dataset.project.fits)
        self._go_on()

    def fit_sources(self) -> None:
        """Those that the table on show waits for. ``caught_up`` tells when its fit can follow."""
        self._is_awaited = following.is_waiting(self._store.dataset)
        self.scheduler.want_sources(self._store.dataset)
        self._go_on()

    def _go_on(self) -> None:
        if self._engine.busy or (other := self.scheduler.next(self._store.dataset)) is None:
            return

        def done(run: Run) -> None:
            before = self._store.dataset
            self._store.amend(partial(with_run_of, fitted=other, run=run))
            if self._store.dataset is not before:
                self.scheduler.want_sources(self._store.dataset)
            if self._is_awaited and not following.is_waiting(self._store.dataset):
                self._is_awaited = False
                self.caught_up.emit()
            self._go_on()

        def refused(error: InputError) -> None:
            self.scheduler.refuse(other, str(error))
            self.refused.emit()
            self._go_on()

        def work(job: Channel) -> Run:
            return following.prepared(other, runs.fitted(other, cancelled=job.cancelled))

        self._engine.submit(work, done, refused=refused)
