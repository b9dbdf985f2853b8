"""How often 95% intervals hold the truth, from 6 points a curve and with no setting touched.

usage: python -m tests.benchmarks.intervals [EXPERIMENTS [WORD ...]]

The words choose among the cases, such as ``decay global``.
"""

import itertools
import sys
from typing import NamedTuple

import numpy as np

import curvewright
from curvewright.errors import InputError


class Design(NamedTuple):
    model: str
    x: list
    curve: object
    noise: float
    truth: dict
    """Of the first curve."""
    others: list
    """What differs in the other curves of a global fit. The rest is shared."""
    derived: dict


DESIGNS = {
    "dose-response": Design(
        "dose-response",
        [1, 5, 25, 100, 500, 2500],
        lambda x, y0, y1, EC50, n: y0 + (y1 - y0) / (1 + (EC50 / x) ** n),
        3.0,
        {"y0": 5, "y1": 100, "EC50": 50, "n": 1},
        [{"EC50": 20}, {"EC50": 150}],
        {"EC90": 450, "y1 - y0": 95},
    ),
    "Michaelis–Menten": Design(
        "michaelis-menten",
        [0.5, 1, 2, 4, 8, 16],
        lambda x, Vmax, Km: Vmax * x / (Km + x),
        0.5,
        {"Vmax": 10, "Km": 3},
        [{"Vmax": 7}, {"Vmax": 13}],
        {"efficiency": 10 / 3},
    ),
    "decay": Design(
        "exponential-decay",
        [0, 1, 2, 3.5, 5, 8],
        lambda x, A, tau, c: A * np.exp(-x / tau) + c,
        3.0,
        {"A": 100, "tau": 2, "c": 10},
        [{"A": 60, "c": 5}, {"A": 140, "c": 20}],
        {"half-life": 2 * np.log(2), "A*tau": 200},
    ),
}
CASES = {
    f"{name}, {kind}, {errors}": (design, kind == "global", errors == "σ given")
    for (name, design), kind, errors in itertools.product(
        DESIGNS.items(), ("single", "global"), ("σ given", "no σ")
    )
}


def experiment(case, random):
    design, is_global, has_sigma = CASES[case]
    x, sigma = np.array(design.x, float), design.noise if has_sigma else None
    ys = [
        random.normal(design.curve(x, **design.truth | own), design.noise)
        for own in [{}, *(design.others if is_global else [])]
    ]
    if not is_global:
        return curvewright.fit(design.model, x, ys[0], sigma)
    shared = [name for name in design.truth if name not in design.others[0]]
    return curvewright.fit_global(design.model, [(x, y, sigma) for y in ys], shared).first


def measure(case, experiments, seed=0):
    """For each quantity, the share held by its interval and by ± 1.96 errors. A fit that gives no
    interval counts as a miss."""
    design, random = CASES[case][0], np.random.default_rng([seed, list(CASES).index(case)])
    truths = design.truth | design.derived
    held = {name: np.zeros(2) for name in truths}
    for _ in range(experiments):
        result = experiment(case, random)
        for name, truth in truths.items():
            try:
                low, high = result.interval(name)
            except InputError:
                continue
            found = result.derived.get(name) or result.derive(name)
            held[name] += low <= truth <= high, abs(found.value - truth) <= 1.96 * found.error
    return {name: each / experiments for name, each in held.items()}


if __name__ == "__main__":
    count, *words = sys.argv[1:] or ["1000"]
    print("Held by the 95% interval (and by ± 1.96 errors), in percent")
    for case in (each for each in CASES if all(word in each for word in words)):
        shares = measure(case, int(count)).items()
        cells = (f"{name} {100 * own:.1f} ({100 * plain:.0f})" for name, (own, plain) in shares)
        print(f"{case:36}", ", ".join(cells), flush=True)
