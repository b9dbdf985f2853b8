"""Keeps a copy of unsaved work, and finds the copies that a crash left behind.

A window locks one folder for each unsaved project. A folder whose lock can be taken has
lost its window.
"""

import json
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal

from curvewright.data.progress import Tick
from curvewright.errors import InputError
from curvewright.files import replacing, user_folder
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import delay
from curvewright.gui.store import Store
from curvewright.project.history import Origin, Revision, Work
from curvewright.project.storage.project_file import SUFFIX, save_project
from curvewright.project.table.cell_text import no_tick

DELAY_MS = 3000
"""From the first unsaved edit. A large table waits 1 s more for each million cells."""


@dataclass(frozen=True)
class Description:
    name: str
    project: Path | None
    time: datetime
    stamp: str = ""


class Slot:
    """One project's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.path = folder / f"work{SUFFIX}"
        self.revision: Revision | None = None
        """The one that was last written."""
        self._about = folder / "about.json"
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # Only the end of its process frees a lock, never its age.

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def write(self, work: Work, tick: Tick) -> None:
        project, stamp = work.origin.project, work.origin.stamp
        with replacing(self._about) as file:
            about = {"name": work.name, "project": project and str(project), "stamp": stamp}
            file.write(json.dumps(about).encode())
        save_project(self.path, work.dataset, tick)
        self.revision = work.revision

    def prepare(self) -> None:
        """Raises ``InputError``."""
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            self.claim()
            self._folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{self._folder} could not be made: {error.strerror}.") from error

    def describe(self) -> Description | None:
        """None if the folder holds no work."""
        try:
            time = datetime.fromtimestamp(self.path.stat().st_mtime)
        except OSError:
            return None
        with suppress(OSError, ValueError, KeyError, TypeError):
            about = json.loads(self._about.read_bytes())
            project = Path(about["project"]) if about["project"] else None
            return Description(str(about["name"]), project, time, str(about.get("stamp", "")))
        return Description("", None, time)

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self.release()


def _root() -> Path:
    return user_folder() / "recovery"


def claim_orphan() -> tuple[Slot, Description] | None:
    """The latest work that no running window owns. The caller releases or discards it."""
    found = []
    for folder in _root().glob("*"):
        if folder.is_dir() and (slot := Slot(folder)).claim():
            if description := slot.describe():
                found.append((slot, description))
            else:
                slot.discard()
    found.sort(key=lambda pair: pair[1].time)
    for slot, _ in found[:-1]:
        slot.release()
    return found[-1] if found else None


class Autosave(QObject):
    failed = Signal(str)
    """Sent once, until a copy has been written again."""

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._slots: dict[Origin, Slot] = {}
        self._is_failing = False
        self._engine = Engine(self)
        self.timer = delay(self, DELAY_MS, self._write)
        store.changed.connect(self.follow)

    def follow(self) -> None:
        """Call when the project has changed or has been saved."""
        unsaved = self._store.history.unsaved
        self._keep_only(unsaved)
        if not unsaved:
            self.timer.stop()
        elif not self.timer.isActive():
            tables = [sheet.table for sheet in self._store.dataset.project.sheets]
            self.timer.start(DELAY_MS + sum(t.row_count * len(t.columns) for t in tables) // 1000)

    def adopt(self, slot: Slot, origin: Origin) -> None:
        """Goes on in the folder that the work was recovered from, so that it is never uncopied."""
        self._slots[origin] = slot

    def shut_down(self) -> None:
        """Unsaved work that the user has not given up is kept for recovery."""
        self.timer.stop()
        self._engine.shut_down()
        kept = [each for each in self._store.history.unsaved if not each.is_given_up]
        self._keep_only(kept)
        for work in kept:
            with suppress(InputError):
                self._slot_for(work).write(work, no_tick)
        while self._slots:
            self._slots.popitem()[1].release()

    def _keep_only(self, works: Sequence[Work]) -> None:
        for origin in self._slots.keys() - {each.origin for each in works}:
            self._engine.shut_down()
            self._slots.pop(origin).discard()

    def _slot_for(self, work: Work) -> Slot:
        """Raises ``InputError``."""
        if work.origin not in self._slots:
            self._slots[work.origin] = Slot(_root() / uuid.uuid4().hex)
        self._slots[work.origin].prepare()
        return self._slots[work.origin]

    def _write(self) -> None:
        if self._engine.busy:
            self.follow()
            return
        history = self._store.history
        try:
            copies = [(self._slot_for(work), work) for work in history.unsaved]
        except InputError as error:
            self._fail(error)
            return
        present = history.origin

        def write(channel: Channel) -> None:
            for slot, work in copies:
                # A refit changes the present project, but not its revision.
                if work.origin is present or slot.revision is not work.revision:
                    slot.write(work, channel.tick)

        self._engine.submit(write, self._succeed, refused=self._fail)

    def _succeed(self, _: None) -> None:
        self._is_failing = False

    def _fail(self, error: InputError) -> None:
        if not self._is_failing:
            self.failed.emit(f"No copy is being kept in case of a crash. {error}")
        self._is_failing = True
