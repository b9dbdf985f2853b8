"""The passes over a whole table that showing it takes, done ahead by the thread that made it."""

from curvewright.document import inputs
from curvewright.document.state import Dataset
from curvewright.export.scene.points import Points, points_of, same_points


class Groundwork:
    def __init__(self) -> None:
        self._shown = Dataset(), points_of(Dataset())
        self._laid: tuple[Dataset, Points] | None = None

    def lay(self, dataset: Dataset) -> None:
        """On any thread, for a data set that is about to show."""
        inputs.prepare_fingerprint(inputs.fitted_columns(dataset))
        inputs.fingerprint(dataset)
        points, figure = points_of(dataset), dataset.figure
        _ = points.counts, points.extent("x", figure.log_x), points.extent("y", figure.log_y)
        self._laid = dataset, points

    def points_of(self, dataset: Dataset) -> Points:
        """The same object for as long as the points are the same."""
        earlier, points = self._shown
        if not same_points(earlier, dataset):
            laid, self._laid = self._laid, None
            points = laid[1] if laid and same_points(laid[0], dataset) else points_of(dataset)
        self._shown = dataset, points
        return points
