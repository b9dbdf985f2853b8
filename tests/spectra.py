"""Simulated spectra with known peaks."""

import numpy as np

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
