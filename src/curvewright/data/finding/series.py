"""Series whose lines are not their points: wrapped over several columns, or sharing one."""

import re
from dataclasses import replace
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.cells import parse_number
from curvewright.data.finding.blocks import Block, carries_on
from curvewright.data.lattice import step_of
from curvewright.data.options import Doubt
from curvewright.data.scanning.grid import Grid
from curvewright.data.scanning.kinds import EMPTY, NUMBER
from curvewright.data.table import Column, looks_monotonic

_LINES_SEARCHED = 40
_ROWS_JUDGED = 2000
_FEWEST_POINTS = 8
_MOST_SERIES = 8
_WIDEST = 32
_SIGNIFICANT = 2.9
"""Standard deviations. Ten lines that all agree are enough."""
_NUMBER = re.compile(r"(?<![\w.:/])-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?(?![\w:/])")
_NAMES_A_COUNT = re.compile(r"(?i)(?!.*(?:rate|per |smooth|averag|trigger)).*(?:points|pts|length)")


class Rearranged(NamedTuple):
    columns: list[Column]
    block: Block
    doubts: tuple[Doubt, ...] = ()
    """None where the file itself says how many points there are."""


class _Stated(NamedTuple):
    """The length of each series, as the lines above them give it."""

    lengths: list[int]
    axis: Floats | None = None


def rearranged(grid: Grid, block: Block, columns: list[Column]) -> Rearranged | None:
    """The series in a block, if they are not simply its columns."""
    columns = [c for c in columns if not (c.is_numeric and np.isnan(c.values[:50]).all())]
    if not 0 < len(columns) <= _WIDEST or not all(column.is_numeric for column in columns):
        return None
    if len(columns) == 1:
        return _in_one_column(grid, block, columns[0])
    if any(column.name for column in columns):
        return _down_the_columns(block, columns)
    return _along_the_rows(grid, block, columns)


def _guessed(columns: list[Column], block: Block, how: str) -> Rearranged:
    text = f"From line {block.rows[0] + 1}, {how}. The next table has the numbers as they stand."
    return Rearranged(columns, block, (Doubt(text, other={"turn": False}),))


def _in_one_column(grid: Grid, block: Block, column: Column) -> Rearranged | None:
    if stated := _stated(grid, int(block.rows[0]), len(column.values), 1):
        is_plain = len(stated.lengths) == 1 and stated.axis is None
        return None if is_plain else Rearranged(_as_stated(column, stated), block)
    head = column.values[:_ROWS_JUDGED]
    for count in range(2, min(_MOST_SERIES, len(head) // _FEWEST_POINTS) + 1):
        if _takes_turns(head, count, 0.1):
            how = f"{count} series seem to take turns in one column, and each was given its own"
            return _guessed(_dealt(column.values, count), block, how)
    return None


def _down_the_columns(block: Block, columns: list[Column]) -> Rearranged | None:
    """As in a notebook: the names come again, and x goes on at the top of the next set."""
    titles = [column.title for column in columns]
    count = titles.index(titles[0], 1) if titles[0] in titles[1:] else 0
    if count < 2 or titles != titles[:count] * (len(titles) // count):
        return None
    sets = [columns[at : at + count] for at in range(0, len(columns), count)]
    kept = [np.isfinite(each[0].values) for each in sets]
    parts = [[c.values[keep] for c in each] for each, keep in zip(sets, kept, strict=True)]
    if not all(carries_on(a[0], b[0]) for a, b in pairwise(parts)):
        return None
    joined = [
        replace(column, values=np.concatenate([part[at] for part in parts]))
        for at, column in enumerate(sets[0])
    ]
    how = f"“{titles[0]}” goes on from one set of columns to the next, so the sets were joined"
    return _guessed(joined, block, how)


def _along_the_rows(grid: Grid, block: Block, columns: list[Column]) -> Rearranged | None:
    head = np.column_stack([column.values[:_ROWS_JUDGED] for column in columns])
    is_full = np.isfinite(head).all(axis=1)
    is_symmetric = len(head) == len(columns) and np.allclose(head, head.T, 1e-3, 0)
    if is_full.mean() < 0.7 or is_symmetric:
        return None
    # Short lines at the top are settings, such as the start, the step and the end.
    top, head, width = int(np.argmax(is_full)), head[is_full], len(columns)
    period = next((k for k in (1, 2, 3) if _flows(head, k)), 0)
    has_x = not period and looks_monotonic(head[:, 0])
    if has_x and not (step_of(head[:, 0]) and _flows(head[:, 1:], 1)):
        return None
    rows, last = block.rows[top:], int(block.rows[-1])
    kinds = grid.kinds(min(last + 1, grid.height - 1))
    if last + 1 < grid.height and (kinds == NUMBER).sum() == (kinds > EMPTY).sum() == 1:
        rows = np.append(rows, np.int32(last + 1))  # It looked like no row, for being so short.
    places = np.flatnonzero(grid.kinds(rows[0])[block.columns] == NUMBER) + block.columns.start
    if len(places) < 2 or len(rows) < 2:
        return None
    z = np.column_stack([grid.numbers(rows, at) for at in places.tolist()])
    # An empty cell within a line keeps its place.
    is_written = np.logical_or.accumulate(np.isfinite(z[:, ::-1]), axis=1)[:, ::-1]
    block = replace(block, rows=rows)
    if has_x:
        y, step = z[:, 1:][is_written[:, 1:]], (z[1, 0] - z[0, 0]) / (width - 1)
        how = "each line seems to hold an x and the readings that follow it, and was unwrapped"
        return _guessed([Column("", z[0, 0] + step * np.arange(len(y))), Column("", y)], block, how)
    values = z[is_written]
    if stated := _stated(grid, int(rows[0]), len(values), width):
        return Rearranged(_as_stated(Column("", values), stated), block)
    how = "the numbers seem to run on from the end of each line to the next, and were unwrapped"
    return _guessed(_dealt(values, period), block, how) if period else None


def _flows(z: Floats, period: int) -> bool:
    """Whether every ``period``-th number goes on from a line's end as it does within the line.

    In a table of replicates, the end of a line is no nearer to the start of the next than its
    start is to the end of the next. In a table of different quantities, both are far.
    """
    if z.shape[1] % period or z.shape[1] < max(4, 2 * period) or len(z) < 4:
        return False
    for series in (z[:, at::period] for at in range(min(period, 2))):
        with np.errstate(all="ignore"):
            near = np.sqrt(np.abs(series[1:, 0] - series[:-1, -1]))
            gain = np.sqrt(np.abs(series[1:, -1] - series[:-1, 0])) - near
            steps = np.r_[near.mean(), np.sqrt(np.abs(np.diff(series))).mean(axis=0)]
            is_nearer = gain.sum() > _SIGNIFICANT * np.sqrt(np.sum(gain**2))
        if not (is_nearer and steps.max() < 1.6 * steps.min()):
            return False
    return True


def _takes_turns(values: Floats, count: int, share: float) -> bool:
    """Whether a number is far more like the one ``count`` lines on than like any nearer one."""
    with np.errstate(all="ignore"):
        steps = [np.abs(values[lag:] - values[:-lag]).mean() for lag in range(1, count + 1)]
    return bool(steps[-1] < share * min(steps[:-1]))


def _dealt(values: Floats, count: int) -> list[Column]:
    padded = np.append(values, np.full(-len(values) % count, np.nan))
    return [Column("", padded[at::count].copy()) for at in range(count)]


def _as_stated(column: Column, stated: _Stated) -> list[Column]:
    lengths, values = stated.lengths, column.values[: sum(stated.lengths)]
    if len(lengths) == 1:
        parts = [replace(column, values=values)]
    elif len(set(lengths)) == 1 and _takes_turns(values, len(lengths), 0.5):
        parts = _dealt(values, len(lengths))
    else:
        pieces = np.split(values, np.cumsum(lengths)[:-1])
        parts = [Column("", np.r_[it, np.full(max(lengths) - len(it), np.nan)]) for it in pieces]
    if len(parts) > 1:
        parts = [replace(it, name=f"Series {n}") for n, it in enumerate(parts, 1)]
    return parts if stated.axis is None else [Column("x", stated.axis), *parts]


def _stated(grid: Grid, first: int, total: int, width: int) -> _Stated | None:
    """A start, a step and an end on one line, or counts of points, that account for the numbers."""

    def lengths(count: float) -> list[int]:
        whole = round(count)
        # The last line may be filled up with zeros.
        fits = whole >= _FEWEST_POINTS and abs(count - whole) < 0.01 and total % whole < width
        return [whole] * (total // whole) if fits and total // whole <= _MOST_SERIES else []

    counted = None
    for row in range(first - 1, max(first - _LINES_SEARCHED, -1), -1):
        line = " ".join(grid.cells(row))[:300]
        read = (parse_number(text.rstrip(".,"), grid.decimal) for text in _NUMBER.findall(line))
        numbers = [number for number in read if number is not None and abs(number) < 1e15]
        if grid.kinds(row)[0] == NUMBER and len(numbers) > 2:
            for start, step, end in ((numbers[0], *pair) for pair in permutations(numbers[1:3])):
                if abs(step) > 1e-15 and (found := lengths((end - start) / step + 1)):
                    return _Stated(found, start + step * np.arange(found[0]))
        if numbers and not counted and _NAMES_A_COUNT.match(line):
            is_list = sum(numbers) == total and all(map(float.is_integer, numbers))
            is_list &= min(numbers) >= _FEWEST_POINTS
            counted = list(map(int, numbers)) if is_list else lengths(numbers[0])
    return _Stated(counted) if counted else None
