"""Finds the best fit of any formula with no starting values, the same way every time.

``separable`` sets aside the parameters that can be solved for (variable projection). ``usages``
and ``draws`` propose candidates for the others, which ``projection`` scores and ``refine`` improves
in batches, on a sample of the points. ``rounds`` has one round of that, ``waves`` looks for a
frequency that it missed, and ``multistart`` decides when to stop.
"""

from typing import TYPE_CHECKING

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers import linear

if TYPE_CHECKING:
    from curvewright.fitting.search.finalists import Outcome


def best_fit(problem: Problem) -> "Outcome":
    """For a model that is not linear in all its free parameters."""
    from curvewright.fitting.search.multistart import Multistart  # Slow to load.

    return Multistart(problem).run()


def estimate(problem: Problem) -> Floats:
    if linear.applies(problem):
        return linear.solve(problem, np.zeros(len(problem.free)))
    return best_fit(problem).point
