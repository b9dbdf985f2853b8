"""A data set whose points are the pixels of a surface, and the box that it is cropped to."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from curvewright.data.lattice import Lattice
from curvewright.data.table import Column, Role
from curvewright.project.dataset import Dataset

Box = tuple[tuple[float, float] | None, tuple[float, float] | None]
"""The range of each X column. None is the whole of it."""

_FEWEST_ACROSS = 8
"""With fewer rows or columns, points and contours tell more than a map."""

_lattices: WeakKeyDictionary[Column, WeakKeyDictionary[Column, Lattice | None]]
_lattices = WeakKeyDictionary()


def lattice_of(dataset: Dataset) -> Lattice | None:
    """With a cell for each row of the table. None unless it is one surface over two X columns."""
    columns = dataset.columns(Role.X)
    if len(columns) != 2 or len(dataset.series.measured) != 1:
        return None
    x, y = columns
    known = _lattices.setdefault(x, WeakKeyDictionary())
    if y not in known:
        found = Lattice.of(x.values, y.values) if x.is_numeric and y.is_numeric else None
        known[y] = found if found and min(found.shape) >= _FEWEST_ACROSS else None
    return known[y]


def set_crop(dataset: Dataset, box: Box) -> Dataset:
    if box == dataset.series.ranges:
        return dataset
    return dataset.with_points(fit_range=box[0], second_range=box[1])


def set_cut(dataset: Dataset, point: tuple[float, float] | None) -> Dataset:
    figure = replace(dataset.figure, cut=point)
    return dataset if figure == dataset.figure else dataset.with_figure(setup=figure)
