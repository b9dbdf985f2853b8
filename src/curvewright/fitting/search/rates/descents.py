"""A trust-region descent for several candidates together, in the logarithms of their parameters.

A rate that is a thousand times too fast is then a few steps from home. Near zero the logarithm
gives way to a straight line (it is an inverse sinh), so that a parameter can vanish or change sign.
"""

from typing import NamedTuple, Protocol

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.search.projection import Quadratic

_FIRST_RADIUS, _LONGEST_STEP, _SHORTEST_STEP = 1.0, 3.0, 1e-5
_DAMPINGS = np.append(0, np.geomspace(1e-10, 1, 45))
"""Those that are tried for each step, as shares of the one that surely keeps it in the region."""
_OUT_OF_REACH = 12
"""A candidate is dropped if even an optimistic forecast leaves it this far above the best χ²."""
_MOST_STOPS = 3
_FREE_STEPS = 5
"""That each candidate may take before it is judged."""
ROUGHNESS = 1e-9
"""Of the data's own sum of squares: rough solves cannot tell smaller values of χ² apart."""


class Objective(Protocol):
    shapes: list[int]
    """The indices of the parameters that it varies."""
    total: float
    """The χ² of no curve at all."""

    def quadratic(self, candidates: Floats) -> Quadratic: ...


class Candidates(NamedTuple):
    values: Floats
    """A row of all the parameters for each."""
    floors: Floats
    """The size below which each is as good as zero. For a place, a phase or an exponent, whose own
    size means nothing, it is minus the length of an ordinary step."""

    def taken(self, rows: Indices | Mask | slice) -> "Candidates":
        return Candidates(self.values[rows], self.floors[rows])

    def joined(self, other: "Candidates") -> "Candidates":
        return Candidates(*map(np.concatenate, zip(self, other, strict=True)))


def descended(
    objective: Objective,
    starts: Candidates,
    limits: tuple[Floats, Floats],
    steps: int,
    dof: int,
    record: float = np.inf,
    arrived: float = 0.01,
) -> tuple[Candidates, Floats]:
    """Where they end, and their χ², lowest first. ``record`` is the χ² to beat.

    A candidate has ``arrived`` at that predicted gain in χ².
    """
    shapes, values = objective.shapes, starts.values.copy()
    lower, upper = (each[shapes] for each in limits)
    floors = starts.floors[:, shapes]
    chi2, curvature, downhill = objective.quadratic(values)
    radius = np.full(len(values), _FIRST_RADIUS)
    live = np.flatnonzero((chi2 < np.inf) & bool(shapes))
    for step in range(steps):
        live = live[np.isfinite(curvature[live].sum(axis=(1, 2)) + downhill[live].sum(axis=1))]
        if not len(live):
            break
        here, floor, level = values[live][:, shapes], floors[live], chi2[live]
        pull = downhill[live]
        is_free = ((here > lower) | (pull > 0)) & ((here < upper) | (pull < 0))
        scale = np.where(floor < 0, -floor, np.hypot(here, floor)) * is_free
        system = curvature[live] * scale[:, None] * scale[:, :, None]
        origin = _turned(here, floor)
        room = _turned(lower, floor) - origin, _turned(upper, floor) - origin
        move, gain, prospect = _limited_steps(system, pull * scale, radius[live], room)

        unit = level / dof + ROUGHNESS * objective.total
        best = min(record, chi2.min())
        outlook = level - prospect * max(2, 30 - 2 * step)
        is_hopeless = (outlook > best + _OUT_OF_REACH * best / dof) & (step >= _FREE_STEPS)
        going = (prospect > arrived * unit) & (radius[live] > _SHORTEST_STEP) & ~is_hopeless
        if not going.any():
            break
        moved = np.where(floor < 0, here - floor * move, floor * np.sinh(origin + move))
        moved = np.select([~is_free, move <= room[0], move >= room[1]], [here, lower, upper], moved)
        live, level, gain, move = live[going], level[going], gain[going], move[going]
        trial = values[live]
        trial[:, shapes] = moved[going].clip(lower, upper)
        ahead = objective.quadratic(trial)
        quality, length = (level - ahead.chi2) / np.abs(gain), np.linalg.norm(move, axis=1)
        factor = np.select([quality > 0.7, quality > 0.25, quality > 0], [2.2, 1.1, 0.6], 0.3)
        radius[live] = np.minimum(length * factor, _LONGEST_STEP)
        better = quality > 0
        winners = live[better]
        values[winners], chi2[winners] = trial[better], ahead.chi2[better]
        curvature[winners], downhill[winners] = ahead.curvature[better], ahead.downhill[better]
    order = np.argsort(chi2)[: np.count_nonzero(chi2 < np.inf)]
    return Candidates(values, starts.floors).taken(order), chi2[order]


def _turned(values: Floats, floors: Floats) -> Floats:
    return np.where(floors < 0, -values / floors, np.arcsinh(values / floors))


def _limited_steps(
    system: Floats, pull: Floats, radius: Floats, room: tuple[Floats, Floats]
) -> tuple[Floats, Floats, Floats]:
    """As ``_steps``. Once a limit stops a parameter, the others choose their way anew."""
    move, gain, prospect = _steps(system, pull, radius)
    is_free = np.ones(move.shape, bool)
    for _ in range(_MOST_STOPS):
        aim, move = move, move.clip(*room)
        if (aim == move).all():
            break
        is_free &= aim == move
        held = move * ~is_free
        rest = system * is_free[:, None] * is_free[:, :, None]
        move = held + is_free * _steps(rest, (pull - np.matvec(system, held)) * is_free, radius)[0]
    if not is_free.all():
        move = move.clip(*room)
        gain = np.vecdot(move, 2 * pull - np.matvec(system, move))
    return move, gain, prospect


def _steps(system: Floats, pull: Floats, radius: Floats) -> tuple[Floats, Floats, Floats]:
    """The best step within each radius, its predicted gain, and the gain of a step of length 1."""
    curvatures, axes = np.linalg.eigh(np.nan_to_num(system))
    curvatures = np.maximum(curvatures, 1e-14 * curvatures[:, -1:] + 1e-300)[:, None]
    along = np.vecmat(pull, axes)[:, None]
    dampings = (np.linalg.norm(pull, axis=1) / radius)[:, None, None] * _DAMPINGS[:, None]
    amounts = along / (curvatures + dampings)
    lengths = np.linalg.norm(amounts, axis=2)
    gains = np.vecdot(amounts, 2 * along - curvatures * amounts)
    rows = np.arange(len(pull))
    chosen, far = (
        np.argmax(lengths <= 1.1 * each[:, None], axis=1) for each in (radius, radius.clip(1))
    )
    return np.matvec(axes, amounts[rows, chosen]), gains[rows, chosen], gains[rows, far]
