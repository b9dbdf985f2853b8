"""What the points say of a system before any solve: sizes, times, noise and any oscillation."""

import math
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import spread_about_mean
from curvewright.fitting.reduction.sample import Sample

_FEWEST_SWINGS = 4
"""Crossings of the trend, from which the points count as oscillating."""
_CLEAR_OF_NOISE, _CLEAR_OF_TREND = 2.5, 0.15
"""How far a swing must go: in standard deviations, and as a share of the largest."""


class Course:
    """One output's points, in order of x, with replicates averaged."""

    def __init__(self, x: Floats, y: Floats, weights: Floats) -> None:
        self.x, which = np.unique(x, return_inverse=True)
        squares = (weights / weights.max()) ** 2 + 1e-200
        total = np.bincount(which, squares)
        self.y: Floats = np.bincount(which, squares * y) / total
        self.weights: Floats = np.sqrt(total) * weights.max()

    @cached_property
    def pulls(self) -> Floats:
        """Each point's distance from the cubic through its four neighbours, in units of its σ."""
        if len(self.x) < 5:
            return np.empty(0)
        x, y, weights = (
            np.lib.stride_tricks.sliding_window_view(each, 5)
            for each in (self.x, self.y, self.weights)
        )
        gaps = (x[:, :, None] - x[:, None]) / (x[:, 4] - x[:, 0])[:, None, None]
        shares = 1 / (gaps + np.eye(5)).prod(axis=2)
        pulls: Floats = np.vecdot(shares, y) / np.linalg.norm(shares / weights, axis=1)
        return pulls

    @cached_property
    def period(self) -> float:
        """Of the first few swings. Infinite if it does not oscillate."""
        x, count = self.x - self.x.mean(), len(self.x)
        if count < 2 * _FEWEST_SWINGS:
            return math.inf
        centred = self.y - self.y.mean()
        swing = centred - x * (x @ centred) / (x @ x)
        noise = 1.5 * np.median(np.abs(self.pulls)) / np.median(self.weights)
        width = 1
        while 2 * _CLEAR_OF_NOISE * noise > np.abs(swing).max() * width**0.5 and width < count / 20:
            width += 2
        swing = np.convolve(swing, np.ones(width) / width, "same")
        reach = max(_CLEAR_OF_NOISE * noise / width**0.5, _CLEAR_OF_TREND * swing.std())
        clear = np.flatnonzero(np.abs(swing) > reach)
        crossings = x[clear[1:][np.diff(swing[clear] > 0)]][: 2 * _FEWEST_SWINGS]
        if len(crossings) < _FEWEST_SWINGS:
            return math.inf
        return float(np.median(crossings[2:] - crossings[:-2]))


class Scales:
    def __init__(self, sample: Sample, outputs: int, start: float | None) -> None:
        """``start`` is the x of the initial values, unless that is fitted."""
        x = sample.x[0]
        whose = np.rint(sample.x[-1]) if outputs > 1 else np.zeros(len(x))
        self.courses = {
            number: Course(x[own], sample.y[own], sample.weights[own])
            for number in range(outputs)
            if (own := (whose == number) & np.isfinite(x)).any()
        }
        self.x = np.unique(np.concatenate([each.x for each in self.courses.values()]))
        self.start = float(self.x[0]) if start is None else start
        lags = np.abs(self.x - self.start)
        self.span = float(lags.max()) or 1.0
        # A sample has x = 0 moved by a hair.
        self.lags = np.sort(np.append(lags[lags > 1e-5 * np.sort(lags)[:2].max()], self.span))
        """The distances of the points from the start. People measure where things happen."""
        self.period = min(each.period for each in self.courses.values())

    @cached_property
    def noise(self) -> float:
        """The χ² that noise gives for each point, or more where the points are far apart."""
        pulls = np.concatenate([each.pulls for each in self.courses.values()])
        return (
            float(np.mean(np.sort(pulls**2)[: 1 + len(pulls) * 9 // 10]))
            if len(pulls)
            else math.inf
        )

    @cached_property
    def variance(self) -> float:
        """The χ² that a flat line through each output gives for each point."""
        courses = self.courses.values()
        total = sum(spread_about_mean(it.y * it.weights, it.weights) for it in courses)
        return total / sum(len(it.y) for it in courses)

    def nearest(self, x: Floats, periods: float, fewest: int) -> Indices:
        """The points within so many periods of the first, but no fewer than ``fewest``."""
        lags = np.abs(x - self.start)
        reach = max(lags.min() + periods * self.period, np.sort(lags)[:fewest].max())
        return np.flatnonzero(lags <= reach)
