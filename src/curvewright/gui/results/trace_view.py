"""χ² along a solver's path, on a log scale."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from curvewright.arrays import Floats
from curvewright.fitting.result import Status, Trials
from curvewright.gui import theme
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.cells import elided
from curvewright.gui.widgets.plain import bold
from curvewright.plotting.layout.scales import LARGEST, Scale, ticks
from curvewright.plotting.scene.content import FAILURES
from curvewright.plotting.style import FAILED_FIT
from curvewright.wording.rounding import chi2_text

_MOST_DOTS = 40


class TraceView(QWidget):
    """A sparkline when small. With room, it gains an axis."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.chi2: Floats = np.empty(0)
        self.status: Status | None = None
        self.cost_name = "χ²"
        self.setMinimumSize(120, 56)
        self.setAccessibleName("χ² trace")
        self.setToolTip("The cost at each step of the solver, on a log scale")

    @property
    def caption(self) -> str:
        if not len(self.chi2):
            return (
                f"✕ {FAILURES[self.status]}"
                if self.status in FAILURES
                else f"{self.cost_name} trace"
            )
        path = f"{self.cost_name} {chi2_text(self.chi2[-1])}"
        if len(self.chi2) > 1:
            path = f"{self.cost_name} {chi2_text(self.chi2[0])} → {chi2_text(self.chi2[-1])}"
        return f"✕ {FAILURES[self.status]}: {path}" if self.status in FAILURES else path

    def show_trace(self, trials: Trials, status: Status | None) -> None:
        """``status`` is None while the fit runs. Empty trials clear the view."""
        self.chi2, self.status = trials.chi2, status
        self.setAccessibleDescription(self.caption)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(240, 80)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, failed = theme.current(), self.status in FAILURES
        border = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.bad if failed else colours.grid))
            for fill in (QColor(colours.background), tinted(colours.bad, 0.12 * failed)):
                painter.setBrush(fill)
                painter.drawRoundedRect(border, 4, 4)
            area = border.adjusted(8, self.fontMetrics().height() + 8, -10, -7)
            if len(self.chi2):
                self._paint_trace(painter, area, colours.bad if failed else colours.fit)
            painter.setFont(bold(self.font(), failed))
            painter.setPen(colours.bad if failed else colours.muted)
            heading = self.rect().adjusted(7, 3, -5, 0)
            painter.drawText(
                heading, 0, elided(self.caption, painter.fontMetrics(), heading.width())
            )

    def _paint_trace(self, painter: QPainter, area: QRectF, colour: str) -> None:
        """A χ² of zero sits on the floor, and one that is not finite on the ceiling."""
        usable = self.chi2[(self.chi2 > 1 / LARGEST) & (self.chi2 < LARGEST)]
        extent = (float(usable.min()), float(usable.max())) if len(usable) else None
        margin = 0.03 if len(usable) == len(self.chi2) else 0.2
        scale = Scale.around(extent, True, max(area.height(), 1), margin)
        if area.height() > 3 * self.fontMetrics().height():
            area.setLeft(self._paint_axis(painter, area, scale))
        up = np.nan_to_num(scale.to_pixels(self.chi2), nan=np.inf).clip(0, scale.pixels)
        x = np.linspace(area.right(), area.left(), len(up))[::-1]
        y = area.bottom() - up
        pen = QPen(QColor(colour), 1.6)
        if failed := self.status in FAILURES:
            pen.setDashPattern(FAILED_FIT.dashes)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(pg.arrayToQPath(x, y))
        painter.setPen(QPen(QColor(colour), 2))
        painter.setBrush(QColor(colour))
        for across, down in zip(x, y, strict=True) if len(x) <= _MOST_DOTS else ():
            painter.drawEllipse(QPointF(across, down), 1, 1)
        end = QPointF(x[-1], y[-1])
        if failed:
            painter.drawLines([QLineF(-4, -k, 4, k).translated(end) for k in (4, -4)])
        else:
            painter.drawEllipse(end, 2.5, 2.5)

    def _paint_axis(self, painter: QPainter, area: QRectF, scale: Scale) -> float:
        """Returns where the labels end."""
        colours, metrics = theme.current(), self.fontMetrics()
        found = ticks(scale, 1.6 * metrics.height())
        left = area.left() + max(map(metrics.horizontalAdvance, found.labels), default=0) + 8
        for up, label in zip(scale.to_pixels(found.values).tolist(), found.labels, strict=True):
            y = area.bottom() - up
            painter.setPen(colours.grid)
            painter.drawLine(QLineF(left, y, area.right(), y))
            painter.setPen(colours.muted)
            box = QRectF(0, y - metrics.height() / 2, left - 6, metrics.height())
            painter.drawText(box, Qt.AlignmentFlag.AlignRight, label)
        return left
