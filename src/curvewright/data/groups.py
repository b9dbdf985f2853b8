"""The groups of a long table: the rows that have the same label in some columns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Indices, Mask, stable_order
from curvewright.data.table import Column

MOST_GROUPS = 2000
_GENOTYPE = re.compile(r"(?i)[a-z]|(?:([a-z])\1)+")
"""AA, Aa and aa differ in their capitals alone."""


class Groups(NamedTuple):
    codes: Mapping[str, int]
    """By label, in the order in which the labels first occur."""
    of_row: Indices
    """The code of each row, or -1 where it has no label."""

    def rows_of(self, label: str) -> Mask:
        return np.asarray(self.of_row == self.codes.get(label, -2))

    def constant_values(self, column: Column) -> dict[str, float] | None:
        """A numeric column's value in each group that has one. None if it varies within any."""
        known = (self.of_row >= 0) & ~np.isnan(column.values)
        codes, values = self.of_row[known], column.values[known]
        own = np.full(len(self.codes), np.nan)
        own[codes] = values
        if not len(values) or (own[codes] != values).any():
            return None
        return {label: float(own[at]) for label, at in self.codes.items() if np.isfinite(own[at])}


_known: WeakKeyDictionary[Column, tuple[list[ref[Column]], Groups]] = WeakKeyDictionary()


def groups_in(columns: Sequence[Column]) -> Groups:
    """Labels that differ only in their spaces or capitals are one, as most often spelled."""
    key = [*map(ref, columns)]
    if (last := _known.get(columns[0])) is None or last[0] != key:
        last = _known[columns[0]] = key, _grouped([each.values for each in columns])
    return last[1]


def _grouped(columns: Sequence[NDArray[Any]]) -> Groups:
    count = len(columns[0])
    # Rows of a group tend to stand together, so only the first of each run is looked at.
    is_first = np.arange(count) == 0
    for values in columns:
        is_first[1:] |= values[1:] != values[:-1]
    starts = np.flatnonzero(is_first)
    heads = list(zip(*(values[starts].tolist() for values in columns), strict=True))
    codes: dict[tuple[str, ...], int] = {}
    spellings: dict[int, Counter[str]] = {}
    lengths, sizes, by_cells = np.diff([*starts, count]), Counter[Any](), {}
    for cells, length in zip(heads, lengths.tolist(), strict=True):
        sizes[cells] += length
    for cells, size in sizes.items():
        if all(parts := [_text(cell) for cell in cells]):
            key = tuple(it if _GENOTYPE.fullmatch(it) else it.casefold() for it in parts)
            by_cells[cells] = code = codes.setdefault(key, len(codes))
            spellings.setdefault(code, Counter())[", ".join(parts)] += size
    # A member is known by its label, which must not change when the rows are sorted.
    labels = {max(sorted(each), key=each.__getitem__): code for code, each in spellings.items()}
    of_run = np.array([by_cells.get(cells, -1) for cells in heads], np.intp)
    return Groups(labels, np.repeat(of_run, lengths))


def _text(cell: float | str) -> str:
    if isinstance(cell, str):
        return " ".join(cell.split())
    return "" if np.isnan(cell) else f"{cell + 0:.15g}"


def rows_by_group(groups: Groups) -> list[Indices]:
    order = stable_order(groups.of_row.astype(float))
    return np.split(order, np.searchsorted(groups.of_row[order], np.arange(len(groups.codes))))[1:]
