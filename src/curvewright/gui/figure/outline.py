"""The parts of the figure that is being edited, each with a name, and how one is taken away."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from curvewright.gui.figure.geometry import WHOLE, Geometry, path_of
from curvewright.gui.figure.paths import Change, subplot_path, updating, with_value
from curvewright.plotting.composition import AxisInfo, Cell, Composition, SeriesInfo
from curvewright.plotting.regions import Pick, Target
from curvewright.project.edits import figure_edits
from curvewright.project.figure_parts import AnnotationKind, Place, Placement, Reference, Subplot
from curvewright.project.figures import Address, dataset_at
from curvewright.project.pages import PageSetup, Part
from curvewright.project.state import Project
from curvewright.wording.text import shortened

ANNOTATIONS = {
    AnnotationKind.TEXT: "text",
    AnnotationKind.ARROW: "arrow",
    AnnotationKind.VERTICAL: "vertical line",
    AnnotationKind.HORIZONTAL: "horizontal line",
}
_SIDES = {"x": "x axis", "y": "y axis", "right": "right axis"}
_LONGEST_NAME = 40


class Item(NamedTuple):
    noun: str
    name: str = ""
    is_hidden: bool = False

    @property
    def called(self) -> str:
        """Within a sentence."""
        return self.noun if self.noun[-1].isdigit() else f"the {self.noun}"

    @property
    def title(self) -> str:
        name = f": {shortened(self.name, _LONGEST_NAME)}" if self.name else ""
        return f"{self.noun.capitalize()}{name}{' (hidden)' if self.is_hidden else ''}"


@dataclass(frozen=True, eq=False)
class Outline:
    """The composition and the geometry may be an edit behind the setup, or missing."""

    address: Address = field(default_factory=Address)
    setup: PageSetup = field(default_factory=PageSetup)
    composition: Composition | None = None
    geometry: Geometry | None = None
    showable: Mapping[Reference, str] = field(default_factory=dict)
    project: Project | None = None

    @property
    def panels(self) -> list[Subplot]:
        return [each for each in self.setup.subplots if each.inset is None]

    @property
    def cells(self) -> list[Cell]:
        return list(self.composition.cells) if self.composition else []

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that it has, and that can be switched off."""
        return tuple(self.composition.parts) if self.composition else ()

    def cell(self, subplot: str) -> Cell | None:
        return self.composition.cell(subplot) if self.composition else None

    def series(self, subplot: str) -> dict[str, SeriesInfo]:
        return {each.key: each for each in cell.series} if (cell := self.cell(subplot)) else {}

    def axes(self, subplot: str) -> dict[str, AxisInfo]:
        """Where panes share one, the first stands for it."""
        found: dict[str, AxisInfo] = {}
        for each in cell.axes if (cell := self.cell(subplot)) else ():
            found.setdefault(each.key, each)
        return found

    def name_of(self, series: SeriesInfo) -> str:
        look = self.setup.series.get(series.key)
        return (look and look.name) or series.name

    @cached_property
    def items(self) -> dict[Pick, Item]:
        """In reading order, with each inset after its panel."""
        found = {WHOLE: Item("whole figure")}
        for number, panel in enumerate(self.panels, 1):
            insets = (it for it in self.setup.subplots if it.inset and it.inset.host == panel.id)
            for each in (panel, *insets):
                noun = "inset" if each.inset else f"panel {number}" if self.panels[1:] else "panel"
                found[Pick(Target.SUBPLOT, each.id)] = Item(noun, each.title)
                found.update(self._items_in(each))
        return found

    def _items_in(self, subplot: Subplot) -> Iterator[tuple[Pick, Item]]:
        own, cell = subplot.id, self.cell(subplot.id)
        for key, series in self.series(own).items():
            item = Item("series", self.name_of(series), key in subplot.hidden)
            yield Pick(Target.SERIES, own, key), item
        for key, axis in self.axes(own).items():
            yield Pick(Target.AXIS, own, key), Item(_SIDES[axis.side], axis.title)
        if cell:
            is_hidden = _is_hidden(subplot, subplot.legend) or Part.KEY in self.setup.hidden
            yield Pick(Target.LEGEND, own), Item("legend", "", is_hidden)
        if cell and cell.chart.summary:
            yield (
                Pick(Target.BOX, own),
                Item("box of values", "", _is_hidden(subplot, subplot.box)),
            )
        for place, note in enumerate(subplot.annotations):
            item = Item(ANNOTATIONS[note.kind], note.text or note.follows)
            yield Pick(Target.ANNOTATION, own, str(place)), item

    def nearest(self, pick: Pick) -> Pick:
        """The part itself, or else what held it."""
        return next(
            it for it in (pick, Pick(Target.SUBPLOT, pick.subplot), WHOLE) if it in self.items
        )

    def shown(self, subplot: str) -> tuple[Reference, ...]:
        own, cell = self.setup.subplot(subplot).shown, self.cell(subplot)
        return (cell and cell.detached.shown) or () if own is None else own

    def showing(self, subplot: str, members: Sequence[Reference]) -> Change:
        """A note goes on quoting the same fit, though another comes first."""
        cell, path = self.cell(subplot), subplot_path(subplot)

        def change(setup: PageSetup) -> PageSetup:
            old = setup.subplot(subplot)
            # If it stops following the window, it must go on looking as it does.
            old = cell.detached if cell and old.shown is None else old
            first = next(iter(cell.values), None) if cell else None
            notes = tuple(
                replace(it, fit=it.fit or first) if it.quotes and first in members[1:] else it
                for it in old.annotations
            )
            return with_value(setup, path, replace(old, shown=tuple(members), annotations=notes))

        return change

    def keeps_units(self, subplot: str, members: Sequence[Reference]) -> bool:
        """The first gives the axes their units, in which the limits and the notes are set."""
        firsts = (*self.shown(subplot)[:1], *members[:1])
        found = [it for each in firsts if self.project and (it := dataset_at(self.project, each))]
        return not (found and found[0].unlike(found[-1]))

    def reordering(self, pick: Pick, by: int) -> Change | None:
        """Of a panel in the figure, or of a series in its panel."""
        if pick.target == Target.SUBPLOT and pick.subplot in (ids := [it.id for it in self.panels]):
            has_room = 0 <= ids.index(pick.subplot) + by < len(ids)
            move = partial(figure_edits.move_subplot, subplot_id=pick.subplot, by=by)
            return move if has_room else None
        if pick.target != Target.SERIES or self.address.plot:
            return None
        members, own = list(self.shown(pick.subplot)), self.series(pick.subplot)[pick.key].member
        if own is None or own not in members or not 0 <= members.index(own) + by < len(members):
            return None
        place = members.index(own)
        members.insert(place + by, members.pop(place))
        return (
            self.showing(pick.subplot, members) if self.keeps_units(pick.subplot, members) else None
        )

    def removal(self, pick: Pick) -> tuple[str, Change] | None:
        """Its verb, and the change. What comes from the project is only hidden."""
        if pick == WHOLE or pick.target == Target.AXIS or self.items[pick].is_hidden:
            return None
        subplot, path = self.setup.subplot(pick.subplot), subplot_path(pick.subplot)
        if pick.target == Target.SERIES:
            return "Hide", updating(path, hidden=(*subplot.hidden, pick.key))
        if pick.target == Target.ANNOTATION:
            notes, place = subplot.annotations, int(pick.key)
            return "Remove", updating(path, annotations=notes[:place] + notes[place + 1 :])
        if pick.target != Target.SUBPLOT:
            return "Hide", updating(path_of(pick), place=Place.NOWHERE, spot=None)
        if subplot.inset or self.panels[1:]:
            return "Remove", lambda setup: figure_edits.remove_subplot(setup, subplot.id)
        return None


def _is_hidden(subplot: Subplot, placement: Placement) -> bool:
    """An inset has a legend or a box only once it is given a place."""
    is_unplaced = placement.place == Place.AUTOMATIC and not placement.spot
    return placement.place == Place.NOWHERE or bool(subplot.inset and is_unplaced)
