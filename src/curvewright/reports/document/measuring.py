"""How wide text and columns are, for the formats that have pages. Lengths are in points."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags

from curvewright.arrays import Floats
from curvewright.plotting import fonts
from curvewright.reports.document.blocks import TEXT_WIDTH, TextTable

MM = 72 / 25.4
_GAP, _LEAST_GAP = 16.0, 7.0
"""Between two columns."""
_LEAST_SHARE = 0.5
"""Of the page's width, for a table of several columns."""


@cache
def _advance(letter: str, is_bold: bool) -> float:
    font = get_font(fonts.font_file(weight="bold" if is_bold else "normal"))
    if not font.get_char_index(ord(letter)):
        return 1.0
    return float(font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM)


def width_of(text: str, size: float, is_bold: bool = False) -> float:
    """Call it on the drawing thread."""
    return size * sum([_advance(letter, is_bold) for letter in text])


def columns_of(table: TextTable, size: float) -> tuple[Sequence[float], float]:
    """The width of each, with the gap that is part of it. Headings wrap before the cells do."""
    body = table.rows[1:] if table.headed and table.rows[1:] else table.rows
    needs = np.array(
        [max(width_of(it, size) for it in set(each)) for each in zip(*body, strict=True)]
    )
    titles = table.rows[0] if table.headed else [""] * len(needs)
    words = [max(width_of(word, size, True) for word in each.split(" ")) for each in titles]
    least = np.maximum(needs, words) + 0.1
    wanted = np.maximum(least, [width_of(each, size, True) + 0.1 for each in titles])
    page = TEXT_WIDTH * MM
    gap = float(np.clip((page - wanted.sum()) / len(needs), _LEAST_GAP, _GAP))
    gap = max(gap, (min(_LEAST_SHARE, len(needs) / 8) * page - wanted.sum()) / len(needs))
    room = page - gap * len(needs)
    widths = _shared(least, room)
    widths += _shared(wanted - widths, max(room - widths.sum(), 0))
    return (widths + gap).tolist(), gap


def _shared(needs: Floats, room: float) -> Floats:
    """The narrow columns get what they need, and the wide ones share the rest."""
    widths = needs.copy()
    for done, index in enumerate(np.argsort(needs)):
        widths[index] = min(needs[index], room / (len(needs) - done))
        room -= widths[index]
    return widths
