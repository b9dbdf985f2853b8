"""A report as one HTML file, which loads nothing and runs nothing."""

import html
from collections.abc import Sequence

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

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff;
  max-width: 760px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.6em; margin-bottom: 0; }
h2 { font-size: 1.3em; margin: 1.8em 0 0.4em; border-bottom: 1px solid #b8b8b8; }
h3 { font-size: 1.1em; margin: 1.4em 0 0.4em; }
h2, h3 { break-after: avoid; }
p { margin: 0.3em 0; }
.byline, th[scope=row] { color: #5c5c5c; }
.verdict { border-left: 5px solid; padding: 0.4em 0.9em; margin: 1em 0; }
figure { margin: 1em 0; break-inside: avoid; }
svg { width: 100%; height: auto; }
table { border-collapse: collapse; margin-bottom: 0.7em; font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: 0.15em 1.4em 0.15em 0; }
th[scope=col] { border-bottom: 1px solid #b8b8b8; }
th[scope=row] { font-weight: normal; white-space: nowrap; }
th[scope=row] + td { overflow-wrap: anywhere; }
""" + "".join(
    f".{mood} {{ border-color: {edge}; background: {ground}; }}\n"
    for mood, (edge, ground) in MOOD_COLOURS.items()
)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def as_html(report: Contents) -> bytes:
    head = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8"/>',
        '<meta name="viewport" content="width=device-width, initial-scale=1"/>',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"/>',
        f"{_tag('title', report.title)}\n<style>{_STYLE}</style>\n</head>\n<body>",
        _tag("h1", report.title),
        _tag("p", report.byline, ' class="byline"'),
    ]
    return "\n".join([*head, *map(_block, report.blocks), "</body>\n</html>\n"]).encode()


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{name}{attributes}>{html.escape(one_line(text))}</{name}>"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return _tag(f"h{level + 1}", text)
        case Paragraph(text):
            return _tag("p", text)
        case VerdictBox(mood, text, details):
            more = "".join(_tag("p", each) for each in details)
            return f'<div class="verdict {mood}"><p>{_tag("strong", text)}</p>{more}</div>'
        case TextTable(rows, headed):
            lines = [_row(row, headed and not at, not headed) for at, row in enumerate(rows)]
            return "\n".join(["<table>", *lines, "</table>"])
        case Plot(drawing, setup):
            svg = drawing.render("svg", setup).decode()
            return f"<figure>{svg[svg.index('<svg') :]}</figure>"


def _row(cells: Sequence[str], is_heading: bool, is_labelled: bool) -> str:
    tags = [_tag("th", each, ' scope="col"') if is_heading else _tag("td", each) for each in cells]
    if is_labelled:
        tags[0] = _tag("th", cells[0], ' scope="row"')
    return f"<tr>{''.join(tags)}</tr>"
