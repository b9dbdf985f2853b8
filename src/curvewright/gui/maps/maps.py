"""Keeps the maps of a surface up to date, and turns gestures on them into edits."""

from functools import partial

from PySide6.QtCore import QObject

from curvewright.gui.engine import Engine
from curvewright.gui.maps.maps_panel import MapsPanel
from curvewright.gui.store import Store
from curvewright.plotting.chart import Chart
from curvewright.plotting.maps.cells import Place
from curvewright.plotting.maps.charts import ALL, Maps
from curvewright.plotting.overview import view_of
from curvewright.plotting.scene.content import live_content
from curvewright.project import surfaces
from curvewright.project.dataset import Dataset


class MapsController(QObject):
    def __init__(self, store: Store, panel: MapsPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self.panel = store, panel
        self._engine = Engine(self)
        self._drawn: Dataset | None = None
        self._maps: Maps | None = None
        self._is_shown = False
        panel.view.cropped.connect(self._crop_to_pixels)
        panel.view.cut_moved.connect(self._move_cut)
        panel.crop_typed.connect(self._crop)

    def follow(self, is_shown: bool) -> None:
        """Frames that come while one is being made are dropped, but for the last."""
        self._is_shown, dataset = is_shown, self._store.dataset
        if not is_shown:
            self._engine.drop()
            self._drawn = self._maps = None
        if not is_shown or dataset is self._drawn or self._engine.busy:
            return
        points, known = self._store.points_cache.points_of(dataset), self._maps
        view = view_of(dataset)
        most = self.panel.view.cells_for(view != ALL)

        def drawn() -> tuple[Maps, Chart]:
            is_same = known and known.points is points and known.most == most
            maps = known if known and is_same else Maps(dataset, points, most)
            return maps, maps.chart(live_content(dataset, points), view)

        self._engine.submit(
            lambda _: drawn(),
            lambda found: self._show(dataset, *found),
            refused=lambda _: self._show(dataset, None, Chart(())),
        )

    def _show(self, dataset: Dataset, maps: Maps | None, chart: Chart) -> None:
        self._drawn, self._maps = dataset, maps
        self.panel.show_chart(chart, dataset.series.ranges)
        self.follow(self._is_shown)

    def _crop_to_pixels(self, box: surfaces.Box) -> None:
        """To the pixels that the box touches, whose coordinates are round numbers."""
        if self._maps is not None and box[0] and box[1]:
            first, last = map(self._maps.cells.snapped, zip(box[0], box[1], strict=True))
            self._crop(((first[0], last[0]), (first[1], last[1])))

    def _crop(self, box: surfaces.Box) -> None:
        label = "Crop" if any(box) else "Show the whole surface"
        self._store.edit(label, partial(surfaces.set_crop, box=box))

    def _move_cut(self, place: Place, gesture: object) -> None:
        if self._maps is not None:
            edit = partial(surfaces.set_cut, point=self._maps.cells.snapped(place))
            self._store.edit("Move the cuts", edit, gesture)
