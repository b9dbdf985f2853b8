"""The points on show. Those of a new table are prepared by the thread that made it."""

from curvewright.data.progress import Tick
from curvewright.plotting.points import Points
from curvewright.plotting.scene.points import drawn_points, same_points
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset


class PointsCache:
    def __init__(self) -> None:
        self._shown = Dataset.of(), drawn_points(Dataset.of())
        self._prepared: tuple[Dataset, Points] | None = None

    def prepare(self, dataset: Dataset, tick: Tick) -> None:
        """On any thread, for a data set that is about to show."""
        for column in inputs.fitted_columns(dataset):
            tick(1)
            fingerprints.prepare_fingerprint([column])
        tick(1)
        points, figure = drawn_points(dataset), dataset.figure
        for axis, log in (("x", figure.log_x), ("y", figure.log_y)):
            tick(1)
            points.extent(axis, log)
        _ = points.counts, fingerprints.fingerprint(dataset)
        self._prepared = dataset, points

    def points_of(self, dataset: Dataset) -> Points:
        """The same object for as long as the points are the same."""
        earlier, points = self._shown
        if not same_points(earlier, dataset):
            ready, self._prepared = self._prepared, None
            points = ready[1] if ready and same_points(ready[0], dataset) else drawn_points(dataset)
        self._shown = dataset, points
        return points
