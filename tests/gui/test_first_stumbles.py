"""What a newcomer meets between opening a first file and saving its figure."""

import numpy as np
import pytest

from curvewright.document.pages import Part


@pytest.fixture
def decay(user, tmp_path):
    t = np.linspace(0, 10, 60)
    y = 2 * np.exp(-t / 2) + 0.3 + np.random.default_rng(0).normal(0, 0.02, 60)
    user.drop_table(tmp_path, **{"t (s)": t, "Signal (V)": y})
    user.formula("exponential-decay")
    return user


def test_the_figure_quotes_the_half_life_unless_it_is_switched_off(decay, tmp_path):
    decay.export(tmp_path / "a.svg")
    assert "half-life = 1.3" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    toast, space = decay.window.export.notice, decay.window.workspace
    assert toast.isVisible()
    assert toast.geometry().bottom() < space.tabs.mapTo(decay.window, space.tabs.pos()).y() / 4
    decay.menu("File", "Export Figure…")
    decay.window.export.figures.dialog.parts[Part.DERIVED].click()
    decay.save_figure(tmp_path / "b.svg")
    assert "half-life" not in (tmp_path / "b.svg").read_text(encoding="utf-8")
