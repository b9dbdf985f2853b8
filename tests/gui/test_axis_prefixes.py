"""An axis is numbered in the unit that its title names."""

import numpy as np
import pytest

from curvewright.plotting.layout.axes import y_ticks
from tests.gui.figure_editing import Editing


@pytest.fixture
def figure(user, tmp_path):
    t = np.linspace(0, 2e-3, 30)
    current = np.random.default_rng(0).normal(3e-6 * np.exp(-t / 5e-4), 3e-8)
    path = tmp_path / "diode.csv"
    np.savetxt(path, np.c_[t, current], "%.5g", ",", header="t (s),I (A)", comments="")
    user.drop(path)
    user.formula("A*exp(-t/tau)")
    return Editing(user).open()


def numbered(figure):
    """The title of the y axis, and the data's value at each of its numbers."""
    axis, scale = (
        figure.export.figures.editor.outline.axes("own")["I (A)"].axis,
        figure.preview.parts.pane("own").frame.y,
    )
    ticks = y_ticks(axis, scale, 12)
    values = scale.from_pixels(ticks.values)
    return axis.title, dict(zip(ticks.labels, values, strict=True))


def test_small_numbers_take_a_prefix_and_limits_are_typed_in_it(figure):
    title, values = numbered(figure)
    assert title == "I (µA)"
    assert [float(it) * 1e-6 for it in values] == pytest.approx([*values.values()], abs=1e-12)
    assert figure.export.figures.editor.outline.axes("own")["t (s)"].axis.title == "t (ms)"
    assert (
        figure.export.figures.editor.outline.axes("own")["Residual (A)"].axis.title
        == "Residual (µA)"
    )
    figure.select("Y axis: I")
    figure.type("To", 5)
    figure.type("Only at", "1.5; 4")
    assert figure.setup.subplots[0].axes["I (A)"].high == 5e-6
    assert figure.field("To").text() == "5"
    assert numbered(figure)[1] == pytest.approx({"1.5": 1.5e-6, "4.0": 4e-6})


@pytest.mark.parametrize(
    ("title", "label"),
    [
        ("Current (nA)", "2000"),
        ("Current / mA", "0.002"),
        (r"$I_\mathrm{d}$ ($\mu$A)", "2"),
        (r"$I$ [$\mu\mathrm{A}$]", "2"),
        ("Current (A)", "2×10⁻⁶"),
        ("Current", "2×10⁻⁶"),
        ("Current (mV)", "2×10⁻⁶"),
    ],
)
def test_the_numbers_follow_a_typed_title(figure, title, label):
    figure.select("Y axis: I")
    figure.type("Only at", "2")
    figure.type("Title", title)
    assert numbered(figure) == (title, pytest.approx({label: 2e-6}))
