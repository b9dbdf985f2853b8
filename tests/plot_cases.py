"""Data sets for the tests of the plot and of the exported figure."""

from dataclasses import replace

import numpy as np

from curvewright.data.table import Column, Role, Table
from curvewright.fitting.run import run_fit
from curvewright.plotting.chart import Curve, Rule
from curvewright.plotting.figure import fit_drawing
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.pages import page_for
from curvewright.project.state import ModelSetup, Parameter
from tests.building import changed, with_result


def measured(x, y, sigma=None, sigma_x=None, x_name="t", y_name="U", units=("s", "mV")):
    given = {Role.X: x, Role.Y: y, Role.SIGMA_Y: sigma, Role.SIGMA_X: sigma_x}
    names = [(x_name, units[0]), (y_name, units[1]), ("dy", ""), ("dx", "")]
    columns = {
        role: Column(name, np.broadcast_to(values, len(x)).astype(float), unit)
        for (role, values), (name, unit) in zip(given.items(), names, strict=True)
        if values is not None
    }
    return Dataset.of("run", Table(tuple(columns.values())), tuple(columns))


def guessed(dataset, formula, solver="lm", **values):
    parameters = {name: Parameter(float(value)) for name, value in values.items()}
    return changed(dataset, model=ModelSetup(formula, parameters=parameters, solver=solver))


def fitted(dataset, formula, solver="lm", **start):
    dataset = guessed(dataset, formula, solver, **start)
    result = run_fit(inputs.request_of(dataset))
    if not result.failed:
        dataset = guessed(dataset, formula, solver, **result.values)
    return with_result(dataset, result)


def line(solver="lm", **names):
    x = np.arange(1.0, 21)
    y = 3 + 2 * x + np.random.default_rng(0).normal(size=20)
    return fitted(measured(x, y, 1.0, **names), "a + b x", solver, a=1, b=1)


def diverged():
    """Gradient descent with far too large a learning rate."""
    dataset = guessed(line(), "a + b x", "gradient-descent", a=1, b=1)
    dataset = changed(dataset, model=replace(dataset.model, learning_rate=5.0))
    result = run_fit(inputs.request_of(dataset))
    assert result.status == "diverged"
    return with_result(dataset, result)


def crowd(count):
    """Unsorted, with error bars, and with an outlier in row 7."""
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 10, count)
    y = 3 + 2 * x + 0.3 * generator.normal(size=count)
    x[7], y[7] = 2.0, 20.0
    return fitted(measured(x, y, 0.3), "a + b x", a=1, b=1)


def lines_in(pane):
    """The mark of each model's curve, or of the residuals' zero."""
    return [marks[0] for layer, marks in pane.layers.items() if isinstance(layer, Curve | Rule)]


def figure_bytes(dataset, file_format):
    return fit_drawing(dataset).render(file_format, page_for(dataset.pages))


def export_to(export, path):
    """Has the window save its main plot, without the dialog."""
    export.save_figure(export.main_plot, path, export.notice)
