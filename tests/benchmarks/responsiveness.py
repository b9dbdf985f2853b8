"""How soon the window shows, how smooth it stays, and how each job's time grows, in Markdown.

    xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.benchmarks.responsiveness [PART...]

The parts are start, frames, loop and growth. The window is the real one, at 1280×720.

Within this process, a span counts by the clock, but as no more than the process computed in it,
which takes out most of other programs' load. “Stop, at worst” is the longest that the work went
without a look at Stop, or took to end after one. Fits that take seconds are stopped on the way.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from curvewright.data.table import Column, Role, Table
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits, regression_edits, sharing_edits
from curvewright.project.storage.project_file import save_project
from tests.benchmarks import growth
from tests.benchmarks.watching import (
    TRUTH,
    bench,
    clocks,
    correlated,
    duration,
    own_time,
    print_table,
    ringing,
    table_command,
)
from tests.building import changed
from tests.plot_cases import export_to
from tests.runs import DECAY, write_run

MILLION, FRAMES, OUTLIER = 1_000_000, 30, 333_337
_UNTIL_PAINTED = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
application = QApplication([])
def look():
    if any(each.isExposed() for each in application.topLevelWindows()):
        application.processEvents()
        os._exit(0)
timer = QTimer(interval=0)
timer.timeout.connect(look)
timer.start()
"""
_STARTS = {
    "A bare pyqtgraph window": "import pyqtgraph; w = pyqtgraph.plot(); application.exec()",
    "Curvewright": "from curvewright.__main__ import main; main([])",
}


def start(folder):
    starts = [["-c", _UNTIL_PAINTED + code] for code in _STARTS.values()]
    best = np.min([[growth.program_time(each, folder) for each in starts] for _ in range(7)], 0)
    rows = (
        [name, duration(own[0]), *(f"{ratio:.2f}×" for ratio in own / best[0])]
        for name, own in zip(_STARTS, best, strict=True)
    )
    print_table("Until the window shows", ["Best of 7", "Time", "Ratio", "In processor time"], rows)


def with_outlier(dataset):
    t, y, *rest = dataset.table.columns
    across, up = t.values.copy(), y.values.copy()
    across[OUTLIER], up[OUTLIER] = 5, 1.2 * up.max()
    columns = replace(t, values=across), replace(y, values=up), *rest
    return changed(dataset, table=Table(columns))


def scenes():
    band = ringing(MILLION)
    yield "A narrow band", [band]
    yield "A cloud that fills the plot", [ringing(MILLION, noise=100)]
    yield "Errors in x too", [ringing(MILLION, "x errors")]
    yield "Poisson errors", [ringing(MILLION, "counts")]
    peaks = "".join(f" + h{i} exp(-(t - m{i})^2/(2 s{i}^2))" for i in range(3))
    values = {f"{n}{i}": v for i in range(3) for n, v in (("h", 9), ("m", 2 + 3 * i), ("s", 0.4))}
    summed = fit_edits.with_formula(band, band.model.formula + peaks)
    yield "A sum, with its components", [fit_edits.with_values(summed, values)]
    yield "An overlay of another million", [band, ringing(MILLION, noise=6, seed=1)]


def frame_times(step, widget, count=FRAMES):
    """From the gesture until the screen has been painted, with background work going on."""
    marks = [clocks()]
    for index in range(count):
        step(index)
        widget.viewport().update()
        QApplication.processEvents()
        marks.append(clocks())
    return own_time(np.diff(marks, axis=0))


def frame_rates(bench, datasets):
    window, canvas = bench.window, bench.window.plot_panel.canvas
    view, painter = canvas.views[0], window.plot.painter

    def move(shift, zoom):
        view.moved.emit(*((zoom + shift, side - zoom + shift) for side in view.size().toTuple()))

    def slide(index):
        slider = window.model_panel.parameters.rows["w"].slider
        slider.setSliderDown(True)
        slider.setSliderPosition(slider.sliderPosition() + 1)
        slider.setSliderDown(index < FRAMES - 1)

    def pan(index):
        move(3 * np.cos(index / 2), 0)
        kept.append(OUTLIER in painter.shown.rows)

    def zoom(index):
        move(0, 8 if index < FRAMES / 2 else -8)

    kept = []
    bench.show(with_outlier(datasets[0]), *datasets[1:], overlay=len(datasets) > 1)
    for gesture in (slide, pan, zoom):
        before = painter.content
        yield f"{1 / frame_times(gesture, canvas).mean():.0f}"
        assert painter.content is not before
        bench.watch()
    yield "Yes" if all(kept) else "No"


def peer_rate(size):
    x, y, sigma = (column.values for column in ringing(MILLION).table.columns)
    widget = pg.PlotWidget()
    widget.addItem(pg.ErrorBarItem(x=x, y=y, height=2 * sigma))
    widget.addItem(pg.ScatterPlotItem(x, y, size=3, pen=None))
    widget.resize(size)
    widget.show()
    times = frame_times(lambda _: widget.getViewBox().translateBy(x=0.05), widget, 3)
    widget.close()
    return 1 / times[1:].min()


def frames(bench):
    def rows():
        for name, datasets in scenes():
            yield [name, *frame_rates(bench, datasets)]
        rate = peer_rate(bench.window.plot_panel.canvas.size())
        yield ["The narrow band in pyqtgraph's own items", "", f"{rate:.1f}", "", ""]

    headings = ["10⁶ unsorted points with error bars", "Slider", "Pan", "Zoom", "Outlier stays"]
    print_table("Frames a second", headings, rows())


def fits(bench):
    window, fit = bench.window, bench.window.fit.fit_action.trigger
    for count, size in ((1000, "1,000 points"), (MILLION, "10⁶ points")):
        for solver in ("auto", "migrad", "simplex", "random-search"):
            dataset = fit_edits.with_solver(ringing(count), solver)
            bench.show(fit_edits.without_guess(dataset) if solver == "auto" else dataset)
            yield f"Fit by `{solver}`, {size}", bench.watch(fit, patience=1)
    for kind in ("x errors", "counts", "robust"):
        bench.show(ringing(MILLION, kind))
        yield f"Fit, {kind}, 10⁶ points", bench.watch(fit, patience=1.5)
    bench.show(fit_edits.without_guess(ringing(MILLION, noise=2000)))
    yield "Fit, a wave far below the noise, 10⁶ points", bench.watch(fit, patience=2.5)
    bench.show(fit_edits.with_values(correlated(5000), TRUTH))
    yield "Fit, covariance matrix, 5,000 points", bench.watch(fit, patience=1)
    bench.show(*(ringing(MILLION // 2, seed=seed) for seed in range(2)))
    bench.store.change("Share", partial(sharing_edits.with_shared, name="tau", is_shared=True))
    yield "Global fit, 2 × 500,000 points", bench.watch(fit, patience=0.5)
    bench.show(ringing(MILLION), fitted=True)
    for title in ("Intervals", "Contours", "Landscape", "Bootstrap", "Pulls", "Overfitting"):
        yield f"{title}, 10⁶ points", bench.watch(partial(window.analyses.open_tab, title), 1)
    yield "Suggestions, 10⁶ points", bench.watch(window.tools.suggest_action.trigger, 1.5)
    yield "Find the peaks, 10⁶ points", bench.watch(window.tools.find_action.trigger, 1)


def many_features(count):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(count, 2000))
    y = rng.normal(rng.normal(size=count) @ features)
    columns = (*(Column(f"f{i}", each) for i, each in enumerate(features)), Column("y", y))
    return Dataset.of("features", Table(columns), (*[Role.X] * count, Role.Y))


def commands(bench, folder):
    window, store, grid = bench.window, bench.store, bench.window.data_panel.grid
    export, dataset = window.export, ringing(MILLION)
    bench.show(dataset, fitted=True)
    yield "Export a figure, 10⁶ points", bench.watch(partial(export_to, export, folder / "a.pdf"))
    for kind, name in (("report", "report.pdf"), ("data", "data.csv")):
        save = partial(export.outputs.save, kind, folder / name)
        yield f"Export the {kind}, 10⁶ points", bench.watch(save)
    yield "Import, 10⁶ rows", bench.watch(partial(window.files.open_paths, [folder / "data.csv"]))
    bench.show(dataset)
    bench.watch(grid.selectAll)
    yield "Copy, 10⁶ rows", bench.watch(table_command(window, "Copy"))
    grid.go_to(MILLION, 0)
    yield "Paste, 10⁶ rows", bench.watch(table_command(window, "Paste"))
    labels = [f"run {number}" for number in np.random.default_rng(0).permutation(MILLION)]
    table = Table((Column("label", np.array(labels)), *dataset.table.columns))
    bench.show(changed(dataset, table=table, roles=(Role.LABEL, *dataset.roles)))
    grid.go_to(0, 0)
    yield "Sort, 10⁶ different labels", bench.watch(table_command(window, "Sort A"))
    project = folder / "large.cwproj"
    save_project(project, ringing(10 * MILLION))
    yield "Open a project, 10⁷ points", bench.watch(partial(window.files.open_paths, [project]))
    bench.show(many_features(150))
    window.fit.refit_action.setChecked(True)
    choose = partial(store.edit, "Model", regression_edits.linear_in_all)
    yield "Choose and fit a model of 150 features", bench.watch(choose)
    paths = [str(write_run(folder, temperature)) for temperature in range(200)]
    bench.watch(partial(window.files.open_paths, paths[:1]))
    bench.watch(partial(store.edit, "Model", partial(fit_edits.with_formula, formula=DECAY)))
    bench.watch(window.datasets.batch_action.trigger)
    yield "Batch, 200 files", bench.watch(partial(window.datasets.batch.fit_files, paths))
    window.datasets.batch.dialog.close()


def loop(bench, folder):
    def rows():
        for source in (fits(bench), commands(bench, folder)):
            for name, seen in source:
                waits = np.percentile(seen.waits, 95), seen.waits.max(), seen.gaps[:, 2].max()
                deaf = [seen.deaf[each] for each in bench.stoppable if each in seen.deaf]
                stop = f"{1000 * max(deaf):.0f}" if deaf else ""
                yield [name, *(f"{1000 * each:.0f}" for each in waits), stop]

    headings = ["During", "95% of gaps under", "Longest gap", "Longest on the GUI thread"]
    print_table("The event loop, in ms", [*headings, "Stop, at worst"], rows())


def main(parts, folder):
    began, application = time.perf_counter(), QApplication([])
    if "start" in parts:
        start(folder)
    with bench() as made:
        made.show(ringing(100), fitted=True)
        if "frames" in parts:
            frames(made)
        if "loop" in parts:
            loop(made, folder)
        if "growth" in parts:
            growth.report(made, folder)
    application.clipboard().clear()
    print(f"\nMeasured in {time.perf_counter() - began:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CURVEWRIGHT_HOME"]:
        wanted = sys.argv[1:] or ["start", "frames", "loop", "growth"]
        main(wanted, Path(os.environ["CURVEWRIGHT_HOME"]))
