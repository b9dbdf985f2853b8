"""Finding a text's separator and decimal mark, from a sample of its lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from curvewright.data.options import Doubt
from curvewright.data.progress import Tick
from curvewright.data.scanning.commas import find_halves
from curvewright.data.scanning.kinds import EMPTY, NUMBER, QUANTITY, TEXT, kind_of
from curvewright.data.scanning.pieces import first_lines
from curvewright.data.scanning.shapes import shapes_of
from curvewright.data.scanning.slots import find_slots
from curvewright.data.scanning.splitting import split_piece
from curvewright.data.units import is_unit
from curvewright.errors import InputError

# A separator that never occurs inside numbers or names wins a close contest.
_TRUST = {"\t": 1.06, ";": 1.05, "|": 1.04, ",": 1.02, " ": 1.0, ":": 0.8}
_PLACES_SAMPLED = 8
_SAMPLE_LENGTH = 3000
_SAMPLED_LINES = 30
_COULD_BE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_LABEL = re.compile(r"[^\W\d][^1\t;,]*(?:1+[^1\t;,]*)?")

Line = tuple[int, str]


class DecimalMark(NamedTuple):
    mark: str | None
    doubts: tuple[Doubt, ...] = ()


class _Row(NamedTuple):
    line: int
    cells: list[str]
    shapes: list[str]
    kinds: list[int]


def sample_lines(pieces: list[str], tick: Tick) -> list[Line]:
    """Numbered lines from the start, the end and places between."""
    last, starts = len(pieces) - 1, first_lines(pieces, tick)
    chosen = {round(last * place / _PLACES_SAMPLED) for place in range(_PLACES_SAMPLED + 1)}
    sample: list[Line] = []
    for index in sorted(chosen):
        lines = list(enumerate(pieces[index].split("\n"), starts[index] + 1))
        wanted = min(_SAMPLED_LINES, 3 + len(lines) * _SAMPLE_LENGTH // (len(pieces[index]) + 1))
        if index:
            sample += lines[:wanted]
        else:
            sample += lines[: 4 * wanted] + lines[4 * wanted :: 1 + len(lines) // wanted]
    return sample


def find_separator(sample: list[Line], decimal: str | None) -> DecimalMark:
    """The separator that leaves most digits in cells that are values."""
    text = "\n".join(line for _, line in sample)
    scores = {
        separator: trust * _score(_split(sample, separator))
        for separator, trust in _TRUST.items()
        if separator == " " or separator in text
    }
    best = max(scores, key=scores.__getitem__)
    return _check_comma(sample, decimal) if best == "," else DecimalMark(best)


def find_decimal(sample: list[Line], separator: str) -> DecimalMark:
    """The decimal mark, or None where the numbers use both marks or neither."""
    if separator == "," and (decimal := _among_commas(sample)):
        return decimal
    proven: set[str] = set()
    beside_groups: set[str] = set()
    unclear: list[tuple[int, int, str]] = []
    hundreds = set()
    for row in _table_rows(_split(sample, separator)):
        for column, number in _numbers(row):
            marks = re.findall("[.,]", number)
            if _COULD_BE_THOUSANDS.fullmatch(number):
                unclear.append((row.line, column, number))
            elif marks:
                repeated = marks.count(marks[-1]) > 1
                proven.add({".": ",", ",": "."}[marks[-1]] if repeated else marks[-1])
                beside_groups.update(marks[-1:] if len(set(marks)) > 1 else ())
            elif len(number.lstrip("+-−")) == 3:
                hundreds.add(column)
    if proven or not unclear:
        proven = beside_groups or proven
        return DecimalMark(proven.pop() if len(proven) == 1 else None)

    line, column, number = max(unclear, key=lambda it: ("," in it[2], it[1] in hundreds))
    mark, other = (",", ".") if "," in number else (".", ",")
    # Whole numbers below 1000 in the same column suggest that the mark only groups thousands.
    groups = separator == mark or (column in hundreds and separator != ",")
    if mark == "." and not groups and separator != ";":
        return DecimalMark(".")
    text = (
        f"Line {line}: “{number}” could be {number.replace(mark, '.')} or "
        f"{number.replace(mark, '')}. Choose the decimal mark."
    )
    likelier, other = (other, mark) if groups else (mark, other)
    return DecimalMark(likelier, (Doubt(text, True, {"decimal": other}),))


def _among_commas(sample: list[Line]) -> DecimalMark | None:
    """The comma, if it is the decimal mark as well as the separator."""
    head = [text for at, (line, text) in enumerate(sample, 1) if line == at]
    halves = find_halves(head)
    if not halves or not (halves.is_named or halves.is_evident):
        return None
    if halves.is_named and (halves.is_evident or 2 * len(halves.fractions) == halves.cells):
        return DecimalMark(",")
    text = (
        f"Line {halves.row + 1}: “{head[halves.row][:60]}” could be whole numbers, or have decimal "
        "commas between its separators. Choose the decimal mark."
    )
    return DecimalMark(",", (Doubt(text, True, {"decimal": "."}),))


def _split(sample: list[Line], separator: str) -> list[_Row]:
    try:
        columns, _ = split_piece("\n".join(line for _, line in sample), separator)
    except InputError:
        # Too many columns. If this is the separator, the full reading will say so.
        return _split([(number, line[:_SAMPLE_LENGTH]) for number, line in sample], separator)
    rows = []
    for (line, _), padded in zip(sample, zip(*columns, strict=True), strict=True):
        cells = list(map(str.strip, padded))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            shapes = shapes_of(cells)
            rows.append(_Row(line, cells, shapes, list(map(kind_of, shapes))))
    return rows


def _weight(row: _Row) -> float:
    """The digits that a row accounts for. ``name, value`` lines count for little."""
    values = sum(kind >= NUMBER for kind in row.kinds)
    digits = sum(
        shape.count("1")
        for shape, kind in zip(row.shapes, row.kinds, strict=True)
        if kind >= NUMBER or _LABEL.fullmatch(shape)
    )
    if len(row.cells) == 1:
        return 0.9 * digits * (values if row.kinds[0] != QUANTITY else 0.5)
    if not set(row.cells).isdisjoint(",;"):
        return 0.5 * digits
    leads_with_text = row.kinds[0] not in (EMPTY, NUMBER)
    return digits * (0.2 if values == 1 and leads_with_text else 1)


def _table_rows(rows: list[_Row]) -> list[_Row]:
    """The weightiest set of rows whose values start in the same column."""
    groups: dict[int, list[_Row]] = defaultdict(list)
    for row in rows:
        if max(row.kinds) >= NUMBER:
            filled = [kind >= NUMBER for kind in row.kinds if kind != EMPTY]
            groups[filled.index(True)].append(row)
    return max(groups.values(), key=lambda group: sum(map(_weight, group)), default=[])


def _score(rows: list[_Row]) -> float:
    table = _table_rows(rows)
    if not table:
        return 0
    evenness = Counter(len(row.cells) for row in table).most_common(1)[0][1] / len(table)
    return sum(map(_weight, table)) * (0.7 + 0.3 * evenness)


def _numbers(row: _Row) -> Iterator[tuple[int, str]]:
    for column, (cell, shape, kind) in enumerate(
        zip(row.cells, row.shapes, row.kinds, strict=True)
    ):
        if kind == NUMBER:
            yield column, cell
        elif kind == QUANTITY:
            yield from ((column, cell[slot.number]) for slot in find_slots(shape))


def _check_comma(sample: list[Line], decimal: str | None) -> DecimalMark:
    """``1,5`` is two whole numbers, or one with a decimal comma."""
    rows = _split(sample, ",")
    table = _table_rows(rows)
    lines = dict(sample)
    if decimal == "." or not all(
        re.fullmatch(r"\s*[-+−]?\d+(,\d+([eE][-+]?\d+)?)?[\s;]*", lines[row.line]) for row in table
    ):
        return DecimalMark(",")
    above = [row for row in rows if table and row.line < table[0].line and TEXT in row.kinds]
    pairs = [row for row in table if len(row.cells) == 2]
    if not pairs:
        return DecimalMark(",")
    one_column = DecimalMark(";" if ";" in lines[pairs[0].line] else " ")
    firsts = [float(row.cells[0].replace("−", "-")) for row in pairs]
    is_rising = len(pairs) == len(table) and all(a < b for a, b in pairwise(firsts))
    is_padded = any(re.match(r"0\d", row.cells[1]) for row in pairs)
    names = above[-1].cells if above else []
    if len(names) > 1 and decimal is None:
        # "Mass, g" is one name with its unit.
        has_unit = is_unit(names[-1]) and ", " in lines[above[-1].line]
        if is_rising or not (is_padded or has_unit):
            return DecimalMark(",")
    if decimal == "," or is_padded:
        return one_column
    if is_rising and not above:
        return DecimalMark(",")
    if len(names) == 1 and len(names[0].split()) < 3 and not names[0].endswith("."):
        return one_column
    text = (
        f"Line {pairs[0].line}: “{lines[pairs[0].line].strip()}” could be two numbers, or one "
        "with a decimal comma. Choose the separator or the decimal mark."
    )
    if len(pairs) < len(table):
        return DecimalMark(" ", (Doubt(text, True, {"separator": ","}),))
    return DecimalMark(",", (Doubt(text, True, {"decimal": ","}),))
