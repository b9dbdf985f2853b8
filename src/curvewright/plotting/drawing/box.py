"""The box of values as a part of the page: in a shape that suits its place, and in a frame."""

from collections.abc import Collection
from typing import NamedTuple

from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox, OffsetBox

from curvewright.plotting.chart import Chart
from curvewright.plotting.colours import RULE
from curvewright.plotting.drawing.axis_drawing import SMALL_FONT
from curvewright.plotting.drawing.canvas import Canvas
from curvewright.plotting.drawing.pane_drawing import thicken
from curvewright.plotting.drawing.summary_box import SummaryBox
from curvewright.plotting.regions import Rect
from curvewright.project.figure_parts import Placement
from curvewright.project.pages import Part

_PADDING, _UNFRAMED_PADDING = 5.0, 1.5
_STEP = 6.0
"""Widths are rounded down to this, so that a box is not set again for each nudge of the plot."""


class Box(NamedTuple):
    content: OffsetBox
    width: float
    height: float
    padding: float
    edge: float
    """The width of its frame's line."""

    def draw(self, canvas: Canvas, rect: Rect) -> None:
        if self.edge:
            canvas.rectangle(rect, "white", RULE, self.edge)
        anchored = AnchoredOffsetbox(
            "upper left",
            pad=0,
            borderpad=0,
            child=self.content,
            frameon=False,
            bbox_to_anchor=(rect.left + self.padding, rect.top + self.padding),
            bbox_transform=canvas.transform,
        )
        canvas.add(anchored)


class Boxes:
    """The shapes of one box. ``widest`` is the most that a formula may take."""

    def __init__(
        self,
        chart: Chart,
        placement: Placement,
        hidden: Collection[Part],
        canvas: Canvas,
        zoom: float,
        widest: float,
    ) -> None:
        assert chart.summary is not None
        is_framed = placement.framed is not False
        self._padding = zoom * (_PADDING if is_framed else _UNFRAMED_PADDING)
        self._edge, self._columns = 0.6 * zoom if is_framed else 0.0, placement.columns
        self._zoom, self._measure, self._made = zoom, canvas.size_of, dict[object, Box]()
        size, widest = SMALL_FONT * zoom, widest - 2 * self._padding
        self._summary = SummaryBox(
            chart.summary, canvas.size_of, size, hidden, widest, chart.panels
        )
        self.has_content = self._summary.has_content

    def shaped(self, width: float, *, columns: bool, shrink: float = 1.0) -> Box:
        """Wrapped to about this width where it can be. ``columns`` sets values side by side."""
        shape = max(width // _STEP, 1) * _STEP, self._columns or columns, round(shrink, 2)
        if shape not in self._made:
            content = self._summary.box(shape[0], columns=shape[1], shrink=shape[2])
            for sample in content.findobj(Line2D):
                thicken(sample, self._zoom)
            wide, tall = (side + 2 * self._padding for side in self._measure(content))
            self._made[shape] = Box(content, wide, tall, self._padding, self._edge)
        return self._made[shape]

    def within(self, width: float, *, columns: bool = True, shrink: float = 1.0) -> Box:
        """No wider than this, if need be in smaller lettering."""
        inner = width - 2 * self._padding
        while (box := self.shaped(inner, columns=columns, shrink=shrink)).width > width:
            if shrink < 0.2:
                break
            shrink *= max(min(inner / (box.width - 2 * self._padding), 0.95), 0.7)
        return box
