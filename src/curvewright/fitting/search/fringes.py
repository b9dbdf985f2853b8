"""Finds the plane waves of an image in its Fourier transform.

A periodogram along either axis misses slanting fringes, which cancel within each column and row.
"""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.lattice import Lattice, step_of
from curvewright.fitting.problem import Problem
from curvewright.models.derivatives import derivative
from curvewright.models.expression import ZERO, Node, walk
from curvewright.models.parameter_kinds import WAVES
from curvewright.models.program import Program

_PEAKS = 3
_MOST_PADDED = 4_000_000
"""Pixels. A larger image tells its wave numbers finely enough without padding."""
_HARMONICS = (1.0, 0.5)
"""The second is for a wave that is squared."""
_ATTEMPTS = 12
_MATCHED = 1e-10


def tunings(problem: Problem, lattice: Lattice) -> Iterator[dict[str, float]]:
    """Values for the parameters that set the wave vectors: one set for each likely peak."""
    tree = problem.cost.model.expression
    angles = (node.args[0] for node in walk(tree) if node.op in WAVES and node.varies)
    vectors = dict.fromkeys((derivative(it, 0), derivative(it, 1)) for it in angles)
    waves = [each for each in vectors if not any(part.varies for part in each)][:_PEAKS]
    parts = [part for wave in waves for part in wave]
    names = [name for name in problem.names if any(name in part.parameters for part in parts)]
    if not names:
        return
    peaks = _strongest(lattice, problem.cost.data.y)
    targets = [np.concatenate(each) for each in permutations(peaks, len(waves))]
    if len(waves) == sum(part is not ZERO for part in parts) == 2:
        # As in sin(a·x)·sin(b·y), whose peak has both wave numbers.
        targets += [np.abs(np.tile(each, 2)) for each in peaks]
    for target in targets:
        for harmonic in _HARMONICS:
            if (values := _solved(problem, parts, names, harmonic * target)) is not None:
                yield values


def _strongest(lattice: Lattice, z: Floats) -> list[Floats]:
    """Wave vectors, in radians for each unit of x and of y."""
    from scipy import fft, ndimage

    across, up = step_of(lattice.x), step_of(lattice.y)
    if across is None or up is None:
        return []
    padding = 2 if 4 * len(z) <= _MOST_PADDED else 1
    rows, columns = (fft.next_fast_len(padding * side) for side in lattice.shape)
    image = lattice.sums((z - z.mean()) / (np.ptp(z) or 1)).astype(np.float32)
    sizes = np.abs(fft.rfft2(image, (rows, columns)))
    is_peak = sizes == ndimage.maximum_filter(sizes, 6 * padding + 1, mode=("wrap", "nearest"))
    # With no wave number across, the two halves of the transform mirror each other.
    is_peak[rows // 2 + 1 :, 0] = is_peak[0, 0] = False
    places = np.argwhere(is_peak)[np.argsort(-sizes[is_peak])[:_PEAKS]]
    kx, ky = fft.rfftfreq(columns, across), fft.fftfreq(rows, up)
    # A wave number of exactly zero would leave a period or an angle undefined.
    slight = np.array([kx[1], ky[1]]) / 100
    return [2 * np.pi * np.add(slight, (kx[column], ky[row])) for row, column in places]


def _solved(
    problem: Problem, parts: list[Node], names: list[str], target: Floats
) -> dict[str, float] | None:
    """As they may be wave numbers, periods or angles, each is tried at those sizes."""
    from scipy.optimize import least_squares

    parameters, size = problem.cost.model.parameters, float(np.abs(target).max())
    matters = np.array([part is not ZERO for part in parts])
    program, places = Program(parts, parameters), [parameters.index(name) for name in names]
    values, generator = problem.values(np.ones(len(problem.free))), np.random.default_rng(0)
    own = [problem.names.index(name) for name in names]

    def misses(multiples: Floats, scales: Floats) -> Floats:
        values[places] = multiples * scales
        gaps = (np.array(program.run(values), float) - target)[matters] / size
        return np.asarray(np.nan_to_num(gaps, nan=1e9).clip(-1e9, 1e9))

    for attempt in range(_ATTEMPTS):
        scales = generator.choice([size, 2 * np.pi / size, 1.0], len(names))
        scales = scales if attempt else np.full(len(names), size)
        found = least_squares(misses, np.ones(len(names)), args=(scales,), max_nfev=30)
        point = found.x * scales
        is_allowed = ((problem.lower[own] <= point) & (point <= problem.upper[own])).all()
        if found.cost < _MATCHED and is_allowed:
            return dict(zip(names, point.tolist(), strict=True))
    return None
