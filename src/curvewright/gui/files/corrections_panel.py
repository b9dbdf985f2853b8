"""The left half of the import preview, where the user points at a table's rows and columns."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QSpinBox, QWidget

from curvewright.data.options import UNWRAPS, Extent, ReadOptions
from curvewright.data.reading import without_conflicts
from curvewright.gui.files.source_view import SourceView
from curvewright.gui.widgets.actions import action_button, command, separator
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.layouts import hbox, vbox

if TYPE_CHECKING:
    from curvewright.data.finding.sources import Page

_PLACES = {
    "header_row": ("Header", "This line has the names of the columns"),
    "unit_row": ("Units", "This line has the units"),
    "first_row": ("First Row", "The numbers begin on this line"),
    "last_row": ("Last Row", "The numbers end on this line"),
    "first_column": ("First Column", "Leave out what is to the left of this cell"),
    "last_column": ("Last Column", "Leave out what is to the right of this cell"),
}
_TURNS = {None: "Turn: automatic", True: "Rows become columns", False: "Not turned"}


class CorrectionsPanel(QWidget):
    corrected = Signal(object)
    """Carries all the options."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._options, self._extent = ReadOptions(), Extent()
        self._pages: dict[str, Page] = {}
        self._is_one_of_several = False
        self.sheets = Chooser(self, "Sheet", narrow=True)
        self.sheets.chosen.connect(self._show_page)
        self.view = view = SourceView(self)
        self.points = {
            name: command(self, text, partial(self._point, name), tip=tip, checked=False)
            for name, (text, tip) in _PLACES.items()
        }
        actions = list(self.points.values())
        view.addActions([*actions[:4], separator(self), *actions[4:]])
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        view.selectionModel().currentChanged.connect(self._show_points)
        self.no_header = QCheckBox("No header", self)
        self.no_header.clicked.connect(lambda on: self._correct(header_row=0 if on else None))
        self.turn = Chooser(self, "Turn the table", _TURNS)
        self.turn.chosen.connect(lambda way: self._correct(turn=way))
        ways = {way: f"Unwrap {title.lower()}" for way, title in UNWRAPS.items()}
        self.unwrap = Chooser(self, "Unwrap", {None: "Unwrap: automatic", **ways})
        self.unwrap.setToolTip("For one series that runs on over several columns")
        self.unwrap.chosen.connect(lambda way: self._correct(unwrap=way, unwrap_to=None))
        self.width_box = QSpinBox(self, prefix="into ")
        self.width_box.setKeyboardTracking(False)
        self.width_box.setSpecialValueText("into …")
        self.width_box.setAccessibleName("Columns to unwrap into")
        self.width_box.setToolTip("How many columns there should be, such as 2 for x and y")
        self.width_box.valueChanged.connect(self._set_width)
        self.reset_button = QPushButton("Back to Automatic", self, autoDefault=False)
        self.reset_button.clicked.connect(lambda: self.corrected.emit(ReadOptions()))
        buttons = [action_button(self, action) for action in actions]
        top = hbox("The file. To correct the table, click a line and say what it is.", self.sheets)
        shapes = hbox(self.no_header, self.turn, self.unwrap, self.width_box, None)
        self.setLayout(vbox(top, hbox(*buttons, None, spacing=3), view, shapes, margins=0))

    def show_source(
        self, pages: "tuple[Page, ...]", options: ReadOptions, extent: Extent, tables: int
    ) -> None:
        """``extent`` is that of the table on show, which is one of so many ``tables``."""
        is_another = not options.corrections and extent.rows is not self._extent.rows
        self._pages = {page.name: page for page in pages}
        self._options, self._extent, self._is_one_of_several = options, extent, tables > 1
        self.sheets.offer({name: f"Sheet: {name}" for name in self._pages})
        self.sheets.setVisible(len(pages) > 1)
        if (name := extent.sheet or options.sheet) in self._pages:
            self.sheets.show_choice(name)
        self.no_header.setChecked(options.header_row == 0)
        self.turn.show_choice(options.turn)
        self.unwrap.show_choice(options.unwrap)
        self.width_box.setVisible(bool(options.unwrap))
        self.width_box.setValue(options.unwrap_to or 0)
        self.reset_button.setEnabled(options != ReadOptions())
        self._show_page()
        if is_another:
            self.view.show_start()

    @property
    def _sheet(self) -> str | None:
        return self.sheets.currentData() if len(self._pages) > 1 else None

    @property
    def _own(self) -> ReadOptions:
        """Corrections to another sheet do not count on this one."""
        is_here = self._options.sheet in (None, self._sheet)
        return self._options if is_here else self._options.spelling

    @property
    def _extent_here(self) -> Extent:
        return self._extent if self._extent.sheet == self.sheets.currentData() else Extent()

    def _show_page(self) -> None:
        page, extent = self._pages.get(self.sheets.currentData()), self._extent_here
        tags = dict.fromkeys(extent.header_rows, "Header")
        if len(extent.rows):
            tags |= {int(extent.rows[-1]): "Last", int(extent.rows[0]): "First"}
        if self._own.unit_row:
            tags[self._own.unit_row - 1] = "Units"
        self.view.show_cells(page.grid if page else None, extent, tags)
        self._show_points()

    def _place_of(self, name: str) -> int:
        index = self.view.currentIndex()
        return 1 + (index.row() if name.endswith("row") else index.column())

    def _is_chosen(self, name: str) -> bool:
        chosen, rows = getattr(self._own, name), self._extent_here.rows
        if (chosen or 0) < 0 and len(rows):  # It is counted from the end.
            chosen = rows[-1] + 1
        return bool(chosen and chosen == self._place_of(name))

    def _show_points(self) -> None:
        for name, action in self.points.items():
            action.setEnabled(self.view.currentIndex().isValid())
            action.setChecked(self._is_chosen(name))

    def _point(self, name: str) -> None:
        self._correct(**{name: None if self._is_chosen(name) else self._place_of(name)})

    def _set_width(self, count: int) -> None:
        if count != (self._options.unwrap_to or 0):
            self._correct(unwrap_to=count or None)

    def _correct(self, **changes: Any) -> None:
        options, extent, name = self._own, self._extent_here, next(iter(changes))
        is_a_line = name.endswith("row") and changes[name]
        if self._is_one_of_several and len(extent.rows) and not is_a_line:
            # The correction is for the table on show, which may not be the largest.
            options = replace(options, first_row=int(extent.rows[0]) + 1)
            options = replace(options, last_row=int(extent.rows[-1]) + 1)
        options = replace(options, sheet=self._sheet, landmarks=(), **changes)
        self.corrected.emit(without_conflicts(options, name))
