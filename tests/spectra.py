"""Simulated spectra with known peaks."""

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.special import erf, voigt_profile

BASELINES = {
    "flat": lambda u: 2 + 0 * u,
    "sloping": lambda u: 3 - 2 * u,
    "bowed": lambda u: 1 + 8 * u * (1 - u),
    "falling": lambda u: 1 + 6 * np.exp(-4 * u),
    "wavy": lambda u: 3 + np.sin(7 * u + 1),
    "steep": lambda u: 0.6 / (u + 0.08),
    "stepped": lambda u: 3 + np.tanh(5 * u - 2),
}


def spectrum(count, points, baseline, seed, lorentzian=False):
    """x, y, σ, and the centre, height and FWHM of each peak. Neighbours may overlap."""
    generator = np.random.default_rng(seed)
    x, sigma = np.linspace(400, 900, points), 0.1
    slot = 440 / max(count, 3)
    centres = 430 + slot * (np.arange(count) + generator.uniform(0.15, 0.85, count))
    heights, widths = generator.uniform(0.8, 8, count), slot * generator.uniform(0.08, 0.3, count)
    reduced = (2 * (x[:, None] - centres) / widths) ** 2
    shapes = 1 / (1 + reduced) if lorentzian else 2.0**-reduced
    y = BASELINES[baseline]((x - 400) / 500) + shapes @ heights
    truth = np.column_stack([centres, heights, widths])
    return x, y + sigma * generator.normal(size=points), sigma, truth


def _lopsided(u, ratio):
    return u * (1 + np.where(u < 0, ratio, 1 / ratio)) / 2


SHAPES = {
    "Gaussian": lambda u: 2.0 ** -(u**2),
    "Voigt": lambda u: voigt_profile(u, 0.55, 0.6) / voigt_profile(0, 0.55, 0.6),
    "Pearson": lambda u: (1 + 0.32 * u**2) ** -2.5,
    "sech": lambda u: 1 / np.cosh(np.clip(1.32 * u, -50, 50)),
    "split Gaussian": lambda u: 2.0 ** -(_lopsided(u, 1.6) ** 2),
    "split Lorentzian": lambda u: 1 / (1 + _lopsided(u, 0.7) ** 2),
    "Gumbel": lambda u: np.exp(1 + 1.2 * u - np.exp(np.minimum(1.2 * u, 50))),
    "Moyal": lambda u: np.exp((1 - 1.8 * u - np.exp(np.minimum(-1.8 * u, 50))) / 2),
    "flat top": lambda u: 2.0 ** -(np.abs(u) ** 3),
    "triangle": lambda u: np.maximum(1 - np.abs(u) / 2, 0),
    "log-normal": lambda u: 2.0 ** -((np.log(np.maximum(1 + 0.3 * u, 1e-9)) / 0.3) ** 2),
    "gamma": lambda u: np.maximum(1 + 0.54 * u, 0) ** 5 * np.exp(-2.7 * np.maximum(u, -2)),
    "cosine": lambda u: np.cos(np.pi / 4 * np.clip(u, -2, 2)) ** 2,
    "blurred slit": lambda u: (erf(1.6 * (u + 1)) - erf(1.6 * (u - 1))) / 2,
    "Crystal Ball": lambda u: np.where(
        u > -1, np.exp(-0.7 * u**2), np.exp(-0.7) / (1 + 0.35 * np.abs(u + 1)) ** 4
    ),
    "Rayleigh": lambda u: np.maximum(1 + 0.8 * u, 0) * np.exp(0.5 - (1 + 0.8 * u) ** 2 / 2),
}
"""Each is about 1 high and 2 wide."""


def strong_peaks(shape, count, seed, shoulder=False):
    """x, y and σ, with peaks of 50 to 1,000 σ on a flat or sloping baseline.

    With ``shoulder``, the first has a further peak on its flank.
    """
    generator = np.random.default_rng(seed)
    x = np.linspace(400, 900, 800)
    centres = 450 + 400 / count * (np.arange(count) + generator.uniform(0.35, 0.65, count))
    heights = 10 ** generator.uniform(1.7, 3) * generator.uniform(0.5, 1, count)
    halves = generator.uniform(4, 10, count)
    if shoulder:
        apart = generator.choice([-2, 2]) * generator.uniform(0.9, 1.4) * halves[0]
        centres, halves = np.r_[centres, centres[0] + apart], np.r_[halves, halves[0]]
        heights = np.r_[heights, generator.uniform(0.2, 0.7) * heights[0]]
    y = 20 + seed % 2 * (x - 400) / 50 + SHAPES[shape]((x[:, None] - centres) / halves) @ heights
    return x, y + generator.normal(size=len(x)), 1.0


def crowd(count, seed, lorentzian=False, baseline="flat", points=50, sigma=0.1):
    """x, y and the centres of peaks of 20 to 100 σ, with so many points for each."""
    generator = np.random.default_rng(seed)
    x = np.linspace(0, count + 1, points * (count + 1))
    centres = 1 + np.arange(count) + generator.uniform(-0.25, 0.25, count)
    heights, widths = generator.uniform(2, 10, count), generator.uniform(0.1, 0.22, count)
    reduced = (2 * (x[:, None] - centres) / widths) ** 2
    shapes = 1 / (1 + reduced) if lorentzian else 2.0**-reduced
    y = BASELINES[baseline](x / x[-1]) + shapes @ heights
    return x, generator.normal(y, sigma), centres


LINES = {
    "Gaussian": lambda u: 2.0 ** -(u**2),
    "Lorentzian": lambda u: 1 / (1 + u**2),
    "Voigt": SHAPES["Voigt"],
    "pseudo-Voigt": lambda u: 0.6 * 2.0 ** -(u**2) + 0.4 / (1 + u**2),
}


def known_lines(shapes, height, seed, bend=0.0):
    """x, y, and the height, FWHM and area of each line. σ is 1. The baseline bows by ``bend``."""
    generator = np.random.default_rng(seed)
    x, count = np.linspace(0, 100, 400), len(shapes)
    y, truth = 20 + bend * (1 - (x / 50 - 1) ** 2), []
    for place, shape in enumerate(shapes):
        line, half = LINES[shape], generator.uniform(2, 4) / np.sqrt(count)
        centre = 10 + 80 / count * (place + generator.uniform(0.35, 0.65))
        top = height * generator.uniform(0.7, 1.3)
        y = y + top * line((x - centre) / half)
        fwhm = 2 * half * brentq(lambda u, line=line: line(u) - 0.5, 0, 3)
        truth.append((top, fwhm, top * half * quad(line, -np.inf, np.inf)[0]))
    return x, generator.normal(y), np.array(truth)


def _with_percent(generator, curve, percent, floor=0.0):
    return generator.normal(curve, np.hypot(floor, curve * percent / 100))


NOISES = {
    "counts": ([10_000, 1500, 200, 30], lambda g, x, peaks: g.poisson(10 + peaks)),
    "few counts": ([60, 25, 12, 8], lambda g, x, peaks: g.poisson(0.3 + peaks)),
    "no background": ([300, 25, 12, 8], lambda g, x, peaks: g.poisson(peaks)),
    "count rate": ([270, 40, 5, 0.8], lambda g, x, peaks: g.poisson(10 + 37 * peaks) / 37 - 2),
    "dips": ([-950, -600, -200, -100], lambda g, x, peaks: g.poisson(1000 + peaks)),
    "5%": ([1000, 100, 10, 1], lambda g, x, peaks: _with_percent(g, 1 + peaks, 5)),
    "floor and 3%": ([1000, 100, 10, 2], lambda g, x, peaks: _with_percent(g, peaks, 3, 0.2)),
    "5% of a decay": ([], lambda g, x, _: _with_percent(g, 1 + 100 * np.exp(-x / 15), 5)),
    "counts of a decay": ([], lambda g, x, _: g.poisson(0.2 + 300 * np.exp(-x / 10))),
}
"""The heights of the peaks, and how the measurements are drawn."""


def unevenly_noisy(noise, seed):
    """x, y, and the centre and area of each Gaussian peak."""
    generator, x = np.random.default_rng(seed), np.linspace(0, 100, 600)
    heights, drawn = NOISES[noise]
    centres = (np.array([15, 38, 60, 83]) + generator.uniform(-4, 4, 4))[: len(heights)]
    widths, heights = generator.uniform(1.5, 4, len(heights)), generator.permutation(heights)
    peaks = 2.0 ** -((2 * (x[:, None] - centres) / widths) ** 2) @ heights
    return x, drawn(generator, x, peaks), centres, heights * widths * np.sqrt(np.pi / np.log(16))
