"""One parameter in two members: the difference and the ratio, with the errors that both carry."""

import math
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.joint.f_test import Scatter
from curvewright.fitting.joint.tangents import Span, Tangents
from curvewright.fitting.numerics import special
from curvewright.models.parameter_kinds import places_and_phases
from curvewright.models.structure import is_linear

_RECOVERED = 1e-4


class Estimate(NamedTuple):
    value: float
    error: float
    """One standard deviation."""
    low: float
    high: float
    """These two are the ends of its interval."""


class Contrasts:
    """A scale such as an IC50 or a rate is taken by its logarithm, in which it is nearly normal."""

    def __init__(self, tangents: Tangents, span: Span, scatter: Scatter, name: str) -> None:
        self._tangents, self._span, self._scatter = tangents, span, scatter
        self._column = tangents.names.index(name)
        named = (part.problem.named(part.point) for part in tangents.parts)
        self._values = [each.get(name, math.nan) for each in named]
        models = {part.problem.request.model for part in tangents.parts}
        self._is_scale = not any(
            is_linear(each.expression, [name]) or name in places_and_phases(each) for each in models
        )

    def value(self, place: int, level: float) -> Estimate | None:
        value = self._values[place]
        found = self._estimate(value, {place: 1.0}, level)
        if found and self._is_scale and found.error < abs(value):
            return _exponential(self._estimate(0.0, {place: 1 / value}, level), value)
        return found

    def difference(self, first: int, second: int, level: float) -> Estimate | None:
        value = self._values[first] - self._values[second]
        return self._estimate(value, {first: 1.0, second: -1.0}, level)

    def ratio(self, first: int, second: int, level: float) -> Estimate | None:
        above, below = self._values[first], self._values[second]
        if not (above > 0 < below or above < 0 > below):
            return None
        logarithm = self._estimate(0.0, {first: 1 / above, second: -1 / below}, level)
        return _exponential(logarithm, above / below)

    def chance(self, first: int, second: int) -> float:
        """Of so large a difference if there were none. NaN if the data do not fix it."""
        a, b = self._values[first], self._values[second]
        gap, (error, dof) = a - b, self._spread({first: 1.0, second: -1.0})
        if self._is_scale and (a > 0 < b or a < 0 > b):
            gap, (error, dof) = math.log(a / b), self._spread({first: 1 / a, second: -1 / b})
        return float(2 * special().stdtr(dof, -abs(gap) / error))

    def _estimate(self, value: float, slopes: dict[int, float], level: float) -> Estimate | None:
        error, dof = self._spread(slopes)
        reach = error * float(special().stdtrit(dof, (1 + level) / 2))
        return Estimate(value, error, value - reach, value + reach) if reach > 0 else None

    def _spread(self, slopes: dict[int, float]) -> tuple[float, float]:
        """The error of a sum of the members' values, and its degrees of freedom."""
        span, scatter, column = self._span, self._scatter, self._column
        wanted = np.zeros(len(self._values))
        wanted[list(slopes)] = list(slopes.values())
        influence: Floats = wanted[:, None] * span.own_inverse[:, column]
        influence += span.common @ (wanted @ span.common_response[:, column])
        # Only what the data determine comes back whole from a change of the curves.
        recovered = np.vecdot(influence, self._tangents.roots[:, :, column])
        if not np.abs(recovered - wanted).max() < _RECOVERED * np.abs(wanted).max():
            return math.nan, math.nan
        parts = scatter.variances * np.einsum("ki,kij,kj->k", influence, scatter.shapes, influence)
        return math.sqrt(parts.sum()), scatter.dof_of(parts)


def _exponential(logarithm: Estimate | None, factor: float) -> Estimate | None:
    if logarithm is None:
        return None
    ends = np.sort(factor * np.exp([logarithm.low, logarithm.high]))
    return Estimate(factor, abs(factor) * logarithm.error, *ends.tolist())
