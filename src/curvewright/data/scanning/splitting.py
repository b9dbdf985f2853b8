"""Splitting a piece of text into columns of cells."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat, zip_longest
from operator import add, eq
from typing import NamedTuple

from curvewright.data import limits
from curvewright.data.scanning.pieces import count_lines
from curvewright.data.scanning.shapes import shapes_of
from curvewright.errors import InputError

Span = tuple[int, int]

_GLUE = "\x07"
"""Stands for a space that does not separate cells."""
_WORD = r"[^\W\d]\S*"
_HOLDS_TOGETHER = re.compile(
    rf'"[^"\n]*"|^ *(?!(?i:nan?|inf|n/a)\b){_WORD}(?: {_WORD})+(?=[ \t]+[-+−.]?\d)',
    re.MULTILINE,
)
_INNER_SPACE = re.compile(r" (?:(?:±|\+/?-) |[AP]M\b)")
_RUN_TOGETHER = re.compile(r"-(?<=\d-)(?=\d*\.\d+(?![.\d]))")
_REMARK = re.compile(r"[ \t](?<=\d[ \t])[ \t]*# .*")
_TOKEN = re.compile(r"\S+")
_WRAPPED_LINES = 6
_WIDEST_ALIGNED = 1000


class Split(NamedTuple):
    columns: Sequence[Sequence[str]]
    """Short rows are padded with empty cells."""
    widths: list[int] | None
    """The number of cells on each line, or None where no line is short."""


def split_piece(piece: str, separator: str, ruler: str = "") -> Split:
    """One row for each line.

    The separator " " stands for any run of blanks. ``ruler`` is then a full row from elsewhere in
    the text, which shows where a column lies even if it is empty throughout this piece.
    """
    if separator == " ":
        rows = _split_at_blanks(f"{piece}\n{ruler}")[:-1]
    elif '"' in piece:
        rows = _split_quoted(piece.split("\n"), separator)
    elif columns := _split_even(piece, separator):
        return Split(columns, None)
    else:
        return _split_ragged(piece, separator)
    widths = list(map(len, rows))
    _check_width(max(widths))
    return Split(list(zip_longest(*rows, fillvalue="")) or [[""] * len(rows)], widths)


def find_ruler(lines: list[str]) -> str:
    """The fullest row of a table whose columns are aligned with blanks."""
    at = _fullest_row(lines, list(map(str.split, lines)))
    return "" if at is None else lines[at]


def token_spans(line: str) -> list[Span]:
    return [token.span() for token in _TOKEN.finditer(line.expandtabs())]


def _check_width(width: int) -> None:
    if width > limits.COLUMNS:
        raise InputError(f"It has {width:,} columns, and the limit is {limits.COLUMNS:,}.")


def _split_even(piece: str, separator: str) -> list[list[str]] | None:
    """The usual case, in which all lines have as many cells, needs no list for each line."""
    width = piece.partition("\n")[0].count(separator) + 1
    _check_width(width)
    lines = count_lines(piece)
    cells = piece.replace("\n", f"{separator}\n{separator}").split(separator)
    if len(cells) + 1 != lines * (width + 1) or cells[width :: width + 1].count("\n") + 1 != lines:
        return None
    return [cells[column :: width + 1] for column in range(width)]


def _split_ragged(piece: str, separator: str) -> Split:
    lines = piece.split("\n")
    widths = [count + 1 for count in map(str.count, lines, repeat(separator))]
    width = max(widths)
    _check_width(width)
    padding = {own: separator * (width - own + 1) for own in set(widths)}
    cells = "".join(map(add, lines, map(padding.__getitem__, widths))).split(separator)
    return Split([cells[column:-1:width] for column in range(width)], widths)


def _split_quoted(lines: list[str], separator: str) -> list[list[str]]:
    def read(lines: list[str]) -> list[list[str]]:
        try:
            return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return [line.split(separator) for line in lines]

    rows = read(lines)
    if len(rows) == len(lines):
        return rows
    # A quote is open at a line's end: either a cell wraps, or it is a stray, which must not
    # swallow the rows below it.
    opens = re.compile(rf'(?:^|{re.escape(separator)})"[^"]+$')
    closes = re.compile(rf'[^"]*(?<!{re.escape(separator)})"(?:{re.escape(separator)}|$)')
    for at in range(len(lines)):
        last = at
        while lines[at].count('"') % 2 and opens.search(lines[at]):
            below = range(last + 1, min(last + _WRAPPED_LINES, len(lines)))
            last = next((row for row in below if '"' in lines[row]), at)
            if last == at or not closes.match(lines[last]):
                break
            lines[at : last + 1] = [" ".join(filter(None, lines[at : last + 1]))] + [""] * (
                last - at
            )
    return [read([line])[0] for line in lines]


def _split_at_blanks(piece: str) -> list[list[str]]:
    def glue(found: re.Match[str]) -> str:
        words = found[0].lstrip()
        return words.strip('"').replace(" ", _GLUE).ljust(len(words)).rjust(len(found[0]))

    # Searching is slow, and most pieces have nothing but numbers in them.
    if piece.encode(errors="replace").translate(None, b"0123456789.,+-eE \t\n"):
        piece = _REMARK.sub("", piece) if "#" in piece else piece
        if any(sign in piece for sign in "±+M"):
            piece = _INNER_SPACE.sub(lambda found: found[0].replace(" ", _GLUE), piece)
        piece = _HOLDS_TOGETHER.sub(glue, piece)
    piece = _RUN_TOGETHER.sub(" -", piece)
    lines = piece.split("\n")
    rows = list(map(str.split, lines))
    _restore_gaps(lines, rows)
    if _GLUE in piece:
        rows = [[cell.replace(_GLUE, " ") for cell in row] for row in rows]
    return rows


def _restore_gaps(lines: list[str], rows: list[list[str]]) -> None:
    """In aligned columns a gap is only blanks, so a short row's cells are placed by position."""
    if len(set(map(len, rows)) - {0}) < 2:
        return
    fullest = _fullest_row(lines, rows)
    if fullest is None:
        return
    shapes = shapes_of(lines)
    model, width = shapes[fullest], len(rows[fullest])
    for at, row in enumerate(rows):
        if row and row[-1][-1].isdigit():
            if len(row) == width and "  " in shapes[at]:
                model = shapes[at]
            elif len(row) < width and (places := _places(shapes[at], model)):
                cells = dict(zip(places, row, strict=True))
                rows[at] = [cells.get(column, "") for column in range(max(places) + 1)]


def _fullest_row(lines: list[str], rows: list[list[str]]) -> int | None:
    """The row with most cells among those that the usual row is aligned with."""
    widths = [len(row) if row and row[-1][-1].isdigit() else 0 for row in rows]
    having = defaultdict(list)
    for at, width in enumerate(widths):
        if width:
            having[width].append(at)
    # The middle row of each width is the least likely to be from a preamble or a footer.
    typical = {width: where[len(where) // 2] for width, where in having.items()}
    usual = max(having, key=lambda width: len(having[width]), default=0)
    candidates = (typical[width] for width in sorted(typical, reverse=True))
    return next((at for at in candidates if _places(lines[typical[usual]], lines[at])), None)


@lru_cache(maxsize=1024)
def _places(line: str, model: str) -> list[int]:
    """The column of each of a line's cells, or nothing if they are not aligned with the model's."""
    if "  " not in model.strip() or model.count(" ") > _WIDEST_ALIGNED:
        return []
    columns = _anchors(model)
    places = [_place(anchors, columns) for anchors in _anchors(line)]
    is_aligned = -1 not in places and len(set(places)) == len(places)
    return places if is_aligned else []


def _anchors(line: str) -> list[tuple[int, int, int]]:
    """Where each cell starts, ends and has its decimal mark: columns are aligned by one of them."""
    line = line.expandtabs().replace(",", ".")
    return [(a, b, a + len(line[a:b].partition(".")[0])) for a, b in token_spans(line)]


def _place(cell: tuple[int, int, int], columns: list[tuple[int, int, int]]) -> int:
    """The one column that a cell is aligned with, or -1."""
    aligned = [at for at, column in enumerate(columns) if any(map(eq, cell, column))]
    return aligned[0] if len(aligned) == 1 else -1
