"""The tab that lists every data set with its result, and says which are fitted together."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from curvewright.gui.members.results_panel import ResultsPanel
from curvewright.gui.widgets.layouts import over_footer
from curvewright.gui.widgets.plain import ElidedLabel, mute


class DatasetsView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.results = ResultsPanel("Data set", Qt.Orientation.Horizontal, self)
        self.table, self.results_button = self.results.table, self.results.plot_button
        self.hint = mute(ElidedLabel(self, takes_rest=True))
        self.all_button = QPushButton("Fit All", self)
        self.all_button.setToolTip("Fit every data set. Those that have no model yet get this one.")
        self.own_formula = QCheckBox("Own formula", self)
        self.own_formula.setToolTip("Let the data set on show have another formula than the others")
        buttons = self.own_formula, self.all_button, *self.results.controls
        self.setLayout(over_footer(self.results, self.hint, *buttons))
