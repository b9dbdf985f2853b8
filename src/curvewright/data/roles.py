"""Default roles for a table's columns, from their names, units and values."""

import re
from dataclasses import dataclass

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.layout import is_monotonic
from curvewright.data.table import Column, Role, Table

_SIGMA_WORDS = (
    r"sigma|sig|σ|±|\+/?-|(?:std?|standard)[ ._]*(?:dev(?:iation)?|err(?:or)?)|std|s\.?d|s\.?e\.?m?"
    r"|e\.?s\.?d|s\.?u|err(?:ors?|s|eur|ore)?(?:[ _]?bars?)?|unc(?:ert(?:aint(?:y|ies))?)?"
    r"|tol(?:[eé]ran(?:ces?|z))?|(?:mess|standard)?(?:fehler|unsicherheit)|standardabweichung"
    r"|stabw|incert(?:itude|ezza|idumbre|eza)|[eé]cart.type|onzekerheid|fout|niepewność|погрешность"
)
_SIGMA_FIRST = re.compile(rf"({_SIGMA_WORDS})(.*)", re.IGNORECASE)
_SIGMA_LAST = re.compile(rf"(.*?)({_SIGMA_WORDS})\.?(?: \d+)?", re.IGNORECASE)
# These letters mean an uncertainty only in front of another column's name, as in dy and u(y).
_SIGMA_LETTER = re.compile(r"((?i:delta)|[dDΔ∆δsSuUe])(.+)")
_FILLER = re.compile(r"(?i)\b(?:of|the|in|on|von|de|abs|absolute|total|stat|statistical|1)\b")
_COUNTER = re.compile(
    r"(?i)|#|i|n[or]\.?|n°|num(?:ber|mer)?|ind(?:ex|ice)|idx|id|row|line|pt|point|sample|scan|record"
    r"|trial|run|messung|frame|seq(?:uence)?|unnamed.*|.*(?: no\.?| nr\.?| number| index| ?#)"
)
_TIME = re.compile(
    r"t|(?i:(?:.*[ _:])?(?:time|zeit|temps|tiempo|tempo|date|datum)(?:stamp|[ _].*)?)"
)
_SAMPLE_SIZE = 2000


def is_tolerance(column: Column) -> bool:
    """Whether a column of uncertainties gives limits, rather than standard deviations."""
    return bool(re.search(r"(?i)tol[eé]ran|(?<![a-z])tol(?![a-z])", column.name))


@dataclass(frozen=True, eq=False)
class _Numbers:
    """A numeric column with something in it."""

    index: int
    column: Column
    sample: Floats

    @property
    def name(self) -> str:
        return self.column.name


def guess_roles(table: Table) -> tuple[Role, ...]:
    """One role for each column. Two numeric columns or more always give an X and a Y."""
    roles = [Role.NONE] * len(table.columns)
    numeric = [
        _Numbers(index, column, _sample(column.values))
        for index, column in enumerate(table.columns)
        if column.is_numeric
    ]
    filled = _unless_too_few([item for item in numeric if len(item.sample)], numeric)
    sigmas = _find_sigmas(filled)
    xs, y = _choose_axes([item for item in filled if item not in sigmas], sigmas)
    for x in xs:
        roles[x.index] = Role.X
    if y is not None:
        roles[y.index] = Role.Y
        for sigma, (owner, is_named) in sigmas.items():
            stands_between = bool(xs) and xs[0].index < sigma.index < y.index
            if owner == "x" or (owner in xs and (is_named or stands_between)):
                role, axis = Role.SIGMA_X, xs[0] if len(xs) == 1 else None
            else:
                role, axis = Role.SIGMA_Y, y if owner in (y, "y") or owner in xs else None
            if axis and role not in roles and _shares_unit(sigma.column, axis.column):
                roles[sigma.index] = role
    for index, column in enumerate(table.columns):
        if not column.is_numeric and _tells_rows_apart(column):
            roles[index] = Role.LABEL
            break
    return tuple(roles)


def _sample(values: Floats) -> Floats:
    sample = values[:: 1 + len(values) // _SAMPLE_SIZE]
    if not np.isfinite(sample).any():
        sample = values
    return sample[np.isfinite(sample)][:_SAMPLE_SIZE]


def _tells_rows_apart(column: Column) -> bool:
    words = set(column.values[:_SAMPLE_SIZE].tolist())
    return len(words) > 1 or (len(column.values) == 1 and words != {""})


def _unless_too_few(chosen: list[_Numbers], everything: list[_Numbers]) -> list[_Numbers]:
    return chosen if len(chosen) > 1 else everything


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


_Owner = tuple[_Numbers | str, bool]
"""The column (or the axis, "x" or "y") that a σ belongs to, and whether its name says so."""


def _find_sigmas(columns: list[_Numbers]) -> dict[_Numbers, _Owner]:
    sigmas: dict[_Numbers, _Owner] = {}
    by_name = {_key(item.name).lower(): item for item in columns}
    by_name |= {_key(item.name): item for item in columns}
    previous = None
    for item in columns:
        owner = _owner(item, by_name, previous) if len(columns) - len(sigmas) > 2 else None
        if owner is None:
            previous = item
        else:
            sigmas[item] = owner
    return sigmas


def _owner(
    item: _Numbers, by_name: dict[str, _Numbers], previous: _Numbers | None
) -> _Owner | None:
    """What the column is the uncertainty of, or None if it is a measurement itself."""
    values = item.sample
    # A few bad values are the user's to correct; many mean a residual or an error code.
    if np.count_nonzero(values > 0) < max(1, 0.6 * len(values)):
        return None

    def named(text: str) -> _Numbers | str | None:
        key = _key(text)
        other = by_name.get(key) or by_name.get(key.lower())
        if key and other and other is not item:
            return other
        return key.lower() if key.lower() in ("x", "y") else None

    if re.match(r"E\b", item.name) and previous and previous.name == "Y" and "x" in by_name:
        return previous, True  # X, Y, E is the convention of diffraction programs.
    first, last = _SIGMA_FIRST.fullmatch(item.name), _SIGMA_LAST.fullmatch(item.name)
    if last and last[1][-1:].islower() and last[2].islower() and len(last[2]) < 3:
        last = None  # "dose" is not the standard error of "do".
    for rest in [*([last[1]] if last else []), *([first[2]] if first else [])]:
        rest = rest if named(rest) else _FILLER.sub("", rest.replace("_", " "))
        if owner := named(rest):
            return owner, True
        stem = _key(rest).lower()
        is_apart = not re.search(rf"(?i)[a-z]{re.escape(stem)}|{re.escape(stem)}[a-z]", item.name)
        shortens = previous and is_apart and stem in _abbreviations(previous.name)
        if not stem or shortens:
            if previous is None:
                return "y", False
            return (previous, False) if _is_comparable(item, previous) else None
    if (letter := _SIGMA_LETTER.fullmatch(item.name)) and (owner := named(letter[2])):
        measured = previous if isinstance(owner, str) else owner
        if (values >= 0).all() and (measured is None or _is_small(item, measured)):
            return owner, True
    return None


def _abbreviations(name: str) -> set[str]:
    words = re.findall(r"[^\W_]+", name.lower())
    return {word[:length] for word in words for length in range(1, len(word) + 1)}


def _shares_unit(sigma: Column, measured: Column) -> bool:
    """A σ in per cent, or in mV beside volts, would weight the fit wrongly as it stands."""
    if "%" in sigma.unit + sigma.name:
        return "%" in measured.unit + measured.name
    return not sigma.unit or not measured.unit or sigma.unit == measured.unit


def _is_comparable(sigma: _Numbers, measured: _Numbers) -> bool:
    """A conductivity or a stress is also called σ, but has a unit and a size of its own."""
    if not len(measured.sample):
        return True
    same_unit = sigma.column.unit in ("", "%") or measured.column.unit[-1:] == sigma.column.unit[-1]
    largest = np.abs(measured.sample).max()
    return bool(same_unit and (not largest or np.median(sigma.sample) / 20 <= largest))


def _is_small(sigma: _Numbers, measured: _Numbers) -> bool:
    """ΔT or dx can be a measured change instead: as large as T's range, or the steps of x."""
    values, own = measured.column.values[:200], sigma.column.values[:200]
    with np.errstate(all="ignore"):
        steps = np.abs(np.diff(values))
        is_step = len(steps) > 1 and (np.allclose(own[1:], steps) or np.allclose(own[:-1], steps))
        is_shifted = len(own) > 2 and np.ptp(own) > 0 and np.allclose(np.abs(np.diff(own)), steps)
        size = max(np.ptp(measured.sample), np.median(np.abs(measured.sample)))
        return bool(not is_step and not is_shifted and np.median(sigma.sample) <= 0.5 * size)


def _is_counter(item: _Numbers, following: _Numbers, has_time: bool) -> bool:
    values = item.column.values[:200]
    with np.errstate(all="ignore"):
        counts = len(values) > 1 and bool((np.diff(values) == 1).all())
    if counts and values[0] in (0, 1) and has_time and not item.column.unit:
        return not _TIME.fullmatch(item.name) and item.name.lower() not in ("x", "y", "n")
    if re.fullmatch(r"Column \d+", item.name):
        return counts and values[0] in (0, 1) and is_monotonic(following.sample)
    is_named = item.column.unit == "Sequence" or bool(_COUNTER.fullmatch(item.name))
    return is_named and (counts or (is_monotonic(item.sample) and item.name not in ("I", "i")))


def _spread(item: _Numbers) -> float:
    """The range of the values, relative to their size."""
    largest = np.abs(item.sample).max(initial=0)
    return float(np.ptp(item.sample / largest)) if largest else 0


def _choose_axes(
    columns: list[_Numbers], sigmas: dict[_Numbers, _Owner]
) -> tuple[list[_Numbers], _Numbers | None]:
    if len(columns) < 2:
        return [], columns[0] if columns else None
    called = {item.name.lower(): item for item in reversed(columns)}
    numbered = [item for item in columns if re.fullmatch(r"[xX]_?\d+", item.name)]
    if "y" in called and len(numbered) > 1 and "x" not in called:
        return numbered, called["y"]

    owners = [owner for owner, _ in sigmas.values()]
    varying = [item for item in columns if _spread(item) or item in owners]
    columns = _unless_too_few(varying, columns)
    pairs = zip(columns, [*columns[1:], columns[0]], strict=True)
    has_time = any(_TIME.fullmatch(item.name) and item.column.unit for item in columns[1:])
    columns = _unless_too_few([a for a, b in pairs if not _is_counter(a, b, has_time)], columns)
    x = _choose_x(columns, called.get("x"))
    others = [item for item in columns if item is not x]
    later = sorted(others, key=lambda item: item.index < x.index)
    with_sigma = next((item for item in later if item in owners), None)
    if with_sigma and re.search("(?i)stamp", x.name) and others.index(with_sigma) > 0:
        # A time stamp is bookkeeping where another quantity was swept.
        swept = others[others.index(with_sigma) - 1]
        x = swept if _spread(swept) > 0.1 else x
    if called.get("y") in others and (not with_sigma or called["y"] in owners):
        return [x], called["y"]

    def is_housekeeping(item: _Numbers) -> bool:
        is_steady = _spread(item) < 0.01 and len(set(item.sample.tolist())) <= len(item.sample) / 20
        is_second_clock = _TIME.fullmatch(item.name) and _TIME.fullmatch(x.name)
        return bool(is_steady or is_second_clock)

    return [x], with_sigma or next((item for item in later if not is_housekeeping(item)), later[0])


def _choose_x(columns: list[_Numbers], called_x: _Numbers | None) -> _Numbers:
    first = columns[0]
    if _TIME.fullmatch(first.name):
        second = columns[1]
        is_sweep = re.match("(?i)freq", second.name) and is_monotonic(second.sample)
        is_stopwatch = first.name.lower().startswith("date") and _TIME.fullmatch(second.name)
        return second if (is_sweep or is_stopwatch) and len(columns) > 2 else first
    if called_x in columns and called_x is not None:
        return called_x
    if first.name.lower() == "y":
        return columns[1]
    if is_monotonic(first.sample):
        return first
    times = (item for item in columns if _TIME.fullmatch(item.name) and is_monotonic(item.sample))
    return next(times, first)
