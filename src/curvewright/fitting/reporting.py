"""Turns a point and the verdict on it into a result, with its errors and findings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import lengths_of
from curvewright.fitting.noise.outputs import too_few_points, with_own_scatters
from curvewright.fitting.noise.settling import local_evidence, settled
from curvewright.fitting.noise.shared_shifts import response_of, with_steps
from curvewright.fitting.noise.uneven import noise_root
from curvewright.fitting.noise.wording import weighting_remedy
from curvewright.fitting.noise.x_bias import bias_from_bending
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.result import Alternative, FitResult, Status
from curvewright.fitting.verdict.breaks import breaks_text
from curvewright.fitting.verdict.findings import TOO_GOOD_P_VALUE, Evidence, findings_for, summary
from curvewright.fitting.verdict.powers import with_powers_blamed
from curvewright.fitting.verdict.replicates import lack_of_fit
from curvewright.fitting.verdict.status import Verdict


def judged_result(
    problem: Problem, point: Floats, verdict: Verdict, alternatives: tuple[Alternative, ...] = ()
) -> FitResult:
    end = settled(problem, point, verdict)
    if end.problem is not problem:
        alternatives = tuple(
            replace(each, chi2=end.problem.value(problem.point(each.values)))
            for each in alternatives
        )
    problem, point, uneven = end.problem, end.point, end.uneven
    verdict = with_powers_blamed(problem, end.verdict)
    chi2 = max(verdict.local.value, 0.0)
    if verdict.status in (Status.DIVERGED, Status.STALLED):
        bare = bare_result(problem, point, chi2, verdict.status, verdict.message)
        return replace(bare, remedy=verdict.remedy, alternatives=alternatives)

    values = problem.values(point)
    scatter, p_value, rise, pooled_dof = end.calibration(chi2)
    if (
        response := response_of(problem, point, uneven.problem if uneven else None)
    ) and p_value is not None:
        p_value = response.p_value(problem, values, chi2)
    information = problem.cost.information(values, problem.free, verdict.local)
    spectrum = verdict.spectrum if information is verdict.local else information.spectrum()
    root = spectrum.inverse_root * math.sqrt(rise)
    noise, weighted, bias = uneven and uneven.noise, None, None
    if uneven is not None:
        weighted = local_evidence(uneven.problem, uneven.point, uneven.noise.is_counted)
        if end.needs_sandwich:
            noise = replace(uneven.noise, classical_root=spread_of(problem, values, root, ())[0])
            middle = noise_root(
                MemberPoint(problem, point), uneven.problem.cost.data, noise.scatter
            )
            root = spectrum.inverse_root @ (middle @ spectrum.inverse_root).T
    if problem.cost.data.sigma_x is not None and not verdict.undetermined and scatter > 0:
        size = scatter if scatter < 1 and (p_value or 0) > TOO_GOOD_P_VALUE else math.sqrt(rise)
        bias = bias_from_bending(problem, point, root, size)
    misfit = lack_of_fit((uneven or end).problem, (uneven or end).point)
    evidence = Evidence(
        problem, point, verdict, p_value, scatter, alternatives, 1, weighted, bool(bias), misfit
    )
    findings = findings_for(evidence) + too_few_points(end.outputs)
    if bias is not None:
        point, root = point - bias.values, np.hstack([root, bias.root])
    point, breaks = verdict.breaks or (point, {})
    root = np.column_stack([root, *(each.step for each in breaks.values())])
    root, errors = spread_of(problem, values, root, verdict.undetermined)
    result = FitResult(
        **_description(problem, point),
        status=verdict.status,
        message=verdict.message
        or summary(findings, p_value, noise, end.uneven_outputs) + breaks_text(breaks),
        breaks={name: (each.low, each.high) for name, each in breaks.items()},
        errors=errors,
        chi2=chi2,
        p_value=p_value,
        covariance_root=root,
        scatter=scatter,
        rise=rise,
        discounted=discounted_rows(problem, values),
        findings=findings,
        remedy=verdict.remedy or (findings[0].remedy if findings else weighting_remedy(noise)),
        alternatives=alternatives,
        uneven=noise,
        weighted_at=(uneven.problem if uneven else problem).cost.data.weighted_at,
        pooled_dof=pooled_dof,
        lack_of_fit=misfit,
        bias=dict(zip(problem.names, bias.values.tolist(), strict=True)) if bias else {},
    )
    return with_steps(with_own_scatters([result], end.outputs)[0], response)


def bare_result(
    problem: Problem, point: Floats, chi2: float, status: Status, message: str
) -> FitResult:
    """A result with no errors to quote."""
    names, fixed = problem.request.model.parameters, problem.request.fixed
    return FitResult(
        **_description(problem, point),
        status=status,
        message=message,
        errors={name: 0.0 if name in fixed else math.nan for name in names},
        chi2=chi2,
        p_value=None,
        covariance_root=np.zeros((len(names), 0)),
    )


def _description(problem: Problem, point: Floats) -> dict[str, Any]:
    """The fields of a result that hold whatever the verdict."""
    request, path = problem.request, problem.monitor.snapshot()
    return {
        "model": request.model,
        "values": problem.named(point),
        "dof": problem.dof,
        "error_source": request.error_source,
        "solver": request.solver,
        "points": len(request.data),
        "skipped": request.data.skipped,
        "fixed": tuple(request.fixed),
        "trace": path.trace,
        "candidates": path.candidates,
        "noise": str(request.data.noise),
        "loss": request.loss,
        "ties": dict(request.ties),
    }


def spread_of(
    problem: Problem, values: Floats, free_root: Floats, undetermined: Sequence[str]
) -> tuple[Floats, dict[str, float]]:
    """The covariance's root and the errors of every parameter, from the root for the free ones."""
    names, tied = problem.request.model.parameters, problem.request.tied
    root = free_root
    if len(root) < len(names):
        root = np.zeros((len(names), free_root.shape[1]))
        root[problem.free] = free_root
    if tied is not None:
        tied.propagate(values, root)
        followers = tied.users_of(values, [names.index(name) for name in undetermined])
        undetermined = [*undetermined, *(names[index] for index in followers)]
    errors = dict(zip(names, lengths_of(root).tolist(), strict=True))
    return root, errors | dict.fromkeys(undetermined, math.nan)


def discounted_rows(problem: Problem, values: Floats) -> tuple[int, ...]:
    discounted = problem.cost.discounted(values)
    return () if discounted is None else problem.cost.data.table_rows(np.flatnonzero(discounted))
