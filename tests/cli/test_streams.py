"""Standard output that is full, closed, or in an encoding without χ and −."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.resources import resource
from curvewright.wording.console import printable

FIT = ["fit", "toss.csv", "--model", "y0 + g*(t - τ)^2/2"]
needs_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(resource("examples", "toss.csv"), tmp_path)
    monkeypatch.chdir(tmp_path)


def python(*words, encoding="utf-8", **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    return subprocess.run([sys.executable, *words], env=environment, encoding=encoding, **streams)


@needs_full_disk
@pytest.mark.parametrize(
    "command",
    [
        [*FIT, "--results=a.json"],
        ["batch", *FIT[1:], "--out=a.csv", "--jobs=1"],
        ["simulate", "--model=a*x", "--set=a=1", "--sigma=1", "--points=5000"],
        ["--version"],
    ],
)
def test_a_full_output_is_an_error_that_says_so(command):
    with Path("/dev/full").open("w") as full:
        done = python("-m", "curvewright", *command, stdout=full)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("curvewright: standard output could not be")
    assert any(Path().glob("a.*")) == (command[0] in ("fit", "batch"))


@needs_full_disk
def test_a_full_error_stream_changes_no_result():
    with Path("/dev/full").open("w") as full:
        done = python("-m", "curvewright", *FIT, "--json", stderr=full)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "converged")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_signs_are_spelled_out_by_the_command_and_by_its_script(encoding):
    command = python("-m", "curvewright", *FIT, "--script=a.py", encoding=encoding)
    for done in (command, python("a.py", encoding=encoding)):
        assert (done.returncode, done.stderr) == (0, "")
        assert "\\" not in done.stdout
        for part in ("tau", " -2.", "your sigma", "±" if encoding == "cp1252" else "+/-"):
            assert part in done.stdout


def test_a_power_is_spelled_out_whole_or_not_at_all():
    assert printable("χ² = −3×10¹⁴ s⁻¹, Δx₀", "cp1252") == "chi² = -3×10^14 s^-1, Deltax0"
    assert printable("χ² = −3×10¹⁴", "utf-8") == "χ² = −3×10¹⁴"


@given(st.text(st.characters(categories=["L", "M", "N", "P", "S", "Cs"])))
def test_any_text_can_be_printed(text):
    for encoding in ("ascii", "cp1252", "cp437", "cp932", "utf-8"):
        assert bool(printable(text, encoding).encode(encoding)) == bool(text)
