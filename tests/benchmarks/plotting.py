"""Frame times of the plot in the real window, beside pyqtgraph's own items, and export times.

xvfb-run -a -s "-screen 0 1920x1080x24" python tests/benchmarks/plotting.py [POINTS...]
"""

import os
import sys
import tempfile
import time
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from curvewright.data.table import Column, Role, Table
from curvewright.document import edits, inputs
from curvewright.document.state import Dataset, Document
from curvewright.export.figure import FORMATS, figure_bytes
from curvewright.fitting.run import run_fit
from curvewright.gui.main_window import MainWindow

FRAMES = 60


def ringing(count, noise):
    generator = np.random.default_rng(0)
    x, sigma = generator.uniform(0, 10, count), noise * generator.uniform(0.7, 1.3, count)
    y = 5 * np.exp(-x / 4) * np.sin(3 * x) + sigma * generator.normal(size=count)
    table = Table((Column("t", x), Column("y", y), Column("sigma", sigma)))
    dataset = Dataset("ringing", table, (Role.X, Role.Y, Role.SIGMA_Y))
    dataset = edits.with_formula(dataset, "A exp(-t/tau) sin(w t)")
    dataset = edits.with_values(edits.with_solver(dataset, "lm"), {"A": 5, "tau": 4, "w": 3})
    result = run_fit(inputs.request_of(dataset))
    dataset = edits.with_values(dataset, result.values)
    return replace(dataset, fits=(inputs.record_of(dataset, result),), shown_fit=0)


def frame_times(step, widget, frames=FRAMES):
    """From the gesture until the screen has been painted, with background work going on."""
    times = []
    for index in range(frames):
        start = time.perf_counter()
        step(index)
        widget.viewport().update()
        QApplication.processEvents()
        times.append(time.perf_counter() - start)
    return 1000 * np.array(times)


def settle(window):
    QApplication.processEvents()
    while not window.plot.painter.settled or window.parameters.busy:
        time.sleep(0.005)
        QApplication.processEvents()


def ours(window, dataset):
    canvas = window.plot_panel.canvas
    view = canvas.views[0]

    def move(shift, zoom):
        view.moved.emit(*((zoom + shift, side - zoom + shift) for side in view.size().toTuple()))

    def slide(index):
        slider = window.model_panel.parameters.rows["w"].slider
        slider.setSliderDown(True)
        slider.setSliderPosition(slider.sliderPosition() + 1)
        slider.setSliderDown(index < FRAMES - 1)

    gestures = {
        "slider": slide,
        "pan": lambda index: move(3 * np.cos(index / 8), 0),
        "zoom": lambda index: move(0, 8 if index < FRAMES / 2 else -8),
    }
    for name, step in gestures.items():
        runs = []
        for _ in range(3):
            window.store.reset(Document((dataset,)))
            settle(window)
            before = window.plot.painter.content
            runs.append(frame_times(step, canvas))
            after = window.plot.painter.content
            assert after.guess or after.figure != before.figure
        yield name, min(runs, key=np.mean)


def peer(dataset, size):
    x, y, sigma = (column.values for column in dataset.table.columns)
    widget = pg.PlotWidget()
    widget.addItem(pg.ErrorBarItem(x=x, y=y, height=2 * sigma))
    widget.addItem(pg.ScatterPlotItem(x, y, size=3, pen=None))
    widget.resize(size)
    widget.show()
    QApplication.processEvents()
    times = frame_times(lambda _: widget.getViewBox().translateBy(x=0.05), widget, 2)
    widget.close()
    return times.min()


def main():
    sys.setswitchinterval(0.001)  # As the application does.
    application = QApplication([])
    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    for count in [int(float(each)) for each in sys.argv[1:]] or [1_000, 1_000_000]:
        for shape, noise in (("narrow band", 0.3), ("frame-filling cloud", 10)):
            dataset = ringing(count, noise)
            rival = peer(dataset, window.plot_panel.canvas.size())
            print(f"{count:,} points, {shape}: pyqtgraph's own items pan in {rival:.0f} ms")
            for name, times in ours(window, dataset):
                print(
                    f"  {name:7}{1000 / times.mean():4.0f} frames/s, 95% under "
                    f"{np.percentile(times, 95):.0f} ms, {rival / times.mean():.1f}× the peer"
                )
            for suffix in FORMATS:
                start = time.perf_counter()
                size = len(figure_bytes(dataset, suffix))
                print(f"  {suffix:7}{time.perf_counter() - start:.2f} s, {size / 1000:.0f} kB")
    window.shut_down()
    application.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CURVEWRIGHT_HOME"]:
        main()
