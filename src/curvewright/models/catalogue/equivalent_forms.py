"""Chooses the values that a catalogue entry means, where other values give the very same curve."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from curvewright.models import catalogue
from curvewright.models.catalogue import EquivalentForm
from curvewright.models.expression import Node
from curvewright.models.model import Model, parse_model
from curvewright.models.structure import intercept_of, terms


@lru_cache(maxsize=256)
def forms_in(model: Model) -> tuple[tuple[EquivalentForm, dict[str, str]], ...]:
    """Each that suits a term of the model, with the model's name for each of its parameters."""
    found = []
    for entry in catalogue.built_in():
        if not entry.equivalent_forms or len(entry.variables) > len(model.variables):
            continue
        own = entry.model
        shape = next(term for term in terms(own.tree) if term.varies)
        for term in terms(model.tree):
            names: dict[str, str] = {}
            if _matches(shape, term, names, entry.constants):
                ours, theirs = (intercept_of(each.tree, each.parameters) for each in (own, model))
                names |= {ours: theirs} if ours and theirs else {}
                found += [(form, names) for form in entry.equivalent_forms]
    return tuple(found)


def _matches(shape: Node, node: Node, names: dict[str, str], constants: tuple[str, ...]) -> bool:
    """Any expression of the columns, such as x - 1990, may stand for x, and a number or a column
    for a constant.
    """
    if shape.op == "parameter" and shape.name in constants and not node.parameters:
        return True
    if shape.op == "variable":
        return node.varies and not node.parameters
    if shape.op == node.op == "parameter":
        return names.setdefault(shape.name, node.name) == node.name
    is_alike = (shape.op, shape.value, len(shape.args)) == (node.op, node.value, len(node.args))
    return is_alike and all(
        _matches(ours, theirs, names, constants)
        for ours, theirs in zip(shape.args, node.args, strict=True)
    )


def changes_meant(model: Model, values: Mapping[str, float]) -> Iterator[dict[str, float]]:
    """New values for each term that is not in the form meant.

    The caller checks that the curve stays, which a tie or a lock may prevent.
    """
    for form, names in forms_in(model):
        own = {ours: values[theirs] for ours, theirs in names.items()}
        if _value(form.when, own) > 0:
            changed = (name for name in form.values if name in names)
            yield {names[name]: _value(form.values[name], own) for name in changed}


def _value(formula: str, values: Mapping[str, float]) -> float:
    return float(parse_model(formula, (), aliases=False).evaluate([np.zeros(1)], values)[0])
