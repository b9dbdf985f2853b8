"""The exact solution of a model that is linear in its free parameters."""

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Action, FitError, Remedy
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.structure import is_linear, linear_parameters


def applies(problem: Problem) -> bool:
    return is_linear(problem.cost.model.expression, problem.names)


def solve(problem: Problem, start: Floats) -> Floats:
    """Where the data leave a combination open, gives the solution of least norm."""
    if not applies(problem):
        linear = linear_parameters(problem.cost.model.expression, problem.names)
        others = ", ".join(name for name in problem.names if name not in linear)
        raise FitError(
            f"The exact linear solution does not apply: the model is not linear in {others}.",
            Remedy(Action.USE_AUTOMATIC, "Use the Automatic solver"),
        )
    spectrum = problem.linearise(np.zeros_like(start)).spectrum()
    point = spectrum.newton_step
    if len(spectrum.null_directions):
        null, _ = np.linalg.qr((spectrum.null_directions / spectrum.scale).T)
        point -= null @ (point @ null)
    # Further steps win back the digits that rounding took, and settle any limits.
    return descend(problem, problem.clipped(point))[0]
