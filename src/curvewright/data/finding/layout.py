"""Blocks that hold several tables: side by side, or as runs one below the other."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from curvewright.arrays import Floats
from curvewright.data import limits
from curvewright.data.finding.blocks import Block, find_blocks
from curvewright.data.progress import Tick
from curvewright.data.scanning.grid import Grid, Rows
from curvewright.data.scanning.kinds import EMPTY, NUMBER, TEXT
from curvewright.data.table import looks_monotonic

_SUMMARY = re.compile(
    r"(?:grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|mittel(?:wert)?|moyenne"
    r"|media|std|st(?:d|andard)?\.? ?(?:dev(?:iation)?|err(?:or)?)|s\.?d|sem|variance|count"
    r"|min(?:imum)?|max(?:imum)?|slope|intercept|standardabweichung",
    re.IGNORECASE,
)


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
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False)).tolist()
    bands = list(map(range, edges[::2], edges[1::2]))
    if not bands or grid.separator == " ":
        return [block]

    def is_notes(band: range) -> bool:
        has_pair = any((values[other] > 0).sum() > 1 for other in bands if other != band)
        first = band.start
        is_list = census[TEXT, first] > values[first] and (values[band] > 0).sum() < 2
        complete = filled[band].min() == len(block.rows) and (len(band) == 1 or names[first])
        return bool(has_pair and is_list and not complete)

    def stands_alone(band: range) -> bool:
        first = band.start
        return bool(
            (values[band] > 0).sum() > 1
            and (values[tables[-1]] > 0).sum() > 1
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
    backwards &= np.diff(rows) > 1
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
