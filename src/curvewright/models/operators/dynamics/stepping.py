"""Solves any rate equations by LSODA, which finds out for itself whether they are stiff."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import derivative
from curvewright.models.expression import ZERO, Node, add, call, mul, variable, walk
from curvewright.models.operators.dynamics.compiled import Compiled, Rates, Watch
from curvewright.models.operators.dynamics.switches import Switches, Unsolvable, is_negligible
from curvewright.pacing import checkpoint

# A solve that fails is an ordinary trial. ``catch_warnings`` is not safe on several threads.
warnings.filterwarnings("ignore", ".*full_output", module=__name__)

_FAILURES = (ArithmeticError, ValueError)
_FLOOR, _FLOOR_OF_SLOPES = 1e-5, 1e-2
"""Of the size of a state, and of a sensitivity. Errors are relative above it, absolute below."""
_MOST_PRODUCTS = 200
"""In the sensitivities' rates, up to which plain floats are faster than a product of matrices."""
_LARGEST_DENSE = 400
"""Equations. With more, a stiff solve does without the coupling of sensitivities to states."""
_CALLS_BETWEEN_LOOKS = 128
_NUDGE = 1e-4
"""The relative change of a parameter, for a sensitivity by differences."""


class Budget:
    """Counts the calls of the rates. It ends a solve as soon as that cannot arrive in time."""

    def __init__(self, most: int, keeps_part: bool = False) -> None:
        self.keeps_part = keeps_part
        """Whether the curve up to a failure is worth a second solve. In a search it is not."""
        self.most, self.calls, self.reached = most, 0, math.nan
        self._goal = self._milestone = math.nan
        self._earlier = 0

    @property
    def spent(self) -> int:
        return self._earlier + self.calls

    def head_for(self, begin: float, end: float) -> None:
        self._earlier = self.spent
        self.calls, self.reached, self._milestone, self._goal = 0, begin, begin, end

    def watch(self, x: float) -> None:
        self.reached = x
        self.calls += 1
        if not self.calls % _CALLS_BETWEEN_LOOKS:
            checkpoint()
            if not self.calls % (stretch := min(self.most // 1024, 128) * _CALLS_BETWEEN_LOOKS):
                # A stiff solve may still speed up a great deal, so the first stretch is free.
                reach = abs(x - self._milestone) * 2 * (self.most - self.calls) / stretch
                if self.calls > stretch and not reach > abs(self._goal - x):
                    raise Unsolvable
                self._milestone = x


class Stepper:
    """A *run* holds the slots, the initial values, and the x at which those hold. ``wanted`` has
    the places in a run of what the states are differentiated by."""

    def __init__(self, switches: Switches, count: int, wanted: Sequence[int]) -> None:
        self._switches, self._count, self._wanted = switches, count, list(wanted)
        rates = switches.rates
        self._size = size = len(rates)
        self._seeds = (np.array(wanted, int)[:, None] - count == np.arange(size)).astype(float)
        self._plain = Stepper(switches, count, ()) if wanted else self
        self._compiled = partial(
            Compiled, slots=switches.slots, rates=set(walk(call("add", *rates)))
        )
        by = [*range(1, size + 1), *(f"#{at}" if at < count else "" for at in wanted)]
        slopes = [[derivative(rate, each) for rate in rates] for each in by if wanted]
        products = sum(it is not ZERO for row in slopes[:size] for it in row) * len(wanted)
        self._places = None
        if products <= _MOST_PRODUCTS:
            trees = [*rates, *_sensitivity_rates(slopes, size)]
            self._rates = self._compiled(trees, count=len(trees))
        else:
            trees = [*(it for row in slopes[:size] for it in row), *rates]
            trees += [it for row in slopes[size:] for it in row]
            self._places = np.flatnonzero([it is not ZERO for it in trees])
            self._rates = self._compiled([trees[at] for at in self._places], count=size)

    def path(self, run: Floats, x: Floats, tolerance: float, budget: Budget) -> Floats:
        """The states and then each sensitivity, by state and by x, which is sorted and finite.

        It is NaN from where the solve fails, as beyond a pole.
        """
        switches = self._switches
        if not (self._wanted and (switches.depend_on_states or switches.may_run_out)):
            return self._path(run, x, tolerance, budget)
        plain = self._plain.path(run, x, tolerance, budget)
        if not np.isfinite(plain).all():
            return np.concatenate([plain, *[plain * np.nan] * len(self._wanted)])
        if not switches.depend_on_states:
            short = Budget(min(budget.most, 8 * budget.calls + 1024))
            found = self._path(run, x, tolerance, short)
            budget.calls += short.spent
            if np.isfinite(found).all():
                return found
        return self._by_differences(plain, run, x, tolerance, budget)

    def _path(self, run: Floats, x: Floats, tolerance: float, budget: Budget) -> Floats:
        found = np.full((len(x), 1 + len(self._wanted), self._size), np.nan)
        start, values = float(run[-1]), run.tolist()
        if math.isfinite(sum(values)):
            before, after = x.searchsorted(start), x.searchsorted(start, "right")
            found[before:after, 0], found[before:after, 1:] = run[self._count : -1], self._seeds
            sides = (x[after:], found[after:]), (x[:before][::-1], found[:before][::-1])
            for places, rows in (side for side in sides if len(side[0])):
                try:
                    rows[:] = self._one_way(values, places, tolerance, budget)
                except _FAILURES:
                    passed = np.abs(places - start) < 0.99 * abs(budget.reached - start)
                    if budget.keeps_part and passed.any():
                        with suppress(*_FAILURES):
                            rows[passed] = self._one_way(values, places[passed], tolerance, budget)
        return found.transpose(1, 2, 0)

    def _one_way(self, run: list[float], x: Floats, tolerance: float, budget: Budget) -> Floats:
        """The errors that are allowed depend on the states' sizes, which only a solve can tell."""
        sizes = self._likely_sizes(run, float(x[-1]))
        try:
            found = self._solved(run, x, sizes, tolerance, budget)
        except Unsolvable:
            if not self._wanted:
                raise
            # A state that outgrows its size can drown its sensitivities in rounding noise.
            peaks = np.abs(self._plain._solved(run, x, sizes, tolerance, budget)[:, 0]).max(axis=0)
            sizes = np.maximum(sizes, peaks) / _FLOOR_OF_SLOPES
            return self._solved(run, x, sizes, tolerance, budget)
        peaks = np.maximum(np.abs(found[:, 0]).max(axis=0), np.abs(run[self._count : -1]))
        if ((peaks < _FLOOR * sizes) & (peaks > 0)).any():
            # If that state is only rounding noise, this fails, and the first solve stands.
            with suppress(*_FAILURES):
                sizes = np.where(peaks > 0, peaks, sizes)
                return self._solved(run, x, sizes, tolerance, Budget(4 * budget.calls + 1024))
        return found

    def _likely_sizes(self, run: list[float], end: float) -> Floats:
        """A state that starts at zero is taken to keep the first rate that it has."""
        sizes, start = [*map(abs, run[self._count : -1])], run[-1]
        largest = max(sizes) or math.inf
        if 0 in sizes:
            rates = self._plain._rates.at(run[: self._count] + [1.0] * len(self._switches))
            for _ in sizes:
                slopes = rates(np.array(sizes), start + (end - start) / 16)
                grown = (min(largest, abs(each * (end - start))) for each in slopes)
                sizes, before = [own or new for own, new in zip(sizes, grown, strict=True)], sizes
                if 0 not in sizes or sizes == before:
                    break
        fallback = max((it for it in sizes if it < math.inf), default=0) or 1.0
        return np.array([each if 0 < each < math.inf else fallback for each in sizes])

    def _solved(
        self, run: list[float], x: Floats, sizes: Floats, tolerance: float, budget: Budget
    ) -> Floats:
        count, size, start, end = self._count, self._size, run[-1], float(x[-1])
        own = [abs(run[at]) or 1.0 if at < count else sizes[at - count] for at in self._wanted]
        own = [each * _FLOOR / _FLOOR_OF_SLOPES for each in own]
        scales = (sizes / np.array([1.0, *own])[:, None]).ravel().clip(1e-280, 1e280)
        state = np.concatenate([run[count:-1], self._seeds.ravel()])
        found = np.empty((len(x), len(state)))
        done, earlier, forward = 0, None, x if end > start else -x
        budget.head_for(start, end)
        for piece in self._switches.pieces(run[:count], start, end):
            if earlier is not None and self._wanted:
                # A later switch leaves the old rates at work for longer.
                old, new = (
                    self._plain._rates.at(each)(state[:size], piece.begin)
                    for each in (earlier, piece.values)
                )
                delays = [*self._switches.delays(piece), *[0.0] * size]
                state[size:] += np.outer(np.take(delays, self._wanted), np.subtract(old, new)).flat
            upto = int(forward.searchsorted(piece.end if end > start else -piece.end, "right"))
            while done < upto and is_negligible(piece.begin, x[done]):
                found[done], done = state, done + 1
            if not is_negligible(piece.begin, piece.end):
                rates = self._rates_at(piece.values, budget.watch)
                places = np.concatenate([[piece.begin], x[done:upto], [piece.end]])
                path = _lsoda(rates, state, places, tolerance, scales, size)
                found[done:upto], state = path[1:-1], path[-1]
            done, earlier = upto, piece.values
        if not math.isfinite(state.sum()):
            budget.reached = float(x[np.argmin(np.isfinite(found.sum(axis=1)))])
            raise Unsolvable
        return found.reshape(len(x), -1, size)

    def _rates_at(self, values: list[float], watch: Watch) -> Rates:
        entries, places, size = self._rates.at(values, watch), self._places, self._size
        if places is None:
            return entries
        table = np.zeros((size + 1 + len(self._wanted), size))
        flat, slopes, direct = table.reshape(-1), table[:size], table[size:]

        def rates(state: Floats, x: float) -> Floats:
            flat[places] = entries(state[:size], x)
            total = direct.copy()
            total[1:] += state[size:].reshape(-1, size).dot(slopes)
            return total.reshape(-1)

        return rates

    def _by_differences(
        self, plain: Floats, run: Floats, x: Floats, tolerance: float, budget: Budget
    ) -> Floats:
        """Where a state throws a switch or runs out, the rates have no finite slope."""
        path = partial(self._plain.path, x=x, tolerance=tolerance, budget=budget)
        layers, sizes = [plain], np.append(np.abs(run[: self._count]), np.abs(plain[0]).max(axis=1))
        for at in self._wanted:
            step = np.zeros_like(run)
            step[at] = max(_NUDGE, math.sqrt(tolerance)) * (sizes[at] or 1)
            layers.append((path(run + step) - path(run - step)) / (2 * step[at]))
        return np.concatenate(layers)


def _sensitivity_rates(slopes: list[list[Node]], size: int) -> list[Node]:
    """s′ = J·s + ∂f/∂p. ``slopes`` has the rates' derivatives by each state, and then by each p."""
    trees = []
    for order, direct in enumerate(slopes[size:], 1):
        own = [variable("#s", 1 + order * size + at) for at in range(size)]
        for state in range(size):
            pushes = (mul(row[state], it) for row, it in zip(slopes, own, strict=False))
            trees.append(add(*pushes, direct[state]))
    return trees


def _lsoda(
    rates: Rates, state: Floats, x: Floats, tolerance: float, scales: Floats, size: int
) -> Floats:
    from scipy.integrate import ODEintWarning, odeint

    band = size - 1 if len(state) > _LARGEST_DENSE else -1
    jacobian = partial(_jacobian, rates, _FLOOR * scales[:size], band >= 0)
    try:
        # The stubs lack a tolerance for each equation, which SciPy documents.
        path, told = odeint(  # type: ignore[call-overload]
            rates,
            state,
            x,
            Dfun=jacobian,
            full_output=True,
            ml=band,
            mu=band,
            rtol=tolerance,
            atol=tolerance * _FLOOR * scales,
            tcrit=x[-1:],
            mxstep=10**9,
        )
    except ODEintWarning:  # The caller's own filter has made it an error.
        raise Unsolvable from None
    if told["message"] != "Integration successful.":
        raise Unsolvable
    return np.asarray(path)


def _jacobian(rates: Rates, floors: Floats, is_banded: bool, state: Floats, x: float) -> Floats:
    """Only the states' columns take differences: each sensitivity has the states' own block."""
    size, here = len(floors), np.array(rates(state, x))
    steps = 1e-7 * np.maximum(np.abs(state[:size]), floors)
    moved = state + np.eye(size, len(state)) * steps[:, None]
    columns = (np.array([rates(each, x) for each in moved]) - here).T / steps
    if is_banded:
        rows, places = np.indices((size, size))
        bands = np.zeros((2 * size - 1, size))
        bands[rows - places + size - 1, places] = columns[:size]
        return np.tile(bands, len(state) // size)
    whole = np.zeros((len(state), len(state)))
    whole[:, :size] = columns
    for at in range(size, len(state), size):
        whole[at : at + size, at : at + size] = columns[:size]
    return whole
