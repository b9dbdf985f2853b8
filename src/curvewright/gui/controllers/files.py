"""The File menu: opens data files and projects, and reads a file again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from curvewright.data.options import Reading, ReadOptions
from curvewright.data.progress import Tick
from curvewright.data.reading import read_file
from curvewright.document import datasets, inputs, recent
from curvewright.document.history import Origin
from curvewright.document.opening import dataset_in
from curvewright.document.project import is_project, open_project
from curvewright.document.reloading import reloaded, with_model_of
from curvewright.document.state import Dataset, Document
from curvewright.errors import InputError
from curvewright.gui.controllers.importing import ImportPreview, skipped_note
from curvewright.gui.controllers.saving import Saving, usual_folder
from curvewright.gui.controllers.ticks import tick_of
from curvewright.gui.engine import Engine
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.views import file_prompts
from curvewright.gui.widgets.actions import command, separator
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.gui.widgets.plain import plain_caption, plain_tip
from curvewright.gui.widgets.task_bar import TaskBar

Outcome = TypeVar("Outcome")
_KEYS = QKeySequence.StandardKey


def _read(path: Path, options: ReadOptions, tick: Tick) -> Reading:
    reading = read_file(path, options, progress=tick)
    inputs.prepare_fingerprint(column for table in reading.tables[:1] for column in table.columns)
    return reading


def _open(path: Path, tick: Tick) -> Document:
    document = open_project(path, tick)
    inputs.prepare_fingerprint(inputs.fitted_columns(document.dataset))
    inputs.fingerprint(document.dataset)
    return document


class FilesController(QObject):
    several_wanted = Signal(object)
    """Carries the paths of files that are to be opened together."""
    other_tables_wanted = Signal()

    def __init__(self, store: Store, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._window = store, window
        self._engine = Engine(self)
        self.notice_bar = TaskBar(window)
        self.saving = Saving(store, window, self.notice_bar)
        self.preview = ImportPreview(self._engine, window)
        self._make_actions()
        self.notice_bar.cancel_requested.connect(self._engine.drop)
        for engine in (self._engine, self.saving.engine):
            engine.busy_changed.connect(self._on_busy)
        store.changed.connect(self._on_change)
        self._update_actions()

    def _make_actions(self) -> None:
        self.new_action = command(self, "&New", self._start_afresh, _KEYS.New)
        self.open_action = command(
            self, "&Open…", self._choose_file, _KEYS.Open, "Open data files or a project"
        )
        self.open_action.setIcon(icon("open"))
        self.recent_menu = QMenu("Open &Recent", self._window)
        self.recent_menu.setToolTipsVisible(True)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        self.reload_action = command(
            self, "Re&load from Disk", self._reload, "F5", "Read the file again, and keep the model"
        )
        self.import_action = command(
            self,
            "&Import Options…",
            self._show_import_options,
            tip="Choose another table, separator, decimal mark or encoding, and see skipped lines",
        )
        self.save_action = command(self, "&Save Project", self.saving.save, _KEYS.Save)
        self.save_as_action = command(
            self, "Save Project &As…", self.saving.save_as, "Ctrl+Shift+S"
        )
        self.actions: list[QAction] = [
            *(self.new_action, self.open_action, self.recent_menu.menuAction(), separator(self)),
            *(self.reload_action, self.import_action, separator(self)),
            *(self.save_action, self.save_as_action),
        ]

    @property
    def busy(self) -> bool:
        """Whether a file is still being read or written."""
        return self._engine.busy or self.saving.engine.busy

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        """Several data files become several data sets."""
        if len(paths) != 1:
            if paths:
                self.several_wanted.emit(paths)
            return
        if is_project(path := Path(paths[0]).absolute()):
            self.load(path.name, partial(_open, path), partial(self._take_project, path))
        else:
            work = partial(_read, path, ReadOptions())
            self.load(path.name, work, partial(self._take_reading, path), options_for=path)

    def open_dataset(self, dataset: Dataset) -> None:
        self._engine.drop()
        self.replace_with(Document((dataset,)), dataset.name)

    def may_close(self) -> bool:
        return self.saving.may_discard()

    def offer_recovery(self) -> None:
        """Offers the work that a crash left behind."""
        self.saving.offer_recovery()

    def shut_down(self) -> None:
        """Call before the window goes."""
        self._engine.shut_down()
        self._store.engine.shut_down()
        self.saving.shut_down()

    def _start_afresh(self) -> None:
        if self.saving.may_discard():
            self._engine.drop()
            self._store.reset(Document())

    def _choose_file(self) -> None:
        self.open_paths(file_prompts.ask_what_to_open(self._window, usual_folder()))

    def _list_recent(self) -> None:
        menu, paths = self.recent_menu, recent.recent_files()
        menu.clear()
        for path in paths:
            is_unique = sum(other.name == path.name for other in paths) == 1
            text = plain_caption(path.name if is_unique else str(path))
            action = command(menu, text, partial(self.open_paths, [path]))
            action.setToolTip(plain_tip(str(path)))
            menu.addAction(action)
        clear = command(menu, "Clear the List", partial(recent.set_recent_files, []))
        clear.setEnabled(bool(paths))
        menu.addActions([separator(menu), clear])

    def load(
        self,
        name: str,
        work: Callable[[Tick], Outcome],
        done: Callable[[Outcome], None],
        *,
        options_for: Path | None = None,
    ) -> None:
        def refused(error: InputError) -> None:
            offers = []
            if options_for is not None and options_for.is_file():
                offers = [Offer("Import Options…", partial(self._preview_new, options_for, None))]
            self.notice_bar.notice.show_message(str(error), Tone.BAD, offers)

        if self.preview.dialog is not None:
            self.preview.dialog.reject()
        self.notice_bar.begin(f"Reading {name}…")
        self._engine.submit(
            lambda channel: work(tick_of(channel)),
            done,
            progress=self.notice_bar.set_progress,
            refused=refused,
        )

    def replace_with(self, document: Document, name: str, origin: Origin | None = None) -> bool:
        """False if the user would rather keep what is open."""
        if not self.saving.may_replace():
            return False
        self._store.open(f"Open {name}", document, origin)
        return True

    def _take_project(self, path: Path, document: Document) -> None:
        # The file may be the open project, which the prompt's Save would make newer than this.
        history = self._store.history
        was_saved = history.origin.saved
        if not self.saving.may_replace():
            return
        if history.origin.project != path or history.origin.saved is was_saved:
            self._store.open(f"Open {path.name}", document, Origin(path))
        recent.remember(path)

    def _take_reading(self, path: Path, reading: Reading) -> None:
        if reading.doubt:
            self._preview_new(path, reading)
        elif self._open_table(dataset_in(path, reading, 0, ReadOptions())):
            self._tell("", skipped_note(reading, 0), has_tables=len(reading.tables) > 1)

    def _preview_new(self, path: Path, reading: Reading | None) -> None:
        def take(reading: Reading, index: int) -> None:
            self._open_table(dataset_in(path, reading, index, reading.options))

        self.preview.show(path.name, partial(_read, path), take, reading=reading)

    def _open_table(self, dataset: Dataset) -> bool:
        document = Document((with_model_of(dataset, self._store.dataset),))
        if opened := self.replace_with(document, dataset.name):
            recent.remember(Path(dataset.source))
        return opened

    def _source(self) -> Path:
        """A project that was moved together with its data finds the file beside itself."""
        source, project = Path(self._store.dataset.source), self._store.history.origin.project
        beside = project.with_name(source.name) if project else source
        return beside if beside.is_file() and not source.exists() else source

    def _reload(self) -> None:
        path, old = self._source(), self._store.dataset

        def done(reading: Reading) -> None:
            if not self._is_on_show(old):
                return
            if reading.doubt or old.source_table >= len(reading.tables):
                self._show_import_options(reading)
            else:
                fresh = dataset_in(path, reading, old.source_table, old.read_options)
                self._take_again(fresh, skipped_note(reading, old.source_table))

        self.load(path.name, partial(_read, path, old.read_options), done)

    def _show_import_options(self, reading: Reading | None = None) -> None:
        path, old = self._source(), self._store.dataset

        def take(reading: Reading, index: int) -> None:
            fresh = dataset_in(path, reading, index, reading.options)
            if index == old.source_table:
                self._take_again(fresh)
            elif len(self._store.document.datasets) > 1:
                added = [with_model_of(fresh, old)]
                self._store.change(f"Add {fresh.name}", partial(datasets.with_added, added=added))
            else:
                self._open_table(fresh)

        self.preview.show(
            path.name,
            partial(_read, path),
            take,
            options=old.read_options,
            index=old.source_table,
            reading=reading,
        )

    def _take_again(self, fresh: Dataset, skipped: str = "") -> None:
        path, old, origin = Path(fresh.source), self._store.dataset, self._store.history.origin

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
            self._store.edit(
                "Reload", lambda _: replace(dataset, name=old.name, sharing=old.sharing)
            )
            self._tell(
                f"{path.name} was read again: {rows:,} rows{change}. {note.strip()}", skipped
            )

        self.load(path.name, lambda _: reloaded(old, fresh), done)

    def _is_on_show(self, old: Dataset) -> bool:
        return (self._store.dataset.name, self._store.dataset.source) == (old.name, old.source)

    def _tell(self, note: str, skipped: str = "", *, has_tables: bool = False) -> None:
        if text := f"{note.strip()} {skipped}".strip():
            offers = [
                Offer("Import Options…", self._show_import_options, self.import_action.toolTip())
            ]
            offers += [Offer("Add the Others", self.other_tables_wanted.emit)] * has_tables
            self.notice_bar.notice.show_message(text, Tone.INFO, offers if skipped else ())

    def _on_busy(self) -> None:
        if not self.busy:
            self.notice_bar.end()

    def _on_change(self, change: Change) -> None:
        if change.cause == Cause.RESET or change.before.source != change.after.source:
            self.notice_bar.notice.clear()
        self._update_actions()

    def _update_actions(self) -> None:
        dataset = self._store.dataset
        for action in (self.reload_action, self.import_action):
            action.setEnabled(bool(dataset.source))
        for action in (self.save_action, self.save_as_action):
            action.setEnabled(bool(dataset.table.columns))
