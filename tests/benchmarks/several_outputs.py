"""How often the errors of a fit of several outputs cover the truth, with no σ given.

``python -m tests.benchmarks.several_outputs 1000``
"""

import sys

import numpy as np
from scipy import stats

from tests.fitting.test_output_scatter import DECAY, TRUE, measured, quickly

CASES = {
    "25 points of each": {},
    "25 and 7 points": {"few": 7},
    "25 and 5 points": {"few": 5},
    "25 and 4 points": {"few": 4},
    "5% noise in one output": {"sigma": (0.1 * DECAY, 0.3)},
}


def main(repeats):
    print("| Data | 68.3% interval | 95% interval | False alarms |\n|---|---|---|---|")
    for title, how in CASES.items():
        results = [quickly(measured(seed, **how)) for seed in range(repeats)]
        chances = [
            [2 * stats.t.sf(abs(it.values[n] - TRUE[n]) / it.errors[n], it.dof_of(n)) for n in TRUE]
            for it in results
        ]
        shares = (100 * np.mean(np.greater(chances, 1 - level), axis=0) for level in (0.683, 0.95))
        cells = [f"{each.min():.0f} to {each.max():.0f}%" for each in shares]
        alarms = np.mean([bool(each.findings) for each in results])
        print(f"| {title} | {' | '.join(cells)} | {alarms:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
