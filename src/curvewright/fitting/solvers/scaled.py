"""Runs a general-purpose minimiser in units that it can cope with.

Such minimisers stop on absolute tolerances, so each round hands them a cost divided by its own
scatter, as a function of parameters that are measured in their own standard deviations.
"""

import math
from collections.abc import Callable

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.levelling import levelled

_ROUNDS = 12


class Scaled:
    """The problem around one point, which is the origin. It remembers the best point it sees."""

    def __init__(self, problem: Problem, origin: Floats) -> None:
        local = problem.linearise(origin)
        self._problem = problem
        self._origin = origin
        self._unit = problem.unit(local.value)
        sizes = math.sqrt(self._unit) / local.norms
        # A parameter with next to no effect would otherwise be thrown far away at once.
        cap = np.where(origin != 0, np.abs(origin), np.where(np.isfinite(sizes), sizes, 1.0))
        self._sizes = np.minimum(sizes, np.maximum(cap, 1e-3 * np.nan_to_num(sizes, posinf=0)))
        self._wall = 1e3 * (1 + local.value / self._unit)
        self.best, self.best_value = origin, local.value
        self.start = np.zeros_like(origin)
        self.lower = (problem.lower - origin) / self._sizes
        self.upper = (problem.upper - origin) / self._sizes

    def value(self, scaled: Floats) -> float:
        point = self._point(scaled)
        return self._seen(point, self._problem.value(point))

    def value_and_gradient(self, scaled: Floats) -> tuple[float, Floats]:
        point = self._point(scaled)
        local = self._problem.linearise(point)
        return self._seen(point, local.value), -2 * local.downhill * self._sizes / self._unit

    def _point(self, scaled: Floats) -> Floats:
        point = self._problem.clipped(self._origin + self._sizes * scaled)
        # Minuit's change of variable comes close to a limit but never reaches it.
        point = np.where(scaled - self.lower < 1e-6, self._problem.lower, point)
        return np.where(self.upper - scaled < 1e-6, self._problem.upper, point)

    def _seen(self, point: Floats, value: float) -> float:
        if value < self.best_value:
            self.best, self.best_value = point, value
            self._problem.step(point, value)
        # Line searches retreat from a high wall, but are lost at an infinite one.
        return value / self._unit if value < math.inf else self._wall


def in_rounds(problem: Problem, start: Floats, minimise: Callable[[Scaled], object]) -> Floats:
    """Rescales and restarts for as long as a round gains something."""
    point = levelled(problem, start)
    problem.step(point, problem.value(point))
    value = problem.value(point)
    for _ in range(_ROUNDS):
        scaled = Scaled(problem, point)
        minimise(scaled)
        gain = value - scaled.best_value
        point, value = scaled.best, scaled.best_value
        if not gain > 1e-3 * problem.unit(value):
            break
    return point
