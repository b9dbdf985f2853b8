"""The box that holds the formula and the fitted values, and the search for a place for it."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.offsetbox import DrawingArea, HPacker, VPacker

from curvewright.arrays import Floats, Mask
from curvewright.document.analysis_edits import derived_of
from curvewright.document.inputs import units_of
from curvewright.document.pages import Part
from curvewright.document.state import Dataset
from curvewright.export import lettering
from curvewright.export.peak_text import peak_rows
from curvewright.export.rounding import goodness_text, held_out_text, quantity, sharing_text
from curvewright.export.scene.picture import Pane
from curvewright.export.scene.scales import Frame
from curvewright.export.summary import model_shown, subject_of
from curvewright.fitting.result import ErrorSource, FitResult
from curvewright.models.model import Model
from curvewright.models.typeset import model_to_latex_terms, name_to_latex

Measure = Callable[[Artist], tuple[float, float]]
"""Gives a width and a height, in points."""

_PARTS = (Part.FORMULA, Part.VALUES, Part.DERIVED, Part.PEAKS, Part.QUALITY)
_MOST_PARAMETERS = 60
_MOST_TERMS = 12
_MOST_DERIVED = 12
_MOST_FORMULA_LINES = 8
_COLUMN_GAP = 1.75
"""This and the other gaps are in units of the font's size."""
_CELL = 4.0
_CLEARANCE = 8.0
_ERROR_NOTES = {
    ErrorSource.RESCALED: "Errors rescaled to the scatter",
    ErrorSource.SCATTER: "Errors from the scatter",
}


def _derived_lines(dataset: Dataset, result: FitResult) -> list[str]:
    """The user's own come first, since a long list is cut short."""
    found = derived_of(dataset, result)
    own = {each.name for each in dataset.analyses.derived}
    lines = [
        f"{name[:40]} = {quantity(each.value, each.error, each.unit)}"
        for name, each in sorted(found.items(), key=lambda pair: pair[0] not in own)
        if not each.mistake
    ]
    left = len(lines) - _MOST_DERIVED
    return lines[:_MOST_DERIVED] + [f"and {left} more"] * (left > 0)


class Summary:
    title = ""
    """Says which data set the values belong to, where the figure shows several."""

    def __init__(
        self,
        dataset: Dataset,
        result: FitResult,
        measure: Measure,
        size: float,
        alarm: str,
        hidden: Collection[Part],
        widest: float,
    ) -> None:
        self._result, self._measure, self._size, self._alarm = result, measure, size, alarm
        self._full_size, self._widest = size, widest
        self._parts = set(_PARTS).difference(hidden)
        self._model = model_shown(dataset, result)
        self._units = units_of(dataset, self._model)
        self._derived = [] if result.failed else _derived_lines(dataset, result)
        self._parts -= set() if self._derived else {Part.DERIVED}
        self._peaks = peak_rows(dataset, result) if dataset.figure.components else []
        self._parts -= set() if self._peaks else {Part.PEAKS}
        subject = subject_of(dataset)
        self._subject = subject if lettering.has_letters_for(subject) else "y"

    @property
    def has_content(self) -> bool:
        return bool(self._parts) or self._result.failed

    def box(self, width: float, *, columns: bool, shrink: float = 1.0) -> VPacker:
        """Wrapped to ``width`` points where it can be. ``columns`` sets the values side by side."""
        self._size = self._full_size * shrink
        with rc_context({"font.size": self._size}):
            return self._box(width, columns)

    def _box(self, width: float, columns: bool) -> VPacker:
        result = self._result
        parts = [self._paragraphs([self.title], width, weight="bold")] if self.title else []
        if result.failed:
            parts.append(
                self._paragraphs([result.message], width, color=self._alarm, weight="bold")
            )
        if Part.FORMULA in self._parts:
            parts.append(self._stack(self._formula(self._model, width)))
        if Part.VALUES in self._parts and result.values:
            parts.append(self._values(width if columns else 0))
        if Part.DERIVED in self._parts:
            parts.append(self._paragraphs(self._derived, max(width, 20 * self._size)))
        if Part.PEAKS in self._parts and self._peaks:
            parts.append(self._peak_table(width))
        if Part.QUALITY in self._parts:
            lines = self._quality()
            if columns and lettering.width_of(joined := ". ".join(lines), self._size) < width:
                lines = [joined]
            parts.append(self._paragraphs(lines, max(width, 20 * self._size)))
        return self._stack(parts, 0.62)

    def _quality(self) -> list[str]:
        result = self._result
        quality = [goodness_text(result)]
        if (p := result.p_value) is not None:
            quality[0] += ", p < 0.001" if p < 1e-3 else f", p = {p:#.2g}"
        if result.joint is not None:
            quality.append(sharing_text(result.joint).removesuffix("."))
        if not result.failed and result.error_source in _ERROR_NOTES:
            quality.append(_ERROR_NOTES[result.error_source])
        return [*quality, *filter(None, [held_out_text(result)])]

    def _paragraphs(self, texts: Sequence[str], width: float, **style: Any) -> Artist:
        each = (lettering.paragraph(text, width, self._size, **style) for text in texts)
        return self._stack([line for lines in each for line in lines])

    def _stack(self, parts: Sequence[Artist], gap: float = 0.31) -> VPacker:
        return VPacker(0, gap * self._size, children=list(parts), align="left")

    def _formula(self, model: Model, width: float) -> Sequence[Artist]:
        """Typeset and broken between terms, or as it was typed if that cannot be done."""
        terms = model_to_latex_terms(model, self._subject)
        if len(terms) > _MOST_TERMS:
            terms = [*terms[:4], r"+ \cdots", terms[-1]]
        if lettering.has_letters_for("".join(terms)):
            try:
                widths = [self._measure(lettering.mathematics(term))[0] for term in terms]
            except (ValueError, RecursionError):
                widths = [math.inf]
            if max(widths) <= max(width, self._widest):
                lines, used = [terms[0]], widths[0]
                for term, own in zip(terms[1:], widths[1:], strict=True):
                    if (used := used + own + self._size / 2) > width:
                        lines.append(r"\quad")
                        used = own + 1.5 * self._size
                    lines[-1] += f" {{}}{term}"
                return [lettering.mathematics(line) for line in lines]
        typed = model.text if model.subject else f"{self._subject} = {model.text}"
        return lettering.paragraph(typed, width, self._size, _MOST_FORMULA_LINES)

    def _values(self, width: float) -> Artist:
        names = list(self._result.values)
        rows = [self._row(name) for name in names[:_MOST_PARAMETERS]]
        widths = [self._measure(label)[0] for label, _ in rows]
        lines: list[Artist] = [
            HPacker(0, max(widths) - own + 0.375 * self._size, children=list(row), align="baseline")
            for row, own in zip(rows, widths, strict=True)
        ]
        if len(names) > len(rows):
            lines.append(lettering.words(f"and {len(names) - len(rows)} more"))
        widest = max(self._measure(line)[0] for line in lines)
        gap = _COLUMN_GAP * self._size
        across = max(1, int((width + gap) / (widest + gap)))
        down = math.ceil(len(lines) / across)
        stacks = [self._stack(lines[at : at + down]) for at in range(0, len(lines), down)]
        return HPacker(0, gap, children=list(stacks), align="top")

    def _peak_table(self, width: float, columns: Sequence[int] = (1, 2, 3, 4)) -> Artist:
        """Cut in two where it is too wide."""
        shown = self._peaks[: _MOST_PARAMETERS + 1]
        rows = [[lettering.words(row[at]) for at in (0, *columns)] for row in shown]
        own = np.array([[self._measure(cell)[0] for cell in row] for row in rows])
        gap = 0.7 * _COLUMN_GAP * self._size
        if len(columns) > 2 and own.max(axis=0).sum() + len(columns) * gap > width:
            return self._stack([self._peak_table(width, half) for half in ((1, 2), (3, 4))], 0.62)
        gaps = own.max(axis=0) - own + gap
        lines: list[Artist] = []
        for row, spaces in zip(rows, gaps.tolist(), strict=True):
            spaced = [(cell, DrawingArea(gap, 0)) for cell, gap in zip(row, spaces, strict=True)]
            children: list[Artist] = [part for pair in spaced for part in pair]
            lines.append(HPacker(0, 0, children=children[:-1], align="baseline"))
        return self._stack(lines)

    def _row(self, name: str) -> tuple[Artist, Artist]:
        result = self._result
        text = quantity(result.values[name], result.errors[name], self._units.get(name, ""))
        if name in result.fixed:
            text += " (fixed)"
        elif name in result.ties:
            text += " (tied)"
        typeset = lettering.has_letters_for(name)
        label = lettering.mathematics(name_to_latex(name)) if typeset else lettering.words(name)
        return label, lettering.words(f"= {text}")


def free_place(pane: Pane, width: float, height: float) -> tuple[float, float] | None:
    """The lower left pixel of an empty area of this size, as near a corner as can be.

    None if every place would hide a point, a bar or a curve.
    """
    ink = _ink(pane)
    across, up = (math.ceil((side + 2 * _CLEARANCE) / _CELL) for side in (width, height))
    if across > ink.shape[0] or up > ink.shape[1]:
        return None
    sums = np.pad(ink.cumsum(0).cumsum(1), [(1, 0), (1, 0)])
    covered = sums[across:, up:] - sums[:-across, up:] - sums[across:, :-up] + sums[:-across, :-up]
    x, y = np.nonzero(covered == 0)
    if not len(x):
        return None
    right, top = covered.shape[0] - 1 - x, covered.shape[1] - 1 - y
    best = (np.minimum(x + 0.5, right) + np.minimum(y + 1, top)).argmin()
    return float(x[best] * _CELL + _CLEARANCE), float(y[best] * _CELL + _CLEARANCE)


def _ink(pane: Pane) -> Mask:
    """Which cells of the pane have anything drawn in them."""
    boxes = [np.empty((0, 4))]
    for marks in pane.marks:
        boxes += [marks.bars, np.column_stack([marks.x, marks.y] * 2)]
    for each in pane.others:
        boxes += [
            each.bars,
            np.hstack([each.markers] * 2),
            np.hstack([each.path[:-1], each.path[1:]]),
        ]
    for line in pane.lines:
        ends = (line.path[:-1], line.path[1:]) if line.joined else (line.path, line.path)
        boxes.append(np.hstack(ends))
        if line.label:
            boxes.append(np.array([line.label.corners]))
    for polygon in (*pane.bands, *pane.prediction_bands):
        boxes.append(np.hstack([polygon, polygon[::-1]]))
    return _covered(np.concatenate(boxes), pane.frame)


def _covered(boxes: Floats, frame: Frame) -> Mask:
    """Rows of two opposite corners, painted into a grid by summing marks at their corners."""
    shape = np.array([int(scale.pixels / _CELL) for scale in frame])
    boxes = boxes[np.isfinite(boxes).all(axis=1)] / _CELL
    first = np.floor(np.minimum(boxes[:, :2], boxes[:, 2:])).clip(0, shape).astype(int)
    last = (np.floor(np.maximum(boxes[:, :2], boxes[:, 2:])) + 1).clip(0, shape).astype(int)
    corners = np.zeros(shape + 1, int)
    for x, y, sign in ((first, first, 1), (first, last, -1), (last, first, -1), (last, last, 1)):
        np.add.at(corners, (x[:, 0], y[:, 1]), sign)
    covered: Mask = corners.cumsum(0).cumsum(1)[:-1, :-1] > 0
    return covered
