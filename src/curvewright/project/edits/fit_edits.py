"""Edits of a data set's model, errors and fits. One that changes nothing returns its argument."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.models import catalogue, log_doses
from curvewright.models.catalogue import Entry
from curvewright.models.ties import tied
from curvewright.project.constants import parsed_model
from curvewright.project.dataset import Dataset
from curvewright.project.edits.output_edits import with_outputs_followed
from curvewright.project.inputs import first_x, model_of, ties_of
from curvewright.project.state import Parameter, Series

_OF_ALL_MEMBERS = ("rescale", "loss", "weights")
"""The settings of the errors that a global fit needs to be the same in every member."""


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
    return with_outputs_followed(dataset, _with_model(dataset, formula=formula, entry=""))


def with_entry(dataset: Dataset, entry: Entry) -> Dataset:
    """Starts afresh: the last model's ``A`` or ``x0``, and its lock, meant something else."""
    if (x := first_x(dataset)) is not None:
        entry = log_doses.suited_to(entry, x, dataset.variables[0])
        entry = entry.for_data(x, penalised=dataset.model.penalty is not None)
    entry = entry.for_units(dataset.units)
    formula = entry.for_columns([column.name for column in dataset.columns(Role.X)]).formula
    after = _with_model(dataset, formula=formula, entry=entry.name, parameters={})
    return with_usual_sharing(with_outputs_followed(dataset, after))


def _entry(dataset: Dataset) -> Entry | None:
    model = parsed_model(dataset.model, dataset)
    return catalogue.entry_of(model) if model else None


def with_typed_value(dataset: Dataset, name: str, value: float) -> Dataset:
    """A catalogue model's constant, such as the dose, is not to be fitted, and so is locked too."""
    dataset = with_values(dataset, {name: value})
    entry = _entry(dataset)
    return with_lock(dataset, name, True) if entry and name in entry.constants else dataset


def with_usual_sharing(dataset: Dataset) -> Dataset:
    """Curves that differ in a catalogue model's constants share what that model says they do."""
    if (entry := _entry(dataset)) is None or not entry.shared or len(dataset.setup.members) < 2:
        return dataset
    if not any(dataset.model.parameter(name).constant for name in entry.constants):
        return dataset
    return (
        dataset if entry.shared == dataset.setup.shared else dataset.with_setup(shared=entry.shared)
    )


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
    """``changes`` are fields of ``ErrorSetup``. Y columns that are fitted apart all get them.

    So do those of a global fit that are set up alike, except that each may have a σ of its own.
    """
    ids = dataset.linked_series
    if not (dataset.errors.constant_typed and "constant" in changes):
        ids |= {each.series.id for each in dataset.further if each.errors == dataset.errors}
    common, index = {key: changes[key] for key in _OF_ALL_MEMBERS if key in changes}, dataset.index
    for each, member in enumerate(dataset.setup.members if common and dataset.setup.shared else ()):
        dataset = _with_errors_of(dataset.at(dataset.place, each), {member.series.id}, common)
    dataset = dataset.at(dataset.place, index)
    return _with_errors_of(dataset, ids, changes)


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
    parameters = ((name, dataset.model.parameter(name)) for name in finite)
    moved = {name: _moved(it, finite[name]) for name, it in parameters if not it.constant}
    return _with_parameters(dataset, moved)


def with_missing_values(dataset: Dataset, values: Mapping[str, float]) -> Dataset:
    """Sets only the sliders that nobody has set yet."""
    unset = (name for name in values if dataset.model.parameter(name).value is None)
    return with_values(dataset, {name: values[name] for name in unset})


def without_guess(dataset: Dataset) -> Dataset:
    """Forgets every value that is not locked, so that it is estimated from the data again."""
    parameters = dataset.model.parameters.items()
    fresh = {name: each.without_guess for name, each in parameters if not each.constant}
    return _with_parameters(dataset, fresh)


def with_lock(dataset: Dataset, name: str, fixed: bool) -> Dataset:
    """A lock needs a value to hold, so a parameter that has none is locked at 1."""
    parameter = dataset.model.parameter(name)
    if parameter.constant:
        return dataset if fixed else with_constant(dataset, name, "")
    if fixed and parameter.value is None:
        parameter = _moved(parameter, 1.0)
    return _with_parameters(dataset, {name: replace(parameter, fixed=fixed)})


def with_constant(dataset: Dataset, name: str, constant: str) -> Dataset:
    """Locks it in every member at that member's own constant. With "", it is fitted again."""
    shared = tuple(each for each in dataset.setup.shared if each != name or not constant)
    if shared and shared != dataset.setup.shared:
        dataset = dataset.with_setup(shared=shared)
    value = None if constant else dataset.model.parameter(name).value
    return _with_parameters(dataset, {name: Parameter(value, bool(constant), constant=constant)})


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
