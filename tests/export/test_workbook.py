"""Workbooks, read back by two other programs."""

import io
import math

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from curvewright.data.table import Column
from curvewright.errors import InputError
from curvewright.reports.saving import OF_PROJECT
from curvewright.reports.workbook import write_workbook
from tests.building import changed, refitted, together
from tests.export.test_outputs import WORDS, saved
from tests.export.test_script import decay, features
from tests.plot_cases import fitted, line, measured


def written(*sheets):
    write_workbook(sheets, file := io.BytesIO())
    return io.BytesIO(file.getvalue())


@settings(max_examples=25)
@given(st.lists(st.tuples(st.floats(), WORDS), min_size=1, max_size=9), WORDS)
def test_numbers_read_back_equal_and_text_stays_text(rows, title):
    numbers, texts = zip(*rows, strict=True)
    columns = [Column("a", numbers), Column(title, np.array(texts, object))]
    head, *body = openpyxl.load_workbook(written((title, columns))).active.rows
    assert (head[1].data_type, head[1].font.b) == ("s", True)
    for number, text, (first, second) in zip(*(each.values for each in columns), body, strict=True):
        odd = None if math.isnan(number) else "inf" if number > 0 else "−inf"
        assert (
            first.value == (number if math.isfinite(number) else odd)
            or float(first.value) == number
        )
        assert (second.value, second.data_type) == (text.replace("\0", " "), "s")


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_another_reader_finds_each_cell_in_its_place():
    x = np.arange(30_000.0) / 7
    texts = np.array(["=1+1", "", "_x0041_"] * 10_000)
    file = written(
        ("a", [Column("gap", np.where(x < 1, np.nan, x)), Column("t", texts), Column("x", x, "s")])
    )
    head, *rows = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0).to_python()
    assert head == ["gap", "t", "x (s)"]
    assert [row[2] for row in rows] == x.tolist()
    assert [row[:2] for row in rows[:3]] == [["", "=1+1"], ["", ""], ["", "_x0041_"]]


def test_no_number_is_shown_as_zero_or_like_its_neighbour():
    columns = {"typed": [0.5, 1.25], "mixed": [1e4 / 3, 1e-3 / 3], "tiny": [1 / 3, 1e-12 / 3]}
    columns["clock"] = [1.7e9 + 0.125, 1.7e9 + 0.375]
    _, *rows = openpyxl.load_workbook(
        written(("a", [*map(Column, columns, columns.values())]))
    ).active
    assert [[each.number_format for each in row] for row in rows] == [
        ["General", "0.00", "0.000000", "0.00000"],
        ["General", "0.000000", "0.00000E+00", "0.00000"],
    ]


def test_sheets_get_names_that_excel_accepts():
    names = ["a/b: [c]?", "x" * 40, "X" * 40, "History", "'", "😀" * 20]
    found = openpyxl.load_workbook(written(*((it, [Column("a", [1])]) for it in names))).sheetnames
    assert found == ["a b c", "x" * 31, "X" * 24, "History (2)", "Sheet", "😀" * 15]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ([Column("a", np.zeros(1_048_576))], "1,048,576 rows"),
        ([Column("a", [1])] * 16_385, "16,385 columns"),
        ([Column("a", ["x" * 32_768])], "32,768 characters"),
    ],
)
def test_what_excel_cannot_hold_is_refused(columns, reason):
    with pytest.raises(InputError, match=f"{reason}.*CSV"):
        written(("big", columns))


def test_results_and_data_are_numbers_with_every_digit(tmp_path):
    dataset = line()
    x, y = (column.values for column in dataset.table.columns[:2])
    values, covariance = np.polyfit(x, y, 1, cov="unscaled")
    sheet = openpyxl.load_workbook(saved(dataset, tmp_path, "results", "xlsx")).active
    head, *rows = sheet.values
    slope, error = (
        next(dict(zip(head, it, strict=True)) for it in rows if it[0] == "b"),
        covariance[0, 0] ** 0.5,
    )
    assert [slope["Value"], slope["Error"]] == pytest.approx([values[0], error], rel=1e-9)
    assert slope["95% high"] == pytest.approx(values[0] + 1.959964 * error)
    assert (slope["Unit"], sheet.freeze_panes) == ("mV/s", "B2")
    sheet = openpyxl.load_workbook(saved(dataset, tmp_path, "data", "xlsx")).active
    found = {title: cells for title, *cells in zip(*sheet.values, strict=True)}
    assert found["U (mV)"] == y.tolist()
    assert found["fit (mV)"] == pytest.approx(np.polyval(values, x))


def test_several_curves_and_peaks_get_sheets_of_their_own(tmp_path):
    book = openpyxl.load_workbook(saved(refitted(features(True)), tmp_path, "results", "xlsx"))
    assert book.sheetnames == ["Results", "Quantities"]
    assert [row[0] for row in book.active.values] == ["Name", "u", "v"]
    x = np.linspace(0, 10, 90)
    y = 3 * np.exp(-((x - 3) ** 2)) + np.exp(-((x - 7) ** 2)) + 0.001 * np.sin(50 * x)
    formula = "a*exp(-(x-m)^2/s^2) + b*exp(-(x-n)^2/w^2)"
    dataset = fitted(measured(x, y), formula, a=3, m=3, s=1, b=1, n=7, w=1)
    sheet = openpyxl.load_workbook(saved(dataset, tmp_path, "results", "xlsx"))["Peaks"]
    assert [row[1] for row in sheet.values] == [
        "Centre (s)",
        *(pytest.approx(c, abs=0.01) for c in (3, 7)),
    ]


def test_tables_with_different_models_get_a_sheet_each(tmp_path):
    runs = [changed(refitted(decay(seed=n)), name=f"run {n}") for n in range(2)]
    OF_PROJECT["project-results"].save(
        together(*runs, changed(line(), name="line")), tmp_path / "a.xlsx"
    )
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["run 0 and 1 more", "line", "Quantities"]
    for sheet, count in zip(book, (2, 1), strict=False):
        head, *rows = sheet.values
        assert len(rows) == count
        assert all(None not in row[: head.index("R²")] for row in rows)
