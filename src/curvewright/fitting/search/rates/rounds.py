"""Rounds of candidates for rate equations, until further rounds stop improving on the best."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.extremes import check_magnitudes
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import spread_out
from curvewright.fitting.reduction.sample import COSTLY, Sample
from curvewright.fitting.result import FitError, Status
from curvewright.fitting.search.edges import hop
from curvewright.fitting.search.finalists import (
    NEGLIGIBLE,
    SAME_MINIMUM,
    Finalist,
    Finalists,
    Outcome,
)
from curvewright.fitting.search.projection import Projection
from curvewright.fitting.search.rates.balance import Balance
from curvewright.fitting.search.rates.descents import ROUGHNESS, Candidates, descended
from curvewright.fitting.search.rates.scales import Scales
from curvewright.fitting.search.refine import promising
from curvewright.fitting.search.space import Space
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.findings import RIVAL_MARGIN
from curvewright.models.operators.rates import Effort, Unsolved, solving_with
from curvewright.models.program import Program

_MOST_ROUNDS = 24
_MOST_WORK, _OVERHEAD = 40_000_000, 12
"""Calls of the rates times their equations, after which no further round begins: some seconds'
worth. A call itself costs as much as a dozen equations."""
_SCREENING, _ROUGHEST, _FINEST = 1e-3, 2e-5, 1e-8
"""The solver's tolerances: for a first look, and the range of those for a descent."""
_BELOW_NOISE = 0.004
"""The solver's error in each period, as a share of the points' scatter."""
_CALLS, _CALLS_FOR_A_PERIOD = 4096, 300
"""That a candidate's solve may take."""
_POINTS = 300
_DRAWN, _DRAWN_FOR_EACH_SHAPE = 16, 8
_STEPS, _LAST_STEPS = 30, 120
_GAIN, _LAST_GAIN = 0.03, 0.001
"""In χ², at which a descent ends. Only the best of a round go on to the last."""
_MOST_FINISHED = 2
_FIRST_PERIODS, _LENGTHENING = 1.5, 3
"""Over many periods, a frequency must be right to a fraction of one. So an oscillation is fitted
to its first swings, and then to ever more."""
_WORST_CONTINUED = 4
"""Times the least χ² on the first swings."""
_AGREEING, _AGREEMENT = 0.3, 3
"""The χ² within which candidates have found one minimum, and how many of them should."""
_ABOVE_NOISE, _FAR_ABOVE_NOISE = 4, 50
"""Times the χ² that the roughness of the points accounts for, from which a fit is poor."""
_ROUNDS_IF_POOR, _ROUNDS_IF_DOUBTFUL = 8, 2
_MANY_DOF = 15
"""With more points to spare, a wrong minimum rarely fits as well as the noise allows."""
_MOST_SWAPPED = 8


class RateSearch:
    def __init__(self, problem: Problem, system: Unsolved) -> None:
        self._problem, self._space = problem, Space(problem)
        self._sample = Sample.of(problem.cost)
        self._finalists = Finalists(problem, len(self._sample) > COSTLY)
        model, start = self._space.model, None
        if system.start.parameters.isdisjoint(problem.names):
            start = float(Program([system.start], model.parameters).run(self._space.origin)[0])
        points = self._sample.pooled(4 * _POINTS)
        self._scales = Scales(points, len(model.outputs) or 1, start)
        self._balance = Balance(self._space, system, self._scales, points.x)
        periods = int(self._scales.span / self._scales.period)
        self._effort = Effort(most_calls=_CALLS + _CALLS_FOR_A_PERIOD * periods)
        scatter = math.sqrt(self._scales.noise / np.mean((points.y * points.weights) ** 2))
        self._tolerance = max(_FINEST, min(_ROUGHEST, _BELOW_NOISE * scatter / (1 + periods)))
        self._most_calls = _MOST_WORK / (_OVERHEAD + len(system.rates) * len(problem.free))
        self._stages = [*self._staged()]
        self._leader: Candidates | None = None
        self._ends: list[float] = []
        """The χ² at which each descent ended."""

    def run(self) -> Outcome:
        finalists, failures = self._finalists, 0
        guess = finalists.follow_guess()
        for number in range(self._problem.request.search_rounds or _MOST_ROUNDS):
            before = finalists.best() if finalists else None
            self._round(number, guess)
            if finalists:
                best = finalists.best()
                is_better = before is None or best.value < before.value - best.margin(NEGLIGIBLE)
                failures = 0 if is_better else failures + 1
                if is_better:
                    self._follow_up(best)
                if failures >= self._rounds_to_confirm(finalists.best()):
                    break
            if self._effort.calls > self._most_calls:
                break
        if not finalists:
            check_magnitudes(self._problem.cost.data)
            raise FitError(
                "No values were found at which the rate equations can be solved for all the "
                "points. Check the signs of the rates, and the x of the initial values."
            )
        return finalists.outcome(self._in_natural_form(finalists.best()))

    def _staged(self) -> Iterator[Projection]:
        """On ever more of an oscillation's points. The last has the whole range."""
        sample = self._sample.pooled(4 * _POINTS)
        size = max(_POINTS, 20 * len(self._problem.free), sample.points_needed)

        def on(rows: Indices) -> Projection:
            rows = rows[spread_out(len(rows), size)] if len(rows) > size else rows
            x = tuple(each[rows] for each in sample.x)
            some = Sample(x, sample.y[rows], sample.weights[rows], sample.permits)
            return self._space.projection(some, self._space.terms)

        if not sample.permits.thinning:
            yield self._space.projection(sample, self._space.terms)
            return
        for stage in itertools.count():
            periods = _FIRST_PERIODS * _LENGTHENING**stage
            rows = self._scales.nearest(sample.x[0], periods, 2 * len(self._problem.free))
            if not 0 < len(rows) < 0.7 * len(sample):
                break
            yield on(rows)
        yield on(np.arange(len(sample)))

    def _dof(self, projection: Projection) -> int:
        return max(len(projection.sample) - len(self._problem.free), 1)

    def _unit(self, chi2: float) -> float:
        return chi2 / self._dof(self._stages[-1]) + ROUGHNESS * self._stages[-1].total

    def _round(self, number: int, guess: Floats | None) -> None:
        shapes = len(self._space.shapes)
        count = (_DRAWN + _DRAWN_FOR_EACH_SHAPE * shapes) * (1 + min(number, 3))
        drawn = self._balance.draw(count, 1 + (0, 0.5, 0, 1.2)[number % 4])
        if guess is not None and number < 2:
            half = drawn.values[:: 2 - number]
            half[:] = np.where(np.isnan(guess) | (number and np.isfinite(guess).all()), half, guess)
        # The swings may have been noise, or the first of them may mislead.
        stages = self._stages[-1:] if number % 4 == 3 else self._stages
        keep = min(3 + shapes // 2 + number, 10)
        starts = self._screened(stages[0], drawn, keep)
        if self._leader is not None and shapes > 1:
            near = self._near(self._leader, drawn.taken(slice(count // 2)))
            starts = starts.joined(self._screened(stages[0], near, 3, is_varied=True))
        record = min(self._ends, default=math.inf)
        for stage in stages[:-1]:
            starts, chi2 = self._descended(stage, starts)
            # A few of those that have met are enough to show that they agree.
            gaps = chi2 - np.append([-math.inf] * _AGREEMENT, chi2)[: len(chi2)]
            ceiling = _WORST_CONTINUED * chi2.min(initial=math.inf) + ROUGHNESS * stage.total
            starts = starts.taken((chi2 < ceiling) & (gaps > _AGREEING * chi2 / self._dof(stage)))
        self._polish_new(*self._descended(stages[-1], starts, record))

    def _descended(
        self, stage: Projection, starts: Candidates, record: float = math.inf, is_last: bool = False
    ) -> tuple[Candidates, Floats]:
        if not len(starts.values):
            return starts, np.empty(0)
        limits, dof = (self._space.lower, self._space.upper), self._dof(stage)
        self._effort.tolerance = self._tolerance
        steps, arrived = (_LAST_STEPS, _LAST_GAIN) if is_last else (_STEPS, _GAIN)
        with solving_with(self._effort):
            return descended(stage, starts, limits, steps, dof, record, arrived)

    def _screened(
        self, stage: Projection, drawn: Candidates, keep: int, is_varied: bool = False
    ) -> Candidates:
        """With ``is_varied``, the very best are not preferred: they have hardly changed."""
        self._effort.tolerance = _SCREENING
        with solving_with(self._effort):
            if is_varied:
                drawn = drawn.taken(slice(3 * keep))
            chi2 = stage.score(drawn.values)
        rows = promising(np.arange(len(chi2), dtype=float), chi2, keep)
        return drawn.taken(rows.astype(int))

    def _near(self, leader: Candidates, drawn: Candidates) -> Candidates:
        """The best so far with two parameters swapped, or with a few of them drawn anew."""
        generator, shapes = self._space.generator, list(self._space.shapes)
        is_new = generator.random(drawn.values.shape) < max(0.3, 1.5 / len(shapes))
        # One that has run off to zero or to infinity no longer feels where it should be.
        is_new |= np.abs(np.log(np.abs(leader.values / drawn.values))) > math.log(300)
        near = Candidates(*(np.where(is_new, *pair) for pair in zip(drawn, leader, strict=True)))
        for row in near.values[::3]:
            pair = generator.choice(shapes, 2, replace=False)
            row[pair] = leader.values[0, pair[::-1]]
        return near._replace(values=near.values.clip(self._space.lower, self._space.upper))

    def _polish_new(self, ends: Candidates, chi2: Floats) -> None:
        """The lowest minima that no earlier descent has reached."""
        stage = self._stages[-1]
        for place, level in enumerate(chi2.tolist()):
            end = ends.taken(slice(place, place + 1))
            if place < _MOST_FINISHED and self._is_news(level):
                # In logarithms and with rough solves, a long valley is soon behind it.
                further, lower = self._descended(stage, end, is_last=True)
                end, level = (further, float(lower[0])) if len(lower) else (end, level)
                if self._is_news(level):
                    self._finalists.polish(self._space.point(end.values[0], stage))
            if level < min(self._ends, default=math.inf):
                self._leader = end
            self._ends.append(level)

    def _is_news(self, chi2: float) -> bool:
        record = min(self._ends, default=math.inf)
        unit = self._unit(min(record, chi2))
        is_new = all(abs(chi2 - each) > _AGREEING * unit for each in self._ends)
        is_record = chi2 < record - _AGREEING / 3 * unit
        return is_record or not self._finalists or (is_new and chi2 < record + RIVAL_MARGIN * unit)

    def _follow_up(self, best: Finalist) -> None:
        problem = self._problem.silent()
        edges = [at for at, name in enumerate(problem.names) if name in self._balance.places]
        if edges:
            stride = np.full(len(best.point), self._scales.span / 4)
            self._finalists.polish(hop(problem, best.point, edges[:3], stride))

    def _rounds_to_confirm(self, best: Finalist) -> int:
        """How many further rounds must fail to improve on the best before it stands."""
        if not self._space.shapes or best.is_exact:
            return 0
        if not self._ends:
            return _ROUNDS_IF_POOR
        lowest = min(self._ends)
        agreeing = sum(each < lowest + _AGREEING * self._unit(lowest) for each in self._ends)
        excess = self._unit(lowest) / (self._scales.noise + self._unit(0))
        doubts = best.misfits + (excess > _ABOVE_NOISE) + (excess > _FAR_ABOVE_NOISE)
        is_sound = best.verdict.status == Status.CONVERGED and not best.verdict.loose
        if doubts:
            # Starts can all agree on a wrong minimum, so it takes more of them to blame the model.
            is_settled = is_sound and agreeing >= 2 * _AGREEMENT * doubts
            return doubts if is_settled else _ROUNDS_IF_POOR
        needed = _AGREEMENT - (self._problem.dof > _MANY_DOF)
        return _ROUNDS_IF_DOUBTFUL * ((agreeing < needed) + (not is_sound))

    def _in_natural_form(self, best: Finalist) -> Floats:
        """Of values that give the very same curve: the fewest negative, and the earlier rates the
        faster, as absorption is before elimination."""
        space, stage, problem = self._space, self._stages[-1], self._problem
        shapes = list(space.shapes)[:_MOST_SWAPPED]
        variants = [best.values, np.abs(best.values)]
        for change in (*itertools.combinations(shapes, 2), *zip(shapes)):
            variant, own = best.values.copy(), list(change)
            variant[own] = variant[own[::-1]] if len(own) == 2 else np.abs(variant[own])
            variants.append(variant)
        rows = np.array(variants).clip(space.lower, space.upper)
        self._effort.tolerance = self._tolerance
        with solving_with(self._effort):
            chi2 = stage.score(rows)
        alike = np.abs(chi2 - chi2[0]) < NEGLIGIBLE * self._unit(chi2[0])
        alike &= (rows != best.values)[:, shapes].any(axis=1)
        points = (space.point(row, stage) for row in rows[alike])
        searched = np.isin(problem.free, shapes)
        for point in sorted(points, key=lambda each: _oddness(each, searched)):
            if _oddness(point, searched) < _oddness(best.point, searched):
                point, local = descend(problem.silent(), point, tolerance=1e-2, max_steps=3)
                if local.value < best.value + best.margin(SAME_MINIMUM):
                    return point
        return best.point


def _oddness(point: Floats, searched: Mask) -> tuple[float, ...]:
    return int(np.count_nonzero(point < 0)), *-np.abs(point[searched])
