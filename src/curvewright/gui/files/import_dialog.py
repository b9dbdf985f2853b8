"""Shows how a file is read, and lets the user choose otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QLabel,
    QPlainTextEdit,
    QSplitter,
    QTabWidget,
    QWidget,
)

from curvewright.data.options import (
    DATE_ORDERS,
    DECIMALS,
    ENCODINGS,
    LAYOUTS,
    SEPARATORS,
    ReadOptions,
    Skipped,
)
from curvewright.data.table import Column, Role, Table
from curvewright.gui.files.corrections_panel import CorrectionsPanel
from curvewright.gui.table.table_grid import TableGrid
from curvewright.gui.widgets.chart_view import ChartView
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.dialogs import DialogButtons
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.gui.widgets.task_bar import TaskBar
from curvewright.plotting.chart import Axis, Chart, Panel, markers
from curvewright.plotting.maps.charts import DATA, Maps
from curvewright.plotting.scene.content import finished_content
from curvewright.project.dataset import Dataset
from curvewright.project.surfaces import lattice_of

_PLOTTED, _MAPPED = 20_000, 256
_CHOICES: dict[str, tuple[str, Mapping[str, str]]] = {
    "separator": ("&Separator", SEPARATORS),
    "decimal": ("&Decimal mark", DECIMALS),
    "encoding": ("&Encoding", ENCODINGS),
    "date_order": ("D&ates", DATE_ORDERS),
    "layout": ("&Layout", LAYOUTS),
}


class ImportDialog(QDialog):
    options_chosen = Signal(object)
    table_chosen = Signal(int)

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {name}")
        self.resize(1120, 640)
        self._options = ReadOptions()
        self.source = CorrectionsPanel(self)
        self.source.corrected.connect(self.options_chosen)
        self.task_bar = TaskBar(self)
        self.task_bar.cancel_button.hide()
        self.tables = Chooser(self, "Table", narrow=True)
        self.tables.activated.connect(self.table_chosen)
        self.choosers = {field: self._chooser(field) for field in _CHOICES}
        self.grid = TableGrid(self, editable=False)
        self.skipped = QPlainTextEdit(self, readOnly=True)
        self.skipped.setAccessibleName("Skipped lines")
        self.skipped.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.skipped.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.tabs = QTabWidget(self)
        self.tabs.addTab(self.grid, "")
        self.tabs.addTab(self.skipped, "")
        self.plot = ChartView(self, "The table as it is read")
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        buttons = DialogButtons(self, "Import")
        self.ok_button = buttons.ok_button

        choices = QGridLayout()
        for place, (field, box) in enumerate(self.choosers.items()):
            choices.addWidget(self._label(_CHOICES[field][0], box), 0, place)
            choices.addWidget(box, 1, place)
        table = hbox(self._label("&Table", self.tables), self.tables, grow=[1])
        sides = QSplitter(self, childrenCollapsible=False)
        sides.addWidget(self.source)
        sides.addWidget(holding(self, vbox(table, self.tabs, self.plot, grow=(1, 2), margins=0)))
        sides.setSizes([600, 500])
        footer = hbox(self.source.reset_button, buttons, grow=[1])
        self.setLayout(vbox(choices, self.task_bar, sides, footer, grow=[2]))
        self.set_table(Dataset.of(), Skipped())

    def _label(self, text: str, box: Chooser) -> QLabel:
        label = QLabel(text, self)
        label.setBuddy(box)
        return label

    def _chooser(self, field: str) -> Chooser:
        caption, titles = _CHOICES[field]
        box = Chooser(self, caption.replace("&", ""), {None: "Automatic", **titles})
        box.activated.connect(self._choose)
        return box

    def _choose(self) -> None:
        chosen = {field: box.currentData() for field, box in self.choosers.items()}
        self.options_chosen.emit(replace(self._options, landmarks=(), **chosen))

    def set_options(self, options: ReadOptions) -> None:
        self._options = options
        for field, box in self.choosers.items():
            box.setCurrentIndex(max(box.findData(getattr(options, field)), 0))

    def set_found(self, tables: Sequence[Table], found: ReadOptions, index: int) -> None:
        """What the reader made of the file."""
        titles = (f"{each.name}  ({each.row_count:,} × {len(each.columns)})" for each in tables)
        self.tables.offer(dict(enumerate(titles)))
        self.tables.show_choice(index)
        self.tables.setEnabled(len(tables) > 1)
        for field, box in self.choosers.items():
            value = getattr(found, field)
            is_found = value is not None and not box.currentIndex()
            name = _CHOICES[field][1].get(value, value)
            box.setItemText(0, f"Automatic: {name}" if is_found else "Automatic")
            # Any table can be read as a matrix, but an image has no spelling to choose.
            applies = found != ReadOptions() if field == "layout" else value is not None
            box.setEnabled(applies or box.currentIndex() > 0 or not tables)

    def set_table(self, dataset: Dataset, skipped: Skipped) -> None:
        self.grid.set_dataset(dataset, afresh=True)
        self.ok_button.setEnabled(bool(dataset.table.columns))
        self.tabs.setTabText(0, f"Rows ({dataset.table.row_count:,})")
        self.tabs.setTabText(1, f"Skipped lines ({skipped.count + skipped.unread_count:,})")
        self.skipped.setPlainText(_listing(skipped))
        x, y = dataset.column(Role.X), dataset.column(Role.Y)
        if y and lattice_of(dataset):
            content = finished_content(dataset)
            maps = Maps(dataset, content.points, _MAPPED)
            self.plot.show_chart(maps.chart(content, DATA))
        else:
            self.plot.show_chart(_chart(x, y) if x and y else None)


def _chart(x: Column, y: Column) -> Chart:
    finite = np.flatnonzero(np.isfinite(x.values) & np.isfinite(y.values))
    rows = finite[:: 1 + len(finite) // _PLOTTED]
    if len(rows) < len(finite):  # A misread number is most likely among the extremes.
        ends = [f(each.values[finite]) for each in (x, y) for f in (np.argmin, np.argmax)]
        rows = np.union1d(rows, finite[ends])
    points = markers(x.values[rows], y.values[rows])
    return Chart([Panel(Axis(x.title), Axis(y.title), [points])])


def _listing(skipped: Skipped) -> str:
    parts = []
    for heading, count, lines in (
        ("Kept, but with a cell that is not a number:", skipped.unread_count, skipped.unread_lines),
        ("Not part of this table:", skipped.count, skipped.lines),
    ):
        if count:
            more = [f"… and {count - len(lines):,} more"] if count > len(lines) else []
            parts.append("\n".join([heading, *(f"{n:>5}  {text}" for n, text in lines), *more]))
    return "\n\n".join(parts) or "Every line was read."
