"""Convolution with a measured response, on the grid that the response was measured on."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import (
    ZERO,
    Node,
    Operator,
    Permits,
    Solver,
    add,
    call,
    div,
    mul,
    number,
    replaced,
    sub,
)
from curvewright.models.operators.decays import at_steps
from curvewright.models.operators.landmarks import is_line
from curvewright.models.operators.responses import EvenResponse
from curvewright.models.operators.slots import (
    OVER,
    by_slots,
    closed,
    each_term,
    opened,
    slot_names,
)
from curvewright.models.program import Program, lowered
from curvewright.pacing import checkpoint

_VALUES_AT_A_TIME = 1 << 16
_NUDGE, _STEEPEST = 1e-30, 1e3
_MOST_LENGTHS = 4
"""Of the table, up to which the curve is continued beyond its end."""


class Convolution(Operator):
    """Its arguments are the slots, the shift and x. A part is the indices of the arguments that it
    is differentiated by.

    It is worked out on the response's own grid, and read off at x. So no choice of points, such as
    a fit range or an excluded row, changes the curve.
    """

    kind = "convolve"
    permits = Permits(blocks=False)
    """Blocks would give the right values, but each at the cost of the whole."""
    accuracy = 1e-12

    def __init__(self, body: Node, count: int, response: EvenResponse) -> None:
        super().__init__([body], response.digest)
        self._kernel, self._names, self.response = stable_form(body), slot_names(count), response

    def solver(self, parts: Sequence[Any]) -> Solver:
        general = self._of_any_kernel(parts)
        is_decay = self._kernel.op == "exp" and is_line(self._kernel.args[0])
        if not is_decay or self._kernel.is_complex or max(map(len, parts)) > 1:
            return general
        quick = self._of_exponential(parts)

        def solve(*args: Any) -> Sequence[Any]:
            *settings, x = map(np.asarray, args)
            is_plain = all(it.shape[-1:] in ((), (1,)) and np.isrealobj(it) for it in settings)
            is_short = len(self.response.values) <= _VALUES_AT_A_TIME
            return (quick if is_plain and is_short and x.ndim == 1 else general)(*settings, x)

        return solve

    def _places(self, x: Floats) -> tuple[int, Any, Floats]:
        """The length of the grid, the step before each x, and how far on towards the next it is."""
        places, length = self.response.places_of(x), len(self.response.values)
        furthest = np.fmax.reduce(places, axis=None, initial=0)
        size = length * math.ceil(min((furthest + 0.999) / length, _MOST_LENGTHS))
        left = np.clip(np.nan_to_num(places), 0, size - 2).astype(np.intp)
        return size, left, np.where(places <= size - 0.999, places - left, np.nan)

    def _of_exponential(self, parts: Sequence[Any]) -> Solver:
        count, step, exponent = len(self._names), self.response.step, self._kernel.args[0]
        line = replaced(exponent, OVER, ZERO), mul(derivative(exponent, 0), number(step))
        inner = [part for part in parts if part and part[0] < count]
        program = Program([by_slots(it, part) for part in ((), *inner) for it in line], self._names)

        def some(
            slots: Sequence[Any], shift: Floats, size: int, left: Any, share: Any
        ) -> list[Any]:
            level, rate, *slopes = program.run(slots)
            # The imaginary part of the result is then the derivative by the rate.
            rate = np.maximum(rate, -_STEEPEST) + 0 * shift + (1j * _NUDGE if inner else 0)
            here, ahead, *by_shift = at_steps(self.response, rate, shift / step, left, size)
            curve, found = _read_off(here, ahead, share, 0), []
            for part in parts:
                if part in inner:
                    by_level, by_rate = slopes[2 * inner.index(part) :][:2]
                    found.append(by_level * curve.real + by_rate / _NUDGE * curve.imag)
                elif part:
                    one, other = by_shift if part == (count,) else (here, ahead)
                    found.append(_read_off(one, other, share, part[0] - count).real / step)
                else:
                    found.append(curve.real)
            return [np.exp(level) * each for each in found]

        def solve(*args: Any) -> Sequence[Any]:
            shape, places = np.broadcast_shapes(*map(np.shape, args)), self._places(args[-1])
            *slots, shift = (each.reshape(-1, 1) for each in np.broadcast_arrays(*args[:-1]))
            found = np.empty((len(parts), len(shift), shape[-1]))
            batch = max(_VALUES_AT_A_TIME // (8 * shape[-1] + places[0] // 8), 1)
            for start in range(0, len(shift), batch):
                checkpoint()
                own = slice(start, start + batch)
                found[:, own] = some([each[own] for each in slots], shift[own], *places)
            return list(found.reshape(-1, *shape))

        return solve

    def _of_any_kernel(self, parts: Sequence[Any]) -> Solver:
        count, response = len(self._names), self.response
        inner = [tuple(index for index in part if index < count) for part in parts]
        kernels = [*dict.fromkeys(inner)]
        program = Program([lowered(by_slots(self._kernel, it)) for it in kernels], self._names)

        def on_grid(slots: Sequence[Any], shift: Floats, size: int) -> Iterator[Any]:
            """Each part, with one row after another for each shift."""
            lags = np.r_[1e-9, np.arange(size)] * response.step
            samples = [_sampled(each, len(shift), size) for each in program.run(slots, [lags])]
            convolve = _by_transform(response, shift / response.step, samples)
            for part, kernel in zip(parts, inner, strict=True):
                yield convolve(kernels.index(kernel), part.count(count)).reshape(-1)

        def solve(*args: Any) -> Sequence[Any]:
            shape = np.broadcast_shapes(*map(np.shape, args))
            rows, (*slots, shift) = _distinct(args[:-1])
            size, left, share = self._places(args[-1])
            rows, left, share = (np.broadcast_to(each, shape) for each in (rows, left, share))
            kind = np.result_type(complex if self._kernel.is_complex else float, *slots)
            found = np.empty((len(parts), *shape), kind)
            batch = max(_VALUES_AT_A_TIME // size, 1)
            for start in range(0, len(shift), batch):
                checkpoint()
                own = slice(start, start + batch)
                curves = on_grid([each[own, None] for each in slots], shift[own], size)
                at: Any = (rows >= start) & (rows < own.stop) if len(shift) > batch else ...
                flat, between = (rows[at] - start) * size + left[at], share[at]
                for place, (part, curve) in enumerate(zip(parts, curves, strict=True)):
                    read = _read_off(curve[flat], curve[flat + 1], between, part.count(count + 1))
                    found[place, at] = read / response.step ** sum(it >= count for it in part)
            return list(found)

        return solve

    def slope(self, node: Node, index: int) -> Node:
        part = (*node.op.part, index)  # type: ignore[attr-defined]
        is_straight = index >= len(self._names) and part.count(index) > 1
        return ZERO if is_straight else self.node(part, node.args)

    def outline(self, node: Node, is_output: bool) -> Node:
        """Lags count from the response's peak, and a shift is a part of its width."""
        *slots, shift, x = node.args
        lag = call("abs", sub(x, number(self.response.peak)))
        moved = call("cos", div(shift, number(self.response.width / 4)))
        return mul(opened(self._kernel, [lag], slots), moved)


def _distinct(settings: Sequence[Any]) -> tuple[Any, list[Any]]:
    """The number of each element's combination of the settings, and those combinations."""
    arrays = np.broadcast_arrays(*settings)
    shape, flat = arrays[0].shape, [each.ravel() for each in arrays]
    if shape[-1:] in ((), (1,)):
        return np.arange(math.prod(shape)).reshape(shape), flat
    _, firsts, rows = np.unique(flat, return_index=True, return_inverse=True, axis=1)
    return rows.reshape(shape), [each[firsts] for each in flat]


def _sampled(kernel: Any, count: int, size: int) -> Any:
    """With the trapezoid rule's weights. The first column is a hair after a lag of 0, and gives the
    limit there if the kernel has no value."""
    kernel = np.broadcast_to(kernel, (count, size + 1))
    samples = kernel[:, 1:].copy()
    samples[:, 0] = np.where(np.isnan(kernel[:, 1]), kernel[:, 0], kernel[:, 1]) / 2
    return samples


def _read_off(here: Any, ahead: Any, share: Floats, by_x: int) -> Any:
    """Between two steps. Nothing arrives before the response starts."""
    rise = ahead - here
    return np.where(share < -1e-3, 0, rise + 0 * share if by_x else here + share * rise)


def _by_transform(
    response: EvenResponse, shift: Floats, kernels: Sequence[Any]
) -> Callable[[int, int], Any]:
    """Gives the convolution of one of the kernels, or its derivative by the shift in steps."""
    from scipy.fft import irfft, next_fast_len, rfft

    size = kernels[0].shape[1]
    length = next_fast_len(2 * size - 1, real=True)
    whole = np.floor(np.clip(np.nan_to_num(shift), -size - 1, size + 1))
    early, late = (
        np.array([_spectrum(response, int(each) + more, size, length) for each in whole])
        for more in (0, 1)
    )
    late -= early
    spectra = early + (np.clip(shift, whole, whole + 1) - whole)[:, None] * late, late
    transforms = [
        [rfft(part, length) for part in ((it.real, it.imag) if np.iscomplexobj(it) else (it,))]
        for it in kernels
    ]

    def convolve(kernel: int, by_shift: int) -> Any:
        real, *imaginary = (irfft(it * spectra[by_shift], length) for it in transforms[kernel])
        curves = (real + 1j * imaginary[0] if imaginary else real)[:, :size]
        # Rounding would leave negative counts before the pulse.
        sizes = np.abs(curves)
        return np.where(sizes < 1e-14 * sizes.max(axis=1, keepdims=True), 0, curves)

    return convolve


@lru_cache(maxsize=64)
def _spectrum(response: EvenResponse, shift: int, size: int, length: int) -> Any:
    from scipy.fft import rfft

    return rfft(np.r_[np.zeros(max(shift, 0)), response.values[max(-shift, 0) :], 0][:size], length)


def convolved(function: Node, x: Node, response: EvenResponse, shift: Node) -> Node:
    def one(shape: Node) -> Node:
        (body,), args = closed([shape], {x: OVER})
        return Convolution(body, len(args), response).node((), [*args, shift, x])

    return add(*(mul(scale, one(shape)) for scale, shape in each_term(function, x)))
