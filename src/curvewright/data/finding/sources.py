"""Takes a text file, a workbook, an image or pasted text through every step to its tables."""

import stat
from dataclasses import replace
from itertools import chain
from pathlib import Path

from curvewright.data import limits
from curvewright.data.finding.images import is_image, read_image
from curvewright.data.finding.tables import Found, Wishes, find_tables
from curvewright.data.formats.common import Text
from curvewright.data.formats.known import Contents, read_binary, read_specified
from curvewright.data.options import COLUMNS, Doubt, Reading, ReadOptions, Skipped
from curvewright.data.progress import Tick, part
from curvewright.data.scanning.grid import Grid
from curvewright.data.scanning.pieces import cut, decode
from curvewright.data.scanning.rewriting import as_plain_rows
from curvewright.data.scanning.spelling import (
    DecimalMark,
    find_decimal,
    find_separator,
    sample_lines,
)
from curvewright.data.scanning.splitting import find_ruler
from curvewright.data.scanning.workbooks import Worksheet, is_workbook, read_sheets
from curvewright.errors import InputError

_FORMATS_WITH_SIGMA = (".xye", ".xys", ".qye")


def _check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise InputError(
            f"It has {size / 1e9:.1f} GB, and the limit is {limits.TEXT_BYTES / 1e9:g} GB."
        )


def read_pasted(text: str, options: ReadOptions, tick: Tick) -> Reading:
    _check_size(len(text))
    pieces = cut(text)
    if contents := read_specified(Text(pieces, "", tick)):
        return _read_contents(contents, options, tick)
    return _read_pieces(pieces, replace(options, layout=options.layout or COLUMNS), False, tick)


def read_path(path: Path, options: ReadOptions, tick: Tick) -> Reading:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("It is a folder." if path.is_dir() else "It is not an ordinary file.")
    if not status.st_size:
        raise InputError("It is empty.")
    _check_size(status.st_size)
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        if contents := read_binary(file, suffix, tick):
            return _read_contents(contents, options, tick)
        if is_image(file.peek(8)):
            return read_image(file, tick)
        if is_workbook(file.peek(8)):
            sheets = read_sheets(file, status.st_size, options.decimal, part(tick, 0, 0.6))
            return _read_workbook(sheets, options, part(tick, 0.6, 1))
        pieces, encoding = decode(file, status.st_size, options.encoding, part(tick, 0, 0.1))
    if contents := read_specified(Text(pieces, suffix, part(tick, 0.1, 1))):
        return _read_contents(contents, replace(options, encoding=encoding), tick)
    has_sigma = suffix in _FORMATS_WITH_SIGMA
    return _read_pieces(pieces, replace(options, encoding=encoding), has_sigma, part(tick, 0.1, 1))


def _read_contents(contents: Contents, options: ReadOptions, tick: Tick) -> Reading:
    """A specification leaves nothing to choose, except in sheets of cells."""
    tables, skipped = contents.tables, [Skipped()] * len(contents.tables)
    used = ReadOptions(encoding=options.encoding)
    doubts: tuple[Doubt, ...] = ()
    for name, text, decimal in contents.sheets:
        wished = replace(options, separator="\t", decimal=options.decimal or decimal)
        try:
            reading = _read_pieces(cut(text), wished, False, tick)
        except InputError:
            continue  # Most tables of a web page only lay it out.
        tables = [*tables, *(replace(table, name=name) for table in reading.tables)]
        skipped += reading.skipped
        if not doubts:
            used, doubts = replace(reading.options, separator=None), reading.doubts
    if not tables:
        raise InputError(f"It is in the {contents.format} format, but has no rows of numbers.")
    return Reading(tuple(tables), used, doubts, tuple(skipped))


def _read_pieces(pieces: list[str], options: ReadOptions, has_sigma: bool, tick: Tick) -> Reading:
    if not any(piece.strip() for piece in pieces):
        raise InputError("It is empty.")
    pieces = as_plain_rows(pieces, part(tick, 0, 0))
    sample = sample_lines(pieces, part(tick, 0, 0))
    separator = (
        DecimalMark(options.separator)
        if options.separator
        else find_separator(sample, options.decimal)
    )
    mark = separator.mark or " "
    decimal = DecimalMark(options.decimal) if options.decimal else find_decimal(sample, mark)
    ruler = find_ruler([line for _, line in sample]) if mark == " " else ""
    grid = Grid(pieces, mark, decimal.mark, part(tick, 0, 0.75), ruler)
    wishes = Wishes(
        options.date_order,
        has_sigma,
        bool(options.separator),
        bool(options.decimal),
        options.layout,
    )
    return _reading(
        find_tables(grid, wishes, part(tick, 0.75, 1)),
        replace(options, separator=mark, decimal=decimal.mark or "."),
        separator.doubts or decimal.doubts,
    )


def _read_workbook(sheets: list[Worksheet], options: ReadOptions, tick: Tick) -> Reading:
    by_sheet = []
    wishes = Wishes(
        options.date_order, decimal_is_sure=bool(options.decimal), layout=options.layout
    )
    for number, (sheet, pieces, decimal) in enumerate(sheets):
        share = part(tick, number / len(sheets), (number + 1) / len(sheets))
        grid = Grid(pieces, "\t", ".", part(share, 0, 0.75))
        found = find_tables(grid, wishes, part(share, 0.75, 1))
        found = [replace(f, doubts=(*decimal.doubts, *f.doubts)) for f in found]
        if len(sheets) > 1:
            titles = [
                f"{sheet}, {f.table.name}" if f.table.name and found[1:] else sheet for f in found
            ]
            found = [
                replace(f, table=replace(f.table, name=title))
                for f, title in zip(found, titles, strict=True)
            ]
        by_sheet += [found] if found else []
    # Sheets keep their order, except that a cover sheet gives way to the measurements.
    best = max((found[0].merit for found in by_sheet), default=0)
    by_sheet.sort(key=lambda found: found[0].merit < best / 3)
    tables = [table for found in by_sheet for table in found]
    mark = next((sheet.decimal.mark for sheet in sheets if sheet.decimal.mark), None)
    if mark is None and any(doubt.is_ambiguity for table in tables for doubt in table.doubts):
        mark = "."
    return _reading(tables, ReadOptions(decimal=mark), ())


def _reading(found: list[Found], options: ReadOptions, doubts: tuple[Doubt, ...]) -> Reading:
    if not found:
        raise InputError("It has no rows of numbers.")
    order = next((table.date_order for table in found if table.date_order), options.date_order)
    layouts = {table.layout for table in found} - {None}
    return Reading(
        tuple(table.table for table in found),
        replace(options, date_order=order, layout=layouts.pop() if len(layouts) == 1 else None),
        tuple({it.text: it for it in chain(doubts, *(table.doubts for table in found))}.values()),
        tuple(table.skipped for table in found),
    )
