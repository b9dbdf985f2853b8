"""Follows the floor of the cost's valley as one parameter is moved and the others are refitted."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.levenberg_marquardt import descend

_FARTHEST = 1e3
"""In standard deviations. A valley that is still low out there is taken to be open."""
_NEAR = 4.0
_CLOSE = 2e-4


class End(StrEnum):
    """What stops an interval on one side."""

    RISE = "rise"
    LIMIT = "limit"
    OPEN = "open"
    """Nothing does: the data allow any value in that direction."""


class Crossing(NamedTuple):
    at: float
    end: End


class Valley:
    """Places are counted from ``point`` in parabolic errors, and rises from ``floor`` in those of
    one standard deviation, so that no unit or magnitude matters.
    """

    def __init__(
        self, problem: Problem, point: Floats, index: int, root: Floats, floor: float, unit: float
    ) -> None:
        """``root`` is F, such that F·Fᵀ is the covariance, and ``unit`` the rise that marks 1σ."""
        self._problem, self._origin, self._index = problem, point, index
        self._floor, self._unit = floor, unit
        self._held = np.arange(len(point)) == index
        error = float(np.hypot.reduce(root[index], initial=0.0))
        self.step = error if 0 < error < math.inf else abs(point[index]) or 1.0
        self._tangent = np.nan_to_num(root @ (root[index] / self.step))
        self.limits = tuple(
            float(each[index] - point[index]) / self.step for each in (problem.lower, problem.upper)
        )
        self.known = {0.0: ((problem.value(point) - floor) / self._unit, point)}

    def value_at(self, place: float) -> float:
        value = self._origin[self._index] + place * self.step
        return float(
            min(max(value, self._problem.lower[self._index]), self._problem.upper[self._index])
        )

    def rise(self, place: float) -> float:
        if place not in self.known:
            point = min(self._starts(place), key=self._problem.value)
            others, local = descend(
                self._problem.holding(self._held, point),
                point[~self._held],
                tolerance=1e-3 * min(1.0, self._tightness),
                max_steps=200,
            )
            point[~self._held] = others
            self.known[place] = (local.value - self._floor) / self._unit, point
        return self.known[place][0]

    def point_at(self, place: float) -> Floats:
        self.rise(place)
        return self.known[place][1]

    def bracket(self, level: float, side: int, stride: float = 0.5) -> tuple[float, Crossing]:
        """Walks outwards to the last place below the level, and the first that is not."""
        inner, limit = 0.0, self.limits[side > 0]
        while abs(inner) < _FARTHEST:
            outer = side * min(max(abs(inner) + stride, 1.5 * abs(inner)), abs(limit))
            if self.miss(outer, level) >= 0:
                return inner, Crossing(outer, End.RISE)
            if outer == limit:
                return inner, Crossing(outer, End.LIMIT)
            inner = outer
        return inner, Crossing(inner, End.OPEN)

    def crossing(self, level: float, side: int, stride: float = 0.5) -> Crossing:
        from scipy.optimize import brentq

        inner, outer = self.bracket(level, side, stride)
        if outer.end != End.RISE:
            return outer
        if self.miss(inner, level) >= 0:
            return Crossing(inner, End.RISE)
        found = brentq(self.miss, inner, outer.at, args=(level,), xtol=1e-9, rtol=1e-6, disp=False)
        return Crossing(float(found), End.RISE)

    def miss(self, place: float, level: float) -> float:
        """By the root of the rise, which is nearly linear. Zero once it is close enough."""
        base = min(self.rise(0.0), level)
        miss = math.sqrt(min(max(self.rise(place) - base, 0.0), 1e3)) - math.sqrt(level - base)
        return 0.0 if abs(miss) < _CLOSE else miss

    @property
    def _tightness(self) -> float:
        """The solver counts in errors from the scatter, which a poor fit makes far too large."""
        return math.sqrt(self._unit / self._problem.unit(self._floor))

    def _starts(self, place: float) -> Iterator[Floats]:
        usable = [at for at, (rise, _) in self.known.items() if rise < math.inf] or [0.0]
        inside = [at for at in usable if abs(at) <= abs(place) and at * place >= 0] or [0.0]
        nearest = max(inside, key=abs)
        start = self.known[nearest][1]
        points = [start + (place - nearest) * self._tangent, start]
        if apart := [at for at in usable if abs(at - nearest) > 0.1]:
            other = min(apart, key=lambda at: abs(at - place))
            before = self.known[other][1]
            points[0] = start + (place - nearest) * (before - start) / (other - nearest)
            if abs(place) > _NEAR:
                # Far out, the parameters tend to follow each other by powers.
                growth = np.log(start / before)
                onwards = np.log(self.value_at(place) / start[self._index]) / growth[self._index]
                by_powers = start * np.exp(onwards * growth)
                points.append(np.where(np.isfinite(by_powers), by_powers, points[0]))
        for point in points:
            yield np.where(self._held, self.value_at(place), self._problem.clipped(point))
