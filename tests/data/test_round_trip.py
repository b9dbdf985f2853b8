"""A table that is written in any spelling reads back equal."""

import contextlib
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from curvewright.data.reading import read_file, read_text
from curvewright.data.roles import guess_roles
from curvewright.data.scanning import pieces
from curvewright.errors import InputError

NAMES = [("Time", "s"), ("Drop", "µm"), ("Heat", "°C"), ("Re(Z)", "Ohm"), ("Load", "kN")]
PREAMBLES = [
    [],
    ["My experiment", ""],
    ["# gain 2.5", "# 3 runs"],
    ["Operator: N. N.", "Gain: 4", ""],
]
FOOTERS = [[], ["", ""], ["End of data"], ["", "Points: 12", "Saved 2024-03-01 10:00:00"]]
NUMBER_STYLES = {
    "plain": repr,
    "exponent": "{:.16E}".format,
    "Fortran": lambda value: f"{value:.16E}".replace("E", "D"),
    "signed": "{:+}".format,
    "typeset": lambda value: repr(value).replace("-", "−"),
    "thousands": "{:,}".format,
}


@st.composite
def spelled_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    height, width = draw(st.integers(3, 40)), draw(st.integers(2, 5))
    values = rng.normal(size=(height, width)) * 10.0 ** rng.integers(-2, 7, width)
    values = np.round(values, draw(st.sampled_from([2, 4, 9])))
    separator = draw(st.sampled_from([",", ";", "\t", " ", ", ", "|", "aligned"]))
    style = draw(st.sampled_from(list(NUMBER_STYLES)))
    comma = draw(st.booleans())
    if separator != " " and draw(st.booleans()):
        values[2:-1, 1:][rng.random((height - 3, width - 1)) < 0.15] = np.nan
    quoted = "," in separator and (comma or style == "thousands")
    quoted |= separator != "aligned" and separator != " " and draw(st.booleans())

    def spell(value):
        text = "" if np.isnan(value) else NUMBER_STYLES[style](value)
        return text.translate(str.maketrans(".,", ",.")) if comma else text

    def line(cells):
        if separator == "aligned":
            return "".join(cell.rjust(28) for cell in cells)
        return separator.join(f'"{cell}"' if quoted else cell for cell in cells)

    names = NAMES[:width]
    header = draw(st.sampled_from(["", "{} ({})", "{}[{}]", "{}/{}", "rows"]))
    lines = list(draw(st.sampled_from(PREAMBLES)))
    if header == "rows":
        lines += map(line, zip(*names, strict=True))
    elif header:
        lines.append(line([header.format(*name) for name in names]))
    rows = [line(list(map(spell, row))) for row in values.tolist()]
    if height > 6:
        rows[3:3] = draw(st.sampled_from([[], [""], ["# paused"]]))
    lines += rows + draw(st.sampled_from(FOOTERS))
    text = draw(st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"])).join(lines)
    encodings = ["utf-8", "utf-8-sig", "utf-16"] + ["cp1252"] * (style != "typeset")
    return text.encode(draw(st.sampled_from(encodings))), values, names if header else None


@settings(max_examples=300)
@given(spelled_tables(), st.sampled_from([pieces.PIECE_LENGTH, 1500]))
def test_any_spelling_reads_back_equal(tmp_path_factory, spelled, piece_length):
    content, values, names = spelled
    path = tmp_path_factory.getbasetemp() / "spelled.txt"
    path.write_bytes(content)
    with patch.object(pieces, "PIECE_LENGTH", piece_length):
        reading = read_file(path)
    assert reading.doubt is None
    table = reading.tables[0]
    assert_array_equal(np.transpose([column.values for column in table.columns]), values)
    assert names in (None, [(column.name, column.unit) for column in table.columns])


FRAGMENTS = [
    *[
        "1",
        "2",
        "30",
        "0.5",
        "1,5",
        ",",
        ",",
        ";",
        '"',
        "#",
        "t",
        "V",
        "-",
        ":",
        "=",
        "±",
        "(",
        ")",
        "%",
        "12:30",
        "1/2/2024",
        "inf",
        "nan",
        "1e999",
        "Total",
    ]
]
FRAGMENTS += [" ", "  ", "\t", "\n", "\n", "\n", "\n1,2\n", "\n3 4 5\n", "dt: 2\n", "x,y\n", "5 mV"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join))
def test_any_text_gives_sound_tables_or_a_message(text):
    with contextlib.suppress(InputError):
        for table in read_text(text).tables:
            assert {len(column.values) for column in table.columns} == {table.row_count} != {0}
            assert len({column.name for column in table.columns}) == len(guess_roles(table))
