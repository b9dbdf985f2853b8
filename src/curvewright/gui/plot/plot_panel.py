"""The plot, with its tools above and its notes and readout below."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFormLayout,
    QMenu,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from curvewright.gui import theme
from curvewright.gui.plot.legend import Legend, OverlayLegend
from curvewright.gui.plot.plot_canvas import PlotCanvas
from curvewright.gui.widgets.cells import elided
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.gui.widgets.number_field import OPEN_ENDS, NumberField, ends_in, show_ends
from curvewright.gui.widgets.plain import plain_tip
from curvewright.plotting.layout.scales import Range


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
        readout = elided(self.readout, metrics, area.width())
        room = area.width() - (metrics.horizontalAdvance(readout) + 16 if readout else 0)
        notes = elided(self.notes, metrics, room)
        level = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.background)
            painter.setPen(colours.warning if self.warns else colours.muted)
            painter.drawText(area, level | Qt.AlignmentFlag.AlignLeft, notes)
            painter.setPen(colours.text)
            painter.drawText(area, level | Qt.AlignmentFlag.AlignRight, readout)


class PlotPanel(QWidget):
    range_typed = Signal(object)
    """Carries the fit range, or None for none."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMinimumSize(360, 240)
        self.toolbar = QToolBar("Plot tools", self)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        self.overlay_key = OverlayLegend(self)
        self.outputs_key = Legend(self)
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
        self._top = hbox(self.toolbar, self.offer, grow=[0])
        self._keys = holding(self, vbox(self.overlay_key, self.outputs_key, margins=0, spacing=0))
        parts = self._top, self._keys, self.canvas, self._footer
        self._column = vbox(*parts, grow=[2], margins=0, spacing=0)
        self.setLayout(self._column)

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

    def add_menu(self, action: QAction) -> None:
        """A button that opens the action's menu."""
        self.toolbar.addAction(action)
        if isinstance(button := self.toolbar.widgetForAction(action), QToolButton):
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def add_alternative(self, chooser: QWidget, plot: QWidget) -> None:
        """Another plot that can take this one's place, and the control that decides it."""
        self._top.insertWidget(0, chooser, alignment=Qt.AlignmentFlag.AlignLeft)
        self._column.insertWidget(1, plot, 1)
        self._alternative = plot

    def show_alternative(self, shown: bool) -> None:
        if self._alternative is not None and self._alternative.isVisibleTo(self) != shown:
            self._alternative.setVisible(shown)
        for part in (self.toolbar, self._keys, self.canvas, self._footer):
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
        show_ends(*self.range_fields, ends)

    def _add_range_fields(self) -> tuple[NumberField, NumberField]:
        form = QWidget(self.range_menu)
        rows = QFormLayout(form)
        start, end = (
            NumberField(form, f"The {side} of the fit range", optional=True, digits=10)
            for side in ("start", "end")
        )
        for field, caption, hint in ((start, "Fit from", "the start"), (end, "to", "the end")):
            field.setPlaceholderText(hint)
            field.committed.connect(self._report_range)
            rows.addRow(caption, field)
        holder = QWidgetAction(self.range_menu)
        holder.setDefaultWidget(form)
        self.range_menu.addAction(holder)
        return start, end

    def _report_range(self) -> None:
        ends = ends_in(*self.range_fields)
        self.range_typed.emit(None if ends == OPEN_ENDS else ends)

    def _open_menu(self, position: QPoint) -> None:
        self.menu.popup(self.canvas.mapToGlobal(position))
