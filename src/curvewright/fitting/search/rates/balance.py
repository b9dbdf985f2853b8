"""Draws candidates by balancing terms, which works in any units.

Each term of a state's rate should change that state within a time that the points can show. The
terms of a sum should be comparable, the argument of a function near 1, and an output as large as
its data. In logarithms these are linear equations for the sizes of the parameters and the states.
Each candidate solves them by least squares, with random times and ratios.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.search.rates.descents import Candidates
from curvewright.fitting.search.rates.scales import Course, Scales
from curvewright.fitting.search.space import Space
from curvewright.models.expression import ZERO, Node, call, parameter, transformed, walk
from curvewright.models.functions import COMPARISONS, FUNCTIONS
from curvewright.models.operators.outputs import Outputs
from curvewright.models.operators.rates import Unsolved
from curvewright.models.parameter_kinds import WAVES
from curvewright.models.program import Program
from curvewright.models.structure import terms

_Form = dict[Node | None, Any]
"""A logarithm of a size: the multiple of each unknown one, and under None a constant."""

_FIRM, _WEAK, _FAINT = 10.0, 0.4, 1e-3
"""Weights of equations, beside the 1 of most."""
_GROWING = ("exp", "expm1", "sinh", "cosh", "pow")
_LIKE_A_SUM = ("add", "min", "max", "mod", "atan2", *COMPARISONS)
_LARGEST_EXPONENT = 50
"""That of a law of Arrhenius is rarely above it."""
_RESOLUTION = 0.004
"""Of a drawn value: nearer to zero than this, a descent no longer works in logarithms."""
_SIGNED_SHARE, _FLIPPED = 0.35, 0.35
"""The candidates in which signs are drawn too, and the chance of each being negative."""


def _combined(a: _Form, b: _Form, power: Any = 1) -> _Form:
    return a | {key: a.get(key, 0) + power * each for key, each in b.items()}


def _bare(node: Node) -> Node:
    return node.args[0] if node.op == "neg" else node


def outputs_of(system: Unsolved) -> Sequence[Node]:
    formula = system.formula
    return formula.args[1:] if isinstance(formula.operator, Outputs) else [formula]


class Balance:
    def __init__(self, space: Space, system: Unsolved, scales: Scales, x: Sequence[Floats]) -> None:
        self.space, self.system, self.scales = space, system, scales
        self.names, self.free = space.model.parameters, set(space.problem.names)
        self.grid = [each[:: 1 + len(each) // 12] for each in x]
        everything = call("add", system.formula, *system.rates.values(), *system.initial.values())
        self._nodes = [*walk(everything)][:-1]
        self.of_states: set[Node] = set()
        for node in self._nodes:
            if node in system.rates or not self.of_states.isdisjoint(node.args):
                self.of_states.add(node)
        powers = (it.args[1] for it in self._nodes if it.op == "pow" and not it.args[1].varies)
        self.exponents = self.free & {name for each in powers for name in each.parameters}
        self.places = self._among_free(self._places())
        waves = (it.args[0] for it in self._nodes if it.op in WAVES and it.args[0].op == "add")
        self.phases = self._among_free(_bare(term) for each in waves for term in each.args)
        self.starts = {
            value.name: state
            for state, value in system.initial.items()
            if value.op == "parameter" and value.name in self.free
        }
        """The parameters that are initial values."""
        self.measured: dict[Node, Course] = {
            tree: scales.courses[number]
            for number, tree in enumerate(outputs_of(system))
            if number in scales.courses
        }
        self.periods: list[float] = []
        self._programs: dict[Node, Program] = {}

    def _among_free(self, nodes: Iterator[Node]) -> set[str]:
        return {each.name for each in nodes if each.op == "parameter"} & self.free

    def _places(self) -> Iterator[Node]:
        """What x is compared with."""
        yield self.system.start
        for node in self._nodes:
            own = [*map(_bare, node.args)]
            if node.op in _LIKE_A_SUM and node.op != "mod" and self.system.x in own:
                yield from own

    def draw(self, count: int, spread: float, missed: float = math.inf) -> Candidates:
        """A ``spread`` above 1 widens every draw. ``missed`` is a period that the fit lacks."""
        self.periods = [each for each in (self.scales.period, missed) if each < math.inf]
        space, generator, scales = self.space, self.space.generator, self.scales
        values = np.tile(space.origin, (count, 1))
        floors, known = np.zeros_like(values), set(self.names) - self.free
        for index, name in enumerate(self.names):
            if name in self.places:
                # The first stretch is for a lag before the first point.
                places = np.union1d(scales.x, scales.start)
                at = generator.uniform(0, len(places) - 1, count)
                values[:, index] = np.interp(at, np.arange(len(places)), places)
                floors[:, index] = -min(scales.span / 8, scales.period / 4)
            elif name in self.phases:
                values[:, index], floors[:, index] = generator.uniform(-3.2, 3.2, count), -1
            elif name in self.exponents:
                values[:, index], floors[:, index] = generator.lognormal(0.3, 0.5, count), -0.5
            known |= {name} if floors[0, index] else set()
        values = self._within_limits(values)
        seed = int(generator.integers(2**32))
        equations = _Equations(self, values, known, spread, seed, None)
        sizes = equations.solve()
        if equations.has_growth:
            sizes = _Equations(self, values, known, spread, seed, sizes).solve()
        has_signs = generator.random(count) < _SIGNED_SHARE * spread
        for node, size in sizes.items():
            if node.op == "parameter":
                index, state = self.names.index(node.name), self.starts.get(node.name)
                is_signed = state is not None and (self._swings or state.name.endswith("'"))
                chance = 0.5 if is_signed else _FLIPPED * has_signs
                is_negative = (generator.random(count) < chance) & (space.lower[index] < 0)
                values[:, index] = np.where(is_negative | (space.upper[index] <= 0), -size, size)
                floors[:, index] = size * (
                    _RESOLUTION if state is None else 0.5 if is_signed else 0.05
                )
                if state is not None:
                    self._from_first_points(state, values[:, index], floors[:, index])
        return Candidates(self._within_limits(values), floors)

    @property
    def _swings(self) -> bool:
        return self.scales.period < math.inf and any(map(_is_slope, self.system.rates))

    def _from_first_points(self, state: Node, values: Floats, floors: Floats) -> None:
        """Most candidates start a measured state where its points do."""
        if (course := self.measured.get(state)) is not None:
            first = float(np.interp(self.scales.start, course.x, course.y))
            is_near = np.abs(course.x - self.scales.start).min() < self.scales.span / 20
            chosen = self.space.generator.random(len(values)) < (0.8 if is_near else 0.4)
            if first:
                values[chosen] = first
                floors[chosen] = floors[chosen].clip(0, math.inf if self._swings else abs(first))

    def _within_limits(self, values: Floats) -> Floats:
        low, high = self.space.lower, self.space.upper
        anywhere = low + (high - low) * self.space.generator.random(values.shape)
        is_out = ((values < low) | (values > high)) & np.isfinite(anywhere)
        inside: Floats = np.where(is_out, anywhere, values).clip(low, high)
        return inside

    def value_of(self, node: Node, values: Floats, sizes: Mapping[Node, Floats]) -> Floats:
        """By candidate and by some of the points, with each state at its size."""
        if node.op == "number":
            return np.full((1, 1), node.value)
        if node not in self._programs:
            stand_ins = {state: parameter(f"#{state.name}") for state in self.system.rates}
            tree = transformed(node, lambda each: stand_ins.get(each, each))
            names = [*self.names, *(each.name for each in stand_ins.values())]
            self._programs[node] = Program([tree], names)
        defaults = [*zip(map(parameter, self.names), values.T, strict=True)]
        defaults += [(state, np.ones(len(values))) for state in self.system.rates]
        inputs = [sizes.get(key, default)[:, None] for key, default in defaults]
        return np.atleast_2d(self._programs[node].run(inputs, self.grid)[0])


def _is_slope(state: Node) -> bool:
    return state.name.endswith("'")


class _Equations:
    """For a batch of candidates. The size of exp(u) follows from an ``earlier`` solution for u."""

    def __init__(
        self,
        balance: Balance,
        values: Floats,
        known: set[str],
        spread: float,
        seed: int,
        earlier: Mapping[Node, Floats] | None,
    ) -> None:
        self._balance, self._values, self._known = balance, values, known
        self._spread, self._earlier = spread, earlier
        self._generator, self._count = np.random.default_rng(seed), len(values)
        self._rows: list[tuple[_Form, float]] = []
        self._forms: dict[Node, _Form] = {}
        self.has_growth = False
        self._periods = self._some_periods()
        for tree, course in balance.measured.items():
            self._add_output(tree, course.y)
        speeds: dict[object, Floats] = {}
        for state, rate in balance.system.rates.items():
            if (initial := balance.system.initial[state]) is not ZERO:
                weight = _WEAK if initial.parameters <= known else 1
                self._equate(self._of(initial), {state: 1}, self._ratio(0.5) / 2, weight)
            for term in map(_bare, terms(rate)):
                # A flow from one state to another is one process, with one speed.
                key = term.parameters - known or term
                if key not in speeds:
                    speeds[key] = self._speed(is_swing=_is_slope(term))
                weight = 1 if term.parameters - known or _is_slope(term) else _WEAK
                self._equate(self._of(term), {state: 1}, speeds[key], weight)

    def _normal(self, deviation: float) -> Floats:
        return self._generator.normal(0, deviation * self._spread, self._count)

    def _ratio(self, deviation: float) -> Floats:
        return -np.abs(self._normal(2 * deviation))

    def _some_periods(self) -> Floats:
        return self._generator.choice(self._balance.periods or [math.inf], self._count)

    def _speed(self, is_swing: bool = False, periods: Floats | None = None) -> Floats:
        """The logarithm of a reciprocal time."""
        scales = self._balance.scales
        slow: Floats = np.log(1.5 / self._generator.choice(scales.lags, self._count))
        slow += self._normal(0.8)
        if not self._balance.periods:
            return slow
        periods = self._periods if periods is None else periods
        fast = np.log(2 * math.pi / periods) + self._normal(0.05 if is_swing else 0.35)
        is_fast = self._generator.random(self._count) < (0.9 if is_swing else 0.6)
        return np.where(is_fast, fast, slow)

    def _equate(self, a: _Form, b: _Form, excess: Any = 0, weight: float = 1) -> None:
        self._rows.append((_combined(_combined(a, b, -1), {None: excess}, -1), weight))

    def _add_output(self, tree: Node, y: Floats) -> None:
        while tree.op in ("ln", "log10", "log2") and (inverse := FUNCTIONS[tree.op].inverse):
            tree, y = tree.args[0], inverse(y)
        tallest, parts = float(np.abs(y).max()), terms(tree)
        for term in parts if 0 < tallest < math.inf else ():
            is_signal = len(parts) > 1 and term.varies
            size = math.log(np.ptp(y) or tallest if is_signal else tallest) - 0.4
            excess = size + self._normal(0.5 if is_signal else 0.1)
            self._equate(self._of(term), {}, excess, 2 if is_signal else _FIRM)

    def _of(self, node: Node) -> _Form:
        if node not in self._forms:
            self._forms[node] = self._form(node)
        return self._forms[node]

    def _form(self, node: Node) -> _Form:
        args, is_of_state = node.args, node in self._balance.of_states
        if not is_of_state and node.parameters <= self._known:
            return self._measured(node, {})
        if not args:
            return {node: 1}
        match node.op:
            case "neg" | "abs" | "re" | "im" | "conj" | "i" | "modulus":
                return self._of(args[0])
            case "mul" | "div":
                return _combined(
                    self._of(args[0]), self._of(args[1]), 1 if node.op == "mul" else -1
                )
            case "sqrt" | "cbrt":
                return _combined({}, self._of(args[0]), 1 / 2 if node.op == "sqrt" else 1 / 3)
            case "pow" if not args[1].varies:
                power = self._balance.value_of(args[1], self._values, {})[:, 0]
                return _combined({}, self._of(args[0]), power)
            case "if":
                self._of(args[0])
                return self._sum(node, args[1:])
            case "sign" | "step":
                self._of(args[0])
            case op if op in _LIKE_A_SUM:
                total = self._sum(node, args)
                return {} if op in (*COMPARISONS, "atan2") else total
            case op if op in WAVES:
                self._add_wave(args[0])
            case _:
                is_growing = node.op in _GROWING
                top = math.log(_LARGEST_EXPONENT if is_growing else 5)
                for each in (it for it in args if not it.parameters <= self._known):
                    size = self._generator.uniform(-1, top, self._count)
                    is_logarithm = node.op in ("ln", "log10", "log2")
                    size = self._normal(0.7) if is_logarithm else size
                    self._equate(self._of(each), {}, size, 1)
                self.has_growth |= is_growing
                if is_growing and self._earlier:
                    return self._measured(node, self._earlier)
                if node.operator:
                    return {node: 1}
        return {}

    def _measured(self, node: Node, sizes: Mapping[Node, Floats]) -> _Form:
        found = np.abs(self._balance.value_of(node, self._values, sizes))
        size = np.log(np.mean(found, axis=1, where=np.isfinite(found)))
        # What is zero, as a parameter may be that is locked, says nothing of the rest.
        return (
            {None: np.where(np.isfinite(size), size, 0)} if np.isfinite(size).any() else {node: 1}
        )

    def _sum(self, node: Node, parts: Sequence[Node]) -> _Form:
        """One of the terms makes the size of the sum, and the others are somewhat smaller."""
        largest = self._generator.integers(len(parts), size=self._count)
        for place, part in enumerate(parts):
            self._equate(self._of(part), {node: 1}, np.where(largest == place, 0, self._ratio(0.9)))
        return {node: 1}

    def _add_wave(self, angle: Node) -> None:
        scales = self._balance.scales
        for term in terms(angle):
            if term in self._balance.of_states:
                self._equate(self._of(term), {}, self._normal(0.5), _WEAK)
            elif term.varies:
                reach = math.log(np.abs(self._balance.grid[0]).mean() or scales.span)
                # The swings may be those of the drive, or the system's own.
                is_seen = self._generator.random(self._count) < 0.7
                speed = self._speed(True, self._some_periods()) + self._normal(0.6) * ~is_seen
                self._equate(self._of(term), {}, speed + reach, _FIRM)

    def solve(self) -> dict[Node, Floats]:
        """The size of each parameter, state and sum."""
        keys = dict.fromkeys(key for form, _ in self._rows for key in form if key is not None)
        columns = {key: place for place, key in enumerate([*keys, None])}
        table = np.zeros((self._count, len(self._rows), len(columns)))
        for row, (form, weight) in enumerate(self._rows):
            for key, each in form.items():
                table[:, row, columns[key]] = weight * each
        gram = (table := np.nan_to_num(table)).mT @ table
        # What nothing fixes, such as the unit of a state that is not measured, stays near 1.
        system = gram[:, :-1, :-1] + _FAINT**2 * np.eye(len(keys))
        sizes = np.exp(np.linalg.solve(system, -gram[:, :-1, -1:])[:, :, 0].clip(-300, 300))
        return dict(zip(keys, sizes.T, strict=True))
