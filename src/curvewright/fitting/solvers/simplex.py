"""The downhill simplex of Nelder and Mead, which uses no derivatives."""

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.scaled import Scaled, in_rounds


def solve(problem: Problem, start: Floats) -> Floats:
    return in_rounds(problem, start, _simplex)


def _simplex(scaled: Scaled) -> None:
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
