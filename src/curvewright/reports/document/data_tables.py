"""The fitted columns of each table, where those are few and short enough to print."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from curvewright.data.table import Column, Role
from curvewright.project import inputs
from curvewright.project.replicates import each_replicate
from curvewright.reports.document.blocks import Block, Paragraph, in_parts
from curvewright.reports.document.topics import MOST_IN_DETAIL
from curvewright.wording.finished import Finished
from curvewright.wording.rounding import rounded
from curvewright.wording.text import with_powers

MOST_ROWS, MOST_COLUMNS = 100, 25
_SIDE_BY_SIDE = 9
_NARROW, _LONG = 4, 20
"""Columns and rows of a table whose second half stands beside its first."""
_MOST_DIGITS, _ROUNDED_DIGITS = 9, 6
_MARKS = {"*": "Excluded", "†": "Outside the fit range", "‡": "Held out"}


def blocks(members: Sequence[Finished]) -> Iterator[Block]:
    by_table: dict[str, list[Finished]] = {}
    for each in members:
        by_table.setdefault(each.dataset.sheet.id, []).append(each)
    for fits in by_table.values() if len(by_table) <= MOST_IN_DETAIL else ():
        if fits[0].dataset.table.row_count <= MOST_ROWS:
            yield from _of_table(fits)


def _of_table(fits: Sequence[Finished]) -> Iterator[Block]:
    dataset = fits[0].dataset
    keys = [it for role in (Role.LABEL, Role.GROUP, Role.X) for it in dataset.columns(role)]
    used = {each.name for each in keys}
    for fit in fits:
        for one in each_replicate(fit.dataset).values():
            used.update(each.name for each in inputs.fitted_columns(one))
        if len(used) > MOST_COLUMNS:
            return
    others = [each for each in dataset.table.columns if each.name in used and each not in keys]
    marks, columns = _marks(fits), []
    for column in (*keys, *others):
        cells = zip(marks.get(column.name, [""] * len(column.values)), _cells(column), strict=True)
        marked = [f"{mark} {text}" if mark and text else text for mark, text in cells]
        columns.append([with_powers(column.title), *marked])
    columns.insert(0, ["Row", *map(str, range(1, dataset.table.row_count + 1))])
    caption = f"The data{f' of {dataset.name}' if dataset.name else ''}."
    shown = {cell[:2] for _, *cells in columns[1 + len(keys) :] for cell in cells}
    if len(columns) <= _NARROW and len(columns[0]) > _LONG:
        half = len(columns[0]) // 2
        right = [[it[0], *it[1 + half :], ""][: 1 + half] for it in columns]
        columns = [*(it[: 1 + half] for it in columns), *right]
    repeated = 1 + min(len(keys), 2)
    yield from in_parts(columns, repeated, _SIDE_BY_SIDE + 2 - repeated, caption)
    if key := [f"{mark} {meaning}." for mark, meaning in _MARKS.items() if f"{mark} " in shown]:
        yield Paragraph(" ".join(key), is_note=True)


def _marks(fits: Sequence[Finished]) -> dict[str, list[str]]:
    """For each Y column: why no fit has used a cell."""
    found: dict[str, dict[int, str]] = {}
    count = fits[0].dataset.table.row_count
    for dataset in (each.dataset for each in fits):
        names, held = dataset.series.measured, inputs.held_out_rows(dataset)
        marks = np.full((len(names), count), "")
        marks[:, ~inputs.included_rows(dataset)] = "†"
        if held is not None:
            marks[:, held] = "‡"
        if dataset.excluded_points is not None:
            marks[dataset.excluded_points.reshape(marks.shape)] = "*"
        rows = range(count) if dataset.in_group is None else np.flatnonzero(dataset.in_group)
        for name, own in zip(names, marks.tolist(), strict=True):
            known = found.setdefault(name, {})
            for row in map(int, rows):
                known[row] = min(known.get(row, own[row]), own[row])
    return {name: [it.get(row, "") for row in range(count)] for name, it in found.items()}


def _cells(column: Column) -> list[str]:
    """Numbers with one count of places, where that suits them all. Long ones are rounded."""
    values = column.values.tolist()
    if not column.is_numeric:
        return [*values]
    finite = [each for each in values if math.isfinite(each)]
    is_typed = all(float(f"{each:.{_MOST_DIGITS}g}") == each for each in finite)
    top = max(map(abs, finite), default=0) or 1
    spread = (max(finite) - min(finite) if finite else 0) or top
    digits = _ROUNDED_DIGITS + max(math.floor(math.log10(top / spread)), 0)
    texts = [str(rounded(it, digits=_MOST_DIGITS if is_typed else digits)) for it in values]
    if not any("×" in each for each in texts):
        places = max((len(each.partition(".")[2]) for each in texts), default=0)
        if places + math.log10(top) <= digits + 1:
            texts = [f"{it + 0:.{places}f}".replace("-", "−").replace("inf", "∞") for it in values]
    return ["" if math.isnan(it) else text for it, text in zip(values, texts, strict=True)]
