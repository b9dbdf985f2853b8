"""The error chooser: its edits, and the loading of a covariance matrix."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from curvewright.data.options import Reading
from curvewright.data.reading import read_file, read_text
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.combinations import Option
from curvewright.gui import clipboard
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.files.file_prompts import Wanted, ask_what_to_open
from curvewright.gui.model.error_chooser import ErrorChooser, ErrorDisplay
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.project import error_inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import error_edits, fit_edits, suggested_sigma
from curvewright.project.state import Covariance
from curvewright.wording.summary import error_options_as_text


def _display(dataset: Dataset) -> ErrorDisplay:
    y, trials, covariance = dataset.column(Role.Y), dataset.column(Role.TRIALS), dataset.covariance
    size = len(covariance.matrix) if covariance else 0
    pairs = zip(dataset.table.columns, dataset.roles, strict=True)
    setup, replicates = (
        error_inputs.errors_in_effect(dataset),
        error_inputs.replicates_column(dataset),
    )
    return ErrorDisplay(
        replace(setup, kind=dataset.errors.kind) if dataset.errors.awaits_constant else setup,
        Role.SIGMA_Y in dataset.roles,
        y.unit if y else "",
        {option: error_inputs.obstacle(dataset, option) for option in Option},
        error_options_as_text(dataset),
        f"{size:,} × {size:,}, {Path(covariance.source).name}" if covariance else "",
        [each.name for each, role in pairs if each.is_numeric and role not in (Role.X, Role.Y)],
        trials.name if trials else "",
        replicates.name if replicates else "",
        Role.SIGMA_X in dataset.roles,
        dataset.series.is_complex,
    )


class ErrorsController(QObject):
    def __init__(self, store: Store, chooser: ErrorChooser, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._chooser = store, chooser
        self._engine = Engine(self)
        self._shown: ErrorDisplay | None = None
        chooser.chosen.connect(self._set_errors)
        chooser.trials_column_chosen.connect(self._set_trials_column)
        chooser.load.clicked.connect(self._ask_for_matrix)
        chooser.paste.clicked.connect(self._paste_matrix)
        store.changed.connect(self._redraw)
        self._redraw()

    def _set_errors(self, field: str, value: Any) -> None:
        def edit(dataset: Dataset) -> Dataset:
            if field == "kind":
                return suggested_sigma.with_kind(dataset, value)
            if field == "constant":
                return suggested_sigma.with_constant(dataset, value)
            return fit_edits.with_errors(dataset, **{field: value})

        self._store.edit("Set the errors", edit)

    def _set_trials_column(self, name: str) -> None:
        self._store.edit("Set the trials", partial(error_edits.with_trials_column, name=name))

    def _ask_for_matrix(self) -> None:
        folder, title = Path(self._store.dataset.source.path).parent, "Load a Covariance Matrix"
        ask_what_to_open(self._chooser, title, folder, self._load_matrix, Wanted.ExistingFile)

    def _load_matrix(self, paths: Sequence[str]) -> None:
        path = Path(paths[0])
        self._take_matrix(lambda job: read_file(path, progress=job.tick), str(path))

    def _paste_matrix(self) -> None:
        if (data := clipboard.pasted()).size():
            self._take_matrix(
                lambda job: read_text(clipboard.decoded(data), progress=job.tick), "pasted"
            )
        else:
            self._refuse(InputError("The clipboard holds no text."))

    def _take_matrix(self, read: Callable[[Channel], Reading], source: str) -> None:
        table, complaint = self._store.dataset.table, self._chooser.complaint

        def done(covariance: Covariance) -> None:
            if self._store.dataset.table is not table:
                self._refuse(InputError("The table changed meanwhile. Load the matrix again."))
                return
            complaint.clear()
            edit = partial(error_edits.with_covariance, covariance=covariance)
            self._store.edit("Set the covariance matrix", edit)

        complaint.show_message("Reading the matrix…", Tone.WAITING, [Offer("Stop", self._stop)])
        self._engine.submit(
            lambda job: error_edits.covariance_from(read(job), table.row_count, source),
            done,
            refused=self._refuse,
        )

    def _stop(self) -> None:
        self._engine.drop()
        self._chooser.complaint.clear()

    def _refuse(self, error: InputError) -> None:
        self._chooser.complaint.show_error(error)

    def _redraw(self) -> None:
        if (display := _display(self._store.dataset)) != self._shown:
            self._shown = display
            self._chooser.show_errors(display)
