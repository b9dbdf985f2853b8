"""``curvewright.fit``: checks a program's arguments and makes a request of them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.fitting.observations import Noise, observe
from curvewright.fitting.request import DEFAULT_LEARNING_RATE, FitRequest
from curvewright.fitting.result import FitError, FitResult
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue


def fit(
    model: str,
    x: ArrayLike | Mapping[str, ArrayLike],
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    sigma_x: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    noise: str = "gaussian",
    trials: ArrayLike | None = None,
    shared_offset: float = 0.0,
    shared_scale: float = 0.0,
    loss: str | None = None,
    constraints: Mapping[str, tuple[float, float]] | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    limits: Mapping[str, tuple[float | None, float | None]] | None = None,
    ties: Mapping[str, str] | None = None,
    solver: str = "auto",
    learning_rate: float = DEFAULT_LEARNING_RATE,
    tolerances: bool = False,
    rescale_errors: bool = False,
) -> FitResult:
    """Fits a model to measurements. Check ``status`` and ``findings`` before quoting the result.

    Parameters
    ----------
    model
        A formula such as ``"A*exp(-t/tau) + c"``, or a catalogue name such as ``"gaussian"``.
    x
        The values of the variable, or a mapping of variable names to values.
    y
        The measurements. Points with a NaN anywhere are skipped, and counted in ``skipped``.
    sigma
        The standard deviation of y: one number, or one for each point. It is taken as true.
        Without it, the parameters' errors come from the scatter, and there is no p-value.
    sigma_x
        The standard deviation of x, or of the first variable. It needs ``sigma`` too.
    covariance
        The covariance matrix of y. A ``sigma`` given with it is added to its diagonal.
    noise
        ``"poisson"`` for counts, whose mean is the model. ``"binomial"`` for successes among
        ``trials`` (1 by default, for outcomes of 0 and 1), whose chance is the model.
    shared_offset, shared_scale
        The standard deviation of a shift that all the points share, and that of a shared factor
        as a fraction.
    loss
        ``"cauchy"`` or ``"huber"``, to discount stray points.
    constraints
        ``(value, sigma)`` for any parameter that has been measured elsewhere.
    start
        Starting values. The Automatic solver needs none, and tries them as one candidate. The
        others start from them, and estimate any that are left out.
    fixed
        Parameters to hold at a value.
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

    Raises
    ------
    InputError
        If the formula or the data cannot be used. A fit that goes wrong does not raise.
    """
    if noise not in tuple(Noise):
        raise FitError(f"There is no noise “{noise}”. Use one of {', '.join(Noise)}.")
    measured = _column("y", y)
    variables = x if isinstance(x, Mapping) else {"x": x}
    count = len(measured)
    data = observe(
        [_column(name, values, count) for name, values in variables.items()] or [0 * measured],
        measured,
        _for_each_point("sigma", sigma, count),
        relative=tolerances,
        sigma_x=_for_each_point("sigma_x", sigma_x, count),
        covariance=None if covariance is None else _numbers("covariance", covariance),
        noise=Noise(noise),
        trials=_for_each_point("trials", trials, count),
        shared_offset=shared_offset,
        shared_scale=shared_scale,
    )
    request = FitRequest(
        catalogue.resolve(model, list(variables) or ["x"]),
        data,
        start={name: float(value) for name, value in (start or {}).items()},
        fixed={name: float(value) for name, value in (fixed or {}).items()},
        limits={
            name: (-math.inf if low is None else low, math.inf if high is None else high)
            for name, (low, high) in (limits or {}).items()
        },
        solver=solver,
        learning_rate=learning_rate,
        rescale_errors=rescale_errors,
        loss=loss,
        ties=dict(ties or {}),
        constraints=dict(constraints or {}),
    )
    return run_fit(request)


def _numbers(name: str, given: Any) -> Floats:
    if np.iscomplexobj(given):
        raise FitError(f"{name} is complex. Fit its real part, imaginary part or modulus.")
    try:
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        return np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise FitError(f"{name} must hold numbers: {error}.") from error


def _column(name: str, given: ArrayLike, count: int | None = None) -> Floats:
    values = _numbers(name, given)
    if values.ndim != 1:
        raise FitError(f"{name} must be a list of numbers, but has the shape {values.shape}.")
    if count is not None and len(values) != count:
        raise FitError(f"{name} has {len(values)} values, but y has {count}.")
    return np.ascontiguousarray(values)


def _for_each_point(name: str, given: ArrayLike | None, count: int) -> Floats | None:
    if given is None:
        return None
    values = _numbers(name, given)
    return np.broadcast_to(values, count) if values.ndim == 0 else _column(name, values, count)
