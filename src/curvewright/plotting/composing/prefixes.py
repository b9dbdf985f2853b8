"""The unit in which each axis is numbered: µA where amperes would need a power of ten."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from curvewright.data.table import titled
from curvewright.data.units import split_title
from curvewright.plotting.chart import Axis, Chart
from curvewright.plotting.composing.layers import is_residual, with_axes
from curvewright.plotting.composition import Cell
from curvewright.plotting.layout.axes import x_scale, y_scale
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.scene.outputs import factor_between
from curvewright.project.figure_parts import RIGHT
from curvewright.wording.markup import Markup
from curvewright.wording.rounding import shown_unit
from curvewright.wording.units import ShownUnit, unit_symbol

_LETTERS = {r"\mu": "µ", r"\Omega": "Ω"}
_TYPESETTING = re.compile(r"\\(?:mathrm|text|rm|[,;! ])|[${}]")


def with_prefixes(cells: Sequence[Cell]) -> list[Cell]:
    """Only the numbers along the axes change. Layers, limits and notes keep the data's unit."""
    done: dict[str, Cell] = {}
    for cell in sorted(cells, key=lambda it: it.subplot.inset is not None):
        host = done.get(cell.subplot.inset.host) if cell.subplot.inset else None
        done[cell.subplot.id] = _numbered(cell, host)
    return [done[each.subplot.id] for each in cells]


def _numbered(cell: Cell, host: Cell | None) -> Cell:
    """An inset is read by its host's titles, so it has its host's units."""
    units = dict(_automatic_units(cell.chart))
    if host:
        units |= {it.key: ShownUnit(it.unit, it.axis.power) for it in host.axes}
    chart = with_axes(cell.chart, lambda it: _in_unit(it, units)[0])
    axes = []
    for each in cell.axes:
        axis, unit = _in_unit(each.axis, units)
        usual, _ = _in_unit(replace(each.axis, title=each.title), units)
        axes.append(replace(each, title=usual.title, axis=axis, unit=unit.symbol))
    return replace(cell, chart=chart, axes=axes)


def _unit_of(axis: Axis) -> str:
    return unit_symbol(split_title(axis.key.removesuffix(RIGHT))[1])


def _automatic_units(chart: Chart) -> Iterator[tuple[str, ShownUnit]]:
    """The user's limits have no say, or the unit would change while they are typed."""
    free = with_axes(chart, lambda it: replace(it, limits=(None, None)))
    above: dict[str, ShownUnit] = {}
    for panel in free.panels:
        stack = free.panels if free.stacked else [panel]
        x = x_scale(stack, 1.0)
        yield stack[0].x.key, _suiting(stack[0].x, x.range)
        for side in (each for each in panel.with_twin if _unit_of(each.y)):
            if is_residual(side):
                yield side.y.key, above.get(_unit_of(side.y), ShownUnit(_unit_of(side.y)))
            else:
                above[_unit_of(side.y)] = unit = _suiting(side.y, y_scale(side, x, 1.0, {}).range)
                yield side.y.key, unit


def _suiting(axis: Axis, ends: Range) -> ShownUnit:
    """Powers of ten are usual on a log axis."""
    own = _unit_of(axis)
    if axis.log or axis.names or axis.whole:
        return ShownUnit(own)
    unit = shown_unit(own, [(max(map(abs, ends)), math.nan)])
    return unit if unit.power else ShownUnit(own)


def _in_unit(axis: Axis, units: Mapping[str, ShownUnit]) -> tuple[Axis, ShownUnit]:
    unit = units.get(axis.key, ShownUnit(_unit_of(axis)))
    if not isinstance(axis.title, Markup):
        title = titled(split_title(axis.title)[0], unit.symbol) if unit.power else axis.title
        return replace(axis, title=title, power=unit.power), unit
    if axis.title:
        unit = _unit_named(axis.title, _unit_of(axis))
    return replace(axis, power=unit.power), unit


def _unit_named(title: str, own: str) -> ShownUnit:
    """That of a typed title, if it is the data's with another prefix. Or else the data's own."""
    for command, letter in _LETTERS.items():
        title = re.sub(re.escape(command) + " ?", letter, title)
    named = unit_symbol(split_title(_TYPESETTING.sub("", title))[1])
    power = math.log10(factor_between(named, own) or 1.0)
    is_prefix = round(power) and math.isclose(power, round(power))
    return ShownUnit(named, round(power)) if is_prefix else ShownUnit(own)
