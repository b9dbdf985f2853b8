"""Checks what a program passes to the public functions, and converts it for a request."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.data.given import as_numbers
from curvewright.data.units import split_title
from curvewright.errors import InputError
from curvewright.fitting.observations import Noise, Observations, observe
from curvewright.fitting.result import FitError
from curvewright.models.model import MAX_PARAMETERS
from curvewright.models.units.conversions import Units

_Setting = TypeVar("_Setting")
_NOISES = tuple(Noise)


def formula_from(model: Any) -> str:
    if not isinstance(model, str):
        given = "a function" if callable(model) else f"a {type(model).__name__}"
        raise FitError(
            f'The model must be text, such as "A*exp(-x/tau)" or "gaussian", not {given}.'
        )
    return model


def number_from(name: str, given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError) as error:
        raise FitError(f"{name} must be a number, not {given!r:.60}.") from error


def settings_from(
    start: Any = None,
    fixed: Any = None,
    limits: Any = None,
    ties: Any = None,
    constraints: Any = None,
) -> dict[str, Any]:
    """As a request takes them."""
    return {
        "start": _by_parameter("start", start, float, "1.5"),
        "fixed": _by_parameter("fixed", fixed, float, "1.5"),
        "limits": _by_parameter("limits", limits, _interval, "(0, None)"),
        "ties": _by_parameter("ties", ties, _text, '"2*b"'),
        "constraints": _by_parameter("constraints", constraints, _measurement, "(9.81, 0.02)"),
    }


def _by_parameter(
    option: str, given: Any, convert: Callable[[Any], _Setting], example: str
) -> dict[str, _Setting]:
    if given is None:
        return {}
    try:
        return {_text(name): convert(value) for name, value in given.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise FitError(
            f'{option} must be a mapping by parameter, such as {{"a": {example}}}, '
            f"not {given!r:.80}."
        ) from error


def _text(given: Any) -> str:
    if not isinstance(given, str):
        raise TypeError("not text")
    return given


def _interval(given: Any) -> tuple[float, float]:
    low, high = given
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _measurement(given: Any) -> tuple[float, float]:
    value, sigma = given
    return float(value), float(sigma)


def points_from(
    variables: Mapping[str, Floats],
    y: Floats,
    sigma: ArrayLike | None,
    *,
    tolerances: bool = False,
    sigma_x: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    noise: str = "gaussian",
    trials: ArrayLike | None = None,
    shared_offset: float = 0.0,
    shared_scale: float = 0.0,
    percent: ArrayLike | None = None,
    sigma_of_curve: bool = False,
    sigma_minus: ArrayLike | None = None,
    sd: ArrayLike | None = None,
    replicates: ArrayLike | None = None,
    xy_correlation: ArrayLike | None = None,
    bin_width: float = 0.0,
) -> Observations:
    if noise not in _NOISES:
        raise FitError(f"There is no noise “{noise}”. Use one of {', '.join(Noise)}.")
    return observe(
        list(variables.values()),
        y,
        for_each_point("sigma", sigma, len(y)),
        relative=tolerances,
        sigma_x=for_each_point("sigma_x", sigma_x, len(y)),
        covariance=None if covariance is None else _numbers("covariance", covariance),
        noise=Noise(noise),
        trials=for_each_point("trials", trials, len(y)),
        shared_offset=number_from("shared_offset", shared_offset),
        shared_scale=number_from("shared_scale", shared_scale),
        percent=for_each_point("percent", percent, len(y)),
        sigma_of_curve=sigma_of_curve,
        sigma_minus=for_each_point("sigma_minus", sigma_minus, len(y)),
        sd=for_each_point("sd", sd, len(y)),
        replicates=for_each_point("replicates", replicates, len(y)),
        xy_correlation=for_each_point("xy_correlation", xy_correlation, len(y)),
        bin_width=number_from("bin_width", bin_width),
    )


def _is_mapping(given: Any) -> bool:
    """A data frame is one in all but name."""
    return isinstance(given, Mapping) or hasattr(given, "columns")


def is_table(given: Any) -> bool:
    return _is_mapping(given) or _numbers("y", given).ndim == 2


def columns_from(name: str, given: Any, count: int | None = None) -> dict[str, Floats]:
    """A mapping's columns by their keys, an array's by number, or a lone column by ``name``."""
    if _is_mapping(given):
        named = {str(key): column for key, column in given.items()}
    elif (array := _numbers(name, given)).ndim == 2:
        if count is not None and len(array) != count:
            raise FitError(f"{name} has {len(array)} rows, but y has {count}.")
        if array.shape[1] > MAX_PARAMETERS:
            raise FitError(f"{name} has the shape {array.shape}, but needs a row for each point.")
        named = {f"{name}{index + 1}": column for index, column in enumerate(array.T)}
    else:
        named = {name: array}
    columns: dict[str, Floats] = {}
    for key, column in named.items():
        columns[key] = column_from(key, column, count)
        count = len(columns[key])
    return columns


def units_from(variables: Iterable[str], x_unit: Any, y_unit: Any, y_name: str = "") -> Units:
    """A unit that is not given may be in the column's name, as in ``T (°C)`` or ``temp_C``."""
    names = list(variables)
    given = x_unit if isinstance(x_unit, Mapping) else dict.fromkeys(names[:1], x_unit)
    if not all(isinstance(unit, str) for unit in (*given.values(), y_unit)):
        raise FitError('A unit must be text, such as "°C" or "deg".')
    if unknown := [name for name in given if name not in names]:
        raise FitError(f"x_unit: x has no column “{unknown[0]}”. It has {', '.join(names)}.")

    def column(name: str, unit: str) -> tuple[str, str]:
        return (name, unit.strip()) if unit or len(name) < 2 else split_title(name)

    return Units.of([column(name, given.get(name, "")) for name in names], column(y_name, y_unit))


def sigma_of_each(sigma: Any, names: list[str]) -> dict[str, Any]:
    if sigma is None:
        return dict.fromkeys(names)
    if _is_mapping(sigma):
        if missing := [name for name in names if name not in sigma]:
            raise FitError(f"sigma has no column “{missing[0]}”.")
        return {name: _numbers("sigma", sigma[name]).copy() for name in names}
    sizes = _numbers("sigma", sigma).copy()
    if sizes.ndim != 2:
        return dict.fromkeys(names, sizes)
    if sizes.shape[1] != len(names):
        raise FitError(f"sigma has {sizes.shape[1]} columns, but y has {len(names)}.")
    return dict(zip(names, sizes.T, strict=True))


def _numbers(name: str, given: Any) -> Floats:
    try:
        return as_numbers(name, given)
    except InputError as error:
        raise FitError(str(error)) from error


def column_from(name: str, given: ArrayLike, count: int | None = None) -> Floats:
    values = _numbers(name, given)
    if values.ndim != 1:
        raise FitError(f"{name} must be a list of numbers, but has the shape {values.shape}.")
    if count is not None and len(values) != count:
        raise FitError(f"{name} has {len(values)} values, but y has {count}.")
    return np.ascontiguousarray(values)


def for_each_point(name: str, given: ArrayLike | None, count: int) -> Floats | None:
    if given is None:
        return None
    values = _numbers(name, given)
    return np.broadcast_to(values, count) if values.ndim == 0 else column_from(name, values, count)
