"""The commands for whole columns: roles, names, formulas, kinds and sorting."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from curvewright.data.table import Role
from curvewright.gui.clipboard import local_decimal
from curvewright.gui.store import Store
from curvewright.gui.table.data_panel import DataPanel
from curvewright.gui.table.table_edits import TableEditor
from curvewright.gui.table.table_model import ROLE_CHIPS
from curvewright.gui.widgets.actions import command, menu_of, separator
from curvewright.project.edits import cell_edits, column_edits, role_edits

if TYPE_CHECKING:
    from curvewright.gui.table.column_dialog import ColumnDialog

_ROLES = {
    Role.X: "&X: what was varied",
    Role.Y: "&Y: what was measured",
    Role.REPLICATE: "Re&plicate: the Y to its left, measured again",
    Role.SIGMA_Y: "±Y: the &errors of Y",
    Role.SIGMA_X: "±X: the e&rrors of X",
    Role.TRIALS: "Tr&ials: Y counts the successes among them",
    Role.GROUP: "&Group: a curve for each label",
    Role.LABEL: "&Label: names the points",
    Role.NONE: "&Unused",
}
_FOR_MANY = (Role.REPLICATE, Role.FURTHER_Y, Role.OUTPUT, Role.NONE)
_RARER_ROLES = {
    Role.OUTPUT: (
        "Fitted &together with Y",
        "The model has a line with this column's name, and one set of parameters for both",
    ),
    Role.IMAGINARY: ("&Imaginary part: Y is the real part", "Such as Z″ or −Z″ beside Z′"),
    Role.PHASE: (
        "&Phase: Y is the magnitude or the gain",
        "In degrees or radians, as its unit says",
    ),
    Role.RESPONSE: (
        "&Response of the instrument",
        "The model is convolved with it, as in convolve(A*exp(-x/tau), irf)",
    ),
}


class ColumnCommands(QObject):
    def __init__(self, store: Store, panel: DataPanel, editor: TableEditor) -> None:
        super().__init__(editor)
        self._store, self._panel, self._editor = store, panel, editor
        self.dialog: ColumnDialog | None = None
        self.role_menu = menu_of(panel, "Column &Role")
        self.add = command(self, "&Add Column", self._add, tip="Add an empty column")
        self.add.setIconText("+ Column")
        self.compute = command(
            self,
            "Add &Computed Column…",
            partial(self.edit_column, None),
            tip="Add a column from a formula, such as 1/T or ln(I), with its errors",
        )
        self.compute.setIconText("ƒ Formula")
        self._kind = command(self, "Treat as Te&xt", self._switch_kind)
        self._of_one = [
            self.role_menu.menuAction(),
            command(self, "&Name, Unit and Formula…", lambda: self.edit_column(self._current())),
            self._kind,
            separator(self),
            command(self, "&Sort Ascending", partial(self._sort, descending=False)),
            command(self, "Sort &Descending", partial(self._sort, descending=True)),
            separator(self),
            command(self, "Insert Column to the &Left", self._insert),
            command(self, "Delete C&olumns", self._delete),
        ]
        self.actions: list[QAction] = [*self._of_one, self.add, self.compute]
        self.role_menu.aboutToShow.connect(lambda: self._fill(self.role_menu, self._current()))
        self.chip_menu = menu_of(panel)
        panel.grid.header.role_clicked.connect(self._offer_roles)
        panel.grid.header.sectionDoubleClicked.connect(self._edit_by_header)

    def update(self) -> None:
        columns, chosen = self._store.dataset.table.columns, self._panel.grid.selected_columns()
        for action in self._of_one:
            action.setEnabled(bool(chosen))
        self.add.setEnabled(bool(columns))
        self.compute.setEnabled(bool(columns))
        holds_text = bool(chosen) and not columns[self._current()].is_numeric
        self._kind.setText("Treat as Num&bers" if holds_text else "Treat as Te&xt")

    def _current(self) -> int:
        chosen, cursor = self._panel.grid.selected_columns(), self._panel.grid.currentIndex()
        return cursor.column() if cursor.column() in chosen else chosen[0]

    def _offer_roles(self, index: int, place: QPoint) -> None:
        self._fill(self.chip_menu, index)
        self.chip_menu.popup(place)

    def _fill(self, menu: QMenu, index: int) -> None:
        dataset = self._store.dataset
        is_numeric, own = dataset.table.columns[index].is_numeric, dataset.roles[index]
        if self._panel.grid.cells.chip(index) == ROLE_CHIPS[Role.REPLICATE]:
            own = Role.REPLICATE
        menu.clear()
        for role, text in _ROLES.items():
            if role == Role.NONE and (use := self._panel.grid.cells.use(index)):
                text = f"&No role in this fit: {use.word}"
            choose = partial(self._set_role, index, role, False)
            action = command(menu, text, choose, checked=role == own)
            action.setEnabled(is_numeric or role in (Role.GROUP, Role.LABEL, Role.NONE))
            menu.addAction(action)
        if is_numeric and own != Role.X and Role.X in dataset.roles:
            tip = "For a model of several variables"
            another = partial(self._set_role, index, Role.X, True)
            menu.addActions([separator(menu), command(menu, "&Another X", another, tip=tip)])
        if is_numeric and own != Role.Y and Role.Y in dataset.roles:
            tip = "Fit this column with the same model too"
            further = partial(self._set_role, index, Role.FURTHER_Y, True)
            menu.addAction(
                command(menu, "An&other Y", further, tip=tip, checked=own == Role.FURTHER_Y)
            )
        if own != Role.GROUP and Role.GROUP in dataset.roles:
            tip = "A curve for each combination of labels"
            crossed = partial(self._set_role, index, Role.GROUP, True)
            menu.addAction(command(menu, "Ano&ther Group", crossed, tip=tip))
        if is_numeric:
            self._add_rarer_roles(menu, index, own)

    def _add_rarer_roles(self, menu: QMenu, index: int, own: Role) -> None:
        """One step deeper, except for the one that the column has."""
        deeper = menu.findChild(QMenu) or menu_of(menu, "&More Roles")
        deeper.clear()
        menu.addSeparator()
        for role, (text, tip) in _RARER_ROLES.items():
            holder = menu if role == own else deeper
            choose = partial(self._set_role, index, role, False)
            holder.addAction(command(holder, text, choose, tip=tip, checked=role == own))
        menu.addMenu(deeper)

    def _set_role(self, index: int, role: Role, another: bool) -> None:
        """A role that many columns can have goes to all that are selected with this one."""
        chosen = self._panel.grid.selected_columns()
        is_for_many = role in _FOR_MANY and index in chosen
        indices = (
            chosen if is_for_many and len(chosen) < len(self._store.dataset.roles) else [index]
        )
        edit = partial(role_edits.set_roles, indices=indices, role=role, another=another)
        self._editor.apply("Change Role", edit, at_once=not self._store.dataset.computed)

    def _add(self) -> None:
        count = len(self._store.dataset.roles)
        edit = partial(column_edits.insert_column, index=count)
        self._editor.apply("Add Column", edit, at_once=True)
        self._panel.grid.go_to(0, count)
        self._panel.grid.setFocus()

    def _insert(self) -> None:
        edit = partial(column_edits.insert_column, index=self._current())
        self._editor.apply("Insert Column", edit, at_once=True)

    def _delete(self) -> None:
        edit = partial(column_edits.delete_columns, indices=self._panel.grid.selected_columns())
        self._editor.apply("Delete Columns", edit)

    def _sort(self, descending: bool) -> None:
        index, table = self._current(), self._store.dataset.table
        self._editor.apply_noted(
            "Sort",
            lambda dataset, tick: (cell_edits.sort_rows(dataset, index, descending, tick), ""),
            table.row_count * len(table.columns),
        )

    def _switch_kind(self) -> None:
        index = self._current()
        if self._store.dataset.table.columns[index].is_numeric:
            self._editor.apply("Treat as Text", partial(column_edits.as_text, index=index))
        else:
            edit = partial(column_edits.as_numbers, index=index, local=local_decimal())
            self._editor.apply("Treat as Numbers", edit)

    def _edit_by_header(self, index: int) -> None:
        """The first of the two clicks has selected every point, which nobody meant."""
        self._panel.grid.clearSelection()
        self._store.select(np.empty(0, np.intp))
        self.edit_column(index)

    def edit_column(self, index: int | None) -> None:
        from curvewright.gui.table.column_form import open_column_dialog

        self.dialog = open_column_dialog(self._panel, self._store.dataset, index, self._editor)
