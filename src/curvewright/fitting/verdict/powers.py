"""Tells a polynomial that the data cannot fix from one that floats cannot hold as it is written."""

import numpy as np

from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Action, Remedy, Status
from curvewright.fitting.verdict.status import Verdict
from curvewright.models.catalogue import families
from curvewright.models.model import parse_model


def with_powers_blamed(problem: Problem, verdict: Verdict) -> Verdict:
    """Over the years 1990 to 2020, x⁸ is a sum of the lower powers to all sixteen digits."""
    if verdict.status not in (Status.UNDETERMINED, Status.STALLED):
        return verdict
    model, x = problem.request.model, problem.request.data.x[0]
    degree = families.degree_of(model)
    if degree is None or degree > families.MOST_OF["poly"] or len(np.unique(x)) <= degree:
        return verdict
    if verdict.status == Status.STALLED and problem.request.solver not in ("auto", "linear"):
        return verdict
    if (
        "chebyshev" in model.text
        or parse_model(families.polynomial_on(degree, x)).tree is model.tree
    ):
        return verdict
    message = (
        f"Undetermined: over this range, the powers of {model.variables[0]} are too alike for a "
        "computer to tell apart, so this curve may not be the best polynomial."
    )
    remedy = Remedy(Action.REWRITE_POLYNOMIAL, "Rewrite it about the middle", {"degree": degree})
    names = tuple(problem.names)
    return verdict._replace(
        status=Status.UNDETERMINED, message=message, remedy=remedy, undetermined=names
    )
