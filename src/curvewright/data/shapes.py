"""A cell's shape is its text with every digit made a 1.

A long column has few shapes, so whatever depends only on the shape is worked out once for each.
"""

from collections import defaultdict
from collections.abc import Sequence

_ONES = bytes.maketrans(b"023456789", b"111111111")


def shapes_of(cells: Sequence[str]) -> list[str]:
    text = "\n".join(cells).encode(errors="replace")
    return text.translate(_ONES).decode().split("\n")


def group_by_shape(cells: Sequence[str]) -> dict[str, list[int]]:
    """The positions of the cells that have each shape."""
    shapes = shapes_of(cells)
    if shapes.count(shapes[0]) == len(shapes):
        return {shapes[0]: list(range(len(shapes)))}
    groups = defaultdict(list)
    for position, shape in enumerate(shapes):
        groups[shape].append(position)
    return groups
