"""A short run of ``tests/benchmarks/random_actions.py``."""

import sys

from tests.benchmarks.random_actions import Walk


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
