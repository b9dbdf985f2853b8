"""Takes a text file, a workbook, an image or pasted text through every step to its tables.

Scanning gives its cells, and depends on the spelling alone. The tables are then found among the
cells, so a correction need not read the file again.
"""

import stat
from dataclasses import dataclass, replace
from pathlib import Path

from curvewright.data import limits
from curvewright.data.finding import landmarks
from curvewright.data.finding.corrections import corrected_tables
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
from curvewright.data.table import first_free
from curvewright.errors import InputError

_FORMATS_WITH_SIGMA = (".xye", ".xys", ".qye")


@dataclass(frozen=True)
class Page:
    """The cells of a text, or of one sheet."""

    name: str
    grid: Grid
    wishes: Wishes
    doubts: tuple[Doubt, ...]
    """About its spelling."""
    is_hidden: bool = False


@dataclass(frozen=True)
class Scan:
    pages: tuple[Page, ...]
    spelling: ReadOptions
    stated: Reading | None = None
    """The tables that need no finding: those of an image, or of a format with a specification."""
    format: str = ""
    path: Path | None = None
    is_unfinished: bool = False


def _check_size(size: int) -> None:
    if size > limits.TEXT_BYTES:
        raise InputError(
            f"It has {size / 1e9:.1f} GB, and the limit is {limits.TEXT_BYTES / 1e9:g} GB."
        )


def scan_pasted(text: str, options: ReadOptions, tick: Tick) -> Scan:
    _check_size(len(text))
    pieces = cut(text)
    if contents := read_specified(Text(pieces, "", tick)):
        return _scan_contents(contents, options, tick)
    return _scan_pieces(pieces, replace(options, layout=options.layout or COLUMNS), False, tick)


def scan_path(path: Path, options: ReadOptions, tick: Tick, growing: bool) -> Scan:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError("It is a folder." if path.is_dir() else "It is not an ordinary file.")
    if not status.st_size:
        raise InputError("It is empty.")
    _check_size(status.st_size)
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        if contents := read_binary(file, suffix, tick):
            return _scan_contents(contents, options, tick)
        if is_image(file.peek(8)):
            return Scan((), ReadOptions(), read_image(file, tick))
        if is_workbook(file.peek(8)):
            sheets = read_sheets(file, status.st_size, options.decimal, part(tick, 0, 0.6))
            return _scan_workbook(sheets, options, part(tick, 0.6, 1))
        pieces, unfinished, encoding = decode(file.read(), options.encoding, part(tick, 0, 0.1))
    pieces += [] if growing else unfinished
    options, tick = replace(options, encoding=encoding), part(tick, 0.1, 1)
    if pieces and (contents := read_specified(Text(pieces, suffix, tick))):
        scan = _scan_contents(contents, options, tick)
    else:
        scan = _scan_pieces(pieces, options, suffix in _FORMATS_WITH_SIGMA, tick)
    return replace(scan, is_unfinished=bool(unfinished))


def _scan_contents(contents: Contents, options: ReadOptions, tick: Tick) -> Scan:
    """A specification leaves nothing to choose, except in sheets of cells."""
    pages: list[Page] = []
    spelling = ReadOptions(encoding=options.encoding)
    for name, text, decimal in contents.sheets:
        wished = replace(options, separator="\t", decimal=options.decimal or decimal)
        try:
            scan = _scan_pieces(cut(text), wished, False, tick)
        except InputError:
            continue  # Most tables of a web page only lay it out.
        if not any(page.doubts for page in pages):
            spelling = replace(scan.spelling, separator=None)
        pages.append(replace(scan.pages[0], name=name))
    skipped = (Skipped(),) * len(contents.tables)
    stated = Reading(tuple(contents.tables), spelling, contents.doubts, skipped)
    return Scan(_distinct(pages), spelling, stated, contents.format)


def _scan_pieces(pieces: list[str], options: ReadOptions, has_sigma: bool, tick: Tick) -> Scan:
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
    grid = Grid(pieces, mark, decimal.mark, tick, ruler)
    wishes = Wishes(
        options.date_order,
        has_sigma,
        bool(options.separator),
        bool(options.decimal),
        options.layout,
    )
    page = Page("", grid, wishes, separator.doubts or decimal.doubts)
    return Scan((page,), replace(options, separator=mark, decimal=decimal.mark or "."))


def _scan_workbook(sheets: list[Worksheet], options: ReadOptions, tick: Tick) -> Scan:
    wishes = Wishes(
        options.date_order, decimal_is_sure=bool(options.decimal), layout=options.layout
    )
    pages = []
    for at, (name, pieces, decimal, is_hidden) in enumerate(sheets):
        grid = Grid(pieces, "\t", ".", _share(tick, at, len(sheets)))
        pages.append(Page(name + " (hidden)" * is_hidden, grid, wishes, decimal.doubts, is_hidden))
    mark = next((sheet.decimal.mark for sheet in sheets if sheet.decimal.mark), None)
    return Scan(_distinct(pages), ReadOptions(decimal=mark))


def _share(tick: Tick, number: int, count: int) -> Tick:
    return part(tick, number / count, (number + 1) / count)


def _distinct(pages: list[Page]) -> tuple[Page, ...]:
    named: dict[str, Page] = {}
    for page in pages:
        name = first_free(page.name, named.__contains__, "{} ({})")
        named[name] = replace(page, name=name)
    return tuple(named.values())


def tables_in(scan: Scan, options: ReadOptions, tick: Tick) -> Reading:
    """Of the options, only the corrections count here."""
    if options.corrections:
        return _corrected(scan, options, tick)
    by_page = []
    for number, page in enumerate(scan.pages):
        found = find_tables(page.grid, page.wishes, _share(tick, number, len(scan.pages)))
        by_page += [(page.is_hidden, _on_page(found, page, scan))] if found else []
    # Sheets keep their order, except that a cover sheet gives way to the measurements.
    best = max((found[0].merit for is_hidden, found in by_page if not is_hidden), default=0)
    by_page.sort(key=lambda each: (each[0], each[1][0].merit < best / 3))
    return _reading([table for _, found in by_page for table in found], scan)


def _corrected(scan: Scan, options: ReadOptions, tick: Tick) -> Reading:
    still = part(tick, 0, 0)
    page, here = _page_for(scan, options, still)
    if here.corrections.keys() <= {"sheet"}:
        found, kept = find_tables(page.grid, page.wishes, tick), here
    else:
        found = corrected_tables(page.grid, here, page.wishes, tick)
        kept = landmarks.with_landmarks(page.grid, here, found[0].skipped.extent, still)
    reading = _reading(_on_page(found, page, scan), replace(scan, stated=None))
    return replace(reading, options=replace(reading.options, **kept.corrections))


def _page_for(scan: Scan, options: ReadOptions, tick: Tick) -> tuple[Page, ReadOptions]:
    """The page that the corrections are for, and the corrections with its row numbers."""
    if not scan.pages:
        raise InputError("Its format says where its numbers are, so it takes no corrections.")
    pages = [page for page in scan.pages if page.name == options.sheet]
    if not options.sheet and len(scan.pages) > 1:
        likeliest = tables_in(replace(scan, stated=None), ReadOptions(), tick).skipped[0]
        pages = [page for page in scan.pages if page.name == likeliest.extent.sheet]
    # A sheet may be named after its sample, and is then known by its landmarks.
    if not pages and (options.landmarks or not options.sheet):
        pages = list(scan.pages)
    if not pages:
        names = ", ".join(f"“{page.name}”" for page in scan.pages if page.name)
        others = f"Its sheets are {names}." if names else "It is plain text."
        raise InputError(f"It has no sheet “{options.sheet}”. {others}")
    fitting, refusals = [], []
    for page in pages:
        try:
            here = landmarks.moved(page.grid, options, tick)
            fitting.append((page, replace(here, sheet=page.name if scan.pages[1:] else None)))
        except InputError as error:
            refusals.append(error)
    if len(fitting) > 1:
        raise InputError(f"It has no sheet “{options.sheet}”, and several that are like it.")
    if not fitting:
        raise refusals[0]
    return fitting[0]


def _on_page(found: list[Found], page: Page, scan: Scan) -> list[Found]:
    def placed(each: Found) -> Found:
        title = each.table.name
        if len(scan.pages) > 1 or scan.format:
            title = f"{page.name}, {title}" if title and found[1:] else page.name
        return replace(
            each,
            table=replace(each.table, name=title),
            skipped=replace(each.skipped, extent=replace(each.skipped.extent, sheet=page.name)),
            doubts=(*page.doubts, *each.doubts),
        )

    return list(map(placed, found))


def _reading(found: list[Found], scan: Scan) -> Reading:
    stated, spelling = scan.stated or Reading((), scan.spelling, (), ()), scan.spelling
    if not (found or stated.tables):
        lead = f"It is in the {scan.format} format, but has" if scan.format else "It has"
        raise InputError(f"{lead} no rows of numbers.")
    doubts = {doubt.text: doubt for table in found for doubt in table.doubts}.values()
    layouts = {table.layout for table in found} - {None}
    used = replace(
        spelling,
        decimal=spelling.decimal or ("." if any(it.is_ambiguity for it in doubts) else None),
        date_order=next((it.date_order for it in found if it.date_order), spelling.date_order),
        layout=layouts.pop() if len(layouts) == 1 else None,
    )
    return Reading(
        (*stated.tables, *(table.table for table in found)),
        used,
        (*stated.doubts, *doubts),
        (*stated.skipped, *(table.skipped for table in found)),
        scan.is_unfinished,
    )
