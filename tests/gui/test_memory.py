"""What the window has finished with is freed."""

import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PySide6.QtCore import QObject

from curvewright.errors import Cancelled, InputError
from curvewright.gui.engine import Engine
from curvewright.gui.shell import housekeeping
from curvewright.plotting.mathtext import render_formula
from tests.benchmarks.random_actions import process_events
from tests.gui.footprint import CAN_MEASURE, footprint
from tests.gui.wanderer import commands_in

measured = pytest.mark.skipif(not CAN_MEASURE, reason="it needs glibc")


@pytest.mark.parametrize("ending", [Cancelled, InputError])
def test_a_job_that_ends_early_frees_its_arrays_without_the_collector(window, qtbot, ending):
    engine, arrays, refusals = Engine(window), [], []

    def work(_):
        array = np.zeros(10)
        arrays.append(weakref.ref(array))
        raise ending("No.")

    engine.submit(work, print, refused=refusals.append)
    qtbot.waitUntil(lambda: not engine.busy)
    assert len(refusals) == (ending is InputError)
    assert arrays[0]() is None


@measured
def test_typesetting_keeps_no_fonts_or_glyphs():
    def after_typesetting():
        for number in range(90):
            render_formula(rf"\left(\frac{{a + b}}{{c_{{{number}}}}}\right)", 14)
        return footprint()

    before, after = after_typesetting(), after_typesetting()
    assert after.heap - before.heap < 0.1
    assert after.files <= before.files


@measured
def test_typesetting_for_many_threads_opens_no_more_files():
    render_formula(formula := r"\left(\frac{a}{b}\right)", 14)
    before, together = footprint().files, threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: (render_formula(formula, 14), together.wait()), range(6)))
    assert footprint().files <= before


@measured
def test_what_a_thread_has_freed_goes_back_to_the_system():
    kept = []

    def work():
        blocks = [bytearray(50_000) for _ in range(1000)]
        kept.extend(blocks[::50])

    before = footprint().resident
    (thread := threading.Thread(target=work)).start()
    thread.join()
    assert footprint().resident - before < 10


def test_memory_is_released_once_the_window_comes_to_rest(window, qtbot, monkeypatch):
    releases = []
    monkeypatch.setattr(housekeeping, "release_free_memory", lambda: releases.append(1))
    monkeypatch.setattr(housekeeping, "_ROUND_MS", 5)
    monkeypatch.setattr(housekeeping.sys, "setswitchinterval", lambda _: None)
    housekeeping.Housekeeping(window)
    qtbot.waitUntil(lambda: bool(releases))


def test_menus_and_dialogs_leave_nothing_behind(user):
    def parts_after_opening():
        for title in user.window.menuBar().actions():
            commands_in(title.menu())
        for _ in user.dialogs():
            pass
        process_events()
        return len(user.window.findChildren(QObject))

    user.drop_textbook("toss")
    user.pick("parabola")
    first = parts_after_opening()
    assert parts_after_opening() <= first
