"""Implicit laws and convolutions, from file to figure by mouse."""

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from curvewright.analysis.analysed import Fit
from curvewright.data.table import Role
from curvewright.project import inputs, runs
from curvewright.project.edits import plot_edits
from tests.gui.test_calibration import follow
from tests.gui.test_default_errors import change, script_repeats, survives_saving
from tests.gui.user import LEFT
from tests.models.test_convolutions import PULSE, TRUE, T, decay


def counts(seed=0, response=PULSE, **changes):
    return np.random.default_rng(seed).poisson(decay(T, response, **TRUE | changes) + 5)


def is_near(result, **true):
    return all(abs(result.values[name] - it) < 3 * result.errors[name] for name, it in true.items())


def by_hand(values):
    return decay(a=values["A"], tau=values["tau"], s=values["shift"]) + values["c"]


@pytest.fixture
def lifetime(user, tmp_path):
    user.drop_table(tmp_path, **{"t (ns)": T.round(2), "IRF": PULSE, "counts": counts()})
    user.pick("lifetime measured response")
    user.choose(user.panel.errors.kind, "poisson")
    user.fit()
    return user


def test_a_diode_goes_from_file_to_figure(user, shared, tmp_path):
    user.drop(shared / "lab" / "diode.csv")
    user.formula("I = Is*(exp((V - I*R)/(n*0.025852)) - 1)")
    user.fit()
    assert user.result.status == "converged"
    assert not user.result.findings
    assert is_near(user.result, Is=2e-9, n=1.8, R=8)
    user.export(tmp_path / "diode.pdf")
    assert (tmp_path / "diode.pdf").read_bytes().startswith(b"%PDF")
    typed = user.result.chi2
    user.pick("diode series resistance")
    user.fit()
    assert user.result.chi2 == pytest.approx(typed)
    assert survives_saving(user, tmp_path)
    assert script_repeats(user, tmp_path)


def test_a_lifetime_goes_from_file_to_figure(lifetime, tmp_path):
    assert lifetime.dataset.roles == (Role.X, Role.RESPONSE, Role.Y)
    assert lifetime.result.status == "converged"
    assert not lifetime.result.findings
    assert is_near(lifetime.result, A=900, tau=1.7, shift=0.031, c=5)
    lifetime.export(tmp_path / "lifetime.svg")
    assert "<svg" in (tmp_path / "lifetime.svg").read_text(encoding="utf-8")
    assert survives_saving(lifetime, tmp_path)
    assert script_repeats(lifetime, tmp_path)


def test_a_range_and_exclusions_leave_the_response_whole(lifetime, tmp_path):
    change(lifetime, plot_edits.set_fit_range, (2.1, 15))
    change(lifetime, plot_edits.set_rows_excluded, np.arange(44, 300, 3), True)
    lifetime.fit()
    result, fitted = lifetime.result, np.flatnonzero(inputs.included_rows(lifetime.dataset))
    curve, y = by_hand(result.values)[fitted], counts()[fitted]
    assert result.points == len(fitted) < 200
    assert result.chi2 == pytest.approx(2 * np.sum(curve - y + y * np.log(y.clip(1) / curve)))
    assert script_repeats(lifetime, tmp_path)


@pytest.mark.parametrize("resample", ["noise", "points"])
def test_the_bootstrap_agrees_with_the_errors(lifetime, resample):
    result = lifetime.result
    repeats = Fit.of(inputs.request_of(lifetime.dataset), result).bootstrap(60, resample=resample)
    assert repeats.spreads["tau"].samples.std() == pytest.approx(result.errors["tau"], rel=0.35)


def test_the_column_that_a_formula_convolves_with_becomes_the_response(user, tmp_path):
    user.drop_table(tmp_path, t=T, lamp=PULSE, counts=counts())
    user.formula("convolve(A*exp(-t/tau), lamp, shift) + c")
    assert user.dataset.roles == (Role.X, Role.RESPONSE, Role.Y)
    user.fit()
    assert user.result.values["tau"] == pytest.approx(1.7, rel=0.03)


def test_a_model_that_lacks_its_response_says_so_until_it_is_given(user, tmp_path):
    user.drop_table(tmp_path, t=T, counts=counts(), ludox=PULSE)
    user.pick("lifetime measured response")
    assert "role Response" in " ".join(it.text() for it in user.panel.mistake.findChildren(QLabel))
    grid = user.window.data_panel.grid
    grid.reveal_column(2)
    QTest.mouseClick(grid.header.viewport(), LEFT, pos=grid.header.chip_rect(2).center())
    menu = user.window.table.columns.chip_menu
    follow(menu, next(each.text() for each in menu.actions() if each.menu()), "&Response")
    user.window.activateWindow()
    user.wait()
    user.fit()
    assert user.result.values["tau"] == pytest.approx(1.7, rel=0.03)


def test_each_group_has_its_own_response(user, tmp_path):
    late = np.roll(PULSE, 30)
    user.drop_table(
        tmp_path,
        dye=np.repeat(["red", "blue"], len(T)),
        t=np.tile(T, 2),
        irf=np.r_[PULSE, late],
        counts=np.r_[counts(), counts(1, late, tau=3)],
    )
    user.pick("lifetime measured response")
    user.fit()
    found = [each.values for each in runs.results_of(user.dataset).values()]
    assert sorted(each["tau"] for each in found) == pytest.approx([1.7, 3], rel=0.03)
    assert [each["shift"] for each in found] == pytest.approx([0.031, 0.031], abs=0.01)
