import json

import numpy as np
import pytest

from curvewright.__main__ import main


@pytest.fixture
def command(tmp_path):
    x = np.linspace(0, 10, 40)
    np.savetxt(tmp_path / "decay.txt", np.c_[x, 5 * np.exp(-x / 2) + 1 + 1e-4 * np.sin(40 * x)])
    return ["fit", str(tmp_path / "decay.txt"), "--model"]


@pytest.mark.parametrize(
    ("spelling", "name"), [("p[{}]", "p_{}"), ("b({})", "b_{}"), ("[{}]", "p{}"), ("$B${}", "B{}")]
)
def test_options_take_a_parameter_as_the_formula_spells_it(command, capsys, spelling, name):
    a, tau, c = (spelling.format(n) for n in (1, 2, 3))
    options = ["--fix", f"{c}=1", "--tie", f"{a}=5*{c}", "--json"]
    assert main([*command, f"{a}*exp(-x/{tau}) + {c}", *options]) == 0
    expected = {name.format(n): value for n, value in enumerate([5, 2, 1], 1)}
    assert json.loads(capsys.readouterr().out)["values"] == pytest.approx(expected, rel=1e-3)


def test_the_reading_of_several_lines_is_echoed(command, capsys):
    main([*command, "u = x/b\na exp(-u) + c"])
    printed = capsys.readouterr()
    assert "read as u = x/b; a*exp(-u) + c" in printed.err
    assert "Model: u = x/b; a exp(-u) + c" in printed.out


def test_a_mistake_is_marked_under_its_own_line(command, capsys):
    assert main([*command, "u = x/b\nv = a*epx(-u)\nv + c"]) == 2
    assert capsys.readouterr().err.endswith("\n    v = a*epx(-u)\n          ^^^\n")
