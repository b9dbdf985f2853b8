"""VAMAS (ISO 14976), from surface analysis such as XPS.

No line has a label: what it means follows from its place, the experiment's mode and the technique.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from curvewright.data.formats.common import (
    FormatError,
    Text,
    count,
    curve_of,
    number,
    numbers,
    quoted,
)
from curvewright.data.table import Column, Table

_MODES = ("MAP", "MAPDP", "MAPSV", "MAPSVDP", "NORM", "SDP", "SDPSV", "SEM")
_DEPTH_PROFILES = ("MAPDP", "MAPSVDP", "SDP", "SDPSV")
_WITH_IONS = ("FABMS", "ISS", "SIMS", "SNMS")
_UNITS = {"d": "", "n": "", "c/s": "cps", "degree": "°", "micro m": "µm"}
_UNKNOWN = 1e37


class _Lines:
    def __init__(self, text: Text) -> None:
        self.rest = text.lines()

    def take(self, many: int) -> list[str]:
        if len(lines := list(islice(self.rest, many))) < many:
            raise FormatError("it is cut short")
        return lines

    def word(self) -> str:
        return self.take(1)[0].strip()

    def count(self, what: str) -> int:
        return count(self.word(), f"number of {what}")

    def title(self) -> tuple[str, str]:
        name, unit = self.word(), self.word()
        return name, _UNITS.get(unit, unit)


class _Experiment(NamedTuple):
    mode: str
    is_regular: bool
    variables: int
    future_entries: int


def read(text: Text) -> Iterator[Table]:
    lines = _Lines(text)
    experiment = _experiment(lines)
    for _ in range(lines.count("blocks")):
        yield _block(lines, experiment)
    if next(filter(str.strip, lines.rest), "").strip().lower() != "end of experiment":
        raise FormatError("“end of experiment” does not follow its last block")


def _experiment(lines: _Lines) -> _Experiment:
    while not lines.word():
        pass
    lines.take(4)  # Institution, instrument, operator and experiment.
    lines.take(lines.count("comment lines"))
    mode, scan = lines.word().upper(), lines.word().upper()
    if mode not in _MODES or scan not in ("REGULAR", "IRREGULAR"):
        raise FormatError(f"its mode {quoted(f'{mode} {scan}')} is not one of spectra or profiles")
    if mode in ("MAP", "MAPDP", "NORM", "SDP"):
        lines.take(1)  # Spectral regions.
    if mode in ("MAP", "MAPDP"):
        lines.take(3)  # Positions, and the map's size.
    variables = lines.count("experimental variables")
    lines.take(2 * variables)
    if lines.word() != "0":
        raise FormatError("its blocks leave out parameters, which ISO 14976 does not allow")
    lines.take(lines.count("manually entered items"))
    of_experiment, of_block = lines.count("future entries"), lines.count("future block entries")
    lines.take(of_experiment)
    return _Experiment(mode, scan == "REGULAR", variables, of_block)


def _block(lines: _Lines, experiment: _Experiment) -> Table:
    mode, name = experiment.mode, lines.word()
    lines.take(8)  # The sample, date and time.
    lines.take(lines.count("comment lines"))
    technique = lines.word().upper()
    has_ions = technique.startswith(_WITH_IONS)
    if mode in ("MAP", "MAPDP"):
        lines.take(2)  # The position.
    lines.take(experiment.variables + 1)  # Their values, and the source's label.
    if mode in _DEPTH_PROFILES or has_ions:
        lines.take(3)  # The sputtering particle.
    source_energy = lines.word()
    lines.take(3)  # The source's strength and widths.
    if mode.startswith("MAP") or mode == "SEM":
        lines.take(2)  # The field of view.
    if mode in ("MAPSV", "MAPSVDP", "SEM"):
        lines.take(6)  # The line scans.
    lines.take(15 if technique == "AES DIFF" else 14)  # Angles, the analyser and the species.
    abscissa = (*lines.title(), lines.word(), lines.word()) if experiment.is_regular else None
    titles = [lines.title() for _ in range(lines.count("variables"))]
    lines.take(4)  # How the signal was collected.
    if mode in _DEPTH_PROFILES and not has_ions:
        lines.take(7)  # The sputtering source.
    lines.take(3)  # The sample's angles.
    lines.take(3 * lines.count("additional parameters") + experiment.future_entries)
    size = lines.count("values")
    if not titles or size % len(titles) or not (abscissa or titles[1:]):
        raise FormatError(f"the values of its block {quoted(name)} do not fill its columns")
    lines.take(2 * len(titles))  # Least and greatest values.
    rows = numbers(lines.take(size)).reshape(-1, len(titles))
    rows[rows == _UNKNOWN] = np.nan
    columns = [Column(label, rows[:, at], unit) for at, (label, unit) in enumerate(titles)]
    if abscissa:
        label, unit, start, step = abscissa
        x = number(start, "first x") + number(step, "step in x") * np.arange(len(rows))
        columns.insert(0, Column(label, x, unit))
    if technique in ("XPS", "UPS") and columns[0].name.lower() == "kinetic energy":
        photon = number(source_energy, "source energy")
        if 0 < photon < _UNKNOWN and columns[0].unit == "eV":
            columns.append(Column("Binding Energy", photon - columns[0].values, "eV"))
    return curve_of(columns, name)
