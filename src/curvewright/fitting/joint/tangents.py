"""Several data sets, each linearised at a fit, and what any choice of shared parameters absorbs.

Every array has a block for each data set, so the work grows linearly with their number.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.problem import MemberPoint

_OWN_ROUNDING, _SHARED_ROUNDING = 1e-10, 1e-8
"""Singular values that count as zero, once each parameter's effect has been scaled to 1."""


class Span(NamedTuple):
    """The changes that a fit can make to the curves."""

    own: Floats
    """For each data set, the projector on what its own parameters can do."""
    own_inverse: Floats
    """From its target to the step of those parameters."""
    common: Floats
    """Orthonormal columns, across all the data sets: what the shared parameters can do besides."""
    common_response: Floats
    """The step of every parameter, for each of those columns."""

    @property
    def ranks(self) -> Floats:
        """Of each data set's own parameters."""
        return np.asarray(np.rint(np.einsum("kii->k", self.own)))

    @property
    def rank(self) -> int:
        """How many combinations of the parameters the data determine."""
        return int(self.ranks.sum() + self.common.shape[2])


@dataclass(frozen=True, eq=False)
class Tangents:
    parts: Sequence[MemberPoint]
    names: list[str]
    """The parameters that are free in any data set."""
    roots: Floats
    targets: Floats
    costs: Floats
    """These three are those of each ``Linearisation``, with a column for each of the names."""

    @staticmethod
    def at(parts: Sequence[MemberPoint], locals_: Sequence[Linearisation]) -> "Tangents":
        names = list(dict.fromkeys(name for part in parts for name in part.problem.names))
        size = max(len(local.target) for local in locals_)
        roots, targets = np.zeros((len(parts), size, len(names))), np.zeros((len(parts), size))
        for root, target, part, local in zip(roots, targets, parts, locals_, strict=True):
            count = len(local.target)
            root[:count, [names.index(name) for name in part.problem.names]] = local.root
            target[:count] = local.target
        return Tangents(parts, names, roots, targets, np.array([each.value for each in locals_]))

    def only(self, places: list[int]) -> "Tangents":
        arrays = (each[places] for each in (self.roots, self.targets, self.costs))
        return Tangents([self.parts[place] for place in places], self.names, *arrays)

    @cached_property
    def counts(self) -> Floats:
        return np.array([part.problem.cost.count for part in self.parts], float)

    @cached_property
    def apart(self) -> Span:
        return self.span(())

    def span(self, shared: Collection[str]) -> Span:
        is_shared = np.array([name in shared for name in self.names], bool)
        norms = np.hypot.reduce(self.roots, axis=1, keepdims=True)
        scale = np.divide(~is_shared, norms, np.zeros(norms.shape), where=norms > 1e-150)
        left, singular, right = np.linalg.svd(self.roots * scale, full_matrices=False)
        left = left * (singular > _OWN_ROUNDING)[:, None]
        own = left @ left.mT
        inverse = (right * scale).mT / singular.clip(_OWN_ROUNDING)[:, None] @ left.mT

        whole = np.hypot.reduce(norms, axis=0)[0]
        steps = np.eye(len(whole))[:, is_shared] / whole[is_shared].clip(1e-150)
        steps = steps - inverse @ self.roots @ steps
        effects = (self.roots @ steps).reshape(self.targets.size, -1)
        left, singular, right = np.linalg.svd(effects, full_matrices=False)
        real = singular > _SHARED_ROUNDING
        common = left[:, real].reshape(*self.targets.shape, int(real.sum()))
        return Span(own, inverse, common, steps @ (right[real].T / singular[real]))

    def design(self, shared: Collection[str]) -> Floats:
        """The roots as one matrix, with a column for each parameter of the whole fit."""
        from scipy.linalg import block_diag

        own = (
            root[:, [self.names.index(name) for name in part.problem.names if name not in shared]]
            for root, part in zip(self.roots, self.parts, strict=True)
        )
        common = np.vstack(list(self.roots))[:, [name in shared for name in self.names]]
        return np.hstack([common, block_diag(*own)])

    def own_gains(self, span: Span) -> Floats:
        """How much each cost would fall, were the model linear and the shared parameters held."""
        return np.asarray(np.einsum("ki,kij,kj->k", self.targets, span.own, self.targets))

    def gain(self, span: Span) -> float:
        """How much their sum would fall, with the shared parameters moved too."""
        along = np.einsum("ki,kis->s", self.targets, span.common)
        return float(self.own_gains(span).sum() + along @ along)
