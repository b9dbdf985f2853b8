"""Fits the integrals of the rates to the states that were measured, which takes no solve.

With the points in place of the states, y − ∫f should be constant. That is nearly linear in the
parameters, so it finds their signs, and the right one among an oscillator's many minima.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.search.projection import Quadratic
from curvewright.fitting.search.rates.scales import Course, Scales
from curvewright.fitting.search.space import Space
from curvewright.models.derivatives import derivative
from curvewright.models.expression import Node, transformed, variable, walk
from curvewright.models.operators.rates import Unsolved
from curvewright.models.program import Program

_PERIODS = 4
"""Over more, the noise adds up in the integrals."""
_MOST_POINTS = 400


class Matching:
    """A cost for ``descents.descended``, in the parameters of the rates that can be matched."""

    def __init__(
        self,
        space: Space,
        rates: Sequence[Node],
        x: Floats,
        states: Sequence[Floats],
        matched: Floats,
    ) -> None:
        """The ``rates`` are in terms of x and the ``states``, and those of the ``matched``."""
        names, used = space.model.parameters, {it for rate in rates for it in rate.parameters}
        self.shapes = [index for index in space.shapes if names[index] in used]
        slopes = [derivative(rate, names[index]) for index in self.shapes for rate in rates]
        self._program = Program([*rates, *slopes], names)
        self._columns, self._widths = [x, *states], np.diff(x) / 2
        centred = matched - matched.mean(axis=1, keepdims=True)
        self._weights = 1 / (centred.std(axis=1, keepdims=True) + 1e-300)
        self._target = (centred * self._weights).ravel()
        self.total = float(self._target @ self._target)

    @staticmethod
    def of(
        space: Space, system: Unsolved, measured: Mapping[Node, Course], scales: Scales
    ) -> "Matching | None":
        """None if every rate has a state in it that was not measured."""
        courses = {it: course for it, course in measured.items() if it in system.rates}
        columns = {it: variable(it.name, at) for at, it in enumerate([system.x, *courses])}
        usable = [
            state
            for state in courses
            if len(courses[state].x) > 2
            and all(it in columns for it in walk(system.rates[state]) if it.op == "variable")
        ]
        if not usable:
            return None
        x = scales.x[scales.nearest(scales.x, _PERIODS, 3)]
        x = x[:: 1 + len(x) // _MOST_POINTS]
        paths = {state: np.interp(x, course.x, course.y) for state, course in courses.items()}
        rates = [transformed(system.rates[it], lambda n: columns.get(n, n)) for it in usable]
        found = Matching(space, rates, x, [*paths.values()], np.array([paths[it] for it in usable]))
        return found if found.shapes else None

    def quadratic(self, candidates: Floats) -> Quadratic:
        parts = self._program.run(candidates.T[:, :, None], self._columns)
        rates = np.empty((len(candidates), len(parts), len(self._widths) + 1))
        for place, each in enumerate(parts):
            rates[:, place] = each
        # A point that noise has taken below zero may have no root or logarithm.
        rates[np.isnan(rates)] = 0
        integrals = np.zeros_like(rates)
        np.cumsum((rates[..., 1:] + rates[..., :-1]) * self._widths, 2, out=integrals[..., 1:])
        integrals -= integrals.mean(axis=2, keepdims=True)
        shape = len(candidates), 1 + len(self.shapes)
        rows = (integrals.reshape(*shape, len(self._weights), -1) * self._weights).reshape(
            *shape, -1
        )
        left, slopes = self._target - rows[:, 0], rows[:, 1:]
        chi2 = np.nan_to_num(np.vecdot(left, left), nan=np.inf, posinf=np.inf)
        return Quadratic(chi2, slopes @ slopes.mT, np.matvec(slopes, left))
