import re
from itertools import groupby

import numpy as np
import pytest

from curvewright import InputError, read_tables
from curvewright.data.table import Role
from tests.data.formats.writing import jcamp, read, titles, values

RAMP = {"FIRSTX": 1, "LASTX": 10, "NPOINTS": 10}
PEAK = [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


@pytest.mark.parametrize(
    "body",
    [
        "1 1 2 3 3 2\n6 1 0 -1 -2 -3",
        "1 1,2,3,3,2,1,0,-1,-2,-3",
        "1 1.0E+00 2e0 3 3 0.2E1 1 0 -10e-1 -2 -3",
        "1+1+2+3+3+2+1+0-1-2-3",
        "1ABCCBA@abc",
        "1AJJ%jjjjjj\n10c",
        "1AJT%jX $$ repeats\n10c",
        "1AJT\n3C%jX",
    ],
)
def test_every_form_of_packing(tmp_path, body):
    (table,) = read(tmp_path, jcamp(body, **RAMP, YFACTOR=0.5, FIRSTY=0.5))
    assert titles(table) == ["Wavenumber (1/cm)", "Absorbance"]
    np.testing.assert_array_equal(values(table, "Wavenumber"), np.arange(1, 11))
    np.testing.assert_array_equal(values(table, "Absorbance"), np.array(PEAK) / 2)


def packed(number, positive, negative):
    digits = str(abs(number))
    return (negative if number < 0 else positive)[int(digits[0])] + digits[1:]


@pytest.mark.parametrize("seed", range(10))
def test_random_spectra_survive_differences_and_repeats(tmp_path, seed):
    random = np.random.default_rng(seed)
    steps = random.integers(-(10**seed), 10**seed, 30).repeat(random.integers(1, 25, 30))
    y, lines = np.cumsum(steps), []
    for at in range(0, len(y), 17):
        line = f"{2 * (5000 - at)}{packed(y[at], '@ABCDEFGHI', ' abcdefghi')}"
        for step, same in groupby(np.diff(y[at : at + 18])):
            times = len(list(same))
            line += packed(step, "%JKLMNOPQR", " jklmnopqr")
            line += packed(times, " STUVWXYZs", "") if times > 1 else ""
        lines.append(line)
    labels = {"FIRSTX": 5000, "LASTX": 5001 - len(y), "XFACTOR": 0.5, "NPOINTS": len(y)}
    (table,) = read(tmp_path, jcamp("\n".join(lines), **labels))
    np.testing.assert_array_equal(values(table, "Absorbance"), y)


def test_labels_may_be_indented_and_spelled_freely_after_a_foreign_line(tmp_path):
    text = jcamp("1AJT%jX", **RAMP, y_factor=2).replace("##", "  ##").replace("NPOINTS", "N Points")
    (table,) = read(tmp_path, f"Exported spectrum\n{text}")
    np.testing.assert_array_equal(values(table, "Absorbance"), 2 * np.array(PEAK))


def test_a_question_mark_is_an_empty_cell(tmp_path):
    (table,) = read(tmp_path, jcamp("1 5 ? 7", FIRSTX=1, LASTX=3, NPOINTS=3))
    np.testing.assert_array_equal(values(table, "Absorbance"), [5, np.nan, 7])


def test_a_peak_table_has_its_factors_and_follows_the_spectrum(tmp_path):
    peaks = jcamp("1,10 2,20; 4,5\n8, 1", "PEAK TABLE=(XY..XY)", NPOINTS=4, XFACTOR=2, YFACTOR=0.1)
    link = f"##TITLE=both\n##JCAMP-DX=5\n##BLOCKS=2\n{peaks}{jcamp('1AJT%jX', **RAMP)}##END=\n"
    spectrum, listed = read(tmp_path, link)
    assert spectrum.row_count == 10
    np.testing.assert_allclose(
        [c.values for c in listed.columns], [[2, 4, 8, 16], [1, 2, 0.5, 0.1]]
    )


def test_decimal_commas_that_the_header_shows(tmp_path):
    text = jcamp("1,5, 2,25\n2,5, 3,75", "XYPOINTS=(XY..XY)", FIRSTX="1,5", NPOINTS=2)
    (table,) = read(tmp_path, text)
    assert [list(column.values) for column in table.columns] == [[1.5, 2.5], [2.25, 3.75]]


def test_ntuples_give_the_real_and_imaginary_parts_with_their_own_factors(tmp_path):
    (table,) = read(
        tmp_path,
        "##TITLE=fid\n##JCAMP-DX=5\n##NTUPLES=NMR FID\n##VAR_NAME=TIME, RE, IM, PAGE\n"
        "##SYMBOL=X, R, I, N\n##VAR_DIM=3, 3, 3, 2\n##UNITS=SECONDS,,,\n##FIRST=0, 2, 40, 1\n"
        "##LAST=0.2, 6, 60, 2\n##FACTOR=0.1, 2, 10, 1\n"
        "##PAGE=N=1\n##DATA TABLE=(X++(R..R)), XYDATA\n0ABC\n"
        "##PAGE=N=2\n##DATA TABLE=(X++(I..I)), XYDATA\n0 4 5 6\n##END NTUPLES=NMR FID\n##END=\n",
    )
    assert table.stated == {"TIME": Role.X, "RE": Role.Y, "IM": Role.IMAGINARY}
    expected = [[0, 0.1, 0.2], [2, 4, 6], [40, 50, 60]]
    np.testing.assert_allclose([column.values for column in table.columns], expected)


@pytest.mark.parametrize(
    ("body", "labels", "words"),
    [
        ("1AJT%jW", {}, "announces 10 points and holds 9"),
        ("1AJT%jX", {"FIRSTY": 3}, "first y is 1, where its header says 3"),
        ("1AJT\n3D%jX", {}, "fails the check"),
        ("1ABCCB\n9A@abc", {}, "x = 9 stands where x = 6 belongs"),
        ("1AJT*jX", {}, "cannot be decoded"),
        ("1As99999999999", {}, "more than the 10 points"),
        ("1As9999999", {"NPOINTS": 99999999}, "more than the limit"),
        ("1AJT%jX", {"LASTX": ""}, "LASTX is missing"),
    ],
)
def test_a_file_that_disagrees_with_itself_is_refused(tmp_path, body, labels, words):
    with pytest.raises(InputError, match=f"JCAMP-DX format, but .*{words}"):
        read(tmp_path, jcamp(body, **RAMP | labels))


def test_the_public_test_files_agree_with_their_headers(shared):
    paths = sorted((shared / "jcamp").glob("*.[jD]*"))
    assert paths
    for path in paths:
        text = path.read_text("latin-1")
        sizes = re.findall(r"##(?:NPOINTS|VAR_DIM)= *(\d+)", text)
        firsts = re.findall(r"##(?:FIRSTY=|FIRST=[^,]*,) *([-\d.]+)", text)
        tables = read_tables(path)
        assert [table.row_count for table in tables] == list(map(int, sizes))
        found = [table.columns[1].values[0] for table in tables]
        assert found == pytest.approx(list(map(float, firsts)), rel=1e-4)
