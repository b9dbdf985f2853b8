"""What a newcomer meets between opening a first file and saving its figure."""

import numpy as np
import pytest

from curvewright.document import edits
from curvewright.document.pages import Part
from curvewright.document.state import Document
from tests.plot_cases import measured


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


def test_the_calibration_names_the_new_columns_before_they_are_fitted(decay, tmp_path):
    decay.menu("Analysis", "Predict and Calibrate")
    decay.window.fit.refit_action.setChecked(False)
    decay.window.store.reset(Document((measured([1, 2, 3], [2, 4, 7], x_name="c", y_name="Abs"),)))
    decay.wait()
    tab = decay.window.analyses.tabs["Calibration"]
    assert decay.result is None
    assert (tab.direction.currentText(), tab.column.currentText()) == ("c → Abs", "c")


@pytest.mark.parametrize(("first", "is_told"), [("# Run 4, by Ann", False), ("Run 4", True)])
def test_comments_are_left_out_without_a_word(user, tmp_path, first, is_told):
    (tmp_path / "a.csv").write_text(f"{first}\n#\n# dry\n\nx,y\n1,2\n2,4\n# pause\n3,7\n4,8\n")
    user.drop(tmp_path / "a.csv")
    assert user.dataset.table.row_count == 4
    assert user.window.files.notice_bar.notice.isVisible() == is_told


def test_a_formula_that_cannot_be_typeset_is_shown_as_typed(decay):
    decay.window.store.edit("Formula", lambda each: edits.with_formula(each, "斜率*x + b"))
    decay.wait()
    assert decay.panel.typeset.plain == "Signal = 斜率*x + b"
    decay.formula("a*x + b")
    assert decay.panel.typeset.lines
    assert not decay.panel.typeset.plain
