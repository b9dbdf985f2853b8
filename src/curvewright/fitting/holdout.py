"""Points that a fit does not see, and how well it predicts them."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.extremes import check_infinite_x, check_squares_of_y
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import Finding, FitError, FitResult, HeldOutError, Status
from curvewright.fitting.verdict.findings import summary
from curvewright.fitting.verdict.wording import figure
from curvewright.models.model import Model, Values

_OVERFIT_RATIO = 3.0
_FALSE_ALARM = 0.004


def generator_for(seed: int) -> "np.random.Generator":
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise FitError(f"A seed must be a whole number of zero or more, not {seed}.")
    return np.random.default_rng(seed)


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int) -> Indices:
    return generator_for(seed).permutation(count)


def check_share(share: float) -> None:
    if not 0 <= share < 1:
        raise FitError(f"The share to hold out must be from 0 to below 1, not {share:g}.")


def drawn_from(usable: Mask, share: float, seed: int) -> Mask:
    """The rows to hold out. Leaving one row out of ``usable`` changes at most one other."""
    check_share(share)
    order = _shuffled(len(usable), seed)
    order = order[usable[order]]
    held = np.zeros(len(usable), bool)
    held[order[: max(min(round(share * len(order)) or share > 0, len(order) - 1), 0)]] = True
    return held


def split(data: Observations, held: Mask) -> tuple[Observations, Observations | None]:
    """The points to fit, and those in the table rows that are ``held``, if there are any."""
    is_held = held if data.rows is None else held[data.rows]
    if not is_held.any():
        return data, None
    return data.subset(np.flatnonzero(~is_held)), data.subset(np.flatnonzero(is_held))


def folds_of(count: int, folds: int, seed: int) -> list[Indices]:
    """Shuffled, since measurements usually come in order of x."""
    if not isinstance(folds, int | np.integer):
        raise FitError(f"The number of folds must be a whole number, not {folds}.")
    if not 2 <= folds <= count:
        points = "1 point" if count == 1 else f"{count:,} points"
        raise FitError(
            f"{points} cannot be cross-validated in {folds} folds. "
            "There must be at least two, and no more than there are points."
        )
    order = _shuffled(count, seed)
    return [np.sort(order[fold::folds]) for fold in range(folds)]


def weights_of(data: Observations) -> Floats | None:
    return None if data.sigma is None else (data.sigma.min() / data.sigma) ** 2


def mean_squared_error(model: Model, values: Values, data: Observations) -> float:
    """In the units of y², weighted by 1/σ². Infinite if the model misses a point altogether."""
    with np.errstate(all="ignore"):
        squares = (data.y - model.evaluate(data.x, values)) ** 2
        error = float(np.average(squares, weights=weights_of(data)))
    return math.inf if math.isnan(error) else error


def tested(result: FitResult, training: Observations, test: Observations) -> FitResult:
    """The result with its error on both sets of points, and a finding if they are far apart."""
    check_squares_of_y(training)
    check_squares_of_y(test)
    check_infinite_x(test, ~np.isfinite(result.model.evaluate(test.x, result.values)))
    errors = HeldOutError(
        mean_squared_error(result.model, result.values, training),
        mean_squared_error(result.model, result.values, test),
        len(test),
    )
    result = replace(result, held_out=errors)
    if result.status != Status.CONVERGED or not _overfits(result, errors, test):
        return result
    size = f"{figure(errors.ratio, 2)}×" if errors.ratio < 1e12 else "vastly more than"
    text = f"The model overfits: its squared error on held-out points is {size} that on the rest."
    findings = (Finding("overfit", text), *result.findings)
    return replace(result, findings=findings, message=summary(findings, result.p_value))


def _overfits(result: FitResult, errors: HeldOutError, test: Observations) -> bool:
    """An F test of the held-out error against the noise that the fit itself implies."""
    from scipy.special import fdtrc

    if errors.test < (1e-7 * float(np.abs(test.y).max())) ** 2 or result.dof < 1:
        return False
    # Even the right model errs less than the noise where it was fitted, and more elsewhere.
    spare = result.dof / result.points
    excess = errors.ratio * spare * max(spare, 2 / 3)
    return excess > _OVERFIT_RATIO and bool(fdtrc(len(test), result.dof, excess) < _FALSE_ALARM)
