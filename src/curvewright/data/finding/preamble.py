"""What the settings above or beside a table say about it: units, names, and an implied x axis."""

import math
import re
from dataclasses import replace

import numpy as np

from curvewright.data.cells import parse_number
from curvewright.data.finding.blocks import Block
from curvewright.data.finding.headers import Header, names_a_quantity
from curvewright.data.scanning.grid import Grid
from curvewright.data.scanning.kinds import NUMBER
from curvewright.data.table import Column, looks_monotonic
from curvewright.data.units import conversion, is_unit, split_title

_LINES_SEARCHED = 120
_LONGEST_LINE = 300
_NUMBERED_COLUMN = re.compile(r"# *(\d+)[.:)]? +([^\W\d]\S*)[^\[]*(\[.*\])?\s*")
# MATLAB prints a matrix with a factor above it: 1.0e+03 *
_COMMON_FACTOR = re.compile(r"\s*(1\.0e[-+]\d{2,3}) \*\s*")
# Keys, in lower case and without spaces or punctuation.
_X_UNIT = r"(?:x|xaxis|horizontal|h)units?(?:label)?|.*unitx"
_Y_UNIT = r"(?:y|yaxis|vertical|v)units?(?:label)?|.*unity"
_AXIS_TITLE = r"{0}axis(?:label|title|name)?|{0}(?:label|title|name)"
_START = r"x0|t0|start|xstart|firstx|xorg|xorigin|xzero|hoffset|xoffset|starttime|startangle"
_TIME_STEP = (
    r"deltat|dt|tinc|time(?:step|increment|interval)|hresolution|sampl(?:e|ing)(?:interval|period)"
)
_STEP = rf"{_TIME_STEP}|deltax|dx|increment|xinc(?:r|rement)?|xstep|step(?:size|width)?"
_RATE = r"(?:sampl(?:e|ing)|acquisition)(?:rate|freq(?:uency)?)|fs"
_X_NAME = re.compile(r"(?i:.*(?:time|zeit|freq|wave).*)|[xt]")


class Preamble:
    """``key, value...``, ``key: value`` and ``key = value``. The nearest to the table counts."""

    def __init__(self, grid: Grid, block: Block, header: Header) -> None:
        self._entries: list[tuple[str, str, list[str]]] = []
        self._factor = 1.0
        first = int(block.rows[0])
        beside = block.rows[:40].tolist() if block.columns.start > 1 else []
        for row in [*range(max(0, first - _LINES_SEARCHED), first), *beside]:
            if row in header.rows:
                continue
            line = grid.line(row)[:_LONGEST_LINE]
            if (found := _NUMBERED_COLUMN.fullmatch(line)) and row < first:
                self._add(f"column {found[1]}", [f"{found[2]} {found[3] or ''}"])
            elif (found := _COMMON_FACTOR.fullmatch(line)) and first - row <= 2:
                self._factor = float(found[1])
            cells = grid.cells(row)[: block.columns.start if row >= first else None]
            if grid.separator == " ":
                cells = re.split(r'\s*[:=\t]\s*|\s{2,}|,\s*(?=\D)| (?=[-+]?\d|")', line)
                cells = list(filter(None, cells)) or [""]
            elif not any(cells[1:]):
                cells = re.split("[:=]", cells[0])
            self._add(cells[0], cells[1:])
        # A setting may also stand in the header, with its value where a unit would be.
        measured = grid.kinds(first) >= NUMBER
        self._in_header = set()
        for name, unit, has_values in zip(header.names, header.units, measured, strict=True):
            key, _, value = name.partition("=")
            if not has_values and re.match(r"\s*[-+]?\d", value or unit) and not is_unit(unit):
                self._add(key, [value or unit])
                self._in_header.add((name, unit))

    def _add(self, title: str, values: list[str]) -> None:
        name, unit = split_title(title[:_LONGEST_LINE].strip("#%; :="))
        if values := [text for value in values if (text := value.strip(' \t"'))]:
            self._entries.append((re.sub(r"[\W_]", "", name.lower()), unit, values))

    def _find(self, keys: str) -> tuple[str, str, list[str]]:
        found = (entry for entry in reversed(self._entries) if re.fullmatch(keys, entry[0]))
        return next(found, ("", "", []))

    def _quantity(self, keys: str) -> tuple[float | None, str]:
        _, unit, values = self._find(keys)
        text = " ".join(values[:2])
        found = re.match(r"([-+]?[\d.,]+(?:[eE][-+]?\d+)?)(?![:/\d-]) ?(\S*)", text)
        number = parse_number(found[1]) if found else None
        if not found or number is None or not math.isfinite(number):
            return None, ""
        written = re.sub(r"S(?:a|amples)?/s|SPS", "Hz", found[2])
        return number, written if is_unit(written) else unit

    def complete(self, columns: list[Column]) -> list[Column]:
        """The columns with their x axis, and with the names and units that the header lacked."""
        if self._factor != 1:
            columns = [
                replace(c, values=c.values * self._factor) if c.is_numeric else c for c in columns
            ]
        axis = self._axis(columns)
        columns = [c for c in columns if (c.name, c.unit) not in self._in_header]
        if axis is not None:
            is_placeholder = columns[0].is_numeric and np.isnan(columns[0].values).all()
            columns = [axis, *columns[int(is_placeholder) :]]
        numeric = [at for at, column in enumerate(columns) if column.is_numeric]
        x_units, y_units = self._find(_X_UNIT)[2], self._find(_Y_UNIT)[2]
        if len(y_units) == 1:
            y_units = y_units * (len(numeric) - 1)
        units = [x_units[0] if x_units else "", *y_units] if len(numeric) > 1 else []
        for at, unit in zip(numeric, units, strict=False):
            if not columns[at].unit and ":" not in unit:
                columns[at] = replace(columns[at], unit=unit)
        axes = dict(zip(numeric, "xy", strict=True)) if len(numeric) == 2 else {}
        for at, column in enumerate(columns[:_LINES_SEARCHED]):
            if column.name:
                continue
            titles = self._find(_AXIS_TITLE.format(axes[at]))[2] if at in axes else []
            numbered = self._find(rf"(?:col|column|sig|signal){at + 1}")[2]
            if titles := numbered or list(filter(names_a_quantity, titles[:1])):
                name, unit = split_title(titles[0])
                columns[at] = replace(column, name=name, unit=unit or column.unit)
        return columns

    def _axis(self, columns: list[Column]) -> Column | None:
        """An x axis given as a start and a step, unless the table has its own."""
        step, unit = self._quantity(_STEP)
        is_time = bool(re.fullmatch(_TIME_STEP, self._find(_STEP)[0]))
        unit = re.sub("S$", "s", unit) if is_time else unit
        is_time &= conversion(unit or "s", "s") is not None or unit.startswith(("sec", "min"))
        rate, rate_unit = self._quantity(_RATE)
        if not step and rate and (factor := conversion(rate_unit or "Hz", "Hz")):
            step, unit, is_time = 1 / (rate * factor), "s", True
        filled = [c for c in columns if c.is_numeric and not np.isnan(c.values[:200]).all()]
        if not step or not filled:
            return None
        count = np.arange(len(filled[0].values), dtype=np.float64)
        if len(filled) > 1:
            first = filled[0]
            head = first.values[:50]
            is_counter = head[0] in (0, 1) and np.array_equal(head, head[0] + count[:50])
            if is_counter and step != 1 and first.unit.lower() in ("", "sequence"):
                count = first.values - first.values[0]
            elif looks_monotonic(first.values):
                return None
            named = filled[1:] if is_counter else filled
            if any(_X_NAME.fullmatch(c.name) and looks_monotonic(c.values) for c in named):
                return None
            if not (is_counter or is_time or first is not columns[0]):
                return None
        start, start_unit = self._quantity(_START)
        start = (start or 0) * (conversion(start_unit or unit, unit or start_unit) or 0)
        is_time |= filled[0].unit == "Sequence"
        unit = unit or start_unit or "".join(self._find(_X_UNIT)[2][:1]) or ("s" if is_time else "")
        is_time |= conversion(unit, "s") is not None
        return Column("Time" if is_time else "x", start + step * count, unit)
