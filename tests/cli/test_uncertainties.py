"""The command line's error models and analyses give what Python gives."""

import json

import numpy as np
import pytest

import curvewright
from curvewright.__main__ import main
from curvewright.resources import resource

X = np.arange(1.0, 13)
RANDOM = np.random.default_rng(2)
Y, COUNTS = RANDOM.normal(2 * X + 1, 0.3), RANDOM.binomial(40, X / 15)
MATRIX = 0.1 * 0.6 ** np.abs(np.subtract.outer(X, X))


@pytest.fixture
def fit(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = np.column_stack([X, Y, COUNTS, 40 + X, X / 30])
    np.savetxt("data.csv", table, delimiter=",", header="x,y,hits,shots,wobble", comments="")
    np.savetxt("matrix.txt", MATRIX)

    def run(options, file="data.csv", model="a*x+b"):
        status = main(["fit", str(file), "--model", model, *options.split(), "--json"])
        printed = capsys.readouterr()
        return json.loads(printed.out) if status < 2 else printed.err

    return run


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--y y --sigma 0.3 --sigma-x wobble", {"sigma": 0.3, "sigma_x": X / 30}),
        ("--y y --sigma 0.3 --sigma-x 0.2", {"sigma": 0.3, "sigma_x": 0.2}),
        ("--y y --covariance matrix.txt", {"covariance": MATRIX}),
        (
            "--y y --shared-offset 0.5 --shared-scale 2%",
            {"shared_offset": 0.5, "shared_scale": 0.02},
        ),
        ("--y y --loss huber", {"loss": "huber"}),
        ("--y y --sigma 1 --constraint b=-1+-0.1", {"sigma": 1, "constraints": {"b": (-1, 0.1)}}),
        ("--y hits --noise poisson", {"y": COUNTS, "noise": "poisson"}),
        ("--y hits --trials 40", {"y": COUNTS, "noise": "binomial", "trials": 40}),
        ("--y hits --trials shots", {"y": COUNTS, "noise": "binomial", "trials": 40 + X}),
    ],
)
def test_each_error_model(fit, options, arguments):
    found, wanted = fit(options), curvewright.fit("a*x+b", X, **({"y": Y} | arguments))
    assert found["values"] == pytest.approx(wanted.values)
    assert found["errors"] == pytest.approx(wanted.errors)
    assert found["cost_name"] == wanted.cost_name


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--y hits --noise poisson --sigma-x wobble", "exactly known x"),
        ("--y hits --noise poisson --loss cauchy", "not for counts"),
        ("--covariance matrix.txt --noise poisson", "Give one"),
        ("--covariance data.csv", "12 × 12"),
        ("--y y --sigma 5% --tolerances", "needs a column"),
        ("--constraint a=2", "needs an error"),
        ("--contour a,z", "no parameter “z”"),
        ("--derive 2*q", "no parameter “q”"),
        ("--invert nothing", "no column “nothing”"),
        ("--predict 1+--2", "negative"),
    ],
)
def test_what_makes_no_sense_is_refused(fit, options, reason):
    assert reason in fit(options)


def test_every_analysis_is_printed_and_plotted(fit, tmp_path):
    found = fit(
        "--y y --sigma 0.3 --minos --contour a,b --landscape b,a --bootstrap 50 --seed 4 --pulls "
        "--derive q=a/b --predict 3+-0.1 --invert y --analysis-plots out.svg"
    )
    result = curvewright.fit("a*x+b", X, Y, 0.3)
    assert found["minos"]["a"]["plus"] == pytest.approx(result.errors["a"], rel=1e-3)
    assert found["contour"]["regions"][0]["level"] == pytest.approx(0.6827, abs=1e-4)
    assert found["landscape"]["names"] == ["b", "a"]
    spread = result.bootstrap(50, 4).spreads["b"]
    assert found["bootstrap"]["intervals"]["b"]["minus"] == pytest.approx(spread.minus)
    assert np.sum(np.square(found["pulls"]["values"])) == pytest.approx(result.chi2)
    assert found["derived"]["q"]["error"] == pytest.approx(result.derive("a/b").error)
    assert found["predict"][0]["error"] == pytest.approx(result.convert(3, 0.1).error)
    assert found["invert"][0]["x"] == pytest.approx(result.invert(Y).x)
    assert len(list(tmp_path.glob("out-*.svg"))) == 7


def test_a_histogram_and_a_place_of_several_variables(fit):
    found = fit("--histogram hits --bin-width 5", model="c")
    assert found["noise"] == "poisson"
    assert found["values"]["c"] * found["points"] == pytest.approx(12)
    found = fit("--x x --x hits --y y --predict 2,30", model="a*x+b*hits")
    wanted = 2 * found["values"]["a"] + 30 * found["values"]["b"]
    assert found["predict"][0]["value"] == pytest.approx([wanted])


def test_the_voltmeter_in_text(capsys):
    file = str(resource("examples", "voltmeter.csv"))
    assert main(["fit", file, "--model", "a*x+b*x^2", "--predict", "10", "--invert", "10"]) == 0
    printed = capsys.readouterr().out
    assert "9.50186" in printed
    assert "10.5528" in printed


def test_a_matrix_that_is_singular_alone_goes_with_a_sigma(fit):
    np.savetxt("offset.txt", np.full((12, 12), 0.25))
    wanted = np.polyfit(X, Y, 1, w=np.full(12, 1 / 0.3), cov="unscaled")[1]
    errors = fit("--y y --sigma 0.3 --covariance offset.txt")["errors"]
    assert list(errors.values()) == pytest.approx(np.sqrt(wanted.diagonal() + np.array([0, 0.25])))


def test_a_product_that_is_determined_is_given_where_its_factors_are_not(fit, tmp_path):
    found = fit("--y y --derive p=a*b --derive q=2*a --results out.txt", model="a*b*x+c")
    assert found["derived"]["p"]["value"] == pytest.approx(np.polyfit(X, Y, 1)[0])
    text = (tmp_path / "out.txt").read_text("utf-8")
    assert ("  p = " in text, "  q = " in text) == (True, False)


def test_saved_results_and_the_report_hold_the_analyses(fit, tmp_path):
    found = fit("--y y --minos --bootstrap 50 --results out.json --report out.html")
    assert json.loads((tmp_path / "out.json").read_bytes()) == found
    report = (tmp_path / "out.html").read_text("utf-8")
    assert "MINOS intervals" in report
    assert "from 50 refits" in report
