"""The Data sets tab, and the fits of data sets that are not on show."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal

from curvewright.errors import InputError
from curvewright.fitting.result import Status
from curvewright.gui.engine import Engine
from curvewright.gui.events import delay, on_event
from curvewright.gui.members.datasets_view import DatasetsView
from curvewright.gui.members.rows_table import WAITING
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Tone
from curvewright.models.language.rewriting import in_x
from curvewright.project import inputs, outputs, sharing
from curvewright.project.batch import results
from curvewright.project.batch.running import row_of
from curvewright.project.batch.sources import Source
from curvewright.project.edits import fit_edits
from curvewright.project.state import BatchRow, Dataset, Document, FitRecord
from curvewright.wording.summary import cost_title
from curvewright.wording.text import counted

_PAUSE_MS = 60
_APART = "Tick Shared beside a parameter to fit them together."
_TOGETHER = "The ticked data sets are fitted together."
_SNAPSHOT = (
    "These values are a snapshot, which later fits leave as it is. "
    "To renew it, go back to a fitted data set and plot the values again."
)


def _row(dataset: Dataset) -> BatchRow:
    if (result := inputs.current_result(dataset)) is None:
        why = "Out of date" if dataset.record else "Not fitted"
        return BatchRow(dataset.name, dataset.source, why, WAITING)
    row = row_of(Source(dataset.name, dataset.source), dataset, result)
    row = replace(row, formula=in_x(result.model))
    if (joint := result.joint) is None:
        return row
    message = joint.doubt or (result.message if result.failed else "")
    return replace(row, chi2=joint.chi2, message=message, doubtful=bool(result.findings))


def _with_record(document: Document, name: str, record: FitRecord) -> Document:
    """Dropped if its data set has gone, has changed, or has been fitted meanwhile."""
    found = list(document.datasets)
    for index, each in enumerate(found):
        is_wanted = each.name == name and inputs.fingerprint(each) == record.fingerprint
        if is_wanted and inputs.current_result(each) is None:
            found[index] = fit_edits.with_fit(each, record)
            return replace(document, datasets=tuple(found))
    return document


class DatasetsTabController(QObject):
    told = Signal(str, object)
    """News for the user, and its ``Tone``."""

    def __init__(self, store: Store, view: DatasetsView, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._view = store, view
        self._engine = Engine(self)
        self._waiting: list[str] = []
        self._origin = store.history.origin
        self._known: dict[Dataset, BatchRow] = {}
        self._refusals: dict[str, tuple[str, str]] = {}
        """By name: the fingerprint that could not be fitted, and why."""
        self._timer = delay(self, _PAUSE_MS, self._redraw)
        view.table.picked.connect(store.switch)
        view.table.cells.ticked.connect(self._set_member)
        view.all_button.clicked.connect(self._fit_all)
        view.results_button.clicked.connect(self._plot_values)
        on_event(view, self._redraw, QEvent.Type.Show)
        store.changed.connect(self._follow)

    def fit_later(self, names: Iterable[str]) -> None:
        """One after another, and each on its own."""
        self._origin = self._store.history.origin
        self._waiting = list(dict.fromkeys([*self._waiting, *names]))
        if not self._engine.busy:
            self._fit_next()

    def _fit_next(self) -> None:
        document = self._store.document
        by_name = {each.name: each for each in document.datasets}
        while self._waiting:
            dataset = by_name.get(self._waiting.pop(0))
            if dataset and dataset.model.formula.strip() and not dataset.shared:
                is_on_show = dataset is document.dataset
                if not is_on_show and inputs.current_result(dataset) is None:
                    self._fit(dataset)
                    return

    def _fit(self, dataset: Dataset) -> None:
        def done(record: FitRecord) -> None:
            if record.result.status != Status.CANCELLED:
                self._store.change(None, partial(_with_record, name=dataset.name, record=record))
                self._fit_next()

        def refused(error: InputError) -> None:
            self._refusals[dataset.name] = inputs.fingerprint(dataset), str(error)
            self._known.pop(dataset, None)
            self._follow()
            self._fit_next()

        self._engine.submit(
            lambda channel: outputs.fitted(dataset, cancelled=channel.cancelled),
            done,
            refused=refused,
        )

    def _fit_all(self) -> None:
        self._store.change("Use the model for all", sharing.with_model_for_all)
        document = self._store.document
        self.fit_later(each.name for each in document.datasets)
        takers = len(sharing.open_to_model(document))
        news = f"This model is now that of {counted(takers, 'other data set')}."
        if left := len(document.datasets) - 1 - takers:
            news = news if takers else "No other data set can take this model."
            news += f" Left alone for other units or variables, or a global fit: {left:,}."
        self.told.emit(news, Tone.INFO)

    def _set_member(self, index: int, is_member: bool) -> None:
        label = "Join the global fit" if is_member else "Leave the global fit"
        try:
            self._store.change(
                label, partial(sharing.with_member, index=index, is_member=is_member)
            )
        except InputError as error:
            self.told.emit(str(error), Tone.WARNING)
        self._redraw()

    def _alike(self) -> list[BatchRow]:
        """The rows that have the active data set's model and units."""
        rows = [self._row_of(each) for each in self._store.document.datasets]
        own = rows[self._store.document.active]
        kind = list(own.values), own.units, own.formula
        return [
            row for row in rows if own.values and (list(row.values), row.units, row.formula) == kind
        ]

    def _plot_values(self) -> None:
        if len(rows := self._alike()) > 1:
            self._store.change("Plot the values", partial(results.with_snapshot, rows=rows))
            self.told.emit(_SNAPSHOT, Tone.INFO)

    def _follow(self) -> None:
        if self._store.history.origin is not self._origin:
            self._origin, self._waiting = self._store.history.origin, []
            self._engine.drop()
        if not self._view.isVisible():
            self._known = {}
        elif len(self._store.document.datasets) != self._view.table.cells.rowCount():
            self._redraw()  # At once, or a click could fall on a data set that has gone.
        elif not self._timer.isActive():
            self._timer.start()

    def _row_of(self, dataset: Dataset) -> BatchRow:
        if (row := self._known.get(dataset)) is None:
            row, refusal = _row(dataset), self._refusals.get(dataset.name)
            if row.status == WAITING and refusal and refusal[0] == inputs.fingerprint(dataset):
                row = replace(row, status="", message=refusal[1])
        return row

    def _redraw(self) -> None:
        document, view = self._store.document, self._view
        self._known = {each: self._row_of(each) for each in document.datasets}
        members = {index for index, each in enumerate(document.datasets) if sharing.ticked(each)}
        shared = next((each.shared for each in document.datasets if each.shared), ())
        costs = [
            cost_title(each, each.record.result) if each.record and row.values else ""
            for each, row in self._known.items()
        ]
        view.table.show_rows(list(self._known.values()), members or None, shared, costs)
        view.table.mark(document.active)
        view.hint.show_with_tip(_TOGETHER if members else _APART)
        view.all_button.setVisible(not document.dataset.shared)
        view.all_button.setEnabled(bool(document.dataset.model.formula.strip()))
        view.results_button.setEnabled(len(self._alike()) > 1)
