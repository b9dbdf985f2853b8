"""What the export dialog is given: the plots on offer, and the means to save them."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, Protocol

from curvewright.gui.widgets.notice import Notice
from curvewright.plotting.figure import Drawing


class Subject(NamedTuple):
    """A plot that can be exported."""

    name: str
    title: str
    work: Callable[[], Callable[[], Drawing]]
    """Takes what it needs of the present state, for the rest to be done on any thread."""
    caveat: Callable[[], str] = str


class Exporter(Protocol):
    def copy(self, subject: Subject, notice: Notice) -> None: ...

    def suggestion(self, kind: str, detail: str, formats: Collection[str]) -> Path: ...

    def save_figure(
        self, subject: Subject, path: Path, notice: Notice, done: Callable[[], object]
    ) -> None: ...
