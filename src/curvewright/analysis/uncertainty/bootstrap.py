"""Intervals from refitting many made-up repeats of the experiment."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvewright.analysis.settings import DEFAULT_REPEATS, Resampling
from curvewright.analysis.uncertainty.levels import ONE_SIGMA
from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.joint.cost import ROUGH, JointProblem
from curvewright.fitting.joint.members import members_of, shared_names
from curvewright.fitting.linearisation import lengths_of
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.reduction.problems import on_random_sample
from curvewright.fitting.result import ErrorSource
from curvewright.fitting.solvers.levenberg_marquardt import descend

FEWEST_REPEATS, MOST_REPEATS = 20, 100_000
_SAMPLE = 4000
_ENOUGH_TO_DRAW_FROM = 15
"""Residuals. Fewer say nothing of the noise's shape, and make a lumpy distribution."""

_Draw = Callable[[np.random.Generator], Observations]


@dataclass(frozen=True, eq=False)
class Spread:
    """Of one quantity over the repeats."""

    value: float
    """From the fit itself."""
    samples: Floats

    def interval(self, level: float = ONE_SIGMA) -> tuple[float, float]:
        """Between percentiles, with equal tails."""
        finite = self.samples[np.isfinite(self.samples)]
        if not len(finite):
            return math.nan, math.nan
        low, high = np.quantile(finite, [(1 - level) / 2, (1 + level) / 2])
        return float(low), float(high)

    @property
    def minus(self) -> float:
        return self.value - self.interval()[0]

    @property
    def plus(self) -> float:
        return self.interval()[1] - self.value


@dataclass(frozen=True, eq=False)
class Bootstrap:
    spreads: dict[str, Spread]
    """Of every parameter, also the fixed and the tied."""
    method: str
    """In words."""
    repeats: int
    failed: int
    """Repeats that reached no minimum, and are left out."""
    seed: int


def bootstrap(
    study: Study,
    repeats: int = DEFAULT_REPEATS,
    seed: int = 0,
    resampling: Resampling = Resampling.NOISE,
) -> Bootstrap:
    """The same seed gives the same result."""
    study.require_errors("bootstrap")
    if not FEWEST_REPEATS <= repeats <= MOST_REPEATS or seed < 0:
        raise InputError(
            f"A bootstrap takes {FEWEST_REPEATS} to {MOST_REPEATS:,} repeats, "
            "and a seed of zero or more."
        )
    random, steps = np.random.default_rng(seed), []
    with fitting_numerics():
        parts, shrink = _smallest_likeness(study)
        drawer = _points if resampling == Resampling.POINTS else _noise
        draws, methods = zip(
            *(drawer(it, *part) for it, part in zip(study.members, parts, strict=True)), strict=True
        )
        method, (problem, centre) = " or ".join(dict.fromkeys(methods)), parts[0]
        if problem is not study.own_problem:
            method += f", on {len(problem.cost.data):,} of the points and scaled to all of them"
        if len(parts) > 1:
            method += f", in each of the {len(parts):,} data sets"
        for done in range(repeats):
            study.advance(done / repeats)
            redrawn = [
                MemberPoint(_with_outside_redrawn(*part, draw(random), random), part.point)
                for part, draw in zip(parts, draws, strict=True)
            ]
            if (point := _refitted(redrawn)) is not None:
                steps.append((point - centre) * shrink)
    if len(steps) < repeats / 2:
        raise InputError(
            f"Only {len(steps):,} of {repeats:,} repeats could be fitted, "
            "so the data barely determine this model."
        )
    moves = np.array(steps)
    if study.result.bias:
        moves -= np.median(moves, axis=0)
    if (dof := study.result.scatter_dof) < math.inf:
        # The scatter that the repeats were drawn with is itself an estimate: Student's t.
        moves *= np.sqrt(dof / random.chisquare(dof, (len(moves), 1)))
    if shared := study.result.shared_errors:
        carried = study.result.covariance_root[problem.free, -shared:]
        moves += random.standard_normal((len(moves), shared)) @ carried.T
    samples = [problem.values(problem.clipped(study.best + move)) for move in moves]
    pairs = zip(study.result.values.items(), np.array(samples).T, strict=True)
    spreads = {name: Spread(value, column) for (name, value), column in pairs}
    return Bootstrap(spreads, method, repeats, repeats - len(samples), seed)


def _refitted(parts: Sequence[MemberPoint]) -> Floats | None:
    """The first part's point at the minimum of them all, if one is reached."""
    repeat, start = parts[0]
    if len(parts) > 1:
        problems = [each.problem for each in parts]
        members = members_of(problems, shared_names(each.request for each in problems))
        repeat = JointProblem.starting_at(members, [each.point for each in parts], ROUGH)
        start = repeat.start
    point, local = descend(repeat, start, tolerance=1e-3, max_steps=200)
    left = local.spectrum(repeat.movable(point, local)).expected_gain
    is_minimum = local.value < math.inf and left < 0.01 * repeat.unit(local.value)
    return repeat.parts(point)[0].point if is_minimum else None


def _smallest_likeness(study: Study) -> tuple[list[MemberPoint], Floats]:
    """A sample of the points that is like the whole, at its own minimum, and the ratio of errors.

    A global fit keeps all its points.
    """
    errors = lengths_of(study.result.classical_root[study.own_problem.free])
    count = _SAMPLE
    while len(study.parts) == 1 and (thinned := on_random_sample(study.problem, count))[1] > 1:
        problem, weight = thinned
        centre = descend(problem.silent(), study.best)[0]
        shrink = errors / np.hypot.reduce(study.error_root(problem, centre), axis=1)
        is_typical = np.allclose(shrink * math.sqrt(weight), 1, atol=0.15)
        if is_typical and study.is_parabolic(problem, centre, 0.1):
            return [MemberPoint(problem, centre)], shrink
        count *= 3
    return study.parts, np.ones_like(errors)


def _with_outside_redrawn(
    problem: Problem, centre: Floats, data: Observations, random: np.random.Generator
) -> Problem:
    request = problem.request
    if request.constraints:
        true = problem.named(centre)
        outside = {n: (random.normal(true[n], s), s) for n, (_, s) in request.constraints.items()}
        problem = replace(problem, request=replace(request, constraints=outside))
    return problem.on_data(data)


def _measured(data: Observations, y: Floats, x: Floats | None = None) -> Observations:
    """A copy, which unlike ``replace`` keeps the factor of the covariance matrix."""
    repeat = copy.copy(data)
    vars(repeat).update(y=y, x=data.x if x is None else (x, *data.x[1:]))
    return repeat


def _shared(data: Observations, y: Floats, random: np.random.Generator) -> Floats:
    if not (data.shared_scale or data.shared_offset):
        return y
    return y * random.normal(1, data.shared_scale) + random.normal(0, data.shared_offset)


def _points(study: Study, problem: Problem, centre: Floats) -> tuple[_Draw, str]:
    data = problem.cost.data
    if data.covariance is not None or data.shared_offset or data.shared_scale:
        raise InputError("Points with correlated errors cannot be drawn one by one. Use new noise.")
    return (
        lambda random: data.subset(random.integers(len(data), size=len(data))),
        "the points drawn with replacement",
    )


def _noise(study: Study, problem: Problem, centre: Floats) -> tuple[_Draw, str]:
    data, result, values = problem.cost.data, study.result, problem.values(centre)
    curve, count = result.model.evaluate(data.x, values), len(data)
    stretch = result.scatter if result.error_source == ErrorSource.RESCALED else 1.0
    if data.noise != Noise.GAUSSIAN:

        def counts(random: np.random.Generator) -> Observations:
            mean = _shared(data, curve, random).clip(0, None if data.trials is None else 1)
            if data.trials is None:
                drawn = random.poisson(mean).astype(float)
            else:
                drawn = random.binomial(data.trials.astype(np.int64), mean) / data.trials
            return _measured(data, drawn)

        if stretch != 1:
            # Counts whose errors are rescaled follow no distribution that could be drawn from.
            return _points(study, problem, centre)
        return counts, f"new {'Poisson' if data.trials is None else 'binomial'} counts"

    pool, sigma = None, data.sigma
    if result.error_source == ErrorSource.SCATTER:
        weighted, at, scatter = study.locally_weighted(problem)
        pool, sigma = (
            weighted.cost.pulls(at if result.has_sandwich else values),
            weighted.cost.data.sigma,
        )
        pool = pool - (np.median(pool) if result.loss else pool.mean())
        # A fit leaves its residuals smaller than the noise was.
        shrunk = (
            math.sqrt(max(count - len(centre), 1) / count) if result.loss else pool.std() / scatter
        )
        pool, stretch = pool / shrunk if count >= _ENOUGH_TO_DRAW_FROM and shrunk else None, scatter

    def errors(random: np.random.Generator, size: int = count) -> Floats:
        if pool is None:
            return stretch * random.standard_normal(size)
        return pool[random.integers(count, size=size)]

    def measurements(random: np.random.Generator) -> Observations:
        if isinstance(data.covariance, np.ndarray):
            noise = np.asarray(data.covariance_root()) @ errors(random)
        elif data.covariance is not None:
            noise = data.covariance.apply(errors(random, data.covariance.cell_count))
        else:
            noise = errors(random) * (1.0 if sigma is None else sigma)
        x = None if data.sigma_x is None else data.x[0] + errors(random) * data.sigma_x
        return _measured(data, _shared(data, curve, random) + noise, x)

    local = ", each scaled to the scatter around its point" if result.uneven else ""
    if pool is not None:
        return measurements, "the residuals drawn with replacement" + local
    kind = "correlated" if data.covariance is not None else "Gaussian"
    return measurements, f"new {kind} noise" + (
        "" if data.sigma_x is None else " in x and y"
    ) + local
