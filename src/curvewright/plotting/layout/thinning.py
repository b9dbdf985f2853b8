"""Draws any number of points at a cost that is bounded by the number of pixels.

The frame is cut into small cells, and every cell that holds a point shows one. So a lone outlier
is never lost, whatever the order of the rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.pacing import let_others_run
from curvewright.plotting.chart import Scatter
from curvewright.plotting.layout.marks import Mark, PlacedPoints, Segments, Stamps, Stroke
from curvewright.plotting.layout.scales import FAR, Frame, Scale
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.style import Ink, Style
from curvewright.project.figure_parts import Whiskers

CELL = 2.0
MOST_MARKERS = 3000
"""More points than this in view are drawn as a solid cloud."""
_SHAPED_CELL = 9.0
"""Leaves room to tell a cross from a ring."""
_SAMPLE = 20_000
_SMALLEST_SHAPE = 4.5
_MOST_CAPPED = 120
_CAP = 3.0
_LONGEST_SMOOTH = 1500
_MARGIN = 4.0
_NO_SEGMENTS = np.empty((0, 4))


def representatives(
    points: Points, frame: Frame, checkpoint: Callable[[], None] = let_others_run
) -> Indices:
    """Rows that make the same picture as all of them: in each cell one of each kind, and in each
    column and row of cells the error bars that reach furthest.
    """
    columns, levels = _count(frame.x), _count(frame.y)
    owners = np.full((len(Kind), columns * levels), -1, np.intp)
    upright, level = _Reach(columns), _Reach(levels)
    few: list[Indices] = [np.empty(0, np.intp)]
    seen = 0
    for chunk in points.chunks():
        checkpoint()
        chunk, x, y = _in_view(chunk, frame)
        if (seen := seen + len(chunk)) <= MOST_MARKERS:
            few.append(chunk.rows)
        column, row = _cells(x, frame.x), _cells(y, frame.y)
        inside = frame.y.covers(y, _MARGIN)
        owners[chunk.kinds[inside], (column * levels + row)[inside]] = chunk.rows[inside]
        if chunk.sigma is not None:
            upright.add(column, chunk.bar_middle, chunk.sigma, chunk.rows)
        if chunk.sigma_x is not None:
            level.add(row, chunk.x, chunk.sigma_x, chunk.rows)
    if seen <= MOST_MARKERS:
        return np.concatenate(few)
    rows = np.concatenate([owners.ravel(), upright.rows.ravel(), level.rows.ravel()])
    return rows[rows >= 0]


def united(*row_sets: Indices) -> Indices:
    """In order, and each once."""
    rows = np.sort(np.concatenate(row_sets))
    return rows[np.diff(rows, prepend=-1) > 0]


class _Reach:
    """In each lane, the rows whose bars end highest and lowest."""

    def __init__(self, lanes: int) -> None:
        self._ends = np.full((2, lanes), -np.inf)
        self.rows = np.full((2, lanes), -1, np.intp)

    def add(self, lane: Indices, centre: Floats, error: Floats, rows: Indices) -> None:
        with np.errstate(over="ignore"):
            ends = error + centre, error - centre
        for side, end in enumerate(ends):
            further = np.flatnonzero(end > self._ends[side][lane])
            np.maximum.at(self._ends[side], lane[further], end[further])
            furthest = further[end[further] == self._ends[side][lane[further]]]
            self.rows[side][lane[furthest]] = rows[furthest]


def marker_size(count: int) -> float:
    return float(np.interp(count, [40, 200, 1000], [7, 5, 3]))


def thinned(points: Points, pixels: float = 500) -> Points:
    """An even sample to zoom in on, and every point that stands apart in a view of this size."""
    if len(points) <= _SAMPLE:
        return points
    extents = points.extent("x", False).range, points.without_outliers(False)[0]
    frame = Frame(*(Scale.around(each, False, pixels, 0.01) for each in extents))
    even, outliers = points.rows[:: len(points) // _SAMPLE + 1], points.without_outliers(False)[1]
    apart = representatives(points.held_within(frame.y) if len(outliers) else points, frame)
    return points.at_rows(united(even, apart))


def point_marks(layer: Scatter, points: Points, frame: Frame) -> Iterator[Mark]:
    """The markers and error bars of each kind in view."""
    if layer.style.joined and (layer.residuals_of is None or not layer.style.marked):
        path = _path_through(points, frame)
        yield Stroke(joining(layer), path, hairline=True, smooth=len(path) < _LONGEST_SMOOTH)
    points, x, y = _in_view(points, frame)
    for kind, count in points.counts.items():
        if count:
            own = (
                slice(None) if count == len(points) else np.flatnonzero(points.kinds == kind.value)
            )
            yield from _marks(layer, kind, points.subset(own), x[own], y[own], frame, len(points))


def joining(layer: Scatter) -> Style:
    """Of the line from point to point, against which a curve of its colour must stand out."""
    style, is_alone = layer.style, not (layer.fit or layer.residuals_of)
    return Style(style.colour, width=1, opacity=(1 if is_alone else 0.6) * style.opacity)


def _path_through(points: Points, frame: Frame) -> Floats:
    """In the order of the rows, or through the means of replicates."""
    points = points.subset((points.kinds != Kind.EXCLUDED.value) & np.isfinite(points.x))
    x, y = points.x, points.y
    levels, sets = np.unique(x, return_inverse=True)
    if 2 * len(levels) <= len(x):
        x, y = levels, np.bincount(sets, y) / np.bincount(sets)
    path = np.column_stack([frame.x.to_pixels(x), frame.y.to_pixels(y)])
    path[~np.isfinite(path).all(axis=1) | ((x == 0) & frame.x.log)] = np.nan
    reach = FAR * max(frame.x.pixels, frame.y.pixels)
    return path.clip(-reach, reach)


def spread_out(points: Points, frame: Frame) -> Floats:
    """Rows of x, y in pixels, thinned if need be so that each marker's shape can be made out."""
    x, y = points.across(frame.x), frame.y.to_pixels(points.y)
    shown = _shaped(x, y, frame)
    return np.column_stack([x[shown], y[shown]])


def _marks(
    layer: Scatter, kind: Kind, points: Points, x: Floats, y: Floats, frame: Frame, crowd: int
) -> Iterator[Mark]:
    """``crowd`` counts the points of every kind in view."""
    style = layer.style_of(kind)
    size = style.size or max(marker_size(crowd), 0 if style.is_dot else _SMALLEST_SHAPE)
    shown = np.flatnonzero(frame.y.covers(y, _MARGIN)) if style.is_dot else _shaped(x, y, frame)
    placed = PlacedPoints(style, kind, points.rows[shown], x[shown], y[shown], size)
    yield placed
    places = np.column_stack([placed.x, placed.y])
    if style.error_bars == Whiskers.NONE:
        points = points.with_heights(points.y)
    if style.marked and style.is_dot and len(points) > MOST_MARKERS:
        occupied = np.zeros((_count(frame.x), _count(frame.y)), bool)
        occupied[_cells(placed.x, frame.x), _cells(placed.y, frame.y)] = True
        cloud = Style(Ink.CLOUD if style.colour == Ink.DATA else style.colour, (), CELL)
        yield Segments(replace(cloud, opacity=0.4), _bars(points, x, y, frame, merged=True))
        yield Segments(cloud, _runs(occupied))
        yield Stamps(replace(style, size=size + 1), _isolated(places))
        return
    is_crowd = len(layer.points) > MOST_MARKERS or not style.size
    if style.colour == Ink.DATA and size <= 3.5 and is_crowd:
        style = replace(style, colour=Ink.MUTED)
    if style.is_dot or len(points) <= _MOST_CAPPED * 4:
        bars = _bars(points, x, y, frame, merged=False)
        if style.error_bars == Whiskers.CAPPED or (not style.error_bars and crowd <= _MOST_CAPPED):
            bars = np.concatenate([bars, _caps(bars, size)])
        opacity = 0.9 if size > 5 and layer.depth >= 0 else 0.4
        yield Segments(replace(style, width=1, opacity=opacity), bars)
    # A few points are each worth seeing, so they go over the curve. A crowd would bury it.
    is_on_top = size > 5 or kind in (Kind.EXCLUDED, Kind.DISCOUNTED)
    if style.marked:
        yield Stamps(replace(style, size=size), places, lift=2 if is_on_top else 0)


def _isolated(places: Floats) -> Floats:
    """The points of a cloud that stand alone, and so get a marker."""
    if not len(places):
        return places
    across, up = ((places + _MARGIN) / _SHAPED_CELL + 1).astype(np.intp).T
    levels = up.max() + 2
    cells = across * levels + up
    counts = np.bincount(cells, minlength=(across.max() + 2) * levels)
    few = np.flatnonzero(counts[cells] <= 2)
    around = (np.arange(-1, 2)[:, None] * levels + np.arange(-1, 2)).ravel()
    alone: Indices = few[counts[cells[few, None] + around].sum(axis=1) <= 2]
    return places[alone]


def _in_view(points: Points, frame: Frame) -> tuple[Points, Floats, Floats]:
    """Those whose marker or upright error bar can be seen, and their pixels."""
    x = points.across(frame.x)
    if not (seen := frame.x.covers(x, _MARGIN)).all():
        points, x = points.subset(np.flatnonzero(seen)), x[seen]
    y = frame.y.to_pixels(points.y)
    if not (seen := frame.y.covers(y, _MARGIN)).all():
        if points.sigma is not None:
            with np.errstate(over="ignore"):
                low, high = points.bar_middle - points.sigma, points.bar_middle + points.sigma
            seen |= (low < frame.y.high) & (high > frame.y.low) & np.isfinite(y)
        points, x, y = points.subset(np.flatnonzero(seen)), x[seen], y[seen]
    return points, x, y


def _count(scale: Scale, cell: float = CELL) -> int:
    return int((scale.pixels + 2 * _MARGIN) / cell) + 1


def _cells(pixels: Floats, scale: Scale, cell: float = CELL) -> Indices:
    inside = np.clip(pixels, -_MARGIN, scale.pixels + _MARGIN)
    return ((inside + _MARGIN) / cell).astype(np.intp)


def _shaped(x: Floats, y: Floats, frame: Frame) -> Indices:
    shown = np.flatnonzero(frame.x.covers(x, _MARGIN) & frame.y.covers(y, _MARGIN))
    if len(shown) <= MOST_MARKERS / 3:
        return shown
    owners = np.full([_count(scale, _SHAPED_CELL) for scale in frame], -1, np.intp)
    owners[_cells(x[shown], frame.x, _SHAPED_CELL), _cells(y[shown], frame.y, _SHAPED_CELL)] = shown
    return owners[owners >= 0]


def _runs(occupied: Mask) -> Floats:
    """A segment along the second axis for each unbroken run of cells."""
    padded = np.pad(occupied, [(0, 0), (1, 1)])
    changes = np.flatnonzero(padded[:, 1:] != padded[:, :-1])
    lane, place = np.divmod(changes, occupied.shape[1] + 1)
    cells = np.column_stack([lane[::2], place[::2], lane[::2], place[1::2] - 1])
    segments: Floats = (cells + 0.5) * CELL - _MARGIN
    return segments


def _bars(points: Points, x: Floats, y: Floats, frame: Frame, *, merged: bool) -> Floats:
    found = [_NO_SEGMENTS]
    if points.sigma is not None:
        found.append(_upright_bars(x, points.bar_middle, points.sigma, frame, merged))
    if points.sigma_x is not None:
        errors = np.where(frame.y.covers(y) & np.isfinite(points.x), points.sigma_x, np.nan)
        turned = _upright_bars(y, points.x, errors, Frame(frame.y, frame.x), merged)
        found.append(turned[:, [1, 0, 3, 2]])
    return np.concatenate(found)


def _upright_bars(x: Floats, centre: Floats, error: Floats, frame: Frame, merged: bool) -> Floats:
    if (missing := np.isnan(error)).any():
        x, centre, error = x[~missing], centre[~missing], error[~missing]
    with np.errstate(over="ignore"):
        low, high = frame.y.to_pixels(centre - error), frame.y.to_pixels(centre + error)
    if frame.y.flipped:
        low, high = high, low
    if not merged:
        low, high = np.clip([low, high], -_MARGIN, frame.y.pixels + _MARGIN)
        return np.column_stack([x, low, x, high])
    shape = _count(frame.x), _count(frame.y) + 1
    lane = _cells(x, frame.x) * shape[1]
    opened = np.bincount(lane + _cells(low, frame.y), minlength=shape[0] * shape[1])
    opened -= np.bincount(lane + _cells(high, frame.y) + 1, minlength=len(opened))
    return _runs(opened.cumsum().reshape(shape) > 0)


def _caps(bars: Floats, size: float) -> Floats:
    """Across both ends of each bar that sticks out of its marker."""
    along = bars[:, 2:] - bars[:, :2]
    long_enough = along.sum(axis=1) > size + 2
    across = _CAP * np.sign(along[long_enough, ::-1])
    ends = bars[long_enough, :2], bars[long_enough, 2:]
    return np.concatenate([np.hstack([end - across, end + across]) for end in ends])
