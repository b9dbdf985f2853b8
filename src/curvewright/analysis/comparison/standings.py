"""Sets fits of the same points side by side: their criteria, and a test where one is valid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from curvewright.analysis.comparison.criteria import criteria, rounding_floor
from curvewright.analysis.comparison.differences import Hypotheses
from curvewright.analysis.comparison.nesting import Nesting, nesting, only_shares_more
from curvewright.analysis.comparison.refits import Refit, WholeFit, parts_of
from curvewright.analysis.needs import require
from curvewright.analysis.uncertainty.study import Fitted
from curvewright.errors import Cancelled, InputError
from curvewright.fitting.joint.f_test import estimated_scatter
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.problem import MemberPoint
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import ErrorSource, FitError, FitResult, Status
from curvewright.fitting.run import run
from curvewright.fitting.verdict.findings import MISFITS

_POOR_FIT = 0.001
_UNEQUAL = 3.0
"""The ratio of the members' scatters from which it is worth weighting them."""


@dataclass(frozen=True)
class NestedTest:
    """Whether a fit's further parameters do more for it than chance would."""

    against: int
    """The place, among the fits compared, of the special case."""
    extra: int
    """How many parameters it has more."""
    name: str = ""
    """``F`` where the errors come from the scatter, and else ``likelihood ratio``."""
    statistic: float = math.nan
    p_value: float | None = None
    """The chance of so large a gain if the special case were true. None if no test is valid."""
    caveat: str = ""
    """Why there is no p-value, or why it should be read with care."""


@dataclass(frozen=True, eq=False)
class Standing:
    result: FitResult
    """For several members, one of theirs with the χ² and the counts of all."""
    parameters: int
    """The free ones."""
    aicc: float
    bic: float
    delta_aicc: float
    delta_bic: float
    """These two are above the best converged fit, and NaN for a fit that failed."""
    weight: float
    """Akaike's: its share of the support among these fits."""
    test: NestedTest | None
    """Against the largest of the other fits that is a special case of it, if any is."""


def compare(
    given: Sequence[Fitted | WholeFit], cancelled: CancelFlag | None = None
) -> list[Standing]:
    """In the order given. Raises ``FitError`` unless all have the same points and errors."""
    fits = [each if isinstance(each, WholeFit) else WholeFit([each]) for each in given]
    if not fits:
        return []
    for fit in fits:
        require("compare", fit.result)
        if fit.result.joint and fit.result.joint.datasets != len(fit.members):
            raise FitError("A global fit has the χ² of all its data sets, so compare the whole.")
        mine, theirs = fits[0].requests, fit.requests
        if len(mine) != len(theirs) or not all(map(_same_basis, mine, theirs)):
            raise FitError("Fits can be compared only if they have the same points and errors.")
    if len({each.error_source for each in fits[0].requests}) > 1:
        raise FitError("Only some of the data sets have errors. Give errors to all, or to none.")
    refits = _on_common_weights(fits, cancelled)
    floor = sum(rounding_floor(each.data) for each in refits[0].requests)
    scores = np.array([criteria(each.result, floor, each.free_count) for each in refits])
    counts = ~np.array([[each.result.failed] for each in refits]) & np.isfinite(scores)
    best = scores.min(axis=0, where=counts, initial=math.inf)
    deltas = np.subtract(scores, best, out=np.full_like(scores, math.nan), where=counts)
    support = np.exp(-deltas[:, 0] / 2)
    weights = support / (np.nansum(support) or 1)
    rows = np.column_stack([scores, deltas, weights]).tolist()
    return [
        Standing(fit.result, fit.free_count, aicc, bic, by_aicc, by_bic, weight, test)
        for fit, refit, (aicc, bic, by_aicc, by_bic, weight) in zip(fits, refits, rows, strict=True)
        for test in [_closest_test(fit, refit, refits, floor, cancelled)]
    ]


def _on_common_weights(fits: list[WholeFit], cancelled: CancelFlag | None) -> list[WholeFit]:
    """Where σ depends on the curve, or the members differ in their scatter, the criteria and tests
    need all the fits redone with one set of weights: that of the largest model that misses nothing.
    """

    def trust(fit: WholeFit) -> tuple[bool, bool, int]:
        has_pattern = any(each.code in MISFITS for each in fit.result.findings)
        return not fit.result.failed, not has_pattern, fit.free_count

    lead, data = max(fits, key=trust), []
    for request, result in lead.members:
        own = request.data.as_weighted_in(result)
        own = replace(own, law=None, sigma_minus=None, replicates=None, spread=None)
        if own.sigma is None and own.noise == Noise.GAUSSIAN:
            own = replace(own, sigma=np.ones(len(own)), relative=True)
        data.append(own)
    evened = _with_equal_scatter(lead, data, cancelled)
    if not evened and all(it.weighted_at is None for fit in fits for _, it in fit.members):
        return fits
    return [it if it.result.failed else _refitted(it, evened or data, cancelled) for it in fits]


def _with_equal_scatter(
    lead: WholeFit, data: list[Observations], cancelled: CancelFlag | None
) -> list[Observations] | None:
    """Each member with errors of its own size. None unless those are clearly unequal."""
    if len(data) == 1 or lead.result.failed or lead.result.error_source != ErrorSource.SCATTER:
        return None
    with fitting_numerics():
        monitor = Monitor(cancelled=cancelled)
        pairs = zip(parts_of(lead.members, monitor), data, strict=True)
        parts = [MemberPoint(problem.on_data(own), point) for (problem, point), own in pairs]
        if not all(each.problem.cost.is_plain for each in parts):
            return None
        tangents = Refit.of(parts, lead.shared, monitor).tangents
        sizes = np.sqrt(estimated_scatter(tangents, tangents.apart, [None] * len(data)).variances)
    if not sizes.max() > _UNEQUAL * sizes.min():
        return None
    return [replace(it, sigma=size * it.sigma) for it, size in zip(data, sizes, strict=True)]


def _refitted(fit: WholeFit, data: list[Observations], cancelled: CancelFlag | None) -> WholeFit:
    requests = {}
    for index, ((request, result), own) in enumerate(zip(fit.members, data, strict=True)):
        start = {name: result.values[name] for name in request.free}
        requests[f"{index + 1}"] = replace(
            request, data=own, start=start, solver="lm", weights=None
        )
    results = run(requests, cancelled=cancelled)
    if any(each.status == Status.CANCELLED for each in results.results.values()):
        raise Cancelled
    return WholeFit([(requests[name], results[name]) for name in requests])


def _same_basis(one: FitRequest, other: FitRequest) -> bool:
    parts = ((getattr(one.data, f.name), getattr(other.data, f.name)) for f in fields(one.data))
    return (one.loss, one.error_source) == (other.loss, other.error_source) and all(
        mine is theirs or np.array_equal(mine, theirs) for mine, theirs in parts
    )


def _closest_test(
    as_given: WholeFit,
    larger: WholeFit,
    fits: Sequence[WholeFit],
    floor: float,
    cancelled: CancelFlag | None,
) -> NestedTest | None:
    """A test that is valid goes before a closer one that is not."""
    invalid = None
    for index in sorted(range(len(fits)), key=lambda index: -fits[index].free_count):
        smaller = fits[index]
        if larger.result.failed or smaller.result.failed:
            continue
        if (kind := nesting(smaller, larger, cancelled)) != Nesting.NONE:
            test = _test(index, smaller, larger, kind, floor)
            if test.p_value is not None and only_shares_more(smaller, larger):
                return _as_a_difference(test, as_given, smaller.shared, cancelled)
            if test.p_value is not None:
                return test
            invalid = invalid or test
    return invalid


def _as_a_difference(
    test: NestedTest, larger: WholeFit, shared: Sequence[str], cancelled: CancelFlag | None
) -> NestedTest:
    """The very test of “Does this differ?”, so that one question has one answer."""
    members = {str(index): each for index, each in enumerate(larger.members)}
    tested = [name for name in shared if name not in larger.shared]
    try:
        with fitting_numerics():
            monitor = Monitor(cancelled=cancelled)
            found = Hypotheses(members, list(larger.shared), tested, monitor).test()[0]
    except InputError as error:
        return NestedTest(test.against, test.extra, caveat=str(error))
    return replace(test, statistic=found.statistic, p_value=found.p_value)


def _test(
    index: int, smaller: WholeFit, larger: WholeFit, kind: Nesting, floor: float
) -> NestedTest:
    from scipy.special import chdtrc, fdtrc

    small, large = smaller.result, larger.result
    extra = larger.free_count - smaller.free_count
    gain = max(small.chi2, floor) - max(large.chi2, floor)
    if reason := _why_invalid(smaller, larger, kind, gain):
        return NestedTest(index, extra, caveat=reason)
    gain, caveat = max(gain, 0.0), ""
    if kind == Nesting.AT_LIMIT:
        caveat = "The special case lies on a limit, so the true p is smaller."
    if large.p_value is not None and large.p_value < _POOR_FIT and large.rise == 1:
        caveat = "The test takes the larger model and the errors to be right, but its χ² is poor."
    if large.error_source == ErrorSource.GIVEN:
        p_value = float(chdtrc(extra, gain))
        return NestedTest(index, extra, "likelihood ratio", gain, p_value, caveat)
    ratio = gain / extra / (max(large.chi2, floor) / large.dof)
    return NestedTest(index, extra, "F", ratio, float(fdtrc(extra, large.dof, ratio)), caveat)


def _why_invalid(smaller: WholeFit, larger: WholeFit, kind: Nesting, gain: float) -> str:
    result = larger.result
    if kind == Nesting.DEGENERATE:
        return "In that special case a parameter has no effect, so no test holds. Go by BIC."
    if result.loss is not None:
        return "No test holds for a robust loss."
    if [it.constraints for it in smaller.requests] != [it.constraints for it in larger.requests]:
        return "The two use different outside values, so no test holds."
    if result.dof < 1:
        return "There are no spare points to test with."
    if gain < -0.01 * result.chi2 / result.dof:
        return "It fits worse than its special case, so it is not at its best minimum."
    return ""
