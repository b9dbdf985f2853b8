"""A matrix or an image as a table of x, y and z, with one row for each pixel."""

from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.data import limits
from curvewright.data.lattice import Lattice
from curvewright.data.table import Column, Table
from curvewright.errors import InputError

PIXELS = "px"
COLUMN_NAMES = ("x", "y", "z", "z as recorded")
"""The last is there only where pixels are saturated."""
_FEWEST_AT_A_CEILING = 4
_LEVELS_BELOW = 12
_PILE_UP = 3
"""Times as many pixels at the highest value as at any of the next lower ones."""
_BRIGHT_NEIGHBOURS = 2


class Edge(NamedTuple):
    """The coordinates along one side. None counts the pixels from 0."""

    values: Floats | None = None
    unit: str = ""


class Surface(NamedTuple):
    table: Table
    saturated: int
    """How many pixels were left empty for that."""


def is_surface(table: Table) -> bool:
    """Whether it begins with x, y and z, and has one row for each pair of an x and a y."""
    first = table.columns[:3]
    if tuple(each.name.lower() for each in first if each.is_numeric) != COLUMN_NAMES[:3]:
        return False
    lattice = Lattice.of(first[0].values, first[1].values)
    return lattice is not None and bool(lattice.sums().all())


def check_pixels(columns: int, rows: int) -> None:
    if columns * rows > limits.PIXELS:
        raise InputError(
            f"It has {columns:,} × {rows:,} pixels, and the limit is {limits.PIXELS:,} in all. "
            "Crop or bin it in the camera's program."
        )


def surface_of(z: Floats, x: Edge, y: Edge, saturated: Mask) -> Surface:
    """Saturated pixels are left empty, since they hold less than the truth.

    So is the rim of a saturated patch, where only the pixels that noise has lowered are left.
    """
    rows, columns = z.shape
    across, up = (
        Edge(np.arange(count, dtype=float), PIXELS) if edge.values is None else edge
        for edge, count in ((x, columns), (y, rows))
    )
    table = [
        Column("x", np.tile(np.asarray(across.values), rows), across.unit),
        Column("y", np.repeat(np.asarray(up.values), columns), up.unit),
    ]
    if not saturated.any():
        return Surface(Table((*table, Column("z", z.ravel()))), 0)
    padded = np.pad(saturated, 1).view(np.uint8)
    near = sum(padded[i : i + rows, j : j + columns] for i in range(3) for j in range(3))
    doubtful = saturated | (near >= _BRIGHT_NEIGHBOURS)
    table += [
        Column("z", np.where(doubtful, np.nan, z).ravel()),
        Column(COLUMN_NAMES[3], z.ravel()),
    ]
    return Surface(Table(tuple(table)), int(np.count_nonzero(doubtful)))


def at_ceiling(z: Floats, full_scale: float = np.inf) -> Mask:
    """The pixels at the highest value, if that is full scale or many pile up there.

    A 12-bit camera that writes 16-bit files shows its ceiling only by the pile.
    """
    top = np.fmax.reduce(z, axis=None)
    highest: Mask = z == top
    count = np.count_nonzero(highest)
    if count < _FEWEST_AT_A_CEILING and top < full_scale:
        return np.zeros(z.shape, bool)
    below = np.unique_counts(z[z < top]).counts[-_LEVELS_BELOW:]
    # A drawing or a mask has few levels, and a flat background takes most of the pixels.
    is_piled = len(below) and count >= _PILE_UP * below.max() and 2 * count < z.size
    return highest & (len(below) == _LEVELS_BELOW and bool(is_piled or top >= full_scale))
