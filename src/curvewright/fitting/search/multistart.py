"""A multistart search: rounds of candidates, until further rounds stop improving on the best.

Each round works on a sample. Its best minima are polished on all the data, under the real cost.
Margins are in units of χ², where 1 is one standard deviation: see ``Problem.unit``.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.extremes import check_magnitudes, not_finite
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.sample import COSTLY, Sample
from curvewright.fitting.result import Alternative, FitError, Status
from curvewright.fitting.search.draws import Unexplained
from curvewright.fitting.search.edges import hop
from curvewright.fitting.search.natural import as_meant, natural, oddness
from curvewright.fitting.search.rounds import Round
from curvewright.fitting.search.space import Space
from curvewright.fitting.search.waves import Waves
from curvewright.fitting.solvers.coarse_to_fine import by_subsets, from_near
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict import patterns
from curvewright.fitting.verdict.findings import RIVAL_MARGIN
from curvewright.fitting.verdict.poles import find_pole
from curvewright.fitting.verdict.status import Verdict, judge
from curvewright.models.parameter_kinds import edge_parameters

_MOST_ROUNDS = 10
_REWEIGHTED_ROUNDS = 3
"""After these, the curve is known well enough for the weights to stay."""
_MOST_FINALISTS, _MOST_TRIED = 3, 12
"""Minima of one round that are polished on all the data, and attempts at that."""
_MOST_EDGES = 6
"""Steps and kinks that are hopped. Each costs two descents for every size of hop."""
_POLISH_STEPS, _COSTLY_POLISH_STEPS = 200, 25
_POLISH_TOLERANCE = 3e-3
"""In standard deviations: enough to rank minima. Only the best is taken to the last digit."""

_ROUNDING, _SAME_MINIMUM = 1e-5, 1e-3
"""Polished minima this close in cost are equal, or are one minimum that was reached twice."""
_SAME_COST, _SAME_CURVE = 0.02, 0.2
"""Another minimum is no alternative if both its cost and its curve are this close to the best."""
_NEGLIGIBLE = 0.05
"""A smaller gain is no improvement, and converged candidates this close are one minimum."""
_AGREEING = 0.5
"""A candidate this close to the round's best counts as having found it too."""
_INSIGNIFICANT = 1.0
"""The data cannot choose between minima this close."""
_POLE_PENALTY = 9.0
"""A curve with a pole among the points must beat one without by three standard deviations."""

_ROUNDS_IF_MISFIT, _ROUNDS_IF_DOUBTFUL = 4, 2
"""That must fail to improve on a fit which leaves structure, or which is merely suspect."""
_BROAD_AGREEMENT = 6
"""With this many candidates at one minimum, a misfit is more likely the model's own."""
_AGREEMENT = 3
"""Candidates that must share a good minimum, where one alone could be there by chance."""
_MANY_DOF, _FEW_SHAPES = 30, 2
"""With more points to spare and no more searched parameters, a wrong minimum rarely fits well."""
_HIGH_CHI2, _DRIFT = 3.5, 2.5
"""Standard normal scores at which χ², or a drift of the residuals, calls for more rounds."""
_EXACT = 1e-13
"""Of the signal: residuals this small are rounding, and nothing can fit better."""


@dataclass(frozen=True, eq=False)
class Outcome:
    point: Floats
    verdict: Verdict
    alternatives: tuple[Alternative, ...] = ()


@dataclass(eq=False)
class _Finalist:
    """A local minimum of the real cost."""

    problem: Problem
    point: Floats
    value: float
    from_guess: bool = False
    from_search: bool = False

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.problem, self.point)

    @cached_property
    def values(self) -> Floats:
        return self.problem.values(self.point)

    @cached_property
    def has_pole(self) -> bool:
        cost = self.problem.cost
        return find_pole(cost.model, cost.data.x, cost.data.y, self.values) is not None


class Multistart:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._improving = replace(problem, monitor=problem.monitor.improvements_only())
        self._space = Space(problem)
        self._sample = Sample.of(problem.cost)
        self._waves = Waves(self._space)
        self._finalists: list[_Finalist] = []

    def run(self) -> Outcome:
        guess = self._follow_guess()
        failures = 0
        for effort in range(self._problem.request.search_rounds or _MOST_ROUNDS):
            before = self._best() if self._finalists else None
            incumbent = None if before is None else before.values
            if incumbent is not None and effort < _REWEIGHTED_ROUNDS:
                self._reweigh(incumbent)
            # Averages can hide or alias a wave, and thinning a weak signal, so rounds alternate.
            is_unpooled = effort % 3 == 2 or (effort % 3 == 0 and self._waves.frequencies)
            sample = self._sample.unpooled if is_unpooled else self._sample
            round_ = Round(self._space, sample, effort, incumbent)
            round_.run(incumbent, guess if effort == 0 else None)
            self._trace_first_candidates(round_)
            agreeing = self._polish_best(round_)
            if not self._finalists:
                continue
            if self._best() is not before:
                self._hop_edges(round_)
                self._retune(round_)
            best = self._best()
            is_unimproved = before is not None and best.value > before.value - self._margin(
                best, _NEGLIGIBLE
            )
            failures = failures + 1 if is_unimproved else 0
            if failures >= self._rounds_to_confirm(best, agreeing):
                break
        if not self._finalists:
            raise self._not_finite_error()
        return self._outcome(round_)

    def _trace_first_candidates(self, round_: Round) -> None:
        """Starts the trace with the candidates that the search came down from."""
        monitor = self._problem.monitor
        if monitor.is_watched and not self._finalists and len(self._sample) <= COSTLY:
            for values in round_.records:
                point = self._space.point(values, round_.projection)
                self._improving.step(point, self._problem.value(point))

    def _reweigh(self, values: Floats) -> None:
        """The search sees Gaussian noise, whose best likeness to the cost depends on the curve."""
        cost = self._problem.cost
        if not cost.is_quadratic:
            self._sample = Sample.of(cost, cost.weights_at(values))

    def _margin(self, finalist: _Finalist, units: float) -> float:
        return units * self._problem.unit(finalist.value)

    def _follow_guess(self) -> Floats | None:
        problem = self._problem
        start = problem.guess
        if np.isnan(start).all():
            return None
        start = problem.clipped(start)
        if not np.isnan(start).any():
            near = by_subsets(problem.silent(), start)
            self._polish(start if near is None else near, from_guess=True)
        return problem.values(start)

    def _polish(self, start: Floats, from_guess: bool = False) -> _Finalist | None:
        steps = _COSTLY_POLISH_STEPS if len(self._sample) > COSTLY else _POLISH_STEPS
        point, local = from_near(
            self._improving, start, tolerance=_POLISH_TOLERANCE, max_steps=steps
        )
        if local.value == math.inf:
            return None
        found = _Finalist(self._problem.silent(), point, local.value, from_guess, not from_guess)
        for index, known in enumerate(self._finalists):
            if abs(known.value - found.value) <= self._margin(found, _SAME_MINIMUM):
                # On a tie the search's own minimum stays, since a guess may be an alias.
                lower = found.value < known.value - self._margin(found, _ROUNDING)
                kept = found if lower or not known.from_search else known
                kept.from_guess, kept.from_search = known.from_guess or from_guess, True
                self._finalists[index] = kept
                return kept
        self._finalists.append(found)
        return found

    def _polish_best(self, round_: Round) -> int:
        """Polishes the round's best minima. Returns how many candidates ended at the lowest."""
        if not round_.found:
            return 0
        projection = round_.projection
        values, chi2, settled = (np.concatenate(each) for each in zip(*round_.found, strict=True))
        order = np.argsort(chi2, kind="stable")
        dof = max(len(projection.sample) - len(self._problem.free), 1)
        unit = chi2[order[0]] / dof + 1e-12 * projection.total
        # A thinned sample ranks close minima less surely than all the points do.
        reach = _POLE_PENALTY if len(projection.sample) == len(self._sample) else 2 * _POLE_PENALTY
        last, polished, tried = -math.inf, 0, 0
        for index in order:
            out_of_reach = polished and chi2[index] > chi2[order[0]] + reach * unit
            if out_of_reach or polished == _MOST_FINALISTS or tried == _MOST_TRIED:
                break
            if chi2[index] - last > (_NEGLIGIBLE if settled[index] else _INSIGNIFICANT) * unit:
                last = chi2[index]
                tied = values[(chi2 >= last) & (chi2 <= last + _NEGLIGIBLE * unit)]
                scores = oddness(self._space, projection, tied, projection.solve(tied)[1])
                plain = natural(self._space, projection, self._sample, tied[np.argmin(scores)])
                polished += self._polish(self._space.point(plain, projection)) is not None
                tried += 1
        return int(np.count_nonzero(chi2 < chi2[order[0]] + _AGREEING * unit))

    def _hop_edges(self, round_: Round) -> None:
        problem = self._problem.silent()
        abrupt = edge_parameters(problem.cost.model)
        edges = [index for index, name in enumerate(problem.names) if name in abrupt][:_MOST_EDGES]
        if edges:
            point, stride = self._best().point, round_.box.stride[problem.free]
            self._polish(hop(problem, point, edges, np.where(stride > 0, stride, np.abs(point))))

    def _retune(self, round_: Round) -> None:
        start = self._waves.retuned(self._best().values, self._sample, round_.projection)
        if start is not None:
            self._polish(start)

    def _best(self) -> _Finalist:
        """The lowest, unless one that is nearly as low makes more sense."""
        ranked = sorted(self._finalists, key=lambda finalist: finalist.value)
        lowest = ranked[0]
        close = [
            each
            for each in ranked
            if each.value < lowest.value + self._margin(lowest, _POLE_PENALTY)
        ]
        if len(close) < 2:
            return lowest
        close = [each for each in close if not each.has_pole] or close
        ceiling = close[0].value + self._margin(lowest, _INSIGNIFICANT)
        sound = (e for e in close if e.value < ceiling and e.verdict.status == Status.CONVERGED)
        return next(sound, close[0])

    def _rounds_to_confirm(self, best: _Finalist, agreeing: int) -> int:
        """How many further rounds must fail to improve on the best before it stands."""
        if not self._space.shapes or best.value <= (_EXACT * self._problem.cost.signal) ** 2:
            return 0
        if self._leaves_structure(best):
            # Many candidates can agree on one wrong beat between two waves.
            is_settled = agreeing >= _BROAD_AGREEMENT and len(self._waves.frequencies) < 2
            return _ROUNDS_IF_DOUBTFUL if is_settled else _ROUNDS_IF_MISFIT
        if best.verdict.status != Status.CONVERGED or best.verdict.loose or best.has_pole:
            return _ROUNDS_IF_DOUBTFUL
        has_several_terms = sum(bool(term.shapes) for term in self._space.terms) > 1
        is_simple = has_several_terms or len(self._space.shapes) <= _FEW_SHAPES
        needed = 1 if is_simple and self._problem.dof > _MANY_DOF else _AGREEMENT
        return 0 if agreeing >= needed and self._problem.cost.is_quadratic else 1

    def _leaves_structure(self, best: _Finalist) -> bool:
        problem, data = self._problem, self._problem.cost.data
        dof = max(problem.dof, 1)
        is_absolute = data.sigma is not None and not data.relative and not problem.request.loss
        if is_absolute and best.value > dof + _HIGH_CHI2 * math.sqrt(2 * dof) + 3:
            return True
        pulls = problem.cost.normal_scores(best.values)
        if any(patterns.drifts(x, pulls, _DRIFT) for x in problem.cost.places(best.values)):
            return True
        return self._waves.may_be_missed(best.values, self._sample, problem.unit(best.value))

    def _outcome(self, round_: Round) -> Outcome:
        best = self._best()
        point = self._finished(best, round_)
        is_judged = np.array_equal(point, best.point)
        verdict = best.verdict if is_judged else judge(self._problem, point)
        self._problem.step(point, verdict.local.value)
        return Outcome(point, verdict, tuple(self._alternatives(best)))

    def _finished(self, finalist: _Finalist, round_: Round) -> Floats:
        """To the last digit, and in its natural form, which polishing may have left."""
        space, problem = self._space, self._problem.silent()
        point = finalist.point
        plain = natural(space, round_.projection, self._sample, finalist.values)
        is_negative = any(
            problem.named(point)[wave.amplitude] < 0 for wave in space.separable.waves
        )
        if is_negative or (plain != finalist.values).any():
            turned, local = from_near(problem, space.point(plain, round_.projection))
            if local.value <= finalist.value + self._margin(finalist, _SAME_MINIMUM):
                point = turned
        # With many points, polishing has already gone as far as a descent would.
        if len(self._sample) <= COSTLY or finalist.verdict.status == Status.STALLED:
            point = descend(problem, point)[0]
        return as_meant(space, point)

    def _alternatives(self, best: _Finalist) -> Iterator[Alternative]:
        ceiling = best.value + self._margin(best, RIVAL_MARGIN)
        for other in sorted(self._finalists, key=lambda finalist: finalist.value):
            if other is best or not (other.from_guess or other.value < ceiling):
                continue
            if other.verdict.status != Status.CONVERGED or (
                other.has_pole and not other.from_guess
            ):
                continue
            costs_differ = abs(other.value - best.value) > self._margin(best, _SAME_COST)
            if costs_differ or self._apart(best, other):
                values = self._problem.named(as_meant(self._space, other.point))
                yield Alternative(values, other.value, other.from_guess)

    def _apart(self, a: _Finalist, b: _Finalist) -> bool:
        difference = self._problem.cost.pulls(a.values) - self._problem.cost.pulls(b.values)
        return float(difference @ difference) > self._margin(a, _SAME_CURVE)

    def _not_finite_error(self) -> FitError:
        """Blames the rows at which no candidate was finite, if there are such rows."""
        space, cost = self._space, self._problem.cost
        unexplained = Unexplained(self._sample, self._sample.y, 1)
        undefined = np.ones(len(cost.data), bool)
        for values in space.draw(space.shapes, space.terms, space.origin, 30, unexplained):
            undefined &= ~np.isfinite(cost.pulls(values))
        if undefined.any():
            complaint = "Whatever its parameters, the model is not finite"
            return not_finite(cost.data, undefined, complaint)
        check_magnitudes(cost.data)
        return FitError("No values were found at which the model is finite for all the points.")
