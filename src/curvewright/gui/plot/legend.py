"""A legend in rows above a plot, where it hides nothing."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from curvewright.gui import theme
from curvewright.gui.plot.painting import paint_mark
from curvewright.gui.widgets.plain import bold
from curvewright.plotting.layout.marks import Mark, Stamps, sample_of
from curvewright.plotting.scene.overlay import PointSet, place_of, points_key
from curvewright.plotting.scene.scene import Scene
from curvewright.plotting.style import Ink
from curvewright.wording.direction import in_order
from curvewright.wording.text import with_powers

_INDENT = 10


class Legend(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.entries: Mapping[str, Mark] = {}
        self.places: list[QRect] = []
        self._widths: list[int] = []
        self._emphasised = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(0)

    def show_entries(self, entries: Mapping[str, Mark], emphasised: str = "") -> None:
        self.entries, self._emphasised = entries, emphasised
        # No entry moves when another is emphasised.
        metrics, gap = QFontMetrics(bold(self.font(), bool(emphasised))), 10 if emphasised else 16
        self._widths = [
            _sample_width(mark) + metrics.horizontalAdvance(name) + gap
            for name, mark in entries.items()
        ]
        self.setAccessibleName(", ".join(entries))
        self._wrap()
        self.update()

    def fits_one_row(self, width: int) -> bool:
        return sum(self._widths) + _INDENT // 2 <= width

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap()

    def _wrap(self) -> None:
        self.places, line = [], self.fontMetrics().height()
        left, top = _INDENT, 2
        for width in self._widths:
            if left > _INDENT and left + width > self.width() + _INDENT // 2:
                left, top = _INDENT, top + line
            self.places.append(QRect(left, top, width, line))
            left += width
        self.setFixedHeight(top + line if self.places else 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.current().background)
            for (name, mark), place in zip(self.entries.items(), self.places, strict=True):
                box = QRectF(place.x(), place.y(), width := _sample_width(mark), place.height())
                paint_mark(painter, sample_of(mark, box.width(), box.height()), box)
                painter.setPen(theme.current().text)
                painter.setFont(bold(self.font(), name == self._emphasised))
                painter.drawText(
                    place.adjusted(width + 4, 0, 0, 0),
                    Qt.TextFlag.TextSingleLine,
                    in_order(with_powers(name)),
                )


def _sample_width(mark: Mark) -> int:
    return 12 if isinstance(mark, Stamps) else 18


class OverlayLegend(Legend):
    """A click on a name makes that data set the active one."""

    chosen = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._scene: Scene | None = None
        self._shown: object = None
        self.setToolTip("Click a name to work on that data set. The residuals are the bold one's.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def show_scene(self, scene: Scene) -> None:
        self._scene, overlay = scene, scene.overlay
        by_shape = scene.colours_tell_outputs
        if (shown := (overlay, by_shape)) != self._shown:
            self._shown = shown
            entries = {}
            for key in self._sets(scene):
                style = overlay.styles[key]
                style = replace(style, colour=Ink.DATA) if by_shape else style
                entries[overlay.names[key]] = Stamps(style)
            self.show_entries(entries, overlay.names.get(points_key(scene.own.dataset), ""))
            self.setVisible(bool(entries))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (scene := self._scene) is not None:
            for key, place in zip(self._sets(scene).values(), self.places, strict=True):
                if place.contains(event.position().toPoint()):
                    self.chosen.emit(place_of(scene.own.dataset, key))
                    return

    @staticmethod
    def _sets(scene: Scene) -> dict[PointSet, str]:
        """The key of the data set that each entry stands for."""
        drawn = (
            it for it in scene.contents if it not in scene.further_fits and scene.overlay.names
        )
        return {points_key(each.dataset): each.key for each in drawn}
