"""How soon the window shows, beside a bare pyqtgraph window, and how smooth it stays.

Run ``python tests/benchmarks/window.py``, under ``xvfb-run`` where there is no display.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from curvewright.data.table import Column, Table
from curvewright.document import edits
from curvewright.document.opening import dataset_from
from curvewright.gui.engine import Engine
from curvewright.gui.main_window import MainWindow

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
    "bare pyqtgraph": "import pyqtgraph; w = pyqtgraph.plot(); application.exec()",
    "Curvewright": "from curvewright.__main__ import main; main([])",
}


def start_up(home):
    # Both start from compiled bytecode, as they do once installed.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": home, "PYTHONDONTWRITEBYTECODE": ""}
    best = dict.fromkeys(_STARTS, np.inf)
    for _ in range(7):
        for name, code in _STARTS.items():
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", _UNTIL_PAINTED + code], check=True, env=environment
            )
            best[name] = min(best[name], time.perf_counter() - began)
    bare, ours = best.values()
    print(f"until the window shows: {ours:.2f} s, {ours / bare:.2f}× a bare one ({bare:.2f} s)")


def gaps_until(done, tick=lambda: None):
    """The times between turns of the event loop, in milliseconds."""
    loop, times = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)

    def turn():
        times.append(time.perf_counter())
        loop.quit() if done() else tick()

    timer.timeout.connect(turn)
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * np.diff(times)


def report(what, gaps):
    slow, longest = np.percentile(gaps, 95), gaps.max()
    print(f"  {what}: {gaps.sum():.0f} ms; 95% of gaps under {slow:.0f} ms, longest {longest:.0f}")


def smoothness(window, count):
    print(f"{count:,} unsorted points with error bars")
    engines = window.findChildren(Engine)

    def idle():
        return not any(engine.busy for engine in engines)

    rng = np.random.default_rng(0)
    t = rng.uniform(0, 10, count)
    y = 3 * np.exp(-t / 4) * np.cos(5 * t) + rng.normal(0, 0.1, count)
    table = Table((Column("t", t), Column("y", y), Column("sigma", np.full(count, 0.1))))
    window.files.open_dataset(dataset_from(table, "benchmark"))
    gaps_until(idle)
    window.store.edit("", lambda each: edits.with_formula(each, "A exp(-t/tau) cos(w t + phi) + c"))
    report("automatic fit", gaps_until(idle))

    slider, positions = window.model_panel.parameters.rows["w"].slider, list(range(340, 440))
    slider.setSliderDown(True)
    report(
        "100 slider steps",
        gaps_until(lambda: not positions, lambda: slider.setValue(positions.pop())),
    )
    slider.setSliderDown(False)
    gaps_until(idle)

    for solver in ("simplex", "migrad", "random-search"):
        window.store.edit("", lambda each, solver=solver: edits.with_solver(each, solver))
        window.store.edit("", lambda each: edits.with_values(each, {"w": 5.4, "A": 1}))
        window.fit.fit_action.trigger()
        end = time.perf_counter() + 0.5
        report(solver, gaps_until(lambda end=end: time.perf_counter() > end or idle()))
        if window.fit.running:
            window.fit.stop_action.trigger()
            print(f"    Stop took {gaps_until(lambda: not window.fit.running).sum():.0f} ms")
        gaps_until(idle)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["CURVEWRIGHT_HOME"] = home
        application = QApplication([])
        start_up(home)
        gc.disable()
        sys.setswitchinterval(0.001)
        window = MainWindow()
        window.showNormal()
        window.resize(1280, 720)
        for count in (1000, 1_000_000):
            smoothness(window, count)
        window.shut_down()
        application.shutdown()


if __name__ == "__main__":
    main()
