"""Reads the rows and columns that the user has pointed at, turned or unwrapped if they say so."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from curvewright.data.finding.blocks import Block, find_blocks
from curvewright.data.finding.columns import BlockColumns
from curvewright.data.finding.headers import Header, cells_above, read_header
from curvewright.data.finding.layout import without_summary
from curvewright.data.finding.tables import Found, Wishes, skipped_by, tables_of
from curvewright.data.options import COLUMNS, DOWN, ROWS, Doubt, ReadOptions, Skipped
from curvewright.data.progress import Tick, part
from curvewright.data.scanning.grid import Grid, Rows, row_range
from curvewright.data.scanning.kinds import COMMENT, COMMENT_MARK, EMPTY, NUMBER, TEXT
from curvewright.data.scanning.reshaping import turned, unwrapped
from curvewright.data.units import split_title, unwrap
from curvewright.errors import InputError

_FEWEST_ROWS = 3
"""Fewer may be some of a preamble's settings."""
_PREAMBLE_LINES = 120
_COUNTER = re.compile(r"[\s_.#]*\d+$")


def corrected_tables(grid: Grid, options: ReadOptions, wishes: Wishes, tick: Tick) -> list[Found]:
    """Raises ``InputError`` where the corrections leave no table."""
    wishes, still = replace(wishes, is_corrected=True), part(tick, 0, 0)
    _check(grid, options)
    header, block = _pointed_at(grid, options, still)
    if options.turn or options.unwrap:
        reshape = _turned if options.turn else _unwrapped
        plain = replace(wishes, layout=wishes.layout or COLUMNS)
        skipped = skipped_by(grid, block, header, BlockColumns())
        found = [
            replace(each, skipped=_with_unread(skipped, each.skipped))
            for each in reshape(grid, block, header, options, plain, tick)
        ]
    else:
        found = tables_of(grid, block, header, wishes, tick)
    if options.last_row:
        found = [max(found, key=lambda each: each.table.row_count)]
    doubts = tuple(_left_out(grid, block, header, options))
    return [replace(each, doubts=(*each.doubts, *doubts)) for each in found]


def _with_unread(skipped: Skipped, reshaped: Skipped) -> Skipped:
    return replace(skipped, unread_count=reshaped.unread_count, unread_lines=reshaped.unread_lines)


def _check(grid: Grid, options: ReadOptions) -> None:
    for name, title in ROWS.items():
        if (row := getattr(options, name) or 0) > grid.height:
            raise InputError(f"The {title} is {row:,}, but there are only {grid.height:,} lines.")
    if (options.first_column or 0) > grid.width:
        raise InputError(
            f"The first column is {options.first_column}, but there are only {grid.width}."
        )


def _stop(grid: Grid, last_row: int | None) -> int:
    if last_row is None or last_row > 0:
        return last_row or grid.height
    filled = np.flatnonzero(grid.patterns.max(axis=1)[grid.pattern_of] > EMPTY)
    return int(filled[last_row]) + 1 if -last_row <= len(filled) else 0


def _pointed_at(grid: Grid, options: ReadOptions, tick: Tick) -> tuple[Header, Block]:
    """What the user has left open is found, among the rows that suit what they have chosen."""
    columns = range(grid.width)[(options.first_column or 1) - 1 : options.last_column]
    top, stop = max(options.header_row or 0, options.unit_row or 0), _stop(grid, options.last_row)
    blocks = find_blocks(grid, range(top, stop), columns, tick)
    if options.first_row:
        blocks = [each for each in blocks if each.rows[-1] + 1 >= options.first_row][:1]
    elif top or options.last_row:
        blocks = [each for each in blocks if len(each.rows) >= _FEWEST_ROWS] or blocks
        blocks = blocks[:1] if top else blocks[-1:]
    if not blocks:
        raise InputError("There are no numbers in the rows and columns that were chosen.")
    block = max(blocks, key=lambda each: grid.census(each.rows)[NUMBER:, columns].sum())
    block = replace(block, top=min(block.top, max(top - _PREAMBLE_LINES, 0))) if top else block
    header, below = read_header(grid, block)
    found = (below if options.header_row is None else block).rows
    start = (options.first_row or int(found[0]) + 1) - 1
    end = int(found[-1]) + 1
    if options.unwrap and end < stop and set(grid.kinds(end)[grid.kinds(end) > EMPTY]) == {NUMBER}:
        end += 1  # The last line of a wrapped series may be too short to look like a row.
    rows = _rows_with_data(grid, row_range(start, stop if options.last_row else end), columns)
    if not len(rows) or (options.first_row and rows[0] != start):
        raise InputError(f"The first row is line {start + 1:,}, which has no numbers.")
    block = replace(block, rows=rows, top=min(block.top, start))
    if options.last_row in (None, -1):
        block = without_summary(grid, block)
    if start < below.rows[0] and options.first_row:
        header = read_header(grid, block)[0]
        header = _no_header(grid) if start in header.rows else header
    return _with_rows(grid, block, header, options), block


def _rows_with_data(grid: Grid, rows: Rows, columns: range) -> Rows:
    """Without the comments, titles and repeated headers that stand among them."""
    kinds = grid.patterns[:, columns.start : columns.stop]
    values, words = kinds >= NUMBER, (kinds == TEXT) | (kinds == COMMENT)
    model = int(np.argmax(grid.tally(rows) * values.sum(axis=1)))
    wrong = words & values[model]
    starts_well = ~wrong[:, np.argmax(values[model])]
    is_data = values.any(axis=1) & (starts_well | (wrong.sum(axis=1) < values.sum(axis=1)))
    is_data &= (kinds[:, 0] != COMMENT) | (kinds[model, 0] == COMMENT)
    is_kept = is_data[grid.pattern_of[rows]]
    is_kept[:1] = values[grid.pattern_of[rows[:1]]].any()
    return rows[np.flatnonzero(is_kept)]


def _no_header(grid: Grid) -> Header:
    return Header([""] * grid.width, [""] * grid.width, [""] * grid.width)


def _with_rows(grid: Grid, block: Block, found: Header, options: ReadOptions) -> Header:
    """The header that was found, as far as the user has not chosen its rows."""
    names_row, units_row = options.header_row, options.unit_row
    header = found
    if (
        names_row is None
        and units_row is not None
        and (others := set(found.rows) - {units_row - 1})
    ):
        names_row = min(others) + 1
    elif names_row is None and units_row and units_row > 1:
        above = grid.kinds(units_row - 2)[block.columns]
        names_row = units_row - 1 if (above == TEXT).all() else None
    if names_row is not None or (units_row or 0) - 1 in found.rows:
        header = _no_header(grid)
    if names_row:
        titles = _cells(grid, block, names_row - 1)
        header.names, header.units = map(list, zip(*map(split_title, titles), strict=True))
        header.rows = [names_row - 1]
        if units_row is None and min(found.rows, default=-1) == names_row - 1:
            # The row below the names may have been recognised as that of the units.
            header.units = [new or old for new, old in zip(header.units, found.units, strict=True)]
            header.rows = found.rows
    if units_row:
        units = [unwrap(cell) for cell in _cells(grid, block, units_row - 1)]
        header.units = [
            new if new.strip("-#") else old for new, old in zip(units, header.units, strict=True)
        ]
        header.rows = [units_row - 1, *header.rows]
    return header


def _cells(grid: Grid, block: Block, row: int) -> list[str]:
    """A line that has no word for each column is taken as the separator splits it."""
    if any(cells := cells_above(grid, block, row)):
        return cells
    cells = grid.cells(row)
    if mark := COMMENT_MARK.match(cells[0]):
        cells[0] = cells[0][mark.end() :].strip()
        return cells if cells[0] or grid.separator != " " else [*cells[1:], ""]
    return cells


def _turned(
    grid: Grid, block: Block, header: Header, options: ReadOptions, wishes: Wishes, tick: Tick
) -> list[Found]:
    """The names are then in the columns to the left of the numbers."""
    rows = np.r_[sorted(header.rows), block.rows].astype(np.int32)
    after = turned(grid, rows, range(block.columns.stop), part(tick, 0, 0.5))
    rest = ReadOptions(
        first_row=options.first_column,
        last_row=-1,
        unwrap=options.unwrap,
        unwrap_to=options.unwrap_to,
    )
    if block.columns.start and not _pointed_at(after, rest, part(tick, 0, 0))[0].rows:
        rest = replace(rest, header_row=block.columns.start)
    return corrected_tables(after, rest, wishes, part(tick, 0.5, 1))


def _unwrapped(
    grid: Grid, block: Block, header: Header, options: ReadOptions, wishes: Wishes, tick: Tick
) -> list[Found]:
    is_used = grid.census(block.rows)[TEXT:].sum(axis=0) > 0
    columns = [column for column in block.columns if is_used[column]]
    names = [_COUNTER.sub("", header.names[column]) for column in columns]
    width = options.unwrap_to or _period(names)
    if len(columns) % width:
        raise InputError(
            f"Its {len(columns)} columns cannot be unwrapped into {width}. Choose another number, "
            "or the first and the last column."
        )
    # The settings above may give the start and the step of x.
    above = range(min([int(block.rows[0]), *header.rows]))[-_PREAMBLE_LINES:]
    lines = [
        grid.line(row) if grid.separator == " " else "\t".join(grid.cells(row)) for row in above
    ]
    after = unwrapped(
        grid,
        block.rows,
        columns,
        width,
        part(tick, 0, 0.5),
        down=options.unwrap == DOWN,
        preamble=[line.replace('"', "").rstrip() for line in lines],
    )
    titles = _no_header(after)
    for at in range(width):
        units = {header.units[column] for column in columns[at::width]} - {""}
        if len(units) > 1:
            raise InputError(f"Columns in {' and '.join(sorted(units))} cannot be joined into one.")
        titles.units[at] = "".join(units)
        titles.names[at] = names[at] if set(names[at::width]) <= {names[at], ""} else ""
    whole = Block(row_range(len(lines), after.height), range(width), 0)
    return tables_of(after, whole, titles, wishes, part(tick, 0.5, 1))


def _period(names: Sequence[str]) -> int:
    """After how many columns the names come again, or 1 if they do not."""
    widths = range(1, len(names) // 2 + 1)
    return next((n for n in widths if not len(names) % n and names[n:] == names[:-n]), 1)


def _left_out(grid: Grid, block: Block, header: Header, options: ReadOptions) -> Iterator[Doubt]:
    """Rows like the table's own, beyond an end that the user has not chosen."""
    alike = np.flatnonzero(grid.pattern_of == np.argmax(grid.tally(block.rows))) + 1
    top = max(header.rows, default=-1) + 1
    above, below = (
        alike[(top < alike) & (alike <= block.rows[0])],
        alike[alike > block.rows[-1] + 1],
    )
    for name, rows, end in (("first_row", above, 0), ("last_row", below, -1)):
        if getattr(options, name) is None and len(rows) >= _FEWEST_ROWS:
            yield Doubt(
                f"Lines {rows[0]:,} to {rows[-1]:,} have rows like those of the table, and were "
                f"left out. Choose the {ROWS[name]}.",
                other={name: int(rows[end])},
            )
