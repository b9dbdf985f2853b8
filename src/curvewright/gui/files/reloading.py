"""Reads the file of the data set on show again: as before, or with other options."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from curvewright.data.options import COLUMNS, MATRIX, Reading, ReadOptions
from curvewright.data.progress import Tick
from curvewright.data.reading import read_file
from curvewright.data.surfaces import COLUMN_NAMES
from curvewright.gui.files.importing import skipped_note
from curvewright.gui.files.opening import FilesController
from curvewright.gui.store import Store
from curvewright.project.dataset import Dataset
from curvewright.project.importing import Importer
from curvewright.project.opening import dataset_in
from curvewright.project.table.reloading import reloaded, same_table, with_model_of


def source_of(dataset: Dataset, project: Path | None) -> Path:
    """A project that was moved together with its data finds the file beside itself."""
    source = Path(dataset.source.path)
    beside = project.with_name(source.name) if project else source
    return beside if beside.is_file() and not source.exists() else source


def read_again(old: Dataset, path: Path, tick: Tick) -> Reading:
    """A matrix stays one, and columns stay columns, whatever the new numbers look like."""
    read = partial(read_file, path, progress=tick, growing=old.source.is_followed)
    reading = read(options := old.source.options)
    names = {old.source.names.get(it, it) for it in old.table.places.keys() - old.computed}
    layout = MATRIX if names <= {"", *COLUMN_NAMES} else COLUMNS
    if len(reading.tables) == 1 and reading.options.layout not in (None, layout):
        reading = read(replace(options, layout=layout))
    return reading


class Reloading:
    def __init__(self, store: Store, files: FilesController) -> None:
        self._store, self._files = store, files
        files.reload_wanted.connect(self.reload)
        files.options_wanted.connect(self.show_options)

    def _source(self) -> Path:
        return source_of(self._store.dataset, self._store.history.origin.project)

    def reload(self) -> None:
        path, old = self._source(), self._store.dataset

        def done(reading: Reading) -> None:
            if not self._is_on_show(old):
                return
            if reading.doubt or (index := same_table(old, reading.tables)) is None:
                self.show_options()
            else:
                self._take_again(path, reading, index, old.source.options)

        self._files.load(path.name, partial(read_again, old, path), done)

    def show_options(self) -> None:
        path, old = self._source(), self._store.dataset

        def take(reading: Reading, index: int) -> None:
            if same_table(old, reading.tables) in (index, None):
                self._take_again(path, reading, index, reading.options, is_seen=True)
                return
            fresh = dataset_in(path, reading, index, reading.options)
            if self._store.dataset.table_count > 1:
                self._store.add(with_model_of(fresh, old))
            else:
                self._files.open_table(fresh)

        self._files.preview.show(Importer.of_file(path), take, old.source.options, old.source.index)

    def _take_again(
        self, path: Path, reading: Reading, index: int, options: ReadOptions, is_seen: bool = False
    ) -> None:
        old, origin = self._store.dataset, self._store.history.origin
        skipped = "" if is_seen else skipped_note(reading, index)

        def work(_: Tick) -> tuple[Dataset, str]:
            return reloaded(old, dataset_in(path, reading, index, options))

        def done(outcome: tuple[Dataset, str]) -> None:
            if self._store.history.origin is not origin or not self._is_on_show(old):
                return
            if self._store.dataset is not old:
                self._take_again(path, reading, index, options, is_seen)
                return
            dataset, note = outcome
            rows, before = dataset.table.row_count, old.table.row_count
            change = "" if rows == before else f", where there were {before:,}"
            if self._store.history.tables_modified:
                note += " Undo brings back the table as it was."
            table = replace(dataset.table, name=reading.tables[index].name)
            dataset = dataset.with_sheet(table=table).with_source(index=index)
            self._store.edit("Reload", lambda _: dataset)
            self._files.tell(
                f"{path.name} was read again: {rows:,} rows{change}. {note.strip()}", skipped
            )

        self._files.load(path.name, work, done)

    def _is_on_show(self, old: Dataset) -> bool:
        return self._store.dataset.key == old.key
