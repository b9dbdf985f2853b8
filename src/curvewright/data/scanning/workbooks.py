"""Spreadsheets, whose sheets become tab-separated text so that one table finder serves all."""

import datetime
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from itertools import islice, pairwise
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeVar

import orjson

from curvewright.data import limits
from curvewright.data.progress import Tick, part
from curvewright.data.scanning.kinds import NUMBER, QUANTITY, kind_of
from curvewright.data.scanning.shapes import shapes_of
from curvewright.data.scanning.spelling import DecimalMark, find_decimal
from curvewright.data.scanning.survey import SAVE_AS_CSV, Survey, surveys_of
from curvewright.errors import Cancelled, InputError
from curvewright.pacing import started

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CELLS_IN_A_PIECE = 4000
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
    is_hidden: bool


def is_workbook(start: bytes) -> bool:
    """Judged by content, because many instruments give text files the extension .xls."""
    return start.startswith(_SIGNATURES)


def read_sheets(file: BinaryIO, size: int, decimal: str | None, tick: Tick) -> list[Worksheet]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if size > limits.WORKBOOK_BYTES:
        raise InputError(
            f"A spreadsheet may have up to {limits.WORKBOOK_BYTES // 10**6} MB. {SAVE_AS_CSV}"
        )
    data = file.read()
    with _refusing_damage():
        surveys = surveys_of(data, tick)
        book = _awaited(partial(CalamineWorkbook.from_filelike, BytesIO(data)), tick)
    sheets: list[Worksheet] = []
    for number, about in enumerate(listed := book.sheets_metadata):
        share = part(tick, number / len(listed), (number + 1) / len(listed))
        load = partial(book.get_sheet_by_name, about.name, load_merged_cells=False)
        with _refusing_damage():
            sheet = _awaited(load, share)
        if sheet.height:
            survey = surveys.get(about.name, Survey(about.name))
            is_hidden = about.visible != SheetVisibleEnum.Visible
            sheets += _as_text(sheet, survey, is_hidden, decimal, share)
    return sheets


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:  # The libraries have no common one for a file that they cannot read.
        raise InputError(
            "It is an archive, or a spreadsheet that is damaged or protected by a password."
        ) from error


def _awaited(load: Callable[[], _Loaded], tick: Tick) -> _Loaded:
    """Loading cannot be interrupted, so it has a thread that Cancel can leave behind."""
    loading = started(load)
    while not wait([loading], _SECONDS_BETWEEN_LOOKS).done:
        tick(0)
    return loading.result()


def _as_text(
    sheet: "CalamineSheet", survey: Survey, is_hidden: bool, decimal: str | None, tick: Tick
) -> list[Worksheet]:
    top, left = sheet.start or (0, 0)
    # The rows above the first value are given, but not the columns left of it.
    rows: Iterator[_Row] = sheet.iter_rows()
    at_once = 1 + _CELLS_IN_A_PIECE // sheet.width
    batch = list(islice(rows, max(at_once, 2 * _DIVIDER_ROWS)))
    choice = DecimalMark(decimal) if decimal else _decimal_in_text(batch)
    panes = [(Worksheet(sheet.name, [], choice, is_hidden), it) for it in _between_dividers(batch)]
    done = 0
    while batch:
        tick(done / (top + sheet.height))
        columns = [
            _spell_column(cells, choice.mark == ",", survey.percents.get(at, {}), done)
            for at, cells in enumerate(zip(*batch, strict=True), left)
        ]
        for pane, own in panes:
            pane.pieces.append("\n".join(map("\t".join, zip(*columns[own], strict=True))))
        done += len(batch)
        batch = list(islice(rows, at_once))
    return [pane for pane, _ in panes]


def _spell_column(cells: _Row, swaps_marks: bool, percents: dict[int, int], top: int) -> list[str]:
    """A number that shows as 5% is spelled so, as in the CSV that the sheet would save."""
    if set(map(type, cells)) == {float}:
        texts = f"{orjson.dumps(cells)[1:-1].decode()},".replace(".0,", ",").split(",")[:-1]
    else:
        texts = ["" if cell == "" else _spell(cell, swaps_marks) for cell in cells]
    for at, cell in enumerate(cells if percents else ()):
        if (factor := percents.get(top + at)) and type(cell) in (float, int):
            texts[at] = f"{factor * float(texts[at]):.15g}%"
    return texts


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
