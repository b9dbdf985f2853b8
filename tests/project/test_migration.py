"""A project that version 0.2.0 saved, beside the results that it printed."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from curvewright.cli.main import main
from curvewright.project import runs
from curvewright.project.batch.batches import batch_rows
from curvewright.project.edits.pin_edits import pins_of
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import shared_of
from curvewright.project.storage.project_file import open_project, save_project
from tests.project.make_fixtures import FOLDER
from tests.project.test_project import rewrite

EXPECTED = json.loads((FOLDER / "version-1-experiment.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module", params=["as saved", "saved again"])
def project(request, tmp_path_factory):
    opened = open_project(FOLDER / "version-1-experiment.cwproj")
    if request.param == "as saved":
        return opened
    save_project(path := tmp_path_factory.mktemp("again") / "again.cwproj", opened)
    return open_project(path)


def numbers(result):
    return {"values": result.values, "errors": result.errors}


def of_table(project, name):
    return [each for each in project.datasets if each.name == name and not each.member.name]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".csv")])
def test_every_result_is_current_and_is_found_again(project, name):
    members = of_table(project, name)
    assert [numbers(current_result(each)) for each in members] == EXPECTED[name]
    for member, expected in zip(members, EXPECTED[name], strict=True):
        again = runs.fitted(member).outcomes[member.index].result
        assert again.values == pytest.approx(expected["values"], rel=1e-6)


def test_several_y_columns_from_version_0_1_open_current(tmp_path):
    """Its fingerprints lack the part after the plus."""

    def shorten(content, _):
        (several,) = (it for it in content["document"]["datasets"] if it["name"] == "several.csv")
        (record,) = several["fits"]
        record["fingerprint"], _ = record["fingerprint"].split("+")

    path = shutil.copy(FOLDER / "version-1-experiment.cwproj", tmp_path)
    rewrite(path, shorten)
    members = of_table(open_project(Path(path)), "several.csv")
    assert [numbers(current_result(each)) for each in members] == EXPECTED["several.csv"]


def test_the_global_fit_is_one_fit_and_is_on_show(project):
    assert (project.name, shared_of(project)) == ("global1.csv", ("tau",))
    assert [each.name for each in project.members] == [f"global{n}.csv" for n in range(3)]


def test_a_pin_is_another_fit_of_the_same_points(project):
    (dataset,) = of_table(project, "pinned.csv")
    (pin,) = pins_of(dataset)
    assert [numbers(current_result(pin))] == EXPECTED["pin"]
    assert pin.excluded.nonzero()[0].tolist() == [3]
    assert current_result(runs.with_run_restored(dataset, 0)).model.text == "a + b*t"


def test_the_batch_keeps_its_rows(project):
    *fitted, unread = batch_rows(project)
    assert [numbers(each) for each in fitted] == EXPECTED["batch"][:2]
    assert "Cannot read" in unread.message


def test_the_command_line_saves_the_batch(tmp_path):
    path, out = FOLDER / "version-1-experiment.cwproj", tmp_path / "batch.csv"
    assert main(["export", str(path), f"--batch={out}"]) == 0
    rows = list(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
    assert [row["status"] for row in rows] == ["doubtful", "converged", "error"]
    assert float(rows[0]["tau"]) == EXPECTED["batch"][0]["values"]["tau"]


def test_a_verdict_that_may_blame_the_data_for_a_poor_start_is_out_of_date(project):
    assert current_result(*of_table(project, "local.csv")) is None
    assert current_result(*of_table(project, "automatic.csv")).status == "undetermined"


def test_a_pin_stays_current_whose_x_was_renamed():
    (pin,) = pins_of(open_project(FOLDER / "version-1-renamed.cwproj"))
    assert pin.model.formula == "A*exp(-time/tau) + c"
    assert current_result(pin).values == pytest.approx(runs.fitted(pin).outcomes[0].result.values)
