"""A project kept as its difference from another, so that an undo step costs what its edit did."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Indices, read_only
from curvewright.data.table import Column, Table
from curvewright.project.dataset import Dataset
from curvewright.project.state import Project, Sheet

_WORTH_PATCHING = 1000
"""Rows. Smaller tables are kept as they are."""
_MOST_GAPS = 2000
_WINDOW = 4096
_SAMPLED, _STRIDE = 100_000, 997


@dataclass(frozen=True, eq=False)
class _Patch:
    """An array, as the rows to drop from its base and the rows to put in."""

    dropped: Indices
    rows: Indices
    values: NDArray[Any]

    @property
    def nbytes(self) -> int:
        return self.dropped.nbytes + self.rows.nbytes + self.values.nbytes

    def on(self, base: NDArray[Any]) -> NDArray[Any]:
        if not len(self.dropped) and not len(self.rows):
            return base
        if self.dropped is self.rows:
            array = base.copy()
        else:
            array = np.empty(len(base) - len(self.dropped) + len(self.rows), base.dtype)
            from_base = np.ones(len(array), bool)
            from_base[self.rows] = False
            array[from_base] = np.delete(base, self.dropped) if len(self.dropped) else base
        array[self.rows] = self.values
        return read_only(array)


_NO_ROWS = np.empty(0, np.intp)
_SAME = _Patch(_NO_ROWS, _NO_ROWS, np.empty(0))


def _patch(target: NDArray[Any], base: NDArray[Any] | None) -> _Patch | None:
    """None where it would save little."""
    if target is base:
        return _SAME
    if base is None or target.dtype != base.dtype:
        return None
    # Bits, since NaN is not equal to itself and -0.0 is equal to 0.0.
    new, old = (each.view(np.int64) if each.dtype.kind == "f" else each for each in (target, base))
    most = target.nbytes / 16
    if abs(len(new) - len(old)) > most:
        return None
    if len(new) == len(old):
        # After a sort, a sample already shows that it is not worth comparing the rest.
        if len(new) > _SAMPLED and (new[::_STRIDE] != old[::_STRIDE]).mean() > 0.9:
            return None
        rows = dropped = np.flatnonzero(new != old)
    elif len(new) > len(old):
        rows, dropped = _unmatched(new, old)
    else:
        dropped, rows = _unmatched(old, new)
    if len(dropped) + len(rows) > most:
        return None
    return _Patch(dropped, rows, target[rows])


def _unmatched(long: NDArray[Any], short: NDArray[Any]) -> tuple[Indices, Indices]:
    """The rows of each without which the two are equal."""
    extra = len(long) - len(short)
    start = _equal_run(long, short)
    stop = len(short) - _equal_run(long[start:][::-1], short[start:][::-1])
    gaps: list[int] = []
    position = start
    while position < stop and len(gaps) <= extra <= _MOST_GAPS:
        position += _equal_run(long[position + len(gaps) :], short[position:stop])
        if position < stop:
            gaps.append(position + len(gaps))
    rest = np.arange(position + len(gaps), stop + extra)
    if len(gaps) > extra:
        return np.arange(start, stop + extra), np.arange(start, stop)
    return np.concatenate([np.array(gaps, np.intp), rest]), np.arange(position, stop)


def _equal_run(a: NDArray[Any], b: NDArray[Any]) -> int:
    length = min(len(a), len(b))
    for start in range(0, length, _WINDOW):
        window = slice(start, min(start + _WINDOW, length))
        if (differs := a[window] != b[window]).any():
            return start + int(differs.argmax())
    return length


class _PatchedSheet:
    def __init__(self, sheet: Sheet, base: Sheet | None) -> None:
        self.nbytes = 0
        self._id, self._rest = sheet.id, None if sheet is base else sheet
        self._columns: list[tuple[int, _Patch] | None] = []
        self._shares_table = base is not None and sheet.table is base.table
        if self._rest and self._shares_table:
            # Holding the table itself would keep it alive after later edits have replaced it.
            self._rest = replace(sheet, table=Table(()))
        elif self._rest and sheet.table.row_count >= _WORTH_PATCHING:
            self._rest = replace(
                sheet, table=self._hollow(sheet.table, base.table if base else Table(()))
            )

    def _hollow(self, table: Table, base: Table) -> Table:
        kept = []
        for index, column in enumerate(table.columns):
            place = base.places.get(column.name, index)
            like = base.columns[place].values if place < len(base.columns) else None
            patch = _patch(column.values, like)
            self._columns.append((place, patch) if patch else None)
            self.nbytes += (patch or column.values).nbytes
            kept.append(replace(column, values=np.empty(0)) if patch else column)
        return replace(table, columns=tuple(kept))

    def on(self, base: Project) -> Sheet:
        if (sheet := self._rest) is None:
            return base.sheet(self._id)
        if self._shares_table:
            return replace(sheet, table=base.sheet(self._id).table)
        if not any(self._columns):
            return sheet
        columns = tuple(
            column if entry is None else _restored(column, base.sheet(self._id).table, *entry)
            for column, entry in zip(sheet.table.columns, self._columns, strict=True)
        )
        return replace(sheet, table=replace(sheet.table, columns=columns))


def _restored(hollow: Column, base: Table, place: int, patch: _Patch) -> Column:
    like = base.columns[place]
    if patch is _SAME and (like.name, like.unit) == (hollow.name, hollow.unit):
        return like
    return replace(hollow, values=patch.on(like.values))


def _exclusions(project: Project) -> dict[int, int]:
    """The size of each list of excluded rows, by its identity."""
    lists = (each.series.excluded for fit in project.fits for each in fit.setup.members)
    return {id(rows): rows.nbytes for rows in lists if rows is not None}


class PatchedProject:
    """Holds none of the large arrays that it can rebuild from its base."""

    def __init__(self, dataset: Dataset, base: Project) -> None:
        project, others = dataset.project, {sheet.id: sheet for sheet in base.sheets}
        self._sheets = [_PatchedSheet(each, others.get(each.id)) for each in project.sheets]
        self._rest = Dataset(replace(project, sheets=()), dataset.place, dataset.index)
        shared = _exclusions(base)
        self.nbytes = sum(sheet.nbytes for sheet in self._sheets)
        self.nbytes += sum(size for key, size in _exclusions(project).items() if key not in shared)

    def on(self, base: Project) -> Dataset:
        """``base`` must have the tables that it had when the patch was made."""
        return self._rest.with_project(sheets=tuple(each.on(base) for each in self._sheets))
