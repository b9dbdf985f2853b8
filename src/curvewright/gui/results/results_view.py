"""The fitted values with their errors, and how good the fit is."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QHeaderView,
    QPushButton,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from curvewright.analysis.uncertainty.levels import ONE_SIGMA
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import over_footer, vbox
from curvewright.gui.widgets.plain import ElidedLabel, bold, mute, plain_label, plain_tip
from curvewright.gui.widgets.readout import MUTED, placeholder, readout_list
from curvewright.wording.intervals import level_text

_LEVELS = (ONE_SIGMA, 0.9, 0.95, 0.99, 0.999)
_INTERVAL, _NOTE = 2, 3


class ValueRow(NamedTuple):
    name: str
    quantity: str
    note: str
    derived: bool = False
    interval: str = ""
    agreement: str = ""
    """With an accepted value, in short."""
    agreement_tip: str = ""


class ResultsView(QStackedWidget):
    copy_wanted = Signal(list)
    """The names of the parameters to copy. None at all stands for the whole result."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.placeholder, page = placeholder(self), QWidget(self)
        headings = "Parameter", "Value ± error", "Interval", "Notes"
        self.table = readout_list("Results", headings, _NOTE, page)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.setHeaderHidden(True)
        self.table.header().setMinimumSectionSize(0)
        copy_rows = command(self, "Copy", self._copy_selected, QKeySequence.StandardKey.Copy)
        copy_rows.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.table.addAction(copy_rows)
        self.goodness = plain_label("", page, wrap=True)
        self.goodness.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.source = ElidedLabel(page)
        self.copy_button = QPushButton(icon("copy"), "Copy", page)
        self.copy_button.setToolTip("Copy the model, the values and the verdict as text")
        self.copy_button.clicked.connect(lambda: self.copy_wanted.emit([]))

        self.more_button = QPushButton(icon("export"), "More", page)
        self.more_button.setToolTip(
            "Copy as CSV, LaTeX or JSON, or save a report, data or a script"
        )

        self.level = Chooser(page, "Level of confidence")
        self.level.setToolTip("The level of confidence of every interval, band and contour")

        words = vbox(self.goodness, mute(self.source), spacing=0)
        page.setLayout(
            over_footer(self.table, words, self.level, self.copy_button, self.more_button)
        )
        self.addWidget(self.placeholder)
        self.addWidget(page)

    def show_nothing(self, reason: str) -> None:
        self.table.clear()
        self.placeholder.setText(reason)
        self.setCurrentIndex(0)

    def show_result(
        self, rows: Sequence[ValueRow], goodness: str, source: str, *, current: bool, whole: bool
    ) -> None:
        """A result that is not ``current`` is greyed, and cannot be copied. Until it is ``whole``,
        the room for its intervals stays as it is, so that the columns do not jump at each refit."""
        scrolled, selected = self.table.verticalScrollBar().value(), self.selected_names
        mode = QHeaderView.ResizeMode
        self.table.header().setSectionResizeMode(
            _INTERVAL, mode.ResizeToContents if whole else mode.Fixed
        )
        self.table.clear()
        for row in rows:
            cells = (text and f"{text}     " for text in (row.quantity, row.interval))
            note = "; ".join(filter(None, [row.agreement, row.note]))
            item = QTreeWidgetItem(self.table, [f" {row.name}   ", *cells, note])
            item.setToolTip(_NOTE, plain_tip(f"{row.agreement_tip}\n{row.note}".strip()))
            item.setSelected(row.name in selected)
            item.setFont(0, bold(self.font(), not row.derived))
            item.setData(_NOTE, MUTED, not row.agreement)
        self.table.verticalScrollBar().setValue(scrolled)
        self.goodness.setText(goodness)
        self.source.show_with_tip(source)
        self.table.setEnabled(current)
        self.copy_button.setEnabled(current)
        self.more_button.setEnabled(current)
        self.setCurrentIndex(1)

    def show_level(self, level: float) -> None:
        self.level.offer({each: level_text(each) for each in sorted({*_LEVELS, level})})
        self.level.show_choice(level)

    @property
    def selected_names(self) -> list[str]:
        return [item.text(0).strip() for item in self.table.selectedItems()]

    def _copy_selected(self) -> None:
        self.copy_wanted.emit(self.selected_names)
