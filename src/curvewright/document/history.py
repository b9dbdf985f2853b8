"""Undo and redo, and whether the present document has been saved."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from curvewright.document.patches import PatchedDocument
from curvewright.document.state import Document

MEMORY_LIMIT = 2_000_000_000
"""Bytes of table that the undo steps may hold. Past it, the oldest steps are forgotten."""
MOST_STEPS = 1000
"""Each also holds its fits, which that limit does not count."""


@dataclass(frozen=True, eq=False)
class Revision:
    """Stands for the state after one edit. Undo and redo come back to the same object."""

    tables: object = field(default_factory=object)
    """The same object for as long as no table is edited."""


@dataclass(eq=False)
class Origin:
    """Where a document lives on the disk. Every step since it was opened shares one."""

    project: Path | None = None
    saved: Revision | None = field(default_factory=Revision)
    """The revision that was last opened or saved. None for work that exists nowhere else."""


@dataclass(frozen=True)
class _Step:
    origin: Origin
    revision: Revision
    label: str = ""
    gesture: object = None
    active: int = 0
    """The data set that the edit left on show."""


class History:
    """Only the present document is whole. Each other one is a patch on its nearer neighbour."""

    def __init__(self, document: Document, origin: Origin | None = None) -> None:
        self._document = document
        self._step = _first_step(origin, "")
        self._past: list[tuple[_Step, PatchedDocument]] = []
        self._future: list[tuple[_Step, PatchedDocument]] = []

    @property
    def document(self) -> Document:
        return self._document

    @property
    def undo_label(self) -> str | None:
        return self._step.label if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1][0].label if self._future else None

    @property
    def origin(self) -> Origin:
        return self._step.origin

    @property
    def revision(self) -> Revision:
        return self._step.revision

    @property
    def modified(self) -> bool:
        """Amendments do not count: a zoom or an automatic refit is no work of the user's."""
        return self.revision is not self.origin.saved

    @property
    def tables_modified(self) -> bool:
        return self.origin.saved is None or self.revision.tables is not self.origin.saved.tables

    def record(self, document: Document, label: str, gesture: object = None) -> None:
        """Edits in a row with an equal ``gesture``, such as one slider drag, make one step."""
        tables = [[each.table for each in it.datasets] for it in (document, self._document)]
        revision = Revision(self.revision.tables) if tables[0] == tables[1] else Revision()
        step = _Step(self.origin, revision, label, gesture, document.active)
        if gesture is not None and self._past and self._step.gesture == gesture:
            self._future.clear()
            self.amend(document)
            self._step = step
        else:
            self._advance(document, step)

    def open(self, document: Document, label: str, origin: Origin | None = None) -> None:
        """A step to an unrelated document."""
        self._advance(document, replace(_first_step(origin, label), active=document.active))

    def amend(self, document: Document) -> None:
        """Adds a consequence to the present step, such as the refit that an edit set off."""
        if _rows_differ(document, self._document):
            for steps in filter(None, (self._past, self._future)):
                step, patched = steps[-1]
                steps[-1] = step, PatchedDocument(patched.on(self._document), document)
        self._document = document

    def undo(self) -> None:
        self._move(self._past, self._future)

    def redo(self) -> None:
        if self._future:
            self._move(self._future, self._past)
            self._document = replace(self._document, active=self._step.active)

    def _advance(self, document: Document, step: _Step) -> None:
        self._future.clear()
        self._past.append((self._step, PatchedDocument(self._document, document)))
        self._document, self._step = document, step
        excess = sum(patched.nbytes for _, patched in self._past) - MEMORY_LIMIT
        while len(self._past) > (1 if excess > 0 else MOST_STEPS):
            excess -= self._past.pop(0)[1].nbytes

    def _move(
        self,
        source: list[tuple[_Step, PatchedDocument]],
        target: list[tuple[_Step, PatchedDocument]],
    ) -> None:
        if source:
            step, patched = source.pop()
            document = patched.on(self._document)
            target.append((self._step, PatchedDocument(self._document, document)))
            self._document, self._step = document, step


def _first_step(origin: Origin | None, label: str) -> _Step:
    origin = origin or Origin()
    return _Step(origin, origin.saved or Revision(), label)


def _rows_differ(a: Document, b: Document) -> bool:
    return len(a.datasets) != len(b.datasets) or any(
        one.table is not other.table or one.excluded is not other.excluded
        for one, other in zip(a.datasets, b.datasets, strict=True)
    )
