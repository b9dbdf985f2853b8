"""Sets the plot, its key and its box of results on a page. Call it under ``mathtext.LOCK``."""

import textwrap
import warnings
from io import BytesIO
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.patches import Patch

from curvewright.document.inputs import current_result
from curvewright.document.state import Dataset
from curvewright.export import lettering, mathtext
from curvewright.export.pane_drawing import (
    ALARM,
    BAND,
    INK,
    PIXEL,
    PREDICTION,
    draw_pane,
    line_style,
    look_style,
    marker_style,
    set_ticks,
)
from curvewright.export.portable_svg import portable
from curvewright.export.scene.content import Content
from curvewright.export.scene.picture import Picture, Size, picture_of, representative_rows
from curvewright.export.scene.points import Kind
from curvewright.export.scene.scales import ticks
from curvewright.export.summary_box import Summary, free_place
from curvewright.export.thin_curve_drawing import draw_thin_curves, thin_style
from curvewright.version import __version__

# Lengths are in points.
_WIDTH = 396.0
_HEIGHT = 228.0
_RESIDUAL_HEIGHT = 62.0
_GAP = 6.0
_PADDING = 5.0
_FONT = 9.0
_SMALL_FONT = 8.0
SETTINGS: dict[str, Any] = {
    "font.size": _SMALL_FONT,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "mathtext.fontset": mathtext.FONT_SET,
    "axes.labelsize": _FONT + 1,
    "axes.linewidth": 0.7,
    "axes.axisbelow": False,
    "xtick.labelsize": _FONT,
    "ytick.labelsize": _FONT,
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
_CREATOR = f"Curvewright {__version__}"
METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": _CREATOR},
    "svg": {"Creator": _CREATOR, "Date": None},
    "pdf": {"Creator": _CREATOR, "CreationDate": None},
}


def render(dataset: Dataset, content: Content, file_format: str, dpi: float) -> bytes:
    """The same input gives the same bytes, whatever the user's own matplotlib settings are."""
    texts = [content.x_title, content.y_title, dataset.model.formula]
    texts += [column.unit for column in dataset.table.columns]
    texts += [each.unit or "" for each in dataset.model.parameters.values()]
    texts += [name for _, name, _ in content.overlay.key] if content.overlay else []
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        # With no font for it on this computer, a character is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        with style.context({"font.family": [*lettering.families_for(texts), "sans-serif"]}):
            file = BytesIO()
            Page(dataset, content).figure.savefig(
                file,
                format=file_format,
                dpi=dpi,
                bbox_inches="tight",
                pad_inches=0.06,
                metadata=METADATA[file_format],
            )
        written = file.getvalue()
        return portable(written.decode()).encode() if file_format == "svg" else written


class Page:
    """The figure's own rectangle is the main pane. The rest hangs off it, and saving crops."""

    def __init__(self, dataset: Dataset, content: Content) -> None:
        self.figure = Figure(figsize=(_WIDTH / 72, _HEIGHT / 72), dpi=288)
        self._renderer = FigureCanvasAgg(self.figure).get_renderer()  # type: ignore[no-untyped-call]
        size = Size(_WIDTH / PIXEL, _HEIGHT / PIXEL, _RESIDUAL_HEIGHT / PIXEL)
        shown = content.points.at_rows(representative_rows(content, size))
        self.picture = picture_of(content, size, shown)
        self.panes = self._draw_panes(content, self.picture)
        self._draw_key(content, self.picture)
        self.box: AnchoredOffsetbox | None = None
        floor = self._floor(self.panes[-1].xaxis) - _GAP
        if (result := current_result(dataset)) is not None:
            summary = Summary(dataset, result, self._measure, _SMALL_FONT, ALARM)
            summary.title = lettering.plain(content.overlay.name) if content.overlay else ""
            self.box = self._place_box(summary, floor)
            floor = min(floor, self._floor(self.box) - _GAP)
        if omissions := [
            *content.omissions(),
            *(content.overlay.omissions if content.overlay else ()),
        ]:
            note = "\n".join(f"{each}." for each in omissions)
            self.figure.text(0, floor / _HEIGHT, note, va="top", size="small")

    def _draw_panes(self, content: Content, picture: Picture) -> list[Axes]:
        below = (0, -(_GAP + _RESIDUAL_HEIGHT) / _HEIGHT, 1, _RESIDUAL_HEIGHT / _HEIGHT)
        panes = [(picture.main, (0.0, 0.0, 1.0, 1.0), content.y_title, 44)]
        if picture.residuals is not None:
            panes.append((picture.residuals, below, content.residual_title, 14))
        drawn: list[Axes] = []
        x = picture.main.frame.x
        across = ticks(x, (1.5 if x.log else 3.5) * _FONT / PIXEL, 0.65 * _FONT / PIXEL)
        for pane, area, title, letters in panes:
            axes = self.figure.add_axes(area)
            draw_pane(axes, pane, picture.fit_range, lower=bool(drawn))
            draw_thin_curves(axes, pane.thin_curves)
            drawn.append(axes)
            gap = min(2.4 * _FONT / PIXEL, pane.frame.y.pixels / 6)
            set_ticks(axes.xaxis, x, across, labelled=len(drawn) == len(panes))
            set_ticks(axes.yaxis, pane.frame.y, ticks(pane.frame.y, gap))
            axes.set_ylabel(textwrap.fill(lettering.plain(title), letters, max_lines=4))
        drawn[-1].set_xlabel(textwrap.fill(lettering.plain(content.x_title), 72, max_lines=4))
        edge = min(self._left_of_ticks(axes.yaxis) for axes in drawn) - 4
        for axes in drawn:
            axes.yaxis.set_label_coords(edge / _WIDTH, 0.5)
        return drawn

    def _draw_key(self, content: Content, picture: Picture) -> None:
        """In a row above the plot, where it hides nothing."""
        entries: dict[str, Artist] = {"Data": Line2D([], [], **marker_style(Kind.USED, 7))}
        if content.overlay is not None:
            own = entries.pop("Data")
            for index, name, look in content.overlay.key:
                # The legend skips a label that starts with _, and two short names may be alike.
                label = f"\u200b{lettering.plain(name)}"
                label += f" ({index + 1})" * (label in entries)
                entries[label] = Line2D([], [], linewidth=0, **look_style(look, 4)) if look else own
        for kind, name in content.kind_names().items():
            entries[name] = Line2D([], [], **marker_style(kind, 8))
        for curve, line in zip(content.curves, picture.main.lines, strict=True):
            entries[curve.label or "Fit"] = Line2D([], [], **line_style(line))
        if picture.main.bands:
            entries["1σ confidence band"] = Patch(**BAND)
        if picture.main.prediction_bands:
            entries["1σ prediction band"] = Patch(**PREDICTION)
        for thin in picture.main.thin_curves:
            if thin.name:
                entries[lettering.plain(thin.name)] = Line2D([], [], **thin_style(thin))
        if len(entries) > 1:
            self.panes[0].legend(
                list(entries.values()),
                list(entries),
                loc="lower left",
                bbox_to_anchor=(0, 1),
                ncols=len(entries) if len("".join(entries)) + 6 * len(entries) < 90 else 3,
                frameon=False,
                borderaxespad=0.2,
                borderpad=0.2,
                handlelength=1.6,
                handletextpad=0.4,
                columnspacing=1.2,
            )

    def _place_box(self, summary: Summary, floor: float) -> AnchoredOffsetbox:
        """Inside the plot if it has an empty place, in one shape or another. Else beneath it."""
        for share, columns in ((0.5, False), (0.33, False), (0.7, True), (0.92, True)):
            box = summary.box(share * _WIDTH, columns=columns)
            width, height = (side + 2 * _PADDING for side in self._measure(box))
            if place := free_place(self.picture.main, width / PIXEL, height / PIXEL):
                return self._frame(box, "lower left", place[0] * PIXEL, place[1] * PIXEL)
        box = summary.box(_WIDTH - 2 * _PADDING, columns=True)
        return self._frame(box, "upper left", 0, floor)

    def _frame(self, box: Any, corner: str, x: float, y: float) -> AnchoredOffsetbox:
        framed = AnchoredOffsetbox(
            corner,
            pad=_PADDING / _SMALL_FONT,
            borderpad=0,
            child=box,
            bbox_to_anchor=(x / _WIDTH, y / _HEIGHT),
            bbox_transform=self.panes[0].transAxes,
        )
        framed.patch.set(edgecolor="#b8b8b8", linewidth=0.6)
        self.figure.add_artist(framed)
        return framed

    def _measure(self, artist: Any) -> tuple[float, float]:
        artist.set_figure(self.figure)
        extent = artist.get_bbox(self._renderer)
        return extent.width * 72 / self.figure.dpi, extent.height * 72 / self.figure.dpi

    def _floor(self, artist: Any) -> float:
        return float(artist.get_tightbbox(self._renderer).y0 * 72 / self.figure.dpi)

    def _left_of_ticks(self, axis: Any) -> float:
        edges = [label.get_window_extent(self._renderer).x0 for label in axis.get_ticklabels()]
        return float(min(edges, default=0) * 72 / self.figure.dpi)
