"""The File menu, and the opening of data files and projects."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from curvewright.data.options import COLUMNS, MATRIX, Reading, ReadOptions
from curvewright.data.progress import Tick
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.gui.engine import Engine, Outcome
from curvewright.gui.files.file_prompts import ask_what_to_open
from curvewright.gui.files.importing import ImportPreview, other_layout, skipped_note
from curvewright.gui.files.saving import Saving, usual_folder
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.widgets.actions import command, menu_of, separator
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.gui.widgets.plain import plain_caption, plain_tip
from curvewright.gui.widgets.task_bar import TaskBar
from curvewright.project.dataset import Dataset
from curvewright.project.history import Origin
from curvewright.project.importing import Attempt, Importer
from curvewright.project.opening import dataset_in
from curvewright.project.storage import recent
from curvewright.project.storage.project_file import is_project, open_project, stamp_of
from curvewright.project.table.reloading import with_model_of

_KEYS = QKeySequence.StandardKey
_OTHER_LAYOUTS = {
    COLUMNS: ("The matrix was read as a surface z(x, y).", "Read as Columns"),
    MATRIX: ("Each column was read as a series of its own.", "Read as a Surface"),
}


class FilesController(QObject):
    several_wanted = Signal(object)
    """Carries the paths of files that are to be opened together."""
    other_tables_wanted = Signal()
    reload_wanted = Signal()
    options_wanted = Signal()

    def __init__(self, store: Store, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._window = store, window
        self._engine = Engine(self)
        self.notice_bar = TaskBar(window)
        self.saving = Saving(store, window, self.notice_bar)
        self.preview = ImportPreview(self._engine, window)
        self._make_actions()
        self.notice_bar.cancel_requested.connect(self._engine.drop)
        store.changed.connect(self._on_change)
        self._update_actions()

    def _make_actions(self) -> None:
        self.new_action = command(self, "&New", self._start_afresh, _KEYS.New)
        self.open_action = command(
            self, "&Open…", self._choose_file, _KEYS.Open, "Open data files or a project"
        )
        self.open_action.setIcon(icon("open"))
        self.recent_menu = menu_of(self._window, "Open &Recent")
        self.recent_menu.aboutToShow.connect(self._list_recent)
        self.reload_action = command(
            self,
            "Re&load from Disk",
            self.reload_wanted.emit,
            "F5",
            "Read the file again, and keep the model",
        )
        self.follow_action = QAction("&Follow the File", self, checkable=True)
        self.follow_action.setToolTip("Take in and fit the rows that an instrument appends")
        self.import_action = command(
            self,
            "&Import Options…",
            self.options_wanted.emit,
            tip="See the file beside its table, and choose another table, header or separator",
        )
        self.save_action = command(self, "&Save Project", self.saving.save, _KEYS.Save)
        self.save_as_action = command(
            self, "Save Project &As…", self.saving.save_as, "Ctrl+Shift+S"
        )
        self.actions: list[QAction] = [
            *(self.new_action, self.open_action, self.recent_menu.menuAction(), separator(self)),
            *(self.reload_action, self.follow_action, self.import_action, separator(self)),
            *(self.save_action, self.save_as_action),
        ]

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        """Several data files become several data sets."""
        if len(paths) != 1:
            if paths:
                self.several_wanted.emit(paths)
            return
        if is_project(path := Path(paths[0]).absolute()):
            self.load(
                path.name, partial(self._read_project, path), partial(self._take_project, path)
            )
        else:
            self._open_table_file(path)

    def _open_table_file(self, path: Path, options: ReadOptions | None = None) -> None:
        importer = Importer.of_file(path)

        def read(tick: Tick) -> Attempt:
            attempt = importer.attempt(options, tick) if options else importer.first_attempt(tick)
            if isinstance(attempt.outcome, Reading):
                dataset = dataset_in(path, attempt.outcome, 0, attempt.options)
                self._store.points_cache.prepare(dataset, tick)
            return attempt

        self.load(path.name, read, partial(self._take_attempt, path, importer))

    def open_dataset(self, dataset: Dataset) -> None:
        self._engine.drop()
        self.replace_with(dataset, dataset.name)

    def shut_down(self) -> None:
        """Call before the window goes."""
        self._engine.shut_down()
        self._store.engine.shut_down()
        self.saving.shut_down()

    def _start_afresh(self) -> None:
        if self.saving.may_discard():
            self._engine.drop()
            self._store.reset(Dataset.of())

    def _choose_file(self) -> None:
        ask_what_to_open(self._window, "Open Data or a Project", usual_folder(), self.open_paths)

    def _list_recent(self) -> None:
        menu, paths = self.recent_menu, recent.recent_files()
        menu.clear()
        for path in paths:
            is_unique = sum(other.name == path.name for other in paths) == 1
            text = plain_caption(readable(path.name if is_unique else path))
            action = command(menu, text, partial(self.open_paths, [path]))
            action.setToolTip(plain_tip(str(path)))
            menu.addAction(action)
        clear = command(menu, "Clear the List", partial(recent.set_recent_files, []))
        clear.setEnabled(bool(paths))
        menu.addActions([separator(menu), clear])

    def load(
        self, name: str, work: Callable[[Tick], Outcome], done: Callable[[Outcome], None]
    ) -> None:
        if self.preview.dialog is not None:
            self.preview.dialog.reject()
        self.notice_bar.run(
            self._engine, f"Reading {readable(name)}…", lambda channel: work(channel.tick), done
        )

    def replace_with(self, dataset: Dataset, name: str) -> bool:
        """False if the user would rather keep what is open."""
        if not self.saving.may_replace():
            return False
        self._store.open(f"Open {name}", dataset)
        return True

    def _read_project(self, path: Path, tick: Tick) -> tuple[Dataset, Origin]:
        # Stamped first, so that a save by another window meanwhile counts as a change.
        origin = Origin(path, stamp=stamp_of(path))
        dataset = open_project(path, tick)
        self._store.points_cache.prepare(dataset, tick)
        return dataset, origin

    def _take_project(self, path: Path, read: tuple[Dataset, Origin]) -> None:
        if not self.saving.may_replace():
            return
        dataset, origin = read
        if stamp_of(path) != origin.stamp:  # As when the prompt's Save has gone to this file.
            self.open_paths([path])
            return
        self._store.open(f"Open {readable(path.name)}", dataset, origin)
        recent.remember(path)

    def _take_attempt(self, path: Path, importer: Importer, attempt: Attempt) -> None:
        def take(reading: Reading, index: int) -> None:
            self.open_table(dataset_in(path, reading, index, reading.options))

        options, _, reading, _ = attempt
        preview = partial(self.preview.show, importer, take, attempt)
        if isinstance(reading, InputError):
            offers = [Offer("Import Options…", preview)] if path.is_file() else []
            self.notice_bar.notice.show_error(reading, offers)
        elif attempt.needs_a_look:
            preview()
        elif self.open_table(dataset_in(path, reading, 0, options)):
            note, offers = "", []
            if layout := other_layout(reading, 0):
                note, label = _OTHER_LAYOUTS[layout]
                turn = partial(self._open_table_file, path, replace(options, layout=layout))
                offers = [Offer(label, turn)]
            self.tell(note, skipped_note(reading, 0), offers, has_tables=len(reading.tables) > 1)

    def open_table(self, dataset: Dataset) -> bool:
        dataset = with_model_of(dataset, self._store.dataset)
        if opened := self.replace_with(dataset, dataset.name):
            recent.remember(Path(dataset.source.path))
        return opened

    def tell(
        self, note: str, skipped: str = "", first: Sequence[Offer] = (), *, has_tables: bool = False
    ) -> None:
        if text := f"{note.strip()} {skipped}".strip():
            offers = [
                Offer("Import Options…", self.import_action.trigger, self.import_action.toolTip())
            ]
            offers += [Offer("Add the Others", self.other_tables_wanted.emit)] if has_tables else []
            self.notice_bar.notice.show_message(
                text, Tone.INFO, [*first, *(offers if skipped else ())]
            )

    def _on_change(self, change: Change) -> None:
        notice = self.notice_bar.notice
        # News of the reading has been seen once work begins, and the plot needs its row.
        is_old_news = change.cause == Cause.EDIT and notice.tone == Tone.INFO
        if (
            is_old_news
            or change.cause == Cause.RESET
            or change.before.source != change.after.source
        ):
            notice.clear()
        self._update_actions()

    def _update_actions(self) -> None:
        dataset = self._store.dataset
        for action in (self.reload_action, self.follow_action, self.import_action):
            action.setEnabled(bool(dataset.source.path))
        for action in (self.save_action, self.save_as_action):
            action.setEnabled(self._store.history.work.has_table)
