"""Carries out the table's edits: at once if they are small, and otherwise in the background."""

from collections.abc import Callable

from PySide6.QtCore import QObject

from curvewright.data.progress import Tick
from curvewright.errors import InputError
from curvewright.gui.engine import Outcome
from curvewright.gui.store import Cause, Change, Edit, Store
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.gui.widgets.task_bar import TaskBar
from curvewright.project.dataset import Dataset
from curvewright.project.edits import column_edits
from curvewright.project.edits.cell_edits import NotANumberError
from curvewright.project.table.cell_text import no_tick

NotedEdit = Callable[[Dataset, Tick], tuple[Dataset, str]]
"""Returns the data set and a note for the user, which may be empty."""

_QUICK_CELLS = 30_000


class TableEditor(QObject):
    def __init__(self, store: Store, bar: TaskBar, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._bar = store, bar
        bar.cancel_requested.connect(store.engine.drop)
        store.changed.connect(self._on_change)

    def apply(self, label: str, edit: Edit, *, at_once: bool = False) -> None:
        """``at_once`` is for what must not wait or be lost, such as a typed cell."""
        table = self._store.dataset.table
        cells = 0 if at_once else table.row_count * len(table.columns)
        self.apply_noted(label, lambda dataset, _: (edit(dataset), ""), cells)

    def apply_noted(self, label: str, edit: NotedEdit, cells: int) -> None:
        before = self._store.dataset

        def finish(outcome: tuple[Dataset, str]) -> None:
            if self._store.dataset.table is not before.table:
                self.tell(f"{label} was dropped, because the table changed in the meantime.")
            elif self._store.dataset is not before:  # A fit has arrived, say.
                self.apply_noted(label, edit, cells)
            else:
                self._store.edit(label, lambda _: outcome[0])
                if outcome[1]:
                    self.tell(outcome[1])

        def work(tick: Tick) -> tuple[Dataset, str]:
            after, note = edit(before, tick)
            if cells > _QUICK_CELLS:
                self._store.points_cache.prepare(after, tick)
            return after, note

        self.run(label, work, finish, cells)

    def run(
        self,
        label: str,
        work: Callable[[Tick], Outcome],
        done: Callable[[Outcome], None],
        cells: int,
    ) -> None:
        engine = self._store.engine
        if cells <= _QUICK_CELLS:
            self._bar.notice.clear()
            try:
                outcome = work(no_tick)
            except InputError as error:
                self._refuse(error)
            else:
                done(outcome)
        elif engine.busy:
            self.tell(f"{label} has to wait until the last command has finished.")
        else:
            self._bar.run(engine, f"{label}…", lambda job: work(job.tick), done, self._refuse)

    def tell(self, note: str, *offers: Offer) -> None:
        self._bar.notice.show_message(note, Tone.INFO, offers)

    def _refuse(self, error: InputError) -> None:
        offers = []
        if isinstance(error, NotANumberError) and error.column < len(self._store.dataset.roles):
            index = error.column
            offers.append(
                Offer(
                    "Make It a Text Column",
                    lambda: self.apply("Treat as Text", lambda it: column_edits.as_text(it, index)),
                    "Text can label the points, but cannot be fitted.",
                )
            )
        self._bar.notice.show_message(str(error), Tone.WARNING, offers)

    def _on_change(self, change: Change) -> None:
        if change.cause in (Cause.HISTORY, Cause.RESET):
            self._store.engine.drop()
            self._bar.notice.clear()
