"""The plot with its verdict, and the docks around it."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHideEvent, QPainter, QPaintEvent, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QDockWidget,
    QMainWindow,
    QSizePolicy,
    QTabBar,
    QTabWidget,
    QWidget,
)

from curvewright.gui import theme
from curvewright.gui.model.model_panel import ModelPanel
from curvewright.gui.plot.plot_panel import PlotPanel
from curvewright.gui.results.verdict_banner import VerdictBanner
from curvewright.gui.table.data_panel import DataPanel
from curvewright.gui.widgets.actions import icon_button
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.plain import bold, mute, plain_label
from curvewright.gui.widgets.tab_order import order_as_laid_out

_Area = Qt.DockWidgetArea
_DATA_SHARE, _MOST_DATA_SHARE, _MODEL_SHARE = 0.2, 0.29, 0.245
"""Of the window's width. The plot keeps nearly half of it, however wide the table."""
_LEAST_PLOT = 650
"""The width that the plot's tools and the usual tabs need."""


class _Grip(QWidget):
    """A slim title bar, for a dock whose tabs already name it."""

    def sizeHint(self) -> QSize:
        return QSize(40, 7)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.current().excluded))
            painter.setOpacity(0.5)
            painter.drawRoundedRect(QRectF(8, 1, 28, 3), 1.5, 1.5)


class _TitleBar(QWidget):
    """In place of the style's own, whose buttons cannot be seen in the dark."""

    def __init__(self, dock: QDockWidget) -> None:
        super().__init__(dock)
        title = mute(plain_label(dock.windowTitle(), self))
        title.setFont(bold(title.font()))
        dock.windowTitleChanged.connect(title.setText)
        name, tip = f"Hide the {dock.windowTitle()} panel", "Hide it. The View menu brings it back."
        close = icon_button(self, icon("close", "muted"), name, tip)
        close.setFixedSize(20, 20)
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.clicked.connect(dock.close)
        self.setLayout(hbox(title, close, grow=[0], margins=(7, 1, 4, 0)))


class Workspace(QMainWindow):
    tab_dismissed = Signal(str)
    """The user has closed the tab with this title."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowFlags(Qt.WindowType.Widget)
        self._on_show = False
        self._put_away = QByteArray()
        """The docks' arrangement, while the welcome page stands in the workspace's place."""
        self._percents: dict[QWidget, int] = {}
        """Of the height, for the tabs that need more room than the dock usually has."""
        self._when_closed: dict[QWidget, Callable[[], None]] = {}
        self._usual_height = self._given_height = 0
        self._usual_width = self._given_width = self._table_width = 0
        self.data_panel = DataPanel(self)
        self.data_panel.grid.room_wanted.connect(self._make_room_for_table)
        centre = QWidget(self)
        self.banner, self.plot_panel = VerdictBanner(centre), PlotPanel(centre)
        parts = self.banner, self.plot_panel
        centre.setLayout(vbox(*parts, grow=[1], margins=(0, 2, 0, 0), spacing=4))
        self.setCentralWidget(centre)
        self.model_panel, self.tabs = ModelPanel(self), QTabWidget(self)
        self.tabs.setAccessibleName("Results and analyses")
        self.tabs.currentChanged.connect(self._suit_the_tab)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self._homes: dict[QDockWidget, Qt.DockWidgetArea] = {}
        self.data_dock = self._dock("Data", self.data_panel, _Area.LeftDockWidgetArea)
        self.model_dock = self._dock("Model", self.model_panel, _Area.RightDockWidgetArea)
        self.tabs_dock = self._dock("Results", self.tabs, _Area.BottomDockWidgetArea)
        for dock in self.docks:
            bar = _Grip(dock) if dock is self.tabs_dock else _TitleBar(dock)
            bar.setToolTip("Drag to move this panel, or double-click to let it float")
            dock.setTitleBarWidget(bar)

    @property
    def docks(self) -> list[QDockWidget]:
        return list(self._homes)

    def add_tab(self, view: QWidget, title: str, tip: str) -> None:
        view.setBackgroundRole(QPalette.ColorRole.Base)
        view.setAutoFillBackground(True)
        self.tabs.setTabToolTip(self.tabs.addTab(view, title), tip)
        order_as_laid_out(view, after=self.tabs.tabBar())

    def add_closable_tab(
        self, view: QWidget, title: str, tip: str, closed: Callable[[], None], percent: int
    ) -> None:
        """Unless it is there already. See ``give_room`` for the share."""
        if self.tabs.indexOf(view) < 0:
            self._when_closed[view] = closed
            self.give_room(view, percent)
            self.add_tab(view, title, tip)
            close = icon_button(self.tabs.tabBar(), icon("close", "muted"), f"Close {title}")
            close.setFixedSize(16, 16)
            close.clicked.connect(lambda: self._dismiss(view, title))
            side = QTabBar.ButtonPosition.RightSide
            self.tabs.tabBar().setTabButton(self.tabs.indexOf(view), side, close)
            self.setTabOrder(self.tabs.tabBar(), close)

    def _dismiss(self, view: QWidget, title: str) -> None:
        self._close_tab(view)
        self.tab_dismissed.emit(title)

    def give_room(self, view: QWidget, percent: int) -> None:
        """While this tab shows, the dock has this share of the height."""
        self._percents[view] = percent
        # Its least height would bind the dock even while another tab shows.
        view.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)

    def close_tabs(self) -> None:
        """All that can be closed."""
        if self._when_closed:
            self.tabs.setCurrentIndex(0)
        for view in list(self._when_closed):
            self._close_tab(view)

    def _close_tab(self, view: QWidget) -> None:
        if len(self._when_closed) == 1:
            self.tabs.setCurrentIndex(0)
        self.tabs.removeTab(self.tabs.indexOf(view))
        del self._percents[view]
        self._when_closed.pop(view)()

    def _suit_the_tab(self) -> None:
        """The plot has all the room that the tab on show can spare, but the user may give less."""
        if not self._percents or not self.isVisible():
            return
        if (height := self.tabs_dock.height()) != self._given_height:
            self._usual_height = height
        needed = self.height() * self._percents.get(self.tabs.currentWidget(), 0) // 100
        self.resizeDocks(
            [self.tabs_dock], [max(needed, self._usual_height)], Qt.Orientation.Vertical
        )
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._given_height = self.tabs_dock.height()

    def _make_room_for_table(self, width: int) -> None:
        self._table_width = width
        self._suit_the_table()

    def _suit_the_table(self) -> None:
        """The dock widens for the columns, and goes back to the width that the user gave it."""
        dock = self.data_dock
        if not self._on_show or not dock.isVisible() or dock.isFloating():
            return
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        if dock.width() != self._given_width:
            self._usual_width = dock.width()
        margins = dock.width() - self.data_panel.grid.width()
        spare = dock.width() + self.plot_panel.width() - _LEAST_PLOT
        needed = min(self._table_width + margins, round(_MOST_DATA_SHARE * self.width()), spare)
        if (width := max(needed, self._usual_width)) != dock.width():
            self.resizeDocks([dock], [width], Qt.Orientation.Horizontal)
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self._given_width = dock.width()

    def show_tab(self, index: int) -> None:
        self.reveal(self.tabs_dock)
        self.tabs.setCurrentIndex(index)
        self._suit_the_tab()

    def reveal(self, dock: QDockWidget) -> None:
        dock.show()
        dock.raise_()

    def arrangement(self) -> QByteArray:
        """With the docks at their usual sizes."""
        self._make_room_for_table(0)
        self.tabs.setCurrentIndex(0)
        return self.saveState() if self._on_show else self._put_away

    def arrange(self, arrangement: QByteArray) -> None:
        """Takes effect when the workspace next shows."""
        self._put_away = arrangement

    def reset_arrangement(self) -> None:
        for dock, area in self._homes.items():
            dock.setFloating(False)
            self.addDockWidget(area, dock)
            dock.show()
        self._put_away = QByteArray()
        self._give_sizes()
        self._suit_the_table()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._on_show and not self.restoreState(self._put_away):
            self._give_sizes()
        was_on_show, self._on_show = self._on_show, True
        if not was_on_show:
            self._suit_the_table()
            self.data_panel.grid.bring_y_into_view()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._on_show and not event.spontaneous():
            self._on_show, self._put_away = False, self.saveState()
            for dock in filter(QDockWidget.isFloating, self.docks):
                dock.hide()

    def _give_sizes(self) -> None:
        limits = (_DATA_SHARE, 360), (_MODEL_SHARE, 420)
        widths = [min(round(self.width() * share), most) for share, most in limits]
        self.resizeDocks([self.data_dock, self.model_dock], widths, Qt.Orientation.Horizontal)
        self.resizeDocks([self.tabs_dock], [self.height() * 26 // 100], Qt.Orientation.Vertical)

    def _dock(self, title: str, panel: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(panel)
        self.addDockWidget(area, dock)
        self._homes[dock] = area
        return dock
