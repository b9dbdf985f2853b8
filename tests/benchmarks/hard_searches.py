"""Generated problems of the kinds that are hardest to fit with no starting values.

python -m tests.benchmarks.hard_searches [KIND...] [--seed N] [--count N]

One is solved if its χ² is no more than 0.5 above that of a fit from the true values.
"""

import argparse
import time

import numpy as np

import curvewright
from curvewright.models.model import parse_model


def periods(random):
    """Nightly visits in observing seasons."""
    count, points = random.integers(2, 5), random.integers(50, 130)
    nights = np.flatnonzero(np.arange(random.integers(400, 2000)) % 365 < 200)
    x = np.sort(random.choice(nights, points, replace=False) + random.normal(0, 0.08, points))
    values, lengths = {"c": random.normal(0, 5)}, np.geomspace(1.5, 300, count + 1)
    for n in range(count):
        period = np.exp(random.uniform(*np.log(lengths[n : n + 2] * [1.1, 0.9])))
        values |= {f"K{n}": random.uniform(3, 15), f"P{n}": period, f"p{n}": random.uniform(-3, 3)}
    formula = " + ".join(f"K{n}*sin(2*pi*x/P{n} + p{n})" for n in range(count))
    return f"{formula} + c", values, x, random.uniform(0.5, 2)


def modulation(random):
    span, points = 10 ** random.uniform(-3, 3), random.integers(400, 1500)
    cycles, slow = random.uniform(20, points / 12), random.uniform(1.5, 7)
    depth = random.uniform(0.7, min(8, 0.7 * cycles / slow))
    values = {"A": 2.0, "f": cycles / span, "b": depth, "g": slow / span, "c": random.normal()}
    values |= {"p": random.uniform(-3, 3), "q": random.uniform(-3, 3)}
    wave = "sin(2*pi*f*x + b*sin(2*pi*g*x + q) + p)"
    if random.random() < 0.3:
        wave, values["tau"] = f"exp(-x/tau)*{wave}", span * random.uniform(0.5, 2)
    is_even = random.random() < 0.75
    x = np.linspace(0, span, points) if is_even else np.sort(random.uniform(0, span, points))
    return f"A*{wave} + c", values, x, random.uniform(0.05, 0.5)


def _peaks(random, centres, widths):
    shape = random.choice(["h#*exp(-(x - c#)^2/(2*w#^2))", "h#/(1 + ((x - c#)/w#)^2)"])
    values = {}
    for n, (centre, width) in enumerate(zip(centres, widths, strict=True)):
        values |= {f"h{n}": random.uniform(2, 10), f"c{n}": centre, f"w{n}": width}
    return " + ".join(shape.replace("#", str(n)) for n in range(len(centres))), values


def overlapping(random):
    count = random.integers(4, 8)
    centres = 300 + np.cumsum(random.uniform(40, 90, count))
    formula, values = _peaks(random, centres, random.uniform(13, 28, count))
    level, own = [
        ("b0 + b1*(x - 500) + b2*(x - 500)^2", {"b0": 5, "b1": 5e-3, "b2": -2e-5}),
        ("b0 + b1*x + b2*x^2 + b3*x^3", {"b0": 9, "b1": -0.03, "b2": 6e-5, "b3": -3e-8}),
        ("b0 + B*exp(-x/L)", {"b0": 1, "B": 25, "L": 250}),
        ("b0 + s*erf((x - xs)/ws)", {"b0": 4, "s": 1.5, "xs": centres.mean(), "ws": 90}),
    ][random.integers(4)]
    x = np.linspace(200, centres[-1] + 130, random.integers(300, 900))
    return f"{formula} + {level}", values | own, x, random.uniform(0.03, 0.15)


def many_peaks(random, count=None):
    count = count or random.integers(12, 50)
    centres = 5 + np.cumsum(random.uniform(2.2, 9, count))
    formula, values = _peaks(random, centres, random.uniform(0.5, 1, count))
    x = np.linspace(0, centres[-1] + 8, count * random.integers(40, 100))
    return f"{formula} + b0 + b1*x", values | {"b0": 1, "b1": 0.002}, x, random.uniform(0.03, 0.2)


def piecewise(random):
    x = np.linspace(0, 100, random.integers(40, 400))
    values = {"a": 1, "b": 0.05, "c": 9, "d": -0.04, "x0": random.uniform(20, 45)}
    formula, more = [
        ("if(x < x0, a + b*x, c + d*x)", {}),
        ("a + b*x + c*step(x - x0)*exp(d*(x - 40))", {}),
        ("if(x < x0, a + b*x, if(x < x1, c, d*x))", {"x1": random.uniform(60, 85)}),
    ][random.integers(3)]
    return formula, values | more, x, random.uniform(0.05, 0.4)


KINDS = {each.__name__: each for each in (periods, modulation, overlapping, many_peaks, piecewise)}


def problem(kind, seed, *size):
    """The formula, its true values, and x, y and σ."""
    random = np.random.default_rng([seed, len(kind)])
    formula, values, x, sigma = KINDS[kind](random, *size)
    return (
        formula,
        values,
        x,
        random.normal(parse_model(formula).evaluate([x], values), sigma),
        sigma,
    )


def run(kind, seeds):
    solved, silent, times = 0, 0, []
    for seed in seeds:
        formula, values, *points = problem(kind, seed)
        truth = curvewright.fit(formula, *points, start=values, solver="lm")
        start = time.process_time()
        found = curvewright.fit(formula, *points)
        times.append(time.process_time() - start)
        is_solved = found.chi2 < truth.chi2 + 0.5 and (truth.failed or not found.failed)
        solved += (is_solved := is_solved and not (kind == "piecewise" and found.failed))
        silent += not (is_solved or found.failed or found.findings)
        if not is_solved:
            print(f"  {seed}: χ² {found.chi2:.1f} against {truth.chi2:.1f}. {found.message[:70]}")
    print(f"{kind}: {solved} of {len(seeds)}, {silent} silent misses,", end=" ")
    print(f"{np.median(times):.2f} s (median), {max(times):.1f} s (longest)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    options = parser.parse_args()
    for name in options.kinds:
        run(name, range(options.seed, options.seed + options.count))
