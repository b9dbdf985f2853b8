"""Edits of a data set's model, errors and fits. One that changes nothing returns its argument."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.request import FITTED
from curvewright.fitting.result import Action, Remedy
from curvewright.fitting.solvers import AUTOMATIC
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, polynomial
from curvewright.models.language.rewriting import shifted
from curvewright.models.ties import tied
from curvewright.project.dataset import Dataset
from curvewright.project.edits.plot_edits import set_excluded
from curvewright.project.inputs import first_x, model_of, ties_of
from curvewright.project.state import ErrorKind, Parameter, Series

_OF_ALL_MEMBERS = ("rescale", "loss", "weights")
"""The settings of the errors that a global fit needs to be the same in every member."""
_LEARNING_RATE_CUT = 4


def _with_model(dataset: Dataset, **changes: Any) -> Dataset:
    model = replace(dataset.model, **changes)
    return dataset if model == dataset.model else dataset.with_model(model)


def _with_parameters(dataset: Dataset, changed: Mapping[str, Parameter]) -> Dataset:
    if all(dataset.model.parameter(name) == each for name, each in changed.items()):
        return dataset
    dataset = _with_model(dataset, parameters={**dataset.model.parameters, **changed})
    return _following_ties(dataset)


def _following_ties(dataset: Dataset) -> Dataset:
    """Moves each tied slider to where its formula puts it, so that the guess obeys the ties."""
    setup = dataset.model
    if not any(each.tie for each in setup.parameters.values()):
        return dataset
    try:
        model = model_of(dataset)
        ties = ties_of(dataset, model)
        values = np.array([setup.parameter(name).value for name in model.parameters], float)
        with np.errstate(all="ignore"):
            tied(model, ties).fill(values)
    except InputError:
        return dataset
    moved = {
        name: replace(setup.parameter(name), value=value)
        for name, value in zip(model.parameters, values.tolist(), strict=True)
        if name in ties and math.isfinite(value)
    }
    return _with_model(dataset, parameters={**setup.parameters, **moved})


def with_formula(dataset: Dataset, formula: str) -> Dataset:
    """Parameters that keep their names keep their values, locks and limits."""
    if formula == dataset.model.formula:
        return dataset
    return _with_model(dataset, formula=formula, entry="")


def with_entry(dataset: Dataset, entry: Entry) -> Dataset:
    """Starts afresh: the last model's ``A`` or ``x0``, and its lock, meant something else."""
    if (x := first_x(dataset)) is not None:
        entry = entry.for_data(x, penalised=dataset.model.penalty is not None)
    entry = entry.for_units(dataset.units)
    formula = entry.for_columns([column.name for column in dataset.columns(Role.X)]).formula
    return _with_model(dataset, formula=formula, entry=entry.name, parameters={})


def with_solver(dataset: Dataset, solver: str) -> Dataset:
    return _with_model(dataset, solver=solver)


def with_penalty(dataset: Dataset, penalty: str | None, alpha: float | None = None) -> Dataset:
    """The catalogue's polynomial is written anew, since its best form depends on the penalty."""
    changed = _with_model(dataset, penalty=penalty, alpha=alpha if penalty else None)
    return changed if bool(penalty) == bool(dataset.model.penalty) else with_entry_suited(changed)


def with_entry_suited(dataset: Dataset) -> Dataset:
    """Writes a catalogue model anew, if the values of x or the units now call for another form."""
    name = dataset.model.entry
    entry = catalogue.find(name) if name else None
    if entry is None or not (len(entry.in_every_unit()) > 1 or catalogue.depends_on_data(name)):
        return dataset
    rewritten = with_entry(dataset, entry)
    return dataset if rewritten.model.formula == dataset.model.formula else rewritten


def with_entry_in_units(before: Dataset, dataset: Dataset) -> Dataset:
    """Writes a catalogue model anew, if an edit has given its columns other units."""
    is_same = before.units == dataset.units
    is_unaffected = is_same or catalogue.depends_on_data(dataset.model.entry)
    return dataset if is_unaffected else with_entry_suited(dataset)


def with_learning_rate(dataset: Dataset, rate: float) -> Dataset:
    return _with_model(dataset, learning_rate=rate)


def with_errors(dataset: Dataset, **changes: Any) -> Dataset:
    """``changes`` are fields of ``ErrorSetup``. Y columns that are fitted apart all get them."""
    common, index = {key: changes[key] for key in _OF_ALL_MEMBERS if key in changes}, dataset.index
    for each, member in enumerate(dataset.setup.members if common and dataset.setup.shared else ()):
        dataset = _with_errors_of(dataset.at(dataset.place, each), {member.series.id}, common)
    dataset = dataset.at(dataset.place, index)
    return _with_errors_of(dataset, dataset.linked_series, changes)


def _with_errors_of(dataset: Dataset, ids: set[str], changes: Mapping[str, Any]) -> Dataset:
    def edit(series: Series) -> Series:
        errors = replace(series.errors, **changes) if series.id in ids else series.errors
        return series if errors == series.errors else replace(series, errors=errors)

    return dataset.with_each_series(edit)


def _moved(parameter: Parameter, value: float) -> Parameter:
    return replace(parameter, value=min(max(value, parameter.low), parameter.high))


def with_values(dataset: Dataset, values: Mapping[str, float]) -> Dataset:
    """Moves the sliders, within their limits. A value that is not finite moves nothing."""
    finite = {name: value for name, value in values.items() if math.isfinite(value)}
    moved = {name: _moved(dataset.model.parameter(name), value) for name, value in finite.items()}
    return _with_parameters(dataset, moved)


def with_missing_values(dataset: Dataset, values: Mapping[str, float]) -> Dataset:
    """Sets only the sliders that nobody has set yet."""
    unset = (name for name in values if dataset.model.parameter(name).value is None)
    return with_values(dataset, {name: values[name] for name in unset})


def without_guess(dataset: Dataset) -> Dataset:
    """Forgets every value that is not locked, so that it is estimated from the data again."""
    parameters = dataset.model.parameters.items()
    return _with_parameters(dataset, {name: each.without_guess for name, each in parameters})


def with_lock(dataset: Dataset, name: str, fixed: bool) -> Dataset:
    """A lock needs a value to hold, so a parameter that has none is locked at 1."""
    parameter = dataset.model.parameter(name)
    if fixed and parameter.value is None:
        parameter = _moved(parameter, 1.0)
    return _with_parameters(dataset, {name: replace(parameter, fixed=fixed)})


def with_limits(dataset: Dataset, name: str, low: float, high: float) -> Dataset:
    """A value outside the new limits moves to the nearer one."""
    if not low < high:
        raise InputError(f"The lower limit of {name} must be below its upper limit.")
    parameter = replace(dataset.model.parameter(name), low=low, high=high)
    if parameter.value is not None:
        parameter = _moved(parameter, parameter.value)
    return _with_parameters(dataset, {name: parameter})


def with_tie(dataset: Dataset, name: str, formula: str) -> Dataset:
    """An empty formula frees it. A tie replaces its lock, limits and outside measurement.

    Raises ``InputError`` for a mistake, an unknown name or a circle of ties.
    """
    old = dataset.model.parameter(name)
    formula = re.sub(rf"^\s*({re.escape(name)})?\s*=", "", formula).strip()
    if not formula:
        return _with_parameters(dataset, {name: replace(old, tie="")})
    model = model_of(dataset)
    tied(model, ties_of(dataset, model) | {name: formula})
    return _with_parameters(dataset, {name: Parameter(old.value, unit=old.unit, tie=formula)})


def with_unit(dataset: Dataset, name: str, unit: str | None) -> Dataset:
    """None goes back to the unit that the formula implies."""
    return _with_parameters(dataset, {name: replace(dataset.model.parameter(name), unit=unit)})


def _with_origin(dataset: Dataset, origin: float) -> Dataset:
    shift = f"{'-' if origin > 0 else '+'} {abs(origin):.15g}"
    return without_guess(with_formula(dataset, shifted(model_of(dataset), shift)))


def with_remedy(dataset: Dataset, remedy: Remedy) -> Dataset:
    """The change of set-up that a remedy asks for. The caller fits again."""
    match remedy.action:
        case Action.USE_AUTOMATIC:
            return with_solver(dataset, AUTOMATIC)
        case Action.USE_VALUES:
            return with_values(dataset, remedy.values)
        case Action.FIX_PARAMETERS:
            dataset = with_values(dataset, remedy.values)
            for name in remedy.values:
                dataset = with_lock(dataset, name, True)
            return dataset
        case Action.RELEASE_LIMITS:
            for name in remedy.values:
                dataset = with_limits(dataset, name, -math.inf, math.inf)
            return dataset
        case Action.EXCLUDE_ROWS:
            return set_excluded(dataset, np.array(remedy.rows, np.intp), True)
        case Action.RESCALE_ERRORS:
            return with_errors(dataset, rescale=True)
        case Action.WEIGHT_BY_SCATTER:
            return with_errors(dataset, weights=FITTED)
        case Action.USE_POISSON:
            return with_errors(dataset, kind=ErrorKind.POISSON)
        case Action.TAKE_SIGMA_FROM_CURVE:
            return with_errors(dataset, kind=ErrorKind.OF_CURVE)
        case Action.REMOVE_PENALTY:
            return with_penalty(dataset, None)
        case Action.REWRITE_POLYNOMIAL:
            return with_entry(dataset, polynomial(int(remedy.values["degree"])))
        case Action.SHIFT_X:
            return _with_origin(dataset, remedy.values["origin"])
        case Action.LOWER_LEARNING_RATE:
            return with_learning_rate(dataset, dataset.model.learning_rate / _LEARNING_RATE_CUT)
