"""Finds the period and the phase of a root that repeats, as Kepler's E = M + e·sin(E) does.

Such a curve may be a train of spikes, whose period no periodogram shows. So the residuals are
folded at every frequency, and compared at every phase with the model's own curve over one period.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.search.draws import Unexplained
from curvewright.fitting.search.separable import Term
from curvewright.models.derivatives import derivative
from curvewright.models.expression import ZERO, Node, call, walk
from curvewright.models.operators.roots import Root
from curvewright.models.operators.slots import OVER, opened
from curvewright.models.program import Program
from curvewright.models.structure import is_linear
from curvewright.pacing import checkpoint

_PHASES, _MOST_TEMPLATES = 64, 4
_GAINS = ((0.4, 0.8), (0.2, 0.65, 0.9), (0.5, 0.75, 0.95))
"""Eccentricities, or in general the most that the right side moves with the unknown. By round."""
_STEPS_FOR_EACH_CYCLE = 12
_CYCLES_FOR_EACH_POINT, _MOST_CYCLES = 3, 600
"""In the first round. Faster orbits are round, and the periodogram finds those."""
_BEST, _MOST_POINTS, _AT_A_TIME = 12, 600, 256

_found: WeakKeyDictionary[Unexplained, dict[object, Floats]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Cycle:
    program: Program
    """Gives the angle M, its derivative by x, and its derivative by the phase's parameter."""
    gain: Program
    """The slope of the right side, at any value of the unknown."""
    frequency: int | None
    phase: int | None
    shapes: list[int]
    others: list[int]
    """These four are indices of parameters. The others are searched too, but lie outside it."""

    def tuned(self, rows: Floats, x: Sequence[Floats], rate: Floats, angle: Floats) -> Floats:
        """With M rising at that rate, and passing that angle at x."""
        rows = rows.copy()
        if self.frequency is not None:
            rows[:, self.frequency] = np.abs(rows[:, self.frequency])
            before = self.program.run(rows.T, x)[1]
            rows[:, self.frequency] *= 2
            now = self.program.run(rows.T, x)[1]
            rows[:, self.frequency] *= np.abs(rate / now) ** (1 / np.log2(now / before))
        if self.phase is not None:
            found, slope, by_phase = self.program.run(rows.T, x)
            rows[:, self.phase] += (np.sign(slope) * angle - found) / by_phase
        return rows

    def with_gain(self, row: Floats, gain: float) -> Floats:
        row = row.copy()
        row[self.shapes] = np.abs(row[self.shapes])
        slopes = self.gain.run(row, [np.linspace(0, 2 * math.pi, 17)])[0]
        row[self.shapes] *= gain / np.abs(slopes).max()
        return row


@lru_cache(maxsize=256)
def _cycles(term: Term, drawn: tuple[int, ...]) -> list[_Cycle]:
    roots = [it for it in walk(call("add", *term.trees)) if isinstance(it.operator, Root)]
    return [cycle for root in roots for cycle in _cycle_of(root, term, drawn)]


def _cycle_of(node: Node, term: Term, drawn: Sequence[int]) -> Iterator[_Cycle]:
    root, names = node.operator, term.inputs
    if not isinstance(root, Root) or root.drift is None:
        return
    angle, gain = opened(root.drift, [], node.args), opened(root.gain, [OVER], node.args)
    rate = derivative(angle, 0)
    own = [index for index in drawn if names[index] in angle.parameters - rate.parameters]
    phase = next((index for index in own if is_linear(angle, [names[index]])), None)
    frequency = next((index for index in drawn if names[index] in rate.parameters), None)
    by_phase = ZERO if phase is None else derivative(angle, names[phase])
    is_steady = all(it is OVER for it in walk(gain) if it.op == "variable")
    if (phase, frequency) != (None, None) and angle.varies and not rate.varies and is_steady:
        yield _Cycle(
            Program([angle, rate, by_phase], names),
            Program([gain], names),
            frequency,
            phase,
            [index for index in drawn if names[index] in gain.parameters],
            [it for it in drawn if it in term.shapes and names[it] not in node.parameters],
        )


def with_periods(
    candidates: Floats,
    drawn: Sequence[int],
    terms: Sequence[Term | None],
    unexplained: Unexplained,
    limits: tuple[Floats, Floats],
) -> Floats:
    """The candidates, of which up to half are given the periods and phases that fit best."""
    for term in filter(None, terms):
        for cycle in _cycles(term, tuple(drawn)):
            known = _found.setdefault(unexplained, {})
            if cycle not in known:
                known[cycle] = _best_rows(cycle, term, candidates[0], unexplained, limits)
            best = known[cycle][: len(candidates) // 2]
            # Spread among the others, since only the best of each stretch is refined.
            stretch = len(candidates) // max(len(best), 1)
            copies = stretch // 2 if cycle.others else 1
            places = (np.arange(len(best))[:, None] * stretch + np.arange(copies)).ravel()
            own = [it for it in (cycle.phase, *cycle.shapes, cycle.frequency) if it is not None]
            candidates[places[:, None], own] = best[:, own].repeat(copies, axis=0)
    return candidates


def _best_rows(
    cycle: _Cycle, term: Term, row: Floats, unexplained: Unexplained, limits: tuple[Floats, Floats]
) -> Floats:
    sample, effort = unexplained.sample, unexplained.effort
    some = np.unique(np.linspace(0, len(sample) - 1, _MOST_POINTS).astype(int))
    middle = [each[len(each) // 2, None] for each in sample.x]
    x, weights = sample.x[0][some] - middle[0], sample.weights[some]
    amounts, weights = unexplained.residuals[some] * weights, weights**2
    amounts -= weights * amounts.sum() / weights.sum()
    rates = _rates(cycle, row, middle, sample.span[0], len(some), effort, limits)
    if not len(rates) or not np.isfinite(x.sum() + amounts.sum()):
        return np.empty((0, len(row)))
    gains = _GAINS[effort % len(_GAINS)] if cycle.shapes else (0.0,)
    shapes = np.array([cycle.with_gain(row, gain).clip(*limits) for gain in gains])
    shapes = cycle.tuned(shapes, middle, np.full(len(shapes), rates[-1]), np.zeros(len(shapes)))
    one_period = middle[0] + np.arange(_PHASES) * (2 * math.pi / _PHASES / rates[-1])
    # A derivative stands in for another parameter's range, exactly so for a further phase.
    slopes = [slope for _, index, slope in term.slopes if index in cycle.others[:2]]
    program = Program([*term.trees, *slopes][:_MOST_TEMPLATES], term.inputs)
    curves = [program.run(each, [one_period, *middle[1:]]) for each in shapes]
    templates = [_at_every_phase([it for it in each if np.size(it) > 1]) for each in curves]
    if not len(templates[0]):
        return np.empty((0, len(row)))

    scores, choices = np.empty(len(rates)), np.empty(len(rates), int)
    for start in range(0, len(rates), _AT_A_TIME):
        checkpoint()
        at = slice(start, start + _AT_A_TIME)
        folded = _folded(rates[at], x, weights, amounts)
        explained = np.hstack([_explained(each, *folded) for each in templates])
        scores[at], choices[at] = explained.max(axis=1), explained.argmax(axis=1)
    padded = np.r_[-np.inf, scores, -np.inf]
    peaks = np.flatnonzero((scores > padded[:-2]) & (scores >= padded[2:]))
    best = peaks[np.argsort(-scores[peaks])[: _BEST * (1 + min(effort, 2))]]
    shape, phase = np.divmod(choices[best], _PHASES)
    angles = (phase / _PHASES - (phase > _PHASES // 2)) * 2 * math.pi
    rows = cycle.tuned(shapes[shape], middle, rates[best], angles)
    return _phase_within(cycle, rows, middle, limits).clip(*limits)


def _rates(
    cycle: _Cycle,
    row: Floats,
    x: Sequence[Floats],
    span: float,
    count: int,
    effort: int,
    limits: tuple[Floats, Floats],
) -> Floats:
    """The angular frequencies to try, within any limits of the parameter that sets them."""
    if cycle.frequency is None:
        return np.array([abs(cycle.program.run(row, x)[1])])
    ends = np.array([row, row])
    ends[:, cycle.frequency] = [max(each[cycle.frequency], 0) for each in limits]
    slowest, fastest = np.sort(np.abs(cycle.program.run(ends.T, x)[1]))
    step = 2 * math.pi / span / _STEPS_FOR_EACH_CYCLE
    cycles = min(_CYCLES_FOR_EACH_POINT * count, _MOST_CYCLES) * (1 + min(effort, 3))
    rates: Floats = slowest + step * np.arange(0.5, cycles * _STEPS_FOR_EACH_CYCLE)
    if fastest > slowest + step:
        return rates[: np.searchsorted(rates, fastest)]
    return np.array([(slowest + fastest) / 2])


def _phase_within(
    cycle: _Cycle, rows: Floats, x: Sequence[Floats], limits: tuple[Floats, Floats]
) -> Floats:
    """By whole turns."""
    if cycle.phase is None:
        return rows
    turn, phase = np.abs(2 * math.pi / cycle.program.run(rows.T, x)[2]), rows[:, cycle.phase]
    outside = phase.clip(*(each[cycle.phase] for each in limits)) - phase
    rows[:, cycle.phase] += turn * np.sign(outside) * np.ceil(np.abs(outside) / turn)
    return rows


def _at_every_phase(curves: Sequence[Floats]) -> Floats:
    """For each curve over one period, a matrix with a column for each phase."""
    steps = np.arange(_PHASES)
    return np.reshape(curves, (-1, _PHASES))[:, (steps[:, None] + steps) % _PHASES]


def _folded(rates: Floats, x: Floats, *amounts: Floats) -> list[Floats]:
    """The sums in each bin of phase, with a row for each rate."""
    bins = np.rint(np.outer(rates * (_PHASES / 2 / math.pi), x)).astype(np.intp) % _PHASES
    bins += _PHASES * np.arange(len(rates))[:, None]
    size = _PHASES * len(rates)
    sums = (np.bincount(bins.ravel(), np.tile(each, len(rates)), size) for each in amounts)
    return [np.asarray(each, float).reshape(-1, _PHASES) for each in sums]


def _explained(templates: Floats, weights: Floats, amounts: Floats) -> Floats:
    """The fall in χ² from fitting the templates and a constant, by Cholesky's method."""
    lower = [[weights @ each / math.sqrt(weights[0].sum())] for each in templates]
    solved, total = [np.zeros(1)], np.zeros(weights.shape)
    for place, (template, own) in enumerate(zip(templates, lower, strict=True)):
        for other, earlier in zip(templates[:place], lower, strict=False):
            shared = sum(a * b for a, b in zip(own, earlier, strict=False))
            own.append((weights @ (template * other) - shared) / earlier[-1])
        square = weights @ template**2
        # The small term keeps a template that hardly varies over the points from winning.
        own.append(np.sqrt(square * (1 + 1e-6) - sum(each * each for each in own)))
        known = sum(a * b for a, b in zip(own, solved, strict=False))
        solved.append((amounts @ template - known) / own[-1])
        total += solved[-1] ** 2
    return np.nan_to_num(total, posinf=0)
