"""Which data sets are drawn with the one on show, and the name and look that each has there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from curvewright.data.curves import is_family, with_control_as_zero
from curvewright.data.table import Role
from curvewright.data.units import conversion
from curvewright.plotting.chart import Layer
from curvewright.plotting.layout.thinning import thinned
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.scene.content import Content, finished_content, series_key
from curvewright.plotting.scene.outputs import factor_between, share_a_plot
from curvewright.plotting.scene.points import drawn_points, same_points
from curvewright.plotting.style import COLOUR_COUNT, Style, ordered_style, series_style
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result

MOST_OTHERS = 24
_MOST_UNITS = 4
"""Of y, in an overlay. Each takes a panel."""
_LONGEST_NAME = 28
_LEAST_ORDERED = 4
"""Fewer curves of a family are told apart better by the usual colours."""
_AMOUNT = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?) ?([^\s\d)]*)\D*$")
_FILE_ENDING = re.compile(r"(?i)(?<=.)\.(?:csv|tsv|txt|dat|xlsx?|ods)$")

PointSet = tuple[str, ...]
"""Equal for the fits of the same points."""


def points_key(dataset: Dataset) -> PointSet:
    return (*dataset.series.axes, dataset.member.file)


def place_of(active: Dataset, key: str) -> int:
    """Of the data set that has this ``Layer.key``, among all those of the project."""
    return [series_key(each) for each in active.datasets].index(key.partition("/")[0])


@dataclass(frozen=True, eq=False)
class Overlay:
    """Nothing in it depends on which of the data sets is on show, but for who the others are."""

    others: tuple[Content, ...] = ()
    order: tuple[str, ...] = ()
    """The ``series_key`` of each of them and of the one on show, as in the legend."""
    names: Mapping[PointSet, str] = field(default_factory=dict)
    styles: Mapping[PointSet, Style] = field(default_factory=dict)
    """These two are empty where there is one set of points."""
    omissions: tuple[str, ...] = ()
    layers: dict[object, list[Layer]] = field(default_factory=dict, repr=False)
    """Those made of the others. While they are the same objects, the layout keeps their marks."""

    def around(self, own: Content) -> list[Content]:
        return (
            sorted([own, *self.others], key=lambda it: self.order.index(it.key))
            if self.others
            else [own]
        )


def plotted_with(dataset: Dataset, whole_fit: bool = False) -> list[Dataset]:
    """What its table's own plot shows, itself included, in the project's order.

    ``whole_fit`` is for a file that stands for the fit, and so has every member of a global one.
    """
    if len(dataset.variables) != 1:
        return [dataset]
    found = _of_other_points(dataset, whole_fit)
    found = [dataset, *(each for each in found if points_key(each) != points_key(dataset))]
    found += [other for each in found for other in _further_fits(each)]
    tables = {sheet.id: place for place, sheet in enumerate(dataset.project.sheets)}
    return sorted(found, key=lambda it: (tables[it.series.sheet], it.place, it.index))


def _of_other_points(active: Dataset, whole_fit: bool) -> list[Dataset]:
    """Its fit's curves on this table, and in an overlay one for each other table, where its fit's
    members come first."""
    # A plate's hundred curves would only hide the one that was asked for.
    is_few = len(active.setup.by_sheet[active.sheet.id]) <= MOST_OTHERS + 1
    is_together, is_overlay = is_few and share_a_plot(active), active.project.overlay
    if is_overlay or (whole_fit and active.setup.is_global):
        is_apart = active.setup.shared or is_together
        own = [it for it in active.members if is_apart or _rows(it) != _rows(active)]
    else:
        own = active.siblings if is_together else []
    found: dict[PointSet, Dataset] = {}
    for each in own:
        is_whole = active.setup.shared or (is_together and each.sheet is active.sheet)
        found.setdefault(points_key(each) if is_whole else _rows(each), each)
    tables = {each.series.sheet for each in (active, *own)}
    for each in active.datasets if is_overlay else ():
        if each.series.sheet not in tables:
            found.setdefault(_rows(each), each)
    return list(found.values())


def _rows(dataset: Dataset) -> PointSet:
    return dataset.series.sheet, dataset.series.group or ""


def _further_fits(dataset: Dataset) -> Iterator[Dataset]:
    """The current fits of the same points, but for a pinned copy of this one."""
    shown = dataset.record.fingerprint if dataset.record else None
    for other in dataset.on_table:
        if other.record and other.record.fingerprint != shown and current_result(other):
            yield other


def x_factor(dataset: Dataset, axis: Dataset) -> float | None:
    """What puts its x on the other's axis. None if they cannot share one."""
    own, other = dataset.column(Role.X), axis.column(Role.X)
    if not (own and other and len(dataset.variables) == len(axis.variables) == 1):
        return None
    return factor_between(own.unit, other.unit) if own.unit and other.unit else 1.0


def overlay_of(
    dataset: Dataset,
    datasets: Sequence[Dataset] | None = None,
    among: Sequence[Dataset] = (),
    whole_fit: bool = False,
) -> Overlay:
    """For a file, of these data sets or of those on the table's own plot. Colours are dealt over
    ``among``, so that an inset has those of the plot that it lies in."""
    wanted = plotted_with(dataset, whole_fit) if datasets is None else datasets
    listed, omissions = _sharing_axes(
        dataset, wanted, _MOST_UNITS if datasets is None else len(wanted)
    )
    shown = _nearest(dataset, listed, omissions) if datasets is None else listed
    others = (finished_content(_set_like(it, dataset)) for it in shown if it.key != dataset.key)
    return _overlay([it for it in others if len(it.points)], shown, [*among, *listed], omissions)


def _set_like(dataset: Dataset, other: Dataset) -> Dataset:
    """But for its y axis, in case it gets a panel of its own."""
    figure = replace(other.figure, log_y=dataset.figure.log_y)
    return dataset if dataset.figure == figure else dataset.with_figure(setup=figure)


def _sharing_axes(
    own: Dataset, listed: Sequence[Dataset], most_units: int
) -> tuple[list[Dataset], list[str]]:
    """Those that can be drawn with it, and a notice of the rest."""
    kept, left_out, units = list[Dataset](), list[Dataset](), [_y_unit(own)]
    for each in listed:
        fits = each.key == own.key or x_factor(each, own) is not None
        if fits and not any(factor_between(_y_unit(each), unit) for unit in units):
            fits = len(units) < most_units
            units.append(_y_unit(each))
        (kept if fits else left_out).append(each)
    names = ", ".join(_short(each.title) for each in left_out[:3])
    more = f" and {len(left_out) - 3:,} more" if left_out[3:] else ""
    return kept, [f"Left out for having other units or variables: {names}{more}"] if names else []


def _y_unit(dataset: Dataset) -> str:
    return y.unit if (y := dataset.column(Role.Y)) else ""


def _nearest(own: Dataset, listed: Sequence[Dataset], omissions: list[str]) -> list[Dataset]:
    """As many sets of points as can be told apart. It adds a notice if there are more."""
    sets = list(dict.fromkeys(map(points_key, listed)))
    first = min(sets.index(points_key(own)) - MOST_OTHERS // 2, len(sets) - MOST_OTHERS - 1)
    kept = set(sets[max(first, 0) :][: MOST_OTHERS + 1])
    if len(kept) < len(sets):
        omissions.append(f"{len(kept)} of {len(sets):,} data sets are shown")
    return [each for each in listed if points_key(each) in kept]


def _overlay(
    others: Sequence[Content],
    shown: Sequence[Dataset],
    among: Sequence[Dataset],
    omissions: Sequence[str],
) -> Overlay:
    firsts: dict[PointSet, Dataset] = {}
    for each in among:
        firsts.setdefault(points_key(each), each)
    names = _names(firsts) if len(firsts) > 1 else {}
    styles = dict(zip(names, _styles(tuple(names.values())), strict=True))
    # The curves or outputs of one table go without its name, whatever other panels show.
    own = {points_key(each): each for each in shown}
    if len({it.series.sheet for it in shown}) == 1 and (
        len(own) > 1 or shown[0].series.outputs[1:]
    ):
        names, styles = (_names(own), styles) if len(own) > 1 else ({}, {})
    return Overlay(tuple(others), tuple(map(series_key, shown)), names, styles, tuple(omissions))


def _names(sets: Mapping[PointSet, Dataset]) -> dict[PointSet, str]:
    """The curves of one table go without its name."""
    is_of_many, found = len({it.series.sheet for it in sets.values()}) > 1, dict[PointSet, str]()
    names = [*{it.series.sheet: it.name for it in sets.values()}.values()]
    stems = {name: _FILE_ENDING.sub("", name) for name in names}
    y_names = {each.series.y_name for each in sets.values()}
    for number, (key, each) in enumerate(sets.items(), 1):
        is_told = names.count(each.name) < 2 or len(y_names) < 2
        table = stems[each.name] if len({*stems.values()}) == len(stems) else each.name
        parts = [table * is_of_many, each.curve_name or ("" if is_told else each.series.y_name)]
        name = _short(": ".join(filter(None, parts)) or each.title)
        # The invisible letter keeps a data set called "Fit" apart from the curve.
        name = f"{name}\u200b" if name in ("", "Fit", "Baseline") else name
        found[key] = f"{name} ({number})" if name in found.values() else name
    return found


def _short(name: str) -> str:
    """Names tend to differ at their ends."""
    return name if len(name) <= _LONGEST_NAME else f"{name[:10]}…{name[11 - _LONGEST_NAME :]}"


@lru_cache(maxsize=8)
def _styles(names: tuple[str, ...]) -> list[Style]:
    """A series of doses, temperatures or times runs from dark to light, as do many curves."""
    amounts = _amounts_in(names) if len(names) >= _LEAST_ORDERED else None
    if amounts is None and len(names) <= COLOUR_COUNT:
        return [series_style(number) for number in range(len(names))]
    ranks = np.argsort(np.argsort(amounts, kind="stable")) if amounts else range(len(names))
    return [ordered_style(number, rank / (len(names) - 1)) for number, rank in enumerate(ranks)]


def _amounts_in(names: Sequence[str]) -> list[float] | None:
    """The dose, temperature or time that each curve of a family is named by, if they all are."""
    plain = (each.replace("−", "-").replace(",", ".") for each in with_control_as_zero(names))
    found = [match for each in plain if (match := _AMOUNT.search(each))]
    if len(found) < len(names) or not is_family(tuple(names)):
        return None
    return [float(each[1]) * (conversion(each[2], found[0][2]) or 1) for each in found]


class Overlays:
    """Makes the overlay for the screen, and keeps what it can of the last one."""

    def __init__(self) -> None:
        self._known: dict[str, Content] = {}
        self._last = Overlay()

    def of(self, active: Dataset) -> Overlay:
        listed, omissions = _sharing_axes(active, plotted_with(active), _MOST_UNITS)
        # Only the points on show have their further fits drawn.
        firsts = {points_key(each): each for each in reversed(listed)}
        firsts |= {points_key(each): each for each in listed if each.place == active.place}
        shown = [
            each
            for each in _nearest(active, listed, omissions)
            if points_key(each) == points_key(active) or each is firsts[points_key(each)]
        ]
        others = [self._content(each) for each in shown if each.key != active.key]
        self._known = {each.key: each for each in others}
        new, last = _overlay(others, shown, listed, omissions), self._last
        if vars(new) | {"layers": None} != vars(last) | {"layers": None}:
            self._last = new
        return self._last

    def _content(self, dataset: Dataset) -> Content:
        known = self._known.get(series_key(dataset))
        if known and same_points(known.dataset, dataset):
            if known.result is current_result(dataset) and known.name == dataset.member.name:
                return known
            points = known.points
        else:
            points = drawn_points(dataset).by_output(lambda it: thinned(_plain(it), 300))
        return finished_content(dataset, points)


def _plain(points: Points) -> Points:
    points = points.subset((points.kinds != Kind.EXCLUDED.value) & np.isfinite(points.x))
    return replace(points, kinds=np.full(len(points), Kind.USED, np.int8))
