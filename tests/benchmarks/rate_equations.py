"""Fits of rate equations with no start, beside 20 restarts of least_squares with odeint.

usage: python -m tests.benchmarks.rate_equations FOLDER [NAME...]
       python -m tests.benchmarks.rate_equations --simulated SEED...

FOLDER has a cases.json. The restarts are written as a careful person would: rates in plain floats,
logarithms of the parameters, starts from 10⁻⁴ to 10⁴, tolerances that suit finite differences, and
a cap on the solver's steps. They get 20 s for each case at most.
"""

import argparse
import json
import math
import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import least_squares

import curvewright
from tests.fitting.rate_problems import EXPERIMENTS


def by_hand(model, names, outputs):
    """The curves of a case as a function of t and the parameters, in plain Python."""
    helpers, rates, initial = [], {}, {}
    for line in model.replace("^", "**").splitlines():
        left, right = (side.strip().replace("'", "_d") for side in line.split("="))
        if left.endswith("(0)"):
            initial[left[:-3]] = right
        elif left.endswith("_d"):
            rates |= {left[:-4]: left[:-2]} if left.endswith("_d_d") else {}
            rates[left[:-2]] = right
        else:
            helpers.append((left, right))
    states, slopes = ", ".join(rates), ", ".join(rates.values())
    needed = "".join(f"{name} = {it}; " for name, it in helpers if name in slopes)
    source = f"""
def curves(times, {", ".join(names)}):
    def rates(state, t, exp=math.exp, sin=math.sin):
        {states}, = state.tolist()
        {needed}return {slopes},
    start = [{", ".join(initial[name] for name in rates)}]
    errors = dict(rtol=1e-8, atol=1e-10 * max(map(abs, start)) + 1e-12)
    path, report = odeint(rates, start, [0, *times], mxstep=2000, full_output=1, **errors)
    if "successful" not in report["message"]:
        raise ArithmeticError
    t, ({states},) = times, path[1:].T
    {"".join(f"{name} = {it}; " for name, it in helpers)}return np.array([{", ".join(outputs)}])
"""
    scope = {"math": math, "np": np, "odeint": odeint, "exp": np.exp, "sin": np.sin}
    exec(source, scope)  # noqa: S102
    return scope["curves"]


class Case:
    def __init__(self, folder, entry):
        table = np.genfromtxt(folder / entry["file"], delimiter=",", names=True)
        self.model, self.names, self.t = entry["model"], list(entry["params"]), table["t"].copy()
        self.limits = {name: tuple(ends) for name, ends in (entry["limits"] or {}).items()}
        self.weights = entry["weights"]
        self.y = {name: table[name].copy() for name in entry["y"]}
        self.sigma = {
            name: table[self.weights[name]].copy() if self.weights else np.ones(len(self.t))
            for name in self.y
        }

    def ours(self):
        errors = {"sigma": self.sigma, "tolerances": not self.weights}
        return curvewright.fit(self.model, {"t": self.t}, self.y, limits=self.limits, **errors).chi2

    def restarts(self):
        curves = by_hand(self.model, self.names, self.y)
        y, sigma = np.array([*self.y.values()]), np.array([*self.sigma.values()])
        present, deadline = np.isfinite(y), time.process_time() + 20
        upper = np.log([self.limits.get(name, (0, None))[1] or np.inf for name in self.names])

        def pulls(logarithms):
            if time.process_time() > deadline:
                raise TimeoutError
            try:
                found = (curves(self.t, *np.exp(logarithms).tolist()) - y) / sigma
            except (ArithmeticError, ValueError):
                found = y * np.nan
            return np.nan_to_num(found[present], nan=1e30).clip(-1e30, 1e30)

        generator, best = np.random.default_rng(0), math.inf
        for _ in range(20):
            with suppress(TimeoutError):
                start = generator.uniform(-9.2, np.minimum(9.2, upper))
                run = least_squares(
                    pulls, start, bounds=(-np.inf, upper), diff_step=1e-5, ftol=1e-6, max_nfev=100
                )
                best = min(best, 2 * run.cost)
        return best


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def compare(folder, names):
    rows = []
    curvewright.fit("y' = -k*y^2", [0, 1, 2, 3], [1, 0.5, 0.3, 0.25])  # Imports.
    print(f"{'':24}{'Curvewright':>17}{'restarts':>17}{'ratio':>7}")
    for entry in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        if entry["name"] in names or not names:
            case = Case(folder, entry)
            runs = [timed(each) for each in (case.ours, case.restarts)]
            rows.append([(chi2 < 1.001 * entry["chi2"], seconds) for chi2, seconds in runs])
            cells = (f"{'solved' if ok else 'missed':>8}{it:7.3f} s" for ok, it in rows[-1])
            print(f"{entry['name']:24}{''.join(cells)}{runs[1][1] / runs[0][1]:7.1f}", flush=True)
    solved, seconds = np.array(rows).T
    print(f"Solved {solved.sum(axis=1)} of {len(rows)}, in medians of {np.median(seconds, 1)} s")
    print(f"Median ratio {np.median(seconds[1] / seconds[0]):.1f}")


def simulate(seeds):
    solved, seconds = [], []
    for name, experiment in EXPERIMENTS.items():
        for seed in seeds:
            values, y, sigma = experiment.simulated(seed)
            wanted = experiment.fit(y, sigma, solver="lm", start=values).chi2
            found, taken = timed(lambda: experiment.fit(y, sigma))  # noqa: B023
            solved.append(found.chi2 < 1.001 * wanted)
            seconds.append(taken)
            if not solved[-1]:
                print(f"{name}, seed {seed}: {found.chi2:.5g} for {wanted:.5g}. {found.message}")
    print(f"Solved {sum(solved)} of {len(solved)}, in a median of {np.median(seconds):.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--simulated", nargs="+", type=int)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.simulated:
        simulate(arguments.simulated)
    else:
        compare(arguments.folder, arguments.names)
