"""Several outputs as one curve. Their points stand end to end, and a last variable says whose."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from curvewright.models.expression import ZERO, Node, Operator, Solver, variable

OUTPUT = "#output"


class Outputs(Operator):
    """Its arguments are the output's number, and then each output."""

    kind = "outputs"

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__([], tuple(names))
        self.names = tuple(names)
        self.linear_in = range(1, len(names) + 1)

    def solver(self, parts: Sequence[Any]) -> Solver:
        def chosen(number: Any, first: Any, *others: Any) -> Sequence[Any]:
            # Selecting, not multiplying by 0, since another output may be undefined there.
            for place, each in enumerate(others, 1):
                first = np.where(number == place, each, first)
            return [first]

        return chosen

    def slope(self, node: Node, index: int) -> Node:
        return ZERO


def side_by_side(outputs: Mapping[str, Node], column: int) -> Node:
    """``column`` is the number of the model's own variables."""
    return Outputs([*outputs]).node(None, [variable(OUTPUT, column), *outputs.values()])
