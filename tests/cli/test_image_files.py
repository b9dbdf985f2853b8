"""Images on the command line: cropped, reported, scripted and fitted in batches."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import curvewright
from curvewright.cli.main import main
from tests.benchmarks.surfaces import BEAM, beam, pixels


def image(path, x0=25, height=150):
    z = np.random.default_rng(0).poisson(beam(pixels(50), height, x0, 20, 9, 7, 8))
    Image.fromarray(z.clip(0, 255).reshape(50, 50).astype("u1")).save(path)
    return z


def test_a_crop_reaches_the_fit_the_report_and_the_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    z, at = image("a.png"), pixels(50)
    outputs = ["--results", "r.json", "--report", "r.html", "--script", "s.py", "--plot", "p.svg"]
    assert main(["fit", "a.png", "--model", BEAM, "--crop", "8:44,:35", *outputs]) == 0
    inside = (at["x"] >= 8) & (at["x"] <= 44) & (at["y"] <= 35)
    wanted = curvewright.fit(BEAM, at, np.where(inside, z, np.nan))
    saved = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))
    assert saved["chi2"] == pytest.approx(wanted.chi2)
    assert "y (px) from" in (tmp_path / "r.html").read_text(encoding="utf-8")
    printed = subprocess.run([sys.executable, "s.py"], capture_output=True, text=True, check=True)
    assert f"{wanted.chi2:.0f}"[:4] in printed.stdout.replace(".", "")


@pytest.mark.parametrize("crop", ["8:44", "8,9", "60:70,0:9"])
def test_a_wrong_crop_is_refused(tmp_path, capsys, crop):
    image(tmp_path / "a.png")
    assert main(["fit", str(tmp_path / "a.png"), "--model", BEAM, "--crop", crop]) == 2
    assert capsys.readouterr().err.strip()


def test_saturation_is_told_of(tmp_path, capsys):
    image(tmp_path / "a.png", height=500)
    assert main(["fit", str(tmp_path / "a.png"), "--model", BEAM]) == 0
    assert "saturated" in capsys.readouterr().err


def test_a_folder_of_images_is_a_batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").mkdir()
    for x0, height in ((20, 150), (25, 500), (30, 150)):
        image(f"run/at{x0}.png", x0, height)
    assert main(["batch", "run", "--model", BEAM, "--jobs", "1", "--out", "r.csv"]) == 0
    table = curvewright.read_tables("r.csv")[0]
    assert table.columns[table.places["x0"]].values == pytest.approx([20, 25, 30], abs=0.3)
