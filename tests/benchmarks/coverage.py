"""How often the 1σ intervals and bands cover the truth, for each kind of noise.

usage: python -m tests.benchmarks.coverage [EXPERIMENTS]

``defaults.py`` has the cases in which nobody describes the noise.
"""

import sys

import numpy as np
from scipy import stats

import curvewright

X = np.linspace(0.1, 6, 80)
TRUE = {"A": 30.0, "tau": 1.6}
CURVE = TRUE["A"] * np.exp(-X / TRUE["tau"])
CHANCES = stats.logistic.cdf(X, 3, 0.8)
MATRIX = 0.25 * 0.6 ** np.abs(np.subtract.outer(np.arange(80), np.arange(80)))
PROBE = 30


def with_strays(random):
    return CURVE + random.normal(0, np.where(random.random(80) < 0.08, 6, 0.5))


def decay(draw):
    return lambda random: ("decay-to-zero", TRUE, CURVE, {"x": X} | draw(random))


def outcomes(trials):
    def experiment(random):
        data = {"y": random.binomial(trials, CHANCES), "noise": "binomial", "trials": trials}
        return "logistic-probability", {"x0": 3, "w": 0.8}, CHANCES, {"x": X} | data

    return experiment


def sparse_counts(random):
    data = {"x": X, "y": random.poisson(CURVE / 8), "noise": "poisson"}
    return "decay-to-zero", TRUE | {"A": 30 / 8}, CURVE / 8, data


NOISES = {
    "None (from the scatter)": decay(lambda r: {"y": r.normal(CURVE, 0.5)}),
    "Constant, or a column": decay(lambda r: {"y": r.normal(CURVE, 0.5), "sigma": 0.5}),
    "10% of the curve": decay(lambda r: {"y": r.normal(CURVE, 0.1 * CURVE), "percent": 10}),
    "Tolerances": decay(
        lambda r: {
            "y": r.normal(CURVE, 0.1 + X / 9),
            "sigma": 3 * (0.1 + X / 9),
            "tolerances": True,
        }
    ),
    "Covariance matrix": decay(
        lambda r: {
            "y": r.multivariate_normal(CURVE, MATRIX, method="cholesky"),
            "covariance": MATRIX,
        }
    ),
    "Shared offset": decay(
        lambda r: {"y": r.normal(CURVE + r.normal(0, 0.4), 0.5), "sigma": 0.5, "shared_offset": 0.4}
    ),
    "Shared scale of 10%": decay(
        lambda r: {"y": r.normal(CURVE * r.normal(1, 0.1), 0.5), "sigma": 0.5, "shared_scale": 0.1}
    ),
    "Errors in x and y": decay(
        lambda r: {"x": r.normal(X, 0.04), "y": r.normal(CURVE, 0.3), "sigma": 0.3, "sigma_x": 0.04}
    ),
    "Poisson, 650 counts": decay(lambda r: {"y": r.poisson(CURVE), "noise": "poisson"}),
    "Poisson, 80 counts": sparse_counts,
    "Binomial, 10 trials": outcomes(10),
    "Outcomes of 0 and 1": outcomes(1),
    "Cauchy loss, 8% strays": decay(lambda r: {"y": with_strays(r), "loss": "cauchy"}),
    "Huber loss, 8% strays": decay(lambda r: {"y": with_strays(r), "loss": "huber"}),
    "Outside measurement": decay(
        lambda r: {
            "y": r.normal(CURVE, 0.5),
            "sigma": 0.5,
            "constraints": {"tau": (r.normal(1.6, 0.015), 0.015)},
        }
    ),
}


def measure(name, count):
    """The shares covered (each parameter, then the band), the p-values, and the quiet share."""
    experiment, random = NOISES[name], np.random.default_rng(list(name.encode()))
    covered, p_values, quiet = [], [], []
    for _ in range(count):
        model, true, curve, arguments = experiment(random)
        result = curvewright.fit(model, **arguments)
        band = result.predict(X[PROBE])
        hits = [abs(result.values[key] - true[key]) < result.errors[key] for key in true]
        covered.append([*hits, abs(band.value - curve[PROBE]) < band.error])
        p_values += [] if result.p_value is None else [result.p_value]
        quiet.append(not result.failed and not result.findings)
    return np.mean(covered, axis=0), p_values, np.mean(quiet)


def main(count=2000):
    print("| Noise | First parameter | Second | Band | p < 0.05 | Uniform p (KS) | No finding |")
    print("|---|---|---|---|---|---|---|")
    for name in NOISES:
        covered, p_values, quiet = measure(name, count)
        tested = ["–", "–"]
        if len(p_values) > count / 2:
            uniform = stats.kstest(p_values, "uniform").pvalue
            tested = [f"{np.mean(np.array(p_values) < 0.05):.1%}", f"{uniform:.2f}"]
        cells = [name, *(f"{share:.1%}" for share in covered), *tested, f"{quiet:.0%}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
