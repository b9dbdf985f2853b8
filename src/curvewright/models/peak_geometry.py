"""The centre, height, width and area of any term that is a peak, with their derivatives.

They are measured on the curve, so a typed peak is as good as one from the catalogue.
"""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.expression import Node, walk
from curvewright.models.language.sums import model_of_terms
from curvewright.models.structure import is_linear

_MOST_PARAMETERS = 16
_LADDER = 2.0 ** np.arange(-52, 24)
_ZOOM = np.linspace(0, 1, 65)
_AREA_STEP = 0.04
_AREA_NODES = np.arange(-1000, 1001) * _AREA_STEP
"""Of t in x = centre + FWHM·sinh(t), which follows a tail that falls as a power."""
_MOST_NARROWING = 1e-6
_FLANKS = np.geomspace(1e-2, 1e4, 40)


class Outline(NamedTuple):
    centre: float
    """Of the maximum."""
    height: float
    """Negative for a dip."""
    fwhm: float


class Handles(NamedTuple):
    """The parameters that set each part of the outline, and those that are left."""

    position: tuple[str, ...]
    amplitude: tuple[str, ...]
    width: tuple[str, ...]
    form: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Geometry:
    term: Node
    values: Mapping[str, float]
    centre: float
    height: float
    left: float
    right: float
    """These two are where it has half its height."""

    @property
    def fwhm(self) -> float:
        return self.right - self.left

    @property
    def outline(self) -> Outline:
        return Outline(self.centre, self.height, self.fwhm)

    @cached_property
    def slopes(self) -> Floats:
        """Of centre, height and FWHM (rows) by each of ``values``, as implicit functions."""
        model, step = model_of_terms([self.term]), 1e-3 * self.fwhm
        flanks = (self.centre + self.left) / 2, (self.centre + self.right) / 2
        x = np.r_[self.centre + step * np.arange(-1, 2), self.left, self.right, flanks]
        by_parameter, by_x = model.jacobian([x], self.values), model.slope([x], self.values)
        with np.errstate(all="ignore"):
            centre = -(by_parameter[:, 2] - by_parameter[:, 0]) / (by_x[2] - by_x[0])
            edges = (by_parameter[:, 1:2] / 2 - by_parameter[:, 3:5]) / by_x[3:5]
        # A top that is more curved on one side seems to move a little with every parameter.
        grip = np.abs(by_parameter).max(axis=1) * self.fwhm / abs(self.height)
        centre[np.abs(centre) < 0.02 * grip] = 0
        return np.array([centre, by_parameter[:, 1], edges[:, 1] - edges[:, 0]])

    @cached_property
    def area(self) -> float:
        """Over all x. NaN if the tails hold an area without bound."""
        strips = self._strips(self.values)
        area, far = float(strips.sum()), strips[:50].sum() + strips[-50:].sum()
        return area if abs(far) < 1e-4 * abs(area) else math.nan

    @cached_property
    def area_slopes(self) -> Floats:
        """By differences, since exact derivatives can lose every digit in the far tails."""
        slopes = []
        for (name, value), effect in zip(
            self.values.items(), self._effects.max(axis=1), strict=True
        ):
            # One that leaves the outline alone, such as a Lorentzian share, is a pure number.
            step = 1e-4 * (max(abs(value), 1.0) if name in self.handles.form else 1 / effect)
            ahead, behind = (self._strips({**self.values, name: value + s}) for s in (step, -step))
            slopes.append(float((ahead - behind).sum()) / (2 * step))
        return np.array(slopes)

    def _strips(self, values: Mapping[str, float]) -> Floats:
        x = self.centre + self.fwhm * np.sinh(_AREA_NODES)
        curve = np.nan_to_num(model_of_terms([self.term]).evaluate([x], values), posinf=0, neginf=0)
        strips: Floats = curve * np.cosh(_AREA_NODES) * (self.fwhm * _AREA_STEP)
        return strips

    @cached_property
    def _effects(self) -> Floats:
        """For each value, the sizes of ``slopes`` as shares of the peak's own size."""
        sizes = np.abs([self.fwhm, self.height, self.fwhm])
        return np.asarray(np.nan_to_num(np.abs(self.slopes.T)) / sizes)

    @cached_property
    def handles(self) -> Handles:
        roles: tuple[list[str], ...] = [], [], [], []
        effects = self._effects
        for (name, value), (shift, lift, spread) in zip(self.values.items(), effects, strict=True):
            if is_linear(self.term, [name]) and max(shift, spread) < 1e-3 * lift:
                roles[1].append(name)
            elif shift * (abs(value) + self.fwhm) > 1e-4 and (
                spread < 1e-4 * shift or math.isclose(value, self.centre, rel_tol=1e-6)
            ):
                roles[0].append(name)
            else:
                roles[2 if spread * abs(value) > 1e-4 else 3].append(name)
        return Handles(*map(tuple, roles))


def measure(term: Node, values: Mapping[str, float]) -> Geometry | None:
    """None unless the term is one hump or dip that dies away on both sides."""
    if (
        not term.varies
        or len(term.parameters) > _MOST_PARAMETERS
        or is_linear(term, term.parameters)
    ):
        return None
    return _measured(
        term, tuple((name, values[name]) for name in model_of_terms([term]).parameters)
    )


@lru_cache(maxsize=1024)
def _measured(term: Node, pairs: tuple[tuple[str, float], ...]) -> Geometry | None:
    model, values = model_of_terms([term]), dict(pairs)
    vector = model.vector(values)

    def size_at(x: Floats) -> Floats:
        size = np.abs(np.broadcast_to(model.value_program.run(vector, [x])[0], x.shape))
        return np.where(np.isnan(size), 0.0, size)

    with np.errstate(all="ignore"):
        numbers = [node.value for node in walk(term) if node.op == "number"]
        centre, top = _summit(size_at, vector, np.array(numbers))
        if not 0 < top < math.inf:
            return None
        scale = abs(centre) + float(np.abs(vector).min()) or 1.0
        left, right = (_half_way(size_at, centre, top, side * scale) for side in (-1, 1))
        if not right - left > 1e-13 * abs(centre):
            return None
        flanks = size_at(
            np.array([left - (right - left) * _FLANKS, right + (right - left) * _FLANKS]).ravel()
        )
        if flanks.max() > top / 2 or flanks[[len(_FLANKS) - 1, -1]].max() > top / 100:
            return None
        height = float(model.curve([np.array([centre])], vector)[0])
    return Geometry(term, values, centre, height, left, right)


def _summit(
    size_at: Callable[[Floats], Floats], values: Floats, numbers: Floats
) -> tuple[float, float]:
    """A peak stands near one of the formula's values, or near a sum of two: x1 + d."""
    sums = (values[:, None] + np.r_[values, -values, numbers, -numbers]).ravel()
    marks = np.unique(np.r_[0.0, values, -values, numbers, sums])
    steps = np.r_[-_LADDER[::3], 0, _LADDER[::3]]
    x = np.unique(np.r_[marks, (values[:, None] * (1 + steps)).ravel()])
    size = size_at(x)
    # Neighbours that differ only by rounding would hem the search in.
    best = x[size.argmax()]
    reach = (abs(best) or float(np.abs(values).max())) * _LADDER
    lower = [size_at(best + side * reach) < 0.99 * size.max() for side in (-1, 1)]
    if not (lower[0].any() and lower[1].any()):
        return math.nan, math.nan
    low, high = best - reach[lower[0].argmax()], best + reach[lower[1].argmax()]
    for _ in range(3):
        x = low + (high - low) * _ZOOM
        size = size_at(x)
        at = min(max(int(size.argmax()), 1), len(x) - 2)
        low, high = x[at - 1], x[at + 1]
    before, top, after = size[at - 1 : at + 2]
    shift = (before - after) / (before - 2 * top + after) / 4 * (high - low)
    return float(x[at] + (shift if abs(shift) < high - low else 0)), float(top)


def _half_way(
    size_at: Callable[[Floats], Floats], centre: float, top: float, scale: float
) -> float:
    x = centre + scale * np.r_[0, _LADDER]
    for _ in range(4):
        size = size_at(x)
        if not (at := int((size < top / 2).argmax())):
            return math.nan
        near, far = x[at - 1], x[at]
        x = near + (far - near) * _ZOOM
    return float(near + (far - near) * (size[at - 1] - top / 2) / (size[at - 1] - size[at]))


def reshaped(peak: Geometry, wanted: Outline, held: Collection[str] = ()) -> dict[str, float]:
    """Values that give the peak this outline, as far as those that are not held can."""
    position, amplitude, widths = (
        [name for name in names if name not in held] for names in peak.handles[:3]
    )
    for _ in range(20):
        values, names = dict(peak.values), list(peak.values)
        # The centre moves by a difference, whose rounding must stay far below the width.
        ratio = max(wanted.fwhm / peak.fwhm, _MOST_NARROWING) if widths else 1.0
        miss = wanted.centre - peak.centre if position else 0.0
        gain = wanted.height / peak.height if amplitude else 1.0
        if max(abs(ratio - 1), abs(miss) / peak.fwhm, abs(gain - 1)) < 1e-7:
            break
        # The width may go as any power of its parameters: a rate is its inverse.
        power = sum(peak.slopes[2, names.index(n)] * values[n] for n in widths) / peak.fwhm
        for name in widths if abs(power) > 0.05 else ():
            values[name] *= ratio ** float(1 / power)
        for name in position[-1:]:
            values[name] += miss / float(peak.slopes[0, names.index(name)])
        for name in amplitude[-1:]:
            values[name] *= gain
        if (moved := measure(peak.term, values)) is None:
            break
        peak = moved
    return dict(peak.values)
