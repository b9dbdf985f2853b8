"""The titles that the lines above a table give to its columns."""

import numpy as np
import pytest

from curvewright.data.reading import read_tables

X = 10 + 0.5 * np.arange(12)
NOISE = np.random.default_rng(3).normal(size=(12, 9))


def titles_under(heading, row, folder):
    """In the row, x is swept, a to c are replicates, as are d to f, and u and v are unrelated."""
    lines = []
    for at, (x, noise) in enumerate(zip(X, NOISE, strict=True)):
        values = np.array([*[at] * 3, *[40 - 3 * at] * 3, 0, 0.7]) + 0.1 * noise[:8]
        named = {key: f"{value:.3f}" for key, value in zip("abcdefuv", values, strict=True)}
        lines.append(row.format(x=x, n=at + 1, **named))
    path = folder / "measured.txt"
    path.write_text("\n".join([heading, *lines, ""]), encoding="utf-8")
    table = read_tables(path)[0]
    assert table.row_count == len(X)
    return "|".join(column.title for column in table.columns)


@pytest.mark.parametrize(
    ("heading", "row", "expected"),
    [
        (",220.00000", "{x},{u}", "x|220.00000"),
        ("nm,220", "{x},{u}", "nm|220"),
        (",400,450,500", "{x},{a},{d},{u}", "Column 1|400|450|500"),
        ("0,1,2", "{x},{a},{d}", "0|1|2"),
        ("t,T (°C),1,2,3", "{x},{v},{a},{d},{u}", "t|T (°C)|1|2|3"),
        ("\tT (°C)\t1\t2\t3", "0:{n:02}\t{v}\t{a}\t{d}\t{u}", "Time|T (°C)|1|2|3"),
        ("time 400 450 500", "{x} {a} {d} {u}", "time|400|450|500"),
        ("# time 400 450 500", "{x} {a} {d} {u}", "time|400|450|500"),
        ("t,0.1,1,10\ns,V,V,V", "{x},{a},{d},{u}", "t (s)|0.1 (V)|1 (V)|10 (V)"),
        ("Plate 1\n\n,0.1,1,10", "{x},{a},{d},{u}", "Column 1|0.1|1|10"),
    ],
)
def test_numbers_can_be_names(heading, row, expected, tmp_path):
    assert titles_under(heading, row, tmp_path) == expected


@pytest.mark.parametrize(
    ("heading", "row", "expected"),
    [
        ("c,A,,,B,,", "{x},{a},{b},{c},{d},{e},{f}", "c|A #1|A #2|A #3|B #1|B #2|B #3"),
        ("c,Rate (1/s),,", "{x},{a},{b},{c}", "c|Rate #1 (1/s)|Rate #2 (1/s)|Rate #3 (1/s)"),
        ("c,Blank,A,,B,", "{x},{u},{a},{b},{d},{e}", "c|Blank|A #1|A #2|B #1|B #2"),
        ("c,A,", "{x},{a},{b}", "c|A|Column 3"),
        ("c,A,,", "{x},{a},{d},{u}", "c|A|Column 3|Column 4"),
        ("c,A,,B,\n,1,2,1,2", "{x},{a},{b},{d},{e}", "c|A #1|A #2|B #1|B #2"),
        (",A,,B,\nc,1,2,1,2", "{x},{a},{b},{d},{e}", "c|A #1|A #2|B #1|B #2"),
        (
            "c,A,,B,\nnM,%,%,%,%",
            "{x},{a},{b},{d},{e}",
            "c (nM)|A #1 (%)|A #2 (%)|B #1 (%)|B #2 (%)",
        ),
        ("c,A,,B,\n,Mean,SD,Mean,SD", "{x},{a},{v},{d},{v}", "c|Mean A|SD A|Mean B|SD B"),
    ],
)
def test_a_merged_title_covers_its_columns(heading, row, expected, tmp_path):
    assert titles_under(heading, row, tmp_path) == expected


@pytest.mark.parametrize(
    ("heading", "row", "expected"),
    [
        (
            '"Time\n(s)","Voltage\n(V)","Error\n(V)"',
            "{x},{a},{v}",
            "Time (s)|Voltage (V)|Error (V)",
        ),
        ('"Time\n(s)"\t"Mean\nload\n(N)"\tT', "{x}\t{a}\t{v}", "Time (s)|Mean load (N)|T"),
        ('"  Freq (Hz)    Ampl   Bias"', "{x},{a},{v}", "Freq (Hz)|Ampl|Bias"),
        ("t (s);U (V)", "{x},{a}", "t (s)|U (V)"),
        ("Lag time (s)  g2-1", "{x}\t{a}", "Lag time (s)|g2-1"),
        ("Time Voltage", "{x}\t{a}", "Time|Voltage"),
        ("Date,Temperature", "{x},{a}", "Date|Temperature"),
        ("Mode,Frequency", "{n},{a}", "Mode|Frequency"),
        ("Operator,AB\nSample,gel\nLoad,Stretch", "{x},{a}", "Load|Stretch"),
        ("cats mice", "{x} {a}", "cats|mice"),
        ("# factors were added\n#\n# ColumnLabels: E n k\n#", "{x} {a} {v}", "E|n|k"),
        ("# Columns: lag,acf", "{x},{a}", "lag|acf"),
    ],
)
def test_a_header_is_found_however_it_is_written(heading, row, expected, tmp_path):
    assert titles_under(heading, row, tmp_path) == expected


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("# Cyclic Voltammogram", "{x},{a}"),
        ("# Run 12", "{x} {a}"),
        ("Sample A", "{x}\t{a}"),
        ("# made today\n# background subtracted", "{x} {a}"),
        ('/et  g "Rocking curve"', "{x},{a}"),
        ("Begin Data", "{x} {a}"),
        ("Title,My gel", "{x},{a}"),
        ("Date,2021-03-04", "{x},{a}"),
        ("Date,March the fourth 2021", "{x},{a}"),
        ("Operator,AB\nSample,gel\nDetector,PMT", "{x},{a}"),
        ("#SPECTRUM    : Spectral Data Starts Here", "{x}, {a}"),
    ],
)
def test_a_title_or_a_setting_is_no_header(heading, row, tmp_path):
    assert titles_under(heading, row, tmp_path) == "x|y"


@pytest.mark.parametrize(
    ("heading", "row", "expected"),
    [
        ("Time, s,Voltage, mV", "{x},{a}", "Time (s)|Voltage (mV)"),
        ("time,V(a,b),I", "{x},{a},{v}", "time|V(a,b)|I"),
        ("#\ttime\tload", "{x}\t{a}", "time|load"),
        ("#\ttime\tload", "{n}\t{x}\t{a}", "#|time|load"),
        ("Date,Time,T", "2021-03-04 10:{n:02}:00,{a}", "Time (s)|T"),
        ("t\tU\tI", "{x}\t{a}\t\t{v}", "t|U|I"),
        ("   t,    U\n   s,    V", "{x} {a}", "t (s)|U (V)"),
        ("t\tU\tI\tP\tR", "   {x}   {a}   {v}", "Column 1|Column 2|Column 3"),
        ("Made by:,,Lab 3:\nt,U,U", "{x},{a},{v}", "t|U|U 2"),
        ("t, U, P, I", "{x} {a} --- {v}", "t|U|P|I"),
        ("mass\tspeed", "car{n}\t{x}\t{a}", "Column 1|mass|speed"),
        ("f\tS11\tS21", "{x}\t{a}\t{u}\t{d}\t{v}", "f|Column 2|Column 3|Column 4|Column 5"),
    ],
)
def test_names_land_on_their_own_columns_or_on_none(heading, row, expected, tmp_path):
    assert titles_under(heading, row, tmp_path) == expected


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("Labels,Em1\nXaxis,Wavelength\nYaxis,Counts\nRepeats,1", "Wavelength|Counts"),
        ("Type,FSV\nx-Axis,LIN\ny-Axis,LOG\nx-Unit,Hz\ny-Unit,dBm\nValues,12", "x (Hz)|y (dBm)"),
    ],
)
def test_settings_name_the_axes(heading, expected, tmp_path):
    assert titles_under(heading, "{x},{a}", tmp_path) == expected
