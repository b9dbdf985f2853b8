import numpy as np
import pytest

from curvewright import InputError, read_tables
from curvewright.data.reading import read_text
from curvewright.data.table import Role
from tests.data.formats.writing import lvm, segment, titles

TWO = "X_Value\tU\tI\tComment"


def curves(text):
    tables = read_text(text).tables
    return [[column.values.tolist() for column in table.columns] for table in tables]


@pytest.mark.parametrize(
    ("layout", "names", "rows"),
    [
        ("No", TWO, "\t1.5\t4\n\t2.5\t3"),
        ("One", TWO, "2\t1.5\t4\n2.5\t2.5\t3"),
        ("One", "t\tU\tI", "2\t1.5\t4\n2.5\t2.5\t3"),
        ("Multi", "X_Value\tU\tX_Value\tI\tComment", "2\t1.5\t2\t4\n2.5\t2.5\t2.5\t3"),
    ],
)
@pytest.mark.parametrize(("separator", "decimal"), [("Tab", "."), ("Tab", ","), ("Comma", ".")])
def test_the_time_axis_and_the_units(layout, names, rows, separator, decimal):
    gap = "\t\t" if layout == "Multi" else "\t"
    labels = {"Y_Unit_Label": f"V{gap}mA", "X0": f"2{gap}2", "Delta_X": f"0.5{gap}0.5"}
    text = lvm(segment(rows, names, **labels), layout=layout, separator=separator)
    text = text.replace(".", decimal)
    assert titles(read_text(text).tables[0]) == ["Time (s)", "U (V)", "I (mA)"]
    assert curves(text) == [[[2, 2.5], [1.5, 2.5], [4, 3]]]


@pytest.mark.parametrize("layout", ["No", "One"])
def test_a_slower_channel_has_its_own_time(layout):
    rows = "{}\t1\t7\n{}\t2\t\n{}\t3\t8\n{}\t4\t"
    rows = rows.format(*([0, 0.25, 0.5, 0.75] if layout == "One" else [""] * 4))
    text = lvm(segment(rows, TWO, Samples="2\t2", X0="0\t0", Delta_X="0.25\t0.5"), layout=layout)
    assert curves(text) == [[[0, 0.25, 0.5, 0.75], [1, 2, 3, 4]], [[0, 0.5], [7, 8]]]


def test_a_missing_sample_moves_no_other():
    text = lvm(segment("\t1\n\tNaN\n\t\n\t4", X0=0, Delta_X=2), layout="No")
    np.testing.assert_array_equal(curves(text), [[[0, 2, 6], [1, np.nan, 4]]])


def test_segments_are_joined_where_their_time_goes_on():
    def write(rows, clock):
        return segment(rows, Date="2024/03/01", Time=clock)

    first, again = write("0\t1\n2\t2\n4\t3", "10:00:00"), "0\t4\n2\t5"
    joined = [[[0, 2, 4, 6, 8], [1, 2, 3, 4, 5]]]
    assert curves(lvm(first, write("6\t4\n8\t5", "10:00:00"))) == joined
    assert curves(lvm(first, write(again, "10:00:06"))) == joined
    assert len(curves(lvm(first, write(again, "11:00:00")))) == 2


def test_single_values_with_no_time_are_counted():
    text = lvm(segment("0\t5\n0\t3\n0\t4", Samples=1))
    assert titles(read_text(text).tables[0]) == ["Index", "U"]
    assert curves(text) == [[[0, 1, 2], [5, 3, 4]]]


def test_an_array_with_no_timing_is_plotted_against_its_rising_first_column():
    rows = "0\t0.1\t9\n1\t0.3\t5\n2\t0.7\t6"
    (table,) = read_text(lvm(segment(rows, "X_Value\tUntitled\tUntitled 1\tComment"))).tables
    assert table.stated == {"Untitled": Role.X, "Untitled 1": Role.Y}


def test_comments_are_kept_and_numbers_among_them_are_numbers():
    text = lvm(segment("0\t1\t7\tstart\n2\t2\t8\n4\t3\t9"))
    assert curves(text) == [[[0, 2, 4], [1, 2, 3], [7, 8, 9], ["start", "", ""]]]


def test_a_log_that_is_cut_short_says_so():
    whole = lvm(segment("0\t1\t4\n2\t2\t5\n4\t3.75\t6", TWO, Samples="3\t3"))
    assert not read_text(whole).doubts
    for cut, words in [("75\t6\n", "“4 3.”, is left out"), ("4\t3.75\t6\n", "announces 3 rows")]:
        assert words in read_text(whole.removesuffix(cut)).doubts[0].text
        assert curves(whole.removesuffix(cut)) == [[[0, 2], [1, 2], [4, 5]]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lvm("Channels\t1\nSamples\t5"), "End_of_Header"),
        (lvm(segment("0\t1\n1\tover")), "“over” where a number"),
        (lvm(segment("\t1\n\t2", X0=0), layout="No"), "Delta_X is missing"),
        (lvm(segment("0\t1").replace("Channels\t1", "Channels\t9999999")), "9999999 channels"),
    ],
)
def test_damage_is_refused(text, words):
    with pytest.raises(InputError, match=f"LabVIEW measurement format, but .*{words}"):
        read_text(text)


def test_a_long_log_is_whole():
    y = np.arange(30_000) % 7
    rows = "\n".join(f"\t{each},5" for each in y)
    (found,) = curves(lvm(segment(rows, X0=0, Delta_X="0,25"), layout="No"))
    np.testing.assert_array_equal(found, [np.arange(len(y)) / 4, y + 0.5])


def test_a_real_file_with_no_x_column(shared):
    (table,) = read_tables(shared / "lab" / "no_x_column.lvm")
    assert titles(table) == ["Time (s)", "U_C (Volts)", "U_R (Volts)"]
    np.testing.assert_allclose(table.columns[0].values, np.arange(200) / 1000)
