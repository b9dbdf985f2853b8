"""Diffraction scans from PANalytical instruments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.formats.common import FormatError, Text, check_count, curve_of, numbers
from curvewright.data.formats.markup import tree, words_in
from curvewright.data.table import Column, Table


def read(text: Text) -> Iterator[Table]:
    for number, scan in enumerate(tree(text).iter("scan"), 1):
        text.tick(1)
        if (points := scan.find("dataPoints")) is None:
            continue
        signal = _signal(points)
        axes = [_axis(it, len(signal[0].values)) for it in points.iter("positions")]
        moving = [axis for axis in axes if axis is not None]
        if not moving:
            raise FormatError(f"no axis moves in its scan {number}")
        # A coupled scan is named after the axis that leads, as in Omega-2Theta.
        leading = scan.get("scanAxis", "").replace("Gonio", "2Theta").partition("-")[0]
        x, *others = sorted(moving, key=lambda axis: axis.name != leading)
        yield curve_of([x, *signal, *others], f"scan {number}")


def _list(parent: Element, tag: str, size: int | None = None) -> Floats:
    values = numbers(words_in(parent.find(tag)).split())
    if len(values) and size is not None:
        check_count(len(values), size)
    return values


def _signal(points: Element) -> list[Column]:
    """The first is the one to fit."""
    values = _list(points, "intensities")
    if not len(values):
        # Unlike the intensities of version 1, these are as counted behind the attenuator.
        values = _list(points, "counts")
        factors = _list(points, "beamAttenuationFactors", len(values))
        values = values * factors if len(factors) else values
    columns = [Column("Intensity", values, "counts")]
    if len(times := _list(points, "countingTimes", len(values))) and np.ptp(times):
        return [
            Column("Rate", values / times, "cps"),
            *columns,
            Column("Counting time", times, "s"),
        ]
    return columns


def _axis(positions: Element, size: int) -> Column | None:
    values = _list(positions, "listPositions", size)
    ends = [*_list(positions, "startPosition", 1), *_list(positions, "endPosition", 1)]
    values = np.linspace(ends[0], ends[1], size) if len(ends) == 2 else values
    if not len(values) or not np.ptp(values):
        return None
    return Column(positions.get("axis", "x"), values, positions.get("unit", ""))
