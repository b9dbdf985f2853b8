"""Rate equations in the window."""

import numpy as np
import pytest

from curvewright.fitting.result import Status
from curvewright.models.operators.dynamics import stepping

TOSS = "y'' = -g - mu*y'*abs(y')"


def test_the_toss_is_fitted_and_follows_a_slider(user):
    user.drop_textbook("toss")
    user.formula(TOSS)
    assert user.result.status == Status.CONVERGED
    assert user.result.chi2 == pytest.approx(58.06, abs=0.01)  # By least_squares with odeint.
    drags = {user.guess["mu"] for _ in user.drag(user.rows["mu"].slider, [0.05, 0.5, 0.95])}
    assert len(drags) == 3


def test_stop_ends_a_fit_inside_a_solve(user, tmp_path, monkeypatch):
    t = np.linspace(0, 5, 30)
    user.drop_table(tmp_path, t=t, y=1 / (1 + t))
    user.formula("y' = -k*y^2")
    looks, solve = [], stepping.Stepper.path

    def endless(self, run, x, tolerance, budget):
        while not budget.keeps_part:  # As in a search, and not in a redraw.
            looks.append(stepping.checkpoint())
        return solve(self, run, x, tolerance, budget)

    monkeypatch.setattr(stepping.Stepper, "path", endless)
    user.fit(wait=False)
    user.wait_until(lambda: looks and user.panel.fit_button.text() == "Stop")
    user.fit()
    assert user.result.status == Status.CANCELLED
