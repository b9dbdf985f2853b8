"""Nyquist and Bode plots. Each point stands for a row of the table, with both of its parts."""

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
from curvewright.plotting.chart import BACKGROUND, Axis, Curve, Layer, Line, Panel, Rule, Scatter
from curvewright.plotting.layout.thinning import marker_size
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.scene.content import KIND_NAMES, finished_content, live_content
from curvewright.plotting.scene.outputs import curve_of
from curvewright.plotting.scene.overlay import Overlay, Overlays
from curvewright.plotting.scene.points import points_of
from curvewright.plotting.style import DATA, FIT, Face, Ink, Style
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import errors_in_effect, is_impedance

NYQUIST_AND_BODE, NYQUIST, BODE = VIEWS = "nyquist and bode", "nyquist", "bode"
_SAMPLES, _MOST_FROM_DATA = 300, 1000
_LONGEST_STEP, _PIECES = 0.02, 8
"""A piece of the curve that is longer than this share of its size is cut into so many."""
_MOST_BARS = 200
_PART_STYLES = Style(Ink.FIT), Style(Ink.DATA, face=Face.OPEN)
"""Of the residuals. No other data set has a round marker."""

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
    label: str
    style: Style = DATA
    depth: int = 0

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
        return complex_from(self.dataset.measured.parts, *(each.y for each in self._pairs))

    @property
    def x(self) -> Floats:
        return self._pairs[0].x

    def _scatter(self, points: Points, style: Style, label: str) -> Scatter:
        points = points.subset(np.isfinite(points.x) & np.isfinite(points.y))
        names = {kind: name for kind, name in KIND_NAMES.items() if points.counts[kind]}
        style = replace(style, size=max(marker_size(len(points)) - 1, 3.0))
        return Scatter(points, style, label=label, kind_labels=names, depth=self.depth)

    def in_plane(self, sign: int) -> Iterator[Layer]:
        (first, second), z = self._pairs, self.values
        points = replace(first.with_heights(sign * z.imag), variables=(z.real,))
        if first.has_pulls and self.dataset.measured.parts[0] == Part.REAL and len(z) <= _MOST_BARS:
            points = replace(points, sigma=second.sigma, sigma_x=first.sigma)
        yield self._scatter(points, self.style, self.label)
        for curve, (_, values) in zip(self.curves, self._traces, strict=True):
            yield self._line(curve, values.real, sign * values.imag)

    def against_x(self, height: Callable[[_Complexes], Floats], jump: float) -> Iterator[Layer]:
        """A curve is broken where it changes by more than ``jump``."""
        with np.errstate(all="ignore"):
            yield self._scatter(self._pairs[0].with_heights(height(self.values)), self.style, "")
            for curve, (x, values) in zip(self.curves, self._traces, strict=True):
                y = height(values)
                gaps = np.flatnonzero(np.abs(np.diff(y)) > jump) + 1
                yield self._line(curve, np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan))

    def _line(self, curve: Curve, x: Floats, y: Floats) -> Line:
        label = "" if self.depth else curve.flag or "Fit"
        is_framed = curve.style == FIT and self.dataset.fit_range is None
        return Line(x, y, curve.style, label=label, framed=is_framed, depth=self.depth or 1)

    def _parts_of(self, curve: Curve) -> list[Curve]:
        return [*filter(None, (curve_of(curve, name) for name in curve.model.outputs))]

    @cached_property
    def _traces(self) -> list[tuple[Floats, _Complexes]]:
        return [self._trace(each) for each in self.curves]

    def _trace(self, curve: Curve) -> tuple[Floats, _Complexes]:
        """Finely enough for a narrow resonance to be a circle."""
        parts, x = self._parts_of(curve), self.x[np.isfinite(self.x)]
        if not len(x):
            return x, x.astype(complex)

        def at(x: Floats) -> _Complexes:
            return complex_from(curve.model.measured.parts, *(each.at(x) for each in parts))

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
                    percent = sigma_for(parts[number], np.abs(self.values), 0.01)
                    left = left.with_heights(left.y / percent)
            name = self.dataset.outputs[number].name
            layers.append(self._scatter(left, _PART_STYLES[number], f"Residual of {name}"))
        layers.append(Rule(Style(Ink.MUTED, width=1), y=0))
        unit = "%" if is_relative else y.unit
        return layers, "Residual / σ" if has_pulls else titled("Residual", unit)


def _with_both_parts(dataset: Dataset) -> Dataset:
    """Also while the model is real, or there is none yet."""
    if dataset.series.is_complex:
        return dataset
    return dataset.with_series(is_complex=True)


def _spectra(dataset: Dataset, live: bool) -> list[_Spectrum]:
    """Its own comes first, and then those of the data sets that are drawn with it."""
    whole = _with_both_parts(dataset)
    points, curves = points_of(whole), list[Curve]()
    if dataset.series.is_complex:
        content = live_content(dataset, points) if live else finished_content(dataset, points)
        drawn = dict.fromkeys(filter(None, [content.latest, *content.curves]))
        curves = [each for each in drawn if each.model.measured.is_complex]
    overlay: Overlay | None = Overlays(live=live).of(dataset)
    label = overlay.labels[overlay.active] if overlay else "Data"
    found = [_Spectrum(whole, points, curves, label)]
    for other in overlay.others if overlay else ():
        if other.dataset.measured.parts and overlay:
            whole, curve = _with_both_parts(other.dataset), other.curve
            curves = [curve] if curve and curve.model.measured.is_complex else []
            points = points_of(whole).by_output(lambda it: it.subset(it.kinds != Kind.EXCLUDED))
            label = overlay.labels[other.index]
            found.append(_Spectrum(whole, points, curves, label, other.style, BACKGROUND))
    return found


def panels_of(dataset: Dataset, view: str, *, live: bool = False) -> list[Panel]:
    """``live`` is for the screen, which also shows a guess."""
    own, *_ = spectra = _spectra(dataset, live)
    if not len(own.x):
        return []
    x = Axis(dataset.columns(Role.X)[0].title, spans_decades(own.x))
    residuals = []
    if own.curves and dataset.figure.residuals:
        layers, title = own.residuals()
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
    return Panel(Axis(across), Axis(up), layers, equal_scales=True)


def _bode(spectra: Sequence[_Spectrum], x: Axis) -> tuple[Panel, Panel]:
    dataset = spectra[0].dataset
    first, in_decibels = dataset.outputs[0], dataset.measured.parts[0] == Part.DECIBELS

    def size(z: _Complexes) -> Floats:
        return 20 * np.log10(np.abs(z)) if in_decibels else np.abs(z)

    def panel(y: Axis, height: Callable[[_Complexes], Floats], jump: float) -> Panel:
        layers = [layer for each in spectra for layer in each.against_x(height, jump)]
        return Panel(x, y, layers, fit_range=dataset.fit_range)

    title = first.title
    if dataset.measured.parts[0] == Part.REAL:
        title = titled(f"|{symbol}|" if (symbol := symbol_of(first)) else "Modulus", first.unit)
    is_log = not in_decibels and spans_decades(np.abs(spectra[0].values))
    return (
        panel(Axis(title, is_log), size, np.inf),
        panel(Axis("Phase (°)"), lambda z: np.degrees(np.angle(z)), 180.0),
    )
