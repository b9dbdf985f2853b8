"""How often the errors hold the truth when nobody describes the noise, from 5 to 200 points.

usage: python -m tests.benchmarks.defaults [EXPERIMENTS]
"""

import sys

import numpy as np
from matplotlib.path import Path

import curvewright

SIZES = (5, 8, 12, 25, 60, 200)
TRUE = {"A": 500.0, "tau": 3.0}
DECAY = "A*exp(-x/tau)"


def holds(result, name="tau", truth=TRUE["tau"]):
    return abs(result.values[name] - truth) < result.errors[name]


def decay(draw, check=holds):
    def experiment(random, count):
        x = np.linspace(0, 10, count)
        curve = TRUE["A"] * np.exp(-x / TRUE["tau"])
        result = curvewright.fit(DECAY, **{"x": x} | draw(random, curve), start=TRUE, solver="lm")
        return not result.failed and check(result), result

    return experiment


def even(random, curve):
    return {"y": random.normal(curve, 10)}


def means(number, sigma):
    def draw(random, curve):
        rows = random.normal(curve, sigma(curve), (number, len(curve)))
        return {"y": rows.mean(axis=0), "sd": rows.std(axis=0, ddof=1), "replicates": number}

    return draw


def root_of_counts(random, curve):
    counts = random.poisson(curve)
    return {"y": counts, "sigma": np.sqrt(counts), "sigma_of_curve": True}


def in_profile(result):
    low, high = result.minos("tau")["tau"].interval
    return low < TRUE["tau"] < high


def in_bootstrap(result):
    low, high = result.bootstrap(100).spreads["tau"].interval()
    return low < TRUE["tau"] < high


def in_contour(result):
    (region,) = result.contour("A", "tau", [0.9545]).regions
    return Path(region.points).contains_point(list(TRUE.values()))


def histogram(model, name, truth, draw):
    def experiment(random, count):
        bins = curvewright.histogram(draw(random, 20 * count))
        result = curvewright.fit(model, bins.centres, bins.counts, noise="poisson")
        return holds(result, name, truth), result

    return experiment


def bent(random, count):
    x, true = np.linspace(0, 10, count), {"a": 1.0, "b": -10.0, "c": 30.0}
    y = random.normal((x - 5) ** 2 + 5, 0.2)
    result = curvewright.fit(
        "a*x^2 + b*x + c", random.normal(x, 0.3), y, 0.2, sigma_x=0.3, start=true, solver="lm"
    )
    return holds(result, "c", true["c"]), result


CASES = {
    "Even noise": decay(even),
    "5% noise": decay(lambda r, f: {"y": r.normal(f, 0.05 * f)}),
    "A floor plus 5%": decay(lambda r, f: {"y": r.normal(f, 3 + 0.05 * f)}),
    "Counts that nobody named": decay(lambda r, f: {"y": r.poisson(f)}),
    "5% noise, weighted": decay(lambda r, f: {"y": r.normal(f, 0.05 * f), "weights": "fitted"}),
    "σ given as 10%": decay(lambda r, f: {"y": r.normal(f, 0.1 * f), "percent": 10}),
    "A column of √N": decay(root_of_counts),
    "Means of 3 with their SD": decay(means(3, lambda f: 10)),
    "Means of 3, with 10% noise": decay(means(3, lambda f: 0.1 * f)),
    "Errors in x on a parabola": bent,
    "Lifetime above a threshold (20 values a point)": histogram(
        DECAY, "tau", 2.2, lambda r, n: 0.3 + r.exponential(2.2, n)
    ),
    "Width of a histogram (20 values a point)": histogram(
        "A*exp(-(x-m)^2/(2*s^2))", "s", 2, lambda r, n: r.normal(5, 2, n)
    ),
}
SLOW_CASES = {
    "Even noise: profile": decay(even, in_profile),
    "Even noise: bootstrap": decay(even, in_bootstrap),
    "Even noise: 95.4% contour": decay(even, in_contour),
}
"""Each of these gets a quarter of the experiments."""


def measure(name, points, count):
    """The share that holds the truth, and the share that is told of an outlier."""
    experiment, random = (CASES | SLOW_CASES)[name], np.random.default_rng([points, *name.encode()])
    outcomes = [experiment(random, points) for _ in range(count)]
    alarms = [any(each.code == "outlier" for each in fit.findings) for _, fit in outcomes]
    return np.mean([held for held, _ in outcomes]), np.mean(alarms)


def main(count=1000):
    print(f"| Case | {' | '.join(map(str, SIZES))} | False outliers, at most |")
    print("|---" * (len(SIZES) + 2) + "|")
    for name in CASES | SLOW_CASES:
        repeats = count if name in CASES else count // 4
        shares, alarms = zip(*(measure(name, points, repeats) for points in SIZES), strict=True)
        cells = [name, *(f"{share:.0%}" for share in (*shares, max(alarms)))]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
