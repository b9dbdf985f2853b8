"""Touchstone 1 and 2: the complex parameters of a network with any number of ports."""

import math
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.formats.common import (
    FormatError,
    Text,
    check_count,
    count,
    curve_of,
    number,
    numbers,
    quoted,
    table_of,
)
from curvewright.data.table import Column, Role, Table

SUFFIX = re.compile(r"\.[syzhg](\d{1,3})p")
_FREQUENCIES = {unit.upper(): unit for unit in ("Hz", "kHz", "MHz", "GHz", "THz")}
_KEYWORD = re.compile(r"\[([^\]]*)\](.*)")
_WITH_TEXT = ("reference", "mixed-mode order", "end")
"""The keywords that are followed by lines other than rows."""
_NOISE_WIDTH = 5


class _Options(NamedTuple):
    """With the defaults of the specification."""

    unit: str = "GHz"
    parameter: str = "S"
    form: str = "MA"
    resistance: float = 50.0


class _File(NamedTuple):
    options: _Options
    keywords: dict[str, str]
    """Only version 2 has any."""
    network: list[Floats]
    noise: list[Floats]


def read(text: Text) -> Iterator[Table]:
    file = _parsed(text)
    if not file.network:
        return
    keywords, options = file.keywords, file.options
    ports = _ports_stated(file) if keywords else _ports_of_rows(file, text.suffix)
    values = np.concatenate(file.network)
    if ports**2 > len(values):
        raise FormatError(f"it has too few values for {ports} ports")
    pairs = _order(ports, keywords)
    if len(values) % (width := 1 + 2 * len(pairs)):
        raise FormatError(f"its last row does not have the {width} values of {ports} ports")
    rows = values.reshape(-1, width)
    if keywords:
        check_count(len(rows), count(keywords.get("number of frequencies", ""), "count of rows"))
    # Transmission is what two ports are measured for, unless the analyser only filled it in.
    varying = [pair for at, pair in enumerate(pairs) if np.ptp(rows[:, 1 + 2 * at])]
    chosen = (2, 1) if (2, 1) in varying and options.parameter == "S" else [*varying, *pairs][0]
    second_role = Role.IMAGINARY if options.form == "RI" else Role.PHASE
    columns: list[tuple[Column, Role | None]] = [
        (Column("Frequency", rows[:, 0], options.unit), Role.X)
    ]
    for at, pair in enumerate(pairs):
        parts = _parts(file, pair, ports, rows[:, 1 + 2 * at], rows[:, 2 + 2 * at])
        columns += zip(parts, (Role.Y, second_role) if pair == chosen else (None,) * 2, strict=True)
    yield table_of(columns, f"{options.parameter} parameters")
    if file.noise:
        yield _noise(file)


def _parsed(text: Text) -> _File:
    options, section = None, ""
    keywords: dict[str, str] = {}
    network: list[Floats] = []
    noise: list[Floats] = []
    for whole in text.lines():
        line = whole.partition("!")[0].strip()
        if line.startswith("#"):
            options = options or _options(line)
        elif section == "begin information" and line.lower() != "[end information]":
            continue
        elif found := _KEYWORD.match(line):
            section = " ".join(found[1].lower().split())
            keywords[section] = found[2].strip().lower()
        elif line and section not in _WITH_TEXT:
            if options is None:
                raise FormatError("no line such as “# GHz S MA R 50” stands before its data")
            (noise if section == "noise data" else network).append(numbers(line.split()))
    if "reference" in keywords and not network:
        raise FormatError("no rows follow a line [Network Data]")
    return _File(options or _Options(), keywords, network, noise)


def _options(line: str) -> _Options:
    options, words = _Options(), line[1:].upper()
    references: list[str] = []
    if found := re.search(r"\bR\s*([-+\d.,E\s]+)(?:OHMS?)?", words):
        words, references = words.replace(found[0], " "), found[1].split()
        options = options._replace(resistance=number("".join(references[:1]), "reference"))
    for word in words.split():
        if word in _FREQUENCIES:
            options = options._replace(unit=_FREQUENCIES[word])
        elif word in ("S", "Y", "Z", "H", "G"):
            options = options._replace(parameter=word)
        elif word in ("MA", "DB", "RI"):
            options = options._replace(form=word)
        else:
            raise FormatError(f"its line {quoted(line)} has the unknown option {quoted(word)}")
    # The reference does not bear on the values of S.
    if options.parameter != "S" and (options.resistance <= 0 or len(set(references)) > 1):
        raise FormatError("its reference is not one positive resistance")
    return options


def _ports_stated(file: _File) -> int:
    if "mixed-mode order" in file.keywords:
        raise FormatError("its parameters are mixed-mode, which is not supported")
    if not (ports := count(file.keywords.get("number of ports", ""), "number of ports")):
        raise FormatError("it has no ports")
    return ports


def _ports_of_rows(file: _File, suffix: str) -> int:
    """In version 1 the line with the frequency has an odd count of values, and the others pairs.

    Noise data is moved out of the network's rows.
    """
    lines = file.network
    widths: list[int] = []
    for line in lines:
        if len(line) % 2 or not widths:
            widths.append(0)
        widths[-1] += len(line)
    ports = math.isqrt(widths[0] // 2)
    if ports == 2 and _NOISE_WIDTH in widths and len(lines[-1]) == _NOISE_WIDTH:
        start = len(lines) - len(widths) + (place := widths.index(_NOISE_WIDTH))
        # It starts where the frequency steps back.
        if lines[start][0] <= max(line[0] for line in lines[:start] if len(line) % 2):
            file.noise.extend(lines[start:])
            del lines[start:], widths[place:]
    if named := SUFFIX.fullmatch(suffix):
        ports = int(named[1])
    if odd := next((width for width in widths if width != 1 + 2 * ports**2 or not ports), None):
        raise FormatError(f"it has a row of {odd} values, which does not suit {ports} ports")
    return ports


def _order(ports: int, keywords: dict[str, str]) -> list[tuple[int, int]]:
    """The row and column in the matrix of each pair of values."""
    pairs = list(product(range(1, ports + 1), range(1, ports + 1)))
    shape = keywords.get("matrix format", "full")
    if shape in ("lower", "upper"):
        return [(i, j) for i, j in pairs if (i >= j if shape == "lower" else i <= j)]
    order = keywords.get("two-port data order") if keywords else "21_12"
    if shape != "full" or (ports == 2 and order not in ("21_12", "12_21")):
        raise FormatError("it does not state the order of its parameters")
    return [(j, i) for i, j in pairs] if ports == 2 and order == "21_12" else pairs


def _parts(
    file: _File, pair: tuple[int, int], ports: int, first: Floats, second: Floats
) -> tuple[Column, Column]:
    _, parameter, form, resistance = file.options
    name = f"{parameter}{pair[0]}{'_' if ports > 9 else ''}{pair[1]}"
    hybrid = {"H11": 1, "H22": -1, "G11": -1, "G22": 1}
    ohms = {"Z": 1, "Y": -1}.get(parameter, hybrid.get(name, 0))
    unit = {1: "Ω", -1: "S", 0: ""}[ohms]
    # Version 1 gives impedances and admittances in units of the reference.
    scale = 1.0 if file.keywords else resistance**ohms
    if form == "RI":
        real, imaginary = first * scale, second * scale
        return Column(f"Re({name})", real, unit), Column(f"Im({name})", imaginary, unit)
    phase = Column(f"{name} phase", second, "deg")
    if form == "DB":
        return Column(name, first + 20 * math.log10(scale), "dB"), phase
    return Column(f"|{name}|", first * scale, unit), phase


def _noise(file: _File) -> Table:
    if any(len(row) != _NOISE_WIDTH for row in file.noise):
        raise FormatError(f"a row of its noise data does not have {_NOISE_WIDTH} values")
    frequency, figure, size, angle, resistance = np.array(file.noise).T
    ohms = 1.0 if file.keywords else file.options.resistance
    columns = [
        Column("Frequency", frequency, file.options.unit),
        Column("Minimum noise figure", figure, "dB"),
        Column("|Γopt|", size),
        Column("Γopt phase", angle, "deg"),
        Column("Rn", resistance * ohms, "Ω"),
    ]
    return curve_of(columns, "noise parameters")
