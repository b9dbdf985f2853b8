"""How often the search finds the best fit of simulated complex data, with no starting values.

usage: python -m tests.benchmarks.complex_data [REPEATS] [SEED] [NAME]...

A problem is solved if its χ² is no worse than that of a descent from the true values.
"""

import sys
import time

import numpy as np

import curvewright
from curvewright.models.measured import COMPLEX
from curvewright.models.model import parse_model


def spread(rng, low, high):
    return 10 ** rng.uniform(np.log10(low), np.log10(high))


def arcs(rng, f, count):
    """Resistances within a decade or so, and times at least a factor of 5 apart."""
    size, decades = spread(rng, 1e-3, 1e7), np.log10(f.max() / f.min())
    room = rng.uniform(0.7, decades - 0.7 * count, count)
    times = 10 ** (np.sort(room) + 0.7 * np.arange(count)) / (2 * np.pi * f.max())
    values = {"R0": size * spread(rng, 0.03, 1)}
    for k, tau in enumerate(times, 1):
        r, n = size * spread(rng, 0.3, 4), rng.uniform(0.65, 0.98)
        values |= {f"R{k}": r, f"C{k}": tau / r, f"Q{k}": tau**n / r, f"n{k}": n}
    slow = 2 * np.pi * f.min()
    values |= {"W1": size * slow**0.5 * spread(rng, 0.5, 5), "L0": size / (2 * np.pi * f.max())}
    for name in ("Wo1", "Ws1", "G1"):
        values |= {
            f"R_{name}": size * spread(rng, 1, 5),
            f"tau_{name}": spread(rng, 0.05, 1) / slow,
        }
    return values


def circuit(text, count):
    def problem(rng):
        f = spread(rng, 1e-3, 10) * np.geomspace(1, 10 ** rng.uniform(5.5, 8), rng.integers(40, 90))
        return text, f, arcs(rng, f, count), True

    return problem


def resonator(rng):
    fr, ql = spread(rng, 1e-3, 1e10), spread(rng, 30, 1e6)
    span = min(fr / ql * spread(rng, 4, 60), fr)
    f = fr + span * (np.linspace(-0.5, 0.5, rng.integers(200, 1500)) + rng.uniform(-0.25, 0.25))
    values = {"a": spread(rng, 1e-3, 10), "alpha": rng.uniform(-3, 3), "Ql": ql, "fr": fr}
    values |= {"tau": rng.choice([-1, 1, 1]) * spread(rng, 0.003, 6) / span}
    values |= {"Qc": ql / rng.uniform(0.2, 0.95), "phi": rng.uniform(-0.8, 0.8)}
    line = "a*exp(1j*(alpha - 2*pi*f*tau))"
    return f"{line}*(1 - (Ql/Qc)*exp(1j*phi)/(1 + 2j*Ql*(f/fr - 1)))", f, values, False


def filter_with_delay(rng):
    f0 = spread(rng, 1e-2, 1e8)
    f = f0 * np.geomspace(spread(rng, 0.02, 0.3), spread(rng, 3, 10), 120)
    values = {
        "A": rng.choice([-1, 1]) * spread(rng, 1e-3, 1e3),
        "f0": f0,
        "Q": spread(rng, 0.4, 20),
    }
    values |= {"T": spread(rng, 0.05, 3) / f.max()}
    return "A*exp(-2j*pi*f*T)/(1 - (f/f0)^2 + 1j*f/(Q*f0))", f, values, True


def poles_and_zero(rng):
    low = spread(rng, 1e-3, 1e4)
    corners = low * 10 ** rng.permutation(np.array([1, 2.2, 3.4]) + rng.uniform(-0.3, 0.3, 3))
    values = dict(zip(("z", "p1", "p2"), corners * [rng.choice([-1, 1]), 1, 1], strict=True))
    formula = "s = 1j*f; K*(1 + s/z)/((1 + s/p1)*(1 + s/p2))"
    return formula, low * np.geomspace(1, 3e4, 60), values | {"K": spread(rng, 1e-2, 1e5)}, True


def two_lines(rng):
    start, span = rng.uniform(-3, 30), 1.0
    unit, values = spread(rng, 1e-6, 1e9), {}
    for k, place in enumerate(rng.uniform([0.1, 0.55], [0.45, 0.9]), 1):
        values |= {f"f{k}": unit * (start + place), f"g{k}": unit * spread(rng, 0.005, 0.06)}
        values |= {f"A{k}": values[f"g{k}"] * rng.uniform(0.3, 2), f"p{k}": rng.uniform(-3, 3)}
    formula = "A1*exp(1j*p1)/(f - f1 + 1j*g1) + A2*exp(1j*p2)/(f - f2 + 1j*g2) + b"
    return formula, unit * np.linspace(start, start + span, 400), values | {"b": 0.2}, False


def induction_decay(rng):
    end, values = spread(rng, 1e-6, 1e3), {}
    for k in (1, 2):
        values |= {f"A{k}": rng.uniform(0.5, 2), f"p{k}": rng.uniform(-3, 3)}
        values |= {f"w{k}": rng.uniform(-300, 300) / end, f"T{k}": end * rng.uniform(0.1, 0.6)}
    formula = "A1*exp(1j*(w1*f + p1) - f/T1) + A2*exp(1j*(w2*f + p2) - f/T2)"
    return formula, np.linspace(0, end, 256), values, False


def dielectric(rng):
    f = spread(rng, 1e-3, 1) * np.geomspace(1, 1e8, 70)
    tau, strength = spread(rng, 1e2, 1e5) / (2 * np.pi * f.max()), spread(rng, 1, 50)
    values = {"einf": 3, "D": strength, "tau": tau, "a": rng.uniform(0.6, 1), "n": 0.9}
    values |= {"b": rng.uniform(0.4, 1), "sig": strength * f.min() * spread(rng, 3, 300)}
    return "w = 2*pi*f; einf + D/(1 + (1j*w*tau)^a)^b + sig/(1j*w)^n", f, values, True


PROBLEMS = {
    "one arc": circuit("R0-p(R1,CPE1)", 1),
    "randles": circuit("R0-p(R1-W1,CPE1)", 1),
    "three arcs": circuit("R0-p(R1,CPE1)-p(R2,C2)-p(R3,CPE3)", 3),
    "coating": circuit("R0-p(CPE1,R1-p(R2,CPE2))", 2),
    "ladder": circuit("R0-p(C1,R1-p(C2,R2-p(C3,R3)))", 3),
    "battery": circuit("L0-R0-p(R1,CPE1)-p(R2-Wo1,CPE2)", 2),
    "fuel cell": circuit("L0-R0-p(R1,CPE1)-p(R2-Ws1,C2)", 2),
    "gerischer": circuit("R0-p(R1,CPE1)-G1", 1),
    "resonator": resonator,
    "delay": filter_with_delay,
    "poles": poles_and_zero,
    "lines": two_lines,
    "decay": induction_decay,
    "dielectric": dielectric,
}


def trial(problem, rng, *, polar):
    """Whether it was solved, whether the verdict was clean, and the processor time."""
    formula, f, truth, is_relative = problem(rng)
    model = parse_model(formula, ("f",), measured=COMPLEX)
    truth = {name: float(truth[name]) for name in model.parameters}
    real, imaginary = (model.output(part).evaluate([f], truth) for part in (0, 1))
    z = real + 1j * imaginary
    sigma = spread(rng, 0.002, 0.02) * (abs(z) if is_relative else np.full(len(z), abs(z).max()))
    given = {"y": z + sigma * ([1, 1j] @ rng.normal(size=(2, len(f)))), "sigma": sigma}
    if polar and is_relative:
        share, y = sigma / abs(z), given["y"]
        given = {
            "y": {"gain": 20 * np.log10(abs(y)), "phase": np.angle(y, deg=True)},
            "sigma": {"gain": share * 20 / np.log(10), "phase": np.degrees(share)},
            "parts": ("decibels", "degrees"),
        }
    reference = curvewright.fit(formula, {"f": f}, **given, start=truth, solver="lm")
    began = time.process_time()
    result = curvewright.fit(formula, {"f": f}, **given)
    is_clean = result.status == "converged" and not result.findings
    return result.chi2 < reference.chi2 + 0.1, is_clean, time.process_time() - began


def main(repeats="10", seed="0", *names):
    for name in names or PROBLEMS:
        generators = (np.random.default_rng([int(seed), at]) for at in range(int(repeats)))
        trials = [trial(PROBLEMS[name], rng, polar=at % 2) for at, rng in enumerate(generators)]
        solved, clean, seconds = np.array(trials, float).T
        print(
            f"{name:12} solved {solved.sum():.0f}/{repeats}, silent misses {sum(clean > solved)}, "
            f"median {np.median(seconds):.2f} s, longest {seconds.max():.2f} s",
            *np.flatnonzero(solved == 0),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
