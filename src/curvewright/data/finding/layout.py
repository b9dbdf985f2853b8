"""Blocks that hold several tables: side by side, or as runs one below the other."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from curvewright.arrays import Floats
from curvewright.data import limits
from curvewright.data.finding.blocks import Block, bands_of, carries_on, find_blocks
from curvewright.data.lattice import step_of
from curvewright.data.options import Extent
from curvewright.data.progress import Tick
from curvewright.data.scanning.grid import Grid, Rows
from curvewright.data.scanning.kinds import EMPTY, NUMBER, TEXT
from curvewright.data.table import looks_monotonic

_HEADING_LINES = 5
_SUMMARY = re.compile(
    r"(?:grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|mittel(?:wert)?|moyenne"
    r"|media|std|st(?:d|andard)?\.? ?(?:dev(?:iation)?|err(?:or)?)|s\.?d|sem|variance|count"
    r"|min(?:imum)?|max(?:imum)?|slope|intercept|standardabweichung",
    re.IGNORECASE,
)


def around(grid: Grid, taken: Sequence[Extent]) -> Iterator[tuple[range, range]]:
    """The rows and columns above, between, beside and below what other tables have taken."""
    spans: list[tuple[int, int, int, int]] = []
    for extent in sorted(taken, key=lambda extent: extent.header_rows[0]):
        top, bottom = extent.header_rows[0], int(extent.rows[-1]) + 1
        left, right = extent.columns.start, extent.columns.stop
        if spans and top < spans[-1][1]:
            top, *last = spans.pop()
            bottom, left, right = max(bottom, last[0]), min(left, last[1]), max(right, last[2])
        spans.append((top, bottom, left, right))
    done = 0
    for top, bottom, left, right in spans:
        yield range(done, top), range(grid.width)
        beside = (range(left), range(right, grid.width))
        yield from ((range(top, bottom), columns) for columns in beside if len(columns) > 1)
        done = bottom
    yield range(done, grid.height), range(grid.width)


def split_sideways(grid: Grid, block: Block, tick: Tick) -> list[Block]:
    """Cut a block at its empty columns, where what lies beyond is a table or notes of its own."""
    tick(0)
    census = grid.census(block.rows)
    filled, values = census[TEXT:].sum(axis=0), census[NUMBER:].sum(axis=0)
    above = range(int(block.rows[0]) - 1, max(block.top, int(block.rows[0]) - 4) - 1, -1)
    heading = next((row for row in above if (grid.kinds(row) > EMPTY).sum() > 1), None)
    names = grid.cells(heading) if heading is not None else [""] * grid.width
    used = (filled > 0.1 * len(block.rows)) | (grid.kinds(block.rows[0]) > EMPTY)
    used |= [bool(name) for name in names]
    for column in np.flatnonzero((values > 0) & (values == filled)):
        # Numbers with no label, right beside the data, are data however few they are.
        used[column] |= column > 0 and used[column - 1]
    if heading is None and grid.kinds(block.rows[0])[0] == TEXT:
        # Settings may stand right beside the first rows, with no empty column between.
        start = int(np.argmax(grid.kinds(block.rows[-1]) > EMPTY))
        if start > 1 and np.count_nonzero(values[start:]) > 1 and filled[0] < len(block.rows) / 2:
            used[:start] = False
    bands = bands_of(used)
    if not bands or grid.separator == " ":
        return [block]

    def is_notes(band: range) -> bool:
        has_pair = any((values[other] > 0).sum() > 1 for other in bands if other != band)
        first = band.start
        is_list = census[TEXT, first] > values[first] and (values[band] > 0).sum() < 2
        complete = filled[band].min() == len(block.rows) and (len(band) == 1 or names[first])
        return bool(has_pair and is_list and not complete)

    def goes_on(band: range) -> bool:
        """Whether it is the next part of a table that is wrapped down the columns."""
        before = bands[bands.index(band) - 1]
        titles = [names[at] for at in band]
        if not all(titles) or titles != [names[at] for at in before]:
            return False
        ends = (grid.numbers(block.rows, each.start) for each in (before, band))
        return carries_on(*(x[np.isfinite(x)] for x in ends))

    def stands_alone(band: range) -> bool:
        first = band.start
        return bool(
            (values[band] > 0).sum() > 1
            and (values[tables[-1]] > 0).sum() > 1
            and not goes_on(band)
            and (
                (names[first] and names[first] in names[:first])
                or values[band].max() != values[tables[-1]].max()
                or looks_monotonic(grid.numbers(block.rows, first))
            )
        )

    tables: list[range] = []
    for band in bands:
        if is_notes(band):
            continue
        if tables and not stands_alone(band):
            tables[-1] = range(tables[-1].start, band.stop)
        else:
            tables.append(band)
    if not tables or (len(tables) == 1 and filled[tables[0]].sum() == filled.sum()):
        return [block]
    stop = int(block.rows[-1]) + 1
    while stop < grid.height and (grid.kinds(stop)[tables[0]] >= NUMBER).all():
        stop += 1
    region = range(block.top, stop)
    return [found for band in tables for found in find_blocks(grid, region, band, tick)]


def without_summary(grid: Grid, block: Block) -> Block:
    """Drop the last rows if they are labelled Total, Mean and so on."""

    def is_summary(row: int) -> bool:
        words = [column for column in block.columns if grid.kinds(row)[column] == TEXT]
        return bool(words) and bool(_SUMMARY.fullmatch(grid.cells(row)[words[0]].rstrip(".:")))

    rows = block.rows
    if is_summary(rows[0]):
        return block
    while is_summary(rows[-1]):
        rows = rows[:-1]
    return replace(block, rows=rows)


def find_runs(rows: Rows, x: Floats) -> list[slice]:
    """The runs of a table: x starts again after an interruption. Empty if there is but one."""
    if rows[-1] - rows[0] + 1 == len(rows):
        return []
    backwards = x[1:] < x[:-1] if x[1] > x[0] else (x[1:] > x[:-1]) & (x[1] < x[0])
    gaps = np.diff(rows)
    backwards &= gaps > 1
    # After a heading of its own, a leap in x starts a run as well.
    for at in np.flatnonzero(gaps > _HEADING_LINES)[: limits.TABLES].tolist():
        before, after = x[max(at - 5, 0) : at + 1], x[at + 1 : at + 7]
        is_even = step_of(before) and step_of(after)
        backwards[at] |= bool(is_even) and not carries_on(before, after)
    bounds = [0, *(np.flatnonzero(backwards)[: limits.TABLES] + 1).tolist(), len(rows)]
    if not 2 < len(bounds) <= limits.TABLES:
        return []
    runs = [slice(start, stop) for start, stop in pairwise(bounds)]
    # Three rows can be in order by chance, so short runs must also start at the same x.
    restart = all(
        x[run.start] == x[0] or (run.stop - run.start > 5 and looks_monotonic(x[run]))
        for run in runs
    ) and looks_monotonic(x[: bounds[1]][:5])
    return runs if restart and all(run.stop - run.start > 2 for run in runs) else []
