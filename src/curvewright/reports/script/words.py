"""The text of a script's figure, whose fitted values come from the script's own results."""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence

from curvewright.models.language.rewriting import on_one_line
from curvewright.plotting.chart import Summary
from curvewright.project.pages import Part
from curvewright.reports.python_text import Code, literal
from curvewright.reports.script.sources import Source
from curvewright.reports.script.statements import lettered
from curvewright.wording.finished import Quoted
from curvewright.wording.markup import escaped
from curvewright.wording.text import one_line, shortened

QUOTING = '''def quoted(result, name, unit="", formulas=None):
    """A parameter or a derived quantity, rounded to suit its error."""
    if formulas is None:
        return curvewright.quantity(result.values[name], result.errors[name], unit)
    found = derive(result, formulas)[name]
    return curvewright.quantity(found.value, found.error, unit)
'''
_MOST_LINES = 24
_SIDE_BY_SIDE = 3
_LINE = 48
"""In letters."""


class Words:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.formulas: dict[str, str] = {}
        """The name of each mapping of derived quantities, by its code."""
        self._found: dict[tuple[str, float], tuple[Source, Quoted]] = {}
        for source in sources:
            for each in (*source.fit.parameters, *source.fit.derived):
                self._found.setdefault((each.name, each.value), (source, each))

    def _formulas_of(self, source: Source) -> str:
        own = literal({name: each.formula for name, each in source.fit.quantities.items()})
        number = len(self.formulas) + 1 if self.formulas else ""
        return self.formulas.setdefault(own, f"formulas{number}")

    def _quoted(self, source: Source, entry: Quoted) -> Code:
        arguments = [source.name, literal(entry.name), literal(escaped(entry.unit))]
        if entry.name not in source.fit.result.values:
            arguments.append(self._formulas_of(source))
        return Code(f"quoted({', '.join(arguments).removesuffix(', ' + literal(''))})")

    def code(self, text: str) -> Code:
        """A fitted value is known by how it is written, with its error."""
        known = {escaped(it[1].quantity): it for it in self._found.values() if it[1].error > 0}
        pattern = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
        parts = re.split(rf"(?<![\d.−])({pattern})(?!\d)", lettered(text))
        parts[1::2] = [self._quoted(*known[each]) for each in parts[1::2]]
        return _sum(parts)

    def value(self, name: str, value: float) -> Code | float:
        """Of the quantity that a line stands at."""
        source, _ = self._found.get((name, value), (None, None))
        if source is None:
            return value
        if name in source.fit.result.values:
            return Code(f"{source.name}.values[{literal(name)}]")
        return Code(f"derive({source.name}, {self._formulas_of(source)})[{literal(name)}].value")

    def box(self, summary: Summary, hidden: Collection[Part]) -> dict[str, Code]:
        """The code of each line, by what it says."""
        lines = dict(self._lines(summary, hidden))
        if (more := len(lines) - _MOST_LINES) > 1:
            last = f"and {more} more lines"
            return dict([*lines.items()][:_MOST_LINES]) | {last: _sum([last])}
        return lines

    def _lines(self, summary: Summary, hidden: Collection[Part]) -> Iterator[tuple[str, Code]]:
        def plain(*texts: str) -> Iterator[tuple[str, Code]]:
            for text in texts:
                for line in textwrap.wrap(one_line(text), _LINE, max_lines=4):
                    yield line, _sum([escaped(line)])

        def values(entries: Sequence[Quoted], owner: str = "") -> Iterator[tuple[str, Code]]:
            """Those of a data set stand side by side."""
            step = _SIDE_BY_SIDE if owner else 1
            for first in range(0, len(entries), step):
                said, parts = "", []
                for each in entries[first : first + step]:
                    start = f"{', ' if said else owner}{shortened(one_line(each.name), 24)} = "
                    found = self._found.get((each.name, each.value))
                    said += start + each.quantity
                    parts += [
                        escaped(start),
                        self._quoted(*found) if found else escaped(each.quantity),
                    ]
                yield said, _sum(parts)

        yield from plain(summary.name, summary.alarm)
        if Part.FORMULA not in hidden:
            yield from plain(on_one_line(summary.model.text))
        if Part.VALUES not in hidden:
            yield from values(summary.parameters)
        if Part.DERIVED not in hidden:
            yield from values(summary.derived)
        for partner in summary.partners if Part.VALUES not in hidden else ():
            yield from values(partner.parameters, f"{one_line(partner.name)}: ")
        if Part.QUALITY not in hidden:
            yield from plain(*summary.quality)


def _sum(parts: Sequence[str]) -> Code:
    """Of text, with ``Code`` among it."""
    codes = [literal(each) for each in parts if each] or ['""']
    line = " + ".join(codes)
    return Code(line if len(line) < 90 else "(\n    " + "\n    + ".join(codes) + "\n)")
