"""The table of formats: how each is recognised, and its reader or the advice that refuses it."""

import re
import zipfile
from collections.abc import Callable, Iterable
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np

from curvewright.data import limits
from curvewright.data.formats import (
    cif,
    emsa,
    jcamp,
    labview,
    markup,
    prism_files,
    touchstone,
    vamas,
    xdi,
    xrdml,
)
from curvewright.data.formats.common import FormatError, Text
from curvewright.data.formats.markup import Sheet
from curvewright.data.options import Doubt
from curvewright.data.progress import Tick
from curvewright.data.table import Table
from curvewright.errors import InputError

_EXPORT = "Export the data as CSV or text from the program that wrote it."
_FROM_PRISM = "In Prism, save it as .pzfx, or choose File > Export for the table."
_UNPACK = "Unpack it, and open the file inside."
_COPY = "Copy the table from it, and paste it here."
_START_LENGTH = 512
_HEAD_LENGTH = 100_000

_Found = Iterable[Table | Sheet | Doubt]


class Format(NamedTuple):
    name: str
    sign: str
    """A pattern that the start of the file matches. For binary files, each byte is a character."""
    read: Callable[[Text], _Found] | None = None
    advice: str = _EXPORT
    suffix: str = ""
    """A pattern of the suffixes that name it even without the sign."""


class Contents(NamedTuple):
    format: str
    tables: list[Table]
    sheets: list[Sheet]
    doubts: tuple[Doubt, ...]


def _xml(root: str) -> str:
    return rf"\s*(?><\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>\s*)*+<(?:\w+:)?{root}"


def _after_comments(mark: str) -> str:
    return rf"(?:\s|{mark}[^\n]*)*+"


_OPTION = r"[ \t]*(?:[kmgt]?hz|[syzhg]|ma|db|ri|r[ \t]*[\d.]+)\b"
_NEVER = "(?!)"

TEXT_FORMATS = (
    Format(
        "JCAMP-DX",
        r"(?:[^\n]*+\n){0,200}?[ \t]*##(?i:JCAMP.?DX|XYDATA|XYPOINTS|PEAK ?TABLE|NTUPLES) *=",
        jcamp.read,
        suffix=r"\.(?:jdx|jcm|jcamp)",
    ),
    Format("LabVIEW measurement", r"\s*LabVIEW Measurement[\t, ]*\n", labview.read),
    Format(
        "Touchstone",
        # A comment such as “# Hz dB” is no option line, so its form and two more are asked for.
        _after_comments("!")
        + rf"(?i:\[version\][ \t]*2|#(?=[^\n]*\b(?:ma|db|ri)\b)(?:{_OPTION}){{3,4}}[ \t]*[!\n])",
        touchstone.read,
        suffix=touchstone.SUFFIX.pattern,
    ),
    Format("EMSA/MAS", r"(?i)\s*#FORMAT\s*:\s*EMSA", emsa.read),
    Format("VAMAS", r"\s*VAMAS Surface Chemical Analysis", vamas.read),
    Format("XDI", r"\s*#\s*XDI/\d", xdi.read),
    Format(
        "CIF",
        _after_comments("#")
        + r"(?i:loop_\s+_\w|data_\S*+"
        + _after_comments("#")
        + r"(?:_\w|loop_|data_\S*\s+[_#l]))",
        cif.read,
        "Export the pattern as two or three columns, such as an .xye file.",
        r"\.(?:mm)?cif",
    ),
    Format("GraphPad Prism", _xml("GraphPadPrismFile"), prism_files.read_xml, _FROM_PRISM),
    Format("XRDML", _xml("xrdMeasurements"), xrdml.read),
    Format("Excel 2003 XML", _xml(r"Workbook\b"), markup.read_excel, "Save it as .xlsx or CSV."),
    Format(
        "HTML",
        rf"(?i)\s*<!DOCTYPE html|{_xml('(?:html|head|meta|body|table)[ >]')}",
        markup.read_html,
        _COPY,
    ),
    Format("mzML", _xml("(?:indexedmzML|mzML|mzXML)")),
    Format("XML", r"\s*<\?xml", markup.read_records, suffix=r"\.xml"),
    # Some instruments only set tags around the header of an ordinary table.
    Format(
        "XML",
        _xml(r"[A-Za-z][^<>]*>(?=.*(?:</|/>))(?!.*\n *[-+\d.]++[\t ,;]++[-+\d.])"),
        markup.read_records,
    ),
    # An object on each line is a log, whose table can be found.
    Format("JSON", r'\s*(?!\{[^\n]*\}[ ,]*\n\s*\S)(?:(?:\[\s*)?\{\s*"|\[\s*\[ *\n)'),
    Format("Rich Text", r"\{\\rtf", advice=_COPY),
)

BINARY_FORMATS = (
    Format("PDF", "%PDF-", advice=_COPY),
    Format("MATLAB", r"MATLAB \d\.\d MAT-file", advice="In MATLAB, save it with writetable."),
    Format("HDF5", r"\x89HDF\r\n", advice="Export the data set as text, as with HDFView or h5py."),
    Format("NetCDF", r"CDF[\x01\x02\x05]"),
    Format("TDMS", r"TDS[mh].\0", advice="Export it as CSV, or have LabVIEW write an .lvm file."),
    Format("Origin", r"CPYU?A \d", advice="In Origin, choose File > Export > ASCII."),
    Format("binary GraphPad Prism", "PCFFGRA", advice=_FROM_PRISM, suffix=r"\.pz[fm]"),
    Format("Bruker OPUS", r"\n\n\xfe\xfe", advice="In OPUS, save it as a data point table."),
    Format("Bruker RAW", r"RAW[124]\.0", advice="Export the scan as an .xy file."),
    Format("SPC", _NEVER, advice="Export it as JCAMP-DX or text.", suffix=r"\.spc"),
    Format("OMNIC", r"Spectral (?:Data|Exte) File\s*\0", advice="In OMNIC, save it as CSV."),
    Format("PerkinElmer", "PEPE2D"),
    Format("JASCO", _NEVER, suffix=r"\.jws"),
    Format("Renishaw WiRE", r"WDF1.\0"),
    Format("BioLogic", "BIO-LOGIC MODULAR FILE", advice="In EC-Lab, export it as text (.mpt)."),
    Format("Axon", r"ABF[ 2].{0,8}\0"),
    Format("Igor Pro", _NEVER, advice="In Igor, save the waves as text.", suffix=r"\.(?:ibw|pxp)"),
    Format("FITS", r"SIMPLE  = {20}T", advice="Export the table as CSV, or the image as TIFF."),
    Format("ROOT", r"root\0"),
    Format("NumPy", r"\x93NUMPY", advice="Write it with numpy.savetxt."),
    Format("Parquet", r"PAR1\x15"),
    Format("SQLite", r"SQLite format 3\0"),
    Format("WAV", r"RIFF.{4}WAVE"),
    Format("JPEG", r"\xff\xd8\xff", advice="JPEG alters the pixels. Use the PNG or TIFF original."),
    Format("compressed", r"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ", advice=_UNPACK),
)

_PRISM_ARCHIVE = Format("GraphPad Prism", "data/sheets/", advice=_FROM_PRISM)
_WORKBOOK = Format("spreadsheet", r"xl/|content\.xml")
ARCHIVES = (
    _WORKBOOK,
    _PRISM_ARCHIVE,
    Format("Word", "word/", advice=_COPY),
    Format("Numbers", r"Index/.*\.iwa", advice="In Numbers, export it to Excel or CSV."),
    Format("zip", "", advice=_UNPACK),
)
"""Each sign is for the name of a file inside."""


def read_binary(file: BinaryIO, suffix: str, tick: Tick) -> Contents | None:
    """None for what is left to others: text, a spreadsheet or an image."""
    start = file.read(_START_LENGTH).decode("latin-1")
    try:
        if start.startswith("PK\x03\x04") and zipfile.is_zipfile(file):
            return _read_archive(file, tick)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):
        return None
    finally:
        file.seek(0)
    # Text files have these suffixes too.
    is_binary = "\0\0\0" in start
    if found := _recognised(BINARY_FORMATS, start, suffix if is_binary else ""):
        raise _refusal(found)
    return None


def _read_archive(file: BinaryIO, tick: Tick) -> Contents | None:
    with zipfile.ZipFile(file) as archive:
        names = [*archive.namelist(), ""]
        found = next(it for it in ARCHIVES if any(re.match(it.sign, name) for name in names))
        if found is _PRISM_ARCHIVE:
            return _contents(found, lambda: prism_files.read_archive(archive, tick))
    if found is not _WORKBOOK:
        raise _refusal(found)
    return None


def read_specified(text: Text) -> Contents | None:
    """None if the text is in none of the formats."""
    head = "\n".join([*text.pieces[:2], ""])[:_HEAD_LENGTH]
    if (found := _recognised(TEXT_FORMATS, head, text.suffix)) is None:
        return None
    if (read := found.read) is None:
        raise _refusal(found)
    return _contents(found, lambda: read(text))


def _recognised(formats: tuple[Format, ...], start: str, suffix: str) -> Format | None:
    by_sign = (it for it in formats if re.match(it.sign, start, re.DOTALL))
    by_suffix = (it for it in formats if it.suffix and re.fullmatch(it.suffix, suffix))
    return next(by_sign, None) or next(by_suffix, None)


def _contents(known: Format, read: Callable[[], _Found]) -> Contents:
    try:
        with np.errstate(all="ignore"):
            found = list(islice(read(), limits.TABLES + 1))
        if len(found) > limits.TABLES:
            raise FormatError(f"it has more than the limit of {limits.TABLES} tables")
    except FormatError as error:
        raise _refusal(known, str(error)) from error
    tables = [each for each in found if isinstance(each, Table) and each.row_count]
    sheets = [each for each in found if isinstance(each, Sheet)]
    if not tables and not any(re.search(r"\d", sheet.text) for sheet in sheets):
        raise _refusal(known, "it holds no table of numbers")
    return Contents(known.name, tables, sheets, tuple(it for it in found if isinstance(it, Doubt)))


def _refusal(known: Format, cause: str = "") -> InputError:
    why = f"but {cause}" if cause else "which Curvewright does not read"
    return InputError(f"It is in the {known.name} format, {why}. {known.advice}")
