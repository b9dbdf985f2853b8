"""A penalised fit: its α, by cross-validation unless one is given, and its verdict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.extremes import check_squares_of_y
from curvewright.fitting.guesses import require_finite
from curvewright.fitting.holdout import folds_of
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Observations
from curvewright.fitting.penalised.shrinkage import Standardised
from curvewright.fitting.problem import Problem
from curvewright.fitting.reporting import bare_result
from curvewright.fitting.request import FitRequest, Penalty
from curvewright.fitting.result import Finding, FitError, FitResult, Penalised, PenaltyPath, Status
from curvewright.fitting.verdict import patterns
from curvewright.fitting.verdict.findings import POOR_P_VALUE, summary
from curvewright.fitting.verdict.wording import figure
from curvewright.models.structure import intercept_of, is_linear

FOLDS = 10
_FLAT = 0.05
"""Of one parameter's freedom."""
_PLAIN_DRIFT = 4.0
"""Above the score for an ordinary fit, since a penalty leaves a little drift by design."""


class Regression:
    """One pass over the data, after which any α costs nothing that grows with the points."""

    def __init__(self, problem: Problem, *, folded: bool) -> None:
        self.problem, self.penalty = problem, (problem.request.penalty or Penalty("ridge")).kind
        model, data = problem.cost.model, problem.cost.data
        check_squares_of_y(data)
        name = intercept_of(model.expression, model.parameters)
        self._intercept = None if name is None else model.parameters.index(name)
        # About the mean of y, so that a large offset takes no digits from the scatter.
        self._origin = np.zeros(len(model.parameters))
        if self._intercept is not None:
            height = model.jacobian([each[:1] for each in data.x], self._origin)[self._intercept, 0]
            self._origin[self._intercept] = data.y.mean() / height
        folds = folds_of(len(data), max(min(FOLDS, len(data)), 2), seed=0) if folded else []
        parts = [problem.on_subset(fold) for fold in folds] or [problem]
        self._locals = [part.linearise(self._origin, exact=True) for part in parts]
        self._weights = [_total_weight(part) for part in parts]
        self.whole = self._standardised(range(len(parts)))

    def point(self, standardised: Floats) -> Floats:
        point: Floats = self._origin + self.whole.in_user_units(standardised[None])[0]
        return point

    def path(self) -> PenaltyPath:
        """Each fold is predicted by a fit that has not seen it, its standardisation included."""
        alphas, count = self.whole.alphas(self.penalty), len(self._locals)
        errors = np.empty((count, len(alphas)))
        for fold, held_out in enumerate(self._locals):
            self.problem.monitor.checkpoint()
            rest = self._standardised([other for other in range(count) if other != fold])
            steps = rest.in_user_units(rest.solutions(self.penalty, alphas))
            floor = max(held_out.value - float(held_out.target @ held_out.target), 0.0)
            errors[fold] = floor + np.sum((held_out.target - steps @ held_out.root.T) ** 2, axis=1)
        errors *= count / self.whole.weight
        spread = errors.std(axis=0, ddof=1) / math.sqrt(count)
        solutions = self.whole.solutions(self.penalty, alphas)
        return PenaltyPath(self.names, alphas, solutions, errors.mean(axis=0), spread)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.problem.names[index] for index in np.flatnonzero(self.whole.varying))

    def ranked(self, standardised: Floats) -> dict[str, float]:
        pairs = zip(self.names, standardised.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -abs(pair[1])))

    def _standardised(self, parts: Sequence[int]) -> Standardised:
        chosen = [self._locals[part] for part in parts]
        rows = np.vstack([np.column_stack([each.root, each.target]) for each in chosen])
        triangle, size = np.asarray(np.linalg.qr(rows, mode="r")), len(self._origin)
        value = sum(each.value for each in chosen)
        local = Linearisation(value, triangle[:size, :size], triangle[:size, size])
        return Standardised.of(local, self._intercept, sum(self._weights[part] for part in parts))


def _total_weight(problem: Problem) -> float:
    weights = problem.cost.weights
    return float(len(problem.cost.data) if weights is None else weights @ weights)


def penalised_result(problem: Problem, asked: Penalty) -> FitResult:
    require_finite(problem, np.zeros(len(problem.free)), "The model is not finite")
    alpha, path = asked.alpha, None
    regression = Regression(problem, folded=alpha is None)
    whole, penalty = regression.whole, regression.penalty
    if alpha is None:
        path = regression.path()
        alpha = path.best_alpha
    solution, is_minimum = whole.solution(penalty, alpha)
    point = regression.point(solution)
    chi2 = problem.value(point)
    freedom = whole.freedom(penalty, alpha, solution)
    dof = max(problem.cost.count - freedom - (whole.intercept is not None), 0.0)
    findings = tuple(_findings(problem, asked, point, solution, chi2, dof, freedom < _FLAT))
    origin = "chosen by cross-validation" if path else "as given"
    message = f"Converged. {penalty.capitalize()} with α = {figure(alpha)}, {origin}"
    if penalty == "lasso":
        message += f", keeps {np.count_nonzero(solution)} of {len(solution)} terms"
    message = summary(findings, None) if findings else f"{message}."
    if not is_minimum:
        message = "Stalled: the terms are too alike for so weak a lasso. Raise α, or use ridge."
    problem.step(point, chi2)
    ends = whole.alphas(penalty)
    span = float(ends[-1]), float(ends[0])
    return replace(
        bare_result(
            problem, point, chi2, Status.CONVERGED if is_minimum else Status.STALLED, message
        ),
        dof=round(dof),
        covariance_root=np.full((len(point), 1), np.nan),
        findings=findings if is_minimum else (),
        scatter=math.sqrt(chi2 / dof) if dof >= 1 else math.nan,
        penalised=Penalised(penalty, alpha, span, regression.ranked(solution), path),
    )


def _findings(
    problem: Problem,
    asked: Penalty,
    point: Floats,
    solution: Floats,
    chi2: float,
    dof: float,
    is_flat: bool,
) -> Iterator[Finding]:
    cost, is_given = problem.cost, asked.alpha is not None
    if len(solution) and is_flat:
        cause = "α is too large" if is_given else "no term helps to predict y"
        yield Finding("no-signal", f"The penalty leaves nothing of the model: {cause}.")
        return
    if dof < 3 or chi2 < (1e-4 * float(np.linalg.norm(solution))) ** 2 * _total_weight(problem):
        return
    advice = " A smaller α may help." if is_given else ""
    ratio = math.sqrt(chi2 / dof)
    is_tested = cost.data.has_uncertainties and ratio > 1.05
    if is_tested and Expectation(dof, 2 * dof).p_value(chi2) < POOR_P_VALUE:
        scatter = f"the scatter is {figure(ratio, 2)}× your σ"
        yield Finding("poor-fit", f"The fit is poor: {scatter}.{advice}")
    pulls, limit = cost.pulls(point), _PLAIN_DRIFT + 0.3 * math.log(len(cost.data.x))
    for name, x in zip(cost.model.variables, cost.data.x, strict=True):
        problem.monitor.checkpoint()
        if patterns.drifts(x, pulls, limit):
            along = f" along {name}" if len(cost.data.x) > 1 else ""
            message = f"The residuals show a pattern{along}, so the fit misses something.{advice}"
            yield Finding("residual-pattern", message)
            return


def penalty_path(request: FitRequest, cancelled: CancelFlag | None = None) -> PenaltyPath:
    """What ``FitResult.path`` holds when α is left to cross-validation."""
    with fitting_numerics():
        return Regression(Problem.of(request, Monitor(cancelled=cancelled)), folded=True).path()


def importance_of(request: FitRequest, result: FitResult) -> dict[str, float]:
    """``FitResult.importance`` for any fit of a linear model, with or without a penalty."""
    if result.penalised:
        return dict(result.penalised.importance)
    if not is_linear(request.model.expression, request.model.parameters):
        raise FitError("Coefficients can be ranked only in a model that is linear in them all.")
    data = Observations(request.data.x, request.data.y, request.data.sigma)
    with fitting_numerics():
        plain = FitRequest(request.model, data, penalty=Penalty("ridge"))
        regression = Regression(Problem.of(plain), folded=False)
    values = np.array([result.values[name] for name in regression.names])
    return regression.ranked(values * regression.whole.spreads)
