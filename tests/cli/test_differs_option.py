import json

import pytest

from curvewright.__main__ import main


@pytest.fixture
def command(shared):
    return ["fit", str(shared / "lab" / "puromycin.csv"), "--model", "Vm*x/(K+x)", "--shared", "K"]


def test_the_test_is_printed_once_and_goes_into_the_report(command, capsys, tmp_path):
    assert main([*command, "--differs", "Vm", "--report", str(tmp_path / "r.html")]) == 0
    assert capsys.readouterr().out.count("F(1, 20) = 44.94") == 1
    assert (tmp_path / "r.html").read_text("utf-8").count("F(1, 20) = 44.94") == 1


def test_json_has_each_test_at_the_level(command, capsys):
    main([*command, "--differs", "Vm", "--differs", "--level", "99", "--json"])
    printed = json.loads(capsys.readouterr().out)
    vm, curve = printed["differs"]
    assert vm["p_value"] == pytest.approx(1.594e-6, rel=1e-3)
    assert vm["pairs"][0]["difference"]["low"] == pytest.approx(42.026 - 2.8453 * 6.2721, rel=1e-4)
    assert (curve["parameter"], curve["dof"]) == (None, [2, 19])
    assert printed["datasets"]["treated"]["lack_of_fit"]["dof"] == [9, 11]


@pytest.mark.parametrize(
    ("options", "reason"),
    [(["--differs", "Vmx"], "Did you mean Vm"), (["--control", "treated"], "goes with --differs")],
)
def test_a_mistake_is_named(command, capsys, options, reason):
    assert main([*command, *options]) == 2
    assert reason in capsys.readouterr().err
