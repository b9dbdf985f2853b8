"""Plain gradient descent with a fixed learning rate, free to overshoot as it does in a course."""

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem

_MAX_STEPS = 20_000
_RUNAWAY = 1e12


def solve(problem: Problem, start: Floats) -> Floats:
    """Each parameter is scaled by its own curvature, so a rate means the same in any units.

    A rate of 1 jumps to the minimum of a lone linear parameter, and a rate above 2 diverges.
    Correlated parameters diverge sooner.
    """
    point, local = start, problem.linearise(start)
    ceiling = _RUNAWAY * local.value
    curvature = local.norms**2
    for _ in range(_MAX_STEPS):
        problem.step(point, local.value)
        curvature = np.maximum(0.99 * curvature, local.norms**2)
        pull = local.downhill * problem.movable(point, local)
        step = np.divide(pull, curvature, out=np.zeros_like(pull), where=curvature > 0)
        if local.value > ceiling or step @ pull <= 1e-10 * problem.unit(local.value):
            break
        point = problem.clipped(point + problem.request.learning_rate * step)
        local = problem.linearise(point)
    return point
