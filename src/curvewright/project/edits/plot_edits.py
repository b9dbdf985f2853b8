"""Edits to which points are fitted, and to how the plot looks."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Indices, read_only
from curvewright.project.pages import PageSetup, page_for
from curvewright.project.state import Dataset, FigureSetup


def set_excluded(dataset: Dataset, rows: Indices, excluded: bool) -> Dataset:
    before = dataset.excluded
    mask = np.zeros(dataset.table.row_count, bool) if before is None else before.copy()
    if (mask[rows] == excluded).all():
        return dataset
    mask[rows] = excluded
    return replace(dataset, excluded=read_only(mask) if mask.any() else None)


def all_excluded(dataset: Dataset, rows: Indices) -> bool:
    return dataset.excluded is not None and bool(dataset.excluded[rows].all())


def include_all(dataset: Dataset) -> Dataset:
    return dataset if dataset.excluded is None else replace(dataset, excluded=None)


def set_fit_range(dataset: Dataset, ends: tuple[float, float] | None) -> Dataset:
    """The ends may come in either order."""
    ordered = None if ends is None else (float(min(ends)), float(max(ends)))
    return dataset if ordered == dataset.fit_range else replace(dataset, fit_range=ordered)


def set_figure(dataset: Dataset, figure: FigureSetup) -> Dataset:
    return dataset if figure == dataset.figure else replace(dataset, figure=figure)


def set_page(dataset: Dataset, name: str, setup: PageSetup) -> Dataset:
    if setup == page_for(dataset.pages, name):
        return dataset
    return replace(dataset, pages={**dataset.pages, name: setup})
