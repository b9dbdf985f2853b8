"""Files of a decay whose lifetime depends on the temperature in their names."""

import numpy as np

DECAY = "A*exp(-t/tau) + c"
HEADER = "t (ms),signal (V),sigma (V)"


def lifetime(temperature):
    return 2 + temperature / 50


def write_run(folder, temperature, *, tau=None, header=HEADER, name=None, points=40):
    rng, t = np.random.default_rng(round(10 * temperature)), np.linspace(0, 12, points)
    y = (3 + temperature / 40) * np.exp(-t / (tau or lifetime(temperature))) + 0.5
    table = np.column_stack([t, y + rng.normal(0, 0.05, points), np.full(points, 0.05)])
    path = folder / (name or f"decay_{temperature:g}K.csv")
    np.savetxt(path, table, "%.9g", ",", header=header, comments="", encoding="utf-8")
    return path


def columns_of(path):
    return tuple(np.loadtxt(path, delimiter=",", skiprows=1).T)
