"""The exact solution of a model that is linear in its free parameters."""

from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Action, FitError, Remedy
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.model import BLOCK
from curvewright.models.structure import is_linear, linear_parameters

_DELICATE = 1e2
"""The ``Spectrum.inflation`` beyond which the normal equations lose digits that can be saved."""


def applies(problem: Problem) -> bool:
    return problem.cost.is_quadratic and is_linear(problem.cost.model.expression, problem.names)


def solve(problem: Problem, start: Floats) -> Floats:
    """Where the data leave a combination open, gives the solution of least norm."""
    if not applies(problem):
        linear = linear_parameters(problem.cost.model.expression, problem.names)
        others = ", ".join(name for name in problem.names if name not in linear)
        reason = f"the model is not linear in {others}" if others else "these errors need iteration"
        raise FitError(
            f"The exact linear solution does not apply: {reason}.",
            Remedy(Action.USE_AUTOMATIC, "Use the Automatic solver"),
        )
    origin = np.zeros_like(start)
    spectrum = problem.linearise(origin).spectrum()
    is_delicate = spectrum.inflation > _DELICATE
    if is_delicate:
        spectrum = problem.linearise(origin, exact=True).spectrum()
    point = spectrum.newton_step
    if len(spectrum.null_directions):
        null, _ = np.linalg.qr((spectrum.null_directions / spectrum.scale).T)
        point -= null @ (point @ null)
    is_inside = (problem.clipped(point) == point).all()
    if not (is_inside and is_delicate and problem.cost.is_plain):
        return descend(problem, problem.clipped(point))[0]
    if not len(spectrum.null_directions) and len(problem.cost.data) <= BLOCK:
        point = _refined(problem, point, spectrum.inverse_root)
    problem.step(point, problem.value(point))
    return point


def _refined(problem: Problem, point: Floats, inverse_root: Floats) -> Floats:
    """Wins back the digits that rounding took, where the machine has wider floats to do it with."""
    cost = problem.cost
    x: list[Any] = [np.asarray(each, np.longdouble) for each in cost.data.x]
    weights = 1 if cost.weights is None else cost.weights
    if np.finfo(np.longdouble).eps > 1e-18:
        return point
    for _ in range(2):
        try:
            values: Any = problem.values(point).astype(np.longdouble)
            rows = cost.model.expansion(x, values, problem.free)
        except TypeError:  # SciPy's special functions have no wider form.
            break
        downhill = (rows[:-1] * weights) @ ((cost.data.y - rows[-1]) * weights)
        point = point + np.asarray(inverse_root @ (downhill @ inverse_root), np.float64)
    return point
