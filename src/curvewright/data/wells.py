"""The names of a microplate's wells, such as A1, H12 or P24."""

import re
from collections.abc import Sequence

_WELL = re.compile(r"(?i:well[ _]?)?([A-Z]|A[A-F])[ _]?(\d{1,2})")
_PLATES = ((4, 6), (6, 8), (8, 12), (16, 24), (32, 48))
_FEWEST = 12
_WIDEST_REPLICATES = 4
"""A1 to C4 are more likely three samples in quadruplicate than the corner of a plate."""


def well_of(name: str) -> tuple[int, int] | None:
    """The row and the column, counted from 0."""
    if not (found := _WELL.fullmatch(name.strip())):
        return None
    row, column = ord(found[1][-1]) - ord("A") + 26 * (len(found[1]) - 1), int(found[2]) - 1
    return (row, column) if 0 <= column < _PLATES[-1][1] else None


def plate_of(names: Sequence[str]) -> tuple[int, int] | None:
    """The rows and columns of the smallest plate that has these wells, if they all are wells."""
    wells = {well for name in names if (well := well_of(name))}
    if len(wells) < max(len(names), _FEWEST):
        return None
    rows, columns = zip(*wells, strict=True)
    if len(set(rows)) < 2 or max(columns) < _WIDEST_REPLICATES:
        return None
    # A smaller plate than the usual one is believed only when it is full.
    likely = (it for it in _PLATES if it >= (8, 12) or it[0] * it[1] == len(wells))
    return next(it for it in likely if max(rows) < it[0] and max(columns) < it[1])
