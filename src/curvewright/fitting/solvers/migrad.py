"""Minuit's variable-metric method."""

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.scaled import Scaled, in_rounds


def solve(problem: Problem, start: Floats) -> Floats:
    return in_rounds(problem, start, _migrad)


def _migrad(scaled: Scaled) -> None:
    from iminuit import Minuit

    minuit = Minuit(scaled.value, scaled.start, grad=lambda p: scaled.value_and_gradient(p)[1])
    minuit.errordef = Minuit.LEAST_SQUARES
    minuit.errors = 1.0
    minuit.limits = list(zip(scaled.lower, scaled.upper, strict=True))
    minuit.tol = 1e-5
    minuit.migrad(iterate=1)
