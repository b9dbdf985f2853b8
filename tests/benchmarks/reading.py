"""Time and memory of reading large files, against numpy.loadtxt on a clean file of as many rows.

usage: python tests/benchmarks/reading.py [ROWS [SPELLING...]]

"Stall" is the longest that another thread waited for the interpreter. Memory needs Linux.
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from curvewright.data.reading import read_file

REPEATS = 3


def clock(i):
    return f"{i // 3_600_000 % 24:02}:{i // 60_000 % 60:02}:{i // 1000 % 60:02}.{i % 1000:03}"


def plain(i, y, z):
    return f"{i / 1000:.3f},{y:.6f},{z:.6f}"


SPELLINGS = {
    "clean": plain,
    "short numbers": lambda i, y, z: f"{i % 1000},{int(abs(y) * 30)}",
    "blanks": lambda i, y, z: f"{i / 1000:10.3f} {y:12.6f} {z:12.6f}",
    "decimal commas": lambda *row: plain(*row).replace(",", ";").replace(".", ",") + "\r",
    "gaps": lambda i, y, z: f"{i / 1000:.3f},,{z:.6f}" if y > 1.3 else plain(i, y, z),
    "ragged": lambda i, y, z: f"{i / 1000:.3f},{y:.6f}" if y > 1.3 else plain(i, y, z),
    "aligned gaps": lambda i, y, z: f"{i / 1000:10.3f} {f'{y:.6f}' * (y < 1.3):>12} {z:12.6f}",
    "end separators": lambda *row: f",,,{plain(*row)},",
    "double spacing": lambda *row: plain(*row) + "\n",
    "chatter": lambda i, y, z: plain(i, y, z) + "\nbuffer full" * (i % 500 == 499),
    "quotes": lambda *row: '"' + plain(*row).replace(",", '","') + '"',
    "Fortran": lambda i, y, z: f"{i / 1000:.6E} {y:.6E} {z:.6E}".replace("E", "D"),
    "thousands": lambda i, y, z: f"{i:,}\t{y * 1e4:,.2f}\t{z:.6f}",
    "timestamps": lambda i, y, z: f"2024-03-01 {clock(i)},{y:.6f},{z:.6f}",
    "labels": lambda i, y, z: f"{plain(i, y, z)},well {i % 96}",
    "plus-minus": lambda i, y, z: f"{i / 1000:.3f},{y:.6f} ± {abs(z):.6f}",
    "serial": lambda i, y, z: f"{clock(i)} -> T: {y:.2f} °C",
}


def write(path, spell, rows):
    y, z = np.random.default_rng(1).normal(size=(2, rows)).tolist()
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("Logger 7\nRate: fast\n\n")
        file.writelines(spell(i, y[i], z[i]) + "\n" for i in range(rows))
        file.write("End of data\n")


def best_time(job):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def longest_stall(path):
    worker = threading.Thread(target=read_file, args=(path,))
    worker.start()
    longest = 0
    while worker.is_alive():
        start = time.perf_counter()
        time.sleep(0.001)
        longest = max(longest, time.perf_counter() - start)
    return longest


def peak_memory():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def print_growth(path):
    read_file(Path(path).with_name("small.txt"))
    before = peak_memory()
    read_file(path)
    print(peak_memory() - before)


def main(rows=2_000_000, *names):
    rows = int(rows)
    print(f"{'':16}{'MB':>5}{'seconds':>9}{'÷ loadtxt':>11}{'memory ÷ size':>15}{'stall, ms':>11}")
    with tempfile.TemporaryDirectory() as folder:
        clean, path = Path(folder, "clean.txt"), Path(folder, "large.txt")
        write(clean, plain, rows)
        write(Path(folder, "small.txt"), plain, 10)
        for name in names or SPELLINGS:
            write(path, SPELLINGS[name], rows)
            assert read_file(path).tables[0].row_count == rows
            peer = best_time(lambda: np.loadtxt(clean, delimiter=",", skiprows=3, comments="E"))
            ours = best_time(lambda: read_file(path))
            growth = int(subprocess.check_output([sys.executable, __file__, "--memory", path]))
            size = path.stat().st_size
            stall = min(longest_stall(path) for _ in range(2))
            print(
                f"{name:16}{size / 1e6:5.0f}{ours:9.2f}{ours / peer:11.1f}"
                f"{growth / size:15.1f}{1000 * stall:11.0f}",
                flush=True,
            )


if __name__ == "__main__":
    print_growth(sys.argv[2]) if sys.argv[1:2] == ["--memory"] else main(*sys.argv[1:])
