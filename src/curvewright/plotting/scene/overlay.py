"""The other curves of a table, and the other data sets, drawn behind the active one."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from curvewright.data.curves import is_family
from curvewright.data.table import Role
from curvewright.fitting.result import FitResult
from curvewright.plotting.chart import BACKGROUND, Curve, Layer, Scatter
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.layout.thinning import thinned
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.scene.points import drawn_points, same_points
from curvewright.plotting.style import DATA, Colour, Face, Ink, Style, overlay_style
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
    colour: Ink | Colour | None = None
    """That of its output, where outputs share the panel."""

    @property
    def style(self) -> Style:
        own = overlay_style(self.index)
        if self.colour is None:
            return own
        return replace(own, colour=self.colour, face=Face.OPEN, width=1, opacity=0.7)

    def of_output(self, number: int, name: str, colour: Ink | Colour | None) -> "Other | None":
        """By the output's name, or else by its place. None if it has no such output."""
        names, parts = self.dataset.series.outputs, self.points.parts or (self.points,)
        number = names.index(name) if name in names else number
        if number >= len(parts):
            return None
        result = self.result.output(number) if self.result and parts[1:] else self.result
        return replace(self, points=parts[number], result=result, colour=colour)

    @cached_property
    def curve(self) -> Curve | None:
        if self.result is None or (extent := self.points.extent("x", False).range) is None:
            return None
        model, (low, high) = self.result.model, np.clip(self.fit_range or extent, *extent).tolist()
        values, style = model.vector(self.result.values), self.style
        return Curve(model, values, style, (low, high), depth=BACKGROUND)

    def scatter(self, points: Points, label: str = "") -> Scatter:
        return Scatter(points, self.style, label=label, depth=BACKGROUND)

    def residuals(self, curve: Curve | None) -> Scatter:
        """From its curve, within its fit range."""
        low, high = self.fit_range or (-np.inf, np.inf)
        points = self.points.subset((self.points.x >= low) & (self.points.x <= high))
        return self.scatter(curve.residuals(points) if curve else points)


@dataclass(frozen=True, eq=False)
class Overlay:
    active: int
    name: str
    others: tuple[Other, ...]
    omissions: tuple[str, ...]
    partners: tuple[Other, ...] = ()
    """Those fitted together with the active one, whose values and residuals a file gives too."""
    _of_outputs: dict[object, "Overlay"] = field(default_factory=dict, init=False, repr=False)

    def of_output(self, number: int, name: str, colour: Ink | Colour | None = None) -> "Overlay":
        """With one output of each data set."""
        if (key := (number, name, colour)) not in self._of_outputs:
            found = {each: each.of_output(*key) for each in self.others}
            others, partners = (
                tuple(filter(None, map(found.get, each))) for each in (self.others, self.partners)
            )
            self._of_outputs[key] = replace(self, others=others, partners=partners)
        return self._of_outputs[key]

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

    def key_styles(self, by_shape: bool = False) -> dict[str, Style]:
        """By label. ``by_shape`` is for a plot whose colours tell the outputs of a model apart."""

        def style(index: int) -> Style:
            own = overlay_style(index)
            return replace(own, colour=DATA.colour, face=Face.OPEN) if by_shape else own

        return {name: DATA if at == self.active else style(at) for at, name in self.labels.items()}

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


def _plain(points: Points) -> Points:
    points = points.subset((points.kinds != Kind.EXCLUDED.value) & np.isfinite(points.x))
    return replace(points, kinds=np.full(len(points), Kind.USED, np.int8))


def are_drawn_together(dataset: Dataset) -> bool:
    """Whether the members on its table are curves of one quantity, which share the axes."""
    members, places = dataset.setup.members, dataset.setup.by_sheet[dataset.sheet.id]
    if len(places) < 2 or len(dataset.variables) != 1:
        return False
    if not dataset.has_further_y:
        return dataset.series.group is not None
    series = [members[place].series for place in places]
    table, names = dataset.table, tuple(dict.fromkeys(each.y_name for each in series))
    units = {table.columns[table.places[name]].unit for it in series for name in it.measured}
    return len(units) == 1 and (any(len(it.measured) > 1 for it in series) or is_family(names))


def _drawn_with(active: Dataset) -> dict[int, Dataset]:
    """By their places among all the data sets: its fit's curves on this table, and in an overlay
    one for each other table, where its fit's members come first."""
    # A plate's hundred curves would only hide the one that was asked for.
    is_few = len(active.setup.by_sheet[active.sheet.id]) <= MOST_OTHERS + 1
    is_together, is_overlay = is_few and are_drawn_together(active), active.project.overlay
    if not (is_together or is_overlay):
        return {}

    def points(each: Dataset) -> tuple[str, ...]:
        series, is_own = each.series, each.place == active.place
        is_apart = is_own and (each.setup.shared or (is_together and each.sheet is active.sheet))
        return series.sheet, series.group or "", *(series.named(Role.Y) if is_apart else [])

    own = {points(each): each for each in (*active.members, active)}
    tables, found = {sheet for sheet, *_ in own}, dict[tuple[str, ...], Dataset]()
    listed = active.datasets
    for each in listed:
        is_wanted = is_overlay or each.sheet is active.sheet
        if is_wanted and ((key := points(each)) in own or key[0] not in tables):
            found.setdefault(key, own.get(key, each))
    places = {each.key: place for place, each in enumerate(listed)}
    return {places[each.key]: each for each in found.values()}


def _name(dataset: Dataset) -> str:
    """The curves of one table go without its name."""
    is_of_many = dataset.project.overlay and dataset.table_count > 1
    return _short(dataset.title if is_of_many else dataset.curve_name or dataset.title)


class Overlays:
    """Makes the overlay of a project, and keeps what it can of the last one."""

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._known: dict[int, tuple[Dataset, Other]] = {}
        self._last: Overlay | None = None

    def of(self, active: Dataset) -> Overlay | None:
        datasets = _drawn_with(active)
        if len(datasets) < 2 or len(active.variables) != 1:
            self._known, self._last = {}, None
            return None
        place = next(index for index, each in datasets.items() if each.key == active.key)
        alike = [
            index
            for index, each in datasets.items()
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
        parts, last = (place, _name(active), others, tuple(omissions)), self._last
        if last is None or parts != (last.active, last.name, last.others, last.omissions):
            is_joint = bool(active.setup.shared) and not self._live
            is_together = are_drawn_together(active) and not self._live
            own = (each for each in others if datasets[each.index].place == active.place)
            partners = (
                each
                for each in own
                if each.result and (is_together or (is_joint and each.result.joint))
            )
            self._last = Overlay(*parts, tuple(partners))
        return self._last

    def _other(self, index: int, dataset: Dataset) -> Other:
        before, known = self._known.get(index, (None, None))
        if known and before is dataset:
            return known
        if known and before and same_points(before, dataset):
            points = known.points
        else:
            points = drawn_points(dataset).by_output(_plain)
            points = points.by_output(lambda it: thinned(it, 300)) if self._live else points
        result = current_result(dataset)
        result = None if result is None or result.failed else result
        name = _name(dataset)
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
