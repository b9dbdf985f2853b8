"""Seeded random actions, many of them in the middle of a fit, never leave a stale result."""

import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from curvewright.document import inputs
from curvewright.document.examples import EXAMPLES
from curvewright.fitting import run
from curvewright.fitting.solvers import SOLVERS

FORMULAS = [
    "a x + b",
    "A exp(-x/b) + c",
    "a b x",
    "a sin(",
    "",
    "gaussian",
    "a/(x - b)",
    "2",
    "ln(-a^2-1)",
]


def actions(user, rng):
    window, panel = user.window, user.panel

    def with_row(act):
        if user.rows and panel.parameters.isEnabled():
            act(rng.choice(list(user.rows.values())))

    def limit(row):
        row.more.setChecked(True)
        row.details.show()
        commit(rng.choice([row.details.low, row.details.high]))

    def commit(field):
        field.selectAll()
        QTest.keyClicks(field, rng.choice(["0", "1", "-3", "1e12", "1e-12", "1e300", "x"]))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def activate(box):
        box.setCurrentIndex(rng.randrange(box.count()))
        box.activated.emit(box.currentIndex())

    def accept():
        if offers := [each for text, each in user.offers().items() if "…" not in text]:
            rng.choice(offers).click()

    def restore():
        if count := len(user.dataset.fits):
            view = window.past_fits_view
            view.list.setCurrentItem(view.list.topLevelItem(rng.randrange(count)))
            view.restore_button.click()

    return [
        lambda: window.open_example(rng.choice(EXAMPLES)),
        lambda: user.formula(rng.choice(FORMULAS), enter=rng.random() < 0.8, wait=False),
        lambda: with_row(lambda row: row.slider.setValue(rng.randrange(1001))),
        lambda: with_row(lambda row: commit(row.field)),
        lambda: with_row(lambda row: row.lock.click()),
        lambda: with_row(limit),
        lambda: activate(panel.solver),
        lambda: activate(panel.errors.kind),
        *(accept, accept, restore),
        *(action.trigger for action in (window.fit.fit_action, window.fit.stop_action)),
        *(action.trigger for action in (window.undo.undo_action, window.undo.redo_action)),
        window.fit.refit_action.trigger,
        window.parameters.estimate_action.trigger,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_actions(user, monkeypatch, seed):
    rng, window = random.Random(seed), user.window
    monkeypatch.setattr(window.files.saving, "may_replace", lambda: True)
    window.open_example(EXAMPLES[0])
    choices = actions(user, rng)
    for _ in range(80):
        rng.choice(choices)()
        if rng.random() < 0.6:
            continue
        user.wait()
        result = inputs.current_result(user.dataset)
        assert user.result is result
        assert not window.fit.running
        assert window.results.copy_action.isEnabled() == (result is not None)
        assert user.panel.solver.currentText() == SOLVERS[user.dataset.model.solver].title
        if result is None:
            assert not user.verdict.startswith("Converged")
        elif not result.failed and window.fit.refusal is None:
            assert user.verdict.startswith(result.message)
            chi2 = run.chi2_at(inputs.request_of(user.dataset), result.values)
            assert chi2 == pytest.approx(result.chi2, rel=1e-6, abs=1e-12)
