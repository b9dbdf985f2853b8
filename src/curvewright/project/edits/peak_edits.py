"""Builds a model from peaks and a baseline. All that is kept of that is the formula itself."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from curvewright.analysis.peaks.components import Parts, parts_of
from curvewright.analysis.peaks.peak_finding import PeakModel
from curvewright.analysis.peaks.peak_trials import placed
from curvewright.arrays import Floats
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.request import FITTED
from curvewright.models.catalogue import Entry, pieces
from curvewright.models.language import sums
from curvewright.models.language.rewriting import extended
from curvewright.models.language.tokens import identifier
from curvewright.models.model import Model, parse_model
from curvewright.models.peak_geometry import Geometry, Outline, measure, reshaped
from curvewright.models.structure import terms
from curvewright.models.ties import tied
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits
from curvewright.project.edits.plot_edits import set_excluded
from curvewright.project.state import Parameter

WIDTH, FORM = "width", "form"
"""What peaks can have in common: fields of ``peak_geometry.Handles``."""
_ONE_CURVE = "A peak or a term is added to one curve"
_MOST_POINTS = 20_000


def _model(dataset: Dataset) -> Model | None:
    """None while there is no formula. Raises ``InputError``."""
    if len(dataset.columns(Role.X)) > 1:
        raise InputError("Peaks need a single X column.")
    return inputs.model_of(dataset) if dataset.model.formula.strip() else None


def guessed_parts(dataset: Dataset) -> Parts:
    """As the sliders have them. A term whose slider is not set yet is no peak."""
    if (model := _model(dataset)) is None:
        return Parts({}, {}, {})
    values = {name: dataset.model.parameter(name).value for name in model.parameters}
    return parts_of(model, {name: np.nan if v is None else v for name, v in values.items()})


def _with_piece(
    dataset: Dataset, piece: str, values: Mapping[str, float], first: int | None
) -> Dataset:
    """What a name meant in an earlier formula, lock and all, is forgotten."""
    inputs.require_one_output(dataset, _ONE_CURVE)
    model = _model(dataset)
    taken = {identifier(column.name) for column in dataset.columns(Role.X)}
    text, names = sums.numbered(piece, taken.union(model.parameters if model else ()), first)
    fresh = {new: Parameter(values.get(old)) for old, new in names.items()}
    formula = extended(model, text) if model else text
    parameters = {**dataset.model.parameters, **fresh}
    setup = replace(dataset.model, formula=formula, entry="", parameters=parameters)
    return dataset.with_model(setup)


def with_piece(dataset: Dataset, entry: Entry) -> Dataset:
    """Adds any model of the catalogue to the sum, less an offset that the sum has already."""
    model = _model(dataset)
    if model and any(not term.varies for term in terms(model.tree)):
        entry = pieces.without_offset(entry)
    return _with_piece(dataset, entry.formula, {}, 1 if model else None)


def with_peak(dataset: Dataset, shape: str, outline: Outline) -> Dataset:
    """It joins in what the others have in common."""
    if (values := placed(shape, outline)) is None:
        raise InputError(f"A {pieces.shape(shape).title} peak cannot stand at that x.")
    shared = [role for role in (WIDTH, FORM) if is_shared(dataset, role)]
    dataset = _with_piece(dataset, pieces.shape(shape).formula, values, 1)
    for role in shared:
        dataset = with_shared(dataset, role, True)
    return dataset


def with_peak_at(dataset: Dataset, shape: str, x: float, y: float) -> Dataset:
    """A peak whose top is there, as wide as the data suggest. The first brings a baseline."""
    inputs.require_one_output(dataset, _ONE_CURVE)
    data = inputs.observations_of(dataset)
    some = slice(0, None, 1 + len(data) // _MOST_POINTS)
    order = np.argsort(data.x[0][some])
    across, up = data.x[0][some][order], data.y[some][order]
    is_first = not dataset.model.formula.strip()
    if is_first:
        level = float(np.quantile(up, 0.15 if y >= np.median(up) else 0.85))
        curve = np.full(len(across) + 1, level)
    else:
        parts = guessed_parts(dataset)
        curve = np.nan_to_num(inputs.model_of(dataset).evaluate([np.r_[across, x]], parts.values))
        level = float(np.nan_to_num(parts.level_at(np.array([x]))[0] if parts.peaks else curve[-1]))
    # On the flank of a neighbour that has spread to cover it, it still starts as a real peak.
    above = y - level or float(np.ptp(up)) or 1.0
    height = above * max((y - float(curve[-1])) / above, 0.3)
    width = _width_at(across, (up - curve[:-1]) / height, x)
    dataset = with_peak(dataset, shape, Outline(x, height, width))
    return _with_piece(dataset, "c0", {"c0": level}, None) if is_first else dataset


def _width_at(x: Floats, shares: Floats, centre: float) -> float:
    """Twice the way to where the residuals first fall to half, on the steeper side."""
    finite = np.isfinite(x)
    x, shares = x[finite], shares[finite]
    span = float(np.ptp(x)) if len(x) > 1 else 0.0
    if not span:
        return abs(centre) / 10 or 1.0
    run = 1 + len(x) // 400 * 2
    smooth = np.convolve(shares, np.ones(run) / run, "same")
    top = min(float(np.interp(centre, x, smooth)), 1.0)
    if top < 0.25:
        return span / 30
    reach = float(np.abs(x[smooth < top / 2] - centre).min(initial=span / 8))
    return max(2 * reach, 3 * span / len(x))


def with_outline(dataset: Dataset, index: int, outline: Outline) -> Dataset:
    """Moves the sliders of the term at ``index``. A tied one moves those that it follows."""
    model, setup, values = inputs.model_of(dataset), dataset.model, guessed_parts(dataset).values
    ties = inputs.ties_of(dataset, model)
    free_terms = terms(tied(model, ties).model.tree if ties else model.tree)
    if len(free_terms) != len(terms(model.tree)) or not (
        peak := measure(free_terms[index], values)
    ):
        return dataset
    held = {name for name in peak.values if setup.parameter(name).fixed}
    others = {name for i, term in enumerate(free_terms) if i != index for name in term.parameters}
    for names in peak.handles[:2]:
        # Of x1 + d, the peak's own d is the one to move.
        held |= others.intersection(names) if set(names) - others - held else set()
    moved = reshaped(peak, outline, held)
    return fit_edits.with_values(dataset, {n: v for n, v in moved.items() if n not in held})


def without_terms(dataset: Dataset, indices: Collection[int]) -> Dataset:
    """Those that followed a parameter which is gone now follow the first among themselves."""
    model = inputs.model_of(dataset)
    ties = inputs.ties_of(dataset, model)
    dataset = fit_edits.with_formula(dataset, sums.without_terms(model, indices))
    left = set(after.parameters) if (after := _model(dataset)) else set()
    heirs: dict[str, str] = {}
    parameters = {n: each for n, each in dataset.model.parameters.items() if n in left}
    for name, formula in ties.items():
        if name in left and not parse_model(formula, (), aliases=False).tree.parameters <= left:
            parameters[name] = replace(parameters[name], tie=heirs.get(formula, ""))
            heirs.setdefault(formula, name)
    return dataset.with_model(replace(dataset.model, parameters=parameters))


def with_baseline(dataset: Dataset, name: str) -> Dataset:
    """In place of every term that is no peak."""
    parts, x = guessed_parts(dataset), inputs.observations_of(dataset).x[0]
    if name == pieces.baseline_of(list(parts.others.values())):
        return dataset
    dataset = without_terms(dataset, parts.others) if parts.others else dataset
    text = pieces.baseline(name, x)
    return _with_piece(dataset, text, {}, None) if text else dataset


def with_shape(dataset: Dataset, shape: str) -> Dataset:
    """Every peak gets it, and keeps its centre, height and width."""
    parts = guessed_parts(dataset)
    if all(pieces.shape_of(peak.term) == shape for peak in parts.peaks.values()):
        return dataset
    shared = [role for role in (WIDTH, FORM) if is_shared(dataset, role)]
    dataset = without_terms(dataset, parts.peaks)
    for peak in parts.peaks.values():
        dataset = with_peak(dataset, shape, peak.outline)
    for role in shared:
        dataset = with_shared(dataset, role, True)
    return dataset


def sharing(parts: Parts, role: str) -> dict[str, str]:
    """The ties that would give peaks of one shape the width, or the form, of the first."""
    ties: dict[str, str] = {}
    firsts: dict[object, Geometry] = {}
    for _, peak in sorted(parts.peaks.items()):
        first = firsts.setdefault(pieces.form_of(peak.term), peak)
        pairs = zip(peak.values, first.values, strict=False)
        ties |= {own: to for own, to in pairs if own != to and to in getattr(first.handles, role)}
    return ties


def is_shared(dataset: Dataset, role: str) -> bool:
    wanted = sharing(guessed_parts(dataset), role)
    return bool(wanted) and all(dataset.model.parameter(n).tie == to for n, to in wanted.items())


def with_shared(dataset: Dataset, role: str, shared: bool) -> Dataset:
    wanted = sharing(guessed_parts(dataset), role)
    for first in set(wanted.values()):
        if dataset.model.parameter(first).tie in wanted:
            dataset = fit_edits.with_tie(dataset, first, "")
    for name, first in wanted.items():
        dataset = fit_edits.with_tie(dataset, name, first if shared else "")
    return dataset


def with_found(dataset: Dataset, found: PeakModel) -> Dataset:
    dataset = set_excluded(dataset, np.array(found.spikes, np.intp), True)
    dataset = fit_edits.with_errors(dataset, weights=FITTED) if found.is_weighted else dataset
    parameters = {n: Parameter(v, tie=found.ties.get(n, "")) for n, v in found.values.items()}
    setup = fit_edits.with_penalty(dataset, None).model
    return dataset.with_model(
        replace(setup, formula=found.formula, entry="", parameters=parameters)
    )
