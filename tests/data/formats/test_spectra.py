"""CIF, EMSA, VAMAS, XDI and XRDML."""

import numpy as np
import pytest

from curvewright import InputError, read_tables
from curvewright.data.roles import guess_roles
from curvewright.data.table import Role
from tests.data.formats.writing import emsa, read, titles, values, vamas, xrdml

LOOP = "loop_\n_pd_meas_2theta_scan\n_pd_meas_intensity_total\n"
X, Y = [10, 11, 12], [5, 9, 6]


@pytest.mark.parametrize("head", ["", "#\\#CIF_1.1\ndata_a\n_note\n;\n1 2\n3 4\n;\n"])
def test_brackets_in_a_cif_are_errors_in_the_last_digits(tmp_path, head):
    (table,) = read(tmp_path, f"{head}{LOOP}1 107(10) 2 1.25(3)\n3 1.5e3(2)\n4 ?\n")
    assert guess_roles(table) == (Role.X, Role.Y, Role.SIGMA_Y)
    expected = [[1, 2, 3, 4], [107, 1.25, 1500, np.nan], [10, 0.03, 200, np.nan]]
    np.testing.assert_allclose([column.values for column in table.columns], expected)


def test_unequal_weights_in_a_cif_give_errors(tmp_path):
    head = f"data_a\n{LOOP}_pd_proc_ls_weight\n"
    (table,) = read(tmp_path, f"{head}1 5 0.25\n2 9 0\n3 6 4\n")
    assert guess_roles(table)[2] == Role.SIGMA_Y
    np.testing.assert_array_equal(table.columns[2].values, [2, np.nan, 0.5])
    assert Role.SIGMA_Y not in guess_roles(read(tmp_path, f"{head}1 5 1\n2 9 1\n")[0])


def ranged(greatest, step, size):
    return (
        "data_a\nloop_ _atom_site_fract_x 0.1 0.2\nloop_ _refln_index_h _refln_d_spacing 1 2 2 1\n"
        f"_pd_meas.2theta_range_min 10\n_pd_meas.2theta_range_max {greatest}\n"
        f"_pd_meas.2theta_range_inc {step}\nloop_\n_pd_meas.counts_total\n{'7 8 ' * (size // 2)}\n"
    )


@pytest.mark.parametrize(
    ("greatest", "step", "last"),
    [(29.98, "0.02", 29.98), (30, "0.02", 29.98), (26.73, "0.0167", 26.73), (25, "0.015030", 25)],
)
def test_a_range_in_a_cif_gives_the_angles(tmp_path, greatest, step, last):
    pattern, reflections = read(tmp_path, ranged(greatest, step, 1000))
    assert titles(reflections) == ["refln_index_h", "refln_d_spacing"]
    assert titles(pattern) == ["pd_meas_2theta (°)", "pd_meas.counts_total"]
    np.testing.assert_allclose(pattern.columns[0].values, np.linspace(10, last, 1000))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ranged(30, 0.02, 600), "600 points do not fill"),
        ("data_a\n_cell_length_a 3.5(1)\nloop_ _atom_site_fract_x 0.1 0.2\n", "structure alone"),
        (f"data_a\n{LOOP}1 5\n2 x\n", "not a number"),
        ("data_a\nloop_ _pd_meas_counts_total 1 2 3\n", "at which angles"),
    ],
)
def test_a_cif_without_a_whole_pattern_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=f"CIF format, but .*{words}"):
        read(tmp_path, text)


def test_a_real_cif_has_its_errors(shared):
    (table,) = read_tables(shared / "lab" / "powder.cif")
    assert guess_roles(table) == (Role.X, Role.Y, Role.SIGMA_Y)
    _, counts, errors = (column.values for column in table.columns)
    np.testing.assert_allclose(errors, np.sqrt(counts), atol=1)


def test_emsa_has_its_units_and_its_count(tmp_path):
    text = emsa(X, Y)
    assert titles(read(tmp_path, text)[0]) == ["Energy loss (eV)", "Signal"]
    with pytest.raises(InputError, match="announces 3 points and holds 4"):
        read(tmp_path, text.replace("6,", "6, 1,"))
    (table,) = read(tmp_path, text.replace(": Y", ": XY").replace("5, 9, 6,", "1, 5, 3, 9\n7, 6"))
    assert [list(column.values) for column in table.columns] == [[1, 3, 7], Y]


def test_vamas_has_each_variable_and_the_binding_energy(tmp_path):
    (table,) = read(tmp_path, vamas(X, Y))
    assert titles(table)[1:] == ["Intensity", "Transmission", "Binding Energy (eV)"]
    np.testing.assert_allclose(values(table, "Binding Energy"), [1476.6, 1475.6, 1474.6])


@pytest.mark.parametrize(
    ("last", "y", "expected"),
    [("itrans", "mutrans", np.log([2, 4])), ("ifluor", "mufluor", [0.5, 0.25]), ("a", "a", [4, 3])],
)
def test_xdi_gives_the_absorption_and_not_the_housekeeping(tmp_path, last, y, expected):
    names = ["energy eV", "energy_readback eV", "dwell", "i0 # a remark", f"{last} || address"]
    head = "".join(f"# Column.{at}: {name}\n" for at, name in enumerate(names, 1))
    (table,) = read(tmp_path, f"# XDI/1.0\n{head}#---\n1 1.1 2 8 4\n2 2.1 2 12 3\n")
    assert table.stated == {"energy": Role.X, y: Role.Y}
    assert "i0" in titles(table)
    np.testing.assert_allclose(values(table, y), expected)


def test_xrdml_allows_for_the_attenuator_and_the_counting_time(tmp_path):
    counts = (
        "<beamAttenuationFactors>1 10 1</beamAttenuationFactors>"
        "<countingTimes>1 2 2</countingTimes><counts>{}</counts>"
    )
    (table,) = read(tmp_path, xrdml(X, Y, counts))
    assert table.stated == {"2Theta": Role.X, "Rate": Role.Y}
    assert list(values(table, "Rate")) == [5, 45, 3]
