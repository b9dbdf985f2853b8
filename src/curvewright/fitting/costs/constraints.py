"""Gaussian constraints: parameters measured elsewhere, and errors that all the points share.

``weight`` is what one standard deviation of a constraint counts for. It is 1 where the σ of the
points are true, and their scatter where the cost is in other units.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Cost, Extended
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.observations import Observations
from curvewright.models.expression import ONE, add, mul, number, parameter
from curvewright.models.model import Model


class Constrained(Extended):
    """Each constraint on a parameter counts as one more point."""

    def __init__(
        self, inner: Cost, measured: Mapping[str, tuple[float, float]], weight: float
    ) -> None:
        super().__init__(inner.model, inner)
        self.is_quadratic = inner.is_quadratic
        self.count = inner.count + len(measured)
        self._indices = np.array([inner.model.parameters.index(name) for name in measured])
        self._centres, sigmas = np.array(list(measured.values()), float).T
        self._weights = weight / sigmas

    def _pulls(self, values: Floats) -> Floats:
        return np.asarray((self._centres - values[self._indices]) * self._weights)

    def _joined(self, local: Linearisation, values: Floats, free: Indices) -> Linearisation:
        pulls = self._pulls(values)
        slopes = (free[:, None] == self._indices) * self._weights
        return local.joined(float(pulls @ pulls), np.vstack([slopes, pulls]))

    def value(self, values: Floats) -> float:
        return self.inner.value(values) + float(np.sum(self._pulls(values) ** 2))

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        return self._joined(self.inner.linearise(values, free, exact), values, free)

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        own = self.inner.information(values, free, self.inner.linearise(values, free, exact=True))
        return self._joined(own, values, free)


class SharedErrors(Extended):
    """An offset and a factor common to all the points, as nuisance parameters that are profiled.

    The factor multiplies the curve. Multiplying the measurements, or building a covariance matrix
    from them, would favour those that fluctuated down, and bias the fit low (D'Agostini, 1994).
    """

    def __init__(
        self, model: Model, data: Observations, cost_of: Callable[[Model], Cost], weight: float
    ) -> None:
        tree = model.tree
        if data.shared_scale:
            tree = mul(tree, add(ONE, mul(number(data.shared_scale), parameter("#scale"))))
        if data.shared_offset:
            tree = add(tree, mul(number(data.shared_offset), parameter("#offset")))
        # Not read from the tree, which drops a factor of a model that is zero.
        sizes = {"#offset": data.shared_offset, "#scale": data.shared_scale}
        extra = [name for name, size in sizes.items() if size]
        widened = Model(model.text, model.variables, tree, "", (*model.parameters, *extra))
        self._nuisances = np.arange(len(model.parameters), len(widened.parameters))
        unit_normals = dict.fromkeys(extra, (0.0, 1.0))
        super().__init__(model, Constrained(cost_of(widened), unit_normals, weight))
        self.is_quadratic = self.inner.is_quadratic and not data.shared_scale
        self._latest: tuple[bytes, Floats] | None = None

    def inner_values(self, values: Floats) -> Floats:
        """The values, followed by the best nuisance parameters for them."""
        latest = self._latest
        if latest is None or latest[0] != values.tobytes():
            latest = self._latest = values.tobytes(), self._profiled(values)
        return latest[1]

    def _profiled(self, values: Floats) -> Floats:
        widened = np.concatenate([values, np.zeros(len(self._nuisances))])
        local = self.inner.linearise(widened, self._nuisances)
        share = 1.0
        for _ in range(60):
            spectrum = local.spectrum()
            noise = self.inner.rounding(local.value)
            if local.value == math.inf or not spectrum.expected_gain * share > 1e-4 * noise:
                break
            trial = widened.copy()
            trial[self._nuisances] += share * spectrum.newton_step
            if self.inner.is_quadratic:
                return trial
            ahead = self.inner.linearise(trial, self._nuisances)
            if ahead.value <= local.value + noise:
                widened, local = trial, ahead
            else:
                share /= 4
        return widened

    def value(self, values: Floats) -> float:
        return self.inner.value(self.inner_values(values))

    def _eliminated(self, local: Linearisation) -> Linearisation:
        """The root is triangular with the nuisances first, so their rows can simply be dropped."""
        size = len(self._nuisances)
        return Linearisation(local.value, local.root[size:, size:], local.target[size:])

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        everything = np.concatenate([self._nuisances, free])
        return self._eliminated(self.inner.linearise(self.inner_values(values), everything, True))

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        everything = np.concatenate([self._nuisances, free])
        return self._eliminated(
            self.inner.information(self.inner_values(values), everything, local)
        )
