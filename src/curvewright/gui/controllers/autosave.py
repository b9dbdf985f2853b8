"""Keeps a copy of unsaved work, and finds the copies that a crash left behind.

Each window holds the lock of one folder. A folder whose lock can be taken has lost its window.
"""

import json
import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal

from curvewright.data.progress import Tick
from curvewright.document.cell_text import no_tick
from curvewright.document.project import SUFFIX, save_project
from curvewright.document.state import Document
from curvewright.errors import InputError
from curvewright.files import replacing, user_folder
from curvewright.gui.engine import Engine
from curvewright.gui.events import delay
from curvewright.gui.store import Store

DELAY_MS = 3000
"""From the first unsaved edit. A large table waits 1 s more for each million cells."""


@dataclass(frozen=True)
class Description:
    name: str
    project: Path | None
    time: datetime


class Slot:
    """One window's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.path = folder / f"work{SUFFIX}"
        self._about = folder / "about.json"
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)  # Only the end of its process frees a lock, never its age.

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def write(self, document: Document, project: Path | None, tick: Tick) -> None:
        with replacing(self._about) as file:
            about = {"name": document.dataset.name, "project": project and str(project)}
            file.write(json.dumps(about).encode())
        save_project(self.path, document, tick)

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
            return Description(project.name if project else str(about["name"]), project, time)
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
        self._slot = Slot(_root() / uuid.uuid4().hex)
        self._is_failing = False
        self._engine = Engine(self)
        self.timer = delay(self, DELAY_MS, self._write)
        store.changed.connect(self.follow)

    def follow(self) -> None:
        """Call when the document has changed or has been saved."""
        if not self._store.history.modified:
            self._forget()
        elif not self.timer.isActive():
            tables = [dataset.table for dataset in self._store.document.datasets]
            self.timer.start(DELAY_MS + sum(t.row_count * len(t.columns) for t in tables) // 1000)

    def adopt(self, slot: Slot) -> None:
        """Goes on in the folder that the work was recovered from, so that it is never uncopied."""
        self._forget()
        self._slot = slot
        self.follow()

    def shut_down(self, *, keep: bool) -> None:
        self.timer.stop()
        self._engine.shut_down()
        if not keep:
            self._slot.discard()
            return
        with suppress(InputError):
            self._slot.prepare()
            self._slot.write(self._store.document, self._store.history.origin.project, no_tick)
        self._slot.release()

    def _forget(self) -> None:
        self.timer.stop()
        self._engine.shut_down()
        self._slot.discard()

    def _write(self) -> None:
        if self._engine.busy:
            self.follow()
            return
        slot, document = self._slot, self._store.document
        project = self._store.history.origin.project
        try:
            slot.prepare()
        except InputError as error:
            self._fail(error)
            return
        self._engine.submit(
            lambda channel: slot.write(document, project, channel.tick),
            self._succeed,
            refused=self._fail,
        )

    def _succeed(self, _: None) -> None:
        self._is_failing = False

    def _fail(self, error: InputError) -> None:
        if not self._is_failing:
            self.failed.emit(f"No copy is being kept in case of a crash. {error}")
        self._is_failing = True
