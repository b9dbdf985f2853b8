"""Gives a name in the formula the value of the physical constant that it stands for."""

import re

from curvewright.errors import InputError
from curvewright.models.language.outline import outline_of
from curvewright.models.units.physical_constants import BY_NAME, line_for, values_of
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits


def with_physical_constant(dataset: Dataset, name: str, unit: str) -> Dataset:
    """Adds its line, or changes the unit of the one that it has. Raises ``InputError``.

    The parameter is locked at the value instead where a line cannot stand in for it: in a tie, a
    derived quantity, or the arguments of a pasted function. The guess was for another value, and
    so is dropped.
    """
    model, line = inputs.model_of(dataset), line_for(name, unit)
    if name not in model.parameters:
        text = _with_line_replaced(model.text, model.variables, name, line)
        return fit_edits.without_guess(fit_edits.with_formula(dataset, text))
    after = fit_edits.with_formula(dataset, f"{line}\n{model.text}")
    others = tuple(each for each in model.parameters if each != name)
    if _is_spoken_of(dataset, name) or tuple(inputs.parameters_of(after)) != others:
        after = fit_edits.with_values(dataset, {name: values_of(BY_NAME[name])[unit]})
        after = fit_edits.with_unit(fit_edits.with_lock(after, name, True), name, unit)
    return fit_edits.without_guess(after)


def _is_spoken_of(dataset: Dataset, name: str) -> bool:
    texts = [each.tie for each in dataset.model.parameters.values()]
    texts += (each.formula for each in dataset.analyses.derived)
    return any(name in re.findall(r"\w+", text) for text in texts)


def _with_line_replaced(text: str, columns: tuple[str, ...], name: str, line: str) -> str:
    equations = outline_of(text, columns).equations
    if (old := next((it for it in equations if it.left and it.left.name == name), None)) is None:
        raise InputError(f"The formula has no {name}.")
    rest = re.sub(r"\A[ \t]*(#.*|;[ \t]*)?\n?", "", text[old.end :])
    return f"{text[: old.start]}{line}\n{rest}"
