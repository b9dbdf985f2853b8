"""The other data sets of a project, drawn behind the active one."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Role
from curvewright.fitting.result import FitResult
from curvewright.plotting.layout import thinning
from curvewright.plotting.layout.sampling import path_of
from curvewright.plotting.layout.scales import Frame, Range, Scale, is_drawable
from curvewright.plotting.scene.points import Kind, Points, points_of, same_points
from curvewright.project.inputs import current_result
from curvewright.project.state import Dataset, Document

MOST_OTHERS = 24
_MOST_LIVE_POINTS = 20_000
_MOST_WITH_BARS = 500
_LONGEST_NAME = 28

_Corners = tuple[tuple[float, float], ...]


def _star(tips: int, outer: float, inner: float, turn: float = 0.0) -> _Corners:
    angles = (math.pi * (step + turn) / tips for step in range(2 * tips))
    radii = (outer, inner) * tips
    return tuple((r * math.sin(a), r * math.cos(a)) for r, a in zip(radii, angles, strict=True))


_SHAPES: tuple[_Corners, ...] = (
    ((-0.85, -0.85), (-0.85, 0.85), (0.85, 0.85), (0.85, -0.85)),
    ((-1.1, -0.8), (0, 1.2), (1.1, -0.8)),
    ((-1.2, 0), (0, 1.2), (1.2, 0), (0, -1.2)),
    ((-1.1, 0.8), (0, -1.2), (1.1, 0.8)),
    _star(5, 1.4, 0.62),
    _star(4, 1.45, 0.55, 1),
)
_COLOURS = (
    ("#d98a00", "#f0b429"),
    ("#009e73", "#2fc79b"),
    ("#c4479a", "#f08fcb"),
    ("#6a51c7", "#a99bf5"),
    ("#c03f00", "#ff7f4d"),
)
"""On a light ground and on a dark one."""


class Look(NamedTuple):
    """Twelve shapes and five colours, so that no two data sets in view have the same pair."""

    number: int

    @property
    def corners(self) -> _Corners:
        """In units of the marker's radius, with y upwards."""
        return _SHAPES[self.number % len(_SHAPES)]

    @property
    def hollow(self) -> bool:
        return self.number // len(_SHAPES) % 2 == 1

    def colour(self, dark: bool = False) -> str:
        return _COLOURS[self.number % len(_COLOURS)][dark]


class Series(NamedTuple):
    """One of the others, in pixels."""

    look: Look
    markers: Floats
    size: float
    bars: Floats
    path: Floats


@dataclass(frozen=True, eq=False)
class Other:
    index: int
    name: str
    points: Points
    result: FitResult | None
    """Only a current fit that has converged is drawn."""
    fit_range: Range | None

    @property
    def look(self) -> Look:
        return Look(self.index)

    def series(self, frame: Frame) -> Series:
        points, bars = self.points, np.empty((0, 4))
        if len(points) > thinning.MOST_MARKERS:
            markers, size = thinning.spread_out(points, frame), 4.5
        elif found := thinning.marks_of(points, frame):
            markers, size = found[0].markers(), max(found[0].size, 4.5)
            bars = found[0].bars if len(markers) <= _MOST_WITH_BARS else bars
        else:
            markers, size = np.empty((0, 2)), 0.0
        return Series(self.look, markers, size, bars, self._path(frame))

    def _path(self, frame: Frame) -> Floats:
        result, extent = self.result, self.points.extent("x", frame.x.log).range
        if result is None or extent is None or not is_drawable(extent, frame.x.log):
            return np.empty((0, 2))
        ends = frame.x.to_pixels(np.clip(self.fit_range or extent, *extent))
        start, end = np.clip(ends, 0, frame.x.pixels).tolist()
        if not end - start > 1:
            return np.empty((0, 2))
        return path_of(result.model, result.model.vector(result.values), frame, (start, end))


@dataclass(frozen=True, eq=False)
class Overlay:
    active: int
    name: str
    others: tuple[Other, ...]
    omissions: tuple[str, ...]
    partners: tuple[Other, ...] = ()
    """Those fitted together with the active one, whose values and residuals a file gives too."""
    _drawn: dict[Frame, list[Series]] = field(default_factory=dict, init=False, repr=False)

    @property
    def key(self) -> list[tuple[int, str, Look | None]]:
        """In the project's order. The active data set has no look of its own."""
        entries = [(each.index, each.name, each.look) for each in self.others]
        return sorted([*entries, (self.active, self.name, None)], key=lambda entry: entry[0])

    def widened(self, own: Range | None, axis: str, log: bool) -> Range | None:
        extents = [own, *(each.points.extent(axis, log).range for each in self.others)]
        ends = [end for extent in extents if extent for end in extent]
        return (min(ends), max(ends)) if ends else None

    def series(self, frame: Frame) -> list[Series]:
        """A slider's drag draws many pictures in one frame."""
        if (found := self._drawn.get(frame)) is None:
            self._drawn.clear()
            found = self._drawn[frame] = [each.series(frame) for each in self.others]
        return found


def _short(name: str) -> str:
    """Names tend to differ at their ends."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:10]}…{name[11 - _LONGEST_NAME :]}"


def _plain_points(dataset: Dataset) -> Points:
    points = points_of(dataset)
    points = points.subset((points.kinds != Kind.EXCLUDED.value) & np.isfinite(points.x))
    return replace(points, kinds=np.full(len(points), Kind.USED, np.int8))


def _thinned(points: Points) -> Points:
    """An even sample, and every point that stands apart in a view of them all."""
    if len(points) <= _MOST_LIVE_POINTS:
        return points
    frame = Frame(*(Scale.around(points.extent(a, False).range, False, 300, 0.01) for a in "xy"))
    even = points.rows[:: len(points) // _MOST_LIVE_POINTS + 1]
    return points.at_rows(thinning.united(even, thinning.representatives(points, frame)))


class Overlays:
    """Makes the overlay of a document, and keeps what it can of the last one."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._known: dict[int, tuple[Dataset, Other]] = {}
        self._last: Overlay | None = None

    def of(self, document: Document) -> Overlay | None:
        active, datasets = document.dataset, document.datasets
        if not document.overlay or len(datasets) < 2 or len(active.columns(Role.X)) != 1:
            self._known, self._last = {}, None
            return None
        alike = [
            index
            for index, each in enumerate(datasets)
            if index != document.active and each.roles.count(Role.X) == 1
            if not each.unlike(active)
        ]
        shown = sorted(sorted(alike, key=lambda i: abs(i - document.active))[:MOST_OTHERS])
        omissions = []
        if not shown and not self._live:
            return None
        # The reader of a file knows nothing of the project's other data sets.
        if self._live and (unlike := len(datasets) - 1 - len(alike)):
            omissions.append(f"Left out for having other units or variables: {unlike:,}")
        if len(shown) < len(alike):
            omissions.append(f"{len(shown) + 1} of {len(alike) + 1:,} data sets are shown")
        self._known = {i: (datasets[i], self._other(i, datasets[i])) for i in shown}
        others = tuple(other for _, other in self._known.values())
        parts, last = (document.active, _short(active.name), others, tuple(omissions)), self._last
        if last is None or parts != (last.active, last.name, last.others, last.omissions):
            is_joint = bool(active.shared) and not self._live
            partners = (each for each in others if is_joint and each.result and each.result.joint)
            self._last = Overlay(*parts, tuple(partners))
        return self._last

    def _other(self, index: int, dataset: Dataset) -> Other:
        before, known = self._known.get(index, (None, None))
        if known and before is dataset:
            return known
        if known and before and same_points(before, dataset):
            points = known.points
        else:
            points = _thinned(_plain_points(dataset)) if self._live else _plain_points(dataset)
        result = current_result(dataset)
        result = None if result is None or result.failed else result
        name = _short(dataset.name)
        if known and points is known.points and (result, name) == (known.result, known.name):
            return known
        return Other(index, name, points, result, dataset.fit_range)
