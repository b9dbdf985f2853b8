"""Simulated experiments with replicates and groups, and SciPy's fits of them."""

import numpy as np
from scipy.optimize import curve_fit

from curvewright.data.reading import read_text
from curvewright.project.opening import dataset_from

DOSES = np.array([0, 1, 3, 10, 30, 100, 300, 1000, 3000.0])
SUBSTRATE = np.array([2, 5, 10, 20, 50, 100, 200, 500.0])
TIMES = np.array([0.5, 1, 2, 3, 5, 8, 12.0])


def logistic(x, bottom, top, ic50, n):
    return bottom + (top - bottom) / (1 + (x / ic50) ** n)


def csv_of(columns):
    rows = zip(*columns.values(), strict=True)
    cells = (["" if cell != cell else str(cell) for cell in row] for row in rows)
    return "\n".join(map(",".join, [list(columns), *cells]))


def opened(columns):
    return dataset_from(read_text(csv_of(columns)).tables[0], "lab")


def triplicates(seed=0, names=("A", "B"), style="{}{}"):
    noise = np.random.default_rng(seed)
    columns = {"dose (nM)": DOSES}
    for order, name in enumerate(names):
        for number in (1, 2, 3):
            curve = logistic(DOSES, 5, 100, 30 * 3**order, 1)
            columns[style.format(name, number)] = (curve + noise.normal(0, 2, 9)).round(2)
    return columns


def subjects(seed=0, count=4):
    noise = np.random.default_rng(seed)
    number, time = np.repeat(np.arange(count) + 1, len(TIMES)), np.tile(TIMES, count)
    dose = 100 + 50 * number
    level = dose / 10 * np.exp(-(0.2 + 0.02 * number) * time) + noise.normal(0, 0.2, len(time))
    weight = 60.5 + 3 * number
    return {"Subject": number, "Wt": weight, "Dose": dose, "Time": time, "conc": level.round(3)}


def inhibited(amounts=("0 uM", "500 nM", "5 uM", "20 uM"), micromolar=(0, 0.5, 5, 20)):
    noise, columns = np.random.default_rng(3), {"[S] (uM)": SUBSTRATE}
    for amount, inhibitor in zip(amounts, micromolar, strict=True):
        rate = 100 * SUBSTRATE / (20 * (1 + inhibitor / 4) + SUBSTRATE)
        columns[amount if "=" in amount else f"I = {amount}"] = (
            rate + noise.normal(0, 1, 8)
        ).round(2)
    return columns


def by_scipy(function, x, y, start):
    known = np.isfinite(y)
    return curve_fit(function, np.asarray(x)[..., known], y[known], start, xtol=1e-13, ftol=1e-13)[
        0
    ]


def pooled(columns, names):
    """The x and the y of some replicates, end to end."""
    return np.tile(DOSES, len(names)), np.concatenate([columns[name] for name in names])
