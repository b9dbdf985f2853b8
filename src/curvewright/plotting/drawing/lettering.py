"""Text for a matplotlib figure: users' words stay words, in whatever script they are written.

Only a ``Markup`` is typeset. Put every text in its artist with ``write``, within ``lettered``.
"""

import math
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from matplotlib.offsetbox import TextArea
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from curvewright.plotting import fonts
from curvewright.plotting.fonts import families_for, font_file, without_font
from curvewright.wording.direction import MARK, has_right_to_left, in_order, in_visual_order
from curvewright.wording.markup import Markup, Piece, escaped, pieces, slip_in
from curvewright.wording.text import one_line, shortened

_NO_BREAK = "\xa0"
_UNBROKEN = re.compile(" ([±×=<>]) ")
_LONGEST = 2000
"""Of a text in a figure, in letters."""
_LARGEST_MATHS = 150, 15
"""Across and up, in units of the font's size."""
_QUOTED = 40
_PARSER = MathTextParser("path")
_MATHS_FALLBACK = "STIXGeneral"
_MISTAKES = {
    r"Unknown symbol: (\\[A-Za-z]+|\\.)": "{} is not known here.",
    r"Double (subscript|superscript)": "There is a double {}. Group it with {{ }}.",
    r"Expected (\\\w+(?:\{\w+\})+)": "Write it as {}.",
}
_Line = list[Piece]
"""Each letter is a piece, and so is each stretch of maths."""
_T = TypeVar("_T", bound=Text)


class _Job(NamedTuple):
    notices: list[str]
    keeps_letters: bool


_job: ContextVar[_Job | None] = ContextVar("job", default=None)


@contextmanager
def lettered(font: str = "", *, keeps_letters: bool = False) -> Iterator[list[str]]:
    """Sets the font, and gives the list that gathers notices of what could not be written.

    ``keeps_letters`` is for SVG, whose viewer may have a font that this computer lacks.
    """
    family, job = fonts.installed(font), _Job([], keeps_letters)
    if font.strip() and font.strip().casefold() != family.casefold():
        job.notices.append(f"The font {_quoted(font)} is not installed, so {family} is used")
    settings: Any = {"font.family": [family, "sans-serif"], **fonts.maths_settings(family)}
    token = _job.set(job)
    try:
        with rc_context(settings), warnings.catch_warnings():
            if keeps_letters:
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
            yield job.notices
    finally:
        _job.reset(token)


def write(artist: _T, text: str, width: float = math.inf, most: int | None = None) -> _T:
    """In the artist's size and weight, on at ``most`` so many lines of ``width`` points."""
    size, weight = artist.get_fontproperties().get_size_in_points(), str(artist.get_fontweight())
    lines = _broken(_drawable(text), width / size, weight, most)
    plain = "".join(each.text for line in lines for each in line if not each.is_maths)
    families = families_for([plain], rcParams["font.family"][0])
    has_maths = any(each.is_maths for line in lines for each in line)
    if has_maths:
        # Beside maths, matplotlib takes all the words from the first font, or else from STIX.
        rare = "".join(fonts.lacking(plain, font_file(_MATHS_FALLBACK)))
        families.sort(key=lambda each: len(fonts.lacking(rare, font_file(each))))
        _tell_of(lost := fonts.lacking(rare, font_file(families[0])), text)
        lines = [[Piece("?") if each.text in lost else each for each in line] for line in lines]
    artist.set_fontfamily([*families, "serif" if fonts.is_serif(families[0]) else "sans-serif"])
    artist.set_math_fontfamily(rcParams["mathtext.fontset"])
    artist.set_parse_math(has_maths)
    artist.set_text("\n".join(_source(line, has_maths) for line in lines))
    return artist


def width_of(text: str, size: float, weight: str = "normal") -> float:
    """Of its longest line, in points, in the font that is in effect."""
    return size * max(_length(line, weight) for line in _paragraphs(_parsed(text)))


def mistake_in(text: Markup) -> str:
    """Why its maths cannot be typeset. Empty if it can."""
    if len(text) > _LONGEST:
        return f"It is longer than {_LONGEST:,} letters."
    found = (_measured(it.text, rcParams["font.family"][0])[1] for it in pieces(text) if it[1])
    return slip_in(text) or next(filter(None, found), "")


def _parsed(text: str) -> list[Piece]:
    """A text with a mistake in its maths stands as it was typed."""
    if not isinstance(text, Markup):
        return [Piece(one_line(shortened(text, _LONGEST)))]
    found = [Piece(shortened(text, _LONGEST))] if mistake_in(text) else pieces(text)
    return [it._replace(text="\n".join(map(one_line, it.text.split("\n")))) for it in found]


def _drawable(text: str) -> list[Piece]:
    """Tells the user of what cannot be drawn. A letter with no font becomes a question mark."""
    if isinstance(text, Markup) and (mistake := mistake_in(text)):
        _tell(f"{_quoted(text)} is shown as it was typed. {mistake.removesuffix('.')}")
    found, job = _parsed(text), _job.get()
    missing = without_font("".join(each.text for each in found))
    plainer = {each: unicodedata.normalize("NFKC", each) for each in missing}
    lost = {each for each in missing if without_font(plainer[each])}
    _tell_of(lost, text)
    is_kept = job and job.keeps_letters and not any(each.is_maths for each in found)
    table = str.maketrans(plainer | {each: each if is_kept else "?" for each in lost})
    return [each._replace(text=each.text.translate(table)) for each in found]


def _tell_of(missing: set[str], text: str) -> None:
    if missing:
        letters = shortened(" ".join(each for each in dict.fromkeys(text) if each in missing), 24)
        _tell(f"No font on this computer has {letters}, in {_quoted(text)}")


def _tell(notice: str) -> None:
    if (job := _job.get()) and notice not in job.notices:
        job.notices.append(notice)


def _quoted(text: str) -> str:
    return f"“{one_line(shortened(text, _QUOTED))}”"


def _paragraphs(found: list[Piece]) -> list[_Line]:
    lines: list[_Line] = [[]]
    for each in found:
        if each.is_maths:
            lines[-1].append(each)
            continue
        spaced = _UNBROKEN.sub(rf"{_NO_BREAK}\1{_NO_BREAK}", re.sub(" +", " ", each.text))
        first, *others = ([*map(Piece, line)] for line in spaced.split("\n"))
        lines[-1] += first
        lines += others
    return lines


def _broken(found: list[Piece], width: float, weight: str, most: int | None) -> list[_Line]:
    """At spaces, and within a word that is longer than a line, but never within maths."""
    lines: list[_Line] = []
    space, no_break = Piece(" "), Piece(_NO_BREAK)
    for paragraph in _paragraphs(found):
        line: _Line = []
        used = 0.0
        for each in paragraph:
            step = _length([each], weight)
            if line and used + step > width and each != space:
                # A value parts from its error sooner than from its own last digits.
                gap = space if space in line else no_break
                at = max((n for n, it in enumerate(line) if it == gap), default=len(line))
                lines.append(line[:at])
                line = line[at + 1 :]
                used = _length(line, weight)
            if most and len(lines) >= most:
                return [*lines[: most - 1], [*lines[most - 1][:-1], Piece("…")]]
            if line or each != space:
                line.append(each)
                used += step
        lines.append(line[:-1] if line[-1:] == [space] else line)
    return lines[:most]


def _source(line: _Line, is_parsed: bool) -> str:
    """As matplotlib takes it. It orders right-to-left words only on a line without maths."""
    ordered = in_visual_order if any(each.is_maths for each in line) else in_order
    source = ""
    for is_maths, run in groupby(line, lambda each: each.is_maths):
        if is_maths:
            source += "".join(f"${each.text}$" for each in run)
        else:
            plain = ordered("".join(each.text for each in run).replace(_NO_BREAK, " "))
            source += escaped(plain) if is_parsed else plain
    # In a PDF, matplotlib 3.11 sets a Latin letter too far left if it follows the mark directly.
    return source.replace(MARK, f"{MARK}\N{HAIR SPACE}")


def _length(line: _Line, weight: str) -> float:
    family = rcParams["font.family"][0]
    return sum(
        _measured(text, family)[0] if is_maths else _advance(text, weight, family)
        for text, is_maths in line
    )


@cache
def _advance(letter: str, weight: str, family: str) -> float:
    """Of the font's size. Two bars give a space, which has no ink, something to lie between."""
    if without_font(letter):
        return 1.0
    font = FontProperties(family=families_for([letter], family), weight=weight, size=1)
    measure = text_to_path.get_text_width_height_descent
    return measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]


@lru_cache(maxsize=1024)
def _measured(latex: str, family: str) -> tuple[float, str]:
    """The width of some maths in units of the font's size, or else what is wrong with it."""
    foreign = fonts.lacking(latex, font_file(family)) & fonts.lacking(
        latex, font_file(_MATHS_FALLBACK)
    )
    if foreign := foreign | set(filter(has_right_to_left, latex)):
        return 0.0, f"Put {min(foreign)} outside the $…$."
    try:
        font = FontProperties(family=[family], size=1)
        width, height, _ = text_to_path.get_text_width_height_descent(f"${latex}$", font, True)
    except Exception as error:  # Its parser lets errors of many kinds through.
        for pattern, mistake in _MISTAKES.items():
            if found := re.search(pattern, str(error)):
                return 0.0, mistake.format(found[1])
        return 0.0, f"${shortened(latex, _QUOTED)}$ cannot be typeset."
    is_bounded = 0 <= width < _LARGEST_MATHS[0] and height < _LARGEST_MATHS[1]
    return (width, "") if is_bounded else (0.0, "The maths is too large.")


class _Steady(TextArea):
    """Keeps the size that was first measured.

    Each format rounds a line's height in its own way, by enough to push a long box off the page.
    """

    _points: Bbox | None = None

    def get_bbox(self, renderer: RendererBase) -> Bbox:
        scale = float(np.asarray(renderer.points_to_pixels(1.0)))
        if self._points is None:
            self._points = Bbox(super().get_bbox(renderer).get_points() / scale)
        return Bbox(self._points.get_points() * scale)

    @property
    def artist(self) -> Text:
        return cast(Text, self.get_children()[0])

    def draw(self, renderer: RendererBase) -> None:
        """A vector format rounds the height of maths up, which lifts it off the baseline."""
        text, font = self.get_text(), self.artist.get_fontproperties()
        is_vector = not isinstance(renderer, RendererAgg)
        if is_vector and self.artist.get_parse_math() and "\n" not in text:
            lift = _PARSER.parse(f".{text}", 72, font).glyphs[0][-1]
            x, y = self.get_offset()
            self.set_offset((x, y - lift))
        super().draw(renderer)


def words(text: str, width: float = math.inf, most: int | None = None, **style: Any) -> TextArea:
    """The same as ``write``, as a box to pack with others."""
    area = _Steady("", textprops=style)
    write(area.artist, text, width, most)
    return area


def mathematics(latex: str) -> TextArea:
    return _Steady(f"${latex}$", textprops={"parse_math": True})
