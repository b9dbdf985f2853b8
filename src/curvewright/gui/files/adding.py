"""Reads files, or a file's other tables, into further data sets."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from curvewright.data.options import Reading, ReadOptions
from curvewright.data.progress import Tick, part
from curvewright.data.reading import read_file
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.gui.files.file_prompts import ask_what_to_open
from curvewright.gui.files.importing import skipped_note
from curvewright.gui.files.opening import FilesController
from curvewright.gui.files.saving import usual_folder
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.project.batch import sources
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits
from curvewright.project.importing import Importer
from curvewright.project.opening import dataset_in
from curvewright.project.storage import recent
from curvewright.project.storage.project_file import is_project
from curvewright.project.table.cell_text import natural_order
from curvewright.project.table.reloading import with_model_of

_MOST_TOLD = 3


class _Loaded(NamedTuple):
    datasets: list[Dataset]
    refusals: list[str]
    notes: list[str]
    doubtful: list[Path]
    """Those that the user should look at first."""


def _read_all(paths: Sequence[Path], settled: Mapping[str, ReadOptions], tick: Tick) -> _Loaded:
    """``settled`` has the options that the user has just accepted, by a file's signature."""
    loaded = _Loaded([], [], [], [])
    found = sorted(sources.file_sources(paths), key=lambda each: natural_order(each.name))
    for index, (name, place) in enumerate(found):
        path = Path(place)
        try:
            if is_project(path):
                raise InputError(f"{name} is a project, which opens on its own.")
            importer = Importer.of_file(path)
            share = part(tick, index / len(found), (index + 1) / len(found))
            attempt = importer.first_attempt(share)
            if is_settled := importer.signature in settled:
                attempt = importer.attempt(settled[importer.signature], part(share, 1, 1))
            reading = attempt.reading
        except InputError as error:
            loaded.refusals.append(str(error))
            continue
        if reading.doubt if is_settled else attempt.needs_a_look:
            loaded.doubtful.append(path)
            continue
        dataset = dataset_in(path, reading, 0, attempt.options)
        loaded.datasets.append(
            dataset if name == readable(path.name) else dataset.with_sheet(name=name)
        )
        if (
            len(reading.tables) > 1
            or reading.doubts
            or reading.skipped[0].unread_count
            or reading.skipped[0].saturated
        ):
            loaded.notes.append(f"{name}: {skipped_note(reading, 0)}")
    return loaded


def _other_tables(active: Dataset, tick: Tick) -> _Loaded:
    path = Path(active.source.path)
    reading = read_file(path, active.source.options, progress=tick)
    present = {
        each.source.index for each in active.datasets if each.source.path == active.source.path
    }
    missing = [index for index in range(len(reading.tables)) if index not in present]
    if reading.doubt:
        return _Loaded([], [], [], [path])
    found = [dataset_in(path, reading, index, active.source.options) for index in missing]
    return _Loaded(found, [], [] if found else [f"{path.name} has no other table."], [])


def _each_column(dataset: Dataset, tick: Tick) -> _Loaded:
    names = [each.name for each in sources.column_sources(dataset)]
    if len(names) < 2:
        raise InputError(f"{dataset.name} has only one column that could be Y.")
    found = []
    for index, name in enumerate(names):
        tick(index / len(names))
        found.append(sources.for_column(sources.on_its_own(dataset.with_output(name)), name))
    return _Loaded(found, [], [], [])


class Adding(QObject):
    added = Signal(object)
    """Carries the number of new data sets."""

    def __init__(self, store: Store, files: FilesController, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._files, self._window = store, files, window

    def ask_for_files(self) -> None:
        ask_what_to_open(self._window, "Add Data Sets", usual_folder(), self.add_paths)

    def add_paths(self, paths: Sequence[str | Path]) -> None:
        self._load(partial(_read_all, list(map(Path, paths)), {}), self.add)

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        """In place of what is open."""
        self._load(partial(_read_all, list(map(Path, paths)), {}), self._open)

    def add_other_tables(self) -> None:
        self._load(partial(_other_tables, self._store.dataset), self.add)

    def split_columns(self) -> None:
        """The columns take their fit's place, unless its table has been changed meanwhile."""
        whole = self._store.dataset

        def take(found: list[Dataset]) -> None:
            def edit(dataset: Dataset) -> Dataset:
                if dataset.table is whole.table:
                    dataset = project_edits.without_members(dataset, [whole, *whole.further])
                return project_edits.with_added(dataset, found)

            self._store.change("Split the columns", edit)
            self._announce(len(found))

        self._load(partial(_each_column, whole), take)

    def add(self, found: Sequence[Dataset], *, with_model: bool = True) -> None:
        label = f"Add {found[0].name}" if len(found) == 1 else f"Add {len(found):,} data sets"
        added = self._modelled(found) if with_model else found
        self._store.add(*added, label=label)
        self._announce(len(found))

    def _open(self, found: Sequence[Dataset]) -> None:
        dataset = project_edits.with_added(Dataset.of(), self._modelled(found))
        if self._files.replace_with(dataset, f"{len(found):,} data sets"):
            self._announce(len(found))

    def _modelled(self, found: Sequence[Dataset]) -> list[Dataset]:
        return [with_model_of(each, self._store.dataset) for each in found]

    def _announce(self, count: int) -> None:
        if path := self._store.dataset.source.path:
            recent.remember(Path(path))
        self.added.emit(count)

    def _load(self, work: Callable[[Tick], _Loaded], take: Callable[[list[Dataset]], None]) -> None:
        def done(loaded: _Loaded) -> None:
            if loaded.datasets:
                take(loaded.datasets)
            self._report(loaded, self.add if loaded.datasets else take)

        self._files.load("the data", work, done)

    def _report(self, loaded: _Loaded, take: Callable[[list[Dataset]], None]) -> None:
        notice, doubtful = self._files.notice_bar.notice, loaded.doubtful
        if doubtful and not loaded.datasets and not loaded.refusals:
            self._preview(doubtful, take)
            return
        problems = [*loaded.refusals, *(f"{p.name} needs a look." for p in doubtful)]
        lines = [*problems, *loaded.notes]
        if len(lines) > _MOST_TOLD:
            lines[_MOST_TOLD:] = [f"There is more to say about {len(lines) - _MOST_TOLD:,} others."]
        if problems:
            lines.insert(0, f"{len(problems):,} could not be opened.")
        offers = (
            [Offer("Import Options…", partial(self._preview, doubtful, take))] if doubtful else []
        )
        if lines:
            notice.show_message(" ".join(lines), Tone.WARNING if problems else Tone.INFO, offers)

    def _preview(self, paths: Sequence[Path], take: Callable[[list[Dataset]], None]) -> None:
        """The choice for the first holds for the others that are like it."""
        importer = Importer.of_file(path := paths[0].absolute())

        def accept(reading: Reading, index: int) -> None:
            take([dataset_in(path, reading, index, reading.options)])
            if paths[1:]:
                settled = {importer.signature: reading.options} if importer.signature else {}
                self._load(partial(_read_all, paths[1:], settled), self.add)

        show = partial(self._files.preview.show, importer, accept)
        self._files.load(path.name, importer.first_attempt, show)
