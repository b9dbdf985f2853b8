import datetime

import openpyxl
import pytest
import xlwt

from curvewright.data.reading import read_file, read_tables
from curvewright.errors import Cancelled, InputError
from tests.data.test_reading import check


@pytest.fixture(params=["xls", "xlsx"])
def saved(request, tmp_path):
    """Saves rows as a sheet. ``style`` is the number format of the first column."""
    path = tmp_path / f"book.{request.param}"

    def save(rows, style="General"):
        old, new = xlwt.Workbook(), openpyxl.Workbook()
        sheet, styles = old.add_sheet("Sheet"), [style] + ["General"] * 20
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                sheet.write(down, across, cell, xlwt.easyxf(num_format_str=styles[across]))
                new.active.cell(down + 1, across + 1, cell).number_format = styles[across]
        (old if request.param == "xls" else new).save(path)
        return path

    return save


def test_the_table_is_found_among_the_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Mass:", "5 mg"])
    book.active.append(["Factor:", 0.002])
    book.create_sheet("Empty")
    sheet = book.create_sheet("Cooling")
    sheet.append([None, "When", "Lap", "T\n(°C)", "Remark"])
    for minute, reading in enumerate([80.125, "70,5", 1e-20]):
        when = datetime.datetime(2024, 3, 1, 9, minute)
        sheet.append([None, when, datetime.timedelta(hours=20 * minute), reading, f"a\t{minute}b"])
    book.save(tmp_path / "book.xlsx")
    table, _ = read_tables(tmp_path / "book.xlsx")
    expected = {"When (s)": [0, 60, 120], "Lap (s)": [0, 72000, 144000]}
    check(table, expected | {"T (°C)": [80.125, 70.5, 1e-20], "Remark": ["a 0b", "a 1b", "a 2b"]})


@pytest.mark.parametrize(
    ("style", "days", "zero"),
    [
        ("dd.mm.yyyy", [45352, 45353, 45400], 45352),
        ("yyyy-mm-dd hh:mm", [45352.75, 45353, 45353.125], 45352.75),
        ("hh:mm:ss", [0.25, 0.5, 0.625], 0.25),
        ("h:mm", [0.5, 1, 2.5], 0),
        ("[h]:mm:ss", [0.5, 1, 2.5], 0),
        ("mm:ss.0", [0, 1.1 / 86400, 2.2 / 86400], 0),
    ],
)
def test_date_cells_become_seconds(saved, style, days, zero):
    (table,) = read_tables(saved([["t", "N"], *([day, 7] for day in days)], style))
    check(table, {"t (s)": [(day - zero) * 86400 for day in days], "N": [7] * 3})


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12,345", "1,234.5", 870], [12345, 1234.5, 870]),
        (["12.345", "9.876,5", 870.125], [12345, 9876.5, 870.125]),
        (["1,125", "2,5", 3.125], [1.125, 2.5, 3.125]),
        (["1.125", "2.250", 3.5], [1.125, 2.25, 3.5]),
    ],
)
def test_numbers_stored_as_text_are_read_as_in_a_text_file(saved, cells, numbers):
    (table,) = read_tables(saved([["t", "N"], *enumerate(cells)]))
    check(table, {"t": [0, 1, 2], "N": numbers})


def test_text_that_could_have_either_mark_is_named_and_can_be_settled(saved):
    path = saved([["t", "N"], [0.5, "12,345"], [1.5, "9,876"]])
    with pytest.raises(InputError, match="Line 2: “12,345”"):
        read_tables(path)
    assert read_file(path).options.decimal is not None
    check(read_tables(path, decimal=".")[0], {"t": [0.5, 1.5], "N": [12345, 9876]})
    check(read_tables(path, decimal=",")[0], {"t": [0.5, 1.5], "N": [12.345, 9.876]})


def test_pages_side_by_side_are_tables_of_their_own(saved):
    left = [["p", "V"], *([n, n * n] for n in range(7))]
    right = [["Fit", None], [None, None], ["d", "S"], *([n, 5 - n] for n in range(5))]
    first, second = read_tables(saved([[*a, "|", *b] for a, b in zip(left, right, strict=True)]))
    check(first, {"p": range(7), "V": [n * n for n in range(7)]})
    check(second, {"d": range(5), "S": [5, 4, 3, 2, 1]})


def test_cancel(saved):
    def stop(_):
        raise Cancelled

    with pytest.raises(Cancelled):
        read_file(saved([[1, 2], [3, 4]]), progress=stop)


def test_a_sheet_with_a_cell_far_away_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="limit is 20,000,000"):
        read_file(tmp_path / "book.xlsx")


@pytest.mark.parametrize("rows", [[[1, 2.1], [2, 4.2]], [[f"S{n}", 1.5 * n] for n in range(30)]])
def test_a_small_table_on_a_sheet_of_its_own_is_still_offered(tmp_path, rows):
    book = openpyxl.Workbook()
    run = book.create_sheet("Run")
    for row in [["t", "y"], *([n, n * n] for n in range(500))]:
        run.append(row)
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert [table.row_count for table in read_tables(tmp_path / "book.xlsx")] == [500, len(rows)]
