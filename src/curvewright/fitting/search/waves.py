"""Looks in a fit's residuals for an oscillation, which passes for noise until it is transformed."""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.reduction.sample import COSTLY, Sample
from curvewright.fitting.search.draws import Clues
from curvewright.fitting.search.periodogram import Periodogram
from curvewright.fitting.search.projection import Projection
from curvewright.fitting.search.space import Space
from curvewright.fitting.search.usages import Kind

_CONTRAST = 2.2
_DRAWS = 5


class Waves:
    """``values`` are those of the best fit so far."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.sites = [site for site in space.all_sites() if site.kind == Kind.FREQUENCY]

    def may_be_missed(self, values: Floats, sample: Sample, unit: float) -> bool:
        if not self.sites or self._explains_most(values, sample):
            return False
        by_chance = (4 * math.log(self._space.problem.cost.count) + 20) * unit
        left, total = self._chi2(values, sample)
        views = dict.fromkeys((sample, sample.unpooled))
        return total - left < by_chance or any(self._left_over(values, view) for view in views)

    def retuned(self, values: Floats, sample: Sample, small: Projection) -> Floats | None:
        """A point with the leftover frequency, since a ``small`` sample loses a weak wave."""
        if (
            not self.sites
            or len(small.sample) == len(sample)
            or self._explains_most(values, sample)
        ):
            return None
        space, wave, sample = self._space, self.sites[0], sample.unpooled
        if (spectrum := self._left_over(values, sample)) is None:
            return None
        frequency = spectrum.peaks()[0] / wave.harmonic
        # If the wave was missed, the other shapes have been fitted to noise.
        clues = Clues(small.sample, small.target, 0)
        drawn = space.draw(space.shapes, space.parts, space.origin, _DRAWS, clues)
        tuned = np.array([wave.tuned(each, sample.x, frequency) for each in (values, *drawn)])
        projection = space.projection(sample, space.parts)
        chi2 = projection.score(tuned)
        return space.point(tuned[chi2.argmin()], projection) if chi2.min() < math.inf else None

    def _explains_most(self, values: Floats, sample: Sample) -> bool:
        """Spares many points a closer look, by looking at some of them."""
        if len(sample) <= COSTLY:
            return False
        left, total = self._chi2(values, sample.spread(COSTLY))
        return left < total / 2

    def _left_over(self, values: Floats, sample: Sample) -> Periodogram | None:
        """The spectrum of the residuals, if a peak stands out in it."""
        spectrum = Clues(sample, self._residuals(values, sample), 1).spectrum(self.sites[0], values)
        return spectrum if spectrum and spectrum.contrast > _CONTRAST else None

    def _chi2(self, values: Floats, sample: Sample) -> tuple[float, float]:
        """Of the fit, and of its baseline alone."""
        residuals = self._residuals(values, sample)
        return float(residuals @ residuals), self._space.projection(sample, []).total

    def _residuals(self, values: Floats, sample: Sample) -> Floats:
        return (sample.y - self._space.model.evaluate(sample.x, values)) * sample.weights
