"""How a computed column moves with each measurement behind it, to first order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.data.groups import Groups

if TYPE_CHECKING:
    from curvewright.fitting.linear_map import LinearMap

SHARPENING = "#sharpening"
"""Among the shared errors of a column for a fit: how far it is from its unblurred readings."""
Step = Callable[["LinearMap"], "LinearMap"]
_Key = TypeVar("_Key")
_Value = TypeVar("_Value", Floats, "LinearMap")


@dataclass(frozen=True)
class Source:
    """A column whose cells have independent errors."""

    sheet: str
    name: str
    sigma: Floats = field(compare=False)


@dataclass(frozen=True)
class Moves:
    """Going back to the measurements counts an error once, however many ways it comes in by."""

    own: Mapping[Source, Floats] = field(default_factory=dict)
    """The slope of each row by the source's cell in the same row."""
    mixed: Mapping[Source, "LinearMap"] = field(default_factory=dict)
    """What comes from other rows, or from another table."""
    shared: Mapping[str, Floats] = field(default_factory=dict)
    """How far the rows move with each independent error of a fit."""

    def __bool__(self) -> bool:
        return bool(self.own or self.mixed or self.shared)

    def __add__(self, other: "Moves") -> "Moves":
        return Moves(
            _added(self.own, other.own),
            _added(self.mixed, other.mixed),
            _added(self.shared, other.shared),
        )

    def scaled(self, slopes: Floats) -> "Moves":
        return Moves(
            {source: _product(slopes, it) for source, it in self.own.items()},
            {source: it.scaled(slopes) for source, it in self.mixed.items()},
            {source: _product(slopes, it) for source, it in self.shared.items()},
        )

    def through(self, step: Step) -> "Moves":
        if not self:
            return self
        from curvewright.fitting.linear_map import LinearMap

        shared = {
            source: step(LinearMap.of(np.nan_to_num(shift)[:, None])).apply(np.ones(1))
            for source, shift in self.shared.items()
        }
        return Moves({}, {source: step(it) for source, it in self.maps.items()}, shared)

    @property
    def maps(self) -> dict[Source, "LinearMap"]:
        from curvewright.fitting.linear_map import LinearMap

        own = {source: LinearMap.identity(len(it)).scaled(it) for source, it in self.own.items()}
        return _added(own, self.mixed)

    @property
    def shifts(self) -> dict[Source, Floats]:
        """How far each row moves when the source's cell in that row moves by its σ."""
        return {source: _product(slopes, source.sigma) for source, slopes in self.own.items()}

    def sigma(self, count: int, directions: Mapping[str, Floats]) -> Floats:
        """Without the shared errors. ``directions`` are those of a ``Listing``."""
        shifts = {source.name: it for source, it in self.shifts.items() if source not in self.mixed}
        parts = _with_directions(shifts, directions)
        for source, moves in self.maps.items() if self.mixed else ():
            if source in self.mixed:
                parts.append(np.sqrt(moves.variances(source.sigma)))
        return reduce(np.hypot, parts, np.zeros(count))


class Outcome(NamedTuple):
    values: Floats
    moves: Callable[[], Moves]
    """Called only if the errors are wanted."""

    def times(self, factor: float) -> "Outcome":
        slopes = np.broadcast_to(factor, len(self.values))
        return Outcome(factor * self.values, lambda: self.moves().scaled(slopes))

    def at_row(self, row: int) -> "Outcome":
        def step(errors: "LinearMap") -> "LinearMap":
            return errors.common(np.eye(1, len(errors), row), np.ones((len(errors), 1)))

        values = np.broadcast_to(self.values[row], self.values.shape)
        return Outcome(values, lambda: self.moves().through(step))


class Operand(NamedTuple):
    values: Floats
    excluded_rows: Mask
    excluded_cells: Mask
    groups: Groups | None
    moves: Callable[[], Moves]

    @property
    def used(self) -> Mask:
        return np.asarray(np.isfinite(self.values) & ~self.excluded_rows & ~self.excluded_cells)

    @property
    def curve(self) -> Indices:
        return self.groups.of_row if self.groups else np.zeros(len(self.values), np.intp)


def _added(one: Mapping[_Key, _Value], other: Mapping[_Key, _Value]) -> dict[_Key, _Value]:
    return {**one, **{key: one[key] + it if key in one else it for key, it in other.items()}}


def _product(slopes: Floats, values: Floats) -> Floats:
    """What has no effect need not be known, as an empty cell that a mean skips."""
    return np.where(slopes == 0, 0.0, slopes * values)


def _with_directions(
    shifts: Mapping[str, Floats], directions: Mapping[str, Floats]
) -> list[Floats]:
    """Results in one row of a table come from one fit, and so have errors in common."""
    own = {name: it for name, it in shifts.items() if name in directions}
    if len(own) < 2 or any(len(directions[name]) != len(it) for name, it in own.items()):
        return [*shifts.values()]
    common = np.sum([it[:, None] * directions[name] for name, it in own.items()], axis=0)
    left = {
        name: it * np.sqrt((1 - np.sum(directions[name] ** 2, axis=1)).clip(0))
        for name, it in own.items()
    }
    return [*{**shifts, **left}.values(), np.linalg.norm(common, axis=1)]
