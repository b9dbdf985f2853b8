"""The pinned fits and the one on show, side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QTreeWidgetItem, QVBoxLayout, QWidget

from curvewright.export.chart import Ink
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.plain import mute, plain_label, plain_tip
from curvewright.gui.widgets.readout import readout_list
from curvewright.gui.widgets.thin_curve_painting import ink_pen

_HEADINGS = {
    "Model": "With its line on the plot. The fit on show is in bold",
    "χ²": "It can only fall as parameters are added, so it cannot choose by itself",
    "dof": "Points less free parameters",
    "AICc": "Favours the model that would predict best. The lowest, and how far others are above",
    "BIC": "Charges more for a parameter, and favours the simplest model that could be true",
    "Test": "Whether its further parameters beat chance, against a special case of it",
}
_SWATCH = QSize(26, 12)


class ComparisonRow(NamedTuple):
    cells: tuple[str, ...]
    ink: Ink
    dashes: tuple[float, ...]
    on_show: bool
    explanation: str


def swatch(ink: Ink, dashes: Sequence[float], ratio: float) -> QIcon:
    pixmap = QPixmap(_SWATCH * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(ink_pen(ink, dashes, 2))
        painter.drawLine(0, _SWATCH.height() // 2, _SWATCH.width(), _SWATCH.height() // 2)
    return QIcon(pixmap)


class ComparisonView(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.table = readout_list("Fits compared", list(_HEADINGS), 0, self)
        self.table.setIconSize(_SWATCH)
        for index, tip in enumerate(_HEADINGS.values()):
            self.table.headerItem().setToolTip(index, tip)
        self.note = mute(plain_label("", self, wrap=True))
        self.note.setMinimumWidth(120)
        self.refit_button = QPushButton("Fit again", self)
        self.refit_button.setToolTip("Fit the pinned models to the points as they are now")
        self.use_button = QPushButton("Use", self)
        self.use_button.setToolTip("Make the selected fit's model the one that you work with")
        self.pin_button = QPushButton(icon("pin"), "Pin", self)
        footer = QHBoxLayout()
        footer.setContentsMargins(6, 0, 6, 3)
        footer.addWidget(self.note, 1)
        for button in (self.refit_button, self.use_button, self.pin_button):
            footer.addWidget(button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.table, 1)
        column.addLayout(footer)

    @property
    def selected(self) -> int | None:
        return next(map(self.table.indexOfTopLevelItem, self.table.selectedItems()), None)

    def show_rows(self, rows: Sequence[ComparisonRow]) -> None:
        """The selection stays while the number of rows does."""
        if self.table.topLevelItemCount() != len(rows):
            self.table.clear()
            self.table.addTopLevelItems([QTreeWidgetItem() for _ in rows])
        for place, row in enumerate(rows):
            item, font = self.table.topLevelItem(place), self.font()
            assert item is not None
            font.setBold(row.on_show)
            item.setFont(0, font)
            item.setIcon(0, swatch(row.ink, row.dashes, self.devicePixelRatioF()))
            for column, text in enumerate(row.cells):
                item.setText(column, f"{text}  ")
                item.setToolTip(column, plain_tip(f"{row.cells[0]}\n{row.explanation}"))
