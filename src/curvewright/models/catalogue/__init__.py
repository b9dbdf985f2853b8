"""Named models: those that ship with the program, and those that the user has saved."""

import difflib
import json
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from curvewright.arrays import Floats
from curvewright.data import scales
from curvewright.errors import InputError
from curvewright.files import replacing, user_folder
from curvewright.models.catalogue import baselines, families
from curvewright.models.language import circuits, rewriting
from curvewright.models.language.tokens import FormulaError, identifier, tokenize
from curvewright.models.measured import NOTHING_MEASURED, Measured
from curvewright.models.model import Model, parse_model
from curvewright.models.units.conversions import NO_UNITS, Units
from curvewright.resources import resource

_Value = TypeVar("_Value")
OWN_GROUP = "My models"
_REGRESSION = "Regression"
_CONVERSIONS = {
    "kelvin": (
        ("°C", scales.CELSIUS, "(x + 273.15)"),
        ("°F", scales.FAHRENHEIT, "((x + 459.67)/1.8)"),
        ("mK", "mK", "(x/1000)"),
        ("1/K", r"1? ?/ ?K|K(?:\^?[-−]1|⁻¹)", "(1/x)"),
    ),
    scales.CELSIUS: (
        ("kelvin", "K", "(x - 273.15)"),
        (scales.FAHRENHEIT, scales.FAHRENHEIT, "((x - 32)/1.8)"),
    ),
    "Hz": (
        ("mHz", "mHz", "(x/1000)"),
        ("kHz", "[kK][Hh]z", "(1000*x)"),
        ("MHz", "MHz", "(1e6*x)"),
        ("GHz", "GHz", "(1e9*x)"),
        ("rad/s", r"rad(?: ?/ ?s(?:ec)?|[ ·]s(?:\^?-1|⁻¹))", "(x/(2*pi))"),
    ),
    "degrees": (("radians", scales.RADIANS, "(x*180/pi)"),),
    "nm": (
        ("µm", r"[µμu]m|microns?", "(1000*x)"),
        ("mm", "mm", "(1e6*x)"),
        ("cm", "cm", "(1e7*x)"),
        ("m", "m", "(1e9*x)"),
        ("Å", r"[Å\u212bA]|(?i:angstroms?)", "(x/10)"),
    ),
}
"""For each unit that a law may need: the other units, their spellings, and what converts them."""
_FILLERS = {"s", "of", "the", "law", "curve", "fit", "model", "equation", "function", "plot"}


@dataclass(frozen=True)
class EquivalentForm:
    """Other values for the same curve, which are the ones meant ``when`` a comparison holds."""

    when: str
    values: Mapping[str, str]
    """A formula of the present values, for each parameter that changes."""


@dataclass(frozen=True)
class Entry:
    """A formula in ``x``, with what a person needs in order to recognise and read it."""

    name: str
    title: str
    group: str
    formula: str
    meanings: Mapping[str, str] = field(default_factory=dict)
    example: Mapping[str, float] = field(default_factory=dict)
    """Values that show the typical shape over ``x_range``. The search never sees them."""
    x_range: tuple[float, float] = (0.0, 10.0)
    keywords: str = ""
    derived: Mapping[str, str] = field(default_factory=dict)
    """Formulas of the parameters that people usually quote, such as the half-life."""
    x_unit: str = ""
    """The unit that x must have, if the formula holds in only one. The title names it too."""
    is_common: bool = False
    """Whether it is one of the everyday laws, which the suggestions favour."""
    angular: Mapping[str, str] = field(default_factory=dict)
    """The derived quantities that differ if x is an angular frequency."""
    is_amplitude: bool = False
    """Whether it gives an amplitude, and so has a form for a Y column in decibels."""
    equivalent_forms: tuple[EquivalentForm, ...] = ()
    constants: tuple[str, ...] = ()
    """Parameters that the experimenter sets for each curve, such as a dose, and no fit finds."""
    shared: tuple[str, ...] = ()
    """Parameters that are the same in curves which differ only in those constants."""
    aliases: tuple[str, ...] = ()
    """Other names that it answers to."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Of the parameters whose unit is set by a number in the formula, such as the gas constant."""
    is_suggested: bool = True
    """False if it needs a constant, repeats another's curve, or suits one field only."""
    baseline: tuple[str, ...] = ()
    """The parameters that are 0 when the baseline is switched off."""
    positive: tuple[str, ...] = ()
    """Parameters that mean nothing below 0, where the search therefore does not look."""
    headline: str = ""
    """The parameter or derived quantity that its users are after, if there is a clear one."""

    def without_baseline(self) -> "Entry":
        zeroed = {k: baselines.zeroed(text, self.baseline) for k, text in self.derived.items()}
        return replace(
            self,
            name=self.name + baselines.SUFFIX,
            aliases=(),
            title=f"{self.title}, no baseline",
            formula=baselines.zeroed(self.formula, self.baseline),
            derived=zeroed,
            baseline=(),
        )._without(self.baseline)

    def _without(self, names: Collection[str]) -> "Entry":
        """For a formula in which these are parameters no more. What rests on them goes too."""
        gone = set(names)
        for label, formula in self.derived.items():
            if not gone.isdisjoint(re.findall(r"\w+", formula)):
                gone.add(label)

        def kept(each: Mapping[str, _Value]) -> dict[str, _Value]:
            return {name: it for name, it in each.items() if name not in gone}

        return replace(
            self,
            meanings=kept(self.meanings),
            example=kept(self.example),
            derived=kept(self.derived),
            constants=tuple(name for name in self.constants if name not in gone),
        )

    def thumbnail(self, points: int = 160) -> tuple[Floats, Floats]:
        model = parse_model(self.formula)
        x = np.linspace(*self.x_range, points)
        return x, model.evaluate([x], [self.example.get(name, 1.0) for name in model.parameters])

    def matches(self, query: str) -> bool:
        """Each word must occur. A short one must begin a word, or RC would find the arctangent."""
        names = self.name, *self.aliases, self.title, self.group
        about = " ".join((*names, self.keywords, *self.derived))
        text, words = " " + " ".join(_words(about)), _words(query)
        telling = [word for word in words if word not in _FILLERS] or words
        return all((f" {word}" if len(word) < 4 else word) in text for word in telling)

    def for_units(self, units: Units) -> "Entry":
        """Any formula converts °C and °F as it is fitted, so they need no form of their own."""
        unit = units.of_variable(0)
        is_converted = self.x_unit == "kelvin" and unit in (scales.CELSIUS, scales.FAHRENHEIT)
        entry = self if is_converted else self.for_unit(unit)
        return entry._in_decibels() if scales.is_decibels(units.y) else entry

    def _in_decibels(self) -> "Entry":
        if not self.is_amplitude:
            return self
        formula, title = f"20*log10({self.formula})", f"{self.title}, in dB"
        return replace(self, formula=formula, title=title, is_amplitude=False)

    def for_unit(self, unit: str) -> "Entry":
        """A law that needs kelvin, say, written for an X column in °C."""
        scale = scales.temperature_scale(unit) if self.x_unit in ("kelvin", scales.CELSIUS) else ""
        unit = scale or scales.standard_spelling(unit)
        for name, spellings, conversion in _CONVERSIONS.get(self.x_unit, ()):
            if unit == name or re.fullmatch(spellings, unit):
                formula = rename_in_formula(self.formula, {"x": conversion})
                title = self.title.replace(self.x_unit, name)
                return replace(self, formula=formula, title=title, x_unit=name)
        return self

    def as_written(self, formula: str) -> "Entry":
        """The form, of those for each unit, that this formula was made from."""
        return next((each for each in self.in_every_unit() if each.formula == formula), self)

    def in_every_unit(self) -> list["Entry"]:
        others = [self.for_unit(name) for name, *_ in _CONVERSIONS.get(self.x_unit, ())]
        return [self, *others, *([self._in_decibels()] if self.is_amplitude else [])]

    def for_data(self, x: Floats, *, penalised: bool = False) -> "Entry":
        """A polynomial or a Fourier series, written to suit these values of the first X."""
        match families.member(self.name):
            case ("poly", degree) if self.name.startswith("poly"):
                return replace(self, formula=families.polynomial_on(degree, x, penalised=penalised))
            case ("fourier", harmonics):
                return replace(self, formula=families.fourier_on(harmonics, x))
        return self

    def for_columns(self, columns: Sequence[str]) -> "Entry":
        """The entry with no parameter named like an X column, which would make it a variable.

        That is just what a constant needs, such as the I of a long table of rates.
        """
        if self.name == families.LINEAR and columns:
            return linear(columns)
        parameters = parse_model(self.formula).parameters
        taken = [identifier(column) for column in columns]
        renames = {"x": taken[0]} if len(taken) > 1 else {}
        measured = set(self.constants).intersection(taken[1:])
        for name in set(parameters).intersection(taken) - measured:
            spares = (f"{name}_{suffix}" for suffix in range(1, len(parameters) + len(taken) + 2))
            renames[name] = next(each for each in spares if each not in (*parameters, *taken))
        return (self._without(measured) if measured else self).renamed(renames)

    def renamed(self, renames: Mapping[str, str]) -> "Entry":
        if not renames:
            return self
        return replace(
            self,
            formula=rename_in_formula(self.formula, renames),
            meanings={renames.get(name, name): text for name, text in self.meanings.items()},
            example={renames.get(name, name): value for name, value in self.example.items()},
            derived={key: rename_in_formula(text, renames) for key, text in self.derived.items()},
            angular={key: rename_in_formula(text, renames) for key, text in self.angular.items()},
            constants=tuple(renames.get(name, name) for name in self.constants),
            shared=tuple(renames.get(name, name) for name in self.shared),
            positive=tuple(renames.get(name, name) for name in self.positive),
            headline=renames.get(self.headline, self.headline),
            units={renames.get(name, name): unit for name, unit in self.units.items()},
        )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def rename_in_formula(text: str, renames: Mapping[str, str]) -> str:
    for token in reversed(tokenize(text, renames)):
        if token.kind == "name" and token.text in renames:
            gap = " " if text[: token.start][-1:].isalpha() else ""
            text = text[: token.start] + gap + renames[token.text] + text[token.end :]
    return text


@cache
def built_in() -> tuple[Entry, ...]:
    tables = tomllib.loads(resource("catalogue.toml").read_text(encoding="utf-8"))
    return tuple(
        Entry(
            name,
            table["title"],
            table["group"],
            table["formula"],
            {key: meaning for key, (_, meaning) in table["parameters"].items()},
            {key: float(value) for key, (value, _) in table["parameters"].items()},
            tuple(table.get("x", (0.0, 10.0))),
            table.get("keywords", ""),
            table.get("derived", {}),
            table.get("x_unit", ""),
            table.get("common", False),
            table.get("angular", {}),
            table.get("amplitude", False),
            tuple(EquivalentForm(each.pop("when"), each) for each in table.get("equivalent", ())),
            tuple(table.get("constants", ())),
            tuple(table.get("shared", ())),
            tuple(table.get("aliases", ())),
            table.get("units", {}),
            table.get("suggest", "constants" not in table),
            tuple(table.get("baseline", ())),
            tuple(table.get("positive", ())),
            table.get("headline", ""),
        )
        for name, table in tables.items()
    )


def with_baseline_switched(entry: Entry) -> Entry | None:
    if entry.baseline:
        return entry.without_baseline()
    full = entry.name.removesuffix(baselines.SUFFIX)
    return find(full) if full != entry.name and entry.group != OWN_GROUP else None


@lru_cache(maxsize=256)
def entry_of(model: Model) -> Entry | None:
    """The built-in entry that has the model's very formula, in the model's names."""
    if circuit := circuits.behind(model.text):
        return _circuit_entry(circuit, model.units.y)
    names = {identifier(name) for name in model.variables}
    known = names.union(model.parameters)
    # Rewriting an entry for the columns is slow, so one with other names is passed over.
    whole = [each for each in built_in() if known.union(each.baseline).issuperset(each.meanings)]
    bare = [each.without_baseline() for each in whole if each.baseline]
    for entry in (form for each in (*whole, *bare) for form in each.in_every_unit()):
        if len(names) > 1 or names.intersection(entry.meanings):
            entry = entry.for_columns(model.variables)
        if entry.formula == model.text:
            return entry
    return None


def _circuit_entry(circuit: circuits.Circuit, y_unit: str) -> Entry:
    text, meanings = circuits.as_text(circuit), circuits.meanings_of(circuit)
    plain = Entry("circuit", "Equivalent circuit", "", text, meanings)
    entry = next((each for each in built_in() if each.formula == text), plain)
    return replace(
        entry,
        derived={**circuits.time_constants_of(circuit), **entry.derived},
        units=circuits.units_of(circuit, y_unit),
        positive=tuple(meanings),
    )


def require_constants(model: Model, given: Collection[str]) -> None:
    """Raises ``InputError`` if one has no value, since any would fit as well as the true one."""
    entry = entry_of(model)
    if entry and (name := next((each for each in entry.constants if each not in given), None)):
        raise InputError(
            f"Give {name}, the {entry.meanings[name]}. Lock it at its value, or give each "
            f"curve its own, in a column “{name}” or in a header such as “{name} = 5”."
        )


def polynomial(degree: int) -> Entry:
    shape = np.polynomial.Chebyshev.basis(degree).convert(kind=np.polynomial.Polynomial)
    return Entry(
        f"poly{degree}",
        f"Polynomial of degree {degree}",
        "Polynomials",
        families.powers(degree),
        {f"c{n}": f"coefficient of x^{n}" for n in range(degree + 1)},
        {f"c{n}": float(value) for n, value in enumerate(shape.coef)},
        (-1.0, 1.0),
        keywords="any degree order regression",
    )


def fourier(harmonics: int, *, fitted_period: bool = False) -> Entry:
    meanings, square_wave = {"a0": "mean level"}, {"a0": 0.0}
    for n in range(1, harmonics + 1):
        meanings |= {f"a{n}": f"cosine of harmonic {n}", f"b{n}": f"sine of harmonic {n}"}
        square_wave |= {f"a{n}": 0.0, f"b{n}": n % 2 / n}
    count = "1 harmonic" if harmonics == 1 else f"{harmonics} harmonics"
    return Entry(
        f"harmonics{harmonics}" if fitted_period else f"fourier{harmonics}",
        f"Periodic, with {count}" if fitted_period else f"Fourier series, {count}",
        _REGRESSION,
        families.fourier(harmonics, "P" if fitted_period else "10"),
        meanings | {"P": "period"} if fitted_period else meanings,
        square_wave | {"P": 4.0},
        keywords="fourier series harmonics periodic trigonometric",
    )


def linear(columns: Sequence[str]) -> Entry:
    terms = families.linear_terms(columns)
    return Entry(
        families.LINEAR,
        "Linear in all X columns",
        _REGRESSION,
        families.linear_in(columns),
        {
            name: f"slope along {c}" if c else "value where every X is 0"
            for c, name in terms.items()
        },
        keywords="multiple multivariate features plane ridge lasso",
        is_common=True,
    )


@cache
def _family_samples() -> tuple[Entry, ...]:
    any_degree = replace(polynomial(5), group=_REGRESSION)
    return any_degree, fourier(3), fourier(3, fitted_period=True), linear(["x"])


def entries() -> tuple[Entry, ...]:
    """Everything to offer in a list, with the user's own models first."""
    return (*saved(), *built_in(), *_family_samples())


def find(name: str) -> Entry | None:
    key = _key(name)
    if key == families.LINEAR:
        return linear(["x"])
    if key[-1:].isdigit() and (member := families.member(key)):
        family, number = member
        if number > (most := families.MOST_OF[family]):
            limit = f"degree {most}" if family == "poly" else f"{most} harmonics"
            noun = "A polynomial" if family == "poly" else "This series"
            raise FormulaError(f"{noun} may have {limit} at most.", 0, len(name))
        if family == "poly":
            return polynomial(number)
        return fourier(number, fitted_period=family == "harmonics")
    # The user's own come first, since the catalogue may have gained the name since they took it.
    for entry in (*saved(), *built_in()):
        if key in (entry.name, *entry.aliases):
            return entry
    stem = key.removesuffix(baselines.SUFFIX)
    whole = None if stem.endswith(baselines.SUFFIX) or stem == key else find(stem)
    return whole.without_baseline() if whole and whole.baseline else None


def depends_on_data(text: str) -> bool:
    member = len(text) < 40 and families.member(key := _key(text))
    return bool(member) and key.startswith(("poly", "fourier"))


def resolve(
    text: str,
    columns: Sequence[str],
    x: Floats | None = None,
    *,
    penalised: bool = False,
    units: Units = NO_UNITS,
    measured: Measured = NOTHING_MEASURED,
) -> Model:
    """The model that a catalogue name or a formula stands for. Raises ``FormulaError``.

    See ``Entry.for_data`` for ``x``, and ``Entry.for_units`` for ``units``.
    """
    if families.is_basis(text):
        text = families.from_basis(text, columns)
    looks_like_name = re.fullmatch(r"\s*\d?[^\W\d][\w -]+", text) is not None
    if looks_like_name and (entry := find(text)):
        entry = entry if x is None else entry.for_data(x, penalised=penalised)
        text = entry.for_units(units).for_columns(columns).formula
    elif looks_like_name and (entry := find(_key(text).removesuffix(baselines.SUFFIX))):
        message = f"The model “{entry.name}” has no baseline to switch off."
        raise FormulaError(message, 0, len(text), entry.name)
    model = parse_model(text, tuple(columns), True, units, measured)
    if looks_like_name and not model.tree.varies and any(len(p) > 3 for p in model.parameters):
        known = [entry.name for entry in entries()]
        if close := difflib.get_close_matches(_key(text), known, 1, 0.7):
            message = f"There is no model “{text}”. Did you mean {close[0]}?"
            raise FormulaError(message, 0, len(text), close[0])
    return model


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


def _saved_path() -> Path:
    return user_folder() / "models.json"


def saved() -> tuple[Entry, ...]:
    """The user's own models. A damaged file lists none, and ``save`` will not overwrite it."""
    try:
        return _read_saved()
    except InputError:
        return ()


def _read_saved() -> tuple[Entry, ...]:
    path = _saved_path()
    try:
        return tuple(
            Entry(
                _key(title),
                title,
                OWN_GROUP,
                parse_model(record["formula"]).text,
                example={name: float(value) for name, value in record["example"].items()},
                x_range=(float(record["x"][0]), float(record["x"][1])),
            )
            for title, record in json.loads(path.read_bytes()).items()
        )
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"Your saved models in {path} cannot be read: {error}") from error


def save(
    title: str, model: Model, example: Mapping[str, float], x_range: tuple[float, float]
) -> Entry:
    """Adds or replaces one of the user's own models."""
    title = title.strip()
    if not title:
        raise InputError("Give the model a name.")
    if (existing := find(title)) and existing.group != OWN_GROUP:
        raise InputError(f"The catalogue already has a model called “{title}”.")
    if len(model.variables) > 1:
        raise InputError("Only a model of one variable can be saved to the catalogue.")
    formula = rewriting.renamed(model, dict.fromkeys(model.spellings, "x"), ["x"])
    entry = Entry(_key(title), title, OWN_GROUP, formula, example=dict(example), x_range=x_range)
    _write_saved([*(each for each in _read_saved() if each.name != entry.name), entry])
    return entry


def forget(name: str) -> None:
    _write_saved([entry for entry in _read_saved() if entry.name != name])


def _write_saved(own: Sequence[Entry]) -> None:
    records = {
        entry.title: {"formula": entry.formula, "example": entry.example, "x": entry.x_range}
        for entry in own
    }
    user_folder().mkdir(parents=True, exist_ok=True)
    with replacing(_saved_path()) as file:
        file.write(json.dumps(records, indent=1).encode())
