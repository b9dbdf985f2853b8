"""How often Suggest offers something as good and as short as a law that it was not told.

python -m tests.benchmarks.discovery [laws] [fresh] [plain] [--seeds N]

A law counts as explained if one of the first three has a BIC at most 6 above its own.
"""

import argparse
import time

import numpy as np

import curvewright
from curvewright.models.model import parse_model
from tests.benchmarks.laws import FRESH, TUNED_ON


def simulated(law, seed):
    """With even noise, or on odd seeds with noise that follows y and a σ that says so."""
    formula, values, ranges = law
    random = np.random.default_rng([seed, len(formula)])
    count = int(random.choice([60, 120, 300]))
    if len(ranges) == 2:
        x = {"x": np.linspace(*ranges, count)}
    else:
        x = {f"x{n}": random.uniform(*each, count) for n, each in enumerate(ranges[0], 1)}
    values = {name: each * random.uniform(0.9, 1.1) for name, each in values.items()}
    curve = parse_model(formula, tuple(x)).evaluate([*x.values()], values)
    level = random.choice([0.003, 0.01, 0.02])
    sigma = level * (
        np.abs(curve) + np.ptp(curve) / 10 if seed % 2 else np.full(count, np.ptp(curve))
    )
    return x, random.normal(curve, sigma), sigma if seed % 2 else None, values


def bic(result, has_sigma):
    misfit = result.chi2 if has_sigma else result.points * np.log(result.chi2)
    return misfit + len(result.values) * np.log(result.points)


def explained(laws, seeds):
    hits, times = [], []
    for seed in range(seeds):
        for index, (name, law) in enumerate(laws.items()):
            x, y, sigma, values = simulated(law, seed + index)
            truth = curvewright.fit(law[0], x, y, sigma, start=values, solver="lm")
            start = time.process_time()
            found = curvewright.suggest(x, y, sigma)[:3]
            times.append(time.process_time() - start)
            gap = min(bic(each.result, sigma is not None) for each in found)
            hits.append((gap := gap - bic(truth, sigma is not None)) <= 6)
            lead = found[0].result.model.text
            print(
                f"{'' if hits[-1] else 'MISS '}{name}: {gap:+.0f}, {times[-1]:.1f} s, {lead[:90]}",
                flush=True,
            )
    print(f"Explained {sum(hits)} of {len(hits)},", end=" ")
    print(f"in {np.median(times):.1f} s (median), {max(times):.1f} s (longest).")


def laws(seeds):
    explained(TUNED_ON, seeds)


def fresh(seeds):
    explained(FRESH, seeds)


def plain(seeds):
    """Pure noise and lines, with even noise or a percentage that is not declared."""
    needless = 0
    for seed in range(200 * seeds):
        random = np.random.default_rng([7, seed])
        count, is_line = int(random.choice([12, 30, 100, 400])), seed % 2
        x = np.linspace(1, 20, count) if seed % 3 else np.sort(random.uniform(0, 50, count))
        curve = 3 + is_line * x * random.uniform(0.5, 2)
        sigma = 0.04 * curve if seed % 8 == 1 else np.full(count, random.uniform(0.1, 1))
        first = curvewright.suggest(
            x, random.normal(curve, sigma), sigma if seed % 8 > 5 else None
        )[0]
        if len(first.result.values) > 1 + is_line:
            needless += 1
            print(f"  seed {seed}, {count} points: {first.title}", flush=True)
    print(f"A needless term in {needless} of {200 * seeds}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parts = {each.__name__: each for each in (laws, fresh, plain)}
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.seeds)
