"""What a report says, apart from how HTML or PDF sets it."""

import datetime
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curvewright.arrays import stretches
from curvewright.data.table import Role
from curvewright.files import readable
from curvewright.fitting.result import FitResult
from curvewright.fitting.solvers import SOLVERS
from curvewright.models.language.rewriting import on_one_line
from curvewright.plotting.colours import ALARM
from curvewright.plotting.figure import Drawing, fit_drawing
from curvewright.plotting.fit_charts import correlations_of
from curvewright.plotting.scene.overlay import Overlays
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import error_kind, unused_x_errors
from curvewright.project.pages import PageSetup, Part, page_for
from curvewright.project.state import ErrorKind
from curvewright.project.table.computed import conversion_note
from curvewright.project.table.starts import dated_title
from curvewright.reports.analysis_reports import intervals_found
from curvewright.reports.provenance import names_in_file
from curvewright.reports.readings import readings_of
from curvewright.version import __version__
from curvewright.wording import summary
from curvewright.wording.finished import Entry, Finished, finished_fits
from curvewright.wording.peak_text import peak_rows
from curvewright.wording.rounding import correlation_text, rounded
from curvewright.wording.text import counted

_MOST_CORRELATED = 10
_FIGURE_WIDTH = 152.0
_MOST_SIDE_BY_SIDE = 5
_MOST_RUNS = 200
_LONGEST_TYPESET = 240
_ONLY_PARABOLIC = (
    "Parabolic only. Asymmetric and bootstrap intervals are absent: none has been worked out "
    "since this fit was made or opened."
)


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


class Heading(NamedTuple):
    text: str
    level: int = 2


class Paragraph(NamedTuple):
    text: str


class Verdict(NamedTuple):
    mood: Mood
    text: str
    details: Sequence[str] = ()


class Grid(NamedTuple):
    rows: Sequence[Sequence[str]]
    headed: bool = True
    """Whether the first row holds headings. If not, the first column holds labels."""


class Plot(NamedTuple):
    drawing: Drawing
    setup: PageSetup


Block = Heading | Paragraph | Verdict | Grid | Plot


@dataclass(frozen=True, eq=False)
class Contents:
    title: str
    byline: str
    blocks: list[Block]


def contents_of(document: Dataset) -> Contents:
    """Raises ``InputError`` unless the fit is current."""
    fits, dataset = finished_fits(document), document
    own, joint = page_for(dataset.pages), fits[0].result.joint
    hidden = (Part.VALUES, Part.DERIVED, Part.PEAKS, Part.QUALITY, Part.CAPTION)
    is_long = len(fits[0].result.model.text) > _LONGEST_TYPESET
    setup = PageSetup(_FIGURE_WIDTH, wording=own.wording, hidden=hidden + (Part.FORMULA,) * is_long)
    overlay = Overlays(live=False).of(dataset.with_project(overlay=True) if joint else dataset)
    plot = Plot(fit_drawing(dataset, overlay), setup)
    blocks: list[Block] = [_verdict(fits[0]) if len(fits) == 1 else _tally(fits), plot]
    if len(fits) > 1 and len(fits[0].parameters) <= _MOST_SIDE_BY_SIDE:
        blocks += [Heading("At a glance"), _glance(fits)]
    for fit in fits:
        if len(fits) > 1:
            is_repeated = joint and _verdict(fit) == blocks[0]
            blocks += [Heading(fit.name, 1), *[_verdict(fit)] * (not is_repeated)]
        blocks += _results(fit)
        blocks += [Heading("Model and method"), Grid(list(_method(fit)), headed=False)]
        if joint or len(fits) == 1:
            blocks += [Heading("Data"), Grid(list(_data([fit])), headed=False)]
    if len(fits) > 1 and not joint:
        blocks += [Heading("Data", 1), Grid(list(_data(fits)), headed=False)]
    subject = (
        f"Global fit of {len(fits):,} data sets" if joint else f"Fit of {dataset.name or 'a table'}"
    )
    byline = f"Curvewright {__version__}, {datetime.date.today().isoformat()}"
    return Contents(own.title.strip() or subject, byline, blocks)


def _verdict(fit: Finished) -> Verdict:
    result = fit.result
    mood = Mood.FAILED if result.failed else Mood.DOUBTFUL if result.findings else Mood.GOOD
    return Verdict(mood, result.message, fit.doubts)


def _tally(fits: Sequence[Finished]) -> Verdict:
    verdicts = {fit.name: _verdict(fit) for fit in fits}
    worst = max(verdicts.values(), key=lambda each: list(Mood).index(each.mood))
    if fits[0].result.joint:
        return worst
    names = ", ".join(name for name, each in verdicts.items() if each.mood == worst.mood)
    texts = {
        Mood.GOOD: "The fit of every Y column converged.",
        Mood.DOUBTFUL: f"Every fit converged, but there is reason to doubt that of {names}.",
        Mood.FAILED: f"The fit failed for {names}.",
    }
    return Verdict(worst.mood, texts[worst.mood])


def _glance(fits: Sequence[Finished]) -> Grid:
    headings, *rows = summary.matrix_of({fit.name: fit.result for fit in fits}, "")
    marked = [
        [*row, f"{fit.result.status}" * fit.result.failed]
        for row, fit in zip(rows, fits, strict=True)
    ]
    return Grid([[*headings, ""], *marked])


def _entries(kind: str, entries: Sequence[Entry], result: FitResult) -> Grid:
    value = "Value ± error" if result.has_errors else "Value"
    value = "Where the solver ended" if result.failed else value
    rows = [[kind, value, ""], *([each.name, each.quantity, each.note] for each in entries)]
    return Grid(rows if any(each.note for each in entries) else [row[:2] for row in rows])


def _results(fit: Finished) -> Iterator[Block]:
    result = fit.result
    yield Heading("Results")
    if fit.parameters:
        yield _entries("Parameter", fit.parameters, result)
    yield from map(Paragraph, summary.quality_lines(result))
    if fit.derived:
        yield from (Heading("Derived quantities"), _entries("Quantity", fit.derived, result))
    if peaks := peak_rows(fit.dataset, result):
        yield from (Heading("Peaks"), Grid(peaks))
    for cells, note, title in readings_of(fit.dataset, result):
        yield Heading(title)
        yield from [Grid(cells)] * (len(cells) > 1)
        yield Paragraph(note)
    for title, found in intervals_found(fit.dataset, result).items():
        yield from (Heading(title), Grid([found.headings, *found.rows]), Paragraph(found.note))
        yield from map(Paragraph, filter(None, found.hints))
    names, matrix = correlations_of(result)
    if 1 < len(names) <= _MOST_CORRELATED:
        rows = [
            [name, *map(correlation_text, row)] for name, row in zip(names, matrix, strict=True)
        ]
        yield from (Heading("Correlations"), Grid([["", *names], *rows]))


def _exact(value: float) -> str:
    return str(rounded(value, digits=10))


def _method(fit: Finished) -> Iterator[tuple[str, str]]:
    dataset, result = fit.dataset, fit.result
    request = inputs.request_of(dataset)
    yield "Formula", on_one_line(result.model.text)
    if result.model.conversion.note:
        yield "Units", result.model.conversion.note
    x = ", ".join(dated_title(dataset, each) for each in dataset.columns(Role.X))
    yield "Columns", f"{dataset.columns(Role.Y)[0].title} against {x}"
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
    if result.has_errors and not (result.failed or intervals_found(dataset, result)):
        yield "Intervals", _ONLY_PARABOLIC


def _data(fits: Sequence[Finished]) -> Iterator[tuple[str, str]]:
    dataset = fits[0].dataset
    yield from _source(fits)
    x = dataset.columns(Role.X)
    yield "Rows", f"{dataset.table.row_count:,}"
    for name, each in dataset.computed.items():
        yield "Computed", f"{name} = {each.formula or f'the propagated error of {each.sigma_of}'}"
        if note := conversion_note(dataset, name):
            yield "", note
    if dataset.fit_range is not None:
        outside = np.count_nonzero(~inputs.included_rows(dataset.with_series(excluded=None)))
        ends = " to ".join(map(_exact, dataset.fit_range))
        yield (
            "Fit range",
            f"{x[0].title} from {ends}, which leaves out {counted(int(outside), 'row')}",
        )
    yield "Excluded", _excluded(dataset)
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
    if dataset.excluded is None:
        return "None"
    edges = stretches(dataset.excluded)
    runs = [f"{a + 1}" if b == a + 1 else f"{a + 1}–{b}" for a, b in edges[:_MOST_RUNS]]
    more = f" and {np.diff(edges[_MOST_RUNS:]).sum():,} more" * (len(edges) > _MOST_RUNS)
    return f"{counted(int(dataset.excluded.sum()), 'row')}: {', '.join(runs)}{more}"
