"""The manual's window: the contents or what a search found, and the page."""

from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence, QPalette
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QToolButton,
    QWidget,
)

from curvewright.gui.manual import manual_pages
from curvewright.gui.manual.manual_pages import INDEX, sections_of
from curvewright.gui.manual.page_view import PageView
from curvewright.gui.widgets.actions import action_button, command
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.gui.widgets.plain import bold
from curvewright.resources import manual_folder

_PREFERRED_SIZE = QSize(1120, 800)
_LINK = Qt.ItemDataRole.UserRole
_KEYS = QKeySequence.StandardKey


class _Place(NamedTuple):
    page: str
    top: int


class ManualWindow(QWidget):
    """It is a window of its own, so that it can stand beside the work."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.page = ""
        self._behind: list[_Place] = []
        self._ahead: list[_Place] = []
        self.view = PageView(manual_folder(), self)
        self.view.anchorClicked.connect(self._follow)
        self.search = QLineEdit(self, placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.search.addAction(icon("search", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._choose_next)
        self.listing = QListWidget(self)
        self.listing.setWordWrap(True)
        self.listing.setSpacing(2)
        self.listing.setAccessibleName("Contents")
        self.listing.setFrameShape(QListWidget.Shape.NoFrame)
        self.listing.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.listing.viewport().setBackgroundRole(QPalette.ColorRole.Window)
        self.listing.currentItemChanged.connect(self._choose)
        self.back_action = command(self, "Back", self._go_back, _KEYS.Back)
        self.forward_action = command(self, "Forward", self._go_forward, _KEYS.Forward)
        find = command(self, "Search", self.search.setFocus, _KEYS.Find)
        leave = [command(self, "Close", self.close, keys) for keys in ("Esc", "Ctrl+W")]
        self.addActions([self.back_action, self.forward_action, find, *leave])
        self._lay_out()
        self._list()
        self.resize(_PREFERRED_SIZE.boundedTo(self.screen().availableSize() * 0.92))

    def open(self, link: str) -> None:
        """``link`` is as in the pages: ``verdicts.md``, ``plot.md#export`` or ``#export``."""
        page, _, anchor = link.partition("#")
        before = self._place()
        self._show(page or self.page)
        self.view.show_section(anchor)
        if before.page and before != self._place():
            self._behind.append(before)
            self._ahead.clear()
        self._update()

    def _lay_out(self) -> None:
        back, forward = self._button(self.back_action), self._button(self.forward_action)
        side = holding(self, vbox(hbox(back, forward, self.search, spacing=2), self.listing))
        side.setFixedWidth(34 * self.fontMetrics().averageCharWidth() + 24)
        self.view.setAutoFillBackground(True)
        self.view.setBackgroundRole(QPalette.ColorRole.Base)
        self.setLayout(hbox(side, self.view, grow=[1], margins=0, spacing=0))
        self.view.setFocus()

    def _button(self, action: QAction) -> QToolButton:
        action.setIcon(icon(action.text().lower()))
        return action_button(self, action, flat=True)

    def _list(self) -> None:
        self.listing.blockSignals(True)
        self.listing.clear()
        if query := self.search.text().strip():
            for section in (found := manual_pages.search(query)):
                title = sections_of(section.page)[0].heading
                label = title if title == section.heading else f"{title} › {section.heading}"
                self._add(label, f"{section.page}#{section.anchor}")
            if not found:
                self._add("No section has all these words.")
        else:
            self._add("Contents", INDEX)
            for heading, pages in manual_pages.contents().items():
                self._add(heading)
                for page in pages:
                    self._add(sections_of(page)[0].heading, page)
        self.listing.blockSignals(False)
        self._update()

    def _add(self, label: str, link: str = "") -> None:
        item = QListWidgetItem(label, self.listing)
        item.setData(_LINK, link)
        if not link:
            item.setFont(bold(item.font()))
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            item.setSizeHint(QSize(0, 2 * self.fontMetrics().lineSpacing()))
            item.setTextAlignment(Qt.AlignmentFlag.AlignBottom)

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item is not None and item.data(_LINK):
            self.open(item.data(_LINK))

    def _choose_next(self) -> None:
        self.listing.setCurrentRow((self.listing.currentRow() + 1) % self.listing.count())

    def _follow(self, url: QUrl) -> None:
        if url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)
        else:
            self.open(url.toString())

    def _go_back(self) -> None:
        self._ahead.append(self._place())
        self._return_to(self._behind.pop())

    def _go_forward(self) -> None:
        self._behind.append(self._place())
        self._return_to(self._ahead.pop())

    def _return_to(self, place: _Place) -> None:
        self._show(place.page)
        self.view.scroll_to(place.top)
        self._update()

    def _place(self) -> _Place:
        return _Place(self.page, self.view.verticalScrollBar().value())

    def _show(self, page: str) -> None:
        if page != self.page:
            self.view.show_markdown(manual_pages.text_of(page))
            self.page = page
            self.setWindowTitle(f"{sections_of(page)[0].heading} – Curvewright")

    def _update(self) -> None:
        self.back_action.setEnabled(bool(self._behind))
        self.forward_action.setEnabled(bool(self._ahead))
        self.view.mark(self.search.text().split())
        links = [self.listing.item(row).data(_LINK) for row in range(self.listing.count())]
        if self.page and not self.search.text().strip():
            self.listing.blockSignals(True)
            self.listing.setCurrentRow(links.index(self.page) if self.page in links else -1)
            self.listing.blockSignals(False)
