"""Searches an image on a few thousand bins, so that only the last steps take every pixel."""

import math
from dataclasses import replace

from curvewright.arrays import Floats
from curvewright.fitting.observations import Noise
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.pixels import Quadtree, lattice_under
from curvewright.fitting.result import Alternative, FitError, Status
from curvewright.fitting.search.finalists import Outcome
from curvewright.fitting.search.multistart import Multistart
from curvewright.fitting.search.natural import as_meant
from curvewright.fitting.search.space import Space
from curvewright.fitting.solvers.coarse_to_fine import from_near
from curvewright.fitting.verdict.status import judge

_FEWEST_PIXELS = 2000
_SEARCHED_BINS = 700
_MOST_STEPS = 40


def best_fit(problem: Problem) -> Outcome | None:
    """None if the points are no image, or binning them does not lead to a sound minimum."""
    cost, request = problem.cost, problem.request
    data = cost.data
    if len(data) < _FEWEST_PIXELS or not (data.is_plain and cost.model.permits.averaging):
        return None
    if (lattice := lattice_under(cost.model, data)) is None:
        return None
    # Weights that come from the counts themselves would pull each mean down.
    weights = cost.weights if data.noise == Noise.GAUSSIAN else None
    bins = Quadtree(lattice, data.y, weights, cost.checkpoint).binned(_SEARCHED_BINS)
    if bins is None:
        return None
    coarse = replace(request, data=bins, loss=None, weights=None, constraints={}, held_out=None)
    try:
        found = Multistart(Problem.of(coarse, problem.monitor.silent())).run()
    except FitError:
        return None

    def polished(start: Floats) -> tuple[Floats, float]:
        point, local = from_near(improving, start, max_steps=_MOST_STEPS)
        return point, local.value

    improving = replace(problem, monitor=problem.monitor.improvements_only())
    rivals = [(problem.point(each.values), each.from_guess) for each in found.alternatives]
    minima = [(*polished(start), flag) for start, flag in [(found.point, False), *rivals]]
    (point, value, _), *others = sorted(minima, key=lambda minimum: minimum[1])
    if value == math.inf:
        return None
    point = as_meant(Space(problem), point)
    verdict = judge(problem, point)
    if verdict.status != Status.CONVERGED and verdict.status != found.verdict.status:
        return None
    problem.step(point, verdict.local.value)
    apart = (each for each in others if value + problem.unit(value) / 50 < each[1] < math.inf)
    alternatives = (Alternative(problem.named(at), chi2, flag) for at, chi2, flag in apart)
    return Outcome(point, verdict, tuple(alternatives))
