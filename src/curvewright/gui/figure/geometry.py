"""What is where in a figure's preview, and what dragging it does, in the image's pixels."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.gui.figure.paths import Change, Path, subplot_path, updating, value_at
from curvewright.plotting.regions import PaneArea, Pick, Proof, Rect, Region, Target
from curvewright.project.figure_parts import Annotation, AnnotationKind, Inset, Spot
from curvewright.project.pages import PageSetup

WHOLE = Pick(Target.TITLE)
"""The figure itself, whose title is one of its settings."""
SMALLEST_INSET = 0.1
_PLACEMENTS = {Target.LEGEND: "legend", Target.BOX: "box"}
_TRIED_SHARES = np.linspace(0.2, 0.8, 7)
_MOST_OBSTACLES = 500

Point = tuple[float, float]


class Handle(Enum):
    ALL = auto()
    TAIL = auto()
    TIP = auto()
    UPPER_LEFT = auto()
    UPPER_RIGHT = auto()
    LOWER_LEFT = auto()
    LOWER_RIGHT = auto()


_CORNERS = {
    Handle.UPPER_LEFT: (0, 0),
    Handle.UPPER_RIGHT: (1, 0),
    Handle.LOWER_LEFT: (0, 1),
    Handle.LOWER_RIGHT: (1, 1),
}


class Grip(NamedTuple):
    pick: Pick
    handle: Handle = Handle.ALL


class Move(NamedTuple):
    """A change, with what to show until it has been drawn."""

    change: Change
    source: Rect | None = None
    target: Rect | None = None
    """That piece of the image goes here."""
    line: tuple[Point, Point] | None = None


def path_of(pick: Pick) -> Path:
    """Of the settings of a legend, a box, an annotation or a subplot."""
    subplot = subplot_path(pick.subplot)
    if pick.target == Target.ANNOTATION:
        return *subplot, "annotations", int(pick.key)
    return (*subplot, _PLACEMENTS[pick.target]) if pick.target in _PLACEMENTS else subplot


@dataclass(frozen=True, eq=False)
class Geometry:
    proof: Proof
    setup: PageSetup
    """What the proof was drawn from."""
    size: Point

    def regions(self, pick: Pick) -> list[Region]:
        return [each for each in self.proof.regions if each.pick == pick]

    def pane(self, subplot: str, pane: int = 0) -> PaneArea | None:
        own = [each for each in self.proof.panes if each.subplot == subplot]
        return next((each for each in own if each.pane == pane), own[0] if own else None)

    def pane_at(self, point: Point) -> PaneArea | None:
        """An inset's goes before its host's."""
        around = (each for each in self.proof.panes if _contains(each.rect, point))
        return min(around, key=lambda each: each.rect.width * each.rect.height, default=None)

    def pick_at(self, point: Point, reach: float) -> Pick:
        """The nearest line or marker within reach, unless something solid covers it."""
        found = WHOLE
        for region in reversed(self.proof.regions):
            if region.places is None:
                if _contains(region.rect, point):
                    found = region.pick if found == WHOLE else found
                    break
            elif (distance := _distance(region.places, region.joined, point)) < reach:
                found, reach = region.pick, distance
        return found._replace(target=Target.ANNOTATION) if found.target == Target.TIP else found

    def handles(self, pick: Pick) -> dict[Handle, Point]:
        """The ends of an arrow, or the corners of an inset."""
        if (drawn := self._annotation(pick)) and (tip := drawn[0].tip):
            note, pane = drawn
            return {Handle.TAIL: _pixels(pane, note.x, note.y), Handle.TIP: _pixels(pane, *tip)}
        if pick.target == Target.SUBPLOT and self._inset(pick.subplot):
            left, top, width, height = self._outline(pick.subplot)
            return {it: (left + x * width, top + y * height) for it, (x, y) in _CORNERS.items()}
        return {}

    def grip_at(self, point: Point, reach: float, selected: Pick) -> Grip | None:
        """What a drag from here would move."""
        pick = self.pick_at(point, reach)
        for each in (selected, pick):
            for handle, place in self.handles(each).items():
                if np.hypot(*np.subtract(place, point)) <= reach:
                    return Grip(each, handle)
        label = self._label(pick)
        if Handle.TAIL in self.handles(pick) and label and _contains(label, point):
            return Grip(pick, Handle.TAIL)  # An arrow goes on pointing at the same thing.
        # A series has a symbol in the legend, and may lie in an inset.
        legends = (it for it in self.proof.regions if it.pick.target == Target.LEGEND)
        around = (it.pick for it in legends if _contains(it.rect, point))
        return self.grip_of(pick) or self.grip_of(next(around, Pick(Target.SUBPLOT, pick.subplot)))

    def grip_of(self, pick: Pick) -> Grip | None:
        if drawn := self._annotation(pick):
            return None if drawn[0].follows else Grip(pick)
        is_inset = pick.target == Target.SUBPLOT and self._inset(pick.subplot)
        is_placed = pick.target in _PLACEMENTS and self.regions(pick) and self.pane(pick.subplot)
        return Grip(pick) if is_inset or is_placed else None

    def move(self, grip: Grip, by: Point) -> Move | None:
        pick = grip.pick
        if drawn := self._annotation(pick):
            return self._move_annotation(grip, *drawn, by)
        if pick.target == Target.SUBPLOT and (inset := self._inset(pick.subplot)):
            return self._move_inset(grip, *inset, by)
        if self.grip_of(pick) and (pane := self.pane(pick.subplot)):
            source = Rect.around([each.rect for each in self.regions(pick)])
            target = _shifted(source, by).within(Rect(0, 0, *self.size))
            spot = _spot(pane.rect, target.left, target.top)
            return Move(updating(path_of(pick), spot=spot), source, target)
        return None

    def annotation(self, kind: AnnotationKind, pane: PaneArea, at: Point | None) -> Annotation:
        """A new one, here or else in the emptiest place. An arrow points at the nearest data."""
        left, top, width, height = pane.rect
        data = self._places(pane, {Target.SERIES})
        if at is None:
            tried = np.array([(x, y) for y in _TRIED_SHARES for x in _TRIED_SHARES])
            tried = tried * (width, height) + (left, top)
            taken = self._places(pane, {*Target} - {Target.AXIS, Target.TITLE})
            room = np.linalg.norm(tried[:, None] - taken, axis=2).min(axis=1, initial=width)
            at = tuple(tried[room.argmax()])
        note = Annotation(kind, *_values(pane, at), pane=pane.pane)
        if kind != AnnotationKind.ARROW:
            return replace(note, text="Text") if kind == AnnotationKind.TEXT else note
        aims = data if len(data) else np.array([(left + width / 2, top + height / 2)])
        distances = np.linalg.norm(aims - at, axis=1)
        # One that is nearer would give an arrow too short to see.
        aim = aims[np.where(distances < height / 6, np.inf, distances).argmin()]
        return replace(note, tip=_values(pane, tuple(aim + (at - aim) * 0.1)))

    def _places(self, pane: PaneArea, targets: set[Target]) -> Floats:
        """A sample of where these parts are in the pane."""
        found = [np.empty((0, 2))]
        for region in self.proof.regions:
            is_the_pane = region.pick == Pick(Target.SUBPLOT, pane.subplot)
            if region.pick.target in targets and not is_the_pane:
                left, top, width, height = region.rect
                grid = np.mgrid[left : left + width : 6j, top : top + height : 6j].reshape(2, -1).T
                places = grid if region.places is None else region.places
                found.append(places[:: 1 + len(places) // _MOST_OBSTACLES])
        places = np.vstack(found)
        offsets = places - pane.rect[:2]
        return places[((offsets >= 0) & (offsets <= pane.rect[2:])).all(axis=1)]

    def _annotation(self, pick: Pick) -> tuple[Annotation, PaneArea] | None:
        if pick.target != Target.ANNOTATION or not self.regions(pick):
            return None
        note = value_at(self.setup, path_of(pick))
        return (note, pane) if (pane := self.pane(pick.subplot, note.pane)) else None

    def _inset(self, subplot: str) -> tuple[Inset, PaneArea] | None:
        """With its host's pane."""
        inset = next((each.inset for each in self.setup.subplots if each.id == subplot), None)
        host = inset and self.pane(subplot) and self.pane(inset.host)
        return (inset, host) if inset and host else None

    def _outline(self, subplot: str) -> Rect:
        return Rect.around([each.rect for each in self.proof.panes if each.subplot == subplot])

    def _label(self, pick: Pick) -> Rect | None:
        return next((each.rect for each in self.regions(pick) if each.places is None), None)

    def _move_annotation(self, grip: Grip, note: Annotation, pane: PaneArea, by: Point) -> Move:
        path, bounds = path_of(grip.pick), pane.rect
        start = _pixels(pane, note.x, note.y)
        x, y = tail = _inside(bounds, start, (0, 0) if grip.handle == Handle.TIP else by)
        across, up = _values(pane, tail)
        if note.kind == AnnotationKind.VERTICAL:
            ends = (x, bounds.top), (x, bounds.bottom)
            return Move(updating(path, x=across), line=ends)
        if note.kind == AnnotationKind.HORIZONTAL:
            ends = (bounds.left, y), (bounds.right, y)
            return Move(updating(path, y=up), line=ends)
        fields: dict[str, object] = {} if grip.handle == Handle.TIP else {"x": across, "y": up}
        line, source = None, self._label(grip.pick) if fields else None
        if note.tip:
            is_held = grip.handle == Handle.TAIL
            line = tail, _inside(bounds, _pixels(pane, *note.tip), (0, 0) if is_held else by)
            fields |= {} if is_held else {"tip": _values(pane, line[1])}
        target = source and _shifted(source, (x - start[0], y - start[1]))
        return Move(updating(path, **fields), source, target, line)

    def _move_inset(self, grip: Grip, inset: Inset, host: PaneArea, by: Point) -> Move:
        source, bounds = self._outline(grip.pick.subplot), host.rect
        target = _shifted(source, by).within(bounds)
        if corner := _CORNERS.get(grip.handle):
            side, size = np.array(corner), np.array(source[2:])
            held = source[:2] + (1 - side) * size
            dragged = _inside(bounds, self.handles(grip.pick)[grip.handle], by)
            least = SMALLEST_INSET * np.array(bounds[2:])
            size = np.maximum((dragged - held) * (2 * side - 1), least)
            target = Rect(*(held - (1 - side) * size).tolist(), *size.tolist())
        width, height = np.divide(target[2:], bounds[2:]).clip(SMALLEST_INSET, 1).round(3).tolist()
        inset = Inset(inset.host, _spot(bounds, target.left, target.bottom), width, height)
        return Move(updating(path_of(grip.pick), inset=inset), source, target)


def _contains(rect: Rect, point: Point) -> bool:
    return 0 <= point[0] - rect.left <= rect.width and 0 <= point[1] - rect.top <= rect.height


def _distance(places: Floats, joined: bool, point: Point) -> float:
    offsets = places - point
    if joined and len(places) > 1:
        steps, offsets = np.diff(places, axis=0), offsets[:-1]
        with np.errstate(all="ignore"):
            shares = -(offsets * steps).sum(axis=1) / (steps**2).sum(axis=1)
            offsets = offsets + np.nan_to_num(shares).clip(0, 1)[:, None] * steps
    return float(np.fmin.reduce(np.hypot(*offsets.T), initial=np.inf))


def _inside(bounds: Rect, point: Point, by: Point) -> Point:
    x, y = np.clip(np.add(point, by), bounds[:2], np.add(bounds[:2], bounds[2:])).tolist()
    return x, y


def _shifted(rect: Rect, by: Point) -> Rect:
    return rect._replace(left=rect.left + by[0], top=rect.top + by[1])


def _spot(pane: Rect, x: float, y: float) -> Spot:
    across, up = (x - pane.left) / pane.width, 1 - (y - pane.top) / pane.height
    return Spot(round(float(across), 4), round(float(up), 4))


def _pixels(pane: PaneArea, x: float, y: float) -> Point:
    """What is out of view is at the edge, as the preview shows it."""
    across, up = float(pane.frame.x.to_pixels(x)), float(pane.frame.y.to_pixels(y))
    return _inside(pane.rect, (pane.rect.left, pane.rect.bottom), (across, -up))


def _values(pane: PaneArea, point: Point) -> Point:
    """With no more digits than a pixel tells apart."""
    left, top, _, height = pane.rect
    x, y = pane.frame
    return x.round_value_at(point[0] - left), y.round_value_at(top + height - point[1])
