"""The commands that make a data set from the one on show. Each is built when it is first wanted."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from curvewright.errors import InputError
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.notice import Notice

if TYPE_CHECKING:
    from curvewright.gui.table.histogram import HistogramController
    from curvewright.gui.table.simulation import SimulationController


class MakingCommands(QObject):
    counted = Signal(object)
    """Carries the data set of a histogram."""

    def __init__(self, store: Store, notice: Notice, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._notice, self._window = store, notice, window
        tip = "Count raw values into bins, to fit their distribution"
        count = command(self, "&Histogram of a Column…", partial(self._open, "histogram"), tip=tip)
        tip = "Draw new data from the model, to plan an experiment or to teach"
        self._simulate = command(
            self, "Si&mulate Data…", partial(self._open, "simulation"), tip=tip
        )
        self.actions = [count, self._simulate]
        store.changed.connect(self._follow)

    @cached_property
    def histogram(self) -> "HistogramController":
        from curvewright.gui.table.histogram import HistogramController

        controller = HistogramController(self._store, self._window)
        controller.made.connect(self.counted)
        return controller

    @cached_property
    def simulation(self) -> "SimulationController":
        from curvewright.gui.table.simulation import SimulationController

        return SimulationController(self._store, self._window)

    def _open(self, controller: str) -> None:
        try:
            getattr(self, controller).open()
        except InputError as error:
            self._notice.show_error(error)

    def _follow(self) -> None:
        self._simulate.setEnabled(bool(self._store.dataset.model.formula.strip()))
