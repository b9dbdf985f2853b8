"""Looks for patterns and stray points in the residuals of each output of a model."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.numerics import special
from curvewright.fitting.problem import Problem
from curvewright.fitting.verdict import patterns
from curvewright.fitting.verdict.outliers import (
    ENOUGH_FOR_A_FEATURE,
    FEW_POINTS,
    Strays,
    find_strays,
    standing_alone,
)

_LEAST_SHARE = 0.02
"""Of what the fit knows of a direction. Less than this in an output, or outside it, is none."""
_FEWEST_DOF = 3
_USUAL_ALARM = 0.004
"""The rate of false alarms that ``patterns.DRIFT_SCORE`` gives."""


@dataclass(eq=False)
class OutputResiduals:
    name: str
    positions: Indices
    """Of its points, among all."""
    x: list[Floats]
    pulls: Floats
    tangents: Floats
    """Its columns of the orthonormal rows that span what the parameters can do to all the pulls."""
    least_scatter: float
    """As for ``find_strays``."""
    is_robust: bool
    alarm: float
    """Its part of the rate of false alarms."""

    @cached_property
    def dof(self) -> float:
        return len(self.pulls) - float(np.sum(self.tangents**2))

    @property
    def scatter(self) -> float:
        return math.sqrt(self.pulls @ self.pulls / max(self.dof, 1))

    @cached_property
    def _far_out(self) -> Strays | None:
        if self.is_robust or self.dof < _FEWEST_DOF:
            return None
        tangents = self.tangents if len(self.pulls) <= FEW_POINTS else None
        return find_strays(self.pulls, tangents, round(self.dof), self.least_scatter, self.alarm)

    @cached_property
    def strays(self) -> Strays | None:
        """With their positions among all the points."""
        found = self._far_out
        if found and len(self.x) == 1 and len(self.pulls) >= ENOUGH_FOR_A_FEATURE:
            found = standing_alone(found, self.x[0], self.pulls)
        return found and found._replace(positions=self.positions[found.positions].tolist())

    @property
    def has_feature(self) -> bool:
        """Whether some points are far out that are no strays."""
        found, strays = self._far_out, self.strays
        return found is not None and (not strays or len(strays.positions) < len(found.positions))

    @property
    def has_pattern(self) -> bool:
        if self.dof < _FEWEST_DOF:
            return False
        alarm = self.alarm / (len(self.x) + 1)
        limit = patterns.DRIFT_SCORE + 0.3 * math.log(_USUAL_ALARM / alarm)
        if self.has_feature or any(patterns.drifts(x, self.pulls, limit) for x in self.x):
            return True
        _, sizes, directions = np.linalg.svd(self.tangents, full_matrices=False)
        shares, directions = (
            sizes[sizes**2 > _LEAST_SHARE] ** 2,
            directions[sizes**2 > _LEAST_SHARE],
        )
        if self._chance_of_agreement(shares, directions) < alarm:
            return True
        is_few = len(self.pulls) <= FEW_POINTS
        return is_few and any(
            patterns.bend_p_value(x, self.pulls, directions) < alarm for x in self.x
        )

    def _chance_of_agreement(self, shares: Floats, directions: Floats) -> float:
        """An F test of whether, by itself, it would want other values than the other outputs do."""
        along, is_open = directions @ self.pulls, shares < 1 - _LEAST_SHARE
        count, rest = int(is_open.sum()), len(self.pulls) - len(along)
        left = float(self.pulls @ self.pulls - along @ along)
        if not (count and rest and left > 0):
            return 1.0
        # The others' scatter counts in the shift too, so a given σ is the least yardstick.
        variance = max(left / rest, self.least_scatter**2)
        shift = float(np.sum(along[is_open] ** 2 / (1 - shares[is_open])))
        return float(special().fdtrc(count, rest, shift / count / variance))


def residuals_by_output(
    problem: Problem, values: Floats, pulls: Floats, inverse_root: Floats, alarm: float
) -> list[OutputResiduals]:
    """``inverse_root`` is that of the cost's curvature, and ``alarm`` the rate for them all."""
    cost, outputs = problem.cost, problem.cost.data.outputs
    tangents = inverse_root.T @ cost.weighted_jacobian(values, problem.free)
    # The last is only the output's number.
    places = cost.places(values)[:-1]
    return [
        OutputResiduals(
            cost.model.outputs[number],
            own,
            [each[own] for each in places],
            pulls[own],
            tangents[:, own],
            1.0 if cost.data.has_uncertainties else 0.0,
            problem.request.loss is not None,
            alarm / len(outputs),
        )
        for number, own in outputs.items()
    ]
