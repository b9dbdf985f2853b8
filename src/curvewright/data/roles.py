"""Default roles for a table's columns: as its format states, or from names, units and values."""

import re
from collections.abc import Collection, Mapping
from itertools import chain, filterfalse
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from curvewright.arrays import Floats
from curvewright.data import long_tables
from curvewright.data.complex_columns import Pair, is_frequency, pairs_in
from curvewright.data.curves import curves_from
from curvewright.data.groups import Groups
from curvewright.data.stated import stated_in
from curvewright.data.surfaces import is_surface
from curvewright.data.table import Column, Role, Table, calendar_in, looks_monotonic
from curvewright.data.uncertainties import (
    SAMPLE_SIZE,
    Numbers,
    Owner,
    find_owners,
    is_statistic,
    numeric_columns,
    preference,
    scale_of,
)
from curvewright.data.units import is_unit
from curvewright.data.wells import plate_of, well_of

_ROW = (
    r"row|line|pt|(?:data ?)?point|sample|scan|rec(?:ord)?|trial|run|mess(?:ung|punkt)|frame"
    r"|seq(?:uence)?"
)
_NUMBER = r"#|n[or]\.?|n°|num(?:ber|mer)?|ind(?:ex|ice)|idx|id"
_NUMBERED = rf"{_ROW}|measurement|reading|obs(?:ervation)?|test|data|serial|s[lr]?|lfd"
_COUNTER = re.compile(rf"(?i){_ROW}|{_NUMBER}|unnamed.*|(?:{_NUMBERED})[ ._-]*(?:{_NUMBER})")
_REPLICATE = re.compile(
    rf"(?i)(?:(?:bio|tech)\w*[ ._-]?)?(?:rep(?:l(?:icate?)?)?|repeat|replikat)[ ._-]*(?:{_NUMBER})?"
)
_SHORTEST_LOOP = 10
_UNNAMED = re.compile(r"Column \d+")
_TIME = re.compile(
    r"t|[A-Za-z]+Time|(?i:(?:.*[ _:])?(?:time|zeit|temps|tiempo|tempo|date|datum)(?:stamp|[ _].*)?)"
)
_STATE = re.compile(
    r"(?i)(?<![a-z])(?:cycles?|cyc|loop|segment|step|index|counter|status|state|flags?|mode|range"
    r"|code|ox/red|changes|ns)(?![a-z])"
)
"""Where an instrument is in its program."""
_AUXILIARY = re.compile(
    r"(?i)(?:\S+ )?(?:dark|background|bkg|monitor|i_?0|set ?point|elapsed|epoch)"
    r"[ _]?(?:spectrum|signal|counts?|intensity|time|\d)?"
)
"""What it records only on the way to its result."""
_STANDARD = re.compile(r"(?i)(?<![a-z])(?:dark|ref|reference)(?![a-z])")
_RESULTS = (r"(?i)(?:%? ?|.* )(?:transmi|absor[bp]|reflect|irradian).*", r"(?i)sample(?: .*)?")
"""Beside the spectra of its standards, the better first."""
_TIME_UNITS = ("s", "sec", "min", "h")
_WIDE, _LONG = 5, 20
"""The columns and rows from which a table is taken for an instrument's log."""
_RESPONSE = re.compile(
    r"(?i)(?:.*[ _-])?(?:irf|prompt|instrument(?:al)?[ _]?response|response[ _]function)"
    r"(?:[ _-].*)?"
)
"""A bare "response" is what a dose brings about."""


class _Guess(NamedTuple):
    xs: list[int]
    y: int | None
    sigmas: dict[int, int]
    """The column of uncertainties of each column that has one."""
    group: int | None = None


_guesses: WeakKeyDictionary[Table, _Guess] = WeakKeyDictionary()
"""A batch asks about each of a table's thousands of columns in turn."""
_pairs: WeakKeyDictionary[Table, dict[str, Pair]] = WeakKeyDictionary()


def guess_roles(table: Table) -> tuple[Role, ...]:
    """One role for each column. Two numeric columns or more always give an X and a Y."""
    roles = [Role.NONE] * len(table.columns)
    xs, y, sigmas, group = _guess(table)
    if len(xs) == 1 and xs[0] in sigmas:
        roles[sigmas[xs[0]]] = Role.SIGMA_X
    if y is not None:
        if y in sigmas:
            roles[sigmas[y]] = Role.SIGMA_Y
        roles[y] = Role.Y
    for x in xs:
        roles[x] = Role.X
    if stated := stated_in(table):
        return tuple(stated.others.get(place, role) for place, role in enumerate(roles))
    if group is not None:
        further = long_tables.further_factors(table, group, table.columns[xs[0]].values)
        for index in (group, *further):
            roles[index] = Role.GROUP
    pair = None if y is None else guess_pair(table, table.columns[y].name)
    if pair and roles[place := table.places[pair.second.name]] == Role.NONE:
        roles[place] = pair.role
    for index, column in enumerate(table.columns):
        if roles[index] == Role.NONE and column.is_numeric and _RESPONSE.fullmatch(column.name):
            roles[index] = Role.RESPONSE
            break
    for index, column in enumerate(table.columns):
        if roles[index] == Role.NONE and not column.is_numeric and _tells_rows_apart(column):
            roles[index] = Role.LABEL
            break
    return tuple(roles)


def guess_sigmas(table: Table) -> Mapping[int, int]:
    """For each column that has one, the column that the headers make its uncertainty."""
    return _guess(table).sigmas


def guess_pair(table: Table, name: str) -> Pair | None:
    """The complex quantity that this column is the real part or the magnitude of."""
    if table not in _pairs:
        errors = {*guess_sigmas(table).values()}
        columns = [it for at, it in enumerate(table.columns) if it.is_numeric and at not in errors]
        _pairs[table] = {each.first.name: each for each in [*pairs_in(columns)][::-1]}
    return _pairs[table].get(name)


def guess_curves(table: Table) -> list[list[int]]:
    """The columns of each curve: Y with its replicates, and then any others of its family."""
    if stated := stated_in(table):
        return stated.curves
    xs, y, sigmas, _ = _guess(table)
    if y is None or len(xs) != 1:
        return []
    return curves_from(table, xs[0], y, {*xs, *sigmas.values()})


def axes_within(table: Table, group: int, groups: Groups) -> dict[Role, int] | None:
    """The places of X and Y, among the columns that vary within a group."""
    found = _guess_within(table, group, groups)
    return None if found is None or found.y is None else {Role.X: found.xs[0], Role.Y: found.y}


def _guess(table: Table) -> _Guess:
    if table not in _guesses and (stated := stated_in(table)):
        _guesses[table] = _Guess(stated.xs, stated.curves[0][0], stated.sigmas)
    if table not in _guesses and is_surface(table):
        _guesses[table] = _Guess([0, 1], 2, {})
    if (known := _guesses.get(table)) is None:
        guesses = ((_guess_within(table, *it), it[1]) for it in long_tables.likely_groups(table))
        grouped = (
            guess
            for guess, groups in guesses
            if guess and long_tables.are_curves(groups, table.columns[guess.xs[0]].values)
        )
        known = _guesses[table] = next(grouped, None) or _guess_of_all_rows(table)
    return known


def _guess_within(table: Table, group: int, groups: Groups) -> _Guess | None:
    whole = _guess_of_all_rows(table)
    places, part = long_tables.within_group(table, group, groups, whole.sigmas.values())
    xs, y, sigmas, _ = _guess_of_all_rows(part)
    if len(xs) != 1 or y is None or places[y] in whole.sigmas.values():
        return None
    pairs = {places[owner]: places[sigma] for owner, sigma in sigmas.items()}
    return _Guess([places[xs[0]]], places[y], pairs, group)


def _guess_of_all_rows(table: Table) -> _Guess:
    numeric = numeric_columns(table)
    filled = _unless_too_few([item for item in numeric if len(item.sample)], numeric)
    owners = find_owners(filled)
    # Whatever they are called, two columns are needed as X and Y.
    spare = dict(list(owners.items())[: max(len(filled) - 2, 0)])
    calendar = calendar_in(table.columns).values()
    values = [item for item in filled if item not in spare]
    values = _unless_too_few([it for it in values if not _RESPONSE.fullmatch(it.name)], values)
    xs, y = _choose_axes(values, spare, calendar)
    xs, y = _axes_of_spectrum(values, y) or (xs, y)
    # A plate reader writes its temperature before the wells.
    wells = [item for item in values if well_of(item.name) and item not in xs]
    y = wells[0] if len(xs) == 1 and plate_of([item.name for item in wells]) else y
    sigmas: dict[int, int] = {}
    for sigma in sorted(owners, key=lambda item: preference(item.column)):
        owner, is_named = owners[sigma]
        measured = owner if isinstance(owner, Numbers) else None
        if y and xs and sigma in spare:
            stands_between = xs[0].index < sigma.index < y.index
            if owner == "x":
                measured = xs[0] if len(xs) == 1 else None
            elif owner == "y" or (owner in xs and not is_named and not stands_between):
                measured = y
        if measured and scale_of(sigma.column, measured.column):
            sigmas.setdefault(measured.index, sigma.index)
    return _Guess([x.index for x in xs], y.index if y else None, sigmas)


def _axes_of_spectrum(
    columns: list[Numbers], y: Numbers | None
) -> tuple[list[Numbers], Numbers] | None:
    """Complex data go with their frequency, wherever in the table that stands."""
    swept = (item for item in columns if is_frequency(item.column) and _spread(item))
    if (x := next(swept, None)) is None:
        return None
    by_column = {item.column: item for item in columns}
    firsts = [
        by_column[each.first] for each in pairs_in([*by_column]) if each.first is not x.column
    ]
    return ([x], y if y and y in firsts else firsts[0]) if firsts else None


def _tells_rows_apart(column: Column) -> bool:
    words = set(column.values[:SAMPLE_SIZE].tolist())
    return len(words) > 1 or (len(column.values) == 1 and words != {""})


def _unless_too_few(chosen: list[Numbers], everything: list[Numbers]) -> list[Numbers]:
    return chosen if len(chosen) > 1 else everything


def _is_counter(item: Numbers, following: Numbers) -> bool:
    """Whether a column only numbers the rows. Many a real x also runs 1, 2, 3."""
    values, unit = item.column.values[:200], item.column.unit
    if unit not in ("#", "Sequence") and is_unit(unit):
        return False
    if _REPLICATE.fullmatch(item.name):
        numbers = np.unique(item.sample)
        return bool(len(numbers) < len(item.sample) and (np.diff(numbers) == 1).all())
    with np.errstate(all="ignore"):
        counted = np.count_nonzero(np.diff(values) == 1)
    if unit == "Sequence" or _COUNTER.fullmatch(item.name):
        # It may start again for each part of a run.
        return bool(counted > 0.75 * (len(values) - 1)) or looks_monotonic(item.sample)
    counts = 0 < counted == len(values) - 1
    if not counts or values[0] not in (0, 1) or item.name.lower() in ("x", "y"):
        return False
    if re.fullmatch(r"(?i)reading|measurement|obs(?:ervation)?", item.name):
        return True
    if _UNNAMED.fullmatch(item.name) and not _UNNAMED.fullmatch(following.name):
        return True
    is_time = bool(_TIME.fullmatch(following.name))
    if _UNNAMED.fullmatch(item.name) or item.name == "i":
        return is_time or following.name.lower() == "x" or _is_swept(following, 1e-3)
    # A logger may put any name, even its own, above the numbers of its evenly timed rows.
    is_logged = following.column.values[0] == 0 or re.search(rf"(?i) (?:{_NUMBER})$", item.name)
    is_logged = is_logged or _is_state(item)
    is_clock = is_time and following.column.unit and not _TIME.fullmatch(item.name)
    return bool(is_logged and is_clock and _is_swept(following, 0.02))


def _is_state(item: Numbers) -> bool:
    is_whole = not item.column.unit and (item.sample == np.rint(item.sample)).all()
    return bool(is_whole and _STATE.search(item.name))


def _is_held(item: Numbers) -> bool:
    """A cycle number that many rows share is no axis, unlike one with a row for each cycle."""
    return bool(_is_state(item) and 10 * np.count_nonzero(np.diff(item.sample)) < len(item.sample))


def _is_swept(item: Numbers, tolerance: float) -> bool:
    """Whether the values were set in even steps or ratios, and so not measured."""
    values = item.column.values[:200]
    with np.errstate(all="ignore"):
        ways = np.diff(values), np.diff(np.log(values))
        return any(len(steps) > 1 and np.ptp(steps) < tolerance * abs(steps[0]) for steps in ways)


def _is_loop(values: Floats, times: Floats) -> bool:
    """Whether it was swept there and back, as for hysteresis, and did not just rise and fall.

    A sweep goes in even steps, or else waits at each for as long as that takes.
    """
    turns = (np.argmax(values), np.argmin(values)) if len(values) > _SHORTEST_LOOP else ()
    if not any(looks_monotonic(values[: at + 1]) and looks_monotonic(values[at:]) for at in turns):
        return False
    with np.errstate(all="ignore"):
        steps, waits = np.abs(np.diff(values)), np.abs(np.diff(times))
        is_even = np.mean(np.abs(steps / np.median(steps) - 1) < 0.1) > 0.75
        repeated = np.count_nonzero(np.abs(np.diff(waits)) <= 0.02 * waits[1:])
    return bool(is_even or repeated < 0.4 * len(waits))


def _spread(item: Numbers) -> float:
    """The range of the values, relative to their size."""
    largest = np.abs(item.sample).max(initial=0)
    return float(np.ptp(item.sample / largest)) if largest else 0


def _choose_axes(
    columns: list[Numbers], sigmas: dict[Numbers, Owner], calendar: Collection[int]
) -> tuple[list[Numbers], Numbers | None]:
    if len(columns) < 2:
        return [], columns[0] if columns else None
    called = {item.name.lower(): item for item in reversed(columns)}
    numbered = [item for item in columns if re.fullmatch(r"[xX]_?\d+", item.name)]
    if "y" in called and len(numbered) > 1 and "x" not in called:
        return numbered, called["y"]

    owners = [owner for owner, _ in sigmas.values()]
    varying = [item for item in columns if _spread(item) or item in owners]
    columns = _unless_too_few(varying, columns)
    columns = _unless_too_few([item for item in columns if not _is_held(item)], columns)
    pairs = zip(columns, [*columns[1:], columns[0]], strict=True)
    columns = _unless_too_few([a for a, b in pairs if not _is_counter(a, b)], columns)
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
    return [x], with_sigma or _choose_y(later, x, [*columns, *sigmas], calendar)


def _choose_y(
    later: list[Numbers], x: Numbers, columns: list[Numbers], calendar: Collection[int]
) -> Numbers:
    """The first that is not housekeeping."""
    is_wide = max(item.index for item in columns) + 1 >= _WIDE
    is_log = is_wide and len(x.sample) >= _LONG

    def is_housekeeping(item: Numbers) -> bool:
        is_steady = _spread(item) < 0.01 and len(set(item.sample.tolist())) <= len(item.sample) / 20
        if is_steady or _AUXILIARY.fullmatch(item.name) or is_statistic(item, columns):
            return True
        if _TIME.fullmatch(item.name) or item.index in calendar:
            return bool(_TIME.fullmatch(x.name)) or (is_log and looks_monotonic(item.sample))
        if is_wide and item.column.unit == x.column.unit and x.column.unit.lower() in _TIME_UNITS:
            return True
        return (is_wide and _is_state(item)) or (is_log and _reads_back(item, x))

    results = _RESULTS if any(_STANDARD.search(item.name) for item in later) else ()
    named = (item for result in results for item in later if re.fullmatch(result, item.name))
    return next(filterfalse(is_housekeeping, chain(named, later)), later[0])


def _reads_back(item: Numbers, x: Numbers) -> bool:
    """Whether it only follows X, as a motor's encoder does."""
    own, wanted = item.column.values[:SAMPLE_SIZE], x.column.values[:SAMPLE_SIZE]
    with np.errstate(all="ignore"):
        known = np.isfinite(own - wanted)
        return bool(known.any() and np.ptp((own - wanted)[known]) < 0.05 * np.ptp(wanted[known]))


def _choose_x(columns: list[Numbers], called_x: Numbers | None) -> Numbers:
    first = columns[0]
    if _TIME.fullmatch(first.name):
        second = columns[1]
        is_sweep = re.match("(?i)freq", second.name) and looks_monotonic(second.sample)
        is_stopwatch = first.name.lower().startswith("date") and _TIME.fullmatch(second.name)
        return second if (is_sweep or is_stopwatch) and len(columns) > 2 else first
    if called_x in columns and called_x is not None:
        return called_x
    if first.name.lower() == "y":
        return columns[1]
    times = (
        item for item in columns if _TIME.fullmatch(item.name) and looks_monotonic(item.sample)
    )
    if looks_monotonic(first.sample) or (time := next(times, None)) is None:
        return first
    return first if len(columns) > 3 and _is_loop(first.sample, time.sample) else time
