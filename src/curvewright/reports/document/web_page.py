"""A report as one HTML file, which loads nothing and runs nothing."""

import html
import re
from collections.abc import Iterator

from curvewright.plotting.colours import INK, MUTED_TEXT, RULE
from curvewright.reports.document.blocks import (
    ACCENT,
    MARGIN,
    MOOD_COLOURS,
    MOST_KEPT_TOGETHER,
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
    label_of,
)
from curvewright.reports.document.formulas import as_mathml
from curvewright.wording.direction import in_order
from curvewright.wording.text import one_line

_STYLE = f"""
@page {{ size: A4; margin: {MARGIN:g}mm; @bottom-right {{ content: counter(page); }} }}
body {{ font: 11pt/1.5 system-ui, sans-serif; color: {INK}; background: #fff;
  max-width: {TEXT_WIDTH:g}mm; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }}
@media print {{ body {{ font-size: 10pt; margin: 0; padding: 0; }} }}
header {{ border-bottom: 2px solid {ACCENT}; padding-bottom: 0.4em; margin-bottom: 1em; }}
h1, h2, h3, h4 {{ color: {ACCENT}; line-height: 1.25; break-after: avoid; }}
h1 {{ font-size: 1.9em; margin: 0 0 0.2em; }}
h2 {{ font-size: 1.35em; margin: 1.6em 0 0.5em; }}
h3 {{ font-size: 1.1em; margin: 1.4em 0 0.4em; }}
h4 {{ font-size: 1em; margin: 1.2em 0 0.3em; }}
p {{ margin: 0.5em 0; }}
.date, th[scope=row] {{ color: {MUTED_TEXT}; }}
header p {{ margin: 0; }}
.note, caption, figcaption, table {{ font-size: 0.92em; }}
.verdict {{ border-left: 4px solid; padding: 0.1em 0.9em; margin: 0.8em 0; }}
.formula {{ margin: 0.8em 0; overflow-x: auto; overflow-y: hidden; text-align: center; }}
math {{ font-size: 1.1em; padding: 0.2em 0; }}
figure {{ margin: 1.2em 0; break-inside: avoid; }}
svg {{ display: block; margin: 0 auto 0.4em; max-width: 100%; height: auto; }}
.table {{ overflow-x: auto; margin: 1.1em 0 0.5em; }}
.table > p {{ font-size: 0.92em; margin: 0 0 0.3em; break-after: avoid; }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; min-width: 50%;
  border-top: 1.5px solid {INK}; border-bottom: 1.5px solid {INK}; }}
th, td {{ text-align: left; vertical-align: top; padding: 0.15em 0.6em; }}
th[scope=col] {{ border-bottom: 1px solid {RULE}; vertical-align: bottom; }}
th[scope=row] {{ font-weight: normal; white-space: nowrap; }}
th[scope=row] + td {{ overflow-wrap: anywhere; }}
.number {{ text-align: right; }}
td span {{ white-space: nowrap; }}
.long tbody tr:nth-child(even) {{ background: {STRIPE}; }}
""" + "".join(
    f".{mood} {{ border-color: {edge}; background: {ground}; }}\n"
    for mood, (edge, ground) in MOOD_COLOURS.items()
)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_SHORT = 24
"""Letters of a cell that is never wrapped."""
_OWN_WAY = ' dir="auto"'


def as_html(report: Contents) -> bytes:
    about = {"viewport": "width=device-width, initial-scale=1", "generator": PROGRAM}
    about |= {"author": report.author} if report.author else {}
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8"/>',
        *(f'<meta name="{n}" content="{html.escape(one_line(it))}"/>' for n, it in about.items()),
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"/>',
        f"{_tag('title', report.title)}\n<style>{_STYLE}</style>\n</head>\n<body>\n<header>",
        _tag("h1", report.title, _OWN_WAY),
        _tag("p", report.author, _OWN_WAY),
        _tag("p", f"{report.date} · {PROGRAM}", ' class="date"') + "\n</header>",
        *(_tag("p", each, _OWN_WAY) for each in report.notes),
    ]
    return "\n".join([*head, *map(_block, report.blocks), "</body>\n</html>\n"]).encode()


def _text(text: str) -> str:
    return html.escape(in_order(one_line(text)))


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{_text(text)}</{name}>"


def _caption(block: TextTable | Plot) -> str:
    return f"<b>{label_of(block)}</b> {_text(block.caption)}"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return _tag(f"h{level + 1}", text)
        case Paragraph(text, is_note):
            return _tag("p", text, ' class="note"' if is_note else "")
        case VerdictBox(mood, text, details):
            more = "".join(_tag("p", each) for each in details)
            return f'<div class="verdict {mood}"><p>{_tag("strong", text)}</p>{more}</div>'
        case Formula(lines, text):
            return f'<div class="formula">{"".join(map(as_mathml, lines)) or _tag("p", text)}</div>'
        case TextTable():
            return "\n".join(_table(block))
        case Plot(drawing, setup, _, number):
            svg = drawing.render("svg", setup).decode()
            # The ids of one figure must not be taken for those of the next.
            svg = re.sub(
                "<[^<>]+>",
                lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1f{number}-", tag[0]),
                svg[svg.index("<svg") :],
            )
            return f"<figure>{svg}<figcaption>{_caption(block)}</figcaption></figure>"


def _table(table: TextTable) -> Iterator[str]:
    sides, rows = [' class="number"' if it else "" for it in table.are_numbers], iter(table.rows)
    is_long = len(table.rows) > MOST_KEPT_TOGETHER and table.headed
    # A caption element would be no wider than its table.
    caption = f'<p id="t{table.number}">{_caption(table)}</p>' if table.caption else ""
    labelled = f' aria-labelledby="t{table.number}"' if caption else ""
    yield f'<div class="table{" long" if is_long else ""}">{caption}<table{labelled}>'
    if table.headed:
        cells = (
            _tag("th", it, f' scope="col"{s}') for it, s in zip(next(rows), sides, strict=True)
        )
        yield f"<thead><tr>{''.join(cells)}</tr></thead>"
    yield "<tbody>"
    for row in rows:
        texts = (f"<span>{_text(it)}</span>" if len(it) <= _SHORT else _text(it) for it in row)
        tags = [f"<td{side}>{each}</td>" for each, side in zip(texts, sides, strict=True)]
        if not table.headed:
            tags[0] = _tag("th", row[0], ' scope="row"')
        yield f"<tr>{''.join(tags)}</tr>"
    yield "</tbody></table></div>"
