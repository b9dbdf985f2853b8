"""The one door through which the project changes, and the selection that views share."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from curvewright.arrays import Indices
from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.points_cache import PointsCache
from curvewright.project import figure_following, following, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits
from curvewright.project.history import History, Origin
from curvewright.project.opening import sources_of

Edit = Callable[[Dataset], Dataset]


class Cause(Enum):
    EDIT = auto()
    AMENDMENT = auto()
    HISTORY = auto()
    """Undo or redo."""
    RESET = auto()
    """Another project was opened, or another of its data sets is on show."""


@dataclass(frozen=True)
class Change:
    """Parts that did not change are the same objects, so ``is`` tells a view what to redraw."""

    before: Dataset
    after: Dataset
    cause: Cause
    switched: bool = False
    """Whether ``after`` is another data set of the same project."""


class Store(QObject):
    changed = Signal(object)
    """Carries a ``Change`` of the active data set."""
    declined = Signal(str)
    """Why an edit was not made: it would have closed a circle, or changed what follows a fit."""
    figures_affected = Signal(str)
    """What an edit of a table or a fit has done to the figures that showed it."""
    selection_changed = Signal()
    typing_wanted = Signal()
    leaving = Signal()
    """Another project is about to take this one's place."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history = History(Dataset.of())
        self.selection: Indices = np.empty(0, np.intp)
        """Rows of the table, in order. Selecting is not an edit."""
        self.engine = Engine(self)
        """Works out the edits that are too slow for the GUI thread."""
        self.points_cache = PointsCache()
        self.sources: set[str] = set()
        """Every data file that has been open, as a histogram or a result may outlast its table."""

    @property
    def dataset(self) -> Dataset:
        """The member on show, and through it the whole project."""
        return self.history.dataset

    @property
    def protected(self) -> list[str | Path]:
        """The files that no export may replace."""
        project = self.history.origin.project
        return [*self.sources, project] if project else [*self.sources]

    def edit(self, label: str, edit: Edit, gesture: object = None) -> None:
        """One undo step. If the edit raises, nothing has changed."""
        before = self.dataset
        if (after := edit(before)).project is before.project:
            self.show(after)
            return
        try:
            following.check_edit(before, after)
        except InputError as error:
            self._announce(before, Cause.AMENDMENT)  # A widget may already show the edit.
            self.declined.emit(str(error))
        else:
            after, remark = figure_following.followed(before.project, following.refreshed(after))
            self.history.record(after, label, gesture)
            self._announce(before, Cause.EDIT)
            if remark:
                self.figures_affected.emit(remark)

    def amend(self, edit: Edit, *, is_work: bool = False) -> None:
        """A change that is no undo step of its own: a refit, a zoom, or a file's new rows."""
        before = self.dataset
        if (after := edit(before)) is not before:
            after, _ = figure_following.followed(before.project, following.refreshed(after))
            self.history.amend(after, is_work=is_work)
            self._announce(before, Cause.AMENDMENT)

    def change(self, label: str, edit: Edit) -> None:
        """An edit after which another data set may be on show."""
        self.finish_typing()
        self.edit(label, edit)

    def add(self, *added: Dataset, label: str = "") -> None:
        self.change(label or f"Add {added[0].name}", partial(project_edits.with_added, added=added))

    def finish_typing(self) -> None:
        """Has whatever is being typed handed in, before a save or another data set shows."""
        self.typing_wanted.emit()

    def show(self, other: Dataset) -> None:
        """Looking at another data set is no undo step."""

        def shown(dataset: Dataset) -> Dataset:
            found = dataset.find(other.key) or dataset
            has_same_sliders = found.place == dataset.place and not found.setup.shared
            return runs.with_sliders_moved(found) if has_same_sliders else found

        if other.key != self.dataset.key:
            self.finish_typing()
            self.amend(shown)

    def switch(self, index: int) -> None:
        """To one of ``dataset.datasets``."""
        self.show(self.dataset.datasets[index])

    def undo(self) -> None:
        before = self.dataset
        self.history.undo()
        self._announce(before, Cause.HISTORY)

    def redo(self) -> None:
        before = self.dataset
        self.history.redo()
        self._announce(before, Cause.HISTORY)

    def reset(self, dataset: Dataset) -> None:
        self.leaving.emit()
        before = self.dataset
        self.history = History(following.refreshed(dataset))
        self._announce(before, Cause.RESET)

    def open(self, label: str, dataset: Dataset, origin: Origin | None = None) -> None:
        """Like ``reset``, but Undo leads back to the project that was open."""
        self.leaving.emit()
        before, dataset = self.dataset, following.refreshed(dataset)
        if before.table.columns or self.history.undo_label or self.history.unsaved:
            self.history.open(dataset, label, origin)
        else:
            self.history = History(dataset, origin)
        self._announce(before, Cause.RESET)

    def select(self, rows: Indices) -> None:
        if not np.array_equal(rows, self.selection):
            self.selection = rows
            self.selection_changed.emit()

    def _announce(self, before: Dataset, cause: Cause) -> None:
        after = self.dataset
        is_other = after.series.id != before.series.id or (
            after.fit.id != before.fit.id and before.find(after.key) is not None
        )
        switched = is_other and cause != Cause.RESET
        if switched and cause != Cause.HISTORY:
            cause = Cause.RESET
        self.sources |= sources_of(after.project)
        gained = after.table.row_count - before.table.row_count
        if cause == Cause.RESET or switched or gained < 0 or (gained and cause != Cause.AMENDMENT):
            self.select(np.empty(0, np.intp))
        self.changed.emit(Change(before, after, cause, switched))
