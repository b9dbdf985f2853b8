"""Columns whose cells are not all written in one way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvewright.data.options import ReadOptions
from curvewright.data.reading import read_text


def read(cells, separator=";", **options):
    rows = (f"{row},5{separator}{cell}" for row, cell in enumerate(cells.split(" / ")))
    return read_text("\n".join([f"x{separator}y", *rows]), ReadOptions(**options))


def column(cells):
    rows = (f"{cell}\t{row * row + 3}" for row, cell in enumerate(cells.split(" / ")))
    reading = read_text("\n".join(["t\ty", *rows]))
    assert reading.doubt is None
    return reading.tables[0].columns[0]


@pytest.mark.parametrize("swap", [str.maketrans("", ""), str.maketrans(".,", ",.")])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,125 / 2,15 / 3.275 / 4,1 / 5,05", [1.125, 2.15, 3.275, 4.1, 5.05]),
        ("-1.125 / -2,15 / 0 / 4,1 / 5.050", [-1.125, -2.15, 0, 4.1, 5.05]),
        ("1,5 V / 2,15 V / 3.275 V / 4,1 V", [1.5, 2.15, 3.275, 4.1]),
        ("1,5 ± 0,1 / 2,15 ± 0,1 / 3.275 ± 0,1 / 4,1 ± 0,1", [1.5, 2.15, 3.275, 4.1]),
        ("1,5e-3 / 2,1e-3 / 3.275e-3 / 4,1e-3", [1.5e-3, 2.1e-3, 3.275e-3, 4.1e-3]),
        ("250,5 / 980,25 / 1.020 / 1.500", [250.5, 980.25, 1020, 1500]),
        ("0,1 / 1 / 10 / 100 / 1.000 / 10.000", [0.1, 1, 10, 100, 1000, 10000]),
        ("1.100,5 / 1.200 / 1.300,25 / 990.5", [1100.5, 1200, 1300.25, 990.5]),
    ],
)
def test_a_cell_with_the_other_mark_is_read_to_suit_its_neighbours(cells, expected, swap):
    assert_allclose(column(cells.translate(swap)).values, expected)


def test_a_mark_that_the_neighbours_do_not_settle_is_asked_about():
    cells = "2 / 5 / 3.275 / 4"
    assert "Line 4: the mark in “3.275”" in read(cells).doubt
    chosen = read(cells, decimal=",")
    assert (chosen.doubt, chosen.tables[0].columns[1].values[2]) == (None, 3275)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("59:00 / 59:30 / 1:00:00 / 1:00:30", [3540, 3570, 3600, 3630]),
        ("1:00:30 / 1:00:00 / 59:30 / 59:00", [3630, 3600, 3570, 3540]),
        ("0:00 / 20:00 / 40:00 / 1:00:00", [0, 1200, 2400, 3600]),
        ("0:00 / 0:30.5 / 1:00 / 1:30.5", [0, 30.5, 60, 90.5]),
        ("59:58.5 / 59:59.5 / 00:00.5 / 00:01.5", [3598.5, 3599.5, 3600.5, 3601.5]),
        ("0:20:00 / 0:59:00 / 0:01:00", [1200, 3540, 60]),
        ("14:30 / 14:30:30 / 14:31 / 14:31:30", [0, 30, 60, 90]),
        ("23:59 / 0:00:30 / 0:01 / 0:01:30", [0, 90, 120, 150]),
        ("11:50:00 / 12:20:00 / 12:50:00 / 1:20:00", [0, 1800, 3600, 5400]),
        ("9:00 / 11:00 / 1:00 / 3:00", [0, 7200, 14400, 21600]),
        ("12:50:00 / 12:40:00 / 12:30:00", [0, -600, -1200]),
        ("4:00 / 8:00 / 12:00 / 4:00 / 8:00", [240, 480, 720, 240, 480]),
        ("2024-05-01 11:50 / 2024-05-01 12:50 / 2024-05-01 1:50", [0, 3600, 7200]),
        (
            "2024-05-01 10:50 / 2024-05-01 11:50 / 2024-05-02 12:50 / 2024-05-02 1:50",
            [0, 3600, 7200, 10800],
        ),
    ],
)
def test_stopwatches_and_clocks_go_on_past_the_hour_and_noon(cells, expected):
    assert_allclose(column(cells).values, expected)


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        ("100 Hz / 500 Hz / 1 kHz / 5k / 10 kHz", [100, 500, 1e3, 5e3, 1e4], "Hz"),
        ("1 kHz / 2k / 5k / 10k / 1M", [1, 2, 5, 10, 1000], "kHz"),
        ("100 / 500 / 1k / 5 kHz / 10 kHz", [100, 500, 1e3, 5e3, 1e4], "Hz"),
        ("4.7k / 10K / 1M / 2.2M", [4700, 1e4, 1e6, 2.2e6], ""),
        ("1 nF / 470p / 2 nF / 5 V", [1, 0.47, 2, np.nan], "nF"),
    ],
)
def test_a_bare_prefix_belongs_to_the_unit_of_the_other_cells(cells, expected, unit):
    found = column(cells)
    assert_allclose(found.values, expected)
    assert found.unit == unit


@pytest.mark.parametrize(
    ("header", "separator"),
    [
        ("t (s),I ({})", ","),
        ("# t (s),I ({})", ","),
        ("t,I\ns,{}", ","),
        ("t/s;I/{}", ";"),
        ("# t [s] I [{}]", " "),
    ],
)
@pytest.mark.parametrize("unit", ["mA", "A"])
def test_a_header_that_changes_a_unit_starts_another_table(header, separator, unit):
    rows = [f"{t}{separator}{t + 0.5}" for t in range(8)]
    text = "\n".join([header.format("mA"), *rows[:4], header.format(unit), *rows[4:]])
    found = [(table.row_count, table.columns[1].unit) for table in read_text(text).tables]
    assert found == ([(8, "mA")] if unit == "mA" else [(4, "mA"), (4, "A")])


def test_lines_that_nearly_are_rows_are_told_from_a_preamble():
    text = "Gain,5\n\nx,y\nl,0.11\n2,0.21\n3,0.31\n4,0.4\n5,0.5\n6,0.6\nblank,0.01\n"
    (skipped,) = read_text(text).skipped
    assert (skipped.count, skipped.near_misses) == (3, ((4, "l,0.11"), (10, "blank,0.01")))


@pytest.mark.parametrize(
    ("header", "cells", "unclear"),
    [
        ("f", "100 / 500 / 1 kHz / 5 kHz", "Line 2: “100”"),
        ("U", "500 mV / 800 mV / 1.2 / 2.5", "Line 4: “1.2”"),
        ("f (Hz)", "100 / 500 / 1 kHz / 5 kHz", None),
        ("f", "100 / 500 / 1 Hz / 5 Hz", None),
        ("d", "0 / 5 mm / 10 mm / 15 / 20 mm", None),
        ("d", "1 mm / 5 / 20 / 100", None),
    ],
)
def test_a_bare_number_may_not_share_the_prefix_of_the_others(header, cells, unclear):
    rows = (f"{cell}\t{row + 3}" for row, cell in enumerate(cells.split(" / ")))
    doubt = read_text("\n".join([f"{header}\ty", *rows])).doubt
    assert (doubt and doubt.partition(" has no unit")[0]) == unclear
