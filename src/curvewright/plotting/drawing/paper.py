"""What every exported drawing shares: its style and its exact size."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox

from curvewright.plotting import mathtext
from curvewright.plotting.colours import INK
from curvewright.plotting.drawing import lettering
from curvewright.project.pages import PageSetup

MM = 72 / 25.4
"""Lengths are in points."""
MEASURING_DPI = 288
TOO_SMALL = "There is no room for the plot. Make the figure larger, or its lettering smaller."
_USUAL_FONT = 9.0
_SETTINGS: dict[str, Any] = {
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "mathtext.fontset": mathtext.FONT_SET,
    "axes.linewidth": 0.7,
    "axes.axisbelow": False,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "path.simplify": False,
    "agg.path.chunksize": 5000,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "curvewright",
}


class Paper(NamedTuple):
    figure: Figure
    bounds: Bbox
    """What is saved, in points from the figure's corner. It may reach beyond the figure."""

    @property
    def inches(self) -> Bbox:
        return Bbox(self.bounds.get_points() / 72)


def zoom_of(setup: PageSetup) -> float:
    return setup.font_size / _USUAL_FONT


@contextmanager
def drawing(texts: Iterable[str], setup: PageSetup) -> Iterator[None]:
    """The same input then gives the same bytes, whatever the user's matplotlib settings are."""
    zoom = zoom_of(setup)
    sizes = {"font.size": 8, "axes.labelsize": 10, "xtick.labelsize": 9, "ytick.labelsize": 9}
    sizes |= {"axes.labelpad": 4, "axes.titlepad": 5, "xtick.major.pad": 4, "ytick.major.pad": 4}
    own: dict[str, Any] = {name: size * zoom for name, size in sizes.items()}
    families = lettering.families_for([*texts, setup.title])
    own["font.family"] = [*families, "sans-serif"]
    with style.context(["default", _SETTINGS, own]), warnings.catch_warnings():
        # With no font for it on this computer, a character is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class Ruler:
    """Measures in points, with no canvas of the figure's size behind it."""

    def __init__(self, figure: Figure) -> None:
        self._figure = figure
        self.renderer = RendererAgg(1, 1, MEASURING_DPI)  # type: ignore[no-untyped-call]

    def extent(self, *artists: Artist) -> Bbox:
        found = [each.get_tightbbox(self.renderer) for each in artists]
        whole = Bbox.union([each for each in found if each is not None])
        return Bbox(whole.get_points() * 72 / MEASURING_DPI)

    def size(self, box: Any) -> tuple[float, float]:
        """Of an offset box that has no place yet."""
        box.set_figure(self._figure)
        extent = box.get_bbox(self.renderer)
        return extent.width * 72 / MEASURING_DPI, extent.height * 72 / MEASURING_DPI

    def wrap(self, text: str, width: float, size: float, **look: Any) -> str:
        return "\n".join(lettering.wrapped(text, width, size, **look))

    def legend(self, entries: Mapping[str, Artist], width: float, **place: Any) -> Legend:
        """In as few rows as will fit the width."""
        tight = {"borderaxespad": 0.2, "borderpad": 0.2, "labelspacing": 0.3, "columnspacing": 1.2}
        look: dict[str, Any] = {"handlelength": 1.6, "handletextpad": 0.4, **tight, **place}
        # A legend skips a label that starts with _.
        names = [f"\u200b{name}" if name.startswith("_") else name for name in entries]
        for columns in sorted({-(-len(names) // rows) for rows in range(1, len(names) + 1)})[::-1]:
            legend = self._figure.legend(
                entries.values(), names, ncols=columns, frameon=False, **look
            )
            if columns == 1 or self.extent(legend).width <= width:
                break
            legend.remove()
        return legend


def thicken(figure: Figure, zoom: float) -> None:
    """Lines and markers keep their proportion to the lettering."""
    for artist in set(figure.findobj()):
        if isinstance(artist, Line2D | Patch):
            artist.set_linewidth(artist.get_linewidth() * zoom)
        if isinstance(artist, Line2D):
            artist.set_markersize(artist.get_markersize() * zoom)
            artist.set_markeredgewidth(artist.get_markeredgewidth() * zoom)


def padded(ink: Bbox, width: float, height: float | None, margin: float) -> Bbox:
    """Exactly that size, unless the ink needs more."""
    across = width if ink.width <= width else ink.width + 2 * margin
    up = height if height and ink.height <= height else ink.height + 2 * margin
    left, foot = ink.x0 - (across - ink.width) / 2, ink.y0 - (up - ink.height) / 2
    return Bbox.from_bounds(left, foot, across, up)
