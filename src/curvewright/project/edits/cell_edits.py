"""Edits of cells and rows: typing, pasting, clearing, inserting, deleting and sorting."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats, Indices, is_unread, stable_order
from curvewright.data.cells import parse_number
from curvewright.data.progress import Tick, part
from curvewright.data.reading import read_text
from curvewright.data.table import Role
from curvewright.data.units import split_title
from curvewright.errors import InputError
from curvewright.models.model import blocks
from curvewright.project.dataset import Dataset
from curvewright.project.edits import column_edits, role_edits
from curvewright.project.edits.group_edits import with_labels_followed
from curvewright.project.table import computed, layout
from curvewright.project.table.cell_text import (
    Texts,
    ambiguity_note,
    decimal_mark,
    natural_order,
    no_tick,
    numbers_in,
    split_block,
    text_column,
)

_SAMPLE = 2000
_RUN = 4000


@dataclass(frozen=True, eq=False)
class CellRange:
    """Cells of the table. Both are in order, and neither need be contiguous."""

    rows: Indices
    columns: Sequence[int]


class NotANumberError(InputError):
    """Text was typed or pasted into a column of numbers."""

    def __init__(self, message: str, column: int) -> None:
        super().__init__(message)
        self.column = column


def insert_rows(dataset: Dataset, at: int, count: int) -> Dataset:
    return computed.refreshed(_with_blank_rows(dataset, at, count))


def _rearranged(dataset: Dataset, rearrange: layout.Rearrangement) -> Dataset:
    return layout.with_rows(layout.with_choices_moved(dataset, rearrange), rearrange)


def _with_blank_rows(dataset: Dataset, at: int, count: int) -> Dataset:
    if count <= 0:
        return dataset
    return _rearranged(
        dataset, lambda old: np.concatenate([old[:at], layout.blank(old, count), old[at:]])
    )


def delete_rows(dataset: Dataset, rows: Indices) -> Dataset:
    if not len(rows):
        return dataset
    keep = np.ones(dataset.table.row_count, bool)
    keep[rows] = False
    after = computed.with_rows_moved(_rearranged(dataset, lambda old: old[keep]))
    return with_labels_followed(dataset, after)


def sort_rows(
    dataset: Dataset, index: int, descending: bool = False, tick: Tick = no_tick
) -> Dataset:
    """Equal rows keep their order, empty cells come last, and “run 2” precedes “run 10”."""
    keys = dataset.table.columns[index].values
    if keys.dtype.kind != "f":
        keys = _ranks(keys, tick)
    order = stable_order(-keys if descending else keys)
    if (order[1:] > order[:-1]).all():
        return dataset
    dataset = _rearranged(dataset, lambda old: _in_order(old, order, tick))
    return computed.with_rows_moved(dataset)


def _in_order(cells: NDArray[Any], order: Indices, tick: Tick) -> NDArray[Any]:
    """In blocks, since NumPy keeps other threads waiting while it moves text."""
    moved = np.empty_like(cells)
    for block in blocks(len(order)):
        tick(1)
        moved[block] = cells[order[block]]
    return moved


def _ranks(texts: Texts, tick: Tick) -> Floats:
    """Sorts in short runs and merges them, since one long sort would hold up every other thread."""
    codes, runs, count = np.empty(len(texts), np.intp), [], 0
    for block in blocks(len(texts), _RUN):
        tick(0.6 * block.start / len(texts))
        cells = texts[block].tolist()
        known = {text: code for code, text in enumerate(set(cells), count)}
        runs.append(sorted((natural_order(text), code) for text, code in known.items() if text))
        codes[block] = [known[text] for text in cells]
        count += len(known)
    ranks, rank, last = np.full(count, np.nan), 0, ""
    for done, (key, code) in enumerate(heapq.merge(*runs)):
        rank, last = rank + (key != last), key
        ranks[code] = rank
        if done % _RUN == 0:
            tick(0.6 + 0.4 * done / count)
    while runs:  # Freeing them takes a while too.
        runs.pop()
        tick(1)
    return ranks[codes]


def clear_cells(dataset: Dataset, areas: Sequence[CellRange]) -> Dataset:
    """Computed cells are passed over, unless there are no others."""
    before, columns = dataset, dataset.table.columns
    cells = [(index, area.rows) for area in areas for index in area.columns if len(area.rows)]
    typed = [(i, rows) for i, rows in cells if _is_typed(dataset, columns[i].name)]
    for index, rows in typed or cells:
        _check_typed(dataset, index)
        dataset = _written(dataset, index, rows, layout.blank(columns[index].values, 1))
    return _refreshed_since(before, dataset)


def type_cell(dataset: Dataset, row: int, index: int, text: str, local: str = ".") -> Dataset:
    """``row`` may be the one after the last. ``local`` is the user's own decimal mark."""
    if not text.strip() and row >= dataset.table.row_count:
        return dataset
    cells = [np.array([text.strip()], np.dtypes.StringDType())]
    return _put(dataset, cells, np.array([row]), [index], decimal_mark([text], local), no_tick)[0]


def paste(
    dataset: Dataset, text: str, area: CellRange, local: str = ".", tick: Tick = no_tick
) -> tuple[Dataset, str]:
    """Pastes from the area's first cell on, or fills the area with a single value.

    Also returns what the user should know about it, if anything.
    """
    if not (cells := _pasted_cells(text, part(tick, 0, 0.5))):
        raise InputError("The clipboard holds no text.")
    sample = [each for column in cells for each in column[: _SAMPLE // len(cells) + 9].tolist()]
    decimal, note = decimal_mark(sample, local), ambiguity_note(sample, local)
    if len(cells) == len(cells[0]) == 1:
        filling = cells * len(area.columns)
        return _put(dataset, filling, area.rows, area.columns, decimal, tick)[0], note
    top, left, existing = int(area.rows[0]), area.columns[0], len(dataset.table.columns)
    if titles := _titles(dataset, cells, left):
        cells = [column[1:] for column in cells]
    if beyond := (titles or [""] * len(cells))[existing - left :]:
        dataset = layout.with_empty_columns(dataset, existing, [*map(split_title, beyond)])
    for index, title in zip(range(left, existing), titles if top == 0 else (), strict=False):
        dataset = _titled(dataset, index, title)
    rows, indices = np.arange(top, top + len(cells[0])), range(left, left + len(cells))
    dataset, unread = _put(dataset, cells, rows, indices, decimal, part(tick, 0.5, 1))
    header = "The line of headers was left out." if titles and top else ""
    return dataset, " ".join(filter(None, [unread, note, header]))


def _pasted_cells(text: str, tick: Tick) -> list[Texts]:
    """Text without tabs may still be a table, with commas or spaces between its numbers."""
    lines = text[:10_000].splitlines()[:20]
    is_row = [_is_row_of_numbers(line) for line in lines]
    if "\t" in text or not any(is_row):
        return split_block(text, tick)
    reading = read_text(text, progress=part(tick, 0, 0.7))
    if reading.doubt:
        raise InputError(f"The pasted text is ambiguous. {reading.doubt}")
    if any(skipped.count or skipped.unread_count for skipped in reading.skipped):
        raise InputError(
            "Some pasted lines are not rows of numbers. Paste into a new window to see them."
        )
    has_titles = bool(lines[0].strip()) and not is_row[0]
    columns, rest = reading.tables[0].columns, part(tick, 0.7, 1)
    return [text_column(each.values, rest, each.title if has_titles else None) for each in columns]


def _is_row_of_numbers(line: str) -> bool:
    words = [word for word in re.split(r"[ ,;]+", line) if word]
    are_numbers = all(parse_number(word) is not None for word in words)
    return len(words) > 1 and are_numbers and parse_number(line) is None


def _titles(dataset: Dataset, cells: list[Texts], left: int) -> list[str]:
    """The first line, if it has words above numbers and no number above numbers."""
    targets = dataset.table.columns[left:]
    tops = [
        column[0]
        for offset, column in enumerate(cells)
        if any(parse_number(cell) is not None for cell in column[1:20].tolist())
        and (offset >= len(targets) or targets[offset].is_numeric)
    ]
    if any(map(str.strip, tops)) and all(parse_number(top) is None for top in tops):
        return [column[0] for column in cells]
    return []


def _titled(dataset: Dataset, index: int, title: str) -> Dataset:
    column = dataset.table.columns[index]
    if title.strip() in ("", column.title) or not _is_typed(dataset, column.name):
        return dataset
    name, unit = split_title(title)
    name = layout.free_name(name, [n for n in layout.names_of(dataset) if n != column.name])
    return column_edits.rename_column(dataset, index, name, unit)


def _put(
    dataset: Dataset,
    cells: list[Texts],
    rows: Indices,
    indices: Sequence[int],
    decimal: str,
    tick: Tick,
) -> tuple[Dataset, str]:
    before, count = dataset, dataset.table.row_count
    dataset = _with_blank_rows(dataset, count, int(rows[-1]) + 1 - count)
    tick(0)
    unread_count, example, begun = 0, "", []
    names = layout.names_of(dataset)
    pairs = zip([names[index] for index in indices], cells, strict=True)
    # Whole rows that were copied bring their computed cells along, which follow by themselves.
    if not (typed := [(name, texts) for name, texts in pairs if _is_typed(dataset, name)]):
        _check_typed(dataset, indices[0])
    for done, (name, texts) in enumerate(typed):
        if len(dataset.table.columns) != len(names):
            names = layout.names_of(dataset)
        index = names.index(name)
        column, values = dataset.table.columns[index], texts
        share = part(tick, done / len(cells), (done + 1) / len(cells))
        if column.is_numeric:
            values, unread = numbers_in(texts, decimal, share)
            if unread.sum() > np.count_nonzero(~np.isnan(values)):
                dataset = _opened_to_text(dataset, index, texts[int(unread.argmax())])
                values = texts
            elif np.isnan(column.values).all() and not np.isnan(values).all():
                begun.append(column.name)
            if values is not texts and unread.any():
                first = int(unread.argmax())
                example = example or f"“{texts[first][:40]}” in row {rows[first] + 1:,}"
                unread_count += int(unread.sum())
        dataset = _written(dataset, index, rows, values, share)
    note = ""
    if unread_count == 1:
        note = f"{example} is not a number, so its cell is empty."
    elif unread_count:
        note = f"{unread_count:,} cells are empty because they are not numbers, such as {example}."
    for name in begun[: len(Role)]:
        dataset = role_edits.with_vacant_role(dataset, name)
    return _refreshed_since(before, dataset), note


def _opened_to_text(dataset: Dataset, index: int, text: str) -> Dataset:
    """Only an empty column that the fit does not use turns to text unasked."""
    column = dataset.table.columns[index]
    if (
        dataset.roles[index] in (Role.NONE, Role.LABEL, Role.GROUP)
        and np.isnan(column.values).all()
    ):
        return column_edits.as_text(dataset, index)
    message = f"“{text[:40]}” is not a number, so “{column.name}” is unchanged."
    raise NotANumberError(message, index)


def _is_typed(dataset: Dataset, name: str) -> bool:
    return name not in dataset.computed and name not in dataset.sheet.copied


def _check_typed(dataset: Dataset, index: int) -> None:
    name = dataset.table.columns[index].name
    if name in dataset.sheet.copied:
        raise InputError(
            f"“{name}” follows a fit, so it cannot be typed over. Add a column of your own."
        )
    if how := dataset.computed.get(name):
        raise InputError(
            f"“{name}” is computed from {how.formula or f'the errors behind {how.sigma_of}'}. "
            "Double-click its header to change that."
        )


def _written(
    dataset: Dataset, index: int, rows: Indices, values: NDArray[Any], tick: Tick = no_tick
) -> Dataset:
    column = dataset.table.columns[index]
    new, values, is_same = column.values.copy(), np.broadcast_to(values, len(rows)), True
    for block in blocks(len(rows)):
        tick(1)
        old, given = new[rows[block]], values[block]
        stays_blank = layout.is_blank(old) & layout.is_blank(given)
        if not ((old == given) | stays_blank).all() or (column.is_numeric and is_unread(old).any()):
            new[rows[block]], is_same = given, False
    if is_same:
        return dataset
    return layout.with_column(dataset, index, replace(column, values=new))


def _refreshed_since(before: Dataset, dataset: Dataset) -> Dataset:
    edited = {column.name for column in set(dataset.table.columns) - set(before.table.columns)}
    is_resized = dataset.table.row_count != before.table.row_count
    after = computed.refreshed(dataset, None if is_resized else edited)
    return with_labels_followed(before, after)
