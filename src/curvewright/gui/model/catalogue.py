"""Choosing a model from the catalogue, and keeping one's own models in it."""

from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.gui.model.model_panel import ModelPanel
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, baselines
from curvewright.models.model import Model
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import baseline_edits, fit_edits

if TYPE_CHECKING:
    from curvewright.gui.model.model_picker import ModelPicker

_Range = tuple[float, float]


def _matches(query: str) -> tuple[list[Entry], Entry | None]:
    """The entries to list, in their groups, and the one that Enter should choose, which leads."""
    found = [entry for entry in catalogue.entries() if entry.matches(query)]
    named = None
    with suppress(InputError):
        named = catalogue.find(query)
    if named is not None and named not in found:
        found.insert(0, named)
    words = query.strip().casefold()

    def distance(entry: Entry) -> tuple[bool, bool, int]:
        title = entry.title.casefold()
        missing = sum(word not in title for word in words.split())
        return not title.startswith(words), words not in title, missing

    best = named or min(found, key=distance, default=None)
    if best and words:
        found.sort(key=lambda entry: (entry.group != best.group, entry != best))
    return found, best


def _rank(dataset: Dataset, entry: Entry) -> int:
    """Complex data and surfaces have their own models, which then follow the user's."""
    is_complex = any(dataset.series.named(role) for role in (Role.IMAGINARY, Role.PHASE))
    is_surface = len(dataset.columns(Role.X)) == 2
    is_suited = (is_complex and entry.measured.parts) or (is_surface and entry.variables[1:])
    return 0 if entry.group == catalogue.OWN_GROUP else 1 if is_suited else 2


def _x_range(dataset: Dataset) -> _Range:
    column = dataset.column(Role.X)
    x = column.values[np.isfinite(column.values)] if column and column.is_numeric else np.empty(0)
    return (float(x.min()), float(x.max())) if x.size else Entry.x_range


class CatalogueController(QObject):
    reveal_wanted = Signal()

    def __init__(self, store: Store, panel: ModelPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._panel = store, panel
        self.choose_action = command(self, "&Choose a Model…", self.open, "Ctrl+M")
        tip = "Keep this formula in the catalogue, under a name of your own"
        self.save_action = command(self, "Save to &My Models…", self._open_to_save, tip=tip)
        self.save_action.setEnabled(False)
        panel.picker_button.clicked.connect(self.choose_action.trigger)
        panel.baseline.clicked.connect(self._switch_baseline)
        store.changed.connect(self._follow)

    @cached_property
    def picker(self) -> "ModelPicker":
        """Built on first use, so that the window shows sooner."""
        from curvewright.gui.model.model_picker import ModelPicker

        picker = ModelPicker(self._panel)
        picker.searched.connect(self._list)
        picker.chosen.connect(self._choose)
        picker.save_wanted.connect(self._save)
        picker.removal_wanted.connect(self._remove)
        return picker

    def open(self) -> None:
        self.reveal_wanted.emit()
        self.picker.open_under(self._panel.picker_button, self.save_action.isEnabled())
        self._list_around(self._store.dataset.model.entry.removesuffix(baselines.SUFFIX))

    def _open_to_save(self) -> None:
        self.open()
        self.picker.name.setFocus()

    def _follow(self) -> None:
        dataset, tick = self._store.dataset, self._panel.baseline
        self.save_action.setEnabled(bool(dataset.model.formula.strip()))
        other = baseline_edits.switched_entry(dataset)
        tick.setVisible(other is not None)
        tick.setChecked(other is not None and not other.baseline)

    def _switch_baseline(self, is_on: bool) -> None:
        label = f"Switch the baseline {'on' if is_on else 'off'}"
        self._store.edit(label, baseline_edits.with_baseline_switched)

    def _list(self, query: str) -> None:
        self.picker.show_entries(*_matches(query))

    def _list_around(self, name: str) -> None:
        self.picker.search.clear()
        entries = sorted(catalogue.entries(), key=partial(_rank, self._store.dataset))
        self.picker.show_entries(entries, next((e for e in entries if e.name == name), entries[0]))

    def _choose(self, entry: Entry) -> None:
        self.picker.hide()
        self._store.edit(f"Choose {entry.title}", partial(fit_edits.with_entry, entry=entry))

    def _save(self, title: str) -> None:
        dataset = self._store.dataset
        try:
            model = inputs.model_of(dataset)
        except InputError as error:
            self.picker.notice.show_message(f"Mend the formula first. {error}", Tone.BAD)
            return
        self._keep(title, model, dataset.model.guess(model.parameters), _x_range(dataset))

    def _keep(self, title: str, model: Model, example: dict[str, float], x_range: _Range) -> None:
        earlier = catalogue.saved()
        try:
            entry = catalogue.save(title, model, example, x_range)
        except InputError as error:
            self.picker.notice.show_error(error)
            return
        self.picker.name.clear()
        self._list_around(entry.name)
        if replaced := next((each for each in earlier if each.name == entry.name), None):
            self._offer_back(f"“{entry.title}” has replaced your model of that name.", replaced)
        else:
            self.picker.notice.show_message(f"“{entry.title}” is among your models.", Tone.GOOD)

    def _remove(self, entry: Entry) -> None:
        try:
            catalogue.forget(entry.name)
        except InputError as error:
            self.picker.notice.show_error(error)
            return
        self._list(self.picker.search.text())
        self._offer_back(f"“{entry.title}” was removed.", entry)

    def _offer_back(self, text: str, lost: Entry) -> None:
        undo = partial(self._keep, lost.title, lost.model, dict(lost.example), lost.x_range)
        self.picker.notice.show_message(text, Tone.INFO, [Offer("Undo", undo)])
