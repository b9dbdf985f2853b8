"""Keeps the project's batch up with its folder. All its files together are one undo step."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.events import delay
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Notice, Tone
from curvewright.project.batch import batches
from curvewright.project.batch.sources import BatchItem
from curvewright.project.batch.watching import FolderWatch, Outcomes
from curvewright.project.dataset import Dataset
from curvewright.wording.text import counted

LOOK_MS = 500


def folder_of(batch: Dataset | None) -> Path | None:
    """The one that has all its files."""
    files = [Path(each.file) for each in batch.setup.members if each.file] if batch else []
    folders = {each.parent for each in files}
    return folders.pop() if len(folders) == 1 else None


def _outcomes_of(batch: Dataset) -> Outcomes:
    pairs = zip(batch.setup.members, batch.fit.run.outcomes if batch.fit.run else (), strict=False)
    return {BatchItem(each.name, each.file): outcome for each, outcome in pairs if outcome}


class FolderFollower(QObject):
    stopped = Signal()

    def __init__(self, store: Store, notice: Notice, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._notice, self._engine = store, notice, Engine(self)
        self._timer = delay(self, LOOK_MS, self._look)
        self._watch: FolderWatch | None = None
        self._origin = store.history.origin
        self._fit_id = ""
        """Of its batch, once the project has that."""
        store.changed.connect(self._on_change)

    def start(self, folder: Path, setup: Dataset, batch: Dataset | None = None) -> None:
        """With a ``batch``, it goes on from that one's rows."""
        self._watch = FolderWatch(folder, setup, _outcomes_of(batch) if batch else {})
        self._origin, self._fit_id = self._store.history.origin, batch.fit.id if batch else ""
        self._look()

    def stop(self) -> None:
        if self._watch is not None:
            self._watch = None
            self._engine.drop()
            self._notice.clear()
        self.stopped.emit()

    def _on_change(self) -> None:
        """It ends when its batch is undone, or another project is opened."""
        fits = (fit.id for fit in self._store.dataset.project.fits)
        is_gone = self._fit_id and self._fit_id not in fits
        if self._watch and (is_gone or self._store.history.origin is not self._origin):
            self.stop()

    def _look(self) -> None:
        if (watch := self._watch) is not None:
            self._engine.submit(
                lambda channel: watch.look(channel.cancelled),
                lambda _: self._take(watch),
                refused=self._warn,
            )

    def _take(self, watch: FolderWatch) -> None:
        self._timer.start()
        text = f"Following {watch.folder}."
        if names := watch.unfinished:
            text += f" Waiting for {counted(len(names), 'file')} to be finished: {names[0]}"
            text += " and more." if names[1:] else "."
        self._notice.show_message(text, Tone.WAITING)
        batch = batches.batch_in(self._store.dataset) if self._fit_id else None
        if not watch.outcomes or (batch and _outcomes_of(batch) == watch.outcomes):
            return
        edit = partial(
            batches.with_batch,
            setup=watch.setup,
            fitted=list(watch.outcomes),
            outcomes=list(watch.outcomes.values()),
            is_same=bool(batch),
        )
        if batch:
            self._store.amend(edit, is_work=True)
        else:
            self._store.edit("Fit a batch", edit)
            made = batches.batch_in(self._store.dataset)
            self._fit_id = made.fit.id if made else ""

    def _warn(self, error: InputError) -> None:
        self._timer.start()
        self._notice.show_message(f"{error} The rows so far are kept.", Tone.WARNING)
