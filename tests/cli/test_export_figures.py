import pytest

from curvewright.__main__ import main
from curvewright.plotting.figure import figure_drawing
from curvewright.project import styles
from curvewright.project.edits import figure_edits
from curvewright.project.figures import page_of
from curvewright.project.pages import PageSetup
from curvewright.project.storage.project_file import save_project
from tests.export.test_figure import size_in_mm
from tests.export.test_script_figure import composed, ran


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset, address = composed()
    save_project(tmp_path / "p.cwproj", dataset)
    return dataset, address


def test_every_figure_is_saved_as_it_was_made(project, tmp_path):
    dataset, address = project
    assert main(["export", "p.cwproj", "--plot=f.svg"]) == 0
    saved = sorted(tmp_path.glob("*.svg"))
    assert [each.stem for each in saved] == ["f-1-Figure-1", "f-2-run-1", "f-3-run-2"]
    assert saved[0].read_bytes() == figure_drawing(dataset.project, address).render("svg")


@pytest.mark.parametrize("name", ["figure 1", "1"])
def test_one_figure_is_chosen_with_a_style_and_a_script(project, tmp_path, name):
    before = (tmp_path / "p.cwproj").read_bytes()
    styles.keep_style(styles.style_of("My thesis", PageSetup(150.0), []))
    options = ["--figure", name, "--style=my-thesis", "--plot=f.svg", "--script=a.py"]
    assert main(["export", "p.cwproj", *options]) == 0
    svg = (tmp_path / "f.svg").read_text(encoding="utf-8")
    assert size_in_mm(svg)[0] == pytest.approx(150, abs=0.01)
    assert ("here" in svg, "#aa0000" in svg) == (True, False)
    assert len(ran()["fig"].axes) == 3
    assert (tmp_path / "p.cwproj").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--figure=Figure 2", "--plot=f.svg"], "has 1 “Figure 1”, 2 “run 1”"),
        (["--figure=1"], "Give one of them"),
        (["--script=a.py"], "Choose it with --figure"),
        (["--plot=f.svg", "--style=lost.cwstyle"], "no such file"),
    ],
)
def test_a_wrong_choice_saves_nothing(project, tmp_path, capsys, options, complaint):
    assert main(["export", "p.cwproj", *options]) == 2
    assert complaint in capsys.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["p.cwproj"]


def test_what_a_figure_cannot_show_is_told_on_standard_error(project, tmp_path, capsys):
    dataset, address = project
    setup = page_of(dataset.project, address)
    setup = figure_edits.with_subplot(setup, setup.subplots[0].id, title=r"$\oops$")
    save_project(tmp_path / "p.cwproj", figure_edits.set_page(dataset, address, setup))
    assert main(["export", "p.cwproj", "--figure=1", "--plot=f.eps"]) == 0
    printed = capsys.readouterr()
    assert printed.out == "Wrote f.eps.\n"
    assert printed.err.startswith("f.eps: ")
    assert "oops" in printed.err
