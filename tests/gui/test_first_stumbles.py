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


def test_a_constant_error_starts_at_the_scatter_and_counts_once_it_is_typed(decay):
    chooser = decay.panel.errors
    decay.choose(chooser.kind, "constant")
    assert (chooser.constant.value, decay.result.p_value) == (0.02, None)
    assert chooser.suggested.isVisible()
    decay.type(chooser.constant, 0.02)
    assert decay.result.p_value is not None
    assert not chooser.suggested.isVisible()
    decay.type(chooser.constant, 1)
    decay.choose(chooser.kind, "none")
    decay.choose(chooser.kind, "constant")
    assert (chooser.constant.value, chooser.suggested.isVisible()) == (1, False)


def test_the_scatter_is_found_before_there_is_a_model(user, tmp_path):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 10, 400)
    user.drop_table(tmp_path, x=x, y=5000 * np.sin(x) + generator.normal(0, 300, 400))
    user.choose(user.panel.errors.kind, "constant")
    assert user.panel.errors.constant.value == 300


def test_a_pendulum_gives_g(user, tmp_path):
    length = np.linspace(0.2, 1.2, 8)
    period = 2 * np.pi * np.sqrt(length / 9.81) + np.random.default_rng(0).normal(0, 0.005, 8)
    user.drop_table(tmp_path, **{"L (m)": length, "T (s)": period})
    user.pick("pendulum period")
    user.wait()
    slope = period @ np.sqrt(length) / length.sum()
    assert user.result.values == pytest.approx({"g": (2 * np.pi / slope) ** 2})
