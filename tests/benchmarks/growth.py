"""How the time of each job grows with its size. ``responsiveness`` runs this."""

import csv
import io
import math
import os
import subprocess
import sys
import time
from functools import cache, partial

import numpy as np

import curvewright
from curvewright.resources import resource
from tests.benchmarks.watching import (
    RINGING,
    clocks,
    correlated,
    duration,
    own_time,
    print_table,
    ringing,
    table_command,
)
from tests.plot_cases import export_to
from tests.runs import DECAY, write_run

POINTS = 1000, 30_000, 1_000_000
ROWS = 1000, 30_000, 300_000


def program_time(arguments, folder):
    """By the clock and by the processor. It starts from bytecode, as it does once installed."""
    cached = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
    began, used = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, env=os.environ | cached, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began, sum(os.times()[2:4]) - used


def best_time(job):
    """Of three runs, or of as many as begin within half a second."""
    marks = [clocks()]
    while len(marks) <= 3 and marks[-1][0] - marks[0][0] < 0.5:
        job()
        marks.append(clocks())
    return own_time(np.diff(marks, axis=0)).min()


def arrays(count, kind=""):
    return [column.values for column in ringing(count, kind).table.columns]


def python_jobs(folder):
    """Each as its name, its sizes, and what makes the job of one size."""
    fit = partial(curvewright.fit, RINGING)
    fitted = cache(lambda count: fit(*arrays(count)))

    def with_x_errors(count):
        *data, sigma_x = arrays(count, "x errors")
        return partial(fit, *data, sigma_x=sigma_x)

    def with_covariance(count):
        return partial(fit, *arrays(count)[:2], covariance=correlated(count).covariance.matrix)

    def bootstrap_with_covariance(count):
        return with_covariance(count)().bootstrap

    def together(count):
        sets = [[each.values for each in ringing(200, seed=i).table.columns] for i in range(count)]
        return partial(curvewright.fit_global, RINGING, sets, "tau")

    def batch(count):
        paths = [write_run(folder, temperature) for temperature in range(count)]
        return lambda: list(curvewright.fit_files(DECAY, paths))

    return [
        ("Fit with x errors, points", POINTS, with_x_errors),
        ("Fit with a covariance matrix, points", (200, 1000, 5000), with_covariance),
        ("Bootstrap with a covariance matrix, points", (100, 300, 1000), bootstrap_with_covariance),
        ("MINOS, points", POINTS, lambda count: fitted(count).minos),
        ("Contours, points", POINTS, lambda count: partial(fitted(count).contour, "A", "tau")),
        ("Bootstrap, points", POINTS, lambda count: fitted(count).bootstrap),
        ("Suggestions, points", POINTS, lambda n: partial(curvewright.suggest, *arrays(n))),
        ("Global fit, data sets of 200 points", (5, 20, 80), together),
        ("Batch on one core, files", (5, 25, 125), batch),
    ]


def window_times(bench, folder, count):
    """Until the window has redrawn and is idle."""
    window, store, grid = bench.window, bench.store, bench.window.data_panel.grid
    export, project, data = window.export, folder / "work.cwproj", folder / "data.csv"

    def paste():
        grid.go_to(count, 0)
        table_command(window, "Paste")()

    def copy():
        grid.selectAll()
        table_command(window, "Copy")()

    bench.show(ringing(count), fitted=True)
    jobs = {
        "Export a figure": partial(export_to, export, folder / "figure.pdf"),
        "Export a report": partial(export.outputs.save, "report", folder / "report.pdf"),
        "Export the data with the fit": partial(export.outputs.save, "data", data.with_stem("out")),
        "Save": partial(window.files.saving.save_to, project),
        "Copy": copy,
        "Paste": paste,
        "Undo the paste": store.undo,
        "Type in a cell": lambda: grid.model().setData(grid.model().index(5, 1), "1.5"),
        "Sort": lambda: (grid.go_to(0, 0), table_command(window, "Sort A")()),
        "Open the project": partial(window.files.open_paths, [project]),
    }
    return {name: bench.watch(job).waits.sum() for name, job in jobs.items()}


def peers(count):
    rows, text = np.column_stack(arrays(count)), io.StringIO()
    copy = best_time(lambda: csv.writer(io.StringIO(), delimiter="\t").writerows(rows.tolist()))
    np.savetxt(text, rows, "%.17g")
    paste = best_time(lambda: np.loadtxt(io.StringIO(text.getvalue())))
    return {"Copy": ("csv.writer", copy), "Paste": ("numpy.loadtxt", paste)}


def row(name, sizes, times):
    """The exponent is 1 where time is in proportion to size."""
    exponent = math.log(times[-1] / times[-2]) / math.log(sizes[-1] / sizes[-2])
    return [
        name,
        " / ".join(f"{s:,}" for s in sizes),
        *map(duration, times),
        f"{round(exponent, 1) + 0:.1f}",
    ]


def rows(bench, folder):
    for name, sizes, make in python_jobs(folder):
        yield row(name, sizes, [best_time(make(size)) for size in sizes])
    window_times(bench, folder, 100)  # Loads the libraries.
    found, rivals = [window_times(bench, folder, count) for count in ROWS], peers(ROWS[-1])
    for name in found[0]:
        cells = row(f"{name} in the window, rows", ROWS, [each[name] for each in found])
        if name in rivals:
            peer, seconds = rivals[name]
            cells[-2] += f" ({found[-1][name] / seconds:.1f}× the time of `{peer}`)"
        yield cells


def report(bench, folder):
    headings = ["Job", "Sizes", "Small", "Middle", "Large", "Exponent, middle to large"]
    print_table("Growth", headings, rows(bench, folder))
    fit = ["-m", "curvewright", "fit", str(resource("examples", "toss.csv")), "--model", "poly2"]
    programs = {"Python, importing NumPy": ["-c", "import numpy"], "`curvewright fit`": fit}
    runs = [[program_time(each, folder)[0] for each in programs.values()] for _ in range(5)]
    times = map(duration, np.min(runs, axis=0))
    print_table("From start to exit", ["50 points", "Best of 5"], zip(programs, times, strict=True))
