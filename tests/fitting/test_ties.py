import numpy as np
import pytest

import curvewright

X = np.linspace(0, 10, 150)
Y = np.random.default_rng(0).normal(np.exp(-((X - 3) ** 2)) + np.exp(-((X - 7) ** 2) / 4), 0.02)
TWO = "a*exp(-((x - m1)/w1)^2) + b*exp(-((x - m2)/w2)^2)"


@pytest.mark.parametrize("options", [{}, {"shared_scale": 0.05}, {"sigma_x": 0.01}])
def test_a_tie_is_the_same_as_writing_it_into_the_formula(options):
    result = curvewright.fit(TWO, X, Y, 0.02, ties={"w2": "2 w1", "b": "a*w2/w1/2"}, **options)
    written = curvewright.fit(
        TWO.replace("w2", "(2*w1)").replace("b*", "a*"), X, Y, 0.02, **options
    )
    assert (result.chi2, result.dof) == (pytest.approx(written.chi2), written.dof)
    assert result.values["w2"] == pytest.approx(2 * written.values["w1"])
    assert result.errors["w2"] == pytest.approx(2 * written.errors["w1"], rel=1e-5)
    assert result.predict(6.0) == pytest.approx(written.predict(6.0), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ties": {"w2": "w3"}}, "“w3”, which is no parameter"),
        ({"ties": {"w2": "w1", "w1": "w2"}}, "circle"),
        ({"ties": {"w2": "w1"}, "fixed": {"w2": 1}}, "cannot be fixed too"),
    ],
)
def test_an_impossible_tie_is_refused(options, message):
    with pytest.raises(curvewright.InputError, match=message):
        curvewright.fit(TWO, X, Y, **options)
