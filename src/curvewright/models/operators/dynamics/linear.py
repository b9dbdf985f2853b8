"""The exact solution of y′ = A·y + b with constant A and b, from the eigenvectors of A."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.models.derivatives import derivative
from curvewright.models.expression import ZERO, Node, add, transformed, walk
from curvewright.models.program import Program

_EQUAL = 1e-5
"""The relative gap below which two eigenvalues count as one."""
_EPSILON = 2e-16


class LinearSystem:
    def __init__(self, rows: list[list[Node]], slots: Sequence[str], wanted: Sequence[int]) -> None:
        """Any b is the last column of the ``rows``, where it multiplies a state that stays 1."""
        self._count, self._states, self._size = len(slots), len(rows), len(rows[0])
        self._wanted = wanted
        entries = {
            (layer, i, j): tree
            for i, row in enumerate(rows)
            for j, entry in enumerate(row)
            for layer, by in enumerate([None, *wanted])
            if (tree := entry if by is None else derivative(entry, f"#{by}")) is not ZERO
        }
        self._places = [*entries]
        self._program = Program([*entries.values()], slots)
        self._seeds = np.array(wanted, int)[:, None] - len(slots) == np.arange(self._size)
        self._seeds[:, self._states :] = False

    @staticmethod
    def of(
        rates: Sequence[Node], slots: Sequence[str], wanted: Sequence[int]
    ) -> "LinearSystem | None":
        rows = [[derivative(rate, at + 1) for at in range(len(rates))] for rate in rates]
        has_x = any(it.op == "variable" and not it.value for it in walk(add(*rates)))
        if has_x or any(entry.varies for row in rows for entry in row):
            return None
        inflows = [transformed(it, lambda n: ZERO if n.op == "variable" else n) for it in rates]
        if add(*inflows) is not ZERO:
            rows = [[*row, inflow] for row, inflow in zip(rows, inflows, strict=True)]
        return LinearSystem(rows, slots, wanted)

    def paths(self, runs: Floats, x: Floats, tolerance: float) -> tuple[Floats, Mask]:
        """As ``Stepper.path`` for each run, and whether that is within the tolerance.

        It is not where rates coincide, as they do in A → B → C with k1 = k2.
        """
        count, size, layers = len(runs), self._size, 1 + len(self._wanted)
        matrices = np.zeros((count, layers, size, size))
        entries = self._program.run(runs.T[: self._count])
        for place, entry in zip(self._places, entries, strict=True):
            matrices[:, *place] = entry
        initial = np.ones((count, size, 1))
        initial[:, : self._states, 0] = runs[:, self._count : -1]
        lags = (x - runs[:, -1:])[:, None]
        span = np.abs(lags).max(axis=2)
        is_finite = np.isfinite(matrices.sum(axis=(1, 2, 3)))
        matrices[~is_finite] = 0
        try:
            rates, vectors = np.linalg.eig(matrices[:, 0])
            inverse = np.linalg.inv(vectors)
        except np.linalg.LinAlgError:
            return np.empty((count, layers, self._states, len(x))), np.zeros(count, bool)
        amounts = inverse @ initial
        modes, seen = np.exp(rates[:, :, None] * lags), vectors[:, : self._states]
        found = np.empty((count, layers, self._states, len(x)))
        found[:, 0] = (seen @ (amounts * modes)).real
        if self._wanted:
            pushes = inverse[:, None] @ matrices[:, 1:] @ (vectors * amounts.mT)[:, None]
            plain, rising = _responses(pushes, rates, span)
            direct = (inverse @ self._seeds.T).mT[:, :, None]
            found[:, 1:] = (
                (seen[:, None] @ plain + seen[:, None] * direct) @ modes[:, None]
                + seen[:, None] @ rising @ (modes * lags)[:, None]
            ).real
        # Sensitivities lose twice as many digits to cancelling as the states do.
        tallest = np.abs(modes).max(axis=2, keepdims=True)
        terms = (np.abs(seen) @ (np.abs(inverse) @ np.abs(initial) * tallest))[:, :, 0]
        loss = (terms / np.abs(found[:, 0]).max(axis=2)).max(axis=1)
        stiffness = np.abs(rates).max(axis=1) * span[:, 0]
        is_exact = _EPSILON * loss * (loss + stiffness) < tolerance
        has_failed = ~is_finite | (tallest == np.inf).any(axis=(1, 2))
        found[~is_finite] = np.nan
        return found, is_exact | has_failed


def _responses(pushes: Floats, rates: Floats, span: Floats) -> tuple[Floats, Floats]:
    """Mode j pushes mode i by (exp(λᵢx) − exp(λⱼx))/(λᵢ − λⱼ). Gives how much of each exp(λx),
    and of each x·exp(λx), that makes for each mode."""
    gaps = rates[:, :, None] - rates[:, None]
    are_equal = np.abs(gaps) <= _EQUAL * np.maximum(1 / span, np.abs(rates.real))[:, :, None]
    apart = pushes * np.where(are_equal, 0, 1 / gaps)[:, None]
    together = pushes * (are_equal / 2)[:, None]
    own = np.eye(rates.shape[1])
    plain = own * apart.sum(axis=3, keepdims=True) - apart
    return plain, own * together.sum(axis=3, keepdims=True) + together
