"""How a layer looks. Lengths are in pixels of the screen, and a file keeps their proportions."""

import math
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from curvewright.project.figure_parts import Whiskers


class Ink(StrEnum):
    """A colour by its job. Each is the name of one of the theme's colours."""

    DATA = "data"
    FIT = "fit"
    GUESS = "guess"
    CANDIDATE = "candidate"
    SELECTION = "selection"
    BAD = "bad"
    MUTED = "muted"
    EXCLUDED = "excluded"
    CLOUD = "cloud"


class Colour(NamedTuple):
    """A colour of a layer's own, as ``#rrggbb`` on each background. A file has the light one."""

    light: str
    dark: str


Dashes = tuple[float, ...]
"""The lengths of the strokes and gaps, in widths of the line."""
SOLID, DASHED, DOTTED, DASH_DOT = (), (4.0, 2.5), (1.0, 2.0), (6.0, 2.0, 1.0, 2.0)


def _star(tips: int, outer: float, inner: float, turn: int = 0) -> tuple[tuple[float, float], ...]:
    angles = (math.pi * (step + turn) / tips for step in range(2 * tips))
    radii = (outer, inner) * tips
    return tuple((r * math.sin(a), r * math.cos(a)) for r, a in zip(radii, angles, strict=True))


class Shape(Enum):
    """A marker's corners, in units of its radius and with y upwards."""

    CIRCLE = ()
    SQUARE = ((-0.85, -0.85), (-0.85, 0.85), (0.85, 0.85), (0.85, -0.85))
    DIAMOND = ((-1.2, 0), (0, 1.2), (1.2, 0), (0, -1.2))
    UP = ((-1.1, -0.8), (0, 1.2), (1.1, -0.8))
    DOWN = ((-1.1, 0.8), (0, -1.2), (1.1, 0.8))
    LEFT = ((-1.25, 0), (1.25, 1.25), (1.25, -1.25))
    RIGHT = ((1.25, 0), (-1.25, 1.25), (-1.25, -1.25))
    STAR = _star(5, 1.4, 0.62)
    FOUR_POINTED = _star(4, 1.45, 0.55, 1)
    PLUS = ((-1, 0), (1, 0), (0, 0), (0, -1), (0, 1), (0, 0))
    CROSS = ((-1, -1), (1, 1), (0, 0), (-1, 1), (1, -1), (0, 0))


class Face(Enum):
    """What is inside a marker. A cross has no inside, so it shows only as an outline."""

    FILLED = auto()
    OPEN = auto()
    """The background's colour, which hides the error bar."""
    CLEAR = auto()


@dataclass(frozen=True)
class Style:
    colour: Ink | Colour = Ink.FIT
    dashes: Dashes = SOLID
    width: float = 2.0
    shape: Shape = Shape.CIRCLE
    face: Face = Face.FILLED
    size: float = 0.0
    """Of a marker. With 0, the markers get smaller as they get more."""
    opacity: float = 1.0
    error_bars: Whiskers | None = None
    """None gives them caps while they are few."""
    joined: bool = False
    """Whether a thin line runs from point to point."""
    marked: bool = True
    """Whether the points have markers."""

    @property
    def is_dot(self) -> bool:
        return self.shape == Shape.CIRCLE and self.face == Face.FILLED


DATA = Style(Ink.DATA)
# The states of a curve differ in more than colour. The markers are for several variables.
FIT = Style(shape=Shape.DIAMOND)
FAILED_FIT = Style(Ink.BAD, DASH_DOT, shape=Shape.SQUARE)
STALE_FIT = Style(Ink.MUTED, DOTTED, shape=Shape.SQUARE)
GUESS = Style(Ink.GUESS, DASHED, shape=Shape.SQUARE)
TRUTH = Style(Ink.CANDIDATE, (2, 1.5), shape=Shape.SQUARE)

SERIES_INKS = (Ink.FIT, Ink.GUESS, Ink.CANDIDATE, Ink.SELECTION)
SERIES_DASHES = (SOLID, DASHED, DOTTED, DASH_DOT)
_FURTHER_INKS = (Ink.CANDIDATE, Ink.SELECTION, Ink.GUESS, Ink.BAD)
_FURTHER_DASHES = (DASHED, DASH_DOT, (8.0, 2.0))
_TABLE_SHAPES = (Shape.SQUARE, Shape.UP, Shape.DIAMOND, Shape.DOWN, Shape.STAR, Shape.FOUR_POINTED)
_TABLE_COLOURS = (
    Colour("#d98a00", "#f0b429"),
    Ink.CANDIDATE,
    Ink.SELECTION,
    Colour("#6a51c7", "#a99bf5"),
    Ink.BAD,
)


def marker(ink: Ink, shape: Shape, size: float = 0.0) -> Style:
    """An outline, through which what it marks can be seen."""
    return Style(ink, shape=shape, face=Face.CLEAR, size=size)


def component_style(number: int) -> Style:
    return Style(_FURTHER_INKS[number % len(_FURTHER_INKS)], width=1)


def further_fit_style(number: int) -> Style:
    """Four colours and three kinds of dash, so that twelve fits all differ."""
    dashes = _FURTHER_DASHES[number % len(_FURTHER_DASHES)]
    return Style(component_style(number).colour, dashes, 1.7)


def output_style(number: int) -> Style:
    """Six colours and seven markers."""
    colours = (Ink.FIT, *_TABLE_COLOURS)
    shapes = (Shape.CIRCLE, *_TABLE_SHAPES)
    return Style(colours[number % len(colours)], shape=shapes[number % len(shapes)])


def overlay_style(number: int) -> Style:
    """Twelve markers and five colours, so that no two data sets in view have the same pair."""
    turn, shape = divmod(number, len(_TABLE_SHAPES))
    colour, face = _TABLE_COLOURS[number % len(_TABLE_COLOURS)], (Face.FILLED, Face.OPEN)[turn % 2]
    return Style(colour, SOLID, 1.5, _TABLE_SHAPES[shape], face)
