"""A model as a histogram sees it: averaged over each bin, not taken at its centre."""

import math
from functools import lru_cache

import numpy as np

from curvewright.models.expression import Node, add, mul, number, transformed, walk
from curvewright.models.model import Model
from curvewright.models.program import Program

_NODES = 5
"""Of Gauss and Legendre's rule. It holds to 0.1% for a peak whose σ is a quarter of a bin."""


class _BinAveraged(Model):
    """It keeps the plain formula's tree, from which the search reads what each parameter does."""

    def __init__(self, model: Model, width: float) -> None:
        vars(self).update(vars(model))
        places, shares = np.polynomial.legendre.leggauss(_NODES)
        terms = (
            mul(number(share / 2), _shifted(model.expression, place * width / 2))
            for place, share in zip(places.tolist(), shares.tolist(), strict=True)
        )
        self._averaged = Model(model.text, model.variables, add(*terms), "", model.parameters)
        self.value_program = self._averaged.value_program

    def jacobian_program(self, free: tuple[int, ...]) -> Program:
        return self._averaged.jacobian_program(free)


def _shifted(root: Node, by: float) -> Node:
    def rule(node: Node) -> Node:
        return add(node, number(by)) if node.op == "variable" and not node.value else node

    return transformed(root, rule)


@lru_cache(maxsize=64)
def bin_averaged(model: Model, width: float) -> Model:
    """Over this width of its first variable.

    A gamma function of x marks a distribution of whole numbers, which is averaged over only those
    in the bin. They have the variance of a bin of width √(w² − 1).
    """
    gammas = (node for node in walk(model.tree) if node.op in ("tgamma", "lgamma"))
    if width >= 1 and width == round(width) and any(node.varies for node in gammas):
        width = math.sqrt(width**2 - 1)
    return _BinAveraged(model, width) if width else model
