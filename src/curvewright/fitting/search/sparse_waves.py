"""Scans every frequency for one wave of several, where the points are few and far apart.

Such points alias each frequency to many others, and the waves are far from orthogonal. So the
other terms are projected out exactly, as in a generalised Lomb–Scargle periodogram.
"""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.search.periodogram import lattice_step
from curvewright.pacing import add_work

_MOST_POINTS, _MOST_CELLS = 400, 4_000_000
_FOR_EACH_CYCLE = 5


class Scan:
    def __init__(self, sample: Sample, coordinate: Floats) -> None:
        gaps, span = np.diff(np.unique(coordinate)), float(np.ptp(coordinate))
        gaps = gaps[gaps > np.median(gaps) / 10]  # Repeats within one visit tell no frequency.
        count = min(2 * _FOR_EACH_CYCLE * span / np.quantile(gaps, 0.15), _MOST_CELLS / len(sample))
        self._step = 2 * math.pi / span / _FOR_EACH_CYCLE
        # Each angle is a coarse one plus a fine one, which spares nearly all the sines.
        side, phases = math.ceil(math.sqrt(count)), self._step * (coordinate - coordinate.mean())
        weights = sample.weights / sample.weights.max()
        fine, coarse = (
            np.exp(1j * np.outer(it * np.arange(side), phases)).astype(np.complex64)
            for it in (1, side)
        )
        waves = (coarse[:, None] * (fine * weights.astype(np.float32))).reshape(-1, len(sample))
        self._cos, self._sin = np.ascontiguousarray(waves.real), np.ascontiguousarray(waves.imag)
        self._products = [np.vecdot(a, b) for a, b in self._pairs(self._cos, self._sin)]

    @staticmethod
    def suits(sample: Sample) -> bool:
        x = sample.x[0]
        is_small = len(np.unique(x)) > 8 and len(x) <= _MOST_POINTS and np.isfinite(x).all()
        # Visits on some nights only lie near a lattice, but leave most of it empty.
        gap, is_regular = lattice_step(x) if is_small else (math.inf, True)
        return not is_regular or bool(np.ptp(x) > 2 * gap * len(x))

    @staticmethod
    def _pairs(cos: Floats, sin: Floats) -> list[tuple[Floats, Floats]]:
        return [(cos, cos), (sin, sin), (cos, sin)]

    def best(self, left: Floats, settled: Floats, count: int, share: float) -> Floats:
        """Angular frequencies. ``left`` is orthogonal to the orthonormal rows of ``settled``.

        ``share`` ends the band: 0 where evenly spaced points would end it, and 1 not at all.
        """
        against = np.vstack([left / (np.linalg.norm(left) or 1), settled]).astype(np.float32)
        cos, sin = against @ self._cos.T, against @ self._sin.T
        pairs = zip(self._products, self._pairs(cos[1:], sin[1:]), strict=True)
        cc, ss, cs = (whole - np.einsum("ij,ij->j", a, b) for whole, (a, b) in pairs)
        floor = 1e-4 * (self._products[0] + self._products[1])
        cc, ss = cc + floor, ss + floor
        gains = (ss * cos[0] ** 2 - 2 * cs * cos[0] * sin[0] + cc * sin[0] ** 2) / (cc * ss - cs**2)
        tops = np.flatnonzero((gains[1:-1] > gains[:-2]) & (gains[1:-1] >= gains[2:])) + 1
        add_work(self._cos.size // 1000)
        # The many fast aliases must not always crowd out the slow wave that they come from.
        even = _FOR_EACH_CYCLE * len(left) / 2
        tops = tops[tops < even * (len(gains) / even) ** share]
        return np.asarray(self._step * tops[np.argsort(-gains[tops])[:count]], float)
