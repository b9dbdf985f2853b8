"""Undo and redo, and which work has not been saved."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from curvewright.files import readable
from curvewright.project.dataset import Dataset
from curvewright.project.patches import PatchedProject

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
    """Where a project lives on the disk. Every step since it was opened shares one."""

    project: Path | None = None
    saved: Revision | None = field(default_factory=Revision)
    """The revision that was last opened or saved. None for work that exists nowhere else."""
    stamp: str = ""
    """Of the project's file at that time: see ``project.stamp_of``."""
    given_up: Revision | None = None
    """The revision that the user has chosen not to save."""
    recovered: bool = False
    """Whether it came from a crash's copy, so that undoing its opening must not lose it."""


@dataclass(frozen=True, eq=False)
class Work:
    """A project as it stands, or as it stood when another took its place."""

    dataset: Dataset
    origin: Origin
    revision: Revision

    @property
    def name(self) -> str:
        project = self.origin.project
        return readable(project.name if project else self.dataset.name)

    @property
    def has_table(self) -> bool:
        return any(each.table.columns for each in self.dataset.project.sheets)

    @property
    def is_unsaved(self) -> bool:
        return self.revision is not self.origin.saved and self.has_table

    @property
    def is_given_up(self) -> bool:
        return self.revision is self.origin.given_up


@dataclass(frozen=True)
class _Step:
    origin: Origin
    revision: Revision
    label: str = ""
    gesture: object = None
    shown: tuple[int, int] = (0, 0)
    """The fit and the member that the edit left on show."""


class History:
    """Only the present project is whole. Each other one is a patch on its nearer neighbour."""

    def __init__(self, dataset: Dataset, origin: Origin | None = None) -> None:
        self._dataset = dataset
        self._step = _first_step(origin, "")
        self._past: list[tuple[_Step, PatchedProject]] = []
        self._future: list[tuple[_Step, PatchedProject]] = []
        self._set_aside: dict[Origin, Work] = {}
        """Kept whole, since the steps that lead back to it may be forgotten."""

    @property
    def dataset(self) -> Dataset:
        return self._dataset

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
    def tables_modified(self) -> bool:
        return self.origin.saved is None or self.revision.tables is not self.origin.saved.tables

    @property
    def work(self) -> Work:
        return Work(self._dataset, self.origin, self.revision)

    @property
    def unsaved(self) -> list[Work]:
        """The present work, and then any that another project has replaced, latest first."""
        earlier = (each for each in reversed(self._set_aside.values()) if not each.is_given_up)
        return [each for each in (self.work, *earlier) if each.is_unsaved]

    def record(self, dataset: Dataset, label: str, gesture: object = None) -> None:
        """Edits in a row with an equal ``gesture``, such as one slider drag, make one step."""
        tables = [[each.table for each in it.project.sheets] for it in (dataset, self._dataset)]
        revision = Revision(self.revision.tables) if tables[0] == tables[1] else Revision()
        step = _Step(self.origin, revision, label, gesture, (dataset.place, dataset.index))
        if gesture is not None and self._past and self._step.gesture == gesture:
            self._future.clear()
            self.amend(dataset)
            self._step = step
        else:
            self._advance(dataset, step)

    def open(self, dataset: Dataset, label: str, origin: Origin | None = None) -> None:
        """A step to an unrelated dataset."""
        self._put_aside(self.work)
        self._advance(
            dataset, replace(_first_step(origin, label), shown=(dataset.place, dataset.index))
        )

    def amend(self, dataset: Dataset, *, is_work: bool = False) -> None:
        """Adds a consequence to the present step, such as the refit that an edit set off.

        It ``is_work`` if it could not be made again, and so wants saving.
        """
        if is_work:
            self._step = replace(self._step, revision=Revision())
        if dataset.project.sheets != self._dataset.project.sheets:
            for steps in filter(None, (self._past, self._future)):
                step, patched = steps[-1]
                steps[-1] = step, PatchedProject(patched.on(self._dataset.project), dataset.project)
        self._dataset = dataset

    def undo(self) -> None:
        left = self.work
        self._move(self._past, self._future)
        if self.origin is not left.origin and left.origin.recovered:
            self._put_aside(left)

    def redo(self) -> None:
        if self._future:
            left = self.work
            self._move(self._future, self._past)
            self._dataset = Dataset(self._dataset.project, *self._step.shown)
            if self.origin is not left.origin:
                self._put_aside(left)

    def _put_aside(self, work: Work) -> None:
        if work.is_unsaved and not work.is_given_up:
            self._set_aside[work.origin] = work

    def _advance(self, dataset: Dataset, step: _Step) -> None:
        self._future.clear()
        self._past.append((self._step, PatchedProject(self._dataset, dataset.project)))
        self._dataset, self._step = dataset, step
        excess = sum(patched.nbytes for _, patched in self._past) - MEMORY_LIMIT
        while len(self._past) > (1 if excess > 0 else MOST_STEPS):
            excess -= self._past.pop(0)[1].nbytes

    def _move(
        self,
        source: list[tuple[_Step, PatchedProject]],
        target: list[tuple[_Step, PatchedProject]],
    ) -> None:
        if source:
            step, patched = source.pop()
            dataset = patched.on(self._dataset.project)
            target.append((self._step, PatchedProject(self._dataset, dataset.project)))
            self._dataset, self._step = dataset, step
            self._set_aside.pop(step.origin, None)
            step.origin.given_up = None


def _first_step(origin: Origin | None, label: str) -> _Step:
    origin = origin or Origin()
    return _Step(origin, origin.saved or Revision(), label)
