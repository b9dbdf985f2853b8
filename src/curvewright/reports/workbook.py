"""Columns as an xlsx workbook, in which numbers are numbers and no text is a formula."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, BinaryIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

from curvewright.data.table import Column, first_free
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.pacing import checkpoint
from curvewright.project.table.cell_text import row_blocks, texts_of

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, _LONGEST_NAME = 1_048_575, 16_384, 32_767, 31
"""Excel's limits. The titles take one more row."""
_NARROWEST, _WIDEST = 9, 60
"""Letters."""
_SAMPLE = 1000
_DIGITS = 6
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_NOT_IN_A_NAME = re.compile(r"[\x00-\x1f\ufffe\uffff\\/?*:\[\]' ]+")
_NO_ROWS = re.compile(r"<sheetData\s*/>|<sheetData></sheetData>")

Sheets = Sequence[tuple[str, Sequence[Column]]]


def write_workbook(sheets: Sheets, file: BinaryIO, infinite: str = "") -> None:
    """``infinite`` stands for inf and −inf. Raises ``InputError`` past Excel's limits.

    openpyxl makes all of it but the rows, for which it would take over ten times as long.
    """
    book, rows = Workbook(write_only=True), {}
    book.properties.creator = "Curvewright"
    for number, (name, columns) in enumerate(sheets, 1):
        _check_size(name, columns)
        sheet = book.create_sheet(_free_name(name, book.sheetnames))
        rows[f"xl/worksheets/sheet{number}.xml"] = _rows(
            columns, *_set_up(sheet, columns), infinite
        )
    book.save(empty := io.BytesIO())
    with ZipFile(empty) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as whole:
        for name in parts.namelist():
            if name not in rows:
                whole.writestr(name, parts.read(name))
                continue
            before, after = _NO_ROWS.split(parts.read(name).decode())
            with whole.open(name, "w") as part:
                part.write(f"{before}<sheetData>".encode())
                part.writelines(map(str.encode, rows[name]))
                part.write(f"</sheetData>{after}".encode())


def _check_size(name: str, columns: Sequence[Column]) -> None:
    count = len(columns[0].values)
    for size, most, what in (
        (count, MOST_ROWS, "rows"),
        (len(columns), MOST_COLUMNS, "columns"),
        (count * len(columns), 40_000_000, "cells"),  # A part of a plain zip file holds 2 GB.
    ):
        if size > most:
            raise InputError(
                f"“{name}” has {size:,} {what}, and a sheet of a workbook may have {most:,}. "
                "Save it as CSV."
            )


def _free_name(name: str, taken: Sequence[str]) -> str:
    """Excel ignores case, keeps “History” for itself, and counts an emoji as two letters."""
    used = {"history", *(each.casefold() for each in taken)}
    name = _NOT_IN_A_NAME.sub(" ", readable(name)).strip() or "Sheet"

    def cut(most: int) -> str:
        return name.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore").strip()

    if (whole := cut(_LONGEST_NAME)).casefold() not in used:
        return whole
    return first_free(cut(_LONGEST_NAME - 7), lambda it: it.casefold() in used, "{} ({})")


def _set_up(sheet: Any, columns: Sequence[Column]) -> tuple[list[int], list[int]]:
    """Gives the style of each title, and of each column's cells."""
    sheet.freeze_panes, sheet.print_title_rows = "B2", "1:1"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = len(columns) <= 16
    titles, cells = {}, {}
    for is_numeric, side in ((True, "right"), (False, "left")):
        title, body = WriteOnlyCell(sheet), WriteOnlyCell(sheet)
        title.font = Font(name="Calibri", size=11, bold=True)
        title.fill, title.border = PatternFill("solid", "EEF2F6"), Border(bottom=Side("thin"))
        title.alignment = body.alignment = Alignment(side, indent=int(not is_numeric))
        titles[is_numeric], cells[is_numeric] = title.style_id, body
    styles = []
    for place, column in enumerate(columns, 1):
        some = column.values[:: 1 + len(column.values) // _SAMPLE]
        cell = cells[column.is_numeric]
        cell.number_format = _number_format(some) if column.is_numeric else "@"
        styles.append(cell.style_id)
        widest = min(max(map(len, texts_of(some)), default=0), 10 if column.is_numeric else _WIDEST)
        width = min(max(_NARROWEST, len(column.title) + 1, widest), _WIDEST) + 3
        sheet.column_dimensions[get_column_letter(place)].width = width
    return [titles[each.is_numeric] for each in columns], styles


def _number_format(values: NDArray[Any]) -> str:
    """Typed numbers show as typed, and computed ones to about six digits. All digits are kept."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if all(float(f"{each:.9g}") == each for each in sizes.tolist()):
        return "General"
    if not 1e-3 <= sizes.max() < 1e9:
        return "0.00000E+00"
    places = max(_DIGITS - 1 - math.floor(math.log10(sizes.max())), 0)
    if sizes.min() < 10.0**-places or np.ptp(sizes) < 10.0 ** (2 - places) * (len(sizes) > 1):
        return "General"
    return f"{0:.{places}f}"


def _rows(
    columns: Sequence[Column], titles: Sequence[int], styles: Sequence[int], infinite: str
) -> Iterator[str]:
    yield f'<row r="1">{"".join(map(_text, (each.title for each in columns), titles))}</row>'
    for block in row_blocks(len(columns[0].values), len(columns)):
        checkpoint()
        cells = map(_cells, (each.values[block] for each in columns), styles, repeat(infinite))
        rows = enumerate(zip(*cells, strict=True), block.start + 2)
        yield "".join([f'<row r="{number}">{"".join(row)}</row>' for number, row in rows])


def _cells(values: NDArray[Any], style: int, infinite: str) -> list[str]:
    """A workbook has no NaN and no infinity: those become an empty cell, and text."""
    texts = texts_of(values)
    if values.dtype.kind != "f":
        known = {text: _text(text, style) for text in set(texts)}
        return [known[text] for text in texts]
    start = f'<c s="{style}"><v>'
    cells = [f"{start}{text}</v></c>" for text in texts]
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        cells[row] = _text(texts[row] and (infinite or texts[row]), style)
    return cells


def _text(text: str, style: int) -> str:
    if len(text) > LONGEST_TEXT:
        raise InputError(
            f"The text “{text[:20]}…” has {len(text):,} characters, and a cell of a workbook may "
            f"have {LONGEST_TEXT:,}. Save it as CSV."
        )
    # Excel would read _x0041_ as the letter A.
    text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", _UNWRITABLE.sub(" ", readable(text)))
    inside = f'<is><t xml:space="preserve">{escape(text)}</t></is>'
    return f'<c s="{style}" t="inlineStr">{inside}</c>' if text else "<c/>"
