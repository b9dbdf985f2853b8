"""Dilutions as they are written in a laboratory. Anywhere else, 1:10 is a time and 1/10 a date."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats
from curvewright.data.cells import parse_number

DILUTION = re.compile(r"(?i)dilution|verdünnung|^dil\b|^df$")
"""In the name of a column."""
_RATIO = re.compile(r"(?i)0?1 ?(?:[:/]|in) ?(?P<factor>[^:]+)(?::00)?")
"""A spreadsheet that took 1:10 for a time writes it back as 01:10:00."""
_FOLD = re.compile(r"(?i)[x×]? ?(?P<factor>.+?)[ -]?(?:[x×]|fold|fach)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")
_UNDILUTED = re.compile(r"(?i)neat|undiluted|none|pure?|unverdünnt")


def factors_in(cells: NDArray[Any]) -> Floats | None:
    """10 for ``1:10``, ``1/10`` or ``10x``, and NaN for other text. None if that is most of it."""
    factors = {cell: _factor(cell) for cell in set(cells.tolist())}
    found = np.array([factors[cell] for cell in cells.tolist()], float)
    return found if 2 * np.isfinite(found).sum() > np.count_nonzero(cells != "") else None


def _factor(cell: str) -> float | None:
    if _UNDILUTED.fullmatch(cell):
        return 1.0
    match = _RATIO.fullmatch(cell) or _FOLD.fullmatch(cell)
    if match is None:
        return None
    factor = match["factor"]
    is_grouped = match.re is _RATIO and _THOUSANDS.fullmatch(factor)
    return parse_number(re.sub("[.,]", "", factor) if is_grouped else factor)
