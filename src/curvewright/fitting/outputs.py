"""One model fitted to several Y columns. A linear one needs only one factorisation for them all."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.monitor import CancelFlag, Monitor, ProgressCallback
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import (
    Finding,
    FitError,
    FitResult,
    Prediction,
    Status,
)
from curvewright.fitting.run import result_at, run_fit
from curvewright.fitting.solvers import AUTOMATIC, linear
from curvewright.models.model import Model
from curvewright.models.structure import intercept_of

_DELICATE = 1e5
"""Above this ``inflation``, a fit of its own wins back digits that one factorisation loses."""
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class FitResults(Mapping[str, FitResult]):
    """The fits of several Y columns. ``results[name]`` is that column's own ``FitResult``.

    Every array has one row for each Y column.
    """

    model: Model
    matrix: Floats
    """The value of every parameter, in the order of ``model.parameters``."""
    chi2: Floats
    status: Status
    """That of the first column whose fit has failed, if any has."""
    _results: Mapping[str, Callable[[], FitResult]]
    """Examining the residuals takes longer than a linear fit, so it waits until asked for."""

    @staticmethod
    def of(results: Mapping[str, FitResult]) -> "FitResults":
        fits = list(results.values())
        model = fits[0].model
        return FitResults(
            model,
            np.array([model.vector(each.values) for each in fits]),
            np.array([each.chi2 for each in fits]),
            next((each.status for each in fits if each.failed), Status.CONVERGED),
            {name: partial(results.__getitem__, name) for name in results},
        )

    def __getitem__(self, name: str) -> FitResult:
        return self._results[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def failed(self) -> bool:
        return self.status != Status.CONVERGED

    @cached_property
    def matrix_errors(self) -> Floats:
        return np.array([self.model.vector(each.errors) for each in self.values()])

    @property
    def terms(self) -> tuple[str, ...]:
        """The parameters that are the columns of ``coefficients``: all but the intercept."""
        intercept = intercept_of(self.model.expression, self.model.parameters)
        return tuple(name for name in self.model.parameters if name != intercept)

    @property
    def coefficients(self) -> Floats:
        return self.matrix[:, np.isin(self.model.parameters, self.terms)]

    @property
    def coefficient_errors(self) -> Floats:
        return self.matrix_errors[:, np.isin(self.model.parameters, self.terms)]

    @property
    def intercepts(self) -> Floats:
        """Zeros if the model has no intercept."""
        return self._of_intercept(self.matrix)

    @property
    def intercept_errors(self) -> Floats:
        return self._of_intercept(self.matrix_errors)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(
            replace(finding, message=f"{name}: {finding.message}")
            for name, result in self.items()
            for finding in result.findings
        )

    def predict(self, x: ArrayLike | Mapping[str, ArrayLike]) -> Prediction:
        """The last axis runs over the Y columns."""
        values, errors = zip(*(result.predict(x) for result in self.values()), strict=True)
        return Prediction(np.stack(values, axis=-1), np.stack(errors, axis=-1))

    def finished_by(self, finish: Callable[[str, FitResult], FitResult]) -> "FitResults":
        """Each result passes through ``finish``, when it is first asked for."""

        def finished(name: str) -> FitResult:
            return finish(name, self[name])

        return replace(self, _results={name: cache(partial(finished, name)) for name in self})

    def _of_intercept(self, matrix: Floats) -> Floats:
        return np.asarray(matrix[:, ~np.isin(self.model.parameters, self.terms)].sum(axis=1))


def run_fits(
    requests: Mapping[str, FitRequest],
    progress: ProgressCallback | None = None,
    cancelled: CancelFlag | None = None,
) -> FitResults:
    """The requests differ in their points alone. ``progress`` follows the first of them."""
    with fitting_numerics():
        if (together := _solved_together(requests, cancelled)) is not None:
            return together
    results: dict[str, FitResult] = {}
    for name, request in requests.items():
        try:
            results[name] = run_fit(request, None if results else progress, cancelled)
        except FitError as error:
            raise about(name, error) from error
    return FitResults.of(results)


def about(name: str, error: FitError) -> FitError:
    return FitError(f"{name}: {error}", error.remedy, error.rows)


def _shares_design(problem: Problem, requests: Sequence[FitRequest]) -> bool:
    first = problem.request
    is_plain = not (first.penalty or first.limits or first.ties or problem.dof < 1)
    if not (is_plain and first.free and first.solver in (AUTOMATIC, "linear")):
        return False
    if not problem.cost.is_plain or not linear.applies(problem):
        return False
    own = (*first.data.x, first.data.sigma)
    return all(
        other.options == first.options
        and other.model.tree is first.model.tree
        and not (other.weights or other.data.follows_curve)
        and all(
            a is b or np.array_equal(a, b)  # type: ignore[arg-type]
            for a, b in zip(own, (*other.data.x, other.data.sigma), strict=True)
        )
        for other in requests
    )


def _solved_together(
    requests: Mapping[str, FitRequest], cancelled: CancelFlag | None
) -> FitResults | None:
    """None where the columns have different designs, or one that needs more care."""
    each = list(requests.values())
    problem = Problem.of(each[0], Monitor(cancelled=cancelled))
    if not _shares_design(problem, each):
        return None
    triangle, size = _factorised(problem, [request.data.y for request in each]), len(problem.free)
    if not math.isfinite(triangle.sum()):
        return None
    root, targets = triangle[:size, :size], triangle[:size, size:]
    spectrum = Linearisation(0.0, root, targets[:, 0]).spectrum()
    if len(spectrum.null_directions) or spectrum.inflation > _DELICATE:
        return None
    points = np.linalg.solve(root, targets).T
    chi2 = np.sum(triangle[size:, size:] ** 2, axis=0)
    results = {
        name: cache(partial(result_at, request, point))
        for (name, request), point in zip(requests.items(), points, strict=True)
    }
    matrix = np.array([problem.values(point) for point in points])
    return FitResults(each[0].model, matrix, chi2, Status.CONVERGED, results)


def _factorised(problem: Problem, outputs: Sequence[Floats]) -> Floats:
    """The R of a QR factorisation of the weighted design with every output beside it."""
    cost, size = problem.cost, len(problem.free)
    origin, width = problem.values(np.zeros(size)), size + len(outputs)
    triangle = np.zeros((width, width))
    for block in cost.model.blocks(len(cost.data), _BLOCK):
        problem.monitor.checkpoint()
        design = cost.model.expansion([x[block] for x in cost.data.x], origin, problem.free)
        stack = np.empty((width, design.shape[1] + width))
        stack[:, :width], rows = triangle.T, stack[:, width:]
        rows[:size] = design[:-1]
        for row, y in zip(rows[size:], outputs, strict=True):
            np.subtract(y[block], design[-1], out=row)
        if cost.weights is not None:
            rows *= cost.weights[block]
        triangle = np.asarray(np.linalg.qr(stack.T, mode="r"))
    return triangle
