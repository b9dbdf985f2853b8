"""Nyquist and Bode plots. Each point stands for a row of the table, with both of its parts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats
from curvewright.data.complex_columns import (
    is_frequency,
    spans_decades,
    symbol_of,
)
from curvewright.data.table import Role, titled
from curvewright.fitting.complex_points import MODULUS, sigma_for
from curvewright.models.measured import Part, complex_from
from curvewright.plotting.chart import (
    BACKGROUND,
    Axis,
    Curve,
    Layer,
    Line,
    Panel,
    Rule,
    Scatter,
    Shift,
)
from curvewright.plotting.layout.thinning import marker_size
from curvewright.plotting.points import Points
from curvewright.plotting.scene.content import (
    KIND_NAMES,
    finished_content,
    live_content,
    series_key,
)
from curvewright.plotting.scene.outputs import curve_of, factor_between
from curvewright.plotting.scene.overlay import Overlay, PointSet, points_key, x_factor
from curvewright.plotting.scene.points import points_of
from curvewright.plotting.scene.scene import Scene
from curvewright.plotting.scene.series import within
from curvewright.plotting.style import (
    DATA,
    FAINT,
    FIT,
    Face,
    Ink,
    Style,
    further_fit_style,
    series_style,
)
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import errors_in_effect, is_impedance

NYQUIST_AND_BODE, NYQUIST, BODE = VIEWS = "nyquist and bode", "nyquist", "bode"
_SAMPLES, _MOST_FROM_DATA = 300, 1000
_LONGEST_STEP, _PIECES = 0.02, 8
"""A piece of the curve that is longer than this share of its size is cut into so many."""
_MOST_BARS = 200
_PART_FACES = Face.FILLED, Face.OPEN
"""Of the residuals."""

_Complexes = NDArray[np.complex128]


def views_of(dataset: Dataset, ordinary: str) -> dict[str, str]:
    """Empty unless the data are complex. The first is the default, and ``ordinary`` names the plot
    against X, which for a magnitude and a phase is the Bode plot."""
    parts, x = dataset.measured.parts, dataset.columns(Role.X)
    if not parts or len(x) != 1:
        return {}
    is_complex = dataset.series.is_complex
    names = " and ".join(each.name for each in dataset.outputs)
    is_bode = is_complex and parts[1].turn and is_frequency(x[0])
    own = {ordinary: "Bode" if is_bode else f"{names} against {x[0].name}"}
    views = {NYQUIST_AND_BODE: "Nyquist and Bode", NYQUIST: "Nyquist"}
    views |= {} if is_bode else {BODE: "Bode"}
    is_spectrum = is_frequency(x[0]) and (not parts[1].turn or is_impedance(dataset))
    is_first = is_spectrum and (is_complex or not dataset.model.formula.strip())
    return views | own if is_first else own | views


@dataclass(frozen=True, eq=False)
class _Spectrum:
    """One data set's points and curves."""

    dataset: Dataset
    points: Points
    curves: Sequence[Curve]
    """The first is the one that the residuals are from."""
    label: str | None
    """None for a further fit of points that are drawn already."""
    style: Style
    curve_label: str
    curve_style: Style
    depth: int
    shift: Shift
    """Into the first data set's units of x, and of the modulus."""

    @cached_property
    def _pairs(self) -> tuple[Points, Points]:
        """The two parts, in the rows that have both."""
        count, (first, second) = self.dataset.table.row_count, self.points.parts
        first = first.subset(np.isin(first.rows % count, second.rows % count))
        second = second.subset(np.searchsorted(second.rows % count, first.rows % count))
        rows, kinds = first.rows % count, np.maximum(first.kinds, second.kinds)
        return replace(first, rows=rows, kinds=kinds), replace(second, rows=rows, kinds=kinds)

    @cached_property
    def values(self) -> _Complexes:
        return self.shift.y * complex_from(
            self.dataset.measured.parts, *(each.y for each in self._pairs)
        )

    @property
    def x(self) -> Floats:
        return self._pairs[0].x

    def _scatter(self, points: Points, style: Style, label: str) -> Scatter:
        points = points.subset(np.isfinite(points.x) & np.isfinite(points.y))
        names = {kind: name for kind, name in KIND_NAMES.items() if points.counts[kind]}
        style = replace(style, size=max(marker_size(len(points)) - 1, 3.0))
        key = series_key(self.dataset)
        return Scatter(points, style, label=label, kind_labels=names, depth=self.depth, key=key)

    def in_plane(self, sign: int) -> Iterator[Layer]:
        (first, second), z = self._pairs, self.values
        points = replace(first.with_heights(sign * z.imag), variables=(z.real,))
        if first.has_pulls and self.dataset.measured.parts[0] == Part.REAL and len(z) <= _MOST_BARS:
            up, across = (
                None if it.sigma is None else it.sigma * self.shift.y for it in (second, first)
            )
            points = replace(points, sigma=up, sigma_x=across)
        if self.label is not None:
            yield self._scatter(points, self.style, self.label)
        for curve, (_, values) in zip(self.curves, self._traces, strict=True):
            yield self._line(curve, values.real, sign * values.imag)

    def against_x(self, height: Callable[[_Complexes], Floats], jump: float) -> Iterator[Layer]:
        """A curve is broken where it changes by more than ``jump``."""
        with np.errstate(all="ignore"):
            if self.label is not None:
                points = self._pairs[0].with_heights(height(self.values))
                yield self._scatter(points, self.style, self.label)
            for curve, (x, values) in zip(self.curves, self._traces, strict=True):
                y = height(values)
                gaps = np.flatnonzero(np.abs(np.diff(y)) > jump) + 1
                yield self._line(curve, np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan))

    def _line(self, curve: Curve, x: Floats, y: Floats) -> Line:
        is_fit, key = curve.style == FIT, series_key(self.dataset)
        style = replace(self.curve_style, width=1) if self.depth else self.curve_style
        line = Line(x, y, style if is_fit else curve.style, label=curve.flag or self.curve_label)
        return replace(line, framed=is_fit, depth=self.depth or 1, key=key)

    def _parts_of(self, curve: Curve) -> list[Curve]:
        return [*filter(None, (curve_of(curve, name) for name in curve.model.outputs))]

    @cached_property
    def _traces(self) -> list[tuple[Floats, _Complexes]]:
        return [self._trace(each) for each in self.curves]

    def _trace(self, curve: Curve) -> tuple[Floats, _Complexes]:
        """Finely enough for a narrow resonance to be a circle."""
        parts, x = self._parts_of(curve), within(self._pairs[0], self.dataset.fit_range).x
        x = x[np.isfinite(x)]
        if not len(x):
            return x, x.astype(complex)

        def at(x: Floats) -> _Complexes:
            return self.shift.y * complex_from(
                curve.model.measured.parts, *(each.at(x) for each in parts)
            )

        even = (np.geomspace if spans_decades(x) else np.linspace)(x.min(), x.max(), _SAMPLES)
        x = np.union1d(even, x[:: 1 + len(x) // _MOST_FROM_DATA])
        with np.errstate(all="ignore"):
            size = np.hypot(np.ptp(self.values.real), np.ptp(self.values.imag))
            long = np.flatnonzero(np.abs(np.diff(at(x))) > _LONGEST_STEP * size)
        x = np.union1d(x, np.linspace(x[long], x[long + 1], _PIECES + 1))
        return x, at(x)

    def residuals(self) -> tuple[list[Layer], str]:
        """With the title of their axis."""
        parts, curve, y = self.dataset.measured.parts, self.curves[0], self.dataset.outputs[0]
        has_pulls = self._pairs[0].has_pulls
        is_relative = parts[1].turn or errors_in_effect(self.dataset).weights == MODULUS
        layers: list[Layer] = []
        for number, (points, own) in enumerate(
            zip(self._pairs, self._parts_of(curve), strict=True)
        ):
            left = own.residuals(points)
            if is_relative and not has_pulls:
                with np.errstate(all="ignore"):
                    percent = sigma_for(parts[number], np.abs(self.values) / self.shift.y, 0.01)
                    left = left.with_heights(left.y / percent)
            name = _with_primes(self.dataset.outputs[number].name).title
            style = replace(self.style, colour=self.curve_style.colour, face=_PART_FACES[number])
            shift = Shift(self.shift.x, 1.0 if has_pulls or is_relative else self.shift.y)
            layers.append(replace(self._scatter(left, style, f"Residual of {name}"), shift=shift))
        unit = "%" if is_relative else y.unit
        return layers, "Residual / σ" if has_pulls else titled("Residual", unit)


def _with_both_parts(dataset: Dataset) -> Dataset:
    """Also while the model is real, or there is none yet."""
    if dataset.series.is_complex:
        return dataset
    return dataset.with_series(is_complex=True)


def _unit_of_modulus(dataset: Dataset) -> str:
    return "" if dataset.measured.parts[0] == Part.DECIBELS else dataset.outputs[0].unit


def _spectra(dataset: Dataset, overlay: Overlay, live: bool) -> list[_Spectrum]:
    """Its own comes first, and then those of the data sets that are drawn with it."""
    whole = _with_both_parts(dataset)
    points = points_of(whole)
    is_live = live and dataset.series.is_complex
    own = live_content(whole, points) if is_live else finished_content(whole, points)
    scene = Scene(
        own,
        replace(overlay, others=tuple(it for it in overlay.others if it.dataset.measured.parts)),
        live,
    )
    found, seen = [], set[PointSet]()
    for content in sorted(scene.contents, key=lambda it: it is not own):
        key, whole = points_key(content.dataset), _with_both_parts(content.dataset)
        units = [_unit_of_modulus(each) for each in (whole, own.dataset)]
        factor = factor_between(*units) if all(units) else 1.0
        if factor is None:
            continue
        drawn = dict.fromkeys(filter(None, [content.latest, *content.curves]))
        style = overlay.styles.get(key, DATA)
        look = content.dataset.member.look if any(content.dataset.on_table) else 0
        line = (
            further_fit_style(look)
            if key in seen
            else replace(FIT, colour=series_style(look).colour)
        )
        is_behind = live and content is not own
        spectrum = _Spectrum(
            whole,
            points if content is own else points_of(whole),
            [each for each in drawn if each.model.measured.is_complex],
            None if key in seen else overlay.names.get(key, "Data"),
            replace(style, opacity=FAINT) if is_behind else style,
            scene.name_of(content) or "Fit",
            line if style is DATA else replace(line, colour=style.colour),
            BACKGROUND if is_behind else 0,
            Shift(x_factor(whole, dataset) or 1.0, factor),
        )
        found.append(spectrum)
        seen.add(key)
    return found


def panels_of(dataset: Dataset, view: str, overlay: Overlay, *, live: bool = False) -> list[Panel]:
    """``live`` is for the screen, which also shows a guess."""
    own, *_ = spectra = _spectra(dataset, overlay, live)
    if not len(own.x):
        return []
    x = Axis(dataset.columns(Role.X)[0].title, spans_decades(own.x))
    residuals = []
    if own.curves and dataset.figure.residuals:
        compared = [each.residuals() for each in spectra if each.curves and not each.depth]
        title = compared[0][1]
        layers = [layer for found, own_title in compared if own_title == title for layer in found]
        layers.append(Rule(Style(Ink.MUTED, width=1), y=0))
        residuals = [Panel(x, Axis(title, about_zero=0.0), layers, fit_range=dataset.fit_range)]
    if view == NYQUIST:
        return [_nyquist(spectra), *residuals]
    magnitude, phase = _bode(spectra, x)
    if view == BODE:
        return [magnitude, phase, *residuals]
    return [_nyquist(spectra), magnitude, *residuals, phase]


def _nyquist(spectra: Sequence[_Spectrum]) -> Panel:
    """The imaginary axis points down for an impedance, so that its arcs stand upright."""
    dataset, z = spectra[0].dataset, spectra[0].values
    (first, second), parts = dataset.outputs, dataset.measured.parts
    is_capacitive = is_impedance(dataset) and np.median(z.imag) < 0
    sign = -1 if is_capacitive or parts[1] == Part.MINUS_IMAGINARY else 1
    if parts[0] == Part.REAL:
        across, up = first.title, second.title if sign == parts[1].sign else f"−{second.title}"
    else:
        symbol, unit = symbol_of(first) or first.name, first.unit * (parts[0] != Part.DECIBELS)
        across = titled(f"Re({symbol})", unit)
        up = titled(f"{'−' if sign < 0 else ''}Im({symbol})", unit)
    layers = [layer for each in spectra for layer in each.in_plane(sign)]
    return Panel(_with_primes(across), _with_primes(up), layers, equal_scales=True)


def _with_primes(title: str) -> Axis:
    """As −Z″, where a file has -Z''."""
    return Axis(re.sub("^-", "−", title).replace("''", "″").replace("'", "′"), key=title)


def _bode(spectra: Sequence[_Spectrum], x: Axis) -> tuple[Panel, Panel]:
    dataset = spectra[0].dataset
    first, in_decibels = dataset.outputs[0], dataset.measured.parts[0] == Part.DECIBELS

    def size(z: _Complexes) -> Floats:
        return 20 * np.log10(np.abs(z)) if in_decibels else np.abs(z)

    def panel(y: Axis, height: Callable[[_Complexes], Floats], jump: float) -> Panel:
        layers = [
            replace(layer, shift=Shift(each.shift.x))
            for each in spectra
            for layer in each.against_x(height, jump)
        ]
        return Panel(x, y, layers, fit_range=dataset.fit_range)

    title = first.title
    if dataset.measured.parts[0] == Part.REAL:
        title = titled(f"|{symbol}|" if (symbol := symbol_of(first)) else "Modulus", first.unit)
    is_log = not in_decibels and spans_decades(np.abs(spectra[0].values))
    return (
        panel(Axis(title, is_log), size, np.inf),
        panel(Axis("Phase (°)"), lambda z: np.degrees(np.angle(z)), 180.0),
    )
