"""What a legend and a box of values have in common: a place, and a shape for each kind of place."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from curvewright.plotting.drawing.canvas import Block, Placed
from curvewright.plotting.drawing.grid import GAP
from curvewright.plotting.drawing.vacancy import Vacancy
from curvewright.plotting.regions import Pick, Rect
from curvewright.project.figure_parts import Place, Placement

_CORNERS = {
    Place.UPPER_LEFT: (0, 0),
    Place.UPPER_RIGHT: (1, 0),
    Place.LOWER_LEFT: (0, 1),
    Place.LOWER_RIGHT: (1, 1),
}


class Movable(ABC):
    """``room`` is about what its subplot has of the page."""

    fallback: Place
    """Where it goes if the plot has no empty place for it."""

    def __init__(
        self, asked: Placement, pick: Pick, zoom: float, room: tuple[float, float | None]
    ) -> None:
        self.asked, self.pick, self._zoom, self._room = asked, pick, zoom, room
        self.place = None if asked.spot and asked.place != Place.NOWHERE else asked.place
        """None while it is where it was dragged to."""

    @abstractmethod
    def inside(self, vacancy: Vacancy) -> Iterator[Block]:
        """Its shapes for the inside of a pane, the best first. None is wider than the pane."""

    @abstractmethod
    def in_rows(self, width: float, widest: float) -> Block:
        """For above or beneath frames of that width."""

    @abstractmethod
    def beside(self, height: float) -> Block | None:
        """None if it would leave the plot too little."""

    @property
    def is_pinned(self) -> bool:
        return self.place is None or self.place in _CORNERS

    def spot_in(self, pane: Rect) -> tuple[float, float] | None:
        if (spot := self.asked.spot) is None:
            return None
        return pane.left + spot.x * pane.width, pane.bottom - spot.y * pane.height

    def dock(self, pane: Rect, frames: Rect) -> None:
        """One that was dragged out of the frames gets room on that side of them."""
        if self.place is None and (spot := self.spot_in(pane)):
            if spot[0] >= frames.right:
                self.place = Place.BESIDE
            elif spot[1] >= frames.bottom:
                self.place = Place.BENEATH
            elif spot[1] < frames.top - GAP * self._zoom:
                self.place = Place.ABOVE

    def pinned(self, vacancy: Vacancy, page: Rect, others: list[Rect]) -> Placed:
        """At its spot or in its corner, in the first shape that hides least."""
        tried = []
        for block in self.inside(vacancy):
            corner = self.spot_in(vacancy.rect) or self._corner(block, vacancy.rect, others)
            placed = Placed(block, *corner, self.pick).within(page)
            juts_out = placed.within(vacancy.rect) != placed
            tried.append(((juts_out, vacancy.hidden_by(placed.rect)), placed))
            if not any(tried[-1][0]):
                break
        return min(tried, key=lambda each: each[0])[1]

    def _corner(self, block: Block, pane: Rect, others: list[Rect]) -> tuple[float, float]:
        """It makes way for another that is there already."""
        gap = GAP * self._zoom
        room, (across, down) = pane.grown(-gap), _CORNERS[self.asked.place]
        left = room.left + across * (room.width - block.width)
        top = room.top + down * (room.height - block.height)
        for other in others:
            if other.overlaps(Rect(left, top, block.width, block.height)):
                top = other.top - gap / 2 - block.height if down else other.bottom + gap / 2
        return left, top

    def tucked(self, vacancy: Vacancy) -> Placed | None:
        """In the first shape that finds an empty place."""
        for block in self.inside(vacancy):
            rect, is_free = vacancy.best(block.width, block.height)
            if is_free:
                return Placed(block, rect.left, rect.top, self.pick)
        return None
