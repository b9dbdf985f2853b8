"""The window."""

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QWidget

from curvewright.gui.controllers.export import ExportController
from curvewright.gui.controllers.files import FilesController
from curvewright.gui.controllers.plot import PlotController
from curvewright.gui.controllers.table import TableController
from curvewright.gui.store import Store
from curvewright.gui.views.data_panel import DataPanel
from curvewright.gui.views.plot_panel import PlotPanel


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.store = Store(self)
        self.data_panel, self.plot_panel = DataPanel(self), PlotPanel(self)
        self.files = FilesController(self.store, self)
        self.table = TableController(self.store, self.data_panel, self)
        self.plot = PlotController(self.store, self.plot_panel, self)
        self.export = ExportController(self.store, self)
        self.setCentralWidget(QWidget(self))
        row = QHBoxLayout(self.centralWidget())
        row.addWidget(self.data_panel)
        row.addWidget(self.plot_panel)

    def shut_down(self) -> None:
        for controller in (self.files, self.plot, self.export):
            controller.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.shut_down()
