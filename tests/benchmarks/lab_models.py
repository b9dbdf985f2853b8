"""The models of the life sciences with no starting values, against SciPy started at the truth.

python -m tests.benchmarks.lab_models [--seeds N] [--poor] [NAME ...]
"""

import argparse
import time

import numpy as np

from tests.models.lab_problems import NAMES, Experiment


def main(names, seeds, poor):
    times, misses, silent = [], 0, 0
    for name in names:
        for seed in range(seeds):
            experiment, start = Experiment(name, seed, poor), time.process_time()
            results = experiment.fitted()
            times.append(time.process_time() - start)
            if (excess := experiment.excess(results)) > 0.1:
                misses += 1
                silent += not (results[0].failed or results[0].findings)
                print(f"  {name} {seed}: χ² is {excess:.2g} higher. {results[0].message}")
    print(
        f"{len(times) - misses} of {len(times)} as good as SciPy's, {silent} silent misses,",
        end=" ",
    )
    print(f"{np.median(times) * 1e3:.0f} ms (median), {max(times):.1f} s (longest)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--seeds", type=int, default=25)
    parser.add_argument("--poor", action="store_true")
    main(**vars(parser.parse_args()))
