"""Edits to which points are fitted, and to how the plot looks."""

import numpy as np

from curvewright.arrays import Indices, read_only
from curvewright.project.dataset import Dataset
from curvewright.project.pages import PageSetup, page_for
from curvewright.project.state import FigureSetup


def set_excluded(dataset: Dataset, rows: Indices, excluded: bool) -> Dataset:
    before = np.empty(0, np.intp) if dataset.series.excluded is None else dataset.series.excluded
    mask = np.zeros(dataset.table.row_count, bool)
    mask[before] = True
    if (mask[rows] == excluded).all():
        return dataset
    mask[rows] = excluded
    return dataset.with_points(excluded=read_only(np.flatnonzero(mask)) if mask.any() else None)


def all_excluded(dataset: Dataset, rows: Indices) -> bool:
    return dataset.excluded is not None and bool(dataset.excluded[rows].all())


def include_all(dataset: Dataset) -> Dataset:
    return dataset if dataset.excluded is None else dataset.with_points(excluded=None)


def set_fit_range(dataset: Dataset, ends: tuple[float, float] | None) -> Dataset:
    """The ends may come in either order."""
    ordered = None if ends is None else (float(min(ends)), float(max(ends)))
    return dataset if ordered == dataset.fit_range else dataset.with_points(fit_range=ordered)


def set_figure(dataset: Dataset, figure: FigureSetup) -> Dataset:
    return dataset if figure == dataset.figure else dataset.with_figure(setup=figure)


def set_page(dataset: Dataset, name: str, setup: PageSetup) -> Dataset:
    if setup == page_for(dataset.pages, name):
        return dataset
    return dataset.with_figure(pages={**dataset.pages, name: setup})
