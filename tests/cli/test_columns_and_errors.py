"""Which column is whose σ, in which unit, and what the command says about its reading."""

import json
import runpy
from dataclasses import replace

import numpy as np
import pytest

import curvewright
from curvewright.__main__ import main
from curvewright.data.reading import read_text
from curvewright.data.table import Role
from curvewright.plotting.scene.points import points_of
from curvewright.project import fingerprints, inputs
from curvewright.project.edits import column_edits, role_edits
from curvewright.project.opening import dataset_from
from tests.building import changed

T, U = np.array([1.0, 2, 3, 4]), np.array([2.1, 4.1, 6.2, 8])


def table(header, *more):
    rows = (",".join(map(str, [t, u, *more])) for t, u in zip(T, U, strict=True))
    return "\n".join([header, *rows])


def opened(text):
    return dataset_from(read_text(text).tables[0], "data")


@pytest.fixture
def fit(tmp_path, capsys):
    def run(text, *options, model="a*x + b"):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        main(["fit", str(tmp_path / "a.csv"), "--model", model, "--json", *map(str, options)])
        printed = capsys.readouterr()
        return json.loads(printed.out or "null"), printed.err

    return run


@pytest.mark.parametrize(
    ("title", "sigma"), [("dU (mV)", {"sigma": 0.005}), ("dU (%)", {"percent": 5})]
)
@pytest.mark.parametrize("options", [(), ("--sigma", "dU")])
def test_sigma_is_converted_in_the_fit_and_its_script(fit, tmp_path, title, sigma, options):
    script = tmp_path / "again.py"
    result, _ = fit(table(f"t (s),U (V),{title}", 5), *options, "--script", script)
    chi2 = curvewright.fit("line", T, U, **sigma).chi2
    assert result["chi2"] == pytest.approx(chi2)
    assert runpy.run_path(str(script))["result"].chi2 == pytest.approx(chi2)


def test_a_sigma_in_a_foreign_unit_is_refused(fit):
    result, said = fit(table("t (s),U (V),dU (mA)", 5), "--sigma", "dU")
    assert result is None
    assert "“dU” is in mA" in said


def test_bars_and_computed_columns_take_converted_errors():
    dataset = opened(table("t (s),U (V),dU (mV),dt (ms)", 50, 20))
    points = points_of(dataset)
    assert (points.sigma[0], points.sigma_x[0]) == pytest.approx((0.05, 0.02))
    doubled = column_edits.add_computed(dataset, "2*U", role=Role.Y)
    assert inputs.sigma_of(doubled) == pytest.approx(0.1)


def test_a_new_unit_outdates_a_fit_only_if_it_changes_sigma():
    dataset = opened(table("t,U (V),dU (V)", 0.1))
    dataset = changed(dataset, model=replace(dataset.model, formula="a*t"))
    relabelled = column_edits.rename_column(dataset, 1, "U", "mV")
    assert fingerprints.fingerprint(relabelled) == fingerprints.fingerprint(dataset)
    corrected = column_edits.rename_column(dataset, 2, "dU", "mV")
    assert fingerprints.fingerprint(corrected) != fingerprints.fingerprint(dataset)


@pytest.mark.parametrize("header", ["t,U,U_err,I,I_err", "t,U,I_err,I,U_err"])
def test_another_y_brings_its_own_sigma(fit, header):
    text = table(header, 0.1, 3, 0.5)
    assert fit(text, "--y", "I")[0]["columns"]["sigma-y"] == ["I_err"]
    assert role_edits.set_role(opened(text), 3, Role.Y).column(Role.SIGMA_Y).name == "I_err"


def test_lines_that_were_left_out_are_named(fit):
    _, said = fit("Measured on Monday\n" + table("x,y") + "\nblank,0.01\n")
    assert "line 7 'blank,0.01'" in said
    assert "line 1 'Measured on Monday'" in said


def test_a_number_is_a_constant_sigma_and_says_how_to_name_the_column(fit):
    text = table("t,U,s", 0.1)
    constant, said = fit(text, "--x", 1, "--y", 2, "--sigma", 3)
    assert "write --sigma col:3" in said
    assert fit(text, "--sigma", "col:3")[0]["chi2"] == pytest.approx(900 * constant["chi2"])
    assert "“U” is the Y column" in fit(text, "--sigma", "U")[1]


def test_too_few_points_are_blamed_on_the_empty_cells(fit):
    assert "3 more rows have an empty cell" in fit("t,y,sigma\n0,1,0.1\n1,2,\n2,3,\n3,5,\n")[1]


def test_the_formula_is_spelled_out_where_it_was_typed_otherwise(fit):
    assert "read as 2*a*x + b" in fit(table("x,y"), model="2a x+b")[1]
    assert "read as" not in fit(table("x,y"), model="a*x+b")[1]
    assert "read as" not in fit(table("x,y"), model="line")[1]


def test_a_finding_is_printed_once(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(table("x,y,sigma", 0.001), encoding="utf-8")
    main(["fit", str(tmp_path / "a.csv"), "--model", "line"])
    finding = curvewright.fit("line", T, U, 0.001).findings[0].message
    assert capsys.readouterr().out.count(finding[1:]) == 1


def test_sigma_adds_to_a_covariance_matrix_as_in_python(fit, tmp_path):
    matrix = 0.01 * np.eye(4) + 0.005
    np.savetxt(tmp_path / "matrix.txt", matrix)
    result, _ = fit(table("x,y"), "--covariance", tmp_path / "matrix.txt", "--sigma", 0.2)
    expected = curvewright.fit("a*x + b", T, U, 0.2, covariance=matrix)
    assert result["errors"] == pytest.approx(expected.errors)


def test_a_determined_combination_has_an_error(fit):
    slope = curvewright.fit("k*x + c", T, U, 0.1).errors["k"]
    options = ["--sigma", 0.1, "--derive", "k=a*b", "--derive", "s=a+b"]
    derived = fit(table("x,y"), *options, model="a*b*x + c")[0]["derived"]
    assert (derived["k"]["error"], derived["s"]["error"]) == (pytest.approx(slope), None)
