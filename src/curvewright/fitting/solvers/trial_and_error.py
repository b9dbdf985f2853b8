"""Random search and grid search: try many curves around the best so far, and close in."""

import itertools
from collections.abc import Callable

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.ranges import slider_ranges

_MAX_TRIALS = 40_000
_RANDOM_BATCH = 40
_GRID_POINTS = 250
_GRID_AXES = 5
_SHOWN_ROUNDS = 8
"""Later candidates hug the best curve, and would crowd out the ones worth drawing."""


def random_search(problem: Problem, start: Floats) -> Floats:
    generator = np.random.default_rng(0)
    return _close_in(
        problem, start, lambda _: generator.uniform(-1, 1, (_RANDOM_BATCH, len(start)))
    )


def grid_search(problem: Problem, start: Floats) -> Floats:
    """With many parameters, each round lays its grid over the next few of them."""
    size = len(start)
    axes = min(size, _GRID_AXES)
    ticks = min(int(_GRID_POINTS ** (1 / axes) - 1) // 2 * 2 + 1, 21)
    grid = np.array(list(itertools.product(np.linspace(-1, 1, max(ticks, 3)), repeat=axes)))
    padded = np.pad(grid, [(0, 0), (0, size - axes)])
    return _close_in(problem, start, lambda turn: np.roll(padded, turn * (size - axes), axis=1))


def _close_in(problem: Problem, start: Floats, offsets: Callable[[int], Floats]) -> Floats:
    """``offsets`` gives a round's trials, in a box from −1 to 1 that starts as the sliders'."""
    best, best_value = start, problem.value(start)
    problem.step(best, best_value)
    ranges = slider_ranges(problem.cost.model, problem.cost.data, problem.named(start))
    spans = np.array([np.ptp(ranges[name]) for name in problem.names])
    half = np.minimum(spans, problem.upper - problem.lower) / 2
    tried = 0
    for turn in itertools.count():
        trials = problem.clipped(best + half * offsets(turn))
        costs = np.array([problem.value(trial) for trial in trials])
        if turn < _SHOWN_ROUNDS:
            for trial, cost in zip(trials, costs, strict=True):
                problem.monitor.candidate(problem.values(trial), cost)
        improved = costs.min() < best_value
        if improved:
            best, best_value = trials[costs.argmin()], float(costs.min())
            problem.step(best, best_value)
        half = _next_box(problem, best, half) * (1.1 if improved else 0.6)
        tried += len(trials)
        if tried > _MAX_TRIALS or costs.max() - best_value < 1e-6 * problem.unit(best_value):
            break
    return best


def _next_box(problem: Problem, centre: Floats, half: Floats) -> Floats:
    """Evens the box out, little by little, so that each side matters about equally."""
    effect = problem.linearise(centre).norms * half
    if not (effect > 0).all():
        return half
    balanced: Floats = half * (np.exp(np.log(effect).mean()) / effect).clip(0.1, 10) ** 0.3
    return balanced
