"""Draws on a page in points from its upper left corner, and notes what is where.

Everything is measured and placed before anything is drawn. matplotlib's own axes would take several
passes of drawing to do that, and each of them is slow.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox
from numpy.typing import ArrayLike

from curvewright.plotting.drawing import lettering
from curvewright.plotting.regions import Pick, Rect, Region

_MEASURING_DPI = 288
_RENDERER = RendererAgg(1, 1, _MEASURING_DPI)  # type: ignore[no-untyped-call]
_RULER = Figure(dpi=_MEASURING_DPI)
_DIGIT = 0.74
"""Its height, in units of the font's size."""
_ANCHORS = {"left": 0.0, "center": 0.5, "right": 1.0}
_A = TypeVar("_A", bound=Artist)


class Block(Protocol):
    """What has a size before it has a place."""

    @property
    def width(self) -> float: ...

    @property
    def height(self) -> float: ...

    def draw(self, canvas: "Canvas", rect: Rect) -> None: ...


class Placed(NamedTuple):
    block: Block
    left: float
    top: float
    pick: Pick | None = None

    @property
    def rect(self) -> Rect:
        return Rect(self.left, self.top, self.block.width, self.block.height)

    def within(self, bounds: Rect) -> "Placed":
        left, top, *_ = self.rect.within(bounds)
        return self._replace(left=left, top=top)


class Canvas:
    def __init__(self) -> None:
        self.figure = Figure(dpi=_MEASURING_DPI)
        self.regions: list[Region] = []
        self.hints: list[Artist] = []
        """Those that only the preview shows."""
        self._points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._downwards, self._height = self._points, 0.0
        self._drawn: list[Artist] = []

    def size_of(self, box: Any) -> tuple[float, float]:
        """Of an offset box that has no place yet."""
        box.set_figure(self.figure)
        extent = box.get_bbox(_RENDERER)
        return extent.width * 72 / _MEASURING_DPI, extent.height * 72 / _MEASURING_DPI

    def begin(self, width: float, height: float) -> None:
        self.figure.set_size_inches(width / 72, height / 72)
        self._height = height
        self._downwards = Affine2D().scale(1, -1).translate(0, height) + self._points

    @property
    def transform(self) -> Transform:
        return self._downwards

    def onto(self, rect: Rect, across: float, up: float) -> Transform:
        """From units of which the rectangle holds so many, counted from its lower left corner."""
        stretch = Affine2D().scale(rect.width / across, rect.height / up)
        return stretch.translate(rect.left, self._height - rect.bottom) + self._points

    def add(self, artist: _A, transform: Transform | None = None, clip: Rect | None = None) -> _A:
        """Over all that was added before."""
        artist.set_transform(transform or self._downwards)
        artist.set_zorder(len(self._drawn))
        if clip is not None:
            artist.set_clip_box(TransformedBbox(Bbox.unit(), self.onto(clip, 1, 1)))
        self._drawn.append(artist)
        self.figure.add_artist(artist)
        return artist

    def image(
        self,
        rect: Rect,
        span: Sequence[float],
        cells: ArrayLike,
        extent: tuple[float, float, float, float],
        smoothing: str = "none",
    ) -> None:
        """``span`` is what the rectangle holds, across and up, in the units of the ``extent``."""
        width, height = self.figure.get_size_inches() * 72
        share = np.divide([rect.left, height - rect.bottom, *rect[2:]], [width, height] * 2)
        # Only within axes does an image keep its own cells in a vector file.
        axes = self.figure.add_axes(tuple(share), zorder=len(self._drawn))
        axes.imshow(cells, aspect="auto", origin="lower", extent=extent, interpolation=smoothing)
        axes.set(xlim=(0, span[0]), ylim=(0, span[1]))
        axes.set_axis_off()
        self._drawn.append(axes)

    def lines(self, ends: ArrayLike, colour: str, width: float, **look: Any) -> None:
        """Rows of x₀, y₀, x₁, y₁."""
        if len(rows := np.reshape(ends, (-1, 4))):
            x, y = np.pad(rows, [(0, 0), (0, 2)], constant_values=np.nan).reshape(-1, 2).T
            look = {"solid_capstyle": "butt", **look}
            self.add(Line2D(x, y, color=colour, linewidth=width, **look))

    def rectangle(self, rect: Rect, face: str, edge: str = "none", width: float = 0.0) -> None:
        corners = [(rect.left, rect.top), (rect.right, rect.top)]
        corners += [(rect.right, rect.bottom), (rect.left, rect.bottom)]
        self.add(Polygon(corners, facecolor=face, edgecolor=edge, linewidth=width))

    def put(self, *parts: Placed) -> None:
        for each in parts:
            if each.pick is not None:
                self.regions.append(Region(each.pick, each.rect))
            each.block.draw(self, each.rect)

    @contextmanager
    def as_hint(self) -> Iterator[None]:
        first = len(self._drawn)
        yield
        for artist in self._drawn[first:]:
            artist.set_visible(False)
            self.hints.append(artist)


class Words:
    """A text on at ``most`` so many lines of that ``length``. A turned one reads upwards."""

    def __init__(
        self,
        text: str,
        size: float,
        length: float = math.inf,
        most: int | None = None,
        *,
        weight: str = "normal",
        align: Literal["left", "center", "right"] = "left",
        turned: bool = False,
        **look: Any,
    ) -> None:
        font = tuple(rcParams["font.family"])
        along, above, below = _measured(text, size, weight, math.inf, most, font)
        length = math.floor(length) if along > length else math.inf
        if along > length:
            along, above, below = _measured(text, size, weight, length, most, font)
        self._text, self._length, self._most = text, length, most
        self._look = {"size": size, "weight": weight, "ha": align, **look}
        self._along, self._above, self._below, self._turned = along, above, below, turned

    @classmethod
    def number(cls, text: str, size: float, **how: Any) -> "Words":
        """As high as its digits, so that they are level with their tick."""
        words = cls(text, size, **how)
        words._above, words._below = _DIGIT * size, 0.0
        return words

    @property
    def width(self) -> float:
        return self._above + self._below if self._turned else self._along

    @property
    def height(self) -> float:
        return self._along if self._turned else self._above + self._below

    def draw_halo(self, canvas: Canvas, rect: Rect) -> None:
        """A white rim for the letters. It is a shape, and so is no part of the text itself."""
        rim = Stroke(linewidth=0.3 * self._look["size"], foreground="white", joinstyle="round")
        canvas.add(self._artist(rect)).set_path_effects([rim])

    def draw(self, canvas: Canvas, rect: Rect) -> None:
        canvas.add(self._artist(rect))

    def _artist(self, rect: Rect) -> Text:
        # Anchored as it is aligned, for a viewer of SVG that sets it a little wider.
        along, look = _ANCHORS[self._look["ha"]] * self._along, self._look
        x, y = rect.left + along, rect.top + self._above
        if self._turned:
            x, y = rect.left + self._above, rect.bottom - along
            look = {"rotation": 90, "rotation_mode": "anchor", **look}
        artist = Text(x, y, va="baseline", **look)
        return lettering.write(artist, self._text, self._length, self._most)


@lru_cache(maxsize=4096, typed=True)
def _measured(
    text: str, size: float, weight: str, length: float, most: int | None, _font: tuple[str, ...]
) -> tuple[float, float, float]:
    """Its length, and its reach above and below its last baseline."""
    artist = Text(0, 0, size=size, weight=weight, va="baseline", figure=_RULER)
    extent = lettering.write(artist, text, length, most).get_window_extent(_RENDERER)
    along, above, below = np.array([extent.width, extent.y1, -extent.y0]) * 72 / _MEASURING_DPI
    return float(along), float(above), float(below)
