"""Whether the data bear out the sharing: a score test, which needs no further fit."""

from collections.abc import Sequence

from curvewright.fitting.joint.cost import JointProblem
from curvewright.fitting.joint.f_test import (
    Scatter,
    estimated_scatter,
    f_test,
    has_known_noise,
    scatter_of,
)
from curvewright.fitting.joint.members import Eliminated
from curvewright.fitting.joint.tangents import Tangents
from curvewright.fitting.noise.law import NoiseLaw
from curvewright.fitting.numerics import special
from curvewright.fitting.problem import MemberPoint
from curvewright.fitting.result import Action, Finding, Remedy
from curvewright.fitting.verdict.findings import FALSE_ALARM, POOR_P_VALUE
from curvewright.fitting.verdict.wording import p_text


def wrongly_shared(
    problem: JointProblem, blocks: Sequence[Eliminated], law: NoiseLaw | None
) -> Finding | None:
    """Names the shared parameter that the data sets disagree on most, if they clearly do.

    ``law`` is that of any noise which the weights do not follow.
    """
    members, shared = problem.cost.members, problem.names
    parts = [MemberPoint(m.problem, block.point) for m, block in zip(members, blocks, strict=True)]
    if not shared or problem.request.loss is not None:
        return None
    # A parameter at its limit pulls the cost down too, but not because the data sets disagree.
    locals_ = [
        block.local._replace(root=block.local.root * ((own.lower < at) & (at < own.upper)))
        for block, (own, at) in zip(blocks, parts, strict=True)
    ]
    tangents = Tangents.at(parts, locals_)
    if not tangents.costs.sum() > (1e-10 * problem.cost.signal) ** 2:
        return None
    now, scatter = tangents.span(shared), _scatter(tangents, [law] * len(parts))
    outside = {name for each in members for name in each.problem.request.constraints}
    tests = {}
    for name in (each for each in shared if each not in outside):
        freed = tangents.span([each for each in shared if each != name])
        if freed.rank > now.rank and (gain := tangents.gain(freed) - tangents.gain(now)) > 0:
            tests[name] = f_test(gain, now, freed, scatter)
    clear = [name for name, test in tests.items() if test.p_value < FALSE_ALARM / len(tests)]
    if not clear:
        return None
    name = min(clear, key=lambda each: (tests[each].p_value, -tests[each].statistic))
    message = (
        f"{name} differs between the data sets ({p_text(tests[name].p_value)}). "
        "Either it should not be shared, or the model is wrong for them."
    )
    value = next(own.named(at)[name] for own, at in parts if name in own.names)
    return Finding(
        "should-not-be-shared",
        message,
        Remedy(Action.STOP_SHARING, f"Stop sharing {name}", {name: value}),
    )


def _scatter(tangents: Tangents, laws: Sequence[NoiseLaw | None]) -> Scatter:
    """About each data set's own best curve. A given σ that even those miss is no yardstick."""
    apart = tangents.apart
    dof = tangents.counts.sum() - apart.rank
    if has_known_noise(tangents) and dof > 0:
        left = max(tangents.costs.sum() - tangents.gain(apart), 0.0)
        if special().chdtrc(dof, left) < POOR_P_VALUE:
            return estimated_scatter(tangents, apart, laws)
    return scatter_of(tangents, apart, laws)
