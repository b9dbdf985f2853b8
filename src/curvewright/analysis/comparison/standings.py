"""Sets fits of the same points side by side: their criteria, and a test where one is valid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from curvewright.analysis.comparison.criteria import criteria, free_count, rounding_floor
from curvewright.analysis.comparison.nesting import Fitted, Nesting, nesting
from curvewright.analysis.needs import require
from curvewright.errors import Cancelled
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import ErrorSource, FitError, FitResult, Status
from curvewright.fitting.run import run_fit

_POOR_FIT = 0.001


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


def compare(fits: Sequence[Fitted], cancelled: CancelFlag | None = None) -> list[Standing]:
    """In the order given. Raises ``FitError`` unless all have the same points and errors."""
    if not fits:
        return []
    first = fits[0][0]
    if not all(_same_basis(first, request) for request, _ in fits[1:]):
        raise FitError("Fits can be compared only if they have the same points and errors.")
    for _, result in fits:
        require("compare", result)
    results, fits = [result for _, result in fits], _on_common_weights(fits, cancelled)
    floor = rounding_floor(fits[0][0].data)
    scores = np.array([criteria(result, floor) for _, result in fits])
    counts = ~np.array([[result.failed] for _, result in fits]) & np.isfinite(scores)
    best = scores.min(axis=0, where=counts, initial=math.inf)
    deltas = np.subtract(scores, best, out=np.full_like(scores, math.nan), where=counts)
    support = np.exp(-deltas[:, 0] / 2)
    weights = support / (np.nansum(support) or 1)
    rows = np.column_stack([scores, deltas, weights]).tolist()
    return [
        Standing(result, free_count(fit[1]), aicc, bic, by_aicc, by_bic, weight, test)
        for result, fit, (aicc, bic, by_aicc, by_bic, weight) in zip(
            results, fits, rows, strict=True
        )
        for test in [_closest_test(fit, fits, floor, cancelled)]
    ]


def _on_common_weights(fits: Sequence[Fitted], cancelled: CancelFlag | None) -> Sequence[Fitted]:
    """Where σ depends on the curve, the criteria and tests need all the fits redone with one σ.

    It is that of the largest model that misses nothing.
    """

    def trust(fit: Fitted) -> tuple[bool, bool, int]:
        has_pattern = any(each.code == "residual-pattern" for each in fit[1].findings)
        return not fit[1].failed, not has_pattern, free_count(fit[1])

    request, lead = max(fits, key=trust)
    if all(result.weighted_at is None for _, result in fits):
        return fits
    data = request.data.as_weighted_in(lead)
    data = replace(data, law=None, sigma_minus=None, replicates=None, spread=None)
    if data.sigma is None:
        data = replace(data, sigma=np.ones(len(data)), relative=True)
    refits = []
    for request, result in fits:
        start = {name: result.values[name] for name in request.free}
        if not result.failed:
            request = replace(request, data=data, start=start, solver="lm", weights=None)
            if (result := run_fit(request, cancelled=cancelled)).status == Status.CANCELLED:
                raise Cancelled
        refits.append((request, result))
    return refits


def _same_basis(one: FitRequest, other: FitRequest) -> bool:
    parts = ((getattr(one.data, f.name), getattr(other.data, f.name)) for f in fields(one.data))
    return (one.loss, one.error_source) == (other.loss, other.error_source) and all(
        mine is theirs or np.array_equal(mine, theirs) for mine, theirs in parts
    )


def _closest_test(
    larger: Fitted, fits: Sequence[Fitted], floor: float, cancelled: CancelFlag | None
) -> NestedTest | None:
    """A test that is valid goes before a closer one that is not."""
    invalid = None
    for index in sorted(range(len(fits)), key=lambda index: -len(fits[index][0].free)):
        smaller = fits[index]
        if larger[1].failed or smaller[1].failed:
            continue
        if (kind := nesting(smaller, larger, cancelled)) != Nesting.NONE:
            test = _test(index, smaller, larger, kind, floor)
            if test.p_value is not None:
                return test
            invalid = invalid or test
    return invalid


def _test(index: int, smaller: Fitted, larger: Fitted, kind: Nesting, floor: float) -> NestedTest:
    from scipy.special import chdtrc, fdtrc

    small, large = smaller[1], larger[1]
    extra = free_count(large) - free_count(small)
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


def _why_invalid(smaller: Fitted, larger: Fitted, kind: Nesting, gain: float) -> str:
    result = larger[1]
    if kind == Nesting.DEGENERATE:
        return "In that special case a parameter has no effect, so no test holds. Go by BIC."
    if result.loss is not None:
        return "No test holds for a robust loss."
    if smaller[0].constraints != larger[0].constraints:
        return "The two use different outside values, so no test holds."
    if result.dof < 1:
        return "There are no spare points to test with."
    if gain < -0.01 * result.chi2 / result.dof:
        return "It fits worse than its special case, so it is not at its best minimum."
    return ""
