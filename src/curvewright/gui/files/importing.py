"""The import preview: reads a file again whenever the user chooses another spelling."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from curvewright.data.options import COLUMNS, MATRIX, Reading, ReadOptions, Skipped
from curvewright.data.progress import Tick
from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.widgets.dialogs import open_once
from curvewright.gui.widgets.notice import Tone
from curvewright.project.dataset import Dataset
from curvewright.project.opening import dataset_from

if TYPE_CHECKING:
    from curvewright.gui.files.import_dialog import ImportDialog

Read = Callable[[ReadOptions, Tick], Reading]
_AUTOMATIC = ReadOptions()
_NO_NAME = re.compile(r"(?:Column )?[-+−]?\d[-+\d.,eE]*")


def skipped_note(reading: Reading, index: int) -> str:
    """What of the file is not in this table, or nothing if that is only comments."""
    skipped, notes = reading.skipped[index], []
    if len(reading.tables) > 1:
        notes.append(f"This is one of {len(reading.tables)} tables.")
    elif skipped.count > skipped.comment_count:
        lines = "1 line was" if skipped.count == 1 else f"{skipped.count:,} lines were"
        notes.append(f"{lines} not part of the table.")
    if skipped.unread_count:
        rows = "1 row has" if skipped.unread_count == 1 else f"{skipped.unread_count:,} rows have"
        notes.append(f"{rows} a cell that is not a number, which was left empty.")
    return " ".join([*notes, skipped.saturation]).strip()


def other_layout(reading: Reading, index: int) -> str | None:
    """The other way to read a matrix, or columns that have only numbers for names."""
    layout, (_, *columns) = reading.options.layout, reading.tables[index].columns
    if layout == COLUMNS and all(_NO_NAME.fullmatch(column.name) for column in columns):
        return MATRIX
    return COLUMNS if layout == MATRIX else None


class ImportPreview(QObject):
    def __init__(self, engine: Engine, parent: QWidget) -> None:
        super().__init__(parent)
        self._engine, self._parent = engine, parent
        self.dialog: ImportDialog | None = None
        self._reading: Reading | None = None
        self._index = 0

    def show(
        self,
        name: str,
        read: Read,
        take: Callable[[Reading, int], None],
        *,
        options: ReadOptions = _AUTOMATIC,
        index: int = 0,
        reading: Reading | None = None,
    ) -> None:
        """``take`` gets the reading and the chosen table's index, if the user accepts them."""
        from curvewright.gui.files.import_dialog import ImportDialog

        if self.dialog is not None:
            self.dialog.reject()
        dialog = self.dialog = ImportDialog(self._parent, name, options)
        self._index = index

        def read_with(options: ReadOptions) -> None:
            dialog.ok_button.setEnabled(False)
            dialog.task_bar.run(
                self._engine,
                "Reading…",
                lambda channel: read(options, channel.tick),
                self._show_reading,
                self._show_refusal,
            )

        def finish(accepted: int) -> None:
            self._engine.drop()
            chosen, self._reading, self.dialog = self._reading, None, None
            if accepted and chosen is not None:
                take(chosen, self._index)

        dialog.options_chosen.connect(read_with)
        dialog.table_chosen.connect(self._show_table)
        dialog.finished.connect(finish)
        if reading is None:
            read_with(options)
        else:
            self._show_reading(reading)
        open_once(dialog)

    def _show_reading(self, reading: Reading) -> None:
        assert self.dialog is not None
        self._reading = reading
        index = self._index if self._index < len(reading.tables) else 0
        if reading.doubt:
            self.dialog.task_bar.notice.show_message(reading.doubt, Tone.WARNING)
        self.dialog.set_found(reading.tables, reading.options, index)
        self._show_table(index)

    def _show_table(self, index: int) -> None:
        if self.dialog is not None and self._reading is not None:
            self._index = index
            dataset = dataset_from(self._reading.tables[index], "")
            self.dialog.set_table(dataset, self._reading.skipped[index])

    def _show_refusal(self, error: InputError) -> None:
        assert self.dialog is not None
        self._reading = None
        self.dialog.task_bar.notice.show_error(error)
        self.dialog.set_found((), _AUTOMATIC, 0)
        self.dialog.set_table(Dataset.of(), Skipped())
