"""The tab that lists every data set with its result, and says which are fitted together."""

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from curvewright.gui.views.rows_table import RowsTable
from curvewright.gui.widgets.plain import ElidedLabel, mute


class DatasetsView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = RowsTable("Data set", self)
        self.hint = ElidedLabel(self)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.all_button = QPushButton("Fit All", self)
        self.all_button.setToolTip("Give the others this model, and fit each on its own")
        self.results_button = QPushButton("Plot the Values", self)
        self.results_button.setToolTip(
            "Make a data set of the fitted values, against the number in each name"
        )
        footer = QHBoxLayout()
        footer.setContentsMargins(6, 2, 6, 4)
        footer.addWidget(mute(self.hint), 1)
        footer.addWidget(self.all_button)
        footer.addWidget(self.results_button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.table, 1)
        column.addLayout(footer)
