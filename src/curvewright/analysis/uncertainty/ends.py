"""The least and the greatest value of a function while the cost stays within a rise."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from curvewright.analysis.uncertainty.functions import Function, in_terms_of, parameters_at
from curvewright.analysis.uncertainty.stack import Stack, StackedCost
from curvewright.analysis.uncertainty.valley import End, Valley
from curvewright.arrays import Floats
from curvewright.fitting.linearisation import Spectrum

_MOST_STEPS = 14
_ARRIVED = 0.01
"""A step below this share of the rise's root leaves an error of about its square."""
_EXCESS, _SKEW = 0.003, 0.15
_MOST_PIVOTS = 3
_ON_THE_EDGE = 1e-4
_APPROACH = (0.02, 0.06, 0.15, 0.3, 0.5, 0.75, 1.0)
"""Shares of the way. Each refit starts from the one before it."""


class Bound(NamedTuple):
    value: float
    end: End


class ProfileOf:
    """Of a function of the parameters. The others are at their best for each of its values."""

    def __init__(self, stack: Stack, function: Function) -> None:
        assert isinstance(stack.cost, StackedCost)
        self._stack, self._function = stack, function
        self._spectrum = stack.cost.at_best.spectrum()
        self._value, self._gradient = function.at(stack.template)
        self._error = math.hypot(*(self._gradient @ self._spectrum.inverse_root))

    def bounds(self, rise: float, *, is_costly: bool) -> list[Bound]:
        """The lower and the upper, each by the quickest method that holds."""
        if is_costly and (values := self._along_the_tangent(rise)):
            return [Bound(value, End.RISE) for value in values]
        found = ((side, self._by_newton(rise, side)) for side in (-1, 1))
        return [
            self._by_walking(rise, side) if value is None else Bound(value, End.RISE)
            for side, value in found
        ]

    def distance(self, value: float) -> float:
        """The root of the rise at that value, negative above the best one.

        Where no parameters give the value, it is the distance in parabolic errors.
        """
        place = (value - self._value) / self._error
        for _, valley in self._valleys():
            if valley.limits[0] <= place <= valley.limits[1]:
                for share in _APPROACH:
                    rise = valley.rise(share * place)
                if rise < math.inf:
                    return -math.copysign(math.sqrt(max(rise, 0.0)), place)
        return -place

    def _along_the_tangent(self, rise: float) -> list[float] | None:
        """With no derivatives. A refit would gain only what shows as an excess on both sides.

        None unless that is negligible, and the cost and the function are only slightly skewed.
        """
        stack, best = self._stack, self._stack.template
        steps = np.array([_step(self._spectrum, self._gradient, rise, side) for side in (-1, 1)])
        if (stack.clipped(best + steps) != best + steps).any():
            return None
        ratios = np.sqrt([stack.value(best + step) / rise for step in steps])
        low, high = (self._function.at(point)[0] for point in best + steps / ratios[:, None])
        skew = abs(high + low - 2 * self._value) + np.ptp(ratios) * (high - low)
        is_plain = abs(ratios.mean() - 1) < _EXCESS and skew < _SKEW * (high - low)
        return [low, high] if is_plain else None

    def _by_newton(self, rise: float, side: int) -> float | None:
        """Each step goes to where the local paraboloid has its bound (Venzon and Moolgavkar, 1988).

        None if that meets a limit or does not settle, as in a valley that bends or levels out.
        """
        stack, point = self._stack, self._stack.template
        step, last = _step(self._spectrum, self._gradient, rise, side), math.inf
        for _ in range(_MOST_STEPS):
            point = point + step
            if stack.is_limited and (stack.clipped(point) != point).any():
                return None
            local = stack.linearise(point)
            if not math.isfinite(local.value):
                return None
            spectrum = local.spectrum()
            step = _step(spectrum, self._function.at(point)[1], rise - local.value, side)
            length = math.hypot(*(local.root @ step)) / math.sqrt(rise)
            if not length < last or len(spectrum.target) < len(self._spectrum.target):
                return None
            if length < _ARRIVED and abs(local.value / rise - 1) < 2 * _ARRIVED:
                point = stack.clipped(point + step)
                value = self._function.at(point)[0]
                is_sound = side * (value - self._value) > 0
                is_sound = is_sound and self._function.is_monotonic(stack.template, point)
                return value if is_sound else None
            last = length
        return None

    def _by_walking(self, rise: float, side: int) -> Bound:
        """Where one parameter can take the function no further, another may."""
        found = []
        for problem, valley in self._valleys():
            at, end = valley.crossing(rise, side, stride=math.sqrt(rise) / 2)
            if end == End.OPEN:
                return Bound(side * math.inf, end)
            if end == End.LIMIT or not valley.miss(at, rise):
                return Bound(valley.value_at(at), end)
            # The cost jumps here: the model or the function is undefined beyond, or a limit is met.
            inside = [place for place, (cost, _) in valley.known.items() if cost < rise]
            at = max(inside, key=lambda place: side * place)
            point = parameters_at(problem, valley.point_at(at))
            found.append(Bound(valley.value_at(at), self._end_at(point)))
        return max(found, key=lambda each: side * each.value, default=Bound(math.nan, End.OPEN))

    def _end_at(self, point: Floats | None) -> End:
        stack, used = self._stack, self._function.used
        if point is None:
            return End.RISE
        room = np.minimum(point - stack.lower, stack.upper - point) / self._spectrum.errors
        return End.LIMIT if (room[used] < _ON_THE_EDGE).any() else End.RISE

    def valley(self) -> Valley:
        """Of a function that is one of the parameters."""
        return next(self._valleys())[1]

    def _valleys(self) -> Iterator[tuple[Stack, Valley]]:
        """With the function in the place of each of the parameters that matter most to it."""
        shares = np.abs(self._gradient) * self._spectrum.errors
        for pivot in np.argsort(-shares)[: min(_MOST_PIVOTS, np.count_nonzero(shares))].tolist():
            problem = in_terms_of(self._stack, self._function, pivot, self._error)
            root = self._spectrum.inverse_root.copy()
            root[pivot] = self._gradient @ root
            yield problem, Valley(problem, problem.template, pivot, root, 0.0, 1.0)


def _step(spectrum: Spectrum, gradient: Floats, room: float, side: int) -> Floats:
    """To the paraboloid's minimum, and from there as far as a further rise of ``room`` allows."""
    along = gradient @ spectrum.inverse_root
    reach = math.sqrt(max(room + spectrum.expected_gain, 0.0)) / (math.hypot(*along) or math.nan)
    return spectrum.inverse_root @ (spectrum.target + side * reach * along)
