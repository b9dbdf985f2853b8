"""Fits the whole catalogue to the data, and ranks what comes of it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvewright.analysis.comparison.criteria import criteria, free_count, rounding_floor
from curvewright.arrays import Floats
from curvewright.data.lattice import Lattice
from curvewright.errors import Cancelled, InputError
from curvewright.fitting.extremes import check_magnitudes
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import strided, x_at
from curvewright.fitting.reduction.sample import condensed
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import ErrorSource, FitError, FitResult, Status
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, pieces
from curvewright.models.measured import NOTHING_MEASURED
from curvewright.models.model import Model, parse_model
from curvewright.models.parameter_kinds import is_position
from curvewright.models.structure import is_linear, linear_exponents, linear_parameters, terms

FEWEST_POINTS = 4
HANDICAP = 6.0
"""The lead in AICc that a shaky fit needs to go before a firm one."""
RARITY = 5.0
"""The lead that a rarer model needs over an everyday law: 2 ln of prior odds of 12 to 1."""
AS_GOOD = 2.0
"""A gap in AICc that is no reason to prefer the model with more parameters."""
_SHAKY = ("barely-determined", "rival-minimum", "pole")
_SIGNAL = 10.0
"""How far a nonlinear model must bring the BIC below that of the baseline that it stands on."""
_BASELINES = ("constant", "line")
_LEAST_IMAGE = 16
"""Points along each side, from which curves of one variable are not worth trying."""
_MANY_POINTS = 1000
_SAMPLE_POINTS = 400
_FEWEST_FINALISTS, _MOST_FINALISTS = 5, 12
_HOPELESS = 40.0
"""Of AICc on the sample. All the points would only widen such a gap."""
_SAME_CURVE = 1e-3
"""The χ² between two curves that count as one: they are a thirtieth of a σ apart."""
_FIRST_STEPS, _FULL_STEPS, _THOROUGH_STEPS = 60, 1000, 2500
"""A limit on work, rather than on time, gives the same list on every computer."""
_REFITS_FOR_THE_SCATTER = 6
"""A robust fit is repeated until the scatter settles, which takes this many times the steps."""
_MOST_RESUMED = 6
_PROBES = 500
_FAR_FROM_ZERO, _FAR_FOR_A_DECAY = 50, 10
"""In widths of the range of x."""


@dataclass(frozen=True, eq=False)
class Suggestion:
    entry: Entry
    result: FitResult
    aicc: float
    delta: float = math.nan
    """Its AICc above the lowest. Below 2 is as good, and above 10 has next to no support."""
    equivalents: tuple[Entry, ...] = ()
    """The other models whose fit is the same curve."""
    may_be_noise: bool = False
    """Whether it found no more than a search through noise would, which AICc cannot know."""

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def is_ranked(self) -> bool:
        return not (self.result.failed or self.may_be_noise)

    @property
    def is_shaky(self) -> bool:
        """AICc supposes one clear minimum and a smooth curve, and flatters a fit without them."""
        return any(finding.code in _SHAKY for finding in self.result.findings)

    @property
    def is_common(self) -> bool:
        """Whether its curve is that of an everyday law, or of a model that the user has saved."""
        entries = self.entry, *self.equivalents
        return any(each.is_common or each.group == catalogue.OWN_GROUP for each in entries)


@dataclass(frozen=True, eq=False)
class Ranking:
    suggestions: tuple[Suggestion, ...]
    """Those that are ranked, from the best, and then the others."""
    tried: int
    total: int
    provisional: bool = False
    """Whether these are fits of a sample, and not yet of the points themselves."""


def suggest(basis: FitRequest, cancelled: CancelFlag | None = None) -> Iterator[Ranking]:
    """The ranking after each model. Of ``basis``, only the points, their errors and the names and
    units of the columns count. Raises ``FitError`` and ``Cancelled``.
    """
    if len(basis.data) < FEWEST_POINTS:
        raise FitError(f"It takes at least {FEWEST_POINTS} points to tell models apart.")
    check_magnitudes(basis.data)
    entries = [each.for_units(basis.model.units) for each in _candidates(basis)]
    x = basis.data.x[0]
    if len(basis.data.x) == 1:
        start, end = float(np.fmin.reduce(x)), float(np.fmax.reduce(x))
        entries = [form for each in entries for form in _forms_of(each, start, end - start)]
    real = _Contest(basis, cancelled)
    if len(basis.data) <= _MANY_POINTS or basis.model.measured.is_complex:
        yield from real.run(entries)
        return
    with fitting_numerics():
        cost = Problem.of(real.basis, Monitor(cancelled=cancelled)).cost
        sample = FitRequest(basis.model, condensed(cost, _SAMPLE_POINTS))
    screening, total = _Contest(sample, cancelled), len(entries) + _MOST_FINALISTS
    screened = [each for each in entries if all(each.model.permits)]
    for ranking in screening.run(screened):
        yield replace(ranking, total=total, provisional=True)
    finalists = [
        each
        for place, each in enumerate(screening.ranked()[:_MOST_FINALISTS])
        if place < _FEWEST_FINALISTS or each.delta < _HOPELESS
    ]
    for entry in entries:
        if entry.name in _BASELINES or entry not in screened:
            real.enter(entry, rounds=1)
    for place, each in enumerate(finalists, 1):
        real.enter(each.entry, rounds=1, start=each.result.values, equivalents=each.equivalents)
        yield Ranking(real.ranked(), total - len(finalists) + place - 1, total)
    yield Ranking(real.ranked(), total, total)


def _candidates(basis: FitRequest) -> list[Entry]:
    """The constant, which cannot fail, comes first, and then the quickest to fit."""

    def searched(entry: Entry) -> int:
        model = entry.model
        return len(model.parameters) - len(linear_parameters(model.expression, model.parameters))

    if basis.model.measured.is_complex:
        return sorted((it for it in catalogue.built_in() if it.measured.is_complex), key=searched)
    variables = basis.model.variables
    offered = [each for each in catalogue.curves() if each.is_suggested]
    if len(variables) == 2:
        lattice = Lattice.of(*basis.data.x[:2])
        if lattice and min(lattice.shape) >= _LEAST_IMAGE:
            offered = [each for each in offered if each.name in _BASELINES]
        offered += [each for each in catalogue.built_in() if each.variables[1:]]
    own = (each for each in catalogue.saved() if len(each.variables) <= len(variables))
    entries = sorted((*offered, *own), key=searched)
    if len(variables) > 1:
        entries.insert(1, catalogue.linear(variables))
    return entries


def _forms_of(entry: Entry, start: float, span: float) -> list[Entry]:
    """Far from zero, as in Unix time, x counts from its start unless the model marks a place.

    No float could otherwise hold the coefficients of a cubic, or the amplitude of a decay. The
    simplest laws are also tried as written, since zero may mean something, as it does in kelvin.
    """
    model = entry.model
    far = (_FAR_FOR_A_DECAY if linear_exponents(model.tree) else _FAR_FROM_ZERO) * span
    if not 0 < far < abs(start) or entry.x_unit:
        return [entry]
    if any(is_position(model, name) == 0 for name in model.parameters):
        return [entry]
    shifted = catalogue.rename_in_formula(entry.formula, {"x": pieces.distance_from(start, span)})
    forms = [replace(entry, formula=shifted)]
    return [*forms, entry] if len(model.parameters) <= 2 else forms


class _Contest:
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
        self._baseline_bics: dict[str, float] = {}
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
        rounds: int,
        steps: float = math.inf,
        start: Mapping[str, float] | None = None,
        equivalents: tuple[Entry, ...] = (),
    ) -> None:
        """A model that cannot be fitted to these points, or not within the steps, is left out."""
        taken = 0
        steps *= _REFITS_FOR_THE_SCATTER if self.basis.needs_scatter else 1

        def is_over() -> bool:
            nonlocal taken
            taken += 1
            return taken > steps or self._cancelled()

        names = self.basis.model.variables
        try:
            formula, units = entry.for_columns(names).formula, self.basis.model.units
            model = parse_model(formula, names, units=units, measured=self._measured)
            request = replace(self.basis, model=model, start=start or {}, search_rounds=rounds)
            result = run_fit(request, cancelled=is_over)
        except InputError:
            return
        if self._cancelled():
            raise Cancelled
        aicc, bic = criteria(result, self._floor)
        if result.status == Status.CANCELLED:
            # One whose search has yet to end could still be the best of all.
            self._unfinished[entry.name] = aicc if result.chi2 < math.inf else -math.inf
        if result.status == Status.CANCELLED or aicc == math.inf:
            return
        if entry.name in _BASELINES:
            self._baseline_bics[entry.name] = bic
        is_searched = not is_linear(model.expression, model.parameters)
        bare = min(self._baseline_bics.get(name, math.inf) for name in _baselines_under(model))
        may_be_noise = is_searched and bic > bare - _SIGNAL
        found = Suggestion(entry, result, aicc, math.nan, equivalents, may_be_noise)
        known = self._found.get(entry.name)
        lead = AS_GOOD if known and known.entry.formula != entry.formula else 0.0
        if known is None or _merit(found, lead) < _merit(known):
            probed = model.evaluate(x_at(self.basis.data, self._probes), result.values)
            self._found[entry.name] = found
            self._curves[entry.name] = probed * self._weights

    def ranked(self) -> tuple[Suggestion, ...]:
        """Of the models that give one curve, the simplest stands for all, or else the first."""
        kept: list[Suggestion] = []
        found = self._found.values()
        for each in sorted(found, key=lambda s: (not s.is_ranked, free_count(s.result))):
            for index, other in enumerate(kept):
                if self._coincide(other, each):
                    if each.is_ranked:
                        alike = (*other.equivalents, each.entry, *each.equivalents)
                        kept[index] = replace(other, equivalents=alike)
                    break
            else:
                kept.append(each)
        kept = _simplest_first(sorted(kept, key=_standing))
        lowest = min((each.aicc for each in kept if each.is_ranked), default=math.nan)
        return tuple(replace(each, delta=each.aicc - lowest) for each in kept)

    def _coincide(self, one: Suggestion, other: Suggestion) -> bool:
        result = one.result
        margin = _SAME_CURVE * result.chi2 / max(result.dof, 1) + self._floor
        if abs(result.chi2 - other.result.chi2) > 100 * margin:
            return False
        gap = self._curves[one.name] - self._curves[other.name]
        return float(gap @ gap) * result.points / len(gap) <= margin

    def _convinces(self) -> bool:
        best = min(self._found.values(), key=_merit, default=None)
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
            if reached[entry.name] < best + (HANDICAP if self._convinces() else _HOPELESS):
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
    return _BASELINES if pieces.baseline_of(plain) == "line" else _BASELINES[:1]


def _simplest_first(ordered: list[Suggestion]) -> list[Suggestion]:
    """Of those that are as good as the best, the one with the fewest parameters leads. A rare
    model that is both simpler and better than that one needs no further lead.
    """
    close = [
        each
        for each in ordered
        if each.is_ranked and _standing(each)[1] < _standing(ordered[0])[1] + AS_GOOD
    ]
    if not close:
        return ordered
    simplest = min(close, key=lambda each: free_count(each.result))
    better = (each for each in ordered if _merit(each) < _merit(simplest))
    leader = min([simplest, *better], key=lambda each: free_count(each.result))
    return sorted(ordered, key=lambda each: each is not leader)


def _standing(suggestion: Suggestion) -> tuple[bool, float]:
    return _merit(suggestion, 0.0 if suggestion.is_common else RARITY)


def _merit(suggestion: Suggestion, lead: float = 0.0) -> tuple[bool, float]:
    handicap = HANDICAP if suggestion.is_shaky else 0.0
    return not suggestion.is_ranked, suggestion.aicc + handicap + lead
