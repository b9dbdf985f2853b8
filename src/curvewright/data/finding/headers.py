"""The names and units of a block's columns, from the lines above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.cells import parse_number
from curvewright.data.curves import could_be_replicates
from curvewright.data.finding.blocks import SECTION_MARK, Block
from curvewright.data.options import Doubt
from curvewright.data.scanning.grid import Grid
from curvewright.data.scanning.kinds import (
    ABSENT,
    COMMENT_MARK,
    EMPTY,
    NUMBER,
    QUANTITY,
    TEXT,
    TIME,
)
from curvewright.data.scanning.splitting import token_spans
from curvewright.data.table import titled
from curvewright.data.units import is_unit, split_title, unwrap

_LINES_SEARCHED = 10
_ROWS_JUDGED = 200
_NO_NAME = "\0"
"""Fills the place of a title that cannot be matched with its column."""
_LONGEST_NAME = 150
_INTRODUCTION = re.compile(
    r"^\s*(?:#L |[#%/;! ]*"
    r"(?P<says_so>(?i:(?:data|(?:col(?:umn)?[ _]?)?(?:labels|names|titles|headers?)|columns?"
    r"|fields|variables|format) ?[:=]|(?:the )?(?:\w+ )?columns are:?))?)"
)
# What tells a header from a title or a setting that happens to have as many words.
_QUANTITY = re.compile(
    r"(?i)(?:time|zeit|temp|wave|lambda|freq|energ|angle|theta|dist|pos|length|height|depth|radi"
    r"|mass|weight|volu|voltag|press|force|load|stra?[ie][ns]|veloc|speed|accel|curr|resist|power|field"
    r"|flux|mag|phase|amp|intens|count|signal|abs|trans|conc|dose|rate|resp|dens|err|sigma|value"
    r"|chan|index|step|year|month|day|hour|mean|average|potential|spann|strom|size|width|area)\w*"
)
_SYMBOL = re.compile(r"[^\W\dA-D]\d?|\S*[^\W\d][_(/^]\S+|[a-z][A-Z]\w?")
_PROSE = re.compile(
    r"(?i)of|the|by|from|with|for|and|are|was|to|at|on|here|data|file|version|begin|starts?|end"
    r"|results?|scan|spectrum|series|measurement|experiment|\W*[\d.:/-]+\W*"
)
_RULE = re.compile(r"[-=_*#+|:~\s,;]*|\s*```\w*")
_SETTING = re.compile(
    r"(?i)title|operator|user|owner|comments?|notes?|instrument|model|.*(?:units?|name|type|mode|axis)"
)
# CASSY gives each quantity a name and a symbol: DEF="Time" t / s.
_NAME_AND_SYMBOL = re.compile(r'(?:^DEF=|(?<=\t))"([^"\t]*)" [^\s"]+')
_WORD_AND_UNIT = re.compile(
    r'"[^"]*"|(?:\S*[(\[][^)\]]*[)\]]\S*|\S+)(?: [(\[][^)\]]*[)\]]| / \S+| in \S+)?'
)


@dataclass
class Header:
    """Lists have one entry for each column of the grid."""

    names: list[str]
    units: list[str]
    groups: list[str]
    """What is written above the names, such as the sample that a pair of columns belongs to."""
    rows: list[int] = field(default_factory=list)
    doubts: tuple[Doubt, ...] = ()


def read_header(grid: Grid, block: Block) -> tuple[Header, Block]:
    """The header, and the block without its first row if that turns out to be the header."""
    reader = _HeaderReader(grid, block)
    stack = reader.stack()
    top = int(block.rows[0])
    if reader.numbers_replicates(top) or (not stack and _starts_with_names(grid, block)):
        stack = [(top, grid.cells(top))]
        block = replace(block, rows=block.rows[1:])
    if stack and reader.numbers_replicates(row := stack[0][0]):
        stack = [(row - 1, reader.numbered(grid.cells(row - 1), stack[0][1]))]
    header = Header([""] * grid.width, [""] * grid.width, [""] * grid.width)
    if not stack:
        return replace(header, doubts=_doubt_of_first_row(grid, block)), block

    columns = reader.measured
    at = next((at for at in range(len(stack) - 1) if _are_units(stack[at][1], columns)), None)
    if at == 0 and len({stack[1][1][c] for c in columns}) == 1 < len(columns):
        # Under one title for all columns, single letters are symbols: T, V.
        at = None if all(len(stack[0][1][c]) == 1 for c in columns) else at
    names_row, titles = stack[0 if at is None else at + 1]
    header.rows = [row for row, _ in stack if row >= names_row]
    header.rows += [names_row + 1] if reader.numbers_replicates(names_row + 1) else []
    for column, title in enumerate(titles):
        title = title.replace(_NO_NAME, "")
        header.names[column], header.units[column] = split_title(title)
        if at is not None and (unit := unwrap(stack[at][1][column])).strip("-#"):
            if unit != header.units[column]:
                header.names[column] = title
            header.units[column] = unit
    if names_row > block.top:
        above = grid.cells(names_row - 1)
        # A line of settings, or the same header in other words, titles no groups.
        if not any(it.endswith(":") or it == titles[c] != "" for c, it in enumerate(above)):
            header.groups = above
        # A name that spans two rows of a sheet stands in the upper one.
        for column in columns if len(stack) > 1 and at is None else ():
            if not titles[column]:
                header.names[column], header.units[column] = split_title(stack[1][1][column])
    if _NO_NAME in titles:
        text = f"Line {names_row + 1} has fewer names than there are columns, so they are left off."
        header.doubts = (Doubt(text),)
    return header, block


def cells_above(grid: Grid, block: Block, row: int) -> list[str]:
    """The titles in a line that is known to be a header, placed above their columns."""
    return [cell.replace(_NO_NAME, "") for cell in _HeaderReader(grid, block, row).cells(row)]


def _are_units(cells: list[str], columns: list[int]) -> bool:
    filled = [cells[column] for column in columns if cells[column].strip("-")]
    # These are units too, but far more often the symbols of quantities.
    units = [c for c in filled if (is_unit(c) or unwrap(c) != c) and c not in tuple("URPdG")]
    spelled_out = sum(len(unit) > 1 for unit in units)
    return len(units) > len(filled) / 2 or (spelled_out > 0 and len(units) >= len(filled) / 3 >= 1)


def _starts_with_names(grid: Grid, block: Block) -> bool:
    """Numbers can be names: ``,400,450`` or ``0,1,2`` or ``5 mM,10 mM`` above plain numbers."""
    if len(block.rows) < 3:
        return False
    census = grid.census(block.rows[1:_ROWS_JUDGED])
    columns = [c for c in block.columns if census[NUMBER:, c].any()]
    first = grid.kinds(block.rows[0])[columns]
    is_plain = census[NUMBER, columns] > census[QUANTITY:, columns].sum(axis=0)
    if len(columns) < 2:
        return False
    if (first[is_plain] != NUMBER).all() or (first[is_plain] == QUANTITY).sum() > 1:
        return bool(is_plain.sum() > 1 and (first[is_plain] == QUANTITY).any())
    numbered = [c for c, kind in zip(columns[1:], first[1:], strict=True) if kind == NUMBER]
    if not numbered or (first[int(np.argmax(first[1:] == NUMBER)) + 1 :] != NUMBER).any():
        return False
    values = np.array([grid.numbers(block.rows[:_ROWS_JUDGED], c) for c in numbered[:_ROWS_JUDGED]])
    cells, below = (grid.cells(row) for row in block.rows[:2])
    is_counted = all(cells[c].isdigit() and not below[c].isdigit() for c in numbered)
    is_counted &= len(numbered) > 1 and set(np.diff(values[:, 0])) == {1}
    if first[0] < NUMBER:  # The row has no x.
        is_x_whole = census[NUMBER:, columns[0]].sum() == census[:, 0].sum()
        is_corner = is_x_whole and len(numbered) > 1 and not cells[columns[0]]
        return bool(is_corner or is_counted or _is_apart(values))
    return is_counted and (cells[columns[0]], values[0, 0]) == ("0", 1)


def _doubt_of_first_row(grid: Grid, block: Block) -> tuple[Doubt, ...]:
    """``0,400,450,500`` may be wavelengths above their readings, or a first reading gone wrong."""
    rows, columns = block.rows[:_ROWS_JUDGED], block.columns[1:_ROWS_JUDGED]
    if len(rows) < _LINES_SEARCHED or len(columns) < 2:
        return ()
    values = np.array([grid.numbers(rows, column) for column in columns])
    if abs(np.sign(np.diff(values[:, 0])).sum()) != len(columns) - 1 or not _is_apart(values):
        return ()
    line = int(rows[0]) + 1
    text = (
        f"Line {line}: “{grid.line(line - 1)[:60]}” is far from the numbers below it, and may be "
        "the names of the columns. Choose it as the header row, or choose none."
    )
    return (Doubt(text, is_ambiguity=True, other={"header_row": line}),)


def _is_apart(values: Floats) -> bool:
    """Whether each series starts with a number far outside the range of its others."""
    with np.errstate(all="ignore"):
        low, high = np.fmin.reduce(values[:, 1:], axis=1), np.fmax.reduce(values[:, 1:], axis=1)
        beyond = np.maximum(low - values[:, 0], values[:, 0] - high)
        return bool(np.mean(beyond > 3 * (high - low)) > 0.5)


def names_a_quantity(title: str) -> bool:
    """Whether it has a unit, is a symbol, or has a word such as time or voltage."""
    name, unit = split_title(title)
    words = re.findall(r"[A-Z]?[a-z]+|[^\W\d_]+", name)
    is_symbol = _SYMBOL.fullmatch(name) or is_unit(name)
    return bool(unit or is_symbol or any(map(_QUANTITY.fullmatch, words)))


def _rejoined(words: list[str], line: str) -> list[str]:
    """Titles that were cut at their own comma, as ``Time, s`` and ``V(a,b)`` are."""
    titles = words[:1]
    for word in words[1:]:
        is_open = titles[-1].count("(") > titles[-1].count(")")
        is_spaced = f"{titles[-1]}, {word}" in line and re.search(r",\S", line)
        if is_open or (is_spaced and is_unit(word)):
            titles[-1] += f",{word}" if is_open else f", {word}"
        else:
            titles.append(word)
    return titles


class _HeaderReader:
    def __init__(self, grid: Grid, block: Block, known: int | None = None) -> None:
        self.grid, self.block, self.known = grid, block, known
        self.first = int(block.rows[0])
        census = grid.census(block.rows[:_ROWS_JUDGED])
        self.measured = [c for c in block.columns if census[NUMBER:, c].any()]
        self.used = [c for c in block.columns if census[TEXT:, c].any()]
        self.fields = int(np.count_nonzero(census[ABSENT] < census.sum(axis=0) / 2))

    def stack(self) -> list[tuple[int, list[str]]]:
        """The nearest lines that have a word for most columns, going up."""
        stack: list[tuple[int, list[str]]] = []
        numeric: list[tuple[int, list[str]]] = []
        passed = 0
        for row in range(self.first - 1, max(self.block.top, self.first - _LINES_SEARCHED) - 1, -1):
            if (self.grid.kinds(row) == ABSENT).all() and self.grid.line(row).strip():
                continue  # The rest of a quoted title with a line break in it.
            if _RULE.fullmatch(self.grid.line(row)):
                is_blank = not self.grid.line(row).strip(" \t,;")
                if is_blank and stack and not _are_units(stack[-1][1], self.measured):
                    break
                continue
            cells = self.cells(row)
            is_lowest = not passed and all(_are_units(each, self.measured) for _, each in stack)
            if is_lowest and not _are_units(cells, self.measured[:1]):
                cells = self._spread(cells)
            filled = [column for column in self.measured if cells[column]]
            kinds = self.grid.kinds(row)[filled]
            is_aligned = self.grid.separator != " " or cells == self.grid.cells(row)
            has_values = is_aligned and (kinds == NUMBER).sum() + (kinds == TIME).sum() > 0
            if has_values and 2 * (kinds == TEXT).sum() <= len(filled):
                covers = len(filled) == len(self.measured) > 1 and kinds[0] < NUMBER
                # Two cells are as likely a setting and its value.
                covers &= len(filled) > 2 or bool(stack) or names_a_quantity(cells[filled[0]])
                if covers and (stack or not (passed or self._is_in_a_list(row))):
                    (stack or numeric).append((row, cells))
                if stack:
                    break
            elif self._covers(cells, filled):
                if self._is_setting(row, cells, bool(passed) and not stack, bool(stack)):
                    break
                stack.append((row, cells))
                if (said := _INTRODUCTION.match(self.grid.line(row))) and said["says_so"]:
                    break
                continue
            elif stack:
                break
            passed += 1
            if passed > 2:
                break
        # Units, or one word such as a type's name under every column, need names above them.
        if len(stack) == 1 and not self._is_full(stack[0][1]):
            return numeric
        if len(stack) > 1 and len(words := {stack[0][1][c] for c in self.measured}) == 1:
            word = words.pop()
            is_filler = not is_unit(unwrap(word)) and self._is_full(stack[1][1])
            return stack[is_filler and len(self.measured) > 1 :][:4]
        return stack[:4] or numeric

    def _spread(self, cells: list[str]) -> list[str]:
        """After X, a merged cell's title stands above the first of its replicates alone."""
        spans = self._spans(cells)
        merged = [span for span in spans if len(span) > 1]
        titles = [cells[self.measured[0]], *(cells[span[0]] for span in spans)] if spans else [""]
        if not merged or not all(re.search(r"[^\W\d_]", title) for title in titles):
            return cells
        if len(merged) == 1 and (len(spans) > 1 or len(merged[0]) < 3):
            return cells  # More likely a column was worked out beside the table, and not named.
        is_design = len(merged) == len(spans) > 1
        return self.numbered(cells, cells) if is_design or all(map(self._agree, merged)) else cells

    def _spans(self, cells: list[str]) -> list[list[int]]:
        """The columns from each title to the next, if there is one directly after X."""
        starts = [at for at, column in enumerate(self.measured) if at and cells[column]]
        ends = pairwise([*starts, len(self.measured)]) if starts[:1] == [1] else ()
        return [self.measured[start:stop] for start, stop in ends]

    def _agree(self, columns: list[int]) -> bool:
        rows = self.block.rows[:_ROWS_JUDGED]
        return could_be_replicates(np.array([self.grid.numbers(rows, c) for c in columns]))

    def numbers_replicates(self, row: int) -> bool:
        """Whether a row counts 1, 2, 3 under each merged title of the row above."""
        if row <= self.block.top or len(self.measured) < 3:
            return False
        if self.grid.kinds(row)[self.measured[0]] >= NUMBER:
            return False
        spans, cells = self._spans(self.grid.cells(row - 1)), self.grid.cells(row)
        is_counted = all(cells[c] == str(n) for span in spans for n, c in enumerate(span, 1))
        return is_counted and 0 < len(spans) < len(self.measured) - 1

    def numbered(self, merged: list[str], below: list[str]) -> list[str]:
        titles = [upper or lower for upper, lower in zip(merged, below, strict=True)]
        for span in self._spans(merged):
            name, unit = split_title(merged[span[0]])
            for number, column in enumerate(span, 1) if len(span) > 1 else ():
                titles[column] = titled(f"{name} #{number}", unit)
        return titles

    def _is_full(self, cells: list[str]) -> bool:
        filled = sum(bool(cells[column]) for column in self.measured)
        return filled >= max(min(2, len(self.measured)), len(self.measured) / 2)

    def _covers(self, cells: list[str], filled: list[int]) -> bool:
        if self._is_full(cells):
            return True
        # Columns without a unit leave their place in a row of units empty.
        in_place = filled and len([cell for cell in cells if cell]) <= len(filled) + 1
        return bool(in_place) and all(is_unit(unwrap(cells[column])) for column in filled)

    def _is_in_a_list(self, row: int) -> bool:
        """Whether ``name, 5`` is the last of a list of settings, and so no header."""
        pairs = [(self.grid.kinds(at) > EMPTY).sum() == 2 for at in (row - 1, row)]
        return row > 0 and all(pairs)

    def _is_setting(self, row: int, cells: list[str], is_apart: bool, has_units: bool) -> bool:
        words = [cell for cell in cells if cell]
        if len(words) > 2 or (len(self.used) > len(self.measured) and len(self.used) == 2):
            return False
        if len(words) == 1:
            is_statement = SECTION_MARK.match(words[0]) or re.search("[:=] ", words[0])
            return bool(is_statement) and not is_unit(unwrap(words[0]))
        key, value = words
        is_listed = self._is_in_a_list(row)
        is_dated = key.lower() == "date" and re.search(r"\d{4}|\d[-/.]\d", value)
        if is_dated or key.endswith((":", "=")) or (is_listed and _SETTING.fullmatch(key)):
            return True
        if is_listed and (is_apart or len(self.measured) > 2):
            return not is_unit(unwrap(value))
        is_key = _SETTING.fullmatch(key) or (
            is_listed and not has_units and self._is_in_a_list(row - 1)
        )
        return bool(is_key) and not any(map(names_a_quantity, map(unwrap, words)))

    def cells(self, row: int) -> list[str]:
        """A line's cells, placed above the columns that they name."""
        grid = self.grid
        line, cells = grid.line(row), grid.cells(row)
        words = [cell for cell in cells if cell]
        if set(grid.kinds(row)) <= {ABSENT, NUMBER}:
            return cells
        if grid.separator == " ":
            return self._split(row, line) or [""] * grid.width
        if len(words) > 1:
            return self._aligned(row, line, cells)
        if COMMENT_MARK.match(line) and not line.startswith(grid.separator):
            return self._split(row, line) or [""] * grid.width
        return (len(self.used) > 1 and cells[0] and self._split(row, cells[0])) or cells

    def _placed(self, words: list[str], columns: list[int]) -> list[str]:
        above = dict(zip(columns, words, strict=True))
        return [above.get(column, "").strip('" ,;') for column in range(self.grid.width)]

    def _aligned(self, row: int, line: str, cells: list[str]) -> list[str]:
        """The cells of a line that has the table's separator, but perhaps not as many."""
        grid = self.grid
        if _NAME_AND_SYMBOL.search(line):
            named = _NAME_AND_SYMBOL.sub(r"\1", line).split(grid.separator)
            return (named + [""] * grid.width)[: grid.width]
        if not line.startswith(grid.separator) and (mark := COMMENT_MARK.match(line)):
            cells = [cell.removeprefix(mark[0].strip()).strip() or cell for cell in cells]
        if (said := _INTRODUCTION.match(cells[0])) and said["says_so"] and cells[0][said.end() :]:
            cells[0] = cells[0][said.end() :].strip()
        words = [cell for cell in cells if cell]
        if any(cells[self.fields :]) and len(self.block.columns) == grid.width:
            # Names may be padded with more tabs than the numbers are, or follow a mark.
            readings = [words] if grid.separator == "\t" else []
            readings += [words[1:]] if _INTRODUCTION.fullmatch(words[0]) else []
            readings += [_rejoined(words, line)] if grid.separator == "," else []
            if words[0].lower() == "date" and grid.kinds(self.first)[0] == TIME:
                readings += [words[1:]] if words[1].lower() == "time" else []
            fitting = (each for each in readings if len(each) == len(self.used))
            return self._placed(found, self.used) if (found := next(fitting, None)) else cells
        written = int(np.count_nonzero(grid.kinds(row) != ABSENT))
        if written == self.fields - 1 == self.used[-1] and self._has_row_names(line, words[0]):
            return ["", *cells[:-1]]
        if grid.separator == "\t" and written == len(words) == len(self.used) <= self.used[-1]:
            return self._placed(words, self.used)  # The numbers are padded with more tabs.
        if 2 < written == len(words) < len(self.used) and not (len(self.used) - 1) % (written - 1):
            # Each title may stand for several columns, as S11 does for a size and a phase.
            return [cells[0], *[_NO_NAME] * (self.fields - 1), *cells[self.fields :]]
        return cells

    def _has_row_names(self, line: str, title: str) -> bool:
        """R writes no name above them."""
        is_quoted = self.grid.line(self.first).startswith('"') and line.startswith('"')
        return is_quoted or (0 not in self.measured and names_a_quantity(title))

    def _split(self, row: int, line: str) -> list[str] | None:
        """A line whose titles are parted in some other way than the numbers are."""
        said = _INTRODUCTION.match(line)
        if said is None or len(line) > _LONGEST_NAME * (len(self.used) + 2):
            return None
        line = " " * said.end() + line[said.end() :]
        if SECTION_MARK.match(line) or (line.rstrip().endswith(".") and len(line.split()) > 1):
            return None
        for words in self._ways_to_split(line):
            for columns in self._columns_to_name(line):
                if len(words) == len(columns):
                    is_sure = said["says_so"] or row == self.known
                    is_sure = is_sure or self._are_titles(row, line.strip(), words)
                    return self._placed(words, columns) if is_sure else None
        return None

    def _are_titles(self, row: int, line: str, words: list[str]) -> bool:
        """Whether it is more than chance that a line has a word for each column."""
        is_native = self.grid.separator == " " or COMMENT_MARK.match(self.grid.line(row))
        if any(word.startswith((":", "=")) for word in words) or words[0].endswith((":", "=")):
            return len(words) == 1
        if not is_native and re.search("[:=] ", line):
            return False
        is_parted = re.search(r'  |[\t|"]', line)
        if len(words) == 1 or (is_parted and (is_native or len(words) > 2)):
            return True
        if is_parted:
            return any(map(names_a_quantity, words))
        prose = [word for word in words if _PROSE.fullmatch(word)]
        quantities = sum(names_a_quantity(unwrap(word)) for word in words if word not in prose)
        if prose or not is_native:
            return quantities > max(len(prose), len(words) / 2) or self._is_numbered(words)
        is_last = all(_RULE.fullmatch(self.grid.line(at)) for at in range(row + 1, self.first))
        is_alone = row == self.block.top and is_last and self.grid.separator == " "
        return bool(quantities or is_alone or len(words) > 3)

    def _is_numbered(self, words: list[str]) -> bool:
        """As in ``time 400 450 500``."""
        return len(words) > 2 and all(parse_number(word) is not None for word in words[1:])

    def _columns_to_name(self, line: str) -> Iterator[list[int]]:
        yield self.used
        # Units or arrows in columns of their own have no name, and nor has a row counter.
        if len(self.measured) > 1 and not re.search(r"\D[:=] ", self.grid.line(self.first)):
            yield self.measured
        if line.startswith(('"', "  ")) and self.grid.cells(self.first)[0] in ("0", "1"):
            yield self.used[1:]
        kinds = self.grid.kinds(self.first)
        yield [c for c in self.used if not (c and kinds[c] == kinds[c - 1] == TIME)]
        if self.grid.separator == " ":  # A column may be nothing but dashes.
            yield list(range(self.fields))

    def _ways_to_split(self, line: str) -> Iterator[list[str]]:
        text = line.strip(" \t|")
        if len(self.used) == 1:
            yield [text]
        for separator in (r"\s*\t\s*", r"\s{2,}", r"\s*[,;|]\s*"):
            if len(words := re.split(separator, text)) > 1:
                yield words
        # Tabs that part too many titles or too few cannot be overruled by blanks.
        is_parted = "\t" in text and "\t" not in self.grid.line(self.first)
        if not re.search(r"[:=] ", text) and not (is_parted and text.count("\t") >= len(self.used)):
            yield _WORD_AND_UNIT.findall(text)
            yield text.split()
            yield [word for word in text.split() if word not in "*|"]
            yield self._by_position(line.expandtabs())

    def _by_position(self, line: str) -> list[str]:
        """Give each word to the column that it stands above, if the columns are aligned."""
        model = self.grid.line(self.first)
        columns = token_spans(model)
        if "  " not in model.strip() or "  " not in line.strip():
            return []
        names: list[list[str]] = [[] for _ in columns]
        for start, stop in token_spans(line):
            overlaps = [min(stop, right) - max(start, left) for left, right in columns]
            names[int(np.argmax(overlaps))].append(line[start:stop])
        are_units = all(is_unit(unwrap(word)) for word in line.split())
        return [" ".join(words) for words in names] if all(names) or are_units else []
