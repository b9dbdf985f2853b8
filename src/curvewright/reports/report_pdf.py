"""A report as a PDF of A4 pages, with real text and the figure as vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from curvewright.plotting.colours import INK, MUTED_TEXT, RULE
from curvewright.plotting.drawing import lettering, paper
from curvewright.plotting.mathtext import LOCK
from curvewright.project.pages import PageSetup
from curvewright.reports.report import (
    MOOD_COLOURS,
    Block,
    Contents,
    Grid,
    Heading,
    Paragraph,
    Plot,
    Verdict,
)
from curvewright.wording.text import one_line

# Lengths are in points, from the page's top left corner.
_PAGE = 210 * paper.MM, 297 * paper.MM
_MARGIN = 20 * paper.MM
_WIDTH = _PAGE[0] - 2 * _MARGIN
_FOOT = _PAGE[1] - _MARGIN
_SIZE = 9.0
_LEADING = 1.45
_COLUMN_GAP = 14.0


@dataclass
class _Page:
    words: list[tuple[float, float, str, dict[str, Any]]] = field(default_factory=list)
    areas: list[tuple[float, float, float, float, str]] = field(default_factory=list)
    plot: tuple[paper.Sheet, float] | None = None
    """With the place of its top."""

    def sheet(self) -> paper.Sheet:
        """A plot's own figure becomes the page, which reaches out around it."""
        figure, left, top = Figure(), 0.0, _PAGE[1]
        if self.plot is not None:
            (figure, bounds), place = self.plot
            left, top = bounds.x0 - (_PAGE[0] - bounds.width) / 2, bounds.y1 + place
        width, height = figure.get_size_inches() * 72
        for x, y, wide, tall, colour in self.areas:
            corner = (left + x) / width, (top - y - tall) / height
            look: dict[str, Any] = {"facecolor": colour, "linewidth": 0, "zorder": -1}
            figure.add_artist(Rectangle(corner, wide / width, tall / height, **look))
        for x, y, text, look in self.words:
            figure.text((left + x) / width, (top - y) / height, text, **look)
        return paper.Sheet(figure, Bbox.from_bounds(left, top - _PAGE[1], *_PAGE))


class _Setter:
    def __init__(self) -> None:
        self.pages, self._y = [_Page()], _MARGIN

    def _room(self, height: float) -> bool:
        """Whether it took a new page."""
        if is_full := self._y + height > _FOOT and self._y > _MARGIN:
            self.pages.append(_Page())
            self._y = _MARGIN
        return is_full

    def _put(self, x: float, text: str, size: float = _SIZE, **look: Any) -> None:
        if text:
            self.pages[-1].words.append(
                (_MARGIN + x, self._y + 1.05 * size, text, {"size": size, **look})
            )

    def _rule(self, width: float = _WIDTH) -> None:
        self.pages[-1].areas.append((_MARGIN, self._y, width, 0.5, RULE))
        self._y += 3

    def text(
        self, text: str, size: float = _SIZE, weight: str = "normal", colour: str = INK
    ) -> None:
        for line in lettering.wrapped(text, _WIDTH, size, weight=weight):
            self._room(_LEADING * size)
            self._put(0, line, size, weight=weight, color=colour)
            self._y += _LEADING * size

    def keep_together(self, grid: Grid) -> None:
        """A short table stays on one page, with its heading."""
        if len(grid.rows) <= 12:
            self._room((len(grid.rows) + 3) * _LEADING * _SIZE)

    def add(self, block: Block) -> None:
        match block:
            case Heading(text, level):
                self._y += 16 if level == 1 else 9
                self._room(170 if level == 1 else 62)
                self.text(text, 13 if level == 1 else 11, "bold")
                if level == 1:
                    self._rule()
            case Paragraph(text):
                self.text(text)
            case Verdict():
                self._verdict(block)
            case Grid():
                self._grid(block)
            case Plot(drawing, setup):
                sheet = drawing.sheet(setup)
                self._room(sheet.bounds.height)
                self.pages[-1].plot = sheet, self._y
                self._y += sheet.bounds.height

    def _verdict(self, verdict: Verdict) -> None:
        edge, tint = MOOD_COLOURS[verdict.mood]
        parts = [(verdict.text, "bold"), *((each, "normal") for each in verdict.details)]
        lines = [
            (line, weight)
            for text, weight in parts
            for line in lettering.wrapped(text, _WIDTH - 20, _SIZE, weight=weight)
        ]
        self._y += 8
        for line, weight in lines:
            self._room(_LEADING * _SIZE)
            area = _MARGIN, self._y - 4
            tall = _LEADING * _SIZE + 8
            self.pages[-1].areas += [(*area, _WIDTH, tall, tint), (*area, 3.5, tall, edge)]
            self._put(12, line, weight=weight)
            self._y += _LEADING * _SIZE
        self._y += 12

    def _grid(self, grid: Grid) -> None:
        """Headings are repeated on each page."""
        size = _SIZE if len(grid.rows[0]) < 8 else _SIZE - 1
        weights = ["bold" if grid.headed else "normal"] + ["normal"] * (len(grid.rows) - 1)
        rows = list(zip(grid.rows, weights, strict=True))
        needs = [
            [lettering.width_of(each, size, weight) + 0.1 for each in row] for row, weight in rows
        ]
        gap = min(_COLUMN_GAP, 80 / len(grid.rows[0]))
        widths = _shared(np.max(needs, axis=0), _WIDTH - gap * (len(grid.rows[0]) - 1))
        lefts = np.cumsum([0, *(widths + gap)])

        def put_row(row: Sequence[str], weight: str) -> None:
            cells = [
                lettering.wrapped(each, w, size, weight=weight)
                for each, w in zip(row, widths, strict=True)
            ]
            for index in range(max(map(len, cells))):
                if self._room(_LEADING * size) and grid.headed and weight == "normal":
                    put_row(*rows[0])
                for column, lines in enumerate(cells):
                    colour = INK if column or grid.headed else MUTED_TEXT
                    self._put(
                        lefts[column],
                        "".join(lines[index : index + 1]),
                        size,
                        weight=weight,
                        color=colour,
                    )
                self._y += _LEADING * size
            if weight == "bold":
                self._rule(lefts[-1] - gap)

        for row, weight in rows:
            put_row(row, weight)
        self._y += 5


def _shared(needs: np.ndarray, room: float) -> np.ndarray:
    """The narrow columns get what they need, and the wide ones share the rest."""
    widths = needs.copy()
    for done, index in enumerate(np.argsort(needs)):
        widths[index] = min(needs[index], room / (len(needs) - done))
        room -= widths[index]
    return widths


def _texts(block: Block) -> Iterator[str]:
    match block:
        case Plot(drawing, setup):
            yield from (*drawing.texts, *setup.wording.values())
        case Grid(rows):
            yield from (cell for row in rows for cell in row)
        case Verdict(_, text, details):
            yield from (text, *details)
        case _:
            yield block.text


def as_pdf(report: Contents) -> bytes:
    texts = [report.title, *(text for block in report.blocks for text in _texts(block))]
    file, setter = BytesIO(), _Setter()
    about = {**paper.METADATA["pdf"], "Title": one_line(report.title)}
    with LOCK, paper.drawing(texts, PageSetup()), PdfPages(file, metadata=about) as pdf:
        setter.text(report.title, 16, "bold")
        setter.text(report.byline, colour=MUTED_TEXT)
        for block, following in zip(report.blocks, [*report.blocks[1:], None], strict=True):
            if isinstance(block, Heading) and isinstance(following, Grid):
                setter.keep_together(following)
            setter.add(block)
        for number, page in enumerate(setter.pages, 1):
            look = {"size": 8, "color": MUTED_TEXT, "ha": "center"}
            page.words.append(
                (_PAGE[0] / 2, _FOOT + 28, f"Page {number} of {len(setter.pages)}", look)
            )
            sheet = page.sheet()
            pdf.savefig(sheet.figure, bbox_inches=sheet.inches, dpi=300)
    return file.getvalue()
