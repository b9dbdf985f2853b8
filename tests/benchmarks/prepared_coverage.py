"""How often the ± of a fit to a prepared column holds the truth. It should be 68%.

python tests/benchmarks/prepared_coverage.py [REPEATS]
"""

import sys
import time

import numpy as np

from curvewright.data.table import Column, Role, Table
from curvewright.fitting.run import run_fit
from curvewright.project import inputs
from curvewright.project.edits import column_edits, fit_edits
from curvewright.project.opening import dataset_from

T = np.linspace(0, 10, 200)
DECAY, PEAK = 5 * np.exp(-T / 3), 5 * np.exp(-((T - 5) ** 2) / 0.5)
GAUSS = "A*exp(-(t - c)^2/(2*s^2))"
STEP = 5 / (1 + np.exp(-(T - 5) / 0.7))
CASES = {
    "Smoothed decay": (DECAY, "smooth(y, t, 21)", "A*exp(-t/tau)", {"A": 5, "tau": 3}),
    "Smoothed peak": (PEAK + 1, "smooth(y, t, 31)", GAUSS + " + b", {"A": 5, "s": 0.5}),
    "Logarithm of that decay": (DECAY, "ln(smooth(y, t, 21))", "a - t/tau", {"tau": 3}),
    "Derivative": (DECAY, "derivative(y, t)", "-A/tau*exp(-t/tau)", {"A": 5, "tau": 3}),
    "Smoothed derivative": (
        STEP,
        "derivative(y, t, 21)",
        "A/(4*w)/cosh((t - c)/(2*w))^2",
        {"A": 5, "c": 5, "w": 0.7},
    ),
    "Running integral": (DECAY, "integral(y, t)", "A*tau*(1 - exp(-t/tau))", {"A": 5, "tau": 3}),
    "Less a baseline": (PEAK + 2 + T / 5, "y - baseline(y, t, 1)", GAUSS, {"A": 5, "s": 0.5}),
    "Less a blank": (
        np.where(T > 9.8, 1, 1 + DECAY),
        "y - mean(y, rows 197:200)",
        "A*exp(-t/tau)",
        {"A": 5, "tau": 3},
    ),
    "Over its first row": (DECAY, "y/y[1]", "A*exp(-t/tau)", {"A": 1, "tau": 3}),
}
NOISES = {
    "given": lambda curve: np.full(len(T), 0.05),
    "unknown": lambda curve: np.full(len(T), 0.05),
    "3%, unknown": lambda curve: 0.03 * curve + 0.002,
}


def fitted(case, noise, seed):
    curve, formula, model, _ = CASES[case]
    sigma = NOISES[noise](curve)
    columns = [Column("t", T), Column("y", np.random.default_rng(seed).normal(curve, sigma))]
    columns += [Column("y_err", sigma)] if noise == "given" else []
    dataset = dataset_from(Table(tuple(columns)), "run")
    dataset = column_edits.add_computed(dataset, formula, "z", role=Role.Y)
    if "rows" in formula:
        dataset = dataset.with_points(fit_range=(0, 9.7))
    return run_fit(inputs.request_of(fit_edits.with_formula(dataset, model)))


def pulls(case, results):
    truth = CASES[case][-1].items()
    return np.array([[(abs(it.values[n]) - v) / it.errors[n] for n, v in truth] for it in results])


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if sys.argv[1:] else 300
    for case in CASES:
        cells, began = [], time.process_time()
        for noise in NOISES:
            results = [fitted(case, noise, seed) for seed in range(repeats)]
            held = np.mean(abs(pulls(case, results)) < 1, axis=0)
            doubted = np.mean([bool(each.findings or each.failed) for each in results])
            cells.append(f"{noise}: {held.min():.0%}–{held.max():.0%} ({doubted:.0%} doubted)")
        each = (time.process_time() - began) / repeats / len(NOISES)
        print(f"{case:24}", *cells, f"{1e3 * each:.0f} ms", sep="   ")
