"""Which columns of a wide table are replicates of one curve, and which are curves of one family."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby, takewhile

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.cells import parse_number
from curvewright.data.table import Column, Table, looks_monotonic
from curvewright.data.uncertainties import SAMPLE_SIZE, is_mean
from curvewright.data.units import is_unit
from curvewright.data.wells import plate_of, well_of

_MARK = r"(?i:#|(?<![a-z])(?:rep(?:l(?:icate)?)?|repeat|trial|dup(?:licate)?|triplicate)\.?[ _#]?)"
_TAG = r"(?<=:)Y|(?<=[ _(])(?i:exp(?:eriment|t)?|run)\.? ?|(?<!\w)[nN] ?= ?"
"""Like a mark, it is no part of the curve's name. But it leaves the values to decide."""
_NUMBER_LAST = re.compile(
    rf"(?P<stem>.*?)[ _.:(-]*(?:(?P<mark>{_MARK})|{_TAG})?(?P<number>\d{{1,2}})\)?"
)
_ORDINALS = (("a", "b", "c", "d", "e", "f"), ("I", "II", "III", "IV", "V", "VI"))
"""Capital letters are not among them, since they name compounds."""
_NUMBER_FIRST = re.compile(rf"(?P<mark>{_MARK})(?P<number>\d{{1,2}})[ _.:-]+(?P<stem>.+)")
_NO_REPLICATES = re.compile(r"(?i)x|.*\b(?:ch|chan(?:nel)?|col(?:umn)?|sensor|probe|ai|in(?:put)?)")
_SETTING = re.compile(
    r"\[?(?P<name>[^\W\d]\w*)\]?\s*=\s*(?P<number>[-−+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)"
    r"\s?(?P<unit>[^\s,;_()]*)"
)
_AMOUNT = re.compile(
    r"(?P<before>(?:.*[ _=(])?)[-−+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)? ?"
    r"(?P<unit>[^\s\d)]*)(?P<after>.*)"
)
_CONTROL = re.compile(
    r"(?i)(?:.*[ _(])?(?:control|ctrl|kontrolle|vehicle|dmso|untreated|uninhibited"
    r"|(?:no|without|ohne)[ _]\w+)\)?"
)
CONCENTRATION = re.compile(r".?M|.?(?:g|mol)/.?[lL]|%")
_MOST_DISAGREEMENT = 0.35
"""The scatter among replicates, as a share of that of all the values."""
_SYSTEMATIC = 0.5
"""The correlation between neighbouring rows' deviations, above which columns differ by more than
noise."""


def settings_in(name: str) -> dict[str, tuple[float, str]]:
    """The values and units that a header or a file's name states, as in ``I = 5 uM``."""
    found = {}
    for match in _SETTING.finditer(name.replace("_", " ")) if "=" in name else ():
        unit = re.sub(r"\.[A-Za-z]\w*$", "", match["unit"])
        if (value := parse_number(match["number"].replace(",", "."))) is not None:
            found[match["name"]] = value, unit if is_unit(unit) else ""
    return found


def _numbered(name: str) -> tuple[str, int, bool]:
    """The stem, the number, and whether the name says that it is a replicate's."""
    match = _NUMBER_FIRST.fullmatch(name) or _NUMBER_LAST.fullmatch(name)
    stem, _, last = name.rpartition(" ")
    for ordinals in _ORDINALS if stem and match is None else ():
        if (ordinal := last.strip("()")) in ordinals:
            return stem, ordinals.index(ordinal) + 1, False
    if match is None or match["stem"].rstrip().endswith("="):
        return name, 1, False
    return match["stem"], int(match["number"]), bool(match["mark"])


def name_of_replicates(names: Sequence[str]) -> str:
    """What they have in common: A, for A1, A2 and A3."""
    if len(names) < 2:
        return "".join(names)
    if len(stems := {_numbered(name)[0] for name in names}) == 1 and (stem := stems.pop()):
        return stem
    return f"{names[0]} … {names[-1]}" if len(names) > 2 else " and ".join(names)


def quantity_in(names: Sequence[str]) -> str:
    """What several curves measure: the words that end all their names, or begin them."""

    def leading(lists: list[list[str]]) -> list[str]:
        places = zip(*lists, strict=False)
        return [each[0] for each in takewhile(lambda each: len(set(each)) == 1, places)]

    if len(names) == 1:
        return names[0]
    # An amount or a setting names the condition, and a word before a letter names the sample.
    words = [re.split(r"[ _]+", _SETTING.sub("", name).strip()) for name in names]
    ending = [it for it in leading([each[::-1] for each in words])[::-1] if not is_unit(it)]
    is_lettered = all(re.fullmatch(r"(?i)[a-z]|\d+|mean", it) for each in words for it in each[1:])
    common = [it for it in ending if not is_mean(it)] or ([] if is_lettered else leading(words))
    return " ".join(common).strip(" ,;(") or "Response"


def with_control_as_zero(names: Sequence[str]) -> list[str]:
    """“No inhibitor” beside “5 µM” becomes “0 µM”."""
    amounts = [it if it and is_unit(it["unit"]) else None for it in map(_AMOUNT.fullmatch, names)]
    like = next((it for it in amounts if it and CONCENTRATION.fullmatch(it["unit"])), None)
    if like is None or amounts.count(None) != 1:
        return list(names)
    zero = f"{like['before']}0 {like['unit']}{like['after']}"
    pairs = zip(names, amounts, strict=True)
    return [zero if not amount and _CONTROL.fullmatch(name) else name for name, amount in pairs]


@lru_cache(maxsize=16)
def is_family(titles: tuple[str, ...]) -> bool:
    """Whether the headers name one measurement under several conditions."""
    if len(titles) < 2:
        return False
    if plate_of(titles) or all(map(is_mean, titles)):
        return True
    amounts = [_AMOUNT.fullmatch(title) for title in with_control_as_zero(titles)]
    if not all(amounts):
        return False
    is_stated = all(it and ("=" in it["before"] or is_unit(it["unit"])) for it in amounts)
    return is_stated and len({it and (it["before"], it["after"]) for it in amounts}) == 1


def end_of_curves(table: Table, x: int, y: int) -> int:
    """The place of a second column of x with other values. What follows belongs to that one."""

    def first_word(column: Column) -> list[str]:
        return re.findall(r"[^\W\d_]+", column.name.casefold())[:1]

    across, up = table.columns[x], table.columns[y]
    for place, column in enumerate(table.columns[y + 1 :], y + 1):
        is_named = first_word(up) != first_word(across) == first_word(column)
        is_like_x = is_named or (column.unit and up.unit != across.unit == column.unit)
        if is_like_x and column.is_numeric and across.is_numeric:
            is_same = np.array_equal(column.values, across.values, equal_nan=True)
            if not is_same and looks_monotonic(column.values[np.isfinite(column.values)]):
                return place
    return len(table.columns)


def curves_from(table: Table, x: int, y: int, taken: Collection[int]) -> list[list[int]]:
    """The columns of each curve, starting with that of ``y``. ``taken`` ones have other roles."""
    columns, first = table.columns, table.columns[y]
    places = range(y, end_of_curves(table, x, y))
    free = [i for i in places if columns[i].is_numeric and i not in taken]
    if plate_of([columns[i].name for i in free if well_of(columns[i].name)]):
        wells = [[i] for i in free if well_of(columns[i].name)]
        return wells if wells[0] == [y] else [[y]]
    alike = [i for i in free if columns[i].unit == first.unit]
    if sets := _replicate_sets(columns, alike):
        return sets
    for candidates in (alike, [i for i in alike if is_mean(columns[i].name)]):
        if y in candidates and is_family(tuple(columns[i].name for i in candidates)):
            return [[i] for i in candidates]
    return [[y]]


def _replicate_sets(columns: Sequence[Column], free: Sequence[int]) -> list[list[int]]:
    """Columns with one stem and the numbers from 1, whose values bear that out."""
    parts = {i: _numbered(columns[i].name) for i in free}
    by_stem: dict[str, list[int]] = {}
    for i in free:
        by_stem.setdefault(parts[i][0], []).append(i)
    runs = [list(run) for _, run in groupby(free, lambda i: parts[i][0])]
    runs = [run for run in runs if run[-1] - run[0] == len(run) - 1]
    # Those that say what they are need not be neighbours.
    if all(is_marked for _, _, is_marked in parts.values()):
        runs = list(by_stem.values())

    def is_set(run: list[int]) -> bool:
        stem, names = parts[run[0]][0], [columns[i].name for i in run]
        is_counted = [parts[i][1] for i in run] == list(range(1, len(run) + 1))
        # R and pandas tell equal headers apart in this way.
        is_repeated = names == [stem, *(f"{stem}.{count}" for count in range(1, len(run)))]
        return len(run) > 1 and (is_counted or is_repeated) and not _NO_REPLICATES.fullmatch(stem)

    sets = list(filter(is_set, runs))
    if not sets or sets[0][0] != free[0]:
        return []
    step = 1 + len(columns[0].values) // SAMPLE_SIZE
    blocks = [np.array([columns[i].values[::step] for i in each]) for each in sets]
    if all(parts[each[-1]][2] for each in sets):
        return sets
    # Several samples in triplicate are no accident, even where one replicate runs high.
    is_design = len(sets) > 1 and min(map(len, sets)) > 2
    disagreement, correlation = _deviations(blocks)
    if disagreement >= _MOST_DISAGREEMENT:
        return []
    if is_design or correlation < _SYSTEMATIC:
        return sets
    # Three alike are a series of runs, if no replicates. Two are as likely an input and an output.
    return [[i] for each in sets for i in each] if len(sets[0]) > 2 else []


def could_be_replicates(series: Floats) -> bool:
    """Whether the rows of this array agree, going by their values alone."""
    return _deviations([series])[0] < _MOST_DISAGREEMENT


def _deviations(blocks: Sequence[Floats]) -> tuple[float, float]:
    """From each row's mean: their size beside the values' spread, and their serial correlation."""
    masked = [np.ma.masked_invalid(each) for each in blocks]
    deviations = [each - each.mean(axis=0) for each in masked]
    with np.errstate(all="ignore"):
        squares = sum(float(np.sum(each.filled(0) ** 2)) for each in deviations)
        lagged = sum(float(np.sum((each[:, 1:] * each[:, :-1]).filled(0))) for each in deviations)
        values = np.concatenate([each.compressed() for each in masked])
        total = float(np.sum((values - values.mean()) ** 2)) if len(values) else 0.0
    return ((squares / total) ** 0.5, lagged / squares) if squares and total else (1.0, 1.0)
