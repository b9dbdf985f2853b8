"""Experiments as a biochemist would run them, for the catalogue's models."""

import zlib

import numpy as np
from scipy.optimize import least_squares

import curvewright
from curvewright.models import catalogue
from curvewright.models.model import parse_model

_BEYOND_ONE_CURVE = {"association": ("koff",), "mixed-inhibition": ("Ki", "Kiu")}


def held(entry, truth):
    """The constants, and what only curves at several of their values could tell."""
    others = ("Ki",) if "I" in entry.constants else ()
    names = *entry.constants, *_BEYOND_ONE_CURVE.get(entry.name, others)
    return {name: truth[name] for name in names}


class Experiment:
    """Draws one: its scales, its true values, and its curves, each at constants of its own."""

    def __init__(self, name, seed, poor=False):
        """A poor one lacks the last quarter of its points, and has twice the noise."""
        self.entry = catalogue.find(name)
        self.model = parse_model(self.entry.formula)
        self.random = np.random.default_rng([zlib.crc32(name.encode()), seed])
        self.conc = 10.0 ** self.random.choice([-9, -6, -3, 0, 1, 3]) * self.between(1, 10)
        self.time = self.random.choice([1, 60, 3600]) * self.between(0.5, 2)
        self.signal = self.random.choice([1e-3, 1, 100, 5e4]) * self.between(0.5, 2)
        self.constants = [{}]
        x, self.truth = _DESIGNS[name](self)
        x = np.sort(x)[: len(x) - len(x) // 4] if poor else x
        self.x = np.repeat(x, self.random.choice([1, 2, 3]) if len(x) < 30 else 1)
        clean = [self.curve(self.truth | each) for each in self.constants]
        noise = self.between(0.01, 0.05) * (2 if poor else 1) * np.ptp(clean)
        self.ys = [self.random.normal(each, noise) for each in clean]

    def between(self, low, high):
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def curve(self, values):
        return self.model.evaluate([self.x], values)

    def doses(self, decades=4.0, zero=True, fewest=7):
        """A series of dilutions about ``conc``, which is not in its middle."""
        steps = np.linspace(-decades / 2, decades / 2, self.random.integers(fewest, fewest + 5))
        series = self.conc * 10 ** (steps + self.random.uniform(-0.12, 0.12) * decades)
        return np.r_[0, series] if zero else series

    def levels(self, low, high):
        return {low: self.signal * self.random.uniform(0, 0.3), high: self.signal}

    def fitted(self):
        """With no starting values. A result for each curve."""
        name, shared = self.entry.name, self.entry.shared
        if len(self.constants) == 1:
            return [curvewright.fit(name, self.x, self.ys[0], fixed=self.constants[0])]
        runs = [
            {"x": self.x, "y": y, "fixed": own}
            for y, own in zip(self.ys, self.constants, strict=True)
        ]
        return list(curvewright.fit_global(name, runs, shared).results.values())

    def residuals(self, each_values):
        return np.concatenate(
            [self.curve(v) - y for v, y in zip(each_values, self.ys, strict=True)]
        )

    def reference(self):
        """SciPy's values when it starts at the truth, and their sum of squares."""
        names, scale = list(self.truth), np.array(list(self.truth.values()))

        def values(shares):
            return dict(zip(names, shares * scale, strict=True))

        def residuals(shares):
            return self.residuals([values(shares) | own for own in self.constants]) / size

        size = np.ptp(self.ys)
        found = least_squares(residuals, np.ones(len(names)), xtol=1e-12, ftol=1e-12)
        return values(found.x), 2 * found.cost * size**2

    def excess(self, results):
        """How far the fit's χ² lies above SciPy's, where 1 is one standard deviation."""
        ours = self.residuals([each.values for each in results])
        least = self.reference()[1]
        return (ours @ ours - least) / (least / (len(ours) - len(self.truth)))


def _inhibition(e):
    ki = e.conc * e.between(1e-3, 10)
    e.constants = [{"I": ki * each} for each in (0, 0.7, 2, 6)]
    other = {"Kiu": ki * e.between(0.3, 5)} if "Kiu" in e.entry.meanings else {}
    return e.doses(2, zero=False, fewest=6), {"Vmax": e.signal, "Km": e.conc, "Ki": ki} | other


def _kcat(e):
    e.constants = [{"E": (enzyme := e.conc * e.between(1e-5, 1e-2))}]
    return e.doses(2, fewest=6), {"kcat": e.signal / enzyme, "Km": e.conc}


def _substrate_inhibition(e):
    ratio = e.between(2, 8)
    return e.doses(3), {"Vmax": e.signal, "Km": e.conc / ratio, "Ki": e.conc * ratio}


def _morrison(e):
    e.constants = [{"E": e.conc}]
    return e.doses(2.5, fewest=9), {"v0": e.signal, "Ki": e.conc * e.between(0.03, 2)}


def _depletion(e):
    e.constants = [{"P": e.conc}]
    truth = e.levels("c", "A") | {"Kd": e.conc * e.between(0.03, 2)}
    return e.doses(2.5, fewest=9), truth | {"A": truth["A"] * e.random.choice([1, -0.2])}


def _one_site_total(e):
    x = e.doses(2.5, fewest=9)
    return x, e.levels("c", "Bmax") | {"Kd": e.conc, "NS": e.signal / x[-1] * e.between(0.2, 2)}


def _two_sites(e):
    apart, sizes = e.between(5, 20), {"Bmax1": e.signal, "Bmax2": e.signal * e.between(0.5, 3)}
    return e.doses(5, fewest=12), sizes | {"Kd1": e.conc / apart, "Kd2": e.conc * apart}


def _cheng_prusoff(e):
    e.constants = [{"L": 3.0, "Kd": 2.0}]
    return e.doses(), e.levels("Bottom", "Top") | {"Ki": e.conc / 2.5}


def _two_site_competition(e):
    apart, sizes = e.between(5, 30), e.levels("Bottom", "B1") | {"B2": e.signal * e.between(0.4, 2)}
    return e.doses(6, fewest=12), sizes | {"IC50_1": e.conc / apart, "IC50_2": e.conc * apart}


def _dose_response(low, high, middle, falls=False):
    def design(e):
        levels = e.levels(*((high, low) if falls and e.random.random() < 0.5 else (low, high)))
        return e.doses(), levels | {middle: e.conc, "n": e.between(0.6, 2.5)}

    return design


def _on_log_dose(plain):
    """The zero dose stays in, at minus infinity."""

    def design(e):
        x, truth = plain(e)
        logs = {f"log{name}": np.log10(it) for name, it in truth.items() if "C50" in name}
        with np.errstate(divide="ignore"):
            return np.log10(x), {name: it for name, it in truth.items() if "C50" not in name} | logs

    return design


def _five_parameters(e):
    levels = e.levels(*(("y0", "y1") if e.random.random() < 0.7 else ("y1", "y0")))
    shape = {"EC50": e.conc, "n": e.between(0.9, 2), "s": e.between(0.4, 2.5)}
    return e.doses(fewest=10), levels | shape


def _association(e):
    koff, count = 1 / e.time, 16 if "t0" not in e.entry.meanings else 120
    e.constants = [{"L": e.conc * each} for each in (0.3, 1, 3, 9)]
    washed = {"t0": e.time * e.random.uniform(1, 2)} if count > 16 else {}
    truth = {"Bmax": e.signal, "koff": koff, "kon": koff / e.conc} | washed
    return np.linspace(0, (4 if washed else 2.5) * e.time, count), truth


def _dissociation(e):
    return np.linspace(0, e.between(2, 6) * e.time, 9), e.levels("NS", "B0") | {"koff": 1 / e.time}


def _melting(e):
    x = np.arange(25, 95.1, e.random.choice([0.5, 2, 5]))
    return x, e.levels("y0", "y1") | {"Tm": e.random.uniform(42, 75), "w": e.between(1.5, 5)}


def _sloping_baselines(e, span):
    sign = e.random.choice([1, -1])
    slopes = {name: e.signal / span * e.random.uniform(-0.3, 0.3) for name in ("aN", "aU")}
    levels = e.levels(*e.random.permutation(["yN", "yU"]).tolist())
    return {name: sign * it for name, it in levels.items()} | slopes


def _thermal_unfolding(e):
    own = {"dH": e.between(200, 600), "Tm": e.random.uniform(45, 68)}
    return np.arange(20, 90.1, e.random.choice([0.5, 1, 2])), _sloping_baselines(e, 90) | own


def _chemical_denaturation(e):
    m, unit = e.between(4, 12), e.random.choice([1, 1000])
    own = {"m": m / unit, "dG": m * e.random.uniform(2.8, 5.2)}
    return np.linspace(0, 8 * unit, 30), _sloping_baselines(e, 8 * unit) | own


def _pka(e):
    levels = e.levels(*e.random.permutation(["yA", "yB"]).tolist())
    return np.linspace(3, 11, 9), levels | {"pKa": e.random.uniform(5, 9)}


_SAMPLING = np.array([0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])


def _dosed(e):
    e.constants = [{"Dose": (dose := e.between(0.1, 1e4))}]
    return {"V": dose / e.signal, "ke": e.between(0.06, 0.3) / e.time}


def _oral(e):
    truth = _dosed(e)
    truth["ka"] = truth["ke"] * e.between(2, 20)
    if "lag" not in e.entry.meanings:
        return np.r_[0, _SAMPLING] * e.time, truth
    return np.r_[0, _SAMPLING, 0.75, 1.5] * e.time, truth | {"lag": e.between(0.3, 1.2) * e.time}


def _two_compartments(e):
    one = _dosed(e)
    slow = {"B": e.between(0.3, 1) / one["V"], "beta": one["ke"] / 2}
    fast = {"A": 1 / one["V"], "alpha": e.between(1, 3) / e.time}
    return np.r_[0.08, _SAMPLING] * e.time, fast | slow


def _growth(levels):
    def design(e):
        x = np.linspace(0, 24, e.random.choice([13, 25, 97])) * e.time
        rate = e.between(0.9, 2) if "log" in e.entry.name.split("-") else e.between(0.45, 1.2)
        return x, levels(e) | {"mu": rate / e.time, "lag": e.random.uniform(2, 7) * e.time}

    return design


_DESIGNS = {
    "michaelis-menten": lambda e: (e.doses(2, fewest=6), {"Vmax": e.signal, "Km": e.conc}),
    "kcat": _kcat,
    **{
        f"{kind}-inhibition": _inhibition
        for kind in ("competitive", "non-competitive", "uncompetitive", "mixed")
    },
    "substrate-inhibition": _substrate_inhibition,
    "morrison": _morrison,
    "one-site": lambda e: (e.doses(2, fewest=6), {"Bmax": e.signal, "Kd": e.conc}),
    "one-site-total": _one_site_total,
    "two-sites": _two_sites,
    "ligand-depletion": _depletion,
    "one-site-competition": lambda e: (e.doses(), e.levels("Bottom", "Top") | {"IC50": e.conc}),
    "cheng-prusoff": _cheng_prusoff,
    "two-site-competition": _two_site_competition,
    "log-two-site-competition": _on_log_dose(_two_site_competition),
    "association": _association,
    "dissociation": _dissociation,
    "association-dissociation": _association,
    "hill": lambda e: (e.doses(2), {"Vmax": e.signal, "K": e.conc, "n": e.between(1, 3)}),
    "dose-response": _dose_response("y0", "y1", "EC50", falls=True),
    "log-dose-response": _on_log_dose(_dose_response("y0", "y1", "EC50", falls=True)),
    "ic50": _dose_response("Bottom", "Top", "IC50"),
    "log-ic50": _on_log_dose(_dose_response("Bottom", "Top", "IC50")),
    "five-parameter-logistic": _five_parameters,
    "melting": _melting,
    "thermal-unfolding": _thermal_unfolding,
    "chemical-denaturation": _chemical_denaturation,
    "pka": _pka,
    "pk-oral": _oral,
    "pk-oral-lag": _oral,
    "pk-bolus": lambda e: (_SAMPLING * e.time, _dosed(e)),
    "pk-two-compartments": _two_compartments,
    "logistic-lag": _growth(lambda e: e.levels("c", "A")),
    "gompertz-lag": _growth(lambda e: e.levels("c", "A")),
    "baranyi": _growth(lambda e: {"Nmax": e.signal, "N0": e.signal * e.between(0.04, 0.15)}),
    "log-gompertz-lag": _growth(lambda e: {"y0": e.between(2, 4), "A": e.between(3, 6)}),
    "log-baranyi": _growth(lambda e: {"y0": e.between(3, 5), "ymax": e.between(8, 9.5)}),
}
NAMES = tuple(_DESIGNS)
