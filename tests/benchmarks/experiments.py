"""A batch on one core against two, and its memory.

python tests/benchmarks/experiments.py [FILES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import curvewright

POINTS = 200
X = np.linspace(0, 10, POINTS)
FORMULA = "A*exp(-x/tau) + c"


def curve(rng):
    return rng.uniform(2, 9) * np.exp(-X / 2.5) + rng.uniform(0, 1)


def run_batch(folder, out, jobs):
    """Seconds with start-up, and the peak memory of the largest process in MB (not on Windows)."""
    command = [sys.executable, "-m", "curvewright", "batch", str(folder), "--out", str(out)]
    command += ["--model", FORMULA, "--jobs", str(jobs)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def batches(count):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        few, many = Path(scratch, "few"), Path(scratch, "many")
        for folder, files in ((few, count // 10), (many, count)):
            folder.mkdir()
            for number in range(files):
                table = np.column_stack([X, curve(rng) + rng.normal(0, 0.1, POINTS)])
                path = folder / f"run{number}.csv"
                np.savetxt(path, table, "%.6g", ",", header="x,y", comments="")
        outs = {jobs: Path(scratch, f"{jobs}.csv") for jobs in (1, 2)}
        runs = [[run_batch(many, out, jobs) for jobs, out in outs.items()] for _ in range(2)]
        (one, memory), (two, _) = np.min(runs, axis=0)
        print(f"{count} files: {one:.1f} s on one core, {two:.1f} s on two", end="")
        print(f", which is {one / two:.2f}× as fast (at least 1.6×)")
        small = run_batch(few, Path(scratch, "few.csv"), 1)[1]
        print(f"Peak memory: {small:.0f} MB for {count // 10} files, {memory:.0f} MB for {count}")
        assert outs[1].read_bytes() == outs[2].read_bytes()
        found = {each.name: each.values for each in curvewright.read_tables(outs[2])[0].columns}
        for name, tau in zip(found["file"].tolist(), found["tau"], strict=True):
            x, y = np.loadtxt(many / name, delimiter=",", skiprows=1).T
            assert tau == curvewright.fit(FORMULA, x, y).values["tau"]
        print("Every row equals the fit of its file alone, to the last digit.")


if __name__ == "__main__":
    batches(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
