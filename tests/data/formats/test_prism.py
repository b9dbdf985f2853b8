import numpy as np
import pytest

from curvewright import InputError, read_tables
from curvewright.data.formats import prism_files
from curvewright.data.roles import guess_curves, guess_sigmas
from curvewright.data.table import Role
from tests.data.formats.writing import pzfx, read, titles, values, write_prism

X = [1, 2, 3]


def test_each_data_set_is_a_curve_with_its_replicates(tmp_path):
    text = pzfx(X, Control=[[4, 5, 6], ["", "5,5"], []], Empty=[[]], Drug=[[7, 8, 9]])
    (table,) = read(tmp_path, text)
    assert titles(table) == ["Time (min)", "Control 1", "Control 2", "Drug"]
    assert guess_curves(table) == [[1, 2], [3]]
    np.testing.assert_array_equal(values(table, "Control 2"), [np.nan, 5.5, np.nan])


def test_an_excluded_value_is_out_of_the_fit_and_in_a_note(tmp_path):
    (table,) = read(tmp_path, pzfx(X, Drug=[[7, "80*", 9]]))
    np.testing.assert_array_equal(values(table, "Drug"), [7, np.nan, 9])
    assert list(values(table, "Excluded in Prism")) == ["", "Drug: 80", ""]


@pytest.mark.parametrize(
    ("form", "names", "sigmas"),
    [
        ("SDN", ["A SD", "A N"], {1: 2, 4: 5}),
        ("SEN", ["A SEM", "A N"], {1: 2, 4: 5}),
        ("CVN", ["A CV (%)", "A N"], {1: 2, 4: 5}),
        ("low-high", ["A error plus", "A error minus"], {1: 2, 4: 5}),
        ("upper-lower-limits", ["A upper limit", "A lower limit"], {}),
    ],
)
def test_means_come_with_their_spread(tmp_path, form, names, sigmas):
    own = [[4, 5, 6], [0.1, 0.2, 0.3], [3, 3, 4]]
    (table,) = read(tmp_path, pzfx(X, form, A=own, B=own))
    assert titles(table)[2:4] == names
    assert (guess_curves(table), guess_sigmas(table)) == ([[1], [4]], sigmas)


def test_an_unknown_format_of_y_is_refused(tmp_path):
    with pytest.raises(InputError, match="“Data 1” has the unknown format “median”"):
        read(tmp_path, pzfx(X, "median", A=[X]))


def test_an_archive_has_its_replicates_and_exclusions(tmp_path):
    second = {"cellAttributes": [{"rows": "1~2", "attributes": ["EXCLUDED"]}]}
    path = write_prism(tmp_path / "a.prism", "1,4,7\n2,5,8\n3,6,9\n", [{}, second])
    (table,) = read_tables(path)
    assert table.stated == {"Dose": Role.X, "Drug 1": Role.Y, "Drug 2": Role.REPLICATE}
    np.testing.assert_array_equal(values(table, "Drug 2"), [7, np.nan, np.nan])


@pytest.mark.parametrize("count", [1, 3, 10**12, -1, "two"])
def test_an_archive_whose_columns_do_not_add_up_is_refused(tmp_path, count):
    with pytest.raises(InputError, match="Prism format, but it is damaged"):
        read_tables(write_prism(tmp_path / "a.prism", "1,4,7\n2,5,8\n", replicatesCount=count))


def test_an_archive_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(prism_files.limits, "WORKBOOK_BYTES", 10**6)
    with pytest.raises(InputError, match="unpack to more than 1 MB"):
        read_tables(write_prism(tmp_path / "a.prism", "1,4,7\n" * 200_000))
