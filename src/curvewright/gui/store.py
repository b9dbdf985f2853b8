"""The one door through which the document changes, and the selection that views share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QObject, Signal

from curvewright.arrays import Indices
from curvewright.document.history import History, Origin
from curvewright.document.state import Dataset, Document
from curvewright.gui.engine import Engine

Edit = Callable[[Dataset], Dataset]


class Cause(Enum):
    EDIT = auto()
    AMENDMENT = auto()
    HISTORY = auto()
    """Undo or redo."""
    RESET = auto()
    """Another document was opened."""


@dataclass(frozen=True)
class Change:
    """Parts that did not change are the same objects, so ``is`` tells a view what to redraw."""

    before: Dataset
    after: Dataset
    cause: Cause


class Store(QObject):
    changed = Signal(object)
    """Carries a ``Change`` of the active data set."""
    selection_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.history = History(Document())
        self.selection: Indices = np.empty(0, np.intp)
        """Rows of the table, in order. Selecting is not an edit."""
        self.engine = Engine(self)
        """Works out the edits that are too slow for the GUI thread."""

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def dataset(self) -> Dataset:
        return self.document.dataset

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

    def undo(self) -> None:
        before = self.dataset
        self.history.undo()
        self._announce(before, Cause.HISTORY)

    def redo(self) -> None:
        before = self.dataset
        self.history.redo()
        self._announce(before, Cause.HISTORY)

    def reset(self, document: Document) -> None:
        before = self.dataset
        self.history = History(document)
        self._announce(before, Cause.RESET)

    def open(self, label: str, document: Document, origin: Origin | None = None) -> None:
        """Like ``reset``, but Undo leads back to the document that was open."""
        before = self.dataset
        if before.table.columns or self.history.undo_label:
            self.history.open(document, label, origin)
        else:
            self.history = History(document, origin)
        self._announce(before, Cause.RESET)

    def select(self, rows: Indices) -> None:
        if not np.array_equal(rows, self.selection):
            self.selection = rows
            self.selection_changed.emit()

    def _with(self, dataset: Dataset) -> Document:
        datasets = list(self.document.datasets)
        datasets[self.document.active] = dataset
        return replace(self.document, datasets=tuple(datasets))

    def _announce(self, before: Dataset, cause: Cause) -> None:
        after = self.dataset
        if cause == Cause.RESET or after.table.row_count != before.table.row_count:
            self.select(np.empty(0, np.intp))
        self.changed.emit(Change(before, after, cause))
