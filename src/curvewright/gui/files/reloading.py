"""Reads the file of the data set on show again: as before, or with other options."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from curvewright.data.options import COLUMNS, MATRIX, Reading
from curvewright.data.progress import Tick
from curvewright.data.surfaces import COLUMN_NAMES
from curvewright.gui.files.importing import skipped_note
from curvewright.gui.files.opening import FilesController, read_ahead
from curvewright.gui.store import Store
from curvewright.project.dataset import Dataset
from curvewright.project.opening import dataset_in
from curvewright.project.table.reloading import reloaded, same_table, with_model_of


class Reloading:
    def __init__(self, store: Store, files: FilesController) -> None:
        self._store, self._files = store, files
        files.reload_wanted.connect(self.reload)
        files.options_wanted.connect(self.show_options)

    def _source(self) -> Path:
        """A project that was moved together with its data finds the file beside itself."""
        source, project = Path(self._store.dataset.source.path), self._store.history.origin.project
        beside = project.with_name(source.name) if project else source
        return beside if beside.is_file() and not source.exists() else source

    def reload(self) -> None:
        path, old = self._source(), self._store.dataset
        options = old.source.options

        def read(tick: Tick) -> Reading:
            """A matrix stays one, and columns stay columns, whatever the new numbers look like."""
            reading = read_ahead(path, options, tick)
            names = {old.source.names.get(it, it) for it in old.table.places.keys() - old.computed}
            layout = MATRIX if names <= {"", *COLUMN_NAMES} else COLUMNS
            if len(reading.tables) > 1 or reading.options.layout in (None, layout):
                return reading
            return read_ahead(path, replace(options, layout=layout), tick)

        def done(reading: Reading) -> None:
            if not self._is_on_show(old):
                return
            if reading.doubt or (index := same_table(old, reading.tables)) is None:
                self.show_options(reading)
            else:
                fresh = dataset_in(path, reading, index, old.source.options)
                self._take_again(fresh, skipped_note(reading, index))

        self._files.load(path.name, read, done)

    def show_options(self, reading: Reading | None = None) -> None:
        path, old = self._source(), self._store.dataset

        def take(reading: Reading, index: int) -> None:
            fresh = dataset_in(path, reading, index, reading.options)
            if same_table(old, reading.tables) in (index, None):
                self._take_again(fresh)
            elif self._store.dataset.table_count > 1:
                self._store.add(with_model_of(fresh, old))
            else:
                self._files.open_table(fresh)

        self._files.preview.show(
            path.name,
            partial(read_ahead, path),
            take,
            options=old.source.options,
            index=old.source.index,
            reading=reading,
        )

    def _take_again(self, fresh: Dataset, skipped: str = "") -> None:
        path, old, origin = Path(fresh.source.path), self._store.dataset, self._store.history.origin

        def done(outcome: tuple[Dataset, str]) -> None:
            if self._store.history.origin is not origin or not self._is_on_show(old):
                return
            if self._store.dataset is not old:
                self._take_again(fresh, skipped)
                return
            dataset, note = outcome
            rows, before = dataset.table.row_count, old.table.row_count
            change = "" if rows == before else f", where there were {before:,}"
            if self._store.history.tables_modified:
                note += " Undo brings back the table as it was."
            table = replace(dataset.table, name=fresh.table.name)
            dataset = dataset.with_sheet(table=table).with_source(index=fresh.source.index)
            self._store.edit("Reload", lambda _: dataset)
            self._files.tell(
                f"{path.name} was read again: {rows:,} rows{change}. {note.strip()}", skipped
            )

        self._files.load(path.name, lambda _: reloaded(old, fresh), done)

    def _is_on_show(self, old: Dataset) -> bool:
        return self._store.dataset.key == old.key
