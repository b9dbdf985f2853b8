"""A cell such as ``3.275`` among decimal commas: grouped thousands, or a slip of the mark."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats, Mask

_IN_LINE, _OUT_OF_LINE = 1.3, 1.7
"""In powers of ten above the neighbours. The two readings of a cell are 3 apart."""


def read_as_thousands(cells: Sequence[str], numbers: Floats, decimal: str | None) -> Mask:
    """The cells whose only mark is not the decimal one, and was taken to group thousands."""
    found = np.zeros(len(cells), bool)
    other = "." if decimal == "," else ","
    if decimal and other in "".join(cells):
        sizes = np.abs(numbers)
        rows = np.flatnonzero((sizes >= 1e3) & (sizes < 1e6) & (sizes == np.floor(sizes)))
        found[rows] = [other in cells[row] and decimal not in cells[row] for row in rows.tolist()]
    return found


def settled(values: Floats, grouped: Mask) -> tuple[Floats, int | None]:
    """The column, with the ``grouped`` cells read in the way that suits their neighbours.

    Also the first of their rows if that is not clear. They then stay thousands.
    """
    usable = np.isfinite(values) & (values != 0)
    sizes, is_grouped = np.abs(values[usable]), grouped[usable]
    borders = np.flatnonzero(is_grouped[1:] != is_grouped[:-1])
    if not len(borders):
        return values, None
    rises = np.log10(sizes[borders + 1]) - np.log10(sizes[borders])
    excess = np.mean(np.where(is_grouped[borders], -rises, rises))
    if excess < _IN_LINE:
        return values, None
    # Among whole numbers, one that stands out may well be a peak.
    if excess > _OUT_OF_LINE and (sizes[~is_grouped] % 1).any():
        return np.where(grouped, values / 1000, values), None
    return values, int(np.argmax(grouped))
