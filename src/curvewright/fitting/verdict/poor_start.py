"""Tells a local solver that was started badly from data that cannot fix the model.

Far from the best fit, χ² is often flat or slopes away for ever, just as it does where the data
say too little. Only a search can tell the two apart, so one is run after such a failure alone.
"""

from collections.abc import Callable

from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Action, FitError, Status
from curvewright.fitting.solvers import AUTOMATIC, SOLVERS, linear
from curvewright.fitting.verdict.status import USE_AUTOMATIC, Verdict

CLEARLY_LOWER = 0.1
"""The least fall in cost that counts as a better fit, as a share of ``Problem.unit``."""
MOST_SEARCHED = 50
"""Free parameters. With more, a search that nobody asked for would take minutes."""


def with_start_blamed(problem: Problem, verdict: Verdict, search: Callable[[], Verdict]) -> Verdict:
    """``search`` gives the verdict on the Automatic solver's fit."""
    solver, remedy = problem.request.solver, verdict.remedy
    if (
        verdict.status not in (Status.UNDETERMINED, Status.DIVERGED)
        or solver == AUTOMATIC
        or len(problem.free) > MOST_SEARCHED
        or linear.applies(problem)
        or (remedy and remedy.action == Action.LOWER_LEARNING_RATE)
    ):
        return verdict
    try:
        best = search()
    except FitError:
        return verdict
    is_determined = best.status == Status.CONVERGED
    gain = verdict.local.value - best.local.value
    # A true runaway gains a little whenever it is followed further.
    has_run_away = verdict.status == Status.DIVERGED
    if not gain > CLEARLY_LOWER * problem.unit(best.local.value) or (
        has_run_away and not is_determined
    ):
        return verdict
    # Not undetermined, since none of the errors at such a point is valid.
    status = Status.DIVERGED if has_run_away else Status.STALLED
    outcome = "the data fix every parameter" if is_determined else "the curve fits better"
    message = (
        f"{status.capitalize()}: the starting values led {SOLVERS[solver].title} astray. "
        f"With better ones, or the Automatic solver, {outcome}."
    )
    return verdict._replace(status=status, message=message, remedy=USE_AUTOMATIC, undetermined=())
