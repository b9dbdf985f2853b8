"""The one door through which the document changes, and the selection that views share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from curvewright.arrays import Indices
from curvewright.gui.engine import Engine
from curvewright.gui.groundwork import Groundwork
from curvewright.project import sharing
from curvewright.project.edits import datasets
from curvewright.project.history import History, Origin
from curvewright.project.opening import sources_of
from curvewright.project.state import Dataset, Document

Edit = Callable[[Dataset], Dataset]


class Cause(Enum):
    EDIT = auto()
    AMENDMENT = auto()
    HISTORY = auto()
    """Undo or redo."""
    RESET = auto()
    """Another document was opened, or another of its data sets is on show."""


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
    selection_changed = Signal()
    typing_wanted = Signal()
    leaving = Signal()
    """Another document is about to take this one's place."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history = History(Document())
        self.selection: Indices = np.empty(0, np.intp)
        """Rows of the table, in order. Selecting is not an edit."""
        self.engine = Engine(self)
        """Works out the edits that are too slow for the GUI thread."""
        self.groundwork = Groundwork()
        self.sources: set[str] = set()
        """Every data file that has been open, as a histogram or a result may outlast its table."""

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def dataset(self) -> Dataset:
        return self.document.dataset

    @property
    def protected(self) -> list[str | Path]:
        """The files that no export may replace."""
        project = self.history.origin.project
        return [*self.sources, project] if project else [*self.sources]

    def edit(self, label: str, edit: Edit, gesture: object = None) -> None:
        """One undo step on the active data set. If the edit raises, nothing has changed."""
        before = self.dataset
        if (after := edit(before)) is not before:
            self.history.record(self._with(after), label, gesture)
            self._announce(before, Cause.EDIT)

    def amend(self, edit: Edit) -> None:
        """A change that is no undo step of its own: an automatic refit, or a zoom."""
        before = self.dataset
        if (after := edit(before)) is not before:
            self.history.amend(self._with(after))
            self._announce(before, Cause.AMENDMENT)

    def change(self, label: str | None, edit: Callable[[Document], Document]) -> None:
        """An edit of the whole document. With no label, it is an amendment."""
        if label is not None:
            self.finish_typing()
        before = self.document
        if (after := edit(before)) is before:
            return
        if label is None:
            self.history.amend(after)
        else:
            self.history.record(after, label)
        if self._has_switched(before):
            self._announce(before.dataset, Cause.RESET, switched=True)
        else:
            self._announce(before.dataset, Cause.AMENDMENT if label is None else Cause.EDIT)

    def add(self, *added: Dataset, label: str = "") -> None:
        self.change(label or f"Add {added[0].name}", partial(datasets.with_added, added=added))

    def finish_typing(self) -> None:
        """Has whatever is being typed handed in, before a save or another data set shows."""
        self.typing_wanted.emit()

    def switch(self, index: int) -> None:
        """Looking at another data set is no undo step."""
        if index != self.document.active:
            self.finish_typing()
            self.change(None, lambda document: replace(document, active=index))

    def undo(self) -> None:
        before = self.document
        self.history.undo()
        self._announce(before.dataset, Cause.HISTORY, self._has_switched(before))

    def redo(self) -> None:
        before = self.document
        self.history.redo()
        self._announce(before.dataset, Cause.HISTORY, self._has_switched(before))

    def reset(self, document: Document) -> None:
        self.leaving.emit()
        before = self.dataset
        self.history = History(document)
        self._announce(before, Cause.RESET)

    def open(self, label: str, document: Document, origin: Origin | None = None) -> None:
        """Like ``reset``, but Undo leads back to the document that was open."""
        self.leaving.emit()
        before = self.dataset
        if before.table.columns or self.history.undo_label or self.history.unsaved:
            self.history.open(document, label, origin)
        else:
            self.history = History(document, origin)
        self._announce(before, Cause.RESET)

    def select(self, rows: Indices) -> None:
        if not np.array_equal(rows, self.selection):
            self.selection = rows
            self.selection_changed.emit()

    def _with(self, dataset: Dataset) -> Document:
        return sharing.with_edited(self.document, dataset)

    def _has_switched(self, before: Document) -> bool:
        after = self.document
        return (after.active, len(after.datasets)) != (before.active, len(before.datasets))

    def _announce(self, before: Dataset, cause: Cause, switched: bool = False) -> None:
        after = self.dataset
        self.sources |= sources_of(self.document)
        if cause == Cause.RESET or switched or after.table.row_count != before.table.row_count:
            self.select(np.empty(0, np.intp))
        self.changed.emit(Change(before, after, cause, switched))
