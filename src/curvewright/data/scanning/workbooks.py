"""Spreadsheets, whose sheets become tab-separated text so that one table finder serves all."""

import datetime
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from functools import partial
from io import BytesIO
from itertools import islice, pairwise
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeVar

from curvewright.data import limits
from curvewright.data.progress import Tick, part
from curvewright.data.scanning.kinds import NUMBER, QUANTITY, kind_of
from curvewright.data.scanning.shapes import shapes_of
from curvewright.data.scanning.spelling import DecimalMark, find_decimal
from curvewright.errors import InputError
from curvewright.pacing import started

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_CELLS_IN_A_PIECE = 4000
_SAVE_AS_CSV = "Save the measurements as CSV, and open that."
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_DIVIDER_ROWS = 5
_SECONDS_BETWEEN_LOOKS = 0.02

_Loaded = TypeVar("_Loaded")
_Row = Sequence[object]


class Worksheet(NamedTuple):
    """A sheet, or a part of one that a divider sets off."""

    name: str
    pieces: list[str]
    """Tab-separated, with decimal points."""
    decimal: DecimalMark
    """The mark that its numbers had, of those that were stored as text."""


def is_workbook(start: bytes) -> bool:
    """Judged by content, because many instruments give text files the extension .xls."""
    return start.startswith(_SIGNATURES)


def read_sheets(file: BinaryIO, size: int, decimal: str | None, tick: Tick) -> list[Worksheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets: list[Worksheet] = []
    try:
        _check_size(file, size)
        file.seek(0)
        book = _awaited(partial(CalamineWorkbook.from_filelike, BytesIO(file.read())), tick)
        for number, name in enumerate(names := book.sheet_names):
            share = part(tick, number / len(names), (number + 1) / len(names))
            sheet = _awaited(partial(book.get_sheet_by_name, name, load_merged_cells=False), share)
            if sheet.height:
                _check_cells(sheet.height * sheet.width)
                sheets += _as_text(sheet, decimal, share)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise InputError(
            "It is an archive, or a spreadsheet that is damaged or protected by a password."
        ) from error
    return sheets


def _awaited(load: Callable[[], _Loaded], tick: Tick) -> _Loaded:
    """Loading cannot be interrupted, so it has a thread that Cancel can leave behind."""
    loading = started(load)
    while not wait([loading], _SECONDS_BETWEEN_LOOKS).done:
        tick(0)
    return loading.result()


def _check_size(file: BinaryIO, size: int) -> None:
    if size > limits.WORKBOOK_BYTES:
        raise InputError(
            f"A spreadsheet may have up to {limits.WORKBOOK_BYTES // 10**6} MB. {_SAVE_AS_CSV}"
        )
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_UNPACKED_BYTES:
            raise InputError(f"The spreadsheet unpacks to more than 1 GB. {_SAVE_AS_CSV}")
        # A sheet is loaded as a full rectangle, so one stray cell far away can exhaust memory.
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    if corner := _LAST_CELL.search(sheet.read(4096)):
                        width = sum((c - 64) * 26**i for i, c in enumerate(corner[1][::-1]))
                        _check_cells(width * int(corner[2]))


def _check_cells(count: int) -> None:
    if count > limits.SHEET_CELLS:
        raise InputError(
            f"A sheet spans {count:,} cells, and the limit is {limits.SHEET_CELLS:,}. "
            + _SAVE_AS_CSV
        )


def _as_text(sheet: "CalamineSheet", decimal: str | None, tick: Tick) -> list[Worksheet]:
    rows: Iterator[_Row] = sheet.iter_rows()
    at_once = 1 + _CELLS_IN_A_PIECE // sheet.width
    batch = list(islice(rows, max(at_once, 2 * _DIVIDER_ROWS)))
    choice = DecimalMark(decimal) if decimal else _decimal_in_text(batch)
    swaps_marks = choice.mark == ","
    panes = [(Worksheet(sheet.name, [], choice), columns) for columns in _between_dividers(batch)]
    done = 0
    while batch:
        done += len(batch)
        tick(min(1, done / sheet.height))
        cells = [[_spell(cell, swaps_marks) for cell in row] for row in batch]
        for pane, columns in panes:
            pane.pieces.append("\n".join("\t".join(row[columns]) for row in cells))
        batch = list(islice(rows, at_once))
    return [pane for pane, _ in panes]


def _between_dividers(rows: list[_Row]) -> list[slice]:
    """A report may print its pages side by side, with a column of bars between them."""
    columns = list(zip(*rows, strict=True))
    bars = [
        at
        for at, cells in enumerate(columns)
        if set(cells) <= {"|", ""} and cells.count("|") >= _DIVIDER_ROWS
    ]
    panes = [slice(left + 1, right) for left, right in pairwise([-1, *bars, len(columns)])]
    panes = [pane for pane in panes if pane.stop > pane.start]
    return panes if all(pane.stop - pane.start > 1 for pane in panes) else [slice(None)]


def _decimal_in_text(rows: list[_Row]) -> DecimalMark:
    """A spreadsheet leaves numbers as text where their marks are not its own."""

    def evidence(cell: object) -> str:
        is_stored_fraction = isinstance(cell, float) and not cell.is_integer()
        return "" if is_stored_fraction else _spell(cell, swaps_marks=False)

    lines = ("\t".join(map(evidence, row)) for row in rows)
    return find_decimal(list(enumerate(lines, 1)), "\t")


def _spell(cell: object, swaps_marks: bool) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.total_seconds() < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    text = " ".join(str(cell).split()).replace('"', "″")
    if swaps_marks and kind_of(shapes_of([text])[0]) in (NUMBER, QUANTITY):
        return text.translate(_SWAPPED_MARKS)
    return text
