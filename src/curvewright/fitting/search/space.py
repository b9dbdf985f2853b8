"""The searched parameters of one problem: how to draw them, score them and complete them."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.request import UNLIMITED
from curvewright.fitting.search.draws import Clues, Drawer
from curvewright.fitting.search.projection import Projection, orthonormal, part_columns
from curvewright.fitting.search.refine import Box
from curvewright.fitting.search.separable import Part, separate
from curvewright.fitting.search.usages import Kind, Site, plan

_OUTSIDE_REACH = 5


class Space:
    """Its rows of ``values`` hold every parameter, but the coefficients' entries mean nothing."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.model = model = problem.cost.model
        self._limits = {
            name: (low, high)
            for name, low, high in zip(problem.names, problem.lower, problem.upper, strict=True)
            if (low, high) != UNLIMITED
        }
        # Near its outside value, a parameter keeps its meaning: no like term swaps with it.
        for name, (value, sigma) in problem.request.constraints.items():
            low, high = self.limits(name)
            near = (
                max(low, value - _OUTSIDE_REACH * sigma),
                min(high, value + _OUTSIDE_REACH * sigma),
            )
            if name in problem.names and near[0] < near[1]:
                self._limits[name] = near
        self.separable = separate(model, tuple(problem.names), frozenset(self._limits))
        self.parts = self.separable.parts
        self.shapes = self.separable.shapes
        self.origin = problem.values(np.ones(len(problem.free)))
        self.generator = np.random.default_rng(0)
        self.lower, self.upper = np.reshape([*map(self.limits, model.parameters)], (-1, 2)).T
        self._drawer = Drawer(model, self.lower, self.upper, self.generator)
        self._baselines: dict[Sample, tuple[Floats, Floats]] = {}

    def limits(self, name: str) -> tuple[float, float]:
        return self._limits.get(name, UNLIMITED)

    def sites(
        self, drawn: Sequence[int], parts: Sequence[Part], variant: int = 0
    ) -> tuple[Site, ...]:
        trees = tuple(tree for part in parts for tree in part.trees)
        offset = self.separable.offset
        return plan(trees, offset and offset.trees[0], self.model.parameters, tuple(drawn), variant)

    def all_sites(self) -> list[Site]:
        """A site for each searched parameter, which tells what kind of parameter it is."""
        found: dict[int, Site] = {}
        for part in (*self.parts, *filter(None, [self.separable.offset])):
            for site in self.sites(part.shapes, [part] if part.coefficients else []):
                found.setdefault(site.index, site)
        return list(found.values())

    def box(self, clues: Clues) -> Box:
        stride = np.zeros(len(self.origin))
        places = [site for site in self.all_sites() if site.kind == Kind.PLACE]
        if places:
            spread = self.draw(self.shapes, self.parts, self.origin, 16, clues)
            for site in places:
                quartiles = np.sort(spread[:, site.index])[[3, -4]]
                stride[site.index] = np.nan_to_num(quartiles[1] - quartiles[0])
        return Box(self.lower, self.upper, stride)

    def draw(
        self, drawn: Sequence[int], parts: Sequence[Part], base: Floats, count: int, clues: Clues
    ) -> Floats:
        """With more effort, the draws follow several plans."""
        variants = [0, 2 * clues.effort - 1, 2 * clues.effort] if clues.effort else [0]
        share = -(-count // len(variants))
        plans = (self.sites(drawn, parts, variant) for variant in variants)
        return np.concatenate([self._drawer.draw(sites, base, share, clues) for sites in plans])

    def _baseline(self, sample: Sample) -> tuple[Floats, Floats]:
        if sample not in self._baselines:
            columns = part_columns(self.separable.baseline, sample, self.origin)
            self._baselines[sample] = columns, orthonormal(columns)
        return self._baselines[sample]

    def projection(
        self,
        sample: Sample,
        parts: Sequence[Part],
        beside: Sequence[Part] = (),
        at: Floats | None = None,
        slopes: bool = False,
    ) -> Projection:
        """For these parts, while those ``beside`` them keep the shapes that they have ``at``.

        With ``slopes``, the parts beside may also adjust their shapes, to first order.
        """
        baseline, settled = self._baseline(sample)
        if beside and at is not None:
            columns = (part_columns(part, sample, at, slopes) for part in beside)
            settled = orthonormal(np.concatenate([baseline, *columns]))
        checkpoint = self.problem.monitor.checkpoint
        return Projection(sample, parts, self.separable.offset, settled, self.limits, checkpoint)

    def point(self, values: Floats, projection: Projection) -> Floats:
        """The problem's free parameters, with the coefficients solved. Needs every part."""
        sample, separable = projection.sample, self.separable
        found = projection.solve(values[None])[1][0]
        coefficients = dict(zip(projection.names, found, strict=True))
        baseline = self._baseline(sample)[0]
        if len(baseline):
            left = projection.remainder(values, found)
            norms = np.sqrt(np.vecdot(baseline, baseline)) + 1e-300
            scaled = np.nan_to_num(baseline.T / norms, posinf=0, neginf=0)
            levels = np.linalg.lstsq(scaled, np.nan_to_num(left), rcond=None)[0] / norms
            coefficients |= zip(separable.baseline.coefficients, levels, strict=True)
        return self.problem.clipped(separable.assemble(values, coefficients)[self.problem.free])
