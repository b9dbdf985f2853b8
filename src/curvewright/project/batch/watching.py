"""A batch that follows its folder: each file is fitted once it rests, and again if it changes."""

import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from curvewright.files import FileStamp, file_stamp, readable
from curvewright.fitting.monitor import CancelFlag
from curvewright.project.batch import sources
from curvewright.project.batch.running import fit_each
from curvewright.project.batch.sources import BatchItem
from curvewright.project.dataset import Dataset
from curvewright.project.state import FitRecord
from curvewright.project.table.cell_text import natural_order

REST_SECONDS = 2.0
"""A file must be unchanged for so long. That doubles each time that it goes on after all."""
_NOT_FINAL = "The file is still being written, so this is not final."

Outcomes = dict[BatchItem, FitRecord | str]


@dataclass
class _File:
    stamp: FileStamp
    since: float
    rest: float
    is_fitted: bool = False


def _ends_a_line(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - 2))
        return file.read().rstrip(b"\0").endswith((b"\n", b"\r"))
    return False


class FolderWatch:
    """Only one thread at a time may ``look``. Any other may read its attributes."""

    def __init__(self, folder: Path, setup: Dataset, known: Mapping[BatchItem, FitRecord | str]):
        """``known`` are the rows of an earlier batch. They stand until their files are refitted."""
        self.folder, self.setup = folder, setup
        self.outcomes: Outcomes = dict(known)
        """Another object whenever it has changed."""
        self.unfinished: list[str] = []
        """The names of the files that are still being written."""
        self._files: dict[BatchItem, _File] = {}

    def look(self, cancelled: CancelFlag) -> None:
        """Raises ``InputError`` if the folder cannot be read."""
        outcomes, now = dict(self.outcomes), time.monotonic()
        stamps = {}
        for path in sources.files_in(self.folder):
            with suppress(OSError):  # It has just gone.
                stamps[BatchItem(readable(path.name), str(path))] = file_stamp(path)
        for item in self._files.keys() - stamps.keys():
            # The fit of a file that has gone is kept, unless the file is here by another name.
            if self._files.pop(item).stamp in stamps.values() or isinstance(
                outcomes.get(item), str
            ):
                outcomes.pop(item, None)
        for item, stamp in stamps.items():
            file = self._files.setdefault(item, _File(stamp, now, REST_SECONDS))
            if stamp != file.stamp:
                self._files[item] = _File(stamp, now, file.rest * (2 if file.is_fitted else 1))
                if isinstance(old := outcomes.get(item), FitRecord) and old.note != _NOT_FINAL:
                    outcomes[item] = replace(old, note=_NOT_FINAL)
        waiting = {item: file for item, file in self._files.items() if not file.is_fitted}
        due = [item for item, file in waiting.items() if now - file.since >= file.rest]
        outcomes |= self._fitted(due, cancelled) if due else {}
        self.unfinished = [item.name for item, file in waiting.items() if not file.is_fitted]
        if outcomes != self.outcomes:
            self.outcomes = dict(sorted(outcomes.items(), key=lambda it: natural_order(it[0].name)))

    def _fitted(self, due: list[BatchItem], cancelled: CancelFlag) -> Outcomes:
        # Where several files, and most, end in mid-line, that is how the instrument finishes them.
        cut = sum(not _ends_a_line(Path(item.path)) for item in self._files)
        prepare = partial(sources.prepared, self.setup, growing=cut <= max(1, len(self._files) / 2))
        outcomes = {}
        with closing(fit_each(prepare, due, cancelled=cancelled)) as arrivals:
            for index, outcome in arrivals:
                item, file = due[index], self._files[due[index]]
                # One that is locked is tried again, and so is one that changed while it was read.
                with suppress(OSError), Path(item.path).open("rb"):
                    if file_stamp(Path(item.path)) == file.stamp:
                        outcomes[item], file.is_fitted = outcome, True
        return outcomes
