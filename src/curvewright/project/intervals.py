"""The intervals, the R² and the comparisons of a member's result, each worked out once."""

from collections.abc import Hashable, Mapping
from threading import local
from weakref import WeakKeyDictionary

from curvewright.analysis import explained
from curvewright.analysis.accepted import Agreement, agreement
from curvewright.analysis.derived import Quantity
from curvewright.analysis.measurements import Measurement
from curvewright.analysis.uncertainty.intervals import Interval, Profiler
from curvewright.analysis.uncertainty.study import Fitted
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.result import FitResult
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import derived_of
from curvewright.project.inputs import request_of

_intervals: WeakKeyDictionary[FitResult, dict[Hashable, Interval]] = WeakKeyDictionary()
_agreements: WeakKeyDictionary[FitResult, dict[Hashable, Agreement | None]] = WeakKeyDictionary()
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
    wanted = _named(result, derived_of(dataset, result) if quantities is None else quantities)
    if missing := [each for each in wanted.values() if _key(each, level) not in known]:
        profiler, member = profiler_of(dataset, result, cancelled)
        for each in missing:
            known[_key(each, level)] = profiler.interval(each, level, member)
    found = {name: known[_key(each, level)] for name, each in wanted.items()}
    return {name: each for name, each in found.items() if each.exists}


def known_intervals(
    dataset: Dataset, result: FitResult, quantities: Mapping[str, Quantity]
) -> dict[str, Interval] | None:
    """None unless ``intervals_of`` has nothing left to work out."""
    known, level = _intervals.get(result, {}), dataset.project.level
    is_known = all(_key(each, level) in known for each in _named(result, quantities).values())
    return intervals_of(dataset, result, quantities=quantities) if is_known else None


def agreements_of(
    dataset: Dataset,
    result: FitResult,
    cancelled: CancelFlag | None,
    quantities: Mapping[str, Quantity],
) -> dict[str, Agreement]:
    """With each accepted value whose quantity the result has."""
    known, found = _agreements.setdefault(result, {}), {}
    for name, (quantity, accepted) in _compared(dataset, result, quantities).items():
        if (key := _key(quantity, accepted)) not in known:
            profiler, member = profiler_of(dataset, result, cancelled)
            known[key] = agreement(profiler, quantity, accepted, member)
        found[name] = known[key]
    return {name: each for name, each in found.items() if each is not None}


def r_squared_of(dataset: Dataset, result: FitResult) -> float:
    if result not in _r_squared:
        _r_squared[result] = explained.r_squared(request_of(dataset).data, result)
    return _r_squared[result]


def is_worked_out(dataset: Dataset, result: FitResult, quantities: Mapping[str, Quantity]) -> bool:
    """Whether the intervals, the agreements and R² would all come at once."""
    compared = _compared(dataset, result, quantities).values()
    return (
        result in _r_squared
        and all(_key(*each) in _agreements.get(result, {}) for each in compared)
        and known_intervals(dataset, result, quantities) is not None
    )


def _named(result: FitResult, quantities: Mapping[str, Quantity]) -> dict[str, str | Quantity]:
    derived = {name: each for name, each in quantities.items() if name not in result.values}
    return {**{name: name for name in result.values}, **derived}


def _compared(
    dataset: Dataset, result: FitResult, quantities: Mapping[str, Quantity]
) -> dict[str, tuple[str | Quantity, Measurement]]:
    named = _named(result, quantities)
    return {
        each.name: (named[each.name], Measurement(each.value, each.error))
        for each in dataset.fit.analyses.accepted
        if each.name in named
    }


def _key(quantity: str | Quantity, setting: Hashable) -> Hashable:
    if isinstance(quantity, str):
        return quantity, setting
    return quantity.tree, *quantity.inputs.items(), setting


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
