"""Fits of several kinds in one project, and figures made of them."""

import io
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from matplotlib.image import imread

from curvewright.plotting.figure import Drawing
from curvewright.project.figure_parts import Reference, Subplot
from curvewright.project.figures import showable
from curvewright.project.pages import PageSetup
from tests.building import together
from tests.plot_cases import diverged, fitted, line, measured

LINE, DECAY, PEAK, DOSE, SLOW, FAILED = range(6)


@cache
def project():
    noise = np.random.default_rng(1).normal(size=(4, 60))
    t, dose = np.linspace(0, 10, 30), np.r_[0, np.geomspace(1, 3000, 11)]
    nu = np.linspace(1200, 1800, 60)
    raman = {"x_name": "Raman shift", "y_name": "Intensity", "units": ("cm-1", "counts")}
    doses = {"x_name": "Dose", "y_name": "Activity", "units": ("nM", "%")}
    spectrum = 900 + 24000 / (1 + ((nu - 1580) / 25) ** 2) + 300 * noise[1]
    datasets = [
        line(),
        fitted(measured(t, 40 * np.exp(-t / 2) + noise[0, :30], 1), "A exp(-x/tau)", A=9, tau=1),
        fitted(
            measured(nu, spectrum, **raman), "b + A/(1 + ((x-c)/w)^2)", b=0, A=2e4, c=1570, w=20
        ),
        fitted(
            measured(dose, 100 / (1 + dose / 55) + 3 * noise[2, :12], 3, **doses),
            "T/(1 + x/K)",
            T=90,
            K=40,
        ),
        fitted(measured(t, 25 * np.exp(-t / 5) + noise[3, :30], 1), "A exp(-x/tau)", A=9, tau=1),
        diverged(),
    ]
    return together(*datasets).project


def member(kind) -> Reference:
    return list(showable(project()))[kind]


def subplot(name, *kinds, **settings):
    return Subplot(name, tuple(map(member, kinds)), **settings)


def figure(*subplots, setup=None, **settings):
    return Drawing(None, project(), replace(setup or PageSetup(), subplots=subplots, **settings))


def rect_of(proof, target, subplot=None, key=None):
    """Of the first such region."""
    return next(
        each.rect
        for each in proof.regions
        if each.pick.target == target
        and subplot in (None, each.pick.subplot)
        and key in (None, each.pick.key)
    )


@lru_cache(4)
def image_of(proof):
    return imread(io.BytesIO(proof.png))[..., :3]


def pixels_in(proof, rect):
    top, bottom, left, right = map(round, (rect.top, rect.bottom, rect.left, rect.right))
    return image_of(proof)[max(top, 0) : bottom, max(left, 0) : right]
