"""The other data sets of a project, drawn behind the active one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvewright.data.table import Role
from curvewright.fitting.result import FitResult
from curvewright.plotting.chart import BACKGROUND, Curve, Layer, Scatter
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.layout.thinning import thinned
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.scene.points import points_of, same_points
from curvewright.plotting.style import overlay_style
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result

MOST_OTHERS = 24
_LONGEST_NAME = 28


@dataclass(frozen=True, eq=False)
class Other:
    index: int
    name: str
    points: Points
    result: FitResult | None
    """Only a current fit that has converged is drawn."""
    fit_range: Range | None
    dataset: Dataset

    @cached_property
    def curve(self) -> Curve | None:
        if self.result is None or (extent := self.points.extent("x", False).range) is None:
            return None
        model, (low, high) = self.result.model, np.clip(self.fit_range or extent, *extent).tolist()
        values, style = model.vector(self.result.values), overlay_style(self.index)
        return Curve(model, values, style, (low, high), depth=BACKGROUND)

    def scatter(self, points: Points, label: str = "") -> Scatter:
        return Scatter(points, overlay_style(self.index), label=label, depth=BACKGROUND)

    def residuals(self) -> Scatter:
        """Within its fit range."""
        low, high = self.fit_range or (-np.inf, np.inf)
        points = self.points.subset((self.points.x >= low) & (self.points.x <= high))
        return self.scatter(self.curve.residuals(points) if self.curve else points)


@dataclass(frozen=True, eq=False)
class Overlay:
    active: int
    name: str
    others: tuple[Other, ...]
    omissions: tuple[str, ...]
    partners: tuple[Other, ...] = ()
    """Those fitted together with the active one, whose values and residuals a file gives too."""

    @cached_property
    def labels(self) -> dict[int, str]:
        """For the legend, by each data set's index, in the project's order."""
        found: dict[int, str] = {}
        for index, name in sorted(
            [(self.active, self.name), *((o.index, o.name) for o in self.others)]
        ):
            # The invisible letter keeps a data set called "Fit" apart from the curve.
            label = f"{name}\u200b" if name in ("", "Fit", "Baseline") else name
            found[index] = f"{label} ({index + 1})" if label in found.values() else label
        return found

    @cached_property
    def _layers(self) -> dict[int, list[Layer]]:
        """The same objects each time, so that the layout can keep their marks."""
        return {
            each.index: [
                each.scatter(each.points, self.labels[each.index]),
                *filter(None, [each.curve]),
            ]
            for each in self.others
        }

    def around(self, own: Scatter) -> list[Layer]:
        """The layers of the others, with the active data set's in its place among them."""
        return [layer for index in self.labels for layer in self._layers.get(index, [own])]


def _short(name: str) -> str:
    """Names tend to differ at their ends."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:10]}…{name[11 - _LONGEST_NAME :]}"


def _plain_points(dataset: Dataset) -> Points:
    points = points_of(dataset)
    points = points.subset((points.kinds != Kind.EXCLUDED.value) & np.isfinite(points.x))
    return replace(points, kinds=np.full(len(points), Kind.USED, np.int8))


def _one_for_each_table(active: Dataset) -> list[Dataset]:
    """Where its fit has members, they stand for their tables, and each Y of a global fit counts."""

    def points(each: Dataset) -> tuple[str, ...]:
        is_partner = each.place == active.place and bool(each.setup.shared)
        return each.series.sheet, *(each.series.named(Role.Y) if is_partner else [])

    own = {points(each): each for each in (*active.members, active)}
    tables, found = {sheet for sheet, *_ in own}, dict[tuple[str, ...], Dataset]()
    for each in active.datasets:
        if (key := points(each)) in own or key[0] not in tables:
            found.setdefault(key, own.get(key, each))
    return list(found.values())


class Overlays:
    """Makes the overlay of a project, and keeps what it can of the last one."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._known: dict[int, tuple[Dataset, Other]] = {}
        self._last: Overlay | None = None

    def of(self, active: Dataset) -> Overlay | None:
        datasets = _one_for_each_table(active) if active.project.overlay else []
        if len(datasets) < 2 or len(active.variables) != 1:
            self._known, self._last = {}, None
            return None
        place = datasets.index(active)
        alike = [
            index
            for index, each in enumerate(datasets)
            if index != place and len(each.variables) == 1
            if not each.unlike(active)
        ]
        shown = sorted(sorted(alike, key=lambda i: abs(i - place))[:MOST_OTHERS])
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
        parts, last = (place, _short(active.title), others, tuple(omissions)), self._last
        if last is None or parts != (last.active, last.name, last.others, last.omissions):
            is_joint = bool(active.setup.shared) and not self._live
            own = (each for each in others if datasets[each.index].place == active.place)
            partners = (each for each in own if is_joint and each.result and each.result.joint)
            self._last = Overlay(*parts, tuple(partners))
        return self._last

    def _other(self, index: int, dataset: Dataset) -> Other:
        before, known = self._known.get(index, (None, None))
        if known and before is dataset:
            return known
        if known and before and same_points(before, dataset):
            points = known.points
        else:
            points = thinned(_plain_points(dataset), 300) if self._live else _plain_points(dataset)
        result = current_result(dataset)
        result = None if result is None or result.failed else result
        name = _short(dataset.title)
        if known and points is known.points and (result, name) == (known.result, known.name):
            return known
        return Other(index, name, points, result, dataset.fit_range, dataset)


def overlay_of_fit(dataset: Dataset) -> Overlay | None:
    """For a file that stands for the whole fit, and so shows every member of a global one."""
    if dataset.setup.is_global and not dataset.project.overlay:
        dataset = Dataset(
            replace(dataset.project, fits=(dataset.fit,), overlay=True), 0, dataset.index
        )
    return Overlays(live=False).of(dataset)
