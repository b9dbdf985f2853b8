import pytest

from curvewright import InputError
from curvewright.data.formats import markup
from tests.data.formats.writing import read, records, titles

ROWS = [(1, 2.5), (2, 4.5), (4, 5.5)]
EXCEL = (
    '<Workbook xmlns:ss="urn:excel"><Worksheet ss:Name="a"><Table>{}</Table></Worksheet></Workbook>'
)


def repeated(template, rows=ROWS):
    return "\n".join(template.format(*row) for row in rows)


def excel_row(a, b):
    return f'<Row><Cell ss:Index="2"><Data>{a}</Data></Cell><Cell><Data>{b}</Data></Cell></Row>'


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (records(*zip(*ROWS, strict=True)), ["t (s)", "U"]),
        ("<run>" + repeated('<p t="{}" U="{}"/>') + "</run>", ["t", "U"]),
        ("<run>" + repeated('<U t="{}" unit="V">{}</U>') + "</run>", ["t", "U (V)"]),
        (EXCEL.format("".join(excel_row(*it) for it in [("t", "U"), *ROWS])), ["t", "U"]),
        (
            "<html><table><tr><td>A layout</table><table><tr><th>t<th>U (m<sup>2</sup>)"
            + repeated("<tr><td>{}<td>&nbsp;<b>{}</b>")
            + "</table>",
            ["t", "U (m^2)"],
        ),
    ],
)
def test_a_plain_table(tmp_path, text, names):
    (table,) = read(tmp_path, text)
    assert titles(table) == names
    assert list(zip(*(column.values for column in table.columns), strict=True)) == ROWS


def test_a_missing_element_leaves_its_own_cell_empty(tmp_path):
    rows = repeated("<p><a>{}</a><b>{}</b><c>{}</c></p>", [(n, 2 * n, n * n) for n in range(1, 7)])
    (table,) = read(tmp_path, f"<run>{rows.replace('<b>6</b>', '')}</run>")
    assert list(table.columns[2].values) == [1, 4, 9, 16, 25, 36]


@pytest.mark.parametrize(
    "rest",
    [
        "<spectrum>" + "12 34 " * 50 + "</spectrum>",
        "<spectrum>" + "AAAAgD8AAABA" * 50 + "</spectrum>",
        repeated("<y>{}</y>", [(n,) for n in range(50)]),
    ],
)
def test_settings_beside_a_packed_measurement_are_not_taken_for_it(tmp_path, rest):
    settings = repeated('<lens number="{}" volts="{}"/>')
    with pytest.raises(InputError, match="XML format, but it is not a plain table"):
        read(tmp_path, f"<run>{settings}{rest}</run>")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE a [<!ENTITY b "1"><!ENTITY c "&b;&b;">]><a>&c;</a>', "declares entities"),
        ('<!DOCTYPE a SYSTEM "other.dtd"><a>1</a>', "DOCTYPE"),
        ("<a>" * 200 + "</a>" * 200, "nested more than"),
        ("<a>" + "<b/>" * 2000 + "</a>", "limit of 1,000 elements"),
        (EXCEL.format('<Row><Cell ss:Index="99999999"/></Row>'), "more than the limit"),
        ('<table><tr><td rowspan="9999" colspan="9999">1</table>', "more than the limit"),
        ("<table><tr><td>1<td>2<tr><td>2<td>", "cut short"),
    ],
)
def test_a_few_bytes_cannot_ask_for_much_memory(tmp_path, monkeypatch, text, words):
    monkeypatch.setattr(markup, "_ELEMENTS", 1000)
    with pytest.raises(InputError, match=words):
        read(tmp_path, text, "a.xml")
