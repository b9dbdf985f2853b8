"""How often the errors of a fit of calibrated columns hold the truth.

usage: python -m tests.benchmarks.calibration [EXPERIMENTS]
"""

import sys

import numpy as np

import curvewright
from curvewright.analysis.analysed import Fit
from curvewright.data.table import Column, Role, Table
from curvewright.project import inputs
from curvewright.project.edits import column_edits
from curvewright.project.state import ModelSetup, Parameter
from tests.building import refitted, table_of, together

T = np.linspace(0, 10, 60)


def table(name, formula, start, **columns):
    """The first two columns are X and Y."""
    roles = [Role.X, Role.Y, *[Role.NONE] * len(columns)][: len(columns)]
    parameters = {each: Parameter(value) for each, value in start.items()}
    model = ModelSetup(formula, parameters=parameters, solver="lm" if start else "auto")
    cells = tuple(Column(title, np.asarray(it, float)) for title, it in columns.items())
    return table_of(name, Table(cells), roles, model=model)


def calibrated(standards, run, formula, role):
    """The ``run`` is on show, with the formula as a column of that role, and is fitted."""
    both = refitted(together(standards, run)).datasets[1]
    return refitted(column_edits.add_computed(both, formula, "new", role=role))


def line(random, count):
    x = np.linspace(0, 10, count)
    return table("line", "a*x + b", {}, x=x, y=random.normal(2 * x + 1, 0.3))


def as_y(random):
    readings = random.normal(2 * 8 * np.exp(-T / 4) + 1, 0.3)
    run = table("run", "A*exp(-t/tau)", {"A": 8, "tau": 4}, t=T, reading=readings)
    return calibrated(line(random, 6), run, "line.inverse(reading)", Role.Y), "tau", 4


def as_x(random):
    counts = random.normal(100 * np.exp(-((2 * T + 1 - 14) ** 2) / 8), 2)
    run = table("run", "A*exp(-(x-m)^2/(2*s^2))", {"A": 100, "m": 14, "s": 2}, x=T, y=counts)
    return calibrated(line(random, 6), run, "line(x)", Role.X), "m", 14


def as_factor(random):
    run = table("run", "k*t", {}, t=T, u=random.normal(3 * T, 0.2))
    return calibrated(line(random, 6), run, "u/line.a", Role.Y), "k", 1.5


CASES = {
    "Readings through the inverse, as Y": as_y,
    "Channels through the curve, as X": as_x,
    "Divided by a parameter, as Y": as_factor,
}


def measure(name, count):
    """The shares that hold the truth: ±1σ, the 95% interval, and ±1σ with independent errors."""
    random, held = np.random.default_rng([*name.encode()]), []
    for _ in range(count):
        dataset, parameter, truth = CASES[name](random)
        result, request = dataset.record.result, inputs.request_of(dataset)
        low, high = Fit.of(request, result).interval(parameter)
        plain = independent(dataset)
        held.append(
            [
                abs(result.values[parameter] - truth) < result.errors[parameter],
                low < truth < high,
                abs(plain.values[parameter] - truth) < plain.errors[parameter],
            ]
        )
    return np.mean(held, axis=0)


def independent(dataset):
    """With the calibration's part of each error taken as that row's own."""
    result, data = dataset.record.result, inputs.request_of(dataset).data
    sigma = np.full(len(data), result.scatter) if data.sigma is None else data.sigma
    x, y = (None if it is None else np.hypot.reduce(it, 1) for it in (data.shared_x, data.shared_y))
    sigma = sigma if y is None else np.hypot(sigma, y)
    how = {"sigma_x": x, "start": result.values, "solver": "lm"}
    return curvewright.fit(
        result.model.text, {dataset.variables[0]: data.x[0]}, data.y, sigma, **how
    )


def main(count=1000):
    print("| Case | ±1σ | 95% interval | ±1σ if the errors were taken as independent |")
    print("|---" * 4 + "|")
    for name in CASES:
        print(f"| {name} | {' | '.join(f'{it:.0%}' for it in measure(name, count))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
