"""Regression against scikit-learn, timed in the same run: python tests/benchmarks/regression.py"""

import warnings
from functools import partial
from timeit import timeit

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LassoCV, LinearRegression, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import curvewright


def best_times(works, repeats):
    """In turns, so that a busy moment slows them alike."""
    return np.min([[timeit(work, number=1) for work in works] for _ in range(repeats)], axis=0)


def table(points, features, outputs=1):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(points, features))
    matrix = generator.normal(size=(features, outputs)) * (np.arange(features) < 5)[:, None]
    return x, (x @ matrix + 1 + generator.normal(size=(points, outputs))).squeeze()


def speed():
    print("| Fit | Points × features × outputs | Curvewright | scikit-learn | Ratio |")
    print("|---|---|---|---|---|")
    cases = [("Least squares", (100_000, 2, 3), {}, LinearRegression())]
    cases.append(("Least squares", (1_000_000, 2, 3), {}, LinearRegression()))
    for size in ((200, 20, 1), (100_000, 20, 1), (2_000, 200, 1)):
        peers = {
            "Ridge, given α": ({"penalty": "ridge", "alpha": 1}, Ridge(1)),
            "Lasso, given α": ({"penalty": "lasso", "alpha": 0.02}, Lasso(0.02)),
            "Ridge, chosen α": ({"penalty": "ridge"}, RidgeCV(size[0] * np.logspace(3, -9, 97))),
            "Lasso, chosen α": ({"penalty": "lasso"}, LassoCV(cv=10)),
        }
        for name, (options, peer) in peers.items():
            cases.append((name, size, options, make_pipeline(StandardScaler(), peer)))
    for name, size, options, peer in cases:
        x, y = table(*size)
        repeats = 5 if options else 30
        works = partial(curvewright.fit, "linear", x, y, **options), partial(peer.fit, x, y)
        ours, theirs = best_times(works, repeats)
        shape = " × ".join(f"{each:,}" for each in size)
        times = " | ".join(f"{1e3 * each:.1f} ms" for each in (ours, theirs))
        print(f"| {name} | {shape} | {times} | {ours / theirs:.2f} |")


def overfitting(draws=300):
    def cubic(x):
        return x**3 + x**2 - 4 * x

    fits = {
        "poly14": {},
        "poly14, ridge": {"penalty": "ridge"},
        "poly14, lasso": {"penalty": "lasso"},
    }
    errors = {name: [] for name in (*fits, "poly3")}
    for seed in range(draws):
        generator = np.random.default_rng(seed)
        x, unseen = generator.uniform(-3, 2, 20), generator.uniform(-3, 2, 200)
        y, measured = generator.normal(cubic(x)), generator.normal(cubic(unseen))
        for name, found in errors.items():
            result = curvewright.fit(name.split(",")[0], x, y, **fits.get(name, {}))
            found.append(np.mean((result.predict(unseen).value - measured) ** 2))
    print(f"\nMedian squared error on unseen points, over {draws} draws of 20 points:")
    for name, found in errors.items():
        print(f"  {name}: {np.median(found):.3g}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        speed()
    overfitting()
