"""The limits of what can be set in a figure. Each check raises ``InputError``."""

import re
from collections.abc import Mapping, Sequence

from curvewright.errors import InputError
from curvewright.project.figure_parts import (
    Annotation,
    Arrangement,
    AxisLook,
    Placement,
    SeriesLook,
    Spot,
    Subplot,
    Theme,
)

MOST_FIGURES = 200
MOST_SUBPLOTS = 24
"""Panels and insets together."""
MOST_SERIES = 100
"""In one panel."""
MOST_ANNOTATIONS = 100
"""In one panel."""
MOST_TICKS = 100
LONGEST_TEXT = 1000
RANGES = {
    "marker size": (0.5, 30.0),
    "line width": (0.1, 10.0),
    "size of a note's lettering": (0.3, 5.0),
    "offset": (-10.0, 10.0),
    "size of an inset": (0.05, 1.0),
    "number of columns": (1, MOST_SUBPLOTS),
    "place on the page": (-50.0, 50.0),
}
_LARGEST = 1e300


def check_text(text: str | None) -> None:
    if len(text or "") > LONGEST_TEXT:
        raise InputError(f"A text in a figure may have at most {LONGEST_TEXT:,} characters.")


def check_subplots(subplots: Sequence[Subplot], arrangement: Arrangement) -> None:
    _at_most(MOST_SUBPLOTS, subplots, "A figure", "panels and insets")
    hosts = {each.id for each in subplots if each.inset is None}
    if not hosts:
        raise InputError("A figure needs at least one panel.")
    if len({each.id for each in subplots}) < len(subplots):
        raise InputError("Two panels of the figure have one id.")
    _within("number of columns", arrangement.columns)
    for each in subplots:
        _check_subplot(each)
        if inset := each.inset:
            if inset.host not in hosts:
                raise InputError("An inset must lie in a panel that is not an inset itself.")
            _within("size of an inset", inset.width, inset.height)
            _check_spot(inset.corner)


def check_looks(looks: Mapping[str, SeriesLook], theme: Theme) -> None:
    check_text(theme.font)
    for look in (*looks.values(), *theme.series):
        check_text(look.name)
        _check_colour(look.colour)
        _within("marker size", look.size)
        _within("line width", look.width)


def _check_subplot(subplot: Subplot) -> None:
    check_text(subplot.title)
    _at_most(MOST_SERIES, subplot.shown or (), "A panel", "series")
    _at_most(MOST_ANNOTATIONS, subplot.annotations, "A panel", "notes, arrows and lines")
    _within("offset", subplot.offset)
    _finite(*subplot.cut or ())
    if subplot.replicates not in (None, "points", "SD", "SEM"):
        raise InputError("Replicates are shown as points, SD or SEM.")
    for axis in subplot.axes.values():
        _check_axis(axis)
    for placement in (subplot.legend, subplot.box):
        _check_placement(placement)
    for annotation in subplot.annotations:
        _check_annotation(annotation)


def _check_axis(axis: AxisLook) -> None:
    check_text(axis.title)
    _finite(axis.low, axis.high, axis.step, *axis.ticks)
    _at_most(MOST_TICKS, axis.ticks, "An axis", "ticks of your own")
    if axis.low is not None and axis.high is not None and axis.low >= axis.high:
        raise InputError("An axis's lower limit must be below its upper one.")
    if axis.step is not None and axis.step <= 0:
        raise InputError("The step between ticks must be above 0.")


def _check_placement(placement: Placement) -> None:
    _check_spot(placement.spot)
    _within("number of columns", placement.columns)


def _check_annotation(annotation: Annotation) -> None:
    check_text(annotation.text)
    check_text(annotation.follows)
    _check_colour(annotation.colour)
    _finite(annotation.x, annotation.y, *annotation.tip or ())
    _within("size of a note's lettering", annotation.size)
    if annotation.pane < 0:
        raise InputError("A note must lie in one of its panel's plots.")


def _check_spot(spot: Spot | None) -> None:
    if spot is not None:
        _within("place on the page", spot.x, spot.y)


def _check_colour(colour: str | None) -> None:
    if colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise InputError(f"“{colour[:20]}” is not a colour. Write one as #rrggbb, like #0072b2.")


def _within(name: str, *values: float | None) -> None:
    low, high = RANGES[name]
    if not all(each is None or low <= each <= high for each in values):
        raise InputError(f"The {name} must be from {low:g} to {high:g}.")


def _finite(*values: float | None) -> None:
    if not all(each is None or abs(each) <= _LARGEST for each in values):
        raise InputError("A limit, tick or place in a figure must be a finite number.")


def _at_most(most: int, items: Sequence[object], owner: str, what: str) -> None:
    if len(items) > most:
        raise InputError(f"{owner} may have at most {most} {what}.")
