"""Takes a minimum to where the cost's picture of the noise agrees with the residuals."""

from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from curvewright.arrays import Floats
from curvewright.fitting.noise.uneven import Uneven, uneven_noise
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Status
from curvewright.fitting.scatter import Calibration, calibration, settle
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.findings import Evidence
from curvewright.fitting.verdict.status import Verdict, judge

_Problem = TypeVar("_Problem", bound=Problem)


class Settled(NamedTuple, Generic[_Problem]):
    problem: _Problem
    point: Floats
    verdict: Verdict
    uneven: Uneven[_Problem] | None = None

    @property
    def needs_sandwich(self) -> bool:
        """Whether the noise is uneven, and the fit's weights are not."""
        return self.uneven is not None and not self.problem.request.is_weighted_by_law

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
    final, uneven = problem, uneven_noise(problem, point)
    if uneven is not None and problem.request.is_weighted_by_law:
        final, point = uneven.problem, uneven.point
        point = descend(final.silent(), point, tolerance=1e-5)[0]
    final, point = settle(final, point)
    if final is not problem:
        verdict = judge(final, point)
        final.step(point, verdict.local.value)
    if uneven is not None and problem.request.is_weighted_by_law:
        noise = uneven.noise
        if problem.request.needs_scatter:
            noise = replace(noise, scatter=final.scatter)
        uneven = uneven._replace(noise=noise, problem=final, point=point)
    return Settled(final, point, verdict, uneven)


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
