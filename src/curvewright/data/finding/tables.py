"""From the text of a file or a sheet to its tables, the likeliest first."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from curvewright.data import limits
from curvewright.data.finding import matrices
from curvewright.data.finding.blocks import Block, find_blocks
from curvewright.data.finding.columns import BlockColumns, name_columns, read_columns
from curvewright.data.finding.doubts import about_the_grid, about_the_table
from curvewright.data.finding.headers import Header, read_header
from curvewright.data.finding.layout import around, find_runs, split_sideways, without_summary
from curvewright.data.finding.plates import Plates, find_plates
from curvewright.data.finding.preamble import Preamble
from curvewright.data.finding.series import rearranged
from curvewright.data.finding.times import from_calendar
from curvewright.data.long_tables import with_labels_filled
from curvewright.data.options import COLUMNS, MATRIX, Doubt, Extent, Skipped
from curvewright.data.progress import Tick, part
from curvewright.data.scanning.grid import Grid, Rows, as_slice, row_range
from curvewright.data.scanning.kinds import (
    ABSENT,
    COMMENT,
    EMPTY,
    NUMBER,
    QUANTITY,
    TEXT,
    read_cells,
)
from curvewright.data.scanning.pieces import cut
from curvewright.data.table import Column, Table, looks_monotonic
from curvewright.data.units import split_title

_NEARLY_AS_LIKELY = 0.9
_FEW_SERIES = 6
_MANY_SERIES = 2000


@dataclass(frozen=True)
class Wishes:
    date_order: str | None = None
    has_sigma: bool = False
    """The file's format says that a third column holds uncertainties."""
    separator_is_sure: bool = True
    decimal_is_sure: bool = True
    layout: str | None = None
    is_corrected: bool = False
    """The user has said where the table is and how it lies, so its block is read as it stands."""


@dataclass(frozen=True)
class Found:
    table: Table
    skipped: Skipped
    merit: float
    date_order: str | None = None
    doubts: tuple[Doubt, ...] = ()
    layout: str | None = None
    """None unless it can be read both as columns and as a matrix."""
    is_rearranged: bool = False
    """Its rows are not the file's lines."""


def find_tables(grid: Grid, wishes: Wishes, tick: Tick) -> list[Found]:
    still = part(tick, 0, 0)
    plates = [] if wishes.is_corrected or wishes.layout == MATRIX else find_plates(grid, still)
    blocks = [
        piece
        for region, columns in around(grid, [each.extent for each in plates])
        for block in find_blocks(grid, region, columns, still)
        for piece in split_sideways(grid, block, still)
    ]
    longest = max((len(block.rows) for block in blocks), default=0)
    headed: list[tuple[Header, Block]] = []
    scraps: list[tuple[Header, Block]] = []
    for candidate in blocks:
        still(0)
        header, block = read_header(grid, without_summary(grid, candidate))
        (headed if _is_substantial(grid, block, header, longest) else scraps).append(
            (header, block)
        )
    families = list(filter(None, (_of_plates(grid, each, wishes, still) for each in plates)))
    are_scraps = not headed and not families
    headed = scraps if are_scraps else headed
    total = sum(len(block.rows) for _, block in headed)
    done = 0
    for header, block in headed:
        share = part(tick, done / total, (done + len(block.rows)) / total)
        families.append(tables_of(grid, block, header, wishes, share))
        done += len(block.rows)
    best = max((family[0].merit for family in families), default=0)
    families.sort(key=lambda family: -min(family[0].merit, _NEARLY_AS_LIKELY * best))
    found = [found for family in families for found in family]
    if found and not wishes.is_corrected:
        first = found[0]
        rows = [row for each in plates for row in (*each.extent.rows, *each.extent.header_rows)]
        doubts = [*about_the_grid(grid, headed, rows)]
        if first.layout != MATRIX and not first.is_rearranged:
            doubts += about_the_table(first.table, first.skipped, are_scraps)
        found[0] = replace(first, doubts=(*first.doubts, *doubts))
    return found


def _of_plates(grid: Grid, plates: Plates, wishes: Wishes, tick: Tick) -> list[Found]:
    plain = Grid(cut(plates.text), "\t", grid.decimal, tick)
    if (plain.patterns[plain.pattern_of[1:]] < NUMBER).all():
        return []  # It only says which sample is in which well.
    names, units = map(list, zip(*map(split_title, plain.cells(0)), strict=True))
    header = Header(names, units, [""] * plain.width, [0])
    block = Block(row_range(1, plain.height), range(plain.width), 0)
    found = _read(plain, block, header, replace(wishes, is_corrected=True), tick)[0]
    rows, columns, headings = plates.extent.rows, plates.extent.columns, plates.extent.header_rows
    source = Block(np.asarray(rows), columns, 0)
    skipped = skipped_by(grid, source, replace(header, rows=list(headings)), BlockColumns())
    unread = tuple(
        (int(rows[(number - 2) * len(rows) // len(block.rows)]) + 1, text)
        for number, text in found.skipped.unread_lines
    )
    return [
        replace(
            found,
            table=replace(found.table, name=plates.title),
            skipped=replace(skipped, near_misses=(), unread_count=len(unread), unread_lines=unread),
            # Each of its rows is a whole plate.
            merit=found.merit * (2 if plates.is_timed else 1),
            is_rearranged=True,
        )
    ]


def tables_of(grid: Grid, block: Block, header: Header, wishes: Wishes, tick: Tick) -> list[Found]:
    is_asked = wishes.layout == MATRIX
    layout = COLUMNS if matrices.has_room(block) else None
    if is_asked or (layout and wishes.layout is None and matrices.has_shape(block)):
        matrix = matrices.matrix_in(grid, block, header)
        if matrix and (is_asked or matrices.is_likely(matrix)):
            return [_as_surface(grid, block, header, wishes, matrix, tick)]
    wishes = replace(wishes, layout=COLUMNS)
    if not wishes.is_corrected and (turned := _transposed(grid, block, wishes, part(tick, 0, 0))):
        return turned
    return [replace(each, layout=layout) for each in _read(grid, block, header, wishes, tick)]


def _as_surface(
    grid: Grid, block: Block, header: Header, wishes: Wishes, matrix: matrices.Matrix, tick: Tick
) -> Found:
    """It has the doubts, the skipped lines and the merit that its columns would have."""
    header = replace(header, rows=[*header.rows, *matrix.heading])
    found = _read(grid, block, header, replace(wishes, is_corrected=True), tick)
    whole, (table, saturated) = max(found, key=lambda each: each.table.row_count), matrix.surface
    return replace(
        whole,
        table=replace(table, name=_title(grid, block, header)),
        skipped=replace(whole.skipped, saturated=saturated),
        layout=MATRIX,
    )


def _is_substantial(grid: Grid, block: Block, header: Header, longest: int) -> bool:
    """Whether a block is a table, and not just some of a preamble's settings."""
    rows = len(block.rows)
    census = grid.census(block.rows[:200])[:, block.columns]
    measured = int(np.count_nonzero(census[NUMBER:].sum(axis=0) > min(rows, 200) / 2))
    leading = census[:, np.argmax(census[TEXT:].sum(axis=0) > 0)]
    if leading[COMMENT] == rows and not header.rows:
        return False
    if leading[TEXT:NUMBER].any() or leading[QUANTITY]:
        keys = [grid.cells(row)[0] for row in block.rows[:9]]
        if measured <= 1 and all(key.endswith(":") for key in keys) and len(set(keys)) > 1:
            return False
        if measured == 1 and not header.rows:
            # Names with one value each are settings, unless one name is on every line.
            return rows > 2 and len(set(keys)) == 1
        if rows < longest and not (header.rows and measured > 1 and rows > 2):
            return rows > 20 or (rows > 1 and measured > 4 and rows > longest / 10)
    if header.rows:
        return rows > 2 or (measured > 1 and rows > longest / 10)
    return rows > 5 or (rows > longest / 10 and (rows > 2 or (rows == 2 and measured > 3)))


def _read(grid: Grid, block: Block, header: Header, wishes: Wishes, tick: Tick) -> list[Found]:
    contents = read_columns(grid, block, header, wishes.date_order, tick)
    as_written = _with_runs(grid, block, header, contents, wishes, tick)
    series = None if wishes.is_corrected else rearranged(grid, block, contents.columns)
    if series is None:
        return as_written
    contents = replace(contents, columns=series.columns, groups=[""] * len(series.columns))
    found = _whole(grid, series.block, header, contents, wishes)
    found = replace(
        found,
        merit=max(found.merit, as_written[0].merit),
        doubts=found.doubts + series.doubts,
        is_rearranged=True,
    )
    whole = max(as_written, key=lambda each: each.table.row_count)
    other = replace(whole, table=replace(whole.table, name="As written"))
    return [found, other] if series.doubts else [found]


def _whole(
    grid: Grid, block: Block, header: Header, contents: BlockColumns, wishes: Wishes
) -> Found:
    columns = Preamble(grid, block, header).complete(with_labels_filled(contents.columns))
    groups = ([""] * (len(columns) - len(contents.groups)) + contents.groups)[: len(columns)]
    if dated := from_calendar(columns):
        columns.insert(*dated)
        groups.insert(dated[0], groups[dated[0]])
    title = groups[0] if len(set(groups)) == 1 and len(block.columns) < grid.width else ""
    table = Table(
        name_columns(columns, groups, wishes.has_sigma), title or _title(grid, block, header)
    )
    doubt = contents.doubt or (
        None if wishes.separator_is_sure else _split_number(grid, block, header)
    )
    doubt = doubt or (None if wishes.decimal_is_sure else contents.mark_doubt)
    skipped = skipped_by(grid, block, header, contents)
    doubts = (Doubt(doubt, is_ambiguity=True),) if doubt else ()
    return Found(table, skipped, _merit(table, bool(header.rows)), contents.date_order, doubts)


def _with_runs(
    grid: Grid, block: Block, header: Header, contents: BlockColumns, wishes: Wishes, tick: Tick
) -> list[Found]:
    """A block's table, and its runs if it has any."""
    whole = _whole(grid, block, header, contents, wishes)
    table = whole.table
    varying = [column for column in contents.columns if _varies(column)]
    runs = find_runs(block.rows, varying[0].values) if len(varying) > 1 else []
    if not runs:
        return [whole]
    headings = {grid.line(row) for row in header.rows}
    captions = []
    for run in runs:
        tick(1)
        captions.append(_caption(grid, block.rows, run.start, block.top, headings))
    are_titled = all(captions) and len(set(captions)) == len(captions)
    parts = [
        replace(
            whole,
            table=Table(
                tuple(replace(column, values=column.values[run]) for column in table.columns),
                caption if are_titled else f"Run {number}",
            ),
        )
        for number, (run, caption) in enumerate(zip(runs, captions, strict=True), 1)
    ]
    whole = replace(whole, table=replace(table, name="All runs"))
    # Runs with titles of one style were taken under different conditions; others are repeats.
    are_variations = are_titled and len({caption[0] for caption in captions}) == 1
    # Runs under headings of their own that cover other ranges of x are no repeats either.
    starts = varying[0].values[[run.start for run in runs]]
    are_variations |= all(captions[1:]) and len(set(starts.tolist())) > 1 + len(runs) / 2
    return [*parts, whole] if are_variations else [whole, *parts]


def _transposed(grid: Grid, block: Block, wishes: Wishes, tick: Tick) -> list[Found]:
    """A few long rows, each perhaps starting with its name, are series written across the page."""
    rows = block.rows
    if not 2 <= len(rows) <= _MANY_SERIES:
        return []
    kinds = grid.patterns[grid.pattern_of[rows]][:, block.columns]
    length = (kinds >= NUMBER).sum(axis=1).min()
    are_named = (kinds[:, 0] == TEXT).all() and (kinds[:, 1:] != TEXT).all()
    is_long = len(rows) <= _FEW_SERIES and length > (len(rows) + 1 if are_named else 5 * len(rows))
    if not is_long and not (
        are_named and length >= 8 and _is_an_axis(grid, rows[0], block.columns)
    ):
        return []
    if rows[0] > block.top and (grid.kinds(rows[0] - 1)[block.columns] > EMPTY).sum() > length / 2:
        return []
    if not (are_named or _is_an_axis(grid, rows[0], block.columns)) and _are_records(grid, block):
        return []
    series = [grid.cells(row)[block.columns.start : block.columns.stop] for row in rows]
    text = "\n".join("\t".join(cells) for cells in zip(*series, strict=True))
    turned = find_tables(Grid(cut(text), "\t", grid.decimal, tick), wishes, tick)
    skipped = skipped_by(grid, block, Header([], [], []), BlockColumns())
    return [replace(found, skipped=skipped, is_rearranged=True) for found in turned]


def _is_an_axis(grid: Grid, row: int, columns: range) -> bool:
    cells = grid.cells(row)[columns.start + 1 : columns.stop]
    numbers = read_cells(cells, grid.decimal)[1]
    return numbers is not None and looks_monotonic(numbers)


def _are_records(grid: Grid, block: Block) -> bool:
    """Whether numbers are far more like those below them than those beside them."""
    numbers = np.array([grid.numbers(block.rows, column) for column in block.columns[:200]])
    with np.errstate(all="ignore"):
        along, down = np.abs(np.diff(numbers, axis=0))[:, 1:], np.abs(np.diff(numbers))[1:]
        return bool((down < along / 2).mean(axis=0).min() > 0.5)


def _varies(column: Column) -> bool:
    if not column.is_numeric:
        return False
    return bool(np.fmin.reduce(column.values) < np.fmax.reduce(column.values))


def _merit(table: Table, has_header: bool) -> float:
    """Breadth counts for more than length: a long, narrow table is often only a warm-up log."""
    breadth = min(sum(map(_varies, table.columns[:40])), 10)
    return float(breadth * max(table.row_count - 1.5, 0.1) ** (1 / 3) * (1 if has_header else 0.8))


def _words(grid: Grid, row: int) -> str:
    words = grid.line(row)[:1000].replace(grid.separator, " ").replace('"', "").split()
    return " ".join(words).strip("#>*<[]:;= ")[:60]


def _title(grid: Grid, block: Block, header: Header) -> str:
    """The short line just above a table."""
    row = min(header.rows, default=int(block.rows[0])) - 1
    filled = [kind for kind in grid.kinds(max(row, 0))[block.columns] if kind > EMPTY]
    if row < 0 or not filled or filled[0] >= NUMBER or (len(filled) > 3 and grid.separator != " "):
        return ""
    return _words(grid, row)


def _caption(grid: Grid, rows: Rows, start: int, top: int, headings: set[str]) -> str:
    """The nearest line above a run, other than a repeat of the header."""
    above = range(int(rows[start]) - 1, int(rows[start - 1]) if start else top - 1, -1)[:8]
    captions = (_words(grid, row) for row in above if grid.line(row) not in headings)
    return next(filter(None, captions), "")


def _split_number(grid: Grid, block: Block, header: Header) -> str | None:
    """A row with more cells than the header may have had a number cut at its own comma."""
    if grid.separator != "," or not header.rows:
        return None
    named = max(np.count_nonzero(grid.kinds(row) != ABSENT) for row in header.rows)
    if not 1 < named < grid.width:
        return None
    is_long = (grid.patterns[:, named] == NUMBER)[grid.pattern_of[as_slice(block.rows)]]
    if not is_long.any():
        return None
    row = int(block.rows[np.argmax(is_long)])
    cells = grid.cells(row)
    could_be_cut = any(
        left.lstrip("+-").isdigit() and right.partition(".")[0].isdigit()
        for left, right in pairwise(cells)
        if "." not in grid.line(row) or len(right.partition(".")[0]) == 3
    )
    if not could_be_cut or (is_long.all() and named + 1 == grid.width and named > 2):
        return None
    return (
        f"Line {row + 1}: “{grid.line(row)[:60]}” has more cells than the header has names, so a "
        "comma may belong to a number. Correct the file, or choose the comma as its separator."
    )


def skipped_by(grid: Grid, block: Block, header: Header, contents: BlockColumns) -> Skipped:
    is_filled = np.count_nonzero(grid.patterns[:, block.columns] > EMPTY, axis=1) > 0
    left_out = is_filled[grid.pattern_of]
    left_out[as_slice(block.rows)] = False
    left_out[header.rows] = False

    def quote(rows: list[int]) -> tuple[tuple[int, str], ...]:
        return tuple((row + 1, grid.line(row)[: limits.SKIPPED_LINE_LENGTH]) for row in rows)

    kept = limits.SKIPPED_LINES_KEPT
    # From just under the header to just past the last row.
    start = max(header.rows, default=int(block.rows[0]) - 2) + 1
    among = slice(max(start, 0), int(block.rows[-1]) + 2)
    kinds = grid.patterns[:, block.columns]
    model = kinds[grid.pattern_of[block.rows[0]]]
    is_rowlike = (kinds >= NUMBER).any(axis=1) & (kinds[:, 0] != COMMENT)
    is_rowlike &= (kinds != ABSENT).sum(axis=1) == (model != ABSENT).sum()
    near = among.start + np.flatnonzero(left_out[among] & is_rowlike[grid.pattern_of[among]])
    return Skipped(
        int(np.count_nonzero(left_out)),
        quote(np.flatnonzero(left_out)[:kept].tolist()),
        len(contents.unread),
        quote(contents.unread[:kept].tolist()),
        quote(near[:kept].tolist()),
        int(np.count_nonzero(left_out & (grid.patterns[:, 0] == COMMENT)[grid.pattern_of])),
        extent=Extent(block.rows, block.columns, header.rows),
    )
