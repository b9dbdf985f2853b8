"""Which fits have the same points, and what their comparison says."""

import math
from collections.abc import Iterable, Sequence

from curvewright.analysis.comparison.refits import WholeFit
from curvewright.analysis.comparison.standings import Standing, compare
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.result import FitResult
from curvewright.fitting.verdict.wording import p_text
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import pin_edits
from curvewright.project.state import FitRecord
from curvewright.wording.finished import Finished
from curvewright.wording.rounding import rounded
from curvewright.wording.text import counted

_SIGNIFICANT = 0.05

Rivals = list[list[Dataset]]
"""Fits of the same points, each as its members, which are in one order."""


def record_of(fitted: Dataset) -> FitRecord:
    assert fitted.record is not None
    return fitted.record


def rival_title(fitted: Dataset) -> str:
    return fitted.member.name or pin_edits.title_of(fitted.model, record_of(fitted).result)


def standings_of(
    fits: Sequence[Sequence[Dataset]], cancelled: CancelFlag | None = None
) -> list[Standing]:
    pairs = ([(inputs.request_of(each), record_of(each).result) for each in fit] for fit in fits)
    return compare([*map(WholeFit, pairs)], cancelled)


def totals_of(members: Sequence[Dataset]) -> tuple[float, int]:
    """The χ² of a whole fit, and its degrees of freedom."""
    results: list[FitResult] = [record_of(each).result for each in members]
    results = results[:1] if results[0].joint else results
    return sum(each.chi2 for each in results), sum(each.dof for each in results)


def rivals_among(fits: Iterable[Sequence[Finished]]) -> list[Rivals]:
    """Members that are fitted apart are compared one by one, except with a global fit of them."""
    comparable = [it for it in fits if all(pin_edits.is_comparable(each.result) for each in it)]
    joint = {_points(it) for it in comparable if it[0].result.joint}
    found: dict[object, dict[object, list[Dataset]]] = {}
    for fit in comparable:
        for part in [fit] if _points(fit) in joint else ([each] for each in fit):
            members = sorted((each.dataset for each in part), key=lambda it: it.series.id)
            # A pin that is still the same as the fit on show is no rival of it.
            model = tuple(record_of(each).fingerprint for each in members)
            found.setdefault(_points(part), {}).setdefault(model, members)
    return [[*each.values()] for each in found.values() if len(each) > 1]


def _points(members: Sequence[Finished]) -> frozenset[object]:
    return frozenset((each.dataset.series.id, each.dataset.series.outputs) for each in members)


def criterion_text(value: float) -> str:
    return f"{value:.1f}".replace("-", "−") if math.isfinite(value) else "–"


def nested_test_words(standing: Standing, names: Sequence[tuple[int, str]]) -> tuple[str, str]:
    """For its cell, and in full."""
    test = standing.test
    if standing.result.failed:
        return f"Fit {standing.result.status}", standing.result.message
    if test is None:
        return "–", "No other fit here is a special case of it, so go by AICc or BIC."
    number, title = names[test.against]
    if test.p_value is None:
        return f"None valid against {number}", f"“{title}” is a special case of it. {test.caveat}"
    symbol = "F" if test.name == "F" else "Δχ²"
    figures = f"{symbol} = {rounded(test.statistic, digits=3)}, {p_text(test.p_value)}"
    verdict = "Better than" if test.p_value < _SIGNIFICANT else "No better than"
    words = (
        f"{verdict} “{title}”, given {counted(test.extra, 'more parameter')}"
        f" ({test.name.replace(' ', '-')} test: {figures}). {test.caveat}"
    )
    return f"Against {number}: {p_text(test.p_value)}{' (?)' * bool(test.caveat)}", words.strip()
