"""How often the tests fire when nothing differs.

python -m tests.benchmarks.differs [--linear] [--count N] [CASE]...
"""

import argparse

import numpy as np

import curvewright
from curvewright.api.arguments import member_from
from curvewright.fitting.joint.f_test import f_test, scatter_of
from curvewright.fitting.joint.tangents import Tangents
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.spec import Method, request_of

SATURATION = "Vm*x/(K + x)"
DOSES = np.array([0.25, 0.5, 1, 2, 4, 10])


def saturation(x):
    return 100 * x / (1.5 + x)


def members(random, count=2, repeats=1, sizes=(1,), share=0.0, counted=False, of_dose=0.0):
    """All from one curve. ``sizes`` and ``repeats`` are cycled through."""
    found = {}
    for index in range(count):
        x = np.repeat(DOSES, np.resize(repeats, count)[index])
        sigma = np.resize(sizes, count)[index] * (share * saturation(x) if share else 2.0)
        y = random.poisson(saturation(x)) if counted else random.normal(saturation(x), sigma)
        if of_dose:
            y += random.normal(0, of_dose, len(DOSES)).repeat(len(x) // len(DOSES))
        found[f"curve {index + 1}"] = x, y
    return found


CASES = {
    "6 points": {},
    "triplicates": {"repeats": 3},
    "12 curves": {"count": 12},
    "σ known": {"options": {"sigma": 2.0}},
    "counts": {"counted": True, "options": {"noise": "poisson"}},
    "noise 1:4": {"sizes": (1, 4)},
    "noise 4:1, 6 and 18 points": {"sizes": (4, 1), "repeats": (1, 3)},
    "12 curves, one 5× noisier": {"count": 12, "sizes": (5, *[1] * 11)},
    "triplicates that share an error": {"repeats": 3, "of_dose": 3.0},
    "5% noise": {"share": 0.05},
    "5% noise, triplicates": {"share": 0.05, "repeats": 3},
}


def rates(case, count, seed=0, asked=("Vm", "K", None)):
    """The share of experiments in which each test fires at 5%, and each finding is made."""
    random, design = np.random.default_rng(seed), dict(CASES[case])
    options, fired = design.pop("options", {}), {}
    for _ in range(count):
        runs = curvewright.fit_global(SATURATION, members(random, **design), ["K"], **options)
        events = {}
        for name in asked:
            found = runs.differs(name)
            events[name or "curve"] = found.is_significant
            if name == "K":
                events["any pair"] = any(each.p_value < 0.05 for each in found.pairs)
                ratios = (each.ratio for each in found.pairs if each.ratio)
                events["any ratio missed"] = any(not it.low < 1 < it.high for it in ratios)
                events["adjusted"] = any("allows for" in each for each in found.caveats)
        if test := runs.first.lack_of_fit:
            events["lack of fit"] = test.p_value < 0.05
        codes = {each.code for each in runs.findings}
        for code in ("should-not-be-shared", "lack-of-fit", "residual-pattern"):
            events[code] = code in codes
        for name, has_fired in events.items():
            fired[name] = fired.get(name, 0) + has_fired / count
    return fired


def linear_rates(case, count, seed=0):
    """The same for the tests alone, with the model linearised at the truth: far quicker."""
    random, design = np.random.default_rng(seed), dict(CASES[case])
    options, fired = design.pop("options", {}), np.zeros(3)
    for _ in range(count):
        parts = []
        for x, y in members(random, **design).values():
            request = request_of(
                member_from({"model": SATURATION, "x": x, "y": y, **options}), (), Method()
            )
            parts.append(MemberPoint(Problem.of(request), np.array([100, 1.5])))
        with fitting_numerics():
            tangents = Tangents.at(parts, [problem.linearise(point) for problem, point in parts])
            none, one, both = map(tangents.span, ([], ["K"], ["K", "Vm"]))
            for index, (fewer, more) in enumerate([(both, one), (one, none), (both, none)]):
                scatter = scatter_of(tangents, more, [None] * len(parts))
                gain = tangents.gain(more) - tangents.gain(fewer)
                fired[index] += f_test(gain, fewer, more, scatter).p_value < 0.05
    return dict(zip(("Vm", "K", "curve"), fired / count, strict=True))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--linear", action="store_true")
    given = parser.parse_args()
    for each in given.cases:
        shares = (linear_rates if given.linear else rates)(each, given.count)
        print(f"{each}: " + ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))
