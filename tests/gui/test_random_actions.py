"""A short run of ``tests/benchmarks/random_actions.py``."""

import sys

from PySide6.QtCore import QObject

from tests.benchmarks.random_actions import Walk, process_events
from tests.gui.wanderer import commands_in


def test_random_actions_all_over_the_window(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    walk = Walk(6, tmp_path, closing=0.02)
    monkeypatch.setattr(sys, "excepthook", walk.report)
    try:
        for _ in range(80):
            walk.step()
    finally:
        walk.end()
    assert not walk.faults, "\n".join(walk.faults.values())


def test_opening_the_menus_again_leaves_nothing_behind(user):
    def parts_after_opening():
        for title in user.window.menuBar().actions():
            commands_in(title.menu())
        process_events()
        return len(user.window.findChildren(QObject))

    user.example("Overfitted polynomial")
    assert parts_after_opening() == parts_after_opening()
