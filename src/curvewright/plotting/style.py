"""How a layer looks. Lengths are in pixels of the screen, and a file keeps their proportions."""

import math
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import NamedTuple

import numpy as np

from curvewright.plotting.colour_scales import ColourScale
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
FAINT = 0.45
"""The opacity of the data sets behind the one that is worked on."""
RESPONSE = Style(Ink.CANDIDATE, width=1.2)

SERIES_INKS = (Ink.FIT, Ink.GUESS, Ink.CANDIDATE, Ink.SELECTION)
SERIES_DASHES = (SOLID, DASHED, DOTTED, DASH_DOT)
_COMPONENT_INKS = (Ink.CANDIDATE, Ink.SELECTION, Ink.GUESS, Ink.BAD)
_FURTHER_DASHES = ((8.0, 2.0), DASHED, DASH_DOT)
_SHAPES = (
    Shape.CIRCLE,
    Shape.SQUARE,
    Shape.UP,
    Shape.DIAMOND,
    Shape.DOWN,
    Shape.STAR,
    Shape.FOUR_POINTED,
)
_COLOURS = (
    Ink.FIT,
    Colour("#d98a00", "#f0b429"),
    Ink.CANDIDATE,
    Ink.SELECTION,
    Colour("#332288", "#b3a8f7"),
    Colour("#b8420f", "#ff8a5c"),
    Colour("#3fa9dc", "#bfe6fa"),
    Colour("#555555", "#9aa3ad"),
)
"""After Okabe and Ito's set, which colour-blind readers can tell apart."""
COLOUR_COUNT = len(_COLOURS)
_ON_LIGHT, _ON_DARK = (0.02, 0.72), (0.48, 1.0)
"""The part of the maps' colour scale that stands out from each background."""


def marker(ink: Ink, shape: Shape, size: float = 0.0) -> Style:
    """An outline, through which what it marks can be seen."""
    return Style(ink, shape=shape, face=Face.CLEAR, size=size)


def component_style(number: int) -> Style:
    return Style(_COMPONENT_INKS[number % len(_COMPONENT_INKS)], width=1)


def series_style(number: int) -> Style:
    """Eight colours and seven markers, filled and then open, so that grey print loses nothing."""
    turn, shape = divmod(number, len(_SHAPES))
    face = Face.OPEN if turn % 2 else Face.FILLED
    return Style(_COLOURS[number % len(_COLOURS)], shape=_SHAPES[shape], face=face)


def ordered_style(number: int, share: float) -> Style:
    """Its colour runs from dark to light, as the share goes from 0 to 1."""
    shares = np.array([low + share * (high - low) for low, high in (_ON_LIGHT, _ON_DARK)])
    light, dark = (f"#{each[:3].tobytes().hex()}" for each in ColourScale(0, 1).of(shares))
    return replace(series_style(number), colour=Colour(light, dark))


def further_fit_style(look: int) -> Style:
    """Of a curve through points that another fit has too."""
    return Style(series_style(look).colour, _FURTHER_DASHES[look % len(_FURTHER_DASHES)], 1.7)
