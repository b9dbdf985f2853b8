"""Runs a request. The window, the command line and Python all come through here."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import Cancelled
from curvewright.fitting import search
from curvewright.fitting.monitor import CancelFlag, Monitor, ProgressCallback
from curvewright.fitting.numerics import fitting_numerics, promptly_stoppable
from curvewright.fitting.observations import Noise
from curvewright.fitting.penalised.fit import penalised_result
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import (
    Action,
    Alternative,
    ErrorSource,
    FitError,
    FitResult,
    Remedy,
    Status,
)
from curvewright.fitting.solvers import AUTOMATIC, SOLVERS, linear
from curvewright.fitting.solvers.coarse_to_fine import LARGE
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.unseen import tested
from curvewright.fitting.verdict.distant_origin import with_origin_blamed
from curvewright.fitting.verdict.findings import Evidence, findings_for, summary
from curvewright.fitting.verdict.powers import with_powers_blamed
from curvewright.fitting.verdict.status import USE_AUTOMATIC, Verdict, judge

NO_ERRORS_WITH_PENALTY = "A penalty biases the coefficients, so they have no ordinary errors."
NOT_FOR_A_GLOBAL_FIT = (
    "This refits one data set alone, so it would be wrong for a global fit, whose shared "
    "parameters rest on all of them."
)
_SCATTER_ROUNDS = 40


def run_fit(
    request: FitRequest,
    progress: ProgressCallback | None = None,
    cancelled: CancelFlag | None = None,
) -> FitResult:
    """Raises ``FitError`` if the fit cannot start. A fit that goes wrong is a result."""
    if request.solver not in SOLVERS:
        raise FitError(f"There is no solver “{request.solver}”. Use one of {', '.join(SOLVERS)}.")
    with fitting_numerics():
        problem = Problem.of(request, Monitor(progress, cancelled))

        def solve() -> FitResult:
            return _tested(request, _penalised(problem) if request.penalty else _solved(problem))

        try:
            # Whoever watches a fit is waiting at its Stop button.
            return promptly_stoppable(solve, cancelled) if progress and cancelled else solve()
        except Cancelled:
            return _cancelled(problem)


def result_at(request: FitRequest, point: Floats) -> FitResult:
    """The verdict on a minimum that has been found by other means."""
    with fitting_numerics():
        problem = Problem.of(request)
        problem.step(point, problem.value(point))
        return _tested(request, _result(problem, point, judge(problem, point)))


def _tested(request: FitRequest, result: FitResult) -> FitResult:
    return result if request.held_out is None else tested(result, request.data, request.held_out)


def _penalised(problem: Problem) -> FitResult:
    origin = np.zeros(len(problem.free))
    require_finite(problem, origin, "The model is not finite")
    return penalised_result(problem, bare_result(problem, origin, math.inf, Status.STALLED, ""))


def estimate_start(request: FitRequest, cancelled: CancelFlag | None = None) -> dict[str, float]:
    """Values for every parameter: the request's own, and the search's for those it leaves out."""
    problem = Problem.of(request, Monitor(cancelled=cancelled))
    with fitting_numerics():
        return problem.named(completed_guess(problem))


def better_minimum(
    request: FitRequest, result: FitResult, cancelled: CancelFlag | None = None
) -> FitResult | None:
    """The Automatic solver's fit, if it is clearly better than this one."""
    found = run_fit(replace(request, solver=AUTOMATIC, start={}), cancelled=cancelled)
    if found.status == Status.CANCELLED:
        raise Cancelled
    margin = 0.1 * Problem.of(request).unit(found.chi2)
    lower = found.chi2 < result.chi2 - margin
    rescued = result.failed and not found.failed and found.chi2 < result.chi2 + margin
    return found if rescued or (lower and (result.failed or not found.failed)) else None


def chi2_at(request: FitRequest, values: dict[str, float]) -> float:
    """The cost of a guess. Infinite where the model is not finite."""
    with fitting_numerics():
        return Problem.of(request).cost.value(request.model.vector(values))


def problem_behind(
    request: FitRequest, result: FitResult, cancelled: CancelFlag | None = None
) -> Problem:
    """The very cost that the result minimises, for an analysis to explore."""
    if result.joint is not None:
        raise FitError(NOT_FOR_A_GLOBAL_FIT)
    if request.penalty is not None:
        raise FitError(NO_ERRORS_WITH_PENALTY, Remedy(Action.REMOVE_PENALTY, "Remove the penalty"))
    scatter = result.scatter if request.needs_scatter and result.scatter > 0 else None
    return Problem.of(request, Monitor(cancelled=cancelled), scatter)


def _solved(problem: Problem) -> FitResult:
    request = problem.request
    start_value = math.inf
    verdict, alternatives = None, tuple[Alternative, ...]()
    if request.solver == "linear" or (request.solver == AUTOMATIC and linear.applies(problem)):
        origin = np.zeros(len(problem.free))
        if linear.applies(problem):
            require_finite(problem, origin, "The model is not finite")
        point = linear.solve(problem, origin)
    elif request.solver == AUTOMATIC:
        outcome = search.best_fit(problem)
        point, alternatives = outcome.point, outcome.alternatives
        verdict = with_origin_blamed(problem, outcome.verdict)
    else:
        start = completed_guess(problem)
        complaint = "At the starting values, the model is not finite"
        # Levenberg–Marquardt only goes downhill, and many points are worth sparing a pass.
        is_spared = request.solver == "lm" and len(request.data) >= LARGE
        if not is_spared:
            start_value = require_finite(problem, start, complaint, USE_AUTOMATIC)
        point = SOLVERS[request.solver].solve(problem, start) if len(start) else start
        if is_spared and problem.linearise(point).value == math.inf:
            require_finite(problem, start, complaint, USE_AUTOMATIC)
        point = _with_signs_of(start, problem, point)
    verdict = verdict or judge(problem, point, start_value)
    if request.needs_scatter and verdict.status in (Status.CONVERGED, Status.UNDETERMINED):
        problem, point = settle_scatter(problem, point)
        verdict = judge(problem, point)
        problem.step(point, verdict.local.value)
        alternatives = tuple(
            replace(each, chi2=problem.value(problem.point(each.values))) for each in alternatives
        )
    return _result(problem, point, verdict, alternatives)


def settle_scatter(problem: Problem, point: Floats) -> tuple[Problem, Floats]:
    """Refits until the scatter that the cost assumes is the scatter about its own minimum."""
    for _ in range(_SCATTER_ROUNDS):
        scatter = _scatter(problem, point)
        if not scatter > 0 or abs(scatter / problem.scatter - 1) < 1e-6:
            break
        problem = problem.with_scatter(scatter)
        point = descend(problem.silent(), point, tolerance=1e-6)[0]
    return problem, point


def _scatter(problem: Problem, point: Floats) -> float:
    values = problem.values(point)
    if problem.request.data.noise == Noise.GAUSSIAN:
        return problem.cost.scatter(values, problem.dof)
    expected = problem.cost.expectation(values, problem.free)
    return math.sqrt(problem.value(point) / expected.mean) if expected else 1.0


def _with_signs_of(start: Floats, problem: Problem, point: Floats) -> Floats:
    """Turns back a parameter that crossed zero if its sign means nothing, as a width's does."""
    for index in np.flatnonzero(start * point < 0):
        turned = problem.clipped(np.where(np.arange(len(point)) == index, -point, point))
        if not linear.applies(problem) and problem.value(turned) == problem.value(point):
            point = turned
    return point


def completed_guess(problem: Problem) -> Floats:
    guess = problem.clipped(problem.guess)
    given = ~np.isnan(guess)
    if not given.all():
        guess[~given] = search.estimate(problem.holding(given, guess))
    return guess


def require_finite(
    problem: Problem, point: Floats, complaint: str, remedy: Remedy | None = None
) -> float:
    value = problem.linearise(point).value
    if value == math.inf:
        undefined = ~np.isfinite(problem.cost.pulls(problem.values(point)))
        if not undefined.any():
            raise FitError(f"{complaint}: its values or slopes are too large.", remedy)
        error = problem.cost.data.refusal(undefined, complaint)
        raise FitError(str(error), remedy or error.remedy, error.rows)
    return value


def bare_result(
    problem: Problem, point: Floats, chi2: float, status: Status, message: str
) -> FitResult:
    """A result with no errors to quote."""
    request, path = problem.request, problem.monitor.snapshot()
    return FitResult(
        model=request.model,
        status=status,
        message=message,
        values=problem.named(point),
        errors={
            name: 0.0 if name in request.fixed else math.nan for name in request.model.parameters
        },
        chi2=chi2,
        dof=problem.dof,
        p_value=None,
        error_source=request.error_source,
        covariance_root=np.zeros((len(request.model.parameters), 0)),
        solver=request.solver,
        points=len(request.data),
        skipped=request.data.skipped,
        fixed=tuple(request.fixed),
        trace=path.trace,
        candidates=path.candidates,
        noise=request.data.noise.value,
        loss=request.loss,
        ties=dict(request.ties),
    )


def _cancelled(problem: Problem) -> FitResult:
    best = problem.monitor.best
    if best is None:
        point, message = problem.guess, "Stopped before the first step."
    else:
        point, message = best[problem.free], "Stopped. These are the best values so far."
    return bare_result(problem, point, problem.monitor.best_chi2, Status.CANCELLED, message)


def calibration(problem: Problem, values: Floats, chi2: float) -> tuple[float, float | None, float]:
    """The scatter, the p-value, and the rise in cost that marks one standard deviation."""
    cost, request, dof = problem.cost, problem.request, problem.dof
    expected = cost.expectation(values, problem.free)
    if request.needs_scatter:
        scatter = problem.scatter if dof > 0 else math.nan
    elif expected is not None:
        scatter = math.sqrt(chi2 / expected.mean)
    else:
        is_gaussian = request.data.noise == Noise.GAUSSIAN
        scatter = (math.sqrt(chi2 / dof) if dof > 0 else math.nan) if is_gaussian else 1.0
    p_value = None if expected is None else expected.p_value(chi2)
    rise = cost.rise(values, problem.free)
    if rise is None:
        rise = 1.0 if request.error_source == ErrorSource.GIVEN else scatter**2
    return scatter, p_value, rise


def errors_from(
    request: FitRequest, values: Floats, root: Floats, undetermined: Sequence[str]
) -> dict[str, float]:
    """Also fills in the rows of the covariance's ``root`` for tied parameters."""
    names = request.model.parameters
    if request.tied is not None:
        request.tied.propagate(values, root)
        followers = request.tied.users_of(values, [names.index(name) for name in undetermined])
        undetermined = [*undetermined, *(names[index] for index in followers)]
    errors = dict(zip(names, np.hypot.reduce(root, axis=1, initial=0.0).tolist(), strict=True))
    return errors | dict.fromkeys(undetermined, math.nan)


def _result(
    problem: Problem, point: Floats, verdict: Verdict, alternatives: Sequence[Alternative] = ()
) -> FitResult:
    verdict = with_powers_blamed(problem, verdict)
    chi2 = max(verdict.local.value, 0.0)
    result = bare_result(problem, point, chi2, verdict.status, verdict.message)
    result = replace(result, remedy=verdict.remedy, alternatives=tuple(alternatives))
    if verdict.status in (Status.DIVERGED, Status.STALLED):
        return result

    cost, request, values = problem.cost, problem.request, problem.values(point)
    scatter, p_value, rise = calibration(problem, values, chi2)
    information = cost.information(values, problem.free, verdict.local)
    spectrum = verdict.spectrum if information is verdict.local else information.spectrum()
    root = np.zeros((len(values), len(spectrum.singular)))
    root[problem.free] = spectrum.inverse_root * math.sqrt(rise)
    errors = errors_from(request, values, root, verdict.undetermined)
    discounted = cost.discounted(values)
    findings = findings_for(Evidence(problem, point, verdict, p_value, scatter, alternatives))
    return replace(
        result,
        message=verdict.message or summary(findings, p_value),
        errors=errors,
        p_value=p_value,
        covariance_root=root,
        scatter=scatter,
        rise=rise,
        discounted=() if discounted is None else cost.data.table_rows(np.flatnonzero(discounted)),
        findings=findings,
        remedy=verdict.remedy or (findings[0].remedy if findings else None),
    )
