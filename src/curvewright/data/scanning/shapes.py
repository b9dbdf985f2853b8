"""A cell's shape is its text with every digit made a 1.

A long column has few shapes, so whatever depends only on the shape is worked out once for each.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from curvewright.arrays import Indices

_ONES = bytes.maketrans(b"023456789", b"111111111")


def shapes_of(cells: Sequence[str]) -> list[str]:
    return _shaped(cells).split("\n")


def group_by_shape(cells: Sequence[str]) -> Iterator[tuple[str, Indices, Sequence[str]]]:
    """Each shape, with the positions of the cells that have it, and those cells."""
    if (shape := common_shape(cells)) is not None:
        yield shape, np.arange(len(cells)), cells
        return
    groups = defaultdict(list)
    for position, shape in enumerate(shapes_of(cells)):
        groups[shape].append(position)
    for shape, positions in groups.items():
        yield shape, np.array(positions), [cells[position] for position in positions]


def common_shape(cells: Sequence[str]) -> str | None:
    """The shape that all the cells have, if they have but one, as time stamps do."""
    first, middle, last = shapes_of([cells[0], cells[len(cells) // 2], cells[-1]])
    if first == middle == last and _shaped(cells) + "\n" == f"{first}\n" * len(cells):
        return first
    return None


def _shaped(cells: Sequence[str]) -> str:
    return "\n".join(cells).encode(errors="replace").translate(_ONES).decode()
