"""The number that varies from name to name, such as the 4.2 K of ``decay_4.2K.csv``."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curvewright.data.scales import CELSIUS, FAHRENHEIT, standard_spelling
from curvewright.data.table import Column
from curvewright.data.units import conversion, is_unit

_SUFFIX = re.compile(r"(?:\.[A-Za-z][A-Za-z0-9]{0,4})+$")
_NUMBER = re.compile(
    r"(?P<label>[^\W\d_]*)(?P<gap>[\s_=(\[-]*?)(?P<sign>[-−+]?)"
    r"(?P<digits>[0-9]+(?:[.,p][0-9]+)?(?:[eE][-+]?[0-9]{1,2}(?![0-9]))?)"
    r"(?=(?P<space>[ _]?)(?P<unit>(?:°|%|[^\W\d_])*)(?P<next>.?))"
)
_MINUS_WORD = re.compile(r"(?:minus|neg|m)$")
_COUNTER = re.compile(r"(?i)|run|scan|file|data|sample|trial|rep|no|nr|n|v|ch|col|column|y")
_SYMBOLS = {
    **dict.fromkeys(("K", "mK", CELSIUS, FAHRENHEIT), "T"),
    **dict.fromkeys(("T", "mT", "G", "Oe"), "B"),
    **dict.fromkeys(("Hz", "kHz", "MHz", "GHz"), "f"),
    **dict.fromkeys(("ms", "s", "min", "h"), "t"),
}
"""What to call a quantity that only its unit names."""
_SETTING = re.compile(
    r'(?m)^[\ufeff#%!/;" \t]*(?P<label>[^\W\d_][\w ]{0,29}?)(?: ?[(\[][^)\]\n]{0,12}[)\]])?'
    r'[" ]*[:=,;\t][" \t]*(?P<number>[-+]?[0-9]+(?:\.[0-9]+)?)'
)
"""A line of a file's header, such as ``# Temperature: 20 C``."""
_HEADER_LETTERS = 4096
_FILES_ASKED = 5


class _Found(NamedTuple):
    label: str
    dash: bool
    """Whether a hyphen stands before it that may be a minus or only a separator."""
    value: float
    unit: str


def _numbers_in(name: str) -> list[_Found]:
    found: list[_Found] = []
    stem = _SUFFIX.sub("", name)
    for match in _NUMBER.finditer(stem):
        label, gap, unit = match["label"], match["gap"], match["unit"]
        value = float(re.sub("[,p]", ".", match["digits"]))
        # After a gap, a word with a number of its own is that number's label, as in 3_T5.
        is_label = match["space"] and (match["next"].isdecimal() or match["next"] in ("=", "-"))
        unit = unit if is_unit(unit) and not is_label else ""
        if found and found[-1].unit == label:
            label = ""
        is_apart = bool(gap) or match.start("sign") == 0 or stem[match.start("sign") - 1] in "/\\"
        is_minus = match["sign"] == "−" or (match["sign"] == "-" and is_apart)
        dash = match["sign"] == "-" and (not is_apart or gap.endswith("-"))
        if not gap and not match["sign"] and (word := _MINUS_WORD.search(label)):
            is_word = word[0] != "m" or len(label) <= 2
            label, dash = (label[: word.start()], True) if is_word else (label, False)
        found.append(_Found(label, dash, -value if is_minus else value, unit))
    return found


def numbers_in(names: Sequence[str]) -> list[Column]:
    """Each number that varies, the likeliest first, and lastly the names' positions.

    A name that lacks the number has NaN. Units that differ by a prefix are converted.
    """
    families: list[str] = []
    groups: dict[tuple[str, int], dict[int, _Found]] = defaultdict(dict)
    for row, name in enumerate(names):
        seen: Counter[str] = Counter()
        for each in _numbers_in(name):
            family = next((unit for unit in families if conversion(each.unit, unit)), None)
            if family is None:
                families.append(family := each.unit)
            groups[family, seen[family]][row] = each
            seen[family] += 1
    columns = [
        _column(group, len(names)) for group in groups.values() if 2 * len(group) > len(names)
    ]
    varying = [each for each in columns if _distinct(each) > 1]
    varying.sort(key=lambda each: (not each.unit, _is_counter(each), -_distinct(each)))
    return [*varying, Column("position", np.arange(1, len(names) + 1))]


def named_by_files(numbers: Column, paths: Sequence[str]) -> Column:
    """With the label that the files' headers give these very numbers, if they agree on one."""
    by_number = dict(zip(numbers.values.tolist(), paths, strict=True))
    asked = [each for each in by_number.items() if not math.isnan(each[0])][:_FILES_ASKED]
    labels = [_labels_of(number, Path(path)) for number, path in asked]
    agreed = set.intersection(*labels) if len(labels) > 1 else set()
    return replace(numbers, name=agreed.pop()) if len(agreed) == 1 else numbers


def _labels_of(number: float, path: Path) -> set[str]:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            header = file.read(_HEADER_LETTERS)
    except OSError:
        return set()
    settings = _SETTING.finditer(header)
    return {each["label"].strip() for each in settings if float(each["number"]) == number}


def _column(group: dict[int, _Found], count: int) -> Column:
    unit = Counter(each.unit for each in group.values()).most_common(1)[0][0]
    label, uses = Counter(each.label for each in group.values()).most_common(1)[0]
    dash_is_minus = not all(each.dash for each in group.values())
    values = np.full(count, math.nan)
    for row, each in group.items():
        value = float(f"{each.value * (conversion(each.unit, unit) or 1):.15g}")
        values[row] = -abs(value) if each.dash and dash_is_minus else value
    # Before a quantity, a long word is the sample's name and not the quantity's.
    is_name = label and 2 * uses > len(group) and (not unit or len(label) <= 4)
    return Column(label if is_name else _SYMBOLS.get(standard_spelling(unit), "x"), values, unit)


def _distinct(column: Column) -> int:
    return len(np.unique(column.values[~np.isnan(column.values)]))


def _is_counter(column: Column) -> bool:
    values = np.unique(column.values[~np.isnan(column.values)])
    is_named = column.name != "x" and _COUNTER.fullmatch(column.name)
    return bool(is_named or (np.diff(values) == 1).all() or values.min() > 1e5)
