"""Confidence regions of two parameters, with all the others refitted at every place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvewright.analysis.uncertainty.levels import ONE_SIGMA, TWO_SIGMA, check_level, rise_at
from curvewright.analysis.uncertainty.study import Study
from curvewright.analysis.uncertainty.valley import End, Valley
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import Problem

LEVELS = (ONE_SIGMA, TWO_SIGMA)
_CUTS = 29
_WIDEST = 25.0
"""In parabolic errors. A region is cut off there."""


@dataclass(frozen=True, eq=False)
class Contour:
    level: float
    """The chance that the region holds both true values at once."""
    rise: float
    """Of the cost along it, where 1 marks 1σ of a single parameter."""
    points: Floats
    """One row for each corner. The last is the first again."""
    closed: bool
    """False if the region goes on beyond what is drawn."""


@dataclass(frozen=True, eq=False)
class Contours:
    names: tuple[str, str]
    centre: tuple[float, float]
    regions: tuple[Contour, ...]


def contours(study: Study, names: Sequence[str], levels: Sequence[float] = LEVELS) -> Contours:
    """Each region is cut into slices across the first parameter, which follows a bent one too."""
    study.require_errors("contour")
    first, second = study.pair(names)
    for level in levels:
        check_level(level)
    if unknown := [name for name in names if not study.result.errors[name] > 0]:
        raise InputError(f"The data do not determine {unknown[0]}, so it has no contour.")
    with fitting_numerics():
        floor = study.surface.value(study.best)
        # Under uneven noise the region is traced at its true area, and then given its true shape.
        stretch = study.stretch([first, second])
        size = math.sqrt(abs(np.linalg.det(stretch)))

        def valley_of(problem: Problem, point: Floats, index: int) -> Valley:
            root = size * study.error_root(problem, point)
            return Valley(problem, point, index, root, floor, study.result.rise * size**2)

        valley = valley_of(study.surface, study.best, first)
        held = np.arange(len(study.best)) == first
        regions: list[Contour] = []
        for level in levels:
            rise = rise_at(level, 2, study.result.scatter_dof)
            low, high = (valley.crossing(rise, side).at for side in (-1, 1))
            closed = max(-low, high) <= _WIDEST
            low, high = max(low, -_WIDEST), min(high, _WIDEST)
            # Closer together at the ends, where the outline turns, and on the shorter side.
            turn = -np.cos(np.linspace(0, math.pi, _CUTS))
            places = np.abs(turn) * np.where(turn < 0, low, high)
            cuts = {}
            for done, place in enumerate(sorted(set(places.tolist()), key=abs)):
                study.advance((len(regions) + done / _CUTS) / len(levels))
                point = valley.point_at(place)
                rest = study.surface.holding(held, point)
                across = valley_of(rest, point[~held], second - (second > first))
                # The first step lands where a paraboloid would have its edge.
                stride = math.sqrt(min(max(rise - across.rise(0.0), 1e-4), rise))
                ends = [across.crossing(rise, side, stride) for side in (-1, 1)]
                closed &= all(end != End.OPEN for _, end in ends)
                reach = (math.copysign(_WIDEST, at) if end == End.OPEN else at for at, end in ends)
                cuts[valley.value_at(place)] = [across.value_at(at) for at in reach]
            lower = [(x, cuts[x][0]) for x in sorted(cuts)]
            upper = [(x, cuts[x][1]) for x in sorted(cuts, reverse=True)]
            points, pair = np.array([*lower, *upper, lower[0]]), [first, second]
            if study.result.has_wider_errors:
                points = study.best[pair] + (points - study.best[pair]) @ stretch.T / size
                points = points.clip(study.problem.lower[pair], study.problem.upper[pair])
            regions.append(Contour(level, rise, points, closed))
    centre = float(study.best[first]), float(study.best[second])
    return Contours((names[0], names[1]), centre, tuple(regions))
