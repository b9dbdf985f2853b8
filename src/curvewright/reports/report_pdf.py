"""A report as a PDF of A4 pages, with real text and the figure as vectors."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from io import BytesIO

import numpy as np
from fpdf import FPDF, FontFace
from fpdf.bidi import BidiParagraph
from fpdf.enums import TableBordersLayout, TextDirection
from matplotlib import rc_context

from curvewright.arrays import Floats
from curvewright.plotting.colours import INK, MUTED_TEXT, RULE
from curvewright.plotting.drawing import formats, lettering, paper
from curvewright.plotting.drawing.page import Page
from curvewright.plotting.mathtext import on_drawing_thread
from curvewright.project.pages import PageSetup
from curvewright.reports.report import (
    MOOD_COLOURS,
    Block,
    Contents,
    Heading,
    Paragraph,
    Plot,
    TextTable,
    VerdictBox,
)
from curvewright.wording.text import one_line

# It would list each letter that no font has, and each part of an SVG file that it has no use for.
logging.getLogger("fpdf").setLevel(logging.ERROR)

# Lengths are in points.
_MARGIN = 20 * paper.MM
_SIZE = 9.0
_LEADING = 1.45
_COLUMN_GAP = 14.0
_PLOT_LINES = 18
_MOST_KEPT_TOGETHER = 12
"""Rows of a table, or lines of a row."""
_PAGE_COUNT = "\u2007\u2007"
"""Stands for the number of pages. It is not printable, so no text of the user's holds it."""


class _Pages(FPDF):
    """Use it within ``paper.drawing``, whose fonts it takes."""

    def __init__(self) -> None:
        super().__init__(unit="pt", format="A4")
        self.set_margin(_MARGIN)
        self.c_margin = 0
        self.alias_nb_pages(_PAGE_COUNT)
        for style, look in {"": {}, "B": {"weight": "bold"}, "I": {"style": "oblique"}}.items():
            self.add_font(lettering.FAMILY, style, lettering.font_file(lettering.FAMILY, **look))
        for family in (fallbacks := lettering.fallbacks_in_effect()):
            self.add_font(family, fname=lettering.font_file(family))
        self.set_fallback_fonts(fallbacks, exact_match=False)
        self.set_draw_color(RULE)
        self.add_page()

    def footer(self) -> None:
        self.set_y(20 - _MARGIN)
        self._use(8, colour=MUTED_TEXT)
        self.cell(0, text=f"Page {self.page_no()} of {_PAGE_COUNT}", align="C")

    def _use(self, size: float, weight: str = "normal", colour: str = INK) -> None:
        self.set_font(lettering.FAMILY, "B" if weight == "bold" else "", size)
        self.set_text_color(colour)

    def paragraph(
        self, text: str, size: float = _SIZE, weight: str = "normal", colour: str = INK
    ) -> None:
        self._use(size, weight, colour)
        for line in _lines(text, self.epw, size, weight):
            self.cell(0, _LEADING * size, line, new_x="LMARGIN", new_y="NEXT")

    def add(self, block: Block, following: Block | None) -> None:
        match block:
            case Heading(text, level):
                # It stays with the start of what follows, and with the whole of a short table.
                rows = len(following.rows) if isinstance(following, TextTable) else 0
                lines = 12 if level == 1 else 3 + (rows if 0 < rows <= _MOST_KEPT_TOGETHER else 2)
                lines += _PLOT_LINES if isinstance(following, Plot) else 0
                self.ln(16 if level == 1 else 9)
                if self.will_page_break(lines * _LEADING * _SIZE):
                    self.add_page()
                self.paragraph(text, 13 if level == 1 else 11, "bold")
                if level == 1:
                    self.line(self.l_margin, self.y, self.l_margin + self.epw, self.y)
                    self.ln(3)
            case Paragraph(text):
                self.paragraph(text)
            case VerdictBox():
                self._verdict(block)
            case TextTable():
                self._grid(block)
            case Plot():
                self._plot(block)

    def _plot(self, plot: Plot) -> None:
        """In a drawing, fpdf2 knows one font and one direction. Other scripts go as outlines."""
        sheet = Page(plot.drawing.compose(plot.setup)).sheet
        words = one_line("".join(_texts(plot)))
        is_plain = lettering.has_letters_for(words) and not _has_right_to_left(words)
        with rc_context({"svg.fonttype": "none" if is_plain else "path"}):
            svg = formats.written(sheet, "svg", plot.setup.dpi)
        # It takes a font's px for ¾ pt, though the drawing's own unit is the point.
        svg = re.sub(rb"(<[^<>]*font-size: [\d.]+)px", rb"\1pt", svg)
        shrink = min(1, (self.eph - 1) / sheet.bounds.height)
        width, height = (shrink * side for side in sheet.bounds.size)
        self.image(BytesIO(svg), x=(self.w - width) / 2, w=width, h=height)

    def _verdict(self, verdict: VerdictBox) -> None:
        edge, tint = MOOD_COLOURS[verdict.mood]
        parts = [(verdict.text, "bold"), *((each, "normal") for each in verdict.details)]
        lines = [
            (line, weight, _LEADING * _SIZE)
            for text, weight in parts
            for line in _lines(text, self.epw - 20, _SIZE, weight)
        ]
        self.ln(4)
        for line, weight, height in [("", "", 4.0), *lines, ("", "", 4.0)]:
            self._use(_SIZE, weight)
            self.cell(12, height)
            for colour, width in ((tint, self.epw), (edge, 3.5)):
                # Each strip overlaps the next, or a viewer shows seams.
                with self.local_context(fill_color=colour):
                    self.rect(self.l_margin, self.y, width, height + 0.5, "F")
            self.cell(0, height, line, new_x="LMARGIN", new_y="NEXT")
        self.ln(8)

    def _grid(self, grid: TextTable) -> None:
        count = len(grid.rows[0])
        size, gap = _SIZE if count < 8 else _SIZE - 1, min(_COLUMN_GAP, 80 / count)
        weights = ["bold" if grid.headed else "normal", *["normal"] * (len(grid.rows) - 1)]
        rows = list(zip(([*map(one_line, row)] for row in grid.rows), weights, strict=True))
        needs = [[lettering.width_of(t, size, weight) + 0.1 for t in row] for row, weight in rows]
        widths = _shared(np.max(needs, axis=0), self.epw - gap * count - 0.1)
        label = None if grid.headed else FontFace(color=MUTED_TEXT)
        self._use(size)
        with self.table(
            align="LEFT",
            text_align="LEFT",
            v_align="TOP",
            col_widths=(widths + gap).tolist(),
            width=float((widths + gap).sum()),
            line_height=_LEADING * size,
            first_row_as_headings=grid.headed,
            borders_layout=TableBordersLayout.SINGLE_TOP_LINE,
        ) as table:
            for number, (row, weight) in enumerate(rows):
                below_rule = (2, 0, 0, 0) if grid.headed and number == 1 else 0
                cells = [_lines(t, w, size, weight) for t, w in zip(row, widths, strict=True)]
                # fpdf2 breaks no row between pages, so a tall one is given to it in pieces.
                for start in range(0, max(map(len, cells)), _MOST_KEPT_TOGETHER):
                    piece = table.row()
                    for column, lines in enumerate(cells):
                        text = "\n".join(lines[start : start + _MOST_KEPT_TOGETHER])
                        piece.cell(text, style=None if column else label, padding=below_rule)
        self.ln(5)


def _lines(text: str, width: float, size: float, weight: str) -> list[str]:
    """Broken as in a figure, where a value stays with its error."""
    # fpdf2 would leave no trace of a letter that no font has.
    marked = text.translate(
        dict.fromkeys(map(ord, lettering.without_font(one_line(text))), "\ufffd")
    )
    lines = lettering.wrapped(marked, width, size, weight=weight)
    return [_in_visual_order(line) if _has_right_to_left(line) else line for line in lines]


def _has_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in text)


def _in_visual_order(line: str) -> str:
    return BidiParagraph(line, base_direction=TextDirection.LTR).get_reordered_string()


def _shared(needs: Floats, room: float) -> Floats:
    """The narrow columns get what they need, and the wide ones share the rest."""
    widths = needs.copy()
    for done, index in enumerate(np.argsort(needs)):
        widths[index] = min(needs[index], room / (len(needs) - done))
        room -= widths[index]
    return widths


def _texts(block: Block) -> Iterator[str]:
    match block:
        case Plot(drawing, setup):
            yield from drawing.compose(setup).texts
        case TextTable(rows):
            yield from (cell for row in rows for cell in row)
        case VerdictBox(_, text, details):
            yield from (text, *details)
        case _:
            yield block.text


@on_drawing_thread
def as_pdf(report: Contents) -> bytes:
    texts = [report.title, *(text for block in report.blocks for text in _texts(block))]
    with paper.drawing(texts, PageSetup()):
        pages = _Pages()
        pages.set_title(one_line(report.title))
        pages.set_creator(formats.CREATOR)
        pages.paragraph(report.title, 16, "bold")
        pages.paragraph(report.byline, colour=MUTED_TEXT)
        for block, following in zip(report.blocks, [*report.blocks[1:], None], strict=True):
            pages.add(block, following)
    return bytes(pages.output())
