"""Does this differ?, comparing global fits, and the remedies about sharing, by mouse."""

import threading

import numpy as np
import pytest

from curvewright.analysis.settings import Analysis
from curvewright.project import inputs, runs
from curvewright.project.storage import project_file
from curvewright.reports import difference_reports
from curvewright.reports.saving import OUTPUTS
from tests.benchmarks.differs import DOSES, SATURATION, members


def answered(user, tab):
    user.wait_until(lambda: tab.view.report is not None and tab.view.headline.isEnabled())
    return tab.view.headline.text()


def ask(user):
    """The tab is there unasked."""
    tab = user.window.analyses.tabs[Analysis.DIFFERS]
    user.tab(tab.view)
    answered(user, tab)
    return tab


def cells(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(at).strip() for at in range(table.columnCount())] for item in items]


def compared(user):
    comparison = user.window.tools.comparison
    user.wait_until(lambda: all(row[-1] != "…" for row in cells(comparison.view.table)))
    return cells(comparison.view.table)


@pytest.fixture
def puromycin(user, shared):
    user.drop(shared / "lab" / "puromycin.csv")
    user.formula(SATURATION)
    user.click(user.rows["K"].shared)
    return user


def test_a_single_fit_is_not_offered_the_tab(user):
    user.drop_textbook("line")
    user.formula("a*x + b")
    assert not user.window.analyses.tabs
    user.menu("Analysis", "Does This Differ?")
    view = user.window.analyses.tabs[Analysis.DIFFERS].view
    user.wait_until(lambda: "role Group" in view.placeholder.text())


def test_puromycin_gives_its_published_test_in_one_more_click(puromycin, tmp_path):
    tab = ask(puromycin)
    sentence = "Vm differs between treated and untreated, with K shared: F(1, 20) = 44.94"
    assert tab.view.headline.text().startswith(sentence)
    assert cells(tab.view.table) == [
        ["treated vs untreated", "Yes, p = 1.6e−6", "1.252 (1.166 to 1.345)", "42.0 (28.9 to 55.1)"]
    ]
    puromycin.choose(tab.parameter, "K")
    assert answered(puromycin, tab).startswith("There is no clear evidence that K differs")
    assert inputs.shared_of(puromycin.dataset) == ("K",)

    puromycin.choose(tab.parameter, "")
    project_file.save_project(tmp_path / "kept.cwproj", puromycin.dataset)
    OUTPUTS["report"].save(
        project_file.open_project(tmp_path / "kept.cwproj"), tmp_path / "report.html"
    )
    assert "The curve differs between treated" in (tmp_path / "report.html").read_text("utf-8")


def test_triplicates_give_their_ic50s_pairs_and_a_control(user, shared):
    user.drop(shared / "lab" / "dose_triplicates.tsv")
    user.pick("IC50")
    tab = ask(user)
    assert tab.view.headline.text().startswith("IC50 differs between A, B and C: F(2, 78) = 582.7")
    assert [row[0] for row in cells(tab.view.table)] == ["A vs B", "A vs C", "B vs C"]
    truths = (35 / 55, 35 / 600, 55 / 600)
    for pair, truth in zip(tab.view.report.data["pairs"], truths, strict=True):
        assert pair["ratio"]["low"] < truth < pair["ratio"]["high"]
    user.choose(tab.control, "B")
    answered(user, tab)
    assert [row[0] for row in cells(tab.view.table)] == ["A vs B", "C vs B"]


def test_many_curves_are_compared_off_the_windows_thread_and_can_be_stopped(
    user, tmp_path, monkeypatch
):
    data = members(np.random.default_rng(0), count=14)
    labels = np.repeat([f"line {chr(97 + index)}" for index in range(14)], len(DOSES))
    y = np.concatenate([y for _, y in data.values()])
    user.drop_table(tmp_path, x=np.tile(DOSES, 14), y=y, strain=labels)
    user.formula(SATURATION)
    tab = ask(user)
    assert len(cells(tab.view.table)) == 13
    assert "each is compared with one" in tab.view.note.text()

    started, real = threading.Event(), difference_reports.differs

    def slow(*arguments):
        started.set()
        while not arguments[-1]():
            threading.Event().wait(0.01)
        return real(*arguments)

    monkeypatch.setattr(difference_reports, "differs", slow)
    tab.parameter.chosen.emit("")
    user.wait_until(lambda: started.is_set() and tab.view.task_bar.cancel_button.isVisible())
    user.click(tab.view.task_bar.cancel_button)
    assert tab.view.placeholder.text() == "Stopped."


def test_the_verdict_offers_to_stop_sharing_what_differs(puromycin):
    puromycin.click(puromycin.rows["Vm"].shared)
    assert "Vm differs between the data sets" in puromycin.verdict
    puromycin.accept("Stop sharing Vm")
    assert inputs.shared_of(puromycin.dataset) == ("K",)
    assert not puromycin.result.findings
    assert puromycin.result.values["Vm"] == pytest.approx(208.63, abs=0.005)


def test_a_replicate_that_lies_high_is_found_and_fitted_by_itself(user, tmp_path):
    random, x = np.random.default_rng(0), np.geomspace(0.2, 20, 10)
    gains = {"Rep 1": 1.0, "Rep 2": 1.15, "Rep 3": 0.95}
    columns = {name: random.normal(it * 100 * x / (1.5 + x), 1.5) for name, it in gains.items()}
    user.drop_table(tmp_path, x=x, **columns)
    user.formula(SATURATION)
    assert "the replicates are not independent" in user.verdict
    user.accept("Fit each replicate by itself")
    found = {name: each.values["Vm"] for name, each in runs.results_of(user.dataset).items()}
    assert found == pytest.approx({name: 100 * it for name, it in gains.items()}, rel=0.03)


def test_a_pinned_global_fit_is_compared_with_other_sharing_and_brought_back(puromycin):
    user = puromycin
    user.menu("Model", "Pin This Fit")
    user.click(user.rows["Vm"].shared)
    pin, shown = compared(user)
    assert "K shared" in pin[0]
    assert (pin[2], shown[2], pin[-1]) == ("20", "21", "Against 2: p < 0.001")
    view = user.window.tools.comparison.view
    view.table.setCurrentItem(view.table.topLevelItem(0))
    assert "F = 44.9" in view.note.text()
    user.click(view.use_button)
    assert inputs.shared_of(user.dataset) == ("K",)
    assert len(compared(user)) == 1

    user.click(user.rows["K"].shared)
    assert [(row[2], row[-1]) for row in compared(user)] == [
        ("20", "–"),
        ("19", "Against 1: p = 0.21"),
    ]
    view.table.setCurrentItem(view.table.topLevelItem(0))
    user.click(view.pin_button)
    assert len(user.dataset.project.fits) == 1


def test_mechanisms_of_inhibition_are_compared(user, shared):
    user.drop(shared / "lab" / "inhibition.csv")
    for model in ("competitive inhibition", "non-competitive inhibition", "mixed inhibition"):
        user.pick(model)
        user.menu("Model", "Pin This Fit")
    rows = compared(user)
    assert [row[2] for row in rows] == ["29", "29", "28"]
    assert "★" in rows[0][3]
    assert float(rows[1][3]) > 20
    assert rows[2][-1].startswith("Against 1: p >")
