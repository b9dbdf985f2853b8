"""Makes the figures of docs/gallery.md, from simulated data.

Run ``python packaging/gallery.py [FOLDER [FORMAT]]``. Each step is an edit that the window offers.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Column, Table
from curvewright.models import catalogue
from curvewright.plotting.figure import Drawing, figure_drawing, subplot_like
from curvewright.project import runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import figure_edits, fit_edits, project_edits
from curvewright.project.examples import EXAMPLES
from curvewright.project.figure_parts import (
    OWN,
    Annotation,
    AnnotationKind,
    Arrangement,
    Marker,
    Place,
    Placement,
    Theme,
)
from curvewright.project.figures import address_of
from curvewright.project.opening import dataset_from
from curvewright.project.pages import PRESETS, PageSetup

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
_COLUMN, _FULL = PRESETS["column"][1], PRESETS["full"][1]
_HIDDEN = Placement(Place.NOWHERE)
_DPI = 150


def _fitted(dataset: Dataset) -> Dataset:
    return runs.with_run(dataset, runs.fitted(dataset))


def _unfitted(title: str) -> Dataset:
    return next(each for each in EXAMPLES if each.title == title).dataset()


def _example(title: str) -> Dataset:
    return _fitted(_unfitted(title))


def _simulated(model: str, columns: Mapping[tuple[str, str], Floats]) -> Dataset:
    """The columns go by their names and units, and the model is a formula or an entry's name."""
    table = Table(tuple(Column(name, values, unit) for (name, unit), values in columns.items()))
    dataset = dataset_from(table, "Simulated")
    if entry := catalogue.find(model):
        return _fitted(fit_edits.with_entry(dataset, entry))
    return _fitted(fit_edits.with_formula(dataset, model))


def _drawn(dataset: Dataset, setup: PageSetup) -> Drawing:
    address = address_of(dataset)
    return figure_drawing(figure_edits.set_page(dataset, address, setup).project, address)


def _lorentzian(x: Floats, centre: float, width: float) -> Floats:
    return 1 / (1 + (2 * (x - centre) / width) ** 2)


def dose_response() -> Drawing:
    return _drawn(_example("Dose–response in triplicate"), _FULL)


def bode() -> Drawing:
    rng, f = np.random.default_rng(1), np.geomspace(100, 1e5, 46)
    gain = 1 / (1 - (f / 3300) ** 2 + 1j * f / (3300 * 4))
    columns = {
        ("Frequency", "Hz"): f,
        ("Gain", "dB"): 20 * np.log10(abs(gain)) + rng.normal(0, 0.4, len(f)),
        ("Phase", "°"): np.angle(gain, deg=True) + rng.normal(0, 2, len(f)),
    }
    dataset = _simulated("second-order-complex", columns)
    line = Annotation(AnnotationKind.VERTICAL, text="$f_0$ = {f0}", follows="f0")
    setup = figure_edits.with_subplot(
        _COLUMN, OWN, residuals=False, box=_HIDDEN, legend=_HIDDEN, annotations=(line,)
    )
    return _drawn(dataset, replace(setup, theme=Theme(grid=True)))


def nyquist() -> Drawing:
    setup = figure_edits.with_subplot(_COLUMN, OWN, view="nyquist", residuals=False)
    return _drawn(_example("Impedance"), setup)


def peaks() -> Drawing:
    rng, x = np.random.default_rng(2), np.linspace(1100, 1800, 500)
    bands = ((520, 1348, 70), (900, 1583, 42), (210, 1621, 26))
    y = 60 + sum(height * _lorentzian(x, *rest) for height, *rest in bands)
    terms = (f"A{n}/(1 + (2*(x - x{n})/w{n})^2)" for n in (1, 2, 3))
    columns = {("Raman shift", "cm^-1"): x, ("Intensity", "a.u."): y + rng.normal(0, 12, len(x))}
    return _drawn(_simulated(" + ".join([*terms, "c"]), columns), _FULL)


def stacked_spectra() -> Drawing:
    rng, x = np.random.default_rng(3), np.linspace(480, 560, 240)
    columns = {("Raman shift", "cm^-1"): x}
    for kelvin in (100, 300, 500, 700, 900):
        centre, width = 526 - 0.021 * kelvin, 3 + 0.009 * kelvin
        y = 0.05 + _lorentzian(x, centre, width) * 4 / width + rng.normal(0, 0.012, len(x))
        columns[f"T = {kelvin} K", "a.u."] = y
    setup = figure_edits.with_subplot(
        _COLUMN, OWN, offset=0.6, residuals=False, band=False, box=_HIDDEN
    )
    return _drawn(_simulated("lorentzian", columns), replace(setup, height=85.0))


def kinetics() -> Drawing:
    both = project_edits.with_added(_example("Reaction scheme"), [_unfitted("Enzyme inhibition")])
    second = _fitted(both.at(1))
    plain = {"residuals": False, "band": False, "box": _HIDDEN}
    rates = Annotation(AnnotationKind.TEXT, 27, 1.9, "$k_1$ = {k1}\n$k_2$ = {k2}", size=0.9)
    constant = Annotation(AnnotationKind.TEXT, 6, 4, r"$K_\mathrm{i}$ = {Ki}", size=0.9)
    setup = figure_edits.with_subplot(_FULL, OWN, annotations=(rates,), **plain)
    setup = figure_edits.add_subplot(setup, subplot_like(second))
    other = setup.subplots[-1].id
    setup = figure_edits.with_subplot(setup, other, annotations=(constant,), **plain)
    for panel, title in ((OWN, "Concentration (mM)"), (other, "$v$ (nmol/min)")):
        cells = _drawn(second.at(0), setup).compose().cells
        axis = next(it for it in cells if it.subplot.id == panel).chart.panels[0].y
        setup = figure_edits.with_axis(setup, panel, axis.key, title=title)
    theme = Theme(boxed=False, ticks_inside=False)
    return _drawn(second.at(0), replace(setup, arrangement=Arrangement(columns=2), theme=theme))


def beam() -> Drawing:
    return _drawn(_example("Laser beam"), _FULL)


def calibration() -> Drawing:
    rng, x = np.random.default_rng(4), np.repeat([0, 0.5, 1, 2, 5, 10, 20, 30, 40, 50], 3)
    y = 0.004 + 0.0182 * x + rng.normal(0, 0.004, len(x))
    dataset = _simulated("line", {("Nitrite", "µM"): x, ("Absorbance", ""): y})
    setup = figure_edits.with_subplot(_COLUMN, OWN, box=_HIDDEN, legend=_HIDDEN)
    setup = figure_edits.add_inset(setup, OWN, replace(subplot_like(dataset), residuals=False))
    chart = _drawn(dataset, setup).chart
    (plot, *_), inset = chart.panels, setup.subplots[-1].id
    setup = figure_edits.with_axis(setup, inset, plot.x.key, low=-0.3, high=2.3)
    setup = figure_edits.with_axis(setup, OWN, plot.y.key, title="$A_{540}$")
    key = next(each.key for each in plot.layers if each.key)
    setup = figure_edits.with_look(setup, key, colour="#b2182b", marker=Marker.SQUARE, filled=False)
    return _drawn(dataset, setup)


FIGURES: tuple[Callable[[], Drawing], ...] = (
    *(dose_response, bode, nyquist, peaks),
    *(stacked_spectra, kinetics, beam, calibration),
)


def main(folder: Path, file_format: str) -> None:
    for make in FIGURES:
        drawing, name = make(), make.__name__.replace("_", "-")
        path = folder / f"gallery-{name}.{file_format}"
        for notice in drawing.save(path, replace(drawing.setup, dpi=_DPI)):
            print(f"{path.name}: {notice}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else IMAGES, sys.argv[2] if sys.argv[2:] else "png")
