"""Takes a minimum to where the cost's picture of the noise agrees with the residuals."""

from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from curvewright.arrays import Floats
from curvewright.fitting.noise.outputs import OwnScatters, has_own_scatters, own_scatters
from curvewright.fitting.noise.uneven import Uneven, on_final_scale, uneven_noise
from curvewright.fitting.noise.weights import NAMED, check_curve
from curvewright.fitting.noise.y_scatter import with_y_scatter
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import FitError, Status, UnevenNoise
from curvewright.fitting.scatter import Calibration, calibration, pooled_scatter, settle
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.findings import Evidence
from curvewright.fitting.verdict.status import Verdict, judge

_Problem = TypeVar("_Problem", bound=Problem)


class Settled(NamedTuple, Generic[_Problem]):
    problem: _Problem
    point: Floats
    verdict: Verdict
    uneven: Uneven[_Problem] | None = None
    outputs: OwnScatters[_Problem] | None = None

    @property
    def needs_sandwich(self) -> bool:
        """Whether the noise is uneven, and the fit's weights are not."""
        return self.uneven is not None and not self.problem.request.is_weighted_by_law

    @property
    def uneven_outputs(self) -> dict[str, UnevenNoise]:
        laws = self.outputs.laws if self.outputs else {}
        return {n: UnevenNoise(it, self.problem.scatter) for n, it in laws.items() if it.slope}

    def calibration(self, chi2: float) -> Calibration:
        problem, uneven = self.problem, self.uneven
        found = calibration(problem, problem.values(self.point), chi2)
        if uneven is None or problem.request.needs_scatter:
            return found
        if self.needs_sandwich:
            return found._replace(pooled_dof=uneven.pooled_dof)
        return Calibration(uneven.noise.scatter, None, uneven.noise.scatter**2, uneven.pooled_dof)


def settled(problem: _Problem, point: Floats, verdict: Verdict) -> Settled[_Problem]:
    if verdict.status not in (Status.CONVERGED, Status.UNDETERMINED):
        return Settled(problem, point, verdict)
    if has_own_scatters(problem, point):
        found = own_scatters(problem, point)
        final, point = found.problem, found.point
        if problem.request.named_weights:
            _check_named_weights(final, point, problem.request.named_weights)
        return Settled(final, point, _judged(final, point), outputs=found)
    if problem.request.finds_y_scatter:
        return _under_y_scatter(problem, point)
    if problem.request.named_weights:
        return _under_named_weights(problem, point)
    uneven = uneven_noise(problem, point)
    if uneven is not None and problem.request.is_weighted_by_law:
        return _under_found_law(problem, uneven)
    final, point = settle(problem, point)
    return Settled(final, point, verdict if final is problem else _judged(final, point), uneven)


def _judged(problem: Problem, point: Floats) -> Verdict:
    verdict = judge(problem, point)
    problem.step(point, verdict.local.value)
    return verdict


def _under_found_law(problem: _Problem, uneven: Uneven[_Problem]) -> Settled[_Problem]:
    """The law is found once more on the weighted curve, which is the same from any start."""
    final, point = _weighted_minimum(uneven)
    if again := uneven_noise(problem, point):
        uneven, (final, point) = again, _weighted_minimum(again)
    final, factor = on_final_scale(final, point)
    point = descend(final.silent(), point, tolerance=1e-5)[0]
    scatter = final.scatter if problem.request.needs_scatter else uneven.noise.scatter / factor
    noise = replace(uneven.noise, law=uneven.noise.law.times(factor), scatter=scatter)
    uneven = uneven._replace(noise=noise, problem=final, point=point)
    return Settled(final, point, _judged(final, point), uneven)


def _weighted_minimum(uneven: Uneven[_Problem]) -> tuple[_Problem, Floats]:
    return settle(uneven.problem, descend(uneven.problem.silent(), uneven.point, tolerance=1e-5)[0])


def _check_named_weights(final: Problem, point: Floats, name: str) -> None:
    for part in (parts := final.parts(point)):
        curve = part.problem.request.model.evaluate(part.data.x, part.values)
        try:
            check_curve(part.data, curve, name, part.data.weighted_at is not None)
        except FitError as error:
            # Its rows may be those of a data set that is not on show.
            raise error if len(parts) == 1 else FitError(f"In one data set: {error}") from None


def _under_named_weights(problem: _Problem, point: Floats) -> Settled[_Problem]:
    name, (final, point) = problem.request.named_weights, settle(problem, point)
    _check_named_weights(final, point, name)
    verdict = _judged(final, point)
    scatter, pooled_dof = pooled_scatter(final, verdict.local.value, final.dof)
    scatter = final.scatter if problem.request.needs_scatter else scatter
    noise = UnevenNoise(NAMED[name], scatter, named=name)
    return Settled(final, point, verdict, Uneven(noise, final, point, pooled_dof))


def _under_y_scatter(problem: _Problem, point: Floats) -> Settled[_Problem]:
    final, point, law = with_y_scatter(problem, point)
    final, point = settle(final, point)
    verdict = _judged(final, point)
    scatter, pooled_dof = pooled_scatter(final, verdict.local.value, final.dof)
    noise = UnevenNoise(law, final.scatter if problem.request.needs_scatter else scatter)
    return Settled(final, point, verdict, Uneven(noise, final, point, pooled_dof))


def local_evidence(
    problem: Problem, point: Floats, is_counted: bool, examined: int = 1
) -> Evidence:
    """For a weighted fit. Few counts have a long tail, which is no outlier."""
    if is_counted and not problem.request.needs_scatter:
        data = problem.cost.data
        counts = Observations(data.x, data.y, noise=Noise.POISSON, rows=data.rows)
        problem = problem.on_data(replace(counts, bin_width=data.bin_width))
    point, local = descend(problem.silent(), point, tolerance=0.02, max_steps=30)
    verdict = Verdict(Status.CONVERGED, "", local, local.spectrum())
    return Evidence(problem, point, verdict, None, 1.0, (), examined)
