"""``curvewright.fit``, ``error_by_degree`` and ``simulate``."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from curvewright.analysis.analysed import Fit, analysable
from curvewright.analysis.comparison.fits import Fits
from curvewright.analysis.regression import validation
from curvewright.analysis.simulation import NoiseSetup, Simulated, simulated
from curvewright.api.arguments import (
    column_from,
    columns_from,
    detached,
    formula_from,
    member_from,
    method_from,
    responses_taken_from,
    units_from,
)
from curvewright.api.members import is_plain, members_from
from curvewright.fitting.member_results import FitResults
from curvewright.fitting.request import DEFAULT_LEARNING_RATE, FitRequest
from curvewright.fitting.result import FitError, FitResult
from curvewright.fitting.run import run_fit, run_those_that_can_be
from curvewright.fitting.spec import FitSpec, request_of
from curvewright.models import catalogue
from curvewright.models.measured import measured_for


def fit(
    model: str,
    x: ArrayLike | Mapping[str, ArrayLike],
    y: ArrayLike | Mapping[str, ArrayLike],
    sigma: ArrayLike | Mapping[str, ArrayLike] | None = None,
    *,
    groups: ArrayLike | None = None,
    shared: str | Sequence[str] = (),
    x_unit: str | Mapping[str, str] = "",
    y_unit: str | Mapping[str, str] = "",
    parts: Sequence[str] = (),
    percent: ArrayLike | None = None,
    sigma_of_curve: bool = False,
    sigma_minus: ArrayLike | None = None,
    sd: ArrayLike | None = None,
    replicates: ArrayLike | None = None,
    weights: str | None = None,
    sigma_x: ArrayLike | None = None,
    xy_correlation: ArrayLike | None = None,
    bin_width: float | None = None,
    covariance: ArrayLike | None = None,
    noise: str = "gaussian",
    trials: ArrayLike | None = None,
    shared_offset: float = 0.0,
    shared_scale: float = 0.0,
    shared_x: ArrayLike | None = None,
    shared_y: ArrayLike | None = None,
    shared_dof: float = math.inf,
    shared_like: ArrayLike | None = None,
    loss: str | None = None,
    constraints: Mapping[str, tuple[float, float]] | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, ArrayLike | Mapping[str, float]] | None = None,
    limits: Mapping[str, tuple[float | None, float | None]] | None = None,
    ties: Mapping[str, str] | None = None,
    solver: str = "auto",
    learning_rate: float = DEFAULT_LEARNING_RATE,
    tolerances: bool = False,
    rescale_errors: bool = False,
    penalty: str | None = None,
    alpha: float | None = None,
    hold_out: float = 0.0,
    folds: int | None = None,
    seed: int = 0,
) -> Fit | Fits:
    """Fits a model to measurements. Check ``status`` and ``findings`` before quoting the result.

    Parameters
    ----------
    model
        A formula such as ``"A*exp(-t/tau) + c"``, or a catalogue name such as ``"gaussian"``.
    x
        The values of the variable, or a mapping of variable names to values. The columns of a
        2-D array are the variables ``x1``, ``x2`` and so on. Durations are taken in seconds.
    y
        The measurements. Points with a NaN anywhere are skipped, and counted in ``skipped``.
        A mapping or a 2-D array holds several columns, which are each fitted with the model. The
        result is then a ``FitResults``, and ``sigma`` may have the same form as y. A value of
        the mapping may itself have a column for each replicate.
        If the model's lines are named after the columns, they are its outputs, and have one result.
        With no ``sigma``, each then has a scatter of its own. The other errors of y, and
        ``y_unit``, may be mappings too.
    sigma
        The standard deviation of y: one number, or one for each point. It is taken as true.
        Without it, the parameters' errors come from the scatter, and there is no p-value.
    groups
        A label for each point. Each label's points are a curve, and the result is a ``FitResults``.
        A group that cannot be fitted is in its ``unfitted``, with the reason.
    shared
        The parameters that have one value in all the groups or columns.
    x_unit, y_unit
        Such as ``"deg"``, ``"°C"``, ``"rad/s"`` or ``"dB"``, so that the formula is read as it is
        in the window. ``x_unit`` may be a mapping by variable. A name such as ``temp_C`` does too.
    parts
        What the two columns of y hold of a complex quantity, such as ``("decibels", "degrees")``.
        A y of complex numbers needs none.
    percent
        σ as a percentage of the curve. A ``sigma`` of one number is added to it.
    sigma_of_curve
        Whether a ``sigma`` that was worked out from each measured y, as √y or 0.05·y is, should
        be worked out from the curve instead, which leaves the fit unbiased.
    sigma_minus
        The lower side of each error bar, where ``sigma`` is the upper one.
    sd, replicates
        Where each y is a mean: the standard deviation and the number of its replicates.
    weights
        ``"fitted"`` weighs points that have no σ by the noise law that their scatter follows.
        ``"1/y"``, ``"1/y^2"``, ``"1/x"`` and ``"1/x^2"`` name a law. The y is the curve's.
    sigma_x
        The standard deviation of x, or of the first variable.
    xy_correlation
        Between each point's errors in x and in y, as when y = U/I is fitted against I.
    bin_width
        Of a histogram, over whose bins the model is then averaged. The ``centres`` that
        ``histogram`` returns bring their own.
    covariance
        The covariance matrix of y. A ``sigma`` given with it is added to its diagonal.
    noise
        ``"poisson"`` for counts, whose mean is the model. ``"binomial"`` for successes among
        ``trials`` (1 by default, for outcomes of 0 and 1), whose chance is the model.
    shared_offset, shared_scale
        The standard deviation of a shift that all the points share, and that of a shared factor
        as a fraction.
    shared_x, shared_y
        Errors that move all the points at once, as a calibration's do: a row for each point, and
        a column for each independent error.
    shared_dof
        How well the size of those is known: the degrees of freedom of the calibration.
    shared_like
        For a column of ``shared_y`` that is in multiples of the points' scatter, as the error of
        a blank is where no σ is known: a weight for each point that tells that scatter.
    loss
        ``"cauchy"`` or ``"huber"``, to discount stray points.
    constraints
        ``(value, sigma)`` for any parameter that has been measured elsewhere.
    start
        Starting values. The Automatic solver needs none, and tries them as one candidate. The
        others start from them, and estimate any that are left out.
    fixed
        Parameters to hold at a value. Several curves may each have their own: give a mapping by
        their names, or a column that is constant within each group.
    limits
        ``(low, high)`` for any parameter, with None for no limit on that side.
    ties
        A formula of other parameters for any parameter, as in ``{"w2": "w1"}``.
    solver
        A key of ``curvewright.fitting.solvers.SOLVERS``.
    learning_rate
        The step of ``"gradient-descent"``, as a share of each parameter's own best step.
    tolerances
        Whether ``sigma`` only weighs the points against each other, and claims no p-value.
    rescale_errors
        Whether to multiply the errors by √(χ²/dof), as if ``sigma`` had the wrong overall size.
    penalty
        ``"ridge"`` or ``"lasso"``, for a model that is linear in its parameters. The terms are
        standardised, the intercept goes free, and no errors are quoted.
    alpha
        The penalty's strength, as scikit-learn's ``Ridge`` and ``Lasso`` define it. By default,
        cross-validation chooses it.
    hold_out
        The share of the points to keep from the fit, and to test it on: see ``result.held_out``.
    folds
        Cross-validates the model in this many folds: see ``result.cross_validation``.
    seed
        Decides which points are held out, and which share a fold.

    Raises
    ------
    InputError
        If the formula or the data cannot be used. A fit that goes wrong does not raise.
    """
    given = {name: it for name, it in locals().items() if it is not _DEFAULTS.get(name, ...)}
    members = [member_from(given)] if is_plain(given) else members_from(given)
    if not shared and not members[1:] and not members[0].name:
        request = request_of(members[0], (), method_from(given))
        return Fit.of(request, _validated(request, run_fit(request), folds, seed))
    names = (shared,) if isinstance(shared, str) else tuple(shared)
    if names and not members[0].name:
        raise FitError("shared needs several curves: give groups, or several columns as y.")
    spec = FitSpec(detached(members), names, method_from(given))
    requests, results, refusals = run_those_that_can_be(spec, is_lenient=groups is not None)
    if folds is not None:
        pairs = results.items()
        results = FitResults.of({n: _validated(requests[n], it, folds, seed) for n, it in pairs})
    return replace(analysable(requests, results), unfitted=refusals)


_DEFAULTS: dict[str, Any] = fit.__kwdefaults__ or {}


def _validated(request: FitRequest, result: FitResult, folds: int | None, seed: int) -> FitResult:
    if folds is None:
        return result
    return replace(result, cross_validation=validation.cross_validation(request, folds, seed))


def error_by_degree(
    x: ArrayLike,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    highest: int = validation.DEFAULT_DEGREE,
    folds: int = validation.DEFAULT_FOLDS,
    hold_out: float = 0.0,
    seed: int = 0,
    penalty: str | None = None,
    alpha: float | None = None,
) -> validation.DegreeScan:
    """The training and cross-validated error of each polynomial, and the ``best`` degree."""
    given = locals() | {"model": "constant", "x": column_from("x", x), "bin_width": 0.0}
    request = request_of(member_from(given), (), method_from(given))
    return validation.degree_scan(request, highest, folds, seed)


def simulate(
    model: str,
    x: ArrayLike | Mapping[str, ArrayLike],
    values: Mapping[str, float],
    sigma: float = 0.0,
    *,
    percent: float = 0.0,
    counts: bool = False,
    x_unit: str | Mapping[str, str] = "",
    y_unit: str = "",
    seed: int = 0,
) -> Simulated:
    """Draws ``y`` about the model's curve, which is ``truth``.

    The noise is Gaussian with σ = ``sigma`` + ``percent`` of the curve, or Poisson ``counts``.
    """
    variables = columns_from("x", x)
    if not variables:
        raise FitError("x has no columns.")
    if counts and (sigma or percent):
        raise FitError("Counts bring their own noise, so they take no σ.")
    responses = responses_taken_from(variables, formula := formula_from(model))
    first, units = next(iter(variables.values())), units_from(variables, x_unit, y_unit)
    measured = measured_for(formula, (), first, responses=responses)
    resolved = catalogue.resolve(formula, list(variables), first, units=units, measured=measured)
    noise = NoiseSetup(sigma, percent, counts, seed)
    return simulated(resolved, values, list(variables.values()), noise)
