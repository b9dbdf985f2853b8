"""Levenberg–Marquardt as a trust-region method, with exact derivatives and limits."""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import RANK_TOLERANCE, Linearisation
from curvewright.fitting.problem import Problem

MAX_STEPS = 3000
_PATIENCE = 40
"""Damped steps in a row that may together gain next to nothing, as in an endless valley."""
_CHEAP_POINTS = 500


def solve(problem: Problem, start: Floats) -> Floats:
    return descend(problem, start)[0]


def descend(
    problem: Problem, start: Floats, *, tolerance: float | None = None, max_steps: int = MAX_STEPS
) -> tuple[Floats, Linearisation]:
    """Goes downhill until the minimum is within ``tolerance`` standard deviations."""
    if tolerance is None:
        tolerance = 2e-11 if problem.cost.count <= _CHEAP_POINTS else 1e-5
    point, local = start, problem.linearise(start)
    problem.step(point, local.value)
    if local.value == math.inf or not len(point):
        return point, local
    limited = bool(np.isfinite(problem.lower).any() or np.isfinite(problem.upper).any())
    scale = np.zeros_like(point)
    radius = math.inf
    milestone, crawled = local.value, 0
    region = None
    for _ in range(max_steps):
        if region is None:
            # A scale that only fades slowly keeps a parameter from leaping once its effect dies.
            scale = np.maximum(0.7 * scale, local.norms)
            moving = problem.movable(point, local) if limited else None
            region = _Region(local, scale, moving)
            if region.newton_gain <= tolerance**2 * problem.cost.unit(local.value, problem.dof):
                break
        step, length, damped = region.step(radius)
        trial = problem.clipped(point + step) if limited else point + step
        if (trial == point).all():
            break
        moved = local.root @ (trial - point)
        expected = float(moved @ (2 * local.target - moved))
        ahead = problem.linearise(trial)
        gain = local.value - ahead.value
        noise = problem.cost.rounding(local.value)
        if abs(expected) <= 10 * noise and abs(gain) <= 100 * noise:
            # The cost no longer resolves the steps, but the gradient still does.
            beyond = _Region(ahead, scale, moving)
            if damped or not beyond.newton_gain < 0.9 * region.newton_gain:
                break
            point, local, region = trial, ahead, beyond
            continue
        quality = gain / expected if expected > 0 else -1.0
        if quality < 0.25:
            radius = length * (0.5 if gain > 0 else 0.25 if gain > -local.value else 0.1)
        elif quality > 0.75 or not damped:
            radius = 2.5 * length
        if gain > 0:
            point, local, region = trial, ahead, None
            problem.step(point, local.value)
        if milestone - local.value > 1e-3 * problem.unit(local.value):
            milestone, crawled = local.value, 0
        elif (crawled := crawled + damped) > _PATIENCE:
            break
    return point, local


class _Region:
    """The best step of any length from one point."""

    def __init__(self, local: Linearisation, scale: Floats, moving: np.ndarray | None) -> None:
        self._reach = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 1e-300)
        if moving is not None:
            self._reach *= moving
        left, singular, right = np.linalg.svd(local.root * self._reach, full_matrices=False)
        rank = np.count_nonzero(singular > RANK_TOLERANCE * singular[0])
        self._singular, self._directions = singular[:rank], right[:rank]
        self._target = (local.target @ left)[:rank]
        self.newton_gain = float(self._target @ self._target)

    def step(self, radius: float) -> tuple[Floats, float, bool]:
        """The step, its scaled length, and whether the radius held it back."""
        amounts = self._target / self._singular
        length = math.sqrt(amounts @ amounts)
        damping = 0.0
        squares = self._singular**2
        # Newton's method on 1/length, which is nearly linear in the damping (Moré, 1978).
        for _ in range(30):
            if not length > 1.1 * radius > 0:
                break
            slope = (amounts / length) ** 2 @ (1 / (squares + damping))
            damping += (length / radius - 1) / slope
            amounts = self._target * self._singular / (squares + damping)
            length = math.sqrt(amounts @ amounts)
        return amounts @ self._directions * self._reach, length, damping > 0
