"""The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno, with limits."""

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.scaled import Scaled, in_rounds


def solve(problem: Problem, start: Floats) -> Floats:
    return in_rounds(problem, start, _bfgs)


def _bfgs(scaled: Scaled) -> None:
    from scipy.optimize import Bounds, minimize

    minimize(
        scaled.value_and_gradient,
        scaled.start,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(scaled.lower, scaled.upper),
        options={"ftol": 1e-15, "gtol": 1e-7, "maxcor": 30, "maxiter": 500},
    )
