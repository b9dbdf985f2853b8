"""A phase is known only up to whole turns. The model's is put on the turn that the data are on."""

from collections.abc import Sequence
from typing import Any

from curvewright.models.expression import ONE, ZERO, Node, Operator, Permits, Solver
from curvewright.models.measured import Phases


class Branch(Operator):
    """Its arguments are a phase and x. So the curve wraps where the data do, or else nowhere, and
    no residual is more than half a turn."""

    kind = "branch"
    permits = Permits(averaging=False)

    def __init__(self, phases: Phases) -> None:
        super().__init__([], phases.digest, phases.turn)
        self._phases = phases

    def solver(self, parts: Sequence[Any]) -> Solver:
        return lambda phase, x: [self._phases.nearest(phase, x)]

    def slope(self, node: Node, index: int) -> Node:
        return ZERO if index else ONE
