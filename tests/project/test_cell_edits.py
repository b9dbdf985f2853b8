import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.project.dataset import Dataset
from curvewright.project.edits import cell_edits, plot_edits
from curvewright.project.edits.cell_edits import (
    CellRange,
    NotANumberError,
    paste,
    sort_rows,
    type_cell,
)
from curvewright.project.edits.column_edits import add_computed, empty_dataset, insert_column
from curvewright.project.table import cell_text, layout
from curvewright.project.table.cell_text import block_text, decimal_mark, numbers_in, split_block
from tests.project.tables import arrhenius, fitted, roles, values


def at(row, column):
    return CellRange(np.array([row]), [column])


@given(
    st.lists(st.tuples(st.floats(), st.text("a'\"=+-@ \t\n1,é", max_size=5)), min_size=1),
    st.sampled_from(".,"),
)
def test_a_copied_block_pastes_back_equal(rows, decimal):
    numbers, words = (np.array(each) for each in zip(*rows, strict=True))
    columns = [Column("x", numbers), Column("w", words)]
    cells = split_block(block_text(columns, np.arange(len(rows)), decimal=decimal))
    read, unread = numbers_in(cells[0], decimal_mark(cells[0].tolist(), decimal))
    assert np.array_equal(read, numbers, equal_nan=True)
    assert not unread.any()
    assert cells[1].tolist() == words.tolist()


def test_copied_text_is_no_formula_to_a_spreadsheet():
    columns = [
        Column("=A1", np.array(["=1+1", " @x", "-y", "ok"])),
        Column("n", [-1, -np.inf, 0.5, 2]),
    ]
    text = block_text(columns, np.arange(4), titles=True)
    assert text == "'=A1\tn\n'=1+1\t-1\n' @x\t−inf\n'-y\t0.5\nok\t2\n"


@pytest.mark.parametrize(
    ("text", "local", "expected"),
    [
        ("1,5\r\n2,250\r\n", ".", [1.5, 2.25]),
        ("1,250\n350.5\n", ",", [1250, 350.5]),
        ("1,250\n3.5\n", ",", [1.25, 3.5]),
        ("1,250\n2,500\n", ",", [1.25, 2.5]),
        ("1.250\n2.500\n", ",", [1.25, 2.5]),
        ("1.250\n2.500,5\n", ".", [1250, 2500.5]),
        ("1\n\n−3\n", ".", [1, np.nan, -3]),
    ],
)
def test_pasted_numbers_are_read_as_they_were_meant(text, local, expected):
    dataset, _ = paste(empty_dataset(), text, at(0, 0), local)
    assert np.array_equal(values(dataset, "x"), expected, equal_nan=True)


def test_a_paste_grows_the_table_and_takes_headers_as_names():
    dataset, note = paste(arrhenius(2), "who\tU (V)\nAda\t1\nBo\t2\nCy\t3\n", at(0, 3))
    assert [column.title for column in dataset.table.columns[3:]] == ["who", "U (V)"]
    assert (values(dataset, "U").tolist(), note) == ([1, 2, 3], "")
    assert np.isnan(values(dataset, "T")[2])


def test_lines_of_a_csv_file_paste_as_columns():
    dataset, _ = paste(arrhenius(2), "1.5, 2.5\n3.5, 4.5\n", at(2, 0))
    assert values(dataset, "I")[2:].tolist() == [2.5, 4.5]


def test_dates_pasted_as_labels_stay_as_they_are():
    dataset, _ = paste(arrhenius(2), "2024-01-05\n2024-01-06\n", at(0, 3))
    assert values(dataset, "run").tolist() == ["2024-01-05", "2024-01-06"]


def test_a_comma_that_could_go_either_way_is_pointed_out():
    assert "“1,250” was read as 1250" in paste(arrhenius(2), "1,250\n7\n", at(0, 0), ".")[1]


def test_one_value_fills_the_selection():
    dataset, _ = paste(arrhenius(3), "7\n", CellRange(np.array([0, 2]), [1, 2]))
    assert (values(dataset, "dI") == 7).tolist() == [True, False, True]


def test_whole_rows_paste_over_computed_columns():
    dataset = add_computed(arrhenius(2), "2*T")
    dataset, _ = paste(dataset, block_text(dataset.table.columns, np.array([0])), at(2, 0))
    assert values(dataset, "2*T").tolist() == [500, 800, 500]
    with pytest.raises(InputError, match="is computed"):
        type_cell(dataset, 0, 4, "1")


def test_pasted_headers_leave_computed_columns_their_names():
    dataset = add_computed(arrhenius(2), "ln(I)")
    dataset, _ = paste(dataset, "who\ta\tb\nAda\t1\t2\n", at(0, 3))
    assert layout.names_of(dataset)[3:] == ["who", "ln(I)", "σ(ln(I))"]


def test_a_slip_never_turns_numbers_into_text():
    with pytest.raises(NotANumberError, match=r"“1\.o5” is not a number"):
        type_cell(arrhenius(), 0, 1, "1.o5")
    dataset, note = paste(arrhenius(), "1\n1_0\n3\n", at(0, 1))
    assert "“1_0” in row 2" in note
    assert np.isnan(values(dataset, "I")[1])


def test_an_empty_unused_column_takes_text_as_labels():
    dataset = type_cell(insert_column(empty_dataset(), 3, "who"), 0, 3, "Ada")
    assert roles(dataset)["who"] == Role.LABEL


def test_the_error_column_of_a_typed_table_counts_once_it_has_a_number():
    dataset = type_cell(type_cell(empty_dataset(), 0, 0, "1"), 0, 1, "2")
    assert Role.SIGMA_Y not in dataset.roles
    assert roles(type_cell(dataset, 0, 2, "0.1"))["σ"] == Role.SIGMA_Y


def test_sorting_keeps_rows_whole_with_their_exclusions():
    start = fitted(plot_edits.set_excluded(arrhenius(12), np.array([1]), True))
    dataset = sort_rows(start, 3)
    for name in layout.names_of(start):
        assert values(dataset, name).tolist() == values(start, name).tolist()[::-1]
    assert np.flatnonzero(dataset.excluded).tolist() == [10]
    assert dataset.fit.runs[0].setup.members[0].series is dataset.series


@pytest.mark.parametrize("descending", [False, True])
def test_empty_cells_sort_last(descending):
    assert np.isnan(values(sort_rows(type_cell(arrhenius(), 3, 0, ""), 0, descending), "T")[-1])


def test_a_block_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(cell_text, "MAX_CELLS", 1000)
    with pytest.raises(InputError, match="at most"):
        split_block("1\n" * 500 + "\t" * 500)


def test_many_labels_sort_as_a_few_do():
    numbers = np.random.default_rng(0).integers(0, 6000, 10_000)
    labels = Column("label", np.array([f"run {number}" if number else "" for number in numbers]))
    table = Table((labels, Column("row", np.arange(len(numbers)))))
    after = cell_edits.sort_rows(Dataset.of("", table, (Role.LABEL, Role.NONE)), 0)
    expected = np.argsort(np.where(numbers, numbers, np.inf), kind="stable")
    assert np.array_equal(after.table.columns[1].values, expected)
