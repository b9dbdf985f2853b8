"""Lines such as ``0,25,-10,37``, in which commas are both separators and decimal marks."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

_DIGITS = r"[-+]?\d+(?:[eE][-+]?\d+)?"
_ROW = re.compile(rf"(?:[\d:/ -]*:[\d:]*,)?{_DIGITS}(?:,{_DIGITS})+")
_WHOLE = re.compile(r"[-+]?(?:0|[1-9]\d*)")
_FRACTION = re.compile(r"(\d+)([eE][-+]?\d+)?")
_NO_WHOLE_NUMBER = re.compile(r"0\d+|-0|.*[eE].*")
_LINES_JUDGED = 300
_LAST_SECOND = 59


class Halves(NamedTuple):
    """Numbers that a comma cuts in two."""

    fractions: list[int]
    """The cells that hold their decimals."""
    cells: int
    row: int
    """The first line that has them."""
    is_named: bool
    """Whether the header has a name for each number, once they are joined."""
    is_evident: bool
    """Whether the cells make no sense as whole numbers."""


def find_halves(lines: list[str]) -> Halves | None:
    lines = [line.strip().rstrip(",") for line in lines[:_LINES_JUDGED]]
    found = {at: line.split(",") for at, line in enumerate(lines) if _ROW.fullmatch(line[:2000])}
    if 2 * len(found) <= sum(map(bool, lines)):
        return None
    width, count = Counter(map(len, found.values())).most_common(1)[0]
    if width < 3 or count < max(2, 0.9 * len(found)):
        return None
    first = next(at for at, cells in found.items() if len(cells) == width)
    columns = list(zip(*(cells for cells in found.values() if len(cells) == width), strict=True))
    above = lines[first - 1] if first else ""
    names = above.count(",") + 1 if re.search(r"[^\W\d]", above) else 0
    if names >= width:
        return None
    fractions: list[int] = []
    at = width - 1
    while at > 0:
        digits = {found and len(found[1]) for found in map(_FRACTION.fullmatch, columns[at])}
        is_fraction = None not in digits and (len(digits) == 1 or 2 * names == width)
        if is_fraction and all(map(_WHOLE.fullmatch, columns[at - 1])):
            fractions.insert(0, at)
            at -= 1
        at -= 1
    if not fractions:
        return None
    is_named = names == width - len(fractions) and (2 * names >= width)
    return Halves(fractions, width, first, is_named, _are_evident(columns, fractions))


def _are_evident(columns: list[tuple[str, ...]], fractions: list[int]) -> bool:
    odd = [at for at, cells in enumerate(columns) if any(map(_NO_WHOLE_NUMBER.fullmatch, cells))]
    odd = [at for at in odd if ":" not in columns[at][0]]
    if any(at not in fractions and at + 1 not in fractions for at in odd):
        return False
    # The parts of a date or a time are padded with zeros as well.
    if any(len(cell) != 2 or int(cell) > _LAST_SECOND for at in odd for cell in columns[at]):
        return True
    if fractions[0] != 1 or len(set(columns[0])) in (1, len(columns[0])):
        return False
    steps = np.diff([float(f"{whole}.{part}") for whole, part in zip(*columns[:2], strict=True)])
    return len(steps) > 3 and bool(steps[0] and np.allclose(steps, steps[0]))


def with_halves_joined(pieces: list[str]) -> list[str] | None:
    """With decimal points, or None if no numbers are cut."""
    if not pieces or not (halves := find_halves(pieces[0].split("\n"))):
        return None
    marks = ["." if at in halves.fractions else "," for at in range(1, halves.cells)]
    row = re.compile("^" + ",".join([r"([-+\d][^,\n]*)"] * halves.cells) + r",? *$", re.MULTILINE)
    form = "{}".join(["", *marks, ""])
    return [row.sub(lambda found: form.format(*found.groups()), piece) for piece in pieces]
