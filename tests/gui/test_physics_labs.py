"""Instruments' files, with models typed as a textbook has them."""

import numpy as np
import pytest

from curvewright.data.table import Role
from curvewright.gui.analyses.suggestions import SuggestionsController
from curvewright.project import inputs

F = np.geomspace(10, 1e5, 41)
TAU = 1e-4
WOBBLE = np.cos(7 * np.arange(41))
GAIN = 1 / (1 + 2j * np.pi * F * TAU)


@pytest.fixture
def low_pass(user, tmp_path):
    columns = {
        "Frequency (Hz)": F,
        "Gain (dB)": 20 * np.log10(abs(GAIN)) + 0.01 * WOBBLE,
        "Phase (deg)": np.angle(GAIN, deg=True) + 0.05 * WOBBLE,
    }
    user.drop_table(tmp_path, **columns)
    return user


def test_f_is_the_frequency_and_a_time_constant_is_in_seconds(low_pass):
    low_pass.formula("1/(1 + j*2*pi*f*T)")
    assert low_pass.result.values == {"T": pytest.approx(TAU, rel=1e-3)}
    assert inputs.units_of(low_pass.dataset, low_pass.result.model) == {"T": "s"}


@pytest.mark.parametrize(("term", "line"), [("j*w", "w = 2*pi*x"), ("s", "s = 2j*pi*x")])
def test_one_click_defines_omega_or_s(low_pass, term, line):
    low_pass.formula(f"1/(1 + {term}*tau)")
    low_pass.accept(f"Add “{line}”", low_pass.panel)
    assert low_pass.result.values == {"tau": pytest.approx(TAU, rel=1e-3)}


def test_a_nyquist_plot_of_groups_has_one_key(user, tmp_path):
    z = np.concatenate([10 + 300 * GAIN, 10 + 700 * GAIN])
    columns = {"Sample": ["bare"] * 41 + ["coated"] * 41, "f (Hz)": np.tile(F, 2)}
    user.drop_table(tmp_path, **columns, Zre=z.real, Zim=z.imag)
    key = user.window.plot_panel.overlay_key
    assert list(key.entries) == ["bare", "coated"]
    assert not key.isVisible()


def test_y_is_in_sight_behind_an_instruments_counters(user, shared):
    user.drop(shared / "instruments" / "gamry_eis.dta")
    grid = user.window.workspace.data_panel.grid
    for column in map(user.dataset.roles.index, (Role.X, Role.Y)):
        left = grid.columnViewportPosition(column)
        assert 0 <= left <= grid.viewport().width() - grid.columnWidth(column)


def best_suggestion(user):
    user.click(user.panel.suggest_button)
    suggestions = user.window.findChild(SuggestionsController)
    best = suggestions.ranking.suggestions[0]
    suggestions.view.strip.chosen.emit(0)
    user.wait()
    assert user.result.chi2 == pytest.approx(best.result.chi2, rel=1e-4)
    return best.name


def test_suggest_finds_the_filter_from_both_parts(low_pass):
    assert best_suggestion(low_pass) == "low-pass-complex"
    assert low_pass.result.points == 2 * len(F)


def test_suggest_finds_the_circuit(user, tmp_path):
    z = 20 + 1 / (1 / 300 + 2e-6 * (2j * np.pi * F) ** 0.8)
    z += 0.003 * abs(z) * ([1, 1j] @ np.random.default_rng(0).normal(size=(2, len(F))))
    user.drop_table(tmp_path, **{"f (kHz)": F / 1000, "Zre (ohm)": z.real, "Zim (ohm)": z.imag})
    assert best_suggestion(user) == "circuit-cpe"
    assert user.result.values["R1"] == pytest.approx(300, rel=0.01)


def test_a_second_sample_beside_a_response_is_no_list_of_unknowns(user, tmp_path):
    t = np.linspace(0, 20, 101)
    decays = {f"Sample {n}": np.round(1000 * np.exp(-t / n**2)) for n in (1, 2)}
    user.drop_table(tmp_path, t=t, IRF=(t == 0) * 1, **decays)
    user.formula("A*exp(-t/tau)")
    assert "Converged" in user.verdict
    assert "unknowns" not in user.verdict
    header = user.window.workspace.data_panel.grid.header
    assert header.chip_rect(1).width() > header.fontMetrics().horizontalAdvance("Response") + 10


def test_the_report_and_the_results_name_the_circuit(user, tmp_path):
    z = 10 + 300 * GAIN + 0.1 * WOBBLE
    user.drop_table(tmp_path, **{"f (Hz)": F}, Zre=z.real, Zim=z.imag)
    user.formula("Rs-p(Rct,Cdl)")
    for kind, path in (("report", tmp_path / "out.html"), ("results", tmp_path / "out.txt")):
        user.window.export.outputs.save(kind, path)
        user.wait()
        assert "Rs-p(Rct,Cdl)" in path.read_text(encoding="utf-8")
