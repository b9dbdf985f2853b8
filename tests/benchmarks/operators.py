"""Fits implicit laws, integrals and convolutions with no starting values, in awkward units.

usage: python tests/benchmarks/operators.py [REPEATS] [WORD...]

A fit is solved if its χ² is no worse than that of a descent from the true values. The share of
true values within one standard error should be 68%.
"""

import sys
import time

import numpy as np

import curvewright
from curvewright.models.measured import Measured, Response
from curvewright.models.model import parse_model

ORBIT = """M = 2*pi*(x - tp)/P; E = M + e*sin(E)
nu = 2*arctan(sqrt((1 + e)/(1 - e))*tan(E/2)); v0 + K*(cos(nu + w) + e*cos(w))"""


def problems(rng):
    """By name: the formula, x, the true values, and the noise as a share of y and of its range."""
    a, b = 10 ** rng.uniform(-9, 6, 2)
    line, log = np.linspace, np.geomspace

    def near(value):
        return value * rng.uniform(0.7, 1.4)

    yield (
        "diode",
        "I = Is*(exp((x - I*R)/u) - 1)",
        a * line(0.2, 1.2, 40),
        ({"Is": near(1e-9) * b, "R": near(8) * a / b, "u": near(0.045) * a}),
        0.01,
        0,
    )
    yield (
        "solar cell",
        "I = L - Is*(exp((x + I*R)/u) - 1) - (x + I*R)/Rp",
        a * line(0, 0.62, 60),
        (
            {
                "L": near(0.8) * b,
                "Is": near(3e-7) * b,
                "R": near(0.04) * a / b,
                "u": 0.039 * a,
                "Rp": near(50) * a / b,
            }
        ),
        0,
        0.0005,
    )
    yield (
        "magnet",
        "M = Ms*tanh(Tc*M/(Ms*x))",
        a * line(0.1, 1.5, 50),
        ({"Ms": b, "Tc": near(1) * a}),
        0,
        0.01,
    )
    yield (
        "magnet in a field",
        "m = tanh((Tc*m + h)/x); c + Ms*m",
        a * line(0.1, 2, 50),
        ({"Ms": -b, "Tc": near(1) * a, "h": near(0.03) * a, "c": b}),
        0,
        0.005,
    )
    yield (
        "van der Waals",
        "V = b + c/(x + a/V^2)",
        a * line(10, 200, 40),
        ({"a": 3.6 * a * b * b, "b": 0.043 * b, "c": rng.uniform(27, 32) * a * b}),
        0.003,
        0,
    )
    yield (
        "Colebrook",
        "f = 1/(2*log10(k/3.7 + c/(x*sqrt(f))))^2",
        a * log(4e3, 1e7, 30),
        ({"k": near(1e-3), "c": 2.5 * a}),
        0.01,
        0,
    )
    yield (
        "binding",
        "B = (R - B)*(x - B)/K; F0 + dF*B/R",
        a * line(0, 4, 30),
        ({"R": near(1) * a, "K": near(0.1) * a, "F0": b, "dF": -0.6 * b}),
        0,
        0.005,
    )
    yield (
        "progress",
        "S = S0 - V*x + K*ln(S0/S)",
        a * line(0, 25, 40),
        ({"S0": 10 * b, "V": near(1) * b / a, "K": near(3) * b}),
        0,
        0.005,
    )
    yield (
        "progress by W",
        "K*lambertw(S0/K*exp((S0 - V*x)/K))",
        a * line(0, 25, 40),
        ({"S0": 10 * b, "V": near(1) * b / a, "K": near(1) * b}),
        0,
        0.005,
    )
    yield (
        "chain",
        "z = x/L - F/K; F = F0*(1/(4*(1 - z)^2) - 1/4 + z)",
        a * line(5, 16.8, 60),
        ({"L": 16.4 * a, "K": near(1000) * b, "F0": near(0.08) * b}),
        0.02,
        0,
    )
    for e in (0.3, 0.7, 0.9):
        period = 10 ** rng.uniform(0.7, 2.5)
        yield (
            f"orbit {e}",
            ORBIT,
            2.45e6 + np.sort(rng.uniform(0, 1000, 90)),
            (
                {
                    "P": period,
                    "tp": 2.4505e6 + rng.uniform(0, period),
                    "e": e,
                    "K": b,
                    "w": rng.uniform(-3, 3),
                    "v0": -3 * b,
                }
            ),
            0,
            0.02,
        )
    yield (
        "Kepler",
        "E = n*(x - t0) + e*sin(E)",
        a * line(0, 10, 60),
        ({"n": near(2) / a, "t0": -0.7 * a, "e": 0.95}),
        0,
        0.001,
    )
    yield (
        "Debye",
        "C*(x/T)^3*integral(u^4*exp(u)/(exp(u) - 1)^2, u, 0, T/x) + g*x",
        (a * log(2, 400, 40)),
        {"C": 75 * b, "T": near(300) * a, "g": 1e-3 * b / a},
        0.01,
        0,
    )
    yield (
        "rates in a band",
        "A*integral(exp(-k*x)*exp(-(ln(k/k0)/s)^2)/k, k, 0, inf)",
        (a * log(0.01, 100, 40)),
        {"A": -b, "k0": near(1) / a, "s": near(1.5)},
        0,
        0.003,
    )
    yield (
        "glow",
        "c + A*integral(exp(-E/u), u, 0, x)",
        a * line(200, 400, 30),
        ({"c": b, "A": 1e3 * b / a, "E": near(3000) * a}),
        0,
        0.003,
    )
    yield (
        "pendulum",
        "T0*ellipk(sin(k*x)^2)",
        a * line(0.05, 1.4, 30),
        ({"T0": b, "k": 1 / a}),
        0.002,
        0,
    )
    yield (
        "Bessel",
        "A*besselj(2, k*x)^2 + c",
        a * line(0, 10, 120),
        ({"A": b, "k": near(1.5) / a, "c": -b}),
        0,
        0.02,
    )
    yield (
        "pump and probe",
        ("broaden(step(x - t0)*(A*exp(-(x - t0)/t1) + B*exp(-(x - t0)/t2)), s) + c"),
        (a * (100 + np.r_[line(-1, 2, 80), log(2.1, 60, 50)])),
        (
            {
                "t0": 100.2 * a,
                "A": -2 * b,
                "t1": near(0.6) * a,
                "B": b,
                "t2": near(12) * a,
                "s": near(0.1) * a,
                "c": 0.1 * b,
            }
        ),
        0,
        0.005,
    )
    yield (
        "Fermi edge",
        "broaden((A + m*(x - E))/(1 + exp((x - E)/0.002)), s) + c",
        (line(1486.4, 1486.8, 120)),
        ({"A": b, "m": -b, "E": 1486.63, "s": near(0.02), "c": 0.1 * b}),
        0,
        0.01,
    )
    yield (
        "band edge",
        "broaden(A*sqrt(max(x - E, 0)), s) + c",
        a * line(1, 2, 80),
        ({"A": b / a**0.5, "E": 1.4 * a, "s": near(0.06) * a, "c": 0.1 * b}),
        0,
        0.003,
    )
    t = a * line(-5, 45, 1000)
    yield (
        "rise and decay",
        "c + convolve(A*exp(-x/t1) + B*exp(-x/t2), irf, s)",
        t,
        (
            {
                "c": 0.01 * b,
                "A": -b,
                "t1": near(1) * a,
                "B": 1.3 * b,
                "t2": near(6) * a,
                "s": rng.uniform(-1, 1) * a,
            }
        ),
        0,
        0.005,
    )
    yield (
        "stretched",
        "c + convolve(A*exp(-(x/tau)^beta), irf, s)",
        t,
        ({"c": 0.01 * b, "A": b, "tau": near(3) * a, "beta": near(0.6), "s": -0.13 * a}),
        0,
        0.005,
    )
    yield (
        "beats",
        "convolve(A*exp(-x/tau)*(1 + m*cos(w*x)), irf, s)",
        t,
        ({"A": b, "tau": near(9) * a, "m": 0.4, "w": near(2) / a, "s": 0.07 * a}),
        0,
        0.005,
    )


def trial(rng, text, x, true, of_y, of_range):
    variables, responses = {"x": x}, ()
    if "irf" in text:
        variables["irf"] = np.exp(-(((np.arange(len(x)) - 100) / 8) ** 2))
        responses = (Response.of("irf", x, variables["irf"]),)
    exact = parse_model(text, measured=Measured(responses=responses)).evaluate([x], true)
    sigma = of_y * np.abs(exact) + of_range * np.ptp(exact)
    y, began = rng.normal(exact, sigma), time.process_time()
    found = curvewright.fit(text, variables, y, sigma)
    seconds = time.process_time() - began
    best = curvewright.fit(text, variables, y, sigma, start=true, solver="lm")
    is_solved = found.chi2 <= best.chi2 + 0.5
    is_silent = not is_solved and found.status == "converged" and not found.findings
    covered = [abs(best.values[name] - it) < best.errors[name] for name, it in true.items()]
    return is_solved, is_silent, found.status == "converged", seconds, np.mean(covered)


def main(repeats=3, *words):
    rows = {}
    for seed in range(int(repeats)):
        for name, *problem in problems(np.random.default_rng(seed)):
            if not words or any(word in name for word in words):
                rows.setdefault(name, []).append(trial(np.random.default_rng(seed), *problem))
    rows["all"] = [row for each in rows.values() for row in each]
    for name, each in rows.items():
        solved, silent, converged, seconds, covered = np.array(each, float).T
        print(
            f"{name:18} solved {solved.sum():.0f}/{len(each)}, silent misses {silent.sum():.0f}, "
            f"converged {converged.sum():.0f}, covered {covered.mean():.0%}, "
            f"{np.median(seconds):.2f} s (most {seconds.max():.1f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
