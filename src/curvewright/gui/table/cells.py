"""Edits the table as a spreadsheet would, and shares its selection with the plot."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QAction, QKeySequence

from curvewright.arrays import Indices
from curvewright.data.options import Reading, ReadOptions
from curvewright.data.progress import Tick
from curvewright.data.reading import scan_text
from curvewright.gui import clipboard
from curvewright.gui.clipboard import local_decimal
from curvewright.gui.files.importing import ImportPreview, skipped_note
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.table.columns import ColumnCommands
from curvewright.gui.table.data_panel import DataPanel
from curvewright.gui.table.prepare_menu import PrepareMenu
from curvewright.gui.table.table_edits import TableEditor
from curvewright.gui.widgets.actions import command, menu_of, separator
from curvewright.gui.widgets.notice import Offer
from curvewright.project.edits import cell_edits, plot_edits
from curvewright.project.edits.cell_edits import CellRange
from curvewright.project.edits.column_edits import empty_dataset
from curvewright.project.history import Origin
from curvewright.project.importing import AUTOMATIC, Attempt, Importer
from curvewright.project.opening import dataset_from
from curvewright.project.table import layout
from curvewright.project.table.cell_text import ambiguity_note, block_text
from curvewright.project.table.reloading import with_model_of, with_table_of
from curvewright.project.table.uses import constant_columns

_KEYS = QKeySequence.StandardKey
if TYPE_CHECKING:
    from curvewright.data.finding.sources import Scan

_PASTED = "Pasted data"
_CHARACTERS_PER_CELL = 8
_HEAD = 10_000
"""Bytes of a paste that tell what it is."""


def _same_cells(change: Change) -> bool:
    """Whether the other Y columns are the same, with the same cells left out."""
    before, after = (
        [(each.series.roles, id(each.series.excluded_cells)) for each in dataset.setup.members]
        for dataset in (change.before, change.after)
    )
    return before == after


class TableController(QObject):
    def __init__(self, store: Store, panel: DataPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._panel, self._grid = store, panel, panel.grid
        self._editor = TableEditor(store, panel.task_bar, self)
        self.columns = ColumnCommands(store, panel, self._editor)
        self.preview = ImportPreview(store.engine, panel)
        self._make_actions()
        self.prepare = PrepareMenu(store, panel, self._editor)
        self.data_actions.append(prepare := self.prepare.menuAction())
        self.cell_menu = menu_of(panel, "", self.edit_actions, self._row_actions, [prepare])
        self.column_menu = menu_of(panel, "", self.columns.actions, [prepare])
        panel.set_buttons([self.columns.add, self.columns.compute])
        panel.cell_menu_requested.connect(self.cell_menu.popup)
        panel.column_menu_requested.connect(self.column_menu.popup)
        self._grid.cells.typed.connect(self._type)
        self._grid.rows_picked.connect(self._pick)
        store.selection_changed.connect(self._show_selection)
        store.changed.connect(self._on_change)
        store.engine.busy_changed.connect(self._grid.cells.set_locked)
        panel.set_dataset(store.dataset, afresh=True)
        self._update_actions()

    def _make_actions(self) -> None:
        cut = command(self, "Cu&t", partial(self._copy, cut=True), _KEYS.Cut)
        copy = command(self, "&Copy", self._copy, _KEYS.Copy)
        clear = command(self, "C&lear Cells", self._clear)
        clear.setShortcuts([QKeySequence(_KEYS.Delete), QKeySequence("Backspace")])
        titled = command(self, "Copy with &Headers", partial(self._copy, titles=True))
        self.paste_action = command(self, "&Paste", self._paste, _KEYS.Paste)
        self._select_all = command(self, "Select &All Cells", self._grid.selectAll)
        self._insert = command(self, "&Insert Rows Above", self._insert_rows, "Ctrl++")
        delete = command(self, "Delete Ro&ws", self._delete_rows, "Ctrl+-")
        self._exclude = command(self, "&Exclude Rows from the Fit", self._switch_exclusion)
        self._of_rows = [cut, copy, titled, clear, self._insert, delete, self._exclude]
        # Elsewhere in the window, these keys belong to whatever has the focus.
        for action in self._of_rows:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._grid.addActions([*self._of_rows, self.paste_action])
        self._row_actions = [self._insert, delete, self._exclude]
        self.edit_actions: list[QAction] = [cut, copy, titled, self.paste_action, clear]
        self.edit_actions.append(self._select_all)
        self.data_actions: list[QAction] = [self._insert, delete, separator(self)]
        self.data_actions += self.columns.actions

    def start_empty_table(self) -> None:
        dataset = with_model_of(empty_dataset(), self._store.dataset)
        self._store.open("New Table", dataset)
        self._grid.go_to(0, 0)
        self._grid.setFocus()

    def _on_change(self, change: Change) -> None:
        before, after = change.before, change.after
        is_same = before.sheet is after.sheet and before.series.excluded is after.series.excluded
        is_same &= not after.has_further_y or before.setup is after.setup or _same_cells(change)
        is_same &= before.series.excluded_cells is after.series.excluded_cells
        is_same &= constant_columns(before) == constant_columns(after)
        is_same &= len(before.project.fits) == len(after.project.fits)
        if not is_same or before.roles != after.roles:
            self._panel.set_dataset(after, afresh=change.cause == Cause.RESET or change.switched)
            if change.cause == Cause.EDIT and len(after.computed) > len(before.computed):
                self._grid.reveal_column(layout.names_of(after).index([*after.computed][-1]))
            self._store.select(self._grid.selected_rows())
            self._update_actions()

    def _pick(self, rows: Indices) -> None:
        self._store.select(rows)
        self._update_actions()

    def _show_selection(self) -> None:
        # The store clears its selection before it announces a table of another length.
        if self._grid.cells.dataset.table is self._store.dataset.table:
            rows = self._store.selection
            if not np.array_equal(rows, self._grid.selected_rows()):
                self._grid.finish_typing()
                self._grid.show_selection(rows)
                self._store.select(rows)
            self._update_actions()

    def _update_actions(self) -> None:
        dataset, rows = self._store.dataset, self._store.selection
        for action in self._of_rows:
            action.setEnabled(len(rows) > 0)
        self._select_all.setEnabled(dataset.table.row_count > 0)
        names = self._chosen_y_columns()
        noun = "Cells" if names else "Rows"
        if len(rows) and plot_edits.all_cells_excluded(dataset, names, rows):
            self._exclude.setText(f"Incl&ude {noun} in the Fit")
        else:
            self._exclude.setText(f"&Exclude {noun} from the Fit")
        self.columns.update()

    def _type(self, row: int, index: int, text: str) -> None:
        edit = partial(cell_edits.type_cell, row=row, index=index, text=text, local=local_decimal())
        table = self._store.dataset.table
        self._editor.apply("Type in Cell", edit, at_once=True)
        after = self._store.dataset.table
        is_number = after is not table and after.columns[index].is_numeric
        if is_number and (note := ambiguity_note([text], local_decimal())):
            self._editor.tell(note)

    def _clear(self) -> None:
        edit = partial(cell_edits.clear_cells, areas=self._grid.areas())
        self._editor.apply("Clear Cells", edit)

    def _insert_rows(self) -> None:
        rows = self._store.selection
        edit = partial(cell_edits.insert_rows, at=int(rows[0]), count=len(rows))
        self._editor.apply("Insert Rows", edit)

    def _delete_rows(self) -> None:
        rows, column = self._store.selection, max(self._grid.currentIndex().column(), 0)
        self._editor.apply("Delete Rows", partial(cell_edits.delete_rows, rows=rows))
        self._grid.go_to(int(rows[0]), column)

    def _switch_exclusion(self) -> None:
        rows, names = self._store.selection, self._chosen_y_columns()
        exclude = not plot_edits.all_cells_excluded(self._store.dataset, names, rows)
        edit = partial(plot_edits.set_rows_excluded, rows=rows, excluded=exclude)
        if names:
            edit = partial(plot_edits.set_cells_excluded, names=names, **edit.keywords)
        label = f"{'Exclude' if exclude else 'Include'} {'Cells' if names else 'Rows'}"
        self._editor.apply(label, edit, at_once=True)

    def _chosen_y_columns(self) -> list[str]:
        """The selected ones, if they are only some of the fit's. Otherwise whole rows are meant."""
        dataset = self._store.dataset
        fitted = dataset.setup.y_places[dataset.sheet.id, dataset.series.group]
        if len(fitted) < 2 or self._grid.cells.dataset.table is not dataset.table:
            return []
        names = [dataset.table.columns[index].name for index in self._grid.selected_columns()]
        return names if set(names) < set(fitted) else []

    def _copy(self, *, titles: bool = False, cut: bool = False) -> None:
        table, rows, areas = self._store.dataset.table, self._store.selection, self._grid.areas()
        columns = [table.columns[index] for index in self._grid.selected_columns()]
        decimal = local_decimal()

        def work(tick: Tick) -> QByteArray:
            text = block_text(columns, rows, titles=titles, decimal=decimal, tick=tick)
            return clipboard.encoded(text, tick)

        def finish(data: QByteArray) -> None:
            clipboard.copy_text(data)
            if cut and self._store.dataset.table is table:
                self._editor.apply("Cut", partial(cell_edits.clear_cells, areas=areas))

        self._editor.run("Copy", work, finish, len(rows) * len(columns))

    def _paste(self) -> None:
        data, dataset = clipboard.pasted(), self._store.dataset
        head = clipboard.decoded(data.left(_HEAD)).strip()
        if not head and data.size() <= _HEAD:
            self._editor.tell("The clipboard holds no text.")
        elif not dataset.table.columns or self._starts_table(head):
            self._paste_table(data)
        else:
            area, local = self._paste_area(), local_decimal()
            self._editor.apply_noted(
                "Paste",
                lambda dataset, tick: cell_edits.paste(
                    dataset, clipboard.decoded(data), area, local, tick
                ),
                max(data.size() // _CHARACTERS_PER_CELL, len(area.rows), dataset.table.row_count),
            )

    def _starts_table(self, head: str) -> bool:
        """Whether several columns are going into a table that nobody has touched."""
        dataset, lines = self._store.dataset, head.splitlines()
        is_untouched = layout.names_of(dataset) == layout.names_of(empty_dataset())
        is_wide = len(lines) > 1 and any(mark in lines[1].strip() for mark in "\t; ")
        at_start = self._grid.currentIndex().column() <= 0
        return is_untouched and not dataset.table.row_count and is_wide and at_start

    def _paste_area(self) -> CellRange:
        """With nothing selected, what is pasted goes below the last row."""
        rows, columns = self._store.selection, self._grid.selected_columns()
        return CellRange(
            rows if len(rows) else np.array([self._store.dataset.table.row_count]), columns or [0]
        )

    def _paste_table(self, data: QByteArray) -> None:
        def scan(options: ReadOptions, tick: Tick) -> "Scan":
            return scan_text(clipboard.decoded(data), options, tick)

        importer = Importer(_PASTED, scan)

        def read(tick: Tick) -> tuple[Attempt, Reading]:
            attempt = importer.attempt(AUTOMATIC, tick)
            return attempt, attempt.reading

        def finish(outcome: tuple[Attempt, Reading]) -> None:
            attempt, reading = outcome
            preview = partial(self.preview.show, importer, self._take_pasted, attempt)
            if attempt.needs_a_look:
                preview()
                return
            self._take_pasted(reading, 0)
            if note := skipped_note(reading, 0):
                self._editor.tell(note, Offer("Import Options…", preview))

        cells = data.size() // _CHARACTERS_PER_CELL
        self._editor.run("Paste", read, finish, cells)

    def _take_pasted(self, reading: Reading, index: int) -> None:
        old = self._store.dataset
        dataset = with_model_of(dataset_from(reading.tables[index], _PASTED), old)
        if old.table_count == 1:
            self._store.open("Paste", dataset, Origin(saved=None))
        elif old.table.row_count:  # Another data set came on show while the text was being read.
            self._store.add(dataset, label="Paste")
        else:
            self._store.edit("Paste", partial(with_table_of, fresh=dataset))
