"""What the export dialog is given: the plots on offer, and the means to save them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from curvewright.gui.widgets.notice import Notice
from curvewright.plotting.chart import Chart
from curvewright.plotting.figure import Drawing, figure_drawing
from curvewright.project.figures import Address
from curvewright.project.state import Project


class Subject(NamedTuple):
    """A figure that can be edited and exported."""

    title: str
    address: Address
    chart: Callable[[], Callable[[], Chart]] | None = None
    """Of an analysis. It takes what it needs of the window, and leaves the rest for any thread."""
    caveat: Callable[[], str] = str

    def work(self, project: Project) -> Callable[[], Drawing]:
        """For any thread."""
        chart = self.chart() if self.chart else None
        return lambda: figure_drawing(project, self.address, chart() if chart else None)


class Exporter(Protocol):
    def copy(self, subject: Subject, notice: Notice) -> None: ...

    def save_script(self, subject: Subject, notice: Notice) -> None: ...

    def suggestion(self, subject: Subject) -> Path: ...

    def save_figure(
        self, subject: Subject, path: Path, notice: Notice, done: Callable[[], object]
    ) -> None: ...
