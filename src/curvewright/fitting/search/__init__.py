"""Finds the best fit with no starting values."""

from dataclasses import dataclass

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Alternative
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.status import Verdict, judge


@dataclass(frozen=True, eq=False)
class Outcome:
    point: Floats
    verdict: Verdict
    alternatives: tuple[Alternative, ...] = ()


def estimate(problem: Problem) -> Floats:
    start = np.array([problem.request.start.get(name, 1.0) for name in problem.names])
    return descend(problem, problem.clipped(start))[0]


def best_fit(problem: Problem) -> Outcome:
    point = estimate(problem)
    return Outcome(point, judge(problem, point))
