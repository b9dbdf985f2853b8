"""Carries errors that move all the points at once, as a calibration's do, into the parameters.

Each moves the minimum by some step, and those steps join the root of the covariance. The values
stay those of the plain fit, so the model cannot bend the calibration to suit itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.linearisation import lengths_of
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import FitError, FitResult

_NUDGE = 1e-3
"""Of a standard deviation. The minimum follows so small a shift in a straight line."""


class Response(NamedTuple):
    """Each array has a column for each shared error."""

    steps: Sequence[Floats]
    """For each member, how far its parameters move."""
    misfit: Floats
    """How far the pulls move, since the model cannot follow every shift."""
    dof: float

    def p_value(self, problem: Problem, values: Floats, chi2: float) -> float | None:
        """The χ² of a right model holds that misfit too."""
        if (plain := problem.cost.expectation(values, problem.free)) is None:
            return None
        products = self.misfit.T @ self.misfit
        mean, spread = float(np.trace(products)), float(np.sum(products**2))
        return Expectation(plain.mean + mean, plain.variance + 4 * mean + 2 * spread).p_value(chi2)


def _count(data: Observations) -> int:
    shifts = [each for each in (data.shared_x, data.shared_y) if each is not None]
    if not all(np.isfinite(each).all() for each in shifts):
        raise FitError("shared_x and shared_y need a finite number for every point.")
    counts = {each.shape[-1] for each in shifts}
    if len(counts) > 1:
        raise FitError("shared_x and shared_y need a column each for the same errors.")
    return max(counts, default=0)


def _nudged(data: Observations, source: int) -> Observations:
    if source >= _count(data):
        return data
    x, y = list(data.x), data.y
    if data.shared_x is not None:
        for index, shift in enumerate(data.shared_x[..., source].reshape(len(y), -1).T[: len(x)]):
            x[index] = x[index] + _NUDGE * shift
    if data.shared_y is not None:
        y = y + _NUDGE * data.shared_y[:, source]
    return replace(data, x=tuple(x), y=y)


def _with_sizes(points: list[Observations], weighted: Problem, point: Floats) -> list[Observations]:
    """Errors that were given in multiples of the scatter get their sizes from the residuals."""
    if all(data.shared_like is None for data in points):
        return points
    scatter = np.sqrt(weighted.value(point) / max(weighted.dof, 1))
    found = []
    for data, part in zip(points, weighted.parts(point), strict=True):
        if (like := data.shared_like) is not None and data.shared_y is not None:
            sigma = np.ones(len(data)) if part.data.sigma is None else part.data.sigma
            variances = sigma**2 @ like / like.sum(axis=0)
            sizes = np.where(like.any(axis=0), scatter * np.sqrt(variances), 1.0)
            data = replace(data, shared_y=data.shared_y * sizes)
        found.append(data)
    return found


def response_of(problem: Problem, point: Floats, weighted: Problem | None) -> Response | None:
    """At the minimum. None if the points share no such errors.

    ``weighted`` is the same problem under the noise law, if the scatter is uneven.
    """
    points = [part.data for part in problem.parts(point)]
    if not (count := max(map(_count, points))):
        return None
    points = _with_sizes(points, weighted or problem, point)

    def refitted(data: Sequence[Observations]) -> tuple[list[Floats], Floats]:
        moved = problem.reweighted(data)
        step = moved.linearise(point, exact=True).spectrum().newton_step if len(point) else 0.0
        parts = moved.parts(point + step)
        pulls = [part.problem.cost.pulls(part.values) for part in parts]
        return [part.values for part in parts], np.concatenate(pulls)

    values, pulls = refitted(points)
    moves = [refitted([_nudged(data, source) for data in points]) for source in range(count)]
    steps = [np.array([it[0][n] - own for it in moves]).T / _NUDGE for n, own in enumerate(values)]
    misfit = np.array([it[1] - pulls for it in moves]).T / _NUDGE
    return Response(steps, misfit, min(data.shared_dof for data in points))


def with_steps(result: FitResult, response: Response | None, member: int = 0) -> FitResult:
    if response is None:
        return result
    steps = response.steps[member]
    root = np.hstack([result.covariance_root, steps])
    sizes = np.hypot(result.model.vector(result.errors), lengths_of(steps))
    errors = dict(zip(result.model.parameters, sizes.tolist(), strict=True))
    return replace(
        result,
        covariance_root=root,
        errors=errors,
        shared_errors=steps.shape[1],
        shared_dof=response.dof,
    )
