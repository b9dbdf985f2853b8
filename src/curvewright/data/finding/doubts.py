"""Checks the tables that were found against the file, and says what speaks against them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from curvewright.data.finding.blocks import Block, carries_on
from curvewright.data.finding.headers import Header
from curvewright.data.options import ACROSS, Doubt, Skipped
from curvewright.data.scanning.grid import Grid, as_slice
from curvewright.data.scanning.kinds import COMMENT, NUMBER, TEXT
from curvewright.data.table import Table, looks_monotonic

_ROWS_JUDGED = 200
_FEWEST_LINES, _MANY_LINES = 3, 10
_ALIKE_COLUMNS = 5


def about_the_grid(
    grid: Grid, headed: Sequence[tuple[Header, Block]], others: Sequence[int]
) -> Iterator[Doubt]:
    """``others`` are the rows that gave a table without being in a block."""
    yield from _left_out(grid, headed, others)
    for (_, above), (header, below) in pairwise(headed):
        is_alike = above.columns == below.columns and _usual(grid, above) == _usual(grid, below)
        if is_alike and not header.rows and _goes_on(grid, above, below):
            first, last = int(above.rows[0]) + 1, int(below.rows[-1]) + 1
            yield Doubt(
                f"The rows from line {below.rows[0] + 1} were made a table of their own, but they "
                f"have no header, and may go on from line {above.rows[-1] + 1}.",
                other={"first_row": first, "last_row": last},
            )
            return


def _usual(grid: Grid, block: Block) -> int:
    return int(np.argmax(grid.tally(block.rows[:_ROWS_JUDGED])))


def _goes_on(grid: Grid, above: Block, below: Block) -> bool:
    """Unless x starts again."""
    at = above.columns[int(np.argmax(grid.kinds(above.rows[-1])[above.columns] >= NUMBER))]
    before, after = (grid.numbers(rows, at) for rows in (above.rows[-9:], below.rows[:9]))
    return carries_on(before, after) or not (looks_monotonic(before) and looks_monotonic(after))


def _left_out(
    grid: Grid, headed: Sequence[tuple[Header, Block]], others: Sequence[int]
) -> Iterator[Doubt]:
    """Lines of numbers that are in no table, and are too many or too like its rows for settings."""
    values = (grid.patterns >= NUMBER).sum(axis=1)
    words = (grid.patterns == TEXT).sum(axis=1)
    is_out = ((values > 1) & (values > 2 * words) & (grid.patterns[:, 0] != COMMENT))[
        grid.pattern_of
    ]
    is_out[list(others)] = False
    for header, block in headed:
        is_out[as_slice(block.rows)] = is_out[header.rows] = False
    if not len(rows := np.flatnonzero(is_out)):
        return
    longest = max((block for _, block in headed), key=lambda it: len(it.rows), default=None)
    patterns = grid.pattern_of[rows]
    like = rows[patterns == _usual(grid, longest)] if longest and not others else rows[:0]
    if len(like) < 2:
        like = rows[patterns == np.argmax(np.bincount(patterns))]
        fewest = max(_FEWEST_LINES, (len(longest.rows) if longest else len(others)) / 10)
        # Settings stand apart, each under its keyword.
        if len(like) < fewest or (len(like) < _MANY_LINES and np.diff(like).min() > 1):
            return
    yield Doubt(
        f"{len(like):,} lines of numbers are in no table. The first is line {like[0] + 1}: "
        f"“{' '.join(grid.line(like[0]).split())[:60]}”."
    )


def about_the_table(table: Table, skipped: Skipped, is_scrap: bool) -> Iterator[Doubt]:
    """For the table that opens when nobody chooses."""
    rows, header_rows = skipped.extent.rows, skipped.extent.header_rows
    line = int(rows[0]) + 1 if len(rows) else 1
    if is_scrap and skipped.count > max(table.row_count, _FEWEST_LINES):
        yield Doubt(f"No table was found, only a few numbers among other text, as on line {line}.")
    elif skipped.unread_count > max(table.row_count / 2, _FEWEST_LINES):
        number, text = skipped.unread_lines[0]
        yield Doubt(
            f"Most rows have a cell that is not a number among numbers, so the columns may be cut "
            f"in the wrong places. The first is line {number}: “{' '.join(text.split())[:60]}”."
        )
    elif not header_rows and _is_one_quantity(table):
        yield Doubt(
            f"From line {line}, the columns have no names, none is in order, and all are alike. "
            "They may be one series that is wrapped over the lines.",
            other={"unwrap": ACROSS},
        )


def _is_one_quantity(table: Table) -> bool:
    columns = table.columns
    if len(columns) < _ALIKE_COLUMNS or table.row_count < _ALIKE_COLUMNS:
        return False
    if not all(c.is_numeric and not looks_monotonic(c.values) for c in columns):
        return False
    z = np.column_stack([column.values[:_ROWS_JUDGED] for column in columns])
    z = z[np.isfinite(z).all(axis=1)]
    with np.errstate(all="ignore"):
        return len(z) > 2 and bool(z.mean(axis=0).std() < z.std(axis=0).min())
