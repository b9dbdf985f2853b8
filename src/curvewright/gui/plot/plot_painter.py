"""Redraws the plot in the time of one frame, however many points there are.

A frame of a large data set is drawn from the points that represented the whole view and the last
one. A thread meanwhile goes through all of the points for the present view.
"""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject

from curvewright.arrays import Indices
from curvewright.gui.engine import Engine
from curvewright.gui.events import delay
from curvewright.gui.plot.plot_canvas import PlotCanvas
from curvewright.plotting.chart import Scatter
from curvewright.plotting.layout import thinning
from curvewright.plotting.layout.axes import Size
from curvewright.plotting.layout.panes import as_drawn, lay_out, representative_rows
from curvewright.plotting.layout.scales import Frame
from curvewright.plotting.points import Points
from curvewright.plotting.scene.content import Content
from curvewright.plotting.scene.overlay import Overlay
from curvewright.plotting.scene.scene import Scene

_FEW = 20_000
"""Up to this many points are all gone through for every frame."""
_PAUSE_MS = 80
_NO_ROWS: Indices = np.empty(0, np.intp)


class PlotPainter(QObject):
    def __init__(self, canvas: PlotCanvas, content: Content, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self.scene = Scene(content, live=True)
        self.shown = content.points
        self._sizes = canvas.arrange(self.scene.chart)
        self.panes = lay_out(self.scene.chart, self._sizes)
        self._selection, self._is_selected = _NO_ROWS, np.zeros(1, bool)
        self._overview = self._detail = _NO_ROWS
        self._draft: Points | None = None
        self._engine = Engine(self)
        self._refine_soon = delay(self, _PAUSE_MS, self._refine)
        self._resize_soon = delay(self, 0, self._follow_size)
        canvas.resized.connect(self._resize_soon.start)

    @property
    def content(self) -> Content:
        return self.scene.own

    @property
    def settled(self) -> bool:
        """Whether the picture stands for every point."""
        waiting = self._refine_soon.isActive() or self._resize_soon.isActive()
        return not (waiting or self._engine.busy)

    def show(self, content: Content, overlay: Overlay | None = None) -> None:
        before, points = self.content.points, content.points
        view_moved = content.figure != self.content.figure
        self.scene = Scene(content, overlay or Overlay(), live=True)
        if points is not before:
            self._engine.drop()
            self._draft = None
            if len(points) != len(before) or not len(self._overview):
                self._overview = points.rows[:: max(len(points) // _FEW, 1)]
                self._detail = _NO_ROWS
        if len(points) <= _FEW:
            self._draw(points)
            return
        if self._draft is None:
            self._draft = points.at_rows(thinning.united(self._overview, self._detail))
        self._draw(self._draft)
        # A moving view is filled in as it goes. A moving curve can wait until it rests.
        if not self._engine.busy and not (view_moved and self._refine_soon.isActive()):
            self._refine_soon.start()

    def show_selection(self, rows: Indices) -> None:
        self._selection = rows
        self._is_selected = np.zeros(rows.max(initial=0) + 2, bool)
        self._is_selected[rows] = True
        self._ring_selection()

    def _ring_selection(self) -> None:
        if len(self._selection) > _FEW:
            chosen = self.shown.subset(self._is_selected.take(self.shown.rows, mode="clip"))
        else:
            chosen = self.content.points.at_rows(self._selection)
        for view in self._canvas.views[: len(self.panes)]:
            view.item.selected = np.empty((0, 2))
            if len(chosen):
                view.item.selected = thinning.spread_out(*self.as_drawn(chosen, view.index))
            view.item.update()

    def as_drawn(self, points: Points, index: int) -> tuple[Points, Frame]:
        """Those of the points that one of the panes has, as it has them, and that pane's frame."""
        pane, own = self.panes[index], _own_points(self.content)
        layers = (it for it in pane.layers if isinstance(it, Scatter) and it.points in own)
        drawn = [as_drawn(pane, it, _among(points, it.points)) for it in layers]
        return Points.joined(drawn or [points.subset(slice(0))]), pane.frame

    def _draw(self, shown: Points) -> None:
        chart = self.scene.chart
        self.shown, self._sizes = shown, self._canvas.arrange(chart)
        is_whole = shown is self.content.points
        few = {} if is_whole else {it: _among(shown, it) for it in _own_points(self.content)}
        self.panes = lay_out(chart, self._sizes, few)
        self._canvas.show_panes(self.panes)
        self._ring_selection()

    def _follow_size(self) -> None:
        if self._canvas.arrange(self.scene.chart) != self._sizes:
            self.show(self.content, self.scene.overlay)

    def _refine(self) -> None:
        content, chart, sizes = self.content, self.scene.chart, self._sizes
        if len(content.points) <= _FEW:
            return

        def representatives(checkpoint: Callable[[], None]) -> Points:
            parts = _own_points(content)
            rows = [representative_rows(chart, sizes, it, checkpoint) for it in parts]
            return content.points.at_rows(np.concatenate(rows))

        self._engine.submit(
            lambda channel: representatives(channel.checkpoint),
            lambda shown: self._refined(content, sizes, shown),
        )

    def _refined(self, content: Content, sizes: list[Size], shown: Points) -> None:
        self._draft = None
        if content.figure.x_range is None and content.figure.y_range is None:
            self._overview, self._detail = shown.rows, _NO_ROWS
        else:
            self._detail = shown.rows
        if content is self.content and sizes == self._sizes:
            self._draw(shown)
        else:
            self._refine_soon.start()


def _own_points(content: Content) -> tuple[Points, ...]:
    return content.points.parts or (content.points,)


def _among(some: Points, part: Points) -> Points:
    """Those that are of one output."""
    if not (len(some) and len(part)):
        return part.subset(slice(0))
    start, end = np.searchsorted(some.rows, [part.rows[0], part.rows[-1] + 1]).tolist()
    is_all = end - start == len(some) and (some.law, some.errors) == (part.law, part.errors)
    is_all = is_all and (some.sigma is None) == (part.sigma is None)
    return some if is_all else part.at_rows(some.rows[start:end])
