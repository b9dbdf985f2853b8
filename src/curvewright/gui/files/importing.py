"""The import preview: reads a file again whenever the user chooses otherwise."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from curvewright.data.options import COLUMNS, MATRIX, Reading, ReadOptions, Skipped
from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.widgets.dialogs import open_once
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.project.dataset import Dataset
from curvewright.project.importing import AUTOMATIC, Attempt, Importer
from curvewright.project.opening import dataset_from

if TYPE_CHECKING:
    from curvewright.gui.files.import_dialog import ImportDialog

_MOST_DOUBTS = 2
_NO_NAME = re.compile(r"(?:Column )?[-+−]?\d[-+\d.,eE]*")


def skipped_note(reading: Reading, index: int) -> str:
    """What of the file is not in this table, or nothing if that is only comments."""
    skipped, notes = reading.skipped[index], [doubt.text for doubt in reading.doubts]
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
        self._attempt: Attempt | None = None
        self._index = 0

    def show(
        self,
        importer: Importer,
        take: Callable[[Reading, int], None],
        start: Attempt | ReadOptions,
        index: int = 0,
    ) -> None:
        """``take`` gets the reading and the chosen table's index, if the user accepts them."""
        from curvewright.gui.files.import_dialog import ImportDialog

        if self.dialog is not None:
            self.dialog.reject()
        dialog = self.dialog = ImportDialog(self._parent, importer.name)
        self._index, is_changed = index, False

        def read_with(options: ReadOptions) -> None:
            dialog.ok_button.setEnabled(False)
            dialog.set_options(options)
            dialog.task_bar.run(
                self._engine,
                "Reading…",
                lambda channel: importer.attempt(options, channel.tick),
                self._show_attempt,
            )

        def change(options: ReadOptions) -> None:
            nonlocal is_changed
            is_changed = True
            self._index = 0 if options.corrections else self._index
            read_with(options)

        def finish(accepted: int) -> None:
            self._engine.drop()
            chosen, self._attempt, self.dialog = self._attempt, None, None
            if accepted and chosen and isinstance(chosen.outcome, Reading):
                if is_changed:
                    importer.remember(chosen.options)
                take(chosen.outcome, self._index)

        dialog.options_chosen.connect(change)
        dialog.table_chosen.connect(self._show_table)
        dialog.finished.connect(finish)
        open_once(dialog)
        if isinstance(start, Attempt):
            self._show_attempt(start)
        else:
            read_with(start)

    def _show_attempt(self, attempt: Attempt) -> None:
        dialog = self.dialog
        assert dialog is not None
        self._attempt, outcome = attempt, attempt.outcome
        dialog.set_options(attempt.options)
        # Without cells, as in an image, there is nothing to point at.
        dialog.source.setVisible(bool(attempt.scan and attempt.scan.pages))
        if isinstance(outcome, InputError):
            dialog.task_bar.notice.show_error(outcome)
            dialog.set_found((), AUTOMATIC, 0)
            self._show_table(0)
            return
        self._tell(dialog, attempt)
        index = self._index if self._index < len(outcome.tables) else 0
        dialog.set_found(outcome.tables, outcome.options.spelling, index)
        self._show_table(index)

    def _tell(self, dialog: "ImportDialog", attempt: Attempt) -> None:
        doubts, offers = attempt.reading.doubts[:_MOST_DOUBTS], []
        texts = [doubt.text for doubt in doubts]
        if attempt.chosen_for:
            texts.insert(0, f"It is read in the way that you chose for {attempt.chosen_for}.")
        if other := next((doubt.other for doubt in doubts if doubt.other), None):
            sheet = attempt.reading.skipped[0].extent.sheet
            options = replace(attempt.options, landmarks=(), **other)
            options = replace(options, sheet=sheet) if sheet and options.corrections else options
            offers = [Offer("Try the Other Way", partial(dialog.options_chosen.emit, options))]
        if texts:
            tone = Tone.WARNING if doubts else Tone.INFO
            dialog.task_bar.notice.show_message(" ".join(texts), tone, offers)

    def _show_table(self, index: int) -> None:
        if self.dialog is None or self._attempt is None:
            return
        options, scan, outcome, _ = self._attempt
        dataset, skipped, count = Dataset.of(), Skipped(), 0
        if isinstance(outcome, Reading):
            self._index, count = index, len(outcome.tables)
            dataset, skipped = dataset_from(outcome.tables[index], ""), outcome.skipped[index]
        self.dialog.set_table(dataset, skipped)
        self.dialog.source.show_source(scan.pages if scan else (), options, skipped.extent, count)
