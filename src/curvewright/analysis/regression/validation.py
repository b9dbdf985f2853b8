"""How well a model predicts points that it has not kept: k-fold, and against polynomial degree."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from curvewright.analysis.needs import require_alone
from curvewright.arrays import Floats
from curvewright.errors import Cancelled
from curvewright.fitting.extremes import check_squares_of_y
from curvewright.fitting.holdout import folds_of, mean_squared_error
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import CrossValidation, FitError, Status
from curvewright.fitting.run import run_fit
from curvewright.fitting.solvers import AUTOMATIC, linear
from curvewright.models.catalogue import families
from curvewright.models.model import parse_model

DEFAULT_FOLDS = 5
DEFAULT_DEGREE = 15


@dataclass(frozen=True, eq=False)
class DegreeScan:
    """Mean squared errors of polynomials. Entry n of each array is for degree n."""

    training: Floats
    test: Floats
    """By cross-validation."""
    test_error: Floats
    held_out: Floats | None
    """On the points that were held out. They play no part in choosing ``best``."""
    best: int
    """The lowest degree whose error is within one standard error of the smallest."""


def cross_validation(
    request: FitRequest,
    folds: int = DEFAULT_FOLDS,
    seed: int = 0,
    cancelled: CancelFlag | None = None,
) -> CrossValidation:
    """Each fold is a whole fit of its own, with its own search and its own choice of α."""
    require_alone(request)
    return _validated(request, folds, seed, cancelled)[0]


def _validated(
    request: FitRequest, folds: int, seed: int, cancelled: CancelFlag | None
) -> tuple[CrossValidation, dict[str, float]]:
    data, model = request.data, request.model
    test_folds = folds_of(len(data), folds, seed)
    check_squares_of_y(data)
    if _most_parameters(request, folds) < len(request.free):
        raise FitError(
            f"With one of {folds} folds left out, too few points remain for "
            f"{len(request.free)} parameters. Use more folds, or a simpler model."
        )
    whole = _fitted(replace(request, held_out=None), cancelled)[0]
    errors, failures = [], 0
    for fold in test_folds:
        kept = np.ones(len(data), bool)
        kept[fold] = False
        part = replace(request, data=data.subset(np.flatnonzero(kept)), held_out=None)
        values, failed = _fitted(part, cancelled)
        errors.append(mean_squared_error(model, values, data.subset(fold)))
        failures += failed
    training = mean_squared_error(model, whole, data)
    return CrossValidation(training, np.array(errors), failures), whole


def _most_parameters(request: FitRequest, folds: int) -> float:
    points = len(request.data)
    kept = points - math.ceil(points / folds) + len(request.constraints)
    return math.inf if request.penalty else kept


def _fitted(request: FitRequest, cancelled: CancelFlag | None) -> tuple[dict[str, float], bool]:
    """The values, and whether the fit failed. An exact solution needs no verdict."""
    problem = Problem.of(request, Monitor(cancelled=cancelled))
    if request.penalty is None and not request.needs_scatter and linear.applies(problem):
        with fitting_numerics():
            return problem.named(linear.solve(problem, np.zeros(len(problem.free)))), False
    result = run_fit(replace(request, solver=AUTOMATIC), cancelled=cancelled)
    if result.status == Status.CANCELLED:
        raise Cancelled
    return result.values, result.failed


def degree_scan(
    request: FitRequest,
    highest: int = DEFAULT_DEGREE,
    folds: int = DEFAULT_FOLDS,
    seed: int = 0,
    cancelled: CancelFlag | None = None,
    progress: Callable[[float], None] | None = None,
) -> DegreeScan:
    """Polynomials with the request's points, errors and penalty, as far as the points allow."""
    if len(request.data.x) != 1:
        raise FitError("A polynomial has one variable, but there are several X columns.")
    if not 0 <= highest <= families.MOST_OF["poly"]:
        raise FitError(f"The highest degree must be from 0 to {families.MOST_OF['poly']}.")
    folds_of(len(request.data), folds, seed)
    for data in filter(None, (request.data, request.held_out)):
        check_squares_of_y(data)
        if (infinite := np.isinf(data.x[0])).any():
            raise data.refusal(infinite, "x is infinite", "A polynomial has no value there.")
    flat = parse_model("c0")
    bare = replace(request, start={}, fixed={}, limits={}, ties={}, constraints={}, model=flat)
    bare = bare if bare.penalty else _with_x_rescaled(bare)
    highest = int(min(highest, _most_parameters(bare, folds) - 1))
    found, held_out = [], []
    for degree in range(highest + 1):
        formula = families.polynomial_on(degree, bare.data.x[0], penalised=bool(bare.penalty))
        model = parse_model(formula)
        validation, values = _validated(replace(bare, model=model), folds, seed, cancelled)
        found.append(validation)
        if bare.held_out is not None:
            held_out.append(mean_squared_error(model, values, bare.held_out))
        if progress is not None:
            progress(((degree + 1) / (highest + 1)) ** 2)
    training, test, spread = np.array([(v.training, v.test, v.test_error) for v in found]).T
    lowest = int(test.argmin())
    # Among degrees that are all exact, rounding must not choose.
    rounding = (1e-10 * float(np.abs(bare.data.y).max())) ** 2
    best = int(np.argmax(test <= test[lowest] + np.nan_to_num(spread[lowest]) + rounding))
    return DegreeScan(training, test, spread, np.array(held_out) if held_out else None, best)


def _with_x_rescaled(request: FitRequest) -> FitRequest:
    """From −1 to 1, where the same curves lose the fewest digits."""
    x = request.data.x[0]
    if x.min() == x.max():
        return request
    middle, half = x.max() / 2 + x.min() / 2, x.max() / 2 - x.min() / 2

    def rescaled(data: Observations) -> Observations:
        sigma_x = None if data.sigma_x is None else data.sigma_x / half
        return replace(data, x=((data.x[0] - middle) / half,), sigma_x=sigma_x)

    held_out = None if request.held_out is None else rescaled(request.held_out)
    return replace(request, data=rescaled(request.data), held_out=held_out)
