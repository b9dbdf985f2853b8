"""Times each output of a fitted line, and the data file against ``numpy.savetxt``.

python tests/benchmarks/output.py 1e6
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from curvewright.document.state import Document
from curvewright.export.figure import save_figure
from curvewright.export.fitted_data import columns_with_fit
from curvewright.export.saving import OUTPUTS
from tests.plot_cases import crowd


def best(work, repeats=3):
    return min(timeit.repeat(work, number=1, repeat=repeats))


def main(count, folder):
    dataset, times = crowd(count), {}
    jobs = {"figure.pdf": partial(save_figure, dataset)}
    for name in ("report.pdf", "report.html", "results.tex", "script.py", "data.csv"):
        jobs[f"a-{name}"] = partial(OUTPUTS[name.split(".")[0]].save, Document((dataset,)))
    for name, job in jobs.items():
        times[name] = best(partial(job, path := folder / name))
        print(f"{name:14} {times[name]:6.2f} s {path.stat().st_size / 1e3:10,.0f} kB")
    numbers = np.column_stack([c.values for c in columns_with_fit(dataset) if c.is_numeric])
    peer = best(partial(np.savetxt, folder / "peer.csv", numbers, "%.17g", ","), 2)
    print(f"numpy.savetxt  {peer:6.2f} s, which is {peer / times['a-data.csv']:.1f} times as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(float(sys.argv[1])) if sys.argv[1:] else 1000, Path(scratch))
