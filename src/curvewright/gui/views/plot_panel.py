"""The plot, with its tools above and its notes and readout below."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from curvewright.export.scene.scales import Range
from curvewright.gui import theme
from curvewright.gui.widgets.number_field import NumberField
from curvewright.gui.widgets.overlay_key import OverlayKey
from curvewright.gui.widgets.plain import plain_tip
from curvewright.gui.widgets.plot_canvas import PlotCanvas


class _Footer(QWidget):
    """One line: notes on the left, which give way to the readout on the right."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.notes = self.readout = ""
        self.warns = False
        self.setFixedHeight(self.fontMetrics().height() + 6)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, metrics, area = (
            theme.current(),
            self.fontMetrics(),
            self.rect().adjusted(8, 0, -8, 0),
        )
        readout = metrics.elidedText(self.readout, Qt.TextElideMode.ElideMiddle, area.width())
        room = area.width() - (metrics.horizontalAdvance(readout) + 16 if readout else 0)
        notes = metrics.elidedText(self.notes, Qt.TextElideMode.ElideRight, room)
        level = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.background)
            painter.setPen(colours.warning if self.warns else colours.muted)
            painter.drawText(area, level | Qt.AlignmentFlag.AlignLeft, notes)
            painter.setPen(colours.text)
            painter.drawText(area, level | Qt.AlignmentFlag.AlignRight, readout)


class PlotPanel(QWidget):
    range_typed = Signal(object, object)
    """The two ends of the fit range. None is an empty field."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMinimumSize(360, 240)
        self.toolbar = QToolBar("Plot tools", self)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.overlay_key = OverlayKey(self)
        self.canvas = PlotCanvas(self)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(self._open_menu)
        self.menu = QMenu(self)
        self.range_menu = QMenu(self)
        self.range_fields = self._add_range_fields()
        self.offer = QToolButton(self)
        self.offer.hide()
        self._footer = _Footer(self)
        self._alternative: QWidget | None = None
        self._top = top = QHBoxLayout()
        top.addWidget(self.toolbar, 1)
        top.addWidget(self.offer)
        self._column = column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self.overlay_key)
        column.addWidget(self.canvas, 1)
        column.addWidget(self._footer)

    @property
    def notes(self) -> str:
        return self._footer.notes

    @property
    def readout(self) -> str:
        return self._footer.readout

    def add_tools(self, actions: Sequence[QAction], range_action: QAction | None = None) -> None:
        """A group of buttons. That of ``range_action`` gets an arrow that opens the fields."""
        if self.toolbar.actions():
            self.toolbar.addSeparator()
        self.toolbar.addActions(actions)
        button = self.toolbar.widgetForAction(range_action) if range_action else None
        if isinstance(button, QToolButton):
            button.setMenu(self.range_menu)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)

    def add_alternative(self, chooser: QWidget, plot: QWidget) -> None:
        """Another plot that can take this one's place, and the control that decides it."""
        self._top.insertWidget(0, chooser, alignment=Qt.AlignmentFlag.AlignLeft)
        self._column.insertWidget(1, plot, 1)
        self._alternative = plot

    def show_alternative(self, shown: bool) -> None:
        if self._alternative is not None and self._alternative.isVisibleTo(self) != shown:
            self._alternative.setVisible(shown)
        for part in (self.toolbar, self.canvas, self._footer):
            part.setVisible(not shown)

    def show_offer(self, action: QAction | None) -> None:
        """A button for the obvious next step, such as excluding what is selected."""
        if action is not None and action is not self.offer.defaultAction():
            for earlier in self.offer.actions():
                self.offer.removeAction(earlier)
            self.offer.setDefaultAction(action)
        self.offer.setVisible(action is not None)

    def show_notes(self, notes: Sequence[str], warns: bool) -> None:
        self._footer.notes, self._footer.warns = "    ".join(notes), warns
        self._footer.setToolTip(plain_tip("\n".join(notes)))
        self._footer.setAccessibleName(self._footer.notes)
        self._footer.update()

    def show_readout(self, text: str) -> None:
        self._footer.readout = text
        self._footer.update()

    def show_fit_range(self, ends: Range | None) -> None:
        for field, end in zip(self.range_fields, ends or (math.inf, math.inf), strict=True):
            field.set_value(end if math.isfinite(end) else None)

    def refresh_theme(self) -> None:
        self.canvas.refresh_theme()
        self._footer.update()

    def _add_range_fields(self) -> list[NumberField]:
        form = QWidget(self.range_menu)
        rows = QFormLayout(form)
        fields = [NumberField(form, optional=True, digits=10) for _ in range(2)]
        for field, name, hint in zip(fields, ("Fit from", "to"), ("start", "end"), strict=True):
            field.setPlaceholderText(f"the {hint}")
            field.setAccessibleName(f"The {hint} of the fit range")
            field.committed.connect(self._report_range)
            rows.addRow(name, field)
        holder = QWidgetAction(self.range_menu)
        holder.setDefaultWidget(form)
        self.range_menu.addAction(holder)
        return fields

    def _report_range(self) -> None:
        self.range_typed.emit(*(field.value for field in self.range_fields))

    def _open_menu(self, position: QPoint) -> None:
        self.menu.popup(self.canvas.mapToGlobal(position))
