"""Saves the project, asks before work would be lost, and brings back work after a crash."""

from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEventLoop, QObject
from PySide6.QtWidgets import QWidget

from curvewright.document import recent
from curvewright.document.history import Origin, Revision
from curvewright.document.project import SUFFIX, open_project, save_project
from curvewright.document.state import Document
from curvewright.errors import InputError
from curvewright.gui.controllers.autosave import Autosave, Description, Slot, claim_orphan
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.store import Store
from curvewright.gui.views import file_prompts
from curvewright.gui.views.file_prompts import Answer
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.gui.widgets.task_bar import TaskBar


def usual_folder() -> Path:
    return next((path.parent for path in recent.recent_files()), Path.cwd())


class Saving(QObject):
    def __init__(self, store: Store, window: QWidget, bar: TaskBar) -> None:
        super().__init__(window)
        self._store, self._window, self._bar = store, window, bar
        self._given_up: Revision | None = None
        self._orphan: Slot | None = None
        self.engine = Engine(self)
        self.recovery_notice = bar.add_notice()
        self.recovery_notice.dismissed.connect(self._release_orphan)
        self.autosave = Autosave(store, self)
        self.autosave.failed.connect(lambda text: bar.notice.show_message(text, Tone.WARNING))
        bar.cancel_requested.connect(self.engine.stop)
        store.changed.connect(self._show_title)
        self._show_title()

    @property
    def _name(self) -> str:
        project = self._store.history.origin.project
        return project.name if project else self._store.dataset.name

    @property
    def _has_unsaved_work(self) -> bool:
        return self._store.history.modified and bool(self._store.dataset.table.columns)

    def _show_title(self) -> None:
        name = self._name.replace("[*]", "[*][*]") or "Untitled"
        has_table = bool(self._store.dataset.table.columns)
        self._window.setWindowModified(False)
        self._window.setWindowTitle(f"{name}[*] — Curvewright" if has_table else "Curvewright")
        self._window.setWindowModified(self._has_unsaved_work)

    def save(self) -> None:
        if project := self._store.history.origin.project:
            self.save_to(project)
        else:
            self.save_as()

    def save_as(self) -> None:
        dataset = self._store.dataset
        named_after = Path(dataset.source) if dataset.source else usual_folder() / "Untitled"
        suggestion = self._store.history.origin.project or named_after.with_suffix(SUFFIX)
        if path := file_prompts.ask_where_to_save(self._window, suggestion):
            self.save_to(path)

    def save_to(self, path: Path) -> None:
        self._store.finish_typing()
        self._finish()
        history, path = self._store.history, path.absolute()
        document, origin, revision = history.document, history.origin, history.revision

        def done(_: None) -> None:
            origin.project, origin.saved = path, revision
            recent.remember(path)
            self.autosave.follow()
            self._show_title()

        def refused(error: InputError) -> None:
            self._bar.notice.show_error(error, [Offer("Save Elsewhere…", self.save_as)])

        def work(channel: Channel) -> None:
            save_project(path, document, channel.tick)

        self._bar.run(self.engine, f"Saving {path.name}…", work, done, refused)

    def _finish(self) -> None:
        """Returns once a save that is under way has ended, one way or the other."""
        while self.engine.busy:
            self.engine.wait(10)
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def may_discard(self) -> bool:
        """Asks, if there is unsaved work."""
        self._store.finish_typing()
        self._finish()
        if not self._has_unsaved_work:
            return True
        answer = file_prompts.ask_to_save(self._window, self._name)
        if answer == Answer.Save:
            self.save()
            self._finish()
            return not self._has_unsaved_work
        if answer == Answer.Discard:
            self._given_up = self._store.history.revision
        return answer == Answer.Discard

    def may_replace(self) -> bool:
        """Undo brings back a fit of a file. Typed data and an edited project are asked about."""
        history = self._store.history
        is_precious = history.tables_modified or history.origin.project is not None
        return self.may_discard() if is_precious else True

    def offer_recovery(self) -> None:
        self._release_orphan()
        if (found := claim_orphan()) is None:
            return
        slot, about = found
        self._orphan = slot
        self.recovery_notice.show_message(
            f"Curvewright was not closed properly. Your unsaved work on {about.name or 'a table'}, "
            f"as of {about.time:%Y-%m-%d %H:%M}, was kept.",
            Tone.WARNING,
            [
                Offer("Recover", lambda: self._recover(slot, about)),
                Offer("Delete It", lambda: self._give_up(slot)),
            ],
        )

    def _recover(self, slot: Slot, about: Description) -> None:
        def done(document: Document) -> None:
            self._orphan = None
            self._store.open("Recover", document, Origin(about.project, saved=None))
            self.autosave.adopt(slot)
            self.offer_recovery()

        self._finish()
        if self.may_replace():
            self._bar.run(
                self.engine,
                "Recovering…",
                lambda channel: open_project(slot.path, channel.tick),
                done,
            )

    def _give_up(self, slot: Slot) -> None:
        slot.discard()
        self.offer_recovery()

    def _release_orphan(self) -> None:
        """The work stays on the disk, and is offered again at the next start."""
        self.recovery_notice.clear()
        if self._orphan is not None:
            self._orphan.release()
            self._orphan = None

    def shut_down(self) -> None:
        """Unsaved work that the user has not given up is kept for recovery."""
        self._finish()
        self.engine.shut_down()
        self._release_orphan()
        is_given_up = self._given_up is self._store.history.revision
        self.autosave.shut_down(keep=self._has_unsaved_work and not is_given_up)
