"""A finished fit, opened up for an analysis: its cost, its minimum, and the way to stop."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from curvewright.analysis import needs
from curvewright.arrays import Floats, Indices
from curvewright.errors import InputError
from curvewright.fitting.costs.base import Cost, Extended
from curvewright.fitting.linearisation import Linearisation, lengths_of
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.request import FitRequest, check_parameter_name
from curvewright.fitting.result import FitResult
from curvewright.fitting.solvers.levenberg_marquardt import descend

Fitted = tuple[FitRequest, FitResult]

_MANY_POINTS = 5000
_PROBE = 3.0
"""In standard deviations: as far out as profiles and contours go."""


class Study:
    """``progress`` gets the share that is done. Analyses raise ``Cancelled`` when asked to stop."""

    def __init__(
        self,
        request: FitRequest,
        result: FitResult,
        progress: Callable[[float], None] | None = None,
        cancelled: CancelFlag | None = None,
        partners: Sequence[Fitted] = (),
    ) -> None:
        """``partners`` are the other data sets of a global fit."""
        self._partners = partners
        self._request = request
        self.result = result
        self._progress, self.cancelled = progress, cancelled
        self._monitor = Monitor(cancelled=cancelled)

    @cached_property
    def request(self) -> FitRequest:
        return self._request.as_fitted(self.result)

    def of_output(self, which: int | str = 0) -> "Study":
        """For reading values off one curve. It is no fit of its own, and cannot be refitted."""
        if not self.result.model.outputs and which == 0:
            return self
        number, request = self.result.output_number(which), self._request
        result, data = self.result.output(number), request.data.of_output(number)
        if not len(data):
            raise InputError(f"No point of {result.model.subject} is in the fit.")
        alone = FitRequest(result.model, data, shared=result.model.parameters)
        return Study(alone, result, self._progress, self.cancelled)

    @property
    def fitted(self) -> list[Fitted]:
        """Each of the ``members``, as it was given."""
        return [(each._request, each.result) for each in self.members]

    @cached_property
    def problem(self) -> Problem:
        """Of this fit's parameters. In a global fit, the others' own ones follow at their best."""
        if len(self.parts) == 1:
            return self.own_problem
        from curvewright.analysis.uncertainty.partners import with_partners

        return with_partners(*self.parts)

    @cached_property
    def members(self) -> list["Study"]:
        """This one, and then the rest of a global fit."""
        if self.result.joint is not None and len(self._partners) + 1 < self.result.joint.datasets:
            needs.require_alone(self.request)
        return [self, *(Study(*each, cancelled=self.cancelled) for each in self._partners)]

    @cached_property
    def parts(self) -> list[MemberPoint]:
        """Each of the ``members`` at its best values. Their costs add up to the fit's."""
        problems = [self.own_problem]
        if len(self.members) > 1:
            from curvewright.fitting.joint.members import problems_of

            requests = [each.request for each in self.members]
            problems += problems_of(requests, self._monitor, self.own_problem.scatter)[1:]
        pairs = zip(problems, self.members, strict=True)
        return [MemberPoint(problem, problem.point(each.result.values)) for problem, each in pairs]

    @cached_property
    def own_problem(self) -> Problem:
        """Of this fit's own points: without a penalty, or the other data sets of a global fit."""
        scatter = self.result.scatter
        is_weighed = self.request.needs_scatter and scatter > 0
        problem = Problem.of(self.request, self._monitor, scatter if is_weighed else None)
        bias = [self.result.bias.get(name, 0.0) for name in self.request.model.parameters]
        return (
            replace(problem, cost=_Shifted(problem.cost, np.array(bias))) if any(bias) else problem
        )

    def locally_weighted(self, problem: Problem) -> tuple[Problem, Floats, float]:
        """The problem whose pulls are all of one size, its best values, and that size."""
        result = self.result
        if not result.has_sandwich:
            return problem, result.model.vector(result.values), result.scatter
        assert result.uneven is not None
        assert result.weighted_at is not None
        weighted = problem.on_data(problem.cost.data.as_weighted_in(result))
        point = weighted.point(result.weighted_at)
        if result.joint is None:
            point = descend(weighted, point, tolerance=0.02, max_steps=30)[0]
        return weighted, weighted.values(point), result.uneven.scatter

    def stretch(self, indices: Sequence[int]) -> Floats:
        """The matrix that takes steps in these free parameters from the errors that the cost's
        curvature implies to those that hold. Only uneven noise or a calibration changes them."""
        result = self.result
        if not result.has_wider_errors:
            return np.eye(len(indices))
        rows = self.problem.free[list(indices)]
        sizes = lengths_of(result.classical_root[rows])[:, None]
        classical, true = (
            each[rows] / sizes for each in (result.classical_root, result.covariance_root)
        )
        lower = np.asarray(np.linalg.qr(classical.T, mode="r")).T
        axes, lengths, _ = np.linalg.svd(np.linalg.solve(lower, true), full_matrices=False)
        return np.asarray(
            sizes * (lower @ (axes * lengths) @ axes.T @ np.linalg.inv(lower)) / sizes.T
        )

    @cached_property
    def best(self) -> Floats:
        return self.own_problem.point(self.result.values)

    def advance(self, share: float) -> None:
        self._monitor.checkpoint()
        if self._progress is not None:
            self._progress(share)

    def require_errors(self, analysis: str) -> None:
        needs.require(analysis, self.result)
        floor = self.own_problem.cost.rounding(self.result.chi2)
        if not self.result.rise > 1e3 * floor:
            raise InputError(
                "The curve goes through every point, so there is no scatter to take errors from."
            )

    def index_of(self, name: str) -> int:
        """Among the free parameters."""
        check_parameter_name(self.request.model, name)
        if name not in self.request.free:
            state = "tied to others" if name in self.request.ties else "locked"
            raise InputError(f"{name} is {state}, so it does not vary by itself.")
        return self.request.free.index(name)

    def pair(self, names: Sequence[str]) -> tuple[int, int]:
        if len(self.request.free) < 2:
            raise InputError("This needs two free parameters.")
        if len(names) != 2 or names[0] == names[1]:
            raise InputError("Choose two different parameters.")
        return self.index_of(names[0]), self.index_of(names[1])

    @cached_property
    def surface(self) -> Problem:
        """The problem near its minimum: with many points, a paraboloid if that is as good."""
        problem = self.problem
        if len(problem.cost.data) > _MANY_POINTS and self.is_parabolic(problem, self.best, 0.01):
            values = problem.values(self.best)
            root = self._information(problem, self.best).root
            return replace(problem, cost=_Paraboloid(problem.cost, values, problem.free, root))
        return problem

    def error_root(self, problem: Problem, point: Floats) -> Floats:
        """F, such that F·Fᵀ is the covariance of the problem's free parameters at this point."""
        return self._information(problem, point).spectrum().inverse_root * math.sqrt(
            self.result.rise
        )

    def is_parabolic(self, problem: Problem, point: Floats, tolerance: float) -> bool:
        """Tried along each principal axis and each valley, to this share of the error."""
        root = self.error_root(problem, point)
        if root.shape[0] != root.shape[1]:
            return False
        valleys = root @ root.T / np.hypot.reduce(root, axis=1)[:, None]
        floor = problem.value(point)
        for step in np.concatenate([valleys, -valleys, root.T, -root.T]):
            rise = (
                problem.value(problem.clipped(point + _PROBE * step)) - floor
            ) / self.result.rise
            if not abs(math.sqrt(abs(rise)) / _PROBE - 1) < tolerance:
                return False
        return True

    def _information(self, problem: Problem, point: Floats) -> Linearisation:
        local = problem.linearise(point)
        return problem.cost.information(problem.values(point), problem.free, local)


class _Shifted(Extended):
    """A cost with its minimum moved to the values from which a bias has been taken off."""

    def __init__(self, inner: Cost, bias: Floats) -> None:
        super().__init__(inner.model, inner)
        self.count, self._bias = inner.count, bias

    def inner_values(self, values: Floats) -> Floats:
        return values + self._bias

    def value(self, values: Floats) -> float:
        return self.inner.value(values + self._bias)

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        return self.inner.linearise(values + self._bias, free, exact)

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        return self.inner.information(values + self._bias, free, local)


class _Paraboloid(Extended):
    """Stands in for a cost near its minimum, in a time that no number of points changes."""

    def __init__(self, inner: Cost, centre: Floats, free: Indices, root: Floats) -> None:
        super().__init__(inner.model, inner)
        self._floor = inner.value(centre)
        self._centre, self._free, self._root = centre[free], free, root

    def _misses(self, values: Floats) -> Floats:
        self.checkpoint()
        return self._root @ (self._centre - values[self._free])

    def value(self, values: Floats) -> float:
        return self._floor + float(np.sum(self._misses(values) ** 2))

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        misses, slopes = self._misses(values), self._root.T[np.searchsorted(self._free, free)]
        nothing = Linearisation(self._floor, np.zeros((len(free), len(free))), np.zeros(len(free)))
        return nothing.joined(float(misses @ misses), np.vstack([slopes, misses]))

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        return local
