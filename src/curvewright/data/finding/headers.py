"""The names and units of a block's columns, from the lines above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from curvewright.data.finding.blocks import SECTION_MARK, Block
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
_LONGEST_NAME = 150
_INTRODUCTION = re.compile(
    r"^\s*(?:#L |[#%/;! ]*"
    r"(?i:(?:data|columns?|fields|variables|labels) ?[:=]|(?:the )?(?:\w+ )?columns are:?)?)"
)
_SPACED_NAMES = re.compile(r"(?!.*:).*(?:  | \| )")
_RULE = re.compile(r"[-=_*#+|:~\s,;]*|\s*```\w*")
_SETTING = re.compile(
    r"title|date|operator|user|owner|comments?|notes?|instrument|model|.*(?:units?|name|type|mode)"
    r"|.*[:=]",
    re.IGNORECASE,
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


def read_header(grid: Grid, block: Block) -> tuple[Header, Block]:
    """The header, and the block without its first row if that turns out to be the header."""
    reader = _HeaderReader(grid, block)
    stack = reader.stack()
    if not stack and _starts_with_names(grid, block):
        stack = [(int(block.rows[0]), grid.cells(block.rows[0]))]
        block = replace(block, rows=block.rows[1:])
    header = Header([""] * grid.width, [""] * grid.width, [""] * grid.width)
    if not stack:
        return header, block

    columns = reader.measured
    at = next((at for at in range(len(stack) - 1) if _are_units(stack[at][1], columns)), None)
    if at == 0 and len({stack[1][1][c] for c in columns}) == 1 < len(columns):
        # Under one title for all columns, single letters are symbols: T, V.
        at = None if all(len(stack[0][1][c]) == 1 for c in columns) else at
    names_row, titles = stack[0 if at is None else at + 1]
    header.rows = [row for row, _ in stack if row >= names_row]
    for column, title in enumerate(titles):
        header.names[column], header.units[column] = split_title(title)
        if at is not None and (unit := unwrap(stack[at][1][column])).strip("-#"):
            if unit != header.units[column]:
                header.names[column] = title
            header.units[column] = unit
    if names_row > block.top:
        header.groups = grid.cells(names_row - 1)
        # A name that spans two rows of a sheet stands in the upper one.
        for column in columns if len(stack) > 1 and at is None else ():
            if not titles[column]:
                header.names[column], header.units[column] = split_title(stack[1][1][column])
    return header, block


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
    first, second, last = (grid.kinds(row)[block.columns] for row in block.rows[[0, 1, -1]])
    plain = np.flatnonzero((second == NUMBER) & (last == NUMBER))
    if len(plain) < 2:
        return False
    if (first[plain] != NUMBER).all() or (first[plain] == QUANTITY).sum() > 1:
        return bool((first[plain] == QUANTITY).any())
    cells, below = ([grid.cells(row)[block.columns[at]] for at in plain] for row in block.rows[:2])
    if not cells[0]:
        return len(plain) > 2 and all(cells[1:])
    counts = cells == [str(number) for number in range(len(cells))]
    return counts and len(plain) > 2 and not any(cell.isdigit() for cell in below)


class _HeaderReader:
    def __init__(self, grid: Grid, block: Block) -> None:
        self.grid, self.block = grid, block
        self.first = int(block.rows[0])
        census = grid.census(block.rows[:200])
        self.measured = [c for c in block.columns if census[NUMBER:, c].any()]
        self.used = [c for c in block.columns if census[TEXT:, c].any()]
        self.fields = int(np.count_nonzero(census[ABSENT] < census.sum(axis=0) / 2))

    def stack(self) -> list[tuple[int, list[str]]]:
        """The nearest lines that have a word for most columns, going up."""
        stack: list[tuple[int, list[str]]] = []
        numeric: list[tuple[int, list[str]]] = []
        passed = 0
        for row in range(self.first - 1, max(self.block.top, self.first - _LINES_SEARCHED) - 1, -1):
            if _RULE.fullmatch(self.grid.line(row)):
                is_blank = not self.grid.line(row).strip(" \t,;")
                if is_blank and stack and not _are_units(stack[-1][1], self.measured):
                    break
                continue
            cells = self._cells(row)
            if row == self.first - 1 and not _are_units(cells, self.measured[:1]):
                cells = self._spread(cells)
            filled = [column for column in self.measured if cells[column]]
            kinds = self.grid.kinds(row)[filled]
            is_aligned = self.grid.separator != " " or cells == self.grid.cells(row)
            has_values = is_aligned and (kinds == NUMBER).sum() + (kinds == TIME).sum() > 0
            if has_values and 2 * (kinds == TEXT).sum() <= len(filled):
                covers = len(filled) == len(self.measured) > 1 and kinds[0] < NUMBER
                if covers and (stack or not (passed or self._is_in_a_list(row))):
                    (stack or numeric).append((row, cells))
                if stack:
                    break
            elif self._covers(cells, filled):
                if self._is_setting(row, cells, bool(passed) and not stack):
                    break
                stack.append((row, cells))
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
        starts = [at for at, column in enumerate(self.measured) if cells[column]]
        widths = np.diff([*starts, len(self.measured)]).tolist()
        if starts[:2] != [0, 1] or len(starts) < 3 or min(widths[1:]) < 2:
            return cells
        if not all(re.search(r"[^\W\d_]", cells[self.measured[at]]) for at in starts):
            return cells
        spread = list(cells)
        for start, width in zip(starts[1:], widths[1:], strict=True):
            name, unit = split_title(cells[self.measured[start]])
            for number, column in enumerate(self.measured[start : start + width], 1):
                spread[column] = titled(f"{name} #{number}", unit)
        return spread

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

    def _is_setting(self, row: int, cells: list[str], is_apart: bool) -> bool:
        words = [cell for cell in cells if cell]
        if len(words) > 2 or (len(self.used) > len(self.measured) and len(self.used) == 2):
            return False
        if len(words) == 1:
            is_statement = SECTION_MARK.match(words[0]) or re.search("[:=] ", words[0])
            return bool(is_statement) and not is_unit(unwrap(words[0]))
        is_apart |= len(self.measured) > 2
        is_date = words[0].lower() == "date" and TIME in self.grid.kinds(self.first)
        is_key = bool(_SETTING.fullmatch(words[0])) and not is_date
        return is_key or (is_apart and self._is_in_a_list(row) and not is_unit(unwrap(words[1])))

    def _cells(self, row: int) -> list[str]:
        """A line's cells, placed above the columns that they name."""
        grid = self.grid
        line = grid.line(row)
        cells = grid.cells(row)
        mark = COMMENT_MARK.match(line) if not line.startswith(grid.separator) else None
        if grid.separator != " " and sum(map(bool, cells)) > 1:
            if _NAME_AND_SYMBOL.search(line):
                named = _NAME_AND_SYMBOL.sub(r"\1", line).split(grid.separator)
                return (named + [""] * grid.width)[: grid.width]
            if mark:
                cells = [cell.removeprefix(mark[0].strip()).strip() or cell for cell in cells]
            lacks_one = (grid.kinds(row) != ABSENT).sum() == self.fields - 1 == self.used[-1]
            # R writes no name above its row names.
            if lacks_one and grid.line(self.first).startswith('"') and line.startswith('"'):
                return ["", *cells[:-1]]
            # Names may be padded with more tabs than the numbers are.
            is_padded = grid.separator == "\t" and any(cells[self.fields :])
            if not (is_padded and sum(map(bool, cells)) == len(self.used)):
                return cells
            line = "\t".join(cells)
        elif set(grid.kinds(row)) <= {ABSENT, NUMBER} or (
            grid.separator != " " and not mark and not _SPACED_NAMES.match(line.strip())
        ):
            return cells
        blank = [""] * grid.width
        if len(line) > _LONGEST_NAME * (len(self.used) + 2):
            return blank
        line = _INTRODUCTION.sub(lambda found: " " * len(found[0]), line)
        if SECTION_MARK.match(line) or (line.rstrip().endswith(".") and len(line.split()) > 1):
            return blank
        for words in self._ways_to_split(line):
            for columns in self._columns_to_name(line):
                if len(words) == len(columns):
                    for column, word in zip(columns, words, strict=True):
                        blank[column] = word.strip('" ')
                    return blank
        return blank

    def _columns_to_name(self, line: str) -> Iterator[list[int]]:
        yield self.used
        # Units or arrows in columns of their own have no name, and nor has a row counter.
        if len(self.measured) > 1 and not re.search(r"\D[:=] ", self.grid.line(self.first)):
            yield self.measured
        if line.startswith(('"', "  ")) and self.grid.cells(self.first)[0] in ("0", "1"):
            yield self.used[1:]
        kinds = self.grid.kinds(self.first)
        yield [c for c in self.used if not (c and kinds[c] == kinds[c - 1] == TIME)]

    def _ways_to_split(self, line: str) -> Iterator[list[str]]:
        text = line.strip(" \t|")
        if len(self.used) == 1:
            yield [text]
        for separator in (r"\s*\t\s*", r"\s{2,}", r"\s*[,;|]\s*"):
            if len(words := re.split(separator, text)) > 1:
                yield words
        if not re.search(r"[:=] ", text):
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
