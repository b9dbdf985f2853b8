"""Each format with a specification, from the dropped file to the fit."""

import numpy as np
import pytest

from tests.data.formats import writing
from tests.gui.test_complex_data import give_role

X = 1 + 0.5 * np.arange(30)
NOISE = np.random.default_rng(0).normal(size=(4, len(X)))
Y = np.round(100 * X + 300 + NOISE[0])


def drop(user, folder, text, name="data.txt"):
    (folder / name).write_text(text, encoding="utf-8")
    user.drop(folder / name)


@pytest.mark.parametrize("name", writing.CURVES)
def test_a_line_is_fitted_with_nothing_set(user, tmp_path, name):
    drop(user, tmp_path, writing.CURVES[name](X, Y))
    user.formula("a*x + b")
    assert list(user.result.values.values()) == pytest.approx(np.polyfit(X, Y, 1), rel=1e-3)


def test_the_errors_of_a_cif_weigh_its_points(user, tmp_path):
    errors = 1 + np.arange(len(X)) % 5
    drop(user, tmp_path, writing.cif(X, Y, errors))
    user.formula("a*x + b")
    best, covariance = np.polyfit(X, Y, 1, w=1 / errors, cov="unscaled")
    assert user.result.values["a"] == pytest.approx(best[0])
    assert user.result.errors["a"] == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-4)


@pytest.mark.parametrize("form", ["RI", "MA", "DB"])
def test_touchstone_is_fitted_as_complex_data(user, tmp_path, form):
    s = np.empty((len(X), 2, 2), complex)
    s[:] = (0.9 / (1 + 1j * X / 7) + 1e-4 * NOISE[1])[:, None, None]
    s[:, 1, 0] = 0.5 / (1 + 1j * X / 4) + 1e-4 * NOISE[2]
    drop(user, tmp_path, writing.touchstone(X, s, form), "filter.s2p")
    user.formula("A/(1 + 1j*x/fc)")
    assert user.result.values == pytest.approx({"A": 0.5, "fc": 4}, rel=1e-2)
    give_role(user, 1, "Y")
    assert user.result.values == pytest.approx({"A": 0.9, "fc": 7}, rel=1e-2)


def test_prism_replicates_are_fitted_without_the_excluded_value(user, tmp_path):
    first, second = Y + NOISE[1], Y + NOISE[2]
    drop(user, tmp_path, writing.pzfx(X, Control=[first, ["9999*", *second[1:]]]))
    user.formula("a*x + b")
    expected = np.polyfit([*X, *X[1:]], [*first, *second[1:]], 1)
    assert list(user.result.values.values()) == pytest.approx(expected)


@pytest.mark.parametrize("form", ["SDN", "SEN", "CVN"])
def test_prism_means_give_the_fit_of_their_replicates(user, tmp_path, form):
    random = np.random.default_rng(1)
    groups = [random.normal(100 * x + 300, 5, random.integers(2, 7)) for x in X]
    mean, sd, n = np.array([(it.mean(), it.std(ddof=1), len(it)) for it in groups]).T
    spread = {"SDN": sd, "SEN": sd / np.sqrt(n), "CVN": 100 * sd / mean}[form]
    drop(user, tmp_path, writing.pzfx(X, form, Control=[mean, spread, n], Drug=[Y, sd, 0 * n + 9]))
    user.formula("a*x + b")
    best, covariance = np.polyfit(X.repeat(n.astype(int)), np.concatenate(groups), 1, cov=True)
    assert user.result.values["a"] == pytest.approx(best[0])
    assert user.result.errors["a"] == pytest.approx(covariance[0, 0] ** 0.5, rel=1e-3)


def test_a_refusal_names_the_format_and_what_to_export(user, tmp_path):
    (tmp_path / "a.pzf").write_bytes(b"PCFFGRA4\0\0\0")
    user.drop(tmp_path / "a.pzf")
    assert "In Prism, save it as .pzfx" in user.window.files.notice_bar.notice.text
