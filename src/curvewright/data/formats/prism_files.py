"""The data tables in Prism's files: XML (.pzfx), and from Prism 10 a zip of JSON and CSV."""

import csv
import io
import json
import zlib
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from curvewright.data import limits
from curvewright.data.formats.common import FormatError, Text, check_cells, quoted
from curvewright.data.formats.markup import tree, words_in
from curvewright.data.formats.prism import EXCLUDED, SUMMARIES, DataSet, PrismTable, tables_of
from curvewright.data.progress import Tick
from curvewright.data.table import Table

_STORED = {
    "y_single": (),
    "y_replicates": (),
    "y_sd": SUMMARIES["SD"],
    "y_se": SUMMARIES["SE"],
    "y_sd_n": SUMMARIES["SDN"],
    "y_se_n": SUMMARIES["SEN"],
    "y_plus_minus": SUMMARIES["low-high"],
    # The archive holds an SD for a CV, and for limits their distances from the mean.
    "y_cv": SUMMARIES["SD"],
    "y_cv_n": SUMMARIES["SDN"],
    "y_high_low": ("above", "below"),
}
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError, RuntimeError, EOFError, OSError)


def read_xml(text: Text) -> Iterator[Table]:
    root = tree(text)
    order = {ref.get("ID"): at for at, ref in enumerate(root.iterfind("TableSequence/Ref"))}
    tables = [element for element in root if element.tag in ("Table", "HugeTable")]
    tables.sort(key=lambda table: order.get(table.get("ID"), len(order)))
    return tables_of(_xml_table(table, text.tick) for table in tables)


def _xml_table(table: Element, tick: Tick) -> PrismTable:
    def data_set(column: Element) -> DataSet:
        tick(1)
        subcolumns = [[_cell(it) for it in own.iter("d")] for own in column.iter("Subcolumn")]
        return DataSet(words_in(column.find("Title")), subcolumns)

    title, form = words_in(table.find("Title")), table.get("YFormat", "replicates")
    if form != "replicates" and form not in SUMMARIES:
        raise FormatError(f"its table {quoted(title)} has the unknown format {quoted(form)}")
    # XAdvancedColumn repeats XColumn, with dates and times as they are shown.
    xs = table.findall("XColumn") or table.findall("XAdvancedColumn")
    return PrismTable(
        title,
        SUMMARIES.get(form, ()),
        [words_in(cell) for cell in table.iterfind("RowTitlesColumn/Subcolumn/d")],
        data_set(xs[0]) if xs else None,
        [data_set(column) for column in table.iterfind("YColumn")],
    )


def _cell(cell: Element) -> str:
    text = words_in(cell)
    return text + EXCLUDED if text and cell.get("Excluded") == "1" else text


def read_archive(archive: ZipFile, tick: Tick) -> Iterator[Table]:
    if sum(it.file_size for it in archive.infolist() if it.filename.endswith((".json", ".csv"))) > (
        limits.WORKBOOK_BYTES
    ):
        raise FormatError(f"its tables unpack to more than {limits.WORKBOOK_BYTES // 10**6} MB")
    tables = []
    try:
        sheets = _json(archive, "document.json")["sheets"].get("data", [])
        for done, sheet in enumerate(dict.fromkeys(sheets)):
            tick(done / len(sheets))
            tables.append(_stored_table(archive, _json(archive, f"data/sheets/{sheet}/sheet.json")))
    except (*_DAMAGE, BadZipFile, zlib.error, csv.Error) as error:
        raise FormatError("it is damaged, or laid out in a way that is not known") from error
    return tables_of(tables)


def _json(archive: ZipFile, name: str) -> Any:
    return json.loads(archive.read(name))


def _title(described: Any) -> str:
    title = described.get("title") or ""
    return str(title["string"] if isinstance(title, dict) else title)


def _stored_table(archive: ZipFile, sheet: Any) -> PrismTable:
    """One CSV file has the row titles, X and every subcolumn, side by side with no header."""
    table, title = sheet["table"], _title(sheet)
    form, x_form = table.get("dataFormat", "y_single"), table.get("xDataSetFormat", "y_single")
    if form not in _STORED or x_form not in ("y_single", "y_error", "series"):
        unknown = x_form if form in _STORED else form
        raise FormatError(f"its table {quoted(title)} has the unsupported format {quoted(unknown)}")
    name = f"data/tables/{table['uid']}/data.csv"
    text = archive.read(name).decode("utf-8-sig") if table.get("dataSets") else ""
    rows = list(csv.reader(io.StringIO(text, newline="")))
    check_cells(len(rows) * max(map(len, rows), default=0))
    columns = ([cell.strip() for cell in column] for column in zip_longest(*rows, fillvalue=""))

    def data_set(key: str, width: int) -> DataSet:
        described = _json(archive, f"data/sets/{key}.json")
        subcolumns = list(islice(columns, width))
        if not width:
            series = described["replicates"][0]
            start, step = float(series["startValue"]), float(series["interval"])
            subcolumns = [[repr(start + step * row) for row in range(len(rows))]]
        elif rows and len(subcolumns) < width:
            raise ValueError("Too few columns.")
        _mark_excluded(described, subcolumns)
        return DataSet(_title(described), subcolumns)

    row_titles = next(columns, []) if table.get("rowTitlesDataSet") else []
    x_width = {"series": 0, "y_single": 1, "y_error": 2}[x_form]
    x = data_set(table["xDataSet"], x_width) if table.get("xDataSet") else None
    width = table["replicatesCount"] if form == "y_replicates" else 1 + len(_STORED[form])
    ys = [data_set(key, width) for key in table.get("dataSets", [])]
    if any(map(any, columns)):
        raise ValueError("Too many columns.")
    return PrismTable(title, _STORED[form], row_titles, x, ys)


def _mark_excluded(described: Any, subcolumns: list[list[str]]) -> None:
    ranges = described.get("replicate ranges") or [
        {"range": at, "replicate": each} for at, each in enumerate(described.get("replicates", []))
    ]
    for each in ranges:
        for cells in each["replicate"].get("cellAttributes") or []:
            if "EXCLUDED" in cells.get("attributes", []):
                for column in (it for span in _spans(each["range"]) for it in subcolumns[span]):
                    for span in _spans(cells["rows"]):
                        column[span] = [cell and cell + EXCLUDED for cell in column[span]]


def _spans(written: object) -> list[slice]:
    """Such as ``0~2``, which includes both ends."""
    ends = (part.split("~") for part in str(written).split(","))
    return [slice(int(each[0]), int(each[-1]) + 1) for each in ends]
