"""The chooser above the table, the Shared ticks, and the ways into everything about many runs.

With one data set, only the chooser exists. The rest is built when it is first needed.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QWidget

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.gui.files.opening import FilesController
from curvewright.gui.model.other_fits import OtherFits
from curvewright.gui.shell.workspace import Workspace
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.widgets.actions import command, menu_of, separator
from curvewright.gui.widgets.dialogs import ask_for_name
from curvewright.gui.widgets.notice import Tone
from curvewright.gui.widgets.plain import plain_caption
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits, sharing_edits
from curvewright.project.edits.column_edits import empty_dataset
from curvewright.project.storage.project_file import SUFFIX
from curvewright.wording.text import shortened

if TYPE_CHECKING:
    from curvewright.gui.files.adding import Adding
    from curvewright.gui.members.batch import BatchController
    from curvewright.gui.members.datasets_tab import DatasetsTabController
    from curvewright.gui.members.datasets_view import DatasetsView
    from curvewright.gui.members.project_list import ProjectList

_MOST_IN_MENU = 14
_TAB_PERCENT = 44
"""Of the height, at most, as for the analyses."""


class DatasetsController(QObject):
    figure_wanted = Signal(object)

    def __init__(
        self,
        store: Store,
        others: OtherFits,
        files: FilesController,
        workspace: Workspace,
        window: QWidget,
    ) -> None:
        super().__init__(window)
        self._store, self._files, self._workspace, self._window = store, files, workspace, window
        self._others = others
        self._rows = workspace.model_panel.parameters
        self.view: DatasetsView | None = None
        self.project_list: ProjectList | None = None
        self._tab: DatasetsTabController | None = None
        self._introduced: set[str] = set()
        """The ids of the fits that have brought the tab to the front."""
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
        store.declined.connect(self._warn)
        store.figures_affected.connect(self._warn)
        store.changed.connect(self._follow)
        store.changed.connect(self._show_first_results)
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
            tip="A table for each column, with exclusions and a model of its own",
        )
        self.fit_action = made(
            "A&dd Another Fit",
            self._add_fit,
            tip="Fit the same columns again, with a range and a model of its own",
        )
        rename = made("&Rename…", self._rename_table)
        self._name_action = made("Rename the &Fit…", self._rename_fit)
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
            remove,
        ]
        self.actions = [
            *(*self._for_several[:-1], self.overlay_action, separator(self)),
            *(self.fit_action, add, self._tables_action, empty, split, separator(self)),
            *(rename, self._name_action, remove, separator(self), self.batch_action),
        ]

    @cached_property
    def adding(self) -> "Adding":
        from curvewright.gui.files.adding import Adding

        adding = Adding(self._store, self._files, self._window)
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
        if self._store.dataset.table_count > 1 and not paths[0].lower().endswith(SUFFIX):
            self.adding.add_paths(paths)
        else:
            self._files.open_paths(paths)

    def _open_several(self, paths: Sequence[str]) -> None:
        self.adding.open_paths(paths)

    def _list_added(self, count: int) -> None:
        """Only one of them is plotted, so the others need a sign."""
        if count > 1:
            self._show_tab()

    def _list_datasets(self) -> None:
        for action in self._listed:
            self.menu.removeAction(action)
            action.deleteLater()
        listed = self._store.dataset.datasets
        count, active = len(listed), listed.index(self._store.dataset)
        first = max(min(active - _MOST_IN_MENU // 2, count - _MOST_IN_MENU), 0)
        self._listed = []
        for index in range(first, min(first + _MOST_IN_MENU, count)) if count > 1 else ():
            name, switch = (
                plain_caption(listed[index].title[:80]),
                partial(self._store.switch, index),
            )
            action = command(self, name, switch, checked=index == active)
            self._listed.append(self._group.addAction(action))
        self._listed.append(separator(self))
        self.menu.insertActions(self.actions[0], self._listed)

    def _step(self, by: int) -> None:
        listed = self._store.dataset.datasets
        self._store.switch((listed.index(self._store.dataset) + by) % len(listed))

    def _flip_overlay(self) -> None:
        shown = not self._store.dataset.project.overlay
        label = "Overlay the data sets" if shown else "Show one data set"
        self._store.change(label, partial(project_edits.with_overlay, overlay=shown))

    def _add_fit(self) -> None:
        self._store.change("Add a fit", project_edits.with_another_fit)
        self._show_tab()

    def _remove(self) -> None:
        """The table goes with its last fit."""
        self._store.change(
            f"Remove {self._store.dataset.title}",
            lambda it: project_edits.without_members(it, [it]),
        )

    def _ask_for_name(self, what: str, name: str, edit: Callable[[Dataset, str], Dataset]) -> None:
        def rename(text: str) -> None:
            try:
                self._store.change(f"Rename the {what.lower()}", lambda it: edit(it, text))
            except InputError as error:
                self._warn(str(error))

        ask_for_name(self._window, f"Rename the {what}", "Rename", name, rename)

    def _rename_table(self) -> None:
        self._ask_for_name("Table", self._store.dataset.name, project_edits.with_table_name)

    def _rename_fit(self) -> None:
        self._ask_for_name("Fit", self._store.dataset.member.name, project_edits.with_fit_name)

    def _warn(self, text: str) -> None:
        self._workspace.data_panel.task_bar.notice.show_message(text, Tone.WARNING)

    def _share(self, name: str, is_shared: bool) -> None:
        was_global = bool(inputs.shared_of(self._store.dataset))
        edit = partial(sharing_edits.with_shared, name=name, is_shared=is_shared)
        self._store.change(f"Share {name}" if is_shared else f"Stop sharing {name}", edit)
        if is_shared and not was_global:
            self._show_tab()

    def _show_tab(self) -> None:
        if self.view is not None:
            self._workspace.show_tab(self._workspace.tabs.indexOf(self.view))

    def _show_first_results(self, change: Change) -> None:
        """Those of several members are best seen side by side. The user may then look elsewhere."""
        dataset, tabs = change.after, self._workspace.tabs
        run = dataset.fit.run
        if run is None or len(run.outcomes) < 2 or change.cause == Cause.HISTORY:
            return
        if dataset.fit.id not in self._introduced and tabs.currentIndex() == 0:
            self._show_tab()
        self._introduced.add(dataset.fit.id)

    def _make_list(self) -> None:
        from curvewright.gui.members.project_list import ProjectList

        self.project_list = ProjectList(self._store, self._workspace.data_panel)
        self.project_list.figure_wanted.connect(self.figure_wanted)
        self._workspace.data_panel.put_on_top(self.project_list)

    def _make_tab(self) -> None:
        from curvewright.gui.members.datasets_tab import DatasetsTabController
        from curvewright.gui.members.datasets_view import DatasetsView

        self.view = DatasetsView(self._window)
        self._tab = DatasetsTabController(self._store, self._others, self.view, self)
        self._tab.told.connect(self._workspace.data_panel.task_bar.notice.show_message)
        self._workspace.add_tab(self.view, "Data sets", "Every data set's result, side by side")

    def _follow(self) -> None:
        dataset, tabs = self._store.dataset, self._workspace.tabs
        listed = dataset.datasets
        count = len(listed)
        for action in self._for_several:
            action.setVisible(count > 1)
        self.overlay_action.setVisible(dataset.table_count > 1)
        self.overlay_action.setChecked(dataset.project.overlay)
        self._name_action.setVisible(bool(dataset.member.name))
        title = ": ".join(filter(None, ["Model", shortened(dataset.member.name, 24)]))
        self._workspace.model_dock.setWindowTitle(title)
        self._workspace.model_dock.toggleViewAction().setText("Model")
        self.fit_action.setEnabled(dataset.column(Role.Y) is not None)
        self._tables_action.setEnabled(bool(dataset.source.path))
        place = f"{listed.index(dataset) + 1:,} of {count:,}" if count > 1 else ""
        self._workspace.data_panel.title.set_detail(place)
        can_share = dataset.setup.shared or any(it.series.id != dataset.series.id for it in listed)
        self._rows.show_shared(inputs.ticked(dataset) if can_share else None)
        if (count > 1 or dataset.project.named_figures) and self.project_list is None:
            self._make_list()
        if count > 1 and self.view is None:
            self._make_tab()
        if self.view is not None:
            self._workspace.give_room(self.view, min(20 + 3 * count, _TAB_PERCENT))
        if self.view is not None and tabs.isTabVisible(tabs.indexOf(self.view)) != (count > 1):
            tabs.setTabVisible(tabs.indexOf(self.view), count > 1)
