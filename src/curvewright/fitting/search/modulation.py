"""Starts a wave whose angle is no straight line, such as one with a wave inside its phase.

The angle of the analytic signal is measured along x. The formula's own angle is then fitted to it,
which is a far easier search: it has no need to get every cycle right before it gains anything.
"""

from collections.abc import Callable, Iterator

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.request import FitRequest
from curvewright.fitting.search.space import Space
from curvewright.models.derivatives import derivative
from curvewright.models.expression import Node, add, parameter, walk
from curvewright.models.model import Model
from curvewright.models.parameter_kinds import angle_of

_MOST_POINTS = 50_000
_OFFSET = "#offset"
_IN_THE_BAND = 0.97
"""Of the power above the noise."""


def _curved_angles(space: Space) -> list[Node]:
    searched = {space.model.parameters[index] for index in space.shapes}
    angles = dict.fromkeys(filter(None, map(angle_of, walk(space.model.expression))))
    curved = (it for it in angles if it.varies and derivative(it, 0).varies)
    is_plain = len(space.model.variables) == 1 and not space.model.operators
    return [it for it in curved if is_plain and len(searched & it.parameters) > 1]


def demodulated(space: Space, sample: Sample, fit: Callable[[Problem], Floats]) -> Iterator[Floats]:
    """Rows with NaN for the parameters outside the angle. ``fit`` gives a problem's best point."""
    if not (angles := _curved_angles(space)):
        return
    sample = sample.unpooled.first(_MOST_POINTS)
    if not 0 < np.ptp(sample.x[0]) < np.inf or len(sample) < 30:
        return
    points = _angles(sample.x[0], space.projection(sample, []).target / sample.weights)
    problem, names = space.problem, space.model.parameters
    for angle in angles:
        has_own = any(
            derivative(angle, name).op == "number" for name in angle.parameters & {*problem.names}
        )
        tree = angle if has_own else add(angle, parameter(_OFFSET))
        model = Model("", space.model.variables, tree, "")
        held = {
            name: it
            for name, it in zip(names, space.origin, strict=True)
            if name in angle.parameters and name not in problem.names
        }
        try:
            own = Problem.of(
                FitRequest(model, points, fixed=held, search_rounds=2), problem.monitor.silent()
            )
            found = own.named(fit(own))
        except InputError:
            continue
        yield np.array([found.get(name, np.nan) for name in names])


def _angles(x: Floats, y: Floats) -> Observations:
    """Of the band that holds the signal, which leaves most of the noise out."""
    count = 2 * len(x)
    even = np.linspace(x[0], x[-1], count)
    spectrum = np.fft.rfft(np.interp(even, x, y), 2 * count)
    power = np.abs(spectrum[: count // 2]) ** 2
    above = np.cumsum(np.maximum(power - 8 * np.median(power), 0))
    ends = np.searchsorted(above, above[-1] * (0.5 + _IN_THE_BAND * np.array([-0.5, 0.5])))
    outside = abs(np.arange(len(spectrum)) - ends.mean()) - np.ptp(ends) / 2
    window = np.exp(-((outside.clip(0) / (0.2 * np.ptp(ends) + 4)) ** 2))
    signal = np.fft.ifft(spectrum * window, 2 * count)[:count]
    inner = slice(count // 50, -(count // 50), 1 + count // 400)
    sizes = np.abs(signal[inner]) + 1e-300
    return Observations(
        (even[inner],), np.unwrap(np.angle(signal))[inner], sizes.max() / sizes, relative=True
    )
