"""Bins the pixels of an image: finely where it has detail, and coarsely where it is flat.

The bins are the leaves of a quadtree, pruned by cost and complexity as a regression tree is.
"""

import math
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.data.lattice import Lattice, block_sums
from curvewright.fitting.observations import Observations
from curvewright.models.model import Model

_FEWEST_ACROSS = 8
"""Bins along the longer side, however flat the image is."""
_MOST_LOST = 0.15
"""Of the signal's variance. More means fringes or speckle that the bins cannot follow."""
_PRICE_STEP = 1.6

_lattices: WeakKeyDictionary[Observations, Lattice | None] = WeakKeyDictionary()


def lattice_under(model: Model, data: Observations) -> Lattice | None:
    """None unless the points are the pixels of one surface."""
    if not len(model.variables) == len(data.x) == 2:
        return None
    if data not in _lattices:
        _lattices[data] = Lattice.of(*data.x)
    return _lattices[data]


def _halved(matrix: Floats) -> Floats:
    return block_sums(matrix, 2, 2)


def _ratio(sums: Floats, weights: Floats) -> Floats:
    return np.divide(sums, weights, np.zeros(sums.shape), where=weights > 0)


class Quadtree:
    """Each list has a matrix for each level, from single pixels to the largest bins."""

    def __init__(
        self, lattice: Lattice, z: Floats, weights: Floats | None, checkpoint: Callable[[], None]
    ) -> None:
        self._level, self._size = float(z.mean()), float(np.ptp(z)) or 1.0
        z, self._checkpoint = (z - self._level) / self._size, checkpoint
        squares = None if weights is None else np.square(weights / weights.max())
        total = lattice.sums(squares)
        amounts = lattice.sums(z if squares is None else z * squares)
        self._sums = [(total, amounts, total * lattice.x, total * lattice.y[:, None])]
        self._gains: list[Floats] = []
        """The fall in χ² from splitting each bin in four. Single pixels have no entry."""
        explained = amounts * _ratio(amounts, total)
        while max(explained.shape) >= 2 * _FEWEST_ACROSS or not self._gains:
            checkpoint()
            total, amounts, across, up = map(_halved, self._sums[-1])
            self._sums.append((total, amounts, across, up))
            finer, explained = explained, amounts * _ratio(amounts, total)
            self._gains.append(_halved(finer) - explained)
        # Noise alone gains 3σ² from a split, and a smooth signal little at the finest level.
        self._noise = float(self._gains[0].mean()) / 3
        self._coarsest = float(explained.sum())

    def binned(self, most: int) -> Observations | None:
        """The means of about ``most`` bins at most. None if so few would lose the picture."""
        price = self._noise * (2 * math.log(self._sums[0][0].size) + 3) + 1e-24
        splits, gain = self._pruned(price)
        signal = gain + self._coarsest
        while 3 * sum(map(np.count_nonzero, splits)) > most:
            splits, gain = self._pruned(price := price * _PRICE_STEP)
        if gain + self._coarsest <= (1 - _MOST_LOST) * signal:
            return None
        is_bin, leaves = np.ones(splits[-1].shape, bool), []
        for sums in reversed(self._sums):
            rows, columns = sums[0].shape
            is_leaf = is_bin[:rows, :columns] & (sums[0] > 0)
            if splits:
                is_leaf &= ~splits[-1]
                is_bin = _doubled(splits.pop())
            leaves.append([each[is_leaf] for each in sums])
        total, amounts, across, up = np.hstack(leaves)
        z = self._level + self._size * amounts / total
        return Observations((across / total, up / total), z, total**-0.5, relative=True)

    def _pruned(self, price: float) -> tuple[list[Mask], float]:
        """Which bins are split, if a split must gain this much on average, and the whole gain."""
        self._checkpoint()
        benefit, splits = None, []
        for gains in self._gains:
            benefit = np.maximum(gains - price + (0 if benefit is None else _halved(benefit)), 0)
            splits.append(benefit > 0)
        for level in reversed(range(len(splits) - 1)):
            rows, columns = splits[level].shape
            splits[level] &= _doubled(splits[level + 1])[:rows, :columns]
        pairs = zip(self._gains, splits, strict=True)
        return splits, sum(float(gains[split].sum()) for gains, split in pairs)


def _doubled(mask: Mask) -> Mask:
    return mask.repeat(2, axis=0).repeat(2, axis=1)
