"""The map between an axis's values and its pixels, and the ticks along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats, Mask
from curvewright.wording.rounding import Rounded

Range = tuple[float, float]

LARGEST = 1e300
"""Beyond this, the width of a range could overflow."""
FAR = 30.0
"""Painters choke on huge coordinates, so a line ends this many widths of the frame outside it."""
BREAK = 4.0
"""Half the width of the break in an axis, in pixels."""
_NARROWEST = 1e-13
"""Of a range's own size: any narrower, and neighbouring ticks are the same number."""


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool
    pixels: float
    flipped: bool = False
    """Whether the values fall as the pixels rise."""
    zero: float = 0.0
    gap: float = 0.0
    """Of a log axis with a break: the values at which 0 is drawn, and the break above it."""

    @classmethod
    def around(cls, extent: Range | None, log: bool, pixels: float, margin: float) -> "Scale":
        """Shows the extent, with this share of its width to spare on each side."""
        low, high = extent or ((1.0, 10.0) if log else (0.0, 1.0))
        if not is_drawable((low, high), log):
            spare = abs(high) / 10 if abs(high) > 1 / LARGEST else 1.0
            low, high = (low / 2, high * 2) if log else (low - spare, high + spare)
        tight = cls(low, high, log, pixels)
        return tight.part(-margin * pixels, (1 + margin) * pixels)

    @property
    def range(self) -> Range:
        return self.low, self.high

    @property
    def break_pixel(self) -> float | None:
        """Of the break between 0 and the rest of a log axis, if that is in view."""
        is_seen = self.zero and self.low < self.gap < self.high
        return float(self.to_pixels(self.gap)) if is_seen else None

    def before(self, factor: float, lift: float = 0.0) -> "Scale":
        """For values that are yet to be multiplied by the factor, and then lifted."""
        low, high = ((end - (0 if self.log else lift)) / factor for end in self.range)
        return replace(self, low=low, high=high, zero=self.zero / factor, gap=self.gap / factor)

    def to_pixels(self, values: ArrayLike) -> Floats:
        """On a log axis, zero and below are at −∞, unless it has a place for zero."""
        low, high = self._ends()
        with np.errstate(all="ignore"):
            if self.zero:
                own = np.asarray(values, float)
                values = np.where(own > 0, np.maximum(own, self.gap), (own == 0) * self.zero)
            along = np.log10(np.maximum(values, 0.0)) if self.log else np.asarray(values, float)
            pixels: Floats = (along - low) * (self.pixels / (high - low))
        return pixels

    def from_pixels(self, pixels: ArrayLike) -> Floats:
        low, high = self._ends()
        with np.errstate(all="ignore"):
            along = low + np.asarray(pixels, float) * ((high - low) / self.pixels)
            values: Floats = 10**along if self.log else along
        return values

    def value_at(self, pixel: float) -> float:
        """Behind a break, it is 0."""
        value = float(self.from_pixels(pixel))
        return 0.0 if self.zero and value < self.gap else value

    def span_of(self, ends: Range) -> Range:
        """The pixels of a range, the lower first. One that holds 0 takes in all behind a break."""
        low, high = ends
        start, end = sorted(self.to_pixels([-1 if self.zero and not low else low, high]).tolist())
        return start, end

    def part(self, start: float, end: float) -> "Scale":
        """Zoomed or panned to what lies between these pixels, as far as numbers allow."""
        low, high = self.from_pixels([end, start] if self.flipped else [start, end]).tolist()
        return replace(self, low=low, high=high) if is_drawable((low, high), self.log) else self

    def covers(self, pixels: Floats, margin: float = 0.0) -> Mask:
        return (pixels >= -margin) & (pixels <= self.pixels + margin)

    def text_at(self, pixel: float) -> str:
        """The value there, with the digits that one pixel can tell apart."""
        if self.zero and not self.value_at(pixel):
            return "0"
        return _labels([self.round_value_at(pixel)], self._last_place(pixel))[0]

    def round_value_at(self, pixel: float) -> float:
        return round(self.value_at(pixel), -self._last_place(pixel))

    def _last_place(self, pixel: float) -> int:
        here, beside = self.from_pixels([pixel, pixel + 1]).tolist()
        return math.floor(math.log10(abs(beside - here) or abs(here) or 1))

    def _ends(self) -> Range:
        low, high = map(math.log10, self.range) if self.log else self.range
        return (high, low) if self.flipped else (low, high)


class Frame(NamedTuple):
    x: Scale
    y: Scale


def is_drawable(ends: Range, log: bool) -> bool:
    low, high = ends
    size = max(abs(low), abs(high))
    wide_enough = high - low > max(_NARROWEST * size * (100 if log else 1), 1 / LARGEST)
    return wide_enough and size < 4 * LARGEST and (low > 0 or not log)


class Ticks(NamedTuple):
    values: list[float]
    labels: list[str]
    minor: list[float]


def ticks(scale: Scale, gap: float, letter_width: float = 0.0) -> Ticks:
    """Round values whose labels are at least ``gap`` pixels apart, at this width of a letter."""
    room = gap + letter_width
    while True:
        most = max(scale.pixels / room, 2.0)
        wide = scale.log and scale.high > 6 * scale.low
        found = _decade_ticks(scale, most) if wide else _even_ticks(scale, most)
        needed = gap + letter_width * max(map(len, found.labels), default=0)
        spacing = np.abs(np.diff(scale.to_pixels(found.values))).min(initial=math.inf)
        if spacing >= needed or most == 2:
            return found
        room *= 1.2


def ticks_every(scale: Scale, step: float, most: float) -> Ticks | None:
    """On a log axis, the step is a factor. One that gives too many is taken several times over.

    None for a step that gives no tick at all.
    """
    if not (1 if scale.log else 0) < step < LARGEST:
        return None
    low, high = (math.log(end, step) if scale.log else end / step for end in scale.range)
    if not max(abs(low), abs(high)) < 1e15:
        return None
    times = next(it for n in range(17) for d in (1, 2, 5) if (it := d * 10**n) * most >= high - low)
    steps = range(math.ceil(low / times - 1e-9), math.floor(high / times + 1e-9) + 1)
    if not steps:
        return None
    if scale.log:
        found = ticks_at(scale, [step ** (each * times) for each in steps])
        return found._replace(minor=_decade_ticks(scale, most).minor if step == 10 else [])
    parts = {"2": 4, "3": 3, "4": 4, "6": 3}.get(f"{step * times:e}"[0], 5)
    found = ticks_at(scale, [each * times * step for each in steps])
    return found._replace(minor=_multiples(step * times / parts, scale))


def ticks_at(scale: Scale, values: Iterable[float]) -> Ticks:
    """Those that are in view, with the digits that they were given."""
    seen = sorted({it for it in values if scale.covers(scale.to_pixels(it), 0.01)})
    exact = [Decimal(f"{each:.12g}").normalize() for each in seen]
    places = [int(each.as_tuple().exponent) for each in exact]
    if not scale.log:
        place = min((it for it, value in zip(places, seen, strict=True) if value), default=0)
        return Ticks(seen, _labels(seen, place), [])
    labels = [_labels([value], it)[0] for value, it in zip(seen, places, strict=True)]
    return Ticks(seen, [each.removeprefix("1×") for each in labels], [])


def outer_ticks(scale: Scale) -> Ticks:
    """Two round values near the ends, for an axis too short for even steps."""
    fine = _even_ticks(scale, 8)
    return Ticks(fine.values[:: len(fine.values) - 1], fine.labels[:: len(fine.values) - 1], [])


def _even_ticks(scale: Scale, most: float) -> Ticks:
    least = (scale.high - scale.low) / most
    place = math.floor(math.log10(least))
    digit = next((each for each in (1, 2, 5) if each * 10.0**place >= least), 10)
    if digit == 10:
        digit, place = 1, place + 1
    step = digit * 10.0**place
    values = _multiples(step, scale)
    return Ticks(values, _labels(values, place), _multiples(step / (4 if digit == 2 else 5), scale))


def _multiples(step: float, scale: Scale) -> list[float]:
    first, last = math.ceil(scale.low / step), math.floor(scale.high / step)
    return [index * step for index in range(first, last + 1)]


def _decade_ticks(scale: Scale, most: float) -> Ticks:
    low, high = math.log10(scale.low), math.log10(scale.high)
    powers = range(math.floor(low), math.floor(high) + 1)
    stride = math.ceil((high - low) / most)

    def inside(digits: tuple[int, ...], every: int = 1) -> list[tuple[int, int]]:
        pairs = ((digit, power) for power in powers if power % every == 0 for digit in digits)
        return [pair for pair in pairs if low <= math.log10(pair[0]) + pair[1] <= high]

    crowded = high - low > min(2.8, most * math.log10(2))
    major = inside((1,), stride) if crowded and len(inside((1,))) > 1 else inside((1, 2, 5))
    minor = inside(tuple(range(1, 10)) if stride == 1 else (1,))
    plain = all(-3 <= power <= 4 for _, power in major)
    labels = [
        f"{digit * 10.0**power:g}" if plain else _scientific(str(digit), power).removeprefix("1×")
        for digit, power in major
    ]
    major_values, minor_values = (
        [digit * 10.0**power for digit, power in pairs] for pairs in (major, minor)
    )
    return Ticks(major_values, labels, minor_values)


def _labels(values: list[float], place: int) -> list[str]:
    """Each value down to the digit of 10^place, with a shared power of ten if that is shorter."""
    counts = [round(Decimal(value).scaleb(-place)) for value in values]
    size = len(str(max(map(abs, counts), default=0))) - 1 + place
    power = size if size < -3 or (size > 5 and place > 3) else 0
    texts = [f"{Decimal(count).scaleb(place - power):f}" for count in counts]
    return [
        "0" if power and not count else _scientific(text, power) if power else _minus(text)
        for count, text in zip(counts, texts, strict=True)
    ]


def _scientific(digits: str, power: int) -> str:
    return str(Rounded(digits, "", power)).replace(" ", "")


def _minus(text: str) -> str:
    return text.replace("-", "−")
