"""What the pointer does to the points: read them, select them, and leave them out of the fit."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from curvewright.arrays import Indices
from curvewright.data.table import Column, Role
from curvewright.gui.plot.pane_view import PaneView, Tool
from curvewright.gui.plot.plot_painter import PlotPainter
from curvewright.gui.plot.plot_panel import PlotPanel
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.plotting.layout.marks import PlacedPoints
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.points import ErrorBars, Kind
from curvewright.plotting.scene import means
from curvewright.plotting.scene.overlay import place_of
from curvewright.plotting.scene.points import points_of
from curvewright.project.edits import plot_edits
from curvewright.wording.direction import in_order
from curvewright.wording.rounding import rounded
from curvewright.wording.text import counted, with_powers
from curvewright.wording.units import unit_symbol

_REACH = 12
"""How near a point the pointer must be, in pixels."""
_STATES = {
    Kind.HELD_OUT: " (held out)",
    Kind.EXCLUDED: " (excluded)",
    Kind.DISCOUNTED: " (discounted by the robust loss)",
    Kind.OUTSIDE: " (outside the fit range)",
}


class PlotPointer(QObject):
    def __init__(
        self, store: Store, panel: PlotPanel, painter: PlotPainter, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._store, self._panel, self._painter = store, panel, painter
        self._picked: Indices = np.empty(0, np.intp)
        self.exclude_action = command(
            self,
            "&Exclude Selected Points",
            lambda: self._exclude(self._selected(), True),
            "Ctrl+K",
            "Leave the selected points out of the fit",
        )
        self.include_action = command(
            self,
            "Incl&ude Selected Points",
            lambda: self._exclude(self._selected(), False),
            "Ctrl+Shift+K",
            "Take the selected points back into the fit",
        )
        include_all = partial(store.edit, "Include all points", plot_edits.include_all)
        self.include_all_action = command(self, "Include All &Points", include_all)
        self.actions = [self.exclude_action, self.include_action, self.include_all_action]
        panel.canvas.hovered.connect(self._read_out)
        panel.canvas.for_each_view(self._listen_to)
        store.selection_changed.connect(self._follow_selection)
        store.changed.connect(self._offer_actions)
        self._follow_selection()

    def _listen_to(self, view: PaneView) -> None:
        view.clicked.connect(self._click)
        view.boxed.connect(self._box)

    def _follow_selection(self) -> None:
        self._painter.show_selection(self._selected())
        self._offer_actions()

    def _rows_of(self, points: Indices) -> Indices:
        dataset = self._store.dataset
        has_replicates = len(dataset.series.measured) > 1 and len(points)
        return np.unique(points % dataset.table.row_count) if has_replicates else points

    def _selected(self) -> Indices:
        """The replicates that were picked on the plot, or else all those in the selected rows."""
        dataset, rows = self._store.dataset, self._store.selection
        count, columns = dataset.table.row_count, len(dataset.series.measured)
        if columns < 2:
            return rows
        picked = self._picked[self._picked < count * columns]
        if np.array_equal(self._rows_of(picked), rows):
            return picked
        return np.add.outer(count * np.arange(columns), rows).ravel()

    def _offer_actions(self) -> None:
        dataset, rows = self._store.dataset, self._selected()
        excluded = dataset.excluded_points
        left_out = 0 if excluded is None else int(np.count_nonzero(excluded[rows]))
        self.include_all_action.setEnabled(
            excluded is not None or bool(dataset.excluded_in_all_groups)
        )
        offer = None
        for action, verb, count in (
            (self.include_action, "Include", left_out),
            (self.exclude_action, "Exclude", len(rows) - left_out),
        ):
            action.setEnabled(count > 0)
            action.setIconText(f"{verb} {counted(count)}")
            offer = action if count else offer
        self._panel.show_offer(offer if len(self._painter.content.points) else None)

    def _exclude(self, rows: Indices, excluded: bool) -> None:
        label = f"{'Exclude' if excluded else 'Include'} {counted(len(rows))}"
        self._store.edit(label, lambda dataset: plot_edits.set_excluded(dataset, rows, excluded))

    def _click(self, pane: int, x: float, y: float, adding: bool) -> None:
        nearest = self._nearest(pane, x, y)
        if nearest is None and (other := self._other_curve(pane, x, y)) is not None:
            self._store.switch(other)
            nearest = self._nearest(pane, x, y)
        rows = self._behind(np.array([nearest[0]] if nearest else [], np.intp))
        self._pick(rows, np.setxor1d(self._selected(), rows) if adding else rows)

    def _other_curve(self, pane: int, x: float, y: float) -> int | None:
        """The data set behind the active one that has a point under the pointer."""
        distances = [
            (np.hypot(mark.x - x, mark.y - y).min(initial=np.inf), layer.key)
            for layer, marks in self._painter.panes[pane].layers.items()
            for mark in marks
            if layer.depth < 0 and isinstance(mark, PlacedPoints)
        ]
        least, key = min(distances, default=(np.inf, ""))
        return place_of(self._store.dataset, key) if least <= _REACH else None

    def _behind(self, rows: Indices) -> Indices:
        """A mean stands for all of its replicates."""
        are_means = self._painter.content.points.errors == ErrorBars.MEANS
        return means.behind(points_of(self._store.dataset), rows) if are_means else rows

    def _box(self, pane: int, across: Range, up: Range, adding: bool) -> None:
        points, frame = self._painter.as_drawn(self._painter.content.points, pane)
        rows = self._behind(points.rows_within(frame, across, up))
        self._pick(rows, np.union1d(self._selected(), rows) if adding else rows)

    def _pick(self, rows: Indices, selection: Indices) -> None:
        if self._panel.canvas.views[0].tool != Tool.EXCLUDE:
            self._picked = selection
            self._store.select(self._rows_of(selection))
            if len(self._store.dataset.series.measured) > 1:
                self._follow_selection()  # The store hears only of another row.
        elif len(rows):
            self._exclude(rows, not plot_edits.all_excluded(self._store.dataset, rows))

    def _nearest(self, pane: int, x: float, y: float) -> tuple[int, Kind, float, float] | None:
        """The row, kind and pixel of the point under the pointer."""
        best, found = float(_REACH**2), None
        for marks in (it for own in self._painter.panes[pane : pane + 1] for it in own.points):
            distances = (marks.x - x) ** 2 + (marks.y - y) ** 2
            if len(distances) and distances[at := distances.argmin()] <= best:
                best = distances[at]
                found = int(marks.rows[at]), marks.kind, float(marks.x[at]), float(marks.y[at])
        return found

    def _read_out(self, place: tuple[int, float, float] | None) -> None:
        nearest = self._nearest(*place) if place else None
        for view in self._panel.canvas.views:
            here = nearest and place and view.index == place[0]
            ring = np.array([nearest[2:]] if nearest and here else []).reshape(-1, 2)
            if not np.array_equal(ring, view.item.hovered):
                view.item.hovered = ring
                view.item.update()
        dataset = self._store.dataset
        x_column, y_column = dataset.column(Role.X), dataset.column(Role.Y)
        points = self._painter.content.points
        if place is None or x_column is None or y_column is None or not len(points):
            self._panel.show_readout("")
            return
        (pane, x, y), content = place, self._painter.content
        lower, y_name, unit = (
            self._panel.canvas.views[pane].has_residuals,
            dataset.series.y_name,
            y_column.unit,
        )
        own = [each for each in content.drawn if each.panel == pane]
        if not lower and (content.has_key or not own):
            own = own or [it.output for it in self._painter.scene.series if it.panel == pane]
            y_name, unit = ", ".join(dict.fromkeys(each.name for each in own)), own[0].unit
        point = points.at_rows(np.array([nearest[0]] if nearest else [], np.intp))
        drawn, frame = self._painter.as_drawn(point, pane)
        if nearest:
            (column, row), kind = divmod(nearest[0], dataset.table.row_count), nearest[1]
            if point.errors != ErrorBars.MEANS or kind == Kind.EXCLUDED or points.parts:
                y_name = dataset.series.measured[column]
            name = _label(dataset.column(Role.LABEL), row)
            error = np.nan if point.sigma is None or point.middle is not None else point.sigma[0]
            heading = f"Row {row + 1:,}{name}{_STATES.get(kind, '')}:  "
            across = str(rounded(point.x[0], digits=10))
            up = str(rounded(drawn.y[0], digits=3) if lower else rounded(point.y[0], error, 8))
        else:
            heading, across, up = "", frame.x.text_at(x), frame.y.text_at(y)
        height = f"{y_name} = {up} {unit_symbol(unit)}"
        if lower:
            whose = f"{y_name}: " if nearest and points.parts else ""
            height = f"{whose}{with_powers(content.residual_title)} = {up}"
        position = f"{x_column.name} = {across} {unit_symbol(x_column.unit)}"
        self._panel.show_readout(in_order(f"{heading}{position.rstrip()},  {height.rstrip()}"))


def _label(column: Column | None, row: int) -> str:
    if column is None:
        return ""
    value = column.values[row]
    text = ("" if np.isnan(value) else f"{value:.15g}") if column.is_numeric else str(value)
    return f", {text}" if text else ""
