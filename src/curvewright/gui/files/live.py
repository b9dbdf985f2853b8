"""Follow the File: takes in the rows that an instrument appends, as they come."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from curvewright.data.options import Reading, ReadOptions
from curvewright.data.progress import Tick
from curvewright.errors import InputError
from curvewright.files import FileStamp, explaining_failure, file_stamp
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import delay
from curvewright.gui.files.importing import skipped_note
from curvewright.gui.files.opening import FilesController
from curvewright.gui.files.reloading import read_again, source_of
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.table.table_grid import TableGrid
from curvewright.gui.widgets.notice import Notice, Offer, Tone
from curvewright.project.dataset import Dataset
from curvewright.project.state import Taken
from curvewright.project.table.growing import followed, grown
from curvewright.wording.text import counted

LOOK_MS = 300
_REST = 2
"""The pause after a reading is so many times as long as it took, which leaves time for the user."""


@dataclass(frozen=True)
class _Watch:
    """What the last look at a table's file found."""

    stamp: tuple[FileStamp, ReadOptions] | None = None
    taken: Taken | None = None
    """While these two hold, there is nothing new."""
    reading: Reading | None = None
    """The last that continued the table. It brings back rows that Undo has taken with it."""
    note: str = ""
    trouble: str = ""
    is_lasting: bool = False
    """Whether two looks found trouble. A file that is being rewritten is short for a moment."""


def _looked_at(dataset: Dataset, path: Path, last: _Watch, tick: Tick) -> tuple[Dataset, _Watch]:
    source, stamp = dataset.source, None
    try:
        with explaining_failure("read", path):
            stamp = file_stamp(path), source.options
        if (stamp, source.taken) == (last.stamp, last.taken):
            return dataset, replace(last, is_lasting=bool(last.trouble))
        known = last.reading if stamp == last.stamp and not last.trouble else None
        reading = known or read_again(dataset, path, tick)
        dataset, index = grown(dataset, reading)
    except InputError as error:
        with suppress(InputError):
            dataset = grown(dataset, last.reading)[0] if last.reading else dataset
        if isinstance(error.__cause__, OSError):
            stamp = None  # The end of a lock does not change it.
        taken, is_lasting = dataset.source.taken, bool(last.trouble)
        return dataset, _Watch(stamp, taken, last.reading, "", str(error), is_lasting)
    note = "Its last line is left out until it is finished. " if reading.is_unfinished else ""
    return dataset, _Watch(
        stamp, dataset.source.taken, reading, note + skipped_note(reading, index)
    )


class FileFollower(QObject):
    """It looks, rather than waits for the system's word, which network drives do not give."""

    def __init__(
        self,
        store: Store,
        files: FilesController,
        fit: FitController,
        grid: TableGrid,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._store, self._files, self._fit, self._grid = store, files, fit, grid
        self._engine = Engine(self)
        self._watches: dict[str, _Watch] = {}
        """By the ids of tables, in the order of their turns."""
        self._timer = delay(self, LOOK_MS, self._look)
        self.notice = Notice(window)
        files.follow_action.triggered.connect(
            lambda is_on: self._switch(store.dataset, is_on=is_on)
        )
        store.changed.connect(self._on_change)
        self._show()

    def _switch(self, member: Dataset, *, is_on: bool) -> None:
        def edit(dataset: Dataset) -> Dataset:
            own = dataset.find(member.key) or dataset
            return _seen_from(dataset, own.with_source(is_followed=is_on))

        self._store.edit("Follow the File" if is_on else "Stop Following", edit)

    def _on_change(self, change: Change) -> None:
        tables = followed(change.after)
        kept = {key: watch for key, watch in self._watches.items() if key in tables}
        self._watches = {key: _Watch() for key in tables if key not in kept} | kept
        is_idle = not (self._engine.busy or self._timer.isActive())
        if tables and (is_idle or change.cause == Cause.HISTORY):
            self._timer.start(0)
        self._show()

    @property
    def _must_wait(self) -> bool:
        """New rows would cut short a fit, a slow edit, a drag, or the typing of a cell."""
        is_working = self._fit.running or self._fit.others.busy or self._store.engine.busy
        is_typing = self._grid.state() == TableGrid.State.EditingState
        return is_working or is_typing or bool(QApplication.mouseButtons())

    def _look(self) -> None:
        if not self._watches:
            return
        if self._must_wait:
            self._timer.start(LOOK_MS)
            return
        key, last = next(iter(self._watches.items()))
        shown, began = self._store.dataset, time.monotonic()
        member = followed(shown)[key]
        locate = partial(source_of, member, self._store.history.origin.project)

        def work(channel: Channel) -> tuple[Dataset, _Watch]:
            after, watch = _looked_at(member, locate(), last, channel.tick)
            if after is member:
                return shown, watch
            self._store.points_cache.prepare(after := _seen_from(shown, after), channel.tick)
            return after, watch

        def done(outcome: tuple[Dataset, _Watch]) -> None:
            after, watch = outcome
            if self._watches.pop(key, None):
                self._watches[key] = watch
            pause = max(
                LOOK_MS / max(1, len(self._watches)), _REST * 1e3 * (time.monotonic() - began)
            )
            self._timer.start(round(pause))
            if after is not shown:
                if self._store.dataset is shown and not self._must_wait:
                    self._store.amend(lambda _: after, is_work=True)
                else:
                    self._timer.start(0)  # The rows have been read, and need only be added again.
            self._show()

        self._engine.submit(work, done)

    def _show(self) -> None:
        shown = self._store.dataset
        self._files.follow_action.setChecked(shown.source.is_followed)
        tables = followed(shown)
        if not tables:
            self.notice.clear()
            return
        # Trouble with any file comes first, and then the table on show.
        key = max(tables, key=lambda it: (self._watches[it].is_lasting, it == shown.sheet.id))
        member, watch = tables[key], self._watches[key]
        stop = Offer("Stop Following", partial(self._switch, member, is_on=False))
        rows = counted(member.table.row_count, "row")
        if watch.is_lasting:
            tip = "Take the file as it is now. Undo brings back these rows."
            again = Offer("Reload", partial(self._reload, member), tip)
            text = f"{watch.trouble} The table keeps its {rows}."
            self.notice.show_message(text, Tone.WARNING, [again, stop])
        else:
            text = f"Following {Path(member.source.path).name}: {rows}. {watch.note}"
            self.notice.show_message(text.strip(), Tone.WAITING, [stop])

    def _reload(self, member: Dataset) -> None:
        self._store.show(member)
        self._files.reload_action.trigger()


def _seen_from(shown: Dataset, edited: Dataset) -> Dataset:
    """The edited project, with the same member on show."""
    return edited.find(shown.key) or edited
