"""What every exported drawing shares: its settings and its units."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style

from curvewright.plotting.colours import INK
from curvewright.plotting.drawing import lettering
from curvewright.project.pages import PageSetup

MM = 72 / 25.4
"""Lengths are in points."""
TOO_SMALL = "There is no room for the plot. Make the figure larger, or its lettering smaller."
_USUAL_FONT = 9.0
_SETTINGS: dict[str, Any] = {
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "path.simplify": False,
    "agg.path.chunksize": 5000,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "curvewright",
}


def zoom_of(setup: PageSetup) -> float:
    return setup.font_size / _USUAL_FONT


@contextmanager
def drawing(setup: PageSetup) -> Iterator[None]:
    """The same input then gives the same bytes, whatever the user's matplotlib settings are."""
    font = setup.theme.font
    with style.context(["default", _SETTINGS]), lettering.lettered(font, keeps_letters=True):
        yield
