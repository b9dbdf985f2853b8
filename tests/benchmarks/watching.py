"""Works the real window, and measures how long its event loop is kept waiting."""

import gc
import time
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from curvewright.data.table import Column, Role, Table
from curvewright.gui.app import warm_up
from curvewright.gui.engine import Channel, Engine
from curvewright.gui.main_window import MainWindow
from curvewright.gui.shell.housekeeping import Housekeeping
from curvewright.project.dataset import Dataset
from curvewright.project.edits import error_edits, fit_edits
from curvewright.project.state import Covariance, ErrorKind
from tests.building import together

RINGING = "A exp(-t/tau) cos(w t) + c"
TRUTH = {"A": 50, "tau": 4, "w": 3, "c": 60}


def ringing(count, kind="", noise=3.0, seed=0):
    """Unsorted points with error bars, and a model whose sliders stand near the truth."""
    rng = np.random.default_rng(seed)
    t, sigma = rng.uniform(0, 10, count), noise * rng.uniform(0.7, 1.3, count)
    curve = 50 * np.exp(-t / 4) * np.cos(3 * t) + 60
    columns = {Role.X: Column("t", t), Role.Y: Column("y", rng.normal(curve, sigma))}
    if kind == "counts":
        columns[Role.Y] = Column("y", rng.poisson(curve).astype(float))
    else:
        columns[Role.SIGMA_Y] = Column("sigma", sigma)
    if kind == "x errors":
        columns[Role.X] = Column("t", rng.normal(t, 0.01))
        columns[Role.SIGMA_X] = Column("dt", np.full(count, 0.01))
    dataset = Dataset.of(f"ringing {seed}", Table(tuple(columns.values())), tuple(columns))
    errors = {"counts": {"kind": ErrorKind.POISSON}, "robust": {"loss": "huber"}}.get(kind, {})
    dataset = fit_edits.with_formula(fit_edits.with_errors(dataset, **errors), RINGING)
    return fit_edits.with_values(dataset, {name: 1.02 * value for name, value in TRUTH.items()})


def clocks():
    return time.perf_counter(), time.process_time(), time.thread_time()


class Watched(NamedTuple):
    """In seconds."""

    gaps: np.ndarray
    """Between turns of the event loop: a row for each, of the three ``clocks``."""
    deaf: dict
    """For each engine, the longest that its work went without a look at Stop."""

    @property
    def seconds(self):
        return self.gaps[:, 0].sum()

    @property
    def waits(self):
        return own_time(self.gaps)


def own_time(spans):
    """By the clock, but no more than the process computed: other programs' load is not ours."""
    return spans[:, :2].min(axis=1)


class Bench:
    def __init__(self):
        self.window = window = MainWindow()
        self.store, self._looks = window.store, []
        window.showNormal()
        window.resize(1280, 720)
        window.files.saving.may_replace = lambda: True  # No prompt for unsaved work.

    @property
    def idle(self):
        window, figures = self.window, self.window.export.figures
        working = any(each.busy or each.isRunning() for each in window.findChildren(Engine))
        is_drawn = window.plot.painter.settled and window.model_panel.parameters.is_complete
        return is_drawn and not working and not (figures and figures.busy)

    def watch(self, action=lambda: None, patience=60):
        """Until the window has nothing left to do. Work that outlasts the patience is stopped."""
        loop, turns, self._looks = QEventLoop(), [clocks()], []

        def turn():
            turns.append(clocks())
            if turns[-1][0] - turns[0][0] > patience:
                for engine in self.window.findChildren(Engine):
                    if engine in self.stoppable:
                        engine.stop()
            if len(turns) > 3 and self.idle:
                loop.quit()

        timer = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(turn)
        action()
        timer.start()
        loop.exec()
        timer.stop()
        deaf = {}
        for engine, looks in self._looks:
            deaf[engine] = max(deaf.get(engine, 0), own_time(np.diff(looks, axis=0)).max())
        gc.collect(1)
        return Watched(np.diff(turns, axis=0), deaf)

    @property
    def stoppable(self):
        """The engines behind a Stop or Cancel button."""
        window, tools = self.window, vars(self.window.tools)
        owners = [window.fit, window.files, *window.analyses.tabs.values()]
        owners += [tools[name] for name in ("suggestions", "peaks") if name in tools]
        return [self.store.engine, *(e for each in owners for e in each.findChildren(Engine))]

    def show(self, *datasets, fitted=False, **settings):
        self.window.fit.refit_action.setChecked(False)
        self.window.workspace.tabs.setCurrentIndex(0)
        self.watch(lambda: self.store.reset(together(*datasets, **settings)))
        if fitted:
            self.watch(self.window.fit.fit_action.trigger)
            assert self.window.fit.result.status == "converged", self.window.fit.result.message

    def noting_looks(self, submit):
        def noted(engine, work, *arguments, **options):
            def watched(channel):
                looks, cancelled = [clocks()], channel.cancelled
                channel.cancelled = lambda: looks.append(clocks()) or cancelled()
                try:
                    return work(channel)
                finally:
                    self._looks.append((engine, [*looks, clocks()]))

            submit(engine, watched, *arguments, **options)

        return noted


@contextmanager
def bench():
    """With the interpreter set up as the application does it."""
    made = Bench()
    Housekeeping(made.window)
    warm_up(Channel(lambda: None))
    gc.freeze()
    try:
        with mock.patch.object(Engine, "submit", made.noting_looks(Engine.submit)):
            yield made
    finally:
        made.window.shut_down()


def correlated(count):
    dataset = ringing(count)
    t, _, sigma = (column.values for column in dataset.table.columns)
    matrix = 0.2 * np.exp(-20 * abs(t - t[:, None])) + np.diag(sigma**2)
    covariance = Covariance(matrix, np.arange(count, dtype=float))
    assert covariance.digest  # As when it is loaded.
    return error_edits.with_covariance(dataset, covariance)


def table_command(window, start):
    actions = [*window.table.cell_menu.actions(), *window.table.column_menu.actions()]
    return next(each for each in actions if each.text().replace("&", "").startswith(start)).trigger


def print_table(title, headings, rows):
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
