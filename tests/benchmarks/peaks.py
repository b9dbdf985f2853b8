"""Measures Find the Peaks: how often its errors hold, with many peaks, and with uneven noise."""

import argparse
import time

import numpy as np

import curvewright
from tests.spectra import LINES, NOISES, crowd, known_lines, unevenly_noisy


def held(shapes, height, seeds, bend=0.0):
    """For each peak, whether its height, FWHM and area are within one error of the truth.

    A spectrum whose peaks are miscounted has none that is.
    """
    rows = []
    for seed in seeds:
        x, y, truth = known_lines(shapes, height, seed, bend)
        peaks = curvewright.find_peaks(x, y, 1.0 if seed % 2 else None).peaks
        table = np.array([(peak.height, peak.fwhm, peak.area) for peak in peaks])
        is_counted = len(peaks) == len(truth)
        rows.append(np.abs(table[..., 0] - truth) < table[..., 1] if is_counted else truth < 0)
    return np.concatenate(rows)


def coverage(repeats):
    cases = [([shape], 0.0) for shape in LINES] + [(list(LINES), 0.0), (["Voigt"], 0.4)]
    for index, (shapes, bend) in enumerate(cases):
        for height in (8, 100):
            seeds = 100_000 * index + 1000 * height + np.arange(repeats // len(shapes))
            shares = held(shapes, height, seeds, bend).mean(axis=0)
            figures = ", ".join(f"{each:.0%}" for each in shares)
            print(f"{' + '.join(shapes)}, {height} σ, bend {bend} σ: {figures}", flush=True)


def crowds(_):
    for count in (50, 100, 160, 500):
        x, y, _ = crowd(count, 1)
        start = time.process_time()
        try:
            found = len(curvewright.find_peaks(x, y).peaks)
        except curvewright.InputError as error:
            found = error
        print(f"{count} peaks in {len(x)} points, {time.process_time() - start:.1f} s: {found}")


def noises(repeats):
    for noise in NOISES:
        cases = [unevenly_noisy(noise, seed) for seed in range(100, 100 + repeats // 40)]
        right = sum(len(curvewright.find_peaks(x, y).peaks) == len(at) for x, y, at, _ in cases)
        print(f"{noise}: {right} of {len(cases)} right", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parts = {each.__name__: each for each in (coverage, crowds, noises)}
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=400)
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options.repeats)
