"""Fits that are kept to be drawn together and compared."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from curvewright.analysis.peaks.components import parts_of
from curvewright.data.table import Role, first_free
from curvewright.errors import InputError
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitResult
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, pieces
from curvewright.models.language.rewriting import on_one_line
from curvewright.project import inputs
from curvewright.project.edits import fit_edits
from curvewright.project.edits.column_edits import x_names
from curvewright.project.state import Dataset, ModelSetup, Pin
from curvewright.project.table.renaming import model_for_columns

MOST_PINS = 8
_LONGEST_TITLE = 36


def without_model(dataset: Dataset) -> Dataset:
    """Its fingerprint and its request are those of the points and their errors alone."""
    return replace(dataset, model=ModelSetup("0"), sharing=None)


def basis_of(dataset: Dataset) -> FitRequest:
    """Raises ``InputError``."""
    return inputs.request_of(without_model(dataset))


def with_suggestion(dataset: Dataset, entry: Entry, values: Mapping[str, float]) -> Dataset:
    unpenalised = fit_edits.with_penalty(dataset, None)
    return fit_edits.with_values(fit_edits.with_entry(unpenalised, entry), values)


def _description(result: FitResult) -> str:
    """Formulas of peaks are long, and all begin alike."""
    parts = parts_of(result.model, result.values)
    if len(parts.peaks) < 2:
        return " ".join(on_one_line(result.model.text).split())
    shapes = {pieces.shape_of(peak.term) for peak in parts.peaks.values()}
    shape = shapes.pop() if len(shapes) == 1 else None
    baseline = pieces.BASELINES.get(pieces.baseline_of(parts.baseline) or "", "own baseline")
    kind = f"{pieces.shape(shape).title} " if shape else ""
    return f"{len(parts.peaks)} {kind}peaks, {baseline.lower()}"


def title_of(setup: ModelSetup, result: FitResult) -> str:
    """Names the locks and ties too, which may be all that tells two fits apart."""
    entry = catalogue.find(setup.entry) if setup.entry else None
    entry = entry and entry.as_written(setup.formula)
    held = [f"{name} = {result.values[name]:.4g}" for name in result.fixed]
    held += [f"{name} = {formula}" for name, formula in result.ties.items()]
    parts = [entry.title if entry else _description(result), ", ".join(held)]
    cut = (p if len(p) <= _LONGEST_TITLE else f"{p[: _LONGEST_TITLE - 1]}…" for p in parts if p)
    return ", ".join(cut)


def as_pinned(dataset: Dataset, pin: Pin) -> Dataset:
    """The data set as it is now, with the pin's model and fitted values."""
    result = pin.record.result
    pinned = replace(dataset, model=pin.record.model)
    setup = (pinned if result.failed else fit_edits.with_values(pinned, result.values)).model
    return replace(
        dataset, model=model_for_columns(setup, result.model.variables, x_names(dataset))
    )


def is_current(dataset: Dataset, pin: Pin) -> bool:
    """Whether it is a fit of the points and errors that the data set has now."""
    alone = replace(dataset, model=pin.record.model, sharing=None)
    return inputs.fingerprint(alone) == pin.record.fingerprint


def is_comparable(result: FitResult) -> bool:
    return result.penalty is None and result.joint is None


def place_of(dataset: Dataset, fingerprint: str) -> int | None:
    prints = [pin.record.fingerprint for pin in dataset.pins]
    return prints.index(fingerprint) if fingerprint in prints else None


def with_pin(dataset: Dataset, setup: ModelSetup, result: FitResult) -> Dataset:
    """``result`` is the fit of ``setup`` to the data set as it is. Raises ``InputError``."""
    if result.joint is not None:
        raise InputError("A global fit has the χ² of all its data sets, so it cannot be compared.")
    record = inputs.record_of(replace(dataset, model=setup, sharing=None), result)
    if place_of(dataset, record.fingerprint) is not None:
        return dataset
    if not is_comparable(result):
        raise InputError("A penalised or global fit has no count of parameters to compare it by.")
    if len(dataset.pins) >= MOST_PINS:
        raise InputError(f"{MOST_PINS} fits are pinned, which is the most. Unpin one first.")
    look = next(n for n in count() if all(pin.look != n for pin in dataset.pins))
    taken = {pin.title for pin in dataset.pins}
    title = first_free(title_of(setup, result), taken.__contains__, "{} ({})")
    return replace(dataset, pins=(*dataset.pins, Pin(title, record, look)))


def without_pin(dataset: Dataset, index: int) -> Dataset:
    return replace(dataset, pins=dataset.pins[:index] + dataset.pins[index + 1 :])


def refitted(dataset: Dataset, cancelled: CancelFlag | None = None) -> tuple[Pin, ...]:
    """Each pin fitted to the points as they are now. One that cannot be stays out of date."""

    def renewed(pin: Pin) -> Pin:
        pinned = replace(as_pinned(dataset, pin), sharing=None)
        try:
            result = run_fit(inputs.request_of(pinned), cancelled=cancelled)
        except InputError:
            return pin
        return replace(pin, record=inputs.record_of(pinned, result))

    return tuple(pin if is_current(dataset, pin) else renewed(pin) for pin in dataset.pins)


def with_pin_in_use(dataset: Dataset, pin: Pin) -> Dataset:
    """With its very fit, if that still holds. Another search might end at another minimum."""
    pinned = as_pinned(dataset, pin)
    # A pin holds the fit of one Y, so further ones are still to be fitted.
    is_whole = is_current(dataset, pin) and Role.FURTHER_Y not in dataset.roles
    return fit_edits.with_fit(pinned, pin.record) if is_whole else pinned
