"""Convolution with a measured response, on the grid that the response was measured on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import Node, Operator, Permits, Solver, add, mul, variable, walk
from curvewright.models.measured import Response
from curvewright.models.operators.slots import closed, slot, slot_names
from curvewright.models.program import Program, factored
from curvewright.models.structure import terms

_LAG = variable("#lag", 0)


class Convolution(Operator):
    """Its arguments are the slots, the shift and x. A part is the index of the argument that it is
    differentiated by, or None.

    It is worked out on the response's own grid, and read off at x. So no choice of points, such as
    a fit range or an excluded row, changes the curve.
    """

    kind = "convolve"
    permits = Permits(blocks=False)
    accuracy = 1e-12

    def __init__(self, body: Node, count: int, response: Response) -> None:
        super().__init__([stable_form(body)], response.digest)
        self._names, self.response = slot_names(count), response

    def solver(self, parts: Sequence[Any]) -> Solver:
        from scipy.fft import irfft, next_fast_len, rfft

        body, count, grid = self.bodies[0], len(self._names), self.response.x
        by_slot = (it if it is not None and it < count else None for it in parts)
        trees = [body if it is None else derivative(body, slot(it).name) for it in by_slot]
        program, size = Program(trees, self._names), len(grid)
        step, length = (grid[-1] - grid[0]) / (size - 1), next_fast_len(2 * size, real=True)
        padded = np.r_[0, 0, self.response.values / self.response.values.sum(), 0, 0]
        ends = np.r_[0.5, np.ones(size - 1)]

        def solve(*args: Any) -> Sequence[Any]:
            *slots, shift, x = args
            at = np.clip(np.nan_to_num(np.arange(size) - shift / step + 2), 0, size + 2)
            below, rises = at.astype(int), np.diff(padded)
            shifted = rfft(padded[below] + (at - below) * rises[below], length)
            where = np.clip((x - grid[0]) / step, 0, size - 1)
            left = np.minimum(np.nan_to_num(where).astype(int), size - 2)
            found = []
            for part, kernel in zip(
                parts, program.run(slots, [np.arange(size) * step]), strict=True
            ):
                response = rfft(-rises[below] / step, length) if part == count else shifted
                curve = irfft(response * rfft(kernel * ends, length), length)
                here, rise = curve[..., left], curve[..., left + 1] - curve[..., left]
                found.append(rise / step if part == count + 1 else here + (where - left) * rise)
            return found

        return solve

    def slope(self, node: Node, index: int) -> Node:
        return self.node(index, node.args)


def convolved(function: Node, x: Node, response: Response, shift: Node) -> Node:
    """Term by term, with the amplitudes outside, where the search can solve for them."""

    def one(term: Node) -> Node:
        scale, shape = factored(term)
        lags = {each: _LAG for each in walk(shape) if each.op == "variable"}
        (body,), args = closed([shape], lags)
        return mul(scale, Convolution(body, len(args), response).node(None, [*args, shift, x]))

    return add(*map(one, terms(function)))
