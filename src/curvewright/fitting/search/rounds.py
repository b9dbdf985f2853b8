"""One round of searching on one sample. Later rounds are given more effort."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.search.draws import Clues
from curvewright.fitting.search.projection import Projection
from curvewright.fitting.search.refine import Box, Minima, promising, refine
from curvewright.fitting.search.separable import Part
from curvewright.fitting.search.space import Space
from curvewright.models.parameter_kinds import wave_envelopes

_SAMPLE_POINTS = 200
_POINTS_FOR_EACH_PARAMETER = 30
_MOST_JOINT_SHAPES = 4
"""With more searched parameters in several parts, one draw rarely gets them all right."""


class Expedition:
    def __init__(self, space: Space, whole: Sample, effort: int, best: Floats | None) -> None:
        self._space = space
        self._effort = effort
        size = max(_SAMPLE_POINTS, _POINTS_FOR_EACH_PARAMETER * len(space.problem.free))
        size *= 2 ** min(effort, 3)
        # Pooling can hide an oscillation that looks like noise, so some rounds go without.
        self._wide = whole if effort % 3 == 2 else whole.pooled(size * 2 // 3)
        if len(self._wide) > size:
            size = max(size, self._wide.points_needed)
        self._fresh_clues = self._clues([], space.origin)
        interest = self._fresh_clues.interest
        if best is not None and len(self._wide) > size:
            interest = (interest + self._clues(space.parts, best).interest) / 2
        self._sample = self._wide.thinned(size, interest, space.generator)
        self._dof = max(len(self._sample) - len(space.problem.free), 1)
        self.box: Box = space.box(self._fresh_clues)
        self.projection = space.projection(self._sample, space.parts)
        self.found: list[Minima] = []
        """Every refinement of the whole model."""
        self.milestones: list[Floats] = []
        """Some unrefined candidates for the whole model, each better than the one before."""

    def explore(self, incumbent: Floats | None, guess: Floats | None) -> None:
        """``guess`` has NaN for the parameters that the user left open."""
        space = self._space
        parts = [part for part in space.parts if part.shapes]
        in_pieces = len(parts) > 1
        if not in_pieces or self._effort or len(space.shapes) <= _MOST_JOINT_SHAPES:
            self._all_at_once()
        if guess is not None:
            self._around(guess, [index for index in space.shapes if np.isnan(guess[index])])
        if in_pieces and (self._effort or len(space.shapes) > 2):
            self._part_by_part()
        if incumbent is not None:
            self._keep(self._refined(self.projection, incumbent[None], 8))
        if in_pieces and (self._effort or len(space.shapes) > 2):
            self._reseed_each()
        if self._effort and len(space.shapes) > 1:
            self._retune_waves()
            self._redraw_some()

    @property
    def leader(self) -> tuple[Floats, float] | None:
        firsts = ((minima.values[0], float(minima.chi2[0])) for minima in self.found)
        return min(firsts, key=lambda first: first[1], default=None)

    def _keep(self, minima: Minima) -> None:
        if len(minima.chi2):
            self.found.append(minima)

    def _clues(self, parts: Sequence[Part], values: Floats) -> Clues:
        projection = self._space.projection(self._wide, parts)
        residuals = projection.residuals(values) if parts else projection.target
        if not np.isfinite(residuals.sum()):
            residuals = projection.target
        return Clues(self._wide, residuals, self._effort)

    def _count(self, drawn: int) -> int:
        """More candidates for more parameters, and for few points, where they come cheap."""
        cheapness = min(max(_SAMPLE_POINTS / len(self._sample), 1), 4)
        return int(min(40 * 2.2 ** (drawn - 1), 400) * cheapness * 1.6 ** min(self._effort, 5))

    def _refined(self, projection: Projection, starts: Floats, steps: int) -> Minima:
        return refine(projection, starts, self.box, steps, self._dof)

    def _best_of(self, projection: Projection, candidates: Floats, keep: int, steps: int) -> Minima:
        chi2 = projection.score(candidates)
        if projection is self.projection and not self.milestones:
            records = np.flatnonzero(chi2 < np.minimum.accumulate(np.append(np.inf, chi2[:-1])))
            self.milestones = list(candidates[records[-6:]])
        starts = promising(candidates, chi2, keep)
        return self._refined(projection, starts, steps)

    def _breadth(self, drawn: int) -> int:
        cheapness = min(max(_SAMPLE_POINTS / len(self._sample), 1), 2)
        return int(min(2 + 4 * drawn, 20) * cheapness * (1 + 0.5 * min(self._effort, 4)))

    def _all_at_once(self) -> None:
        self._around(self._space.origin, self._space.shapes)

    def _around(self, base: Floats, drawn: Sequence[int], clues: Clues | None = None) -> None:
        """Draws some of the parameters anew, and refines the whole model."""
        space = self._space
        count = self._count(len(drawn)) if drawn else 1
        base = np.where(np.isnan(base), space.origin, base)
        candidates = space.draw(drawn, space.parts, base, count, clues or self._fresh_clues)
        steps = 20 + 10 * min(self._effort, 4)
        self._keep(self._best_of(self.projection, candidates, self._breadth(len(drawn)), steps))

    def _placed(
        self, part: Part, beside: Sequence[Part], base: Floats, drawn: Sequence[int], slopes: bool
    ) -> Floats:
        """The few best different shapes for one part, against what the others leave over."""
        space = self._space
        clues = self._clues(beside, base) if beside else self._fresh_clues
        candidates = space.draw(drawn, [part], base, self._count(len(drawn)), clues)
        projection = space.projection(self._sample, [part], beside, base, slopes)
        minima = self._best_of(projection, candidates, self._breadth(len(drawn)) * 2 // 3, 5)
        apart = np.diff(minima.chi2, prepend=-np.inf) > minima.chi2 * 0.5 / self._dof
        return minima.values[apart][: 3 + min(self._effort, 3)]

    def _part_by_part(self) -> None:
        """Adds the part that explains most, adjusts all that are placed, and so on."""
        space = self._space
        offset = space.separable.offset
        values, known = space.origin, set[int]()
        placed = [part for part in space.parts if not part.shapes]
        waiting = [index for index, part in enumerate(space.parts) if part.shapes]
        while waiting:
            kinds = list({space.separable.likeness[i][0]: i for i in reversed(waiting)}.values())
            if self._effort % 2:
                kinds = [kinds[space.generator.integers(len(kinds))]]
            options = []
            for index in kinds:
                part = space.parts[index]
                drawn = sorted({*part.shapes, *(offset.shapes if offset else ())} - known)
                starts = self._placed(part, placed, values, drawn, slopes=self._effort % 3 == 1)
                projection = space.projection(self._sample, [*placed, part])
                steps = 20 if len(waiting) == 1 else 4 * bool(placed)
                if len((minima := self._refined(projection, starts, steps)).chi2):
                    options.append((minima.chi2[0], index, minima, drawn))
            if not options:
                return
            _, index, minima, drawn = min(options, key=lambda option: option[:2])
            values = minima.values[0]
            known.update(drawn)
            placed.append(space.parts[index])
            waiting.remove(index)
        self._keep(minima)

    def _reseed_each(self) -> None:
        """Takes each part out in turn and places it anew, until that no longer helps."""
        space = self._space
        movable = [
            (part, own or part.shapes)
            for part, (_, own) in zip(space.parts, space.separable.likeness, strict=True)
            if part.shapes
        ]
        in_vain = 0
        for turn in range(4 * len(movable)):
            if in_vain == len(movable) or (leader := self.leader) is None:
                return
            values, chi2 = leader
            part, drawn = movable[turn % len(movable)]
            others = [other for other in space.parts if other is not part]
            starts = self._placed(part, others, values, drawn, slopes=self._effort % 2 == 0)
            size = np.where(self.box.stride > 0, self.box.stride / 5, np.abs(values))
            moved = (np.abs(starts - values) > 0.03 * size)[:, drawn].any(axis=1)
            minima = self._refined(self.projection, starts[moved], 15)
            self._keep(minima)
            improved = len(minima.chi2) and minima.chi2[0] < chi2 * (1 - 0.1 / self._dof)
            in_vain = 0 if improved else in_vain + 1

    def _retune_waves(self) -> None:
        """Where waves multiply, each one's frequency shows only once the others are divided out."""
        space, wide = self._space, self._wide
        names, model = space.model.parameters, space.model
        waves = [
            ([index for index in space.shapes if names[index] in parameters], program)
            for parameters, program in wave_envelopes(model)
        ]
        for drawn, program in waves:
            part = next((part for part in space.parts if set(drawn) <= set(part.shapes)), None)
            shapes = part.shapes if part else space.shapes
            neighbours = [other for other, _ in waves if other and set(other) <= set(shapes)]
            if not drawn or len(neighbours) < 2 or (leader := self.leader) is None:
                continue
            values = space.problem.values(space.point(leader[0], self.projection))
            wave, envelope = program.run(values, wide.x)
            left = wide.y - model.evaluate(wide.x, values) + wave * envelope
            demodulated = np.nan_to_num(left * envelope * wide.weights, posinf=0, neginf=0)
            self._around(leader[0], drawn, Clues(wide, demodulated - demodulated.mean(), 0))

    def _redraw_some(self) -> None:
        """Keeps most of the best fit, and draws the rest again: two parts, or a few parameters."""
        space = self._space
        parts = [part for part in space.parts if part.shapes]
        for _ in range(2):
            if (leader := self.leader) is None:
                return
            if len(parts) > 2:
                pair = space.generator.choice(len(parts), 2, replace=False)
                drawn = sorted({index for which in pair for index in parts[which].shapes})
            else:
                count = space.generator.integers(1, len(space.shapes) // 2 + 1)
                drawn = sorted(space.generator.choice(space.shapes, count, replace=False).tolist())
            self._around(leader[0], drawn)
