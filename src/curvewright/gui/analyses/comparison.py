"""Compares the pinned fits with each other, and with the fit on show."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject

from curvewright.analysis.comparison.standings import Standing
from curvewright.errors import InputError
from curvewright.gui.analyses.comparison_view import ComparisonRow, ComparisonView
from curvewright.gui.analyses.suggestions import gap_text
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import on_event
from curvewright.gui.model.fit import FitController
from curvewright.gui.store import Store
from curvewright.plotting.style import FIT, further_fit_style
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import pin_edits, project_edits
from curvewright.project.state import FitRecord
from curvewright.reports.comparison_reports import (
    nested_test_words,
    record_of,
    rival_title,
    standings_of,
    totals_of,
)
from curvewright.wording.rounding import chi2_text

_INVITATION = "Pin this fit, then try another model or lock a parameter, to compare the two."
_STALE = "It is a fit of other points or errors, so it is neither drawn nor compared."


def _compared(fits: Sequence[Sequence[Dataset]], channel: Channel) -> list[Standing]:
    return standings_of(fits, channel.cancelled)


def _members(shown: Dataset, fit: Dataset) -> list[Dataset]:
    """Those that count in the comparison, in one order for all the fits."""
    if not pin_edits.is_compared_whole(shown):
        return [fit]
    members = (fit.at(fit.place, fit.setup.places[key]) for key in shown.setup.places)
    return [each for each in members if each.record]


def _criterion(value: float, delta: float) -> str:
    if math.isnan(delta):
        return "–"
    return gap_text(delta) if delta else f"{value:.1f} ★".replace("-", "−")


class ComparisonController(QObject):
    def __init__(
        self, store: Store, fit: FitController, view: ComparisonView, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._store, self._fit, self.view = store, fit, view
        self._engine = Engine(self)
        self._listed: list[Dataset] = []
        """The pins, and then the fit on show if it is none of them."""
        self._records: list[FitRecord] = []
        """Of those that fit the present points."""
        self._rows: list[ComparisonRow] = []
        self._complaint, self._pin_count = "", 0
        self.standings: dict[FitRecord, Standing] = {}
        view.table.itemSelectionChanged.connect(self._show_choice)
        view.table.itemActivated.connect(self._use)
        view.use_button.clicked.connect(self._use)
        view.pin_button.clicked.connect(self._toggle_pin)
        view.refit_button.clicked.connect(fit.others.fit_all)
        on_event(view, self._follow, QEvent.Type.Show, QEvent.Type.PaletteChange)
        fit.changed.connect(self._follow)
        self._follow()

    def pin_shown(self) -> None:
        if self._fit.result is not None:
            try:
                self._store.edit("Pin the fit", pin_edits.with_shown_pinned)
            except InputError as error:
                self.view.note.setText(str(error))

    def _follow(self) -> None:
        if not self.view.isVisible():
            return
        dataset, result = self._store.dataset, self._fit.result
        self._listed = pin_edits.rivals_of(dataset)
        self._pin_count = len(self._listed)
        if result and pin_edits.is_comparable(result) and not pin_edits.pin_like(dataset, dataset):
            self._listed.append(dataset)
        results = ((each, fingerprints.current_result(each)) for each in self._listed)
        current = [each for each, it in results if it and pin_edits.is_comparable(it)]
        if (records := list(map(record_of, current))) != self._records:
            self._records, self.standings, self._complaint = records, {}, ""
            fits = [_members(dataset, each) for each in current]
            self._engine.submit(partial(_compared, fits), self._finish, refused=self._refuse)
        self._redraw()

    def _finish(self, standings: list[Standing]) -> None:
        self.standings = dict(zip(self._records, standings, strict=True))
        self._redraw()

    def _refuse(self, error: InputError) -> None:
        self._complaint = str(error)
        self._redraw()

    def _redraw(self) -> None:
        numbered = enumerate(self._listed, 1)
        names = [
            (number, rival_title(pin))
            for number, pin in numbered
            if record_of(pin) in self._records
        ]
        shown, self._rows = self._store.dataset.record if self._fit.result else None, []
        for number, pin in enumerate(self._listed, 1):
            standing = self.standings.get(record_of(pin))
            scores, (test, words) = ["", ""], ("…", self._complaint)
            if record_of(pin) not in self._records:
                test, words = "Out of date", _STALE
            elif standing is not None:
                test, words = nested_test_words(standing, names)
                scores[0] = _criterion(standing.aicc, standing.delta_aicc)
                scores[1] = _criterion(standing.bic, standing.delta_bic)
            chi2, dof = totals_of(_members(self._store.dataset, pin))
            on_show = shown is not None and shown.fingerprint == record_of(pin).fingerprint
            cells = (
                f"{number}. {rival_title(pin)}",
                chi2_text(chi2),
                str(dof),
                *scores,
                test,
            )
            look = FIT if on_show else further_fit_style(pin.member.look)
            self._rows.append(ComparisonRow(cells, look, on_show, words))
        self.view.show_rows(self._rows)
        self.view.refit_button.setVisible(len(self._records) < len(self._listed))
        self._show_choice()

    def _chosen(self) -> int | None:
        """The selected row, or else that of the fit on show."""
        selected = self.view.selected
        shown = (place for place, row in enumerate(self._rows) if row.on_show)
        return (
            selected if selected is not None and selected < len(self._rows) else next(shown, None)
        )

    def _show_choice(self) -> None:
        view, place = self.view, self._chosen()
        is_pinned = place is not None and place < self._pin_count
        view.pin_button.setEnabled(place is not None)
        view.pin_button.setText("Unpin" if is_pinned else "Pin")
        view.pin_button.setToolTip(
            "" if is_pinned else "Keep this fit on the plot and in this list"
        )
        view.use_button.setEnabled(place is not None and not self._rows[place].on_show)
        if len(self._rows) > 1 or len(self._records) < len(self._rows):
            view.note.setText(self._rows[-1 if place is None else place].explanation)
        elif is_pinned and inputs.shared_of(self._store.dataset):
            view.note.setText("Now try another model, or share other parameters, to compare them.")
        elif is_pinned:
            view.note.setText("Now try another model, or lock a parameter, to compare the two.")
        else:
            view.note.setText(
                _INVITATION if self._rows else "Pin fits here, or among the suggestions."
            )

    def _toggle_pin(self) -> None:
        if (place := self._chosen()) is not None and place < self._pin_count:
            pin = self._listed[place]
            gone = pin.members if pin_edits.is_compared_whole(self._store.dataset) else [pin]
            self._store.edit("Unpin the fit", partial(project_edits.without_members, gone=gone))
        else:
            self.pin_shown()

    def _use(self) -> None:
        if (place := self._chosen()) is not None and not self._rows[place].on_show:
            pin = self._listed[place]
            self._store.edit(f"Use {rival_title(pin)}", partial(pin_edits.with_pin_in_use, pin=pin))
