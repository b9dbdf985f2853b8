"""The result of a global fit: one verdict, and each data set's share of the values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.joint.cost import JointProblem, stacked
from curvewright.fitting.joint.members import Eliminated, MemberProblem, shared_names
from curvewright.fitting.joint.search import Minimum
from curvewright.fitting.joint.sharing_check import wrongly_shared
from curvewright.fitting.linearisation import Spectrum
from curvewright.fitting.monitor import Monitor
from curvewright.fitting.noise.outputs import too_few_points, with_own_scatters
from curvewright.fitting.noise.settling import Settled, local_evidence
from curvewright.fitting.noise.shared_shifts import response_of, with_steps
from curvewright.fitting.noise.uneven import noise_root
from curvewright.fitting.noise.wording import weighting_remedy
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.reporting import bare_result, discounted_rows, spread_of
from curvewright.fitting.result import (
    Alternative,
    ErrorSource,
    Finding,
    FitResult,
    Joint,
    Remedy,
    Status,
    UnevenNoise,
)
from curvewright.fitting.verdict import findings
from curvewright.fitting.verdict.findings import Evidence
from curvewright.fitting.verdict.replicates import lack_of_fit
from curvewright.fitting.verdict.status import Verdict, judge
from curvewright.fitting.verdict.wording import figure

_MOST_NAMED = 3
_UNEQUAL = 1.5
_SYMPTOMS = (*findings.MISFITS, "poor-fit", "odd-scatter", "outlier")
_GRAVITY = (Status.CONVERGED, Status.UNDETERMINED, Status.STALLED, Status.DIVERGED)


def _gathered(
    members: Sequence[MemberProblem], shares: Sequence[FitResult]
) -> dict[str, FitResult]:
    return {member.name: share for member, share in zip(members, shares, strict=True)}


def _bare_shares(
    members: Sequence[MemberProblem],
    points: Sequence[Floats],
    chi2: float,
    monitor: Monitor,
    watched: int,
) -> Iterator[FitResult]:
    requests = [each.problem.request for each in members]
    dof = sum(each.dof for each in members) - len(members[0].sharing.names)
    count, shared = sum(len(each.data) for each in requests), shared_names(requests)
    for index, (member, point) in enumerate(zip(members, points, strict=True)):
        problem = replace(member.problem, monitor=monitor) if index == watched else member.problem
        bare = bare_result(problem, point, chi2, Status.CANCELLED, "")
        joint = Joint(shared, len(members), bare.points)
        yield replace(bare, dof=dof, points=count, joint=joint)


def stopped_results(
    members: Sequence[MemberProblem], monitor: Monitor, watched: int
) -> dict[str, FitResult]:
    """Only the watched data set has values of its own to offer."""
    points = [np.full(len(each.shared), math.nan) for each in members]
    message = "The global fit was stopped before the first step."
    if monitor.best is not None:
        lead, message = members[watched], "Stopped. These are the best values so far."
        points[watched] = monitor.best[lead.problem.free]
        for member, point in zip(members, points, strict=True):
            point[member.shared] = lead.offer(points[watched])[member.places]
    shares = _bare_shares(members, points, monitor.best_chi2, monitor, watched)
    return _gathered(members, [replace(each, message=message) for each in shares])


def results_at(end: Settled[JointProblem], rivals: Sequence[Minimum]) -> dict[str, FitResult]:
    problem, point, verdict, uneven, outputs = end
    members, watched = problem.cost.members, problem.watched
    values, chi2 = problem.values(point), max(verdict.local.value, 0.0)
    blocks = problem.cost.blocks_at(values)
    points = [block.point for block in blocks]
    own = [judge(m.own_problem(p), p[~m.shared]) for m, p in zip(members, points, strict=True)]
    gravest = max(own, key=lambda each: _GRAVITY.index(each.status))
    if _GRAVITY.index(verdict.status) >= _GRAVITY.index(gravest.status):
        gravest = verdict
    opening = f"Global fit of {len(members):,} data sets. "
    blamed = "" if gravest is verdict else f"{members[own.index(gravest)].name}: "
    shares = []
    bare = _bare_shares(members, points, chi2, problem.monitor, watched)
    for share, block, its in zip(bare, blocks, own, strict=True):
        assert share.joint is not None
        shares.append(
            replace(
                share,
                status=gravest.status,
                message=opening + blamed + gravest.message,
                remedy=_if_its_own(gravest.remedy, share) if gravest in (verdict, its) else None,
                joint=replace(share.joint, chi2=block.local.value, doubt=its.message),
            )
        )
    if gravest.status in (Status.DIVERGED, Status.STALLED):
        return _gathered(members, shares)

    scatter, p_value, rise, pooled_dof = end.calibration(chi2)
    if (
        response := response_of(problem, point, end.uneven.problem if end.uneven else None)
    ) and p_value is not None:
        p_value = response.p_value(problem, values, chi2)
    informed = problem.cost.informed_blocks(values)
    spectrum = stacked(members, informed).spectrum()
    first = members[0].problem
    others = [Alternative(first.named(each.points[0]), each.value) for each in rivals]
    misfit = lack_of_fit((uneven or end).problem, (uneven or end).point)
    evidence = Evidence(problem, point, verdict, p_value, scatter, others, lack_of_fit=misfit)
    common = findings.findings_for(evidence, findings.OF_THE_MINIMUM) + too_few_points(outputs)
    weighted = uneven.problem.parts(uneven.point) if uneven else problem.parts(point)
    doubts = [
        _own_findings(member, block, its, evidence, len(members), uneven and (part, uneven.noise))
        for member, block, its, part in zip(members, blocks, own, weighted, strict=True)
    ]
    law = uneven.noise.law if uneven and end.needs_sandwich else None
    if disagreement := wrongly_shared(problem, blocks, law):
        # The shared curve misses the points, and all that is seen in the residuals follows.
        common = (disagreement, *(each for each in common if each.code not in _SYMPTOMS))
        doubts = [[each for each in found if each.code not in _SYMPTOMS] for found in doubts]
    roots = _sandwich_roots(end, informed, spectrum) if end.needs_sandwich else None
    doubted = [index for index, found in enumerate(doubts) if found]
    for index, member in enumerate(members):
        share = _with_errors(shares[index], member, informed[index], spectrum, rise, verdict)
        noise = uneven and uneven.noise
        if noise and roots:
            noise = replace(noise, classical_root=share.covariance_root)
            unfixed = [name for name, error in share.errors.items() if math.isnan(error)]
            own_values = member.problem.values(points[index])
            root, errors = spread_of(member.problem, own_values, roots[index], unfixed)
            share = replace(share, errors=errors, covariance_root=root)
        found = [_for_member(each, member, index, rivals) for each in common]
        found = [replace(each, remedy=_if_its_own(each.remedy, share)) for each in found]
        found += _named(members, doubts, doubted, index)
        if "residual-pattern" in {each.code for each in found}:
            found = [each for each in found if each.code != "lack-of-fit"]
            # Larger errors would only hide a wrong model, or a parameter that is not common.
            found = [replace(f, remedy=None) if f.code == "poor-fit" else f for f in found]
        assert share.joint is not None
        doubt = own[index].message or next((each.message for each in doubts[index]), "")
        shares[index] = replace(
            share,
            errors=share.errors | dict.fromkeys(own[index].undetermined, math.nan),
            message=share.message
            if share.failed
            else opening + findings.summary(found, p_value, noise, end.uneven_outputs),
            p_value=p_value,
            scatter=scatter,
            findings=tuple(found),
            remedy=share.remedy or (found[0].remedy if found else weighting_remedy(noise)),
            uneven=noise,
            weighted_at=weighted[index].data.weighted_at,
            pooled_dof=pooled_dof,
            lack_of_fit=misfit,
            joint=replace(share.joint, doubt=doubt),
        )
    shares = with_own_scatters(shares, outputs)
    return _gathered(members, [with_steps(it, response, n) for n, it in enumerate(shares)])


def _with_errors(
    share: FitResult,
    member: MemberProblem,
    block: Eliminated,
    shared: Spectrum,
    rise: float,
    verdict: Verdict,
) -> FitResult:
    """An own parameter's error is its error with the shared ones held, and its response to them."""
    problem, values = member.problem, member.problem.values(block.point)
    carried = block.response @ shared.inverse_root
    free_root = np.hstack([carried, block.own_root]) * math.sqrt(rise)
    drifts = np.abs(block.response @ (shared.null_directions / shared.scale).T).T
    drifts *= block.local.norms
    is_open = (drifts > 1e-5 * drifts.max(axis=1, keepdims=True, initial=0.0)).any(axis=0)
    if verdict.undetermined:
        sizes = np.linalg.norm(carried, axis=1)
        is_open |= (sizes * math.sqrt(rise) > np.abs(block.point)) & (
            sizes > 10 * np.linalg.norm(block.own_root, axis=1)
        )
    unfixed = [name for name, it in zip(problem.names, is_open & ~member.shared, strict=True) if it]
    unfixed += [name for name in verdict.undetermined if name in problem.names]
    root, errors = spread_of(problem, values, free_root, unfixed)
    rows = discounted_rows(problem, values)
    return replace(share, errors=errors, covariance_root=root, rise=rise, discounted=rows)


def _sandwich_roots(
    end: Settled[JointProblem], blocks: Sequence[Eliminated], shared: Spectrum
) -> list[Floats]:
    """For each data set, under uneven noise. Its own points move all its parameters, and the
    others' points move them through the shared ones."""
    assert end.uneven is not None
    parts = zip(
        end.problem.parts(end.point), end.uneven.problem.parts(end.uneven.point), strict=True
    )
    noises = [noise_root(own, weighted.data, end.uneven.noise.scatter) for own, weighted in parts]
    covariance = shared.inverse_root @ shared.inverse_root.T
    pushes = [covariance @ (noise @ b.response).T for noise, b in zip(noises, blocks, strict=True)]
    total, roots = sum(push @ push.T for push in pushes), []
    for block, noise, push in zip(blocks, noises, pushes, strict=True):
        sizes = np.sqrt(np.diagonal(total)).clip(1e-300)
        variances, axes = np.linalg.eigh((total - push @ push.T) / sizes / sizes[:, None])
        others = sizes[:, None] * axes * np.sqrt(variances.clip(0))
        own = block.own_root @ (noise @ block.own_root).T + block.response @ push
        roots.append(np.hstack([own, block.response @ others]))
    return roots


def _own_findings(
    member: MemberProblem,
    block: Eliminated,
    verdict: Verdict,
    whole: Evidence,
    count: int,
    uneven: tuple[MemberPoint, UnevenNoise] | None,
) -> list[Finding]:
    """The data sets divide each rate of false alarms among them."""
    problem, point = member.own_problem(block.point), block.point[~member.shared]
    chi2, scatter, weighted = block.local.value, whole.scatter, None
    if uneven is not None:
        (reweighted, at), noise = uneven
        own, start = reweighted.holding(member.shared, at), at[~member.shared]
        weighted = local_evidence(own, start, noise.is_counted, count)
        chi2, scatter = own.value(start), noise.scatter
    evidence = Evidence(problem, point, verdict, None, scatter, (), count, weighted)
    evidence.lack_of_fit = whole.lack_of_fit
    found = list(findings.findings_for(evidence, findings.OF_THE_POINTS))
    if not found and (message := _odd_scatter(problem, point, chi2, scatter, count)):
        found.append(Finding("odd-scatter", message))
    return found


def _odd_scatter(problem: Problem, point: Floats, chi2: float, scatter: float, count: int) -> str:
    """One data set's χ² can hide among many. Without σ, the fit takes all to be equally noisy."""
    request, alarm = problem.request, findings.POOR_P_VALUE / 4 / count
    if request.error_source == ErrorSource.GIVEN:
        expected = problem.cost.expectation(problem.values(point), problem.free)
        ratio = math.sqrt(chi2 / expected.mean) if expected else 1.0
        is_odd = expected is not None and ratio > 1.01 and expected.p_value(chi2) < alarm
        return f"The scatter is {figure(ratio, 2)}× what its errors allow." if is_odd else ""
    if request.loss or problem.dof < 3 or not scatter > 1e-12 * problem.cost.signal:
        return ""
    ratio = math.sqrt(chi2 / problem.dof) / scatter
    chance = Expectation(problem.dof, 2 * problem.dof).p_value(chi2 / scatter**2)
    if 1 / _UNEQUAL < ratio < _UNEQUAL or alarm < chance < 1 - alarm:
        return ""
    return (
        f"The scatter is {figure(ratio, 2)}× that of the whole, so the errors mislead. "
        "Give each data set errors of its own size."
    )


def _named(
    members: Sequence[MemberProblem],
    doubts: Sequence[list[Finding]],
    doubted: list[int],
    shown: int,
) -> list[Finding]:
    """The findings of the data set on show, with their remedies, and then a few of the others'."""
    found = [replace(f, message=f"{members[shown].name}: {f.message}") for f in doubts[shown]]
    others = [index for index in doubted[: _MOST_NAMED + 1] if index != shown][:_MOST_NAMED]
    found += [
        Finding(doubts[i][0].code, f"{members[i].name}: {doubts[i][0].message}") for i in others
    ]
    if left := len(doubted) - len(others) - bool(doubts[shown]):
        found.append(Finding("more-data-sets", f"There is doubt about {left:,} more of them."))
    return found


def _if_its_own(remedy: Remedy | None, share: FitResult) -> Remedy | None:
    """One that names a shared parameter is of use only where the formula has it."""
    return remedy if remedy and remedy.values.keys() <= share.values.keys() else None


def _for_member(
    finding: Finding, member: MemberProblem, index: int, rivals: Sequence[Minimum]
) -> Finding:
    if finding.code != "rival-minimum" or finding.remedy is None:
        return finding
    values: Mapping[str, float] = member.problem.named(rivals[0].points[index])
    return replace(finding, remedy=replace(finding.remedy, values=values))
