"""What each function of whole columns comes to, and how errors pass through it."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from curvewright.analysis.preparing import baselines, curves, resampling
from curvewright.analysis.preparing.curves import Curves, Linear, selection, sparse
from curvewright.analysis.preparing.resampling import Bins, Frequencies
from curvewright.analysis.preparing.statistics import statistic
from curvewright.arrays import Mask
from curvewright.errors import InputError
from curvewright.project.table.calls import Call
from curvewright.project.table.moves import SHARPENING, Moves, Operand, Outcome, Source


def curves_of(y: Operand, x: Operand, *, by_sweep: bool = False) -> Curves:
    curve = curves.with_sweeps_apart(x.values, y.curve) if by_sweep else y.curve
    return Curves(x.values, y.values, y.used, curve)


def _passed(found: Linear, y: Operand) -> Outcome:
    return Outcome(found.values, lambda: y.moves().through(found.step))


def across(name: str, operands: Sequence[Operand]) -> Outcome:
    """An excluded row keeps its value, so that it can still be drawn."""
    cells = np.array([np.where(each.excluded_cells, np.nan, each.values) for each in operands])
    present, slopes = np.nonzero(np.isfinite(cells)), np.zeros(cells.shape)
    values, slopes[present] = statistic(name, cells[present], present[1], cells.shape[1])
    pairs = [*zip(operands, slopes, strict=True)]
    return Outcome(values, lambda: sum((each.moves().scaled(it) for each, it in pairs), Moves()))


def down(name: str, operands: Sequence[Operand], chosen: Mask) -> Outcome:
    """In each group. One that has none of the chosen rows takes those of the whole table.

    Chosen rows that are all excluded still count, since a blank is often kept out of the fit.
    """
    curve = operands[0].curve
    whole = curve.max(initial=-1) + 1
    has_own = np.r_[np.bincount(curve[chosen & (curve >= 0)], minlength=whole) > 0, False]
    set_of_row = np.where(has_own[curve], curve, whole)
    entries = []
    for each in operands:
        has_any = np.bincount(curve[each.used & chosen] + 1, minlength=whole + 1) > 0
        is_spared = np.isfinite(each.values) & ~has_any[curve + 1] & ~chosen.all()
        used = np.flatnonzero((each.used | is_spared) & chosen)
        own, pooled = used[curve[used] >= 0], used[: 0 if has_own[curve].all() else None]
        entries.append((np.r_[own, pooled], np.r_[curve[own], np.full(len(pooled), whole)]))
    cells = [each.values[rows] for each, (rows, _) in zip(operands, entries, strict=True)]
    sets = np.concatenate([each for _, each in entries])
    values, slopes = statistic(name, np.concatenate(cells), sets, whole + 1)

    def moves() -> Moves:
        total, spread = Moves(), selection(set_of_row, whole + 1)
        parts = np.split(slopes, np.cumsum([*map(len, cells)])[:-1])
        for each, (rows, own), part in zip(operands, entries, parts, strict=True):
            take = sparse(part, own, rows, spread.shape[::-1])
            total += each.moves().through(
                partial(lambda it, take: it.common(take, spread), take=take)
            )
        return total

    return Outcome(values[set_of_row], moves)


def _along(call: Call, points: Curves, *, sharp: bool = False) -> Linear:
    numbers = call.numbers
    match call.name:
        case "smooth":
            return curves.smoothed(points, int(numbers[0]), sharp=sharp)
        case "derivative":
            return curves.derivative(points, *map(int, numbers), sharp=sharp)
        case "integral":
            return curves.integral(points, sharp=sharp)
        case "area":
            return curves.area(points, *numbers)
    ranges = [*zip(numbers[1::2], numbers[2::2], strict=True)]
    return baselines.baseline(points, int(numbers[0]), ranges)


def along(call: Call, y: Operand, x: Operand, *, sharp: bool) -> Outcome:
    """With ``sharp``, the errors are those of the least blurred form."""
    points = curves_of(y, x, by_sweep=True)
    found, sharp = _along(call, points), sharp and not call.is_common

    def moves() -> Moves:
        used, own = _along(call, points, sharp=True) if sharp else found, y.moves()
        total = Moves(shared={SHARPENING: used.values - found.values} if sharp else {})
        if sideways := x.moves():
            # A point that slides along the curve changes nothing but where the result is read.
            result = Curves(x.values, found.values, y.used, points.row_curve)
            before, after = (np.nan_to_num(curves.derivative(it).values) for it in (points, result))
            own, total = own + sideways.scaled(-before), total + sideways.scaled(after)
        return total + own.through(used.step)

    return Outcome(found.values, moves)


def lines(x: Operand, numbers: Sequence[float]) -> Outcome:
    """They go on straight beyond the first and the last point. One point gives a level line."""
    at, heights = np.array(numbers[::2]), np.array(numbers[1::2])
    line = (np.searchsorted(at, x.values) - 1).clip(0, max(len(at) - 2, 0))
    slopes = np.r_[np.diff(heights) / np.diff(at), 0][line]
    return Outcome(heights[line] + slopes * (x.values - at[line]), lambda: x.moves().scaled(slopes))


def interpolate(y: Operand, x: Operand, at: Operand) -> Outcome:
    """If the other table has several groups, each serves the group of the same name."""
    codes: Mapping[str, int] = y.groups.codes if y.groups else {}
    curve = np.zeros(len(at.values), np.intp)
    if len(codes) > 1:
        matches = [codes.get(label, -1) for label in (at.groups.codes if at.groups else ())]
        if max(matches, default=-1) < 0 and len(at.values):
            raise InputError("The other table has several groups, and this one has none of them.")
        curve = np.array([*matches, -1])[at.curve]
    found, slopes = curves.interpolated(curves_of(y, x), at.values, curve)
    return Outcome(found.values, lambda: y.moves().through(found.step) + at.moves().scaled(slopes))


def new_rows(call: Call, x: Operand, *filled: Operand) -> Bins | Frequencies:
    points = curves_of(filled[0] if filled else x, x)
    is_binned = call.name == "bins"
    return resampling.bins(points, *call.numbers) if is_binned else resampling.frequencies(points)


def resampled(rows: Bins | Frequencies, y: Operand, x: Operand, key: tuple[str, str]) -> Outcome:
    """The amplitudes of a spectrum are as good as independent, so they are a source by this key."""
    if isinstance(rows, Bins):
        return _passed(resampling.binned(rows, curves_of(y, x)), y)
    values, variances = resampling.spectrum(rows, curves_of(y, x))

    def moves() -> Moves:
        parts = [variances(it, source.sigma) for source, it in y.moves().maps.items()]
        source = Source(*key, np.sqrt(np.sum(parts, axis=0)))
        return Moves({source: np.ones(len(values))} if parts else {})

    return Outcome(values, moves)
