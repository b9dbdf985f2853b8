"""Adaptive Gauss–Kronrod quadrature of many integrals at once, with an estimate of each error.

Each range is cut at its landmarks, and each piece into two halves that are measured from their
outer ends, since that is where peaks and singularities are. A half that one plain panel does not
resolve is integrated over the logarithm of the distance from its end, in which a feature of any
width looks alike. What lies beyond the last panel is taken to be a power law.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.pacing import checkpoint

Integrand = Callable[[Indices, Floats], Any]
"""Given the integral that each row of places belongs to, an array of (parts, rows, places)."""

TOLERANCE = 1e-9
"""Of each panel's error estimate, relative to the integral of the modulus. For a smooth integrand
the true error is far smaller."""
_WORST = 1e-6
"""An integral whose whole error may be larger has no value."""
_SLACK_OF_SLOPES = 100
_NEAREST = 2.0**-33
"""To an end, relative to its size. Any nearer, rounding would blur the distance."""
_DEPTHS = np.array([0.0, 3, 11, 30, 100])
"""Where the first panels end, in e-folds below a half's length."""
_UNBOUNDED = np.array([-140.0, -70, -35, -15, -5, 0, 2.5, 6, 15, 35, 70, 140])
"""The same for a half of infinite length, in logarithms of the distance."""
_BLIND_SPLITS = 4
"""Of every panel, before an integrand that was 0 at every place is believed."""
_MOST_SPLITS = 45
_PANELS_AT_A_TIME = 700


def _kronrod() -> tuple[Floats, Floats, Floats]:
    """The 21 places and weights on [0, 1], and the weights of Gauss's 10 among them."""
    legendre = np.polynomial.legendre
    gauss, gauss_weights = legendre.leggauss(10)
    # The other 11 are the zeros of the polynomial that is orthogonal to all lower ones times P₁₀.
    x, w = legendre.leggauss(20)
    basis = legendre.legvander(x, 11)
    products = (basis.T * w * basis[:, 10]) @ basis
    others = legendre.legroots(np.r_[np.linalg.solve(products[:11, :11], -products[:11, 11]), 1])
    places = np.sort(np.r_[gauss, others])
    weights = np.linalg.solve(legendre.legvander(places, 20).T, np.eye(21)[0])
    lesser = np.zeros(21)
    lesser[1::2] = gauss_weights / 2
    return (places + 1) / 2, weights, lesser


class _Rule(NamedTuple):
    places: Floats
    weights: Floats
    checks: Floats
    """Columns that each give 0 for a smooth integrand."""

    @staticmethod
    def with_probes(*probes: float) -> "_Rule":
        """Probes lie outside Kronrod's places, and must agree with the polynomial through them."""
        inner, weights, lesser = _kronrod()
        vander, count = np.polynomial.legendre.legvander, len(probes)
        expected = vander(2 * np.array(probes) - 1, 20) @ np.linalg.inv(vander(2 * inner - 1, 20))
        checks = np.zeros((21 + count, 1 + count))
        checks[:21, 0] = weights - lesser
        checks[:, 1:] = np.vstack([expected.T, -np.eye(count)]) * inner[0]
        places = np.r_[inner, probes]
        order = np.argsort(places)
        return _Rule(places[order], np.r_[weights, np.zeros(count)][order], checks[order])


_PANEL = _Rule.with_probes(0, 1)
_WHOLE_HALF = _Rule.with_probes(0, 1e-12, 1e-9, 1e-7, 1e-5, 3e-4, 1)


class _Halves(NamedTuple):
    owner: Indices
    end: Floats
    direction: Floats
    length: Floats
    nearest: Floats

    def taken(self, which: Any) -> "_Halves":
        return _Halves(*(each[which] for each in self))

    def at(self, distances: Floats) -> Floats:
        return self.end[:, None] + self.direction[:, None] * distances


class _Sums(NamedTuple):
    """Each is an array of (parts, panels) or (parts, integrals)."""

    value: Any
    size: Floats
    error: Floats
    edge: Floats
    """The integrand's size next to a place where it overflowed."""


def integrate(integrand: Integrand, edges: Floats, shape: Any, most_panels: int) -> Any:
    """Each row of ``edges`` rises from the lower limit, through the landmarks, to the upper one.

    The result has the ``shape`` of an array of zeros of (parts, rows), and the first part is the
    value. The integrand is NaN where it has no value, and infinite where its parts overflow.
    """
    count, halves = len(edges), _halves(edges)
    tolerance = TOLERANCE * np.r_[1.0, np.full(len(shape) - 1, _SLACK_OF_SLOPES)][:, None]
    value, size, error = shape.copy(), np.zeros(shape.shape), np.zeros(shape.shape)

    def summed(owner: Indices, parts: Any) -> Any:
        if np.iscomplexobj(parts):
            return summed(owner, parts.real) + 1j * summed(owner, parts.imag)
        return np.array([np.bincount(owner, each, count) for each in parts])

    def accept(owner: Indices, sums: _Sums, which: Any) -> None:
        for total, parts in zip((value, size, error), sums, strict=False):
            total += summed(owner[which], parts[:, which])

    is_open = np.isinf(halves.length)
    if len(finite := np.flatnonzero(~is_open)):
        some = halves.taken(finite)
        sums = _in_batches(lambda at: _plain(integrand, some.taken(at)), len(finite))
        allowed = (tolerance * summed(some.owner, sums.size))[:, some.owner]
        is_done = (sums.error <= allowed).all(axis=0) & (allowed[0] > 0) & (sums.edge[0] == 0)
        accept(some.owner, sums, is_done)
        is_open[finite[~is_done]] = True
    if not is_open.any():
        return value

    halves = halves.taken(is_open)
    accept(halves.owner, _beyond_panels(integrand, halves), slice(None))
    half, low, high = _first_panels(halves)
    used = np.zeros(count)
    for splits in range(_MOST_SPLITS + 1):
        sums = _panels(integrand, halves.taken(half), low, high)
        owner = halves.owner[half]
        scale = size + summed(owner, sums.size)
        allowed = (tolerance * scale)[:, owner]
        # A part that has failed asks for no more panels.
        is_rough = (np.maximum(sums.error, sums.edge) > allowed) & (error < np.inf)[:, owner]
        is_rough = is_rough.any(axis=0) | ((allowed[0] == 0) & (splits < _BLIND_SPLITS))
        used += 2 * np.bincount(owner[is_rough], minlength=count) * (scale[0] > 0)
        is_alive = (used <= most_panels) & (error[0] + scale[0] < np.inf)
        is_rough &= is_alive[owner] & (splits < _MOST_SPLITS)
        accept(owner, sums._replace(error=sums.error + sums.edge), ~is_rough)
        if not is_rough.any():
            break
        half, low, high = half[is_rough], low[is_rough], high[is_rough]
        middle = (low + high) / 2
        half, low, high = np.tile(half, 2), np.r_[low, middle], np.r_[middle, high]
    return np.where(error <= _WORST / TOLERANCE * tolerance * size, value, np.nan)


def _halves(edges: Floats) -> _Halves:
    owner, piece = np.nonzero(edges[:, 1:] > edges[:, :-1])
    low, high = edges[owner, piece], edges[owner, piece + 1]
    end, length = np.r_[low, high], np.tile((high - low) / 2, 2)
    floor = np.where(length < np.inf, length * np.exp(-_DEPTHS[-1]), np.exp(_UNBOUNDED[0]))
    nearest = np.minimum(np.maximum(_NEAREST * np.abs(end), floor), length / 8)
    direction = np.repeat([1.0, -1.0], len(low))
    return _Halves(np.tile(owner, 2), end, direction, length, nearest).taken(np.isfinite(end))


def _in_batches(sums_of: Callable[[slice], _Sums], count: int) -> _Sums:
    found = []
    for start in range(0, count, _PANELS_AT_A_TIME):
        checkpoint()
        found.append(sums_of(slice(start, start + _PANELS_AT_A_TIME)))
    return _Sums(*(np.concatenate(each, axis=1) for each in zip(*found, strict=True)))


def _sums(rule: _Rule, heights: Any, widths: Floats) -> _Sums:
    edge = np.zeros(heights.shape[:2])
    if (is_lost := np.isinf(heights)).any():
        heights = np.where(is_lost, 0, heights)
        is_edge = is_lost[..., 1:] != is_lost[..., :-1]
        edge = (np.abs(heights[..., 1:] + heights[..., :-1]) * is_edge).max(axis=-1)
    size = np.abs(heights) @ rule.weights
    error = np.abs(heights @ rule.checks).sum(axis=-1)
    return _Sums(heights @ rule.weights * widths, size * widths, error * widths, edge)


def _plain(integrand: Integrand, halves: _Halves) -> _Sums:
    distances = np.maximum(halves.length[:, None] * _WHOLE_HALF.places, halves.nearest[:, None])
    return _sums(_WHOLE_HALF, integrand(halves.owner, halves.at(distances)), halves.length)


def _panels(integrand: Integrand, halves: _Halves, low: Floats, high: Floats) -> _Sums:
    def sums_of(at: slice) -> _Sums:
        some, widths = halves.taken(at), high[at] - low[at]
        distances = np.exp(low[at, None] + widths[:, None] * _PANEL.places)
        return _sums(_PANEL, _per_fold(integrand, some, distances), widths)

    return _in_batches(sums_of, len(low))


def _per_fold(integrand: Integrand, halves: _Halves, distances: Floats) -> Any:
    heights = integrand(halves.owner, halves.at(distances))
    if np.iscomplexobj(heights):
        return np.where(np.isinf(heights), np.inf, heights * distances)
    return heights * distances


def _first_panels(halves: _Halves) -> tuple[Indices, Floats, Floats]:
    found = []
    for is_finite in (True, False):
        (which,) = np.nonzero(np.isfinite(halves.length) == is_finite)
        cuts = np.log(halves.length[which, None]) - _DEPTHS[::-1] if is_finite else _UNBOUNDED
        cuts = np.maximum(cuts, np.log(halves.nearest[which, None]))
        row, column = np.nonzero(cuts[:, 1:] > cuts[:, :-1] + 1e-12)
        found.append((which[row], cuts[row, column], cuts[row, column + 1]))
    half, low, high = map(np.concatenate, zip(*found, strict=True))
    return half, low, high


def _beyond_panels(integrand: Integrand, halves: _Halves) -> _Sums:
    """What lies nearer to each end than the panels, and further from it if the half is infinite."""
    sums = _power_law(integrand, halves, halves.nearest[:, None] * np.exp([0, 1, 2]))
    if len(endless := np.flatnonzero(np.isinf(halves.length))):
        furthest = np.exp(_UNBOUNDED[-1] - np.arange(3))[None]
        further = _power_law(integrand, halves.taken(endless), furthest)
        for total, part in zip(sums, further, strict=True):
            total[:, endless] += part
    return sums


def _power_law(integrand: Integrand, halves: _Halves, distances: Floats) -> _Sums:
    """From the last three e-folds. Where it does not fall off, the integral may diverge."""
    heights = _per_fold(integrand, halves, distances)
    last, before, first = np.moveaxis(np.where(np.isinf(heights), 0, heights), -1, 0)
    rate, earlier = np.log(np.abs(before / last)), np.log(np.abs(first / before))
    falls = (rate > 0) & (earlier > 0)
    value = np.where(falls, last / rate, 0 * last)
    doubt = np.where(falls, np.abs(value - last / earlier), 1e3 * np.abs(last))
    return _Sums(value, np.abs(value), doubt, np.zeros(doubt.shape))
