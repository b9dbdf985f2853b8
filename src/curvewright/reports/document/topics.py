"""The fits and the figures that a report can cover, and which of them are ticked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from curvewright.project.dataset import Dataset
from curvewright.project.figures import Address, figures_of
from curvewright.project.fit_list import named_fits

MOST_IN_DETAIL = 12
"""Fits, or members of one. More get a row each in a table, in place of a section and a figure."""


class Topic(NamedTuple):
    key: str
    title: str
    is_ticked: bool


def fit_topics(dataset: Dataset) -> dict[Topic, Dataset]:
    """All are ticked to begin with."""
    ticks = dataset.project.report.ticks
    return {
        Topic(each.fit.id, name, ticks.get(each.fit.id, True)): each
        for name, each in named_fits(dataset).items()
    }


def figure_topics(dataset: Dataset) -> dict[Topic, Address]:
    """The named ones are ticked to begin with, and that of each ticked fit, if those are few."""
    ticked = [each.fit for topic, each in fit_topics(dataset).items() if topic.is_ticked]
    # Fits of the same points are all in the first one's figure.
    by_points = {frozenset(each.setup.places): each.id for each in reversed(ticked)}
    usual = set(by_points.values()) if len(by_points) <= MOST_IN_DETAIL else set()
    found, ticks = {}, dataset.project.report.ticks
    for title, address in figures_of(dataset.project).items():
        fit = address.member.fit if address.member else ""
        key = f"figure {fit or address.named}"
        found[Topic(key, title, ticks.get(key, not fit or fit in usual))] = address
    return found


def with_report(dataset: Dataset, **changes: Any) -> Dataset:
    """``changes`` are fields of ``ReportSetup``."""
    setup = replace(dataset.project.report, **changes)
    return dataset if setup == dataset.project.report else dataset.with_project(report=setup)


def with_ticks(dataset: Dataset, ticks: Mapping[str, bool]) -> Dataset:
    return with_report(dataset, ticks={**dataset.project.report.ticks, **ticks})
