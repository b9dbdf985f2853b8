"""The first step from a poor guess, whichever solver goes on from there."""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.models.structure import linear_parameters


def levelled(problem: Problem, start: Floats) -> Floats:
    """Where the guess is worse than a flat line, its amplitudes and offsets move first.

    While the curve is at the wrong height, the other parameters would be bent to make up for that.
    """
    local, cost = problem.linearise(start), problem.cost
    if not math.inf > local.value > cost.flat_value:
        return start
    linear = linear_parameters(cost.model.expression, problem.names)
    moving = np.array([name in linear for name in problem.names], bool)
    # An amplitude would shrink to nothing wherever the shape is misplaced, and take it along.
    moved = problem.clipped(start + local.spectrum(moving).newton_step)
    kept = problem.linearise(moved)
    if kept.value < local.value and (kept.norms > 1e-3 * local.norms).all():
        problem.step(start, local.value)
        return moved
    return start
