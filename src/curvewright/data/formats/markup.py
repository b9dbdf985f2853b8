"""XML as a tree, safely, and the tables in XML and HTML as rows of text."""

import re
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from curvewright.data import limits
from curvewright.data.formats.common import FormatError, Text, check_cells, count
from curvewright.data.table import titled

_DEPTH = 100
_ELEMENTS = 2_000_000
"""Each takes a few hundred bytes, however short it is in the file."""
_SHARE_IN_RECORDS = 0.8
"""Of all digits. With less, the records may be mere settings beside the measurement."""


class Sheet(NamedTuple):
    """Cells among which the tables are still to be found, as in any spreadsheet."""

    name: str
    text: str
    """Tab-separated."""
    decimal: str | None = None


def _joined(rows: list[list[str]]) -> str:
    return "\n".join("\t".join(row) for row in rows).replace('"', "″")


def _check_elements(elements: int) -> None:
    if elements > _ELEMENTS:
        raise FormatError(f"it has more than the limit of {_ELEMENTS:,} elements or cells")


class _Builder(TreeBuilder):
    """Leaves out the namespaces, which differ between versions of a format."""

    depth = elements = 0

    def doctype(self, name: str, public: str | None, system: str | None) -> None:
        # Entities are declared there, and they can name other files or multiply without end.
        raise FormatError("it has a DOCTYPE, which is not read")

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self.depth += 1
        self.elements += 1 + len(attributes)
        _check_elements(self.elements)
        if self.depth > _DEPTH:
            raise FormatError(f"its elements are nested more than {_DEPTH} deep")
        return super().start(_local(tag), {_local(key): it for key, it in attributes.items()})

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(_local(tag))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _check_size(text: Text) -> None:
    if sum(map(len, text.pieces)) > limits.WORKBOOK_BYTES:
        raise FormatError(f"it has more than the limit of {limits.WORKBOOK_BYTES // 10**6} MB")


def tree(text: Text) -> Element:
    _check_size(text)
    # The parser goes on to the end of a piece after the builder has refused it.
    if any("<!ENTITY" in piece for piece in text.pieces):
        raise FormatError("it declares entities, which are not read")
    parser = XMLParser(target=_Builder())
    try:
        for at, piece in enumerate(text.ticking()):
            parser.feed(f"\n{piece}" if at else piece.lstrip())
        root: Element = parser.close()
    except ParseError as error:
        raise FormatError(f"it is cut short or damaged at line {error.position[0]}") from error
    return root


def words_in(element: Element | None) -> str:
    """Its text without any formatting."""
    if element is None:
        return ""
    for line_break in element.iter("BR"):
        line_break.text = " "
    return " ".join("".join(element.itertext()).split())


def read_excel(text: Text) -> Iterator[Sheet]:
    """An Index moves on to that row or column, counting from 1."""
    cells = 0
    for sheet in tree(text).iter("Worksheet"):
        rows: list[list[str]] = []
        for row in sheet.iter("Row"):
            text.tick(1)
            if count(row.get("Index", "0"), "row number") > len(rows) + 1:
                rows.append([])
            rows.append([])
            line = rows[-1]
            for cell in row.iter("Cell"):
                before = max(count(cell.get("Index", "0"), "column number") - 1 - len(line), 0)
                after = count(cell.get("MergeAcross", "0"), "merged width")
                check_cells(cells := cells + before + 1 + after)
                line += [*[""] * before, words_in(cell.find("Data")), *[""] * after]
        yield Sheet(sheet.get("Name", ""), _joined(rows), ".")


def read_records(text: Text) -> Iterator[Sheet]:
    """Any other XML, if it is little more than lists of like elements with single values."""
    root = tree(text)
    sheets, cells = [], 0
    for parent in filter(len, root.iter()):
        lists: dict[str, list[Element]] = {}
        for child in parent:
            lists.setdefault(child.tag, []).append(child)
        for tag, records in lists.items():
            if len(records) < 3 or any(len(it) for record in records for it in record):
                continue
            text.tick(1)
            rows = [_fields(record) for record in records]
            names = list(dict.fromkeys(name for row in rows for name in row if row[name]))
            check_cells(cells := cells + len(rows) * len(names))
            columns = [[row.get(name, "") for row in rows] for name in names]
            if sum(map(_is_measured, columns)) > 1:
                header = [name for name, _ in names]
                sheets.append(Sheet(tag, _joined([header, *map(list, zip(*columns, strict=True))])))
    values = (value for it in root.iter() for value in (it.text or "", *it.attrib.values()))
    in_records = sum(_digits(sheet.text.partition("\n")[2]) for sheet in sheets)
    if not sheets or in_records < _SHARE_IN_RECORDS * _digits(" ".join(values)):
        raise FormatError("it is not a plain table, with one element for each row")
    return iter(sheets)


def _fields(record: Element) -> dict[tuple[str, int], str]:
    """By their titles, and by how often each has come before."""
    fields: dict[tuple[str, int], str] = {}
    seen: Counter[str] = Counter()
    for element in (record, *record):
        attributes = dict(element.attrib)
        own = [] if len(element) else [words_in(element)]
        unit = attributes.pop("unit", "") or attributes.pop("units", "") if any(own) else ""
        pairs = [*attributes.items(), *((titled(element.tag, unit), it) for it in own)]
        for title, value in pairs:
            fields[title, seen[title]] = " ".join(value.split())
            seen[title] += 1
    return fields


def _is_measured(cells: list[str]) -> bool:
    """Whether it varies, and has numbers or times in most rows."""
    values = sum(bool(re.fullmatch(r"[-+−]?[\d.][-+\d.,:/eETZ]*(?: \S+)?", it)) for it in cells)
    return 2 * values > len(cells) and len(set(cells)) > 1


def _digits(text: str) -> int:
    return sum(map(text.count, "0123456789"))


class _Tables(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[dict[tuple[int, int], str]] = []
        self.open: list[tuple[dict[tuple[int, int], str], int, int]] = []
        """The cells, the row and the column of each table that has not ended."""
        self.is_in_cell = False
        self.cells = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.tables.append({})
            self.open.append((self.tables[-1], 0, 0))
        if tag in ("table", "tr", "td", "th", "script", "style"):
            self.is_in_cell = tag in ("td", "th") and bool(self.open)
        if not self.open:
            return
        cells, row, column = self.open[-1]
        if tag == "tr":
            self.open[-1] = cells, row + 1, 0
        elif tag in ("td", "th"):
            while (row, column) in cells:
                column += 1
            spans = (
                re.match(r"\d{1,4}", dict(attrs).get(it) or "") for it in ("rowspan", "colspan")
            )
            height, width = (max(int(span[0]), 1) if span else 1 for span in spans)
            self.cells += height * width
            _check_elements(self.cells)
            cells |= {(row + i, column + j): "" for i in range(height) for j in range(width)}
            self.open[-1] = cells, row, column
        else:
            self.handle_data({"br": " ", "sup": "^"}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag in ("table", "tr", "td", "th"):
            self.is_in_cell = False
        if tag == "table" and self.open:
            self.open.pop()

    def handle_data(self, data: str) -> None:
        if self.is_in_cell:
            cells, row, column = self.open[-1]
            cells[row, column] += data


def read_html(text: Text) -> Iterator[Sheet]:
    _check_size(text)
    parser = _Tables()
    try:
        for piece in text.ticking():
            parser.feed(f"{piece}\n")
    except AssertionError as error:  # It is how the parser rejects a damaged declaration.
        raise FormatError("it is damaged") from error
    if parser.open:
        raise FormatError("it is cut short inside a table")
    for number, cells in enumerate(filter(None, parser.tables), 1):
        height, width = (max(place[axis] for place in cells) + 1 for axis in (0, 1))
        _check_elements(height * width)
        cells = {place: " ".join(cell.split()) for place, cell in cells.items()}
        rows = [[cells.get((i, j), "") for j in range(width)] for i in range(height)]
        yield Sheet(f"table {number}", _joined(rows))
