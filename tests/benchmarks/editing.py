"""Times the table's commands in the real window, each beside a plain way to do the same job.

    python tests/benchmarks/editing.py [ROWS] [--table-only]

“Pause” is the longest time for which the window did not answer. With --table-only, the plot and
the fit are left out, which shows the table's own share.
"""

import csv
import gc
import io
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

from curvewright.data.table import Column, Role, Table
from curvewright.document.state import Dataset, Document
from curvewright.gui.controllers.files import FilesController
from curvewright.gui.controllers.table import TableController
from curvewright.gui.main_window import MainWindow
from curvewright.gui.store import Store
from curvewright.gui.views.data_panel import DataPanel

REPEATS = 3


class TableOnly(QMainWindow):
    def __init__(self):
        super().__init__()
        self.store, self.data_panel = Store(self), DataPanel(self)
        self.files = FilesController(self.store, self)
        self.table = TableController(self.store, self.data_panel, self)
        self.setCentralWidget(self.data_panel)
        self.shut_down = self.files.shut_down


def watch(window, action):
    """Seconds until the command is done and drawn, and the longest pause on the way."""
    loop, beats = QEventLoop(), [time.perf_counter()]

    def beat():
        beats.append(time.perf_counter())
        if len(beats) > 3 and not (window.files.busy or window.store.engine.busy):
            loop.quit()

    timer = QTimer(interval=1)
    timer.timeout.connect(beat)
    action()
    timer.start()
    loop.exec()
    timer.stop()
    return beats[-1] - beats[0], np.diff(beats).max()


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def commands(window, data, folder):
    """Each as its name, what sets it up, the command itself, and its peer with a name."""
    grid, store, table = window.data_panel.grid, window.store, window.table
    rows, text = data.shape[1], io.StringIO()
    project, arrays = folder / "work.cwproj", folder / "peer.npz"

    def menu(start):
        actions = [*table.cell_menu.actions(), *table.column_menu.actions()]
        return next(a for a in actions if a.text().replace("&", "").startswith(start)).trigger

    def first_cell():
        grid.go_to(0, 0)

    def type_cell():
        grid.model().setData(grid.model().index(5, 1), "1.5")

    def write_csv():
        text.seek(0)
        csv.writer(text, delimiter="\t").writerows(data.T.tolist())

    def save_arrays():
        with arrays.open("wb") as file:
            np.savez(file, *data)
            file.flush()
            os.fsync(file.fileno())

    def scattered():
        store.select(np.arange(0, rows, 3))

    return [
        ("Select all", first_cell, grid.selectAll, None),
        ("Select every third row", first_cell, scattered, None),
        ("Scroll to the end", first_cell, grid.scrollToBottom, None),
        ("Type in a cell", first_cell, type_cell, None),
        ("Undo it", type_cell, store.undo, None),
        ("Delete a row", first_cell, menu("Delete Rows"), None),
        (
            "Sort",
            first_cell,
            menu("Sort A"),
            ("argsort", lambda: data[:, data[0].argsort(stable=True)]),
        ),
        ("Undo the sort", lambda: (first_cell(), menu("Sort A")()), store.undo, None),
        ("Copy all", grid.selectAll, menu("Copy"), ("csv.writer", write_csv)),
        (
            "Paste it below",
            lambda: grid.go_to(rows, 0),
            menu("Paste"),
            ("loadtxt", lambda: np.loadtxt(io.StringIO(text.getvalue()))),
        ),
        ("Save", first_cell, lambda: window.files.saving.save_to(project), ("savez", save_arrays)),
        (
            "Open the project",
            first_cell,
            lambda: window.files.open_paths([project]),
            ("load", lambda: list(np.load(arrays).values())),
        ),
    ]


def main(rows, table_only, folder):
    os.environ["CURVEWRIGHT_HOME"] = str(folder)
    gc.disable()
    sys.setswitchinterval(0.001)
    window = TableOnly() if table_only else MainWindow()
    window.resize(*((300, 720) if table_only else (1280, 720)))
    window.show()
    x = np.random.default_rng(0).uniform(0, 10, rows)
    data = np.array([x, np.exp(-x / 3), np.full(rows, 0.01)])
    columns = tuple(Column(name, values) for name, values in zip("xyσ", data, strict=True))
    document = Document((Dataset("bench", Table(columns), (Role.X, Role.Y, Role.SIGMA_Y)),))
    print(f"{rows:,} rows × 3 columns, best of {REPEATS}\n{'':24}{'ms':>7}{'pause':>7}")
    for name, prepare, action, peer in commands(window, data, folder):
        runs = []
        for _ in range(REPEATS):
            watch(window, lambda: window.store.reset(document))
            watch(window, prepare)
            runs.append(watch(window, action))
        total, pause = np.min(runs, axis=0)
        best = peer and min(seconds(peer[1]) for _ in range(REPEATS))
        ratio = f"  {total / best:.1f}× {peer[0]}" if peer else ""
        print(f"{name:24}{1e3 * total:7.0f}{1e3 * pause:7.0f}{ratio}", flush=True)
    window.shut_down()
    QApplication.clipboard().clear()


if __name__ == "__main__":
    application = QApplication([])
    sizes = [int(argument) for argument in sys.argv[1:] if argument.isdigit()]
    with tempfile.TemporaryDirectory() as scratch:
        main(sizes[0] if sizes else 1_000_000, "--table-only" in sys.argv, Path(scratch))
