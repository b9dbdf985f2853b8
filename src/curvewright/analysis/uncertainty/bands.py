"""How far the curve may be off, and how far from it a new measurement may fall."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.data.given import as_numbers
from curvewright.fitting.noise.law import NoiseLaw
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.result import ErrorSource, FitResult

SAMPLE = 4000
_KNOTS = 40


class Bands(NamedTuple):
    value: Any
    confidence: Any
    """The 1σ uncertainty of the curve."""
    prediction: Any
    """That of one new measurement: the curve's and the measurement's own, in quadrature."""


@dataclass(frozen=True, eq=False)
class NoiseLevel:
    """The noise of a new measurement, taken to be like that of the points near it."""

    result: FitResult
    x: Floats
    sigma: Floats | None
    sigma_x: Floats | None
    trials: Floats | None
    law: NoiseLaw | None
    """Where σ depends on the curve. ``sigma`` is then each place's multiple of it."""

    @staticmethod
    def of(result: FitResult, data: Observations, output: int = 0) -> "NoiseLevel":
        """Of one output. With no other, its time does not grow with the number of points."""
        if data.has_outputs:
            result, data = result.output(output), data.of_output(output)
        if not len(data):
            return NoiseLevel(result, np.zeros(1), np.full(1, np.nan), None, None, None)
        sample = slice(None, None, len(data) // SAMPLE + 1)
        x = data.x[0][sample]
        finite = np.isfinite(x)
        if len(data.x) > 1 or not finite.any():
            x, finite = np.zeros(len(x)), np.ones(len(x), bool)
        places, group = np.unique(x[finite], return_inverse=True)
        if len(places) > 5 * _KNOTS:
            group = group * _KNOTS // len(places)

        def typical(column: Floats | None, power: float) -> Floats | None:
            if column is None:
                return None
            values = column[sample][finite]
            size = np.abs(values).max() or 1.0
            means = np.bincount(group, (values / size) ** power) / np.bincount(group)
            return np.asarray(size * means ** (1 / power))

        knots = np.bincount(group, x[finite]) / np.bincount(group)
        sigma = typical(data.law_factor if data.law or result.output_scatter else data.sigma, 2)
        law = result.local_noise.law if result.local_noise else data.law
        return NoiseLevel(
            result, knots, sigma, typical(data.sigma_x, 2), typical(data.trials, -1), law
        )

    def of_y(self, x: Floats, curve: Floats) -> Floats:
        """At an exactly known x."""
        if self.result.noise == Noise.POISSON:
            sigma = np.sqrt(np.maximum(curve, 0))
        elif self.trials is not None:
            sigma = np.sqrt(np.maximum(curve * (1 - curve), 0) / np.interp(x, self.x, self.trials))
        else:
            sigma = np.ones_like(curve) if self.sigma is None else np.interp(x, self.x, self.sigma)
            sigma = sigma if self.law is None else sigma * self.law.sigma(x, curve)
        return np.asarray(self._stretch * sigma)

    def bands(self, x: ArrayLike | Mapping[str, ArrayLike]) -> Bands:
        model = self.result.model
        value, error = self.result.predict(x)
        given = [x[name] for name in model.variables] if isinstance(x, Mapping) else [x]
        places = [np.broadcast_to(as_numbers("x", each), np.shape(value)).ravel() for each in given]
        with np.errstate(all="ignore"):
            own = self.of_y(places[0], np.ravel(value))
            if self.sigma_x is not None:
                sideways = self._stretch * np.interp(places[0], self.x, self.sigma_x)
                own = np.hypot(own, sideways * model.slope(places, self.result.values))
            return Bands(value, error, np.hypot(error, own.reshape(np.shape(value)))[()])

    @property
    def _stretch(self) -> float:
        if self.result.local_noise is not None:
            return self.result.local_noise.scatter
        return 1.0 if self.result.error_source == ErrorSource.GIVEN else self.result.scatter
