"""Dates and clock times, as elapsed seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.data.scanning.shapes import group_by_shape
from curvewright.data.scanning.stamps import MONTHS, match_time
from curvewright.data.table import Column, Elapsed, calendar_in

_HOUR = 3600.0
_DAY = 24 * _HOUR
_MOSTLY_VALID = 0.95
_SPREADSHEET_EPOCHS = (-25568, -24107)
"""In days since 1970: 31 December 1899, and 1 January 1904."""


@dataclass
class Times:
    """A column of times that is read piece by piece. What a cell does not give is NaN."""

    size: int
    seconds: Floats = field(init=False)
    days: dict[str, Floats] = field(default_factory=dict)
    """Days since 1970, for each order of day and month. Empty if the cells have no dates."""
    has_clock: bool = False
    has_seconds: bool = False
    has_three_parts: bool = False
    is_time_of_day: bool = False
    is_duration: bool = False
    has_zone: bool = False
    """Whether a cell gives an offset, so that ``seconds`` are in UTC."""
    first_unclear: tuple[int, str] | None = None
    """The row and text of the first date whose day and month could be swapped."""
    start: str = ""
    """The date or time that ``elapsed`` has counted from, if it has moved the zero."""
    _filled: int = 0
    _is_short: Mask = field(init=False)
    """The cells such as 12:30, which are held as hours and minutes until the others are known."""
    _is_undated: Mask = field(init=False)
    """The cells that are blank, or have only a clock time."""

    def __post_init__(self) -> None:
        self.seconds = np.full(self.size, np.nan)
        self._is_short = np.zeros(self.size, bool)
        self._is_undated = np.zeros(self.size, bool)

    def add(self, cells: Sequence[str]) -> None:
        for shape, rows, alike in group_by_shape(cells):
            if found := match_time(shape):
                self._add_alike(found, self._filled + rows, alike)
            elif not shape.strip():
                self._is_undated[self._filled + rows] = True
        self._filled += len(cells)

    def _add_alike(self, found: re.Match[str], where: Indices, cells: Sequence[str]) -> None:
        """Cells of one shape have their digits in the same places, so they convert together."""
        text = np.frombuffer("".join(cells).encode("ascii", "replace"), np.uint8)
        digits = text.reshape(len(cells), -1)
        given = {name: value for name, value in found.groupdict().items() if value}

        def number(name: str) -> Floats:
            start, stop = found.span(name) if name in given else (0, 0)
            value = np.zeros(len(cells))
            for place in range(start, stop):
                value = 10 * value + (digits[:, place] - 48)
            return value

        hour, minute = number("hour"), number("minute")
        fraction = number("fraction") / 10.0 ** len(given.get("fraction", ""))
        if "half" in given:
            hour = hour % 12 + (12 if given["half"][0] in "pP" else 0)
        if "fraction" in given and "second" not in given:
            seconds = 60 * hour + minute + fraction
        else:
            seconds = (
                _DAY * number("days") + 3600 * hour + 60 * minute + number("second") + fraction
            )
        zone = 3600 * number("zone") + 60 * number("zone_minute")
        seconds += zone if given.get("side") == "-" else -zone
        self.seconds[where] = -seconds if "minus" in given else seconds
        if "hour" in given and given.keys().isdisjoint(("second", "fraction", "half", "days")):
            self._is_short[where] = True
        self.has_clock |= "hour" in given
        self.has_zone |= "zone" in given
        self.has_three_parts |= "second" in given
        self.has_seconds |= "second" in given or "fraction" in given
        self.is_time_of_day |= "half" in given
        self.is_duration |= "spelled" in given
        if "year" not in given:
            self._is_undated[where] = True
            return

        year = number("year")
        if len(given["year"]) == 2:
            year = _with_century(year)
        if "either" in given:
            either, other = number("either"), number("other")
            days = {"dmy": _days(year, other, either), "mdy": _days(year, either, other)}
            if self.first_unclear is None and (either != other).any():
                row = int(np.argmax(either != other))
                self.first_unclear = (int(where[row]), cells[row].strip())
        else:
            month = number("month")
            if "name" in given:
                month += 1 + [given["name"].lower() in names for names in MONTHS].index(True)
            day = number("day") if "day" in given else np.ones(len(cells))
            days = dict.fromkeys(("dmy", "mdy"), _days(year, month, day))
        for order, values in days.items():
            if order not in self.days:
                self.days[order] = np.full(self.size, np.nan, np.float32)
            self.days[order][where] = values

    def take_clock(self, clock: "Times") -> None:
        """Complete a column of dates with the column of clock times beside it."""
        self.seconds, self.has_clock = clock.seconds, True
        self.is_time_of_day, self.has_zone = clock.is_time_of_day, clock.has_zone

    def likeliest_order(self) -> tuple[str, bool]:
        """The order of day and month, and whether it is safe to assume."""
        if self.first_unclear is None:
            return "dmy", True
        invalid = {order: np.count_nonzero(np.isnan(days)) for order, days in self.days.items()}
        if invalid["dmy"] != invalid["mdy"]:
            return min(invalid, key=invalid.__getitem__), True
        if not np.fmin.reduce(self.days["dmy"]) < np.fmax.reduce(self.days["dmy"]):
            return "dmy", True
        pause = {order: np.fmax.reduce(np.abs(np.diff(self._since(order)))) for order in self.days}
        order = min(pause, key=pause.__getitem__)
        # A log that runs through midnight has not paused for exactly a month instead.
        return order, bool(pause[order] < 0.75 * _DAY)

    def elapsed(self, order: str, stated_unit: str, keeps_zero: bool) -> tuple[Floats, str]:
        """Values and unit. Durations keep their zero; other times count from the first."""
        zone = " UTC" if self.has_zone else ""
        if self.days and self._is_undated.any():
            self._date_the_rest(self.days[order])
        if self.is_duration:
            return self.seconds, "s"
        if self.days:
            if not self.is_time_of_day:
                _add_afternoons(self.seconds, self.days[order])
            elapsed = self._since(order)
            first = np.argmax(np.isfinite(elapsed))
            start = _moment(float(self.days[order][first]) * _DAY + self.seconds[first])
            self.start = start + zone if self.has_clock else start.partition(" ")[0]
            return elapsed, "s"
        known = np.isfinite(self.seconds)
        seconds, is_short = self.seconds[known], self._is_short[known]
        is_stopwatch = _are_minutes(seconds, is_short)
        if is_stopwatch:
            seconds[is_short] /= 60
        within_a_day = seconds.max() < _DAY
        is_clock = self.is_time_of_day
        if not is_clock and _unwrap_noon(seconds):
            is_clock = True
        elif within_a_day and seconds.max() >= _HOUR:
            seconds[1:] += _DAY * np.cumsum(np.diff(seconds) < -0.75 * _DAY)
        elif not (is_clock or self.has_three_parts):
            _unwrap_hours(seconds, 60 * _HOUR if is_short.all() else _HOUR)
        unit = "s"
        if not (self.has_seconds or is_clock or stated_unit.startswith("h")):
            # 12:30 is 750 minutes or 750 seconds: the number is sure, even where the unit is not.
            seconds /= 60
            unit = "s" if stated_unit.startswith("m") or not within_a_day else ""
        elif is_clock or (
            within_a_day and seconds[0] >= _HOUR and not (is_stopwatch or keeps_zero)
        ):
            self.start = _moment(seconds[0]).partition(" ")[2] + zone
            seconds -= seconds[0]
            np.round(seconds, 9, out=seconds)
        self.seconds[known] = seconds
        return self.seconds, unit

    def _date_the_rest(self, days: Floats) -> None:
        """A log may give the date only when it changes."""
        first, last = np.fmin.reduce(days), np.fmax.reduce(days)
        for epoch in _SPREADSHEET_EPOCHS if self.has_clock else ():
            if epoch <= first and last < epoch + 366:
                # A spreadsheet turns a time of 24 hours or more into a date in its first year.
                self.seconds += _DAY * np.where(self._is_undated, 0, days.astype(float) - epoch)
                self.is_duration = True
                return
        dated = np.maximum.accumulate(np.where(self._is_undated, 0, np.arange(self.size)))
        midnights = np.cumsum(np.diff(self.seconds, prepend=0) < -0.75 * _DAY)
        carried = days[dated] + (midnights - midnights[dated])
        if self._is_undated.mean() < 0.25:
            # Where nearly every row has its date, a blank is a gap, unless no day is left for it.
            following = np.where(self._is_undated, self.size - 1, np.arange(self.size))
            following = np.minimum.accumulate(following[::-1])[::-1]
            carried[~(np.abs(days[following] - days[dated]) <= 1)] = np.nan
        days[:] = carried

    def _since(self, order: str) -> Floats:
        days = self.days[order]
        first = np.argmax(np.isfinite(days) & np.isfinite(self.seconds))
        elapsed: Floats = np.multiply(days - days[first], _DAY, dtype=np.float64)
        elapsed -= self.seconds[first]
        elapsed += self.seconds
        np.round(elapsed, 9, out=elapsed)
        return elapsed


def from_calendar(columns: Sequence[Column]) -> tuple[int, Column] | None:
    """The time and its place, where year, month, day and perhaps more have a column each.

    None if they hold anything else, such as days of the year or 1430 for the hour.
    """
    places = calendar_in(columns)
    parts = {part: columns[at].values for part, at in places.items()}
    if len(parts) < 3 or any(column.name.lower() == "time" for column in columns):
        return None
    year = parts["year"]
    if np.fmax.reduce(year) < 100:
        year = _with_century(year)
    with np.errstate(invalid="ignore"):
        seconds = _DAY * _days(year, parts["month"], parts["day"])
        for part, length, most in (("hour", _HOUR, 24), ("minute", 60, 60), ("second", 1, 61)):
            count = parts.get(part, 0)
            seconds += length * np.where((count >= 0) & (count <= most), count, np.nan)
        known = seconds[np.isfinite(seconds)]
        complete = np.count_nonzero(np.isfinite(sum(parts.values())))
    if not len(known) or len(known) < _MOSTLY_VALID * complete or not np.ptp(known):
        return None
    return min(places.values()), Elapsed("Time", seconds - known[0], "s", _moment(known[0]))


def _moment(seconds: float) -> str:
    """Since 1970, as ``2026-03-12 23:10:00``."""
    if not np.isfinite(seconds):
        return ""
    return str(np.datetime64(round(1000 * seconds), "ms")).replace("T", " ").removesuffix(".000")


def _with_century(year: Floats) -> Floats:
    return year + np.where(year < 70, 2000, 1900)


def _are_minutes(seconds: Floats, is_short: Mask) -> bool:
    """Whether 59:30 beside 1:00:00 is minutes and seconds: the smaller jump between them wins."""
    borders = np.flatnonzero(is_short[1:] != is_short[:-1])
    short, full = seconds[borders + is_short[borders + 1]], seconds[borders + is_short[borders]]
    as_hours = np.abs(full - short)
    as_hours = np.where(short < _DAY, np.minimum(as_hours, np.abs(_DAY - as_hours)), as_hours)
    return bool(np.abs(full - short / 60).sum() < as_hours.sum())


def _wraps(seconds: Floats, period: float) -> Mask | None:
    """The steps back, if each is a usual step forward on a dial, and no return to the start."""
    steps = np.diff(seconds)
    back = steps < 0
    if not back.any() or seconds[1:][back][0] == seconds[0]:
        return None
    return back if (steps[back] + period <= 3 * steps.max()).all() else None


def _fits_a_dial(seconds: Floats) -> bool:
    return bool(np.fmin.reduce(seconds) >= _HOUR and np.fmax.reduce(seconds) < 13 * _HOUR)


def _unwrap_noon(seconds: Floats) -> bool:
    """Lets a 12-hour clock go on from 12:50 to 1:20. Says whether it is one."""
    back = _wraps(seconds, _DAY / 2) if _fits_a_dial(seconds) else None
    if back is None or (seconds[:-1][back] < 11 * _HOUR).any():
        return False
    seconds[1:] += _DAY / 2 * np.cumsum(back)
    return True


def _unwrap_hours(seconds: Floats, period: float) -> None:
    """Lets minutes and seconds that are shown without their hours go on from 59:50 to 00:00."""
    back = _wraps(seconds, period) if seconds.max() < period else None
    if back is not None and (np.diff(seconds)[back] < -0.75 * period).all():
        seconds[1:] += period * np.cumsum(back)


def _add_afternoons(seconds: Floats, days: Floats) -> None:
    """Where a 12-hour clock goes back within a date, that date's afternoon has begun."""
    if not _fits_a_dial(seconds):
        return
    steps = np.diff(seconds)[np.diff(days) == 0]
    back = steps[steps < 0]
    if not len(back) or back.max() > -_DAY / 4 or 2 * len(back) > len(steps):
        return
    known = np.flatnonzero(np.isfinite(seconds + days))
    dates = np.split(known, np.flatnonzero(np.diff(days[known])) + 1)
    for rows in dates:
        dial = seconds[rows] % (_DAY / 2)
        is_late = np.r_[False, np.cumsum(np.diff(dial) < 0) > 0]
        # A first date with no noon in it is the evening before the others.
        seconds[rows] = dial + _DAY / 2 * (is_late | (rows is dates[0] and not is_late.any()))


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    start, stop = (m.astype("datetime64[D]").astype(np.int64) for m in (months, months + 1))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= stop - start)
    return np.where(valid, start + day - 1, np.nan)
