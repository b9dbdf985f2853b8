"""The fitted values with their errors, and how good the fit is."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import (
    QPushButton,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import over_footer, vbox
from curvewright.gui.widgets.plain import ElidedLabel, bold, mute, plain_label
from curvewright.gui.widgets.readout import placeholder, readout_list


class ResultRow(NamedTuple):
    name: str
    quantity: str
    note: str
    other_error: str = ""
    derived: bool = False


class ResultsView(QStackedWidget):
    copy_wanted = Signal(list)
    """The names of the parameters to copy. None at all stands for the whole result."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.placeholder, page = placeholder(self), QWidget(self)
        self.table = readout_list("Results", ("Parameter", "Value ± error", "", ""), 3, page)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.setHeaderHidden(True)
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

        words = vbox(self.goodness, mute(self.source), spacing=0)
        page.setLayout(over_footer(self.table, words, self.copy_button, self.more_button))
        self.addWidget(self.placeholder)
        self.addWidget(page)

    def show_nothing(self, reason: str) -> None:
        self.table.clear()
        self.placeholder.setText(reason)
        self.setCurrentIndex(0)

    def show_result(
        self, rows: Sequence[ResultRow], goodness: str, source: str, *, current: bool
    ) -> None:
        """A result that is not ``current`` is greyed, and cannot be copied."""
        scrolled = self.table.verticalScrollBar().value()
        self.table.clear()
        for row in rows:
            other = row.other_error and f"({row.other_error})    "
            item = QTreeWidgetItem(
                self.table, [f" {row.name}   ", f"{row.quantity}     ", other, row.note]
            )
            item.setFont(0, bold(self.font(), not row.derived))
            item.setForeground(2, self.palette().placeholderText())
        self.table.verticalScrollBar().setValue(scrolled)
        self.goodness.setText(goodness)
        self.source.show_with_tip(source)
        self.table.setEnabled(current)
        self.copy_button.setEnabled(current)
        self.more_button.setEnabled(current)
        self.setCurrentIndex(1)

    def _copy_selected(self) -> None:
        self.copy_wanted.emit([item.text(0).strip() for item in self.table.selectedItems()])
