"""Migrad, BFGS and the simplex, from their libraries, in units that they can cope with.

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
_WORTH_A_ROUND = 1e-3
"""The gain in χ² after which the minimiser is rescaled and run again."""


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


def in_rounds(minimise: Callable[[Scaled], None], problem: Problem, start: Floats) -> Floats:
    """Rescales and restarts for as long as a round gains something."""
    point = levelled(problem, start)
    problem.step(point, problem.value(point))
    value = problem.value(point)
    for _ in range(_ROUNDS):
        scaled = Scaled(problem, point)
        minimise(scaled)
        gain = value - scaled.best_value
        point, value = scaled.best, scaled.best_value
        if not gain > _WORTH_A_ROUND * problem.unit(value):
            break
    return point


def migrad(scaled: Scaled) -> None:
    """Minuit's variable-metric method."""
    from iminuit import Minuit

    minuit = Minuit(scaled.value, scaled.start, grad=lambda p: scaled.value_and_gradient(p)[1])
    minuit.errordef = Minuit.LEAST_SQUARES
    minuit.errors = 1.0
    minuit.limits = list(zip(scaled.lower, scaled.upper, strict=True))
    minuit.tol = 1e-5
    minuit.migrad(iterate=1)


def bfgs(scaled: Scaled) -> None:
    """The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno, with limits."""
    from scipy.optimize import Bounds, minimize

    minimize(
        scaled.value_and_gradient,
        scaled.start,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(scaled.lower, scaled.upper),
        options={"ftol": 1e-15, "gtol": 1e-7, "maxcor": 30, "maxiter": 500},
    )


def simplex(scaled: Scaled) -> None:
    """The downhill simplex of Nelder and Mead, which uses no derivatives."""
    from scipy.optimize import Bounds, minimize

    # Each first step goes to the roomier side, or a limit would flatten the simplex.
    steps = np.where(
        scaled.upper >= -scaled.lower, np.minimum(scaled.upper, 1), np.maximum(scaled.lower, -1)
    )
    minimize(
        scaled.value,
        scaled.start,
        method="Nelder-Mead",
        bounds=Bounds(scaled.lower, scaled.upper),
        options={
            "initial_simplex": np.vstack([scaled.start, np.diag(steps)]),
            "adaptive": len(steps) > 3,
            "xatol": 1e-4,
            "fatol": 1e-8,
            "maxfev": 400 * len(steps),
        },
    )
