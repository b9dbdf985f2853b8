"""Saves and copies the figure, off the GUI thread."""

import re
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow

from curvewright.data.table import Role
from curvewright.document.inputs import current_result
from curvewright.document.state import Dataset
from curvewright.errors import InputError
from curvewright.export.figure import FORMATS, figure_bytes, save_figure
from curvewright.export.scene.overlay import Overlays
from curvewright.gui.engine import Engine
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.gui.widgets.toast import Toast

_FILTERS = {f"{name} (*.{suffix})": suffix for suffix, name in FORMATS.items()}


class ExportController(QObject):
    def __init__(self, store: Store, window: QMainWindow) -> None:
        super().__init__(window)
        self._store, self._window = store, window
        self.notice = Toast(window)
        self._saver, self._copier = Engine(self), Engine(self)
        self._saver.busy_changed.connect(self._enable_actions)
        self._folder: Path | None = None
        self._suffix = "pdf"
        self.export_action = QAction("&Export Figure…", self, iconText="Export")
        self.export_action.setShortcut(QKeySequence("Ctrl+E"))
        self.export_action.setToolTip("Save the plot and its results as PDF, PNG or SVG")
        self.export_action.triggered.connect(self._ask_for_path)
        self.copy_action = QAction("Copy Fi&gure", self)
        self.copy_action.setShortcut(QKeySequence("Ctrl+Shift+C"))
        self.copy_action.setToolTip("Copy the plot and its results, to paste into a document")
        self.copy_action.triggered.connect(self._copy)
        self.actions = [self.export_action, self.copy_action]
        store.changed.connect(self._enable_actions)
        self._enable_actions()

    def export_to(self, path: Path) -> None:
        dataset, document = self._store.dataset, self._store.document
        self._folder, self._suffix = path.parent, path.suffix.lower().removeprefix(".")
        self.notice.show_message(f"Saving {path.name}…", Tone.WAITING)
        self._saver.submit(
            lambda _: save_figure(dataset, path, Overlays(live=False).of(document)),
            lambda _: self._confirm(f"Saved {path}.", dataset),
            refused=self._refuse_saving,
        )

    def shut_down(self) -> None:
        """Lets a figure that is being saved reach the disk."""
        self._saver.shut_down()
        self._copier.shut_down()

    def _enable_actions(self) -> None:
        dataset = self._store.dataset
        drawable = dataset.table.row_count > 0 and {Role.X, Role.Y} <= set(dataset.roles)
        self.export_action.setEnabled(drawable and not self._saver.busy)
        self.copy_action.setEnabled(drawable)

    def _ask_for_path(self) -> None:
        dataset = self._store.dataset
        source = Path(dataset.source) if dataset.source else None
        folder = self._folder or (source.parent if source else Path.home())
        stem = source.stem if source else re.sub(r'[\\/:*?"<>|]', " ", dataset.name).strip()
        suffix = self._suffix if self._suffix in FORMATS else "pdf"
        dialog = QFileDialog(self._window, "Export Figure", str(folder), ";;".join(_FILTERS))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectNameFilter(list(_FILTERS)[list(FORMATS).index(suffix)])
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(f"{stem or 'figure'}.{suffix}")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(_FILTERS[chosen]))
        dialog.fileSelected.connect(lambda name: self._accept(Path(name), dialog.defaultSuffix()))
        dialog.open()

    def _accept(self, path: Path, suffix: str) -> None:
        """The dialog takes the ``5V`` of ``run 2.5V`` for a suffix, and adds none."""
        completed = path.with_name(f"{path.name}.{suffix}")
        names_a_format = re.fullmatch(r"\.[A-Za-z]{3,4}", path.suffix)
        # The dialog has not asked about replacing the completed name.
        self.export_to(path if names_a_format or completed.exists() else completed)

    def _copy(self) -> None:
        dataset, document = self._store.dataset, self._store.document

        def deliver(png: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            self._confirm("Copied the figure.", dataset)

        self._copier.submit(
            lambda _: figure_bytes(dataset, "png", Overlays(live=False).of(document)),
            deliver,
            refused=lambda error: self.notice.show_message(str(error), Tone.BAD),
        )

    def _confirm(self, news: str, dataset: Dataset) -> None:
        result = current_result(dataset)
        caveat = ""
        if result is None and dataset.record is not None:
            caveat = " It shows only the data, because the fit is out of date."
        elif result is not None and result.failed:
            caveat = " The fit in it is marked as failed."
        self.notice.show_message(news + caveat, Tone.WARNING if caveat else Tone.GOOD)

    def _refuse_saving(self, error: InputError) -> None:
        self.notice.show_message(str(error), Tone.BAD, [Offer("Save As…", self._ask_for_path)])
