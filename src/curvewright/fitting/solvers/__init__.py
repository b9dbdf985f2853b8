"""The table of solvers. Each takes a problem and a start, and returns where it ended.

None of them says whether it succeeded: that is for ``verdict``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import FitError
from curvewright.fitting.solvers import (
    coarse_to_fine,
    gradient_descent,
    linear,
    scaled,
    trial_and_error,
)

AUTOMATIC = "auto"
GLOBAL_SOLVERS = (AUTOMATIC, "linear")
"""Those whose answer does not depend on the starting values."""


@dataclass(frozen=True)
class Solver:
    title: str
    description: str
    solve: Callable[[Problem, Floats], Floats]


SOLVERS: dict[str, Solver] = {
    # Its start is the outcome of the search, so what remains is to polish that.
    AUTOMATIC: Solver(
        "Automatic",
        "Searches for the best fit. It needs no starting values.",
        coarse_to_fine.solve,
    ),
    "linear": Solver(
        "Exact linear",
        "Solves in one step a model that is linear in its parameters, such as a polynomial.",
        linear.solve,
    ),
    "lm": Solver(
        "Levenberg–Marquardt",
        "Goes to the minimum nearest the sliders. The fastest choice from a good guess.",
        coarse_to_fine.solve,
    ),
    "migrad": Solver(
        "Migrad (Minuit)",
        "The standard of particle physics. Starts from the sliders.",
        partial(scaled.in_rounds, scaled.migrad),
    ),
    "bfgs": Solver(
        "BFGS",
        "Learns the curvature from successive gradients. Starts from the sliders.",
        partial(scaled.in_rounds, scaled.bfgs),
    ),
    "simplex": Solver(
        "Simplex (Nelder–Mead)",
        "Uses no derivatives, so it copes with steps and kinks. Starts from the sliders.",
        partial(scaled.in_rounds, scaled.simplex),
    ),
    "gradient-descent": Solver(
        "Gradient descent",
        "Steps downhill from the sliders, at a learning rate that you choose.",
        gradient_descent.solve,
    ),
    "random-search": Solver(
        "Random search",
        "Tries random curves over the sliders' ranges, and closes in on the best.",
        trial_and_error.random_search,
    ),
    "grid-search": Solver(
        "Grid search",
        "Tries a grid of curves over the sliders' ranges, and closes in on the best.",
        trial_and_error.grid_search,
    ),
}


def check_solver(name: str) -> None:
    if name not in SOLVERS:
        raise FitError(f"There is no solver “{name}”. Use one of {', '.join(SOLVERS)}.")
