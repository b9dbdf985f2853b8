"""Measures fits of images: ``python -m tests.benchmarks.surfaces [speed|coverage] [COUNT]``."""

import sys
import time
from collections import Counter

import numpy as np

import curvewright
from curvewright.data.surfaces import Edge, at_ceiling, surface_of

BEAM = "A*exp(-2*((x - x0)^2/wx^2 + (y - y0)^2/wy^2)) + B"
SHAPE = ("A", "x0", "y0", "wx", "wy")


def pixels(side):
    y, x = np.indices((side, side), float)
    return {"x": x.ravel(), "y": y.ravel()}


def beam(at, A, x0, y0, wx, wy, B):
    return A * np.exp(-2 * ((at["x"] - x0) ** 2 / wx**2 + (at["y"] - y0) ** 2 / wy**2)) + B


def even(generator, z, dark):
    return z + generator.normal(0, 20, len(z))


def camera(generator, z, dark):
    """An offset, shot noise at 2.5 units an electron, and the noise of reading out."""
    return np.rint(
        dark + 2.5 * generator.poisson((z - dark) / 2.5) + generator.normal(0, 6, len(z))
    )


def photons(generator, z, dark):
    return generator.poisson(z).astype(float)


def flicker(generator, z, dark):
    return camera(generator, z, dark) + 0.05 * (z - dark) * generator.normal(0, 1, len(z))


def saturated(generator, z, dark):
    side = int(np.sqrt(len(z)))
    z = np.minimum(camera(generator, z, dark), dark + 1200).reshape(side, side)
    return surface_of(z, Edge(), Edge(), at_ceiling(z)).table.columns[2].values


NOISES = {
    "even noise": (even, 60, 10, 2000, 100),
    "camera": (camera, 60, 10, 2000, 1000),
    "camera, small spot": (camera, 150, 3, 2000, 1000),
    "few photons": (photons, 60, 10, 20, 0.3),
    "camera and 5% speckle": (flicker, 60, 10, 2000, 1000),
    "saturated": (saturated, 60, 14, 2000, 1000),
}


def coverage(name, count):
    """The share of the values within their error of the truth, and the findings."""
    noise, side, width, height, dark = NOISES[name]
    generator, at, hits, findings = np.random.default_rng(0), pixels(side), [], Counter()
    for _ in range(count):
        x0, y0 = side * generator.uniform(0.4, 0.6, 2)
        true = {"A": height, "x0": x0, "y0": y0, "wx": width, "wy": 0.8 * width, "B": dark}
        result = curvewright.fit(BEAM, at, noise(generator, beam(at, **true), dark))
        hits += [abs(result.values[it] - true[it]) < result.errors[it] for it in SHAPE]
        findings.update(each.code for each in result.findings)
    return float(np.mean(hits)), findings


def speed():
    for side in (100, 300, 1000, 2000):
        generator, at = np.random.default_rng(0), pixels(side)
        z = camera(generator, beam(at, 2000, 0.7 * side, 0.3 * side, 5, 4, 1000), 1000)
        curvewright.fit(BEAM, at, z)
        began = time.process_time()
        result = curvewright.fit(BEAM, at, z)
        print(f"{side} × {side}: {time.process_time() - began:.2f} s, {result.status}")


if __name__ == "__main__":
    if sys.argv[1:2] != ["coverage"]:
        speed()
    for name in NOISES if sys.argv[1:2] != ["speed"] else ():
        share, findings = coverage(name, int(sys.argv[2]) if sys.argv[2:] else 300)
        print(f"{name}: {share:.1%} covered, {dict(findings)}", flush=True)
