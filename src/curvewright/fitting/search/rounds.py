"""One round of the multistart search: draws candidates, scores them, and refines the best.

``effort`` is the round's number, from 0. Later rounds take more points, candidates and steps, and
vary their tactics, so that they do not fail in the same way as the earlier ones.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.search.draws import Unexplained
from curvewright.fitting.search.peaks import Peak, Placement
from curvewright.fitting.search.projection import Projection
from curvewright.fitting.search.refine import Box, Minima, promising, refine
from curvewright.fitting.search.separable import Term
from curvewright.fitting.search.space import Space
from curvewright.fitting.search.sparse_waves import Scan
from curvewright.fitting.search.usages import UsageKind
from curvewright.models.expression import Node
from curvewright.models.parameter_kinds import edge_parameters, wave_envelopes
from curvewright.models.program import factored
from curvewright.pacing import work_done

_SAMPLE_POINTS = 200
_POINTS_FOR_EACH_PARAMETER = 30
_MOST_JOINT_SHAPES = 4
"""With more searched parameters in several terms, one draw rarely gets them all right."""
_CANDIDATES, _MOST_CANDIDATES = 40, 400
"""In the first round: for one drawn parameter, and for any number of them."""
_GROWTH_BY_PARAMETER, _GROWTH_BY_ROUND = 2.2, 1.6
_MOST_REFINED = 20
"""Candidates in the first round. Refining one costs as much as scoring dozens."""
_STEPS = 20
"""Of a refinement that is meant to converge. Those on the way to it take fewer."""
_STEPS_TO_PLACE, _STEPS_TO_ADJUST, _STEPS_TO_RESUME, _STEPS_TO_RESEED = 5, 4, 8, 15
_SAME_PLACEMENT = 0.5
"""The χ² within which two placements of a term count as one."""
_MOVED = 0.03
"""Of a parameter's scale. A term that is placed anew but moves less is not worth refining."""
_IMPROVED = 0.1
"""The gain in χ² for which the terms are all placed anew once more."""
_MOST_RECORDS, _MOST_EXCHANGES = 6, 24
_CROWD = 12
"""Peaks, from which placing them one by one at random would take minutes."""
_WORK_FOR_PAIRS = 100_000


class Round:
    def __init__(self, space: Space, whole: Sample, effort: int, best: Floats | None) -> None:
        self._space = space
        self._effort = effort
        size = max(_SAMPLE_POINTS, _POINTS_FOR_EACH_PARAMETER * len(space.problem.free))
        size *= 2 ** min(effort, 3)
        # Pooling can hide an oscillation that looks like noise, so some rounds go without.
        self._wide = whole if effort % 3 == 2 else whole.pooled(size * 2 // 3)
        if len(self._wide) > size:
            size = max(size, self._wide.points_needed)
        self._signal = self._unexplained([], space.origin)
        interest = self._signal.interest
        if best is not None and len(self._wide) > size:
            interest = (interest + self._unexplained(space.terms, best).interest) / 2
        self._sample = self._wide.thinned(size, interest, space.generator)
        self._dof = max(len(self._sample) - len(space.problem.free), 1)
        self.box: Box = space.box(self._signal)
        self.projection = space.projection(self._sample, space.terms)
        self._scans: dict[Node, Scan] = {}
        self._band = 0.0 if effort == 1 and len(whole) < _SAMPLE_POINTS / 4 else 1.0
        self.found: list[Minima] = []
        """Every refinement of the whole model."""
        self.records: list[Floats] = []
        """Some unrefined candidates for the whole model, each better than the one before."""

    def run(self, incumbent: Floats | None, guess: Floats | None, peaks: Sequence[Peak]) -> None:
        """``guess`` has NaN for the parameters that the user left open."""
        space = self._space
        terms = [term for term in space.terms if term.shapes]
        has_several_terms = len(terms) > 1
        if self._place_peaks(peaks, incumbent, guess):
            return
        if not has_several_terms or self._effort or len(space.shapes) <= _MOST_JOINT_SHAPES:
            self._all_at_once()
        if guess is not None:
            self.complete(guess)
        if has_several_terms and (self._effort or len(space.shapes) > 2):
            self._term_by_term()
        if incumbent is not None:
            self._keep(self._refined(self.projection, incumbent[None], _STEPS_TO_RESUME))
        if has_several_terms and (self._effort or len(space.shapes) > 2):
            self._reseed_each()
        self._redraw_edges()
        if len(space.separable.scalings) > 1:
            self._exchange_arcs()
        if self._effort and len(space.shapes) > 1:
            self._retune_waves()
            self._redraw_some()
        if self._effort and len(terms) > 1:
            self._replace_pairs()

    def complete(self, partial: Floats) -> None:
        """From values that have NaN for the parameters that are to be drawn."""
        self._around(partial, [index for index in self._space.shapes if np.isnan(partial[index])])

    def _place_peaks(
        self, peaks: Sequence[Peak], incumbent: Floats | None, guess: Floats | None
    ) -> bool:
        """Returns whether the peaks are so many that nothing else is worth its time."""
        space = self._space
        if not peaks:
            return False

        def place_other(term: Term, beside: Sequence[Term], base: Floats) -> Floats:
            return self._placed(term, beside, base, term.shapes, slopes=False)

        placement = Placement(space, self._sample, self.box, peaks, place_other)
        is_crowded = len(peaks) >= _CROWD
        # A fresh start always ends alike, so there is one for peaks and at most one for dips.
        signs = (1, 0, 0 if is_crowded and incumbent is not None else -1, 0)
        sign = placement.sign * signs[min(self._effort, 3)]
        if (minima := placement.minima(None if sign else incumbent, sign)) is not None:
            self._keep(minima)
        if guess is not None and is_crowded and self.leader:
            self.complete(np.where(np.isnan(guess), self.leader[0], guess))
        return is_crowded and bool(self.found)

    @property
    def leader(self) -> tuple[Floats, float] | None:
        firsts = ((minima.values[0], float(minima.chi2[0])) for minima in self.found)
        return min(firsts, key=lambda first: first[1], default=None)

    def _keep(self, minima: Minima) -> None:
        if len(minima.chi2):
            self.found.append(minima)

    def _unexplained(self, terms: Sequence[Term], values: Floats) -> Unexplained:
        projection = self._space.projection(self._wide, terms)
        residuals = projection.residuals(values) if terms else projection.target
        if not np.isfinite(residuals.sum()):
            residuals = projection.target
        return Unexplained(self._wide, residuals, self._effort)

    def _count(self, drawn: int) -> int:
        """More candidates for more parameters, and for few points, where they come cheap."""
        cheapness = min(max(_SAMPLE_POINTS / len(self._sample), 1), 4)
        first = min(_CANDIDATES * _GROWTH_BY_PARAMETER ** (drawn - 1), _MOST_CANDIDATES)
        return int(first * cheapness * _GROWTH_BY_ROUND ** min(self._effort, 5))

    def _refined(self, projection: Projection, starts: Floats, steps: int) -> Minima:
        return refine(projection, starts, self.box, steps, self._dof)

    def _best_of(self, projection: Projection, candidates: Floats, keep: int, steps: int) -> Minima:
        chi2 = projection.score(candidates)
        if projection is self.projection and not self.records:
            records = np.flatnonzero(chi2 < np.minimum.accumulate(np.append(np.inf, chi2[:-1])))
            self.records = list(candidates[records[-_MOST_RECORDS:]])
        starts = promising(candidates, chi2, keep)
        return self._refined(projection, starts, steps)

    def _breadth(self, drawn: int) -> int:
        """How many of the candidates to refine."""
        cheapness = min(max(_SAMPLE_POINTS / len(self._sample), 1), 2)
        return int(min(2 + 4 * drawn, _MOST_REFINED) * cheapness * (1 + 0.5 * min(self._effort, 4)))

    def _all_at_once(self) -> None:
        self._around(self._space.origin, self._space.shapes)

    def _around(
        self, base: Floats, drawn: Sequence[int], unexplained: Unexplained | None = None
    ) -> None:
        """Draws some of the parameters anew, and refines the whole model."""
        space = self._space
        count = self._count(len(drawn)) if drawn else 1
        base = np.where(np.isnan(base), space.origin, base)
        candidates = space.draw(drawn, space.terms, base, count, unexplained or self._signal)
        steps = _STEPS + 10 * min(self._effort, 4)
        self._keep(self._best_of(self.projection, candidates, self._breadth(len(drawn)), steps))

    def _placed(
        self,
        term: Term,
        beside: Sequence[Term],
        base: Floats,
        drawn: Sequence[int],
        slopes: bool,
        breadth: int = 1,
    ) -> Floats:
        """The few best different shapes for one term, against what the others leave over."""
        space = self._space
        unexplained = self._unexplained(beside, base) if beside else self._signal
        candidates = space.draw(drawn, [term], base, self._count(len(drawn)), unexplained)
        projection = space.projection(self._sample, [term], beside, base, slopes)
        if self._effort and (tuned := self._scanned(term, drawn, candidates, projection)):
            candidates[:: len(candidates) // len(tuned)][: len(tuned)] = tuned
        keep = self._breadth(len(drawn)) * 2 // 3 * breadth
        minima = self._best_of(projection, candidates, keep, _STEPS_TO_PLACE)
        apart = np.diff(minima.chi2, prepend=-np.inf) > minima.chi2 * _SAME_PLACEMENT / self._dof
        return minima.values[apart][: (3 + min(self._effort, 3)) * breadth]

    def _scanned(
        self, term: Term, drawn: Sequence[int], rows: Floats, projection: Projection
    ) -> list[Floats]:
        """Some of the rows, with the frequencies that gain most beside the other terms."""
        usages, sample = self._space.usages(drawn, [term]), self._sample
        waves = [
            it for it in usages if it.kind == UsageKind.FREQUENCY and not it.reference.parameters
        ]
        if len(waves) != 1 or not Scan.suits(sample):
            return []
        shape = factored(waves[0].reference)[1]
        if shape not in self._scans:
            self._scans[shape] = Scan(sample, waves[0].factors.run(rows[0], sample.x)[1])
        best = (
            self._scans[shape].best(
                projection.target, projection.settled, 8 * min(self._effort + 1, 5), self._band
            )
            / waves[0].harmonic
        )
        return [waves[0].tuned(row, sample.x, it) for row, it in zip(rows, best, strict=False)]

    def _replace_pairs(self) -> None:
        """Two terms may hold each other in a wrong place, as a frequency and its alias do."""
        space = self._space
        pairs = zip(space.terms, space.separable.likeness, strict=True)
        movable = [(term, own) for term, (_, own) in pairs if own]
        most_work = work_done() + _WORK_FOR_PAIRS
        breadth = 3 if self._scans and len(self._sample) < _SAMPLE_POINTS / 4 else 1
        for _ in range(len(movable) // 2 * breadth if movable[1:] else 0):
            if (leader := self.leader) is None or work_done() > most_work:
                return
            self._band = self._band and min(space.generator.uniform(0.3, 1.5), 1)
            chosen = space.generator.choice(len(movable), 2, replace=False)
            (first, own), (second, other) = (movable[index] for index in chosen)
            rest = [term for term in space.terms if term not in (first, second)]
            starts = [
                row
                for base in self._placed(first, rest, leader[0], own, True, breadth)
                for row in self._placed(second, [*rest, first], base, other, slopes=True)[:2]
            ]
            if starts:
                self._keep(self._refined(self.projection, np.array(starts), _STEPS_TO_RESEED))

    def _term_by_term(self) -> None:
        """Adds the term that explains most, adjusts all that are placed, and so on."""
        space = self._space
        offset = space.separable.offset
        values, known = space.origin, set[int]()
        placed = [term for term in space.terms if not term.shapes]
        waiting = [index for index, term in enumerate(space.terms) if term.shapes]
        while waiting:
            kinds = list({space.separable.likeness[i][0]: i for i in reversed(waiting)}.values())
            if self._effort % 2:
                kinds = [kinds[space.generator.integers(len(kinds))]]
            options = []
            for index in kinds:
                term = space.terms[index]
                drawn = sorted({*term.shapes, *(offset.shapes if offset else ())} - known)
                starts = self._placed(term, placed, values, drawn, slopes=self._effort % 3 == 1)
                projection = space.projection(self._sample, [*placed, term])
                steps = _STEPS if len(waiting) == 1 else _STEPS_TO_ADJUST if placed else 0
                if len((minima := self._refined(projection, starts, steps)).chi2):
                    options.append((minima.chi2[0], index, minima, drawn))
            if not options:
                return
            _, index, minima, drawn = min(options, key=lambda option: option[:2])
            values = minima.values[0]
            known.update(drawn)
            placed.append(space.terms[index])
            waiting.remove(index)
        self._keep(minima)

    def _reseed_each(self) -> None:
        """Takes each term out in turn and places it anew, until that no longer helps."""
        space = self._space
        movable = [
            (term, own or term.shapes)
            for term, (_, own) in zip(space.terms, space.separable.likeness, strict=True)
            if term.shapes
        ]
        failures = 0
        for turn in range(4 * len(movable)):
            if failures == len(movable) or (leader := self.leader) is None:
                return
            values, chi2 = leader
            term, drawn = movable[turn % len(movable)]
            others = [other for other in space.terms if other is not term]
            starts = self._placed(term, others, values, drawn, slopes=self._effort % 2 == 0)
            size = np.where(self.box.stride > 0, self.box.stride / 5, np.abs(values))
            moved = (np.abs(starts - values) > _MOVED * size)[:, drawn].any(axis=1)
            minima = self._refined(self.projection, starts[moved], _STEPS_TO_RESEED)
            self._keep(minima)
            improved = len(minima.chi2) and minima.chi2[0] < chi2 * (1 - _IMPROVED / self._dof)
            failures = 0 if improved else failures + 1

    def _redraw_edges(self) -> None:
        """No slope leads a step to its place, least of all from behind another."""
        space, abrupt = self._space, edge_parameters(self._space.model)
        edges = [index for index in space.shapes if space.model.parameters[index] in abrupt]
        for index in edges[:_MOST_EXCHANGES] if edges[1:] else ():
            if leader := self.leader:
                self._around(leader[0], [index])
        # One step may have the place of the next, which then has to take it over.
        for index, heir in permutations(edges, 2) if len(edges) <= _MOST_JOINT_SHAPES else ():
            if leader := self.leader:
                base = leader[0].copy()
                base[heir] = np.clip(base[index], space.lower[heir], space.upper[heir])
                self._around(base, [index])

    def _exchange_arcs(self) -> None:
        """Unlike terms fit nearly as well in each other's place, so two trade their time scales."""
        space = self._space
        for _ in space.terms:
            if (leader := self.leader) is None:
                return
            starts = space.exchanges(space.problem.values(space.point(leader[0], self.projection)))
            if len(starts) > _MOST_EXCHANGES:
                starts = promising(starts, self.projection.score(starts), _MOST_EXCHANGES)
            self._keep(minima := self._refined(self.projection, starts, 2 * _STEPS))
            if not (minima.chi2[:1] < leader[1] * (1 - _IMPROVED / self._dof)).any():
                return

    def _retune_waves(self) -> None:
        """Where waves multiply, each one's frequency shows only once the others are divided out."""
        space, wide = self._space, self._wide
        names, model = space.model.parameters, space.model
        waves = [
            ([index for index in space.shapes if names[index] in parameters], program)
            for parameters, program in wave_envelopes(model)
        ]
        for drawn, program in waves:
            term = next((term for term in space.terms if set(drawn) <= set(term.shapes)), None)
            shapes = term.shapes if term else space.shapes
            neighbours = [other for other, _ in waves if other and set(other) <= set(shapes)]
            if not drawn or len(neighbours) < 2 or (leader := self.leader) is None:
                continue
            values = space.problem.values(space.point(leader[0], self.projection))
            wave, envelope = program.run(values, wide.x)
            left = wide.y - model.evaluate(wide.x, values) + wave * envelope
            demodulated = np.nan_to_num(left * envelope * wide.weights, posinf=0, neginf=0)
            self._around(leader[0], drawn, Unexplained(wide, demodulated - demodulated.mean(), 0))

    def _redraw_some(self) -> None:
        """Keeps most of the best fit, and draws the rest again: two terms, or a few parameters."""
        space = self._space
        terms = [term for term in space.terms if term.shapes]
        for _ in range(2):
            if (leader := self.leader) is None:
                return
            if len(terms) > 2:
                pair = space.generator.choice(len(terms), 2, replace=False)
                drawn = sorted({index for which in pair for index in terms[which].shapes})
            else:
                count = space.generator.integers(1, len(space.shapes) // 2 + 1)
                drawn = sorted(space.generator.choice(space.shapes, count, replace=False).tolist())
            self._around(leader[0], drawn)
