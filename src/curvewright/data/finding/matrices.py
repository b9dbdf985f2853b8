"""Tells a matrix of numbers from columns that stand side by side, and reads it as a surface."""

import re
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.finding.blocks import Block
from curvewright.data.finding.headers import Header
from curvewright.data.lattice import step_of
from curvewright.data.scanning.grid import Grid
from curvewright.data.scanning.kinds import NUMBER, read_cells
from curvewright.data.surfaces import Edge, Surface, at_ceiling, check_pixels, surface_of
from curvewright.data.units import split_title

_SMALLEST_OFFERED, _SMALLEST_UNASKED = 8, 16
"""Rows and columns."""
_SURELY_PIXELS = 100
_PLATES = ((16, 24), (24, 16), (32, 48), (48, 32))
_LONGEST, _LONGEST_WITH_UNLIKE_STEPS = 8, 3
"""The ratio of the sides. Spectra and time series are far longer than they are many."""
_ALIKE = 4
_SMOOTH = 5
"""Standard deviations by which neighbours agree more than they would by chance."""
_PATCH = 300
_TWO_AXES = re.compile(r"(.+?)\s*(?:\\+|/(?![^(\[]*[)\]])|\|)\s*(.+)")


class Matrix(NamedTuple):
    z: Floats
    x: Edge
    y: Edge
    corner: str
    """What is written above the first column, if that names no pair of axes."""
    is_named: bool
    """Whether the columns have names other than coordinates."""
    heading: list[int]
    """The row of coordinates, if that was neither in the block nor in its header."""

    @property
    def surface(self) -> Surface:
        check_pixels(*self.z.shape[::-1])
        return surface_of(self.z, self.x, self.y, at_ceiling(self.z))


def has_room(block: Block) -> bool:
    """Whether it is large enough for a matrix to be worth offering."""
    return min(len(block.rows), len(block.columns)) >= _SMALLEST_OFFERED


def has_shape(block: Block) -> bool:
    short, long = sorted((len(block.rows), len(block.columns)))
    return short >= _SMALLEST_UNASKED and long <= _LONGEST * short


def matrix_in(grid: Grid, block: Block, header: Header) -> Matrix | None:
    """The block's numbers, with any coordinates along its top and its left side."""
    rows = block.rows
    census = grid.census(rows[:200])
    columns = [c for c in block.columns if census[NUMBER, c] or header.names[c]]
    columns = columns[1:] if columns and not census[NUMBER, columns[0]] else columns
    if min(len(rows), len(columns)) < 2:
        return None
    z = np.column_stack([grid.numbers(rows, column) for column in columns])
    titles = [header.names[column] for column in columns]
    above = int(rows[0]) - 1
    top, heading = None, []
    if header.rows:
        top = _numbers(grid, titles[1:])
    elif above >= 0 and len(cells := list(filter(None, grid.cells(above)))) == len(columns) - 1:
        # With no corner cell, the row of coordinates is one cell short.
        top = _numbers(grid, cells)
        heading = [] if top is None else [above]
    elif _is_edge(z[:, 1:].T):
        top, first, z = z[0, 1:], z[0, 0], z[1:]
        titles[0] = str(first)
    has_side = _is_edge(z)
    if top is not None and not has_side:
        top = _numbers(grid, [titles[0], *map(str, top)], ".")
    y, z = (z[:, 0], z[:, 1:]) if has_side else (None, z)
    corner = grid.cells(header.rows[-1])[columns[0]] if header.rows and has_side else ""
    x_unit = header.units[columns[-1]] if top is not None else ""
    y_unit = header.units[columns[0]] if has_side else ""
    if (both := _TWO_AXES.fullmatch(corner)) and _names_axes(corner, *both.groups()):
        (_, y_unit), (_, x_unit), corner = *map(split_title, both.groups()), ""
    is_named = bool(header.rows) and top is None
    found = Matrix(z, Edge(top, x_unit), Edge(y, y_unit), corner, is_named, heading)
    return found if min(z.shape) > 1 else None


def _names_axes(corner: str, first: str, second: str) -> bool:
    """A slash more often stands before a unit, as in t/s."""
    return "\\" in corner or {split_title(it)[0].lower() for it in (first, second)} == {"x", "y"}


def _numbers(grid: Grid, cells: list[str], decimal: str | None = None) -> Floats | None:
    """If they can be coordinates."""
    numbers = read_cells(cells, decimal or grid.decimal)[1]
    return numbers if numbers is not None and _is_ordered(numbers) else None


def _is_ordered(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(np.isfinite(values).all() and ((steps > 0).all() or (steps < 0).all()))


def _is_edge(z: Floats) -> bool:
    """Whether the first column is in order, and is not what the next ones lead up to."""
    with np.errstate(all="ignore"):
        if z.shape[1] < 3 or not _is_ordered(z[:, 0]):
            return False
        first, second = (_typical(z[:, at] - z[:, at + 1]) for at in (0, 1))
        is_set = step_of(z[:, 0]) is not None and step_of(z[:, 1]) is None
    return is_set or first > _ALIKE * second


def _typical(differences: Floats) -> float:
    sizes = np.abs(differences[np.isfinite(differences)])
    return float(sizes.mean()) if sizes.size else 0.0


def is_likely(matrix: Matrix) -> bool:
    """Whether to open it as a surface when nobody has said."""
    z, edges = matrix.z, (matrix.x.values, matrix.y.values)
    short, long = sorted(z.shape)
    if matrix.is_named or matrix.corner or short < _SMALLEST_UNASKED:
        return False
    steps = [1.0 if edge is None else step_of(edge) for edge in edges]
    # Coordinates along one side alone are the x of many curves.
    if None in steps or (edges[0] is None) != (edges[1] is None):
        return False
    across, down = (abs(step or 0) for step in steps)
    are_like = abs(across - down) < 0.01 * down
    if (z.shape in _PLATES and across == 1) or (
        not are_like and long > _LONGEST_WITH_UNLIKE_STEPS * short
    ):
        return False
    return _looks_like_pixels(z)


def _looks_like_pixels(z: Floats) -> bool:
    """Whether a number is as like the one beside it as the one below it."""
    top, left = (max(side - _PATCH, 0) // 2 for side in z.shape)
    is_large, z = min(z.shape) >= _SURELY_PIXELS, z[top : top + _PATCH, left : left + _PATCH]
    with np.errstate(all="ignore"):
        known = np.isfinite(z)
        z = np.where(known, z - z.sum(where=known) / known.sum(), 0)
        z /= np.abs(z).max()
        sides = ((z[1:], z[:-1]), (z[:, 1:], z[:, :-1]))
        down, across = (_typical(a - b) for a, b in sides)
        agreement = min(np.sum(a * b) / np.sqrt(np.sum((a * b) ** 2)) for a, b in sides)
        # What is smooth on both sides may still change faster along one.
        is_smooth = max(down, across) < _typical(z) / 2
    is_alike = max(down, across) <= _ALIKE * min(down, across)
    return bool((is_alike or is_smooth) and (is_large or agreement > _SMOOTH))
