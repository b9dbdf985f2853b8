"""Columns as an xlsx workbook, in which numbers are numbers and no text is a formula."""

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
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
_MOST_ON_A_PAGE = 16
"""Columns."""
_DIGITS, _MOST_PLACES = 6, 8
_FORMATS = [*(f"{0:.{n}f}" for n in range(_MOST_PLACES + 1)), "0.00000E+00", "General"]
_SCIENTIFIC, _GENERAL = _MOST_PLACES + 1, _MOST_PLACES + 2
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
        _set_up(sheet, columns)
        rows[f"xl/worksheets/sheet{number}.xml"] = _rows(columns, _styles(sheet), infinite)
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


def _styles(sheet: Any) -> dict[str, int]:
    """The number of each style in the workbook: by its number format, or by a title's side."""
    found = {}
    for name in (*_FORMATS, "@", "left", "right"):
        cell = WriteOnlyCell(sheet)
        if name in ("left", "right"):
            cell.font = Font(name="Calibri", size=11, bold=True)
            cell.fill, cell.border = PatternFill("solid", "EEF2F6"), Border(bottom=Side("thin"))
        else:
            cell.number_format = name
        is_text = name in ("@", "left")
        cell.alignment = Alignment("left" if is_text else "right", indent=int(is_text))
        found[name] = cell.style_id
    return found


def _set_up(sheet: Any, columns: Sequence[Column]) -> None:
    sheet.freeze_panes, sheet.print_title_rows, sheet.print_title_cols = "B2", "1:1", "A:A"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = len(columns) <= _MOST_ON_A_PAGE
    for place, column in enumerate(columns, 1):
        longest = max(map(len, texts_of(_sample(column))), default=0)
        width = max(
            _NARROWEST, len(column.title), min(longest, 11 if column.is_numeric else longest)
        )
        sheet.column_dimensions[get_column_letter(place)].width = min(width, _WIDEST) + 3


def _sample(column: Column) -> NDArray[Any]:
    return column.values[:: 1 + len(column.values) // _SAMPLE]


def _places(column: Column) -> int | None:
    """That show about six digits of computed numbers. None for typed ones, which show as typed."""
    some = _sample(column)
    some = some[np.isfinite(some)] if column.is_numeric else np.empty(0)
    if all(float(f"{each:.9g}") == each for each in some.tolist()):
        return None
    size = min(float(np.abs(some).max()), 10 * (float(some.max()) - float(some.min())) or math.inf)
    return max(_DIGITS - 1 - math.floor(math.log10(size)), 0)


def _formats(values: NDArray[Any], places: int | None) -> NDArray[np.intp]:
    """Indices into ``_FORMATS``. A number that is small for its column still shows three digits."""
    if places is None:
        return np.full(len(values), _GENERAL)
    sizes = np.abs(np.nan_to_num(values))
    own = np.maximum(2 - np.floor(np.log10(np.where(sizes > 0, sizes, 1))), 0)
    found = np.maximum(np.where(sizes < 1, own, 0), places).astype(np.intp)
    found[(found > _MOST_PLACES) | (sizes >= 1e11)] = _SCIENTIFIC
    found[(sizes == np.rint(sizes)) & (sizes < 1e11)] = _GENERAL
    return found


def _rows(columns: Sequence[Column], styles: Mapping[str, int], infinite: str) -> Iterator[str]:
    titles = (_text(it.title, styles["right" if it.is_numeric else "left"]) for it in columns)
    yield f'<row r="1">{"".join(titles)}</row>'
    starts, places = [f'<c s="{styles[each]}"><v>' for each in _FORMATS], [*map(_places, columns)]

    def cells(values: NDArray[Any], places: int | None) -> list[str]:
        """A workbook has no NaN and no infinity: those become an empty cell, and text."""
        texts = texts_of(values)
        if values.dtype.kind != "f":
            known = {text: _text(text, styles["@"]) for text in set(texts)}
            return [known[text] for text in texts]
        pairs = zip(_formats(values, places).tolist(), texts, strict=True)
        found = [f"{starts[at]}{text}</v></c>" for at, text in pairs]
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            found[row] = _text(texts[row] and (infinite or texts[row]), styles["General"])
        return found

    for block in row_blocks(len(columns[0].values), len(columns)):
        checkpoint()
        rows = zip(*map(cells, (each.values[block] for each in columns), places), strict=True)
        yield "".join(
            [f'<row r="{n}">{"".join(it)}</row>' for n, it in enumerate(rows, block.start + 2)]
        )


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
