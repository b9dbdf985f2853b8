"""The pinned fits and the one on show, side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtWidgets import QPushButton, QTreeWidgetItem, QWidget

from curvewright.gui.plot.painting import SWATCH, swatch
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import over_footer
from curvewright.gui.widgets.plain import bold, mute, plain_label, plain_tip
from curvewright.gui.widgets.readout import readout_list, selected_row
from curvewright.plotting.style import Style

_HEADINGS = {
    "Model": "With its line on the plot. The fit on show is in bold",
    "χ²": "It can only fall as parameters are added, so it cannot choose by itself",
    "dof": "Points less free parameters",
    "AICc": "Favours the model that would predict best. The lowest, and how far others are above",
    "BIC": "Charges more for a parameter, and favours the simplest model that could be true",
    "Test": "Whether its further parameters beat chance, against a special case of it",
}


class ComparisonRow(NamedTuple):
    cells: tuple[str, ...]
    style: Style
    on_show: bool
    explanation: str


class ComparisonView(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.table = readout_list("Fits compared", list(_HEADINGS), 0, self)
        self.table.setIconSize(SWATCH)
        for index, tip in enumerate(_HEADINGS.values()):
            self.table.headerItem().setToolTip(index, tip)
        self.note = mute(plain_label("", self, wrap=True))
        self.note.setMinimumWidth(120)
        self.refit_button = QPushButton("Fit again", self)
        self.refit_button.setToolTip("Fit the pinned models to the points as they are now")
        self.use_button = QPushButton("Use", self)
        self.use_button.setToolTip("Make the selected fit's model the one that you work with")
        self.pin_button = QPushButton(icon("pin"), "Pin", self)
        buttons = self.refit_button, self.use_button, self.pin_button
        self.setLayout(over_footer(self.table, self.note, *buttons))

    @property
    def selected(self) -> int | None:
        return selected_row(self.table)

    def show_rows(self, rows: Sequence[ComparisonRow]) -> None:
        """The selection stays while the number of rows does."""
        if self.table.topLevelItemCount() != len(rows):
            self.table.clear()
            self.table.addTopLevelItems([QTreeWidgetItem() for _ in rows])
        for place, row in enumerate(rows):
            item = self.table.topLevelItem(place)
            assert item is not None
            item.setFont(0, bold(self.font(), row.on_show))
            item.setIcon(0, swatch(row.style, self.devicePixelRatioF()))
            for column, text in enumerate(row.cells):
                item.setText(column, f"{text}  ")
                item.setToolTip(column, plain_tip(f"{row.cells[0]}\n{row.explanation}"))
