"""Small projects with figures."""

import numpy as np

from curvewright.data.table import Column, Role, Table
from curvewright.project.edits import figure_edits
from curvewright.project.figure_parts import Subplot
from curvewright.project.figures import Address, reference_to
from curvewright.project.pages import PageSetup
from curvewright.project.state import ModelSetup
from tests.building import refitted, table_of, together


def decay(name="first", tau=2.0, height=5.0, x=("t", "s"), y=("U", "V"), last=10.0):
    t = np.linspace(0, last, 25)
    noise = 0.004 * height * np.random.default_rng(1).standard_normal(len(t))
    columns = (
        Column(x[0], t, x[1]),
        Column(y[0], height * np.exp(-t / tau) + noise, y[1]),
        Column("spare", t**2),
        Column("run", np.array(["a", "b"] * 12 + ["a"])),
    )
    roles = (Role.X, Role.Y, Role.NONE, Role.NONE)
    return table_of(name, Table(columns), roles, model=ModelSetup("A*exp(-x/tau)"))


def all_fitted(*tables):
    dataset = together(*tables)
    for place in range(len(dataset.project.fits)):
        dataset = refitted(dataset.at(place))
    return dataset.at(0)


def members(dataset):
    return tuple(map(reference_to, dataset.datasets))


def panel_of(*shown, **settings):
    return PageSetup(subplots=(Subplot(shown=shown, **settings),))


def with_figure(dataset, page, name=""):
    """And the figure's address."""
    dataset = figure_edits.add_figure(dataset, page, name)
    return dataset, Address(named=dataset.project.named_figures[-1].id)
