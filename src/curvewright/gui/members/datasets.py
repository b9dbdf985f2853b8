"""The chooser above the table, the Shared ticks, and the ways into everything about many runs.

With one data set, only the chooser exists. The rest is built when it is first needed.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QInputDialog, QWidget

from curvewright.errors import InputError
from curvewright.gui.files.opening import FilesController
from curvewright.gui.shell.workspace import Workspace
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command, menu_of, separator
from curvewright.gui.widgets.dialogs import open_once
from curvewright.gui.widgets.notice import Tone
from curvewright.gui.widgets.plain import plain_caption
from curvewright.project import sharing
from curvewright.project.edits import datasets
from curvewright.project.edits.column_edits import empty_dataset
from curvewright.project.state import Dataset
from curvewright.project.storage.project_file import SUFFIX

if TYPE_CHECKING:
    from curvewright.gui.files.adding import Adding
    from curvewright.gui.members.batch import BatchController
    from curvewright.gui.members.datasets_tab import DatasetsTabController
    from curvewright.gui.members.datasets_view import DatasetsView

_MOST_IN_MENU = 14


class DatasetsController(QObject):
    def __init__(
        self, store: Store, files: FilesController, workspace: Workspace, window: QWidget
    ) -> None:
        super().__init__(window)
        self._store, self._files, self._workspace, self._window = store, files, workspace, window
        self._rows = workspace.model_panel.parameters
        self.view: DatasetsView | None = None
        self._tab: DatasetsTabController | None = None
        self._make_actions()
        self.menu = menu_of(window, "Data Se&ts", self.actions)
        self._listed: list[QAction] = []
        self._group = QActionGroup(self)
        self.menu.aboutToShow.connect(self._list_datasets)
        workspace.data_panel.title.setMenu(self.menu)
        workspace.plot_panel.toolbar.addAction(self.overlay_action)
        workspace.plot_panel.overlay_key.chosen.connect(store.switch)
        self._rows.shared_set.connect(self._share)
        files.several_wanted.connect(self._open_several)
        files.other_tables_wanted.connect(self._tables_action.trigger)
        store.changed.connect(self._follow)
        self._follow()

    def _make_actions(self) -> None:
        made = partial(command, self)

        add = made(
            "&Add Files…",
            lambda: self.adding.ask_for_files(),
            "Ctrl+Shift+O",
            "Keep several data sets in this project, to compare them or to fit them together",
        )
        self._tables_action = made(
            "Add the File's &Other Tables", lambda: self.adding.add_other_tables()
        )
        empty = made("Add an &Empty Table", lambda: self.adding.add([empty_dataset()]))
        split = made(
            "&Split the Y Columns into Data Sets",
            lambda: self.adding.split_columns(),
            tip="One data set for each column, as a global fit needs",
        )
        rename = made("&Rename…", self._ask_for_name)
        remove = made("Re&move", self._remove, tip="Take it out of the project. Its file is kept.")
        self.overlay_action = made(
            "O&verlay", self._flip_overlay, tip="Plot the other data sets too", checked=False
        )
        self.batch_action = made(
            "Batc&h…",
            lambda: self.batch.show(),
            "Ctrl+B",
            "Fit a folder, many files or many Y columns with the present set-up",
        )
        self._for_several = [
            made("&Next", partial(self._step, 1), keys="Ctrl+PgDown"),
            made("&Previous", partial(self._step, -1), keys="Ctrl+PgUp"),
            made("&List All with Their Results", self._show_tab),
            self.overlay_action,
            remove,
        ]
        self.actions = [
            *(*self._for_several[:-1], separator(self)),
            *(add, self._tables_action, empty, split, separator(self)),
            *(rename, remove, separator(self), self.batch_action),
        ]

    @cached_property
    def adding(self) -> "Adding":
        from curvewright.gui.files.adding import Adding

        adding = Adding(self._store, self._files, self._window)
        adding.added.connect(self._fit_added)
        adding.added.connect(self._list_added)
        return adding

    @cached_property
    def batch(self) -> "BatchController":
        from curvewright.gui.members.batch import BatchController

        return BatchController(self._store, self._window)

    def add_made(self, dataset: Dataset) -> None:
        """Beside the one that it was made from, and without that one's model."""
        self.adding.add([dataset], with_model=False)

    def drop(self, paths: Sequence[str]) -> None:
        """A project of several data sets takes more, where a lone one gives way."""
        if len(self._store.document.datasets) > 1 and not paths[0].lower().endswith(SUFFIX):
            self.adding.add_paths(paths)
        else:
            self._files.open_paths(paths)

    def _open_several(self, paths: Sequence[str]) -> None:
        self.adding.open_paths(paths)

    def _fit_added(self, names: list[str]) -> None:
        if self._tab is not None:
            self._tab.fit_later(names)

    def _list_added(self, names: list[str]) -> None:
        """Only one of them is plotted, so the others need a sign."""
        if len(names) > 1:
            self._show_tab()

    def _list_datasets(self) -> None:
        for action in self._listed:
            self.menu.removeAction(action)
            action.deleteLater()
        document = self._store.document
        count = len(document.datasets)
        first = max(min(document.active - _MOST_IN_MENU // 2, count - _MOST_IN_MENU), 0)
        self._listed = []
        for index in range(first, min(first + _MOST_IN_MENU, count)) if count > 1 else ():
            name = plain_caption(document.datasets[index].name[:80])
            switch = partial(self._store.switch, index)
            action = command(self, name, switch, checked=index == document.active)
            self._listed.append(self._group.addAction(action))
        self._listed.append(separator(self))
        self.menu.insertActions(self.actions[0], self._listed)

    def _step(self, by: int) -> None:
        document = self._store.document
        self._store.switch((document.active + by) % len(document.datasets))

    def _flip_overlay(self) -> None:
        shown = not self._store.document.overlay
        label = "Overlay the data sets" if shown else "Show one data set"
        self._store.change(label, partial(datasets.with_overlay, overlay=shown))

    def _remove(self) -> None:
        self._store.change(f"Remove {self._store.dataset.name}", datasets.without_active)

    def _ask_for_name(self) -> None:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Rename the Data Set")
        dialog.setLabelText("Name:")
        dialog.setTextValue(self._store.dataset.name)
        dialog.textValueSelected.connect(self._rename)
        dialog.setOkButtonText("Rename")
        open_once(dialog)

    def _rename(self, name: str) -> None:
        try:
            self._store.change("Rename the data set", partial(datasets.with_name, name=name))
        except InputError as error:
            self._warn(str(error))

    def _warn(self, text: str) -> None:
        self._workspace.data_panel.task_bar.notice.show_message(text, Tone.WARNING)

    def _share(self, name: str, is_shared: bool) -> None:
        was_global = bool(self._store.dataset.shared)
        edit = partial(sharing.with_shared, name=name, is_shared=is_shared)
        try:
            self._store.change(f"Share {name}" if is_shared else f"Stop sharing {name}", edit)
        except InputError as error:
            self._warn(str(error))
            self._follow()
            return
        if is_shared and not was_global:
            self._show_tab()
        elif was_global and not self._store.dataset.shared:
            self._fit_added([each.name for each in self._store.document.datasets if each.fits])

    def _show_tab(self) -> None:
        if self.view is not None:
            self._workspace.show_tab(self._workspace.tabs.indexOf(self.view))

    def _make_tab(self) -> None:
        from curvewright.gui.members.datasets_tab import DatasetsTabController
        from curvewright.gui.members.datasets_view import DatasetsView

        self.view = DatasetsView(self._window)
        self._tab = DatasetsTabController(self._store, self.view, self)
        self._tab.told.connect(self._workspace.data_panel.task_bar.notice.show_message)
        self._workspace.add_tab(self.view, "Data sets", "Every data set's result, side by side")

    def _follow(self) -> None:
        document, tabs = self._store.document, self._workspace.tabs
        count = len(document.datasets)
        for action in self._for_several:
            action.setVisible(count > 1)
        self.overlay_action.setChecked(document.overlay)
        self._tables_action.setEnabled(bool(document.dataset.source))
        place = f"{document.active + 1:,} of {count:,}" if count > 1 else ""
        self._workspace.data_panel.title.set_detail(place)
        self._rows.show_shared(sharing.ticked(document.dataset) if count > 1 else None)
        if count > 1 and self.view is None:
            self._make_tab()
        if self.view is not None and tabs.isTabVisible(tabs.indexOf(self.view)) != (count > 1):
            tabs.setTabVisible(tabs.indexOf(self.view), count > 1)
