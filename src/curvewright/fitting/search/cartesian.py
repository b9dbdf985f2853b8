"""Magnitudes and phases are searched as real and imaginary parts.

Those are linear in the amplitudes, and have no jump where the phase wraps.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.complex_points import sigma_for
from curvewright.fitting.reduction.sample import Sample
from curvewright.models.expression import Node, call, neg
from curvewright.models.measured import Measured, complex_from
from curvewright.models.model import Model
from curvewright.models.operators.outputs import Outputs


def is_cartesian(root: Node) -> bool:
    """Whether its outputs are the real and the imaginary part of one value."""
    if not (isinstance(root.operator, Outputs) and len(root.args) == 3):
        return False
    _, real, other = root.args
    imaginary = other.args[0] if other.op == "neg" else other
    return (
        (real.op, imaginary.op) == ("re", "im")
        and real.args == imaginary.args
        and real.args[0].is_complex
    )


def complex_tree(root: Node) -> Node:
    """The complex value that the two outputs at the root are parts of."""
    node = root.args[2]
    while not node.is_complex:
        node = node.args[0]
    return node


def with_value(root: Node, value: Node, sign: int = 1) -> Node:
    """With the real and imaginary parts of another complex value as its outputs."""
    imaginary = call("im", value)
    return call(root.op, root.args[0], call("re", value), imaginary if sign > 0 else neg(imaginary))


@lru_cache(maxsize=64)
def cartesian_model(model: Model) -> Model:
    tree = with_value(model.tree, complex_tree(model.tree))
    return Model(model.text, model.variables, tree, model.subject, model.parameters)


def cartesian_sample(sample: Sample, measured: Measured) -> Sample | None:
    """Of the points that have both parts. None if those are not most of them."""
    *x, output = sample.x
    order = np.lexsort((output, *x[::-1]))
    first, second = order[:-1], order[1:]
    are_paired = np.all([output[first] < output[second], *(it[first] == it[second] for it in x)], 0)
    first, second = first[are_paired], second[are_paired]
    if 2 * len(first) <= len(np.unique(x[0])):
        return None
    values = complex_from(measured.parts, sample.y[first], sample.y[second])
    modulus = np.abs(values)
    along, across = (
        modulus / (sample.weights[each] * sigma_for(part, modulus, 1.0))
        for each, part in zip((first, second), measured.parts, strict=True)
    )
    sigma = np.sqrt((along**2 + across**2) / 2)
    both = np.column_stack([first, second]).ravel()
    y: Floats = np.column_stack([values.real, values.imag]).ravel()
    weights = np.nan_to_num(1 / sigma, posinf=0).repeat(2)
    return replace(
        sample, x=tuple(each[both] for each in sample.x), y=y, weights=weights, _thin=None
    )
