"""Ridge and lasso, against scikit-learn's own estimators on standardised features."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso, Ridge
from sklearn.preprocessing import StandardScaler

import curvewright
from curvewright import InputError
from curvewright.fitting.holdout import folds_of
from curvewright.fitting.penalised.lasso import lasso_path
from tests.helpers import codes


def cubic(x):
    return x**3 + x**2 - 4 * x


def features(seed, count=60, width=8):
    generator = np.random.default_rng(seed)
    mixed = generator.normal(size=(count, width)) + generator.normal(size=(count, 1))
    y = 100 + mixed[:, :3] @ [3, -2, 1] + generator.normal(size=count)
    return (mixed + generator.uniform(-50, 50, width)) * 10 ** generator.uniform(-6, 6, width), y


def peer(penalty, alpha, x, y, weights=None):
    """The intercept and the coefficients, in the user's units."""
    scaler = StandardScaler().fit(x, sample_weight=weights)
    model = Ridge(alpha) if penalty == "ridge" else Lasso(alpha, tol=1e-13, max_iter=1_000_000)
    model.fit(scaler.transform(x), y, sample_weight=weights)
    slopes = model.coef_ / scaler.scale_
    return np.r_[model.intercept_ - slopes @ scaler.mean_, slopes]


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize("seed", range(12))
def test_equal_alpha_gives_scikit_learns_coefficients(penalty, seed):
    x, y = features(seed, count=[60, 12][seed % 2], width=[8, 8, 30][seed % 3])
    alpha = 10 ** np.random.default_rng(seed).uniform(-2, 0.3)
    sigma = np.linspace(0.5, 2, len(y)) if seed > 5 else None
    result = curvewright.fit("linear", x, y, sigma, penalty=penalty, alpha=alpha)
    expected = peer(penalty, alpha, x, y, None if sigma is None else sigma**-2)
    assert (result.status, result.alpha) == ("converged", alpha)
    assert list(result.values.values()) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(("penalty", "alpha"), [("ridge", 1e-3), ("ridge", 1), ("lasso", 0.02)])
@pytest.mark.parametrize("ends", [(-3, 2), (0, 1)])
def test_so_does_degree_14(penalty, alpha, ends):
    generator = np.random.default_rng(0)
    x = generator.uniform(*ends, 20)
    y = generator.normal(cubic(x))
    result = curvewright.fit("poly14", x, y, penalty=penalty, alpha=alpha)
    expected = peer(penalty, alpha, x[:, None] ** np.arange(1, 15), y)
    assert list(result.values.values()) == pytest.approx(expected, rel=1e-5, abs=0)


def test_a_penalty_cuts_the_error_of_degree_14_on_unseen_points_tenfold():
    errors = {None: [], "ridge": [], "lasso": []}
    for seed in range(25):
        generator = np.random.default_rng(seed)
        x, unseen = generator.uniform(-3, 2, 20), generator.uniform(-3, 2, 200)
        y, measured = generator.normal(cubic(x)), generator.normal(cubic(unseen))
        for penalty, found in errors.items():
            result = curvewright.fit("poly14", x, y, penalty=penalty)
            assert result.status == "converged"
            found.append(np.mean((result.predict(unseen).value - measured) ** 2))
    plain, ridge, lasso = map(np.median, errors.values())
    assert max(ridge, lasso) < min(plain / 10, 3)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_alpha_has_the_lowest_error_in_folds_that_are_standardised_alone(penalty):
    x, y = features(1)
    result = curvewright.fit("linear", x, y, penalty=penalty)
    path, squares = result.path, []
    assert result.alpha == path.alphas[path.errors.argmin()]
    for fold in folds_of(60, 10, 0):
        line = peer(penalty, result.alpha, np.delete(x, fold, 0), np.delete(y, fold))
        squares += list((line[0] + x[fold] @ line[1:] - y[fold]) ** 2)
    assert path.errors.min() == pytest.approx(np.mean(squares))
    assert list(result.importance)[:3] == ["b_x1", "b_x2", "b_x3"]
    assert result.importance["b_x2"] == pytest.approx(result.values["b_x2"] * x[:, 1].std())


def test_no_errors_are_quoted_and_the_zeros_are_exact():
    x, y = features(2)
    result = curvewright.fit("linear", x, y, 1.0, penalty="lasso", alpha=0.4)
    assert [name for name, value in result.values.items() if value == 0][-2:] == ["b_x7", "b_x8"]
    assert np.isnan([*result.errors.values(), *result.predict(x).error]).all()
    assert np.isnan(result.covariance).all()
    assert (result.p_value, result.error_source) == (None, "none")


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize("alpha", [None, 0.05])
def test_repeated_and_constant_features(penalty, alpha):
    x, y = features(3)
    padded = np.column_stack([x, x[:, 0], -3 * x[:, 1], np.full(60, 0.1), np.zeros(60)])
    result = curvewright.fit("linear", padded, y, penalty=penalty, alpha=alpha)
    assert result.status == "converged"
    assert result.values["b_x11"] == result.values["b_x12"] == 0
    plain = curvewright.fit("linear", x, y, penalty=penalty, alpha=result.alpha)
    close = 1e-3 if penalty == "lasso" else 0.3
    assert result.predict(padded).value == pytest.approx(plain.predict(x).value, abs=close)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_the_units_of_y_change_nothing(penalty, factor, shift):
    x, y = features(4)
    plain, other = (
        curvewright.fit("linear", x, v, penalty=penalty) for v in (y, y * factor + shift)
    )
    expected = {name: size * factor for name, size in plain.importance.items()}
    assert other.importance == pytest.approx(expected, rel=1e-4, abs=0)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_the_ends_of_alpha(penalty):
    x, y = features(5)
    free = curvewright.fit("linear", x, y, penalty=penalty, alpha=0)
    assert free.values == pytest.approx(curvewright.fit("linear", x, y).values)
    flat = curvewright.fit("linear", x, y, penalty=penalty, alpha=1e12)
    assert flat.predict(x).value == pytest.approx(np.full(60, y.mean()))
    assert codes(flat)[0] in ("no-signal", "residual-pattern")
    assert curvewright.fit("linear", x, 0 * y + 3, penalty=penalty).predict(
        x[0]
    ).value == pytest.approx(3)
    assert curvewright.fit("c", x, y, penalty=penalty).values == pytest.approx({"c": y.mean()})


def test_a_model_with_no_intercept_gets_none():
    x, y = np.arange(1.0, 9), np.arange(1.0, 9) * 2 + 5
    result = curvewright.fit("a*x + 5", x, y, penalty="ridge", alpha=8)
    assert result.values == pytest.approx({"a": 1})


def test_powers_of_years_are_penalised_about_their_middle():
    years = np.linspace(1990, 2020, 60)
    truth = cubic((years - 2008) / 6)
    result = curvewright.fit(
        "poly14", years, np.random.default_rng(0).normal(truth, 0.3), penalty="ridge"
    )
    assert np.mean((result.predict(years).value - truth) ** 2) < 0.05


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        ("exp(a*x)", {}, "linear in its parameters"),
        ("line", {"fixed": {"a": 1}}, "locked, limited or tied"),
        ("line", {"limits": {"a": (0, None)}}, "locked, limited or tied"),
        ("line", {"covariance": np.eye(4)}, "independent errors"),
        ("line", {"sigma": 1, "shared_offset": 1}, "independent errors"),
        ("line", {"noise": "poisson"}, "not for counts"),
        ("line", {"sigma": 1, "sigma_x": 1}, "exactly known"),
        ("line", {"loss": "huber"}, "robust"),
        ("line", {"constraints": {"a": (1, 1)}}, "outside value"),
        ("line", {"solver": "migrad"}, "Automatic solver"),
        ("line", {"alpha": -1}, "zero or more"),
        ("line", {"penalty": "net"}, "ridge or lasso"),
        ("line", {"penalty": None, "alpha": 1}, "needs a penalty"),
    ],
)
def test_what_does_not_go_with_a_penalty_is_declined(model, options, reason):
    with pytest.raises(InputError, match=reason):
        curvewright.fit(model, [1, 2, 3, 4], [1, 2, 3, 5], **{"penalty": "ridge", **options})


@pytest.mark.parametrize("seed", range(40))
def test_the_whole_lasso_path_meets_the_conditions_for_a_minimum(seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(generator.choice([6, 40]), generator.choice([3, 25])))
    nearly_equal, tied, repeated = 1e-5 * x + x[:, :1], np.sign(x), np.c_[x, -x, x[:, 0] + x[:, 1]]
    x = [x, nearly_equal, tied, repeated][seed % 4]
    y = np.rint(generator.normal(x[:, :3] @ [3, -2, 1]))
    penalties = np.abs(y @ x).max() * np.logspace(0.1, -6, 30)
    for penalty, found in zip(penalties, lasso_path(x, y, penalties), strict=True):
        pull, is_used = (y - x @ found) @ x / penalty, np.abs(found) > 1e-12
        assert np.abs(pull).max() < 1 + 1e-5
        assert pull[is_used] == pytest.approx(np.sign(found[is_used]), abs=1e-5)


def test_of_features_that_repeat_each_other_the_lasso_uses_the_first():
    x, y = features(3)
    result = curvewright.fit("linear", np.c_[x, -3 * x], y, penalty="lasso", alpha=0.05)
    expected = [*peer("lasso", 0.05, x, y), *np.zeros(8)]
    assert list(result.values.values()) == pytest.approx(expected, rel=1e-6, abs=0)
