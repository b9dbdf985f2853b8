"""Turning and unwrapping the cells of a grid, which gives a new grid."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from curvewright.data import limits
from curvewright.data.progress import Tick
from curvewright.data.scanning.grid import Grid, Rows
from curvewright.data.scanning.kinds import ABSENT, EMPTY
from curvewright.errors import InputError

_CELLS_IN_A_PIECE = 8000


def turned(grid: Grid, rows: Rows, columns: Sequence[int], tick: Tick) -> Grid:
    """Each of the rows becomes a column."""
    if len(rows) > limits.COLUMNS:
        raise InputError(
            f"Turned, it would have {len(rows):,} columns, and the limit is {limits.COLUMNS:,}."
        )
    return _grid_of(_cells(grid, rows, columns, tick).T, [], grid.decimal, tick)


def unwrapped(
    grid: Grid,
    rows: Rows,
    columns: Sequence[int],
    width: int,
    tick: Tick,
    *,
    down: bool,
    preamble: Sequence[str] = (),
) -> Grid:
    """Each ``width`` of the columns make a row, and the rows follow the lines of the preamble.

    They are taken along each row in turn, or else ``down`` each set of columns.
    """
    shape = len(rows), -1, width
    records = _cells(grid, rows, columns, tick).reshape(shape)
    kinds = grid.patterns[:, list(columns)][grid.pattern_of[rows]].reshape(shape).max(axis=2)
    if down:
        records, kinds = records.swapaxes(0, 1), kinds.T
    else:
        records, kinds = records.reshape(1, -1, width), kinds.reshape(1, -1)
    is_kept = kinds > EMPTY
    if width == 1:
        # A lone series has its position for x, so a gap must keep its place.
        is_kept = np.logical_or.accumulate(is_kept[:, ::-1], axis=1)[:, ::-1] & (kinds != ABSENT)
    return _grid_of(records[is_kept], preamble, grid.decimal, tick)


def _cells(grid: Grid, rows: Rows, columns: Sequence[int], tick: Tick) -> NDArray[np.object_]:
    cells, done = np.empty((len(rows), len(columns)), object), 0
    for piece in grid.texts(rows, columns):
        tick(0)
        cells[done : done + len(piece[0])] = np.array(piece, object).T
        done += len(piece[0])
    return cells


def _grid_of(
    cells: NDArray[np.object_], preamble: Iterable[str], decimal: str | None, tick: Tick
) -> Grid:
    pieces, lines = list(preamble), map("\a".join, cells)
    while some := list(islice(lines, 1 + _CELLS_IN_A_PIECE // cells.shape[1])):
        tick(0)
        # A tab or a quote within a cell must not end it, or join it to the next.
        text = "\n".join(some).replace("\t", " ").replace('"', "″")
        pieces.append(text.replace("\a", "\t"))
    return Grid(pieces, "\t", decimal, tick)
