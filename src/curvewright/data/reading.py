"""Reading the tables in a file or on the clipboard. docs/files.md gives the rules."""

import stat
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from curvewright.data import limits
from curvewright.data.grid import Grid
from curvewright.data.options import DATE_ORDERS, DECIMALS, Reading, ReadOptions, Skipped
from curvewright.data.packed import unpack
from curvewright.data.pieces import cut, decode
from curvewright.data.progress import Tick, part, ticker
from curvewright.data.spelling import Choice, find_decimal, find_separator, sample_lines
from curvewright.data.splitting import find_ruler
from curvewright.data.table import Column, Table, first_free
from curvewright.data.workbooks import Sheet, is_workbook, read_sheets
from curvewright.errors import InputError
from curvewright.files import explaining_failure

if TYPE_CHECKING:
    from curvewright.data.finding import Found

__all__ = ["ReadOptions", "Reading", "Skipped", "read_file", "read_tables", "read_text"]

_FIND_ALL = ReadOptions()
_FORMATS_WITH_SIGMA = (".xye", ".xys", ".qye")


def read_tables(
    path: str | PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
) -> list[Table]:
    """Every table in a file, the likeliest first.

    Raises ``InputError`` if the file cannot be read, or can be read in two ways and the options do
    not say which.
    """
    reading = read_file(path, ReadOptions(separator, decimal, encoding, date_order))
    if reading.doubt:
        raise InputError(f"{Path(path).name} is ambiguous. {reading.doubt}")
    return list(reading.tables)


def read_file(
    path: str | PathLike[str],
    options: ReadOptions = _FIND_ALL,
    progress: Callable[[float], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Reading:
    """Read a text file or a spreadsheet. Raises ``Cancelled`` once ``cancelled()`` is true."""
    _check(options)
    path = Path(path)
    tick = ticker(progress, cancelled)
    with explaining_failure("read", path):
        try:
            reading = _read_path(path, options, tick)
        except InputError as error:
            raise InputError(f"Cannot read {path.name or path}. {error}") from error
    tick(1)
    return replace(reading, tables=_named(list(map(_with_an_axis, reading.tables)), path.name))


def read_text(
    text: str, options: ReadOptions = _FIND_ALL, progress: Callable[[float], None] | None = None
) -> Reading:
    """Read pasted text."""
    _check(options)
    _check_size(len(text))
    reading = _read_pieces(cut(text), options, False, ticker(progress, None))
    return replace(reading, tables=_named(list(reading.tables), "Pasted data"))


def _check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise InputError(
            f"It has {size / 1e9:.1f} GB, and the limit is {limits.TEXT_BYTES / 1e9:g} GB."
        )


def _read_path(path: Path, options: ReadOptions, tick: Tick) -> Reading:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("It is a folder." if path.is_dir() else "It is not an ordinary file.")
    if not status.st_size:
        raise InputError("It is empty.")
    _check_size(status.st_size)
    with path.open("rb") as file:
        if is_workbook(file.peek(8)):
            sheets = read_sheets(file, status.st_size, options.decimal, part(tick, 0, 0.6))
            return _read_workbook(sheets, options, part(tick, 0.6, 1))
        pieces, encoding = decode(file, status.st_size, options.encoding, part(tick, 0, 0.1))
    has_sigma = path.suffix.lower() in _FORMATS_WITH_SIGMA
    return _read_pieces(pieces, replace(options, encoding=encoding), has_sigma, part(tick, 0.1, 1))


def _read_pieces(pieces: list[str], options: ReadOptions, has_sigma: bool, tick: Tick) -> Reading:
    from curvewright.data.finding import Wishes, find_tables  # The window shows sooner without.

    if not any(piece.strip() for piece in pieces):
        raise InputError("It is empty.")
    pieces = unpack(pieces, part(tick, 0, 0))
    sample = sample_lines(pieces, part(tick, 0, 0))
    separator = (
        Choice(options.separator) if options.separator else find_separator(sample, options.decimal)
    )
    mark = separator.mark or " "
    decimal = Choice(options.decimal) if options.decimal else find_decimal(sample, mark)
    ruler = find_ruler([line for _, line in sample]) if mark == " " else ""
    grid = Grid(pieces, mark, decimal.mark, part(tick, 0, 0.75), ruler)
    wishes = Wishes(options.date_order, has_sigma, bool(options.separator), bool(options.decimal))
    return _reading(
        find_tables(grid, wishes, part(tick, 0.75, 1)),
        replace(options, separator=mark, decimal=decimal.mark or "."),
        separator.doubt or decimal.doubt,
    )


def _check(options: ReadOptions) -> None:
    if options.separator is not None and (
        len(options.separator) != 1 or options.separator in '"\r\n'
    ):
        raise InputError(f"The separator must be one character, not {options.separator!r}.")
    if options.decimal not in (None, *DECIMALS):
        raise InputError(f"The decimal mark must be “.” or “,”, not {options.decimal!r}.")
    if options.date_order not in (None, *DATE_ORDERS):
        raise InputError(f"The order of dates must be “dmy” or “mdy”, not {options.date_order!r}.")


def _read_workbook(sheets: list[Sheet], options: ReadOptions, tick: Tick) -> Reading:
    from curvewright.data.finding import Wishes, find_tables  # The window shows sooner without.

    by_sheet = []
    wishes = Wishes(options.date_order, decimal_is_sure=bool(options.decimal))
    for number, (sheet, pieces, decimal) in enumerate(sheets):
        share = part(tick, number / len(sheets), (number + 1) / len(sheets))
        grid = Grid(pieces, "\t", ".", part(share, 0, 0.75))
        found = find_tables(grid, wishes, part(share, 0.75, 1))
        found = [replace(f, doubt=decimal.doubt or f.doubt) for f in found]
        if len(sheets) > 1:
            titles = [
                f"{sheet}, {f.table.name}" if f.table.name and found[1:] else sheet for f in found
            ]
            found = [
                replace(f, table=replace(f.table, name=title))
                for f, title in zip(found, titles, strict=True)
            ]
        by_sheet += [found] if found else []
    by_sheet = [found for found in by_sheet if not found[0].is_scrap] or by_sheet
    # Sheets keep their order, except that a cover sheet gives way to the measurements.
    best = max((found[0].merit for found in by_sheet), default=0)
    by_sheet.sort(key=lambda found: found[0].merit < best / 3)
    tables = [table for found in by_sheet for table in found]
    mark = next((sheet.decimal.mark for sheet in sheets if sheet.decimal.mark), None)
    if mark is None and any(table.doubt for table in tables):
        mark = "."
    return _reading(tables, ReadOptions(decimal=mark), None)


def _reading(found: list["Found"], options: ReadOptions, doubt: str | None) -> Reading:
    if not found:
        raise InputError("It has no rows of numbers.")
    order = next((table.date_order for table in found if table.date_order), options.date_order)
    return Reading(
        tuple(table.table for table in found),
        replace(options, date_order=order),
        doubt or next((table.doubt for table in found if table.doubt), None),
        tuple(table.skipped for table in found),
    )


def _with_an_axis(table: Table) -> Table:
    """A lone column of readings, such as a spectrum's counts, is plotted against its position."""
    if sum(column.is_numeric for column in table.columns) != 1:
        return table
    name = first_free("Index", {column.name for column in table.columns}.__contains__)
    return replace(table, columns=(Column(name, np.arange(table.row_count)), *table.columns))


def _named(tables: list[Table], source: str) -> tuple[Table, ...]:
    """An only table is named after its source, and each of several after its title as well."""
    if len(tables) == 1:
        return (replace(tables[0], name=source),)
    named: dict[str, Table] = {}
    for number, table in enumerate(tables, 1):
        name = f"{source}: {table.name or f'table {number}'}"
        name = f"{name} ({number})" if name in named else name
        named[name] = replace(table, name=name)
    return tuple(named.values())
