"""Keeps formulas working when the columns that they speak of get other names."""

from collections.abc import Sequence
from dataclasses import replace

from curvewright.errors import InputError
from curvewright.models.catalogue import families
from curvewright.models.language.rewriting import free_name, renamed, with_names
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
    before = _parsed(setup.formula, old)
    if before is None or len(old) != len(new):
        return setup
    after = _parsed(setup.formula, new)
    used = before.spellings
    # A t that was the column's own name would still work, but would now name the wrong column.
    outdated = {identifier(was) for was, now in zip(old, new, strict=True) if was != now} - {"x"}
    is_same = after and (after.parameters, after.spellings) == (before.parameters, used)
    if is_same and outdated.isdisjoint(used):
        return setup
    wanted = [identifier(name) or "x" for name in new]
    taken = {*wanted, *before.parameters}
    moved = {name: free_name(name, taken) for name in before.parameters if name in wanted}
    names = {name: wanted[index] for name, index in used.items()} | moved
    return replace(
        setup,
        formula=renamed(before, names, new),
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


def _parsed(formula: str, columns: tuple[str, ...]) -> Model | None:
    try:
        return parse_model(formula, columns)
    except InputError:
        return None
