"""A report as a Word document, with Word's own styles, captions, tables and equations."""

import datetime
import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from PIL import Image

from curvewright.pacing import checkpoint
from curvewright.plotting.colours import INK, MUTED_TEXT
from curvewright.plotting.mathtext import on_drawing_thread
from curvewright.reports.document.blocks import (
    ACCENT,
    LABELS,
    MARGIN,
    MOOD_COLOURS,
    MOST_KEPT_TOGETHER,
    PAGE_HEIGHT,
    PAGE_WIDTH,
    PROGRAM,
    STRIPE,
    TEXT_WIDTH,
    Block,
    Contents,
    Formula,
    Heading,
    Paragraph,
    Plot,
    TextTable,
    VerdictBox,
    is_right_to_left,
    shrunk,
)
from curvewright.reports.document.formulas import as_pictures, as_word_equation
from curvewright.reports.document.measuring import columns_of
from curvewright.wording.direction import MARK, has_right_to_left, in_order
from curvewright.wording.text import one_line, shortened

_FONT = "Arial"
_STYLES = {
    "Normal": (10, INK, False, 0, 6),
    "Title": (20, ACCENT, True, 0, 2),
    "Author": (11, INK, False, 0, 0),
    "Date": (10, MUTED_TEXT, False, 0, 12),
    "Heading 1": (14, ACCENT, True, 18, 6),
    "Heading 2": (11.5, ACCENT, True, 12, 4),
    "Heading 3": (10, ACCENT, True, 10, 3),
    "Caption": (9, INK, False, 8, 4),
    "Figure": (10, INK, False, 8, 0),
    "Equation": (11, INK, False, 4, 6),
    "Note": (9, INK, False, 5, 6),
    "Table Text": (9, INK, False, 1.5, 1.5),
    "Table Heading": (9, INK, True, 2, 2),
    "Footer": (8, MUTED_TEXT, False, 0, 0),
    **{f"Verdict {mood}": (10, INK, False, 4, 8) for mood in MOOD_COLOURS},
}
"""Size, colour, whether it is bold, and the points before and after."""
_MEASURED_SIZE = 8.5
"""At which the font that we can measure is as wide as that of the tables."""
_CELL_MARGIN = 4.0
_LEAST_DPI, _MOST_DPI = 300.0, 600.0
_LONGEST_PROPERTY = 255
_NAMESPACES = (
    nsdecls("w", "m") + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
_TWIPS = 20
"""In a point."""
_RIGHT_TO_LEFT = re.compile(f"([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc][^{MARK}A-Za-z]*)")


def as_docx(report: Contents) -> bytes:
    document = _blank(report)
    writer = _Writer(document)
    for style, text in (
        ("Title", report.title),
        ("Author", report.author),
        ("Date", f"{report.date} · {PROGRAM}"),
        *(("Normal", note) for note in report.notes),
    ):
        if text:
            writer.add(
                _paragraph(style, _runs(text), "<w:bidi/>" if is_right_to_left(text) else "")
            )
    for block, following in zip(report.blocks, [*report.blocks[1:], None], strict=False):
        checkpoint()
        writer.set(block, following)
    document.save(file := BytesIO())
    return file.getvalue()


def _blank(report: Contents) -> Any:
    document: Any = docx.Document()
    about, page = document.core_properties, document.sections[0]
    about.title = shortened(one_line(report.title), _LONGEST_PROPERTY)
    about.author = about.last_modified_by = shortened(one_line(report.author), _LONGEST_PROPERTY)
    about.comments, about.created = f"Made with {PROGRAM}", datetime.datetime.now(datetime.UTC)
    about.modified = about.created
    page.page_width, page.page_height = Mm(PAGE_WIDTH), Mm(PAGE_HEIGHT)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(MARGIN)
    # The library's template would open in Word's compatibility mode.
    for setting in document.settings.element.xpath("//*[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    _set_styles(document.styles)
    numbers = f"<w:r><w:tab/></w:r>{_runs('Page ')}{_field('PAGE', 1)}{_runs(' of ')}"
    title = _runs(shortened(report.title, 70))
    footer = page.footer.paragraphs[0]._p
    line = _paragraph("Footer", title + numbers + _field("NUMPAGES", 1))
    footer.getparent().replace(footer, _parsed(line))
    return document


def _set_styles(styles: Any) -> None:
    looks = {"Date": [f"<w:pBdr>{_edge('bottom', 12, ACCENT, 6)}</w:pBdr>"]}
    looks |= {f"Heading {n + 1}": [f'<w:outlineLvl w:val="{n}"/>'] for n in range(3)}
    for mood, (edge, ground) in MOOD_COLOURS.items():
        padding = [_edge(side, 4, ground, 4) for side in ("top", "bottom")]
        border = f"<w:pBdr>{_edge('left', 24, edge, 6).join(padding)}</w:pBdr>"
        looks[f"Verdict {mood}"] = [border, _shading(ground), '<w:ind w:left="180"/>']
    for name, (size, colour, is_bold, before, after) in _STYLES.items():
        if name in styles:
            # Without the template's own fonts, borders and tabs.
            for part in (style := styles[name]).element.xpath("w:rPr | w:pPr"):
                style.element.remove(part)
        else:
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style = styles["Normal"]
        style.element.get_or_add_pPr().extend(map(_parsed, looks.get(name, ())))
        style.font.name, style.font.size, style.font.bold = _FONT, Pt(size), is_bold
        # Scripts such as Hebrew have settings of their own.
        style.font.cs_bold, lettering = is_bold, style.element.rPr
        lettering.rFonts.set(qn("w:cs"), _FONT)
        lettering.sz.addnext(_parsed(f'<w:szCs w:val="{round(2 * size)}"/>'))
        style.font.color.rgb = RGBColor.from_string(colour[1:].upper())
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if name == "Normal" else 1.0
        spacing.keep_with_next = name.startswith(("Heading", "Figure", "Table Heading"))
    styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Equation"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Footer"].paragraph_format.tab_stops.add_tab_stop(Mm(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)


class _Writer:
    """It writes the XML itself, as the library's tables take time by the square of their cells."""

    def __init__(self, document: Any) -> None:
        self._document, self._end = document, document.element.body.sectPr

    def add(self, xml: str) -> None:
        self._end.addprevious(_parsed(xml))

    def set(self, block: Block, following: Block | None) -> None:
        # A heading, a verdict and an equation go to the page that their figure is on.
        keep = "<w:keepNext/>" if isinstance(following, Formula | Plot) else ""
        match block:
            case Heading(text, level):
                self.add(_paragraph(f"Heading {level}", _runs(text)))
            case Paragraph(text, is_note):
                keep = keep if isinstance(following, Formula) and not is_note else ""
                self.add(_paragraph("Note" if is_note else "Normal", _runs(text), keep))
            case VerdictBox(mood, text, details):
                lines = [_runs(text, "<w:b/><w:bCs/>"), *map(_runs, details)]
                self.add(_paragraph(f"Verdict {mood}", "<w:r><w:br/></w:r>".join(lines), keep))
            case Formula():
                self._formula(block, isinstance(following, Plot))
            case TextTable():
                if block.caption:
                    self.add(_caption(block, "<w:keepNext/>"))
                self._table(block)
                if isinstance(following, Formula | None):
                    self.add(_paragraph("Table Text", ""))
            case Plot():
                self._plot(block)
                self.add(_caption(block))

    def _table(self, table: TextTable) -> None:
        widths, gap = on_drawing_thread(columns_of)(table, _MEASURED_SIZE)
        twips = [round(_TWIPS * each) for each in widths]
        margin = f'w:w="{round(_TWIPS * min(gap / 2, _CELL_MARGIN))}" w:type="dxa"'
        grid = "".join(f'<w:gridCol w:w="{each}"/>' for each in twips)
        self.add(
            f'<w:tbl><w:tblPr><w:tblW w:w="{sum(twips)}" w:type="dxa"/>'
            f"<w:tblBorders>{_edge('top', 8)}{_edge('bottom', 8)}</w:tblBorders>"
            f'<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left {margin}/><w:right {margin}/>'
            f"</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid></w:tbl>"
        )
        # Row by row, since moving a large tree between documents is slow.
        self._end.getprevious().extend(map(_parsed, _rows(table, twips)))

    def _formula(self, formula: Formula, keeps_next: bool) -> None:
        """Word's own equation, and a picture of it for a program that cannot show those."""
        if not (pictures := as_pictures(formula.lines, "png", _MOST_DPI)):
            self.add(_paragraph("Equation", _runs(formula.text), "<w:keepNext/>" * keeps_next))
        for line, picture in zip(formula.lines, pictures, strict=False):
            paragraph = self._picture(picture, _MOST_DPI, "Equation", formula.text)
            paragraph.pPr.keepNext_val = keeps_next or None
            either = _parsed(
                '<mc:AlternateContent><mc:Choice Requires="m"><m:oMathPara>'
                f"{as_word_equation(line)}</m:oMathPara></mc:Choice><mc:Fallback/>"
                "</mc:AlternateContent>"
            )
            either[-1].append(paragraph[-1])
            paragraph.append(either)

    def _plot(self, plot: Plot) -> None:
        dpi = min(max(plot.setup.dpi, _LEAST_DPI), _MOST_DPI)
        self._picture(plot.drawing.render("png", plot.setup, dpi), dpi, "Figure", plot.caption)

    def _picture(self, png: bytes, dpi: float, style: str, description: str) -> Any:
        """At its true size, in a paragraph of its own."""
        width, height = (25.4 * each / dpi for each in Image.open(BytesIO(png)).size)
        paragraph = self._document.add_paragraph(style=style)
        picture = paragraph.add_run().add_picture(BytesIO(png), Mm(width * shrunk(width, height)))
        picture._inline.docPr.set("descr", one_line(description))
        return paragraph._p


def _rows(table: TextTable, widths: Sequence[int]) -> Iterator[str]:
    sides = ['<w:jc w:val="right"/>' if each else "" for each in table.are_numbers]
    is_long = len(table.rows) > MOST_KEPT_TOGETHER
    for number, row in enumerate(table.rows):
        is_heading = table.headed and not number
        look = _shading(STRIPE) if is_long and table.headed and not number % 2 else ""
        look = f"<w:tcBorders>{_edge('bottom', 4)}</w:tcBorders>" if is_heading else look
        keep = "" if is_long or number == len(table.rows) - 1 else "<w:keepNext/>"
        style = "Table Heading" if is_heading else "Table Text"
        cells = (
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{look}</w:tcPr>'
            f"{_paragraph(style, _runs(text), keep + side)}</w:tc>"
            for text, width, side in zip(row, widths, sides, strict=True)
        )
        marks = ("<w:cantSplit/>" if table.headed else "") + (
            "<w:tblHeader/>" if is_heading else ""
        )
        yield f"<w:tr><w:trPr>{marks}</w:trPr>{''.join(cells)}</w:tr>"


def _parsed(xml: str) -> Any:
    return parse_xml(re.sub(r"^<[\w:]+", rf"\g<0> {_NAMESPACES}", xml))


def _edge(side: str, eighths: int, colour: str = INK, space: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{space}" w:color="{colour[1:]}"/>'


def _shading(colour: str) -> str:
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{colour[1:]}"/>'


def _paragraph(style: str, runs: str, settings: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/>{settings}</w:pPr>{runs}</w:p>'


def _runs(text: str, look: str = "") -> str:
    """Word takes the direction from each run's own mark."""
    text = in_order(one_line(text))
    parts = _RIGHT_TO_LEFT.split(text) if has_right_to_left(text) else [text]
    return "".join(
        f"<w:r><w:rPr>{look}{'<w:rtl/>' if number % 2 else ''}</w:rPr>"
        f'<w:t xml:space="preserve">{escape(part)}</w:t></w:r>'
        for number, part in enumerate(parts)
        if part
    )


def _field(code: str, value: int, look: str = "") -> str:
    return f'<w:fldSimple w:instr=" {code} ">{_runs(str(value), look)}</w:fldSimple>'


def _caption(block: TextTable | Plot, settings: str = "") -> str:
    """Its number is a field, so that Word renumbers it, lists it and can refer to it."""
    kind, look = LABELS[type(block)], f'<w:b/><w:color w:val="{ACCENT[1:]}"/>'
    label = _runs(f"{kind} ", look) + _field(rf"SEQ {kind} \* ARABIC", block.number, look)
    return _paragraph("Caption", label + _runs(". ", look) + _runs(block.caption), settings)
