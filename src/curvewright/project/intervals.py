"""The intervals and the R² of a member's result, each worked out once."""

from collections.abc import Hashable, Mapping
from threading import local
from weakref import WeakKeyDictionary

from curvewright.analysis import explained
from curvewright.analysis.derived import Quantity
from curvewright.analysis.uncertainty.intervals import Interval, Profiler
from curvewright.analysis.uncertainty.study import Fitted
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.result import FitResult
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import derived_of
from curvewright.project.inputs import request_of

_intervals: WeakKeyDictionary[FitResult, dict[Hashable, Interval]] = WeakKeyDictionary()
_r_squared: WeakKeyDictionary[FitResult, float] = WeakKeyDictionary()
_latest = local()
"""Each thread keeps the profiler of the global fit that it last worked on, for the next member."""


def intervals_of(
    dataset: Dataset,
    result: FitResult,
    cancelled: CancelFlag | None = None,
    quantities: Mapping[str, Quantity] | None = None,
) -> dict[str, Interval]:
    """At the project's level, of each parameter and derived quantity that has one.

    ``result`` is the member's current one. ``quantities`` saves deriving them again.
    """
    known, level = _intervals.setdefault(result, {}), dataset.project.level
    wanted = _wanted(dataset, result, quantities)
    if missing := {key: each for key, each in wanted.values() if key not in known}:
        profiler, member = profiler_of(dataset, result, cancelled)
        for key, quantity in missing.items():
            known[key] = profiler.interval(quantity, level, member)
    return {name: known[key] for name, (key, _) in wanted.items() if known[key].exists}


def known_intervals(
    dataset: Dataset, result: FitResult, quantities: Mapping[str, Quantity]
) -> dict[str, Interval] | None:
    """None unless ``intervals_of`` has nothing left to work out."""
    known, wanted = _intervals.get(result, {}), _wanted(dataset, result, quantities)
    is_known = all(key in known for key, _ in wanted.values())
    return intervals_of(dataset, result, quantities=quantities) if is_known else None


def _wanted(
    dataset: Dataset, result: FitResult, quantities: Mapping[str, Quantity] | None
) -> dict[str, tuple[Hashable, str | Quantity]]:
    """Each with what its interval depends on."""
    level = dataset.project.level
    quantities = derived_of(dataset, result) if quantities is None else quantities
    wanted: dict[str, tuple[Hashable, str | Quantity]] = {
        name: ((name, level), name) for name in result.values
    }
    for name, each in quantities.items():
        wanted.setdefault(name, ((each.tree, *each.inputs.items(), level), each))
    return wanted


def profiler_of(
    dataset: Dataset, result: FitResult, cancelled: CancelFlag | None = None
) -> tuple[Profiler, int]:
    """With the member's place in it."""
    if result.joint is None:
        return Profiler([(request_of(dataset), result)], cancelled), 0
    if result not in getattr(_latest, "places", ()):
        fitted = fitted_members(dataset, result)
        _latest.profiler = Profiler(fitted)
        _latest.places = {each: place for place, (_, each) in enumerate(fitted)}
    _latest.profiler.cancelled = cancelled
    return _latest.profiler, _latest.places[result]


def fitted_members(dataset: Dataset, result: FitResult) -> list[Fitted]:
    """This one, and then the others if the fit is a global one."""
    others = (each for each in dataset.members if each is not dataset) if result.joint else ()
    partners = [(request_of(each), each.record.result) for each in others if each.record]
    return [(request_of(dataset), result), *partners]


def r_squared_of(dataset: Dataset, result: FitResult) -> float:
    if result not in _r_squared:
        _r_squared[result] = explained.r_squared(request_of(dataset).data, result)
    return _r_squared[result]


def known_r_squared(result: FitResult) -> float | None:
    return _r_squared.get(result)
