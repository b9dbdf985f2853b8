"""The box that holds the formula and the fitted values, and the search for a place for it."""

import math
import textwrap
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.offsetbox import DrawingArea, HPacker, VPacker

from curvewright.arrays import Floats, Mask
from curvewright.data.table import Role
from curvewright.document.analysis_edits import derived_of
from curvewright.document.inputs import model_of, units_of
from curvewright.document.state import Dataset
from curvewright.export import lettering
from curvewright.export.peak_text import peak_rows
from curvewright.export.rounding import goodness_text, held_out_text, quantity, sharing_text
from curvewright.export.scene.picture import Pane
from curvewright.export.scene.scales import Frame
from curvewright.fitting.result import ErrorSource, FitResult
from curvewright.models.model import Model
from curvewright.models.typeset import model_to_latex_terms, name_to_latex

Measure = Callable[[Artist], tuple[float, float]]
"""Gives a width and a height, in points."""

_MOST_PARAMETERS = 60
_MOST_DERIVED = 12
_MOST_FORMULA_LINES = 8
_LETTER_WIDTH = 0.6
"""Of the font's size, on average, with a little to spare."""
_COLUMN_GAP = 14.0
_CELL = 4.0
_CLEARANCE = 8.0
_ERROR_NOTES = {
    ErrorSource.RESCALED: "Errors rescaled to the scatter",
    ErrorSource.SCATTER: "Errors from the scatter",
}


class Summary:
    title = ""
    """Says which data set the values belong to, where the figure shows several."""

    def __init__(
        self, dataset: Dataset, result: FitResult, measure: Measure, size: float, alarm: str
    ) -> None:
        self._result, self._measure, self._size, self._alarm = result, measure, size, alarm
        # The data set's own model has the columns' present names.
        self._model = model_of(dataset)
        self._units = units_of(dataset, self._model)
        found = derived_of(dataset, result) if dataset.analyses.derived else {}
        own = [(each.name, found[each.name]) for each in dataset.analyses.derived[:_MOST_DERIVED]]
        self._derived = [
            f"{name[:40]} = {quantity(each.value, each.error, each.unit)}"
            for name, each in own
            if not each.mistake
        ]
        self._peaks = peak_rows(dataset, result) if dataset.figure.components else []
        y = dataset.column(Role.Y)
        short = y is not None and len(y.name) <= 5 and y.name.isidentifier()
        self._subject = y.name if y and short and lettering.has_letters_for(y.name) else "y"

    def box(self, width: float, *, columns: bool) -> VPacker:
        """Wrapped to ``width`` points where it can be. ``columns`` sets the values side by side."""
        result, letters = self._result, int(width / (_LETTER_WIDTH * self._size))
        parts: list[Artist] = [lettering.words(self.title, weight="bold")] if self.title else []
        if result.failed:
            style = {"color": self._alarm, "weight": "bold"}
            parts.append(_stack(lettering.paragraph(result.message, int(letters * 0.9), **style)))
        parts.append(_stack(self._formula(self._model, width, letters)))
        if result.values:
            parts.append(self._values(width if columns else 0))
        if self._derived:
            parts.append(_stack([lettering.words(line) for line in self._derived]))
        if self._peaks:
            parts.append(self._peak_table())
        quality = [goodness_text(result)]
        if result.p_value is not None:
            p = result.p_value
            quality[0] += ",  p < 0.001" if p < 1e-3 else f",  p = {p:#.2g}"
        if result.joint is not None:
            quality += textwrap.wrap(sharing_text(result.joint), letters)
        if not result.failed and result.error_source in _ERROR_NOTES:
            quality.append(_ERROR_NOTES[result.error_source])
        quality += filter(None, [held_out_text(result)])
        lines = [".  ".join(quality)] if columns else quality
        parts.append(_stack([lettering.words(line) for line in lines]))
        return _stack(parts, 5)

    def _formula(self, model: Model, width: float, letters: int) -> Sequence[Artist]:
        """Typeset and broken between terms, or as it was typed if that cannot be done."""
        terms = model_to_latex_terms(model, self._subject)
        if lettering.has_letters_for("".join(terms)) and len(terms) <= _MOST_PARAMETERS:
            try:
                widths = [self._measure(lettering.mathematics(term))[0] for term in terms]
            except (ValueError, RecursionError):
                widths = [math.inf]
            if max(widths) <= max(width, 420):
                lines, used = [terms[0]], widths[0]
                for term, own in zip(terms[1:], widths[1:], strict=True):
                    if (used := used + own + self._size / 2) > width:
                        lines.append(r"\quad")
                        used = own + 1.5 * self._size
                    lines[-1] += f" {{}}{term}"
                return [lettering.mathematics(line) for line in lines]
        typed = model.text if model.subject else f"{self._subject} = {model.text}"
        longest = letters * _MOST_FORMULA_LINES
        return lettering.paragraph(typed[:longest] + "…" * (len(typed) > longest), letters)

    def _values(self, width: float) -> Artist:
        names = list(self._result.values)
        rows = [self._row(name) for name in names[:_MOST_PARAMETERS]]
        widths = [self._measure(label)[0] for label, _ in rows]
        lines: list[Artist] = [
            HPacker(0, max(widths) - own + 3, children=list(row), align="baseline")
            for row, own in zip(rows, widths, strict=True)
        ]
        if len(names) > len(rows):
            lines.append(lettering.words(f"and {len(names) - len(rows)} more"))
        widest = max(self._measure(line)[0] for line in lines)
        across = max(1, int((width + _COLUMN_GAP) / (widest + _COLUMN_GAP)))
        down = math.ceil(len(lines) / across)
        stacks = [_stack(lines[at : at + down]) for at in range(0, len(lines), down)]
        return HPacker(0, _COLUMN_GAP, children=list(stacks), align="top")

    def _peak_table(self) -> Artist:
        rows = [list(map(lettering.words, row)) for row in self._peaks[: _MOST_PARAMETERS + 1]]
        own = np.array([[self._measure(cell)[0] for cell in row] for row in rows])
        gaps = own.max(axis=0) - own + 0.7 * _COLUMN_GAP
        lines: list[Artist] = []
        for row, spaces in zip(rows, gaps.tolist(), strict=True):
            spaced = [(cell, DrawingArea(gap, 0)) for cell, gap in zip(row, spaces, strict=True)]
            children: list[Artist] = [part for pair in spaced for part in pair]
            lines.append(HPacker(0, 0, children=children[:-1], align="baseline"))
        return _stack(lines)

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


def _stack(parts: Sequence[Artist], gap: float = 2.5) -> VPacker:
    return VPacker(0, gap, children=list(parts), align="left")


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
