"""The time of each analysis, beside that of the fit and of iminuit doing the same.

usage: python -m tests.benchmarks.analyses [POINTS...]
"""

import sys
import timeit

import numpy as np
from iminuit import Minuit, cost

import curvewright
from curvewright.analysis.uncertainty.intervals import Profiler


def decay(x, A, tau, c):
    return A * np.exp(-x / tau) + c


def best(job, repeats):
    return min(timeit.repeat(job, number=1, repeat=repeats))


def measure(points):
    x = np.linspace(0, 4, points)
    y = np.random.default_rng(0).normal(decay(x, 10, 1.5, 1), 0.3)
    result = curvewright.fit("exponential-decay", x, y, 0.3)
    minuit = Minuit(cost.LeastSquares(x, y, 0.3, decay), **result.values).migrad()

    def intervals():
        profiler = Profiler([(result.request, result)])
        return [profiler.interval(name) for name in result.values]

    def contours():
        return [minuit.mncontour("A", "tau", cl=level, size=56) for level in (0.683, 0.954)]

    jobs = {
        "Fit": (lambda: curvewright.fit("exponential-decay", x, y, 0.3), None),
        "95% intervals": (intervals, lambda: minuit.minos(cl=0.95)),
        "MINOS and profiles": (
            result.minos,
            lambda: [minuit.minos(), *(minuit.mnprofile(n, size=37) for n in result.values)],
        ),
        "Two contours": (lambda: result.contour("A", "tau"), contours),
        "Landscape": (lambda: result.landscape("A", "tau"), None),
        "Bootstrap": (result.bootstrap, None),
        "Pulls": (result.pulls, None),
        "Inverse of every y": (lambda: result.invert(y), None),
        "Histogram": (lambda: curvewright.histogram(y), None),
    }
    for name, (ours, peer) in jobs.items():
        seconds, ratio = best(ours, 3), ""
        if peer and points <= 100_000:
            ratio = f"{seconds / best(peer, 3 if points < 10_000 else 1):.3f} of iminuit's time"
        print(f"{points:>9,} points  {name:24} {seconds * 1e3:8.1f} ms  {ratio}", flush=True)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (100, 10_000, 1_000_000)):
        measure(count)
