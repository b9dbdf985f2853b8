"""Spreadsheets, whose sheets become tab-separated text so that one table finder serves all."""

import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from curvewright.data import limits
from curvewright.data.cells import parse_number
from curvewright.data.progress import Tick
from curvewright.errors import InputError

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_CELLS_IN_A_PIECE = 4000
_SAVE_AS_CSV = "Save the measurements as CSV, and open that."


def is_workbook(start: bytes) -> bool:
    """Judged by content, because many instruments give text files the extension .xls."""
    return start.startswith(_SIGNATURES)


def read_sheets(file: BinaryIO, size: int, tick: Tick) -> list[tuple[str, list[str]]]:
    """The name of each sheet, and its text in pieces."""
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = []
    try:
        _check_size(file, size)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for number, name in enumerate(book.sheet_names):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if not sheet.height:
                continue
            _check_cells(sheet.height * sheet.width)
            pieces = []
            for done, piece in _pieces(sheet.iter_rows(), sheet.width):
                tick((number + min(1, done / sheet.height)) / len(book.sheet_names))
                pieces.append(piece)
            sheets.append((name, pieces))
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
        raise InputError(
            "It is an archive, or a spreadsheet that is damaged or protected by a password."
        ) from error
    return sheets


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


def _pieces(rows: Iterator[Sequence[object]], width: int) -> Iterator[tuple[int, str]]:
    done = 0
    while batch := list(islice(rows, 1 + _CELLS_IN_A_PIECE // width)):
        done += len(batch)
        yield done, "\n".join("\t".join(map(_spell, row)) for row in batch)


def _spell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        sign = "-" if cell.total_seconds() < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    text = " ".join(str(cell).split()).replace('"', "″")
    # Numbers are left as text by a spreadsheet whose own decimal mark is the other one.
    if "," in text and (number := parse_number(text)) is not None:
        return repr(number)
    return text
