"""Parameters that follow others by a formula, as in ``w2 = w1``."""

from collections.abc import Mapping
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import Node, substituted
from curvewright.models.language.grammar import MAX_NESTING, MAX_SIZE
from curvewright.models.model import Model, parse_model
from curvewright.models.program import Program


class Ties:
    """Build these with ``tied``."""

    def __init__(self, original: Model, formulas: Mapping[str, Node]) -> None:
        names = original.parameters
        tree = substituted(original.tree, formulas)
        self.model = Model(original.text, original.variables, tree, original.subject, names)
        """Has the same parameters as the original, but makes no use of the tied ones."""
        # The stable form of a ratio with p − q below holds for p = q, but can no longer be found.
        self.model.expression = stable_form(substituted(original.expression, formulas))
        self._indices = [names.index(name) for name in formulas]
        trees = [stable_form(each) for each in formulas.values()]
        self._values = Program(trees, names)
        self._slopes = Program([derivative(each, name) for each in trees for name in names], names)

    def fill(self, values: Floats) -> None:
        values[self._indices] = self._values.run(values)

    def propagate(self, values: Floats, covariance_root: Floats) -> None:
        """Fills in the rows of the tied parameters."""
        covariance_root[self._indices] = self._jacobian(values) @ covariance_root

    def users_of(self, values: Floats, indices: list[int]) -> list[int]:
        """The tied parameters that depend on any of these."""
        rows = zip(self._indices, self._jacobian(values), strict=True)
        return [own for own, row in rows if row[indices].any()]

    def _jacobian(self, values: Floats) -> Floats:
        return np.array(self._slopes.run(values)).reshape(len(self._indices), -1)


def tied(model: Model, formulas: Mapping[str, str]) -> Ties:
    """Raises ``InputError`` for a formula with an unknown name, or for a circle of ties."""
    return _tied(model, tuple(formulas.items()))


@lru_cache(maxsize=64)
def _tied(model: Model, formulas: tuple[tuple[str, str], ...]) -> Ties:
    trees = {name: parse_model(text, (), aliases=False).tree for name, text in formulas}
    for name, tree in trees.items():
        if unknown := sorted(tree.parameters.difference(model.parameters)):
            raise InputError(
                f"{name} is tied to “{unknown[0]}”, which is no parameter of the model."
            )
    try:
        needs = {name: sorted(tree.parameters) for name, tree in trees.items()}
        order = [name for name in TopologicalSorter(needs).static_order() if name in trees]
    except CycleError as error:
        raise InputError(
            f"These ties go round in a circle: {' → '.join(error.args[1])}."
        ) from error
    resolved: dict[str, Node] = {}
    for name in order:
        resolved[name] = substituted(trees[name], resolved)
        if resolved[name].depth > MAX_NESTING or resolved[name].size > MAX_SIZE:
            raise InputError(f"{name} is tied through too long a chain. Tie it to the first link.")
    return Ties(model, resolved)
