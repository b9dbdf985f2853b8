"""Rounds of candidates for rate equations, until further rounds stop improving on the best."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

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
from curvewright.fitting.search.rates.matching import Matching
from curvewright.fitting.search.rates.scales import Scales
from curvewright.fitting.search.refine import promising
from curvewright.fitting.search.space import Space
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.operators.rates import MOST_CALLS, Effort, Unsolved, solving_with
from curvewright.models.program import Program
from curvewright.pacing import work_done

_MOST_ROUNDS = 24
_MOST_WORK, _OVERHEAD = 40_000_000, 12
"""Calls of the rates times their equations, after which no further round begins: some seconds'
worth. A call itself costs as much as a dozen equations."""
_SHARE_FOR_AN_ESTIMATE = 0.1
"""A global fit asks for dozens of them, some with the wrong shared values."""
_SCREENING, _ROUGHEST, _FINEST = 1e-3, 2e-5, 1e-8
"""The solver's tolerances: for a first look, and the range of those for a descent."""
_BELOW_NOISE = 0.004
"""The solver's error in each period, as a share of the points' scatter."""
_CALLS, _CALLS_FOR_A_PERIOD = 4096, 300
"""That a candidate's solve may take."""
_FINER = 6
"""Times as many, which it may take at full accuracy."""
_POINTS = 300
_DRAWN, _DRAWN_FOR_EACH_SHAPE = 16, 8
_WIDENING = 0, 0.5, 0, 1.2
"""Of the draws, from round to round."""
_STEPS, _LAST_STEPS = 30, 120
_GAIN, _LAST_GAIN = 0.03, 0.001
"""In χ², at which a descent ends. Only the best of a round go on to the last."""
_MOST_FINISHED, _MOST_EDGES = 2, 3
_REACH = 9
"""The χ² above the best within which a minimum is worth polishing."""
_MATCHED_ROUNDS = 2
_FIRST_PERIODS, _LENGTHENING = 1.5, 3
"""Over many periods, a frequency must be right to a fraction of one. So an oscillation is fitted
to its first swings, and then to ever more."""
_WORST_CONTINUED = 4
"""Times the least χ² on the first swings."""
_AGREEING, _AGREEMENT = 0.3, 3
"""The χ² within which candidates have found one minimum, and how many of them should."""
_CONSENSUS = 0.8
"""The share of all descents that must agree on a very poor fit."""
_ABOVE_NOISE, _FAR_ABOVE_NOISE = 4, 50
"""Times the χ² that the roughness of the points accounts for, from which a fit is poor."""
_UNEXPLAINED = 0.1
"""The share of the variance from which a fit is doubtful, whatever the noise may be."""
_ROUNDS_IF_POOR, _ROUNDS_IF_DOUBTFUL = 8, 2
_MANY_DOF = 15
"""With more points to spare, a wrong minimum rarely fits as well as the noise allows."""
_MOST_SWAPPED = 8


class RateSearch:
    def __init__(self, problem: Problem, system: Unsolved) -> None:
        self._problem, self._space = problem, Space(problem)
        self._sample = self._space.sample()
        self._finalists = Finalists(problem, len(self._sample) > COSTLY)
        model, start = self._space.model, None
        if system.start.parameters.isdisjoint(problem.names):
            start = float(Program([system.start], model.parameters).run(self._space.origin)[0])
        points = self._sample.pooled(4 * _POINTS)
        self._scales = Scales(points, len(model.outputs) or 1, start)
        self._balance = Balance(self._space, system, self._scales, points.x)
        self._matching = Matching.of(self._space, system, self._balance.measured, self._scales)
        periods = int(self._scales.span / self._scales.period)
        scatter = math.sqrt(self._scales.noise / np.mean((points.y * points.weights) ** 2))
        tolerance = max(_FINEST, min(_ROUGHEST, _BELOW_NOISE * scatter / (1 + periods)))
        self._effort = Effort(tolerance, _CALLS + _CALLS_FOR_A_PERIOD * periods)
        self.full_effort = Effort(most_calls=min(MOST_CALLS, _FINER * self._effort.most_calls))
        self._most_calls = _MOST_WORK / (_OVERHEAD + len(system.rates) * len(problem.free))
        self._stages = [*self._staged()]
        self._is_judged = True
        self._leader: Candidates | None = None
        self._ends: list[float] = []
        """The χ² at which each descent ended."""
        self._waiting: list[tuple[float, Floats]] = []
        """Minima that are still to be polished, each with its χ²."""

    @property
    def _record(self) -> float:
        return min(self._ends, default=math.inf)

    def run(self) -> Outcome:
        with solving_with(self.full_effort):
            return self._finalists.outcome(self._searched(is_judged=True))

    def estimate(self) -> Floats:
        """With no verdict, which is costly where a member of a global fit leaves much open."""
        with solving_with(self.full_effort):
            return self._searched(is_judged=False)

    def _searched(self, is_judged: bool) -> Floats:
        finalists, failures, self._is_judged = self._finalists, 0, is_judged
        most_work = work_done() + self._most_calls * (1 if is_judged else _SHARE_FOR_AN_ESTIMATE)
        guess = finalists.follow_guess()
        for number in range(self._problem.request.search_rounds or _MOST_ROUNDS):
            before = self._record
            self._round(number, guess)
            is_better = self._record < before - _AGREEING * self._unit(self._record)
            failures = 0 if is_better else failures + 1
            if (work_done() > most_work and (is_judged or self._ends)) or self._convinces(failures):
                break
        self._polish_waiting()
        if not finalists:
            check_magnitudes(self._problem.cost.data)
            raise FitError(
                "No values were found at which the rate equations can be solved for all the "
                "points. They may grow without bound or take too many steps: check the signs of "
                "the rates, and the x of the initial values."
            )
        return self._in_natural_form(finalists.best())

    def _staged(self) -> Iterator[Projection]:
        """On ever more of an oscillation's points. The last has the whole range."""
        sample = self._sample.pooled(4 * _POINTS)
        size = max(_POINTS, 20 * len(self._problem.free), sample.points_needed)

        def on(rows: Indices) -> Projection:
            rows = rows[spread_out(len(rows), size)] if len(rows) > size else rows
            x = tuple(each[rows] for each in sample.x)
            some = Sample(x, sample.y[rows], sample.weights[rows], sample.permits)
            return self._space.projection(some, self._space.terms)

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
        return chi2 / self._dof(self._stages[-1]) + ROUGHNESS * self._stages[-1].total + 1e-300

    def _round(self, number: int, guess: Floats | None) -> None:
        shapes = len(self._space.shapes)
        count = (_DRAWN + _DRAWN_FOR_EACH_SHAPE * shapes) * (1 + min(number, 3))
        drawn = self._balance.draw(count, 1 + _WIDENING[number % len(_WIDENING)], self._missed())
        if guess is not None and number < 2:
            half = drawn.values[:: 2 - number]
            half[:] = np.where(np.isnan(guess) | (number and np.isfinite(guess).all()), half, guess)
        # The swings may have been noise, or the first of them may mislead.
        stages = self._stages[-1:] if number % 4 == 3 else self._stages
        keep = min(3 + shapes // 2 + number, 10)
        starts = self._screened(stages[0], drawn, keep)
        if number < _MATCHED_ROUNDS:
            starts = starts.joined(self._matched(starts.joined(drawn).taken(slice(2))))
        if self._leader is not None and shapes > 1:
            near = self._near(self._leader, drawn.taken(slice(count // 2)))
            starts = starts.joined(self._screened(stages[0], near, 3, is_varied=True))
        for stage in stages[:-1]:
            starts, chi2 = self._descended(stage, starts)
            # A few of those that have met are enough to show that they agree.
            gaps = chi2 - np.append([-math.inf] * _AGREEMENT, chi2)[: len(chi2)]
            ceiling = _WORST_CONTINUED * chi2.min(initial=math.inf) + ROUGHNESS * stage.total
            starts = starts.taken((chi2 < ceiling) & (gaps > _AGREEING * chi2 / self._dof(stage)))
        self._keep(*self._descended(stages[-1], starts, self._record))

    def _descended(
        self, stage: Projection, starts: Candidates, record: float = math.inf, is_last: bool = False
    ) -> tuple[Candidates, Floats]:
        if not len(starts.values):
            return starts, np.empty(0)
        limits, dof = (self._space.lower, self._space.upper), self._dof(stage)
        steps, arrived = (_LAST_STEPS, _LAST_GAIN) if is_last else (_STEPS, _GAIN)
        with solving_with(self._effort):
            return descended(stage, starts, limits, steps, dof, record, arrived)

    def _missed(self) -> float:
        """The period of what the best fit so far leaves over, as of a second, weaker swing."""
        if self._leader is None:
            return math.inf
        stage = self._stages[-1]
        with solving_with(self._effort):
            left = np.nan_to_num(stage.residuals(self._leader.values[0]) / stage.sample.weights)
        outputs = len(self._space.model.outputs) or 1
        return Scales(replace(stage.sample, y=left), outputs, self._scales.start).period

    def _matched(self, drawn: Candidates) -> Candidates:
        if self._matching is None:
            return drawn.taken(slice(0))
        # There is one minimum, so nothing is lost by crossing zero in a single step.
        sizes = np.where(drawn.floors < 0, drawn.floors, np.hypot(drawn.values, drawn.floors))
        limits = self._space.lower, self._space.upper
        found = descended(self._matching, drawn._replace(floors=sizes), limits, _STEPS, _MANY_DOF)
        best = found[0].values[:1]
        return Candidates(best, drawn.floors[: len(best)])

    def _screened(
        self, stage: Projection, drawn: Candidates, keep: int, is_varied: bool = False
    ) -> Candidates:
        """With ``is_varied``, the very best are not preferred: they have hardly changed."""
        with solving_with(self._effort._replace(tolerance=_SCREENING)):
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

    def _keep(self, ends: Candidates, chi2: Floats) -> None:
        stage = self._stages[-1]
        for place, level in enumerate(chi2.tolist()):
            end = ends.taken(slice(place, place + 1))
            if place < _MOST_FINISHED and self._is_news(level):
                # In logarithms and with rough solves, a long valley is soon behind it.
                further, lower = self._descended(stage, end, is_last=True)
                end, level = (further, float(lower[0])) if len(lower) else (end, level)
                if self._is_news(level):
                    with solving_with(self._effort):
                        point = self._space.point(end.values[0], stage)
                    self._waiting.append((level, point))
                    if self._problem.monitor.is_watched:
                        self._finalists.improving.step(point, self._problem.value(point))
            if level < self._record:
                self._leader = end
            self._ends.append(level)

    def _is_news(self, chi2: float) -> bool:
        """Whether it is the lowest minimum, or a rival that no earlier descent has reached."""
        record = self._record
        unit = self._unit(min(record, chi2))
        is_new = all(abs(chi2 - each) > _AGREEING * unit for each in self._ends)
        return chi2 < record - _AGREEING / 3 * unit or (is_new and chi2 < record + _REACH * unit)

    def _polish_waiting(self) -> None:
        finalists, problem = self._finalists, self._problem.silent()
        before = finalists.best() if finalists else None
        ceiling = self._record + _REACH * self._unit(self._record)
        for place, (chi2, point) in enumerate(sorted(self._waiting, key=lambda each: each[0])):
            if not finalists or (chi2 < ceiling and place <= _MOST_FINISHED * self._is_judged):
                finalists.polish(point)
        self._waiting.clear()
        edges = [at for at, name in enumerate(problem.names) if name in self._balance.places]
        if edges and finalists and (best := finalists.best()) is not before:
            stride = np.full(len(best.point), self._scales.span / 4)
            finalists.polish(hop(problem, best.point, edges[:_MOST_EDGES], stride))

    def _convinces(self, failures: int) -> bool:
        """Whether the best stands, after so many rounds have failed to improve on it."""
        if not self._ends:
            return failures >= _ROUNDS_IF_POOR
        record, unit = self._record, self._unit(self._record)
        agreeing = sum(each < record + _AGREEING * unit for each in self._ends)
        excess = unit / (self._scales.noise + 2 * self._unit(0))
        doubts = (excess > _ABOVE_NOISE) + (excess > _FAR_ABOVE_NOISE)
        # Starts can all agree on a wrong minimum, so it takes more of them to blame the model.
        is_early = failures < doubts or agreeing < 2 * _AGREEMENT * doubts
        is_early |= excess > _FAR_ABOVE_NOISE and agreeing < _CONSENSUS * len(self._ends)
        # Where the points are too far apart to show the curve, any fit seems as good as the noise.
        is_early |= unit > _UNEXPLAINED * self._scales.variance and failures < _ROUNDS_IF_POOR // 2
        if self._space.shapes and is_early and failures < _ROUNDS_IF_POOR:
            return False
        self._polish_waiting()
        if not self._finalists or failures >= _ROUNDS_IF_POOR:
            return failures >= _ROUNDS_IF_POOR
        best = self._finalists.best()
        if not self._space.shapes or best.is_exact:
            return True
        if doubts := doubts + best.misfits:
            return failures >= doubts and agreeing >= 2 * _AGREEMENT * doubts
        if agreeing < _AGREEMENT - (self._problem.dof > _MANY_DOF):
            return failures >= _ROUNDS_IF_DOUBTFUL
        if failures >= _ROUNDS_IF_DOUBTFUL or not self._is_judged:
            return True
        return best.verdict.status == Status.CONVERGED and not best.verdict.loose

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
