"""Checks a global fit's members against each other, and finds their minimum."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import Cancelled
from curvewright.fitting.costs import first_scatter
from curvewright.fitting.guesses import NOT_FINITE_AT_START, completed_guess, require_finite
from curvewright.fitting.joint.cost import FINE, JointProblem
from curvewright.fitting.joint.members import MemberProblem, members_of, problems_of, shared_names
from curvewright.fitting.joint.search import JointSearch, Minimum
from curvewright.fitting.joint.shares import results_at, stopped_results
from curvewright.fitting.monitor import CancelFlag, Monitor, ProgressCallback
from curvewright.fitting.noise.settling import settled
from curvewright.fitting.numerics import fitting_numerics, promptly_stoppable
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest, check_among
from curvewright.fitting.result import FitError, FitResult, about_member
from curvewright.fitting.search import with_short_solves
from curvewright.fitting.solvers import AUTOMATIC, SOLVERS, check_solver
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.poor_start import with_start_blamed
from curvewright.fitting.verdict.status import Verdict, judge
from curvewright.pacing import stoppable

_MOST_STEPS = 300


def run_global(
    requests: Mapping[str, FitRequest],
    progress: ProgressCallback | None = None,
    cancelled: CancelFlag | None = None,
    watched: int = 0,
) -> dict[str, FitResult]:
    """See ``fitting.run.run``. The solver is the first member's."""
    _check(requests)
    monitor = Monitor(progress, cancelled)
    with fitting_numerics():
        members = _members(requests, monitor)
        try:
            solve = stoppable(cancelled)(partial(_solved, members, monitor, watched))
            return promptly_stoppable(solve, cancelled) if progress and cancelled else solve()
        except Cancelled:
            with stoppable(None):
                return stopped_results(members, monitor, watched)


def _check(requests: Mapping[str, FitRequest]) -> None:
    (first_name, first), *_ = requests.items()
    check_solver(first.solver)
    shared = shared_names(requests.values())
    known = dict.fromkeys(name for each in requests.values() for name in each.model.parameters)
    for name in shared:
        check_among(known, name)
    holders: dict[str, str] = {}
    for name, request in requests.items():
        if request.penalty is not None or request.held_out is not None:
            raise FitError(f"{name}: a global fit takes no penalty and no held-out points.")
        is_bare, first_is_bare = (it.data.without_laws().sigma is None for it in (request, first))
        if is_bare != first_is_bare and not (
            request.data.has_uncertainties and first.data.has_uncertainties
        ):
            has, lacks = (first_name, name) if is_bare else (name, first_name)
            raise FitError(
                f"{has} has errors and {lacks} has none, so they cannot be weighed against each "
                "other. Give errors to both, or to neither."
            )
        if (request.error_source, request.loss) != (first.error_source, first.loss):
            raise FitError(f"{first_name} and {name} need the same kind of errors.")
        for each in (each for each in shared if each in request.model.parameters):
            holder = holders.setdefault(each, name)
            if _handling(request, each) != _handling(requests[holder], each):
                raise FitError(
                    f"{each} is shared, but is locked, limited or tied differently in "
                    f"{holder} and {name}."
                )
        _check_ties(request, shared)


def _handling(request: FitRequest, name: str) -> tuple[object, ...]:
    settings = (request.fixed, request.limits, request.ties, request.constraints)
    return tuple(each.get(name) for each in settings)


def _check_ties(request: FitRequest, shared: Sequence[str]) -> None:
    if request.tied is None:
        return
    names = request.model.parameters
    own = [names.index(name) for name in request.free if name not in shared]
    for index in request.tied.users_of(np.linspace(0.6, 1.4, len(names)), own):
        if names[index] in shared:
            raise FitError(f"{names[index]} is shared, but tied to a parameter that is not.")


def _members(requests: Mapping[str, FitRequest], monitor: Monitor) -> list[MemberProblem]:
    scatter = float(np.median([first_scatter(each) for each in requests.values()]))
    problems = problems_of(requests.values(), monitor, scatter)
    members = members_of(problems, shared_names(requests.values()), requests)
    if (missing := len(members[0].sharing.names) - sum(each.dof for each in members)) > 0:
        raise FitError(
            f"The data sets have {missing} fewer points than there are parameters. "
            "Add points, or lock or share more parameters."
        )
    return members


def _solved(members: list[MemberProblem], monitor: Monitor, watched: int) -> dict[str, FitResult]:
    is_searched = members[0].problem.request.solver == AUTOMATIC
    with with_short_solves(each.problem for each in members if is_searched):
        return _fitted(members, monitor, watched)


def _fitted(members: list[MemberProblem], monitor: Monitor, watched: int) -> dict[str, FitResult]:
    solver = members[0].problem.request.solver
    rivals: Sequence[Minimum] = ()
    if solver == AUTOMATIC:
        best, *rivals = JointSearch(members, monitor, watched).run()
        starts = best.points
    else:
        starts = _guesses(members, watched)
    problem = JointProblem.starting_at(members, starts, FINE, monitor, watched)
    point = problem.start
    start_value = problem.value(point)
    if solver in (AUTOMATIC, "lm") or not len(point):
        point = descend(problem, point, tolerance=FINE, max_steps=_MOST_STEPS)[0]
    else:
        point = SOLVERS[solver].solve(problem, point)
    searched = partial(_searched, members, monitor.silent(), watched)
    verdict = with_start_blamed(problem, judge(problem, point, start_value), searched)
    end = settled(problem, point, verdict)
    return results_at(end, rivals if end.problem is problem else ())


def _searched(members: list[MemberProblem], monitor: Monitor, watched: int) -> Verdict:
    best = JointSearch(members, monitor, watched).run()[0]
    problem = JointProblem.starting_at(members, best.points, FINE, monitor, watched)
    return judge(problem, descend(problem, problem.start, tolerance=FINE, max_steps=_MOST_STEPS)[0])


def _guesses(members: Sequence[MemberProblem], watched: int) -> list[Floats]:
    """The sliders, with estimates for those that are not set."""
    lead = members[watched]
    shared, points = lead.offer(_guess(lead, lead.problem, True)), []
    for member in members:
        point = member.point_with(shared)
        is_open = np.isnan(point)
        point[is_open] = _guess(member, member.problem.holding(~is_open, point), member is lead)
        shared[member.places] = point[member.shared]
        points.append(point)
    return points


def _guess(member: MemberProblem, problem: Problem, is_watched: bool) -> Floats:
    with about_member(member.name, is_watched=is_watched):
        guess = completed_guess(problem)
        if problem is not member.problem and problem.value(guess) == math.inf:
            require_finite(problem, guess, NOT_FINITE_AT_START)
    return guess
