"""Looks for models in the background while its tab is on show, and offers what comes of it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Signal

from curvewright.analysis.discovery.ranking import HANDICAP, Ranking, Suggestion
from curvewright.analysis.discovery.suggestions import suggest
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.observations import Observations
from curvewright.fitting.verdict.wording import listed
from curvewright.gui.analyses.suggestions_view import Card, SuggestionsView
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import delay, on_event
from curvewright.gui.results.verdict_banner import tone_of
from curvewright.gui.store import Store
from curvewright.plotting.chart import Axis, Chart, Line, Panel, markers
from curvewright.plotting.layout.scales import Frame, Scale
from curvewright.plotting.style import DATA, FIT
from curvewright.project import fingerprints
from curvewright.project.dataset import Dataset
from curvewright.project.edits import pin_edits, project_edits
from curvewright.wording.rounding import chi2_text
from curvewright.wording.summary import goodness_text
from curvewright.wording.text import counted

_MOST_CARDS = 24
_THUMBNAIL_POINTS, _CURVE_POINTS = 150, 240
_REDRAW_MS = 80


@dataclass(frozen=True, eq=False)
class _Thumbnail:
    """The axes and the points that all the cards share."""

    frame: Frame
    x: list[Floats]
    points: Floats

    @staticmethod
    def of(data: Observations, dataset: Dataset) -> "_Thumbnail":
        data = data.of_output(0) if data.has_outputs else data
        some = np.random.default_rng(0).integers(0, len(data), 20 * _THUMBNAIL_POINTS)
        some = np.union1d(some, [data.y.argmin(), data.y.argmax()])
        some = some[np.argsort(data.x[0][some])]
        scales = []
        for values, log in ((data.x[0], dataset.figure.log_x), (data.y, dataset.figure.log_y)):
            shown = values[some][np.isfinite(values[some]) & (values[some] > 0 if log else True)]
            extent = (float(shown.min()), float(shown.max())) if len(shown) else None
            scales.append(Scale.around(extent, log, 1.0, 0.02))
        frame, some = Frame(*scales), some[:: 1 + len(some) // _THUMBNAIL_POINTS]
        points = np.column_stack(
            [frame.x.to_pixels(data.x[0][some]), frame.y.to_pixels(data.y[some])]
        )
        even = [frame.x.from_pixels(np.linspace(0.02, 0.98, _CURVE_POINTS))]
        return _Thumbnail(frame, even if len(data.x) == 1 else [v[some] for v in data.x], points)

    def curve(self, suggestion: Suggestion) -> Floats:
        model = suggestion.result.model
        y = (model.output(0) if model.outputs else model).evaluate(self.x, suggestion.result.values)
        return np.column_stack([self.frame.x.to_pixels(self.x[0]), self.frame.y.to_pixels(y)])


def _ranked(dataset: Dataset, channel: Channel) -> tuple[Ranking, _Thumbnail]:
    basis = pin_edits.basis_for_suggestions(dataset)
    thumbnail = _Thumbnail.of(basis.data, dataset)
    for ranking in suggest(basis, channel.cancelled):
        channel.report((ranking, thumbnail))
    return ranking, thumbnail


def _tip(suggestion: Suggestion, provisional: bool) -> str:
    result = suggestion.result
    lines = [suggestion.entry.title, result.model.text]
    if not provisional:
        size = counted(len(result.values), "parameter")
        lines += ["", result.message, f"{goodness_text(result)}, with {size}"]
    if suggestion.is_ranked and suggestion.is_shaky:
        lines.append(f"AICc flatters so loose a fit, so it is ranked as if {HANDICAP:g} higher.")
    if suggestion.is_ranked and not suggestion.is_common:
        what = "one of thousands that were built" if suggestion.price else "a rarer law"
        lead = f"{suggestion.lead_needed:.0f}"
        lines.append(f"It is {what}, so it needs a lead of {lead} over an everyday law.")
    if suggestion.equivalents:
        lines.append(f"The same curve as {listed([e.title for e in suggestion.equivalents])}.")
    return "\n".join(lines)


def gap_text(gap: float) -> str:
    return f"+{gap:.1f}" if gap < 10 else f"+{chi2_text(gap)}"


def _score(suggestion: Suggestion) -> str:
    if not suggestion.is_ranked:
        return suggestion.result.status.capitalize() if suggestion.result.failed else "May be noise"
    return f"AICc {gap_text(suggestion.delta)}" if suggestion.delta else "Lowest AICc"


def _chart(front: list[Suggestion], leader: Suggestion) -> Chart:
    sizes = [len(each.result.values) for each in (*front, leader)]
    misfits = np.sqrt([each.result.chi2 / each.result.points for each in (*front, leader)])
    misfits = misfits.clip(1e-9 * misfits.max())
    layers = [
        Line(sizes[:-1], misfits[:-1]),
        markers(sizes[:-1], misfits[:-1]),
        markers(sizes[-1:], misfits[-1:], replace(DATA, colour=FIT.colour)),
    ]
    return Chart([Panel(Axis("Parameters", whole=True), Axis("Misfit", log=True), layers)])


class SuggestionsController(QObject):
    comparison_wanted = Signal()

    def __init__(self, store: Store, view: SuggestionsView, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self.view = store, view
        self._engine = Engine(self)
        self._basis: str | None = None
        self._thumbnail: _Thumbnail | None = None
        self._complaint = ""
        self.ranking = Ranking((), 0, 1)
        self._shown: tuple[Suggestion, ...] = ()
        self._redraw_soon = delay(self, _REDRAW_MS, self._redraw)
        view.strip.chosen.connect(self._use)
        view.strip.pin_toggled.connect(self._toggle_pin)
        view.front.clicked.connect(self._use_of_length)
        view.run_button.clicked.connect(self._stop_or_start)
        view.compare_button.clicked.connect(self.comparison_wanted)
        on_event(view, self._follow, QEvent.Type.Show)
        store.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if not self.view.isVisible() and not self._engine.busy:
            return
        dataset = self._store.dataset
        basis = fingerprints.fingerprint(pin_edits.as_suggested_for(dataset)) + repr(dataset.units)
        if basis != self._basis:
            self._engine.drop()
            self._basis, self.ranking = None, Ranking((), 0, 1)
            if self.view.isVisible():
                self._basis = basis
                self._start()
        self._redraw()

    def _start(self) -> None:
        self._complaint = ""
        work = partial(_ranked, self._store.dataset)
        self._engine.submit(work, self._finish, progress=self._arrive, refused=self._refuse)

    def _stop_or_start(self) -> None:
        (self._engine.drop if self._engine.busy else self._start)()
        self._redraw()

    def _arrive(self, news: tuple[Ranking, _Thumbnail]) -> None:
        self.ranking, self._thumbnail = news
        if not self._shown:
            self._redraw()
        elif not self._redraw_soon.isActive():
            self._redraw_soon.start()

    def _finish(self, news: tuple[Ranking, _Thumbnail]) -> None:
        self.ranking, self._thumbnail = news
        self._redraw()

    def _refuse(self, error: InputError) -> None:
        self._complaint = str(error)
        self._redraw()

    def _redraw(self) -> None:
        ranking, dataset, thumbnail = self.ranking, self._store.dataset, self._thumbnail
        front = ranking.front
        self._shown = tuple(
            each
            for place, each in enumerate(ranking.suggestions)
            if place < _MOST_CARDS or each in front
        )
        pinned = self._pinned()
        cards = [
            Card(
                f"{place + 1}. {each.entry.title}" if each.is_ranked else each.entry.title,
                _score(each),
                tone_of(each.result),
                _tip(each, ranking.provisional),
                thumbnail.curve(each),
                dataset.model.entry in (each.name, *(e.name for e in each.equivalents)),
                None if ranking.provisional else each.name in pinned,
            )
            for place, each in enumerate(self._shown)
            if thumbnail
        ]
        self.view.strip.show_cards(cards, thumbnail.points if thumbnail else np.empty((0, 2)))
        self.view.front.setVisible(len(front) > 1)
        self.view.front.show_chart(_chart(front, self._shown[0]) if front[1:] else None)
        self.view.compare_button.setVisible(bool(pin_edits.pins_of(dataset)))
        share = ranking.tried / ranking.total if self._engine.busy else None
        is_cut_short = ranking.tried < ranking.total and not self._complaint
        self.view.show_status(self._status(), share, can_resume=is_cut_short)

    def _pinned(self) -> dict[str, Dataset]:
        """Each catalogue model that is pinned just as it is suggested."""
        found = (
            (pin, fingerprints.current_result(pin))
            for pin in pin_edits.pins_of(self._store.dataset)
        )
        return {pin.model.entry: pin for pin, it in found if it and not (it.fixed or it.ties)}

    def _status(self) -> str:
        ranking = self.ranking
        if self._complaint:
            return self._complaint
        if self._engine.busy and ranking.is_building:
            return "Building further models from parts…"
        if self._engine.busy:
            return "Trying the catalogue" + " on a sample of the points" * ranking.provisional + "…"
        if ranking.tried < ranking.total:
            return "Stopped before every model was tried."
        doubts = {finding.code for best in self._shown[:1] for finding in best.result.findings}
        if not self._shown or "residual-pattern" in doubts:
            return "Even the best leaves a pattern. Try a fit range, or a formula of your own."
        return (
            "Click a model to use it, or its pin to compare. Simple, common laws win close calls."
        )

    def _use_of_length(self, _panel: int, size: float, _misfit: float) -> None:
        front = [
            each for each in self._shown[:1] + tuple(self.ranking.front) if each in self._shown
        ]
        if front:
            nearest = min(front, key=lambda each: abs(len(each.result.values) - size))
            self._use(self._shown.index(nearest))

    def _use(self, place: int) -> None:
        each = self._shown[place]
        values = {} if each.result.failed else each.result.values
        edit = partial(pin_edits.with_suggestion, entry=each.entry, values=values)
        self._store.edit(f"Choose {each.entry.title}", edit)

    def _toggle_pin(self, place: int) -> None:
        each, title = self._shown[place], self._shown[place].entry.title
        if self.view.strip.cards[place].pinned is None:
            return
        if (pin := self._pinned().get(each.name)) is not None:
            self._store.edit(f"Unpin {title}", partial(project_edits.without_members, gone=[pin]))
            return
        setup = pin_edits.with_suggestion(self._store.dataset, each.entry, {}).model
        try:
            self._store.edit(
                f"Pin {title}", partial(pin_edits.with_pin, model=setup, result=each.result)
            )
        except InputError as error:
            self.view.status.setText(str(error))
