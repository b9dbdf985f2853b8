"""Opens data files and projects, and saves projects."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from curvewright.data.reading import read_tables
from curvewright.document.opening import dataset_from
from curvewright.document.state import Dataset, Document
from curvewright.gui.store import Store


class FilesController(QObject):
    def __init__(self, store: Store, window: QWidget) -> None:
        super().__init__(window)
        self._store = store
        self.open_action = QAction("&Open…", self)
        self.actions = [self.open_action]
        self.notice_bar = QWidget(window)
        self.notice_bar.hide()
        window.setWindowTitle("Curvewright")

    @property
    def busy(self) -> bool:
        """Whether a file is still being read or written."""
        return False

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        for path in map(Path, paths[:1]):
            self.open_dataset(dataset_from(read_tables(path)[0], path.name, str(path)))

    def open_dataset(self, dataset: Dataset) -> None:
        self._store.reset(Document((dataset,)))

    def may_close(self) -> bool:
        return True

    def offer_recovery(self) -> None:
        """Offers the work that a crash left behind."""

    def shut_down(self) -> None:
        """Call before the window goes."""
