"""Keeps formulas working when the columns that they speak of get other names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from curvewright.errors import InputError
from curvewright.models.catalogue import families
from curvewright.models.language.outline import outline_of
from curvewright.models.language.rewriting import (
    free_name,
    lines_renamed,
    reading_of,
    renamed,
    with_names,
)
from curvewright.models.language.tokens import identifier
from curvewright.models.model import Model, parse_model
from curvewright.project.state import ModelSetup


def model_for_columns(setup: ModelSetup, old: Sequence[str], new: Sequence[str]) -> ModelSetup:
    """The same model for X columns with other names.

    The text stays where it still means the same. A parameter gives up its name to a column.
    """
    old, new = tuple(old or ["x"]), tuple(new or ["x"])
    if setup.entry == families.LINEAR and old != new and all(map(identifier, new)):
        return _linear_in(setup, old, new)
    if len(old) != len(new) or (before := _names_in(setup.formula, old)) is None:
        return setup
    parameters, used = before
    # A t that was the column's own name would still work, but would now name the wrong column.
    outdated = {identifier(was) for was, now in zip(old, new, strict=True) if was != now} - {"x"}
    if _names_in(setup.formula, new) == before and outdated.isdisjoint(used):
        return setup
    wanted = [identifier(name) or "x" for name in new]
    moved = {name: free_name(name, {*wanted, *parameters}) for name in parameters if name in wanted}
    names = {name: wanted[index] for name, index in used.items()} | moved
    try:
        model = _closed(setup.formula, old)
        text = (
            renamed(model, names, new) if model else lines_renamed(setup.formula, old, names, new)
        )
    except InputError:
        return setup
    return replace(
        setup,
        formula=text,
        entry="" if moved else setup.entry,
        parameters={
            moved.get(name, name): replace(each, tie=with_names(each.tie, moved, ()))
            for name, each in setup.parameters.items()
        },
    )


def _linear_in(setup: ModelSetup, old: Sequence[str], new: Sequence[str]) -> ModelSetup:
    """The model that is linear in all X columns follows them as they come and go."""
    was, now = families.linear_terms(old), families.linear_terms(new)
    heirs = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
    moved = {was[column]: now.get(column) or now.get(heirs.get(column, column)) for column in was}
    kept = {to: each for name, each in setup.parameters.items() if (to := moved.get(name))}
    return replace(setup, formula=families.linear_in(new), parameters=kept)


def _closed(formula: str, columns: tuple[str, ...]) -> Model | None:
    """None for a formula that takes a solve, or that cannot be read without its data."""
    try:
        model = parse_model(formula, columns)
    except InputError:
        return None
    return None if model.operators else model


def _names_in(formula: str, columns: tuple[str, ...]) -> tuple[list[str], dict[str, int]] | None:
    """Its parameters, and its names for the columns. None if it has a mistake."""
    if model := _closed(formula, columns):
        return [*model.parameters], model.spellings
    outline = outline_of(formula, columns)
    is_readable = outline.equations and not outline.mistakes
    return (outline.parameters, {**outline.variables}) if is_readable else None


def formula_for_name(model: Model, old: str, new: str, *, keeps_old: bool) -> str:
    """For a Y or a Response column with another name. Raises ``InputError``.

    A line that is named after the column takes the new name. A line such as ``new = old`` is added
    instead if the old name must stay, as it must if a fitted initial value is named after it.
    """
    was, now, text = identifier(old), identifier(new), model.text
    outline = outline_of(text, model.variables)
    is_response = any(each.name == old for each in model.measured.responses)
    is_named = old in model.measured.names and not model.measured.parts
    if was not in outline.meanings or now in outline.meanings or not (is_named or is_response):
        return text
    if not now or now in (*model.parameters, *outline.variables):
        raise InputError(f"The model speaks of this column, and cannot call it “{new}”.")
    system, given = reading_of(model).system, outline.initial_places
    fitted = (state.name for state, it in system.initial.items() if it.parameters) if system else ()
    has_namesake = any(name.rstrip("'") == was and name not in given for name in fitted)
    with suppress(InputError):
        if not (is_named and (keeps_old or has_namesake)):
            return lines_renamed(text, model.variables, {was: now}, model.variables)
    return f"{text.rstrip()}\n{now} = {was}" if is_named else text
