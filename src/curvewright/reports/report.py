"""What a report says, apart from how HTML or PDF sets it."""

import datetime
import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curvewright.analysis.settings import Analysis
from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Mask, stretches
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.fitting.result import FitResult
from curvewright.fitting.solvers import SOLVERS
from curvewright.models.language import circuits
from curvewright.models.language.rewriting import on_one_line
from curvewright.plotting.colours import ALARM
from curvewright.plotting.figure import Drawing, fit_drawing
from curvewright.plotting.fit_charts import correlations_of
from curvewright.plotting.scene.overlay import overlay_of_fit
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import asked_of
from curvewright.project.error_inputs import error_kind, unused_x_errors
from curvewright.project.fit_list import fits_of_table, named_fits
from curvewright.project.pages import PageSetup, Part, page_for
from curvewright.project.state import ErrorKind
from curvewright.project.table.computed import conversion_note
from curvewright.project.table.starts import dated_title
from curvewright.reports.analysis_reports import IN_REPORT, Report, study_of
from curvewright.reports.difference_reports import chosen_report
from curvewright.reports.provenance import names_in_file
from curvewright.reports.readings import readings_of
from curvewright.reports.results import table_of
from curvewright.version import __version__
from curvewright.wording import summary
from curvewright.wording.finished import (
    Finished,
    Quoted,
    finished_and_not,
    finished_fits,
    refusal_lines,
)
from curvewright.wording.intervals import interval_title
from curvewright.wording.peak_text import peak_rows
from curvewright.wording.rounding import correlation_text, rounded
from curvewright.wording.text import counted, shortened

_MOST_CORRELATED = 10
_FIGURE_WIDTH = 152.0
_MOST_SIDE_BY_SIDE = 5
_MOST_RUNS = 200
_LONGEST_TYPESET = 240
_MOST_ANALYSIS_ROWS = 200
_MOST_PANELS = 9
_MOST_AT_A_GLANCE = 7
"""Columns."""


class Mood(StrEnum):
    GOOD = "good"
    DOUBTFUL = "doubtful"
    FAILED = "failed"


MOOD_COLOURS = {
    Mood.GOOD: ("#007a59", "#e9f6f1"),
    Mood.DOUBTFUL: ("#b87400", "#fdf4e0"),
    Mood.FAILED: (ALARM, "#fdebe3"),
}
"""Of a verdict's edge and its ground."""
_MOOD_WORDS = {Mood.GOOD: "Converged", Mood.DOUBTFUL: "Doubtful", Mood.FAILED: "Failed"}


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str


class VerdictBox(NamedTuple):
    mood: Mood
    text: str
    details: Sequence[str] = ()


class TextTable(NamedTuple):
    rows: Sequence[Sequence[str]]
    headed: bool = True
    """Whether the first row holds headings. If not, the first column holds labels."""


class Plot(NamedTuple):
    drawing: Drawing
    setup: PageSetup


Block = Heading | Paragraph | VerdictBox | TextTable | Plot


@dataclass(frozen=True, eq=False)
class Contents:
    title: str
    byline: str
    blocks: list[Block]


def contents_of(dataset: Dataset, *, whole: bool = False) -> Contents:
    """Of every fit of its table, or of the ``whole`` project. Raises ``InputError``."""
    if not whole:
        finished_fits(dataset)  # The one on show is never passed over.
    wanted = named_fits(dataset) if whole else fits_of_table(dataset)
    fits, left_out = finished_and_not(wanted)
    blocks: list[Block] = []
    if left_out:
        blocks.append(
            VerdictBox(Mood.DOUBTFUL, f"Left out, as not up to date: {', '.join(left_out)}.")
        )
    if len(fits) > 1:
        blocks += [Heading("The fits"), _overview(fits)]
    plotted = set()
    for name, members in fits.items():
        blocks += [Heading(name, 1)] if len(fits) > 1 else []
        blocks.append(_verdict(members[0]) if len(members) == 1 else _tally(members))
        if refusals := refusal_lines(members):
            blocks.append(VerdictBox(Mood.FAILED, refusals[0], refusals[1:]))
        # Fits of the same points are all in the first one's figure.
        if (points := tuple(each.dataset.series.id for each in members)) not in plotted:
            plotted.add(points)
            blocks.append(_plot(wanted[name], members[0].result))
        blocks += _of_members(members)
    first, *others = fits.values()
    if others:
        tables = {each.dataset.name for members in fits.values() for each in members}
        subject = f"{len(fits):,} fits" + (f" of {tables.pop()}" if len(tables) == 1 else "")
    elif first[0].result.joint:
        subject = f"Global fit of {len(first):,} data sets"
    else:
        subject = f"Fit of {first[0].dataset.name or 'a table'}"
    title = "" if whole and others else page_for(first[0].dataset.pages).title.strip()
    byline = f"Curvewright {__version__}, {datetime.date.today().isoformat()}"
    return Contents(title or subject, byline, blocks)


def _overview(fits: Mapping[str, Sequence[Finished]]) -> TextTable:
    rows = [["Fit", "Formula", "Verdict"]]
    for name, members in fits.items():
        formulas = dict.fromkeys(on_one_line(each.result.model.text) for each in members)
        mood = max((_verdict(each).mood for each in members), key=list(Mood).index)
        rows.append([name, shortened("; ".join(formulas), _LONGEST_TYPESET), _MOOD_WORDS[mood]])
    return TextTable(rows)


def _plot(dataset: Dataset, result: FitResult) -> Plot:
    hidden = [Part.VALUES, Part.DERIVED, Part.PEAKS, Part.QUALITY, Part.CAPTION]
    if max(map(len, result.model.text.splitlines()), default=0) > _LONGEST_TYPESET:
        hidden.append(Part.FORMULA)
    own = page_for(dataset.pages)
    setup = PageSetup(_FIGURE_WIDTH, hidden=tuple(hidden), subplots=own.subplots, series=own.series)
    return Plot(fit_drawing(dataset, overlay_of_fit(dataset)), setup)


def _of_members(fits: Sequence[Finished]) -> Iterator[Block]:
    joint, is_one = fits[0].result.joint, len(fits) == 1
    tally, has_own_rows = _tally(fits), is_one or bool(fits[0].dataset.setup.shared)
    if not is_one and len({n for it in fits for n in it.result.values}) <= _MOST_SIDE_BY_SIDE:
        yield from (Heading("At a glance"), _glance(fits))
    asking = next((it for it in fits if Analysis.DIFFERS in asked_of(it.dataset)), None)
    if asking and not is_one:
        test = partial(chosen_report, asking.dataset, asking.result)
        yield from _section(Analysis.DIFFERS, test, note_first=True)
    for fit in fits:
        if not is_one:
            yield Heading(fit.name, 1)
            if not (joint and _verdict(fit) == tally):
                yield _verdict(fit)
        yield from _results(fit)
        yield from (Heading("Model and method"), TextTable(list(_method(fit)), headed=False))
        if has_own_rows:
            yield from (Heading("Data"), TextTable(list(_data([fit])), headed=False))
    if not has_own_rows:
        yield from (Heading("Data", 1), TextTable(list(_data(fits)), headed=False))


def _analyses(fit: Finished) -> Iterator[Block]:
    """Those that the user has opened for it. They are seeded, and so come out as they did."""
    asked = asked_of(fit.dataset)
    for title, analysis in (IN_REPORT[kind] for kind in IN_REPORT if kind in asked):
        yield from _section(title, partial(_analysed, analysis, fit))


def _analysed(analysis: Callable[[Dataset, Study], Report], fit: Finished) -> Report:
    return analysis(fit.dataset, study_of(fit.dataset, fit.result))


def _section(title: str, make: Callable[[], Report], *, note_first: bool = False) -> list[Block]:
    try:
        found = make()
    except InputError as error:
        return [Heading(title), Paragraph(str(error))]
    shown: list[Block] = []
    if 0 < len(found.rows) <= _MOST_ANALYSIS_ROWS:
        shown.append(TextTable([found.headings, *found.rows]))
    if found.chart is not None and len(found.chart.panels) <= _MOST_PANELS:
        shown.append(Plot(Drawing(found.chart), PageSetup(_FIGURE_WIDTH, hidden=(Part.CAPTION,))))
    words = [Paragraph(each) for each in (found.note, *found.hints) if each]
    return [Heading(title), *words, *shown] if note_first else [Heading(title), *shown, *words]


def _verdict(fit: Finished) -> VerdictBox:
    result = fit.result
    mood = Mood.FAILED if result.failed else Mood.DOUBTFUL if result.findings else Mood.GOOD
    return VerdictBox(mood, result.message, fit.doubts)


def _tally(fits: Sequence[Finished]) -> VerdictBox:
    verdicts = {fit.name: _verdict(fit) for fit in fits}
    worst = max(verdicts.values(), key=lambda each: list(Mood).index(each.mood))
    if fits[0].result.joint:
        return worst
    names = ", ".join(name for name, each in verdicts.items() if each.mood == worst.mood)
    texts = {
        Mood.GOOD: "The fit of every curve converged.",
        Mood.DOUBTFUL: f"Every fit converged, but there is reason to doubt that of {names}.",
        Mood.FAILED: f"The fit failed for {names}.",
    }
    return VerdictBox(worst.mood, texts[worst.mood])


def _glance(fits: Sequence[Finished]) -> TextTable:
    """As much of it as a page has room for. Each member's own section has the rest."""
    return TextTable([row[:_MOST_AT_A_GLANCE] for row in table_of(fits)])


def _entries(kind: str, entries: Sequence[Quoted], fit: Finished) -> TextTable:
    value = "Value ± error" if fit.result.has_errors else "Value"
    value = "Where the solver ended" if fit.result.failed else value
    headings = [kind, value, interval_title(fit.dataset.project.level), ""]
    rows = [[each.name, each.quantity, fit.interval_text(each), each.note] for each in entries]
    kept = [at for at in range(len(headings)) if any(row[at] for row in rows)]
    return TextTable([[row[at] for at in kept] for row in [headings, *rows]])


def _results(fit: Finished) -> Iterator[Block]:
    result = fit.result
    yield Heading("Results")
    if fit.parameters:
        yield _entries("Parameter", fit.parameters, fit)
    yield from map(Paragraph, fit.quality_lines)
    if fit.derived:
        yield from (Heading("Derived quantities"), _entries("Quantity", fit.derived, fit))
    if lines := fit.agreement_lines:
        yield Heading("Accepted values")
        yield from map(Paragraph, lines)
    if peaks := peak_rows(fit.dataset, result):
        yield from (Heading("Peaks"), TextTable(peaks))
    for cells, note, title in readings_of(fit.dataset, result):
        yield Heading(title)
        yield from [TextTable(cells)] * (len(cells) > 1)
        yield Paragraph(note)
    yield from _analyses(fit)
    names, matrix = correlations_of(result)
    if 1 < len(names) <= _MOST_CORRELATED:
        rows = [
            [name, *map(correlation_text, row)] for name, row in zip(names, matrix, strict=True)
        ]
        yield from (Heading("Correlations"), TextTable([["", *names], *rows]))


def _exact(value: float) -> str:
    return str(rounded(value, digits=10))


def _method(fit: Finished) -> Iterator[tuple[str, str]]:
    dataset, result = fit.dataset, fit.result
    request = inputs.request_of(dataset)
    if circuit := circuits.behind(result.model.text):
        yield "Circuit", circuits.as_text(circuit)
    yield "Formula", on_one_line(result.model.text)
    if result.model.conversion.note:
        yield "Units", result.model.conversion.note
    x = ", ".join(dated_title(dataset, each) for each in dataset.columns(Role.X))
    yield "Columns", f"{summary.measured_text(dataset)} against {x}"
    if dataset.series.group is not None:
        columns = ", ".join(each.title for each in dataset.columns(Role.GROUP))
        yield "Group", f"{dataset.group_name}, by {columns}"
    yield (
        "Error model",
        "; ".join([summary.error_model_text(dataset), *summary.error_options_as_text(dataset)]),
    )
    if error_kind(dataset) == ErrorKind.COVARIANCE and dataset.covariance is not None:
        yield "Matrix", readable(Path(dataset.covariance.source).name) or "Pasted"
    if unused := unused_x_errors(dataset):
        yield "", unused
    if limits := request.limits.items():
        yield "Limits", ", ".join(f"{_exact(a)} ≤ {name} ≤ {_exact(b)}" for name, (a, b) in limits)
    if outside := request.constraints.items():
        yield (
            "Outside values",
            ", ".join(f"{n} = {_exact(v)} ± {_exact(s)}" for n, (v, s) in outside),
        )
    if used := result.penalised:
        chosen = ", chosen by cross-validation" if used.path else ""
        yield "Penalty", f"{used.kind.capitalize()}, α = {rounded(used.alpha)}{chosen}"
    yield "Solver", SOLVERS[result.solver].title
    if fit.intervals:
        dof = result.scatter_dof
        by = f", by Student's t with {dof:,.0f} dof" if dof < math.inf else ""
        by = ", by Student's t with Satterthwaite's dof" if result.output_scatter else by
        yield "Intervals", f"From the profile likelihood{by}. Each ± is one standard error."


def _data(fits: Sequence[Finished]) -> Iterator[tuple[str, str]]:
    dataset = fits[0].dataset
    yield from _source(fits)
    x = dataset.columns(Role.X)
    yield "Rows", f"{dataset.table.row_count:,}"
    for name, each in dataset.computed.items():
        yield "Computed", f"{name} = {each.formula or f'the propagated error of {each.sigma_of}'}"
        if note := conversion_note(dataset, name):
            yield "", note
    for column, ends in zip(x, dataset.series.ranges, strict=False):
        if ends is not None:
            is_outside = (column.values < ends[0]) | (column.values > ends[1])
            outside = np.count_nonzero(
                is_outside[... if dataset.in_group is None else dataset.in_group]
            )
            span, rows = " to ".join(map(_exact, ends)), counted(int(outside), "row")
            yield "Fit range", f"{column.title} from {span}, which leaves out {rows}"
    excluded = {fit.name: _excluded(fit.dataset) for fit in fits}
    if len(set(excluded.values())) == 1:
        yield "Excluded", excluded[fits[0].name]
    else:
        yield from ((f"Excluded from {name}", it) for name, it in excluded.items() if it != "None")
    if share := dataset.hold_out.share:
        yield "Held out", f"{100 * share:g}% of the points, drawn with seed {dataset.hold_out.seed}"


def _source(fits: Sequence[Finished]) -> Iterator[tuple[str, str]]:
    dataset = fits[0].dataset
    if not dataset.source.path:
        yield "Source file", "None: the table was not read from a file of its own"
        return
    path = Path(dataset.source.path)
    table = f", table {dataset.source.index + 1}" * bool(dataset.source.index)
    used = [each for fit in fits for each in inputs.fitted_columns(fit.dataset) if each.is_numeric]
    given = [each for each in dataset.table.columns if each.name not in dataset.computed]
    # A computed column is as true to the file as those that it may follow from.
    is_computed = any(each.name in dataset.computed for each in used)
    checked = [each for each in given if each.is_numeric] if is_computed else used
    if names_in_file(dataset, checked) is None:
        reason = (
            "The table has been edited or binned, or the file has changed."
            if path.is_file()
            else "The file is no longer there."
        )
        yield "Source file", f"{readable(path.name)}{table}. {reason}"
        return
    with path.open("rb") as file:
        yield "Source file", f"{readable(path.name)}{table}, unedited"
        yield "SHA-256", hashlib.file_digest(file, "sha256").hexdigest()


def _excluded(dataset: Dataset) -> str:
    """Whole rows, and then single replicates."""
    if dataset.excluded is None or dataset.excluded_points is None:
        return "None"
    own = True if dataset.in_group is None else dataset.in_group
    cells = dataset.excluded_points.reshape(-1, dataset.table.row_count) & ~dataset.excluded & own
    parts = [_listed(dataset.excluded & own)]
    pairs = zip(dataset.series.measured, cells, strict=True)
    parts += [f"of {name} alone, {_listed(rows)}" for name, rows in pairs if rows.any()]
    text = "; ".join(filter(None, parts)) or "None"
    return text[0].upper() + text[1:]


def _listed(rows: Mask) -> str:
    edges = stretches(rows)
    runs = [f"{a + 1}" if b == a + 1 else f"{a + 1}–{b}" for a, b in edges[:_MOST_RUNS]]
    more = f" and {np.diff(edges[_MOST_RUNS:]).sum():,} more" * (len(edges) > _MOST_RUNS)
    return f"{counted(int(rows.sum()), 'row')}: {', '.join(runs)}{more}" if runs else ""
