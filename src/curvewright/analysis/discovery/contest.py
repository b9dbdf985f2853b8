"""Fits many models to one set of points, each within a limit on its work."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from curvewright.analysis.comparison.criteria import Criteria, criteria, free_count, rounding_floor
from curvewright.analysis.discovery.ranking import (
    AS_GOOD,
    BASELINES,
    HANDICAP,
    Ranking,
    Suggestion,
    in_order,
    merit,
)
from curvewright.arrays import Floats
from curvewright.errors import Cancelled, InputError
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import strided, x_at
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import ErrorSource, FitResult, Status
from curvewright.fitting.run import run_fit
from curvewright.fitting.solvers.coarse_to_fine import from_near
from curvewright.models.catalogue import Entry, pieces
from curvewright.models.expression import walk
from curvewright.models.measured import NOTHING_MEASURED
from curvewright.models.model import Model, parse_model
from curvewright.models.parameter_kinds import WAVES
from curvewright.models.structure import is_linear, terms

_SIGNAL = 10.0
"""How far a nonlinear model must bring the BIC below that of the baseline that it stands on."""
HOPELESS = 40.0
"""Of AICc on the sample. All the points would only widen such a gap."""
_SAME_CURVE = 1e-3
"""The χ² between two curves that count as one: they are a thirtieth of a σ apart."""
_FIRST_STEPS, _FULL_STEPS, _THOROUGH_STEPS = 60, 1000, 2500
"""A limit on work, rather than on time, gives the same list on every computer."""
_REFITS_FOR_THE_SCATTER = 6
"""A robust fit is repeated until the scatter settles, which takes this many times the steps."""
_MOST_RESUMED = 6
_PROBES = 500


class Contest:
    """Fits of one set of points."""

    def __init__(self, basis: FitRequest, cancelled: CancelFlag | None) -> None:
        model = basis.model
        self._measured = model.measured if model.measured.is_complex else NOTHING_MEASURED
        flat = "1j" if self._measured.is_complex else "0"
        self.basis = FitRequest(
            parse_model(flat, model.variables, units=model.units, measured=self._measured),
            basis.data,
            rescale_errors=basis.rescale_errors,
            loss=basis.loss,
        )
        self._cancelled = cancelled or (lambda: False)
        self._floor = rounding_floor(basis.data)
        self.weighted = self.basis
        """With the noise law's σ, once one is known."""
        self._found: dict[str, Suggestion] = {}
        self._unfinished: dict[str, float] = {}
        """The AICc that each had reached when its steps ran out."""
        self._curves: dict[str, Floats] = {}
        self._probes = strided(len(basis.data), _PROBES)
        with fitting_numerics():
            weights = Problem.of(self.basis).cost.weights
        self._weights = 1.0 if weights is None else weights[self._probes]

    def run(self, entries: Sequence[Entry]) -> Iterator[Ranking]:
        """One round of search for each, and more for the intricate ones if none convinces.

        A model that suits the points needs few steps, and one that does not could take any
        number. So all get few, and only the promising among the unfinished get more.
        """
        for tried, entry in enumerate(entries):
            self.enter(entry, rounds=1, steps=_FIRST_STEPS)
            yield Ranking(self.ranked(), tried, len(entries))
        for entry in self._worth_resuming(entries):
            self.enter(entry, rounds=1, steps=_FULL_STEPS)
            yield Ranking(self.ranked(), len(entries) - 1, len(entries))
        for entry in self._worth_more_search(entries):
            self.enter(entry, rounds=3, steps=_THOROUGH_STEPS)
            yield Ranking(self.ranked(), len(entries) - 1, len(entries))
            if self._convinces():
                break
        yield Ranking(self.ranked(), len(entries), len(entries))

    def enter(
        self,
        entry: Entry,
        rounds: int = 1,
        steps: float = _FULL_STEPS,
        start: Mapping[str, float] | None = None,
        equivalents: tuple[Entry, ...] = (),
        price: float = 0.0,
    ) -> Suggestion | None:
        """A model that cannot be fitted to these points, or not within the steps, is left out."""
        taken = 0
        steps *= _REFITS_FOR_THE_SCATTER if self.basis.needs_scatter else 1

        def is_over() -> bool:
            nonlocal taken
            taken += 1
            return taken > steps or self._cancelled()

        names = self.basis.model.variables
        try:
            own, units = entry.for_columns(names), self.basis.model.units
            model = parse_model(own.formula, names, units=units, measured=self._measured)
            request = replace(self.basis, model=model, start=start or {}, search_rounds=rounds)
            # A model that was built has its values, unless its x is now converted.
            if price and own.example and not model.conversion.note:
                request = replace(request, start=own.example, solver="lm")
            result = run_fit(request, cancelled=is_over)
        except InputError:
            return None
        if self._cancelled():
            raise Cancelled
        aicc, bic = self._criteria(result)
        if result.status == Status.CANCELLED:
            # One whose search has yet to end could still be the best of all.
            self._unfinished[entry.name] = aicc if result.chi2 < math.inf else -math.inf
        if result.status == Status.CANCELLED or aicc == math.inf:
            return None
        found = self._judged(Suggestion(entry, result, aicc, bic, price, math.nan, equivalents))
        known = self._found.get(entry.name)
        lead = AS_GOOD if known and known.entry.formula != entry.formula else 0.0
        if known is None or merit(found, lead) < merit(known):
            probed = model.evaluate(x_at(self.basis.data, self._probes), result.values)
            self._found[entry.name] = found
            self._curves[entry.name] = probed * self._weights
        return found

    def weigh(self, sigma: Floats | None) -> None:
        """From now on models are compared with these σ, but their fits stay as they are."""
        data, self.weighted = self.basis.data, self.basis
        if sigma is not None:
            data = replace(data, sigma=sigma, relative=data.relative or data.sigma is None)
            self.weighted = replace(self.basis, data=data)
        for name, each in self._found.items():
            self._found[name] = replace(each, **self._criteria(each.result)._asdict())
        self._found = {name: self._judged(each) for name, each in self._found.items()}

    def _criteria(self, result: FitResult) -> Criteria:
        if self.weighted is self.basis or not result.chi2 < math.inf:
            return criteria(result, self._floor)
        problem = Problem.of(
            replace(self.weighted, model=result.model), Monitor(cancelled=self._cancelled)
        )
        with fitting_numerics():
            local = from_near(problem, problem.point(result.values), tolerance=0.1, max_steps=20)[1]
        return criteria(replace(result, chi2=local.value), rounding_floor(self.weighted.data))

    def _judged(self, found: Suggestion) -> Suggestion:
        result, model = found.result, found.result.model
        names = BASELINES if found.price and free_count(result) > 2 else _baselines_under(model)
        bare = min((it.bic for it in map(self._found.get, names) if it), default=math.inf)
        needed = _SIGNAL + found.price / 2
        has_wave = any(node.op in (*WAVES, "sinc", "jinc") for node in walk(model.tree))
        if has_wave:  # Each further parameter multiplies the frequencies that were tried.
            needed += math.log(result.points) * max(free_count(result) - 3, 0)
        if has_wave or found.price:
            needed *= result.points / max(result.dof, 1)
        is_searched = bool(found.price) or not is_linear(model.expression, model.parameters)
        return replace(found, may_be_noise=is_searched and found.bic > bare - needed)

    def ranked(self) -> tuple[Suggestion, ...]:
        """Of the models that give one curve, the simplest stands for all, or else the first."""
        kept: list[Suggestion] = []
        found = self._found.values()
        for each in sorted(found, key=lambda s: (not s.is_ranked, free_count(s.result), s.price)):
            for index, other in enumerate(kept):
                if self._coincide(other, each):
                    if each.is_ranked and not each.price:
                        alike = (*other.equivalents, each.entry, *each.equivalents)
                        kept[index] = replace(other, equivalents=alike)
                    break
            else:
                kept.append(each)
        return in_order(kept)

    def _coincide(self, one: Suggestion, other: Suggestion) -> bool:
        result = one.result
        margin = _SAME_CURVE * result.chi2 / max(result.dof, 1) + self._floor
        if abs(result.chi2 - other.result.chi2) > 100 * margin:
            return False
        gap = self._curves[one.name] - self._curves[other.name]
        return float(gap @ gap) * result.points / len(gap) <= margin

    def _convinces(self) -> bool:
        best = min(self._found.values(), key=merit, default=None)
        if best is None:
            return False
        doubts = {finding.code for finding in best.result.findings}
        # Without σ, an oscillation that is sampled sparsely passes for noise about a constant.
        is_flat = not best.result.model.tree.varies
        if is_flat and best.result.error_source == ErrorSource.SCATTER:
            return False
        return doubts.isdisjoint({"poor-fit", "residual-pattern"})

    def _worth_resuming(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        reached = self._unfinished
        unfinished = [each for each in entries if each.name in reached]
        for entry in sorted(unfinished, key=lambda each: reached[each.name])[:_MOST_RESUMED]:
            best = min((s.aicc for s in self._found.values() if s.is_ranked), default=math.inf)
            if reached[entry.name] < best + (HANDICAP if self._convinces() else HOPELESS):
                yield entry

    def _worth_more_search(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that came closest, among the models with enough parameters to be missed."""
        if self._convinces():
            return []
        intricate = [each for each in entries if len(each.model.parameters) > 4]
        reached = self._unfinished | {name: each.aicc for name, each in self._found.items()}
        return sorted(intricate, key=lambda each: reached.get(each.name, math.inf))[:6]


def _baselines_under(model: Model) -> Sequence[str]:
    """Any model can be flat, and one that adds something to a line can be that line."""
    plain = [term for term in terms(model.tree) if is_linear(term, term.parameters)]
    return BASELINES if pieces.baseline_of(plain) == "line" else BASELINES[:1]
