"""The Data sets tab: every member of every fit, with its result."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal

from curvewright.errors import InputError
from curvewright.gui.events import delay, on_event
from curvewright.gui.members.datasets_view import DatasetsView
from curvewright.gui.members.rows_table import WAITING
from curvewright.gui.model.other_fits import OtherFits
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Tone
from curvewright.models.language.rewriting import in_x
from curvewright.project import fingerprints, inputs
from curvewright.project.batch import results
from curvewright.project.batch.rows import BatchRow, row_of
from curvewright.project.batch.sources import BatchItem
from curvewright.project.dataset import Dataset
from curvewright.project.edits import sharing_edits
from curvewright.project.state import FitRecord
from curvewright.wording.summary import cost_title
from curvewright.wording.text import counted

_PAUSE_MS = 60
_APART = "Tick Shared beside a parameter to fit them together."
_TOGETHER = "The ticked data sets are fitted together."
_SNAPSHOT = (
    "These values are a snapshot, which later fits leave as it is. "
    "To renew it, go back to a fitted data set and plot the values again."
)


def _row(dataset: Dataset, refusal: str) -> BatchRow:
    source = BatchItem(dataset.title, dataset.source.path)
    if (result := fingerprints.current_result(dataset)) is None:
        why = "Out of date" if dataset.record else "Not fitted"
        return BatchRow(*source, refusal or why, "" if refusal else WAITING)
    row = row_of(source, FitRecord(result, "", units=inputs.units_of(dataset, result.model)))
    row = replace(row, formula=in_x(result.model))
    if (joint := result.joint) is None:
        return row
    message = joint.doubt or (result.message if result.failed else "")
    return replace(row, chi2=joint.chi2, message=message, doubtful=bool(result.findings))


def _alike(rows: list[BatchRow], place: int) -> list[BatchRow]:
    """Those that have the model and the units of the one at this place."""
    own = rows[place]
    kind = list(own.values), own.units, own.formula
    return [it for it in rows if own.values and (list(it.values), it.units, it.formula) == kind]


def _ticks(dataset: Dataset) -> list[bool]:
    """For each row, whether it is in a global fit that is on show."""
    is_global = bool(inputs.ticked(dataset))
    return [is_global and each.place == dataset.place for each in dataset.datasets]


class DatasetsTabController(QObject):
    told = Signal(str, object)
    """News for the user, and its ``Tone``."""

    def __init__(
        self, store: Store, others: OtherFits, view: DatasetsView, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._store, self._others, self._view = store, others, view
        self._known: dict[object, BatchRow] = {}
        self._ticks: list[bool] = []
        self._timer = delay(self, _PAUSE_MS, self._redraw)
        view.table.picked.connect(store.switch)
        view.table.cells.ticked.connect(self._set_member)
        view.own_formula.clicked.connect(self._set_own_formula)
        view.all_button.clicked.connect(self._fit_all)
        view.results_button.clicked.connect(self._plot_values)
        on_event(view, self._redraw, QEvent.Type.Show)
        store.changed.connect(self._follow)
        others.refused.connect(self._follow)

    def _fit_all(self) -> None:
        takers = len(sharing_edits.without_model(self._store.dataset))
        self._store.change("Use the model for all", sharing_edits.with_model_for_blanks)
        self._others.fit_all()
        news = f"This model went to {counted(takers, 'data set')} that had none. " if takers else ""
        self.told.emit(f"{news}Each is fitted with its own model.", Tone.INFO)

    def _set_member(self, index: int, is_member: bool) -> None:
        def edit(dataset: Dataset) -> Dataset:
            return sharing_edits.with_membership(dataset, dataset.datasets[index], is_member)

        try:
            self._store.change("Join the global fit" if is_member else "Leave the global fit", edit)
        except InputError as error:
            self.told.emit(str(error), Tone.WARNING)
        self._redraw()

    def _set_own_formula(self, is_own: bool) -> None:
        label = "Give it a formula of its own" if is_own else "Use the others' formula"
        self._store.change(label, partial(sharing_edits.with_own_formula, is_own=is_own))
        self._redraw()

    def _rows(self) -> list[BatchRow]:
        """Only those that have changed are made again."""
        known, self._known = self._known, {}
        for each in self._store.dataset.datasets:
            refusal = self._others.scheduler.refusal(each)
            units = [
                (name, it.unit) for name, it in each.model.parameters.items() if it.unit is not None
            ]
            key = (
                each.key,
                each.record,
                each.title,
                id(each.table),
                fingerprints.fingerprint(each),
                refusal,
                *units,
            )
            self._known[key] = known.get(key) or _row(each, refusal)
        return list(self._known.values())

    def _plot_values(self) -> None:
        dataset = self._store.dataset
        if len(rows := _alike(self._rows(), dataset.datasets.index(dataset))) > 1:
            self._store.change("Plot the values", partial(results.with_snapshot, rows=rows))
            self.told.emit(_SNAPSHOT, Tone.INFO)

    def _follow(self) -> None:
        if not self._view.isVisible():
            self._known = {}
        elif _ticks(self._store.dataset) != self._ticks:
            self._redraw()  # At once, or a click could fall on a row or a tick that has changed.
        elif not self._timer.isActive():
            self._timer.start()

    def _redraw(self) -> None:
        dataset, view, rows = self._store.dataset, self._view, self._rows()
        listed, self._ticks = dataset.datasets, _ticks(dataset)
        members = {index for index, is_ticked in enumerate(self._ticks) if is_ticked}
        is_global = bool(members)
        costs = [
            cost_title(each, each.record.result) if each.record and row.values else ""
            for each, row in zip(listed, rows, strict=True)
        ]
        of_fit = {each.place: inputs.shared_of(each) for each in listed if not each.index}
        shared = [of_fit[each.place] for each in listed]
        view.table.show_rows(rows, members if is_global else None, shared, costs)
        view.table.mark(place := listed.index(dataset))
        view.hint.show_with_tip(_TOGETHER if is_global else _APART)
        view.own_formula.setVisible(is_global and len(members) > 1)
        view.own_formula.setChecked(sharing_edits.has_own_formula(dataset))
        view.all_button.setVisible(not is_global)
        view.all_button.setEnabled(bool(dataset.model.formula.strip()))
        view.results_button.setEnabled(len(_alike(rows, place)) > 1)
