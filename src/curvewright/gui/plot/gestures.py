"""Keeps the plot in step with the project, and turns its gestures into edits."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QActionGroup

from curvewright.data.table import Role
from curvewright.fitting.result import Progress
from curvewright.gui.events import delay, on_event
from curvewright.gui.plot.pane_view import PaneView, Tool
from curvewright.gui.plot.plot_painter import PlotPainter
from curvewright.gui.plot.plot_panel import PlotPanel
from curvewright.gui.plot.plot_pointer import PlotPointer
from curvewright.gui.plot.unobserved_menu import UnobservedMenu
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.plotting.chart import Candidates, Line
from curvewright.plotting.layout.curves import PREDICTION, band_label
from curvewright.plotting.layout.marks import Mark, Stamps, Stroke, legend_of
from curvewright.plotting.layout.panes import AT_THE_EDGE
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.points import ErrorBars, Kind
from curvewright.plotting.scene.content import Content, kind_names, live_content
from curvewright.plotting.scene.means import has_repeats
from curvewright.plotting.scene.overlay import Overlays
from curvewright.plotting.scene.scene import Scene
from curvewright.plotting.style import FIT
from curvewright.project.dataset import Dataset
from curvewright.project.edits import plot_edits
from curvewright.project.state import FigureSetup, Replicates
from curvewright.wording.intervals import level_text
from curvewright.wording.text import shortened

_ZOOM_PAUSE_MS = 120
_WHOLE_VIEW: dict[str, Any] = {"x_range": None, "y_range": None, "further_y_ranges": ()}
_TOOL_HINTS = {
    Tool.PAN: "Drag to pan, scroll to zoom, Shift-drag to zoom to a box, double-click to reset.",
    Tool.SELECT: "Click a point or drag a box to select. Ctrl adds to the selection.",
    Tool.EXCLUDE: "Click a point or drag a box to exclude. Do it again to include.",
    Tool.RANGE: "Drag across the part to fit, or drag one of its edges.",
    Tool.PEAKS: "Click to add a peak. Drag its top to move it, or a flank to widen it.",
}
_SWITCHES = {
    "log_x": ("Logarithmic &X Axis", "log x"),
    "log_y": ("Logarithmic &Y Axis", "log y"),
    "residuals": ("&Residuals", ""),
    "band": ("Confidence &Band", ""),
    "prediction_band": ("Pre&diction Band", ""),
    "components": ("C&omponents of a Sum", ""),
    "candidates": ("Search &Candidates", ""),
}
_REPLICATES = {
    Replicates.POINTS: ("Every &Point", "Each replicate by itself"),
    Replicates.SD: ("Mean ± S&D", "The bar shows how much the replicates scatter"),
    Replicates.SEM: ("Mean ± S&EM", "The bar shows how well their mean is known"),
}
_SYMBOLS = {
    Kind.HELD_OUT: "□",
    Kind.EXCLUDED: "×",
    Kind.DISCOUNTED: "◇",
    Kind.OUTSIDE: "○",
    Kind.FAR_LEFT: "◀",
    Kind.FAR_RIGHT: "▶",
}


class PlotController(QObject):
    def __init__(self, store: Store, panel: PlotPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._panel = store, panel
        self._progress: Progress | None = None
        self._points = store.points_cache.points_of(store.dataset)
        self._tool = Tool.PAN
        self._overlays = Overlays()
        self.painter = PlotPainter(panel.canvas, live_content(store.dataset, self._points), self)
        # While the view moves, only the plot needs to know. The project learns where it ends up.
        self._zoom: FigureSetup | None = None
        self._zoom_timer = delay(self, _ZOOM_PAUSE_MS, self._keep_zoom)
        store.changed.connect(self._follow)
        self.pointer = PlotPointer(store, panel, self.painter, self)

        self.tool_actions = self._make_tools()
        store.leaving.connect(self.tool_actions[Tool.PAN].trigger)
        self.switches = {name: self._make_switch(name, *texts) for name, texts in _SWITCHES.items()}
        tip = "Show all of the data"
        self.reset_action = command(self, "Reset &View", self._reset_view, "Ctrl+0", tip)
        self.reset_action.setIconText("Reset")
        clear = partial(self._set_fit_range, None)
        self.clear_range_action = command(self, "Clear Fit Ran&ge", clear)
        self.replicate_actions = self._make_replicate_choices()
        self.replicates_menu = menu_of(panel, "Replica&tes", list(self.replicate_actions.values()))
        self.replicates_menu.setToolTipsVisible(True)
        replicates = self.replicates_menu.menuAction()
        replicates.setToolTip("Draw every replicate, or their means. The fit stays the same.")
        self.unobserved_menu = UnobservedMenu(store, panel)
        menus = replicates, self.unobserved_menu.menuAction()
        self.view_actions = [self.reset_action, *self.switches.values(), *menus]
        self.data_actions = [*self.pointer.actions, self.clear_range_action]

        panel.add_tools(list(self.tool_actions.values()), self.tool_actions[Tool.RANGE])
        panel.add_tools([self.switches["log_x"], self.switches["log_y"], self.reset_action])
        for each in menus:
            panel.add_menu(each)
        panel.range_menu.addAction(self.clear_range_action)
        panel.menu.addActions(self.data_actions)
        panel.menu.addSeparator()
        panel.menu.addActions(self.view_actions)
        panel.range_typed.connect(self._set_fit_range)
        on_event(panel.canvas, self._show_notes, QEvent.Type.Resize)
        panel.canvas.for_each_view(self._listen_to)
        self._redraw()

    def _listen_to(self, view: PaneView) -> None:
        view.moved.connect(partial(self._move_view, view.index))
        view.reset.connect(self._reset_view)
        view.range_dragged.connect(self._drag_range)

    def show_progress(self, progress: Progress | None) -> None:
        """None when the fit has ended."""
        if progress is not self._progress:
            self._progress = progress
            self._redraw()

    def _make_tools(self) -> dict[Tool, QAction]:
        group = QActionGroup(self)
        return {
            tool: command(
                group,
                tool.value,
                partial(self._choose_tool, tool),
                tip=hint,
                checked=tool == self._tool,
            )
            for tool, hint in _TOOL_HINTS.items()
        }

    def _make_replicate_choices(self) -> dict[Replicates, QAction]:
        group = QActionGroup(self)
        return {
            kind: command(group, text, partial(self._show_replicates, kind), tip=tip, checked=False)
            for kind, (text, tip) in _REPLICATES.items()
        }

    def _show_replicates(self, kind: Replicates) -> None:
        figure = replace(self._store.dataset.figure, replicates=kind)
        self._store.edit("Show the replicates", partial(plot_edits.set_figure, figure=figure))

    def _make_switch(self, name: str, text: str, short: str) -> QAction:
        tip = text.replace("&", "")
        action = command(self, text, partial(self._flip, name), tip=tip, checked=False)
        action.setIconText(short)
        return action

    def _choose_tool(self, tool: Tool) -> None:
        self._tool = tool
        self._panel.canvas.set_tool(tool)
        self._redraw()

    def _flip(self, name: str) -> None:
        self._keep_zoom()
        figure = self._store.dataset.figure
        changes: dict[str, Any] = {name: not getattr(figure, name)}
        if name.startswith("log_"):
            axis = f"{name[-1]}_range"
            if (ends := getattr(figure, axis)) and ends[0] <= 0:
                changes[axis] = None
            changes |= {"further_y_ranges": ()} if name == "log_y" else {}
        label = f"{'Show' if changes[name] else 'Hide'} {self.switches[name].toolTip().lower()}"
        self._store.edit(label, partial(plot_edits.set_figure, figure=replace(figure, **changes)))

    def _follow(self, change: Change) -> None:
        before, after = change.before, change.after
        if change.cause in (Cause.RESET, Cause.HISTORY):
            self._zoom = None
        if change.cause == Cause.EDIT and _axes_differ(before, after):
            self._zoom = replace(after.figure, **_WHOLE_VIEW)
            self._zoom_timer.start()
        self._redraw()

    def _redraw(self) -> None:
        dataset = self._store.dataset
        self._points = self._store.points_cache.points_of(dataset)
        content = live_content(dataset, self._points, self._progress)
        content = replace(content, figure=self._figure(), editing_peaks=self._tool == Tool.PEAKS)
        self.painter.show(content, self._overlays.of(dataset))
        self._show_keys(self.painter.scene)
        self.unobserved_menu.follow()
        self._panel.show_fit_range(dataset.fit_range)
        self._panel.toolbar.setEnabled(len(self._points) > 0)
        self.clear_range_action.setEnabled(dataset.fit_range is not None)
        for name, action in self.switches.items():
            action.setChecked(getattr(dataset.figure, name))
        self.replicate_actions[dataset.figure.replicates].setChecked(True)
        is_repeated = self._points.errors == ErrorBars.MEANS or has_repeats(self._points)
        self.replicates_menu.menuAction().setVisible(is_repeated)
        self._show_notes()

    def _show_keys(self, scene: Scene) -> None:
        self._panel.overlay_key.show_scene(scene)
        keyed = scene.own_series if scene.own.has_key and scene.colours_tell_outputs else ()
        key: dict[str, Mark] = {each.output.name: Stamps(each.style) for each in keyed}
        lines = (it for it in scene.chart.panels[0].layers if isinstance(it, Line) and it.label)
        key |= {each.label: Stroke(each.style, np.empty((0, 2))) for each in lines}
        if key or self._panel.outputs_key.entries:
            self._panel.outputs_key.show_entries(key)

    def _show_notes(self) -> None:
        content, scene = self.painter.content, self.painter.scene
        omissions = [each for each in scene.chart.omissions if each not in scene.chart.notices]
        legend = legend_of(self.painter.panes)
        notes = omissions + [
            f"{_SYMBOLS[kind]} {name}{AT_THE_EDGE if name + AT_THE_EDGE in legend else ''}"
            for kind, name in kind_names(content.points.counts).items()
        ]
        if content.fit and content.fit.style == FIT and len(content.points.variables) > 1:
            notes.append("◇ the fit at each point")
        level = self._store.dataset.project.level
        if band_label(PREDICTION, level) in legend:
            notes.append(f"Dashed: where {level_text(level)} of new points should fall.")
        if names := "; ".join(map(_name_of_fit, scene.further_fits)):
            notes.append(f"Dashed: {shortened(names, 60)}")
        if self.painter.panes[0].find(Stroke, Candidates):
            notes.append("Thin curves were tried: the stronger, the lower their χ².")
        if (
            content.figure.residuals
            and content.latest
            and not self._panel.canvas.has_room_for_residuals
        ):
            notes.append("The residuals are hidden for lack of room.")
        notes += scene.chart.notices
        if self._tool != Tool.PAN:
            notes.append(_TOOL_HINTS[self._tool])
        if not len(content.points) and self._store.dataset.table.columns:
            notes = ["Points appear once rows have numbers in an X and a Y column."]
        self._panel.show_notes(notes, warns=bool(omissions))

    def _figure(self) -> FigureSetup:
        figure, zoom = self._store.dataset.figure, self._zoom
        return replace(figure, **{it: getattr(zoom, it) for it in _WHOLE_VIEW}) if zoom else figure

    def _move_view(self, pane: int, across: Range | None, up: Range | None) -> None:
        if not len(self._points):
            return
        figure, (x, y) = self._figure(), self.painter.panes[pane].frame
        ranges = [figure.y_range, *figure.further_y_ranges]
        if up:
            ranges += [None] * (pane + 1 - len(ranges))
            ranges[pane] = y.part(*up).range
        self._zoom = replace(
            figure,
            x_range=x.part(*across).range if across else figure.x_range,
            y_range=ranges[0],
            further_y_ranges=tuple(ranges[1:]),
        )
        self.painter.show(
            replace(self.painter.content, figure=self._zoom), self.painter.scene.overlay
        )
        self._zoom_timer.start()

    def _reset_view(self) -> None:
        self._zoom = replace(self._figure(), **_WHOLE_VIEW)
        self._keep_zoom()
        self._redraw()

    def _keep_zoom(self) -> None:
        figure, self._zoom = self._figure(), None
        self._store.amend(partial(plot_edits.set_figure, figure=figure))

    def _drag_range(self, start: float | None, end: float | None) -> None:
        scale, before = self.painter.panes[0].frame.x, self._store.dataset.fit_range
        low, high = (
            kept if pixel is None else scale.round_value_at(pixel)
            for pixel, kept in zip((start, end), before or scale.range, strict=True)
        )
        self._set_fit_range((low, high) if low != high else before)

    def _set_fit_range(self, ends: Range | None) -> None:
        label = "Clear the fit range" if ends is None else "Set the fit range"
        self._store.edit(label, partial(plot_edits.set_fit_range, ends=ends))
        self._redraw()


def _name_of_fit(content: Content) -> str:
    name, result = content.fit_name, content.result
    return f"{name} ({result.status})" if result and result.failed else name


def _axes_differ(before: Dataset, after: Dataset) -> bool:
    """Whether another column is plotted, so that a zoom on the old one has no meaning."""
    pairs = ((before.column(role), after.column(role)) for role in (Role.X, Role.Y))
    return before.roles != after.roles and any(old is not new for old, new in pairs)
