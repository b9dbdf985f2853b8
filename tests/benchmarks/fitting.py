"""Curvewright beside curve_fit, lmfit and iminuit: the same data, the same start, errors included.

usage: python -m tests.benchmarks.fitting [--sizes 1e3 1e6] [--peers curve_fit lmfit] [--memory]
"""

import argparse
import time
import tracemalloc
import warnings

import numpy as np
from scipy.optimize import curve_fit

import curvewright
from tests.helpers import FUNCTIONS

MODELS = {
    "decay": ("A*exp(-x/tau) + c", {"A": 3, "tau": 2, "c": 0.5}),
    "two decays": (
        "A*exp(-x/t1) + B*exp(-x/t2) + c",
        {"A": 3, "t1": 0.4, "B": 2, "t2": 3, "c": 0.5},
    ),
    "Gaussian": ("A*exp(-(x-m)**2/(2*s**2)) + c", {"A": 3, "m": 4.5, "s": 0.7, "c": 0.5}),
    "Lorentzian": (
        "A/(1 + ((x-m)/g)**2) + b*x + c",
        {"A": 3, "m": 4.5, "g": 0.6, "b": 0.1, "c": 0.5},
    ),
    "damped sine": (
        "A*exp(-x/tau)*cos(w*x + p) + c",
        {"A": 3, "tau": 4, "w": 3.1, "p": 0.7, "c": 0.5},
    ),
    "logistic": ("L/(1 + exp(-k*(x-m))) + c", {"L": 3, "k": 1.4, "m": 5, "c": 0.5}),
    "power law": ("A*x**n + c", {"A": 0.3, "n": 1.3, "c": 0.5}),
    "three peaks": (
        "a1*exp(-(x-m1)**2/(2*s1**2)) + a2*exp(-(x-m2)**2/(2*s2**2))"
        " + a3*exp(-(x-m3)**2/(2*s3**2)) + c",
        {"a1": 3, "m1": 2.5, "s1": 0.5, "a2": 2, "m2": 5, "s2": 0.7, "a3": 1, "m3": 7.5, "s3": 0.6}
        | {"c": 0.5},
    ),
}


class Case:
    def __init__(self, formula, true, size, unsorted=False):
        random = np.random.default_rng(size)
        self.formula, self.names = formula, list(true)
        self.function = eval(f"lambda x, {', '.join(true)}: {formula}", dict(FUNCTIONS))  # noqa: S307
        self.x = (random.uniform if unsorted else np.linspace)(0.01, 10, size)
        self.sigma = random.uniform(0.04, 0.08, size)
        self.y = random.normal(self.function(self.x, **true), self.sigma)
        # A good guess: places and frequencies within 3%, and the rest within 20%.
        self.start = {
            name: value * (1 + (0.03 if name[0] in "mw" else 0.2) * (-1) ** index)
            for index, (name, value) in enumerate(true.items())
        }

    def chi2(self, values):
        return np.sum(((self.y - self.function(self.x, *values)) / self.sigma) ** 2)


def with_lm(case):
    result = curvewright.fit(
        case.formula, case.x, case.y, case.sigma, start=case.start, solver="lm"
    )
    assert result.status == "converged"
    return [result.values[name] for name in case.names]


def with_automatic(case):
    result = curvewright.fit(case.formula, case.x, case.y, case.sigma)
    return [result.values[name] for name in case.names]


def with_curve_fit(case):
    start = list(case.start.values())
    return curve_fit(case.function, case.x, case.y, start, case.sigma, absolute_sigma=True)[0]


def with_lmfit(case):
    import lmfit

    fitted = lmfit.Model(case.function).fit(case.y, x=case.x, weights=1 / case.sigma, **case.start)
    return [fitted.params[name].value for name in case.names]


def with_iminuit(case):
    from iminuit import Minuit
    from iminuit.cost import LeastSquares

    cost = LeastSquares(case.x, case.y, case.sigma, case.function)
    return list(Minuit(cost, **case.start).migrad().hesse().values)


PEERS = {"curve_fit": with_curve_fit, "lmfit": with_lmfit, "iminuit": with_iminuit}


def race(fitters, case, in_a_row):
    """The best time of each. Taking turns lets a busy spell hit them all, but cools the caches."""
    size = len(case.x)
    repeats = 30 if size <= 10**4 else 4 if size <= 10**5 else 2 if size <= 10**6 else 1
    turns = sorted([*fitters] * repeats) if in_a_row else [*fitters] * repeats
    best, chi2 = dict.fromkeys(fitters, np.inf), {}
    for name in turns:
        began = time.perf_counter()
        values = fitters[name](case)
        best[name] = min(best[name], time.perf_counter() - began)
        chi2[name] = case.chi2(values)
    assert max(chi2["lm"], chi2["Automatic"]) <= min(chi2.values()) + 1e-4, chi2
    return best


def speeds(sizes, peers, unsorted, verbose, in_a_row):
    print(f"| Points | `lm`, ms | {' | '.join(peers)} | Automatic, ms | {peers[0]} ÷ Automatic |")
    print("|---" * (len(peers) + 4) + "|")
    fitters = {"lm": with_lm, "Automatic": with_automatic} | {name: PEERS[name] for name in peers}
    for size in sizes:
        races = [race(fitters, Case(*model, size, unsorted), in_a_row) for model in MODELS.values()]
        times = {name: np.array([each[name] for each in races]) for name in fitters}

        def ratio(peer, own, times=times):
            ratios = times[peer] / times[own]
            return f"{np.exp(np.log(ratios).mean()):#.3g}× (least {ratios.min():.2g}×)"

        own, automatic = (1e3 * np.exp(np.log(times[name]).mean()) for name in ("lm", "Automatic"))
        cells = [f"{own:.3g}", *(ratio(peer, "lm") for peer in peers), f"{automatic:.3g}"]
        print(f"| {size:,} | {' | '.join(cells)} | {ratio(peers[0], 'Automatic')} |", flush=True)
        for name, each in zip(MODELS, races, strict=True) if verbose else ():
            print(f"    {name}: " + ", ".join(f"{k} {1e3 * v:.3g}" for k, v in each.items()))


def memory(unsorted, size=10**7):
    print(f"\nPeak memory at {size:,} points, the data included, over the size of the data:")
    models = {name: MODELS[name] for name in ("decay", "damped sine", "three peaks")}
    hard = {
        "a fast wave": ("A*sin(w*x + p) + c", {"A": 3, "w": size / 20, "p": 0.7, "c": 0.5}),
        "a weak wave": ("A*sin(w*x + p) + c", {"A": 0.002, "w": 300, "p": 0.7, "c": 0.5}),
        "a narrow peak": (MODELS["Gaussian"][0], {"A": 3, "m": 4.5, "s": 30 / size, "c": 0.5}),
    }
    for name, model in (models | hard).items():
        case = Case(*model, size, unsorted)
        for fitter in (with_automatic,) if name in hard else (with_lm, with_automatic):
            tracemalloc.start()
            fitter(case)
            ratio = 1 + tracemalloc.get_traced_memory()[1] / (24 * size)
            tracemalloc.stop()
            print(f"  {name}, {fitter.__name__.removeprefix('with_')}: {ratio:.1f}×", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", type=float, default=[1e2, 1e3, 1e4, 1e5, 1e6])
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--unsorted", action="store_true", help="draw x at random")
    parser.add_argument("--in-a-row", action="store_true", help="repeat each fitter on its own")
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="show each model's times")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sizes = [int(size) for size in options.sizes]
    speeds(sizes, options.peers, options.unsorted, options.verbose, options.in_a_row)
    if options.memory:
        memory(options.unsorted)


if __name__ == "__main__":
    main()
