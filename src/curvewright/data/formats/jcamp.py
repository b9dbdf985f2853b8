"""JCAMP-DX: simple and compound files, with XYDATA, XYPOINTS, peak tables or NTUPLES."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data import limits
from curvewright.data.formats import asdf
from curvewright.data.formats.common import (
    FormatError,
    Text,
    check_cells,
    check_count,
    count,
    curve_of,
    last_digit,
    number,
    numbers,
    quoted,
    table_of,
)
from curvewright.data.progress import Tick
from curvewright.data.table import Column, Role, Table
from curvewright.data.units import is_unit, split_title

_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_OF_USE = re.compile(
    r"TITLE|PAGE|NPOINTS|SYMBOL|VARNAME|VARDIM|[XY]LABEL|[XY]?(?:UNITS|FACTOR)|(?:FIRST|LAST)[XY]?"
)
_EVEN = re.compile(r"\((\w+)\+\+\((\w+)\.\.\2\)")
_LISTED = re.compile(r"\(([A-Z]{2,4})(?:\.\.\1)?\)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_QUANTITIES = {
    "1/CM": ("Wavenumber", "1/cm"),
    "CM-1": ("Wavenumber", "1/cm"),
    "CM^-1": ("Wavenumber", "1/cm"),
    "NANOMETERS": ("Wavelength", "nm"),
    "NM": ("Wavelength", "nm"),
    "MICROMETERS": ("Wavelength", "µm"),
    "HZ": ("Frequency", "Hz"),
    "PPM": ("Chemical shift", "ppm"),
    "SECONDS": ("Time", "s"),
    "MILLISECONDS": ("Time", "ms"),
    "NANOAMPERES": ("Current", "nA"),
    "MINUTES": ("Time", "min"),
    "M/Z": ("m/z", ""),
    "ARBITRARY UNITS": ("Intensity", "a.u."),
    "COUNTS": ("Counts", ""),
    "ARBITRARY": ("", "a.u."),
    "ABSORBANCE": ("Absorbance", ""),
    "TRANSMITTANCE": ("Transmittance", ""),
}
_STEPS_ASTRAY = 1.5
"""How far the x of a line may be off. Some programs give that of the next point."""
_SHARE_ASTRAY = 1e-3
"""How far FIRSTY may be off, as a share of the largest y. It was noted before y was rounded."""


class _Variable(NamedTuple):
    """As the header states it. What it leaves out is empty."""

    name: str = ""
    unit: str = ""
    factor: str = ""
    first: str = ""
    last: str = ""
    points: str = ""

    @property
    def scale(self) -> float:
        return number(self.factor or "1", "factor")


@dataclass
class _Page:
    """One table of numbers, with the labels in force where it stands."""

    labels: dict[str, str]
    own: set[str]
    """The labels that were given since the table before."""
    kind: str
    form: str
    lines: list[str] = field(default_factory=list)


def read(text: Text) -> Iterator[Table]:
    points = 0
    # A list of peaks is drawn from the spectrum, which therefore comes first.
    for pages in sorted(_blocks(text), key=lambda pages: pages[0].kind == "PEAKTABLE"):
        read_pages: list[list[Column]] = []
        seen: set[str] = set()
        for page in pages:
            variables = _variables(page, is_first=page.form not in seen)
            seen.add(page.form)
            stated = page.labels.get("NPOINTS") if "NPOINTS" in page.own else None
            if even := _EVEN.match(page.form):
                x, y = (variables.get(symbol, _Variable()) for symbol in even.groups())
                size = count(stated or x.points, "NPOINTS")
                check_cells(points := points + size)
                read_pages.append(_evenly_spaced(page, x, y, size, text.tick))
            else:
                read_pages.append(_listed(page, variables, stated))
        yield from _tables(pages, read_pages)


def _blocks(text: Text) -> Iterator[list[_Page]]:
    """The pages of each block that has any. A link block holds other blocks."""
    labels: dict[str, str] = {}
    own: set[str] = set()
    pages: list[_Page] = []
    label, titles, announced, all_pages = "", 0, 0, 0
    for whole in text.lines():
        line = whole.partition("$$")[0].strip()
        if not line.startswith("##"):
            if label in _TABLES:
                pages[-1].lines.append(line)
            elif label and len(labels[label]) < 1000:  # Only short values are of use.
                labels[label] = f"{labels[label]} {line}".strip()
            continue
        name, _, value = line[2:].partition("=")
        label, value = re.sub(r"[-\s/_]", "", name).upper(), value.strip()
        if label in ("TITLE", "END"):
            if pages:
                yield pages
            labels, own, pages = {}, set(), []
            titles += label == "TITLE"
        elif label == "BLOCKS":
            announced = max(announced, count(value, "BLOCKS"))
        if label in _TABLES:
            if (all_pages := all_pages + 1) > limits.COLUMNS:
                raise FormatError(f"it has more than the limit of {limits.COLUMNS:,} spectra")
            pages.append(_Page(dict(labels), own, label, value.replace(" ", "").upper()))
            own = set()
        elif _OF_USE.fullmatch(label):
            labels[label] = value
            own.add(label)
        else:
            label = ""
    if pages:
        raise FormatError("it is cut short, with no ##END=")
    if titles <= announced - 1:
        raise FormatError(f"it has fewer than the {announced} blocks that it announces")


def _variables(page: _Page, is_first: bool) -> dict[str, _Variable]:
    """By their symbols."""
    labels = page.labels
    if page.kind != "DATATABLE":
        forms = ("{}LABEL", "{}UNITS", "{}FACTOR", "FIRST{}", "LAST{}", "NPOINTS")
        return {it: _Variable(*(labels.get(key.format(it), "") for key in forms)) for it in "XY"}
    keys = ("SYMBOL", "VARNAME", "UNITS", "FACTOR", "FIRST", "LAST", "VARDIM")
    symbols, *rows = ([it.strip() for it in labels.get(key, "").split(",")] for key in keys)
    variables = {
        symbol.upper(): _Variable(*("".join(row[at : at + 1]) for row in rows))
        for at, symbol in enumerate(symbols)
    }
    even = _EVEN.match(page.form)
    if even and (is_first or "FIRST" in page.own):
        return variables
    # These speak of all the pages together, and only an even x is the same on each.
    return {
        symbol: each if even and symbol == even[1] else each._replace(first="", last="")
        for symbol, each in variables.items()
    }


def _evenly_spaced(page: _Page, x: _Variable, y: _Variable, size: int, tick: Tick) -> list[Column]:
    values, starts = asdf.decode(_with_points(page, x, y), size, tick)
    across = np.linspace(number(x.first, "FIRSTX"), number(x.last, "LASTX"), size)
    scale, step = x.scale, abs(across[1] - across[0]) if size > 1 else 0
    given = numbers([text for _, text in starts]) * scale
    astray = np.abs(given - across[[place for place, _ in starts]]) - _STEPS_ASTRAY * step
    for line in np.flatnonzero(~(astray <= 0)):
        # A factor such as 0.0001 is rounded too, and then so is every x.
        rounding = last_digit(starts[line][1]) * abs(scale) + 1e-5 * abs(given[line])
        if not astray[line] <= rounding:
            raise FormatError(
                f"its line for x = {given[line]:.7g} stands where x = "
                f"{across[starts[line][0]]:.7g} belongs"
            )
    return [_column(x, across, "x"), _scaled(y, values, "y")]


def _listed(page: _Page, variables: Mapping[str, _Variable], stated: str | None) -> list[Column]:
    if not (form := _LISTED.match(page.form)):
        raise FormatError(f"its table has the form {quoted(page.form)}, which is not supported")
    symbols = form[1]
    chosen = [variables.get(symbol, _Variable()) for symbol in symbols]
    cells = re.findall(r"[^\s,;()]+", "\n".join(_with_points(page, *chosen)))
    if len(cells) % len(symbols):
        raise FormatError("one of its points is incomplete")
    if stated:
        check_count(len(cells) // len(symbols), count(stated, "NPOINTS"))
    columns = []
    for at, (symbol, variable) in enumerate(zip(symbols, chosen, strict=True)):
        own = cells[at :: len(symbols)]
        if symbol == "M" and at > 1:
            columns.append(Column("Multiplicity", np.array(own, str)))
            continue
        if at == 0 and page.kind == "PEAKTABLE":
            variable = variable._replace(first="")  # It may be where the scan began.
        values = numbers(["nan" if cell == "?" else cell for cell in own])
        columns.append(_scaled(variable, values, "Width" if symbol == "W" else symbol.lower()))
    return columns


def _with_points(page: _Page, *variables: _Variable) -> list[str]:
    """Decimal commas are against the rules, but the header shows where they are used."""
    if any(_DECIMAL_COMMA.search(f"{it.factor} {it.first} {it.last}") for it in variables):
        return [_DECIMAL_COMMA.sub(".", line) for line in page.lines]
    return page.lines


def _scaled(variable: _Variable, stored: Floats, symbol: str) -> Column:
    values = stored * variable.scale
    if variable.first.strip("?") and len(values):
        first = number(variable.first.replace(" ", ""), f"FIRST{symbol.upper()}")
        quantum = abs(variable.scale) if variable.scale != 1 or stored[0].is_integer() else 0
        slack = max(last_digit(variable.first) if first else 0, quantum)
        if abs(values[0] - first) > slack + _SHARE_ASTRAY * np.nanmax(np.abs(values), initial=0):
            raise FormatError(
                f"its first {symbol} is {values[0]:.7g}, where its header says {first:.7g}"
            )
    return _column(variable, values, symbol)


def _column(variable: _Variable, values: Floats, symbol: str) -> Column:
    """The format's “units” are as often the name of the quantity."""
    name, unit = _QUANTITIES.get(variable.unit.upper()) or split_title(variable.unit)
    if variable.unit == "A" and symbol == "y":
        name = "Absorbance"  # UV/VIS spectrometers write it so. Currents are spelled out.
    if not unit and variable.unit.upper() not in _QUANTITIES and is_unit(name):
        name, unit = "", name
    label, own_unit = split_title(variable.name)
    return Column(label or name or symbol, values, own_unit or unit)


def _tables(pages: list[_Page], read_pages: list[list[Column]]) -> Iterator[Table]:
    """Pages with one x are the columns of one table."""
    title = pages[0].labels.get("TITLE", "")
    x = read_pages[0][0]
    captions = [page.labels.get("PAGE", "") for page in pages]
    if len(pages) == 1:
        yield curve_of(read_pages[0], title)
    elif all(len(each) == 2 and np.array_equal(each[0].values, x.values) for each in read_pages):
        ys = [each[1] for each in read_pages]
        if len({y.name for y in ys}) < len(ys):
            ys = [replace(y, name=f"{y.name} {it}") for y, it in zip(ys, captions, strict=True)]
        is_complex = "(R..R)" in pages[0].form and "(I..I)" in pages[1].form
        roles = [Role.X, Role.Y, Role.IMAGINARY if is_complex else None, *[None] * len(ys)]
        yield table_of(zip([x, *ys], roles, strict=False), title)
    else:
        for caption, columns in zip(captions, read_pages, strict=True):
            yield curve_of(columns, caption or title)
