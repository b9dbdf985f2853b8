"""Files whose names are not UTF-8, and files of extreme values, in the real window."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QLabel

from curvewright.__main__ import main
from curvewright.project.storage.project_file import open_project
from curvewright.reports.saving import OUTPUTS

LATIN_1 = os.fsdecode("Größe".encode("latin-1")) if sys.platform == "linux" else ""
X = np.linspace(1, 10, 20)
Y = 2 * X + 1 + np.random.default_rng(0).normal(0, 0.1, len(X))


def write(path, x=X, y=Y, sigma=0.1):
    np.savetxt(path, np.c_[x, y, 0 * X + sigma], delimiter=",", header="x,y,sigma", comments="")
    return path


@pytest.fixture
def latin(tmp_path):
    if not LATIN_1:
        pytest.skip("only Linux has file names that are not Unicode")
    (tmp_path / LATIN_1).mkdir()
    return write(tmp_path / LATIN_1 / f"{LATIN_1}.csv")


def test_a_latin_name_is_opened_shown_saved_and_exported(user, window, latin, monkeypatch):
    monkeypatch.setattr(QUrl, "fromLocalFile", lambda path: QUrl(Path(path).as_uri()))
    user.drop(latin)
    user.formula("a*x + b")
    assert window.windowHandle().title() == "Größe.csv* — Curvewright"
    assert window.export._saver.suggestion("report", "report", ["pdf"]) == latin.with_name(
        "Größe-report.pdf"
    )
    for kind, output in OUTPUTS.items():
        for suffix in output.formats:
            window.export.outputs.save(kind, latin.with_name(f"{LATIN_1}-{kind}.{suffix}"))
            user.wait()
            assert window.export.notice.text.endswith(f"Größe-{kind}.{suffix}.")
    assert "Größe.csv, unedited" in latin.with_name(f"{LATIN_1}-report.html").read_text("utf-8")

    window.files.saving.save_to(project := latin.with_suffix(".cwproj"))
    user.wait()
    assert open_project(project).source.path == str(latin)
    user.menu("File", "New")
    window.files.recent_menu.aboutToShow.emit()
    recent = window.files.recent_menu.actions()
    assert [each.text() for each in recent[:2]] == ["Größe.cwproj", "Größe.csv"]
    recent[0].trigger()
    user.wait()
    user.menu("File", "Reload from Disk")
    assert window.files.notice_bar.notice.text.startswith("Größe.csv was read again")


def test_a_latin_name_goes_through_every_command(latin, capsys, monkeypatch):
    monkeypatch.chdir(latin.parent)
    np.savetxt(matrix := f"{LATIN_1}.cov", np.eye(len(X)))
    setup = [latin.name, "--model=line", f"--covariance={matrix}"]
    outputs = {"report": "pdf", "plot": "svg", "results": "json", "script": "py"}
    saving = [f"--{kind}={LATIN_1}.{suffix}" for kind, suffix in outputs.items()]
    assert main(["fit", *setup, *saving, f"--title={LATIN_1}"]) == 0
    assert capsys.readouterr().out.startswith("Größe.csv: X = x")
    assert main(["batch", *setup, "--out=all.csv"]) == 0
    assert "Größe.csv,doubtful" in Path("all.csv").read_text("utf-8")


@pytest.mark.parametrize("size", [1e300, 1e-300])
def test_overfitting_says_when_the_values_cannot_be_squared(user, window, tmp_path, size):
    user.drop(write(tmp_path / "extreme.csv", y=Y * size, sigma=0.1 * size))
    user.formula("a*x + b")
    user.menu("Analysis", "Overfitting")
    labels = window.workspace.tabs.currentWidget().findChildren(QLabel)
    assert any("to square" in each.text() for each in labels if each.isVisible())
