"""The formula field: typeset at every key, fitted at every pause, and one undo step in all."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal

from curvewright.data.table import Role
from curvewright.gui.model.model_panel import ModelPanel
from curvewright.gui.store import Cause, Change, Store
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.notice import Offer
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, families
from curvewright.models.language import circuits
from curvewright.models.language.rewriting import reading_of
from curvewright.models.language.tokens import FormulaError
from curvewright.models.model import Model
from curvewright.project import inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits
from curvewright.wording.summary import subject_of


def entry_of(dataset: Dataset) -> Entry | None:
    """The catalogue's entry for the model, in the parameter names that the formula has."""
    with suppress(FormulaError):
        if dataset.model.entry and (entry := catalogue.find(dataset.model.entry)):
            entry = entry.as_written(dataset.model.formula)
            return entry.for_columns([column.name for column in dataset.columns(Role.X)])
        if dataset.measured.parts and circuits.behind((model := inputs.model_of(dataset)).text):
            return catalogue.entry_of(model)
    return None


def _looks(dataset: Dataset) -> object:
    names = [column.name for column in dataset.table.columns]
    units = dataset.units
    return dataset.model.formula, dataset.model.entry, dataset.roles, names, units


class FormulaController(QObject):
    reveal_wanted = Signal()

    def __init__(self, store: Store, panel: ModelPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._panel = store, panel
        self._before_typing: Dataset | None = None
        self._gesture = object()
        self._committing = False
        self.edit_action = command(self, "&Edit the Formula", self._focus, "Ctrl+L")
        panel.formula.typed.connect(self._on_typed)
        panel.formula.paused.connect(self._on_paused)
        panel.formula.finished.connect(self._on_finished)
        panel.logarithm.chosen.connect(self._mend)
        store.changed.connect(self._follow)
        self._redraw()

    def _focus(self) -> None:
        self.reveal_wanted.emit()
        self._panel.formula.setFocus()

    def _follow(self, change: Change) -> None:
        if change.cause != Cause.AMENDMENT and not self._committing:
            self._before_typing = None
        if change.cause == Cause.RESET or _looks(change.before) != _looks(change.after):
            self._redraw()

    def _redraw(self) -> None:
        dataset = self._store.dataset
        text, entry = dataset.model.formula, entry_of(dataset)
        own = "Your own formula" if text.strip() else "Choose a model…"
        self._panel.show_title(entry.title if entry else own)
        if not (self._committing and self._panel.formula.modified):
            self._panel.formula.set_formula(text)
        self._check(text, complain=True)

    def _check(self, text: str, *, complain: bool) -> Model | None:
        """Typesets the text, or points at its mistake. Half a formula is no mistake yet."""
        panel, dataset = self._panel, self._store.dataset
        model = None
        try:
            if text.strip():
                model = inputs.model_of(fit_edits.with_formula(dataset, text))
        except FormulaError as error:
            panel.typeset.set_faded(True)
            panel.logarithm.clear()
            panel.formula.mark((error.start, error.end) if complain else None)
            if complain:
                panel.mistake.show_error(error, self._fixes(text, error))
                panel.typeset.hide()
                panel.show_conversion("")
            panel.mistake.setEnabled(complain)
            return None
        panel.formula.mark(None)
        panel.mistake.clear()
        panel.typeset.show()
        is_typed = model is not None and model.text == text
        panel.logarithm.show_for(text, reading_of(model).logarithms if model and is_typed else ())
        subject = subject_of(dataset)
        panel.typeset.set_model(model, subject)
        panel.show_conversion(model.conversion.note if model else "")
        return model

    def _fixes(self, text: str, error: FormulaError) -> list[Offer]:
        if error.replacement is None:
            return []
        mended = text[: error.start] + error.replacement + text[error.end :]
        new, old = error.replacement.strip(), text[error.start : error.end].strip()
        label = f"Change to “{new}”" if old and new else f"Add “{new}”" if new else "Remove it"
        return [Offer(label if len(label) < 36 else "Mend it", partial(self._mend, mended), mended)]

    def _mend(self, text: str) -> None:
        self._panel.formula.set_formula(text)
        self._on_finished(text)
        self._focus()

    def _on_typed(self, text: str) -> None:
        self._check(text, complain=False)

    def _on_paused(self, text: str) -> None:
        if self._check(text, complain=True) is not None:
            self._commit(text, None)

    def _on_finished(self, text: str) -> None:
        model = self._check(text, complain=True)
        is_name = model is not None and model.text != text
        if model is not None and families.is_basis(text):
            text, is_name = model.text, False
            self._panel.formula.set_formula(text)
        self._commit(text, catalogue.find(text) if is_name else None)
        self._before_typing = None
        self._redraw()

    def _commit(self, text: str, entry: Entry | None) -> None:
        """Each commit starts from before the typing, so half-typed formulas leave no fits or
        values behind.
        """
        if entry is None and text == self._store.dataset.model.formula:
            return
        if self._before_typing is None:
            self._before_typing, self._gesture = self._store.dataset, object()
        start = self._before_typing

        def edit(dataset: Dataset) -> Dataset:
            if dataset.fit.runs is not start.fit.runs or dataset.model != start.model:
                dataset = dataset.with_fit(runs=start.fit.runs, shown=start.fit.shown)
                dataset = runs.with_models_of(dataset, start.setup)
            return (
                fit_edits.with_entry(dataset, entry)
                if entry
                else fit_edits.with_formula(dataset, text)
            )

        self._committing = True
        try:
            self._store.edit("Edit the formula", edit, self._gesture)
        finally:
            self._committing = False
