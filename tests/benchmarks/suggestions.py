"""How often the true model is suggested, how often the peaks are counted right, and how fast.

python -m tests.benchmarks.suggestions [models] [few] [sizes] [peaks] [shapes] [--seeds N]
"""

import argparse
import time

import numpy as np
from scipy.optimize import curve_fit

from curvewright.analysis.discovery.suggestions import suggest
from curvewright.analysis.peaks.peak_finding import find_peaks
from curvewright.fitting.observations import observe
from curvewright.fitting.request import FitRequest
from curvewright.models import catalogue
from curvewright.models.model import parse_model
from tests.spectra import BASELINES, SHAPES, spectrum, strong_peaks


def basis(x, y, sigma=None):
    sigma = None if sigma is None else np.broadcast_to(np.float64(sigma), len(y))
    return FitRequest(parse_model("0"), observe([x], y, sigma))


def simulated(entry, points, generator):
    """The example's values, each moved by up to 15%, with noise of 2% of the curve's range."""
    model, x = parse_model(entry.formula), np.linspace(*entry.x_range, points)
    values = {name: each * generator.uniform(0.85, 1.15) for name, each in entry.example.items()}
    curve = model.evaluate([x], values)
    sigma = 0.02 * (np.ptp(curve) or 1)
    return x, curve + sigma * generator.normal(size=points), sigma


def timed_ranking(request):
    """In processor time, which other work on the machine does not stretch."""
    start, first = time.process_time(), None
    for ranking in suggest(request):
        first = first or (ranking.suggestions and time.process_time() - start)
    return ranking, first, time.process_time() - start


def models(seeds, points=200):
    places, common, firsts, totals = [], [], [], []
    # The ranking's constants were chosen on lower seeds.
    for seed in range(10, 10 + seeds):
        for index, entry in enumerate(each for each in catalogue.curves() if each.is_suggested):
            x, y, sigma = simulated(entry, points, np.random.default_rng([seed, index]))
            ranking, first, total = timed_ranking(
                basis(x, y, sigma if (seed + index) % 2 else None)
            )
            names = [{s.name, *(each.name for each in s.equivalents)} for s in ranking.suggestions]
            places.append(next((i for i, each in enumerate(names) if entry.name in each), 99))
            common.append(entry.is_common)
            firsts.append(first)
            totals.append(total)
            if places[-1] >= 3:
                leader = ranking.suggestions[0].name
                print(f"  {entry.name} came {places[-1] + 1}, after {leader}", flush=True)
    for title, is_common in (("everyday laws", True), ("rarer models", False)):
        own = np.array(places)[np.equal(common, is_common)]
        print(f"{len(own)} sets of {title} in {points} points:", end=" ")
        print(f"first {np.mean(own < 1):.0%}, top three {np.mean(own < 3):.0%}")
    print(f"First entry after {np.median(firsts) * 1e3:.0f} ms.", end=" ")
    print(f"Complete after {np.median(totals):.1f} s (median), {max(totals):.1f} s (longest).")


def few(seeds):
    models(seeds, points=30)


def sizes(_):
    entry = catalogue.find("gaussian-on-slope")
    model = parse_model(entry.formula)
    for points in (200, 1000, 10_000, 1_000_000):
        x, y, sigma = simulated(entry, points, np.random.default_rng(1))
        ranking, _, total = timed_ranking(basis(x, y, sigma))
        start = time.process_time()
        curve_fit(lambda x, *p: model.evaluate([x], p), x, y, model.vector(entry.example))
        ratio = total / (time.process_time() - start)
        print(f"{points:>9,} points: {total:.1f} s for {ranking.suggestions[0].name},", end=" ")
        print(f"{ratio:.0f}× one curve_fit of the true model from a good start")


def peaks(seeds):
    for count, points in ((10, 5000), (3, 300), (0, 1000)):
        right, times = 0, []
        for seed in range(200, 200 + seeds * 2 * len(BASELINES)):
            name = list(BASELINES)[seed % len(BASELINES)]
            x, y, sigma, _ = spectrum(count, points, name, seed, lorentzian=seed % 3 == 1)
            start = time.process_time()
            found = find_peaks(basis(x, y, sigma if seed % 2 else None))
            times.append(time.process_time() - start)
            right += found.count == count
            if found.count != count:
                print(f"  {found.count} on {name}, seed {seed}: {found.shape}, {found.baseline}")
        print(f"{count} peaks in {points} points: {right} of {len(times)} right,", end=" ")
        print(f"in {np.median(times):.2f} s (median), {max(times):.2f} s (longest)", flush=True)


def shapes(seeds):
    for title, count, shoulder in (("1 peak", 1, 0), ("3 peaks", 3, 0), ("A shoulder", 1, 1)):
        wrong, times = [], []
        for index, shape in enumerate(SHAPES):
            for seed in 7000 + 100 * index + np.arange(seeds):
                x, y, sigma = strong_peaks(shape, count, seed, shoulder)
                start = time.process_time()
                found = find_peaks(basis(x, y, sigma if seed % 4 < 2 else None))
                times.append(time.process_time() - start)
                wrong += [f"{shape} {found.count}"] * (found.count != count + shoulder)
        print(f"{title}: {len(times) - len(wrong)} of {len(times)} right,", end=" ")
        print(f"in {np.median(times):.2f} s (median), {max(times):.2f} s (longest). {wrong}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parts = {each.__name__: each for each in (models, few, sizes, peaks, shapes)}
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.seeds)
